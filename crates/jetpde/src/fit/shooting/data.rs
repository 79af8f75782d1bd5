//! The fitted values, series by series, in an order in which neighbours follow each other.

use std::collections::HashMap;

use crate::points::Points;
use crate::problem::{DataSet, Noise, Problem};
use crate::simulate::Readout;
use crate::statistics::{range, spread};

/// Rows are series in time if a place has so many on average.
const ROWS_PER_SENSOR: usize = 4;

/// What is known of the level of a series' noise.
#[derive(Clone)]
pub(super) enum Sigma {
    Unknown,
    /// That of each value.
    Stated(Vec<f64>),
    /// The index of its expression among the experiment's responses.
    Modelled(usize),
}

/// One measured quantity of one experiment.
pub(super) struct Series {
    pub experiment: usize,
    /// The index of its data set there, and of its expression among the responses.
    pub set: usize,
    pub response: usize,
    pub pool: usize,
    /// The points of its readout that have values, and those.
    pub rows: Vec<usize>,
    pub values: Vec<f64>,
    /// Whether each is a neighbour of the one before.
    pub follows: Vec<bool>,
    pub sigma: Sigma,
    pub noise: Noise,
    /// The field, where it is the value of one at its rows.
    pub field: Option<usize>,
}

/// The series that share a level of noise.
pub(super) struct Pool {
    /// The quantity and its file.
    pub name: String,
    pub count: usize,
    /// The spread of its values, or of their logarithms if those have the noise.
    pub size: f64,
}

pub(super) struct Data {
    /// Those of each experiment in turn.
    pub series: Vec<Series>,
    /// Where each experiment's start, and where the last one's end.
    starts: Vec<usize>,
    pub pools: Vec<Pool>,
    /// For each experiment, one for each data set. That of a test set is empty.
    pub readouts: Vec<Vec<Readout>>,
}

impl Series {
    /// A value on the scale on which its noise is even.
    pub fn scaled(&self, value: f64) -> f64 {
        if self.noise == Noise::Lognormal { value.ln() } else { value }
    }
}

/// The spread of some values, or else their size.
pub(super) fn size_of(values: &[f64]) -> f64 {
    let (centre, deviation) = spread(values);
    [deviation, centre.abs()].into_iter().find(|size| *size > 1e-12 * centre.abs()).unwrap_or(1.0)
}

impl Data {
    pub fn new(problem: &Problem) -> Data {
        let mut data = Data { series: Vec::new(), starts: vec![0], pools: Vec::new(), readouts: Vec::new() };
        let (mut known, mut pooled) = (HashMap::new(), Vec::<Vec<f64>>::new());
        for (experiment, own) in problem.experiments.iter().enumerate() {
            let (mut readouts, mut responses) = (Vec::new(), 0);
            for (index, set) in own.data.iter().enumerate() {
                let (order, runs) = if set.test { Default::default() } else { chain(problem, set) };
                let mut expressions = Vec::new();
                for series in set.series.iter().filter(|_| !set.test) {
                    let rows: Vec<usize> =
                        (0..order.len()).filter(|&row| !series.values[order[row]].is_nan()).collect();
                    let take = |column: &Vec<f64>| rows.iter().map(|&row| column[order[row]]).collect::<Vec<f64>>();
                    let response = responses + expressions.len();
                    expressions.extend([series.expr.clone()].into_iter().chain(series.modelled_sigma.clone()));
                    let pool = *known.entry((set.origin, &series.label)).or_insert_with(|| {
                        data.pools.push(Pool {
                            name: format!("`{}` in {}", series.label, set.file),
                            count: 0,
                            size: 1.0,
                        });
                        pooled.push(Vec::new());
                        pooled.len() - 1
                    });
                    let modelled =
                        series.modelled_sigma.as_ref().map_or(Sigma::Unknown, |_| Sigma::Modelled(response + 1));
                    let own = Series {
                        experiment,
                        set: index,
                        response,
                        pool,
                        values: take(&series.values),
                        follows: (0..rows.len()).map(|k| k > 0 && runs[rows[k]] == runs[rows[k - 1]]).collect(),
                        sigma: series.sigma.as_ref().map_or(modelled, |sigma| Sigma::Stated(take(sigma))),
                        noise: set.noise,
                        field: (0..problem.fields.len()).find(|&field| problem.field(field) == series.expr),
                        rows,
                    };
                    pooled[pool].extend(own.values.iter().map(|&value| own.scaled(value)));
                    data.series.push(own);
                }
                responses += expressions.len();
                readouts.push(Readout { expressions, points: Points::new(set.points.clone()).select(&order) });
            }
            data.readouts.push(readouts);
            data.starts.push(data.series.len());
        }
        data.pools
            .iter_mut()
            .zip(&pooled)
            .for_each(|(pool, values)| (pool.count, pool.size) = (values.len(), size_of(values)));
        data
    }

    /// The indices of an experiment's series.
    pub fn of(&self, experiment: usize) -> std::ops::Range<usize> {
        self.starts[experiment]..self.starts[experiment + 1]
    }

    /// A coordinate of each value of a series.
    pub fn places(&self, series: &Series, axis: usize) -> Vec<f64> {
        let x = &self.readouts[series.experiment][series.set].points.x[axis];
        series.rows.iter().map(|&row| x[row]).collect()
    }
}

/// The rows of a data set in order, and for each a number that neighbours share: sensor by sensor, or else along a curve that fills the domain.
fn chain(problem: &Problem, set: &DataSet) -> (Vec<usize>, Vec<usize>) {
    let (x, mut order): (_, Vec<usize>) = (&set.points, (0..set.points[0].len()).collect());
    let along = problem.time().unwrap_or(x.len() - 1);
    let place = |row: usize| (0..x.len()).filter(|&axis| axis != along).map(move |axis| x[axis][row]);
    order.sort_by(|&a, &b| {
        place(a).chain([x[along][a]]).partial_cmp(place(b).chain([x[along][b]])).unwrap_or(std::cmp::Ordering::Equal)
    });
    let sensors = order.chunk_by(|&a, &b| place(a).eq(place(b)));
    if x.len() == 1 || ROWS_PER_SENSOR * sensors.clone().count() <= order.len() {
        let runs = sensors.enumerate().flat_map(|(sensor, rows)| std::iter::repeat_n(sensor, rows.len())).collect();
        return (order, runs);
    }
    // Morton's order interleaves the bits of the coordinates.
    let (ranges, bits): (Vec<[f64; 2]>, _) = (x.iter().map(|x| range(x)).collect(), (64 / x.len()).clamp(1, 16));
    order.sort_by_cached_key(|&row| {
        let cell = |(x, [low, high]): (&Vec<f64>, &[f64; 2])| {
            ((x[row] - low) / (high - low) * ((1 << bits) - 1) as f64) as u64
        };
        let cells: Vec<u64> = x.iter().zip(&ranges).map(cell).collect();
        (0..bits)
            .rev()
            .flat_map(|bit| cells.iter().map(move |cell| (cell >> bit) & 1))
            .fold(0u64, |key, bit| key << 1 | bit)
    });
    let runs = vec![0; order.len()];
    (order, runs)
}
