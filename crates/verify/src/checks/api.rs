//! Names that code outside the repository can use, and that are gone or take other parameters.

use recut_languages::is_test_path;
use std::collections::BTreeMap;

use recut_index::facts::{Flags, ScopeKind};
use recut_index::linking::{Loading, PlannedFile};
use recut_index::{DeclRef, Program, Role};
use recut_refactor::function_of;

use super::Subject;
use crate::tree::View;
use crate::{Code, Finding};

/// Where outsiders take a file's names from. Empty where a package's entry point decides that.
fn address(view: &View) -> String {
    let (program, file) = (view.program, view.file);
    let outline = program.top_level(file);
    match program.linker(file) {
        _ if outline.loading == Loading::Live && !outline.is_entry => String::new(),
        Some(linker) => linker.unit(program, &PlannedFile::of(program, file)),
        None => recut_architecture::package_of(view.path()).to_owned(),
    }
}

fn is_public(program: &Program, decl: DeclRef) -> bool {
    let role = |it: DeclRef| program.language(it.file).role(program, it);
    let is_marked = role(decl) == Some(Role::Public)
        || (role(decl) == Some(Role::Registered) && !program.decl(decl).name.starts_with('_'));
    let is_hidden = |owner: DeclRef| {
        program.decl(owner).name.starts_with('_') || program.decl(owner).kind.is_function()
    };
    is_marked
        && program.scope_kind(decl) != ScopeKind::Local
        && !program.owner(decl).is_some_and(is_hidden)
}

/// Each parameter's name, and whether a call may leave it out.
fn parameters<'a>(program: &Program<'a>, decl: DeclRef) -> Vec<(&'a str, Flags)> {
    let all = function_of(program, decl).map_or(&[][..], |it| &program.decl(it).params);
    let own = all.iter().map(|&id| program.decl(decl.with(id)));
    own.map(|it| (it.name.as_str(), it.flags)).collect()
}

fn takes_the_same_calls(old: &[(&str, Flags)], new: &[(&str, Flags)]) -> bool {
    let is_kept = |((was, flags), (is, _)): (&(&str, Flags), &(&str, Flags))| {
        was == is || !(flags.contains(Flags::NAMED) || old.iter().any(|it| it.0 == *is))
    };
    old.len() <= new.len()
        && old.iter().zip(new).all(is_kept)
        && new[old.len()..]
            .iter()
            .all(|it| it.1.intersects(Flags::OPTIONAL | Flags::REST))
}

pub fn changes(subject: &Subject) -> Vec<Finding> {
    let (diff, base, work) = (subject.diff, subject.base, subject.work);
    let paths = || diff.paths().filter(|it| !is_test_path(it));
    let mut now = BTreeMap::<_, Vec<DeclRef>>::new();
    for view in paths().filter_map(|it| diff.work.view(work, it)) {
        let address = address(&view);
        for (name, decl) in view.symbols() {
            now.entry((address.clone(), name)).or_default().push(decl);
        }
    }
    let mut all = Vec::new();
    for view in paths().filter_map(|it| diff.base.view(base, it)) {
        let (address, mut gone) = (address(&view), Vec::<String>::new());
        let later = work.sources.find(view.path());
        for (name, decl) in view.symbols() {
            let word = base.word(decl);
            let is_member = |owner: &String| {
                name.strip_prefix(owner.as_str())
                    .is_some_and(|it| it.is_empty() || it.starts_with('.'))
            };
            let same = |it: &DeclRef| {
                takes_the_same_calls(&parameters(base, decl), &parameters(work, *it))
            };
            // It may have become an import, or an alias among the exports.
            let is_passed_on = |owner: &str| {
                later.is_some_and(|it| {
                    let facts = work.facts(it);
                    let mut named = facts
                        .named_in(facts.exports_scope(), owner)
                        .map(|id| &facts[id]);
                    named.any(|it| matches!(it.kind.word(), "import" | "export") || it.name == name)
                })
            };
            match now.get(&(address.clone(), name.clone())) {
                Some(twins) if twins.iter().any(same) || !is_public(base, decl) => {}
                Some(twins) => {
                    let line = work
                        .file(twins[0].file)
                        .line(work.decl(twins[0]).span.start);
                    let why = format!("the public {word} `{name}` takes other parameters");
                    all.push(Finding::new(
                        Code::PublicApiChanged,
                        work.path(twins[0].file),
                        Some(line),
                        why,
                    ));
                }
                None if gone.iter().any(is_member)
                    || is_passed_on(name.split('.').next().unwrap_or_default()) => {}
                None if is_public(base, decl) => {
                    let why = format!("the public {word} `{name}` is no longer there");
                    all.push(Finding::new(Code::PublicApiChanged, view.path(), None, why));
                    gone.push(name);
                }
                None => {}
            }
        }
    }
    all
}
