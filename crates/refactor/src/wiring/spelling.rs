//! How a file names a declaration, by an import that it has or by a new one.

use recut_index::linking::{Addition, Entry, Imported, Link, Nesting, PlannedFile};
use recut_index::{DeclRef, FileId, RefRef};
use recut_model::Refusal;

use super::{Need, Wiring, linker_of, names, namesakes};

impl<'a> Wiring<'a> {
    /// The text by which `from` names a top-level declaration.
    pub(crate) fn spell(
        &mut self,
        decl: DeclRef,
        from: &PlannedFile,
        need: Need,
    ) -> Result<String, Refusal> {
        let program = self.program;
        let (linker, home) = (linker_of(program, decl.file)?, self.home_of(decl));
        let name = program.decl(decl).name.as_str();
        if home.unit(program) == from.unit(program) {
            return Ok(name.to_owned());
        }
        if let Some(local) = self.imported_as(decl, from, need) {
            return Ok(local);
        }
        let Some(link) = self.link(decl, from, need.is_type, None)? else {
            return Ok(name.to_owned());
        };
        let qualified = |module: &str| [module, name].join(linker.conventions().separator);
        if (need.may_qualify || link.is_module())
            && let Some(module) = self.module_imported_as(&home, from, need)
        {
            return Ok(qualified(&module));
        }
        let is_module = link.is_module();
        let local = self.add(from, link, vec![home.path], need.uses)?;
        Ok(if is_module { qualified(&local) } else { local })
    }

    /// The first entry of `from` that serves the whole file and passes `test`. It is then needed.
    pub(super) fn rely_on(
        &mut self,
        from: &PlannedFile,
        need: Need,
        test: impl Fn(&Entry) -> bool,
    ) -> Option<String> {
        let top = from.top_level(self.program);
        let (index, entry) = top.entries.iter().enumerate().find(|(index, entry)| {
            entry.nesting == Nesting::Top
                && !entry.link.exports
                && (need.is_type || !entry.link.is_type)
                && !self.is_dead(from, *index)
                && test(entry)
                && !names::is_hidden_at(self.program, need.uses, entry.link.bound())
        })?;
        self.of(from).needed.insert(index);
        Some(entry.link.local.to_string())
    }

    pub(super) fn imported_as(
        &mut self,
        decl: DeclRef,
        from: &PlannedFile,
        need: Need,
    ) -> Option<String> {
        let (program, is_moving) = (self.program, self.is_moving(decl));
        self.rely_on(from, need, |entry| {
            !is_moving
                && matches!(entry.link.imported, Imported::Name(_))
                && names::of_entry(program, entry).contains(&decl)
        })
    }

    pub(super) fn module_imported_as(
        &mut self,
        home: &PlannedFile,
        from: &PlannedFile,
        need: Need,
    ) -> Option<String> {
        let (program, unit) = (self.program, home.unit(self.program));
        let is_home = |&it: &FileId| program.unit_of(it) == unit;
        self.rely_on(from, need, |it| {
            it.link.is_module() && it.target(program).files().iter().any(is_home)
        })
    }

    /// Imports into `home`, unless it does so already. Returns the name, which for a module is
    /// numbered where the usual one is taken.
    pub(super) fn add(
        &mut self,
        home: &PlannedFile,
        mut link: Link,
        loads: Vec<String>,
        uses: &[RefRef],
    ) -> Result<String, Refusal> {
        let (program, top) = (self.program, home.top_level(self.program));
        let says_same = |other: &Link, link: &Link| {
            (
                &other.specifier,
                &other.imported,
                &other.local,
                other.exports,
            ) == (&link.specifier, &link.imported, &link.local, link.exports)
        };
        let usual = link.local.clone();
        for number in 2.. {
            let is_hidden = link.is_module() && names::is_hidden_at(program, uses, link.bound());
            let known = (top.entries.iter().enumerate()).find(|(index, it)| {
                it.nesting == Nesting::Top
                    && says_same(&it.link, &link)
                    && !self.is_dead(home, *index)
            });
            match known.filter(|_| !is_hidden) {
                Some((index, entry)) if link.is_type || !entry.link.is_type => {
                    self.of(home).needed.insert(index);
                    return Ok(link.local.into());
                }
                Some((index, _)) => _ = self.of(home).dead.insert(index),
                None => {}
            }
            let rival = self.rival(home, &link);
            let is_added = |(other, _): &(Addition, _)| {
                let other = &other.link;
                !other.exports
                    && !link.local.is_empty()
                    && other.local == link.local
                    && !says_same(other, &link)
            };
            let is_taken = self.of(home).added.iter().any(is_added);
            if rival.is_none() && !is_hidden && !is_taken {
                break;
            }
            if !link.is_module() || usual.contains('.') {
                return Err(names::capture(program, home, link.bound(), rival));
            }
            link.local = format!("{usual}{number}").into();
        }
        if let Some(file) = home.file {
            namesakes::require_import_unseen(program, file, &link, &loads)?;
        }
        let local = link.local.to_string();
        self.push(home, link, None, loads);
        Ok(local)
    }

    /// What has the name that a link would bind in `home`, and will go on having it.
    fn rival(&self, home: &PlannedFile, link: &Link) -> Option<DeclRef> {
        let top = home.top_level(self.program);
        let stays = |decl: &DeclRef| {
            let span = self.program.decl(*decl).span;
            match top.entry_at(span).filter(|_| home.file == Some(decl.file)) {
                // `import a.b` and `import a.c` bind the same `a`.
                Some(index) => {
                    let other = &top.entries[index].link;
                    let is_plain =
                        |it: &Link| it.imported == Imported::Module && it.local == it.specifier;
                    let libraries = self.program.libraries(self.program.language(decl.file));
                    let is_same = other == link && libraries.is_standard(&link.specifier);
                    !(self.is_dead(home, index) || is_same || (is_plain(other) && is_plain(link)))
                }
                None => !self.is_moving(*decl) && !self.forgotten.contains(decl),
            }
        };
        let linker = self.program.linker(home.like)?;
        let holders = linker.holders(self.program, home, link.bound());
        holders.into_iter().find(stays)
    }

    pub(super) fn push(
        &mut self,
        home: &PlannedFile,
        link: Link,
        beside: Option<usize>,
        loads: Vec<String>,
    ) {
        let added = &mut self.of(home).added;
        let is_same = |(known, _): &&mut (Addition, _)| {
            let is_type = known.link.is_type;
            known.beside == beside
                && known.link
                    == Link {
                        is_type,
                        ..link.clone()
                    }
        };
        match added.iter_mut().find(is_same) {
            Some((known, _)) => known.link.is_type &= link.is_type,
            None => {
                let (goes_last, is_own) = (false, !loads.is_empty());
                added.push((
                    Addition {
                        link,
                        beside,
                        goes_last,
                        is_own,
                    },
                    loads,
                ));
            }
        }
    }
}
