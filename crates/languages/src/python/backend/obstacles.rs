//! Python's reasons not to extract lines.

use recut_index::libraries::GLOBAL;
use recut_index::syntax::{Access, Extraction, Form, Fragment, Node, Variable};
use recut_index::{Program, Query, Type, is_word_char, word_offsets};
use recut_model::Span;

use super::statements::{CLASS, DEFINITION, IMPORT, SHARING};
use super::{is_async, is_in_class_body, text};
use crate::python::notes::Notes;

/// Unless each handler names only errors, one may catch `StopIteration`.
fn may_catch_stop(statement: &str) -> bool {
    let handlers = ["except", "suppress"].into_iter();
    let mut handlers = handlers.flat_map(|it| word_offsets(statement, it).map(|at| at + it.len()));
    handlers.any(|at| {
        let clause = statement[at..].split(':').next().unwrap_or_default();
        let caught = clause.split(" as ").next().unwrap_or_default();
        let mut names = caught
            .split(',')
            .map(|it| it.trim_matches(|c| !is_word_char(c)));
        !names.all(|it| {
            ["Error", "Exit", "Interrupt"]
                .iter()
                .any(|end| it.ends_with(end))
        })
    })
}

pub fn of(program: &Program, extraction: &Extraction, fragment: &Fragment) -> Option<&'static str> {
    let function = fragment.function();
    let nodes = || fragment.statements.iter().flat_map(Node::own);
    let is_sharing = |node: &&Node| node.binds == SHARING;
    let is_guard = |node: &&Node| {
        matches!(node.form, Form::Try { .. })
            && may_catch_stop(text(program, fragment.file, node.span))
    };
    let echoes = &Notes::of(program, fragment.file).echoes;
    Some(if is_in_class_body(&fragment.path) {
        "these lines are a class's own body, and define its attributes"
    } else if function.is_none()
        && nodes().any(|node| matches!(node.binds, IMPORT | DEFINITION | CLASS))
    {
        "these lines define or import names of the module"
    } else if fragment.has(&Form::Yield)
        && function.is_some_and(|it| is_async(program, fragment.file, it))
    {
        "an async generator can't hand its work to another"
    } else if fragment.has(&Form::Yield) && fragment.path.iter().any(is_guard) {
        "a `StopIteration` that is caught around these lines couldn't leave a generator"
    } else if nodes().any(|node| drops_temporary(program, fragment, node)) {
        "a temporary file or an object with a `__del__` that these lines make would go when the new function returns"
    } else if nodes().filter(is_sharing).count()
        > fragment.statements.iter().filter(is_sharing).count()
    {
        "a `global` among these lines holds for their whole function"
    } else if extraction.fragments.len() > 1
        && echoes.iter().any(|it| fragment.span.covers(it.text))
    {
        "an f-string here prints its own source"
    } else {
        return None;
    })
}

/// Whether the lines read the variable before they can do anything else about it, so that passing
/// it fails only where they would.
pub fn is_surely_read(fragment: &Fragment, variable: &Variable) -> bool {
    let Some(&(at, Access::Read)) = variable.uses.first() else {
        return false;
    };
    let statement = fragment.statements.iter().find(|it| it.span.covers(at));
    let is_sure = |pair: &[&Node]| match pair[0].form {
        Form::Function | Form::Try { .. } => false,
        Form::If | Form::Choice { .. } | Form::And | Form::Or | Form::Loop { .. } => {
            std::ptr::eq(&pair[0].children[0], pair[1])
        }
        _ => true,
    };
    let mut earlier = fragment
        .statements
        .iter()
        .take_while(|it| it.span.end <= at.start)
        .flat_map(Node::own);
    !earlier.any(|node| {
        matches!(
            node.form,
            Form::Return | Form::Throw | Form::Break(_) | Form::Continue(_)
        )
    }) && statement.is_some_and(|it| it.path_to(at).windows(2).all(is_sure))
}

/// Whether a statement keeps a temporary file, or an object with a `__del__`, in a variable that isn't handed back.
fn drops_temporary(program: &Program, fragment: &Fragment, statement: &Node) -> bool {
    let (Form::Assign, [value, target, ..]) = (&statement.form, &statement.children[..]) else {
        return false;
    };
    let callee = value.children.first().filter(|_| value.form == Form::Call);
    let is_dropped =
        |it: &Variable| !it.is_output && it.uses.iter().any(|(at, _)| *at == target.span);
    let has_finaliser = || {
        let variables = fragment.variables.iter().filter(|it| is_dropped(it));
        let made: Type = variables.map(|it| program.type_of_decl(it.decl)).collect();
        let found = program.member(&made, Query::implied("__del__", fragment.file));
        (found.decls.iter()).any(|(decl, _)| program.sources.in_repository(decl.file))
    };
    fragment.variables.iter().any(is_dropped)
        && callee.is_some_and(|it| {
            text(program, fragment.file, it.span).contains("Temporary") || has_finaliser()
        })
}

/// A library's object goes with its last name, and may take along what was read from it: the path
/// of a temporary folder, say, or the number of an open file.
pub fn freed_sooner(
    program: &Program,
    fragment: &Fragment,
) -> Option<(Span, &'static str, String)> {
    let (file, source) = (fragment.file, program.file(fragment.file));
    let libraries = program.libraries(program.language(file));
    let is_foreign = |it: &&Variable| {
        let api = program.api_of(file, program.decl(it.decl).value);
        api.is_some_and(|it| !libraries.is_standard(&it.path) && !it.path.starts_with(GLOBAL))
    };
    let hands_back = fragment.variables.iter().any(|it| it.is_output);
    let mut dropped = (fragment.variables.iter())
        .filter(|it| hands_back && !it.is_output && !it.is_input && it.decl.file == file);
    let is_read_from = |it: &Variable| {
        (it.uses.iter()).any(|(at, _)| source.text[at.end as usize..].starts_with('.'))
    };
    let variable = dropped.find(|it| is_foreign(it) && is_read_from(it))?;
    let reason = format!(
        "`{}` is freed when the new function returns, and a library's object may then release what was read from it",
        variable.name
    );
    Some((variable.uses.first()?.0, "freed_sooner", reason))
}
