//! From a file to the specifier that names it, in the importer's own style.

use recut_index::linking::PlannedFile;
use recut_index::{FileId, Program};
use recut_model::{Edit, FileProposal, Provenance};
use rustc_hash::FxHashSet;

use super::{projects, settings};
use crate::paths;
use crate::typescript::{EXTENSIONS, modules};

/// A specifier that the project has, and the path of the file that it names.
pub type Model<'a> = (&'a str, &'a str);

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

pub fn files(program: &Program, from: FileId, specifier: &str) -> Vec<FileId> {
    modules::files(program, from, specifier)
}

/// A path without the extension of a source or declaration file.
pub fn bare(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((bare, extension)) if EXTENSIONS.contains(&extension) => {
            bare.strip_suffix(".d").unwrap_or(bare)
        }
        _ => path,
    }
}

fn without_index(path: &str) -> &str {
    match paths::file_name(bare(path)) {
        "index" => paths::folder(path),
        _ => bare(path),
    }
}

/// The file that answers to the same specifiers as a new one at `path` would.
pub fn hidden_by<'s>(program: &Program<'s>, path: &str) -> Option<&'s str> {
    program.sources.find(path).is_none().then_some(())?;
    let near = program
        .sources
        .under(paths::folder(paths::folder(path)))
        .map(|it| program.path(it));
    near.filter(|it| bare(it) != *it)
        .find(|it| without_index(it) == without_index(path))
}

/// `to`, ending as the model does.
fn ending(to: &str, model: &str) -> String {
    let extension = paths::extension(to);
    let written = Some(paths::extension(model)).filter(|it| EXTENSIONS.contains(it));
    let compiled = match extension {
        "ts" | "tsx" => "js",
        "mts" => "mjs",
        "cts" => "cjs",
        other => other,
    };
    match written {
        _ if !EXTENSIONS.contains(&extension) => to.to_owned(),
        Some(written) if written.contains("ts") => to.to_owned(),
        None if !matches!(compiled, "mjs" | "cjs") => match paths::file_name(model) {
            "index" => bare(to).to_owned(),
            _ => without_index(to).to_owned(),
        },
        _ => format!("{}.{compiled}", bare(to)),
    }
}

pub fn relative(from: &str, to: &str) -> String {
    match paths::relative(paths::folder(from), to) {
        way if way.is_empty() => ".".to_owned(),
        way if is_relative(&way) => way,
        way => format!("./{way}"),
    }
}

/// The ways in which the model's alias may name `to`, the most specific first.
fn aliased(to: &str, (specifier, path): Model) -> Vec<String> {
    let (mut alias, mut folder) = (without_index(specifier), without_index(path));
    let (written, mut all) = (ending(to, specifier), Vec::new());
    loop {
        let rest = if folder.is_empty() {
            Some(written.as_str())
        } else {
            written
                .strip_prefix(folder)
                .and_then(|it| it.strip_prefix('/'))
        };
        all.extend(rest.map(|rest| {
            if alias.is_empty() {
                rest.to_owned()
            } else {
                format!("{alias}/{rest}")
            }
        }));
        let name = paths::file_name(folder);
        match alias.strip_suffix(name).filter(|_| !name.is_empty()) {
            Some(prefix) if prefix.is_empty() || prefix.ends_with('/') => {
                (alias, folder) = (paths::folder(alias), paths::folder(folder))
            }
            // As in `#lib` for `src/lib`.
            Some(prefix) => {
                let rest = written.strip_prefix(paths::folder(folder));
                all.extend(rest.map(|rest| format!("{prefix}{}", rest.trim_start_matches('/'))));
                return all;
            }
            None => return all,
        }
    }
}

/// Spells `to` as the model is spelled. Both files are in `tree`.
pub fn like(tree: &Program, from: FileId, to: &str, model: Model) -> String {
    let leads_there = |specifier: &String| {
        files(tree, from, specifier)
            .iter()
            .any(|&it| tree.path(it) == to)
    };
    let aliases = (!is_relative(model.0)).then(|| aliased(to, model));
    let from_path = tree.path(from);
    let usual = relative(from_path, &ending(to, model.0));
    let plain = [usual.clone(), relative(from_path, bare(to))];
    aliases
        .into_iter()
        .flatten()
        .chain(plain)
        .find(leads_there)
        .unwrap_or(usual)
}

