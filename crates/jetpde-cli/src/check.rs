//! `jetpde check`.

use jetpde::Options;
use jetpde::error::Result;

use crate::arguments::Check;
use crate::{console, inputs};

pub fn check(Check { problem, flags }: &Check) -> Result<bool> {
    let problem = inputs::problem(problem, flags)?;
    let surveys =
        jetpde::survey(&problem, &Options { seed: flags.seed, threads: flags.threads, ..Options::default() })?;
    let mut text = format!("{}\n", problem.describe().trim_end());
    for (index, survey) in surveys.iter().enumerate() {
        let of = if surveys.len() > 1 { format!(" of experiment {}", index + 1) } else { String::new() };
        text += &format!("scales and points at the start{of}:\n{survey}");
    }
    console::print(text.trim_end()).map(|()| true)
}
