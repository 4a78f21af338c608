//! Where a name matters beyond the code that is resolved: the environment, names computed at run
//! time, and files that are sourced but can't be read.

use std::rc::Rc;

use recut_index::facts::{Kind, RefKind, ScopeId, Space, TextKind};
use recut_index::{
    Class, Consequence, DeclRef, FileId, Hit, Occurrence, Program, Renaming, Unknown,
};
use recut_model::Span;

use super::notes::{FUNCTIONS, KEEPS_VALUE, Lookup, VARIABLES, notes};
use super::scripts::company;
use super::{Shell, scoping};
use crate::{consequence, paths};

/// More places than this would only repeat one doubt.
const MAX_LOOKUPS: usize = 5;

/// What is worked out once for a target.
#[derive(Default)]
struct Symbol {
    /// The files that may run with one of its declarations.
    files: Vec<FileId>,
    is_global: bool,
    exports: Vec<(FileId, Span)>,
    /// The first read, where it may take its value from the environment.
    inherited: Option<(FileId, Span)>,
}

impl Symbol {
    /// Whether it passes through the environment, in or out.
    fn is_shared(&self) -> bool {
        !self.exports.is_empty() || self.inherited.is_some()
    }
}

fn symbol(program: &Program, target: DeclRef) -> Rc<Symbol> {
    let describe = || {
        let own = program.decl(target);
        let survey = program.survey(target.file, recut_index::Reach::Project, &own.name, &[]);
        let family = survey.family_of(target);
        let mut symbol = Symbol {
            is_global: own.kind == Kind::Function
                || family.iter().any(|&decl| scoping::is_global(program, decl)),
            ..Symbol::default()
        };
        symbol.files = family
            .iter()
            .flat_map(|decl| company(program, decl.file).files.clone())
            .collect();
        symbol.files.sort();
        symbol.files.dedup();
        let uses = survey
            .bound
            .iter()
            .filter(|bound| bound.meaning.decls.iter().any(|decl| family.contains(decl)));
        for bound in uses {
            let (file, span) = (bound.at.file, bound.span);
            let notes = notes(program, file);
            let is_swept = own.kind != Kind::Function
                && bound.at.decl().is_some()
                && notes.exports_all_from.is_some_and(|from| from < span.start);
            if notes.exports.contains(&span) || is_swept {
                symbol.exports.push((file, span));
            }
            let read_in = match (bound.at.reference(), bound.at.decl()) {
                (Some(read), _) => Some(program.reference(read).scope),
                (_, decl) => decl
                    .and_then(|decl| notes.assigned_in.get(&decl.id).copied())
                    .filter(|_| notes.defaulted.contains(&span)),
            };
            let may_inherit = own.kind != Kind::Function
                && symbol.is_global
                && (notes.defaulted.contains(&span) || !own.name.contains(char::is_lowercase));
            if may_inherit
                && read_in.is_some_and(|scope| !is_set_before(program, &family, file, scope, span))
            {
                symbol.inherited.get_or_insert((file, span));
            }
        }
        symbol
    };
    program
        .memo(&format!("{target:?}"), describe)
        .unwrap_or_default()
}

/// Whether some assignment that doesn't depend on the old value may run before a read.
fn is_set_before(
    program: &Program,
    family: &[DeclRef],
    file: FileId,
    scope: ScopeId,
    read: Span,
) -> bool {
    family.iter().any(|&decl| {
        let own = program.decl(decl);
        let home = notes(program, decl.file).assigned_in.get(&decl.id);
        let is_alongside = decl.file == file && home.is_none_or(|&home| home == scope);
        !own.is(KEEPS_VALUE) && (!is_alongside || own.span.start < read.start)
    })
}

fn open_lookups<'s>(
    program: &Program<'s>,
    symbol: &Symbol,
    space: Space,
) -> Vec<(FileId, &'s Lookup)> {
    let in_file = |&file: &FileId| {
        notes(program, file)
            .lookups
            .iter()
            .map(move |lookup| (file, lookup))
    };
    let all = symbol.files.iter().flat_map(in_file);
    all.filter(|(_, lookup)| lookup.space.intersects(space) && lookup.pattern.is_open())
        .collect()
}

fn unknown(kind: &'static str, reason: &str, blocks: bool) -> Option<Class> {
    Some(Class::Unknown(Unknown {
        blocks,
        ..Unknown::at_name(kind, reason.to_owned())
    }))
}

