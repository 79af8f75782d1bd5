//! An axis: its range, and round numbers along it.

use jetpde::Clock;
use jetpde::problem::Problem;

#[derive(Clone)]
pub struct Axis {
    pub label: String,
    /// The ends; for a logarithmic axis, their logarithms.
    ends: [f64; 2],
    is_log: bool,
    has_ticks: bool,
    /// Where it is a time with a unit.
    clock: Option<Clock>,
}

/// The least and the greatest finite value.
pub fn range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.abs() < 1e300);
    finite.fold([f64::NAN; 2], |[low, high], value| [low.min(value), high.max(value)])
}

/// A range that can be drawn: one that is empty or within rounding is widened.
pub fn opened([low, high]: [f64; 2]) -> [f64; 2] {
    match high - low {
        span if span > 1e-12 * high.abs() && span > 1e-290 => [low, high],
        _ if high.abs() > 1e-280 => [low - 0.01 * high.abs(), high + 0.01 * high.abs()],
        _ => [-1.0, 1.0],
    }
}

/// A number to four digits.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    let text = if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    };
    text.replace('-', "−")
}

/// `T (K)`.
pub fn with_unit(name: &str, unit: Option<&str>) -> String {
    unit.map_or(name.into(), |unit| format!("{name} ({unit})"))
}

impl Axis {
    pub fn new(label: &str, ends: [f64; 2]) -> Axis {
        Axis { label: label.into(), ends: opened(ends), is_log: false, has_ticks: true, clock: None }
    }

    /// That of a coordinate. A time shows its dates, or else its unit.
    pub fn of(problem: &Problem, axis: usize, ends: [f64; 2]) -> Axis {
        let (name, clock) = (&problem.coordinates[axis].name, problem.clock().filter(|_| problem.time() == Some(axis)));
        let label = match clock {
            Some(clock) if super::calendar::ticks(&clock, ends, 4).is_some() => {
                format!("{name}, from {}", problem.date(axis, ends[0]).unwrap_or_default())
            }
            Some(clock) => return Axis::new(&format!("{name}, in {clock}"), ends),
            None => {
                let sets = problem.experiments.iter().flat_map(|experiment| &experiment.data);
                with_unit(name, sets.filter_map(|set| set.units[axis].as_deref()).next())
            }
        };
        Axis { clock, ..Axis::new(&label, ends) }
    }

    /// One whose values mean nothing to the reader.
    pub fn blank(ends: [f64; 2]) -> Axis {
        Axis { has_ticks: false, ..Axis::new("", ends) }
    }

    /// With a margin around some values.
    pub fn around(label: &str, values: impl IntoIterator<Item = f64>) -> Axis {
        let [low, high] = opened(range(values));
        Axis::new(label, [low - 0.05 * (high - low), high + 0.05 * (high - low)])
    }

    /// Over the whole decades that hold the positive values.
    pub fn log(label: &str, values: impl IntoIterator<Item = f64>) -> Axis {
        let [low, high] = range(values.into_iter().filter(|value| *value < 1e300).map(f64::log10));
        Axis { is_log: true, ..Axis::new(label, [low.floor(), high.ceil().max(low.floor() + 1.0)]) }
    }

    pub fn length(&self) -> f64 {
        self.ends[1] - self.ends[0]
    }

    /// The nearest value that it shows.
    pub fn clamp(&self, value: f64) -> f64 {
        let [low, high] = self.ends.map(|end| if self.is_log { 10f64.powf(end) } else { end });
        value.max(low).min(high)
    }

    /// Where a value lies: 0 at the lower end, and 1 at the upper.
    pub fn share(&self, value: f64) -> f64 {
        (if self.is_log { value.log10() } else { value } - self.ends[0]) / self.length()
    }

    /// At most about so many round values, each with its [`Axis::share`] and its text.
    pub fn ticks(&self, count: usize) -> Vec<(f64, String)> {
        if let Some(clock) = &self.clock {
            let dates = (1..=count.max(1)).rev().find_map(|count| super::calendar::ticks(clock, self.ends, count));
            return dates.into_iter().flatten().map(|(time, text)| (self.share(time), text)).collect();
        }
        let rough = self.length() / count.max(1) as f64;
        let decade = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|k| k * decade >= rough).unwrap_or(10.0) * decade;
        let step = if self.is_log { step.max(1.0) } else { step };
        let size = self.ends[0].abs().max(self.ends[1].abs());
        let last_digit = (step.log10() + 1e-9).floor();
        let text = |value: f64| match value {
            _ if self.is_log => format!("1e{value}"),
            0.0 => "0".into(),
            _ if (2e-3..1e5).contains(&size) => format!("{value:.*}", -last_digit as usize),
            _ => format!("{value:.*e}", ((value.abs().log10() + 1e-9).floor() - last_digit) as usize),
        };
        let multiples = (self.ends[0] / step - 1e-9).ceil() as i64..=(self.ends[1] / step + 1e-9).floor() as i64;
        multiples
            .filter(|_| self.has_ticks)
            .map(|k| k as f64 * step)
            .map(|value| ((value - self.ends[0]) / self.length(), text(value).replace('-', "−")))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_distinct_at_any_scale() {
        let texts = |axis: Axis| axis.ticks(5).into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ");
        assert_eq!(texts(Axis::new("", [-1.0, 1.0])), "−1.0 −0.5 0 0.5 1.0");
        assert_eq!(texts(Axis::new("", [293.15, 293.19])), "293.15 293.16 293.17 293.18 293.19");
        assert_eq!(texts(Axis::new("", [0.0, 1.7e-8])), "0 5e−9 1.0e−8 1.5e−8");
        assert_eq!(texts(Axis::log("", [2e-3, 0.0, 0.5])), "1e−3 1e−2 1e−1 1e0");
        assert_eq!(texts(Axis::new("", [f64::NAN; 2])), texts(Axis::new("", [0.0; 2])));
    }
}
