//! Finds the old path, or the old name of its module, in text that no import rule edited.

use std::collections::BTreeSet;

use recut_index::facts::TextKind;
use recut_index::linking::{Imported, PlannedFile};
use recut_index::{FileId, OutsideKind, Program, Sought, Value, has_word, paths, word_offsets};
use recut_model::Span;

use super::spelling::module_spellings;
use super::{Move, OldPath, is_document, is_edited, is_module_directive, is_prose, line_around};
use crate::Changes;
use crate::wiring::loads::unit_files;

/// The old and the new name of each outermost module that the move renames.
fn changed_modules(it: &Move) -> Vec<(String, String)> {
    let program = it.program;
    let arrived = it
        .moves
        .iter()
        .map(|(&file, to)| (to.clone(), Some(program.file(file).text.clone())));
    let sources = program.sources.with_overlay(&arrived.collect());
    let after = Program::new(&sources, program.answers());
    let names = |(&file, to): (&FileId, &String)| {
        let linker = program.linker(file)?;
        let old = linker.module_name(program, program.path(file))?;
        let new = linker.module_name(&after, to)?;
        // A package of many files keeps its name while one of them stays.
        let unit = unit_files(program, &PlannedFile::of(program, file));
        (old != new && unit.iter().all(|file| it.moves.contains_key(file))).then_some((old, new))
    };
    let mut outermost: Vec<(String, String)> = Vec::new();
    for (old, new) in it.moves.iter().filter_map(names).collect::<BTreeSet<_>>() {
        let rest = |outer: &String| old.strip_prefix(outer).map(|it| it.starts_with(['.', '/']));
        if !outermost.iter().any(|outer| rest(&outer.0) == Some(true)) {
            outermost.push((old, new));
        }
    }
    outermost
}

/// Respells a module where a documentation tool is told to import it.
fn follow_directives(
    program: &Program,
    file: FileId,
    modules: &[(String, String)],
    changes: &mut Changes,
) {
    let source = program.file(file);
    if source.problem.is_some() || !is_document(program.path(file)) {
        return;
    }
    for (old, new) in modules {
        let spans = module_spellings(old, &source.text).into_iter();
        for span in spans.filter(|it| is_module_directive(&source.text, it.start)) {
            changes.replace(file, span, new.as_str());
        }
    }
}

pub fn report(it: &Move, changes: &mut Changes) {
    let (program, old) = (it.program, OldPath::new(it.program, it.from));
    let (modules, mut words) = (changed_modules(it), old.words());
    words.extend(
        modules
            .iter()
            .filter_map(|it| it.0.rsplit(['.', '/']).next())
            .map(str::to_owned),
    );
    let languages = || {
        it.moves
            .keys()
            .filter_map(|&file| program.sources.language(file))
    };
    let in_modules = |text: &str| {
        modules
            .iter()
            .flat_map(|it| module_spellings(&it.0, text))
            .collect::<Vec<_>>()
    };
    // In a moved file's own language, an import may be as short as `from . import name`.
    let in_imports = |path: &str, text: &str| {
        languages().find(|language| language.claims(path))?;
        let hits = words
            .iter()
            .flat_map(|word| word_offsets(text, word).map(|at| Span::from(at..at + word.len())));
        hits.filter(|hit| is_in_import(line_around(text, hit.start as usize).0))
            .min()
    };
    let holds_word = |text: &str| words.iter().any(|it| has_word(text, it));
    let files = program.sources.search(None, holds_word);
    program.sources.preload(&files);
    for file in files {
        let (path, source) = (program.path(file), program.file(file));
        follow_directives(program, file, &modules, changes);
        let mut spans = old.spellings_in(path, &source.text);
        // The linker has judged the strings that are just a module's name.
        let is_linked =
            languages().any(|language| source.is_in(language)) && source.problem.is_none();
        let is_open = |span: &Span| match source.facts.text_at(span.start) {
            Some(text) => !is_linked || text.span.of(&source.text).contains(' '),
            None => !is_linked && !source.facts.refs.iter().any(|it| span.covers(it.span)),
        };
        spans.extend(in_modules(&source.text).into_iter().filter(is_open));
        if source.problem.is_some() {
            let unsearched = source.text.is_empty().then(Span::default);
            spans.extend(in_imports(path, &source.text).or(unsearched));
        }
        spans.retain(|&span| !is_edited(changes, file, span));
        spans.sort();
        spans
            .into_iter()
            .for_each(|span| classify(program, (file, span), changes));
        report_unresolved_imports(program, file, it.from, changes);
    }
    let place = |path: &str, text: &str| {
        let spans = old
            .spellings_in(path, text)
            .into_iter()
            .chain(in_modules(text));
        let code = spans.filter(|span| !is_prose(path, text, span.start as usize));
        code.chain(in_imports(path, text)).min()
    };
    let Some(&home) = it.moves.keys().next() else {
        return;
    };
    let unseen = program.unseen(&Sought {
        language: languages().next(),
        words: &words,
        paths: &[it.from, it.to],
        risk: &format!("depend on the path {}", it.from),
        is_public: true,
        place: &place,
        home,
    });
    changes.risk(unseen);
}

