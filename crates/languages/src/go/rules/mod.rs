//! What Go's compiler and tools require of a new name, beyond its uses keeping their meaning.

mod exported;

use recut_index::facts::{Decl, Kind, ScopeId, ScopeKind};
use recut_index::{Consequence, DeclRef, FileId, Program, Query, Renaming};
use recut_model::Status;

use super::families::{holders, instance, standard_interfaces, ties};
use super::notes::{BODILESS, NAMES, is_exported, notes};
use super::values::{pointee, structure, underlying};
use super::{Go, identity, members, names, packages, search};
use crate::consequence;

struct Rules<'a> {
    program: &'a Program<'a>,
    family: &'a [DeclRef],
    /// The declarations of every symbol that the request renames.
    together: &'a [DeclRef],
    target: DeclRef,
    own: &'a Decl,
    new_name: &'a str,
}

pub fn refuse(status: Status, reason: String, at: (FileId, u32), next: &str) -> Consequence {
    consequence::refuse(status, reason, vec![at], next)
}

fn conflict(reason: String, at: (FileId, u32)) -> Consequence {
    refuse(Status::Conflict, reason, at, "Choose another name.")
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let census = renaming.census;
    let rules = Rules {
        program,
        family: &census.family,
        together: renaming.together,
        target: census.target,
        own: program.decl(census.target),
        new_name: renaming.new_name,
    };
    let refusal = census
        .family
        .iter()
        .find_map(|&decl| rules.fixed_name(decl));
    let refusal = refusal
        .or_else(|| rules.standard_interface())
        .or_else(|| rules.import_clash())
        .or_else(|| rules.hidden_result())
        .or_else(|| rules.unkeyed_literal())
        .or_else(|| rules.changed_method_set());
    if let Some(refusal) = refusal {
        return vec![refusal];
    }
    let mut all = rules.examples();
    all.extend(rules.import_alias());
    all.extend(rules.public_name(renaming.keep_public_name));
    let mut files: Vec<_> = census.targets().map(|hit| hit.file).collect();
    files.dedup();
    all.extend(
        files
            .into_iter()
            .filter_map(|file| generated(program, file)),
    );
    all
}

fn generated(program: &Program, file: FileId) -> Option<Consequence> {
    let is_mark =
        |line: &str| line.starts_with("// Code generated ") && line.ends_with(" DO NOT EDIT.");
    let lines = program.file(file).text.lines();
    let mut header = lines.take_while(|line| !line.starts_with("package "));
    header.any(is_mark).then(|| {
        let path = program.path(file);
        Consequence::Warn(format!(
            "{path} is generated: change its source too, or the old name will return"
        ))
    })
}

/// The prefix by which `go test` would run a function of this name.
fn test_role(name: &str) -> Option<&'static str> {
    let has = |prefix: &&str| {
        name.strip_prefix(*prefix)
            .is_some_and(|rest| !rest.starts_with(char::is_lowercase))
    };
    match name {
        "TestMain" => Some("TestMain"),
        _ => ["Test", "Benchmark", "Fuzz", "Example"]
            .into_iter()
            .find(has),
    }
}

