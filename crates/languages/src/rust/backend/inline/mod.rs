//! Inlines one call. An argument stands in for its parameter only where that keeps its type and
//! its moment of evaluation. The others are bound by typed `let`s, in a block that drops them when
//! the function would have.

mod arguments;
mod obstacles;
mod receivers;
mod results;
mod returns;

pub use results::is_inferred;

use recut_index::facts::{Kind, RefKind};
use recut_index::syntax::{ATOM, Inlining, Operand};
use recut_index::{Code, DeclRef, Program, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use crate::parsed::{
    Parsed, ancestors, contains, descendants, enclosing, field, fresh, has_child, has_word,
    is_listed, parts, parts_in,
};
use crate::rust::backend::modes::{self, Mode};
use crate::rust::backend::precedence::UNARY;
use crate::rust::backend::precedence::binds;
use crate::rust::backend::precedence::needs;
use crate::rust::backend::types::{SCALARS, Ty, module_of, written};
use crate::rust::backend::{
    attributes_of, drops, function_of, inference, is_returned, require, tail, typing,
};
use crate::rust::notes::{Visibility, visibility};
use crate::syntax::span;
use returns::Exits;

type Edits = Vec<(Span, Code)>;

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
    inlining: &'a Inlining<'a>,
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

pub fn is_place(node: Syntax) -> bool {
    match node.kind() {
        "identifier" | "self" => true,
        "field_expression" => field(node, "value").is_some_and(is_place),
        _ => false,
    }
}

/// Whether a place that stood here would be borrowed while other code runs.
pub fn stays_borrowed(at: &Parsed, place: Syntax) -> bool {
    let Some(outer) = place.parent() else {
        return false;
    };
    match outer.kind() {
        "reference_expression" => true,
        "match_expression" | "let_condition" | "let_declaration" => descendants(outer).any(|it| {
            has_child(it, "ref")
                || (it.kind() == "match_pattern" && field(it, "condition").is_some())
        }),
        "arguments" => {
            let in_macro = outer
                .parent()
                .and_then(|it| super::view::macro_name(at, it));
            let mut later = parts(outer)
                .into_iter()
                .skip_while(|it| *it != place)
                .skip(1);
            in_macro.is_some() && later.any(|it| contains(it, EFFECTS))
        }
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

pub fn expand(program: &Program, inlining: &Inlining) -> Result<(Span, Code), Refusal> {
    let (home, at) = (
        &require(program, inlining.function.file)?,
        &require(program, inlining.caller.file)?,
    );
    let function = home.at(inlining.definition.span);
    let site = Site {
        home,
        at,
        inlining,
        function,
        body: field(function, "body").unwrap_or(function),
        call: at.at(inlining.call.span),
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
            .inlining
            .inner
            .iter()
            .any(|(inner, _)| *inner == span(node));
        Operand::new(
            self.at.copy(span(node), self.inlining.inner),
            if is_inlined { 1 } else { binds(self.at, node) },
        )
    }

    fn spell(&self, of: &Ty) -> Result<String, Refusal> {
        let plain = of.clone().imported(&[]);
        plain
            .spell(self.at, span(self.call))
            .ok_or_else(|| self.refuse("a type of the function's signature can't be named here"))
    }

    /// The body, without its braces. The comments around a lone expression are put above the call.
    fn inside(&self) -> Span {
        let Span { start, end } = span(self.body);
        let lone = tail(self.body).filter(|_| parts(self.body).len() == 1);
        lone.map_or_else(
            || self.inlining.home.trimmed(Span::new(start + 1, end - 1)),
            span,
        )
    }

    fn braced(&self, code: Code) -> Code {
        let unit = self.at.program.file(self.at.file).indent_unit();
        code!["{", code.nested(unit.unwrap_or("    ")), "\n}"]
    }

    fn write(&self) -> Result<(Span, Code), Refusal> {
        let (home, at, inside) = (self.home, self.at, self.inside());
        let (mut edits, mut lines) = self.pass()?;
        let exits = self.exits(&mut edits)?;
        let (place, result) = (exits.place, &exits.result);
        let last = tail(self.body);
        let is_single = last.is_some_and(|one| span(one) == inside);
        if let Some(lent) = last
            .filter(|_| is_single && lines.is_empty())
            .and_then(|one| self.lent_place(one, &exits))
        {
            return Ok((span(place), home.copy(span(lent), &edits)));
        }
        let holder = place.parent().unwrap_or(place);
        let is_untyped_let = holder.kind() == "let_declaration" && field(holder, "type").is_none();
        let holds_guard =
            last.is_some_and(|one| !result.is_unit() && drops::makes_guard(home, one));
        let moves_place = last.is_some_and(is_place)
            && is_single
            && lines.is_empty()
            && result.is_copy(at.program) != Some(true);
        let needs_type = !self.keeps_type(&exits);
        let needs_let = holds_guard || moves_place || (needs_type && !is_untyped_let);
        let is_temporary = |one: &Passed| {
            let lent = receivers::lent(one.argument);
            matches!(one.wanted, Ty::Ref(..))
                && !is_place(lent)
                && !matches!(typing::of(at, lent), Ty::Ref(..))
        };
        if needs_let && result.borrows(at.program, false) && self.passed()?.iter().any(is_temporary)
        {
            return Err(self.refuse(
                "the result may borrow from a temporary, which would be dropped too soon",
            ));
        }
        if holds_guard && exits.is_restructured && contains(self.body, &["let_declaration"]) {
            let reason =
                "the result's temporaries would be dropped before a variable that they outlive";
            return Err(self.refuse(reason));
        }
        let body = self.body_code(&exits, needs_let, &mut edits, &mut lines)?;
        let only = last.filter(|_| {
            is_single
                && lines.is_empty()
                && !needs_let
                && !exits.is_restructured
                && !body.is_empty()
        });
        let is_expression =
            lines.is_empty() && !needs_let && (exits.label.is_some() || exits.is_one_if);
        let declares = !lines.is_empty()
            || parts(self.body)
                .iter()
                .any(|one| one.kind() == "let_declaration");
        lines.extend((!body.is_empty()).then_some(body));
        let joined = Code::join(lines, "\n");
        if let Some(edit) = self.as_statements(&exits, &joined, declares) {
            return Ok(edit);
        }
        // A use may have been replaced by something that holds together less tightly.
        let holds = |one: Syntax| {
            let is_replaced =
                one.child_count() == 0 || edits.iter().any(|(at, _)| *at == span(one));
            match is_replaced && !joined.text().chars().all(recut_index::is_word_char) {
                true => 1,
                false => binds(home, one),
            }
        };
        let operand = match only {
            Some(one) => Operand {
                binds: holds(one),
                ..Operand::atom(joined)
            },
            None if is_expression => Operand::new(joined, 1),
            None => Operand::new(self.braced(joined), 1),
        };
        let code = self.placed(operand, only, place);
        match field(holder, "pattern").filter(|_| needs_type && !needs_let) {
            Some(pattern) => Ok((
                Span::new(span(pattern).end, span(place).end),
                code![": ", self.spell(result)?, " = ", code],
            )),
            None => Ok((span(place), code)),
        }
    }

    /// The body with its edits. `needs_let` puts its value in a typed variable. A labelled block
    /// may take `lines` in.
    fn body_code(
        &self,
        exits: &Exits,
        needs_let: bool,
        edits: &mut Edits,
        lines: &mut Vec<Code>,
    ) -> Result<Code, Refusal> {
        let (home, inside, last, result) =
            (self.home, self.inside(), tail(self.body), &exits.result);
        let typed = |value: Code| {
            Ok::<_, Refusal>(code![
                "let result: ",
                self.spell(result)?,
                " = ",
                value,
                ";\nresult"
            ])
        };
        if let Some(last) = last.filter(|_| needs_let && !exits.is_restructured) {
            edits.insert(0, (span(last), typed(home.copy(span(last), edits))?));
        }
        let mut body = home.copy(inside, edits);
        if let Some(label) = &exits.label {
            let first = if needs_let {
                Vec::new()
            } else {
                std::mem::take(lines)
            };
            body = code![
                label,
                ": ",
                self.braced(Code::join(first.into_iter().chain([body]), "\n"))
            ];
        }
        if needs_let && exits.is_restructured {
            body = typed(if exits.label.is_some() {
                body
            } else {
                self.braced(body)
            })?;
        }
        Ok(body)
    }

    /// The edit, where the call is a statement or ends its block.
    fn as_statements(&self, exits: &Exits, joined: &Code, declares: bool) -> Option<(Span, Code)> {
        let (at, place, result, last) = (self.at, exits.place, &exits.result, tail(self.body));
        let holder = place.parent().unwrap_or(place);
        let has_items = parts(self.body)
            .iter()
            .any(|one| one.kind().ends_with("_item") || one.kind() == "use_declaration");
        let statement =
            Some(holder).filter(|outer| outer.kind() == "expression_statement" && result.is_unit());
        let whole = statement.unwrap_or(place);
        let ends_block = whole
            .parent()
            .is_some_and(|block| block.kind() == "block" && parts(block).last() == Some(&whole));
        if !has_items
            && attributes_of(at, whole).is_empty()
            && (ends_block || (statement.is_some() && !declares))
        {
            let is_open =
                statement.is_some() && !joined.is_empty() && !joined.text().ends_with([';', '}']);
            let needs_end = is_open
                || (statement.is_some()
                    && last.is_some_and(|one| one.kind().contains("assignment")));
            return Some((
                span(whole),
                joined
                    .clone()
                    .then(if needs_end && !joined.text().ends_with(';') {
                        ";"
                    } else {
                        ""
                    }),
            ));
        }
        if let Some(statement) = statement {
            return Some((span(statement), self.braced(joined.clone())));
        }
        None
    }

    /// The value, as it must be written at `place`. `only` is the body's one expression.
    fn placed(&self, operand: Operand, only: Option<Syntax>, place: Syntax) -> Code {
        let at = self.at;
        let is_subject = place.parent().is_some_and(|outer| {
            is_listed(
                "let_condition if_expression while_expression for_expression match_expression",
                outer.kind(),
            )
        });
        if is_subject && operand.code.text().starts_with(['{', '\'']) {
            return operand.code;
        }
        let has_brace = operand.code.text().contains('{') && is_in_header(place);
        let is_assigned = modes::of(at, place) == Mode::Mutate
            && only.is_some_and(|one| {
                !is_listed(
                    "call_expression reference_expression struct_expression",
                    one.kind(),
                )
            });
        let is_lent = stays_borrowed(at, place)
            && only.is_some_and(|one| {
                is_place(one) || is_listed("unary_expression index_expression", one.kind())
            });
        // A call gives a value, where a place could be changed or stay borrowed.
        let operand = if is_assigned || is_lent {
            Operand::new(code!["{ ", operand.code, " }"], 1)
        } else {
            operand
        };
        Operand::bracketed(operand, if has_brace { ATOM } else { needs(at, place) })
    }
}
