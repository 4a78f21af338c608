//! Which declarations must share a name: twins under build tags, methods that an interface ties
//! together, and the fields of struct types that are used as one.

use std::rc::Rc;

use recut_index::facts::{Kind, ScopeId};
use recut_index::{DeclRef, FileId, Found, Meaning, Program, Type, Value};
use rustc_hash::FxHashSet;

use super::notes::{DEFINITION, IN_BODY, NAMES, TESTED_FOR, notes};
use super::standard::{DESCRIBED, Described};
use super::values::{pointee, structure, underlying};
use super::{Go, flows, identity, members, packages, search};

pub fn related(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    let mut tied = program.merged_with(decl);
    let mut is_outside = false;
    match own.kind {
        Kind::Method => {
            tied.extend(same_receiver(program, decl));
            let ties = ties(program, &own.name);
            tied.extend(ties.groups.iter().filter(|g| g.contains(&decl)).flatten());
            is_outside = ties.standard.iter().any(|tie| tie.method == decl);
        }
        Kind::Field => tied.extend(twin_fields(program, decl)),
        Kind::Import => {}
        _ if own.scope == ScopeId::FILE && own.space == NAMES => {
            let package = packages::package_of(program, decl.file);
            tied.extend(packages::members(program, &package, &own.name, decl.file));
        }
        _ => {}
    }
    let mut meaning = program.follow(&Found::of(tied));
    meaning.outside |= is_outside;
    meaning
}

/// What else of this name the method's own type declares.
fn same_receiver(program: &Program, method: DeclRef) -> Vec<DeclRef> {
    let name = &program.decl(method).name;
    let on = |owner| {
        let selected = members::select(program, &instance(program, owner), name, method.file, &[]);
        selected.members.into_iter().map(|(member, _)| member)
    };
    program
        .owner_types(method)
        .into_iter()
        .flat_map(on)
        .collect()
}

pub fn instance(program: &Program, of: DeclRef) -> Value {
    let instances = program.instantiate(&Value::Type(of).into(), &[]);
    instances
        .values()
        .first()
        .cloned()
        .unwrap_or(Value::Unknown)
}

/// The named type or alias that a struct or interface type is written for, or else itself.
pub fn named_by(program: &Program, literal: DeclRef) -> DeclRef {
    let is_it = |&owner: &DeclRef| {
        let own = program.decl(owner);
        let is_literal = |value: &Value| matches!(value, Value::Instance(d, _) if *d == literal);
        !own.name.is_empty()
            && !own.kind.is_function()
            && program.eval(owner.file, own.value).any(is_literal)
    };
    program.owner(literal).filter(is_it).unwrap_or(literal)
}

/// The types that declare these members, and those that may get them by embedding or definition.
pub fn holders(program: &Program, members: &[DeclRef]) -> Vec<DeclRef> {
    let owners = members.iter().flat_map(|&m| program.owner_types(m));
    let mut all: Vec<_> = owners.map(|owner| named_by(program, owner)).collect();
    all.sort();
    all.dedup();
    let mut searched = 0;
    while searched < all.len() {
        let names = all[searched..]
            .iter()
            .map(|&of| program.decl(of).name.as_str());
        let names: FxHashSet<_> = names.filter(|name| !name.is_empty()).collect();
        searched = all.len();
        if names.is_empty() {
            break;
        }
        let files = search::deriving(program, &names);
        program.sources.preload(&files);
        for file in files {
            for (base, derived) in &notes(program, file).derived {
                if names.contains(base.as_str()) && !all.contains(&DeclRef::new(file, *derived)) {
                    all.push(DeclRef::new(file, *derived));
                }
            }
        }
    }
    all
}

/// How the methods of one name are tied by interfaces.
#[derive(Default)]
pub struct Ties {
    pub groups: Vec<Vec<DeclRef>>,
    pub standard: Vec<StandardTie>,
}

pub struct StandardTie {
    pub method: DeclRef,
    pub holder: DeclRef,
    pub interface: &'static str,
}

impl Ties {
    pub fn involve(&self, method: DeclRef) -> bool {
        let is_shared = |group: &Vec<DeclRef>| group.len() > 1 && group.contains(&method);
        self.groups.iter().any(is_shared) || self.standard.iter().any(|tie| tie.method == method)
    }
}

pub fn ties(program: &Program, name: &str) -> Rc<Ties> {
    let found = program.memo(name, || find_ties(program, name));
    found.unwrap_or_default()
}

/// The standard interfaces with a method of this name that the repository's values may meet.
pub fn standard_interfaces(program: &Program, name: &str) -> Vec<&'static Described> {
    let is_imported = |path: &str| !program.files_with(&Go, &format!("\"{path}\"")).is_empty();
    let all = DESCRIBED.iter();
    all.filter(|known| known.is_implementable && known.member(name).is_some())
        .filter(|known| known.needs_import().is_none_or(is_imported))
        .collect()
}

