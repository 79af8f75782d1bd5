//! The 95% bands of a fitted model.

use super::monitor::control::Control;
use super::shooting::bands::deviations;
use crate::error::{Error, Result};
use crate::model::{Model, Uncertainty};
use crate::options::{Observer, Options};
use crate::points::Points;
use crate::simulate::{Readout, Simulation};
use crate::solution::Solution;

/// The most refinements of the solutions that a band is made from.
const REFINEMENTS: usize = 5;
/// The tolerance of the forecasts whose differences give one.
const TOLERANCE: f64 = 1e-9;

impl Model {
    /// How far the 95% band of each field, and then of each of the `expressions`, reaches to either side of what [`Model::predict`] gives.
    /// It comes from the uncertainty of the unknowns and of fitted initial values, and holds the true curve, not new measurements.
    pub fn bands(
        &self,
        experiment: usize,
        points: &[Vec<f64>],
        expressions: &[&str],
        options: &Options,
    ) -> Result<Vec<Vec<f64>>> {
        let read = |model: &Model| {
            model.predict(experiment, points, expressions).map(|own| [own.fields, own.expressions].concat())
        };
        options.on_threads(|| {
            let inside = read(self)?.swap_remove(0);
            self.reaches(experiment, (points, &inside), expressions, options, &mut |_| true, &|model| read(model).ok())
        })
    }

    /// The same for each field of one of its forecasts.
    pub fn forecast_bands(
        &self,
        forecast: &Simulation,
        options: &Options,
        observer: Observer,
    ) -> Result<Vec<Vec<f64>>> {
        let Simulation { experiment, points, fields, .. } = forecast;
        let fine = Options { tolerance: Some(TOLERANCE), ..options.clone() };
        let read = |model: &Model| {
            model.forecast_experiment(*experiment, None, Some(points.clone()), &fine, &mut |_| true).ok()
        };
        options.on_threads(|| {
            self.reaches(*experiment, (points, &fields[0]), &[], options, observer, &|model| Some(read(model)?.fields))
        })
    }

    /// At the points that have a value `inside`. Where the fields are networks, `read` gives the columns of a model that is a little different.
    fn reaches(
        &self,
        experiment: usize,
        (points, inside): (&[Vec<f64>], &[f64]),
        expressions: &[&str],
        options: &Options,
        mut observer: Observer,
        read: &dyn Fn(&Model) -> Option<Vec<Vec<f64>>>,
    ) -> Result<Vec<Vec<f64>>> {
        let uncertainty = self.uncertainty()?;
        let found = match self.as_forward() {
            None => uncertainty
                .deviations(&self.solution, &|solution| read(&Model { solution: solution.clone(), ..self.clone() })),
            Some((mut problem, known)) => {
                let rows: Vec<usize> = (0..inside.len()).filter(|&row| !inside[row].is_nan()).collect();
                let points = Points::new(points.to_vec()).select(&rows);
                if let Some(time) = problem.time() {
                    let end = &mut problem.experiments[experiment].bounds[time][1];
                    *end = points.x[time].iter().copied().fold(*end, f64::max);
                }
                let known = Solution { territories: Solution::start(&problem).territories, ..known };
                let fields = (0..problem.fields.len()).map(|field| Ok(problem.field(field)));
                let expressions = fields.chain(expressions.iter().map(|text| problem.expression(experiment, text)));
                let readout = Readout { expressions: expressions.collect::<Result<_>>()?, points };
                let control = Control::new(&problem, options, vec![&mut observer]);
                let covariance = (experiment, &uncertainty.covariances[experiment]);
                let spread = |deviations: Vec<f64>| {
                    let mut column = vec![f64::NAN; inside.len()];
                    rows.iter().zip(deviations).for_each(|(&row, deviation)| column[row] = deviation);
                    column
                };
                let bands = deviations((&problem, &known), &control, covariance, readout, REFINEMENTS);
                bands.map(|bands| bands.into_iter().map(|band| spread(band.deviations)).collect())
            }
        };
        let mut found = found.ok_or_else(|| {
            Error::Input(
                "there is no band: solutions close to the model's break off, or were stopped, before the last point"
                    .into(),
            )
        })?;
        found.iter_mut().flatten().for_each(|deviation| *deviation *= uncertainty.reach);
        Ok(found)
    }

    fn uncertainty(&self) -> Result<&Uncertainty> {
        let cause = match self.summary.data.iter().any(|fit| !fit.test) {
            true => "its fit gave no standard errors, or was made by an earlier release",
            false => "it was fitted to no data",
        };
        self.uncertainty.as_ref().ok_or_else(|| Error::Input(format!("the model has no intervals: {cause}")))
    }
}
