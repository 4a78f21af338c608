//! Takes along what a stretch of code names.

use recut_index::facts::RefKind;
use recut_index::linking::{
    AnchoredTo, Edits, Entry, Imported, Loading, Mutation, MutationKind, Nesting, PlannedFile,
    Target,
};
use recut_index::{Code, DeclRef, FileId, Found, Program, Query, RefRef, Risk, paths};
use recut_model::{Refusal, Span, Status};

use super::{Need, Wiring, linker_of, loads, names};

impl Wiring<'_> {
    pub(crate) fn carry_into(
        &mut self,
        file: FileId,
        span: Span,
        into: &PlannedFile,
    ) -> Result<Edits, Refusal> {
        let program = self.program;
        let linker = linker_of(program, file)?;
        let mut edits = relocate(program, file, span, into)?;
        let top = program.top_level(file);
        for entry in top.entries.iter().filter(|it| !span.covers(it.span)) {
            if entry.nesting == Nesting::Top && linker.implies(program, file, span, entry) {
                self.copy_entry(entry, into, &[])?;
            }
        }
        for reference in names::within(program, file, span) {
            let own = program.reference(reference);
            let imports = names::imports_for(program, reference);
            let found = if imports.is_empty() {
                program.find(reference)
            } else {
                Found::of(imports)
            };
            let is_inside = |(decl, _): &(DeclRef, _)| {
                let is_copied = decl.file == file && span.covers(program.decl(*decl).span);
                is_copied || self.is_moving(*decl)
            };
            let is_plain = match own.kind {
                RefKind::Name => true,
                RefKind::Custom(_) => {
                    (found.decls.iter()).any(|it| names::is_top_level(program, it.0))
                }
                _ => false,
            };
            if edits.iter().any(|(at, _)| at.covers(own.span)) || found.decls.iter().any(is_inside)
            {
                continue;
            }
            if is_plain {
                edits.extend(self.carry_name(reference, &found, span, into)?);
            } else {
                self.expose_member(reference, into)?;
            }
        }
        Ok(edits)
    }

    /// A member of unknown type may be any of that name in its file.
    fn expose_member(&mut self, reference: RefRef, user: &PlannedFile) -> Result<(), Refusal> {
        let program = self.program;
        let found = program.find(reference);
        let mut decls: Vec<_> = found.declarations().collect();
        if !found.exists() {
            let named = program
                .facts(reference.file)
                .named(&program.reference(reference).name);
            decls.extend(named.iter().map(|&id| reference.with(id)));
            decls.retain(|&it| program.scope_kind(it) == recut_index::facts::ScopeKind::Members);
        }
        decls.retain(|it| {
            program.sources.in_repository(it.file) && program.linker(it.file).is_some()
        });
        decls.retain(|&it| {
            !names::is_top_level(program, it)
                || program
                    .linker(it.file)
                    .is_some_and(|l| l.conventions().guards_modules)
        });
        decls
            .into_iter()
            .try_for_each(|decl| self.expose(decl, user))
    }

    fn carry_name(
        &mut self,
        reference: RefRef,
        found: &Found,
        span: Span,
        into: &PlannedFile,
    ) -> Result<Option<(Span, Code)>, Refusal> {
        let (program, file) = (self.program, reference.file);
        let (own, top) = (program.reference(reference), program.top_level(file));
        let decls = found.declarations();
        let decls: Vec<_> = decls
            .filter(|it| program.sources.in_repository(it.file))
            .collect();
        let entry_of = |decl: &DeclRef| {
            let index = top
                .entry_at(program.decl(*decl).span)
                .filter(|_| decl.file == file);
            index.map(|index| &top.entries[index])
        };
        let Some(&first) = decls.first() else {
            return self.carry_global(reference, into).map(|()| None);
        };
        if let Some(entries) = decls.iter().map(entry_of).collect::<Option<Vec<_>>>() {
            if entries.iter().all(|it| it.nesting != Nesting::Conditional) {
                return self.carry_import(reference, &entries, span, into);
            }
            if let Some(spelling) = self.unguarded(&entries, reference, into)? {
                return Ok(self.respelling(reference, spelling));
            }
        }
        if !names::is_top_level(program, first) {
            return Ok(None);
        }
        let need = Need {
            is_type: names::is_type_use(program, reference),
            may_qualify: false,
            uses: &[reference],
        };
        let spelling = self.spell(first, into, need)?;
        Ok(self
            .respelling(reference, spelling)
            .filter(|_| !own.span.is_empty()))
    }

    /// The edit that gives a plain name another spelling, keeping the key of a shorthand.
    pub(crate) fn respelling(&self, reference: RefRef, spelling: String) -> Option<(Span, Code)> {
        let own = self.program.reference(reference);
        let mut shorthands = self.program.facts(reference.file).shorthands.iter();
        let key = shorthands.find(|it| it.name == own.span);
        let key = key.map_or(String::new(), |it| format!("{}{}", own.name, it.separator));
        let code = match names::of_reference(self.program, reference)[..] {
            [decl, ..] => Code::naming(&spelling, decl),
            [] => Code::from(&spelling),
        };
        (spelling != own.name).then(|| (own.span, Code::from(key).then(code)))
    }

    /// A built-in name, or one from a glob of something outside.
    fn carry_global(&mut self, reference: RefRef, into: &PlannedFile) -> Result<(), Refusal> {
        let (program, file) = (self.program, reference.file);
        let (linker, own) = (linker_of(program, file)?, program.reference(reference));
        let holders = linker.holders(program, into, &own.name);
        let hides =
            |it: &DeclRef| program.decl(*it).space.intersects(own.space) && !self.is_moving(*it);
        if let Some(rival) = holders.into_iter().find(hides) {
            let refusal = names::capture(program, into, &own.name, Some(rival));
            return Err(refusal.at(program.place(file, own.span.start, "the use")));
        }
        if program.in_prelude(Query::implied(&own.name, file)).exists() {
            return Ok(());
        }
        for entry in &program.top_level(file).entries {
            if entry.link.imported == Imported::Everything
                && entry.nesting == Nesting::Top
                && !entry.link.exports
                && !matches!(entry.target(program), Target::Files(_))
            {
                self.copy_entry(entry, into, &[])?;
            }
        }
        Ok(())
    }

    fn carry_import(
        &mut self,
        reference: RefRef,
        entries: &[&Entry],
        span: Span,
        into: &PlannedFile,
    ) -> Result<Option<(Span, Code)>, Refusal> {
        let (program, file) = (self.program, reference.file);
        let (linker, own) = (linker_of(program, file)?, program.reference(reference));
        let unit = into.unit(program);
        let is_there = |it: FileId| program.unit_of(it) == unit;
        let ends = names::of_reference(program, reference);
        let mut spelling = own.name.to_string();
        for entry in written_out(program, entries, reference, span) {
            let target = entry.target(program);
            if entry.link.is_module() && target.files().iter().any(|&it| is_there(it)) {
                return self.unqualified(reference, span, into, &is_there).map(Some);
            }
            // An import for types alone loads nothing, and so closes no cycle.
            let is_back = |it: &FileId| *it == file || is_there(*it);
            let mut entry = entry.clone();
            entry.link.is_type |= self.moving.as_ref().is_some_and(|it| it.is_mutual)
                && !linker.conventions().has_type_imports
                && names::is_type_use(program, reference)
                && loads::closure(program, target.files(), None)
                    .iter()
                    .any(is_back);
            let is_named = matches!(entry.link.imported, Imported::Name(_));
            let need = Need {
                is_type: entry.link.is_type,
                may_qualify: false,
                uses: &[reference],
            };
            let known = match ends[..] {
                [decl, ..] if is_named && is_there(decl.file) => {
                    Some(program.decl(decl).name.to_string())
                }
                [decl, ..] if is_named => self.imported_as(decl, into, need),
                _ => None,
            };
            spelling = match known {
                Some(known) => known,
                None => self.copy_entry(&entry, into, &[reference])?,
            };
            spelling.truncate(spelling.find('.').unwrap_or(spelling.len()));
        }
        let code = |(span, code): (Span, Code)| match entries[0].link.is_module() {
            true => (span, code.text().into()),
            false => (span, code),
        };
        Ok(self.respelling(reference, spelling).map(code))
    }

    /// Takes away the qualifier that names the module which the code is going to.
    fn unqualified(
        &self,
        reference: RefRef,
        span: Span,
        into: &PlannedFile,
        is_there: &dyn Fn(FileId) -> bool,
    ) -> Result<(Span, Code), Refusal> {
        let program = self.program;
        let start = program.reference(reference).span.start;
        let mut members = std::iter::successors(Some(reference), |&it| {
            names::member_after(program, it, span)
        })
        .skip(1);
        let is_own = |&it: &RefRef| {
            program
                .find(it)
                .declarations()
                .any(|decl| is_there(decl.file))
        };
        let Some(member) = members.find(is_own) else {
            let reason = format!("the code uses the module {} itself, as a value", into.path);
            let place = program.place(reference.file, start, "the use");
            return Err(Refusal::new(Status::Blocked, reason, "Choose another file.").at(place));
        };
        Ok((
            Span::new(start, program.reference(member).span.start),
            Code::default(),
        ))
    }

    /// How `into` names what `entries` import under a condition, if it imports that with none.
    fn unguarded(
        &mut self,
        entries: &[&Entry],
        reference: RefRef,
        into: &PlannedFile,
    ) -> Result<Option<String>, Refusal> {
        let (program, entry) = (self.program, entries[0]);
        if entry.link.local.contains('.') || entries.iter().any(|it| it.link != entry.link) {
            return Ok(None);
        }
        let known = self.imported_alike(entry, into, &[reference])?;
        let libraries = program.libraries(program.language(entry.file));
        if known.is_some() && !libraries.is_standard(&entry.link.specifier) {
            let reason = format!(
                "this import is optional, and the code goes to {}, where it isn't",
                into.path
            );
            self.risks.push(Risk::new(
                entry.file,
                entry.span,
                loads::LOAD_EFFECT,
                reason,
            ));
        }
        Ok(known)
    }

    /// The name that `into` has already for what an entry imports.
    fn imported_alike(
        &mut self,
        entry: &Entry,
        into: &PlannedFile,
        uses: &[RefRef],
    ) -> Result<Option<String>, Refusal> {
        let (program, linker) = (self.program, linker_of(self.program, entry.file)?);
        let link = linker.rebase(program, entry.file, &entry.link, into)?;
        let target = entry.target(program);
        let need = Need {
            is_type: link.is_type,
            may_qualify: false,
            uses,
        };
        Ok(self.rely_on(into, need, |there| {
            let other = &there.link;
            let is_alike = other.local == link.local
                || !(uses.is_empty() || other.local.contains('.') || link.local.contains('.'));
            other.imported == link.imported
                && is_alike
                && match &target {
                    Target::Files(_) => linker.target(program, there.file, other) == target,
                    _ => other.specifier == link.specifier,
                }
        }))
    }

    /// Returns the name that `into` has for it.
    fn copy_entry(
        &mut self,
        entry: &Entry,
        into: &PlannedFile,
        uses: &[RefRef],
    ) -> Result<String, Refusal> {
        if let Some(known) = self.imported_alike(entry, into, uses)? {
            return Ok(known);
        }
        let (program, linker) = (self.program, linker_of(self.program, entry.file)?);
        if linker.conventions().guards_modules {
            for reference in names::within(program, entry.file, entry.span) {
                self.expose_member(reference, into)?;
            }
        }
        let link = linker.rebase(program, entry.file, &entry.link, into)?;
        let target = entry.target(program);
        let loads = target.files().iter().map(|&it| program.path(it).to_owned());
        self.add(into, link, loads.collect(), uses)
    }
}

