//! Whether a change that is safe also leaves the code better.

use recut_index::facts::{Decl, Flags, ScopeKind};
use recut_index::{DeclRef, Program};
use recut_insight::is_test_path;
use recut_refactor::Refactoring;

use crate::draft::{Draft, Versions};

pub const NAMELESS: &str =
    "nothing in the code says what to call it; `recut dedupe` takes a name with --name";
/// No file is held to less.
const USUAL_WIDTH: usize = 88;
/// The lines that may stand where a passage was.
const CALL_LINES: usize = 3;

pub fn judge(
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
            let passage = (end_line + 1 - start_line) as usize;
            // Besides the function and its call, there are blank lines and maybe an import.
            if (new + passage).saturating_sub(old + size) > CALL_LINES + 3 {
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
    if after.language(decl.file).id() == "python" && lacks_annotations(after, function) {
        return Err(
            "not all of its types are known, in a file whose functions declare theirs".into(),
        );
    }
    // Go shares a variable by its address, which nobody would do by hand for a helper.
    let calls = after
        .facts(decl.file)
        .calls
        .iter()
        .map(|it| it.span.of(&after.file(decl.file).text));
    let mut own = calls.filter(|it| it.split('(').next().is_some_and(|it| it.ends_with(name)));
    if after.language(decl.file).id() == "go" && own.any(|it| it.contains('&')) {
        return Err("it would take a pointer to a local variable".into());
    }
    let (file, extent) = (after.file(decl.file), after.statement_of(decl));
    Ok(Some(
        (file.line(extent.end) + 1 - file.line(extent.start)) as usize,
    ))
}

fn lacks_annotations(program: &Program, function: DeclRef) -> bool {
    let (file, own) = (program.file(function.file), program.decl(function));
    let is_bare = |it: &Decl| {
        let rest = |it: &Decl| &file.text[it.span.end as usize..];
        let mut parameters = it.params.iter().map(|&id| &file.facts[id]);
        let head = rest(it).split("):").next().unwrap_or_default();
        parameters.any(|it| !it.is(Flags::RECEIVER) && !rest(it).starts_with(':'))
            || !head.contains(") ->")
    };
    let all = file
        .facts
        .decls
        .iter()
        .filter(|it| it.kind.is_function() && !it.name.is_empty());
    let others: Vec<_> = all.filter(|it| it.span != own.span).collect();
    is_bare(own) && others.iter().filter(|it| is_bare(it)).count() * 10 < others.len()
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
