//! The steps of lowering that don't depend on the grammar.

use std::any::Any;

use recut_index::facts::{
    Builder, CallId, DeclId, Expr, ExprId, Flags, Kind, LookupKind, RefKind, ScopeKind, Space,
    TextKind, implicit,
};
use recut_index::{Facts, Unreadable};
use recut_model::Span;
use tree_sitter::Node;

use super::exposure::{Sink, SinkKind};
use super::{ARRAY, Mark, Notes};
use crate::syntax::span;

/// Lowers one file. Each language adds its own methods, and keeps its own notes in `own`.
pub struct Walker<'t, Own> {
    pub facts: Builder,
    pub text: &'t str,
    pub notes: Notes,
    pub own: Own,
    /// The types being lowered, outermost first.
    pub types: Vec<DeclId>,
    /// What the function being lowered is expected to return.
    pub result: ExprId,
    /// What its `return` statements give.
    pub returned: Vec<ExprId>,
}

/// A node's named children, without comments.
pub fn parts(node: Node) -> Vec<Node> {
    let mut cursor = node.walk();
    let named = node.named_children(&mut cursor);
    named.filter(|child| !child.is_extra()).collect()
}

pub fn part<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    parts(node).into_iter().find(|child| child.kind() == kind)
}

pub fn parts_of<'t>(node: Node<'t>, kind: &str) -> Vec<Node<'t>> {
    let mut all = parts(node);
    all.retain(|child| child.kind() == kind);
    all
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// Whether a keyword or a sign is among a node's children.
pub fn has_token(node: Node, token: &str) -> bool {
    node.children(&mut node.walk())
        .any(|child| child.kind() == token)
}

/// The comments, and whatever else may stand between any two tokens.
pub fn extras(root: Node) -> Vec<Node> {
    let (mut found, mut cursor) = (Vec::new(), root.walk());
    loop {
        if cursor.node().is_extra() {
            found.push(cursor.node());
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
        }
    }
}

impl<'t, Own: Any + Default + Send + Sync> Walker<'t, Own> {
    pub fn new(text: &'t str) -> Self {
        Self {
            facts: Builder::default(),
            text,
            notes: Notes::default(),
            own: Own::default(),
            types: Vec::new(),
            result: ExprId::UNKNOWN,
            returned: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Result<Facts, Unreadable> {
        self.notes.own = Some(Box::new(self.own));
        self.facts.extra = Some(Box::new(self.notes));
        self.facts.finish()
    }

    pub fn source(&self, node: Node) -> &'t str {
        span(node).of(self.text)
    }

    /// An identifier, without the `@` that lets C# use a keyword as one.
    pub fn word(&self, node: Node) -> (&'t str, Span) {
        let word = self.source(node).trim_start_matches('@');
        let end = span(node).end;
        (word, Span::new(end - word.len() as u32, end))
    }

    pub fn declare(&mut self, name: Node, whole: Node, kind: Kind, space: Space) -> DeclId {
        let (word, at) = self.word(name);
        let id = self.facts.declare(word, at, kind);
        self.facts[id].extent = span(whole);
        self.facts[id].space = space;
        id
    }

    /// Declares a variable, a parameter or a field of a known type.
    pub fn variable(&mut self, name: Node, whole: Node, kind: Kind, of: ExprId) -> DeclId {
        let id = self.declare(name, whole, kind, Space::VALUE);
        self.facts[id].value = of;
        self.facts[id].flags |= Flags::TYPED;
        id
    }

    /// Declares a member whose name isn't written, such as a constructor.
    pub fn implied(&mut self, name: &str, whole: Node, kind: Kind) -> DeclId {
        let id = self.facts.declare(name, Span::at(span(whole).start), kind);
        self.facts[id].extent = span(whole);
        id
    }

    pub fn constructor(&mut self, whole: Node) -> DeclId {
        let id = self.implied(implicit::CONSTRUCT, whole, Kind::Method);
        self.facts[id].value = self.own_type();
        id
    }

    pub fn mention(&mut self, name: Node, kind: RefKind, space: Space) -> ExprId {
        let (word, at) = self.word(name);
        self.facts.mention(word, at, kind, space)
    }

    /// Starts a call of a member whose name isn't written.
    pub fn implied_call(&mut self, name: &str, receiver: ExprId, whole: Node) -> CallId {
        let (at, kind) = (Span::at(span(whole).start), RefKind::Member(receiver));
        let callee = self.facts.mention(name, at, kind, Space::ANY);
        self.facts.call(span(whole), callee)
    }

    pub fn set_context(&mut self, mention: ExprId, context: ExprId) {
        if let (Expr::Ref(id), true) = (&self.facts[mention], context != ExprId::UNKNOWN) {
            self.notes.contexts.insert(*id, context);
        }
    }

    /// The value of a call whose arguments are lowered.
    pub fn result_of(&mut self, call: CallId, expected: ExprId) -> ExprId {
        if expected != ExprId::UNKNOWN {
            self.notes.targets.insert(call, expected);
        }
        self.facts.expr(Expr::Call(call))
    }

    pub fn mark(&mut self, decl: DeclId, name: &str, at: Span, gives_name: bool) {
        self.notes.marks.entry(decl).or_default().push(Mark {
            name: name.into(),
            span: at,
            gives_name,
        });
    }

    pub fn in_block<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.facts.enter(ScopeKind::Local, None);
        let value = lower(self);
        self.facts.scope = outer;
        value
    }

