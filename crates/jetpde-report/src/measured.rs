//! Measurements beside the fit.

use crate::fields::{CURVE, curve, plane};
use crate::plot::{Axis, Mark, PALETTE, Panel, Scale, pairs, range, thinned};
use crate::subject::{Cut, Subject};

/// The most rows of a series that are looked at.
const ROWS: usize = 30_000;
/// The colours of fitted rows and of test rows.
const COLOURS: [&str; 2] = [PALETTE[1], PALETTE[2]];

/// One measured quantity of an experiment, from all its files.
pub struct Measured {
    pub label: String,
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

    /// The curve of the `fit` with the measurements behind it, and their difference.
    pub fn along(&self, subject: &Subject, cut: &Cut, mut fit: Panel) -> Vec<Panel> {
        let (x, differences) = (&self.points[cut.axes[0]], self.differences());
        let line = fit.marks.iter().flat_map(|mark| if let Mark::Line(points, _) = mark { &points[..] } else { &[] });
        fit.y = Axis::around(&self.label, line.map(|[_, y]| *y).chain(self.values.iter().copied()));
        fit.marks.splice(0..0, self.dots(x, &self.values));
        fit.legend = vec![("fit".into(), PALETTE[0]), ("measured".into(), COLOURS[0])];
        fit.legend.extend(self.is_test.contains(&true).then(|| ("measured, but not fitted".into(), COLOURS[1])));
        let zero = Mark::Line(cut.bounds[cut.axes[0]].map(|x| [x, 0.0]).into(), "#999");
        let (y, marks) =
            (Axis::around(&self.label, differences.iter().flat_map(|d| [*d, -d])), self.dots(x, &differences));
        vec![
            fit,
            Panel::new("measured − fit", cut.axis(subject.problem, 0), y, [zero].into_iter().chain(marks).collect()),
        ]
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

    /// The plots of a sensor, or of any series that is not drawn beside its field.
    pub fn alone(&self, subject: &Subject, view: &Cut) -> Vec<Panel> {
        let at = |axis: usize| {
            if self.varying.contains(&axis) {
                view.at[axis]
            } else {
                self.points[axis].first().copied().unwrap_or(view.at[axis])
            }
        };
        let mut cut = Cut { at: (0..view.at.len()).map(at).collect(), ..view.clone() };
        match (&self.varying[..], subject.model()) {
            (&[axis], Some(model)) => {
                cut.axes = vec![axis];
                let points = cut.points(CURVE);
                let values =
                    model.predict(cut.experiment, &points, &[&self.label]).map(|mut found| found.expressions.remove(0));
                let mut fit = curve(subject, &cut, &self.label, &points[axis], &values.unwrap_or_default());
                // A sensor's name holds its place.
                if self.label.contains('=') {
                    fit.title = Cut { at: Vec::new(), ..cut.clone() }.title(subject, &self.label);
                }
                self.along(subject, &cut, fit)
            }
            (&[a, b, ..], _) => {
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
