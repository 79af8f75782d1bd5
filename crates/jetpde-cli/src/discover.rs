//! `jetpde discover`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jetpde::discover::{Form, PROBLEM, Periodic, Request, discover_with, is_unedited};
use jetpde::{Options, Result, Staged, Unit};

use crate::arguments::{Flags, Layout, finite, ordinal};
use crate::folder::{self, Folder};
use crate::restart::Restart;
use crate::run::Run;
use crate::verdict;

#[derive(Args)]
pub struct Discover {
    /// The data files, one for each experiment
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The result folder
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// The coordinates, with time first; the rest are fields [default: the file's own, or its time and any x,y,z]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    coordinates: Vec<String>,
    /// The unit of time in the law, such as hour [default: the file's own, or for dates one that suits the samples]
    #[arg(long)]
    unit: Option<Unit>,
    /// A periodic coordinate, as in x, or with the ends of its period, as in x=-8:8; may be repeated
    #[arg(long, value_name = "NAME[=LOW:HIGH]", value_delimiter = ',', value_parser = periodic)]
    periodic: Vec<Periodic>,
    /// What to seek the law as
    #[arg(long, default_value = "formula", value_parser = PossibleValuesParser::new(["formula", "network"]).map(form))]
    form: Form,
    /// Fit only so many rows of each file, drawn at random
    #[arg(long, value_name = "N", value_parser = ordinal, allow_negative_numbers = true)]
    sample: Option<usize>,
    /// The highest order of derivatives in space [default: chosen from 0 to 4]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    order: Option<usize>,
    /// The order in time [default: chosen from 1 and 2]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    time_order: Option<usize>,
    /// The most factors in a term [default: 3, or 2 where that gives too many terms]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    degree: Option<usize>,
    /// A further candidate term, such as "sin(a*u)", whose new names are unknown numbers; may be repeated
    #[arg(long, value_name = "TERM", allow_hyphen_values = true)]
    extra: Vec<String>,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    pub flags: Flags,
}

fn form(word: String) -> Form {
    if word == "network" { Form::Network } else { Form::Formula }
}

fn periodic(text: &str) -> Result<Periodic, &'static str> {
    let Some((name, range)) = text.split_once('=') else {
        return Ok(Periodic { name: text.trim().into(), range: None });
    };
    let ends =
        range.split_once(':').and_then(|(low, high)| Some([finite(low.trim()).ok()?, finite(high.trim()).ok()?]));
    let range = ends.filter(|[low, high]| low < high).ok_or("expected a name and two rising numbers, as in x=-8:8")?;
    Ok(Periodic { name: name.trim().into(), range: Some(range) })
}

pub fn discover(arguments: &Discover, run: &Run) -> Result<bool> {
    let Discover { data, out, layout, .. } = arguments;
    let request = Request {
        files: data.clone(),
        attached: Vec::new(),
        coordinates: arguments.coordinates.iter().map(|name| name.trim().into()).collect(),
        columns: layout.columns.clone(),
        axes: layout.axes.clone(),
        unit: arguments.unit,
        periodic: arguments.periodic.clone(),
        sample: arguments.sample,
        form: arguments.form,
        order: arguments.order,
        time_order: arguments.time_order,
        degree: arguments.degree,
        extra: arguments.extra.clone(),
        settings: run.flags.settings.clone(),
        directory: out.clone(),
    };
    let (folder, path) = (Folder::plan(out, true, &[], data)?, out.join(PROBLEM));
    if path.exists() && !fs::read_to_string(&path).is_ok_and(|text| is_unedited(&text)) {
        return Err(folder::refusal(&path, "is in the way, and is not as `discover` left it"));
    }
    let mut restart = Restart::plan(out, data, run)?;
    run.note("seeking the law (Ctrl-C stops with the best result so far)");
    let model = run.watch(&[], |options, mut observer| {
        let options = Options { start: restart.start.clone(), ..options.clone() };
        discover_with(&request, &options, &mut [&mut observer, &mut restart.checkpoint, &mut &*run])
    })?;
    folder.write_model(&model)?;
    Staged::write(&path, |file| file.write_all(model.problem.source.text.as_bytes()))?.commit()?;
    restart.finish(run);
    verdict::announce(&model.summary, "the reference", out, run)
}
