//! Points everything that names a moving declaration at its new home.

use recut_index::facts::{Kind, RefKind, ScopeKind};
use recut_index::linking::{Entry, Imported, Loading, Nesting, PlannedFile};
use recut_index::{Code, DeclRef, FileId, Program, Query, RefRef};
use recut_model::Refusal;

use super::Selection;
use crate::wiring::{Need, names, uses};
use crate::{Changes, Wiring};

struct Users<'u, 'a> {
    moved: &'u Selection<'a>,
    program: &'a Program<'a>,
    wiring: &'u mut Wiring<'a>,
    changes: &'u mut Changes<'a>,
    /// What the old file must go on providing.
    passed_on: Vec<DeclRef>,
}

pub fn redirect<'a>(
    moved: &Selection<'a>,
    wiring: &mut Wiring<'a>,
    changes: &mut Changes<'a>,
) -> Result<(), Refusal> {
    let program = moved.program;
    let language = program.language(moved.file);
    let mut words: Vec<_> = moved
        .decls
        .iter()
        .map(|&it| program.decl(it).name.to_string())
        .collect();
    words.push(language.module_word(program.path(moved.file)));
    let mut files: Vec<_> = words
        .iter()
        .flat_map(|it| program.files_with(language, it).to_vec())
        .chain([moved.file])
        .chain(moved.to.file)
        .collect();
    files.sort();
    files.dedup();
    program.sources.preload(&files);
    files.retain(|&file| !moved.linker.is_outsider(program, file, moved.file));
    if !moved.leaves_unit {
        return Ok(());
    }
    let published = moved
        .decls
        .iter()
        .filter(|&&it| moved.linker.is_published(program, it));
    let mut users = Users {
        passed_on: published.copied().collect(),
        moved,
        program,
        wiring,
        changes,
    };
    for &file in &files {
        users.entries(file)?;
    }
    for &file in &files {
        users.references(file)?;
    }
    users.members()?;
    let source = users.home(moved.file);
    for decl in std::mem::take(&mut users.passed_on) {
        users
            .wiring
            .pass_on(decl, &source, is_only_type(moved, decl))?;
    }
    Ok(())
}

fn is_only_type(moved: &Selection, decl: DeclRef) -> bool {
    let (program, name) = (moved.program, &moved.program.decl(decl).name);
    let mut namesakes = moved
        .decls
        .iter()
        .map(|&it| program.decl(it))
        .filter(|it| it.name == *name);
    moved.linker.conventions().has_type_imports
        && namesakes.all(|it| matches!(it.kind, Kind::Interface | Kind::TypeAlias))
}

impl Users<'_, '_> {
    fn home(&self, file: FileId) -> PlannedFile {
        PlannedFile {
            like: self.moved.file,
            ..PlannedFile::of(self.program, file)
        }
    }

    fn is_destination(&self, file: FileId) -> bool {
        self.program.unit_of(file) == self.moved.to.unit(self.program)
    }

