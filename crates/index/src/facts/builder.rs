use std::ops::{Deref, DerefMut};

use recut_model::Span;

use super::*;
use crate::{MAX_NESTING, Unreadable};

/// Collects a file's facts while a language walks its syntax tree.
pub struct Builder {
    facts: Facts,
    /// Where [`Builder::declare`] and [`Builder::reference`] put things.
    pub scope: ScopeId,
    depth: usize,
    too_deep: bool,
}

impl Default for Builder {
    fn default() -> Self {
        let mut builder = Self {
            facts: Facts::default(),
            scope: ScopeId::FILE,
            depth: 0,
            too_deep: false,
        };
        builder.facts.exprs = vec![Expr::Unknown, Expr::Nothing];
        builder.new_scope(ScopeKind::Module, None, None);
        builder
    }
}

impl Deref for Builder {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Facts {
        &mut self.facts
    }
}

fn push<T>(items: &mut Vec<T>, item: T) -> u32 {
    items.push(item);
    items.len() as u32 - 1
}

impl Builder {
    /// Makes a scope without entering it. It becomes the `body` of its owner.
    pub fn new_scope(
        &mut self,
        kind: ScopeKind,
        parent: Option<ScopeId>,
        owner: Option<DeclId>,
    ) -> ScopeId {
        let scope = Scope {
            kind,
            parent,
            owner,
            globs: Vec::new(),
        };
        let id = ScopeId(push(&mut self.facts.scopes, scope));
        if let Some(owner) = owner {
            self.facts[owner].body = Some(id);
        }
        id
    }

    /// Enters a new scope inside the current one, and returns the one to go back to.
    pub fn enter(&mut self, kind: ScopeKind, owner: Option<DeclId>) -> ScopeId {
        let inner = self.new_scope(kind, Some(self.scope), owner);
        std::mem::replace(&mut self.scope, inner)
    }

    pub fn declare(&mut self, name: &str, span: Span, kind: Kind) -> DeclId {
        self.declare_in(self.scope, name, span, kind)
    }

    pub fn declare_in(&mut self, scope: ScopeId, name: &str, span: Span, kind: Kind) -> DeclId {
        let decl = Decl {
            name: name.into(),
            span,
            extent: span,
            kind,
            flags: Flags::empty(),
            scope,
            space: Space::ANY,
            visible_from: 0,
            same_as: None,
            value: ExprId::UNKNOWN,
            body: None,
            type_params: Vec::new(),
            params: Vec::new(),
            bases: Vec::new(),
        };
        let id = DeclId(push(&mut self.facts.decls, decl));
        if !name.is_empty() {
            self.facts.by_name.entry(name.into()).or_default().push(id);
        }
        id
    }

    /// Declares a lambda, a literal or a type that has no name.
    pub fn anonymous(&mut self, extent: Span, kind: Kind) -> DeclId {
        let id = self.declare("", Span::at(extent.start), kind);
        self.facts[id].extent = extent;
        id
    }

    pub fn reference(&mut self, name: &str, span: Span, kind: RefKind, space: Space) -> RefId {
        let reference = Ref {
            name: name.into(),
            span,
            scope: self.scope,
            space,
            kind,
            call: None,
        };
        RefId(push(&mut self.facts.refs, reference))
    }

    /// Records a reference, and returns the expression for what it means.
    pub fn mention(&mut self, name: &str, span: Span, kind: RefKind, space: Space) -> ExprId {
        let id = self.reference(name, span, kind, space);
        self.expr(Expr::Ref(id))
    }

    pub fn expr(&mut self, expr: Expr) -> ExprId {
        ExprId(push(&mut self.facts.exprs, expr))
    }

    pub fn instance(&mut self, of: ExprId, args: &[ExprId]) -> ExprId {
        self.expr(Expr::Instance(of, args.into()))
    }

    /// An instance of a prelude type, as a literal makes one.
    pub fn builtin(&mut self, name: &'static str, args: &[ExprId]) -> ExprId {
        let of = self.expr(Expr::Prelude(name));
        self.instance(of, args)
    }

