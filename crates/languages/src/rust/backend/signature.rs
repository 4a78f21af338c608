//! What Rust asks of a signature change beyond the common rules.

use recut_index::facts::{CallId, Flags};
use recut_index::syntax::{NewParameter, SignatureChange};
use recut_index::{DeclRef, FileId, Program};
use recut_model::{Refusal, Span, Status};
use tree_sitter::Node;

use super::modes::{self, Mode};
use super::types::{Ty, written};
use super::typing::Typer;
use super::{attributes_of, drops, require};
use crate::parsed::{Parsed, field, has_word, parts, parts_in};
use crate::syntax;

pub fn check(
    program: &Program,
    function: DeclRef,
    calls: &[(FileId, CallId)],
    change: &SignatureChange,
) -> Result<(), Refusal> {
    let (home, own) = (require(program, function.file)?, program.decl(function));
    let item = home.at(own.extent);
    let all = own.params.iter().map(|&id| program.decl(function.with(id)));
    let params: Vec<_> = all
        .filter(|one| !one.is(Flags::RECEIVER))
        .map(|one| home.at(one.extent))
        .collect();
    let types: Vec<_> = params
        .iter()
        .map(|&one| field(one, "type").map_or(Ty::Unknown, |declared| written(&home, declared)))
        .collect();
    let is_loud = |position: &usize| {
        types
            .get(*position)
            .is_some_and(|one| !drops::is_silent(program, one))
    };
    let lends_self = parts_in(item, "parameters")
        .first()
        .is_some_and(|&one| one.kind() == "self_parameter" && home.source(one).starts_with('&'));
    let result =
        field(item, "return_type").filter(|&one| !home.source(one).ends_with("fmt::Result"));
    let is_elided = !lends_self
        && result.is_some_and(|one| {
            written(&home, one).borrows(program, true)
                && (home.source(one).contains(['&', '\'']) || !written(&home, one).has_holes())
        });
    let is_fixed = attributes_of(&home, item).iter().any(|one| {
        one.contains("test]") || one.contains("proc_macro") || one.contains("no_mangle")
    });
    let reason = match *change {
        _ if is_fixed || own.name == "main" || own.is(crate::rust::notes::FOREIGN) => {
            Some("something outside the repository's code fixes this signature")
        }
        SignatureChange::Add(ref new, _)
            if is_elided
                && new.declared_type.is_some_and(|text| {
                    text.contains(['&', '\'']) && !text.contains("'static")
                }) =>
        {
            Some("with a second reference, the result's lifetime would have to be written")
        }
        SignatureChange::Remove(index) if index < params.len() => {
            if is_inferred_from(&home, item, params[index]) {
                Some("calls may infer a type or a lifetime from this parameter")
            } else if is_elided && types[index].borrows(program, true) {
                Some("the result borrows from this parameter")
            } else {
                is_loud(&index)
                    .then_some("the function drops this argument, which might be noticed")
            }
        }
        SignatureChange::Reorder(order) => {
            let loud: Vec<_> = order.iter().filter(|old| is_loud(old)).collect();
            (!loud.is_sorted()).then_some(
                "the parameters would be dropped in another order, which might be noticed",
            )
        }
        _ => None,
    };
    if let Some(reason) = reason {
        return Err(home.blocked(own.span, reason, "Keep the signature."));
    }
    let counts = (params.len(), own.params.len());
    calls
        .iter()
        .try_for_each(|&call| check_call(program, call, counts, change))
}

fn is_inferred_from(home: &Parsed, item: Node, parameter: Node) -> bool {
    let text = home.source_in(parameter, "type");
    let mut generics = parts_in(item, "type_parameters")
        .into_iter()
        .chain(parts_in(
            item.parent().and_then(|list| list.parent()).unwrap_or(item),
            "type_parameters",
        ));
    generics.any(|one| {
        has_word(
            text,
            home.source(field(one, "name").unwrap_or(one))
                .trim_start_matches('\''),
        )
    }) || has_word(text, "Self")
}

