//! What Go asks of a signature change beyond the common rules.

use recut_index::facts::{CallId, Flags, Kind};
use recut_index::syntax::{NewParameter, SignatureChange};
use recut_index::{DeclRef, FileId, Program};
use recut_model::{Refusal, Span, Status};

use super::tree::names_in;
use super::{parse, require, types};
use crate::go::names;
use crate::parsed::{Parsed, descendants, enclosing, field, has_word, parts_in};
use crate::syntax::span;

pub fn check(
    program: &Program,
    function: DeclRef,
    calls: &[(FileId, CallId)],
    change: &SignatureChange,
) -> Result<(), Refusal> {
    let (home, own) = (require(program, function.file)?, program.decl(function));
    let refuse = |reason: &str| Err(home.blocked(own.span, reason, "Keep the signature."));
    let params: Vec<_> = own
        .params
        .iter()
        .map(|&id| program.decl(function.with(id)))
        .collect();
    let is_variadic = params.last().is_some_and(|last| last.is(Flags::REST));
    let is_entry = program.path(function.file).ends_with("_test.go")
        && ["Test", "Benchmark", "Fuzz", "Example"]
            .iter()
            .any(|start| own.name.starts_with(start));
    if own.kind == Kind::Function && (is_entry || own.name == "main" || own.name == "init") {
        return refuse("Go calls this function itself, with the signature that it has");
    }
    match *change {
        SignatureChange::Add(_, Some(index)) if is_variadic && index == params.len() => {
            return refuse("a variadic parameter must come last");
        }
        SignatureChange::Remove(index) if index < params.len() => {
            let text = params[index].extent.of(home.text);
            let mut generics = own
                .type_params
                .iter()
                .map(|&id| program.decl(function.with(id)));
            if generics.any(|one| has_word(text, &one.name)) {
                return refuse("calls infer a type argument from this parameter");
            }
        }
        _ => {}
    }
    for &(file, id) in calls {
        let (at, call) = (require(program, file)?, &program.facts(file)[id]);
        let callee = field(at.at(call.span), "function");
        let receiver = callee.and_then(|callee| field(callee, "operand"));
        let is_lone_call =
            matches!(&call.args[..], [only] if at.at(only.span).kind() == "call_expression");
        let reason = if receiver.is_some_and(|one| types::written(&at, one).is_some()) {
            "this call passes the receiver as its first argument"
        } else if is_lone_call && params.len() > 1 {
            "one call's results fill several parameters here"
        } else {
            if let SignatureChange::Add(
                NewParameter {
                    value: Some(value), ..
                },
                _,
            ) = change
            {
                require_known(&at, value, "var _ = ", call.span)?;
            }
            continue;
        };
        return Err(at.blocked(call.span, reason, "Write the call out first."));
    }
    Ok(())
}

/// Refuses text that doesn't parse after `prefix`, or has a name that means nothing at `place`.
fn require_known(at: &Parsed, text: &str, prefix: &str, place: Span) -> Result<(), Refusal> {
    let source = format!("{prefix}{text}\n");
    let tree = parse(&source).ok_or_else(|| {
        Refusal::new(
            Status::InvalidArgs,
            format!("`{text}` isn't Go"),
            "Mend it, then try again.",
        )
    })?;
    let facts = at.program.facts(at.file);
    let is_local = |name: &str| {
        facts.named(name).iter().any(|&id| {
            let scope = enclosing(
                at.at(facts[id].extent),
                &[
                    "statement_list",
                    "function_declaration",
                    "method_declaration",
                    "func_literal",
                ],
            );
            facts[id].visible_from <= place.start
                && scope.is_some_and(|one| span(one).covers(place))
        })
    };
    for node in descendants(tree.root_node()).filter(|one| one.start_byte() >= prefix.len()) {
        let name = span(node).of(&source);
        let is_name = matches!(
            node.kind(),
            "identifier" | "package_identifier" | "type_identifier"
        );
        let is_part = source[..node.start_byte()].ends_with('.')
            || source[node.end_byte()..].starts_with(':')
            || (node.kind() == "identifier"
                && enclosing(node, &["func_literal", "parameter_list"]).is_some());
        if is_name
            && !is_part
            && !is_local(name)
            && !names::top_level(at.program, at.file, name).exists()
        {
            let reason = format!("`{name}` means nothing in {}", at.program.path(at.file));
            return Err(at.blocked(place, reason, "Import or declare it there first."));
        }
    }
    Ok(())
}

pub fn new_parameter(
    program: &Program,
    function: DeclRef,
    new: &NewParameter,
) -> Result<String, Refusal> {
    let invalid = |reason: String, next: &str| Refusal::new(Status::InvalidArgs, reason, next);
    if new.default.is_some() && new.value.is_none() {
        return Err(invalid(
            "Go has no default values".to_owned(),
            "Give a `value` for existing calls.",
        ));
    }
    let untyped = || {
        invalid(
            format!("`{}` needs a type in Go", new.name),
            "Give its `type`.",
        )
    };
    let declared = new.declared_type.ok_or_else(untyped)?;
    let (at, own) = (require(program, function.file)?, program.decl(function));
    let node = at.at(own.extent);
    require_known(&at, declared, "var _ ", Span::at(own.extent.end))?;
    let is_hidden = |one: &tree_sitter::Node| {
        matches!(
            one.kind(),
            "identifier" | "package_identifier" | "type_identifier"
        ) && at.source(*one) == new.name
    };
    let declared_here = names_in(node, "receiver")
        .into_iter()
        .chain(names_in(node, "result"));
    let mut names = declared_here.chain(field(node, "body").into_iter().flat_map(descendants));
    if let Some(other) = names.find(is_hidden) {
        let reason = format!("`{}` already means something in the function", new.name);
        let refusal = Refusal::new(Status::Conflict, reason, "Choose another name.");
        return Err(refusal.at(program.place(
            at.file,
            span(other).start,
            "the other use of the name",
        )));
    }
    // A list names all of its parameters or none.
    let is_nameless =
        !parts_in(node, "parameters").is_empty() && names_in(node, "parameters").is_empty();
    Ok(match is_nameless {
        true => declared.to_owned(),
        false => format!("{} {declared}", new.name),
    })
}
