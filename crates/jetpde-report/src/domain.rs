//! The domain, with the points at which each statement holds.

use jetpde::{Problem, Survey};

use crate::plot::{self, Axis, Mark, PALETTE, Panel, pairs, short};
use crate::subject::Cut;

const INTERIOR: &str = "#b4b8bd";
/// The characters across and down a drawing in text.
const CELLS: [usize; 2] = [57, 19];

/// The points of one statement, as seen along the other coordinates.
struct Layer<'a> {
    text: &'a str,
    points: Vec<[f64; 2]>,
    is_equation: bool,
}

/// The equations first. Along a single coordinate, each statement has a row of its own.
fn layers<'a>(problem: &Problem, survey: &'a Survey, cut: &Cut) -> Vec<Layer<'a>> {
    let equations = &problem.experiments[cut.experiment].equations;
    let layer = |(row, statement): (usize, &'a jetpde::StatementScale)| {
        let x = &statement.places[cut.axes[0]];
        let y = cut.axes.get(1).map_or_else(|| vec![-(row as f64); x.len()], |&axis| statement.places[axis].clone());
        Layer {
            text: &statement.text,
            points: pairs(x, &y),
            is_equation: equations.iter().any(|own| own.text == statement.text),
        }
    };
    let mut layers: Vec<Layer> = survey.statements.iter().enumerate().map(layer).collect();
    layers.sort_by_key(|layer| !layer.is_equation);
    layers
}

/// The main view, and with a third coordinate the view along each of the main ones too.
fn views(problem: &Problem, experiment: usize) -> Vec<Cut> {
    let (cut, third) = Cut::main(problem, experiment, problem.experiments[experiment].bounds.clone());
    let sides = third.iter().flat_map(|&third| cut.axes.iter().map(move |&axis| vec![third, axis]));
    [cut.clone()].into_iter().chain(sides.map(|axes| Cut { axes, ..cut.clone() })).collect()
}

/// A PNG file with a row for each experiment's survey.
pub fn domain_png(problem: &Problem, surveys: &[Survey]) -> Vec<u8> {
    let panel = |survey: &Survey, cut: &Cut| {
        let axis = |&axis: &usize| Axis::around(&problem.coordinates[axis].name, cut.bounds[axis]);
        let y = cut.axes.get(1).map_or_else(|| Axis::blank([0.5 - survey.statements.len() as f64, 0.5]), axis);
        let title =
            if surveys.len() > 1 { format!("Points of experiment {}", cut.experiment + 1) } else { "Points".into() };
        let mut panel = Panel {
            to_scale: cut.axes.len() == 2 && cut.is_in_space(problem),
            ..Panel::new(&title, axis(&cut.axes[0]), y, Vec::new())
        };
        let mut colours = PALETTE.into_iter().cycle();
        for Layer { text, points, is_equation } in layers(problem, survey, cut) {
            let colour = if is_equation { INTERIOR } else { colours.next().unwrap_or(INTERIOR) };
            panel.legend.extend((panel.legend.len() < 30).then(|| (format!("{text}  ({})", points.len()), colour)));
            panel.marks.push(Mark::Dots(points, colour));
        }
        panel
    };
    let row = |(experiment, survey)| views(problem, experiment).iter().map(|cut| panel(survey, cut)).collect();
    plot::png(&surveys.iter().enumerate().take(crate::EXPERIMENTS[1]).map(row).collect::<Vec<_>>())
}

/// The main view of the first experiment, in characters: a dot for the equations, and a letter for each condition.
pub fn domain_text(problem: &Problem, survey: &Survey) -> String {
    let cut = views(problem, 0).swap_remove(0);
    let ([width, height], is_line) = (CELLS, cut.axes.len() == 1);
    let mut cells = vec![vec![' '; width]; if is_line { 1 } else { height }];
    let (mut letters, mut legend) = (('A'..='Z').cycle(), String::new());
    let mut layers: Vec<(char, Layer)> = Vec::new();
    for layer in self::layers(problem, survey, &cut) {
        let letter = if layer.is_equation { '.' } else { letters.next().unwrap_or('?') };
        legend += &format!("\n  {letter}  {}", layer.text);
        layers.push((letter, layer));
    }
    // A condition at one time would hide the whole plane, so those with fewer points go on top.
    layers.sort_by_key(|(_, layer)| (!layer.is_equation, usize::MAX - layer.points.len()));
    let cell = |place: usize, value: f64, count: usize| {
        ((cut.axis(problem, place).share(value) * (count - 1) as f64).round() as usize).min(count - 1)
    };
    for (letter, layer) in layers {
        layer.points.iter().for_each(|&[x, y]| {
            cells[if is_line { 0 } else { height - 1 - cell(1, y, height) }][cell(0, x, width)] = letter
        });
    }
    let range = |(&axis, way): (&usize, &str)| {
        let [low, high] = cut.bounds[axis].map(short);
        format!("{} {way} from {low} to {high}", problem.coordinates[axis].name)
    };
    let ranges: Vec<String> = cut.axes.iter().zip(["across", "up"]).map(range).collect();
    let rows: String = cells.iter().map(|row| format!("\n  {}", String::from_iter(row).trim_end())).collect();
    format!("points, with {}:{rows}{legend}", ranges.join(" and "))
}
