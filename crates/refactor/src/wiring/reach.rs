//! Lets one file call a function of another, whether it is there already or the change writes it.

use recut_index::facts::{DeclId, Kind, ScopeId};
use recut_index::linking::{Access, Imported, Link, Loading, PlannedFile};
use recut_index::{Code, DeclRef, FileId, Program};
use recut_model::{Refusal, Status};

use super::{Need, Wiring, linker_of};

impl Wiring<'_> {
    /// How `from` names a top-level declaration, which is imported if need be.
    pub fn reach(&mut self, decl: DeclRef, from: FileId) -> Result<Code, Refusal> {
        self.require_built_with(decl.file, from)?;
        let from = PlannedFile {
            like: decl.file,
            ..PlannedFile::of(self.program, from)
        };
        let need = Need {
            may_qualify: true,
            ..Need::default()
        };
        let spelling = self.spell(decl, &from, need)?;
        self.require_same_loading(&from)?;
        Ok(Code::naming(&spelling, decl))
    }

    /// The same, as `alias` if the file keeps a declaration of that name.
    pub(crate) fn reach_or_alias(
        &mut self,
        decl: DeclRef,
        from: FileId,
        alias: &str,
    ) -> Result<Code, Refusal> {
        let plain = self.reach(decl, from);
        if !plain
            .as_ref()
            .is_err_and(|it| it.status == Status::Conflict)
        {
            return plain;
        }
        let user = PlannedFile {
            like: decl.file,
            ..PlannedFile::of(self.program, from)
        };
        let link = self.link(decl, &user, false, None)?;
        let Some(mut link) = link.filter(|it| !it.is_module()) else {
            return plain;
        };
        link.local = alias.into();
        let local = self.add(&user, link, vec![self.home_of(decl).path], &[])?;
        self.require_same_loading(&user)?;
        Ok(Code::naming(&local, decl))
    }

    fn require_built_with(&self, file: FileId, user: FileId) -> Result<(), Refusal> {
        let program = self.program;
        if (program.linker(file)).is_none_or(|it| it.is_built_with(program, file, user)) {
            return Ok(());
        }
        let (file, path) = (program.path(file), program.path(user));
        let reason = format!("{file} may be missing where {path} is built or run");
        Err(program.blocked(user, 0, reason, "Merge the copies within each file."))
    }

    /// How `from` names a function that is being added to `home`, which is imported if need be.
    /// Its writer marks it as exported, unless the file lists its exports.
    pub(crate) fn reach_new(
        &mut self,
        name: &str,
        is_top_level: bool,
        home: FileId,
        from: FileId,
    ) -> Result<String, Refusal> {
        let program = self.program;
        if home == from {
            return Ok(name.to_owned());
        }
        self.require_built_with(home, from)?;
        let (linker, there) = (linker_of(program, home)?, PlannedFile::of(program, home));
        let user = PlannedFile {
            like: home,
            ..PlannedFile::of(program, from)
        };
        if there.unit(program) == user.unit(program) {
            return Ok(name.to_owned());
        }
        let link = link_to_new(program, name, is_top_level, (home, &there), (from, &user))?;
        let named = Link {
            imported: Imported::Name(name.into()),
            local: name.into(),
            ..Link::default()
        };
        let spelling = if link.is_module() {
            let module = match self.module_imported_as(&there, &user, Need::default()) {
                Some(module) => module,
                None => self.add(&user, link, vec![there.path.clone()], &[])?,
            };
            [&module, name].join(linker.conventions().separator)
        } else {
            self.add(
                &user,
                Link {
                    specifier: link.specifier,
                    ..named.clone()
                },
                vec![there.path.clone()],
                &[],
            )?
        };
        if program.top_level(home).loading == Loading::Copying
            && !linker.conventions().shares_imports
        {
            self.push(
                &there,
                Link {
                    exports: true,
                    ..named
                },
                None,
                Vec::new(),
            );
        }
        self.require_same_loading(&user)?;
        Ok(spelling)
    }
}

fn link_to_new(
    program: &Program,
    name: &str,
    is_top_level: bool,
    (home, there): (FileId, &PlannedFile),
    (from, user): (FileId, &PlannedFile),
) -> Result<Link, Refusal> {
    let linker = linker_of(program, home)?;
    let unreachable = || {
        let reason = format!(
            "{} has no way to import a function that is added to {}",
            user.path, there.path
        );
        program.blocked(from, 0, reason, "Merge the copies within each file.")
    };
    // It would be imported as any of its neighbours is.
    let facts = program.facts(home);
    let is_neighbour = |id: &DeclId| {
        matches!(facts[*id].kind, Kind::Function | Kind::Class) && !facts[*id].name.is_empty()
    };
    let neighbour = facts
        .decls_in(ScopeId::FILE)
        .find(is_neighbour)
        .or(facts.decl_ids().find(|&id| facts[id].kind == Kind::Method));
    let neighbour = neighbour.filter(|_| is_top_level && !linker.is_outsider(program, from, home));
    let decl = DeclRef::new(home, neighbour.ok_or_else(unreachable)?);
    let access = Access {
        decl,
        home: there,
        user,
        is_type: false,
        was: None,
    };
    let link = linker.link(program, &access).map_err(|mut refusal| {
        refusal.reason = refusal
            .reason
            .replace(&format!("`{}`", facts[decl.id].name), &format!("`{name}`"))
            .into();
        refusal
    });
    link?.ok_or_else(unreachable)
}
