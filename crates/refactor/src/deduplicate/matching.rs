//! Whether two stretches of code are copies: the same tokens and structure, with their own
//! variables renamed one to one, their literals free to differ, and every other name meaning the same.

use recut_index::facts::{Kind, TextKind};
use recut_index::syntax::{Form, Node};
use recut_index::{DeclRef, Value, is_word_char};
use recut_model::{Refusal, Span};
use rustc_hash::FxHashMap;

use super::surroundings::{self, name_matters};
use crate::flow::Unit;

/// Code to compare.
pub struct Stretch<'a> {
    pub unit: &'a Unit<'a>,
    pub span: Span,
    pub nodes: &'a [Node],
    /// Where the function that this is declares its name.
    pub own_name: Option<Span>,
}

struct Token<'a> {
    span: Span,
    literal: Option<&'a Node>,
}

impl<'a> Stretch<'a> {
    fn tokens(&self) -> Vec<Token<'a>> {
        let literals = self
            .nodes
            .iter()
            .flat_map(Node::all)
            .filter(|node| matches!(node.form, Form::Literal(_)));
        let literals: FxHashMap<_, _> = literals.map(|node| (node.span.start, node)).collect();
        let (mut tokens, mut at) = (Vec::new(), self.span.start);
        while let Some(first) = self
            .unit
            .text(Span::new(at.min(self.span.end), self.span.end))
            .chars()
            .next()
        {
            let rest = self.unit.text(Span::new(at, self.span.end));
            let (literal, text) = (
                literals.get(&at).copied(),
                self.unit.source().facts.text_at(at),
            );
            let end = match (literal, text) {
                (Some(node), _) => node.span.end,
                _ if is_word_char(first) => {
                    at + rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()) as u32
                }
                _ => at + first.len_utf8() as u32,
            };
            let is_comment = text.is_some_and(|text| text.kind == TextKind::Comment);
            let is_layout = text.is_none() && first.is_whitespace();
            tokens.extend(
                (literal.is_some() || !(is_comment || is_layout)).then_some(Token {
                    span: Span::new(at, end),
                    literal,
                }),
            );
            at = end.max(at + first.len_utf8() as u32);
        }
        // A list laid out over several lines often ends in a comma.
        let is = |token: Option<&Token>, texts: &[&str]| {
            token.is_some_and(|token| texts.contains(&self.unit.text(token.span)))
        };
        // After another comma it is a hole, and in `(a,)` it makes a tuple.
        let has_meaning = |index: usize| {
            let mut depth = 0;
            let start = tokens[..index].iter().rposition(|token| {
                depth += i32::from(is(Some(token), &[")", "]", "}"]));
                depth -= i32::from(is(Some(token), &["(", "[", "{"]));
                depth < 0 || (depth == 0 && is(Some(token), &[","]))
            });
            start.is_some_and(|start| {
                let before = start
                    .checked_sub(1)
                    .map(|at| self.unit.text(tokens[at].span));
                let is_called = before
                    .is_some_and(|it| it.ends_with(|c| is_word_char(c) || ")]>!".contains(c)));
                start + 1 == index || (is(tokens.get(start), &["("]) && !is_called)
            })
        };
        let is_trailing = |index: usize| {
            let next = tokens.get(index + 1);
            is(tokens.get(index), &[","])
                && is(next, &[")", "]", "}"])
                && next.is_some_and(|next| {
                    self.unit
                        .text(Span::new(tokens[index].span.end, next.span.start))
                        .contains('\n')
                })
                && !has_meaning(index)
        };
        let kept: Vec<_> = (0..tokens.len()).map(|index| !is_trailing(index)).collect();
        tokens
            .into_iter()
            .zip(kept)
            .filter(|(_, is_kept)| *is_kept)
            .map(|(token, _)| token)
            .collect()
    }

    /// The variable at a token, if it is the copy's own or its function's.
    fn own_variable(&self, span: Span) -> Option<DeclRef> {
        let unit = self.unit;
        unit.named_at(span.start).filter(|&decl| {
            let at = unit.program.decl(decl).span;
            // A function's globals outlive it, and with dynamic scope what it calls sees its locals.
            let is_seen_outside = || {
                unit.uses(decl)
                    .iter()
                    .any(|one| !self.span.covers(one.span))
            };
            match self.own_name {
                Some(name) if decl.file == unit.file && name == at => true,
                Some(_) if unit.semantics.has_dynamic_scope => {
                    decl.file == unit.file && self.span.covers(at) && !is_seen_outside()
                }
                Some(_) => unit.is_local(decl),
                None => unit.is_local(decl) || (decl.file == unit.file && self.span.covers(at)),
            }
        })
    }

    /// Whether the name is also a key, as in `{ total }`.
    fn is_key(&self, span: Span) -> bool {
        self.unit
            .source()
            .facts
            .shorthands
            .iter()
            .any(|shorthand| shorthand.name == span)
    }
}

