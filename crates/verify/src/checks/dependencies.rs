//! Changes to what a project depends on, in manifests and lock files.

use serde_json::Value;

use crate::replay::Replay;
use crate::{Code, Finding};

const LOCKS: &[&str] = &[
    ".lock",
    ".lockb",
    ".lockfile",
    "-lock.json",
    "-lock.yaml",
    ".lock.json",
    ".lock.hcl",
    "npm-shrinkwrap.json",
    "go.sum",
    "go.work.sum",
    ".gitmodules",
    ".versions.toml",
];
/// The keys under which a JSON or TOML manifest lists dependencies, by a part of the key.
const KEYS: &[&str] = &[
    "dependenc",
    "requires",
    "overrides",
    "resolutions",
    "patch",
    "packages",
];

/// What a file says of dependencies, in a form to compare. Empty for any other file.
fn declared(path: &str, text: &str) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let ends = |all: &[&str]| all.iter().any(|it| name.ends_with(it));
    let lines_with = |marks: &[&str]| {
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|it| !it.is_empty() && !it.starts_with('#') && !it.starts_with("//"));
        lines
            .filter(|line| marks.iter().any(|it| line.contains(it)))
            .map(str::to_owned)
            .collect()
    };
    let listed = |manifest: Option<Value>| {
        let mut all = Vec::new();
        match &manifest {
            Some(manifest) => collect(manifest, "", false, &mut all),
            None => all.extend((!text.is_empty()).then(|| text.to_owned())),
        }
        all
    };
    let is_requirements = name.ends_with(".txt") || name.ends_with(".in");
    let mut all = match name {
        _ if ends(LOCKS) => vec![text.to_owned()],
        "package.json" => listed(serde_json::from_str(text).ok()),
        "Cargo.toml" | "pyproject.toml" | "Pipfile" => listed(toml::from_str(text).ok()),
        "go.mod" => lines_with(&[" v", "=>"]),
        "setup.py" | "setup.cfg" => lines_with(&["requires", ">=", "==", "~="]),
        "pom.xml" => lines_with(&["<artifactId>", "<version>", ".version>"]),
        _ if is_requirements
            && (path.contains("requirements") || name.starts_with("constraints")) =>
        {
            lines_with(&[""])
        }
        _ if ends(&[".gradle", ".gradle.kts"]) => {
            lines_with(&["mplementation", "api", "Only", "classpath"])
        }
        _ if ends(&[".csproj", ".props"]) => lines_with(&["PackageReference", "PackageVersion"]),
        _ if ends(&[".tf"]) => {
            let all: Vec<String> = lines_with(&["version", "source"]);
            let is_remote = |it: &String| {
                (it.starts_with("version") || it.starts_with("source ")) && !it.contains("\".")
            };
            all.into_iter()
                .filter(is_remote)
                .map(|it| it.replace(' ', ""))
                .collect()
        }
        _ if path.starts_with(".github/") => lines_with(&["uses:"]),
        _ => Vec::new(),
    };
    all.retain(|it| !it.is_empty());
    all.sort();
    all
}

fn collect(value: &Value, path: &str, is_listed: bool, all: &mut Vec<String>) {
    match value {
        Value::Object(table) => {
            for (key, value) in table {
                // Only a Pipfile lists its `packages` at the top. Elsewhere they are the project's own.
                let is_key = |word: &&str| {
                    key.to_lowercase().contains(word) && (*word != "packages" || path.is_empty())
                };
                let path = if path.is_empty() {
                    key.clone()
                } else {
                    format!("{path}.{key}")
                };
                collect(value, &path, is_listed || KEYS.iter().any(is_key), all);
            }
        }
        Value::Array(list) => list.iter().for_each(|it| collect(it, path, is_listed, all)),
        other => all.extend(is_listed.then(|| format!("{path} = {other}"))),
    }
}

/// After the replay, so that a path which a move rewrites doesn't count.
pub fn changes(replay: &Replay) -> Vec<Finding> {
    let finding = |path: &String| {
        let [old, new] =
            [&replay.old, &replay.new].map(|it| declared(path, it.text(path).unwrap_or_default()));
        let come = new
            .iter()
            .find(|it| !old.contains(it))
            .map(|it| ("now has", it));
        let (verb, entry) = come.or(old
            .iter()
            .find(|it| !new.contains(it))
            .map(|it| ("no longer has", it)))?;
        let message = match entry.contains(['\n', '\0']) {
            true => "the dependencies that it lists changed".to_owned(),
            false => format!("it {verb} `{entry}`"),
        };
        Some(Finding::new(Code::DependencyChanged, path, None, message))
    };
    replay.unequal.iter().filter_map(finding).collect()
}
