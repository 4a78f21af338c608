//! The function being inlined, taken apart.

use recut_index::DeclRef;
use recut_index::facts::{Flags, Kind};
use recut_index::syntax::{Effect, Form, Limits, Node, Tags, Tie, Tree};
use recut_model::{Refusal, Span};

use crate::extract::why_tied;
use crate::flow::{Step, steps};

/// A parameter, or `this`.
pub struct Input<'a> {
    /// `None` for `this`.
    pub decl: Option<DeclRef>,
    pub is_receiver: bool,
    /// It gathers the remaining arguments.
    pub is_rest: bool,
    pub uses: Vec<&'a Node>,
    pub default: Option<&'a Node>,
    pub is_changed: bool,
    /// A closure uses it, perhaps long after the call.
    pub is_captured: bool,
}

pub struct Callee<'a> {
    pub tree: &'a Tree<'a>,
    pub function: DeclRef,
    pub definition: &'a Node,
    pub body: &'a Node,
    /// All but a final `return`.
    pub statements: &'a [Node],
    pub result: Option<&'a Node>,
    pub early_return: Option<&'a Node>,
    pub inputs: Vec<Input<'a>>,
    /// Its own variables, each with its every mention.
    pub locals: Vec<(DeclRef, Vec<Span>)>,
}

impl<'a> Callee<'a> {
    pub fn of(tree: &'a Tree<'a>, function: DeclRef) -> Result<Self, Refusal> {
        let own = tree.decl(function);
        let parts = tree
            .definition(function)
            .and_then(|definition| Some((definition, definition.body()?)));
        let (definition, body) = parts.ok_or_else(|| {
            tree.blocked(own.span, "it has no body")
                .next("Name a function that has one.")
        })?;
        let (statements, last) = match body.statements() {
            [rest @ .., last] if last.form == Form::Return => (rest, Some(last)),
            all => (all, None),
        };
        let mut callee = Self {
            tree,
            function,
            definition,
            body,
            statements,
            result: last.and_then(|last| last.children.first()),
            early_return: statements
                .iter()
                .flat_map(Node::own)
                .find(|node| node.form == Form::Return),
            inputs: Vec::new(),
            locals: Vec::new(),
        };
        let params = own.params.iter().map(|&id| Some(function.with(id)));
        let has_receiver = own
            .params
            .iter()
            .any(|&id| tree.decl(function.with(id)).is(Flags::RECEIVER));
        callee.inputs = (!has_receiver)
            .then_some(None)
            .into_iter()
            .chain(params)
            .map(|param| callee.input(param))
            .collect();
        callee.locals = callee.find_locals();
        Ok(callee)
    }

    fn input(&self, decl: Option<DeclRef>) -> Input<'a> {
        let tree = self.tree;
        let is_use = |node: &&Node| match decl {
            None => node.form == Form::This,
            Some(param) => tree
                .variable(node)
                .is_some_and(|(variable, _)| variable == param),
        };
        let uses: Vec<_> = self.body.all().filter(is_use).collect();
        let own = decl.map(|param| tree.decl(param));
        let mut listed = self.definition.parameters().iter();
        let node = own.and_then(|own| listed.find(|node| node.span.contains(own.span.start)));
        Input {
            decl,
            is_receiver: own.is_none_or(|own| own.is(Flags::RECEIVER)),
            is_rest: own.is_some_and(|own| own.is(Flags::REST)),
            default: node.and_then(Node::default),
            is_changed: uses
                .iter()
                .any(|node| matches!(node.form, Form::Name(access) if access.changes())),
            is_captured: uses.len() > self.body.own().filter(is_use).count(),
            uses,
        }
    }

    fn find_locals(&self) -> Vec<(DeclRef, Vec<Span>)> {
        let tree = self.tree;
        let is_own =
            |decl: &DeclRef| tree.is_local(*decl) && self.body.span.covers(tree.decl(*decl).span);
        let mut decls: Vec<_> = self
            .body
            .all()
            .filter_map(|node| Some(tree.variable(node)?.0))
            .filter(is_own)
            .collect();
        decls.sort();
        decls.dedup();
        decls
            .into_iter()
            .map(|decl| (decl, tree.uses(decl).iter().map(|one| one.span).collect()))
            .collect()
    }

    /// Refuses a body that the shared inliner can't move.
    pub fn require_movable(&self, limits: &Limits) -> Result<(), Refusal> {
        let (tree, function) = (self.tree, self.function);
        let mut nodes = self.definition.children.iter().flat_map(Node::own);
        let leaves = |it: &Node| matches!(it.form, Form::Await | Form::Yield | Form::Propagate);
        // What a function literal defers runs when the literal returns, as it did for the function.
        let is_kept =
            |it: &Node| it.form == Form::Tied(Tie::Deferral) && limits.needs_literal.is_some();
        if let Some(node) = nodes.find(|it| (it.is_tied() && !is_kept(it)) || leaves(it)) {
            return Err(tree.blocked(node.span, why_tied(node, "the caller")));
        }
        if let Some(node) = self
            .definition
            .parameters()
            .iter()
            .find(|it| it.is(Tags::PATTERN))
        {
            return Err(tree.blocked(node.span, "this parameter takes its argument apart"));
        }
        let generics = tree
            .decl(function)
            .type_params
            .iter()
            .filter(|_| !tree.semantics.erases_types);
        let mut mentions =
            generics.flat_map(|&id| tree.mentions(&tree.decl(function.with(id)).name));
        match mentions.find(|&at| self.body.span.covers(at)) {
            Some(at) => {
                Err(tree.blocked(at, "the body names one of the function's type parameters"))
            }
            None => Ok(()),
        }
    }

    /// Whether one of its variables is a closure's parameter, which a call may name.
    pub fn is_named_by_calls(&self, local: DeclRef) -> bool {
        self.tree.semantics.names_arguments && self.tree.decl(local).kind == Kind::Parameter
    }

    pub fn steps(&self) -> Vec<Step<'a>> {
        steps(std::slice::from_ref(self.body))
    }

    /// The effect of one of the body's nodes as a caller could notice it.
    pub fn outward_effect(&self, node: &Node) -> Effect {
        match self.tree.variable(node) {
            _ if node.form == Form::Return => Effect::Constant,
            Some((decl, _))
                if self.tree.is_local(decl)
                    && self.tree.is_declared_in(decl, self.definition.span) =>
            {
                Effect::Constant
            }
            _ => self.tree.own_effect(node),
        }
    }
}
