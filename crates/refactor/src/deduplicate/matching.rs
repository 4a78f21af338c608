//! Whether two stretches of code are copies: the same tokens and structure, with their own
//! variables renamed one to one, their literals free to differ, and every other name meaning the same.

use recut_index::facts::Kind;
use recut_index::syntax::{Node, Tree};
use recut_index::{DeclRef, Value};
use recut_model::{Refusal, Span};

use super::surroundings::{self, name_matters};

/// Code to compare.
pub struct Stretch<'a> {
    pub tree: &'a Tree<'a>,
    pub span: Span,
    pub nodes: &'a [Node],
    /// Where the function that this is declares its name.
    pub own_name: Option<Span>,
}

impl<'a> Stretch<'a> {
    /// The variable at a token, if it is the copy's own or its function's.
    fn own_variable(&self, span: Span) -> Option<DeclRef> {
        let tree = self.tree;
        tree.named_at(span.start).filter(|&decl| {
            let at = tree.decl(decl).span;
            // A function's globals outlive it, and with dynamic scope what it calls sees its locals.
            let is_seen_outside = || {
                tree.uses(decl)
                    .iter()
                    .any(|one| !self.span.covers(one.span))
            };
            match self.own_name {
                Some(name) if decl.file == tree.file && name == at => true,
                Some(_) if tree.semantics.has_dynamic_scope => {
                    decl.file == tree.file && self.span.covers(at) && !is_seen_outside()
                }
                Some(_) => tree.is_local(decl),
                None => tree.is_local(decl) || (decl.file == tree.file && self.span.covers(at)),
            }
        })
    }

    /// Whether the name is also a key, as in `{ total }`.
    fn is_key(&self, span: Span) -> bool {
        self.tree
            .facts()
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
    let program = first.tree.program;
    let refuse = |a: Span, b: Span, why: String| {
        let refusal = other
            .tree
            .blocked(b, format!("they aren't copies: {why}"))
            .next("Choose ranges that differ only in local names and literals.");
        refusal.at(program.place(first.tree.file, a.start, "the same place in the first copy"))
    };
    if let Some((at, why)) = surroundings::difference(first, other) {
        return Err(refuse(first.span, at, why));
    }
    let (ours, theirs) = (
        first.tree.tokens(first.span, first.nodes),
        other.tree.tokens(other.span, other.nodes),
    );
    let (mut pairs, mut renamed) = (Vec::new(), Vec::new());
    for (a, b) in ours.iter().zip(&theirs) {
        let (this, that) = (first.tree.quote(a.span), other.tree.quote(b.span));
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
    let program = first.tree.program;
    let Some((x, y)) = first
        .tree
        .reference_at(a.start)
        .zip(other.tree.reference_at(b.start))
    else {
        return first.tree.named_at(a.start) == other.tree.named_at(b.start);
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
