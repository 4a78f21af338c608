//! A script finds modules from its own folder, and a test from the one above its packages. Any
//! other folder is on the module path only if something put it there.

use recut_index::linking::Entry;
use recut_index::{FileId, Program};

use super::specifiers;
use crate::paths;
use crate::python::notes::is_test_file;

/// The folder that must be on the module path for an entry to work.
fn root(program: &Program, file: FileId, entry: &Entry) -> Option<String> {
    let specifier = &entry.link.specifier;
    let key = specifiers::key(program, file, specifier)?;
    specifiers::root_of(specifier, &key).map(str::to_owned)
}

fn roots(program: &Program, file: FileId) -> Vec<String> {
    let top = program.top_level(file);
    let entries = top.entries.iter();
    entries.filter_map(|it| root(program, file, it)).collect()
}

/// The first import of the new version that needs a folder which the old one didn't.
pub fn unreachable(
    (before, old): (&Program, FileId),
    (after, new): (&Program, FileId),
) -> Option<String> {
    let is_started = before.top_level(old).as_program.is_some()
        || crate::is_test_path(before.path(old))
        || before.importers(old).next().is_none();
    is_started.then_some(())?;
    let (path, top) = (after.path(new), after.top_level(new));
    let (is_test, folder) = (is_test_file(path), paths::folder(path));
    let is_in_package = specifiers::is_package(after, folder);
    let module = super::risks::module_name(before, before.path(old));
    let as_module = [format!("-m {module}"), format!("{module}:")];
    let is_run_as_module = || {
        let marks = as_module.each_ref().map(String::as_str);
        path.ends_with("__main__.py") || !before.sources.containing(None, &marks).is_empty()
    };
    if !is_test && is_in_package && (top.as_program.is_none() || is_run_as_module()) {
        return None;
    }
    let mut known = roots(before, old);
    let own = paths::ancestors(path).find(|it| !is_test || !specifiers::is_package(after, it));
    known.push(own.unwrap_or_default().to_owned());
    if is_test {
        // One run has one module path, and pytest adds the folder of each `conftest.py`.
        let suite = before.sources.under(paths::folder(before.path(old)));
        let suite = suite.filter(|&it| is_test_file(before.path(it))).take(20);
        known.extend(suite.flat_map(|it| roots(before, it)));
        let has_conftest = |it: &&str| before.sources.find_in(it, "conftest.py").is_some();
        known.extend(
            paths::ancestors(path)
                .filter(has_conftest)
                .map(str::to_owned),
        );
    }
    top.entries.iter().find_map(|entry| {
        let needed = root(after, new, entry).filter(|it| !known.contains(it))?;
        let needed = if needed.is_empty() { "the repository's root" } else { &needed };
        Some(format!(
            "{path} would import `{}`, which works only if {needed} is on the module path when it runs",
            entry.link.specifier
        ))
    })
}