/// The literals of `other` that correspond to each of `first`'s, if the two are copies.
pub fn literals<'a>(
    first: &Stretch<'a>,
    other: &Stretch<'a>,
) -> Result<Vec<(&'a Node, &'a Node)>, Refusal> {
    let program = first.unit.program;
    let refuse = |a: Span, b: Span, why: String| {
        let refusal = other.unit.blocked(
            b,
            format!("they aren't copies: {why}"),
            "Choose ranges that differ only in local names and literals.",
        );
        refusal.at(program.place(first.unit.file, a.start, "the same place in the first copy"))
    };
    if let Some((at, why)) = surroundings::difference(first, other) {
        return Err(refuse(first.span, at, why));
    }
    let (ours, theirs) = (first.tokens(), other.tokens());
    let (mut pairs, mut renamed) = (Vec::new(), Vec::new());
    for (a, b) in ours.iter().zip(&theirs) {
        let (this, that) = (first.unit.text(a.span), other.unit.text(b.span));
        match (
            a.literal.zip(b.literal),
            first.own_variable(a.span),
            other.own_variable(b.span),
        ) {
            (Some(pair), ..) => pairs.push(pair),
            _ if first.own_name == Some(a.span) && other.own_name == Some(b.span) => {}
            (None, Some(x), Some(y))
                if this == that || !(first.is_key(a.span) || other.is_key(b.span)) =>
            {
                if renamed.iter().any(|&(p, q)| (p == x) != (q == y)) {
                    return Err(refuse(
                        a.span,
                        b.span,
                        format!("`{this}` and `{that}` don't play the same part throughout"),
                    ));
                }
                let is_new = this != that && !renamed.contains(&(x, y));
                if is_new && (name_matters(first, x) || name_matters(other, y)) {
                    let why = format!(
                        "one has `{this}` and the other `{that}`, where the name itself counts"
                    );
                    return Err(refuse(a.span, b.span, why));
                }
                renamed.push((x, y));
            }
            _ if this != that => {
                return Err(refuse(
                    a.span,
                    b.span,
                    format!("one has `{this}` where the other has `{that}`"),
                ));
            }
            (None, None, None) if mean_the_same(first, a.span, other, b.span) => {}
            _ => {
                return Err(refuse(
                    a.span,
                    b.span,
                    format!("`{this}` means something else in each"),
                ));
            }
        }
    }
    let shape = |stretch: &Stretch| {
        let nodes = stretch.nodes.iter().flat_map(Node::all);
        nodes
            .map(|node| (std::mem::discriminant(&node.form), node.children.len()))
            .collect::<Vec<_>>()
    };
    if ours.len() != theirs.len() || shape(first) != shape(other) {
        return Err(refuse(
            first.span,
            other.span,
            "their statements differ".to_owned(),
        ));
    }
    Ok(pairs)
}

fn mean_the_same(first: &Stretch, a: Span, other: &Stretch, b: Span) -> bool {
    let program = first.unit.program;
    let Some((x, y)) = first
        .unit
        .reference_at(a.start)
        .zip(other.unit.reference_at(b.start))
    else {
        return first.unit.named_at(a.start) == other.unit.named_at(b.start);
    };
    let (mut one, mut two) = (program.meaning(x).decls, program.meaning(y).decls);
    // Each file has an alias of its own for a module, so those are compared by what they stand for.
    let is_alias = |decl: &DeclRef| program.decl(*decl).kind == Kind::Import;
    if one.iter().chain(&two).all(is_alias) {
        let (this, that) = (
            program.type_of(&program.find(x)),
            program.type_of(&program.find(y)),
        );
        let has_identity = |value: &Value| {
            matches!(
                value,
                Value::Module(_) | Value::Outside(_) | Value::Type(_) | Value::Function { .. }
            )
        };
        return this == that
            && (this.values().iter().all(has_identity)
                || program.find(x).decls == program.find(y).decls);
    }
    one.sort();
    two.sort();
    one == two
}
