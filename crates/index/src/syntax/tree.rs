//! A file's syntax tree, joined to its facts.

use std::rc::Rc;

use recut_model::{Refusal, Span, Status};
use rustc_hash::FxHashMap;

use super::{Access, Backend, Form, Node, Printer, Semantics, Tags};
use crate::facts::{Decl, Facts, Kind, RefKind, ScopeKind};
use crate::{Code, DeclRef, File, FileId, Program, RefRef, Site};

/// The refactoring that a tree is opened for.
#[derive(Clone, Copy, Default)]
pub struct Operation {
    pub name: &'static str,
    /// The next step of a refusal that gives no other.
    pub advice: &'static str,
}

pub struct Tree<'a> {
    pub program: &'a Program<'a>,
    pub file: FileId,
    pub backend: &'static dyn Backend,
    pub semantics: Semantics,
    pub operation: Operation,
    parsed: Rc<Parsed>,
}

struct Parsed {
    root: Node,
    /// The plain names, by where they start.
    names: FxHashMap<u32, Site>,
}

/// One use of a variable, with the innermost function that it is in.
#[derive(Clone, Copy)]
pub struct Use {
    pub span: Span,
    pub access: Access,
    pub function: Option<Span>,
}

impl Parsed {
    fn of(program: &Program, file: FileId, backend: &dyn Backend) -> Option<Rc<Self>> {
        let (facts, mut names) = (program.facts(file), FxHashMap::default());
        for (id, it) in facts.ref_ids().zip(&facts.refs) {
            if matches!(it.kind, RefKind::Name | RefKind::Custom(_)) && !it.span.is_empty() {
                names.insert(it.span.start, Site::Ref(id));
            }
        }
        for (id, it) in facts.decl_ids().zip(&facts.decls) {
            let scope = facts[it.scope].kind;
            let is_own =
                it.same_as.is_none() || (scope == ScopeKind::Local && it.kind == Kind::Import);
            if scope != ScopeKind::Members && is_own && !it.span.is_empty() {
                names.insert(it.span.start, Site::Decl(id));
            }
        }
        let root = backend.parse(program, file)?;
        Some(Rc::new(Self { root, names }))
    }
}

impl<'a> Tree<'a> {
    pub fn open(
        program: &'a Program<'a>,
        file: FileId,
        operation: Operation,
    ) -> Result<Self, Refusal> {
        let (language, path) = (program.language(file), program.path(file));
        let backend = language.backend().ok_or_else(|| {
            let reason = format!("recut has no {} for {}", operation.name, language.id());
            Refusal::new(Status::NotSupported, reason, "Make the change by hand.")
        })?;
        let parsed = program.memo(path, || Parsed::of(program, file, backend));
        let parsed = parsed.and_then(|it| it.as_ref().clone()).ok_or_else(|| {
            let reason = format!("{path} has syntax errors");
            program.blocked(file, 0, reason, "Mend them, then try again.")
        })?;
        Ok(Self {
            program,
            file,
            backend,
            semantics: backend.semantics(path),
            operation,
            parsed,
        })
    }

    /// The tree of another file, for the same operation.
    pub fn other(&self, file: FileId) -> Result<Self, Refusal> {
        Self::open(self.program, file, self.operation)
    }

    pub fn root(&self) -> &Node {
        &self.parsed.root
    }

    /// The nodes that cover `span`, from the file inwards.
    pub fn path_to(&self, span: Span) -> Vec<&Node> {
        self.root().path_to(span)
    }

