//! What `tsconfig.json` and `package.json` say about a file's imports.

use recut_index::Program;

use crate::paths;

pub fn is_typescript(path: &str) -> bool {
    paths::extension(path).contains("ts")
}

/// The texts of the `tsconfig` and `jsconfig` files in the folders around a path, innermost first.
pub fn configs<'s>(program: &Program<'s>, path: &str) -> Vec<&'s str> {
    let names = [
        "tsconfig.json",
        "tsconfig.base.json",
        "tsconfig.app.json",
        "jsconfig.json",
    ];
    let in_folder = |folder| {
        names
            .into_iter()
            .filter_map(move |name| program.sources.find(&paths::join(folder, name)?))
    };
    paths::ancestors(path)
        .flat_map(in_folder)
        .map(|id| program.sources.text(id))
        .collect()
}

/// The first word of an option's value, in the nearest file that sets it.
pub fn option<'s>(program: &Program<'s>, path: &str, name: &str) -> Option<&'s str> {
    let key = format!("\"{name}\"");
    configs(program, path).into_iter().find_map(|text| {
        let mut lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let (_, rest) = lines.find_map(|line| line.split_once(&key))?;
        let mut words = rest.split(|c| !recut_index::is_word_char(c));
        words.find(|word| !word.is_empty())
    })
}

/// Without a `tsconfig`, the types may only be stripped, which leaves every import in place.
pub fn drops_unused_imports(program: &Program, path: &str) -> bool {
    let is_on = |name| {
        matches!(
            option(program, path, name),
            Some("true" | "preserve" | "error")
        )
    };
    is_typescript(path)
        && !configs(program, path).is_empty()
        && ![
            "verbatimModuleSyntax",
            "preserveValueImports",
            "importsNotUsedAsValues",
        ]
        .into_iter()
        .any(is_on)
}

/// Whether Node takes the file for an ES module.
pub fn is_in_module_package(program: &Program, path: &str) -> bool {
    let manifest = paths::ancestors(path)
        .find_map(|it| program.sources.find(&paths::join(it, "package.json")?));
    let json = manifest
        .and_then(|id| serde_json::from_str::<serde_json::Value>(program.sources.text(id)).ok());
    match paths::extension(path) {
        "mjs" | "mts" => true,
        "cjs" | "cts" => false,
        _ => json.is_some_and(|json| json["type"] == "module"),
    }
}

/// Whether a file with no `import` or `export` would be given those, rather than `require`.
pub fn expects_modules(program: &Program, path: &str, text: &str) -> bool {
    !text.contains("require(")
        && !text.contains("exports")
        && (is_typescript(path) || is_in_module_package(program, path))
}

/// Whether the compiler imports the JSX factory by itself.
pub fn is_jsx_automatic(program: &Program, path: &str) -> bool {
    configs(program, path)
        .iter()
        .any(|text| text.contains("\"react-jsx"))
}

/// Whether the file starts with `"use client"`, and with `"use server"`.
pub fn directives(program: &Program, file: recut_index::FileId) -> [bool; 2] {
    let header = &program.sources.text(file)[..program.outline(file).header_end as usize];
    ["use client", "use server"].map(|it| header.contains(it))
}
