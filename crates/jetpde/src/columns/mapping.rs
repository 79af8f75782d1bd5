//! Finds what the file's side of a mapping takes from the file.
//!
//! References such as `#3`, `y[:, 0]`, `run.time`, `re(usol)` and `index(1)` are no part of the language of
//! equations. Each becomes an operand and leaves a plain name behind, so that the rest is an ordinary expression.

use jetpde_data::{Array, DataFile, Error, Operand, Order, Origin, Part, Purpose, Source};

use super::formula::{Formula, placeholder};
use super::{Kind, Wanted, mentions};

/// Words of the expression language that are not followed by a parenthesis.
const WORDS: [&str; 4] = ["pi", "and", "or", "not"];

/// The distinct operands of all the mappings for one file.
pub(super) struct Operands<'a> {
    file: &'a DataFile,
    declared: &'a [String],
    /// The mappings of the coordinates and the measured quantities.
    claims: Vec<&'a str>,
    list: Vec<Operand>,
    /// Whether a mapping takes a single column of a wide table. Those columns side by side would then be read twice.
    is_spread: bool,
}

/// A name or `#3`, with its subscripts.
struct Reference<'t> {
    name: &'t str,
    subscripts: Option<&'t str>,
}

impl<'a> Operands<'a> {
    pub fn new(file: &'a DataFile, declared: &'a [String], wanted: &'a [Wanted]) -> Self {
        let mappings = || wanted.iter().filter_map(|wanted| wanted.mapping.as_deref());
        let is_taken = |(array, position): (&Array, usize)| {
            let is_numbered =
                |mapping: &str| mapping.split(|c| c != '#' && !is_word(c)).any(|word| word == format!("#{position}"));
            array.origin() == Origin::Spread
                && mappings().any(|mapping| mentions(mapping, array) || is_numbered(mapping))
        };
        let claiming = wanted.iter().filter(|wanted| !matches!(wanted.kind, Kind::Noise | Kind::Label(_)));
        let claims = claiming.filter_map(|wanted| wanted.mapping.as_deref()).map(str::trim).collect();
        Self { file, declared, claims, list: Vec::new(), is_spread: file.arrays().iter().zip(1..).any(is_taken) }
    }

    pub fn into_list(self) -> Vec<Operand> {
        self.list
    }

    /// None where an optional name without a mapping is not in the file.
    pub fn formula(&mut self, wanted: &Wanted) -> Result<Option<Formula>, Error> {
        let text = wanted.mapping.as_deref().unwrap_or(&wanted.name).trim();
        // A header such as `T (K)` or `a-b` is matched whole, before it could be taken for an expression.
        let found =
            if wanted.mapping.is_some() { self.file.find(text, self.declared)? } else { self.unclaimed(wanted)? };
        let formula = match found {
            Some(array) if self.is_spread && !wanted.required && array.origin() == Origin::Gathered => return Ok(None),
            Some(array) => {
                let is_text = matches!(wanted.kind, Kind::Label(_)) && !array.labels().is_empty();
                let tensor = array.numbers(if is_text { Part::Labelled } else { Part::Whole })?;
                let operand = self.add(array.name(), Source::Values(tensor));
                Formula::operand(array.name(), operand, &self.list)
            }
            None if wanted.mapping.is_some() => self.expression(text)?,
            None if wanted.required => return Err(self.file.missing(text)),
            None => return Ok(None),
        };
        if wanted.kind.is_coordinate() {
            formula.operands().iter().for_each(|&k| self.list[k].coordinates.push(wanted.name.clone()));
        }
        Ok(Some(formula))
    }

