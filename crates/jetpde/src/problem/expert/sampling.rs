//! `[sampling]`: the points at which statements are fitted.

use super::training::MAX_STEPS;
use super::{Choices, choice, count, name};
use crate::columns::Wanted;
use crate::problem::document::Table;
use crate::problem::fault::{Checked, Fault};
use crate::problem::scope::Scope;
use crate::problem::supply::Supply;
use crate::problem::{Experiment, Role, Statement, domain};

const MAX_POINTS: usize = 1_000_000;

const METHODS: &Choices<Method> = &[
    ("kronecker", Method::Kronecker),
    ("grid", Method::Grid),
    ("random", Method::Random),
    ("latin", Method::Latin),
    ("halton", Method::Halton),
    ("sobol", Method::Sobol),
];
const GUIDES: &Choices<bool> = &[("residual", true), ("method", false)];

#[derive(Clone, Default)]
pub(crate) struct Sampling {
    pub method: Method,
    /// The points of each place: one of full dimension, one at a fixed time, and any other.
    pub interior: Option<usize>,
    pub initial: Option<usize>,
    pub boundary: Option<usize>,
    /// The user's own interior points: for each experiment, a column per coordinate. Empty without a file.
    pub anchors: Vec<Vec<Vec<f64>>>,
    /// The steps between changes of the points.
    pub every: Option<usize>,
    /// Whether those follow the residual.
    pub by_residual: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Method {
    #[default]
    Kronecker,
    Grid,
    Random,
    Latin,
    Halton,
    Sobol,
}

impl Method {
    /// The dimensions for which Sobol's sequence has direction numbers here.
    pub const SOBOL_DIMENSIONS: usize = 10;
    /// Past these dimensions, a grid with two points along each axis is too large.
    const GRID_DIMENSIONS: usize = 16;
}

pub(super) fn read(
    table: &Table,
    supply: &Supply,
    experiments: &[Experiment],
    scopes: &mut [Scope],
) -> Checked<Sampling> {
    table.allow(&["method", "interior", "boundary", "initial", "file", "columns", "resample"])?;
    let resample = table.section("resample")?;
    resample.allow(&["every", "by"])?;
    let sampling = Sampling {
        method: choice(table, "method", METHODS)?.unwrap_or_default(),
        interior: count(table, "interior", MAX_POINTS)?,
        initial: count(table, "initial", MAX_POINTS)?,
        boundary: count(table, "boundary", MAX_POINTS)?,
        anchors: anchors(table, supply, scopes)?,
        every: table.get("resample").map(|_| resample.require("every", "100")?.count(MAX_STEPS)).transpose()?,
        by_residual: choice(resample, "by", GUIDES)?.unwrap_or(true),
    };
    let most = match sampling.method {
        Method::Sobol => Method::SOBOL_DIMENSIONS,
        Method::Grid => Method::GRID_DIMENSIONS,
        _ => usize::MAX,
    };
    if let Some(method) = table.text("method")?.filter(|_| scopes[0].coordinates.len() > most) {
        return Err(method.fault(format!("this method serves up to {most} coordinates")).help("use \"latin\""));
    }
    let time = scopes[0].coordinates.iter().position(|coordinate| coordinate.role == Role::Time);
    let is_initial = |statement: &Statement| statement.place.fixed.iter().any(|(axis, _)| Some(*axis) == time);
    let mut statements = experiments.iter().flat_map(|e| e.equations.iter().chain(&e.conditions));
    if sampling.initial.is_some() && !statements.any(is_initial) {
        scopes[0].warn("[sampling] `initial` has no effect: no statement holds at a fixed time".into());
    }
    Ok(sampling)
}

/// The rows of the file that lie in each experiment's domain.
fn anchors(table: &Table, supply: &Supply, scopes: &mut [Scope]) -> Checked<Vec<Vec<Vec<f64>>>> {
    if table.get("file").or(table.get("columns")).is_none() {
        return Ok(Vec::new());
    }
    let (file, mappings) = (table.require("file", "\"points.csv\"")?.text()?, table.section("columns")?);
    let names = scopes[0].coordinate_names();
    mappings.entries.iter().try_for_each(|(key, _)| key.among("coordinate", &names).map(drop))?;
    let mut wanted = Vec::new();
    for (axis, name) in names.iter().enumerate() {
        let mapping = mappings.text(name)?.map(|text| text.value.clone());
        wanted.push(Wanted { name: name.clone(), mapping, required: true, kind: scopes[0].kind(axis) });
    }
    let columns = supply.columns(&file.value, &wanted, None, &names).map_err(|error| Fault {
        span: file.inside(),
        message: error.message,
        help: error.help,
    })?;
    let columns: Vec<Vec<f64>> = columns.into_iter().flatten().map(|column| column.values).collect();
    let rows = columns[0].len();
    if rows > MAX_POINTS {
        return Err(file.fault(format!("{} has {rows} points, and the limit is {MAX_POINTS}", file.value)));
    }
    let (mut anchors, mut used) = (Vec::new(), vec![false; rows]);
    for scope in scopes.iter() {
        let enter = |axis: usize, row: usize| {
            domain::enter(columns[axis][row], scope.bounds[axis], scope.coordinates[axis].periodic)
        };
        let inside: Vec<usize> = (0..rows).filter(|&row| (0..names.len()).all(|k| enter(k, row).is_some())).collect();
        if inside.is_empty() {
            return Err(file.fault(format!("no point of {} lies in the domain", file.value)).help("check its units"));
        }
        inside.iter().for_each(|&row| used[row] = true);
        let column = |axis: usize| inside.iter().filter_map(|&row| enter(axis, row)).collect();
        anchors.push((0..names.len()).map(column).collect());
    }
    if let outside @ 1.. = used.iter().filter(|&&used| !used).count() {
        scopes[0].warn(format!("{}: {outside} of {rows} points lie outside the domain, and are left out", file.value));
    }
    Ok(anchors)
}

impl Sampling {
    pub(super) fn describe(&self) -> String {
        let counts = [("interior", self.interior), ("boundary", self.boundary), ("initial", self.initial)];
        let mut parts = vec![format!("{} points", name(METHODS, self.method))];
        parts.extend(counts.iter().filter_map(|(place, count)| Some(format!("{} {place}", (*count)?))));
        parts.extend(self.anchors.first().map(|columns| format!("{} from a file", columns[0].len())));
        let guide = name(GUIDES, self.by_residual);
        parts.extend(self.every.map(|every| format!("resampled by the {guide} every {every} steps")));
        parts.join(", ")
    }
}
