//! What `tsconfig.json` and `package.json` say about a file's imports.

use recut_index::facts::Flags;
use recut_index::{FileId, Program};
use recut_model::Span;

use super::projects::{self, Project};
use crate::paths;

pub fn is_typescript(path: &str) -> bool {
    paths::extension(path).contains("ts")
}

/// The first word of an option's value, in the first project that compiles the file and sets it.
pub fn option(program: &Program, path: &str, name: &str) -> Option<String> {
    let projects = projects::compiling(program, path);
    let value = projects
        .iter()
        .find_map(|it| it.options.get(name))?
        .to_string();
    let mut words = value.split(|c| !recut_index::is_word_char(c));
    words.find(|word| !word.is_empty()).map(str::to_owned)
}

pub fn is_on(program: &Program, path: &str, name: &str) -> bool {
    option(program, path, name).as_deref() == Some("true")
}

/// Without a `tsconfig`, the types may only be stripped, which leaves every import in place.
pub fn drops_unused_imports(program: &Program, path: &str) -> bool {
    const KEEPING: [&str; 3] = [
        "verbatimModuleSyntax",
        "preserveValueImports",
        "importsNotUsedAsValues",
    ];
    let projects = projects::compiling(program, path);
    let drops = |project: &Project| {
        let mut values = KEEPING.iter().filter_map(|&name| project.options.get(name));
        let is_settled = !project.is_partial || project.options.contains_key(KEEPING[0]);
        is_settled && !values.any(|it| it == true || it == "preserve" || it == "error")
    };
    is_typescript(path) && !projects.is_empty() && projects.iter().all(|it| drops(it))
}

/// Whether the types in the file's decorated signatures are needed as values.
pub fn emits_metadata(program: &Program, file: FileId) -> bool {
    is_on(program, program.path(file), "emitDecoratorMetadata")
        && (program.facts(file).decls.iter()).any(|it| it.is(Flags::DECORATED))
}

/// Whether Node takes the file for an ES module.
pub fn is_in_module_package(program: &Program, path: &str) -> bool {
    let manifest =
        paths::ancestors(path).find_map(|it| program.sources.find_in(it, "package.json"));
    let json = manifest
        .and_then(|id| serde_json::from_str::<serde_json::Value>(program.sources.text(id)).ok());
    match paths::extension(path) {
        "mjs" | "mts" => true,
        "cjs" | "cts" => false,
        _ => json.is_some_and(|json| json["type"] == "module"),
    }
}

/// Whether a file with no `import` or `export` would be given those, rather than `require`.
pub fn expects_modules(program: &Program, file: FileId) -> bool {
    let (path, mut refs) = (program.path(file), program.facts(file).refs.iter());
    !refs.any(|it| matches!(&*it.name, "require" | "exports"))
        && (is_typescript(path) || is_in_module_package(program, path))
}

/// Whether the compiler imports the JSX factory by itself.
pub fn is_jsx_automatic(program: &Program, path: &str) -> bool {
    let projects = projects::compiling(program, path);
    let mut modes = projects
        .iter()
        .filter_map(|it| it.options.get("jsx")?.as_str());
    modes.any(|it| it.starts_with("react-jsx"))
}

pub fn has_directive(program: &Program, file: FileId, directive: &str) -> bool {
    let is_it = |it: &Span| it.of(program.sources.text(file)) == directive;
    program.top_level(file).directives.iter().any(is_it)
}

/// Whether the file starts with `"use client"`, and with `"use server"`.
pub fn directives(program: &Program, file: FileId) -> [bool; 2] {
    ["use client", "use server"].map(|it| has_directive(program, file, it))
}

/// Says how two paths, each in its tree, are compiled differently.
pub fn kinds_differ(
    (before, old): (&Program, &str),
    (after, new): (&Program, &str),
) -> Option<String> {
    let kind = |path| (is_typescript(path), paths::file_name(path).contains(".d."));
    if kind(old) != kind(new) {
        return Some(format!("{old} and {new} are different kinds of file"));
    }
    (old != new && is_in_module_package(before, old) != is_in_module_package(after, new))
        .then(|| format!("one of {old} and {new} is an ES module, and the other is CommonJS"))
}
