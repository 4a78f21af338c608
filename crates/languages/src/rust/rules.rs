//! What the language itself asks of a rename, beyond every name keeping its meaning.

use recut_index::facts::{Kind, RefKind, ScopeKind, Space};
use recut_index::{
    Consequence, DeclRef, Doubt, FileId, Program, Query, Renaming, ScopeRef, Type, Value,
};
use recut_model::Status;

use super::notes::{self, FIELD, PATH, Role, attributes, listed, notes};
use super::{Rust, cargo, families, macros, members, modules, names, traits};
use crate::consequence::{refuse, unknown};
use crate::paths;

pub fn place(program: &Program, decl: DeclRef) -> (FileId, u32) {
    (decl.file, program.decl(decl).span.start)
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let mut all = Vec::new();
    for &decl in &renaming.census.family {
        all.extend(fixed_name(program, decl));
        all.extend(trait_of(program, decl));
        all.extend(standard_rival(program, decl, renaming.new_name));
        all.extend(moves(program, decl, renaming.new_name));
    }
    let declared = renaming
        .census
        .targets()
        .filter_map(|hit| hit.occurrence?.decl());
    all.extend(declared.filter_map(|decl| imported_rival(program, decl, renaming)));
    for hit in renaming
        .census
        .targets()
        .filter(|hit| super::input::is_stringified(program, hit.file, hit.span))
    {
        all.push(unknown(
            hit.file,
            hit.span,
            "stringified",
            "the macro also turns this name into text, which changes with it".to_owned(),
        ));
    }
    all.extend(doubted_uses(program, renaming));
    all
}

fn fixed_name(program: &Program, decl: DeclRef) -> Option<Consequence> {
    let (own, scope) = (program.decl(decl), modules::scope_of(program, decl));
    let is_at_root = || {
        program.scope_kind(decl) == ScopeKind::Module && modules::parents(program, scope).is_empty()
    };
    let is_library = cargo::package_of(program, decl.file).library == Some(decl.file);
    let reason = match own.kind {
        Kind::Function if own.name == "main" && is_at_root() && !is_library => {
            "`main` is where the program starts".to_owned()
        }
        Kind::Parameter if own.name == "self" => "`self` is a keyword".to_owned(),
        Kind::Import if own.same_as.is_some() => format!(
            "`{}` is declared outside the repository, or by a macro or a manifest",
            own.name
        ),
        Kind::Variable if names::constant_for(program, decl).is_some() => {
            format!("`{}` is a constant here, and binds nothing", own.name)
        }
        _ => return None,
    };
    Some(refuse(
        Status::Blocked,
        reason,
        vec![place(program, decl)],
        "Keep the name.",
    ))
}

fn trait_of(program: &Program, member: DeclRef) -> Option<Consequence> {
    let name = &program.decl(member).name;
    let block = macros::holders(program, member)
        .into_iter()
        .find(|&block| traits::implemented(program, block).is_some())?;
    let written = program
        .facts(block.file)
        .head(notes(program, block.file).traits[&block.id]);
    let of = written.map_or("a trait".to_owned(), |id| {
        format!("`{}`", program.facts(block.file)[id].name)
    });
    let related = program.related(member);
    let (status, reason) = match (related.outside, related.doubt) {
        (true, _) => (
            Status::Blocked,
            format!("`{name}` is required by {of}, which is declared outside the repository"),
        ),
        (_, Some(_)) => (
            Status::Unproven,
            format!("`{name}` implements {of}, whose declaration of it can't be found"),
        ),
        _ => return None,
    };
    Some(refuse(
        status,
        reason,
        vec![place(program, member)],
        "Keep the name, or add an inherent method under the new one that calls it.",
    ))
}

/// Whether a type has, or may derive, the standard trait with this method.
fn has_standard_method(program: &Program, of: &Type, name: &str) -> bool {
    let needed = match name {
        "clone" | "clone_from" | "to_owned" | "clone_into" => "Clone",
        "eq" | "ne" => "PartialEq",
        "lt" | "le" | "gt" | "ge" | "partial_cmp" => "PartialOrd",
        "cmp" | "max" | "min" | "clamp" => "Ord",
        "default" => "Default",
        "to_string" => "Display",
        _ => return listed("into try_into from try_from", name),
    };
    of.any(|value| match value {
        Value::Instance(decl, _) if program.sources.in_repository(decl.file) => {
            let implements = format!("{needed} for {}", program.decl(*decl).name);
            attributes(program, *decl)
                .iter()
                .any(|one| one.name == "derive" && one.has(needed))
                || !program
                    .sources
                    .containing(Some(&Rust), &[&implements])
                    .is_empty()
        }
        _ => true,
    })
}

