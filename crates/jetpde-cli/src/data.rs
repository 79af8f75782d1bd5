//! `jetpde data`.

use std::path::PathBuf;

use clap::Args;
use jetpde::columns::{LongTable, long_table};
use jetpde::{Error, Result};
use jetpde_data::{Array, DataFile, Origin};

use crate::arguments::{Flags, Layout};
use crate::export::{Format, Table};
use crate::{console, inputs};

/// The most arrays that are listed.
const LISTED: usize = 200;
/// The most labels that are shown of one.
const LABELS: usize = 4;

#[derive(Args)]
pub struct Data {
    /// The data file
    file: PathBuf,
    /// Print the long table that a fit would see
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    pub flags: Flags,
}

pub fn data(Data { file, csv, layout, flags }: &Data) -> Result<bool> {
    let file = DataFile::read(file).map_err(|error| Error::Input(inputs::with_help(error.message, error.help)))?;
    let long = long_table(&file, &layout.columns, layout.axes.as_deref()).map_err(inputs::misread);
    if !csv {
        let reading =
            long.map_or_else(|error| format!("It is no single table as it stands: {error}"), |long| reading(&long));
        return console::print(format_args!("{}\n\n{reading}", contents(&file))).map(|()| true);
    }
    let LongTable { names, columns, clocks, left_out, .. } = long?;
    if !flags.quiet && !left_out.is_empty() {
        console::note(format_args!(
            "warning: left out, as they do not fit the others: {}",
            plain(&left_out.join(", "))
        ));
    }
    // An apostrophe keeps a spreadsheet from running a file's text as a formula.
    let inert = |name: String| if name.starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name };
    let table =
        Table { headers: names.iter().map(|name| inert(plain(name))).collect(), columns, roles: Vec::new(), clocks };
    console::output(|out| table.write(Format::Csv, out)).map(|()| true)
}

/// A file's text, without what would steer a terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn contents(file: &DataFile) -> String {
    let row = |array: &Array| {
        let axis = |(k, length): (usize, &usize)| {
            array
                .axes()
                .get(k)
                .filter(|_| array.shape().len() > 1)
                .map_or(length.to_string(), |name| format!("{length} ({name})"))
        };
        let shape: Vec<String> = array.shape().iter().enumerate().map(axis).collect();
        let values = array.range().map(|(ends, missing)| {
            let [low, high] = ends.map(|end| {
                let date = array.timing().and_then(|timing| timing.clock.spell(end));
                date.unwrap_or(
                    format!("{:?}", format!("{end:.5e}").parse().unwrap_or(end)).trim_end_matches(".0").into(),
                )
            });
            let range = if ends[0].is_nan() {
                "no values".into()
            } else if array.is_scalar() {
                low
            } else {
                format!("{low} to {high}")
            };
            let missing = if missing > 0 { format!(", {missing} missing") } else { String::new() };
            let unit = array
                .timing()
                .filter(|own| own.clock.epoch.is_none())
                .map_or(String::new(), |own| format!(" {}", own.clock));
            format!("{range}{unit}{}{missing}", if array.is_complex() { " (real part; complex)" } else { "" })
        });
        let labels = match array.labels() {
            [] => None,
            _ if array.is_numeric() => None,
            all => {
                let first: Vec<String> =
                    all.iter().take(LABELS).map(|label| label.chars().take(20).collect()).collect();
                Some(format!("text: {}{}", first.join(", "), if all.len() > LABELS { ", ..." } else { "" }))
            }
        };
        let values = values.or(labels);
        let shape = if shape.is_empty() { "1".into() } else { shape.join(" x ") };
        [array.name(), &shape, values.as_deref().or(array.fault()).unwrap_or_default()].map(plain)
    };
    let (spread, whole): (Vec<&Array>, Vec<&Array>) =
        file.arrays().iter().partition(|array| array.origin() == Origin::Spread);
    let rows: Vec<[String; 3]> = [["name", "shape", "values"].map(String::from)]
        .into_iter()
        .chain(whole.iter().copied().take(LISTED).map(row))
        .collect();
    let [first, second] = [0, 1].map(|k| rows.iter().map(|row| row[k].chars().count()).max().unwrap_or(0).min(40));
    let mut lines: Vec<String> =
        rows.iter().map(|[name, shape, values]| format!("{name:first$}  {shape:second$}  {values}")).collect();
    lines.extend((whole.len() > LISTED).then(|| format!("and {} more", whole.len() - LISTED)));
    if let [first, .., last] = spread[..] {
        lines.push(plain(&format!(
            "The {} columns from `{}` to `{}` are gathered by their headers.",
            spread.len(),
            first.name(),
            last.name()
        )));
    }
    lines.join("\n")
}

fn reading(LongTable { names, columns, coordinates, dropped, left_out, .. }: &LongTable) -> String {
    let listed = |names: &[String]| {
        plain(&names[..names.len().min(20)].join(", ")) + if names.len() > 20 { ", ..." } else { "" }
    };
    let (points, values) = names.split_at(*coordinates);
    let over = if points.is_empty() || values.is_empty() {
        listed(names)
    } else {
        format!("{} over {}", listed(values), listed(points))
    };
    let mut lines = vec![format!("It is read as {} rows of {over}.", columns[0].len())];
    lines.extend((*dropped > 0).then(|| format!("{dropped} rows without a value or a coordinate are skipped.")));
    lines.extend(
        (!left_out.is_empty())
            .then(|| format!("These do not fit the others, and need `columns`: {}.", listed(left_out))),
    );
    lines.join("\n")
}
