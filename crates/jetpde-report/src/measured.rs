//! Measurements beside the fit.

use jetpde::problem::Noise;

use crate::curves::{Curve, Dot, Family};
use crate::fields::{CURVE, plane};
use crate::plot::{Axis, Mark, PALETTE, Panel, Scale, pairs, range, thinned, with_unit};
use crate::subject::{Cut, Subject};

/// The most rows of a series that are looked at.
const ROWS: usize = 30_000;
/// Rows are drawn as curves if they lie on no more than so many lines, with at least so many on each.
const LINES: [usize; 2] = [12, 4];
/// The colours of fitted rows and of test rows.
const COLOURS: [&str; 2] = [PALETTE[1], PALETTE[2]];

/// One measured quantity of an experiment, from all its files.
pub struct Measured {
    pub label: String,
    unit: Option<String>,
    is_log: bool,
    /// The coordinates that differ between its rows.
    pub varying: Vec<usize>,
    points: Vec<Vec<f64>>,
    values: Vec<f64>,
    pub fitted: Vec<f64>,
    is_test: Vec<bool>,
}

pub fn of(subject: &Subject, experiment: usize) -> Vec<Measured> {
    let Some(model) = subject.model() else { return Vec::new() };
    let mut all: Vec<Measured> = Vec::new();
    for set in &model.problem.experiments[experiment].data {
        for series in &set.series {
            let rows: Vec<usize> =
                thinned(series.values.len(), ROWS).into_iter().filter(|&row| !series.values[row].is_nan()).collect();
            let take = |column: &Vec<f64>| rows.iter().map(|&row| column[row]).collect::<Vec<f64>>();
            let points: Vec<Vec<f64>> = set.points.iter().map(take).collect();
            let Ok(mut found) = model.predict(experiment, &points, &[&series.label]) else { continue };
            let index = all.iter().position(|known| known.label == series.label).unwrap_or_else(|| {
                let (label, points) = (series.label.clone(), vec![Vec::new(); points.len()]);
                all.push(Measured {
                    label,
                    unit: series.unit.clone(),
                    is_log: set.noise == Noise::Lognormal,
                    varying: Vec::new(),
                    points,
                    values: Vec::new(),
                    fitted: Vec::new(),
                    is_test: Vec::new(),
                });
                all.len() - 1
            });
            let own = &mut all[index];
            own.points.iter_mut().zip(points).for_each(|(own, more)| own.extend(more));
            own.values.extend(take(&series.values));
            own.fitted.append(&mut found.expressions[0]);
            own.is_test.resize(own.values.len(), set.test);
            own.varying = (0..own.points.len())
                .filter(|&axis| own.points[axis].windows(2).any(|pair| pair[0] != pair[1]))
                .collect();
        }
    }
    all
}

impl Measured {
    fn differences(&self) -> Vec<f64> {
        self.values.iter().zip(&self.fitted).map(|(value, fitted)| value - fitted).collect()
    }

    /// Fitted rows and test rows in their colours.
    fn dots(&self, x: &[f64], y: &[f64]) -> [Mark; 2] {
        let of_kind = |test: bool| {
            pairs(x, y).into_iter().zip(&self.is_test).filter(|(_, own)| **own == test).map(|(pair, _)| pair).collect()
        };
        [false, true].map(|test| Mark::Dots(of_kind(test), COLOURS[usize::from(test)]))
    }

    /// Some of its rows, along a coordinate.
    pub fn along(&self, axis: usize, rows: impl Iterator<Item = usize>) -> Vec<Dot> {
        let dot = |row| Dot {
            x: self.points[axis][row],
            value: self.values[row],
            fitted: self.fitted[row],
            is_test: self.is_test[row],
        };
        rows.map(dot).collect()
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.values.len()
    }

    /// A family of its quantity.
    pub fn family(&self, subject: &Subject, title: String, x: Axis, curves: Vec<Curve>) -> Family {
        let has_outliers = subject.summary.data.iter().any(|fit| fit.outliers > 0);
        Family {
            title,
            x,
            quantity: with_unit(&self.label, self.unit.as_deref()),
            is_log: self.is_log,
            has_outliers,
            curves,
        }
    }

    /// Where its rows lie on a few lines, as those of sensors and of profiles do: the coordinate that those run along, and the rows of each.
    fn lines(&self) -> Option<(usize, Vec<Vec<usize>>)> {
        let along = |&axis: &usize| {
            let place = |row: &usize| {
                self.varying
                    .iter()
                    .filter(|&&other| other != axis)
                    .map(|&other| self.points[other][*row])
                    .collect::<Vec<_>>()
            };
            let mut rows: Vec<(Vec<f64>, usize)> = self.rows().map(|row| (place(&row), row)).collect();
            rows.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
            (
                axis,
                rows.chunk_by(|a, b| a.0 == b.0).map(|line| line.iter().map(|own| own.1).collect()).collect::<Vec<_>>(),
            )
        };
        let is_few = |count: usize| count == 1 || (count <= LINES[0] && LINES[1] * count <= self.values.len());
        self.varying.iter().map(along).min_by_key(|(_, lines)| lines.len()).filter(|(_, lines)| is_few(lines.len()))
    }

