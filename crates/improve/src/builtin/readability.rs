//! Whether a change that is safe also leaves the code better.

use recut_index::facts::{Flags, ScopeKind};
use recut_index::syntax::{Access, Form, Node, Tags, Tree};
use recut_index::{DeclRef, Program};
use recut_languages::is_test_path;
use recut_refactor::Refactoring;

use crate::draft::{Draft, Versions};

pub const NAMELESS: &str =
    "nothing in the code says what to call it; `recut dedupe` takes a name with --name";
/// No file is held to less.
const USUAL_WIDTH: usize = 88;
/// The lines that may stand where the statements were.
const CALL_LINES: usize = 3;

pub fn check(
    step: &Refactoring,
    draft: &Draft,
    after: &Program,
    max_parameters: usize,
) -> Result<(), String> {
    let lines =
        |text: &Option<std::sync::Arc<str>>| text.as_deref().unwrap_or_default().lines().count();
    let total = |side: &dyn Fn(&Versions) -> usize| draft.files.values().map(side).sum::<usize>();
    let (old, new) = (
        total(&|it| lines(&it.before)),
        total(&|it| lines(&it.after)),
    );
    match step {
        Refactoring::MoveSymbol { .. } => {
            if let Some(test) = draft.files.keys().find(|it| is_test_path(it)) {
                return Err(format!("it would change {test}, and tests are the net"));
            }
        }
        Refactoring::ExtractFunction {
            start_line,
            end_line,
            name,
            ..
        } => {
            let size = new_function(after, draft, name, max_parameters)?.unwrap_or(0);
            let moved = (end_line + 1 - start_line) as usize;
            // Besides the function and its call, there are blank lines and maybe an import.
            if (new + moved).saturating_sub(old + size) > CALL_LINES + 3 {
                return Err("its call would be nearly as hard to read as the code".into());
            }
        }
        Refactoring::Deduplicate { name, .. } => {
            match name {
                Some(name) => _ = new_function(after, draft, name, max_parameters)?,
                None if declares_more(after, draft) => return Err(NAMELESS.into()),
                None => {}
            }
            if new >= old {
                return Err("it would save no line".into());
            }
        }
        _ => return Ok(()),
    }
    let width = |text: &Option<std::sync::Arc<str>>| {
        let lines = text.as_deref().unwrap_or_default().lines();
        lines.map(|it| it.chars().count()).max().unwrap_or(0)
    };
    let widest = (draft.files.values().map(|it| width(&it.before))).fold(USUAL_WIDTH, usize::max);
    match draft.files.values().map(|it| width(&it.after)).max() {
        Some(width) if width > widest => {
            Err(format!("it would write a line of {width} characters"))
        }
        _ => Ok(()),
    }
}

/// How many lines the function has, if the draft made it.
fn new_function(
    after: &Program,
    draft: &Draft,
    name: &str,
    max_parameters: usize,
) -> Result<Option<usize>, String> {
    let files = draft.files.keys().filter_map(|it| after.sources.find(it));
    let mut decls = files
        .flat_map(|id| (after.facts(id).named(name).iter()).map(move |&it| DeclRef::new(id, it)));
    let Some((decl, function)) =
        decls.find_map(|it| Some((it, recut_refactor::function_of(after, it)?)))
    else {
        return Ok(None);
    };
    if after.scope_kind(decl) == ScopeKind::Local {
        return Err("it would be a closure in the same function".into());
    }
    let parameters = after
        .decl(function)
        .params
        .iter()
        .map(|&it| after.decl(function.with(it)));
    let count = parameters.filter(|it| !it.is(Flags::RECEIVER)).count();
    if count > max_parameters {
        return Err(format!("it would take {count} parameters"));
    }
    let tree = super::statements::open(after, after.path(decl.file))?;
    let is_checked = after
        .language(decl.file)
        .is_type_checked(after.path(decl.file));
    if !is_checked && lacks_annotations(&tree, function) {
        return Err(
            "not all of its types are known, in a file whose functions declare theirs".into(),
        );
    }
    // A variable may be shared by its address, which nobody would do by hand for a helper.
    let mut calls = tree.root().all().filter(|it| it.form == Form::Call);
    if calls.any(|it| tree.last_name(it) == Some(name) && it.has(&Form::Name(Access::Alias))) {
        return Err("it would take a pointer to a local variable".into());
    }
    let (file, extent) = (after.file(decl.file), after.statement_of(decl));
    Ok(Some(
        (file.line(extent.end) + 1 - file.line(extent.start)) as usize,
    ))
}

fn lacks_annotations(tree: &Tree, function: DeclRef) -> bool {
    let is_bare = |it: &&Node| {
        let is_receiver = |name: &Node| {
            tree.variable(name)
                .is_some_and(|it| tree.decl(it.0).is(Flags::RECEIVER))
        };
        let is_typed = |it: &Node| it.annotation.is_some() || is_receiver(it);
        let mut named = it.parameters().iter().filter(|it| !it.children.is_empty());
        it.annotation.is_none() || named.any(|it| !it.all().any(is_typed))
    };
    let definitions = tree.root().all().filter(|it| it.is(Tags::DEFINITION));
    let all = definitions
        .flat_map(|it| &it.children)
        .filter(|it| it.form == Form::Function);
    let own = tree.definition(function);
    let others: Vec<_> = all
        .filter(|it| !own.is_some_and(|own| own.same(it)))
        .collect();
    own.iter().any(is_bare) && others.iter().copied().filter(is_bare).count() * 10 < others.len()
}

fn declares_more(after: &Program, draft: &Draft) -> bool {
    draft.files.iter().any(|(path, versions)| {
        let old = versions.before.as_deref().unwrap_or_default();
        let decls = after
            .sources
            .find(path)
            .into_iter()
            .flat_map(|it| &after.facts(it).decls);
        let mut functions = decls.filter(|it| it.kind.is_function() && !it.name.is_empty());
        functions.any(|it| recut_index::word_offsets(old, &it.name).next().is_none())
    })
}
