//! `use`, `mod` and visibility.

mod lints;
mod macros;
mod relative;
mod relink;
mod top_level;
mod traits;
mod tree;
mod visibility;
mod write;

use recut_index::facts::{Kind, ScopeId};
use recut_index::linking::{Migration, *};
use recut_index::{DeclRef, FileId, Program, RefRef, Risk, Value, has_word, word_offsets};
use recut_model::{Refusal, Span};

use super::notes::{self, MACRO_RULES, Visibility};
use super::{cargo, modules};
use relative::{conditions, relative_paths};
use tree::ModulePath;

pub struct Imports;

const ELSEWHERE: &str = "Choose another file.";

static CONVENTIONS: Conventions = Conventions {
    separator: "::",
    shares_imports: true,
    has_bare_imports: false,
    guards_modules: true,
    glob_marks: &["::*"],
    ..Conventions::USUAL
};

fn module_of(program: &Program, home: &PlannedFile) -> Result<ModulePath, Refusal> {
    let refuse = || {
        program.blocked(
            home.like,
            0,
            format!("{} wouldn't be a module of the crate", home.path),
            ELSEWHERE,
        )
    };
    tree::of_home(program, home).ok_or_else(refuse)
}

impl Linker for Imports {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn taken_whole(&self, program: &Program, file: FileId, name: &str) -> Vec<FileId> {
        let globs = super::notes::notes(program, file).globs.iter();
        program.globbed(file, globs.map(|glob| glob.source), name)
    }

    fn top_level(&self, program: &Program, file: FileId) -> TopLevel {
        top_level::of(program, file)
    }

    fn target(&self, program: &Program, file: FileId, link: &Link) -> Target {
        match tree::parse(program, file, &link.specifier).and_then(|it| it.scope(program)) {
            Some(scope) if scope.id == ScopeId::FILE => Target::Files(vec![scope.file]),
            _ => Target::Inert,
        }
    }

    fn is_module_of(&self, _: &Program, value: &Value, file: FileId) -> bool {
        matches!(value, Value::Module(it) if it.scopes.contains(&modules::top(file)))
    }

    fn implies(&self, program: &Program, file: FileId, span: Span, entry: &Entry) -> bool {
        traits::implies(program, file, span, entry)
    }

    fn is_published(&self, program: &Program, decl: DeclRef) -> bool {
        notes::visibility(program, decl) == Visibility::Public
            && tree::of_file(program, decl.file).is_some_and(|it| it.is_public(program))
    }

    fn is_outsider(&self, program: &Program, user: FileId, file: FileId) -> bool {
        tree::of_file(program, user).map(|it| it.root)
            != tree::of_file(program, file).map(|it| it.root)
    }

    fn link(&self, program: &Program, access: &Access) -> Result<Option<Link>, Refusal> {
        let Access {
            decl, home, user, ..
        } = *access;
        let own = program.decl(decl);
        let is_in_scope = own.kind == MACRO_RULES && !macros::needs_import(program, decl, user)?;
        let is_public = notes::visibility(program, decl) != Visibility::Private;
        let is_extern = own
            .extent
            .of(&program.file(decl.file).text)
            .contains("extern crate");
        if is_in_scope || is_extern || access.was.is_some_and(|it| it.exports && !is_public) {
            return Ok(None);
        }
        let module = match home.file == Some(decl.file) {
            true => tree::of_scope(program, modules::scope_of(program, decl))
                .map_or_else(|| module_of(program, home), Ok)?,
            false => module_of(program, home)?,
        };
        if let Some(closed) =
            visibility::closed_module(program, &module, &module_of(program, user)?)
        {
            let reason = format!(
                "the module `{}` is private, and {} would need to see into it",
                program.decl(closed).name,
                user.path
            );
            return Err(program.blocked(
                closed.file,
                program.decl(closed).span.start,
                reason,
                "Make that module `pub(crate)`, then try again.",
            ));
        }
        let variants = program
            .facts(decl.file)
            .named_in(own.scope, &own.name)
            .count();
        Ok(Some(Link {
            specifier: module
                .text_in(program, user.file.unwrap_or(user.like))
                .into(),
            imported: Imported::Name(own.name.clone()),
            local: own.name.clone(),
            attributes: if variants == 1 {
                conditions(program, decl)
            } else {
                String::new()
            }
            .into(),
            ..Link::default()
        }))
    }

    fn path_to(
        &self,
        program: &Program,
        at: RefRef,
        home: &PlannedFile,
        _: &str,
    ) -> Option<String> {
        let (module, user) = (
            tree::of_home(program, home)?,
            tree::of_scope(program, at.with(program.reference(at).scope))?,
        );
        let name = &program.reference(at).name;
        match visibility::closed_module(program, &module, &user) {
            Some(_) => None,
            None if module == user => Some(name.to_string()),
            None => Some(format!("{}::{name}", module.text())),
        }
    }

    fn expose(&self, program: &Program, access: &Access) -> Result<Exposure, Refusal> {
        let (decl, mut exposure) = (access.decl, Exposure::default());
        let (Some(home), Some(user)) = (
            tree::of_home(program, access.home),
            tree::of_home(program, access.user),
        ) else {
            return Ok(exposure);
        };
        if home.root != user.root {
            return Ok(exposure);
        }
        let own = program.decl(decl);
        if own.kind == MACRO_RULES && macros::needs_import(program, decl, access.user)? {
            let import = format!("\npub(crate) use {};", own.name);
            exposure
                .edits
                .push((Span::at(own.extent.end), import.into()));
            return Ok(exposure);
        }
        for variant in program
            .facts(decl.file)
            .named_in(own.scope, &own.name)
            .map(|id| decl.with(id))
        {
            if !visibility::reaches(notes::visibility(program, variant), &home, &user) {
                exposure.edits.extend(visibility::widen(program, variant));
            }
        }
        Ok(exposure)
    }

