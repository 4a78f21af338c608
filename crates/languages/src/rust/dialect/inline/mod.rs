//! Inlines one call. An argument stands in for its parameter only where that keeps its type and
//! its moment of evaluation. The others are bound by typed `let`s, in a block that drops them when
//! the function would have.

mod arguments;
mod obstacles;

use recut_index::facts::{Kind, RefKind};
use recut_index::outline::{ATOM, Expansion, Form, Node, Operand};
use recut_index::{Code, DeclRef, Program, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use crate::parsed::{
    Parsed, ancestors, contains, descendants, enclosing, field, fresh, has_child, has_word,
    is_listed, parts, parts_in,
};
use crate::rust::dialect::modes::{self, Mode};
use crate::rust::dialect::outline::{UNARY, binds, needs};
use crate::rust::dialect::types::{SCALARS, Ty, module_of, written};
use crate::rust::dialect::{
    attributes_of, drops, function_of, inference, is_returned, require, tail, typing,
};
use crate::rust::notes::{Visibility, visibility};
use crate::syntax::span;

const EFFECTS: &[&str] = &[
    "call_expression",
    "macro_invocation",
    "assignment_expression",
    "compound_assignment_expr",
    "try_expression",
    "await_expression",
    "block",
    "return_expression",
];

struct Site<'a> {
    home: &'a Parsed<'a>,
    at: &'a Parsed<'a>,
    expansion: &'a Expansion<'a>,
    function: Syntax<'a>,
    body: Syntax<'a>,
    call: Syntax<'a>,
}

/// A parameter, with its argument at this call.
struct Passed<'a> {
    parameter: Syntax<'a>,
    decl: DeclRef,
    uses: Vec<Syntax<'a>>,
    wanted: Ty,
    argument: Syntax<'a>,
    /// It is the object before the `.`, which is borrowed as needed.
    is_object: bool,
}

fn bracketed(operand: Operand, needs: u8) -> Code {
    if operand.binds < needs {
        code!["(", operand.code, ")"]
    } else {
        operand.code
    }
}

fn is_place(node: Syntax) -> bool {
    match node.kind() {
        "identifier" | "self" => true,
        "field_expression" => field(node, "value").is_some_and(is_place),
        _ => false,
    }
}

/// Whether a brace here would be taken for the start of a statement's block.
fn is_in_header(node: Syntax) -> bool {
    let mut around = ancestors(node).take_while(|one| {
        !is_listed(
            "block match_block arguments parenthesized_expression",
            one.kind(),
        )
    });
    around.any(|one| {
        is_listed(
            "if_expression while_expression for_expression match_expression",
            one.kind(),
        )
    })
}

pub fn expand(program: &Program, expansion: &Expansion) -> Result<(Span, Code), Refusal> {
    let (home, at) = (
        &require(program, expansion.function.file)?,
        &require(program, expansion.file)?,
    );
    let function = home.at(expansion.definition.span);
    let site = Site {
        home,
        at,
        expansion,
        function,
        body: field(function, "body").unwrap_or(function),
        call: at.at(program.facts(at.file)[expansion.call].span),
    };
    site.obstacle()
        .or_else(|| site.hidden_member())
        .map_or_else(|| site.write(), |reason| Err(site.refuse(reason)))
}

impl<'a> Site<'a> {
    fn refuse(&self, reason: &str) -> Refusal {
        self.at
            .blocked(span(self.call), reason, "Keep the function.")
    }

    fn result(&self) -> Ty {
        field(self.function, "return_type")
            .map_or(Ty::Tuple(Vec::new()), |one| written(self.home, one))
    }

    fn is_beside(&self) -> bool {
        self.home.file == self.at.file
            && module_of(self.home, span(self.function)) == module_of(self.at, span(self.call))
    }

