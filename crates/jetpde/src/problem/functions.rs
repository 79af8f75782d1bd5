//! `[functions]`: functions that are known.

use std::path::Path;

use super::document::{Table, Text};
use super::fault::{Checked, suggest};
use super::read::Inputs;
use super::scope::Scope;
use super::supply::ReadLaws;
use super::{FunctionKind, tables};

pub(super) fn declare(table: &Table, inputs: &Inputs, scope: &mut Scope) -> Checked<()> {
    for (name, value) in &table.entries {
        let forms = r#"write `{ model = "run/model.jetpde" }` or `{ file = "k.csv", of = ["x"], column = "k" }`"#;
        let options = value.table().map_err(|fault| fault.help(forms))?;
        let tabulated = options.get("model").is_none() && tables::KEYS.iter().any(|key| options.get(key).is_some());
        let kind = match inputs {
            Inputs::Files { supply, read_laws, .. } => match supply.functions.get(&name.value) {
                Some(kind) => kind.clone(),
                None if tabulated => tables::read(name, options, supply, scope)?,
                None => learned(name, options, &supply.directory, *read_laws)?,
            },
            Inputs::Saved { known, .. } => known(&name.value)
                .ok_or_else(|| name.fault(format!("the model does not hold the function `{}`", name.value)))?,
        };
        scope.declare_function(name, kind)?;
    }
    Ok(())
}

fn learned(name: &Text, options: &Table, directory: &Path, read_laws: ReadLaws) -> Checked<FunctionKind> {
    options.allow(&["model", "name"])?;
    let model = options.require("model", "\"run/model.jetpde\"")?.text()?;
    let name = options.text("name")?.unwrap_or(name);
    let mut laws = read_laws(&directory.join(&model.value)).map_err(|error| {
        model.fault(error.to_string()).help("give the model.jetpde of an earlier result, relative to this file")
    })?;
    let names: Vec<&str> = laws.iter().map(|(name, _)| name.as_str()).collect();
    let Some(index) = names.iter().position(|&law| law == name.value) else {
        return Err(name
            .fault(format!("{} holds no function `{}`", model.value, name.value))
            .help(format!("choose one with `name = \"...\"`: {}", suggest(&name.value, &names))));
    };
    Ok(laws.swap_remove(index).1)
}
