//! `jetpde check`.

use std::io::Write;

use jetpde::{Options, Result, Staged};

use crate::arguments::Check;
use crate::{console, folder, inputs};

pub fn check(Check { problem: path, out, flags }: &Check) -> Result<bool> {
    let problem = inputs::problem(path, flags)?;
    if let Some(out) =
        out.as_ref().filter(|out| !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")))
    {
        return Err(folder::refusal(out, "would be a PNG file, but is not named like one"));
    }
    let surveys =
        jetpde::survey(&problem, &Options { seed: flags.seed, threads: flags.threads, ..Options::default() })?;
    let mut text = format!("{}\n", problem.describe().trim_end());
    for (index, survey) in surveys.iter().enumerate() {
        let of = if surveys.len() > 1 { format!(" of experiment {}", index + 1) } else { String::new() };
        text += &format!("scales and points at the start{of}:\n{survey}");
    }
    match out {
        Some(out) => {
            Staged::write(out, |file| file.write_all(&jetpde_report::domain_png(&problem, &surveys)))?.commit()?
        }
        None => text += &jetpde_report::domain_text(&problem, &surveys[0]),
    }
    console::print(text.trim_end()).map(|()| true)
}
