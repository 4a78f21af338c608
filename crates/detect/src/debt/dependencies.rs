//! Declared dependencies that float, that the lock file contradicts, or that are retired.

use recut_index::{FileId, Sources};
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::{Signal, line_at};
use crate::paths;

struct Dependency {
    name: String,
    line: u32,
    version: Version,
}

enum Version {
    Pinned(String),
    Range,
    /// A path, a repository, or a requirement that is the ecosystem's way to pin.
    Other,
}

/// The error says why a manifest couldn't be read.
pub fn signals(sources: &Sources, id: FileId, retired: &[String]) -> Result<Vec<Signal>, String> {
    let (path, text) = (
        sources.path(id),
        sources.text(id).trim_start_matches('\u{feff}'),
    );
    let is_requirements = path.contains("requirements") && paths::has_extension(path, &["txt"]);
    let (declared, locks): (_, &[&str]) = match paths::file_name(path) {
        "package.json" => (npm(text)?, &["package-lock.json", "npm-shrinkwrap.json"]),
        "Cargo.toml" => (cargo(text)?, &["Cargo.lock"]),
        "pyproject.toml" => (pyproject(text)?, &["uv.lock", "poetry.lock", "pdm.lock"]),
        "go.mod" => (go(text), &[]),
        _ if is_requirements => {
            let lines = (1..).zip(text.lines());
            (
                lines
                    .filter_map(|(line, it)| requirement(it, line))
                    .collect(),
                &[],
            )
        }
        _ => return Ok(Vec::new()),
    };
    let (lock, lines) = (
        Lock::nearest(sources, path, locks),
        text.lines().collect::<Vec<_>>(),
    );
    let mut signals = Vec::new();
    for Dependency {
        name,
        line,
        version,
    } in declared
    {
        let written = lines
            .get(line as usize - 1)
            .map_or(&*name, |it| it.trim().trim_end_matches(','));
        if retired.iter().any(|it| normal(it) == normal(&name)) {
            signals.push(Signal::new("eol_hint", path, line, written));
        }
        match version {
            Version::Range => signals.push(Signal::new("version_range", path, line, written)),
            Version::Pinned(pin) => {
                let locked = lock.as_ref().map_or(Vec::new(), |it| it.versions(&name));
                if !locked.is_empty() && !locked.iter().any(|it| is_same_version(it, &pin)) {
                    let snippet = format!("{written} (lock: {})", locked.join(", "));
                    signals.push(Signal::new("pin_drift", path, line, &snippet));
                }
            }
            Version::Other => {}
        }
    }
    Ok(signals)
}

fn normal(name: &str) -> String {
    name.to_lowercase().replace('_', "-")
}

/// `1.2` is `1.2.0`, and a build's label doesn't count.
fn is_same_version(one: &str, other: &str) -> bool {
    let core = |version: &str| {
        version
            .split('+')
            .next()
            .unwrap_or(version)
            .trim_end_matches(".0")
            .to_owned()
    };
    core(one) == core(other)
}

enum Lock {
    /// With the manifest's folder, from the lock's.
    Npm(Value, String),
    /// `[[package]]` tables, as Cargo, uv, Poetry and PDM write them.
    Packages(toml::Table),
}

impl Lock {
    fn nearest(sources: &Sources, manifest: &str, names: &[&str]) -> Option<Self> {
        let own = paths::folder(manifest);
        let folders =
            std::iter::successors(Some(own), |it| (!it.is_empty()).then(|| paths::folder(it)));
        let mut places = folders.flat_map(|folder| names.iter().map(move |name| (folder, name)));
        let (folder, id) = places.find_map(|(folder, name)| {
            Some((folder, sources.find(&paths::resolve(folder, name)?)?))
        })?;
        if !sources.path(id).ends_with(".json") {
            return sources.text(id).parse().ok().map(Self::Packages);
        }
        let lock: Value = serde_json::from_str(sources.text(id)).ok()?;
        let member = own[folder.len()..].trim_start_matches('/');
        let is_covered = member.is_empty() || lock["packages"][member].is_object();
        is_covered.then(|| Self::Npm(lock, member.to_owned()))
    }

    fn versions(&self, name: &str) -> Vec<&str> {
        match self {
            Self::Npm(lock, member) => {
                let entries = [
                    &lock["packages"][format!("{member}/node_modules/{name}")],
                    &lock["packages"][format!("node_modules/{name}")],
                    &lock["dependencies"][name],
                ];
                entries
                    .into_iter()
                    .filter_map(|it| it["version"].as_str())
                    .take(1)
                    .collect()
            }
            Self::Packages(lock) => {
                let packages = lock
                    .get("package")
                    .and_then(|it| it.as_array())
                    .into_iter()
                    .flatten();
                let field = |package: &'_ toml::Value, key| package.get(key)?.as_str().map(normal);
                let named = packages.filter(|it| field(it, "name") == Some(normal(name)));
                named.filter_map(|it| it.get("version")?.as_str()).collect()
            }
        }
    }
}