/// Of `import a`, `import a.b` and `import a.c`, those that the code goes on to name.
fn written_out<'e>(
    program: &Program,
    entries: &[&'e Entry],
    root: RefRef,
    span: Span,
) -> Vec<&'e Entry> {
    let parts = std::iter::successors(Some(root), |&it| names::member_after(program, it, span));
    let parts: Vec<_> = parts
        .map(|it| program.reference(it).name.as_str())
        .collect();
    let is_named = |it: &&&Entry| parts.starts_with(&Vec::from_iter(it.link.local.split('.')));
    let longest = entries
        .iter()
        .filter(is_named)
        .max_by_key(|it| it.link.local.len());
    longest.map_or(entries.to_vec(), |entry| vec![entry])
}

/// Refuses to part `spans` from the rest of their file where a variable is assigned across the
/// divide. An import can't be assigned, and where it is a copy it misses later assignments.
pub fn require_no_split_variable(
    program: &Program,
    file: FileId,
    spans: &[Span],
) -> Result<(), Refusal> {
    let top = program.top_level(file);
    let is_inside = |span: Span| spans.iter().any(|it| it.covers(span));
    let rebinds =
        |it: &&Mutation| it.kind == MutationKind::Rebinds && top.loading != Loading::Acyclic;
    for &Mutation { root, .. } in top.mutations.iter().filter(rebinds) {
        let (found, name) = (
            names::at(program, file, root),
            root.of(&program.file(file).text),
        );
        let variables = || {
            found
                .declarations()
                .filter(|&it| names::is_top_level(program, it))
        };
        let is_across = |span| is_inside(span) != is_inside(root);
        let reads_across = |it: RefRef| {
            let (own, meant) = (program.reference(it), program.find(it).decls);
            own.kind == RefKind::Name
                && is_across(own.span)
                && meant.iter().any(|it| found.decls.contains(it))
        };
        let is_stale = top.loading == Loading::Copying
            && top.is_deferred(root)
            && variables().next().is_some()
            && top
                .item_at(root)
                .is_some_and(|it| !it.names.is_empty() || found.decls.len() > 1)
            && program.references_named(file, name).any(reads_across);
        let is_parted =
            |it: DeclRef| (it.file == file && is_inside(program.decl(it).span)) != is_inside(root);
        if is_stale || variables().any(is_parted) {
            let reason = format!(
                "the module variable `{name}` is reassigned, and the two files couldn't share it"
            );
            let next = "Put the variable in an object or behind functions, then try again.";
            return Err(program.blocked(file, root.start, reason, next));
        }
    }
    Ok(())
}

/// Respells what depends on the place of the code in `span`, or says why it can't go to `to`.
pub fn relocate(
    program: &Program,
    file: FileId,
    span: Span,
    to: &PlannedFile,
) -> Result<Edits, Refusal> {
    let is_beside = paths::folder(program.path(file)) == paths::folder(&to.path);
    for it in program
        .top_level(file)
        .anchors
        .iter()
        .filter(|it| span.covers(it.span))
    {
        if !is_beside || matches!(it.to, AnchoredTo::Module | AnchoredTo::Path) {
            let reason = format!("`{}` depends on the file that the code is in", it.name);
            let next = "Pass that value in, then try again.";
            return Err(program.blocked(file, it.span.start, reason, next));
        }
    }
    linker_of(program, file)?.relocate(program, file, span, to)
}
