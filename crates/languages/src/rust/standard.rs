//! What is known of the standard library, and whether any other library can be in play.

use std::sync::LazyLock;

use recut_index::facts::{Kind, RefKind, ScopeId, Space};
use recut_index::{
    DeclRef, FileId, Found, Outside, OutsideKind, Program, Query, RefRef, Type, Value,
};
use recut_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::{MACRO, listed, notes};
use super::{Rust, cargo, traits};

/// Methods that the standard library gives to all types, or to all that derive a common trait.
pub const UNIVERSAL: &str = "clone clone_from clone_into to_owned to_string into try_into from try_from \
    borrow borrow_mut type_id eq ne lt le gt ge cmp partial_cmp max min clamp hash fmt default as_ref as_mut";
/// Names an outside struct or variant whose type arguments aren't known.
pub const OPEN_SHAPE: &str = "{}";
const PUBLIC_FIELDS: &str = "start end status stdout stdin stderr error";

/// The names of the standard library's methods, by the common type that has them, or under `*`.
static METHODS: LazyLock<FxHashMap<&str, FxHashSet<&str>>> = LazyLock::new(|| {
    let sections = include_str!("standard_methods.txt").split("\n[").skip(1);
    let mut all = FxHashMap::default();
    for (types, names) in sections.filter_map(|section| section.split_once(']')) {
        all.extend(
            types
                .split(' ')
                .map(|one| (one, names.split_ascii_whitespace().collect())),
        );
    }
    all
});

/// Whether any type or trait of the standard library has a method or a field of this name.
pub fn has_member(name: &str, is_field: bool) -> bool {
    if is_field {
        listed(PUBLIC_FIELDS, name)
    } else {
        METHODS.values().any(|names| names.contains(name))
    }
}

/// Whether one of the prelude's types may have an associated item that the prelude leaves out.
pub fn may_have(owner: &str, name: &str) -> bool {
    let known = METHODS
        .get(owner)
        .filter(|_| !name.starts_with(char::is_uppercase));
    known.is_none_or(|names| names.contains(name) || METHODS["traits"].contains(name))
}

pub fn is_standard(outside: &Outside) -> bool {
    outside.name.split("::").next() == Some("std")
}

/// A value of some type of the standard library that holds none of the repository's.
pub fn opaque() -> Type {
    Type::outside(OutsideKind::Instance, "std")
}

/// What any field or element of an outside value is, if the value holds nothing of the repository's.
pub fn part_of(value: &Value) -> Option<Type> {
    match value {
        Value::Outside(outside)
            if outside.kind == OutsideKind::Instance && outside.name != OPEN_SHAPE =>
        {
            Some(if is_standard(outside) {
                opaque()
            } else {
                Type::outside(OutsideKind::Instance, "dependency")
            })
        }
        _ => None,
    }
}

pub fn decl(program: &Program, name: &str) -> Option<DeclRef> {
    let file = program.sources.prelude(&Rust);
    let id = program.facts(file).named_in(ScopeId::FILE, name).next()?;
    Some(DeclRef::new(file, id))
}

pub fn is(program: &Program, decl: DeclRef, names: &str) -> bool {
    !program.sources.in_repository(decl.file) && listed(names, &program.decl(decl).name)
}

/// An item of a standard module, or with no module, one that needs no import. The prelude spells
/// `fmt::Result` as `fmt_Result`, and a function only so.
pub fn item(program: &Program, module: &str, query: Query) -> Option<Found> {
    const ALWAYS: &str = "Option Result Vec String Box Iterator IntoIterator DoubleEndedIterator \
        ExactSizeIterator Extend FromIterator Clone Copy Send Sync Sized Unpin Drop Default From Into TryFrom \
        TryInto AsRef AsMut ToOwned ToString PartialEq Eq PartialOrd Ord Fn FnMut FnOnce AsyncFn AsyncFnMut \
        AsyncFnOnce Future IntoFuture drop size_of size_of_val align_of align_of_val bool char str \
        u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64";
    let name = query.name;
    let owner = match name {
        "Some" | "None" => decl(program, "Option"),
        "Ok" | "Err" => decl(program, "Result"),
        _ => None,
    };
    if let Some(owner) = owner {
        let variants = program
            .facts(owner.file)
            .named_in(program.decl(owner).body?, name);
        return Some(Found::of(variants.map(|id| owner.with(id))));
    }
    if module.is_empty() && !listed(ALWAYS, name) {
        return None;
    }
    let is_plain = module.is_empty() || name.starts_with(char::is_uppercase);
    let known = decl(program, &format!("{module}_{name}"))
        .or_else(|| decl(program, name).filter(|_| is_plain));
    match known {
        Some(known) => program
            .decl(known)
            .space
            .intersects(query.space)
            .then(|| Found::of([known])),
        None => module
            .is_empty()
            .then(|| Found::outside(Type::outside(OutsideKind::Item, &format!("std::{name}")))),
    }
}

