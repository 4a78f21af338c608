//! What the languages share in reading manifests and lock files.

use recut_index::project::{Dependency, Manifest};
use recut_index::{FileId, Sources, paths};
use recut_model::line_at;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

/// The keys under which a JSON or TOML manifest lists dependencies, by a part of the key.
const KEYS: &str = "dependenc requires overrides resolutions patch packages";

/// A manifest that is only compared.
pub const fn compared(files: &'static str, entries: fn(&str) -> Vec<String>) -> Manifest {
    Manifest {
        files,
        entries,
        dependencies: None,
    }
}

/// The lines that have one of these marks and aren't comments.
pub fn lines_with(text: &str, marks: &[&str]) -> Vec<String> {
    let is_comment = |it: &str| it.starts_with('#') || it.starts_with("//");
    let lines = text.lines().map(str::trim).filter(|it| !is_comment(it));
    let marked = lines.filter(|line| marks.iter().any(|it| line.contains(it)));
    marked.map(str::to_owned).collect()
}

/// What a parsed manifest says of dependencies. One that doesn't parse is a single entry.
pub fn entries(manifest: Option<Value>, text: &str) -> Vec<String> {
    let mut all = Vec::new();
    match manifest {
        Some(manifest) => collect(&manifest, "", false, &mut all),
        None => all.push(text.to_owned()),
    }
    all
}

pub fn toml_entries(text: &str) -> Vec<String> {
    entries(toml::from_str(text).ok(), text)
}

fn collect(value: &Value, path: &str, is_listed: bool, all: &mut Vec<String>) {
    match value {
        Value::Object(table) => {
            for (key, value) in table {
                // Only a Pipfile lists its `packages` at the top. Elsewhere they are the project's own.
                let is_key = |word: &str| {
                    key.to_lowercase().contains(word) && (word != "packages" || path.is_empty())
                };
                let path = if path.is_empty() {
                    key.clone()
                } else {
                    format!("{path}.{key}")
                };
                collect(value, &path, is_listed || KEYS.split(' ').any(is_key), all);
            }
        }
        Value::Array(list) => list.iter().for_each(|it| collect(it, path, is_listed, all)),
        other => all.extend(is_listed.then(|| format!("{path} = {other}"))),
    }
}

pub fn text(sources: &Sources, manifest: FileId) -> &str {
    sources.text(manifest).trim_start_matches('\u{feff}')
}

/// The text of the nearest lock file with one of these names, and the manifest's folder from it.
pub fn nearest_lock<'s>(
    sources: &'s Sources,
    manifest: FileId,
    names: &str,
) -> Option<(&'s str, &'s str)> {
    let path = sources.path(manifest);
    paths::ancestors(path).find_map(|folder| {
        let lock = (names.split(' ')).find_map(|it| sources.find_in(folder, it))?;
        Some((
            sources.text(lock),
            paths::folder(path)[folder.len()..].trim_start_matches('/'),
        ))
    })
}

/// The dependencies of a TOML manifest. `read` is given the keys that lead to each string, the
/// string and its line. A lock file has `[[package]]` tables, as Cargo, uv, Poetry and PDM write them.
pub fn toml_dependencies(
    sources: &Sources,
    manifest: FileId,
    locks: &str,
    read: fn(&[&str], &str, u32) -> Option<Dependency>,
) -> Result<Vec<Dependency>, String> {
    let (text, mut declared) = (text(sources, manifest), Vec::new());
    let table = DeTable::parse(text).map_err(|error| error.message().to_owned())?;
    let root = toml::Spanned::new(0..0, DeValue::Table(table.into_inner()));
    walk(&root, &mut Vec::new(), &mut |keys, string, at| {
        declared.extend(read(keys, string, line_at(text, at)));
    });
    let lock = nearest_lock(sources, manifest, locks);
    let lock: Value = (lock.and_then(|it| toml::from_str(it.0).ok())).unwrap_or_default();
    for dependency in &mut declared {
        let packages = lock["package"].as_array().into_iter().flatten();
        let own = packages.filter(|it| {
            it["name"]
                .as_str()
                .is_some_and(|it| dependency.is_called(it))
        });
        dependency.locked = own
            .filter_map(|it| Some(it["version"].as_str()?.to_owned()))
            .collect();
    }
    Ok(declared)
}

fn walk<'a>(
    value: &'a toml::Spanned<DeValue>,
    keys: &mut Vec<&'a str>,
    visit: &mut dyn FnMut(&[&str], &str, usize),
) {
    match value.get_ref() {
        DeValue::String(string) => visit(keys, string, value.span().start),
        DeValue::Array(items) => items.iter().for_each(|item| walk(item, keys, visit)),
        DeValue::Table(table) => {
            for (key, value) in table {
                keys.push(key.get_ref());
                walk(value, keys, visit);
                keys.pop();
            }
        }
        _ => {}
    }
}

/// The name in `…dependencies.NAME` or `…dependencies.NAME.version`.
pub fn keyed_dependency<'a>(keys: &[&'a str]) -> Option<&'a str> {
    match keys {
        [.., table, name] | [.., table, name, "version"] if table.ends_with("dependencies") => {
            Some(name)
        }
        _ => None,
    }
}
