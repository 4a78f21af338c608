//! Flow and effect analysis, written once over a language's syntax tree and facts.

mod assigned;
mod effects;
mod liveness;

use recut_index::facts::{Expr, Kind, RefKind, ScopeKind};
use recut_index::syntax::{Access, Backend, Form, Node, Semantics};
use recut_index::{Code, DeclRef, File, FileId, Program, RefRef, Site, Source, is_word_char};
use recut_model::{Refusal, Span, Status};
use rustc_hash::FxHashMap;

pub use assigned::{assigned_before, completes};
pub use effects::Effect;
pub use liveness::{Liveness, Set};

/// One file, with its syntax tree.
pub struct Unit<'a> {
    pub program: &'a Program<'a>,
    pub file: FileId,
    pub backend: &'static dyn Backend,
    pub semantics: Semantics,
    pub root: Node,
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

impl<'a> Unit<'a> {
    /// `operation` names the refactoring, for a language that doesn't have it.
    pub fn open(program: &'a Program<'a>, file: FileId, operation: &str) -> Result<Self, Refusal> {
        let (language, path) = (program.language(file), program.path(file));
        let backend = language.backend().ok_or_else(|| {
            let reason = format!("recut has no {operation} for {}", language.id());
            Refusal::new(Status::NotSupported, reason, "Make the change by hand.")
        })?;
        let unparsed = || {
            program.blocked(
                file,
                0,
                format!("{path} has syntax errors"),
                "Mend them, then try again.",
            )
        };
        let facts = program.facts(file);
        let refs = facts
            .ref_ids()
            .filter(|&id| matches!(facts[id].kind, RefKind::Name | RefKind::Custom(_)));
        let decls = facts.decl_ids().filter(|&id| {
            let scope = facts[facts[id].scope].kind;
            let is_local_import = scope == ScopeKind::Local && facts[id].kind == Kind::Import;
            scope != ScopeKind::Members && (facts[id].same_as.is_none() || is_local_import)
        });
        let sites = refs
            .map(|id| (facts[id].span, Site::Ref(id)))
            .chain(decls.map(|id| (facts[id].span, Site::Decl(id))));
        Ok(Self {
            root: backend.parse(program, file).ok_or_else(unparsed)?,
            semantics: backend.semantics(path),
            names: sites
                .filter(|(span, _)| !span.is_empty())
                .map(|(span, site)| (span.start, site))
                .collect(),
            program,
            file,
            backend,
        })
    }

