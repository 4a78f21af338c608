//! Python's reasons not to inline a call, and what an expression needs to stand in an f-string.

use recut_index::facts::Flags;
use recut_index::syntax::{Access, Form, Inlining, Limits, Node, Operand, Tags, Tree};
use recut_index::{DeclRef, Value};
use recut_model::Refusal;

use super::extract::{cleans_up, makes_finalised};
use super::{has_mangled_name, is_in_class_body};
use crate::paths;
use crate::python::notes::Notes;

pub fn limits(inlining: &Inlining) -> Result<Limits, Refusal> {
    let Inlining {
        home,
        caller,
        body,
        path,
        ..
    } = *inlining;
    if let Some(reason) = in_body(inlining) {
        return Err(home.blocked(inlining.definition.span, reason));
    } else if let Some(reason) = at_call(inlining) {
        let next = "Give this call a statement of its own first, or keep the function.";
        return Err(caller.blocked(inlining.call.span, reason).next(next));
    }
    let returns = body
        .own()
        .filter(|it| it.form == Form::Return)
        .filter_map(Node::value);
    let defaults = inlining
        .definition
        .parameters()
        .iter()
        .filter_map(Node::default);
    let moved: Vec<_> = returns.chain(defaults).collect();
    let fits = |string: &Node| {
        moved.iter().all(|it| {
            is_fit(home.text(it.span), quote_of(caller, string))
                && !it.all().any(|it| it.is(Tags::INTERPOLATED))
        }) && !inlining
            .call
            .args
            .iter()
            .any(|it| caller.text(it.span).contains('{'))
    };
    let needs_variables = path.iter().any(|it| it.is(Tags::INTERPOLATED) && !fits(it));
    Ok(Limits {
        needs_variables,
        ..Limits::default()
    })
}

fn in_body(inlining: &Inlining) -> Option<&'static str> {
    let Inlining {
        home,
        body,
        function,
        ..
    } = *inlining;
    let notes = Notes::of(home.program, home.file);
    let has = |tags| body.all().any(|it| it.is(tags));
    let is_plain = |path: &str| {
        matches!(path, "staticmethod" | "typing.final")
            || (path == "classmethod" && is_called_on_class(inlining))
    };
    let assigns = |it: &Node| matches!(it.form, Form::Name(Access::Write));
    Some(
        if !notes
            .decorators_of(function.id)
            .all(|it| is_plain(&it.path))
        {
            "its decorator may change what a call does"
        } else if inlining.definition.is(Tags::ASYNC) {
            "a call of an async function doesn't run its body as statements do"
        } else if has(Tags::SHARING) {
            "its `global` or `nonlocal` would hold for the whole caller"
        } else if has(Tags::CLASS) {
            "the body defines a class, which would become the caller's"
        } else if body
            .all()
            .any(|it| it.is(Tags::IMPORT) && !can_move_import(inlining, it))
        {
            "an import in the body would clash with a name of the caller's, or start from another package"
        } else if body.all().any(|it| it.form == Form::This) {
            "`super()` would mean something else in the caller"
        } else if notes.echoes.iter().any(|it| body.span.covers(it.text)) {
            "an f-string in the body prints its own source"
        } else if body.statements().len() == 1
            && body
                .all()
                .any(|it| it.binds == 0 && it.children.last().is_some_and(assigns))
        {
            "a `:=` in the body would assign the caller's variable"
        } else if body.own().any(|it| is_released_on_return(inlining, it)) {
            "the body keeps a file or another object that is released when the function returns"
        } else if body.form == Form::Plain && body.children.len() > 1 {
            "its statements share the line of its `def`"
        } else {
            return None;
        },
    )
}

/// Whether a statement puts an object that cleans up in a variable that is neither closed nor returned.
fn is_released_on_return(inlining: &Inlining, statement: &Node) -> bool {
    let home = inlining.home;
    let variable = statement.target().and_then(|it| home.variable(it));
    let Some((value, (variable, _))) = statement.value().zip(variable) else {
        return false;
    };
    let is_it = |node: &Node| home.variable(node).is_some_and(|it| it.0 == variable);
    let disposes = |node: &Node| {
        (node.form == Form::Return
            || (node.form == Form::Load && home.last_name(node) == Some("close")))
            && node.children.iter().any(is_it)
    };
    let opens = value.form == Form::Call && home.last_name(value) == Some("open");
    (opens || cleans_up(home, value, variable)) && !inlining.body.own().any(disposes)
}

/// A class method's `cls` is then what stands before the dot.
fn is_called_on_class(inlining: &Inlining) -> bool {
    let caller = inlining.caller;
    let object = inlining
        .path
        .last()
        .and_then(|it| it.callee()?.children.first());
    let named = object.and_then(|it| caller.reference_at(it.span.start).filter(|_| it.is_name()));
    let values = named.map(|it| caller.program.type_of(&caller.program.find(it)));
    values.is_some_and(|it| matches!(it.values(), [Value::Type(_)]))
}

