//! Every reason not to trust a result, each with its remedy.

use std::fmt;

use super::Stop;

/// A reason not to trust a result. As text it names the cause and what to try.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the text of each doubt shows what its fields are")]
pub enum Doubt {
    /// The estimated error is too large.
    Inaccurate { error: f64, obstacle: Obstacle },
    /// The fields can change without any row noticing.
    NotUnique,
    /// Other values of these numbers fit as well.
    Unidentifiable(Vec<String>),
    /// The data are just enough to fix the unknowns, and say nothing of their own noise.
    NoSpareRows { rows: usize },
    /// A check did not run.
    Unchecked(Check),
    /// A fit has not seen a short feature of a statement.
    MissedPulse { statement: String, place: String },
    /// A field steepens into a shock, which the equations do not say how to move.
    Shock { field: String },
    /// The solution does not reach the end of the time range.
    Unfinished { reached: String, obstacle: Obstacle },
    /// The solution grows without bound, or stops being real.
    BlowUp { reached: String, is_learned: bool },
    /// One network cannot have the kink that a jump calls for.
    Kink,
    /// The result reads a table outside its range.
    OutsideTable(String),
    /// No smooth field predicts the data.
    Noise,
    /// Much of a series was set aside.
    Outliers,
    /// The equations miss the data by most of their spread.
    Misfit { share: f64 },
    /// A law that jetpde found misses the data by more than their noise.
    LawMisfit { is_formula: bool, misfit: f64, noise: f64, stop: Stop },
    /// Another formula fits as well.
    Rival { function: String, rival: String },
    /// The averaged equations call for more terms than the fit does.
    CoarseData { left: f64, by_longer: f64 },
    /// No formula explains the averaged equations.
    Unexplained { left: f64 },
    /// The stepper had to filter waves that the solution needs.
    UnstableLaw,
    /// A doubt of the model that this result rests on.
    Inherited(String),
    /// Rows that were asked for have no values.
    OutsideDomain,
}

/// What kept a result from being accurate or whole.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Obstacle {
    /// The run ended for this reason.
    Stopped(Stop),
    /// This statement has no finite value.
    NotFinite(String),
    /// This statement has the largest residual.
    Statement(String),
    /// The largest residual is where two patches meet, near this place.
    Sharp(String),
    /// The solutions that grow from rest end at this share of the loads.
    Fold(f64),
    /// The stepper finds another solution than the fit.
    Disagreement,
    /// The stepper can follow what the networks cannot.
    Networks,
    /// No step is short enough.
    Stiff,
    /// The finest grid breaks down, and not when the one before did.
    Coarse,
    /// The two finest runs of the stepper differ.
    Resolution,
    /// Nothing shows which.
    Unknown,
}

/// A check that a result must pass.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the text of each doubt shows what its fields are")]
pub enum Check {
    /// That the solution is unique.
    Uniqueness,
    /// That a solution by other means agrees.
    SecondSolution,
    /// That the unknowns are at an optimum.
    Optimum,
    /// That no other terms fit better.
    Terms,
    /// That no other orders do.
    Orders { compared: usize, all: usize },
    /// Any: the result is a checkpoint.
    All,
}

impl Doubt {
    /// The same, where a run that seemed to be interrupted was really cut short for this reason.
    pub(crate) fn stopped_by(mut self, stop: Option<Stop>) -> Doubt {
        if let (Doubt::Inaccurate { obstacle, .. } | Doubt::Unfinished { obstacle, .. }, Some(stop)) = (&mut self, stop)
            && *obstacle == Obstacle::Stopped(Stop::Interrupted)
        {
            *obstacle = Obstacle::Stopped(stop);
        }
        self
    }