fn shared() -> Option<Class> {
    unknown(
        "environment",
        "this may be the same name, passed through the environment",
        true,
    )
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let symbol = symbol(program, target);
    let place = (hit.file, hit.span);
    let is_near = symbol.files.contains(&hit.file);
    let is_shared = symbol.is_shared();
    match (&hit.class, hit.occurrence) {
        (Class::Target(_), _) if symbol.exports.contains(&place) => unknown(
            "environment",
            "the name is exported, and other programs may read it",
            true,
        ),
        (Class::Target(_), _) if symbol.inherited == Some(place) => unknown(
            "environment",
            "the variable may be inherited from the environment, under this name",
            true,
        ),
        (Class::Target(_), _) => None,
        (_, Some(at)) => classify_in_code(program, target, &symbol, hit, at),
        (Class::Unknown(problem), None) if problem.kind == "unreadable_file" => {
            let may_source = || {
                program
                    .sources
                    .text(hit.file)
                    .contains(paths::file_name(program.path(target.file)))
            };
            (!(is_near || is_shared || may_source())).then_some(Class::Other)
        }
        (class, None) if !program.sources.is_in(hit.file, &Shell) => match class {
            _ if is_near => unknown(
                "unparsed_file",
                "the script sources this file, which recut doesn't parse",
                true,
            ),
            Class::Prose("comment" | "document") => None,
            _ if is_shared => shared(),
            Class::Unknown(_) if symbol.is_global && sources_it(program, hit.file, &symbol) => None,
            Class::Unknown(_) => Some(Class::Prose("document")),
            _ => None,
        },
        (class, None) => match program
            .facts(hit.file)
            .text_at(hit.span.start)
            .map(|text| text.kind)
        {
            Some(TextKind::Comment | TextKind::Inert) => None,
            None if matches!(class, Class::Other) => None,
            _ if is_shared && !is_in_sentence(program, hit) => shared(),
            Some(TextKind::Code) | None if is_near => None,
            _ if is_near
                && is_passed_on(program, target, hit)
                && !open_lookups(program, &symbol, program.decl(target).space).is_empty() =>
            {
                unknown(
                    "string",
                    "the script looks names up at run time, and may use this word",
                    false,
                )
            }
            Some(TextKind::Data) if is_near && may_be_evaluated(program, hit, &symbol) => unknown(
                "string",
                "the script runs text with `eval`, and may run this",
                false,
            ),
            _ if symbol.is_global && sources_it_inline(program, hit, &symbol) => unknown(
                "string",
                "this text may be run by a shell that sources the declaration",
                false,
            ),
            _ => Some(Class::Prose("string")),
        },
    }
}

/// A name in a script that doesn't resolve to the target.
fn classify_in_code(
    program: &Program,
    target: DeclRef,
    symbol: &Symbol,
    hit: &Hit,
    at: Occurrence,
) -> Option<Class> {
    let (place, is_near) = ((hit.file, hit.span), symbol.files.contains(&hit.file));
    let is_shared = symbol.is_shared();
    let space = match at.site {
        recut_index::Site::Decl(id) => program.facts(at.file)[id].space,
        recut_index::Site::Ref(id) => program.facts(at.file)[id].space,
    };
    let is_outside = at
        .reference()
        .is_some_and(|one| program.meaning(one).outside);
    let is_prefix = at
        .reference()
        .is_some_and(|one| matches!(program.reference(one).kind, RefKind::Custom(_)));
    let is_inherited_there = || {
        at.decl().is_some_and(|decl| {
            let other = self::symbol(program, decl);
            other.inherited == Some(place)
                || (symbol.inherited.is_some() && other.exports.contains(&place))
        })
    };
    if space != program.decl(target).space {
        let is_unset = line_before(program, hit).trim_start().starts_with("unset ");
        return match is_near && is_unset && is_outside && !line_before(program, hit).contains(" -")
        {
            true => unknown(
                "ambiguous",
                "`unset` removes a function when no variable has the name",
                false,
            ),
            false => Some(Class::Other),
        };
    }
    match () {
        _ if is_shared && (is_outside || is_inherited_there()) => shared(),
        _ if !symbol.is_global || is_prefix => Some(Class::Other),
        _ if is_outside && !is_near && company(program, target.file).may_source_any => unknown(
            "unresolved_name",
            "this file may be sourced along with the declaration",
            false,
        ),
        _ => None,
    }
}

fn line_before<'s>(program: &Program<'s>, hit: &Hit) -> &'s str {
    let before = &program.file(hit.file).text[..hit.span.start as usize];
    before.rsplit('\n').next().unwrap_or_default()
}

fn is_in_sentence(program: &Program, hit: &Hit) -> bool {
    let before = line_before(program, hit);
    before.trim_start().starts_with("echo ") && !before.ends_with(['$', '{'])
}

