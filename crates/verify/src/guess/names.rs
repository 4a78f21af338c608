//! Renames: declarations whose name, and whose uses' names, are another word afterwards.

use std::collections::BTreeMap;

use recut_index::facts::{Kind, ScopeKind};
use recut_index::shape::Class;
use recut_index::{DeclRef, FileId, Program, RefRef};
use recut_model::Span;
use recut_refactor::Rename;

use super::Guess;
use super::{Pair, Scene, symbol};
use crate::tree::qualified;
use recut_refactor::Refactoring;

/// As many as one request takes.
const BATCH: usize = 50;

struct Renamed<'a> {
    program: &'a Program<'a>,
    decl: DeclRef,
    to: String,
}

impl Renamed<'_> {
    fn from(&self) -> &str {
        &self.program.decl(self.decl).name
    }

    fn is_local(&self) -> bool {
        self.program.scope_kind(self.decl) == ScopeKind::Local
    }
}

pub fn renames<'a>(scene: &Scene, pairs: &[Pair<'a>]) -> Vec<Guess> {
    let in_file = |pair: &Pair<'a>| {
        let (old, new) = (pair.old, pair.new);
        let mut all = renamed_in(scene, pair, old.file, new.file);
        // Strings may declare things too, such as tables.
        if pair
            .differences
            .iter()
            .filter_map(|it| it.old)
            .any(|it| it.class == Class::Literal)
        {
            let [were, are] = [old, new].map(|it| it.program.sources.regions(it.file).skip(1));
            all.extend((were.zip(are)).flat_map(|(old, new)| renamed_in(scene, pair, old, new)));
        }
        all
    };
    let all: Vec<_> = pairs.iter().flat_map(in_file).collect();
    // One member of a family renames the others, and a request may hold each family only once.
    let mut distinct: Vec<&Renamed> = Vec::new();
    for one in &all {
        let is_kin = |it: &&Renamed| !it.is_local() && (it.from(), &it.to) == (one.from(), &one.to);
        if one.is_local() || !distinct.iter().any(is_kin) {
            distinct.push(one);
        }
    }
    let is_chained = |one: &&Renamed| {
        let meets = |it: &&Renamed| it.from() == one.to || it.to == one.from();
        distinct.iter().any(meets)
    };
    let chained: Vec<_> = distinct.iter().copied().filter(is_chained).collect();
    let (own, fresh): (Vec<_>, Vec<_>) =
        (distinct.iter().copied()).partition(|it| !is_adjustment(scene, it));
    let batches = own
        .chunks(BATCH)
        .chain(fresh.chunks(BATCH))
        .chain(chained.chunks(BATCH));
    let batches = batches.filter(|it| it.len() > 1).map(|it| guess(scene, it));
    // Namesakes that are no family may still have to change together.
    let everything: Vec<_> = all.iter().collect();
    let together =
        (distinct.len() < all.len() && all.len() <= BATCH).then(|| guess(scene, &everything));
    let singles = all.iter().map(|it| guess(scene, &[it]));
    batches.chain(singles).chain(together).collect()
}

/// recut names the variables of what it extracts or inlines, and so does the diff's author.
fn is_adjustment(scene: &Scene, renamed: &Renamed) -> bool {
    let mut steps = scene.replay.steps.iter();
    let has_inlined = steps.any(|it| matches!(it.step, Refactoring::Inline { .. }));
    renamed.is_local() && (has_inlined || scene.is_fresh(renamed.program, renamed.decl))
}

fn guess(scene: &Scene, all: &[&Renamed]) -> Guess {
    let rename = |it: &&Renamed| Rename {
        symbol: symbol(it.program, it.decl),
        new_name: it.to.clone(),
    };
    let step = |some: &[&Renamed], keep_public_name| Refactoring::RenameRelatedSymbols {
        renames: some.iter().map(rename).collect(),
        keep_public_name,
    };
    let mut steps = vec![step(all, false)];
    let shared: Vec<_> = all.iter().copied().filter(|it| !it.is_local()).collect();
    // A shorthand that is written out looks like a rename of its variable too.
    if !shared.is_empty() && shared.len() < all.len() {
        steps.push(step(&shared, false));
    }
    let is_kept = |it: &&Renamed| {
        let mut views = scene.files.iter().filter_map(|(_, new)| new.as_ref());
        views.any(|view| view.facts().decls.iter().any(|decl| decl.name == it.from()))
    };
    if shared.iter().any(is_kept) {
        steps.push(step(all, true));
    }
    let words = |it: &&Renamed| format!("`{}` to `{}`", qualified(it.program, it.decl), it.to);
    let words: Vec<_> = all.iter().map(words).collect();
    let path = all[0].program.path(all[0].decl.file);
    Guess {
        is_adjustment: all.iter().all(|it| is_adjustment(scene, it)),
        ..Guess::new(
            format!("renaming {} in {path}", words.join(", ")),
            path,
            steps,
        )
    }
}

