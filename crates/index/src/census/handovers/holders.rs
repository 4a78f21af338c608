//! The files in which the subject may be handed over: those that name it, or something that holds it.

use recut_model::Span;

use super::reach::{Access, Walk};
use super::subject::{Member, Subject, is_data, is_static_language};
use crate::facts::{Expr, Flags, Kind, Name, Ref, ScopeKind};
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
    // A default export is imported under any name.
    let facts = program.facts(decl.file);
    let mut defaults = facts.named_in(facts.exports_scope(), "default");
    if defaults.any(|it| {
        facts
            .head(facts[it].value)
            .is_some_and(|it| facts[it].name == own.name)
            || facts[facts[it].value] == Expr::Decl(decl.id)
    }) {
        let module = language.module_word(program.path(decl.file));
        files.extend(program.files_with(language, &module).iter());
    }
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

/// Those files, and the declarations whose names were searched for.
pub fn files(program: &Program, subject: &Subject, walk: &mut Walk) -> (Vec<FileId>, Vec<DeclRef>) {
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
    let access = Access::reading(match subject.is_data() {
        true => Reads::FIELDS | Reads::KEYS | Reads::PARAMETERS | Reads::TYPES,
        false => Reads::NAME | Reads::PARAMETERS | Reads::METHODS,
    });
    let (mut done, most) = (0, MAX_NAMES.max(names.len()));
    while let Some(&holder) = names.get(done).filter(|_| done < most) {
        done += 1;
        let found = naming(program, holder);
        program.sources.preload(&found);
        for &file in &found {
            for next in holding(program, file, holder, subject, walk, access) {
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
    (files, names)
}

/// Calling a function doesn't hand it over.
fn only_calls(program: &Program, subject: &Subject, used: &Ref) -> bool {
    let is_it =
        |it: &DeclRef| program.decl(*it).kind.is_function() && program.decl(*it).name == used.name;
    used.call.is_some() && subject.named.iter().chain(&subject.functions).any(is_it)
}

/// The file's types, functions and variables that mention `holder`, and hold or give the subject.
fn holding(
    program: &Program,
    file: FileId,
    holder: DeclRef,
    subject: &Subject,
    walk: &mut Walk,
    access: Access,
) -> Vec<DeclRef> {
    let (facts, name) = (program.facts(file), &program.decl(holder).name);
    let mentions = facts
        .refs
        .iter()
        .filter(|it| it.name == *name && !only_calls(program, subject, it));
    let mentions: Vec<_> = mentions.map(|it| it.span).collect();
    let holds = |decl: DeclRef| {
        let own = program.decl(decl);
        let is_shared = program.scope_kind(decl) != ScopeKind::Local && own.kind != Kind::Import;
        (is_shared && mentions.iter().any(|&it| own.extent.covers(it))).then_some(())?;
        if own.kind.is_type() {
            let inherits = own.bases.iter().any(|&it| walk.expr(file, it, access));
            return nameable(program, decl).filter(|_| inherits);
        }
        walk.expr(file, own.value, access).then_some(())?;
        match program
            .owner(decl)
            .filter(|_| subject.is_data() && is_data(program, decl))
        {
            Some(owner) => nameable(program, owner),
            None => nameable(program, decl),
        }
    };
    let decls = facts.decl_ids().map(|id| DeclRef::new(file, id));
    decls.filter_map(holds).collect()
}

/// Where a file mentions the subject, or a variable that is made from it, so that other calls needn't
/// be resolved. `None` for a member, whose owner's instances go by any name.
pub struct Mentions(Option<Vec<Span>>);

impl Mentions {
    pub fn of(program: &Program, file: FileId, subject: &Subject, holders: &[DeclRef]) -> Self {
        /// How many variables a value is followed through.
        const MAX_VARIABLES: usize = 3;
        let is_itself = |it: &Member| subject.named.contains(&it.decl);
        // An instance shows its type's name only in a static language.
        let is_shown =
            |it: &DeclRef| program.decl(*it).kind.is_type() && is_static_language(program, *it);
        if subject.is_data()
            || subject.members.iter().any(is_itself)
            || subject.named.iter().any(is_shown)
        {
            return Self(None);
        }
        let (facts, language) = (program.facts(file), program.language(file));
        let mut names: Vec<Name> = Vec::new();
        for &holder in holders {
            names.push(program.decl(holder).name.clone());
            names.push(language.module_word(program.path(holder.file)).into());
        }
        let here = subject
            .named
            .iter()
            .chain(&subject.functions)
            .filter(|it| it.file == file);
        let mut spans: Vec<_> = here.map(|&it| program.decl(it).span).collect();
        for owner in subject
            .members
            .iter()
            .map(|it| it.owner)
            .filter(|it| it.file == file)
        {
            let receivers = facts.decls.iter().filter(|it| it.is(Flags::RECEIVER));
            let own = receivers.filter(|it| program.decl(owner).extent.covers(it.span));
            names.extend(own.take(1).map(|it| it.name.clone()));
        }
        for _ in 0..=MAX_VARIABLES {
            let uses = facts
                .refs
                .iter()
                .filter(|it| names.contains(&it.name) && !only_calls(program, subject, it));
            let uses: Vec<_> = uses.map(|it| it.span).collect();
            let holds = facts.decls.iter().filter(|it| {
                matches!(
                    it.kind,
                    Kind::Variable | Kind::Parameter | Kind::Field | Kind::Import
                ) && uses
                    .iter()
                    .any(|&at| it.extent.covers(at) && !it.span.covers(at))
            });
            names = holds.map(|it| it.name.clone()).collect();
            spans.extend(uses);
        }
        Self(Some(spans))
    }

    pub fn are_in(&self, call: Span) -> bool {
        (self.0.as_ref()).is_none_or(|spans| spans.iter().any(|&it| call.covers(it)))
    }
}