fn may_be_evaluated(program: &Program, hit: &Hit, symbol: &Symbol) -> bool {
    let is_eval = |(_, lookup): &(FileId, &Lookup)| lookup.space.contains(VARIABLES | FUNCTIONS);
    let before = line_before(program, hit).trim_end();
    let is_code = before.ends_with(['$', '{', ';', '&', '|', '(', '\'', '"']) || before.is_empty();
    is_code && open_lookups(program, symbol, VARIABLES).iter().any(is_eval)
}

/// Makefiles and CI settings hold shell code, which may source a script.
fn sources_it(program: &Program, file: FileId, symbol: &Symbol) -> bool {
    let mut lines = program.sources.text(file).lines();
    lines.any(|line| is_source_command(program, line, symbol))
}

fn sources_it_inline(program: &Program, hit: &Hit, symbol: &Symbol) -> bool {
    let text = program.facts(hit.file).text_at(hit.span.start);
    let before = text
        .map(|text| Span::new(text.span.start, hit.span.start).of(&program.file(hit.file).text));
    before.is_some_and(|before| is_source_command(program, before, symbol))
}

fn is_source_command(program: &Program, code: &str, symbol: &Symbol) -> bool {
    let is_script = |word: &str| {
        let mut names = symbol
            .files
            .iter()
            .map(|&file| paths::file_name(program.path(file)));
        names.any(|name| name == paths::file_name(word))
    };
    let words = code.split(|c: char| c.is_whitespace() || "\"';&@".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut after_command = words
        .iter()
        .skip_while(|word| !matches!(**word, "source" | "."));
    after_command.any(|word| is_script(word))
}

/// Whether the hit is a value, or for a function the first word of one.
fn is_passed_on(program: &Program, target: DeclRef, hit: &Hit) -> bool {
    let text = &program.file(hit.file).text;
    let is_function = program.decl(target).kind == Kind::Function;
    let is_shown = line_before(program, hit).trim_start().starts_with("echo ");
    notes(program, hit.file).words.iter().any(|word| {
        let rest = || Span::new(hit.span.end, word.end).of(text);
        word.start == hit.span.start
            && word.end >= hit.span.end
            && (rest().is_empty()
                || rest().starts_with(['[', '='])
                || (is_function && !is_shown && rest().starts_with(' ')))
    })
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let (census, mut all) = (renaming.census, Vec::new());
    let (own, symbol) = (program.decl(census.target), symbol(program, census.target));
    let mut add =
        |file, span, kind, reason: String| all.push(consequence::unknown(file, span, kind, reason));
    let open = open_lookups(program, &symbol, own.space);
    let mut reaches_open = census
        .hits
        .iter()
        .any(|hit| matches!(&hit.class, Class::Unknown(u) if u.kind == "string"));
    let computed = |name: &str| format!("a name computed at run time may be `{name}`");
    for &file in &symbol.files {
        let notes = notes(program, file);
        let lookups = notes
            .lookups
            .iter()
            .filter(|lookup| lookup.space.intersects(own.space));
        let passed = notes.patterns.iter().filter(|_| !open.is_empty());
        for (pattern, is_passed) in lookups
            .map(|lookup| (&lookup.pattern, false))
            .chain(passed.map(|pattern| (pattern, true)))
        {
            if let Some(name) = [&own.name, renaming.new_name]
                .into_iter()
                .find(|name| pattern.matches(name))
            {
                add(file, pattern.span, "computed_name", computed(name));
                reaches_open |= is_passed;
            }
        }
    }
    let reached = open
        .iter()
        .filter(|(_, lookup)| reaches_open || (lookup.takes_any && symbol.is_global));
    for (file, lookup) in reached.take(MAX_LOOKUPS) {
        add(
            *file,
            lookup.pattern.span,
            "computed_name",
            computed(&own.name),
        );
    }
    let printed = || format!("the name `{}` may be printed here", own.name);
    for hit in census
        .targets()
        .filter(|hit| notes(program, hit.file).printed.contains(&hit.span))
    {
        add(hit.file, Span::at(hit.span.start), "printed", printed());
    }
    for &function in census.family.iter().filter(|_| own.kind == Kind::Function) {
        let (facts, body) = (program.facts(function.file), program.decl(function).body);
        let own_name = facts
            .refs
            .iter()
            .find(|read| read.name == "FUNCNAME" && Some(read.scope) == body);
        own_name
            .into_iter()
            .for_each(|read| add(function.file, read.span, "printed", printed()));
    }
    if symbol.is_global && own.kind != Kind::Function {
        for &(file, span) in company(program, census.target.file)
            .unresolved
            .iter()
            .take(MAX_LOOKUPS)
        {
            let reason = format!(
                "the file that is sourced here isn't known, and may set or read `{}`",
                own.name
            );
            add(file, span, "unresolved_name", reason);
        }
    }
    all
}
