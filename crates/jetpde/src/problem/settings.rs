//! `--set KEY=VALUE`: edits of the text, made before it is read.

use toml_edit::{DocumentMut, InlineTable, Item, Key, Value};

use super::fault::{clip, suggest};
use super::{Source, document, read};
use crate::error::{Error, Result};

/// Where a bare name is looked for.
const SECTIONS: [&str; 3] = ["define", "unknowns", "domain"];

pub(crate) fn apply(source: Source, settings: &[String]) -> Result<Source> {
    if settings.is_empty() {
        return Ok(source);
    }
    let mut document: DocumentMut = source.text.parse().map_err(|error| document::syntax(error).render(&source))?;
    for setting in settings {
        set(document.as_item_mut(), setting)
            .map_err(|why| Error::Input(format!("--set {}: {}", clip(setting, 200), clip(&why, 800))))?;
    }
    Ok(Source { text: document.to_string(), ..source })
}

fn set(root: &mut Item, setting: &str) -> Result<(), String> {
    let (key, value) = setting.split_once('=').ok_or("expected KEY=VALUE, as in `define.nu=0.1`")?;
    let mut value = value.trim().parse().unwrap_or_else(|_| Value::from(value.trim()));
    let keys = Key::parse(key).map_err(|error| format!("`{key}` is not a key: {}", error.message()))?;
    let mut path: Vec<&str> = keys.iter().map(Key::get).collect();
    if let [name] = path[..]
        && !read::KEYS.contains(&name)
    {
        let section = section_of(root, name)?;
        path.insert(0, section);
        // A new starting guess keeps its bounds.
        if section == "unknowns" && root[section][name].is_table_like() && (value.is_float() || value.is_integer()) {
            path.push("start");
        }
    }
    let item = path.iter().try_fold(root, |item, key| child(item, key))?;
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Ok(())
}

fn section_of(root: &Item, name: &str) -> Result<&'static str, String> {
    let table = |section: &str| root.get(section).and_then(Item::as_table_like);
    SECTIONS.into_iter().find(|section| table(section).is_some_and(|table| table.contains_key(name))).ok_or_else(|| {
        let names: Vec<&str> = SECTIONS.into_iter().filter_map(table).flat_map(|t| t.iter()).map(|e| e.0).collect();
        format!("`{name}` is not in [define], [unknowns] or [domain]; {}", suggest(name, &names))
    })
}

/// Makes the key where it is new. In a list, a key is a position from 1, which a list of one table does not need.
fn child<'a>(item: &'a mut Item, key: &str) -> Result<&'a mut Item, String> {
    let length = item.as_array().map(|list| list.len()).or(item.as_array_of_tables().map(|list| list.len()));
    match (length, key.parse::<usize>()) {
        (Some(length), Ok(position)) if (1..=length).contains(&position) => Ok(&mut item[position - 1]),
        (Some(1), Err(_)) => child(&mut item[0], key),
        (Some(length), _) => Err(format!("expected a position from 1 to {length} in the list, found `{key}`")),
        (None, _) => {
            let table = item.as_table_like_mut().ok_or(format!("what comes before `{key}` is not a table"))?;
            Ok(table.entry(key).or_insert(Item::Value(InlineTable::new().into())))
        }
    }
}
