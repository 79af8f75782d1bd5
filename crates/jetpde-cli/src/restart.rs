//! The model that a fit starts from, and the checkpoints that it leaves for the next.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jetpde::callback::Checkpoint;
use jetpde::{Model, Result};

use crate::folder::{self, MODEL};
use crate::run::{MAX_SECONDS, Run};

const CHECKPOINT: &str = "checkpoint.jetpde";
/// The default time between checkpoints, in seconds.
const INTERVAL: f64 = 30.0;

pub struct Restart {
    pub start: Option<Arc<Model>>,
    pub checkpoint: Checkpoint,
    path: PathBuf,
}

impl Restart {
    /// Checks that a checkpoint in `out` would harm neither `inputs` nor another file, and reads the model to start from.
    pub fn plan(out: &Path, inputs: &[PathBuf], run: &Run) -> Result<Restart> {
        let (flags, path) = (&run.flags, out.join(CHECKPOINT));
        folder::spare(&path, inputs)?;
        if path.exists() && !Model::is_at(&path) {
            return Err(folder::refusal(&path, "is in the way, and is not a checkpoint"));
        }
        // A result removes the checkpoint, so one that is there is the newer of the two.
        let own = [path.clone(), out.join(MODEL)].into_iter().find(|file| flags.resume && file.exists());
        let source = own.or_else(|| flags.start.clone());
        let start = source.as_deref().map(Model::load).transpose()?.map(Arc::new);
        match source {
            Some(source) => run.note(format_args!("starting from {}", source.display())),
            None if flags.resume => run.note(format_args!("nothing to resume in {}: starting afresh", out.display())),
            None if path.exists() => {
                run.note(format_args!("starting afresh; --resume carries on from {}", path.display()))
            }
            None => {}
        }
        let interval = Duration::from_secs_f64(flags.checkpoint.unwrap_or(INTERVAL).min(MAX_SECONDS));
        Ok(Restart { start, checkpoint: Checkpoint::new(path.clone(), interval), path })
    }

    /// Removes the checkpoint, once the result is written.
    pub fn finish(self, run: &Run) {
        if let Some(failure) = self.checkpoint.failure {
            run.note(format_args!("warning: a checkpoint could not be written: {failure}"));
        }
        if let Some(cause) = fs::remove_file(&self.path).err().filter(|cause| cause.kind() != ErrorKind::NotFound) {
            run.note(format_args!("warning: {} is out of date, but cannot be removed: {cause}", self.path.display()));
        }
    }
}
