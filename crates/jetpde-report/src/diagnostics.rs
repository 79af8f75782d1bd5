//! Plots of how a fit went, and of what it found.

use jetpde::Model;
use jetpde::callback::Record;

use crate::curves::{Curve, Family};
use crate::fields::{CURVE, MAP, curve, plane};
use crate::plot::{Axis, Mark, PALETTE, Panel, Scale};
use crate::subject::Subject;

/// The most plots of one kind.
const MOST: usize = 6;

/// The losses against the steps, and the unknown numbers likewise.
pub fn history(model: &Model) -> Vec<Panel> {
    let line = |value: &dyn Fn(&Record) -> Option<f64>| -> Vec<[f64; 2]> {
        model.history.iter().filter_map(|record| Some([record.steps as f64, value(record)?])).collect()
    };
    let steps = || Axis::around("steps", model.history.iter().map(|record| record.steps as f64));
    let lines = [
        ("residual of the statements", line(&|record| Some(record.residual))),
        ("misfit of the data", line(&|record| record.misfit)),
        (
            "estimated error",
            line(&|record| {
                if Some(record) == model.history.last() {
                    Some(model.summary.estimated_error)
                } else {
                    record.estimated_error.filter(|&error| error < 1.0)
                }
            }),
        ),
    ];
    let mut losses = Panel::new(
        "Convergence",
        steps(),
        Axis::log("relative size", lines.iter().flat_map(|(_, line)| line).map(|[_, y]| *y)),
        Vec::new(),
    );
    for ((label, line), colour) in lines.into_iter().zip(PALETTE).filter(|((_, line), _)| !line.is_empty()) {
        losses.marks.extend(
            (line.len() < 20).then(|| Mark::Dots(line.clone(), colour)).into_iter().chain([Mark::Line(line, colour)]),
        );
        losses.legend.push((label.into(), colour));
    }
    let numbers = model
        .problem
        .numbers
        .iter()
        .enumerate()
        .filter(|(_, number)| model.summary.unknowns.contains_key(&number.name));
    let numbers = numbers.take(MOST).map(|(index, number)| {
        let line = line(&|record| record.unknowns.get(index).copied());
        Panel::new(
            &number.name,
            steps(),
            Axis::around(&number.name, line.iter().map(|[_, y]| *y)),
            vec![Mark::Line(line, PALETTE[0])],
        )
    });
    if model.history.is_empty() { Vec::new() } else { [losses].into_iter().chain(numbers).collect() }
}

/// What each equation leaves, in the first experiment.
pub fn residuals(subject: &Subject, model: &Model) -> Vec<Panel> {
    let (cut, _) = subject.view(0);
    let side = if cut.axes.len() == 1 { CURVE } else { MAP / 2 };
    let points = cut.points(side);
    let draw = |(values, number): (Vec<f64>, usize)| {
        let name = format!("residual of equation {number}");
        if cut.axes.len() == 1 {
            return Panel {
                y: Axis::around("left − right", values.iter().copied()),
                ..curve(subject, &cut, &name, &points[cut.axes[0]], &values)
            };
        }
        let scale = Scale::of_errors(&values);
        plane(subject, &cut, &cut.title(subject, &name), Mark::Map(values, side, scale))
    };
    let drawn = model.residuals(0, &points).unwrap_or_default().into_iter().zip(1..);
    drawn.filter(|(values, _)| values.iter().any(|value| value.is_finite())).take(MOST).map(draw).collect()
}

/// The error against the number of terms, and each network against what it depends on, where that can be drawn.
pub fn laws(subject: &Subject, model: &Model) -> Vec<Panel> {
    let (laws, mut panels) = (&model.summary.laws, Vec::new());
    if let Some(law) = laws.values().find(|law| law.errors.len() > 1) {
        let line: Vec<[f64; 2]> = law.errors.iter().enumerate().map(|(terms, &error)| [terms as f64, error]).collect();
        let chosen = line.get(laws.values().map(|law| law.terms.len()).sum::<usize>()).copied();
        let (x, y) = (
            Axis::new("terms", [-0.5, (line.len() as f64).max(5.0) - 0.5]),
            Axis::log("relative error", law.errors.iter().copied()),
        );
        let marks = vec![
            Mark::Line(line.clone(), PALETTE[0]),
            Mark::Dots(line, PALETTE[0]),
            Mark::Dots(chosen.into_iter().collect(), PALETTE[1]),
        ];
        let legend = vec![
            ("the best formula of each length".into(), PALETTE[0]),
            ("the length that was chosen".into(), PALETTE[1]),
        ];
        panels.push(Panel { legend, ..Panel::new("Error of the averaged equations", x, y, marks) });
    }
    let (cut, _) = subject.view(0);
    let side = if cut.axes.len() == 1 { CURVE } else { MAP / 2 };
    let plane_names: Vec<&String> = cut.axes.iter().map(|&axis| &model.problem.coordinates[axis].name).collect();
    for (name, law) in laws.iter().filter(|(_, law)| law.formula.is_none()).take(MOST) {
        let call = format!("{}({})", law.function.as_ref().unwrap_or(name), law.arguments.join(", "));
        let Ok(found) = model.predict(0, &cut.points(side), &[&call, law.arguments.first().unwrap_or(&call)]) else {
            continue;
        };
        let (values, argument) = (&found.expressions[0], &found.expressions[1]);
        if let [only] = &law.arguments[..] {
            let mut rows: Vec<usize> = (0..values.len()).filter(|&row| argument[row].is_finite()).collect();
            rows.sort_by(|&a, &b| argument[a].total_cmp(&argument[b]));
            rows.dedup_by_key(|row| argument[*row] as f32);
            let take = |column: &Vec<f64>| {
                rows.iter().step_by(rows.len().div_ceil(CURVE).max(1)).map(|&row| column[row]).collect()
            };
            let band = subject
                .bands(0, &cut.points(side).iter().map(take).collect::<Vec<_>>(), &[&call])
                .pop()
                .unwrap_or_default();
            let curves = vec![Curve { x: take(argument), values: take(values), band, ..Curve::default() }];
            let x = Axis::around(only, argument.iter().copied());
            let family = Family { title: call.clone(), x, quantity: call, is_log: false, has_outliers: false, curves };
            panels.extend(family.rows().into_iter().flatten());
        } else if plane_names.len() == 2 && law.arguments.iter().all(|argument| plane_names.contains(&argument)) {
            panels.push(plane(
                subject,
                &cut,
                &call,
                Mark::Map(values.clone(), side, Scale::of(values.iter().copied())),
            ));
        }
    }
    panels
}
