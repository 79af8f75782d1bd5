//! Plots and the HTML report of a result.
//!
//! ```
//! use jetpde::problem::{Problem, Source};
//! use jetpde_report::Subject;
//!
//! let text = "fields = 'y'\nequations = 'y_t = -y'\nconditions = 'y = 1 at t = 0'\ndomain.t = [0, 1]";
//! let problem = Problem::parse(Source { name: "decay.toml".into(), text: text.into() }, ".".as_ref(), 0)?;
//! let model = jetpde::solve(problem, &Default::default(), &mut |_| true)?;
//! let report = jetpde_report::Report::new(Subject::fitted(&model));
//! assert!(report.png().starts_with(b"\x89PNG") && report.html().contains("<math"));
//! # Ok::<(), jetpde::Error>(())
//! ```

mod curves;
mod diagnostics;
mod domain;
mod fields;
mod html;
mod measured;
mod plot;
mod subject;

pub use domain::{domain_png, domain_text};
pub use html::brief;
use plot::Panel;
pub use subject::Subject;

/// The experiments that are drawn: as curves, and as maps.
const EXPERIMENTS: [usize; 2] = [12, 6];
/// The rows of plots in a picture.
const ROWS: usize = 12;

/// A result with its plots.
pub struct Report<'a> {
    subject: Subject<'a>,
    /// The fields and the data, row by row.
    rows: Vec<Vec<Panel>>,
}

impl<'a> Report<'a> {
    /// Evaluates the fields for the plots.
    pub fn new(subject: Subject<'a>) -> Report<'a> {
        let [curves, maps] = EXPERIMENTS.map(|most| most.min(subject.experiments()));
        let is_line = subject.view(0).0.axes.len() == 1 && !matches!(subject.source, subject::Source::Scattered(_));
        let rows = match is_line {
            true => fields::along_a_line(&subject, curves).into_iter().take(ROWS).collect(),
            false => (0..maps).flat_map(|experiment| fields::rows(&subject, experiment)).take(ROWS).collect(),
        };
        Report { subject, rows }
    }

    /// The fields, and any data beside them, as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        plot::png(&self.rows)
    }

    /// A page that needs no other file.
    pub fn html(&self) -> String {
        html::page(&self.subject, &self.rows)
    }
}

/// Text that stays text in HTML and in SVG.
fn escape(text: &str) -> String {
    let safe = text.replace(|c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    safe.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
