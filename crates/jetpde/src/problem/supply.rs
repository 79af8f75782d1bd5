//! Where the data and the known functions of a problem come from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jetpde_data::DataFile;

use super::FunctionKind;
use crate::columns::{self, Column, Wanted};

/// Gives the functions of the model file at a path, by name.
pub(crate) type ReadLaws = fn(&Path) -> crate::error::Result<Vec<(String, FunctionKind)>>;

/// A folder for the paths that a problem names, and whatever is in memory and stands in for them.
#[derive(Clone, Default)]
pub(crate) struct Supply {
    pub directory: PathBuf,
    /// Each goes by its name.
    pub files: Vec<Arc<DataFile>>,
    /// By their names in `[functions]`.
    pub functions: BTreeMap<String, FunctionKind>,
}

impl Supply {
    pub fn at(directory: &Path) -> Supply {
        Supply { directory: directory.to_owned(), ..Supply::default() }
    }

    /// As [`columns::read`].
    pub fn columns(
        &self,
        file: &str,
        wanted: &[Wanted],
        axes: Option<&[String]>,
        declared: &[String],
    ) -> Result<Vec<Option<Column>>, columns::Error> {
        match self.files.iter().find(|own| own.name() == file) {
            Some(file) => columns::select(file, wanted, axes, declared),
            None => columns::read(&self.directory.join(file), wanted, axes, declared),
        }
    }
}