    fn unnamed_uses(
        &self,
        program: &Program,
        file: FileId,
        spans: &[Span],
        to: &PlannedFile,
    ) -> Unnamed {
        let (source, top) = (program.file(file), program.top_level(file));
        let is_moving = |at: Span| spans.iter().any(|it| it.covers(at));
        let rest: Vec<_> = top
            .items
            .iter()
            .map(|it| it.span)
            .filter(|it| !is_moving(*it))
            .collect();
        let mut unnamed = Unnamed::default();
        for decl in program.top_level_decls(file) {
            let own = program.decl(decl);
            let (across, user) = if is_moving(own.span) {
                (&rest[..], PlannedFile::of(program, file))
            } else {
                (spans, to.clone())
            };
            if across
                .iter()
                .any(|&span| traits::is_called(program, file, span, decl))
            {
                unnamed.imported.push((decl, user));
            }
            let takes_apart = |span: &Span| {
                let text = span.of(&source.text);
                let by_position = text.match_indices('.').any(|(at, _)| {
                    text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
                        && !text[..at].ends_with(|c: char| c == '.' || c.is_ascii_digit())
                });
                word_offsets(text, &own.name).any(|at| {
                    text[at + own.name.len()..].starts_with(['(', ')'])
                        || text[..at].ends_with("impl ")
                        || text[..at].ends_with("for ")
                }) || by_position
            };
            let is_named = |span: &Span| has_word(span.of(&source.text), &own.name);
            if own.kind == Kind::Class
                && across.iter().any(is_named)
                && across.iter().any(takes_apart)
            {
                unnamed
                    .edits
                    .extend(visibility::widen_positions(program, decl));
            }
        }
        unnamed
    }

    fn rebase(
        &self,
        _: &Program,
        _: FileId,
        link: &Link,
        _: &PlannedFile,
    ) -> Result<Link, Refusal> {
        let conditions = link
            .attributes
            .split_inclusive('\n')
            .filter(|it| it.ends_with('\n') && !it.starts_with("#[doc"));
        Ok(Link {
            attributes: conditions.collect(),
            exports: false,
            ..link.clone()
        })
    }

    fn relocate(
        &self,
        program: &Program,
        file: FileId,
        span: Span,
        to: &PlannedFile,
    ) -> Result<Edits, Refusal> {
        let (old, new) = (
            module_of(program, &PlannedFile::of(program, file))?,
            module_of(program, to)?,
        );
        let stays_right =
            |module: &ModulePath| *module != old && old.up(1) == new.up(1) && !new.names.is_empty();
        let paths = relative_paths(program, file, span)
            .into_iter()
            .filter(|(_, module)| !stays_right(module));
        Ok(paths
            .map(|(at, module)| (at, module.text().into()))
            .collect())
    }

    fn rewrite(
        &self,
        program: &Program,
        home: &PlannedFile,
        wanted: &ImportChanges,
    ) -> ImportEdits {
        write::rewrite(program, home, wanted)
    }

    fn is_built_with(&self, program: &Program, file: FileId, user: FileId) -> bool {
        let of = |file| {
            let modules = tree::of_file(program, file).map(|it| it.declarations(program));
            let outer = modules.into_iter().flatten();
            let mut all: String = outer.map(|it| conditions(program, it)).collect();
            let lines = program.file(file).text.lines();
            let inner = lines.filter_map(|it| it.strip_prefix("#![cfg("));
            all.extend(inner.map(|rest| format!("#[cfg({rest}\n")));
            all
        };
        let met = of(user);
        of(file).lines().all(|one| met.lines().any(|it| it == one))
    }

    fn receive(&self, program: &Program, home: &PlannedFile) -> Result<Relinking, Refusal> {
        let (old, new) = (
            module_of(program, &PlannedFile::of(program, home.like))?,
            module_of(program, home)?,
        );
        let all_conditions = |path: &ModulePath| {
            path.declarations(program)
                .into_iter()
                .map(|it| conditions(program, it))
                .collect::<String>()
        };
        let inherited = all_conditions(&old);
        let missing = inherited
            .strip_prefix(&all_conditions(&new))
            .filter(|it| it.is_empty() || home.file.is_none());
        let reason = match missing {
            _ if old.root != new.root => format!("{} is in another crate", home.path),
            _ if cargo::package_of(program, home.like).is_2015 => {
                "the crate uses the paths of the 2015 edition".to_owned()
            }
            None => "the two modules are built under different `cfg` conditions".to_owned(),
            Some(_) if home.file.is_some() => return Ok(Relinking::default()),
            Some(conditions) => {
                let own = old
                    .declarations(program)
                    .pop()
                    .filter(|_| old.up(1) == new.up(1));
                let is_enough = new.names.len() == 1
                    || own.is_some_and(|it| notes::visibility(program, it) == Visibility::Private);
                let mut relinking = Relinking::default();
                let head = format!("{conditions}{}", if is_enough { "" } else { "pub(crate) " });
                return relink::declare(program, &new, &head, &mut relinking).map(|()| relinking);
            }
        };
        Err(program.blocked(home.like, 0, reason, ELSEWHERE))
    }

    fn companions(&self, program: &Program, file: FileId, to: &str) -> Vec<(FileId, String)> {
        relink::companions(program, file, to)
    }

    fn risk_of_imports(&self, old: (&Program, FileId), new: (&Program, FileId)) -> Option<Risk> {
        lints::unused_import(old, new)
    }

    fn is_taken_in(&self, _: &Program, _: FileId, _: &str) -> bool {
        true
    }

    fn relink(&self, migration: &Migration) -> Result<Relinking, Refusal> {
        relink::relink(migration)
    }
}