    fn holder(&self) -> Option<Syntax<'a>> {
        enclosing(self.function, &["impl_item", "trait_item"])
    }

    /// Whether the call is in the function's own `impl`, on `self`, so that `Self` means the same.
    fn shares_self(&self) -> bool {
        let callee = field(self.call, "function").map_or("", |one| self.at.source(one));
        self.is_beside()
            && enclosing(self.call, &["impl_item"]).map(span) == self.holder().map(span)
            && (callee.starts_with("Self::")
                || callee
                    .strip_prefix("self.")
                    .is_some_and(|name| !name.contains('.')))
    }

    fn operand(&self, node: Syntax) -> Operand {
        let is_inlined = self
            .expansion
            .inner
            .iter()
            .any(|(inner, _)| *inner == span(node));
        Operand {
            code: self.at.copy(span(node), self.expansion.inner),
            binds: if is_inlined { 1 } else { binds(self.at, node) },
        }
    }

    fn spell(&self, of: &Ty) -> Result<String, Refusal> {
        let plain = of.clone().imported(&[]);
        plain
            .spell(self.at, span(self.call))
            .ok_or_else(|| self.refuse("a type of the function's signature can't be named here"))
    }

    fn write(&self) -> Result<(Span, Code), Refusal> {
        let (home, at, result) = (self.home, self.at, self.result());
        let (mut edits, mut lines) = self.pass()?;
        let last = tail(self.body).filter(|_| !result.is_unit());
        let statement = self
            .call
            .parent()
            .filter(|outer| outer.kind() == "expression_statement");
        let keeps_type = |last: Syntax| {
            typing::of(home, last).equals(&result)
                && !is_listed("if_expression match_expression", last.kind())
                || result.is("bool") && last.kind() == "binary_expression"
        };
        let is_expected = is_returned(self.call)
            && function_of(self.call)
                .and_then(|one| field(one, "return_type"))
                .is_some_and(|one| written(at, one).equals(&result));
        let needs_let = last.filter(|&last| {
            !(is_expected || keeps_type(last))
                || drops::makes_guard(home, last)
                || is_place(last)
                    && result.is_copy(at.program) != Some(true)
                    && lines.is_empty()
                    && parts(self.body).len() == 1
        });
        let unit = at.program.file(at.file).indent_unit().unwrap_or("    ");
        if let Some(last) = needs_let {
            let value = home.copy(span(last), &edits);
            edits.retain(|(inner, _)| !span(last).covers(*inner));
            edits.push((
                span(last),
                code![
                    "let result: ",
                    self.spell(&result)?,
                    " = ",
                    value,
                    ";\nresult"
                ],
            ));
        }
        let inside = span(self.body)
            .of(home.text)
            .trim_start_matches('{')
            .trim_start();
        let start = span(self.body).end - inside.len() as u32;
        let inside = Span::new(
            start,
            start + inside.strip_suffix('}').unwrap_or(inside).trim_end().len() as u32,
        );
        let only = tail(self.body)
            .filter(|&one| span(one) == inside && lines.is_empty() && needs_let.is_none());
        let is_flat = lines.is_empty()
            && parts(self.body)
                .iter()
                .all(|one| one.kind() == "expression_statement")
            && tail(self.body)
                .is_none_or(|one| home.source(one).ends_with('}') && result.is_unit());
        lines.extend((!inside.is_empty()).then(|| home.copy(inside, &edits)));
        let joined = Code::join(lines, "\n");
        // A use may have been replaced by something that holds together less tightly.
        let holds = |one: Syntax| {
            if one.child_count() == 0 && !joined.text().chars().all(recut_index::is_word_char) {
                1
            } else {
                binds(home, one)
            }
        };
        let operand = match (only, statement) {
            (_, Some(statement)) if is_flat => return Ok((span(statement), joined)),
            (Some(one), _) => Operand {
                binds: holds(one),
                code: joined,
            },
            (None, Some(statement)) if result.is_unit() => {
                return Ok((span(statement), code!["{", joined.nested(unit), "\n}"]));
            }
            _ => Operand {
                code: code!["{", joined.nested(unit), "\n}"],
                binds: 1,
            },
        };
        let has_brace = operand.code.text().contains('{') && is_in_header(self.call);
        let is_assigned = modes::of(at, self.call) == Mode::Mutate
            && only.is_some_and(|one| {
                !is_listed(
                    "call_expression reference_expression struct_expression",
                    one.kind(),
                )
            });
        let is_lent = self
            .call
            .parent()
            .is_some_and(|outer| outer.kind() == "reference_expression")
            && only.is_some_and(|one| {
                is_place(one) || is_listed("unary_expression index_expression", one.kind())
            });
        // A call gives a value, where a place could be changed or stay borrowed.
        let operand = if is_assigned || is_lent {
            Operand {
                code: code!["{ ", operand.code, " }"],
                binds: 1,
            }
        } else {
            operand
        };
        Ok((
            span(self.call),
            bracketed(
                operand,
                if has_brace {
                    ATOM
                } else {
                    needs(at, self.call)
                },
            ),
        ))
    }
}
