//! Takes along what a stretch of code names.

use recut_index::facts::RefKind;
use recut_index::linking::{
    Edits, Entry, Imported, Link, Loading, Mutation, MutationKind, Nesting, PlannedFile, Target,
};
use recut_index::{Code, DeclRef, FileId, Found, Query, RefRef};
use recut_model::{Refusal, Span, Status};

use super::{Need, Wiring, linker_of, names};

impl Wiring<'_> {
    pub(crate) fn carry_into(
        &mut self,
        file: FileId,
        span: Span,
        into: &PlannedFile,
    ) -> Result<Edits, Refusal> {
        let program = self.program;
        let linker = linker_of(program, file)?;
        let mut edits = linker.relocate(program, file, span, into)?;
        let top = program.top_level(file);
        for entry in top.entries.iter().filter(|it| !span.covers(it.span)) {
            if entry.nesting == Nesting::Top && linker.implies(program, file, span, entry) {
                self.copy_entry(file, entry, into, &[])?;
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

    /// An import can't be assigned, and where it is a copy it misses later assignments.
    pub(super) fn require_no_split_variable(
        &self,
        file: FileId,
        span: Span,
    ) -> Result<(), Refusal> {
        let (program, top) = (self.program, self.program.top_level(file));
        let read = names::within(program, file, span)
            .into_iter()
            .flat_map(|it| program.find(it).decls);
        let read: Vec<_> = read
            .map(|it| it.0)
            .filter(|_| top.loading == Loading::Copying)
            .collect();
        let splits = |mutation: &&Mutation| {
            let found = names::at(program, file, mutation.root);
            let mut variables = found
                .decls
                .iter()
                .map(|it| it.0)
                .filter(|&it| names::is_top_level(program, it));
            variables.any(|it| {
                span.covers(mutation.root)
                    || (read.contains(&it)
                        && top.is_deferred(mutation.root)
                        && found.decls.len() > 1)
            })
        };
        let mut rebinds = top
            .mutations
            .iter()
            .filter(|it| it.kind == MutationKind::Rebinds && top.loading != Loading::Acyclic);
        match rebinds.find(splits) {
            Some(mutation) => {
                let name = mutation.root.of(&program.file(file).text);
                let reason = format!(
                    "the module variable `{name}` is reassigned, and the two files couldn't share it"
                );
                let next = "Put the variable in an object or behind functions, then try again.";
                Err(
                    Refusal::new(Status::Blocked, reason, next).at(program.place(
                        file,
                        mutation.root.start,
                        "the assignment",
                    )),
                )
            }
            None => Ok(()),
        }
    }

    /// A member of unknown type may be any of that name in its file.
    fn expose_member(&mut self, reference: RefRef, user: &PlannedFile) -> Result<(), Refusal> {
        let program = self.program;
        let found = program.find(reference);
        let mut decls: Vec<_> = found.decls.iter().map(|&(decl, _)| decl).collect();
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
                || program.linker(it.file).is_some_and(|l| l.guards_modules())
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
        let decls = found.decls.iter().map(|&(decl, _)| decl);
        let decls: Vec<_> = decls
            .filter(|it| program.sources.in_repository(it.file))
            .collect();
        let entry_of = |decl: &DeclRef| {
            let index = top
                .entry_at(program.decl(*decl).span)
                .filter(|_| decl.file == file);
            index
                .map(|index| &top.entries[index])
                .filter(|it| it.nesting != Nesting::Conditional)
        };
        let Some(&first) = decls.first() else {
            return self.carry_global(reference, into).map(|()| None);
        };
        if let Some(entries) = decls.iter().map(entry_of).collect::<Option<Vec<_>>>() {
            return self.carry_import(reference, &entries, span, into);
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
                && !matches!(linker.target(program, file, &entry.link), Target::Files(_))
            {
                self.copy_entry(file, entry, into, &[])?;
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
        let unit = linker.unit(program, into);
        let is_there = |it: FileId| linker.unit(program, &PlannedFile::of(program, it)) == unit;
        let ends = names::of_reference(program, reference);
        let mut spelling = own.name.to_string();
        for entry in written_out(entries, &program.file(file).text[own.span.start as usize..]) {
            let target = linker.target(program, file, &entry.link);
            if entry.link.is_module() && target.files().iter().any(|&it| is_there(it)) {
                return self.unqualified(reference, span, into, &is_there).map(Some);
            }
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
                None => self.copy_entry(file, entry, into, &[reference])?,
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
                .decls
                .iter()
                .any(|(decl, _)| is_there(decl.file))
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

    /// Returns the name that `into` has for it.
    fn copy_entry(
        &mut self,
        file: FileId,
        entry: &Entry,
        into: &PlannedFile,
        uses: &[RefRef],
    ) -> Result<String, Refusal> {
        let program = self.program;
        let linker = linker_of(program, file)?;
        let link = linker.rebase(program, file, &entry.link, into)?;
        let target = linker.target(program, file, &entry.link);
        let top = into.top_level(program);
        let need = Need {
            is_type: link.is_type,
            may_qualify: false,
            uses,
        };
        let leads_there = |there: FileId, other: &Link| match &target {
            Target::Files(_) => linker.target(program, there, other) == target,
            _ => other.specifier == link.specifier,
        };
        let known = self.rely_on(into, need, |there, index| {
            let other = &top.entries[index].link;
            let is_alike = other.local == link.local
                || !(uses.is_empty() || other.local.contains('.') || link.local.contains('.'));
            other.imported == link.imported && is_alike && leads_there(there, other)
        });
        if let Some(known) = known {
            return Ok(known);
        }
        if linker.guards_modules() {
            for reference in names::within(program, file, entry.span) {
                self.expose_member(reference, into)?;
            }
        }
        let loads = target.files().iter().map(|&it| program.path(it).to_owned());
        self.add(into, link, loads.collect(), uses)
    }
}

/// Of `import a`, `import a.b` and `import a.c`, those that the text goes on to name.
fn written_out<'e>(entries: &[&'e Entry], text: &str) -> Vec<&'e Entry> {
    let named = entries
        .iter()
        .filter(|it| text.starts_with(it.link.local.as_str()));
    match named.max_by_key(|it| it.link.local.len()) {
        Some(entry) => vec![entry],
        None => entries.to_vec(),
    }
}