fn is_in_import(line: &str) -> bool {
    let is_opener = |word| matches!(word, "import" | "from" | "use" | "mod" | "source" | ".");
    let mut words = line.split_whitespace();
    line.contains("::")
        || line.contains("require(")
        || line.contains("import(")
        || words.any(is_opener)
}

/// Whether a string with spaces in it is run rather than read.
fn is_command(program: &Program, string: &str) -> bool {
    let first = string
        .trim_start_matches(['"', '\''])
        .split_whitespace()
        .next()
        .unwrap_or_default();
    (program.sources.languages()).lists(|it| it.project.runners, first)
        || matches!(first, "import" | "from")
        || first.starts_with("./")
        || string.contains("-m ")
}

fn classify(program: &Program, (file, span): (FileId, Span), changes: &mut Changes) {
    let (source, path) = (program.file(file), program.path(file));
    let line = line_around(&source.text, span.start as usize)
        .0
        .trim_start();

    let prose = match source.facts.text_at(span.start) {
        _ if source.language.is_none() => {
            Some("document").filter(|_| is_prose(path, &source.text, span.start as usize))
        }
        _ if source.problem.is_some() => None,
        Some(text) if text.kind == TextKind::Inert => return,
        Some(_) if line.starts_with(">>> ") || program.top_level(file).is_directive(span) => None,
        Some(text) if text.kind == TextKind::Comment => Some("comment"),
        Some(text) => Some("string").filter(|_| {
            let string = text.span.of(&source.text);
            let statement = line.rsplit(['"', '\'', ';']).next().unwrap_or_default();
            let is_run = text.kind == TextKind::Code
                || (text.kind == TextKind::Data && is_command(program, string))
                || matches!(statement.trim_start(), "from " | "import ")
                || (statement.trim_start().starts_with("from ") && statement.contains(" import "));
            string.contains(' ') && !is_run
        }),
        None if !span.of(&source.text).contains('/') && !line.ends_with("-m ") => return,
        None => None,
    };
    let (kind, reason) = match (prose, &source.problem) {
        (Some(kind), _) => return changes.mention(file, span, kind),
        (None, Some(problem)) => (
            "unreadable_file",
            format!("the file may name the old path, but {problem}"),
        ),
        (None, None) => (
            "path",
            "this names the old path or module, and recut doesn't edit it".to_owned(),
        ),
    };
    changes.doubt(file, span, kind, reason);
}

/// Imports of `file` that lead to none of the repository's files, and that look like `from`: by a
/// bundler's alias, say, or a folder that is put on the module path at run time.
pub fn report_unresolved_imports(
    program: &Program,
    file: FileId,
    from: &str,
    changes: &mut Changes,
) {
    let (Some(language), Some(linker)) = (program.sources.language(file), program.linker(file))
    else {
        return;
    };
    let own_name = language
        .claims(from)
        .then(|| linker.module_name(program, from))
        .flatten();
    let has_dotted_names = linker.conventions().shares_imports;
    let top = program.top_level(file);
    for import in &program.facts(file).imports {
        let specifier = import.specifier.as_str();
        if specifier.is_empty() || is_edited(changes, file, import.span) {
            continue;
        }
        let module = language.module(program, file, specifier);
        let is_library =
            |it: &Value| matches!(it, Value::Outside(it) if it.kind == OutsideKind::Module);
        let is_unknown = module.has_unknown();
        if !is_unknown && !module.any(is_library) {
            continue;
        }
        let path = specifier.split('?').next().unwrap_or_default();
        let mut tails = vec![
            path.trim_start_matches(['@', '$', '~', '#', '/'])
                .to_owned(),
        ];
        if has_dotted_names {
            let entries = top
                .entries
                .iter()
                .filter(|it| it.link.specifier == specifier);
            tails.extend(entries.filter_map(|it| match &it.link.imported {
                Imported::Name(name) | Imported::Submodule(name) => {
                    Some(format!("{specifier}/{name}"))
                }
                _ => None,
            }));
            tails.iter_mut().for_each(|it| *it = it.replace('.', "/"));
        } else if is_unknown && !path.starts_with('.') {
            tails.extend(path.split_once('/').map(|it| it.1.to_owned()));
        }
        let may_be_ours = is_unknown || top.extends_module_path;
        let fits = |tail: &String| {
            let word = paths::file_name(from).split('.').next().unwrap_or_default();
            (specifier.contains(word) || tail.contains(word) || from.contains(tail.as_str()))
                && OldPath::new(program, from).ends_with(tail, may_be_ours)
        };
        let is_listed = program
            .sources
            .find_in(paths::folder(program.path(file)), path);
        if is_listed.is_none() && (own_name.as_deref() == Some(specifier) || tails.iter().any(fits))
        {
            let reason =
                format!("recut can't tell where `{specifier}` leads, and it may be to {from}");
            changes.doubt(file, import.span, "unresolved_import", reason);
        }
    }
}