    pub fn union(&mut self, mut parts: Vec<ExprId>) -> ExprId {
        parts.retain(|&part| part != ExprId::NOTHING);
        parts.dedup();
        match parts[..] {
            [] => ExprId::NOTHING,
            [only] => only,
            _ => self.expr(Expr::Union(parts.into())),
        }
    }

    /// Starts a call. Arguments are added afterwards, as lambdas among them refer to the call.
    pub fn call(&mut self, span: Span, callee: ExprId) -> CallId {
        let call = Call {
            span,
            callee,
            type_args: Vec::new(),
            args: Vec::new(),
            constructs: false,
        };
        let id = CallId(push(&mut self.facts.calls, call));
        if let Expr::Ref(reference) = self.facts[callee] {
            self.facts[reference].call = Some(id);
        }
        id
    }

    pub fn import(&mut self, specifier: &str, span: Span) -> ImportId {
        let import = Import {
            specifier: specifier.into(),
            span,
            type_only: false,
            lazy: false,
        };
        ImportId(push(&mut self.facts.imports, import))
    }

    pub fn text(&mut self, span: Span, kind: TextKind) {
        self.facts.texts.push(Text { span, kind });
    }

    pub fn lookup(&mut self, span: Span, receiver: ExprId, kind: LookupKind) {
        self.facts.lookups.push(Lookup {
            span,
            receiver,
            kind,
            key: ExprId::UNKNOWN,
            limit: None,
        });
    }

    pub fn decorate(&mut self, target: DeclId, span: Span, value: ExprId) {
        self.facts.decorations.push(Decoration {
            target,
            span,
            value,
        });
    }

    /// Adds to the lookup that was made last.
    pub fn refine_lookup(&mut self, key: ExprId, limit: Option<LookupLimit>) {
        if let Some(lookup) = self.facts.lookups.last_mut() {
            (lookup.key, lookup.limit) = (key, limit);
        }
    }

    /// Notes that `string` is this text, if that could be a name.
    pub fn spell(&mut self, string: ExprId, text: &str) {
        if text.chars().all(crate::is_word_char) {
            self.facts
                .spellings
                .insert(string, Spelling::Whole(text.into()));
        }
    }

    /// Notes that `string` starts and ends so, if a name could.
    pub fn spell_ends(&mut self, string: ExprId, prefix: &str, suffix: &str) {
        let mut known = prefix.chars().chain(suffix.chars()).peekable();
        if known.peek().is_some() && known.all(crate::is_word_char) {
            let ends = Box::new((prefix.into(), suffix.into()));
            self.facts.spellings.insert(string, Spelling::Ends(ends));
        }
    }

    pub fn flow(&mut self, value: ExprId, expected: ExprId) {
        if value != ExprId::NOTHING && expected != ExprId::NOTHING {
            self.facts.flows.push(Flow { value, expected });
        }
    }

    /// Call on the way into each recursive step, and [`Builder::ascend`] on the way out. When it
    /// returns false, skip the subtree and don't ascend: the file is then unreadable.
    pub fn descend(&mut self) -> bool {
        let room = self.depth < MAX_NESTING;
        self.too_deep |= !room;
        self.depth += usize::from(room);
        room
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    pub fn finish(mut self) -> Result<Facts, Unreadable> {
        if self.too_deep {
            return Err(Unreadable::TooDeep);
        }
        let outermost_first = |text: &Text| (text.span.start, std::cmp::Reverse(text.span.end));
        self.facts.texts.sort_by_key(outermost_first);
        // Facts outlive the call by far, and a vector's spare room would be a third of them.
        self.facts.scopes.shrink_to_fit();
        self.facts.decls.shrink_to_fit();
        self.facts.refs.shrink_to_fit();
        self.facts.exprs.shrink_to_fit();
        self.facts.calls.shrink_to_fit();
        self.facts.texts.shrink_to_fit();
        (self.facts.calls.iter_mut()).for_each(|call| call.args.shrink_to_fit());
        Ok(self.facts)
    }
}
