//! The conversions that passing and returning imply, which inlining must write out.

use recut_index::facts::Kind;
use recut_index::syntax::{ATOM, Node, Operand};
use recut_index::{DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use super::types::{self, Ty};
use super::{FUNCTIONS, is_hidden, open, require, typing};
use crate::parsed::{Parsed, contains, enclosing, field, parts, parts_in};

const KEEP: &str = "Keep the function.";

/// A parameter's type, or a function's result.
pub fn wanted(program: &Program, to: DeclRef) -> Option<Ty> {
    let (home, own) = (open(program, to.file)?, program.decl(to));
    let declaration = home.at(own.extent);
    if own.kind == Kind::Parameter {
        let kinds = ["parameter_declaration", "variadic_parameter_declaration"];
        return types::parameter(&home, enclosing(declaration, &kinds)?);
    }
    Some(
        match <[Ty; 1]>::try_from(types::results(&home, declaration)?) {
            Ok([only]) => only,
            Err(all) => Ty::Tuple(all),
        },
    )
}

/// The type that whatever stands at `node` is converted to.
fn expected(at: &Parsed, node: Syntax) -> Option<Ty> {
    let (parent, holder) = (node.parent()?, node.parent()?.parent()?);
    let position = parts(parent).iter().position(|one| *one == node)?;
    match (parent.kind(), holder.kind()) {
        ("argument_list", _) => match typing::of(at, field(holder, "function")?)? {
            Ty::Func {
                params,
                is_variadic,
                ..
            } => match params.last()? {
                Ty::Slice(each) if is_variadic && position + 1 >= params.len() => {
                    Some((**each).clone())
                }
                _ => params.get(position).cloned(),
            },
            _ => None,
        },
        ("expression_list", "return_statement") => types::results(at, enclosing(node, FUNCTIONS)?)?
            .get(position)
            .cloned(),
        ("expression_list", "assignment_statement")
            if at.source_in(holder, "operator") == "="
                && field(holder, "right") == Some(parent) =>
        {
            typing::of(at, *parts_in(holder, "left").get(position)?)
        }
        ("literal_element", "keyed_element") if parent.prev_named_sibling().is_some() => {
            let key = *parts(*parts(holder).first()?).first()?;
            at.decl(key)
                .filter(|&decl| at.program.decl(decl).kind == Kind::Field)
                .and_then(|_| typing::of(at, key))
        }
        _ => None,
    }
}

/// Whether the place converts a value as `to` did, or can't tell whether it was converted.
pub fn is_implied(
    program: &Program,
    to: DeclRef,
    value: (FileId, Span),
    place: (FileId, Span),
) -> Option<bool> {
    let (from, at, wanted) = (
        open(program, value.0)?,
        open(program, place.0)?,
        wanted(program, to)?,
    );
    let (node, given) = (at.at(place.1), typing::of(&from, from.at(value.1)));
    // A result is converted again on its way out, and that needs the parameter's type.
    if program.decl(to).kind == Kind::Parameter
        && node.parent()?.parent()?.kind() == "return_statement"
    {
        return None;
    }
    let there = expected(&at, node).filter(|own| !own.is_generic(program));
    // An interface only carries a value, which is the same in the next one.
    let is_carried = wanted.is_interface(program)
        && given
            .as_ref()
            .is_some_and(|own| !matches!(own, Ty::Untyped(_)));
    Some(
        there.as_ref() == Some(&wanted)
            || (is_carried && there.is_some_and(|own| own.is_interface(program))),
    )
}

/// Writes out the conversion that passing or returning a value implies.
pub fn convert(
    program: &Program,
    to: DeclRef,
    file: FileId,
    node: &Node,
    value: Operand,
) -> Result<Operand, Refusal> {
    let (home, at, own) = (
        require(program, to.file)?,
        require(program, file)?,
        program.decl(to),
    );
    let declaration = home.at(own.extent);
    let wanted = wanted(program, to);
    if matches!(wanted, Some(Ty::Tuple(_))) {
        return Ok(value);
    }
    let given = typing::of(&at, at.at(node.span));
    // Beside `2.0`, an untyped `5` would become a float.
    let may_widen = own.kind == Kind::Parameter
        && matches!(given, Some(Ty::Untyped("int" | "rune")))
        && enclosing(declaration, FUNCTIONS)
            .is_some_and(|one| contains(one, &["float_literal", "rune_literal"]));
    if wanted.is_some() && given.map(Ty::defaulted) == wanted && !may_widen {
        return Ok(value);
    }
    let spelled = wanted
        .and_then(|wanted| wanted.spell(&at))
        .filter(|text| !is_hidden(&at, node.span, text));
    let reason = "this value needs a conversion to a type that can't be named here";
    let spelled = spelled.ok_or_else(|| at.blocked(node.span, reason, KEEP))?;
    let needs_brackets = spelled.starts_with(['*', '<']) || spelled.contains("func(");
    let spelled = if needs_brackets {
        format!("({spelled})")
    } else {
        spelled
    };
    Ok(Operand {
        code: code![spelled, "(", value.code, ")"],
        binds: ATOM,
    })
}
