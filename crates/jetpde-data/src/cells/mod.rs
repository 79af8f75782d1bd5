//! A column of text as what it holds: numbers, times or labels.

pub(crate) mod number;
pub(crate) mod time;

use std::collections::HashMap;

use crate::array::{Array, Labels, Values};
use crate::clock::Timing;
use crate::error::{Error, excerpt};
use number::{Class, Evidence, Notation, UNCOMPUTED, class};

/// A column that grows cell by cell. It keeps the text only of those that are no plain numbers.
#[derive(Default)]
pub(crate) struct Cells {
    /// NaN where the text is kept, or the value is missing.
    values: Vec<f64>,
    texts: String,
    /// For each text, its row and where it ends.
    ends: Vec<(usize, usize)>,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// A number that the `evidence` does not settle yet is read at the end.
    pub fn push(&mut self, cell: &str, evidence: &mut Evidence) {
        let value = evidence.read(cell);
        if value.is_none() {
            self.texts += cell;
            self.ends.push((self.values.len(), self.texts.len()));
        }
        self.values.push(value.unwrap_or(f64::NAN));
    }

    fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        let starts = [0].into_iter().chain(self.ends.iter().map(|&(_, end)| end));
        self.ends.iter().zip(starts).map(|(&(row, end), start)| (row, &self.texts[start..end]))
    }

    /// Every cell as text again.
    fn all(&self) -> impl Iterator<Item = String> {
        let mut texts = self.texts().peekable();
        self.values.iter().enumerate().map(move |(row, value)| match texts.next_if(|text| text.0 == row) {
            Some((_, text)) => text.to_owned(),
            None if value.is_nan() => String::new(),
            None => value.to_string(),
        })
    }

    /// A column of dates and one of clock times as one, if they are those.
    pub fn joined(dates: &Cells, times: &Cells) -> Option<Cells> {
        let first = |cells: &Cells| cells.all().find(|cell| !cell.is_empty());
        first(times).filter(|cell| time::is_clock_time(cell))?;
        first(dates).filter(|cell| !cell.contains(':') && time::is_date(cell))?;
        let (mut both, mut day) = (Cells::default(), String::new());
        for (date, time) in dates.all().zip(times.all()) {
            // A notebook gives the date once for each day.
            day = if date.is_empty() { day } else { date };
            both.push(&if time.is_empty() { time } else { format!("{day} {time}") }, &mut Evidence::default());
        }
        Some(both)
    }

    /// `place` says where a row's cell is, for a message.
    pub fn to_array(&self, name: String, notation: Notation, place: &dyn Fn(usize) -> String) -> Array {
        let (mut values, mut rows, mut cells, mut fault) = (self.values.clone(), Vec::new(), Vec::new(), None);
        for (row, cell) in self.texts() {
            match notation.read(cell) {
                Ok(value) => values[row] = value,
                Err(own) => _ = (rows.push(row), cells.push(cell), fault.get_or_insert(own)),
            }
        }
        let array = |values| Array::new(name.clone(), vec![self.len()], values);
        let Some(fault) = fault else { return array(Values::Real(values)) };
        let blame = |k: usize, fault: &str| Error::new(format!("{}: `{}` {fault}", place(rows[k]), excerpt(cells[k])));
        let filled = |mut all: Vec<f64>, own: &[f64]| {
            rows.iter().zip(own).for_each(|(&row, value)| all[row] = *value);
            all
        };
        let has_numbers = values.iter().any(|value| !value.is_nan());

        if let Some(k) = cells.iter().position(|cell| *cell == UNCOMPUTED) {
            let error = Error::new(format!("{} is a formula with no stored value", place(rows[k])));
            return array(Values::Flawed(error.help("open the workbook in a spreadsheet program, and save it again")));
        } else if let Some(parts) = cells.iter().map(|cell| number::complex(cell)).collect::<Option<Vec<_>>>() {
            let (re, im): (Vec<f64>, Vec<f64>) = parts.into_iter().unzip();
            return array(Values::Complex(filled(values, &re), filled(vec![0.0; self.len()], &im)));
        }
        let times = match (!has_numbers && time::is_time(cells[0])).then(|| time::is_date(cells[0])) {
            None => None,
            Some(false) => Some(time::durations(&cells, &name).map(|seconds| Array {
                timing: Some(Timing::written(None)),
                is_time_of_day: cells.iter().all(|cell| time::is_clock_time(cell)),
                ..array(Values::Real(filled(values.clone(), &seconds)))
            })),
            Some(true) => Some(time::dates(&cells).map(|(epoch, readings)| {
                let open = blame(0, "may have its day or its month first, and so may the other dates")
                    .help(format!("say which in `columns`, as in t = \"dmy(`{name}`)\", or with `mdy` or `ymd`"));
                let likeliest =
                    time::likeliest(&readings, &name).map(|(_, own)| Values::Real(filled(values.clone(), own)));
                let others = readings.iter().filter(|_| readings.len() > 1);
                Array {
                    timing: Some(Timing::written(Some(epoch))),
                    readings: others.map(|(order, own)| (*order, filled(values.clone(), own))).collect(),
                    ..array(likeliest.unwrap_or(Values::Flawed(open)))
                }
            })),
        };
        let flawed = match times {
            Some(Ok(array)) => return array,
            Some(Err(k))
                if 2 * cells.iter().take(100).filter(|cell| time::is_time(cell)).count() > cells.len().min(100) =>
            {
                Values::Flawed(
                    blame(k, "is no date or time like those above it")
                        .help("write them all alike, as in 2024-03-16 14:30"),
                )
            }
            _ => {
                let error = blame(0, fault).help(
                    "write the cell as a plain number, such as 1234.5, or leave it empty if the value is missing",
                );
                let is_text = !has_numbers && (class(cells[0]) != Class::Number || time::is_time(cells[0]));
                if is_text { Values::Other("text", error) } else { Values::Flawed(error) }
            }
        };
        Array { labels: Some(self.labels()), ..array(flawed) }
    }

    fn labels(&self) -> Labels {
        let (mut names, mut known) = (Vec::new(), HashMap::new());
        let code = |cell: String| match cell.is_empty() {
            true => f64::NAN,
            false => *known.entry(cell).or_insert_with_key(|cell| {
                names.push(cell.clone());
                (names.len() - 1) as f64
            }),
        };
        let codes = self.all().map(code).collect();
        Labels { names: names.into(), codes }
    }
}

impl Array {
    /// An array of texts in row-major order, which are read as a table's cells are.
    pub fn from_texts<T: AsRef<str>>(name: &str, shape: &[usize], texts: &[T]) -> Array {
        if shape.iter().product::<usize>() != texts.len() || texts.is_empty() {
            return Array::other(name.into(), shape.to_vec(), "text");
        }
        let (mut cells, mut evidence) = (Cells::default(), Evidence::default());
        texts.iter().for_each(|text| cells.push(text.as_ref().trim(), &mut evidence));
        let place = |row: usize| format!("`{}` holds text at position {row}", excerpt(name));
        Array { shape: shape.to_vec(), ..cells.to_array(name.into(), evidence.notation(), &place) }
    }
}
