//! What the standard library and the project's installed packages may declare.

use std::fs;
use std::path::{Path, PathBuf};

use recut_index::{Program, has_word};
use rustc_hash::FxHashSet;

use super::{Python, library};
use crate::installed::may_hold;

/// Signs of objects that answer to names which no text declares.
const ANY_MEMBER: [&str; 13] = [
    "__getattr__",
    "__getattribute__",
    "setattr(",
    "add_argument(",
    "boto",
    "cffi",
    "ctypes",
    "googleapiclient",
    "grpc",
    "jsonrpc",
    "suds",
    "xmlrpc",
    "zeep",
];

pub fn may_declare(program: &Program, name: &str) -> bool {
    let sources = program.sources;
    if has_word(include_str!("members.txt"), name)
        || !sources.containing(Some(&Python), &ANY_MEMBER).is_empty()
    {
        return true;
    }
    let files = sources.search(Some(&Python), |text| text.contains("import"));
    let own = sources
        .ids()
        .map(|it| sources.path(it))
        .filter(|it| it.ends_with(".py"));
    let own: FxHashSet<_> = own
        .flat_map(|it| it.trim_end_matches(".py").split('/'))
        .collect();
    let mut needed: FxHashSet<_> = files
        .iter()
        .flat_map(|&it| imported(sources.text(it)))
        .collect();
    needed.retain(|it| !own.contains(it) && !library::is_standard(it));
    if needed.is_empty() {
        return false;
    }
    let folders = site_packages(sources.root());
    let is_installed = |module: &&str| {
        let mut places = folders.iter().map(|it| it.join(module));
        places.any(|it| it.is_dir() || it.with_extension("py").is_file())
    };
    !needed.iter().all(is_installed) || may_hold(folders, name)
}

/// The top-level modules of a file's imports, by the look of its lines, so that it isn't parsed.
fn imported(text: &str) -> impl Iterator<Item = &str> {
    let previous = std::iter::once("").chain(text.lines());
    let starts = text
        .lines()
        .zip(previous)
        .filter(|it| !it.1.ends_with('\\'));
    let modules = starts.filter_map(|(line, _)| match line.trim().strip_prefix("from ") {
        Some(rest) => rest
            .split_once(" import")
            .map(|it| it.0)
            .or(Some(rest).filter(|it| it.ends_with('\\'))),
        None => line.trim().strip_prefix("import "),
    });
    let names = modules.flat_map(|it| it.split('#').next().unwrap_or(it).split(','));
    (names.filter_map(|it| it.trim().split(['.', ' ']).next())).filter(|it| !it.is_empty())
}

fn site_packages(root: &Path) -> Vec<PathBuf> {
    let inside = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path())
    };
    let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    let environments = inside(root)
        .chain(active)
        .filter(|it| it.join("pyvenv.cfg").is_file());
    let versions = environments.flat_map(|it| inside(&it.join("lib")).collect::<Vec<_>>());
    versions.map(|it| it.join("site-packages")).collect()
}