impl Rules<'_> {
    fn at(&self, decl: DeclRef) -> (FileId, u32) {
        (decl.file, self.program.decl(decl).span.start)
    }

    fn is_package_level(&self, decl: DeclRef) -> bool {
        let own = self.program.decl(decl);
        own.scope == ScopeId::FILE && own.kind != Kind::Import
    }

    /// Names that the toolchain, or code that isn't Go, depends on.
    fn fixed_name(&self, decl: DeclRef) -> Option<Consequence> {
        let (program, own) = (self.program, self.program.decl(decl));
        let (name, path) = (own.name.as_str(), program.path(decl.file));
        let blocked = |why: &str, at| {
            Some(refuse(
                Status::Blocked,
                format!("`{name}` {why}"),
                at,
                "Keep the name.",
            ))
        };
        if packages::is_vendored(path) {
            return blocked(
                "is declared in a vendored copy of another module",
                self.at(decl),
            );
        }
        if own.kind == Kind::Other("package") {
            let reason = "recut doesn't rename Go packages".to_owned();
            let next = "Rename its import in a file, to give it an alias there.";
            return Some(refuse(Status::NotSupported, reason, self.at(decl), next));
        }
        if !self.is_package_level(decl) {
            return None;
        }
        let is_main = packages::package_of(program, decl.file).ends_with(":main");
        let is_entry = |name: &str| name == "init" || (name == "main" && is_main);
        if is_entry(name) {
            return blocked("is called by the Go runtime under that name", self.at(decl));
        }
        if is_entry(self.new_name) {
            let reason = format!(
                "the Go runtime reserves `{}` at package level",
                self.new_name
            );
            return Some(conflict(reason, self.at(decl)));
        }
        let offered = &notes(program, decl.file).offered;
        if let Some((_, at)) = offered.iter().find(|(offered, _)| offered == name) {
            return blocked(
                "is offered to C or to the linker under that name",
                (decl.file, *at),
            );
        }
        let is_linked = || {
            program
                .file(decl.file)
                .text
                .contains(&format!("//go:linkname {name} "))
        };
        if own.kind == Kind::Function && own.is(BODILESS) && !is_linked() {
            return blocked("is implemented outside Go, under that name", self.at(decl));
        }
        let is_test_function = own.kind == Kind::Function && path.ends_with("_test.go");
        (is_test_function && test_role(name) != test_role(self.new_name)).then(|| {
            let reason = format!(
                "`go test` finds functions by name, and would treat `{}` differently from `{name}`",
                self.new_name
            );
            conflict(reason, self.at(decl))
        })
    }

    fn standard_interface(&self) -> Option<Consequence> {
        let name = &self.own.name;
        let ties = (self.own.kind == Kind::Method).then(|| ties(self.program, name))?;
        let tie = ties
            .standard
            .iter()
            .find(|tie| self.family.contains(&tie.method))?;
        let interface = crate::paths::file_name(tie.interface).replace('#', ".");
        let reason = format!("`{name}` is required by {interface}, which would keep the old name");
        let next = "Keep the name, or add a method under the new one that calls it.";
        Some(refuse(Status::Blocked, reason, self.at(tie.holder), next))
    }

    /// No name may be declared both in a package and by an import in any of its files.
    fn import_clash(&self) -> Option<Consequence> {
        let (program, name) = (self.program, self.new_name);
        let package = packages::package_of(program, self.target.file);
        let imported = |file| Some(names::file_scope(program, file, name).decls.first()?.0);
        let other = if self.own.kind == Kind::Import {
            let declared = packages::members(program, &package, name, self.target.file);
            declared
                .first()
                .copied()
                .or_else(|| imported(self.target.file))?
        } else if self.is_package_level(self.target) {
            let mut files = packages::files_of(program, &package);
            files.retain(|&file| program.sources.text(file).contains("import"));
            program.sources.preload(&files);
            files
                .into_iter()
                .find_map(imported)
                .or_else(|| self.dot_import_clash(&package))?
        } else {
            return None;
        };
        let reason = format!(
            "`{name}` would be declared both in a package and by an import in one of its files"
        );
        Some(conflict(reason, self.at(other)))
    }

    /// A namesake in a package that imports the target's with a dot.
    fn dot_import_clash(&self, package: &str) -> Option<DeclRef> {
        let program = self.program;
        is_exported(self.new_name).then_some(())?;
        let importers = program.sources.containing(Some(&Go), &[". \""]);
        importers.into_iter().find_map(|file| {
            let is_it = |&glob| matches!(program.eval(file, glob).values(), [recut_index::Value::Module(m)] if m.key == package);
            program.facts(file)[ScopeId::FILE].globs.iter().any(is_it).then_some(())?;
            Some(names::top_level(program, file, self.new_name).decls.first()?.0)
        })
    }

    /// A bare `return` doesn't compile where a named result is hidden.
    fn hidden_result(&self) -> Option<Consequence> {
        let (program, target) = (self.program, self.target);
        let facts = program.facts(target.file);
        let bare = notes(program, target.file)
            .bare_returns
            .iter()
            .find(|bare| {
                let home = facts[bare.results[0]].scope;
                let is_declared_inside = |name: &str, only: Option<DeclRef>| {
                    let query = Query {
                        space: NAMES,
                        ..Query::implied(name, target.file)
                    };
                    let inner = facts
                        .scope_chain(bare.scope)
                        .take_while(|&scope| scope != home);
                    let found = inner
                        .map(|scope| program.declared_in(target.with(scope), bare.offset, query));
                    let mut decls = found.flat_map(|found| program.follow(&found).decls);
                    decls.any(|decl| only.is_none_or(|only| only == decl))
                };
                match bare.results.contains(&target.id) {
                    true => is_declared_inside(self.new_name, None),
                    false => {
                        bare.results
                            .iter()
                            .any(|&result| facts[result].name == self.new_name)
                            && is_declared_inside(&self.own.name, Some(target))
                    }
                }
            })?;
        let reason = format!(
            "the result `{}` would be hidden at a bare `return`",
            self.new_name
        );
        Some(conflict(reason, (target.file, bare.offset)))
    }

    /// Another package can't fill an unexported field, even by position.
    fn unkeyed_literal(&self) -> Option<Consequence> {
        let program = self.program;
        (is_exported(&self.own.name) && !is_exported(self.new_name)).then_some(())?;
        let fields = self
            .family
            .iter()
            .filter(|&&d| program.decl(d).kind == Kind::Field);
        let owners: Vec<_> = fields.filter_map(|&field| program.owner(field)).collect();
        owners.first()?;
        let files = search::dependents(program, owners.iter().map(|owner| owner.file));
        program.sources.preload(&files);
        let at = files.into_iter().find_map(|file| {
            let fills_it = |(_, of): &&(u32, _)| {
                let of = underlying(program, &pointee(program, &program.eval(file, *of)));
                let mut structs = of.values().iter().filter_map(|one| structure(program, one));
                structs.any(|one| {
                    owners.contains(&one) && !packages::same_package(program, one.file, file)
                })
            };
            Some((file, notes(program, file).unkeyed.iter().find(fills_it)?.0))
        })?;
        let reason = format!(
            "a literal in another package fills `{}` by position, which needs it exported",
            self.own.name
        );
        Some(conflict(reason, at))
    }

    /// Hiding or uncovering a promoted method changes which interfaces a type satisfies.
    fn changed_method_set(&self) -> Option<Consequence> {
        let (program, file) = (self.program, self.target.file);
        let mut renamed = self.family.to_vec();
        renamed.retain(|&decl| program.scope_kind(decl) == ScopeKind::Members);
        renamed.first()?;
        let is_tied = |method: DeclRef| {
            let own = program.decl(method);
            own.kind == Kind::Method && ties(program, &own.name).involve(method)
        };
        let matters = |selected: &members::Selection| {
            selected
                .standard
                .is_some_and(|signature| !signature.is_empty())
                || selected.members.iter().any(|&(member, _)| is_tied(member))
        };
        holders(program, &renamed).into_iter().find_map(|holder| {
            let value = instance(program, holder);
            let select = |name, without| members::select(program, &value, name, file, without);
            let now = select(&self.own.name, &[]);
            now.members.iter().any(|(member, _)| renamed.contains(member)).then_some(())?;
            let taken = select(self.new_name, self.together);
            let uncovered = select(&self.own.name, &renamed);
            let is_wanted = || {
                let needs = standard_interfaces(program, &self.own.name).into_iter();
                let mut needs = needs.map(|known| identity::standard_needs(known, file));
                needs.any(|needs| !identity::satisfies(program, &value, &needs))
                    || uncovered.standard.is_none()
            };
            let (verb, name) = if taken.exists() && (matters(&taken) || matters(&now)) {
                ("clash with", self.new_name)
            } else if matters(&uncovered) && is_wanted() {
                ("uncover", self.own.name.as_str())
            } else {
                return None;
            };
            let reason = format!("the rename would {verb} another `{name}` of this type, and may change which interfaces it satisfies");
            Some(conflict(reason, self.at(holder)))
        })
    }
}
