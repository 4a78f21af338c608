//! Binds the arguments that cannot stand in for their parameters.

use recut_index::syntax::Operand;

use crate::rust::backend::inline::*;

impl<'a> Site<'a> {
    /// The `let` that evaluates an argument and converts it as the call did.
    pub fn bind(&self, one: &Passed, name: &str) -> Result<Code, Refusal> {
        let (at, given) = (self.at, typing::of(self.at, one.argument));
        self.require_temporaries_last(one)?;
        let value = self.operand(one.argument);
        let value = match (&one.wanted, &given) {
            _ if !one.is_object
                || (given.equals(&one.wanted) && !matches!(given, Ty::Ref(true, ..))) =>
            {
                value.code
            }
            (Ty::Ref(..), Ty::Ref(..)) if given.referent().equals(one.wanted.referent()) => {
                value.code
            }
            (Ty::Ref(is_mutable, ..), _) if given.equals(one.wanted.referent()) => code![
                if *is_mutable { "&mut " } else { "&" },
                Operand::bracketed(value, UNARY)
            ],
            (_, Ty::Ref(.., to)) if to.equals(&one.wanted) => {
                code!["*", Operand::bracketed(value, UNARY)]
            }
            // The annotation dereferences it as far as the call did.
            (Ty::Ref(false, ..), _) => {
                let value = code!["&", Operand::bracketed(value, UNARY)];
                return Ok(code![
                    "let ",
                    name,
                    ": ",
                    self.spell(&one.wanted)?,
                    " = ",
                    value,
                    ";"
                ]);
            }
            // A variable that isn't declared `mut` must hold a reference already.
            (Ty::Ref(true, ..), _) if let Some(variable) = at.variable(one.argument) => {
                let borrow = if crate::rust::backend::is_mutable(at, variable) {
                    "&mut "
                } else {
                    "&mut *"
                };
                return Ok(code![
                    "let ",
                    name,
                    ": ",
                    self.spell(&one.wanted)?,
                    " = ",
                    borrow,
                    value.code,
                    ";"
                ]);
            }
            _ => return Err(self.refuse("it isn't known how this call borrows its receiver")),
        };
        let is_same =
            (given.equals(&one.wanted) || one.is_object) && !matches!(given, Ty::Ref(true, ..));
        let annotation = if is_same {
            String::new()
        } else {
            format!(": {}", self.spell(&one.wanted)?)
        };
        let is_mutable =
            has_child(one.parameter, "mutable_specifier") && !has_child(one.parameter, "&");
        Ok(code![
            if is_mutable { "let mut " } else { "let " },
            name,
            annotation,
            " = ",
            value,
            ";"
        ])
    }

    fn require_temporaries_last(&self, one: &Passed) -> Result<(), Refusal> {
        let (at, program) = (self.at, self.at.program);
        let calls: Vec<_> = descendants(one.argument)
            .filter(|inner| inner.kind() == "call_expression")
            .collect();
        let is_temporary = |call: &Syntax| {
            let (top, own) = (receivers::lent(one.argument), typing::of(at, *call));
            let is_lent = call.parent().is_some_and(|outer| {
                is_listed(
                    "reference_expression field_expression index_expression",
                    outer.kind(),
                )
            });
            let may_outlive = match *call == top {
                true => {
                    (top != one.argument || one.is_object) && self.result().borrows(program, false)
                }
                false => {
                    is_lent
                        && (top.kind() != "call_expression"
                            || typing::of(at, top).borrows(program, false))
                }
            };
            may_outlive && !matches!(own, Ty::Ref(..)) && !own.is(SCALARS)
        };
        if drops::makes_guard(at, one.argument)
            || (one.wanted.borrows(program, false) && calls.iter().any(is_temporary))
        {
            return Err(
                self.refuse("a temporary in this call's arguments would be dropped too soon")
            );
        }
        Ok(())
    }
}