    /// Its name in `summary.json` and in the manual.
    pub fn kind(&self) -> &'static str {
        match self {
            Doubt::Inaccurate { .. } => "inaccurate",
            Doubt::NotUnique => "not-unique",
            Doubt::Unidentifiable(_) => "unidentifiable",
            Doubt::NoSpareRows { .. } => "no-spare-rows",
            Doubt::Unchecked(_) => "unchecked",
            Doubt::MissedPulse { .. } => "missed-pulse",
            Doubt::Shock { .. } => "shock",
            Doubt::Unfinished { .. } => "unfinished",
            Doubt::BlowUp { .. } => "blow-up",
            Doubt::Kink => "kink",
            Doubt::OutsideTable(_) => "outside-table",
            Doubt::Noise => "noise",
            Doubt::Outliers => "outliers",
            Doubt::Misfit { .. } => "misfit",
            Doubt::LawMisfit { .. } => "law-misfit",
            Doubt::Rival { .. } => "rival",
            Doubt::CoarseData { .. } => "coarse-data",
            Doubt::Unexplained { .. } => "unexplained",
            Doubt::UnstableLaw => "unstable-law",
            Doubt::Inherited(_) => "inherited",
            Doubt::OutsideDomain => "outside-domain",
        }
    }
}

/// A share as a percentage, to two digits.
pub(crate) fn percent(share: f64) -> String {
    let rounded: f64 = format!("{:.1e}", 100.0 * share).parse().unwrap_or(share);
    if rounded < 1e-3 && rounded > 0.0 { format!("{rounded:e}%") } else { format!("{rounded}%") }
}

