//! The conversions that passing and returning imply, which inlining must write out.

use recut_index::facts::Flags;
use recut_index::facts::Kind;
use recut_index::syntax::{ATOM, Node, Operand, Tree};
use recut_index::{DeclRef, FileId, Program};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use super::parsed;
use super::types::{self, Ty};
use super::{FUNCTIONS, is_hidden, open, typing};
use crate::parsed::{Parsed, contains, enclosing, field, parts, parts_in};

/// The type of a parameter or a variable, or a function's result.
pub fn wanted(program: &Program, to: DeclRef) -> Option<Ty> {
    let (home, own) = (open(program, to.file)?, program.decl(to));
    let declaration = home.at(own.extent);
    if !own.kind.is_function() && own.kind != Kind::Parameter {
        return typing::of(&home, home.at(own.span));
    } else if own.kind == Kind::Parameter {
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
fn is_implied(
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
    if !program.decl(to).kind.is_function() && node.parent()?.parent()?.kind() == "return_statement"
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

/// Writes out the conversion that passing, assigning or returning a value implies.
pub fn convert(
    to: DeclRef,
    (tree, node): (&Tree, &Node),
    place: Option<(&Tree, &Node)>,
    value: Operand,
) -> Result<Operand, Refusal> {
    let (program, at, own) = (tree.program, &parsed(tree)?, tree.decl(to));
    let (wanted, given) = (wanted(program, to), typing::of(at, at.at(node.span)));
    let mut is_operand = false;
    if let Some((home, used)) = place {
        let home = &parsed(home)?;
        is_operand = home.at(used.span).parent().is_some_and(|it| {
            it.kind().ends_with("ary_expression") || it.kind() == "parenthesized_expression"
        });
        if own.kind != Kind::Other("constant")
            && super::constants::may_not_compile(home, home.at(used.span), at, at.at(node.span))
        {
            return Err(tree.blocked(
                node.span,
                "with a constant in the place of a variable, the compiler might reject the code",
            ));
        } else if is_implied(program, to, (at.file, node.span), (home.file, used.span))
            == Some(true)
        {
            return Ok(value);
        }
    }
    // Beside `2.0`, an untyped `5` would become a float.
    let has_fraction = |home: Parsed| {
        enclosing(home.at(own.extent), FUNCTIONS)
            .is_some_and(|it| contains(it, &["float_literal", "rune_literal"]))
    };
    let may_widen = !own.kind.is_function()
        && matches!(given, Some(Ty::Untyped("int" | "rune")))
        && open(program, to.file).is_some_and(has_fraction);
    // Arithmetic on untyped constants is exact, and on a variable it is rounded.
    let is_exact =
        own.kind != Kind::Other("constant") && matches!(given, Some(Ty::Untyped("float64")));
    // What has a variable's type only because that was inferred from it has it anywhere.
    let is_inferred = own.kind == Kind::Variable
        && !own.is(Flags::TYPED)
        && !matches!(given, Some(Ty::Untyped(_)));
    let is_bare_constant = own.kind == Kind::Other("constant") && tree.annotation(to).is_none();
    if is_inferred
        || is_bare_constant
        || matches!(wanted, Some(Ty::Tuple(_) | Ty::Untyped(_)))
        || (wanted.is_some()
            && given.map(Ty::defaulted) == wanted
            && !may_widen
            && !(is_exact && is_operand))
    {
        return Ok(value);
    }
    // An argument or a result lands in the caller, and a variable's value at its use.
    let is_variable = !own.kind.is_function() && own.kind != Kind::Parameter;
    let (lands_in, landing) = place.filter(|_| is_variable).unwrap_or((tree, node));
    let there = &parsed(lands_in)?;
    let spelled = wanted
        .and_then(|it| it.spell(there))
        .filter(|text| !is_hidden(there, landing.span, text));
    let spelled = spelled.ok_or_else(|| {
        tree.blocked(
            node.span,
            "this value needs a conversion to a type that can't be named here",
        )
    })?;
    let binds = if spelled.starts_with(['*', '<']) || spelled.contains("func(") {
        0
    } else {
        ATOM
    };
    Ok(Operand::atom(
        Operand::new(spelled, binds)
            .bracketed(ATOM)
            .called([value.code]),
    ))
}
