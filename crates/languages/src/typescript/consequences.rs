//! What else depends on a JavaScript name: the language's own protocols, JSX, decorators,
//! and star exports.

use recut_index::facts::{Decoration, Kind, ScopeId};
use recut_index::{Consequence, DeclRef, FileId, Program, Query, Renaming, ScopeRef, has_word};
use recut_model::Status;

use super::{TypeScript, extra, keyed_types, own_name};
use crate::{consequence, paths};

/// Members that the language calls without their names being written.
pub const IMPLICIT_MEMBERS: [&str; 6] = [
    "hasOwnProperty",
    "then",
    "toJSON",
    "toLocaleString",
    "toString",
    "valueOf",
];
const ITERATOR_MEMBERS: [&str; 5] = ["done", "next", "return", "throw", "value"];
const JSX_PROPS: [&str; 3] = ["children", "key", "ref"];

fn refuse(status: Status, reason: String, at: Vec<(FileId, u32)>) -> Consequence {
    let next = if status == Status::Blocked {
        "Keep this name."
    } else {
        "Choose another name."
    };
    consequence::refuse(status, reason, at, next)
}

pub fn of(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let mut all = Vec::from_iter(implicit_member(program, renaming));
    all.extend(jsx_factory(program, renaming));
    all.extend(star_collision(program, renaming));
    all.extend(own_name::reads(program, renaming.census));
    all.extend(keyed_types::dependents(program, renaming.census));
    for &decl in &renaming.census.family {
        let own = program.decl(decl);
        // A decorator is told its member's name. The census reports those of libraries.
        let is_own = |it: &Decoration| program.api_of(decl.file, it.value).is_none();
        let mut decorations = program.facts(decl.file).decorations_of(decl.id);
        if own.kind != Kind::Parameter && decorations.any(is_own) {
            let reason = format!("a decorator may register `{}` under its name", own.name);
            all.push(consequence::unknown(
                decl.file,
                own.span,
                "decorated",
                reason,
            ));
        }
    }
    all
}

fn implicit_member(program: &Program, renaming: &Renaming) -> Option<Consequence> {
    let census = renaming.census;
    let members = || {
        census
            .family
            .iter()
            .copied()
            .filter(|&decl| !program.owner_types(decl).is_empty())
    };
    let is_in = |words: &[&str]| {
        members().any(|member| {
            words
                .iter()
                .any(|word| program.file(member.file).text.contains(word))
        })
    };
    let is_prop = || {
        let has_jsx = |file| extra(program, file).is_some_and(|extra| !extra.tags.is_empty());
        members().any(|m| program.decl(m).kind == Kind::Field)
            && census.targets().any(|hit| has_jsx(hit.file))
    };
    let old = program.decl(members().next()?).name.as_str();
    [
        (old, Status::Blocked),
        (renaming.new_name, Status::Conflict),
    ]
    .into_iter()
    .find_map(|(name, status)| {
        let user = match name {
            _ if IMPLICIT_MEMBERS.contains(&name) => "the language",
            _ if ITERATOR_MEMBERS.contains(&name)
                && is_in(&["[Symbol.iterator]", "[Symbol.asyncIterator]"])
                && is_iterator(program, members(), name) =>
            {
                "iteration"
            }
            _ if JSX_PROPS.contains(&name) && is_prop() => "JSX",
            _ => return None,
        };
        Some(refuse(
            status,
            format!("{user} uses a member called `{name}` without naming it"),
            Vec::new(),
        ))
    })
}

/// Whether an owner looks like an iterator, or like the result of one's `next`.
fn is_iterator(program: &Program, mut members: impl Iterator<Item = DeclRef>, name: &str) -> bool {
    let partner = match name {
        "next" => {
            return members.any(|member| {
                program.decl(member).kind != Kind::Field
                    || program
                        .owner(member)
                        .is_some_and(|o| program.decl(o).kind == Kind::Literal)
            });
        }
        "value" => "done",
        "done" => "value",
        _ => "next",
    };
    let mut owners = members.flat_map(|member| program.owner_types(member));
    owners.any(|owner| program.declares(owner, partner))
}

/// JSX compiles to calls of a function that it doesn't name.
fn jsx_factory(program: &Program, renaming: &Renaming) -> Option<Consequence> {
    let old = program.decl(renaming.census.target).name.as_str();
    let is_configured = |file: FileId| {
        let folders = paths::ancestors(program.path(file));
        let configs = folders.flat_map(|folder| {
            ["tsconfig.json", "jsconfig.json"].map(|name| paths::join(folder, name))
        });
        let texts =
            configs.filter_map(|path| Some(program.sources.text(program.sources.find(&path?)?)));
        let settings = texts
            .flat_map(|text| text.split([',', '\n']))
            .filter(|setting| setting.contains("Factory\""));
        settings.into_iter().any(|setting| has_word(setting, old))
    };
    let factory = renaming.census.targets().find(|hit| {
        let is_top_level = hit
            .occurrence
            .and_then(|at| at.decl())
            .is_some_and(|d| program.decl(d).scope == ScopeId::FILE);
        let jsx = extra(program, hit.file).filter(|extra| !extra.tags.is_empty() && is_top_level);
        jsx.is_some_and(|extra| {
            old == "React"
                || extra.jsx_pragmas.iter().any(|name| name == old)
                || is_configured(hit.file)
        })
    })?;
    let reason = format!(
        "the JSX in {} compiles to calls of `{old}`",
        program.path(factory.file)
    );
    Some(refuse(
        Status::Blocked,
        reason,
        vec![(factory.file, factory.span.start)],
    ))
}

/// A module that would export two things under the new name drops one, even if nothing here uses it.
fn star_collision(program: &Program, renaming: &Renaming) -> Option<Consequence> {
    let (census, new_name) = (renaming.census, renaming.new_name);
    let home = census.target.file;
    let old = program.decl(census.target).name.as_str();
    let is_export =
        |decl: &DeclRef| program.facts(decl.file).exports_scope() == program.decl(*decl).scope;
    census
        .targets()
        .filter_map(|hit| hit.occurrence?.decl())
        .find(is_export)?;
    program
        .declarations_of(&TypeScript, new_name)
        .into_iter()
        .find(is_export)?;
    let barrels = program.sources.containing(Some(&TypeScript), &["export *"]);
    barrels.into_iter().find_map(|file| {
        let exports = ScopeRef::new(file, program.facts(file).exports_scope());
        let exported = |name| {
            program
                .follow(&program.in_scope(exports, u32::MAX, Query::implied(name, home)))
                .decls
        };
        exported(old)
            .iter()
            .find(|decl| census.family.contains(decl))?;
        let other = exported(new_name)
            .into_iter()
            .find(|decl| !renaming.together.contains(decl))?;
        let reason = format!(
            "{} would export two symbols as `{new_name}`",
            program.path(file)
        );
        Some(refuse(
            Status::Conflict,
            reason,
            vec![(other.file, program.decl(other).span.start)],
        ))
    })
}
