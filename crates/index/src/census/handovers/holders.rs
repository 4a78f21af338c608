//! The files in which the subject may be handed over: those that name it, or something that holds it.

use super::reach::{Access, Walk};
use super::subject::{Subject, is_data};
use crate::facts::{Kind, ScopeKind};
use crate::libraries::Reads;
use crate::{DeclRef, FileId, Program};

/// How many names are searched for. The nearest holders come first.
const MAX_NAMES: usize = 48;

/// The declaration itself or, for one that has no name, the innermost around it that other files can name.
fn nameable(program: &Program, decl: DeclRef) -> Option<DeclRef> {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    if !own.name.is_empty() && !own.span.is_empty() {
        return Some(decl);
    }
    let around = facts.decl_ids().filter(|&id| {
        let it = &facts[id];
        let is_shared = facts[it.scope].kind == ScopeKind::Module || it.kind.is_type();
        is_shared && !it.span.is_empty() && it.extent.covers(own.extent)
    });
    Some(decl.with(around.max_by_key(|&id| facts[id].extent.start)?))
}

/// The files that may name it. A method's name may be common, so they must also name its home.
fn naming(program: &Program, decl: DeclRef) -> Vec<FileId> {
    let (own, language) = (program.decl(decl), program.language(decl.file));
    if program.scope_kind(decl) == ScopeKind::Local {
        return vec![decl.file];
    }
    let mut files = program.files_with(language, &own.name).to_vec();
    if let Some(owner) = program.owner(decl).filter(|_| !own.kind.is_type()) {
        let homes = [
            program.decl(owner).name.to_string(),
            language.module_word(program.path(decl.file)),
        ];
        let homes = homes.map(|word| program.files_with(language, &word));
        files.retain(|it| *it == decl.file || homes.iter().any(|home| home.contains(it)));
    }
    files
}

pub fn files(program: &Program, subject: &Subject, walk: &mut Walk) -> Vec<FileId> {
    let is_value = |it: &DeclRef| {
        program.decl(*it).kind != Kind::Parameter && program.scope_kind(*it) != ScopeKind::Members
    };
    let owners = subject.members.iter().map(|it| it.owner);
    let seeds = (subject.named.iter().copied().filter(is_value))
        .chain(
            subject
                .functions
                .iter()
                .chain(&subject.constructed)
                .copied(),
        )
        .chain(owners);
    let seeds: Vec<_> = seeds.collect();
    let mut files: Vec<_> = seeds
        .iter()
        .chain(&subject.named)
        .map(|it| it.file)
        .collect();
    let mut names: Vec<_> = seeds.iter().flat_map(|&it| nameable(program, it)).collect();
    names.sort();
    names.dedup();
    let (mut done, most) = (0, MAX_NAMES.max(names.len()));
    while let Some(&holder) = names.get(done).filter(|_| done < most) {
        done += 1;
        let found = naming(program, holder);
        program.sources.preload(&found);
        for &file in found.iter().filter(|_| subject.is_data()) {
            for next in holding(program, file, holder, walk) {
                if !names.contains(&next) {
                    names.push(next);
                }
            }
        }
        files.extend(found);
    }
    files.retain(|&it| program.sources.in_repository(it));
    files.sort();
    files.dedup();
    files
}

/// The file's types, functions and variables that mention `holder`, and hold or give the subject.
fn holding(program: &Program, file: FileId, holder: DeclRef, walk: &mut Walk) -> Vec<DeclRef> {
    let (facts, name) = (program.facts(file), &program.decl(holder).name);
    let mentions = facts.refs.iter().filter(|it| it.name == *name);
    let mentions: Vec<_> = mentions.map(|it| it.span).collect();
    let data = Access::reading(Reads::FIELDS | Reads::KEYS | Reads::PARAMETERS | Reads::TYPES);
    let holds = |decl: DeclRef| {
        let own = program.decl(decl);
        let is_shared = program.scope_kind(decl) != ScopeKind::Local && own.kind != Kind::Import;
        (is_shared && mentions.iter().any(|&it| own.extent.covers(it))).then_some(())?;
        if own.kind.is_type() {
            let inherits = own.bases.iter().any(|&it| walk.expr(file, it, data));
            return nameable(program, decl).filter(|_| inherits);
        }
        walk.expr(file, own.value, data).then_some(())?;
        match program.owner(decl).filter(|_| is_data(program, decl)) {
            Some(owner) => nameable(program, owner),
            None => nameable(program, decl),
        }
    };
    let decls = facts.decl_ids().map(|id| DeclRef::new(file, id));
    decls.filter_map(holds).collect()
}