/// A standard trait's method of the new name would make calls ambiguous, or come first.
fn standard_rival(program: &Program, member: DeclRef, new_name: &str) -> Option<Consequence> {
    let block = program
        .owner(member)
        .filter(|&owner| program.decl(owner).kind == Kind::Extension)?;
    let comes_first = listed("into try_into max min clamp", new_name)
        && members::borrow(program, member).is_some();
    let is_rival = program.decl(member).kind == Kind::Method
        && (comes_first || !families::is_inherent(program, block));
    (is_rival && has_standard_method(program, &traits::self_type(program, block), new_name)).then(|| {
        let reason = format!("a standard trait already gives this type a `{new_name}`, which calls would reach instead or as well");
        refuse(Status::Conflict, reason, vec![place(program, member)], "Choose another name.")
    })
}

/// An import from outside has no known namespace, so it is taken to collide.
fn imported_rival(program: &Program, decl: DeclRef, renaming: &Renaming) -> Option<Consequence> {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    let mut imports = facts
        .named_in(own.scope, renaming.new_name)
        .map(|id| decl.with(id));
    let rival = imports.find(|&other| {
        let is_outside = !program
            .sources
            .in_repository(names::origin(program, other).file)
            || program.decl(names::origin(program, other)).kind == Kind::Import;
        program.decl(other).kind == Kind::Import
            && is_outside
            && !renaming.together.contains(&other)
    })?;
    (!names::is_local(program, decl)).then(|| {
        let reason = format!("`{}` is already imported here", renaming.new_name);
        refuse(
            Status::Conflict,
            reason,
            vec![place(program, decl), place(program, rival)],
            "Choose another name.",
        )
    })
}

/// Existing uses of the new name whose meaning isn't known, and which the target could take over.
fn doubted_uses(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let (target, name) = (renaming.census.target, renaming.new_name);
    let own = program.decl(target);
    let owners = program
        .owner(target)
        .filter(|_| own.kind == Kind::Field)
        .into_iter()
        .chain(macros::holders(program, target));
    let owners: Vec<_> = owners.collect();
    let space = if own.kind == Kind::Field {
        FIELD
    } else {
        Space::VALUE
    };
    let has_namesake = |&owner: &DeclRef| {
        let found = members::of(
            program,
            &traits::self_type(program, owner),
            Query {
                space,
                ..Query::implied(name, owner.file)
            },
        );
        !found.decls.is_empty() || program.decl(owner).kind == Kind::Interface
    };
    let hides_member = owners.iter().any(has_namesake);
    let survey = program.survey(target.file, renaming.census.reach, name, &[]);
    let doubted = survey
        .bound
        .iter()
        .filter(|bound| bound.meaning.doubt == Some(Doubt::Unresolved));
    let at_risk = doubted
        .filter_map(|bound| bound.at.reference())
        .filter(|&reference| {
            let used = program.reference(reference);
            match used.kind {
                RefKind::Member(_) => {
                    hides_member
                        && !used.space.contains(PATH)
                        && members::could_mean(program, reference, used.space, target)
                }
                // A macro may declare the name there, beside the target or in its way.
                _ => {
                    owners.is_empty()
                        && notes::role(program, reference) != Some(Role::Stringified)
                        && renaming
                            .census
                            .targets()
                            .filter_map(|hit| hit.occurrence)
                            .any(|at| {
                                let facts = program.facts(at.file);
                                let scope = at.decl().map_or_else(
                                    || at.reference().map(|r| facts[r.id].scope),
                                    |decl| Some(facts[decl.id].scope),
                                );
                                at.file == reference.file
                                    && scope.is_some_and(|scope| {
                                        facts.scope_chain(scope).any(|outer| {
                                            ScopeRef::new(at.file, outer)
                                                == reference.with(used.scope)
                                        })
                                    })
                            })
                }
            }
        });
    let reason = format!(
        "it isn't known what this `{name}` means, and the renamed symbol may take its place or collide with it"
    );
    at_risk
        .map(|at| {
            unknown(
                at.file,
                program.reference(at).span,
                "new_name_in_use",
                reason.clone(),
            )
        })
        .collect()
}

