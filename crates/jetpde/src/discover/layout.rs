//! Which arrays of a file are coordinates and which are fields, and what a problem may call them.

use jetpde_data::{Array, DataFile, Origin, Purpose};

use super::{Request, refusal};
use crate::columns::mentions;
use crate::error::{Error, Result};
use crate::problem::{is_name, suffix};

const TIME: [&str; 2] = ["t", "time"];
const SPACE: [&str; 3] = ["x", "y", "z"];

/// A name in the problem, and the file's side of it.
pub(super) type Column = (String, String);

pub(super) struct Layout {
    /// Time first.
    pub coordinates: Vec<Column>,
    pub fields: Vec<Column>,
    /// The arrays that could have been fields, had others not been named.
    pub ignored: Vec<String>,
}

pub(super) fn unreadable(error: jetpde_data::Error) -> Error {
    match error.help {
        Some(help) => refusal(error.message, help),
        None => Error::Input(error.message),
    }
}

/// `name`, with a number after it if it is taken.
pub(super) fn unused(name: &str, taken: &[String]) -> String {
    let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}{number}")));
    names.find(|name| !taken.contains(name)).expect("the numbers never end")
}

/// A valid name that resembles a header: `wave_height` for `wave height`, and `u2` for `#2`.
fn clean(header: &str) -> String {
    let words = header.split(|c: char| !is_name(&format!("u{c}")) || c == '_').filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_");
    let names = [header.to_owned(), joined.clone(), format!("u{joined}")];
    names.into_iter().find(|name| is_name(name) && name != "pi").unwrap_or_else(|| "u".into())
}

impl Layout {
    pub fn of(file: &DataFile, request: &Request) -> Result<Layout> {
        let name = file.name();
        if file.arrays().iter().all(Array::is_scalar) {
            return Err(refusal(
                format!("{name} holds too few samples to find a law from"),
                "`jetpde data` shows what it holds",
            ));
        }
        let coordinates = coordinates(file, request)?;
        let is_coordinate = |own: &String| coordinates.iter().any(|(name, _)| name == own);
        let mut named: Vec<Column> = Vec::new();
        for (field, column) in request.columns.iter().filter(|(own, _)| !is_coordinate(own)) {
            if !is_name(field) {
                return Err(refusal(
                    format!("--columns: `{field}` cannot name a field"),
                    "the name comes first, as in u=usol",
                ));
            }
            named.retain(|(earlier, _)| earlier != field);
            named.push((field.clone(), column.clone()));
        }
        let is_used = |array: &Array| coordinates.iter().chain(&named).any(|(_, column)| mentions(column, array));
        let is_field = |own: &Array| match own.purpose() {
            Purpose::Field => true,
            Purpose::Unknown => own.origin() != Origin::Spread && own.timing().is_none_or(|timing| timing.is_counted),
            Purpose::Coordinate | Purpose::Auxiliary => false,
        };
        let rest =
            file.arrays().iter().filter(|own| own.is_numeric() && !own.is_scalar() && is_field(own) && !is_used(own));
        let (found, ignored) = if named.is_empty() {
            (rest.map(|array| (clean(array.leaf_name()), array.name().to_owned())).collect(), Vec::new())
        } else {
            let by_position = named.iter().any(|(_, column)| column.contains('#'));
            (named.clone(), rest.filter(|_| !by_position).map(|array| array.name().to_owned()).collect())
        };

        let mut fields: Vec<Column> = Vec::new();
        for (field, column) in found {
            match file.find(&column, &[]).ok().flatten().filter(|array| array.is_complex()) {
                Some(array) => {
                    let own =
                        if is_name(array.name()) { array.name().to_owned() } else { format!("`{}`", array.name()) };
                    fields.extend(["re", "im"].map(|part| (format!("{field}_{part}"), format!("{part}({own})"))));
                }
                None => fields.push((field, column)),
            }
        }
        let mut taken: Vec<String> = coordinates.iter().map(|(name, _)| name.clone()).collect();
        if fields.is_empty() {
            return Err(refusal(
                format!("{name} has no field: {} all look like coordinates", taken.join(", ")),
                format!("say which are, as in `--coordinates {}`", taken[0]),
            ));
        }
        let (axes, names) = (taken.clone(), fields.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>());
        for (field, _) in &mut fields {
            // A field called `u_x` would hide that derivative of `u`.
            let hides = !suffix::readings(field, &names, &axes).is_empty();
            *field = unused(&if hides { field.replace('_', "") } else { field.clone() }, &taken);
            taken.push(field.clone());
        }
        Ok(Layout { coordinates, fields, ignored })
    }
}