/// Each name in a file by where it starts, with the declaration in that file that it is or means.
fn names(program: &Program, file: FileId) -> BTreeMap<u32, (Span, Vec<Named>)> {
    let (facts, mut names) = (program.facts(file), BTreeMap::<_, (_, Vec<_>)>::new());
    let decls = facts
        .decl_ids()
        .map(|id| (facts[id].span, Named::Decl(DeclRef::new(file, id))));
    let uses = facts
        .ref_ids()
        .map(|id| (facts[id].span, Named::Use(RefRef::new(file, id))));
    for (span, named) in decls.chain(uses).filter(|(span, _)| !span.is_empty()) {
        names
            .entry(span.start)
            .or_insert((span, Vec::new()))
            .1
            .push(named);
    }
    names
}

#[derive(Clone, Copy)]
enum Named {
    Decl(DeclRef),
    Use(RefRef),
}

fn renamed_in<'a>(
    scene: &Scene,
    pair: &Pair<'a>,
    file: FileId,
    new_file: FileId,
) -> Vec<Renamed<'a>> {
    let program = pair.old.program;
    let (old_names, new_names) = (names(program, file), names(pair.new.program, new_file));
    let mut votes = BTreeMap::<DeclRef, BTreeMap<&str, usize>>::new();
    for (old, new) in pair.differences.iter().filter_map(|it| it.old.zip(it.new)) {
        let were: Vec<_> = old_names.range(old.span.start..old.span.end).collect();
        let are: Vec<_> = new_names.range(new.span.start..new.span.end).collect();
        // A shorthand that is written out has two names where it had one.
        let is_expanded = were.len() == 1 && are.len() == 2;
        if !is_expanded && (were.len() != are.len() || !(old.is_token() || were.len() == 1)) {
            continue;
        }
        for ((_, (was, named)), (_, (is, _))) in were.iter().cycle().zip(are) {
            let to = pair.new.text(*is);
            for named in named.iter().filter(|_| pair.old.text(*was) != to) {
                // In a list of parameters that was also reordered, only the uses tell.
                let (decls, weight) = match *named {
                    Named::Decl(decl) => (vec![decl], 2),
                    Named::Use(it) => (program.find(it).decls.iter().map(|it| it.0).collect(), 3),
                };
                for decl in decls.into_iter().filter(|it| it.file == file).take(1) {
                    let mut merged = program.merged_with(decl).into_iter();
                    let first = merged
                        .find(|&it| pair.touches(program.decl(it).span))
                        .unwrap_or(decl);
                    *votes.entry(first).or_default().entry(to).or_default() += weight;
                }
            }
        }
    }
    let (facts, new_facts) = (program.facts(file), pair.new.program.facts(new_file));
    let is_declared = |name: &str| {
        let is_it = |it: &recut_index::facts::Decl| pair.new.text(it.span) == name;
        !new_facts.named(name).is_empty() || new_facts.decls.iter().any(is_it)
    };
    let renamed = |(decl, names): (DeclRef, BTreeMap<&str, usize>)| {
        let own = program.decl(decl);
        let names = names.into_iter().filter(|(name, _)| is_declared(name));
        let (to, votes) = names.max_by_key(|&(_, votes)| votes)?;
        let is_borrowed = own.same_as.is_some() && own.kind == Kind::Import;
        // A parameter can keep its place and its name, and yet be another if the list was reordered.
        let uses = facts.ref_ids().filter(|&id| facts[id].name == own.name);
        let uses = uses.filter(|&id| {
            program
                .find(decl.with(id))
                .decls
                .iter()
                .any(|it| it.0 == decl)
        });
        let may_have_changed =
            pair.touches(own.span) || (scene.is_fresh(program, decl) && votes > uses.count());
        (may_have_changed && !is_borrowed).then(|| Renamed {
            program,
            decl,
            to: to.to_owned(),
        })
    };
    votes.into_iter().filter_map(renamed).collect()
}