/// A module takes its file along, and the folder of its own modules.
fn moves(program: &Program, module: DeclRef, new_name: &str) -> Vec<Consequence> {
    let own = program.decl(module);
    if own.kind != Kind::Namespace
        || (own.body.is_some() && modules::explicit_paths(program, module).next().is_some())
    {
        return Vec::new();
    }
    let (old, new) = (
        own.name.trim_start_matches("r#"),
        new_name.trim_start_matches("r#"),
    );
    let file = modules::implied_file(program, module);
    let folder = match (file.map(|file| program.path(file)), own.body) {
        (Some(path), _) => path
            .strip_suffix("/mod.rs")
            .or(path.strip_suffix(".rs"))
            .map(str::to_owned),
        (None, Some(body)) => modules::folders(program, module.with(body))
            .into_iter()
            .next()
            .filter(|_| has_module_files(program, module)),
        (None, None) if modules::bodies(program, module).is_empty() => {
            let reason = format!(
                "the file of module `{old}` isn't among the repository's, so it can't be moved"
            );
            return vec![refuse(
                Status::Blocked,
                reason,
                Vec::new(),
                "Give the module a `#[path]` first.",
            )];
        }
        (None, None) => None,
    };
    let Some(folder) = folder else {
        return Vec::new();
    };
    let renamed = format!(
        "{}{new}",
        &folder[..folder.len() - paths::file_name(&folder).len()]
    );
    let files: Vec<_> = file
        .filter(|&file| !program.path(file).ends_with("/mod.rs"))
        .into_iter()
        .chain(program.sources.under(&folder))
        .collect();
    if let Some(obstacle) = obstacle_to_move(program, &files, &folder, &renamed) {
        return vec![obstacle];
    }
    files
        .into_iter()
        .map(|file| {
            Consequence::Move(
                file,
                format!("{renamed}{}", &program.path(file)[folder.len()..]),
            )
        })
        .collect()
}

fn has_module_files(program: &Program, module: DeclRef) -> bool {
    let extent = program.decl(module).extent;
    let mut inside = program
        .facts(module.file)
        .decls
        .iter()
        .filter(|decl| extent.covers(decl.extent));
    inside.any(|decl| decl.kind == Kind::Namespace && decl.body.is_none())
}

fn obstacle_to_move(
    program: &Program,
    files: &[FileId],
    folder: &str,
    renamed: &str,
) -> Option<Consequence> {
    let sources = program.sources;
    let taken = sources
        .find(&format!("{renamed}.rs"))
        .or(sources.find(&format!("{renamed}/mod.rs")));
    if let Some(taken) = taken {
        return Some(refuse(
            Status::Conflict,
            format!("{} already exists", program.path(taken)),
            vec![(taken, 0)],
            "Choose another name.",
        ));
    }
    let next = "Give the module a `#[path]` first, so that its files can stay.";
    let is_stuck = |&&file: &&FileId| {
        program.file(file).problem.is_some()
            || cargo::package_of(program, file).has_root(program.path(file))
    };
    if let Some(&file) = files.iter().find(is_stuck) {
        let reason = format!(
            "{} would have to move, but it can't be read or is the root of a crate",
            program.path(file)
        );
        return Some(refuse(Status::Blocked, reason, vec![(file, 0)], next));
    }
    // `#[path]`, `include!` and `include_str!` spell the old folder or file out.
    let name = paths::file_name(folder);
    let spelt_at = |text: &str| {
        recut_index::word_offsets(text, name).find(|&at| {
            let (line, after) = (
                text[..at].rsplit('\n').next().unwrap_or_default(),
                &text[at + name.len()..],
            );
            line.ends_with(['"', '/'])
                && (after.starts_with('/') || after.starts_with(".rs\""))
                && (line.contains("path") || line.contains("include"))
        })
    };
    let file = *sources
        .search(Some(&Rust), |text| spelt_at(text).is_some())
        .first()?;
    let at = spelt_at(sources.text(file))? as u32;
    Some(refuse(
        Status::Blocked,
        format!("the module's files would move, but a path spells out `{name}`"),
        vec![(file, at)],
        next,
    ))
}
