//! ParaView's collections: a VTU file for each time, and a list of them that plays as a film.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use jetpde::{Result, Staged};

use super::Table;
use super::vtk::Mesh;
use crate::folder::failed;

/// `run/flow_frames` for `run/flow.pvd`.
fn folder(list: &Path) -> PathBuf {
    list.with_file_name(format!("{}_frames", list.file_stem().unwrap_or_default().to_string_lossy()))
}

/// The frames that are on the disk for a list.
pub fn frames(list: &Path) -> Vec<PathBuf> {
    let is_frame = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.and_then(|name| name.strip_suffix(".vtu")).is_some_and(|number| number.parse::<usize>().is_ok())
    };
    fs::read_dir(folder(list)).into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_frame).collect()
}

/// Writes the frames and their list, in place of any earlier ones.
pub fn write(table: &Table, list: &Path) -> Result<()> {
    let (folder, mut stale, mut entries) = (folder(list), frames(list), String::new());
    fs::create_dir_all(&folder).map_err(failed(&folder))?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    for (k, (time, frame)) in table.by_time().enumerate() {
        let file = format!("{k:04}.vtu");
        let write = |file: &mut fs::File| {
            let mut out = BufWriter::new(file);
            Mesh::of(&frame).write_xml(&mut out).and_then(|()| out.flush())
        };
        Staged::write(&folder.join(&file), |file| write(file))?.commit()?;
        stale.retain(|path| !path.ends_with(&file));
        entries += &format!("<DataSet timestep=\"{time:?}\" file=\"{}/{file}\"/>\n", quick_xml::escape::escape(&*name));
    }
    let text = format!(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n{entries}</Collection>\n</VTKFile>\n"
    );
    Staged::write(list, |file| file.write_all(text.as_bytes()))?.commit()?;
    stale.iter().try_for_each(|file| fs::remove_file(file).map_err(failed(file)))
}
