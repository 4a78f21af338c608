//! Keeps imports and exports right while code moves between files.
//!
//! ```text
//! // a.ts: `pad(x)` is copied to b.ts          // a.ts
//! function pad(s) {…}                     ->   export function pad(s) {…}
//!                                              // b.ts
//!                                              import { pad } from "./a";
//! ```

pub(crate) mod carry;
pub(crate) mod effects;
mod finish;
pub(crate) mod loads;

pub(crate) mod names;
pub(crate) mod namesakes;
pub(crate) mod patches;
mod reach;
mod spelling;
pub(crate) mod subclasses;
pub(crate) mod unloading;
pub(crate) mod uses;

use std::collections::{BTreeMap, BTreeSet};

use recut_index::linking::{Access, Addition, Edits, Imported, Link, Linker, PlannedFile};
use recut_index::{Code, DeclRef, FileId, Program, RefRef, Risk};
use recut_model::{Refusal, Span, Status};

use namesakes::NewName;

pub use finish::is_removable;

/// What is to change at the top level of one file.
struct FileImports {
    home: PlannedFile,
    /// Each with the paths of the files that it loads.
    added: Vec<(Addition, Vec<String>)>,
    /// Entries that would name nothing.
    dead: BTreeSet<usize>,
    /// Entries that go unless the module must be loaded.
    unused: BTreeSet<usize>,
    /// Entries that new code relies on.
    needed: BTreeSet<usize>,
    deleted: Vec<Span>,
    /// Declarations that arrive, before this offset or else at the end.
    arrival: Option<(Option<u32>, Code)>,
}

/// Declarations on their way to another file.
pub(crate) struct Moving {
    pub file: FileId,
    pub spans: Vec<Span>,
    pub to: PlannedFile,
    /// The two files will need each other, so an import for types alone should load nothing.
    pub is_mutual: bool,
}

/// How a declaration is to be named.
#[derive(Clone, Copy, Default)]
pub(crate) struct Need<'u> {
    pub is_type: bool,
    /// Through its module, if the file has that imported.
    pub may_qualify: bool,
    /// The places, where they are known. A local there may hide a name.
    pub uses: &'u [RefRef],
}

pub struct Wiring<'a> {
    program: &'a Program<'a>,
    files: BTreeMap<String, FileImports>,
    /// Edits that make declarations visible.
    exposed: Vec<(FileId, Span, Code)>,
    moving: Option<Moving>,
    /// Declarations that are being deleted, whose names are free.
    forgotten: Vec<DeclRef>,
    /// Declarations that stay where they are, and become visible to other files.
    exported: Vec<DeclRef>,
    risks: Vec<Risk>,
}

pub(crate) fn linker_of(program: &Program, file: FileId) -> Result<&'static dyn Linker, Refusal> {
    program.linker(file).ok_or_else(|| {
        let reason = format!("recut can't edit the imports of {}", program.path(file));
        Refusal::new(Status::NotSupported, reason, "Make the change by hand.")
    })
}

