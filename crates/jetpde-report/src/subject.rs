//! What is drawn: fields that can be asked for anywhere, or values at some points.

use jetpde::problem::{Problem, Role};
use jetpde::{Model, Simulation, Summary};

use crate::plot::{Axis, range, short};

/// A fit or a simulation.
pub struct Subject<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) summary: &'a Summary,
    pub(crate) source: Source<'a>,
    /// For each field of a simulation, how far its band reaches in each row.
    bands: Vec<Vec<f64>>,
}

pub(crate) enum Source<'a> {
    Model(&'a Model),
    /// Rows that fill a grid: the sorted values of each coordinate, and the row at each node.
    Lattice(&'a Simulation, Vec<Vec<f64>>, Vec<usize>),
    Scattered(&'a Simulation),
}

/// A line or a plane through an experiment's domain.
#[derive(Clone)]
pub(crate) struct Cut {
    pub experiment: usize,
    /// The one or two coordinates that vary.
    pub axes: Vec<usize>,
    /// The range of each coordinate, and the value of each that does not vary.
    pub bounds: Vec<[f64; 2]>,
    pub at: Vec<f64>,
}

impl<'a> Subject<'a> {
    /// A fitted model. One that was loaded from a file has no data to show.
    pub fn fitted(model: &'a Model) -> Subject<'a> {
        Subject { problem: &model.problem, summary: &model.summary, source: Source::Model(model), bands: Vec::new() }
    }

    /// A simulation of a problem, or a forecast from a model with that problem.
    pub fn simulated(problem: &'a Problem, simulation: &'a Simulation) -> Subject<'a> {
        let distinct = |column: &Vec<f64>| {
            let mut ticks = column.clone();
            ticks.sort_by(f64::total_cmp);
            ticks.dedup();
            ticks
        };
        let (ticks, rows): (Vec<Vec<f64>>, _) =
            (simulation.points.iter().map(distinct).collect(), simulation.points[0].len());
        let mut source = Source::Scattered(simulation);
        if rows > 0 && ticks.iter().try_fold(1usize, |nodes, ticks| nodes.checked_mul(ticks.len())) == Some(rows) {
            let mut at = vec![usize::MAX; rows];
            for row in 0..rows {
                let places = ticks
                    .iter()
                    .zip(&simulation.points)
                    .map(|(ticks, x)| (ticks.len(), ticks.partition_point(|tick| *tick < x[row])));
                at[places.fold(0, |node, (count, k)| node * count + k.min(count - 1))] = row;
            }
            if !at.contains(&usize::MAX) {
                source = Source::Lattice(simulation, ticks, at);
            }
        }
        Subject { problem, summary: &simulation.summary, source, bands: Vec::new() }
    }

    /// A forecast with what [`Model::forecast_bands`] gives.
    pub fn with_bands(self, bands: Vec<Vec<f64>>) -> Subject<'a> {
        Subject { bands, ..self }
    }

    /// What the report is of, in a few words.
    pub(crate) fn title(&self) -> String {
        let (problem, fits) = (self.problem, self.summary.data.iter().filter(|fit| !fit.test));
        let mut files: Vec<&str> = fits.map(|fit| fit.file.rsplit(['/', '\\']).next().unwrap_or(&fit.file)).collect();
        files.dedup();
        let few = |names: Vec<&str>| if names.len() > 4 { names[..3].join(", ") + ", …" } else { names.join(", ") };
        let fields = few(problem.fields.iter().map(String::as_str).collect());
        let coordinates = few(problem.coordinates.iter().map(|coordinate| coordinate.name.as_str()).collect());
        match self.source {
            Source::Model(_) if files.is_empty() => format!("Solution for {fields} over {coordinates}"),
            Source::Model(_) if !self.summary.laws.is_empty() => format!("The law of {fields} in {}", few(files)),
            Source::Model(_) => format!("Fit of {fields} to {}", few(files)),
            _ => format!("Simulation of {fields} over {coordinates}"),
        }
    }

    /// How far the bands of the fields, and then of some expressions, reach at some points. Empty where there are none.
    pub(crate) fn bands(&self, experiment: usize, points: &[Vec<f64>], expressions: &[&str]) -> Vec<Vec<f64>> {
        match self.model() {
            Some(model) => model.bands(experiment, points, expressions, &Default::default()).unwrap_or_default(),
            None => self.interpolated(&self.bands, points),
        }
    }

    pub(crate) fn model(&self) -> Option<&'a Model> {
        if let Source::Model(model) = self.source { Some(model) } else { None }
    }

    pub(crate) fn experiments(&self) -> usize {
        self.model().map_or(1, |model| model.problem.experiments.len())
    }

    /// Each field at some points, and NaN outside the domain.
    pub(crate) fn fields(&self, experiment: usize, points: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let blank = |_| vec![vec![f64::NAN; points[0].len()]; self.problem.fields.len()];
        match &self.source {
            Source::Model(model) => model.predict(experiment, points, &[]).map_or_else(blank, |found| found.fields),
            Source::Lattice(simulation, ..) | Source::Scattered(simulation) => {
                self.interpolated(&simulation.fields, points)
            }
        }
    }

    /// Columns of a simulation at some points: multilinear between the nodes of a grid.
    fn interpolated(&self, columns: &[Vec<f64>], points: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut fields = vec![vec![f64::NAN; points[0].len()]; columns.len()];
        let Source::Lattice(_, ticks, rows) = &self.source else { return fields };
        for row in 0..points[0].len() {
            let mut corners = vec![(0, 1.0)];
            for (ticks, x) in ticks.iter().zip(points) {
                let above = ticks.partition_point(|tick| *tick < x[row]).min(ticks.len() - 1);
                let below = above.saturating_sub(1);
                let s = if above == below { 1.0 } else { (x[row] - ticks[below]) / (ticks[above] - ticks[below]) };
                let split = |&(node, weight): &(usize, f64)| {
                    [(below, 1.0 - s), (above, s)].map(|(k, share)| (node * ticks.len() + k, weight * share))
                };
                corners = corners.iter().flat_map(split).filter(|(_, weight)| *weight != 0.0).collect();
            }
            for (field, known) in fields.iter_mut().zip(columns) {
                field[row] = corners.iter().map(|&(node, weight)| weight * known[rows[node]]).sum();
            }
        }
        fields
    }

    /// The main view of an experiment, through the middle of the other coordinates; and the first of those that varies.
    pub(crate) fn view(&self, experiment: usize) -> (Cut, Option<usize>) {
        let bounds = match &self.source {
            Source::Model(model) => model.problem.experiments[experiment].bounds.clone(),
            Source::Lattice(simulation, ..) | Source::Scattered(simulation) => {
                simulation.points.iter().map(|x| range(x.iter().copied())).collect()
            }
        };
        Cut::main(self.problem, experiment, bounds)
    }
}