    pub fn source(&self) -> &'a File {
        self.program.file(self.file)
    }

    pub fn text(&self, span: Span) -> &'a str {
        span.of(&self.source().text)
    }

    pub fn blocked(&self, at: Span, reason: impl Into<String>, next: &str) -> Refusal {
        self.program.blocked(self.file, at.start, reason, next)
    }

    /// The first declaration of what the plain name at `offset` means.
    pub fn named_at(&self, offset: u32) -> Option<DeclRef> {
        let decl = match *self.names.get(&offset)? {
            // An assignment may set a local of its own function, or of a caller.
            Site::Decl(id) if self.semantics.has_dynamic_scope => {
                let own = DeclRef::new(self.file, id);
                let mut all = std::iter::once(own).chain(self.program.related(own).decls);
                all.find(|&decl| self.is_local(decl)).unwrap_or(own)
            }
            Site::Decl(id) => DeclRef::new(self.file, id),
            Site::Ref(id) => {
                self.program
                    .find(RefRef::new(self.file, id))
                    .decls
                    .first()?
                    .0
            }
        };
        self.program
            .merged_with(decl)
            .into_iter()
            .min_by_key(|&one| self.program.decl(one).span)
    }

    pub fn reference_at(&self, offset: u32) -> Option<RefRef> {
        match *self.names.get(&offset)? {
            Site::Ref(id) => Some(RefRef::new(self.file, id)),
            Site::Decl(_) => None,
        }
    }

    pub fn variable(&self, node: &Node) -> Option<(DeclRef, Access)> {
        let Form::Name(access) = node.form else {
            return None;
        };
        Some((self.named_at(node.span.start)?, access))
    }

    pub fn is_local(&self, decl: DeclRef) -> bool {
        decl.file == self.file && self.program.scope_kind(decl) == ScopeKind::Local
    }

    /// The innermost function around a span, other than one that the span names.
    pub fn function_around(&self, span: Span) -> Option<&Node> {
        let holds = |node: &&Node| {
            node.form == Form::Function && node.children.iter().any(|part| part.span.covers(span))
        };
        self.root.path_to(span).into_iter().rev().find(holds)
    }

    /// A declaration with its comments, and with the attributes that its extent may leave out.
    pub fn whole_of(&self, decl: DeclRef) -> Span {
        let (program, extent) = (self.program, self.program.statement_of(decl));
        let removal = program.language(decl.file).removal(program, decl);
        let start = removal.map_or(extent.start, |span| span.start.min(extent.start));
        self.source().with_comments(Span::new(start, extent.end))
    }

    /// Every use of a variable in the file.
    pub fn uses(&self, variable: DeclRef) -> Vec<Use> {
        let name = self.program.decl(variable).name.as_str();
        let mut uses = Vec::new();
        let mut stack = vec![(&self.root, None)];
        while let Some((node, function)) = stack.pop() {
            match node.form {
                Form::Name(access)
                    if self.text(node.span).ends_with(name)
                        && self.named_at(node.span.start) == Some(variable) =>
                {
                    uses.push(Use {
                        span: node.span,
                        access,
                        function,
                    });
                }
                _ => {
                    let function = if node.form == Form::Function {
                        Some(node.span)
                    } else {
                        function
                    };
                    stack.extend(node.children.iter().rev().map(|child| (child, function)));
                }
            }
        }
        uses
    }

    /// The syntax tree of a function that is declared in this file.
    pub fn definition(&self, function: DeclRef) -> Option<&Node> {
        let extent = self.program.decl(function).extent;
        let around = self.root.path_to(extent).into_iter().rev().take(3);
        let inside = around
            .flat_map(Node::all)
            .filter(|node| node.form == Form::Function && extent.covers(node.span));
        inside.max_by_key(|node| node.span.len())
    }

    /// Where an unused variable is an error, refuses replacements that drop a variable's last use.
    pub fn require_still_used(&self, replacements: &[(Span, Code)]) -> Result<(), Refusal> {
        if !self.semantics.rejects_unused_variables {
            return Ok(());
        }
        let sources = replacements
            .iter()
            .flat_map(|(_, code)| code.render("\n").1);
        let copied = sources.filter_map(|(span, source)| match source {
            Source::Copied(file, start) if file == self.file => {
                Some(Span::new(start, start + span.len()))
            }
            _ => None,
        });
        let copied: Vec<_> = copied.collect();
        let stays = |span: Span| {
            !replacements.iter().any(|(gone, _)| gone.covers(span))
                || copied.iter().any(|kept| kept.covers(span))
        };
        for node in self
            .root
            .all()
            .filter(|node| matches!(node.form, Form::Name(_)) && !stays(node.span))
        {
            let variable = self
                .named_at(node.span.start)
                .filter(|&decl| self.is_local(decl));
            let Some((decl, own)) = variable.map(|decl| (decl, self.program.decl(decl))) else {
                continue;
            };
            let is_read =
                |one: &Use| one.access.reads() && one.access != Access::Update && stays(one.span);
            if own.kind == Kind::Variable && stays(own.span) && !self.uses(decl).iter().any(is_read)
            {
                let reason = format!("`{}` would be left unused, which doesn't compile", own.name);
                return Err(self.blocked(own.span, reason, "Remove the variable first."));
            }
        }
        Ok(())
    }

    /// A word in the span's code that would mean something else in another file.
    pub fn file_bound_word(&self, span: Span) -> Option<Span> {
        let text = self.text(span);
        let words = text
            .split(|c| !is_word_char(c))
            .filter(|word| !word.is_empty());
        let mut spans = words.map(|word| {
            let start = span.start + (word.as_ptr() as usize - text.as_ptr() as usize) as u32;
            Span::new(start, start + word.len() as u32)
        });
        spans.find(|&word| {
            let is_special =
                self.text(word).starts_with("__") && self.reference_at(word.start).is_some();
            (is_special || self.semantics.file_bound_words.contains(&self.text(word)))
                && self.source().facts.text_at(word.start).is_none()
                && self
                    .named_at(word.start)
                    .is_none_or(|decl| !self.program.sources.in_repository(decl.file))
        })
    }

    /// What stands for a name, with a shorthand's key written out.
    pub fn respell(&self, name: Span, code: Code) -> (Span, Code) {
        let shorthands = &self.source().facts.shorthands;
        match shorthands
            .iter()
            .find(|shorthand| shorthand.name == name)
            .filter(|_| code.text() != self.text(name))
        {
            None => (name, code),
            Some(shorthand) => {
                let modifiers = self.text(Span::new(shorthand.start, name.start));
                (
                    Span::new(shorthand.start, name.end),
                    recut_index::code![self.text(name), shorthand.separator, modifiers, code],
                )
            }
        }
    }
}

/// The function that a declaration is, or that a variable or field is declared as.
pub fn function_of(program: &Program, decl: DeclRef) -> Option<DeclRef> {
    let own = program.decl(decl);
    match program.facts(decl.file)[own.value] {
        _ if own.kind.is_function() => Some(decl),
        Expr::Decl(id) if own.body.is_none() => {
            Some(decl.with(id)).filter(|&value| program.decl(value).kind.is_function())
        }
        _ => None,
    }
}