impl<'a> Wiring<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self {
            program,
            files: BTreeMap::new(),
            exposed: Vec::new(),
            moving: None,
            forgotten: Vec::new(),
            exported: Vec::new(),
            risks: Vec::new(),
        }
    }

    pub(crate) fn for_move(program: &'a Program<'a>, moving: Moving) -> Self {
        Self {
            moving: Some(moving),
            ..Self::new(program)
        }
    }

    /// Makes every top-level or imported name that the span uses available in `into`. Returns the
    /// respellings that a copy of the span needs there.
    pub fn carry(&mut self, file: FileId, span: Span, into: FileId) -> Result<Edits, Refusal> {
        if file == into {
            return Ok(Vec::new());
        }
        let into = PlannedFile {
            like: file,
            ..PlannedFile::of(self.program, into)
        };
        carry::require_no_split_variable(self.program, file, &[span])?;
        let respellings = self.carry_into(file, span, &into)?;
        self.require_same_loading(&into)?;
        self.doubt_patches(file, span);
        Ok(respellings)
    }

    /// Notes the tests that replace the module, or a name of it that the span declares or uses.
    pub(crate) fn doubt_patches(&mut self, file: FileId, span: Span) {
        let used = names::shared(self.program, file, &[span]);
        self.risks.extend(patches::risks(self.program, file, &used));
    }

    /// The declaration is being deleted, so the imports and exports that name it go.
    pub fn forget(&mut self, decl: DeclRef) {
        let program = self.program;
        self.forgotten.push(decl);
        let language = program.language(decl.file);
        let mut words = vec![program.decl(decl).name.clone()];
        let mut done = 0;
        while let Some(word) = words.get(done).cloned() {
            done += 1;
            for &file in program.files_with(language, &word).iter() {
                for (index, entry) in program.top_level(file).entries.iter().enumerate() {
                    if matches!(&entry.link.imported, Imported::Name(name) if *name == word || entry.link.local == word)
                        && names::of_entry(program, entry).contains(&decl)
                    {
                        self.kill(file, index);
                        if !words.contains(&entry.link.local) {
                            words.push(entry.link.local.clone());
                        }
                    }
                }
            }
        }
    }

    fn of(&mut self, home: &PlannedFile) -> &mut FileImports {
        let new = || FileImports {
            home: home.clone(),
            added: Vec::new(),
            dead: BTreeSet::new(),
            unused: BTreeSet::new(),
            needed: BTreeSet::new(),
            deleted: Vec::new(),
            arrival: None,
        };
        self.files.entry(home.path.clone()).or_insert_with(new)
    }

    fn of_file(&mut self, file: FileId) -> &mut FileImports {
        let like = self.moving.as_ref().map_or(file, |moving| moving.file);
        let home = PlannedFile::of(self.program, file);
        self.of(&PlannedFile { like, ..home })
    }

    pub(crate) fn kill(&mut self, file: FileId, entry: usize) {
        self.of_file(file).dead.insert(entry);
    }

    pub(crate) fn drop_unused(&mut self, file: FileId, entry: usize) {
        self.of_file(file).unused.insert(entry);
    }

    pub(crate) fn delete(&mut self, file: FileId, span: Span) {
        self.of_file(file).deleted.push(span);
    }

    pub(crate) fn place(&mut self, home: &PlannedFile, before: Option<u32>, code: Code) {
        self.of(home).arrival = Some((before, code));
    }

    /// The file is deleted, so its imports need no mending.
    pub(crate) fn abandon(&mut self, file: FileId) {
        self.files.remove(self.program.path(file));
    }

    /// Edits text wherever it ends up, in place or in the copy that moves.
    pub(crate) fn edit(&mut self, file: FileId, span: Span, code: Code) {
        self.exposed.push((file, span, code));
    }

    /// Takes out the edits that belong in a copy of this span.
    pub(crate) fn take_exposed(&mut self, file: FileId, span: Span) -> Edits {
        let inside = |edit: &mut (FileId, Span, Code)| edit.0 == file && span.covers(edit.1);
        let taken = self.exposed.extract_if(.., inside);
        taken.map(|(_, span, code)| (span, code)).collect()
    }

    fn is_moving(&self, decl: DeclRef) -> bool {
        let span = self.program.decl(decl).span;
        (self.moving.as_ref())
            .is_some_and(|it| it.file == decl.file && it.spans.iter().any(|at| at.covers(span)))
    }

    fn home_of(&self, decl: DeclRef) -> PlannedFile {
        match self.moving.as_ref().filter(|_| self.is_moving(decl)) {
            Some(moving) => moving.to.clone(),
            None => PlannedFile::of(self.program, decl.file),
        }
    }

    pub(crate) fn is_dead(&self, home: &PlannedFile, entry: usize) -> bool {
        (self.files.get(&home.path)).is_some_and(|imports| imports.dead.contains(&entry))
    }

    /// Makes a declaration, which may be a member, visible to `user`.
    pub(crate) fn expose(&mut self, decl: DeclRef, user: &PlannedFile) -> Result<(), Refusal> {
        let (linker, home) = (linker_of(self.program, decl.file)?, self.home_of(decl));
        if home.unit(self.program) == user.unit(self.program) {
            return Ok(());
        }
        let access = Access {
            decl,
            home: &home,
            user,
            is_type: false,
            was: None,
        };
        let exposure = linker.expose(self.program, &access)?;
        let is_new_export = (exposure.listed.is_some() || !exposure.edits.is_empty())
            && names::is_top_level(self.program, decl)
            && !self.is_moving(decl);
        if is_new_export && !self.exported.contains(&decl) {
            let is_itself = |it| it == decl || self.forgotten.contains(&it);
            NewName::exported(self.program, decl, &is_itself).require_no_namesake(self.program)?;
            self.exported.push(decl);
        }
        for (span, code) in exposure.edits {
            if !self
                .exposed
                .iter()
                .any(|it| (it.0, it.1) == (decl.file, span))
            {
                self.exposed.push((decl.file, span, code));
            }
        }
        if let Some(link) = exposure.listed {
            self.push(&home, link, None, Vec::new());
        }
        Ok(())
    }

    /// The import by which `user` would name a declaration, which is made visible to it.
    fn link(
        &mut self,
        decl: DeclRef,
        user: &PlannedFile,
        is_type: bool,
        was: Option<&Link>,
    ) -> Result<Option<Link>, Refusal> {
        let (linker, home) = (linker_of(self.program, decl.file)?, self.home_of(decl));
        let is_mutual = self.moving.as_ref().is_some_and(|it| it.is_mutual);
        let access = Access {
            decl,
            home: &home,
            user,
            is_type: is_type && (is_mutual || linker.conventions().has_type_imports),
            was,
        };
        let link = linker.link(self.program, &access)?;
        if link.is_some() {
            self.expose(decl, user)?;
        }
        Ok(link)
    }

    /// Adds an entry like one of `file`'s, and beside it, that takes the declaration from its home.
    pub(crate) fn relink(
        &mut self,
        decl: DeclRef,
        file: FileId,
        index: usize,
        is_type: bool,
    ) -> Result<(), Refusal> {
        let user = self.of_file(file).home.clone();
        let top = self.program.top_level(file);
        let was = &top.entries[index].link;
        if let Some(mut link) = self.link(decl, &user, is_type, Some(was))? {
            if was.imported != Imported::Everything {
                (link.local, link.is_type) = (was.local.clone(), was.is_type);
            }
            link.is_type |= was.exports && is_type && was.imported == Imported::Everything;
            link.exports = was.exports;
            if was.imported != Imported::Everything || was.exports {
                link.attributes = was.attributes.clone();
            }
            self.push(&user, link, Some(index), vec![self.home_of(decl).path]);
        }
        Ok(())
    }

    /// Adds an export that passes the declaration on from its home.
    pub(crate) fn pass_on(
        &mut self,
        decl: DeclRef,
        user: &PlannedFile,
        is_type: bool,
    ) -> Result<(), Refusal> {
        if let Some(mut link) = self.link(decl, user, is_type, None)? {
            if let Imported::Name(name) = &link.imported {
                link.local = name.clone();
            }
            (link.exports, link.is_type) = (true, is_type);
            self.push(user, link, None, vec![self.home_of(decl).path]);
        }
        Ok(())
    }
}