    pub fn in_type(&mut self, decl: DeclId, lower: impl FnOnce(&mut Self)) {
        let outer = self.facts.enter(ScopeKind::Members, Some(decl));
        self.types.push(decl);
        lower(self);
        self.types.pop();
        self.facts.scope = outer;
    }

    /// Lowers a function's inside, and returns what its `return` statements give.
    pub fn in_function(&mut self, decl: DeclId, lower: impl FnOnce(&mut Self)) -> ExprId {
        let outer = self.facts.enter(ScopeKind::Local, Some(decl));
        let (result, returned) = (self.result, std::mem::take(&mut self.returned));
        lower(self);
        let own = std::mem::replace(&mut self.returned, returned);
        (self.facts.scope, self.result) = (outer, result);
        self.facts.union(own)
    }

    /// An instance of a declared type, with its own type parameters as arguments.
    pub fn instance_of(&mut self, decl: DeclId) -> ExprId {
        let params = self.facts[decl].type_params.clone();
        let args: Vec<_> = params.into_iter().map(|p| self.instance_of(p)).collect();
        let of = self.facts.expr(Expr::Decl(decl));
        self.facts.instance(of, &args)
    }

    /// The type of `this`.
    pub fn own_type(&mut self) -> ExprId {
        let innermost = self.types.last().copied();
        innermost.map_or(ExprId::UNKNOWN, |decl| self.instance_of(decl))
    }

    pub fn builtin(&mut self, name: &'static str) -> ExprId {
        self.facts.builtin(name, &[])
    }

    pub fn array_of(&mut self, element: ExprId) -> ExprId {
        self.facts.builtin(ARRAY, &[element])
    }

    pub fn custom(&mut self, code: u32, operands: &[ExprId]) -> ExprId {
        self.facts.expr(Expr::Custom(code, operands.into()))
    }

    pub fn sink(&mut self, at: Node, value: ExprId, kind: SinkKind) {
        let span = span(at);
        self.notes.sinks.push(Sink { span, value, kind });
    }

    /// Records a string literal's text, without its quotes and prefixes.
    pub fn string(&mut self, node: Node, kind: TextKind) {
        let (source, whole) = (self.source(node), span(node));
        let quoted = source.trim_start_matches(|c| !matches!(c, '"' | '\''));
        let opened = quoted.trim_start_matches(['"', '\'']);
        let start = whole.end - opened.len() as u32;
        let length = opened.trim_end_matches(['"', '\'']).len() as u32;
        self.facts.text(Span::new(start, start + length), kind);
    }

    /// Says what the strings that were recorded inside `node` are used for.
    pub fn reclassify(&mut self, node: Node, kind: TextKind) {
        let inside = self.facts.texts.iter_mut().rev();
        for text in inside.take_while(|text| span(node).covers(text.span)) {
            if text.kind == TextKind::Data {
                text.kind = kind;
            }
        }
    }

    /// Reflection at `call` that looks up the member of `holder` that `name` gives, or all of them.
    pub fn reflect(&mut self, call: Node, holder: ExprId, name: Option<Node>) {
        let literal = |node: Node| {
            let is_string = node.kind().ends_with("string_literal");
            is_string.then(|| self.source(node).trim_matches(['"', '@']))
        };
        if let Some(name) = name.filter(|&name| literal(name).is_some()) {
            let mut texts = self.facts.texts.iter_mut().rev();
            if let Some(text) = texts.find(|text| span(name).covers(text.span)) {
                text.kind = TextKind::Key(holder);
            }
            return;
        }
        let end = |side| {
            let ends = std::iter::successors(name, |&node| field(node, side));
            let known = ends.last().and_then(literal).unwrap_or_default();
            known.rsplit(['.', '$', '+']).next().unwrap_or(known).into()
        };
        let kind = LookupKind::Computed {
            prefix: end("left"),
            suffix: end("right"),
            reflective: true,
        };
        self.facts.lookup(span(call), holder, kind);
    }
}