    /// For backends. A planner may not look at text, and has [`Self::facts`] and [`Self::copy`].
    pub fn source(&self) -> &'a File {
        self.program.file(self.file)
    }

    pub fn facts(&self) -> &'a Facts {
        &self.source().facts
    }

    pub fn indentation(&self, offset: u32) -> &'a str {
        self.source().indentation(offset)
    }

    pub fn whole_lines(&self, span: Span) -> Span {
        self.source().whole_lines(span)
    }

    pub fn decl(&self, decl: DeclRef) -> &'a Decl {
        self.program.decl(decl)
    }

    /// For backends. A refactoring asks the nodes and the facts, and shows text by [`Tree::quote`].
    pub fn text(&self, span: Span) -> &'a str {
        span.of(&self.source().text)
    }

    /// A span of the file, with some spans inside it replaced.
    pub fn copy(&self, span: Span, replacements: &[(Span, Code)]) -> Code {
        Code::copied(self.program, self.file, span, replacements)
    }

    pub fn printer(&self) -> Printer<'_> {
        Printer::new(self)
    }

    pub fn blocked(&self, at: Span, reason: impl Into<String>) -> Refusal {
        (self.program).blocked(self.file, at.start, reason, self.operation.advice)
    }

    /// The first declaration of what the plain name at `offset` means.
    pub fn named_at(&self, offset: u32) -> Option<DeclRef> {
        let program = self.program;
        let decl = match *self.parsed.names.get(&offset)? {
            // An assignment may set a local of its own function, or of a caller.
            Site::Decl(id) if self.semantics.has_dynamic_scope => {
                let own = DeclRef::new(self.file, id);
                let mut all = std::iter::once(own).chain(program.related(own).decls);
                all.find(|&decl| self.is_local(decl)).unwrap_or(own)
            }
            Site::Decl(id) => DeclRef::new(self.file, id),
            Site::Ref(id) => program.find(RefRef::new(self.file, id)).decls.first()?.0,
        };
        let merged = program.merged_with(decl).into_iter();
        merged.min_by_key(|&one| self.decl(one).span)
    }

    pub fn reference_at(&self, offset: u32) -> Option<RefRef> {
        match *self.parsed.names.get(&offset)? {
            Site::Ref(id) => Some(RefRef::new(self.file, id)),
            Site::Decl(_) => None,
        }
    }

    /// The plain name that starts at an offset, with its span.
    fn name_at(&self, offset: u32) -> Option<(&'a str, Span)> {
        let facts = &self.source().facts;
        Some(match *self.parsed.names.get(&offset)? {
            Site::Ref(id) => (&facts[id].name, facts[id].span),
            Site::Decl(id) => (&facts[id].name, facts[id].span),
        })
    }

    /// What a name is called.
    pub fn name(&self, node: &Node) -> Option<&'a str> {
        let named = self.name_at(node.span.start).filter(|_| node.is_name());
        named.map(|(name, _)| name)
    }

    /// The last name that an expression's head has, as `size` is of `box.size(2)`.
    pub fn last_name(&self, node: &Node) -> Option<&'a str> {
        let mut refs = self.source().facts.refs.iter();
        let ending = refs.find(|it| it.span.end == node.span.end && !it.span.is_empty());
        let own = self.name(node).or(ending.map(|it| it.name.as_str()));
        match node.form {
            Form::Call => self.last_name(node.callee()?),
            _ => own.or_else(|| self.last_name(node.children.first()?)),
        }
    }

    /// Where `name` is declared or used as a plain name.
    pub fn mentions(&self, name: &str) -> impl Iterator<Item = Span> {
        let all = self.parsed.names.keys().filter_map(|&at| self.name_at(at));
        all.filter(move |(own, _)| *own == name).map(|(_, at)| at)
    }

    pub fn is_mentioned(&self, name: &str, within: Span) -> bool {
        self.mentions(name).any(|at| within.covers(at))
    }

    /// `wanted`, numbered if it is taken or can't be a name.
    pub fn fresh(&self, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let joint = if self.semantics.is_snake_case {
            "_"
        } else {
            ""
        };
        let numbered = (2..).map(|number| format!("{wanted}{joint}{number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }

    pub fn variable(&self, node: &Node) -> Option<(DeclRef, Access)> {
        match node.form {
            Form::Name(access) => Some((self.named_at(node.span.start)?, access)),
            _ => None,
        }
    }

    pub fn is_local(&self, decl: DeclRef) -> bool {
        decl.file == self.file && self.program.scope_kind(decl) == ScopeKind::Local
    }

    pub fn is_declared_in(&self, decl: DeclRef, span: Span) -> bool {
        decl.file == self.file && span.covers(self.decl(decl).span)
    }

    /// The innermost function around a span, other than one that the span names.
    pub fn function_around(&self, span: Span) -> Option<&Node> {
        let holds = |node: &Node| node.children.iter().any(|part| part.span.covers(span));
        let mut path = self.path_to(span).into_iter();
        path.rfind(|node| node.form == Form::Function && holds(node))
    }

    /// The node of a function that is declared in this file.
    pub fn definition(&self, function: DeclRef) -> Option<&Node> {
        let extent = self.decl(function).extent;
        let around = self.path_to(extent).into_iter().rev().take(3);
        let is_inside = |node: &&Node| node.form == Form::Function && extent.covers(node.span);
        let inside = around.flat_map(Node::all).filter(is_inside);
        inside.max_by_key(|node| node.span.len())
    }

    /// The type that is written for a variable or a parameter of this file.
    pub fn annotation(&self, variable: DeclRef) -> Option<Span> {
        let at = self.decl(variable).span;
        self.root()
            .all()
            .find(|it| it.span == at && it.is_name())?
            .annotation
    }

    /// Something among the nodes that would mean something else in another file.
    pub fn file_bound<'n>(&self, nodes: &'n [Node]) -> Option<&'n Node> {
        let is_own = |(decl, _): (DeclRef, _)| self.program.sources.in_repository(decl.file);
        let mut all = nodes.iter().flat_map(Node::all);
        all.find(|it| it.is(Tags::FILE_BOUND) && !self.variable(it).is_some_and(is_own))
    }

    /// A declaration with its comments, and with the attributes that its extent may leave out.
    pub fn whole_of(&self, decl: DeclRef) -> Span {
        let (program, extent) = (self.program, self.program.statement_of(decl));
        let removal = program.language(decl.file).removal(program, decl);
        let start = removal.map_or(extent.start, |span| span.start.min(extent.start));
        // A separator that was left behind would start its line, which not every language allows.
        let is_separated = self.source().text[extent.end as usize..].starts_with(';');
        self.commented(Span::new(start, extent.end + u32::from(is_separated)))
    }

    /// Every use of a variable in the file, with its declaration.
    pub fn uses(&self, variable: DeclRef) -> Vec<Use> {
        let (name, mut uses) = (self.decl(variable).name.as_str(), Vec::new());
        let mut stack = vec![(self.root(), None)];
        while let Some((node, function)) = stack.pop() {
            let (span, is_function) = (node.span, node.form == Form::Function);
            if let Form::Name(access) = node.form
                && self.text(span).ends_with(name)
                && self.named_at(span.start) == Some(variable)
            {
                uses.push(Use {
                    span,
                    access,
                    function,
                });
            }
            let function = is_function.then_some(span).or(function);
            stack.extend(node.children.iter().rev().map(|child| (child, function)));
        }
        uses
    }

    /// Whether a closure or a pointer may use a variable.
    pub fn is_shared(&self, variable: DeclRef) -> bool {
        let uses = self.uses(variable);
        uses.iter()
            .any(|one| one.function != uses[0].function || one.access == Access::Alias)
    }

    /// Whether a variable is given another value than the one that it is declared with.
    pub fn is_reassigned(&self, variable: DeclRef) -> bool {
        let declared = self.decl(variable).span;
        (self.uses(variable).iter()).any(|one| one.access.changes() && one.span != declared)
    }

    /// Where an unused variable is an error, refuses replacements that drop a variable's last use.
    pub fn require_still_used(&self, replacements: &[(Span, Code)]) -> Result<(), Refusal> {
        let is_copied = |span| {
            replacements
                .iter()
                .any(|(_, code)| code.copies(self.file, span))
        };
        let stays =
            |span| !replacements.iter().any(|(gone, _)| gone.covers(span)) || is_copied(span);
        let is_read =
            |one: &Use| one.access.reads() && one.access != Access::Update && stays(one.span);
        let all = self
            .root()
            .all()
            .filter(|_| self.semantics.rejects_unused_variables);
        let gone = all.filter(|node| node.is_name() && !stays(node.span));
        for (decl, _) in gone.filter_map(|node| self.variable(node)) {
            let own = self.decl(decl);
            let is_kept = self.is_local(decl) && own.kind == Kind::Variable && stays(own.span);
            if is_kept && !self.uses(decl).iter().any(is_read) {
                let reason = format!("`{}` would be left unused, which doesn't compile", own.name);
                return Err(self
                    .blocked(own.span, reason)
                    .next("Remove the variable first."));
            }
        }
        Ok(())
    }
}
