//! What depends on the file that TypeScript code is in, though no import says so.

use recut_index::facts::{Flags, Kind, ScopeId};
use recut_index::linking::{Imported, Relocation};
use recut_index::{FileId, Program, RefRef, Risk, word_offsets};
use recut_model::Span;

use super::{projects, settings, specifiers};
use crate::paths;
use crate::typescript::{TypeScript, modules};

/// Parts of a file's name by which a bundler compiles it differently, or only for some targets.
const MARKS: [&str; 7] = [
    "android", "client", "ios", "native", "server", "svelte", "web",
];
const RUNES: [&str; 4] = ["$state", "$derived", "$effect", "$inspect"];

pub fn of(program: &Program, it: &Relocation) -> Vec<Risk> {
    let mut risks = Vec::from_iter(left_project(program, it));
    risks.extend(changed_mark(program, it));
    if it.spans.is_some() {
        let destination = program.sources.find(it.to);
        risks.extend(
            [it.file]
                .into_iter()
                .chain(destination)
                .filter_map(|file| type_of_module(program, file)),
        );
        risks.extend(metadata_in_cycle(program, it));
    }
    risks
}

fn left_project(program: &Program, it: &Relocation) -> Option<Risk> {
    let from = program.path(it.file);
    let mut all = projects::around(program, from).into_iter();
    all.find_map(|project| {
        let is_rooted = |path| project.root_dir.as_ref().is_none_or(|root| paths::is_within(path, root));
        let (key, why) = match (is_rooted(from) && !is_rooted(it.to), project.includes(it.to)) {
            _ if it.moves.contains_key(&project.file) || !project.includes(from) => return None,
            (true, _) => ("\"rootDir\"", "is outside `rootDir`, so the build would fail"),
            (false, false) => ("\"include\"", "isn't among the project's files, so it would be compiled differently or not at all"),
            (false, true) => return None,
        };
        let at = program.sources.text(project.file).find(key).unwrap_or(0);
        Some(Risk::new(project.file, Span::at(at as u32), "project_settings", format!("{} {why}", it.to)))
    })
}

fn changed_mark(program: &Program, it: &Relocation) -> Option<Risk> {
    let (from, text) = (program.path(it.file), program.sources.text(it.file));
    let has = |path: &str, mark: &str| {
        paths::file_name(specifiers::bare(path))
            .split('.')
            .skip(1)
            .any(|it| it == mark)
            || (mark == "server" && path.contains("lib/server/"))
    };
    let mut runes = RUNES.iter().flat_map(|rune| word_offsets(text, rune));
    let rune = runes
        .find(|&at| it.takes(Span::at(at as u32)))
        .map(|at| Span::at(at as u32));
    let matters =
        |mark: &&str| has(from, mark) != has(it.to, mark) && (*mark != "svelte" || rune.is_some());
    let mark = MARKS.into_iter().find(matters)?;
    let reason = format!(
        "only one of {from} and {} is marked `{mark}`, so a bundler treats them differently",
        it.to
    );
    let start = it.spans.and_then(|spans| spans.first().copied());
    Some(Risk::new(
        it.file,
        rune.or(start).unwrap_or_default(),
        "found_by_place",
        reason,
    ))
}

/// `typeof shapes`, where that is a whole module, is a type with a key for each export.
fn type_of_module(program: &Program, module: FileId) -> Option<Risk> {
    let files = program.files_naming_module(module);
    let mut files = files
        .iter()
        .filter(|&&it| program.sources.text(it).contains("typeof"));
    files.find_map(|&file| {
        let (source, top) = (program.file(file), program.top_level(file));
        let whole = top.entries.iter().filter(|it| {
            it.link.imported == Imported::Module
                && modules::leads_to(program, file, &it.link.specifier, module)
        });
        let mut uses = whole
            .flat_map(|it| source.facts.bare_refs(&it.link.local))
            .map(|it| source.facts[it].span);
        let span = uses.find(|it| {
            program.uncommented(file)[..it.start as usize]
                .trim_end()
                .ends_with("typeof")
        })?;
        let reason = format!(
            "this type has a key for each export of {}, and those change",
            program.path(module)
        );
        Some(Risk::new(file, span, "enumerated", reason))
    })
}

/// Under `emitDecoratorMetadata`, a decorated class reads the classes in its signatures as it loads.
fn metadata_in_cycle(program: &Program, it: &Relocation) -> Option<Risk> {
    settings::emits_metadata(program, it.file).then_some(())?;
    let facts = program.facts(it.file);
    let crossing = |is_moving: bool| {
        facts
            .ref_ids()
            .filter(move |&id| it.takes(facts[id].span) == is_moving)
            .filter_map(move |id| {
                let found = program.find(RefRef::new(it.file, id)).decls.first()?.0;
                let own = program.decl(found);
                let is_top =
                    found.file == it.file && own.scope == ScopeId::FILE && own.kind != Kind::Import;
                (is_top && it.takes(own.span) != is_moving).then_some((facts[id].span, own))
            })
    };
    crossing(true).next().and(crossing(false).next())?;
    let is_decorated =
        |span| (facts.decls.iter()).any(|it| it.is(Flags::DECORATED) && it.extent.covers(span));
    let (span, class) = crossing(true)
        .chain(crossing(false))
        .find(|(span, own)| own.kind == Kind::Class && is_decorated(*span))?;
    let reason = format!(
        "decorator metadata reads `{}` as the file loads, and the two files would import each other",
        class.name
    );
    Some(Risk::new(it.file, span, "annotation", reason))
}

/// The framework that finds a module by its path.
pub fn finder(program: &Program, path: &str) -> Option<String> {
    let manifest_in = |folder| Some((folder, program.sources.find_in(folder, "package.json")?));
    let (folder, manifest) = paths::ancestors(path).find_map(manifest_in)?;
    let is_used = |package: &str| {
        program
            .sources
            .text(manifest)
            .contains(&format!("\"{package}\":"))
    };
    let inner = paths::relative(folder, paths::without_extension(path));
    program
        .libraries(&TypeScript)
        .placer(&inner, is_used)
        .map(str::to_owned)
}

/// Whether a test runner finds it by its name, or the compiler takes it in unasked.
pub fn is_collected(path: &str) -> bool {
    let marks = paths::file_name(path).split('.').skip(1);
    marks
        .into_iter()
        .any(|it| matches!(it, "test" | "spec" | "d"))
        || path
            .split('/')
            .any(|it| matches!(it, "__tests__" | "__mocks__"))
}
