//! A file's syntax tree beside its facts, for backends that read types and contexts off the tree.

use std::rc::Rc;

use recut_index::facts::{DeclId, Kind, RefId, RefKind, ScopeKind};
use recut_index::syntax::{Constant, Form};
use recut_index::{Code, DeclRef, FileId, Program, RefRef, word_offsets};
use recut_model::{Refusal, Span};
use rustc_hash::FxHashMap;
use tree_sitter::{Node, Tree};

use crate::syntax::{self, span};

struct Contents {
    tree: Tree,
    refs: FxHashMap<u32, RefId>,
    decls: FxHashMap<u32, DeclId>,
}

#[derive(Clone)]
pub struct Parsed<'a> {
    pub program: &'a Program<'a>,
    pub file: FileId,
    pub text: &'a str,
    contents: Rc<Contents>,
}

impl<'a> Parsed<'a> {
    pub fn require(
        program: &'a Program<'a>,
        file: FileId,
        parse: fn(&str) -> Option<Tree>,
    ) -> Result<Self, Refusal> {
        let (reason, next) = ("this file has syntax errors", "Mend them, then try again.");
        Self::open(program, file, parse).ok_or_else(|| program.blocked(file, 0, reason, next))
    }

    pub fn open(
        program: &'a Program<'a>,
        file: FileId,
        parse: fn(&str) -> Option<Tree>,
    ) -> Option<Self> {
        let (facts, text): (_, &str) = (program.facts(file), &program.file(file).text);
        let read = || {
            let mut refs: Vec<_> = facts.ref_ids().collect();
            refs.retain(|&id| !facts[id].span.is_empty());
            // A shorthand is both a key and a plain name, and the plain name wins.
            refs.sort_by_key(|&id| facts[id].kind == RefKind::Name);
            let written = |id: &DeclId| !facts[*id].span.is_empty() && facts[*id].same_as.is_none();
            let named = |id: &DeclId| !facts[*id].name.is_empty();
            let decls = facts.decl_ids().filter(written).filter(named);
            Some(Rc::new(Contents {
                tree: parse(text)?,
                refs: refs.iter().map(|&id| (facts[id].span.start, id)).collect(),
                decls: decls.map(|id| (facts[id].span.start, id)).collect(),
            }))
        };
        let contents = program.memo(&format!("tree of {file:?}"), read)?;
        Some(Self {
            program,
            file,
            text,
            contents: contents.as_ref().clone()?,
        })
    }

