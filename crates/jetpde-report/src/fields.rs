//! The fields: curves along one coordinate, maps over two, and slices of more.

use crate::curves::{Curve, Family};
use crate::measured::{self, Measured};
use crate::plot::{Axis, Mark, PALETTE, Panel, Scale, pairs, range};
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

/// For a single coordinate: the plots of each quantity, with a curve for each of some experiments. Those that are measured come first.
pub fn along_a_line(subject: &Subject, experiments: usize) -> Vec<Vec<Panel>> {
    let (problem, cuts): (_, Vec<Cut>) = (subject.problem, (0..experiments).map(|own| subject.view(own).0).collect());
    let x = Axis::of(problem, cuts[0].axes[0], range(cuts.iter().flat_map(|cut| cut.bounds[cut.axes[0]])));
    let mut families: Vec<Family> = Vec::new();
    for cut in &cuts {
        let (data, points) = (measured::of(subject, cut.experiment), cut.points(CURVE));
        let others: Vec<&str> = data
            .iter()
            .map(|own| &*own.label)
            .filter(|label| problem.fields.iter().all(|name| name != label))
            .collect();
        let mut columns = subject.fields(cut.experiment, &points);
        columns.extend(
            subject
                .model()
                .and_then(|model| model.predict(cut.experiment, &points, &others).ok())
                .into_iter()
                .flat_map(|own| own.expressions),
        );
        let mut bands = subject.bands(cut.experiment, &points, &others).into_iter();
        for (name, values) in problem.fields.iter().map(String::as_str).chain(others).zip(columns) {
            let (own, title) = (
                data.iter().find(|own| own.label == name),
                if experiments > 1 { name.into() } else { cut.title(subject, name) },
            );
            let index = families.iter().position(|family| family.title == title).unwrap_or(families.len());
            if index == families.len() {
                let plain = || Family {
                    title: title.clone(),
                    x: x.clone(),
                    quantity: name.into(),
                    is_log: false,
                    has_outliers: false,
                    curves: Vec::new(),
                };
                families.push(own.map_or_else(plain, |own| own.family(subject, title.clone(), x.clone(), Vec::new())));
            }
            families[index].curves.push(Curve {
                name: format!("experiment {}", problem.tag(cut.experiment)),
                x: points[cut.axes[0]].clone(),
                values,
                band: bands.next().unwrap_or_default(),
                dots: own.map_or(Vec::new(), |own| own.along(cut.axes[0], own.rows())),
            });
        }
    }
    let (mut rows, plain): (Vec<_>, Vec<_>) = families.iter().flat_map(Family::rows).partition(|row| row.len() > 1);
    let mut plain = plain.into_iter().flatten().peekable();
    let width = if rows.is_empty() { 1 } else { 2 };
    rows.extend(std::iter::from_fn(|| plain.peek().is_some().then(|| plain.by_ref().take(width).collect())));
    rows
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
    data.retain(|own| own.as_curves(subject, &cut).map(|family| rows.extend(family.rows())).is_none());
    let mut take = |name: &str| {
        data.iter().position(|own| own.label == name && own.varying.len() == cut.at.len()).map(|k| data.remove(k))
    };
    let own: Vec<Option<Measured>> = names.iter().map(|name| take(name)).collect();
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
            Some((data, [measured, difference])) => rows.extend([row, vec![measured, data.against_fit(), difference]]),
            None => rows.push(row),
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