fn npm(text: &str) -> Result<Vec<Dependency>, String> {
    let manifest: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut declared = Vec::new();
    // A peer dependency is meant to be a range.
    for section in ["dependencies", "devDependencies", "optionalDependencies"] {
        let start = text.find(&format!("\"{section}\"")).unwrap_or(0);
        for (name, wanted) in manifest[section].as_object().into_iter().flatten() {
            let wanted = wanted
                .as_str()
                .unwrap_or(":")
                .trim_start_matches(['=', 'v']);
            let core = wanted.split(['-', '+']).next().unwrap_or(wanted);
            let is_exact = core
                .split('.')
                .map(|it| it.parse::<u64>().is_ok())
                .eq([true; 3]);
            declared.push(Dependency {
                line: line_at(
                    text,
                    start + text[start..].find(&format!("\"{name}\"")).unwrap_or(0),
                ),
                name: name.clone(),
                version: match wanted.contains([':', '/']) {
                    true => Version::Other,
                    false if is_exact => Version::Pinned(wanted.to_owned()),
                    false => Version::Range,
                },
            });
        }
    }
    Ok(declared)
}

fn go(text: &str) -> Vec<Dependency> {
    let mut block = "";
    let required = (1..).zip(text.lines()).filter_map(|(line, written)| {
        let words: Vec<_> = written.split("//").next()?.split_whitespace().collect();
        match words[..] {
            [directive, "("] => block = directive,
            [")"] => block = "",
            ["require", name, _] => return Some((line, name)),
            [name, _] if block == "require" => return Some((line, name)),
            _ => {}
        }
        None
    });
    let dependency = |(line, name): (u32, &str)| Dependency {
        name: name.to_owned(),
        line,
        version: Version::Other,
    };
    required.map(dependency).collect()
}

/// One requirement, as PEP 508 writes it.
fn requirement(written: &str, line: u32) -> Option<Dependency> {
    let written = written
        .split(['#', ';', '\\'])
        .next()?
        .split(" --")
        .next()?
        .trim();
    let end = written.find(|it: char| !(it.is_ascii_alphanumeric() || "-_.".contains(it)));
    let (name, rest) = written.split_at(end.unwrap_or(written.len()));
    let wanted = rest.rsplit(']').next()?.trim_matches([' ', '(', ')']);
    let version = match wanted.strip_prefix("==") {
        _ if !name.starts_with(|it: char| it.is_ascii_alphanumeric()) => return None,
        Some(pin) if !pin.contains(['*', ',']) => {
            Version::Pinned(pin.trim_matches(['=', ' ']).to_owned())
        }
        _ if wanted.is_empty() || wanted.starts_with(['<', '>', '~', '!', '=']) => Version::Range,
        _ => Version::Other,
    };
    let name = name.to_owned();
    Some(Dependency {
        name,
        line,
        version,
    })
}

/// Calls `visit` with the keys that lead to each string of a TOML file, the string and its line.
fn strings(text: &str, visit: &mut dyn FnMut(&[&str], &str, u32)) -> Result<(), String> {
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
    let table = DeTable::parse(text).map_err(|error| error.message().to_owned())?;
    let root = toml::Spanned::new(0..0, DeValue::Table(table.into_inner()));
    walk(&root, &mut Vec::new(), &mut |keys, string, at| {
        visit(keys, string, line_at(text, at))
    });
    Ok(())
}

/// The name in `…dependencies.NAME` or `…dependencies.NAME.version`.
fn keyed_dependency<'a>(keys: &[&'a str]) -> Option<&'a str> {
    match keys {
        [.., table, name] | [.., table, name, "version"] if table.ends_with("dependencies") => {
            Some(name)
        }
        _ => None,
    }
}

fn cargo(text: &str) -> Result<Vec<Dependency>, String> {
    let mut declared = Vec::new();
    strings(text, &mut |keys, wanted, line| {
        declared.extend(keyed_dependency(keys).map(|name| Dependency {
            name: name.to_owned(),
            line,
            version: match wanted.strip_prefix('=') {
                Some(pin) if pin.matches('.').count() >= 2 => {
                    Version::Pinned(pin.trim().to_owned())
                }
                // A bare version is how Cargo is meant to be used. An open end isn't.
                _ if wanted == "*" || (wanted.starts_with('>') && !wanted.contains('<')) => {
                    Version::Range
                }
                _ => Version::Other,
            },
        }));
    })?;
    Ok(declared)
}

fn pyproject(text: &str) -> Result<Vec<Dependency>, String> {
    let mut declared = Vec::new();
    strings(
        text,
        &mut |keys, written, line| match (keys, keyed_dependency(keys)) {
            (
                ["project", "dependencies"]
                | ["project", "optional-dependencies", _]
                | ["dependency-groups", _],
                _,
            ) => {
                declared.extend(requirement(written, line));
            }
            (["tool", "poetry", ..], Some(name)) if name != "python" => {
                let pin = written.trim_start_matches('=');
                let is_exact =
                    pin.starts_with(|it: char| it.is_ascii_digit()) && !pin.contains('*');
                declared.push(Dependency {
                    name: name.to_owned(),
                    line,
                    version: if is_exact {
                        Version::Pinned(pin.to_owned())
                    } else {
                        Version::Range
                    },
                });
            }
            _ => {}
        },
    )?;
    Ok(declared)
}
