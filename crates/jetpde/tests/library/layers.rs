//! The layers of the library: a module imports only those that come before it.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: &[&str] = &[
    "error",
    "statistics",
    "random",
    "points",
    "threads",
    "summary",
    "columns",
    "function",
    "problem",
    "solution",
    "engine",
    "sampling",
    "model",
    "options",
    "callback",
    "polynomial",
    "simulate",
    "fit::tuning",
    "fit::monitor",
    "fit::rows",
    "fit::task",
    "fit::assess",
    "fit::context",
    "fit::direct",
    "fit::shooting",
    "fit::bands",
    "fit::adapt",
    "fit::forward",
    "fit::joint",
    "fit::law",
    "fit::expert",
    "fit::survey",
    "fit",
    "discover",
];

fn layer(path: &[&str]) -> usize {
    let found = LAYERS.iter().position(|layer| path.starts_with(&layer.split("::").collect::<Vec<_>>()));
    found.unwrap_or_else(|| panic!("{} is in no layer", path.join("::")))
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// The paths into the crate that the code of a module spells, from the crate's root. A group in braces gives one for each member.
fn imports<'a>(module: &[&'a str], text: &'a str) -> Vec<Vec<&'a str>> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let is_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let mut found = Vec::new();
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        let (before, rest) = code.split_at(start);
        let is_comment = before.rsplit('\n').next().unwrap().trim_start().starts_with("//");
        if is_comment || before.ends_with(is_path) || before.ends_with("pub(in ") {
            continue;
        }
        let (path, rest) = rest.split_at(rest.find(|c| !is_path(c)).unwrap());
        let group = rest.strip_prefix('{').filter(|_| path.ends_with("::"));
        for member in group.map_or("", |group| &group[..group.find('}').unwrap()]).split(',') {
            let mut whole = module.to_vec();
            for word in path.split("::").chain(member.trim().split("::")).filter(|word| !word.is_empty()) {
                match word {
                    "crate" => whole.clear(),
                    "super" => _ = whole.pop(),
                    _ => whole.push(word),
                }
            }
            found.push(whole);
        }
    }
    found
}

fn violations(module: &[&str], text: &str) -> Vec<String> {
    let later = imports(module, text).into_iter().filter(|path| layer(path) > layer(module));
    later.map(|path| format!("{} imports {}", module.join("::"), path.join("::"))).collect()
}

#[test]
fn no_module_imports_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for file in sources(&root).iter().filter(|file| !file.ends_with("lib.rs") && !file.ends_with("tests.rs")) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let module: Vec<&str> = path.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        found.extend(violations(&module, &fs::read_to_string(file).unwrap()));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn an_import_against_the_order_is_seen_however_it_is_spelled() {
    let text = "use super::super::{rows::Term, joint::Joint};\nuse super::Task;\nfn f() { crate::discover::g() }";
    let found = violations(&["fit", "task", "scales"], text);
    assert_eq!(found, ["fit::task::scales imports discover::g", "fit::task::scales imports fit::joint::Joint"]);
}