/// Where the repository's code handles its dependencies.
#[derive(Default)]
struct Contact {
    /// Files where a dependency's value may be made and handed on.
    open: Vec<FileId>,
    /// `impl` blocks of outside traits, which only the library calls.
    enclosed: Vec<(FileId, Span)>,
}

/// Whether every value at a reference is of a type of the repository or of the standard library.
pub fn is_free_of_dependencies(program: &Program, reference: RefRef) -> bool {
    let package = cargo::package_of(program, reference.file);
    let is_source = |file| program.path(file).split('/').any(|folder| folder == "src");
    let span = program.reference(reference).span;
    let contact = program.memo(&package.folder, || contact(program, &package.folder));
    package.exists
        && contact.is_some_and(|contact| {
            contact
                .open
                .iter()
                .all(|&file| !is_source(file) && is_source(reference.file))
                && !contact
                    .enclosed
                    .iter()
                    .any(|&(file, block)| file == reference.file && block.covers(span))
        })
}

fn contact(program: &Program, folder: &str) -> Contact {
    let (mut folders, mut words, mut next) = (vec![folder.to_owned()], Vec::new(), 0);
    while let Some(folder) = folders.get(next) {
        for dependency in &cargo::package_in(program, folder).dependencies {
            match &dependency.folder {
                Some(inner) if !folders.contains(inner) => folders.push(inner.clone()),
                Some(_) => {}
                None => words.push(dependency.name(program)),
            }
        }
        next += 1;
    }
    let (mut contact, mut next) = (Contact::default(), 0);
    while let Some(word) = words.get(next).cloned() {
        for &file in program.files_with(&Rust, &word).iter() {
            if folders.contains(&cargo::package_of(program, file).folder)
                && !encloses(program, file, &word, &mut words, &mut contact)
            {
                contact.open.push(file);
                if program.path(file).split('/').any(|folder| folder == "src") {
                    return contact;
                }
            }
        }
        next += 1;
    }
    contact
}

/// Whether a file uses a dependency's name only to import, to derive and to implement.
fn encloses(
    program: &Program,
    file: FileId,
    word: &str,
    words: &mut Vec<String>,
    contact: &mut Contact,
) -> bool {
    let (facts, noted) = (program.facts(file), notes(program, file));
    let is_foreign =
        |value: &Value| matches!(value, Value::Outside(outside) if !is_standard(outside));
    if program.file(file).problem.is_some()
        || noted
            .globs
            .iter()
            .any(|glob| program.eval(file, glob.source).any(is_foreign))
    {
        return false;
    }
    let mut mentions = facts.ref_ids().filter(|&id| {
        facts[id].name == word
            && (facts[id].kind == RefKind::Name || facts[id].space.intersects(Space::TYPE | MACRO))
    });
    mentions.all(|id| {
        let span = facts[id].span;
        let around = |kind| {
            facts
                .decl_ids()
                .filter(move |&decl| facts[decl].kind == kind && facts[decl].extent.covers(span))
        };
        let imported: Vec<_> = around(Kind::Import)
            .map(|decl| facts[decl].name.to_string())
            .collect();
        let is_attribute = || {
            noted
                .attributes
                .values()
                .flatten()
                .any(|one| one.span.covers(span))
        };
        if program
            .find(RefRef::new(file, id))
            .values
            .values()
            .iter()
            .all(|value| !is_foreign(value))
            || is_attribute()
        {
            return true;
        }
        let block = around(Kind::Extension)
            .find(|&block| traits::is_for_outside_trait(program, DeclRef::new(file, block)));
        contact
            .enclosed
            .extend(block.map(|block| (file, facts[block].extent)));
        let is_enclosed = block.is_some() || !imported.is_empty();
        words.extend(
            imported
                .into_iter()
                .filter(|name| !words.contains(name))
                .collect::<Vec<_>>(),
        );
        is_enclosed
    })
}
