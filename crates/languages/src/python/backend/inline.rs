//! Python's reasons not to inline a call, and what an argument needs to stand in an f-string.

use recut_index::facts::{Flags, Kind, RefKind};
use recut_index::syntax::{Form, Inlining, Limits, Node, Operand};
use recut_index::{DeclRef, FileId, Program, RefRef, word_offsets};
use recut_model::Refusal;

use super::expressions::FORMATTED;
use super::statements::{Builder, CLASS, IMPORT, SHARING};
use super::{has_mangled_name, is_async, is_in_class_body, text};
use crate::python::notes::Notes;

pub fn require_safe(program: &Program, inlining: &Inlining) -> Result<(), Refusal> {
    let (home, definition) = (inlining.function.file, inlining.definition);
    let Some(body) = definition.body() else {
        return Ok(());
    };
    if let Some(reason) = in_body(program, inlining, body) {
        return Err(program.blocked(home, definition.span.start, reason, "Keep the function."));
    }
    let at = program.facts(inlining.file)[inlining.call].span.start;
    at_call(program, inlining, body).map_or(Ok(()), |reason| {
        Err(program.blocked(
            inlining.file,
            at,
            reason,
            "Give this call a statement of its own first, or keep the function.",
        ))
    })
}

pub fn limits(program: &Program, inlining: &Inlining) -> Limits {
    let mut strings = inlining.path.iter().filter(|node| node.binds == FORMATTED);
    Limits {
        needs_variables: strings.any(|string| !fits_in(program, inlining, string)),
        ..Limits::default()
    }
}

fn in_body(program: &Program, inlining: &Inlining, body: &Node) -> Option<&'static str> {
    let home = inlining.function.file;
    let written = text(program, home, body.span);
    let has = |mark: u8| body.all().any(|node| node.binds == mark);
    let names_module = ["__name__", "__file__", "__package__", "__doc__", "globals"]
        .iter()
        .any(|name| word_offsets(written, name).any(|at| !written[..at].ends_with('.')));
    Some(if is_async(program, home, inlining.definition) {
        "a call of an async function doesn't run its body as statements do"
    } else if has(SHARING) {
        "its `global` or `nonlocal` would hold for the whole caller"
    } else if has(CLASS) {
        "the body defines a class, which would become the caller's"
    } else if body
        .all()
        .any(|node| node.binds == IMPORT && !can_move_import(program, inlining, node))
    {
        "an import in the body would clash with a name of the caller's, or start from another package"
    } else if body.all().any(|node| node.form == Form::This) {
        "`super()` would mean something else in the caller"
    } else if Notes::of(program, home)
        .echoes
        .iter()
        .any(|echo| body.span.covers(echo.text))
    {
        "an f-string in the body prints its own source"
    } else if body.statements().len() == 1 && written.contains(":=") {
        "a `:=` in the body would assign the caller's variable"
    } else if body.form == Form::Plain && written.contains(';') {
        "its statements share the line of its `def`"
    } else if names_module && home != inlining.file {
        "the body names its own module, and is called from another"
    } else {
        return None;
    })
}

fn at_call(program: &Program, inlining: &Inlining, body: &Node) -> Option<&'static str> {
    let (home, file, path) = (inlining.function.file, inlining.file, inlining.path);
    let call = &program.facts(file)[inlining.call];
    let class = |file, at| {
        Notes::of(program, file)
            .class_at(at)
            .map(|(_, id)| DeclRef::new(file, id))
    };
    let block = path.iter().rposition(|node| node.form == Form::Block)?;
    let after = &program.file(file).text[path.get(block + 1)?.span.end as usize..];
    let scope = path
        .iter()
        .rposition(|node| node.form == Form::Function)
        .unwrap_or(0);
    let is_repeated = path[scope..]
        .iter()
        .any(|node| matches!(node.form, Form::Loop { .. }));
    let mut neighbours = path[scope].children.iter().flat_map(Node::own);
    Some(if is_in_class_body(path) {
        "this call is in a class's body, where the function's variables would become attributes"
    } else if has_mangled_name(program, home, body.span)
        && class(home, body.span.start) != class(file, call.span.start)
    {
        "the body has a private name, which means something else outside its class"
    } else if after.trim_start_matches(' ').starts_with(';') {
        "another statement follows this call on its line"
    } else if is_repeated && has_closure_over_own(program, inlining, body) {
        "the closures that each turn of this loop makes would share one variable"
    } else if neighbours.any(|node| matches!(node.form, Form::Unmodelled(_))) {
        "the caller reaches its variables by name, and would see the function's"
    } else if Notes::of(program, file)
        .echoes
        .iter()
        .any(|echo| echo.text.covers(call.span))
    {
        "this f-string prints the call's source"
    } else if leaves_out_argument(program, inlining) {
        "this call leaves out an argument that has no default"
    } else {
        return None;
    })
}