/// Spells `to` as `was` is spelled, or else as the file's other imports are.
pub fn for_home(
    program: &Program,
    from: &PlannedFile,
    to: &str,
    was: Option<(FileId, &str)>,
) -> String {
    let model_of = |(file, specifier): (FileId, &str)| {
        let target = *files(program, file, specifier).first()?;
        let is_code = EXTENSIONS.contains(&paths::extension(program.path(target)));
        let is_told =
            is_relative(specifier) || !aliased(to, (specifier, program.path(target))).is_empty();
        (is_code && is_told).then(|| (specifier.to_owned(), program.path(target)))
    };
    let models_in = |file: FileId| {
        program
            .facts(file)
            .specifiers()
            .filter_map(move |it| model_of((file, it)))
    };
    // A neighbour is often named by a relative path in a file that uses an alias for the rest.
    let is_near = |path: &str| paths::folder(path) == paths::folder(&from.path);
    let own = from
        .models()
        .flat_map(models_in)
        .min_by_key(|(_, path)| is_near(path) != is_near(to));
    let neighbours = || {
        let all = program
            .sources
            .under(paths::folder(program.path(from.like)));
        all.filter(|&it| program.sources.is_in(it, &crate::typescript::TypeScript))
            .take(40)
            .flat_map(models_in)
            .next()
    };
    let Some((specifier, path)) = was.and_then(model_of).or(own).or_else(neighbours) else {
        return relative(&from.path, &ending(to, unprompted(program, &from.path)));
    };
    if is_relative(&specifier) {
        return relative(&from.path, &ending(to, &specifier));
    }
    let missing = [&from.path, to]
        .into_iter()
        .filter(|it| program.sources.find(it).is_none());
    let sources = program
        .sources
        .with_overlay(&missing.map(|it| (it.to_owned(), Some("".into()))).collect());
    let tree = Program::new(&sources, program.answers());
    let from_id = sources.find(&from.path).unwrap_or(from.like);
    like(&tree, from_id, to, (&specifier, path))
}

/// A model for a project that has no import to learn from.
fn unprompted(program: &Program, from: &str) -> &'static str {
    let is_on = |name| settings::is_on(program, from, name);
    match settings::is_in_module_package(program, from) {
        _ if is_on("allowImportingTsExtensions") || is_on("rewriteRelativeImportExtensions") => {
            "x.ts"
        }
        true if settings::is_typescript(from) && projects::around(program, from).is_empty() => {
            "x.ts"
        }
        true => "x.js",
        false => "x",
    }
}

/// TypeScript 7 has no `baseUrl`, so its server takes what is imported by way of one for `any`.
/// Makes such specifiers relative, in `roots` and in all that they or the declaration files import.
pub fn without_base_url(program: &Program, roots: &[FileId]) -> Vec<FileProposal> {
    let has_base_url = |&it: &FileId| {
        projects::compiling(program, program.path(it))
            .iter()
            .any(|it| it.options.contains_key("baseUrl"))
    };
    let mut due = Vec::from_iter(roots.iter().copied().filter(has_base_url));
    if !due.is_empty() {
        due.extend(
            program
                .sources
                .ids()
                .filter(|&it| program.path(it).ends_with(".d.ts")),
        );
    }
    let (mut seen, mut respelled) = (FxHashSet::default(), Vec::new());
    while let Some(file) = due.pop() {
        let (source, path, mut edits) = (program.file(file), program.path(file), Vec::new());
        for import in seen
            .insert(file)
            .then_some(&source.facts.imports)
            .into_iter()
            .flatten()
        {
            let Some(&target) = files(program, file, &import.specifier).first() else {
                continue;
            };
            due.push(target);
            if !import.specifier.is_empty()
                && !is_relative(&import.specifier)
                && has_base_url(&file)
            {
                let (span, provenance) = (import.span, Provenance::Resolved);
                let text = relative(path, &ending(program.path(target), "x.js"));
                edits.push(Edit {
                    span,
                    text,
                    provenance,
                });
            }
        }
        if !edits.is_empty() {
            respelled.push(FileProposal::edited(path, source.text.clone(), edits));
        }
    }
    respelled
}
