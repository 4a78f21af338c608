//! What a name that is new to a file's top level would do to files that aren't edited.
//!
//! ```text
//! from b import *    # has `total`
//! from a import *    # a new `total` in a.py would take its place
//! ```

use std::collections::BTreeSet;

use recut_index::facts::{LookupKind, RefKind, ScopeKind};
use recut_index::linking::{Link, Linker};
use recut_index::{DeclRef, FileId, Found, Program, RefRef, Typing, Value};
use recut_model::{Refusal, Status};

use super::names;
use crate::Changes;

pub struct NewName<'a> {
    pub name: &'a str,
    pub home: FileId,
    /// Other modules can take it from its own.
    pub is_exported: bool,
    /// The declarations that it is made from, whose uses are its own.
    pub is_itself: &'a dyn Fn(DeclRef) -> bool,
}

/// A file that takes all of another's names may get its imports too. `loads` has the files that the
/// new import leads to.
pub fn require_import_unseen(
    program: &Program,
    home: FileId,
    link: &Link,
    loads: &[String],
) -> Result<(), Refusal> {
    let language = program.language(home);
    let shares =
        |it: &&dyn Linker| it.conventions().shares_imports && language.typing() == Typing::Dynamic;
    let Some(linker) = program.linker(home).filter(shares) else {
        return Ok(());
    };
    let is_itself = |decl: DeclRef| loads.iter().any(|it| it == program.path(decl.file));
    let new_name = NewName {
        name: link.bound(),
        home,
        is_exported: false,
        is_itself: &is_itself,
    };
    let imports_it_too = |file| {
        let top = program.top_level(file);
        let mut links = top.entries.iter().map(|it| &it.link);
        links.any(|it| {
            (&it.specifier, &it.imported, &it.local)
                == (&link.specifier, &link.imported, &link.local)
        })
    };
    let holders = program.files_with(language, link.bound());
    let takers = program
        .sources
        .containing(Some(language), linker.conventions().glob_marks);
    let others = takers
        .into_iter()
        .filter(|file| *file != home && holders.contains(file));
    others
        .filter(|&file| !imports_it_too(file))
        .try_for_each(|file| {
            let namesake = new_name.namesake_in(program, linker, file);
            namesake.map_or(Ok(()), |offset| {
                Err(new_name.conflict(program, file, offset))
            })
        })
}

impl<'a> NewName<'a> {
    /// A declaration that is there already, and is to be exported.
    pub fn exported(
        program: &'a Program,
        decl: DeclRef,
        is_itself: &'a dyn Fn(DeclRef) -> bool,
    ) -> Self {
        Self {
            name: &program.decl(decl).name,
            home: decl.file,
            is_exported: true,
            is_itself,
        }
    }

    pub fn require_no_namesake(&self, program: &Program) -> Result<(), Refusal> {
        let Some(linker) = program.linker(self.home) else {
            return Ok(());
        };
        if let Some(module) = linker.submodule(program, self.home, self.name) {
            return Err(self.conflict(program, module, 0));
        }
        let files = program.files_with(program.language(self.home), self.name);
        program.sources.preload(&files);
        let mut others = files.iter().filter(|&&file| file != self.home);
        match others.find_map(|&file| Some((file, self.namesake_in(program, linker, file)?))) {
            Some((file, offset)) => Err(self.conflict(program, file, offset)),
            None => Ok(()),
        }
    }

    fn conflict(&self, program: &Program, file: FileId, offset: u32) -> Refusal {
        let (name, home, other) = (self.name, program.path(self.home), program.path(file));
        let reason = format!("a `{name}` in {home} would meet the one that {other} knows");
        let refusal = Refusal::new(
            Status::Conflict,
            reason,
            "Give one of the two another name.",
        );
        refusal.at(program.place(file, offset, "its namesake"))
    }

    /// Names as unknown each place that lists all the exports, of which this would be one more.
    pub fn report_listings(&self, program: &Program, changes: &mut Changes) {
        let is_listed = self.is_exported && !self.name.starts_with('_');
        let Some(linker) = program.linker(self.home).filter(|_| is_listed) else {
            return;
        };
        let language = program.language(self.home);
        let (mut modules, mut users, mut visited) = (vec![self.home], BTreeSet::new(), 0);
        while let Some(&module) = modules.get(visited) {
            visited += 1;
            let word = language.module_word(program.path(module));
            let files = program.files_with(language, &word);
            let worth_parsing = |text: &str| language.may_reflect(text, Some(&word));
            for &file in files.iter() {
                let text = program.sources.text(file);
                if worth_parsing(text) {
                    users.insert(file);
                }
                if text.contains('*')
                    && !modules.contains(&file)
                    && linker
                        .taken_whole(program, file, self.name)
                        .contains(&module)
                {
                    modules.push(file);
                }
            }
        }
        let holds_it = |value: &Value| matches!(value, Value::Module(it) if it.scopes.iter().any(|it| modules.contains(&it.file)));
        for file in users {
            for lookup in &program.facts(file).lookups {
                let lists = match &lookup.kind {
                    LookupKind::Enumerated | LookupKind::Iterated => true,
                    LookupKind::Computed {
                        prefix,
                        suffix,
                        reflective,
                    } => !reflective && prefix.is_empty() && suffix.is_empty(),
                    _ => false,
                };
                if lists && program.eval(file, lookup.receiver).any(holds_it) {
                    let reason =
                        format!("`{}` would join the names that are taken here", self.name);
                    changes.doubt(file, lookup.span, "enumerated", reason);
                }
            }
        }
    }

    fn namesake_in(&self, program: &Program, linker: &dyn Linker, file: FileId) -> Option<u32> {
        let facts = program.facts(file);
        let is_another = |found: &Found| {
            let mut ends = names::ends(program, found).into_iter();
            !ends.any(self.is_itself)
        };
        let sees_it = self.is_seen_from(program, linker, file);
        let declared = facts.named(self.name).iter().find(|&&id| {
            let decl = DeclRef::new(file, id);
            sees_it && names::is_top_level(program, decl) && is_another(&Found::of([decl]))
        });
        let passes_it_on = |value: &Value| match value {
            Value::Module(module) => module
                .scopes
                .iter()
                .any(|it| it.file != self.home && self.is_seen_from(program, linker, it.file)),
            _ => false,
        };
        let is_rival_use = |id: &_| {
            let reference = RefRef::new(file, *id);
            let is_exposed = match facts[*id].kind {
                RefKind::Member(of) => self.is_exported && program.eval(file, of).any(passes_it_on),
                RefKind::Keyword(_) => false,
                RefKind::Name | RefKind::Custom(_) => sees_it,
            };
            let is_local = |(decl, _): &(DeclRef, _)| program.scope_kind(*decl) == ScopeKind::Local;
            is_exposed && {
                let found = program.find(reference);
                !found.decls.iter().any(is_local) && is_another(&found)
            }
        };
        let mut uses = facts.ref_ids().filter(|&id| facts[id].name == self.name);
        declared
            .map(|&id| facts[id].span.start)
            .or_else(|| Some(facts[uses.find(is_rival_use)?].span.start))
    }

    /// Whether `file` would get the name without asking for it.
    fn is_seen_from(&self, program: &Program, linker: &dyn Linker, file: FileId) -> bool {
        let (mut seen, mut visited) = (vec![file], 0);
        while let Some(&next) = seen.get(visited) {
            visited += 1;
            for source in linker.taken_whole(program, next, self.name) {
                if source == self.home {
                    return true;
                } else if !seen.contains(&source) {
                    seen.push(source);
                }
            }
        }
        false
    }
}