const REFIT: &str = "fit the law to more data or with fewer derivatives, or try `jetpde solve`";

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Doubt::Inaccurate { error, obstacle } => write!(f, "the estimated error is {}: {obstacle}", percent(*error)),
            Doubt::NotUnique => f.write_str(
                "the solution is not unique: the fields can change without any statement or measurement noticing. Add the \
                 conditions that would fix them, or more data. A nonlinear problem can also end here for having no solution",
            ),
            Doubt::Unidentifiable(names) => write!(
                f,
                "the problem does not determine `{}`: other values fit as well. Fix one of them in [define], or add data that \
                 tell them apart",
                names.join("`, `")
            ),
            Doubt::NoSpareRows { rows } => write!(
                f,
                "the fit can match all {rows} values whatever their noise, so nothing checks it and there are no error bars. Add \
                 data, or state their `sigma`"
            ),
            Doubt::Unchecked(check) => write!(f, "{check}"),
            Doubt::MissedPulse { statement, place } => write!(
                f,
                "`{statement}` has a feature near {place} that is too narrow for the fit. Widen it, or cut a small hole there \
                 and give its flux as a condition"
            ),
            Doubt::Shock { field } => write!(
                f,
                "`{field}` has a shock, and without viscosity the equations do not say how that moves. Add a small second \
                 derivative of `{field}`, or end the domain earlier"
            ),
            Doubt::Unfinished { reached, obstacle } => write!(f, "no solution was followed past {reached}: {obstacle}"),
            Doubt::BlowUp { reached, is_learned } => {
                let remedy = if *is_learned { REFIT } else { "check the signs of the terms, or end the domain earlier" };
                write!(f, "the solution blows up or stops being real at {reached}, and has no values after that: {remedy}")
            }
            Doubt::Kink => f.write_str(
                "a coefficient inside `d` or `laplace` jumps, which puts a kink in the fields that one network cannot have: \
                 remove [network], [training] and [sampling], and the domain is divided there",
            ),
            Doubt::OutsideTable(cause) => {
                write!(f, "{cause}, so the result rests on an extrapolation: extend the table, or check the units of its arguments")
            }
            Doubt::Noise => f.write_str(
                "the data look like noise: smooth fields predict them no better than their mean does. Check the columns and \
                 the axes, or sample more densely",
            ),
            Doubt::Outliers => f.write_str("over a quarter of a series was set aside as outliers: check that the equations hold there"),
            Doubt::Misfit { share } => write!(
                f,
                "the equations miss the data by {} of their spread, and not by noise: check the equations, or try other \
                 starting guesses",
                percent(*share)
            ),
            Doubt::LawMisfit { is_formula, misfit, noise, stop } => {
                let remedy = match (stop, is_formula) {
                    (Stop::Time | Stop::Interrupted, _) => "Allow more time, or give the law more arguments",
                    (_, true) => "Add arguments or `extra` terms, raise `degree`, or try the form \"network\"",
                    (_, false) => "Give it more arguments, such as a higher derivative",
                };
                write!(
                    f,
                    "the law does not reproduce its data: its solution misses them by {} of their spread, and their noise is at \
                     most {}. {remedy}; if the data are no more accurate than that, state their `sigma`",
                    percent(*misfit),
                    percent(*noise)
                )
            }
            Doubt::Rival { function, rival } => write!(
                f,
                "the data cannot tell the formula for `{function}` from others, such as {rival}. Add data from another starting state"
            ),
            Doubt::CoarseData { left, by_longer } => write!(
                f,
                "the formula leaves {} of the averaged equations, and a longer one {}: the data may be too coarse to show every \
                 term. Sample the sharp parts more densely",
                percent(*left),
                percent(*by_longer)
            ),
            Doubt::Unexplained { left } => write!(
                f,
                "no formula explains how the fields change: the best leaves {} of it. A field may be missing from the data; or \
                 add terms with --extra",
                percent(*left)
            ),
            Doubt::UnstableLaw => write!(f, "the learned law is unstable at wavenumbers that the solution needs: {REFIT}"),
            Doubt::Inherited(doubt) => write!(f, "it rests on a model that is not trusted: {doubt}"),
            Doubt::OutsideDomain => f.write_str(
                "rows that were asked for lie outside the domain or lack a coordinate, and got NaN: extend the time with --until \
                 for a model, or in [domain] for a problem",
            ),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Obstacle::Stopped(Stop::Time) => f.write_str("the time ran out. Allow more with --time"),
            Obstacle::Stopped(Stop::Interrupted) => f.write_str("the run was interrupted. Let it go on"),
            Obstacle::Stopped(Stop::Finished) => {
                f.write_str("the steps are spent. Allow more `steps` in [training], or add a stage of \"lbfgs\" or \"lm\"")
            }
            Obstacle::Stopped(_) => f.write_str("the limit on work was reached. --time lifts it"),
            Obstacle::NotFinite(statement) => {
                write!(f, "`{statement}` is not finite for these fields. Give them a [guess] that keeps it defined")
            }
            Obstacle::Statement(statement) => write!(
                f,
                "`{statement}` is the hardest to satisfy. Check that it agrees with the other statements, and that none is missing"
            ),
            Obstacle::Sharp(place) => write!(
                f,
                "the fields would have to jump or bend sharply near {place}. Check that the statements have a solution, and agree \
                 with each other"
            ),
            Obstacle::Fold(share) => write!(
                f,
                "solutions end at about {} of the sources and boundary values, so there may be none. If there is one on another \
                 branch, give a [guess] near it",
                percent(*share)
            ),
            Obstacle::Disagreement => f.write_str(
                "a classical solution of the same equations differs by that much. Without data, use `jetpde simulate`; with data, \
                 check the equations",
            ),
            Obstacle::Networks => {
                f.write_str("it is too stiff or too sharp there for the networks. `jetpde simulate` steps it to the end")
            }
            Obstacle::Stiff => f.write_str(
                "it changes too fast there for the shortest step, or stops being real. Check the equations there, or shorten the \
                 range of time",
            ),
            Obstacle::Coarse => f.write_str(
                "it grows too steep or too large there for the finest grid. Add viscosity, check the signs of the terms, or end the domain earlier",
            ),
            Obstacle::Resolution => f.write_str(
                "the two finest resolutions differ by that much. The solution may have a jump, be ill-posed, or be chaotic over \
                 this long a time. Shorten the time, smooth the problem, or allow more work with --time",
            ),
            Obstacle::Unknown => f.write_str(
                "it may be singular or stiff there, or the statements may contradict each other. Check them, or end the domain earlier",
            ),
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Check::Uniqueness => f.write_str(
                "it was not checked that the solution is unique. Let the run go on, or use networks of fewer weights",
            ),
            Check::SecondSolution => {
                f.write_str("the result was not checked against a second solution. Let the run go on")
            }
            Check::Optimum => f.write_str(
                "the unknowns have not settled on an optimum. Allow more --time, or give better starting guesses or bounds",
            ),
            Check::Terms => f.write_str("the terms have not been compared with other choices: allow more time"),
            Check::Orders { compared, all } => write!(
                f,
                "only {compared} of {all} pairs of orders were compared. Allow more time, or give --order and --time-order"
            ),
            Check::All => f.write_str("this is a checkpoint of an unfinished fit: finish it with --resume"),
        }
    }
}