fn at_call(inlining: &Inlining) -> Option<&'static str> {
    let Inlining {
        home,
        caller,
        body,
        path,
        call,
        function,
        ..
    } = *inlining;
    let notes = |tree: &Tree| Notes::of(home.program, tree.file);
    let class = |tree: &Tree, at| {
        notes(tree)
            .class_at(at)
            .map(|(_, id)| DeclRef::new(tree.file, id))
    };
    let end = path
        .get(path.iter().rposition(|it| it.form == Form::Block)? + 1)?
        .span
        .end;
    let scope = &path[path
        .iter()
        .rposition(|it| it.form == Form::Function)
        .unwrap_or(0)..];
    let is_own = |it: &Node| {
        home.variable(it)
            .is_some_and(|(decl, _)| home.program.owner(decl) == Some(function))
    };
    let mut captured = body
        .own()
        .filter(|it| it.form == Form::Function)
        .flat_map(Node::all);
    let params = home
        .decl(function)
        .params
        .iter()
        .map(|&id| home.decl(function.with(id)));
    let required = params.filter(|it| !it.is(Flags::OPTIONAL | Flags::REST | Flags::RECEIVER));
    let is_temporary = |it: &Node| {
        let mut given = call.args.iter().filter(|arg| arg.span.end == it.span.end);
        given.any(|arg| makes_finalised(caller, it, &caller.program.eval(caller.file, arg.value)))
    };
    Some(if path.last()?.children.iter().skip(1).any(is_temporary) {
        "an argument cleans up when it is freed, which would no longer be when the function returns"
    } else if is_in_class_body(path) {
        "this call is in a class's body, where the function's variables would become attributes"
    } else if has_mangled_name(home, body.span)
        && class(home, body.span.start) != class(caller, call.span.start)
    {
        "the body has a private name, which means something else outside its class"
    } else if caller.source().text[end as usize..]
        .trim_start_matches(' ')
        .starts_with(';')
    {
        "another statement follows this call on its line"
    } else if scope.iter().any(|it| it.is_loop()) && captured.any(is_own) {
        "the closures that each turn of this loop makes would share one variable"
    } else if scope[0]
        .children
        .iter()
        .flat_map(Node::own)
        .any(|it| matches!(it.form, Form::Unmodelled(_)))
    {
        "the caller reaches its variables by name, and would see the function's"
    } else if notes(caller)
        .echoes
        .iter()
        .any(|it| it.text.covers(call.span))
    {
        "this f-string prints the call's source"
    } else if call.args.len() < required.count() && !call.args.iter().any(|it| it.spread) {
        "this call leaves out an argument that has no default"
    } else {
        return None;
    })
}

/// An imported name can't be numbered as other variables are, so it must be free in the caller.
fn can_move_import(inlining: &Inlining, import: &Node) -> bool {
    let Inlining { home, caller, .. } = *inlining;
    let Some(function) = inlining.path.iter().rfind(|it| it.form == Form::Function) else {
        return false;
    };
    let folder = |tree: &Tree| paths::folder(home.program.path(tree.file));
    let mut imports = home.source().facts.imports.iter();
    let is_relative =
        imports.any(|it| import.span.covers(it.span) && it.specifier.starts_with('.'));
    // The caller may make the very same import itself, and bind the name in no other way.
    let twins = || {
        function
            .all()
            .filter(|it| caller.quote(it.span) == home.quote(import.span))
    };
    let is_free = |name: &str| {
        let facts = &caller.source().facts;
        let own = facts
            .named(name)
            .iter()
            .map(|&id| facts[id].span)
            .filter(|&at| function.span.covers(at));
        match own.collect::<Vec<_>>()[..] {
            [] => !caller.is_mentioned(name, function.span),
            ref all => all
                .iter()
                .all(|&at| twins().any(|twin| twin.span.covers(at))),
        }
    };
    let mut names = import
        .children
        .iter()
        .filter(|it| it.is_name())
        .map(|it| home.text(it.span));
    (!is_relative || folder(home) == folder(caller)) && names.all(is_free)
}

/// Before Python 3.12, a field can't hold its string's quote, a backslash or a line break.
fn is_fit(code: &str, quote: char) -> bool {
    !code.contains([quote, '\\', '\n', '#']) && !code.starts_with('{')
}

fn quote_of(tree: &Tree, string: &Node) -> char {
    tree.text(string.span).chars().last().unwrap_or('"')
}

/// An expression for a place, with other quotes if that is in an f-string which has the same.
pub fn fit_into_strings((tree, place): (&Tree, &Node), value: Operand) -> Option<Operand> {
    let (path, written) = (tree.path_to(place.span), value.code.text());
    let strings = || path.iter().filter(|it| it.is(Tags::INTERPOLATED));
    let fits = |code: &str| strings().all(|it| is_fit(code, quote_of(tree, it)));
    let mut echoes = Notes::of(tree.program, tree.file).echoes.iter();
    if fits(&written) {
        return (!echoes.any(|it| it.text.covers(place.span))).then_some(value);
    }
    let (from, into) = if written.contains('"') {
        ("\"", "'")
    } else {
        ("'", "\"")
    };
    let swapped = written.replace(from, into);
    (!written.contains(into) && fits(&swapped)).then(|| Operand {
        code: swapped.into(),
        ..value
    })
}
