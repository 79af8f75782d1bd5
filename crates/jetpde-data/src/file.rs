//! A file as a list of named arrays, and the rules for finding one.

use std::fs::File;
use std::path::Path;

use crate::array::{Array, Origin, Part, Purpose, Values};
use crate::error::{Error, Result};
use crate::tensor::Tensor;
use crate::{customs, formats};

/// The most entries that a message lists.
const LISTED: usize = 12;

/// The contents of a data file. The columns of a text table are vectors of one length.
#[derive(Clone, Debug)]
pub struct DataFile {
    name: String,
    arrays: Vec<Array>,
}

impl DataFile {
    /// Reads a file, whose first bytes give its format. An error names the file.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
        if path.is_dir() {
            return Err(Error::new(format!("cannot read {name}: it is a folder")));
        }
        Ok(Self::new(&name, formats::read(path, Box::new(file)).map_err(|error| error.within(&name))?))
    }

    /// Reads a file from memory.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        Ok(Self::new(name, formats::read(Path::new(name), Box::new(bytes)).map_err(|error| error.within(name))?))
    }

    /// Arrays that stand in for a file.
    pub fn new(name: &str, mut arrays: Vec<Array>) -> Self {
        customs::apply(&mut arrays);
        Self { name: name.into(), arrays }
    }

    /// Named vectors that stand in for a table.
    pub fn from_columns<'a>(name: &str, columns: impl IntoIterator<Item = (&'a str, Vec<f64>)>) -> Self {
        let vector =
            |(name, values): (&str, Vec<f64>)| Array::new(name.into(), vec![values.len()], Values::Real(values));
        Self::new(name, columns.into_iter().map(vector).collect())
    }

    /// The name of the file, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Everything in the file, in its order.
    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    /// The array called `name`, or else `name` with a unit after it, or in another letter case, or inside a struct, group or sheet.
    /// Another letter case never takes an array that one of the `declared` names matches exactly, so `T` leaves `t` alone.
    pub fn find(&self, name: &str, declared: &[String]) -> Result<Option<&Array>> {
        let lower = name.to_lowercase();
        let other_case = |own: &str| own.to_lowercase() == lower && !declared.iter().any(|taken| taken == own);
        let is_series = |array: &Array| array.is_numeric() && !array.is_scalar();
        let rules: [&dyn Fn(&Array) -> bool; 5] = [
            &|array| array.name() == name,
            &|array| array.bare_name() == name,
            &|array| other_case(array.name()) || other_case(array.bare_name()),
            &|array| is_series(array) && array.leaf_name() == name,
            &|array| is_series(array) && other_case(array.leaf_name()),
        ];
        only(name, self.arrays.iter(), &rules)
    }

    /// The array that is the time: the one called `t`, or else the only one that [is a time](Array::is_time), or of those the only
    /// one that is called `time`. A capital `T` is one only where its unit, its order or an `X` beside it shows that.
    pub fn time(&self) -> Result<Option<&Array>> {
        let is_called = |array: &Array, name: &str| array.leaf_name() == name;
        let is_capital = |array: &Array| {
            let is_first = std::ptr::eq(array, &self.arrays[0]) && array.rises_evenly() && array.unit().is_none();
            is_called(array, "T")
                && (array.timing.is_some() || is_first || self.arrays.iter().any(|other| is_called(other, "X")))
        };
        let rules: [&dyn Fn(&Array) -> bool; 6] = [
            &|array| array.bare_name() == "t",
            &|array| !array.is_scalar() && is_called(array, "t"),
            &|array| !array.is_scalar() && array.is_time() && array.purpose == Purpose::Coordinate,
            &|array| !array.is_scalar() && array.leaf_name().eq_ignore_ascii_case("time"),
            &|array| !array.is_scalar() && array.is_time(),
            &|array| is_capital(array) || (array.is_time() && array.timing.is_none()),
        ];
        let usable = self.arrays.iter().filter(|array| array.is_numeric() && array.purpose != Purpose::Auxiliary);
        only("time", usable, &rules)
    }

    /// Column `number`, counted from 1, of a table or of a file that holds one matrix.
    pub fn column(&self, number: usize, part: Part) -> Result<Tensor> {
        let absent =
            |count| Error::new(format!("there is no column #{number}")).help(format!("the columns are #1 to #{count}"));
        match &self.arrays[..] {
            [matrix] if matrix.shape.len() == 2 => match matrix.shape[1] {
                count if (1..=count).contains(&number) => matrix.numbers(part)?.slice(&format!(":, {}", number - 1)),
                count => Err(absent(count)),
            },
            arrays => arrays.get(number.wrapping_sub(1)).ok_or_else(|| absent(arrays.len()))?.numbers(part),
        }
    }

    /// The error for a name that [`find`](Self::find) did not find: it lists what is there, and suggests the nearest.
    pub fn missing(&self, name: &str) -> Error {
        let whole = || self.arrays.iter().filter(|array| array.origin != Origin::Spread);
        let mut listed: Vec<String> = whole().take(LISTED).map(Array::to_string).collect();
        if whole().count() > LISTED {
            listed.push(format!("and {} more", whole().count() - LISTED));
        }
        let error = Error::new(format!("nothing is called `{name}`; the file holds {}", listed.join(", ")));
        let likeness = |array: &&Array| strsim::jaro_winkler(name, array.name());
        match self.arrays.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|a| likeness(a) > 0.7) {
            Some(nearest) => error.help(format!("did you mean `{}`? Name it in `columns`", nearest.name())),
            None => error.help("give one of those names in `columns`"),
        }
    }
}

/// The array that the first rule with any match takes. Two are an error.
fn only<'a>(
    name: &str,
    arrays: impl Iterator<Item = &'a Array> + Clone,
    rules: &[&dyn Fn(&Array) -> bool],
) -> Result<Option<&'a Array>> {
    for rule in rules {
        let mut matches = arrays.clone().filter(|array| rule(array));
        match (matches.next(), matches.next()) {
            (None, _) => {}
            (Some(array), None) => return Ok(Some(array)),
            (Some(a), Some(b)) => {
                return Err(Error::new(format!("`{name}` matches both `{}` and `{}`", a.name(), b.name()))
                    .help("choose one in `columns`, by its exact name or by its position, such as `#2`"));
            }
        }
    }
    Ok(None)
}