/// Time, then space.
fn coordinates(file: &DataFile, request: &Request) -> Result<Vec<Column>> {
    let mapped = |name: &str| request.columns.iter().rfind(|(own, _)| own == name).map(|(_, column)| column.clone());
    let within = |error: jetpde_data::Error| unreadable(error.within(file.name()));
    let mut found: Vec<Column> = Vec::new();
    for name in &request.coordinates {
        let column = match mapped(name) {
            Some(column) => column,
            None => {
                let array = file.find(name, &request.coordinates).map_err(within)?;
                array.ok_or_else(|| within(file.missing(name)))?.name().to_owned()
            }
        };
        if found.iter().any(|(own, _)| *own == clean(name)) {
            return Err(refusal(format!("--coordinates names `{name}` twice"), "name each once"));
        }
        found.push((clean(name), column));
    }
    if request.coordinates.is_empty() {
        let is_free = |array: &&Array| !request.columns.iter().any(|(_, column)| mentions(column, array));
        let is_open = |own: &&Array| own.is_numeric() && !matches!(own.purpose(), Purpose::Field | Purpose::Auxiliary);
        let array = |name: &str| file.find(name, &[]).map(|array| array.filter(is_open).filter(is_free));
        let is_mapped = TIME.iter().any(|name| mapped(name).is_some());
        let time = if is_mapped { None } else { file.time().map_err(within)?.filter(is_free) };
        if time.is_some_and(Array::is_scalar) {
            return Err(refusal(
                format!("{} holds a single time, so it shows no law", file.name()),
                "add data at other times",
            ));
        }
        let time = mapped("t").or_else(|| mapped("time")).or(time.map(|array| array.name().to_owned()));
        found.extend(time.map(|column| (if mapped("time").is_some() { "time" } else { "t" }.to_owned(), column)));
        for name in SPACE {
            let own = array(name).map_err(within)?.filter(|array| !array.is_scalar());
            found.extend(
                mapped(name).or(own.map(|array| array.name().to_owned())).map(|column| (name.to_owned(), column)),
            );
        }
        for array in
            file.arrays().iter().filter(|own| own.purpose() == Purpose::Coordinate && !own.is_scalar()).filter(is_free)
        {
            if found.iter().any(|(name, _)| TIME.contains(&&**name))
                && found.iter().all(|(_, column)| column != array.name())
            {
                found.push((clean(array.leaf_name()), array.name().into()));
            }
        }
    }
    let among = |names: &[&str], (own, _): &Column| names.contains(&own.to_lowercase().as_str());
    let is_time =
        |own: &Column| among(&TIME, own) || file.find(&own.1, &[]).is_ok_and(|array| array.is_some_and(Array::is_time));
    let time = found.iter().position(is_time).or(found.iter().position(|own| !among(&SPACE, own)));
    let Some(time) = time.or((request.coordinates.len() == 1).then_some(0)) else {
        let held: Vec<String> = file.arrays().iter().take(12).map(Array::to_string).collect();
        return Err(refusal(
            format!("cannot tell which is time in {}, which holds {}", file.name(), held.join(", ")),
            "name the coordinates with time first, as in `--coordinates day,depth`, or map them, as in `--columns t=day`",
        ));
    };
    found[..=time].rotate_right(1);
    if found.len() > 1 + SPACE.len() {
        return Err(refusal("there may be time and at most three other coordinates", "for more, write a problem file"));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The coordinates and the fields of a table with this header.
    fn names(header: &str, coordinates: &[&str]) -> Result<String> {
        let row = |value| vec![value; header.split(',').count()].join(",");
        let file = DataFile::parse("a.csv", format!("{header}\n{}\n{}\n", row("1"), row("2")).as_bytes()).unwrap();
        let request =
            Request { coordinates: coordinates.iter().map(|&name| name.into()).collect(), ..Request::default() };
        let Layout { coordinates, fields, .. } = Layout::of(&file, &request)?;
        Ok([coordinates, fields]
            .map(|own| own.into_iter().map(|(name, _)| name).collect::<Vec<_>>().join(" "))
            .join(" | "))
    }

    #[test]
    fn coordinates_are_told_from_fields() {
        assert_eq!(names("X (m),T (s),u", &[]).unwrap(), "t x | u");
        assert_eq!(names("t,x,T", &[]).unwrap(), "t x | T");
        assert_eq!(names("Time,x,T", &[]).unwrap(), "t x | T");
        assert_eq!(names(",t,u", &[]).unwrap(), "t | u");
        assert_eq!(names("T,time", &[]).unwrap(), "t | T");
        assert_eq!(names("t,x,y,z", &["t"]).unwrap(), "t | x y z");
        assert_eq!(names("x,day,c", &["x", "day"]).unwrap(), "day x | c");
        for header in ["t,x,y,z", "day,depth,c", "minutes,T"] {
            assert!(names(header, &[]).unwrap_err().to_string().contains("--coordinates"));
        }
    }

    #[test]
    fn headers_become_distinct_names() {
        let found = names("t,x,wave height (m),wave-height,2nd,in,u,u_x", &[]).unwrap();
        assert_eq!(found, "t x | wave_height wave_height2 u2nd uin u ux");
    }
}
