//! Round dates along an axis of time.

use jetpde::Clock;
use jiff::Span;
use jiff::civil::DateTime;

const DAY: i64 = 86_400;
/// The seconds between ticks, up to two weeks; and after that, the months.
const SECONDS: [i64; 21] = [
    1,
    2,
    5,
    10,
    15,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
    3600,
    7200,
    10_800,
    21_600,
    43_200,
    DAY,
    2 * DAY,
    7 * DAY,
    14 * DAY,
];
const MONTHS: [i64; 11] = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200];

/// At most about `count` times in a range, each with its text. `None` without dates, or where they would be within a second or ages apart.
pub fn ticks(clock: &Clock, [low, high]: [f64; 2], count: usize) -> Option<Vec<(f64, String)>> {
    let (first, last) = (clock.date(low)?, clock.date(high)?);
    let rough = Some(last.duration_since(first).as_secs_f64() / count.max(1) as f64).filter(|rough| *rough > 0.5)?;
    let (start, step, format) = match SECONDS.into_iter().find(|&seconds| seconds as f64 >= rough) {
        Some(seconds) => (
            first.start_of_day(),
            Span::new().seconds(seconds),
            if seconds < 60 {
                "%T"
            } else if seconds < DAY {
                "%R"
            } else {
                "%b %-d"
            },
        ),
        None => {
            let months = MONTHS.into_iter().find(|&months| (months * 31 * DAY) as f64 >= rough)?;
            let year = first.year() - first.year().rem_euclid((months / 12).max(1) as i16);
            (
                DateTime::new(year, 1, 1, 0, 0, 0, 0).ok()?,
                Span::new().months(months),
                if months < 12 { "%Y-%m" } else { "%Y" },
            )
        }
    };
    let tick = |date: DateTime| {
        let format = if format == "%R" && date == date.start_of_day() { "%b %-d" } else { format };
        Some((clock.time(date)?, date.strftime(format).to_string()))
    };
    start.series(step).skip_while(|date| *date < first).take_while(|date| *date <= last).map(tick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_fall_on_round_hours_days_and_months() {
        let clock = Clock { unit: "hour".parse().unwrap(), epoch: jetpde::date("2021-03-31 17:10") };
        let texts = |hours: f64| {
            ticks(&clock, [0.0, hours], 5).unwrap().into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(", ")
        };
        assert_eq!(texts(12.0), "18:00, 21:00, Apr 1, 03:00");
        assert_eq!(texts(80.0), "Apr 1, Apr 2, Apr 3, Apr 4");
        assert_eq!(texts(8000.0), "2021-04, 2021-07, 2021-10, 2022-01");
        assert!((ticks(&clock, [0.0, 12.0], 5).unwrap()[0].0 - 5.0 / 6.0).abs() < 1e-12);
    }
}