    fn entries(&mut self, file: FileId) -> Result<(), Refusal> {
        let (program, moved, top) = (self.program, self.moved, self.program.top_level(file));
        for (index, entry) in top
            .entries
            .iter()
            .enumerate()
            .filter(|(_, it)| !moved.covers(file, it.span))
        {
            match &entry.link.imported {
                Imported::Name(name) => {
                    let may_be = name == "default"
                        || entry.link.specifier.is_empty()
                        || entry.leads_to(program, moved.file);
                    let ends = if may_be {
                        names::of_entry(program, entry)
                    } else {
                        Vec::new()
                    };
                    if let Some(&decl) = ends.iter().find(|it| moved.decls.contains(it)) {
                        self.named_entry(decl, file, index, entry)?;
                    }
                }
                Imported::Everything
                    if (entry.link.exports || top.is_entry || self.brings_trait(file))
                        && entry.leads_to(program, moved.file) =>
                {
                    let takes_all = |it: &Entry| {
                        it.link.imported == Imported::Everything
                            && it.link.exports == entry.link.exports
                            && moved.to.file.is_some_and(|to| it.leads_to(program, to))
                    };
                    let is_served = self.is_destination(file) || top.entries.iter().any(takes_all);
                    for &decl in moved.decls.iter().filter(|_| !is_served) {
                        if self.is_globbed(decl)
                            && !self.passed_on.contains(&decl)
                            && moved
                                .linker
                                .holders(program, &self.home(file), &program.decl(decl).name)
                                .is_empty()
                        {
                            self.wiring
                                .relink(decl, file, index, is_only_type(moved, decl))?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a glob may serve a file by a trait that the file never names.
    fn brings_trait(&self, file: FileId) -> bool {
        let is_trait = |&it: &DeclRef| self.program.decl(it).kind == Kind::Interface;
        file != self.moved.file
            && self.program.top_level(file).loading == Loading::Never
            && self.moved.decls.iter().any(is_trait)
    }

    /// Whether taking everything from the old file takes this.
    fn is_globbed(&self, decl: DeclRef) -> bool {
        let (program, name) = (self.program, &self.program.decl(decl).name);
        let exports = decl.with(program.facts(decl.file).exports_scope());
        let module = program.module_of(program.path(decl.file), &[decl.file]);
        let admits = |value| {
            program
                .language(decl.file)
                .glob_admits(program, value, name)
        };
        program
            .declared_in(exports, u32::MAX, Query::implied(name, decl.file))
            .exists()
            && module.values().iter().all(admits)
    }

    fn named_entry(
        &mut self,
        decl: DeclRef,
        file: FileId,
        index: usize,
        entry: &Entry,
    ) -> Result<(), Refusal> {
        let (program, moved, link) = (self.program, self.moved, &entry.link);
        let name = &program.decl(decl).name;
        if link.specifier.is_empty() {
            if file == moved.file && !entry.is_pinned && link.local == *name {
                self.wiring.kill(file, index);
                self.wiring.expose(decl, &self.home(file))?;
            }
            return Ok(());
        }
        if !entry.leads_to(program, moved.file) {
            return Ok(());
        }
        self.wiring.kill(file, index);
        self.changes.watch(file);
        if !self.is_destination(file) || (link.exports && link.local != *name) {
            return self
                .wiring
                .relink(decl, file, index, is_only_type(moved, decl));
        }
        for reference in uses::references(program, file, entry)
            .into_iter()
            .filter(|_| link.local != *name)
        {
            let respelling = self.wiring.respelling(reference, name.to_string());
            respelling
                .into_iter()
                .for_each(|(span, code)| self.changes.replace(file, span, code));
        }
        Ok(())
    }

    fn references(&mut self, file: FileId) -> Result<(), Refusal> {
        let (program, moved) = (self.program, self.moved);
        let (facts, top) = (program.facts(file), program.top_level(file));
        for id in facts.ref_ids() {
            let (own, reference) = (&facts[id], RefRef::new(file, id));
            if own.span.is_empty()
                || !moved
                    .decls
                    .iter()
                    .any(|&it| program.decl(it).name == own.name)
            {
                continue;
            }
            self.changes.watch(file);
            let entry = top.entry_at(own.span);
            let is_settled =
                entry.is_some_and(|index| self.wiring.is_dead(&self.home(file), index));
            let Some(decl) = moved.meant_by(reference).filter(|_| !is_settled) else {
                continue;
            };
            match own.kind {
                RefKind::Member(_) if names::is_member_of(program, reference, moved.file) => {
                    self.qualified(decl, reference, entry.is_some())?
                }
                RefKind::Name | RefKind::Custom(_)
                    if !moved.covers(file, own.span)
                        && names::imports_for(program, reference).is_empty() =>
                {
                    self.plain(decl, reference)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn qualified(
        &mut self,
        decl: DeclRef,
        reference: RefRef,
        is_in_import: bool,
    ) -> Result<(), Refusal> {
        let (program, file, own) = (
            self.program,
            reference.file,
            self.program.reference(reference),
        );
        let separator = self.moved.linker.conventions().separator;
        let span = program.qualified(file, own.span, separator);
        let Some(span) = span.filter(|it| *it != own.span) else {
            self.passed_on.push(decl);
            return Ok(());
        };
        if self.moved.covers(file, span) {
            self.wiring.edit(file, span, Code::naming(&own.name, decl));
            return Ok(());
        }
        let (home, written) = (self.home(file), span.of(&program.file(file).text));
        let need = Need {
            is_type: names::is_type_use(program, reference),
            may_qualify: true,
            uses: &[reference],
        };
        let spelling = match self
            .moved
            .linker
            .path_to(program, reference, &self.moved.to, written)
        {
            Some(path) => self.wiring.expose(decl, &home).map(|()| path)?,
            None if is_in_import => {
                self.passed_on.push(decl);
                return Ok(());
            }
            None => self.wiring.spell(decl, &home, need)?,
        };
        self.changes
            .replace(file, span, Code::naming(&spelling, decl));
        Ok(())
    }

    /// A name that its own unit declares, or that a glob brings in.
    fn plain(&mut self, decl: DeclRef, reference: RefRef) -> Result<(), Refusal> {
        let (program, moved, file) = (self.program, self.moved, reference.file);
        let (span, top) = (program.reference(reference).span, program.top_level(file));
        let item = top.item_at(span).map(|it| it.span);
        let serves = |it: &Entry| {
            let is_near =
                it.nesting != Nesting::Inner || item.is_some_and(|item| item.covers(it.span));
            it.link.imported == Imported::Everything && is_near && it.leads_to(program, moved.file)
        };
        let is_passed_on =
            self.passed_on.contains(&decl) && moved.linker.conventions().shares_imports;
        let unit = |file| program.unit_of(file);
        match top.entries.iter().rposition(serves) {
            _ if is_passed_on || self.is_destination(file) => Ok(()),
            Some(glob) => self.wiring.relink(decl, file, glob, false),
            None if unit(file) == unit(moved.file) => {
                let need = Need {
                    is_type: names::is_type_use(program, reference) && top.entry_at(span).is_none(),
                    may_qualify: false,
                    uses: &[reference],
                };
                let spelling = self.wiring.spell(decl, &self.home(file), need)?;
                let respelling = self.wiring.respelling(reference, spelling);
                respelling
                    .into_iter()
                    .for_each(|(span, code)| self.changes.replace(file, span, code));
                Ok(())
            }
            None => self.wiring.expose(decl, &self.home(file)),
        }
    }

    /// Opens the members of what moves to the code that stays behind and uses them.
    fn members(&mut self) -> Result<(), Refusal> {
        let (program, moved) = (self.program, self.moved);
        let has_closed_members = matches!(
            program.top_level(moved.file).loading,
            Loading::Never | Loading::Acyclic
        );
        let all = program
            .facts(moved.file)
            .decl_ids()
            .map(|id| DeclRef::new(moved.file, id));
        for member in all.filter(|&it| {
            has_closed_members && moved.holds(it) && program.scope_kind(it) == ScopeKind::Members
        }) {
            let name = &program.decl(member).name;
            for &file in program
                .files_with(program.language(moved.file), name)
                .iter()
            {
                let may_mean = |reference| {
                    let found = program.find(reference);
                    found.declarations().any(|it| it == member)
                        || (!found.exists() && file == moved.file)
                };
                let stays = |&it: &RefRef| !moved.covers(file, program.reference(it).span);
                if program
                    .references_named(file, name)
                    .filter(stays)
                    .any(may_mean)
                {
                    self.wiring.expose(member, &self.home(file))?;
                }
            }
        }
        let unnamed = moved
            .linker
            .unnamed_uses(program, moved.file, &moved.spans, &moved.to);
        for (decl, user) in unnamed.imported {
            self.wiring.spell(decl, &user, Need::default())?;
        }
        for (decl, user) in unnamed.visible {
            self.wiring.expose(decl, &user)?;
        }
        for (span, code) in unnamed.edits {
            self.wiring.edit(moved.file, span, code);
        }
        Ok(())
    }
}