/// The counts are of the parameters without a receiver, and with it.
fn check_call(
    program: &Program,
    (file, id): (FileId, CallId),
    (least, most): (usize, usize),
    change: &SignatureChange,
) -> Result<(), Refusal> {
    let (at, call) = (require(program, file)?, &program.facts(file)[id]);
    let arguments: Vec<_> = call.args.iter().map(|one| one.span).collect();
    let skipped = arguments
        .len()
        .checked_sub(least)
        .filter(|&extra| least + extra <= most);
    let reason = skipped.map_or(
        Some("these arguments don't match the parameters one to one"),
        |skipped| in_call(&at, &arguments[skipped..], change),
    );
    reason.map_or(Ok(()), |reason| {
        Err(at.blocked(call.span, reason, "Simplify the call first."))
    })
}

fn in_call(at: &Parsed, arguments: &[Span], change: &SignatureChange) -> Option<&'static str> {
    let variables = |argument: Span| {
        at.mentions(argument)
            .into_iter()
            .filter(|(_, decl)| at.is_local(*decl))
    };
    match *change {
        SignatureChange::Remove(index) => {
            let is_open = |(_, decl)| {
                Typer::new(at, false)
                    .variable(decl)
                    .is_some_and(|own| own.has_holes() && !matches!(own, Ty::Unknown))
            };
            variables(*arguments.get(index)?)
                .any(is_open)
                .then_some("a variable may get its type from this argument")
        }
        SignatureChange::Reorder(order) => {
            let swapped = order.iter().enumerate().flat_map(|(new, &early)| {
                order[new..]
                    .iter()
                    .filter(move |&&late| late < early)
                    .map(move |&late| (early, late))
            });
            let clash = |(early, late): (usize, usize)| {
                let mut ours = variables(*arguments.get(early)?);
                let theirs: Vec<_> = variables(*arguments.get(late)?).collect();
                let takes = |used: Span| modes::of(at, at.at(used)) != Mode::Read;
                ours.any(|(one, decl)| {
                    theirs
                        .iter()
                        .any(|&(other, same)| same == decl && (takes(one) || takes(other)))
                })
                .then_some(())
            };
            swapped
                .into_iter()
                .find_map(clash)
                .map(|()| "one argument would move or change a variable before another uses it")
        }
        SignatureChange::Add(..) => None,
    }
}

pub fn new_parameter(
    program: &Program,
    function: DeclRef,
    new: &NewParameter,
) -> Result<String, Refusal> {
    let invalid = |reason: String, next: &str| Err(Refusal::new(Status::InvalidArgs, reason, next));
    let Some(declared) = new.declared_type else {
        return invalid(
            format!("`{}` needs a type in Rust", new.name),
            "Give its `type`.",
        );
    };
    if new.default.is_some() && new.value.is_none() {
        return invalid(
            "Rust has no default values".to_owned(),
            "Give a `value` for existing calls.",
        );
    }
    let source = format!("const _: {declared} = {};", new.value.unwrap_or("0"));
    let tree = syntax::parse(crate::rust::grammar(), &source).ok();
    let Some(tree) = tree.filter(|tree| parts(tree.root_node()).len() == 1) else {
        return invalid(
            "the new parameter's type or value isn't Rust".to_owned(),
            "Mend it, then try again.",
        );
    };
    let text = &program.file(function.file).text;
    let heads = crate::parsed::descendants(tree.root_node()).filter(|one| {
        one.kind() == "type_identifier" && !source[..one.start_byte()].ends_with("::")
    });
    let is_known = |name: &&str| {
        has_word(text, name)
            || crate::parsed::is_listed(
                "String Vec Option Result Box Fn FnMut FnOnce Into AsRef Iterator",
                name,
            )
    };
    match heads
        .map(|one| syntax::span(one).of(&source))
        .find(|name| !is_known(name))
    {
        Some(name) => Err(program.blocked(
            function.file,
            program.decl(function).span.start,
            format!("`{name}` means nothing in this file"),
            "Import it first, or give its whole path.",
        )),
        None => Ok(format!("{}: {declared}", new.name)),
    }
}