/// An imported name can't be numbered as other variables are, so it must be free in the caller.
fn can_move_import(program: &Program, inlining: &Inlining, import: &Node) -> bool {
    let (home, file) = (inlining.function.file, inlining.file);
    let folder = |file| {
        program
            .path(file)
            .rsplit_once('/')
            .map(|(folder, _)| folder)
    };
    let is_relative = text(program, home, import.span)
        .trim_start_matches("from")
        .trim_start()
        .starts_with('.');
    let Some(caller) = inlining
        .path
        .iter()
        .rev()
        .find(|node| node.form == Form::Function)
    else {
        return false;
    };
    // The caller may make the very same import itself, and bind the name in no other way.
    let twins = || {
        let imports = caller.all().filter(|node| node.binds == IMPORT);
        imports.filter(|node| text(program, file, node.span) == text(program, home, import.span))
    };
    let is_taken = |name: &str| {
        let named = program
            .facts(file)
            .named(name)
            .iter()
            .map(|&id| program.facts(file)[id].span);
        let mut own = named.filter(|&at| caller.span.covers(at)).peekable();
        let is_twin =
            own.peek().is_some() && own.all(|at| twins().any(|twin| twin.span.covers(at)));
        let mut refs = program
            .facts(file)
            .refs
            .iter()
            .filter(|it| it.kind == RefKind::Name);
        let is_used = refs.any(|it| it.name == name && caller.span.covers(it.span));
        let is_declared = program
            .facts(file)
            .decls
            .iter()
            .any(|it| it.name == name && caller.span.covers(it.span));
        (is_used || is_declared) && !is_twin
    };
    let mut names = import
        .children
        .iter()
        .filter(|node| matches!(node.form, Form::Name(_)));
    (!is_relative || folder(home) == folder(file))
        && !names.any(|node| is_taken(text(program, home, node.span)))
}

fn leaves_out_argument(program: &Program, inlining: &Inlining) -> bool {
    let params = program.decl(inlining.function).params.iter();
    let params = params.map(|&id| program.decl(inlining.function.with(id)));
    let required = params
        .filter(|it| !it.is(Flags::OPTIONAL | Flags::REST | Flags::RECEIVER))
        .count();
    let args = &program.facts(inlining.file)[inlining.call].args;
    args.len() < required && !args.iter().any(|arg| arg.spread)
}

fn has_closure_over_own(program: &Program, inlining: &Inlining, body: &Node) -> bool {
    let (function, facts) = (inlining.function, program.facts(inlining.function.file));
    let closures: Vec<_> = body
        .own()
        .filter(|node| node.form == Form::Function)
        .collect();
    let mut inside = facts
        .ref_ids()
        .filter(|&id| closures.iter().any(|it| it.span.covers(facts[id].span)));
    inside.any(|id| {
        let found = program.find(RefRef::new(function.file, id)).decls;
        found
            .iter()
            .any(|(decl, _)| program.owner(*decl) == Some(function))
    })
}

/// Before Python 3.12, a field can't hold its string's quote, a backslash or a line break.
fn is_fit(code: &str, quote: char) -> bool {
    !code.contains([quote, '\\', '\n', '#']) && !code.starts_with('{')
}

fn quote_of(program: &Program, file: FileId, string: &Node) -> char {
    text(program, file, string.span)
        .chars()
        .last()
        .unwrap_or('"')
}

fn fits_in(program: &Program, inlining: &Inlining, string: &Node) -> bool {
    let (home, definition) = (inlining.function.file, inlining.definition);
    let quote = quote_of(program, inlining.file, string);
    let is_moved = |node: &&Node| {
        matches!(
            node.form,
            Form::Return | Form::Parameter { has_default: true }
        )
    };
    let mut moved = definition
        .all()
        .filter(is_moved)
        .filter_map(|node| node.children.first());
    let args = &program.facts(inlining.file)[inlining.call].args;
    moved.all(|node| {
        is_fit(text(program, home, node.span), quote) && node.all().all(|it| it.binds != FORMATTED)
    }) && !args
        .iter()
        .any(|arg| text(program, inlining.file, arg.span).contains('{'))
}

/// Changes an argument's quotes if its parameter is used in an f-string that has the same.
pub fn fit_into_strings(
    program: &Program,
    to: DeclRef,
    file: FileId,
    node: &Node,
    value: Operand,
) -> Result<Operand, Refusal> {
    let (own, written) = (program.decl(to), value.code.text());
    let function = program.owner(to).filter(|_| own.kind == Kind::Parameter);
    let (Some(function), false) = (function, is_fit(&written, '"') && is_fit(&written, '\''))
    else {
        return Ok(value);
    };
    let Some(root) = Builder::parse(&program.file(to.file).text) else {
        return Ok(value);
    };
    let extent = program.decl(function).extent;
    let uses_it = |string: &&Node| {
        string.all().any(|it| {
            matches!(it.form, Form::Name(_)) && text(program, to.file, it.span) == own.name
        })
    };
    let strings = root
        .all()
        .filter(|it| it.binds == FORMATTED && extent.covers(it.span))
        .filter(uses_it);
    let quotes: Vec<_> = strings
        .map(|string| quote_of(program, to.file, string))
        .collect();
    let fits = |code: &str| quotes.iter().all(|&quote| is_fit(code, quote));
    if fits(&written) {
        return Ok(value);
    }
    let (from, into) = if written.contains('"') {
        ('"', '\'')
    } else {
        ('\'', '"')
    };
    let swapped = written.replace(from, &into.to_string());
    if written.contains(into) || !fits(&swapped) {
        let reason = format!(
            "this argument can't be written inside the f-string that uses `{}`",
            own.name
        );
        return Err(program.blocked(
            file,
            node.span.start,
            reason,
            "Move it to a variable first.",
        ));
    }
    Ok(Operand {
        code: swapped.into(),
        ..value
    })
}
