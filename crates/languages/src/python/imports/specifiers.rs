//! From a file to the dotted name of its module.

use recut_index::linking::PlannedFile;
use recut_index::{FileId, Program, Value};

use crate::paths;
use crate::python::modules;

/// The path, with no extension, of the module that a specifier names in the repository.
pub fn key(program: &Program, file: FileId, specifier: &str) -> Option<String> {
    match modules::resolve(program, file, specifier).values() {
        [Value::Module(module)] => Some(module.key.to_string()),
        _ => None,
    }
}

pub fn is_package(program: &Program, folder: &str) -> bool {
    let has = |name| program.sources.find_in(folder, name).is_some();
    has("__init__.py") || has("__init__.pyi")
}

/// The outermost package around a module, or the package itself.
fn top_package<'p>(program: &Program, stem: &'p str) -> Option<&'p str> {
    let around = std::iter::once(stem).chain(paths::ancestors(stem));
    around
        .filter(|it| !it.is_empty() && is_package(program, it))
        .last()
}

/// The folder from which an absolute specifier, which leads to `key`, starts.
pub fn root_of<'k>(specifier: &str, key: &'k str) -> Option<&'k str> {
    let root = key.strip_suffix(&specifier.replace('.', "/"))?;
    (!specifier.starts_with('.') && (root.is_empty() || root.ends_with('/')))
        .then(|| root.trim_end_matches('/'))
}

/// `root` is a folder that is known to be on the module path.
pub fn absolute(program: &Program, from: &str, stem: &str, root: Option<&str>) -> String {
    let shared = || {
        paths::ancestors(from)
            .find(|it| paths::is_within(paths::folder(stem), it))
            .unwrap_or_default()
    };
    let root = match (
        top_package(program, stem),
        root.filter(|it| paths::is_within(paths::folder(stem), it)),
    ) {
        (_, Some(root)) => root,
        (Some(package), None) => paths::folder(package),
        (None, None) if stem.starts_with("src/") => "src",
        (None, None) => shared(),
    };
    paths::relative(root, stem).replace('/', ".")
}

/// `None` where the two aren't in one package.
pub fn relative(program: &Program, from: &str, stem: &str) -> Option<String> {
    let top = top_package(program, paths::folder(from))?;
    if !paths::is_within(stem, top) {
        return None;
    }
    let way = paths::relative(paths::folder(from), stem);
    let (up, down): (Vec<_>, Vec<_>) = way
        .split('/')
        .filter(|it| !it.is_empty())
        .partition(|it| *it == "..");
    Some(".".repeat(up.len() + 1) + &down.join("."))
}

/// Names the module at `stem` as `was` names its own, or else as the file's other imports do.
pub fn for_home(
    program: &Program,
    from: &PlannedFile,
    stem: &str,
    was: Option<(FileId, &str)>,
) -> String {
    let top = top_package(program, paths::folder(&from.path));
    let model_of = |(file, specifier): (FileId, &str)| {
        Some((specifier.to_owned(), key(program, file, specifier)?))
    };
    let models_in = |file: FileId| {
        program
            .facts(file)
            .specifiers()
            .filter_map(move |it| model_of((file, it)))
    };
    let is_own = |(_, key): &(String, String)| top.is_none_or(|top| paths::is_within(key, top));
    let beside = program.sources.under(paths::folder(&from.path));
    let beside = beside
        .filter(|&it| program.path(it).ends_with(".py"))
        .take(20);
    let model = was
        .and_then(model_of)
        .or_else(|| from.models().chain(beside).flat_map(models_in).find(is_own));
    let is_relative = model
        .as_ref()
        .map_or(top.is_some(), |(it, _)| it.starts_with('.'));
    let is_program = from
        .file
        .is_some_and(|it| program.top_level(it).as_program.is_some())
        && !from.path.ends_with("__main__.py");
    let has_relative = || {
        from.top_level(program)
            .entries
            .iter()
            .any(|it| it.link.specifier.starts_with('.'))
    };
    let relative = (is_relative && (!is_program || has_relative()))
        .then(|| relative(program, &from.path, stem));
    let root = model
        .as_ref()
        .and_then(|(specifier, key)| root_of(specifier, key));
    relative
        .flatten()
        .unwrap_or_else(|| absolute(program, &from.path, stem, root))
}

/// `.a.b` is `b` from `.a`, and `.a` is `a` from `.`. A top-level module has no package.
pub fn split(dotted: &str) -> Option<(&str, &str)> {
    let at = dotted.rfind('.').filter(|at| at + 1 < dotted.len())?;
    let package = if dotted[..at].ends_with(|c| c != '.') {
        &dotted[..at]
    } else {
        &dotted[..=at]
    };
    Some((package, &dotted[at + 1..]))
}

pub fn child(package: &str, name: &str) -> String {
    format!(
        "{package}{}{name}",
        if package.ends_with('.') { "" } else { "." }
    )
}
