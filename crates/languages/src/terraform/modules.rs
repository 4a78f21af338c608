//! Modules, the calls between them, and what an address means.

use recut_index::facts::RefKind;
use recut_index::{DeclRef, Doubt, FileId, Found, Program, RefRef, Type};

use super::notes::{Sort, is_configuration, notes};
use crate::paths;

pub fn files(program: &Program, folder: &str) -> Vec<FileId> {
    let list = || {
        let is_there = |&file: &FileId| {
            let path = program.path(file);
            paths::folder(path) == folder && is_configuration(path)
        };
        program
            .sources
            .under(folder)
            .filter(is_there)
            .collect::<Vec<_>>()
    };
    let files = program.memo(&format!("terraform {folder}"), list);
    files.map_or(Vec::new(), |files| files.to_vec())
}

/// The folder of the module that a file belongs to. Variable and test files may be in a subfolder.
pub fn home<'s>(program: &Program<'s>, file: FileId) -> Option<&'s str> {
    paths::ancestors(program.path(file)).find(|folder| !files(program, folder).is_empty())
}

pub enum Callee {
    Local {
        folder: String,
        is_repeated: bool,
    },
    /// Fetched from elsewhere, perhaps from this very repository.
    Remote(String),
    Unknown,
}

pub fn callee(program: &Program, folder: &str, name: &str) -> Callee {
    let files = files(program, folder);
    let calls = files.iter().flat_map(|&file| &notes(program, file).calls);
    // An override file may add to a call.
    let calls: Vec<_> = calls.filter(|call| call.name == name).collect();
    let Some(source) = calls.iter().rev().find_map(|call| call.source.as_ref()) else {
        return Callee::Unknown;
    };
    let is_local = source.starts_with("./") || source.starts_with("../");
    match paths::join(folder, source).filter(|_| is_local) {
        _ if source.contains("${")
            || source.starts_with("var.")
            || source.starts_with("local.") =>
        {
            Callee::Unknown
        }
        Some(folder) => Callee::Local {
            folder,
            is_repeated: calls.iter().any(|call| call.is_repeated),
        },
        None => Callee::Remote(source.to_string()),
    }
}

/// Several where an override file repeats the block.
pub fn declared(program: &Program, folder: &str, sort: &Sort, name: &str) -> Vec<DeclRef> {
    let mut files = files(program, folder);
    files.retain(|&file| program.sources.text(file).contains(name));
    let in_file = |file: FileId| {
        let named = program.facts(file).named(name).iter();
        let sorted = named.filter(move |id| notes(program, file).sorts.get(id) == Some(sort));
        sorted.map(move |&id| DeclRef::new(file, id))
    };
    files.into_iter().flat_map(in_file).collect()
}

pub fn resolve(program: &Program, reference: RefRef) -> Option<Found> {
    let own = program.reference(reference);
    let RefKind::Custom(index) = own.kind else {
        return None;
    };
    let address = &notes(program, reference.file).addresses[index as usize];
    let Some(mut folder) = home(program, reference.file).map(str::to_owned) else {
        return Some(Found::doubtful(Doubt::Unresolved));
    };
    for call in &address.through {
        folder = match callee(program, &folder, call) {
            Callee::Local { is_repeated, .. } if address.if_repeated == Some(!is_repeated) => {
                return Some(Found::default());
            }
            Callee::Local { folder, .. } => folder,
            Callee::Remote(_) => return Some(Found::outside(Type::unknown())),
            Callee::Unknown => return Some(Found::doubtful(Doubt::Unresolved)),
        };
    }
    let mut found = Found::of(declared(program, &folder, &address.sort, &own.name));
    // A variable file may be passed to any module.
    if !found.exists() && program.path(reference.file).ends_with(".tfvars") {
        found.doubt = Some(Doubt::Unresolved);
    }
    Some(found)
}