    /// The array for a name without a mapping. A column serves one name only, so it is none that a mapping takes.
    fn unclaimed(&self, wanted: &Wanted) -> Result<Option<&'a Array>, Error> {
        let name = wanted.name.trim();
        let is_own = |array: &&Array| array.name() == name || array.bare_name() == name;
        let is_free = |array: &&Array| {
            let takes = |claim: &&str| {
                if is_own(array) { [array.name(), array.bare_name()].contains(claim) } else { mentions(claim, array) }
            };
            !self.claims.iter().any(takes)
                && (is_own(array) || !self.declared.iter().any(|own| own == array.bare_name()))
        };
        let found = self.file.find(name, self.declared)?.filter(is_free);
        // Only the file can tell whether its `T` is a time.
        let is_sure =
            |array: &&Array| is_own(array) || array.leaf_name() != "T" && array.purpose() != Purpose::Auxiliary;
        match found.filter(is_sure) {
            None if wanted.kind.is_time() => Ok(self.file.time()?.filter(is_free)),
            _ => Ok(found),
        }
    }

    fn expression(&mut self, text: &str) -> Result<Formula, Error> {
        let (mut plain, mut operands, mut rest) = (String::new(), Vec::new(), text);
        while let Some(first) = rest.chars().next() {
            if let Some((source, after)) = self.operand(rest)? {
                let operand = self.add(&rest[..rest.len() - after.len()], source);
                plain += &format!(" {} ", placeholder(operand));
                operands.push(operand);
                rest = after;
            } else {
                // Passing over whole words keeps the `e` of `1e-6` from being taken for a name.
                let length = rest.find(|c| !is_word(c) && c != '.').unwrap_or(rest.len()).max(first.len_utf8());
                plain += &rest[..length];
                rest = &rest[length..];
            }
        }
        Formula::parse(text, &plain, operands, &self.list)
    }

    /// The operand that `text` starts with, if any, and what follows it.
    fn operand<'t>(&self, text: &'t str) -> Result<Option<(Source, &'t str)>, Error> {
        let Some((found, after)) = reference(text) else { return Ok(None) };
        let name = found.name;
        let Some(inside) = after.trim_start().strip_prefix('(').map(str::trim_start) else {
            let is_word = WORDS.contains(&name) && !self.file.arrays().iter().any(|array| array.name() == name);
            return Ok(if is_word { None } else { Some((self.load(&found, Part::Whole)?, after)) });
        };
        let part = match name {
            "re" | "real" => Part::Real,
            "im" | "imag" => Part::Imaginary,
            "abs" => Part::Modulus,
            "arg" | "angle" => Part::Argument,
            "dmy" => Part::Dates(Order::DayFirst),
            "mdy" => Part::Dates(Order::MonthFirst),
            "ymd" => Part::Dates(Order::YearFirst),
            "index" => {
                let axis = inside.split_once(')').and_then(|(axis, after)| Some((axis.trim().parse().ok()?, after)));
                let (axis, after) =
                    axis.ok_or_else(|| Error::new("`index` takes the number of an axis, such as `index(0)`"))?;
                return Ok(Some((Source::Index(axis), after)));
            }
            _ => return Ok(None),
        };
        match reference(inside).and_then(|(array, after)| Some((array, after.trim_start().strip_prefix(')')?))) {
            Some((array, after)) => Ok(Some((self.load(&array, part)?, after))),
            None if part == Part::Modulus => Ok(None),
            None => Err(Error::new(format!("`{name}` takes one array"))
                .help(format!("do the arithmetic outside it, as in `2*{name}(u)`"))),
        }
    }

    fn load(&self, reference: &Reference, part: Part) -> Result<Source, Error> {
        let Reference { name, subscripts } = *reference;
        let tensor = match name.strip_prefix('#').and_then(|number| number.parse().ok()) {
            Some(number) => self.file.column(number, part)?,
            None => self.file.find(name, self.declared)?.ok_or_else(|| self.file.missing(name))?.numbers(part)?,
        };
        Ok(Source::Values(match subscripts {
            Some(subscripts) => tensor.slice(subscripts).map_err(|e| e.within(&format!("`{name}[{subscripts}]`")))?,
            None => tensor,
        }))
    }

    /// The number of the operand with this label, which is added if it is new.
    fn add(&mut self, label: &str, source: Source) -> usize {
        self.list.iter().position(|operand| operand.label == label).unwrap_or_else(|| {
            self.list.push(Operand { label: label.into(), coordinates: Vec::new(), source });
            self.list.len() - 1
        })
    }
}

/// The reference that `text` starts with, if any, and what follows it. Any name may stand between backquotes.
fn reference(text: &str) -> Option<(Reference<'_>, &str)> {
    let (name, rest) = match text.strip_prefix('`') {
        Some(quoted) => quoted.split_once('`')?,
        None => text.split_at(path_length(text)?),
    };
    Some(match rest.trim_start().strip_prefix('[').and_then(|inside| inside.split_once(']')) {
        Some((subscripts, rest)) => (Reference { name, subscripts: Some(subscripts) }, rest),
        None => (Reference { name, subscripts: None }, rest),
    })
}

/// The length of the `#3`, `u`, `run.time`, `runs{2}` or `runs(2).time` that `text` starts with.
fn path_length(text: &str) -> Option<usize> {
    let mut rest = text.strip_prefix(|c: char| c.is_alphabetic() || c == '_' || c == '#')?;
    loop {
        rest = rest.trim_start_matches(is_word);
        let entry = |open, close| rest.strip_prefix(open)?.trim_start_matches(char::is_numeric).strip_prefix(close);
        match rest.strip_prefix('.').or_else(|| entry('{', "}")).or_else(|| entry('(', ").")) {
            Some(member) => rest = member,
            None => return Some(text.len() - rest.len()),
        }
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