    pub fn root(&self) -> Node<'_> {
        self.contents.tree.root_node()
    }

    pub fn source(&self, node: Node) -> &'a str {
        let end = node.end_byte().min(self.text.len());
        self.text.get(node.start_byte()..end).unwrap_or_default()
    }

    /// The text of a field, which is empty if there is none.
    pub fn source_in(&self, node: Node, name: &str) -> &'a str {
        field(node, name).map_or("", |part| self.source(part))
    }

    /// The smallest named node that covers a span.
    pub fn at(&self, at: Span) -> Node<'_> {
        let root = self.root();
        root.named_descendant_for_byte_range(at.start as usize, at.end as usize)
            .unwrap_or(root)
    }

    pub fn reference(&self, name: Node) -> Option<RefRef> {
        let id = self.contents.refs.get(&span(name).start)?;
        Some(RefRef::new(self.file, *id))
    }

    /// What a name declares, or the one declaration that it means.
    pub fn decl(&self, name: Node) -> Option<DeclRef> {
        self.decl_at(span(name).start)
    }

    /// Whether a node is the name in a declaration.
    pub fn declares(&self, name: Node) -> bool {
        name.child_count() == 0 && self.contents.decls.contains_key(&span(name).start)
    }

    pub fn decl_at(&self, offset: u32) -> Option<DeclRef> {
        if let Some(&id) = self.contents.decls.get(&offset) {
            return Some(DeclRef::new(self.file, id));
        }
        let reference = RefRef::new(self.file, *self.contents.refs.get(&offset)?);
        let found = self.program.find(reference);
        match found.decls[..] {
            [(only, _)] if found.doubt.is_none() => Some(only),
            _ => None,
        }
    }

    pub fn is_local(&self, decl: DeclRef) -> bool {
        decl.file == self.file && self.program.scope_kind(decl) == ScopeKind::Local
    }

    /// The local variable or parameter that a name is.
    pub fn variable(&self, name: Node) -> Option<DeclRef> {
        let is_variable = |decl: &DeclRef| {
            let kind = self.program.decl(*decl).kind;
            self.is_local(*decl) && matches!(kind, Kind::Variable | Kind::Parameter)
        };
        self.decl(name).filter(is_variable)
    }

    /// Each reference inside a span that has one meaning, with that meaning.
    pub fn mentions(&self, inside: Span) -> Vec<(Span, DeclRef)> {
        let refs = self.program.facts(self.file).refs.iter();
        let mut spans: Vec<_> = refs.map(|one| one.span).collect();
        spans.retain(|&at| inside.covers(at) && !at.is_empty());
        spans.sort();
        spans.dedup();
        let meant = |at: Span| Some((at, self.decl_at(at.start)?));
        spans.into_iter().filter_map(meant).collect()
    }

    pub fn copy(&self, at: Span, replacements: &[(Span, Code)]) -> Code {
        Code::copied(self.program, self.file, at, replacements)
    }

    pub fn blocked(&self, at: Span, reason: impl Into<String>, next: &str) -> Refusal {
        self.program.blocked(self.file, at.start, reason, next)
    }
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// The named children, less comments.
pub fn parts(node: Node) -> Vec<Node> {
    let mut all = syntax::named_children(node);
    all.retain(|part| !part.is_extra());
    all
}

pub fn parts_in<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    field(node, name).map_or(Vec::new(), parts)
}

pub fn has_child(node: Node, kind: &str) -> bool {
    node.children(&mut node.walk())
        .any(|one| one.kind() == kind)
}

/// The node and those around it, innermost first.
pub fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), Node::parent)
}

pub fn enclosing<'t>(node: Node<'t>, kinds: &[&str]) -> Option<Node<'t>> {
    ancestors(node).find(|one| kinds.contains(&one.kind()))
}

/// The node and the named ones inside it, in the order of the text.
pub fn descendants(node: Node) -> impl Iterator<Item = Node> {
    let mut stack = vec![node];
    std::iter::from_fn(move || {
        let next = stack.pop()?;
        stack.extend(parts(next).into_iter().rev());
        Some(next)
    })
}

pub fn contains(node: Node, kinds: &[&str]) -> bool {
    descendants(node).any(|one| kinds.contains(&one.kind()))
}

pub fn has_word(text: &str, word: &str) -> bool {
    word_offsets(text, word).next().is_some()
}

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|one| one == word)
}

/// `wanted`, numbered if it is taken.
pub fn fresh(wanted: &str, joint: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{joint}{number}"));
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// The form of a binary operator that is spelled as in C.
pub fn binary_form(operator: &str) -> Form {
    match operator {
        "&&" => Form::And,
        "||" => Form::Or,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => Form::Compare {
            less: operator.starts_with(['<', '!']),
            equal: operator != "!=" && operator.ends_with('='),
            greater: operator.starts_with(['>', '!']),
        },
        _ => Form::Plain,
    }
}

/// A decimal integer has its value. Any other number is one that compares with nothing.
pub fn number(text: &str) -> Form {
    let is_decimal = text == "0" || !text.starts_with('0');
    let value = text.replace('_', "").parse::<u32>().ok();
    let value = value.filter(|_| is_decimal);
    Form::Literal(value.map_or(Constant::Null, |value| Constant::Number(value.into())))
}

/// Whether an expression indexes, or divides by something other than a literal.
pub fn may_fail(at: &Parsed, node: Node) -> bool {
    let is_variable = field(node, "right").is_some_and(|it| !it.kind().ends_with("_literal"));
    is_listed(
        "index_expression slice_expression type_assertion_expression",
        node.kind(),
    ) || (is_variable && is_listed("/ %", at.source_in(node, "operator")))
}