    /// A curve for each of those lines.
    pub fn as_curves(&self, subject: &Subject, view: &Cut) -> Option<Family> {
        let ((axis, lines), model) = (self.lines()?, subject.model()?);
        let cut = |rows: &Vec<usize>| Cut {
            axes: vec![axis],
            at: self.points.iter().map(|x| x[rows[0]]).collect(),
            ..view.clone()
        };
        let cuts: Vec<Cut> = lines.iter().map(cut).collect();
        let mut points = vec![Vec::new(); view.at.len()];
        cuts.iter().for_each(|cut| points.iter_mut().zip(cut.points(CURVE)).for_each(|(all, own)| all.extend(own)));
        let values = model.predict(view.experiment, &points, &[&self.label]).ok()?.expressions.pop()?;
        let band = subject.bands(view.experiment, &points, &[&self.label]).pop().unwrap_or_default();
        let curve = |(k, (cut, rows)): (usize, (&Cut, &Vec<usize>))| {
            let part = |column: &[f64]| column.chunks(CURVE).nth(k).unwrap_or_default().to_vec();
            let dots = self.along(axis, rows.iter().copied());
            Curve { name: cut.place(subject), x: part(&points[axis]), values: part(&values), band: part(&band), dots }
        };
        let curves = cuts.iter().zip(&lines).enumerate().map(curve).collect();
        // A sensor's name holds its place.
        let is_placed = cuts.len() > 1 || self.label.contains('=');
        let title = if is_placed { Cut { at: Vec::new(), ..view.clone() } } else { cuts[0].clone() }
            .title(subject, &self.label);
        Some(self.family(subject, title, cuts[0].axis(subject.problem, 0), curves))
    }

    /// The measurements and their differences from the fit, over a plane. With more coordinates, those of the nearest rows.
    pub fn over(&self, subject: &Subject, cut: &Cut, scale: &Scale) -> [Panel; 2] {
        let others: Vec<usize> = self.varying.iter().copied().filter(|axis| !cut.axes.contains(axis)).collect();
        let offset = |row: usize, axis: usize| {
            (self.points[axis][row] - cut.at[axis]).abs() / (cut.bounds[axis][1] - cut.bounds[axis][0])
        };
        let distances: Vec<f64> = (0..self.values.len())
            .map(|row| others.iter().map(|&axis| offset(row, axis)).fold(0.0, f64::max))
            .collect();
        let mut sorted = distances.clone();
        sorted.sort_by(f64::total_cmp);
        let reach = sorted.get(sorted.len() / 25).copied().unwrap_or(0.0);
        let shaded = |values: &[f64], scale: Scale| {
            let rows = pairs(&self.points[cut.axes[0]], &self.points[cut.axes[1]])
                .into_iter()
                .zip(values.iter().copied())
                .zip(&distances);
            Mark::Shaded(rows.filter(|(_, distance)| **distance <= reach).map(|(row, _)| row).collect(), scale)
        };
        let (title, differences) = (cut.title(subject, &format!("measured {}", self.label)), self.differences());
        let title = if others.is_empty() { title } else { title.replacen(" at ", " near ", 1) };
        [
            plane(subject, cut, &title, shaded(&self.values, scale.clone())),
            plane(subject, cut, "measured − fit", shaded(&differences, Scale::of_errors(&differences))),
        ]
    }

    pub fn against_fit(&self) -> Panel {
        let both = || self.values.iter().chain(&self.fitted).copied();
        let diagonal = Mark::Line(range(both()).map(|end| [end; 2]).into(), "#555");
        let marks = self.dots(&self.fitted, &self.values).into_iter().chain([diagonal]).collect();
        Panel::new(
            &format!("{}, all rows", self.label),
            Axis::around("fit", both()),
            Axis::around("measured", both()),
            marks,
        )
    }

    /// The plots of a series that is drawn neither as curves nor beside its field.
    pub fn alone(&self, subject: &Subject, view: &Cut) -> Vec<Panel> {
        let at = |axis: usize| {
            if self.varying.contains(&axis) {
                view.at[axis]
            } else {
                self.points[axis].first().copied().unwrap_or(view.at[axis])
            }
        };
        let mut cut = Cut { at: (0..view.at.len()).map(at).collect(), ..view.clone() };
        match self.varying[..] {
            [a, b, ..] => {
                cut.axes = if view.axes.iter().all(|axis| self.varying.contains(axis)) {
                    view.axes.clone()
                } else {
                    vec![a, b]
                };
                let [measured, difference] = self.over(subject, &cut, &Scale::of(self.values.iter().copied()));
                vec![measured, self.against_fit(), difference]
            }
            _ => vec![self.against_fit()],
        }
    }
}
