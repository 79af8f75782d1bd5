//! The fields: curves along one coordinate, maps over two, and slices of more.

use crate::measured::{self, Measured};
use crate::plot::{Axis, Mark, PALETTE, Panel, Scale, pairs};
use crate::subject::{Cut, Source, Subject};

/// Points along a curve, along a side of a map, and along a side of a frame of a film.
pub const CURVE: usize = 1200;
pub const MAP: usize = 220;
const STILL: usize = 96;
const FRAMES: usize = 21;

pub fn curve(subject: &Subject, cut: &Cut, name: &str, x: &[f64], values: &[f64]) -> Panel {
    let marks = vec![Mark::Line(pairs(x, values), PALETTE[0])];
    Panel::new(
        &cut.title(subject, name),
        cut.axis(subject.problem, 0),
        Axis::around(name, values.iter().copied()),
        marks,
    )
}

pub fn plane(subject: &Subject, cut: &Cut, title: &str, mark: Mark) -> Panel {
    let problem = subject.problem;
    Panel {
        to_scale: cut.is_in_space(problem),
        ..Panel::new(title, cut.axis(problem, 0), cut.axis(problem, 1), vec![mark])
    }
}

/// For each field, its maps over these cuts, on one scale that also holds any `more` values.
fn maps(subject: &Subject, cuts: &[Cut], side: usize, more: &dyn Fn(&str) -> Vec<f64>) -> Vec<(Vec<Panel>, Scale)> {
    let mut values: Vec<_> = cuts.iter().map(|cut| subject.fields(cut.experiment, &cut.points(side))).collect();
    let of_field = |(field, name): (usize, &String)| {
        let scale = Scale::of(values.iter().flat_map(|values| values[field].iter().copied()).chain(more(name)));
        let map = |(cut, values): (&Cut, &mut Vec<Vec<f64>>)| {
            plane(
                subject,
                cut,
                &cut.title(subject, name),
                Mark::Map(std::mem::take(&mut values[field]), side, scale.clone()),
            )
        };
        (cuts.iter().zip(&mut values).map(map).collect(), scale)
    };
    subject.problem.fields.iter().enumerate().map(of_field).collect()
}

/// The plots of an experiment: a row for each field, and for each series of data that is not drawn beside its field.
pub fn rows(subject: &Subject, experiment: usize) -> Vec<Vec<Panel>> {
    let ((cut, third), names) = (subject.view(experiment), &subject.problem.fields);
    if let Source::Scattered(simulation) = subject.source {
        let dots = |(name, values): (&String, &Vec<f64>)| {
            let (x, y) = (&simulation.points[cut.axes[0]], cut.axes.get(1).map(|&axis| &simulation.points[axis]));
            let shaded = |y: &Vec<f64>| {
                Mark::Shaded(
                    pairs(x, y).into_iter().zip(values.iter().copied()).collect(),
                    Scale::of(values.iter().copied()),
                )
            };
            let line = || Panel {
                marks: vec![Mark::Dots(pairs(x, values), PALETTE[0])],
                ..curve(subject, &cut, name, x, values)
            };
            vec![y.map_or_else(line, |y| plane(subject, &cut, name, shaded(y)))]
        };
        return names.iter().zip(&simulation.fields).map(dots).collect();
    }

    let (mut data, mut rows) = (measured::of(subject, experiment), Vec::new());
    let mut take = |name: &str| {
        data.iter().position(|own| own.label == name && own.varying.len() == cut.at.len()).map(|k| data.remove(k))
    };
    let own: Vec<Option<Measured>> = names.iter().map(|name| take(name)).collect();
    if cut.axes.len() == 1 {
        let points = cut.points(CURVE);
        for ((name, values), data) in names.iter().zip(subject.fields(experiment, &points)).zip(own) {
            let panel = curve(subject, &cut, name, &points[cut.axes[0]], &values);
            rows.push(match data {
                Some(data) => data.along(subject, &cut, panel),
                None => vec![panel],
            });
        }
    } else {
        // The ends of a shape are often a single point.
        let is_shaped =
            |axis| subject.problem.experiments[experiment].shape.is_some() && subject.problem.space().contains(&axis);
        let slices = |axis| {
            if is_shaped(axis) { [0.2, 0.5, 0.8] } else { [0.0, 0.5, 1.0] }.map(|share| cut.moved(axis, share)).to_vec()
        };
        let measured = |name: &str| {
            own.iter().flatten().filter(|data| data.label == name).flat_map(|data| data.fitted.clone()).collect()
        };
        for ((mut row, scale), data) in
            maps(subject, &third.map_or(vec![cut.clone()], slices), MAP, &measured).into_iter().zip(&own)
        {
            match data.as_ref().map(|data| (data, data.over(subject, &cut, &scale))) {
                Some((_, [measured, difference])) if third.is_none() => {
                    rows.push(vec![measured, row.remove(0), difference])
                }
                Some((data, [measured, difference])) => {
                    rows.extend([row, vec![measured, data.against_fit(), difference]])
                }
                None => rows.push(row),
            }
        }
    }
    rows.extend(data.iter().map(|data| data.alone(subject, &cut)));
    rows
}

/// For two or more dimensions of space and a time, the maps of the first few fields at each of some times.
pub fn film(subject: &Subject) -> Vec<Vec<Panel>> {
    let (cut, third) = subject.view(0);
    let Some(time) =
        subject.problem.time().filter(|&time| third == Some(time) && !matches!(subject.source, Source::Scattered(_)))
    else {
        return Vec::new();
    };
    let cuts: Vec<Cut> = (0..FRAMES).map(|frame| cut.moved(time, frame as f64 / (FRAMES - 1) as f64)).collect();
    let mut frames: Vec<Vec<Panel>> = cuts.iter().map(|_| Vec::new()).collect();
    for (panels, _) in maps(subject, &cuts, STILL, &|_| Vec::new()).into_iter().take(4) {
        frames.iter_mut().zip(panels).for_each(|(frame, panel)| frame.push(panel));
    }
    frames
}
