//! Whether a name that is new to a file's top level would meet another in a file that isn't edited.
//!
//! ```text
//! from b import *    # has `total`
//! from a import *    # a new `total` in a.py would take its place
//! ```

use recut_index::facts::{RefKind, ScopeKind};
use recut_index::linking::Linker;
use recut_index::{DeclRef, FileId, Found, Program, RefRef, Value};
use recut_model::{Refusal, Status};

use super::names;

pub struct Newcomer<'a> {
    pub name: &'a str,
    pub home: FileId,
    /// Other modules can take it from its own.
    pub is_exported: bool,
    /// The declarations that it is made from, whose uses are its own.
    pub is_itself: &'a dyn Fn(DeclRef) -> bool,
}

impl Newcomer<'_> {
    pub fn require_no_namesake(&self, program: &Program) -> Result<(), Refusal> {
        let Some(linker) = program.linker(self.home) else {
            return Ok(());
        };
        let refusal = |file, offset| {
            let (name, home) = (self.name, program.path(self.home));
            let reason = format!(
                "a `{name}` in {home} would meet the one that {} knows",
                program.path(file)
            );
            Refusal::new(
                Status::Conflict,
                reason,
                "Give one of the two another name.",
            )
            .at(program.place(file, offset, "its namesake"))
        };
        if let Some(module) = linker.submodule(program, self.home, self.name) {
            return Err(refusal(module, 0));
        }
        let files = program.files_with(program.language(self.home), self.name);
        program.sources.preload(&files);
        let mut others = files.iter().filter(|&&file| file != self.home);
        match others.find_map(|&file| Some((file, self.namesake_in(program, linker, file)?))) {
            Some((file, offset)) => Err(refusal(file, offset)),
            None => Ok(()),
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
                RefKind::Member(of) => {
                    self.is_exported && program.eval(file, of).values().iter().any(passes_it_on)
                }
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