fn find_ties(program: &Program, name: &str) -> Ties {
    let mut methods = program.declarations_of(&Go, name);
    methods.retain(|&decl| program.decl(decl).kind == Kind::Method);
    let asked_for = |&method: &DeclRef| {
        let owner = program.owner(method)?;
        let is_interface = program.decl(owner).kind == Kind::Interface;
        let needs = || identity::needs(program, &instance(program, owner), method.file);
        is_interface.then(|| (method, needs()))
    };
    let interfaces: Vec<_> = methods.iter().filter_map(asked_for).collect();
    let standard = standard_interfaces(program, name);
    let mut ties = Ties::default();
    if interfaces.is_empty() && standard.is_empty() {
        return ties;
    }
    for holder in holders(program, &methods) {
        let value = instance(program, holder);
        let selected = |from| {
            let members = members::select(program, &value, name, from, &[]).members;
            let members = members.into_iter().map(|(member, _)| member);
            Vec::from_iter(members.filter(|member| methods.contains(member)))
        };
        for (method, needs) in &interfaces {
            if identity::satisfies(program, &value, needs) {
                ties.groups
                    .push([selected(method.file), vec![*method]].concat());
                // The method may come from an embedded standard type.
                let promoted = members::select(program, &value, name, method.file, &[]).standard;
                ties.standard.extend(promoted.map(|_| StandardTie {
                    method: *method,
                    holder,
                    interface: "a standard type that it embeds",
                }));
            }
        }
        for known in &standard {
            if identity::satisfies(
                program,
                &value,
                &identity::standard_needs(known, holder.file),
            ) {
                let tie = |method| StandardTie {
                    method,
                    holder,
                    interface: known.name,
                };
                ties.standard
                    .extend(selected(holder.file).into_iter().map(tie));
            }
        }
    }
    ties.groups.iter_mut().for_each(Vec::dedup);
    ties
}

/// The same field in struct types that must stay identical to its own.
fn twin_fields(program: &Program, field: DeclRef) -> Vec<DeclRef> {
    let Some(own) = program.owner(field) else {
        return Vec::new();
    };
    let name = &program.decl(field).name;
    let namesakes = program
        .memo(name, || namesakes(program, name))
        .unwrap_or_default();
    let Some(spelled) = namesakes
        .iter()
        .find(|one| one.field == field)
        .map(|one| &one.spelled)
    else {
        return Vec::new();
    };
    let named = named_by(program, own);
    let is_twin = |other: &&Namesake| {
        other.owner != own
            && (are_one_type(program, named, other.named)
                || (identity::matches(spelled, &other.spelled)
                    && may_meet(program, own, other.owner)))
    };
    namesakes
        .iter()
        .filter(is_twin)
        .map(|twin| twin.field)
        .collect()
}

/// A field, with what its struct is compared by.
struct Namesake {
    field: DeclRef,
    owner: DeclRef,
    named: DeclRef,
    spelled: Vec<String>,
}

fn namesakes(program: &Program, name: &str) -> Vec<Namesake> {
    let describe = |field: DeclRef| {
        let owner = program
            .owner(field)
            .filter(|_| program.decl(field).kind == Kind::Field)?;
        Some(Namesake {
            field,
            owner,
            named: named_by(program, owner),
            spelled: identity::fields(program, owner, 0),
        })
    };
    program
        .declarations_of(&Go, name)
        .into_iter()
        .filter_map(describe)
        .collect()
}

/// Whether both are one named type, under different build tags.
fn are_one_type(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let name = &program.decl(one).name;
    !name.is_empty()
        && *name == program.decl(other).name
        && related(program, one).decls.contains(&other)
}

/// Whether a value of one of two identical struct types may be used as the other.
fn may_meet(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let is = |of: DeclRef, flag| program.decl(of).is(flag);
    if is(one, TESTED_FOR) || is(other, TESTED_FOR) {
        return true;
    }
    let files = match (is(one, DEFINITION), is(other, DEFINITION)) {
        (false, false) => {
            let bodies = (enclosing_body(program, one), enclosing_body(program, other));
            return !matches!(bodies, (Some(a), Some(b)) if a != b);
        }
        _ => {
            let mut files = search::dependents(program, [one.file]);
            let others = search::dependents(program, [other.file]);
            files.retain(|file| others.binary_search(file).is_ok());
            files
        }
    };
    let meet = |&file: &FileId| {
        let pairs = program.memo(program.path(file), || structs_meeting(program, file));
        pairs
            .iter()
            .flat_map(|pairs| pairs.iter())
            .any(|&(from, to)| {
                (to == one && from.is_none_or(|from| from == other))
                    || (to == other && from.is_none_or(|from| from == one))
            })
    };
    program.sources.preload(&files);
    files.iter().any(meet)
}

/// The pairs of struct types where a file uses one as the other. A conversion may be from anything.
fn structs_meeting(program: &Program, file: FileId) -> Vec<(Option<DeclRef>, DeclRef)> {
    let structs = |of: &Type| {
        let inner = underlying(program, &pointee(program, of));
        Vec::from_iter(
            inner
                .values()
                .iter()
                .filter_map(|value| structure(program, value)),
        )
    };
    let mut pairs = Vec::new();
    for flow in flows::in_file(program, file)
        .iter()
        .filter(|flow| flow.value != flow.expected)
    {
        for to in structs(&flow.expected) {
            pairs.extend(
                structs(&flow.value)
                    .into_iter()
                    .map(|from| (Some(from), to)),
            );
            pairs.extend((flow.is_conversion && flow.value.has_unknown()).then_some((None, to)));
        }
    }
    pairs
}

/// The top-level function that keeps a type to itself, as its signature doesn't show it.
fn enclosing_body(program: &Program, of: DeclRef) -> Option<DeclRef> {
    let (facts, own) = (program.facts(of.file), program.decl(of));
    let owners = facts
        .scope_chain(own.scope)
        .filter_map(|scope| facts[scope].owner);
    let function = owners.filter(|&id| facts[id].kind.is_function()).last()?;
    own.is(IN_BODY).then(|| of.with(function))
}