impl Cut {
    /// Space goes before time, and time before parameters; but time runs across where it is shown.
    pub fn main(problem: &Problem, experiment: usize, bounds: Vec<[f64; 2]>) -> (Cut, Option<usize>) {
        let role = |axis: &usize| problem.coordinates[*axis].role;
        let mut axes: Vec<usize> = (0..bounds.len()).filter(|&axis| bounds[axis][0] < bounds[axis][1]).collect();
        axes.sort_by_key(|axis| [Role::Space, Role::Time, Role::Parameter].iter().position(|own| *own == role(axis)));
        let rest = axes.split_off(axes.len().min(2));
        axes.sort_by_key(|axis| role(axis) != Role::Time);
        axes.extend(axes.is_empty().then_some(0));
        let third = rest.iter().find(|axis| role(axis) == Role::Time).or(rest.first()).copied();
        (Cut { experiment, axes, at: bounds.iter().map(|[low, high]| low.midpoint(*high)).collect(), bounds }, third)
    }

    /// The same, at this share of the range of another coordinate.
    pub fn moved(&self, axis: usize, share: f64) -> Cut {
        let (mut cut, [low, high]) = (self.clone(), self.bounds[axis]);
        cut.at[axis] = (1.0 - share) * low + share * high;
        cut
    }

    /// `side` points along each axis, the first varying fastest: from end to end on a line, and the pixels' centres on a plane.
    pub fn points(&self, side: usize) -> Vec<Vec<f64>> {
        let share =
            |k: usize| if self.axes.len() == 1 { k as f64 / (side - 1) as f64 } else { (k as f64 + 0.5) / side as f64 };
        let column = |axis: usize| {
            let ([low, high], place) = (self.bounds[axis], self.axes.iter().position(|&own| own == axis));
            let value = |row: usize| {
                place.map_or(self.at[axis], |place| low + (high - low) * share(row / side.pow(place as u32) % side))
            };
            (0..side.pow(self.axes.len() as u32)).map(value).collect()
        };
        (0..self.bounds.len()).map(column).collect()
    }

    pub fn axis(&self, problem: &Problem, place: usize) -> Axis {
        Axis::of(problem, self.axes[place], self.bounds[self.axes[place]])
    }

    pub fn is_in_space(&self, problem: &Problem) -> bool {
        self.axes.iter().all(|&axis| problem.coordinates[axis].role == Role::Space)
    }

    /// The values of the coordinates that do not vary.
    pub fn place(&self, subject: &Subject) -> String {
        let held = (0..self.at.len()).filter(|axis| !self.axes.contains(axis));
        let value = |axis: usize| subject.problem.date(axis, self.at[axis]).unwrap_or(short(self.at[axis]));
        held.map(|axis| format!("{} = {}", subject.problem.coordinates[axis].name, value(axis)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// `name`, with its place and its experiment.
    pub fn title(&self, subject: &Subject, name: &str) -> String {
        let place = Some(self.place(subject))
            .filter(|place| !place.is_empty())
            .map_or(String::new(), |place| format!(" at {place}"));
        let run = if subject.experiments() > 1 {
            format!(", experiment {}", subject.problem.tag(self.experiment))
        } else {
            String::new()
        };
        format!("{name}{place}{run}")
    }
}
