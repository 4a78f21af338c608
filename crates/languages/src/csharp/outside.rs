//! Which library a name that the repository doesn't declare may come from.

use recut_index::libraries::GLOBAL;
use recut_index::{FileId, Program, RefRef};

use super::CSharp;
use super::namespaces::unit;

/// The namespaces outside the repository that a file, or its whole project, uses.
struct Used(Vec<String>);

fn written(program: &Program, file: FileId, only_global: bool) -> Vec<String> {
    let usings = unit(program, file).into_iter().flat_map(|it| &it.usings);
    let usings = usings.filter(|it| it.alias.is_none() && (it.is_global || !only_global));
    let names = usings.map(|it| program.compact(file, it.written));
    let is_outside = |name: &String| {
        let heading = format!("namespace {name}");
        // Applications put their extension methods in the framework's namespaces.
        name.starts_with("Microsoft.") || program.files_with(&CSharp, &heading).is_empty()
    };
    names.filter(is_outside).collect()
}

fn everywhere(program: &Program) -> Used {
    let sources = program.sources;
    let global = sources
        .containing(Some(&CSharp), &["global using"])
        .into_iter();
    let mut all: Vec<_> = global.flat_map(|it| written(program, it, true)).collect();
    let projects = sources.ids().filter(|&it| {
        let path = sources.path(it);
        path.ends_with(".csproj") || path.ends_with(".props")
    });
    for text in projects.map(|it| sources.text(it)) {
        let listed = text.split("<Using Include=\"").skip(1);
        all.extend(listed.filter_map(|it| Some(it.split_once('"')?.0.to_owned())));
        // Every SDK but the plain one brings in namespaces of its own.
        if text.contains("Sdk=\"Microsoft.NET.Sdk.") {
            all.push("Microsoft.AspNetCore".to_owned());
        }
    }
    all.push("System".to_owned());
    Used(all)
}

pub fn paths(program: &Program, name: RefRef) -> Vec<String> {
    let used = program.reference(name);
    let name_of_type = used
        .name
        .strip_suffix("Attribute")
        .filter(|it| !it.is_empty());
    let word = name_of_type.unwrap_or(&used.name);
    let is_constructed = used
        .call
        .is_none_or(|it| program.facts(name.file)[it].constructs);
    if matches!(word, "System" | "Microsoft") {
        return vec![word.to_owned()];
    }
    if program.libraries(&CSharp).is_global(word) {
        return vec![format!("{GLOBAL}{word}")];
    }
    // A method that is called by its plain name is inherited.
    if !is_constructed || !program.find(name).decls.is_empty() {
        return Vec::new();
    }
    in_used_namespaces(program, name.file, word)
}

pub fn in_used_namespaces(program: &Program, file: FileId, word: &str) -> Vec<String> {
    let shared = program.memo("", || everywhere(program));
    let shared = shared.iter().flat_map(|it| it.0.clone());
    let namespaces = written(program, file, false).into_iter().chain(shared);
    namespaces.map(|it| format!("{it}.{word}")).collect()
}
