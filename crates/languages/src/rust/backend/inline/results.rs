//! Whether the body's value has the function's result type without being told.

use super::*;
use crate::rust::backend::typing::Typer;

/// Functions whose result is whatever their context asks for.
const INFERRED: &str = "collect into try_into parse sum product default from_iter from_str unzip transmute borrow as_ref";

/// Whether an expression may take its type from where its value goes.
pub fn is_inferred(at: &Parsed, value: Syntax) -> bool {
    let is_open = |one: Syntax| one.child_count() == 0 && is_listed(INFERRED, at.source(one));
    let names_type = || {
        typing::callee(at, value).is_some_and(|decl| {
            at.program.sources.in_repository(decl.file)
                && at.program.decl(decl).type_params.is_empty()
        })
    };
    value.kind().ends_with("identifier") || (descendants(value).any(is_open) && !names_type())
}

impl<'a> Site<'a> {
    /// The type that the place of the call declares for it.
    fn expected(&self, place: Syntax) -> Option<Ty> {
        let (at, parent) = (self.at, place.parent()?);
        match parent.kind() {
            _ if is_returned(place) => {
                Some(written(at, field(function_of(place)?, "return_type")?))
            }
            "let_declaration" => Some(written(at, field(parent, "type")?)),
            "arguments" => inference::expected(at, place),
            "assignment_expression" => Some(Typer::new(at, false).of(field(parent, "left")?)),
            _ => None,
        }
    }

    pub(super) fn keeps_type(&self, exits: &Exits) -> bool {
        let (home, result) = (self.home, &exits.result);
        // Inference from later uses would count the very `return` that is going.
        let is_exact = |&(value, is_tried): &(Syntax, bool)| {
            let own = Typer::new(home, false).of(value);
            let is_plain = result.is("bool") && !is_inferred(home, value);
            is_plain || if is_tried { own.argument(0) } else { own }.equals(result)
        };
        let may_coerce =
            result.any(&|one| matches!(one, Ty::Ref(..) | Ty::Opaque(..) | Ty::Unknown));
        result.is_unit()
            || self
                .expected(exits.place)
                .is_some_and(|own| own.equals(result))
            || exits.values.iter().all(is_exact)
            || (!may_coerce && exits.values.iter().any(is_exact))
    }

    /// Where a getter lends a place whose field or method is then taken, that place.
    pub(super) fn lent_place(&self, value: Syntax<'a>, exits: &Exits) -> Option<Syntax<'a>> {
        let lent = field(value, "value")
            .filter(|&one| value.kind() == "reference_expression" && is_place(one))?;
        let is_same = typing::of(self.home, lent)
            .referent()
            .equals(exits.result.referent());
        let is_read = exits.place.parent()?.kind() == "field_expression"
            && receivers::is_projected(self.at, exits.place);
        (is_same && is_read).then_some(lent)
    }
}
