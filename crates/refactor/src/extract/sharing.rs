//! How one variable is used inside the fragment and around it.

use recut_index::facts::{Decl, Kind};
use recut_index::syntax::{Access, Fragment, Sharing, Use, Variable};
use recut_index::{DeclRef, FileId, Reach, RefRef, Role};
use recut_model::{Refusal, Span};

/// A variable, and its every use in the file.
pub(super) struct Seen<'a> {
    pub(super) fragment: &'a Fragment<'a>,
    pub(super) decl: DeclRef,
    pub(super) uses: Vec<Use>,
}

impl Seen<'_> {
    fn inside(&self) -> impl Iterator<Item = &Use> {
        self.uses
            .iter()
            .filter(|one| self.fragment.span.covers(one.span))
    }

    fn outside(&self) -> impl Iterator<Item = &Use> {
        self.uses
            .iter()
            .filter(|one| !self.fragment.span.covers(one.span))
    }

    fn is_in_loop_with(&self, span: Span) -> bool {
        (self.fragment.around()).any(|it| it.is_loop() && it.span.covers(span))
    }

    pub(super) fn variable(
        &self,
        is_live: bool,
        is_live_in_handler: bool,
    ) -> Result<Variable, Refusal> {
        let (fragment, tree) = (self.fragment, self.fragment.tree);
        let own = tree.decl(self.decl);
        let is_declared_here = self.decl.file == tree.file && fragment.span.covers(own.span);
        let is_changed = self.inside().any(|one| one.access.changes());
        let keeps_declaration = is_declared_here
            && !tree.semantics.declares_by_assignment
            && self.outside().next().is_some();
        let is_seen_elsewhere = || {
            let here = fragment.function().map(|function| function.span);
            !tree.is_local(self.decl)
                && (self.outside().any(|one| one.function != here)
                    || self.may_be_read_from_outside())
        };
        let must_share = self
            .reason_to_share(is_declared_here, is_changed, is_live_in_handler)
            .filter(|_| !tree.semantics.has_dynamic_scope);
        let outlives_a_turn = self.is_in_loop_with(own.span)
            && (tree.semantics.declares_by_assignment || !self.is_scoped_to_loop());
        if let Some(reason) = must_share
            .filter(|_| is_declared_here && (self.outside().next().is_some() || outlives_a_turn))
        {
            let reason = format!("`{}` would be split in two: {reason}", own.name);
            return Err(tree
                .blocked(own.span, reason)
                .next("Leave its declaration out of the range."));
        }
        let is_declaration = own.kind.is_function() || !tree.semantics.declares_by_assignment;
        if let Some(early) = self
            .outside()
            .find(|one| is_declared_here && one.span < fragment.span && is_declaration)
        {
            return Err(tree
                .blocked(
                    early.span,
                    format!("`{}` is used before these lines declare it", own.name),
                )
                .next("Leave its declaration out of the range."));
        }
        let mut uses: Vec<_> = self.inside().map(|one| (one.span, one.access)).collect();
        uses.sort_by_key(|(span, _)| *span);
        Ok(Variable {
            decl: self.decl,
            name: own.name.clone(),
            uses,
            is_input: false,
            is_output: false,
            is_needed_after: (is_changed && is_live)
                || keeps_declaration
                || (is_declared_here && is_seen_elsewhere()),
            is_declared_here,
            is_changed_after: self
                .outside()
                .any(|one| one.access.changes() && one.span > fragment.span),
            must_share: must_share.filter(|_| !is_declared_here),
        })
    }

    /// Whether another file, a framework or a tool may want this variable of the module.
    fn may_be_read_from_outside(&self) -> bool {
        let (tree, program) = (self.fragment.tree, self.fragment.tree.program);
        let (language, name) = (program.language(tree.file), &program.decl(self.decl).name);
        if !tree.semantics.declares_by_assignment {
            // A classic script's variables are globals.
            let means_it = |&file: &FileId| {
                let mut uses = program
                    .facts(file)
                    .bare_refs(name)
                    .map(|id| program.find(RefRef::new(file, id)));
                file != tree.file
                    && uses.any(|it| {
                        it.decls.is_empty() || it.decls.iter().any(|it| it.0 == self.decl)
                    })
            };
            return program.files_with(language, name).iter().any(means_it);
        }
        let is_listed = (tree.facts().refs.iter()).any(|it| {
            it.name == *name
                && !self.uses.iter().any(|one| one.span == it.span)
                && it.scope == program.decl(self.decl).scope
        });
        // What the module never reads is there for others.
        is_listed
            || self.outside().any(|one| one.span < self.fragment.span)
            || !self.uses.iter().any(|one| one.access.reads())
            || !name.contains(char::is_lowercase)
            || matches!(
                language.role(program, self.decl),
                Some(Role::EntryPoint | Role::Protocol)
            )
            || program
                .files_reaching(tree.file, Reach::Project, name)
                .len()
                > 1
    }

    fn reason_to_share(
        &self,
        is_declared_here: bool,
        is_changed: bool,
        is_live_in_handler: bool,
    ) -> Option<Sharing> {
        let (fragment, tree) = (self.fragment, self.fragment.tree);
        let own = tree.decl(self.decl);
        let here = fragment.function().map(|function| function.span);
        if !tree.is_local(self.decl) && (!is_declared_here || here.is_some()) {
            return Some(Sharing::Global);
        }
        let is_reassigned = |one: &&Use| one.access.changes() && one.span != own.span;
        if tree.function_around(own.span).map(|function| function.span) != here {
            let is_unset = own.kind == Kind::Variable && own.extent.end > fragment.span.start;
            return (is_unset || self.uses.iter().any(|one| is_reassigned(&one)))
                .then_some(Sharing::Enclosing);
        }
        let is_captured = |one: &&Use| one.function != here || one.access == Access::Alias;
        let is_fresh_each_turn = !tree.semantics.declares_by_assignment && self.is_scoped_to_loop();
        let may_come_before = |one: &&Use| {
            one.span < fragment.span
                || (self.is_in_loop_with(one.span) && !is_fresh_each_turn)
                || self.is_in_hoisted_function(one)
        };
        let may_come_after = |one: &&Use| {
            one.span > fragment.span || (self.is_in_loop_with(one.span) && !is_fresh_each_turn)
        };
        let is_new_to_it = is_declared_here && !tree.semantics.declares_by_assignment;
        if !is_new_to_it
            && self
                .outside()
                .filter(is_captured)
                .filter(may_come_before)
                .any(|one| one.access.changes() || is_changed)
        {
            return Some(Sharing::CapturedElsewhere);
        }
        let changes_later = self
            .uses
            .iter()
            .filter(|one| {
                is_reassigned(one) || (one.access.changes() && self.is_in_loop_with(one.span))
            })
            .any(|one| may_come_after(&one));
        if self
            .inside()
            .filter(is_captured)
            .any(|one| one.access.changes() || changes_later)
        {
            return Some(Sharing::CapturedHere);
        }
        let last = &fragment.statements[fragment.statements.len() - 1];
        let assigns_last = |one: &Use| last.target().is_some_and(|it| it.span == one.span);
        let changes_early = self
            .inside()
            .any(|one| one.access.changes() && !assigns_last(one));
        (is_live_in_handler && changes_early && !is_new_to_it).then_some(Sharing::ReadByHandler)
    }

    /// Whether its scope, and not only its declaration, lies within the loop.
    fn is_scoped_to_loop(&self) -> bool {
        let (program, facts) = (self.fragment.tree.program, self.fragment.tree.facts());
        let own = program.decl(self.decl);
        let in_scope = |scope| facts.scope_chain(scope).any(|outer| outer == own.scope);
        self.is_in_loop_with(own.span)
            && facts
                .refs
                .iter()
                .filter(|name| in_scope(name.scope))
                .all(|name| self.is_in_loop_with(name.span))
    }

    /// A named function may be called from above its declaration.
    fn is_in_hoisted_function(&self, one: &Use) -> bool {
        let decls = &self.fragment.tree.facts().decls;
        let holds = |decl: &&Decl| {
            decl.kind == Kind::Function && !decl.name.is_empty() && decl.extent.covers(one.span)
        };
        decls
            .iter()
            .filter(holds)
            .any(|decl| !decl.extent.covers(self.fragment.span))
    }
}
