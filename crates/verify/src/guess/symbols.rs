//! Symbols that left a file or came to one: moves, inlinings, merges and deletions.

use std::collections::BTreeSet;

use recut_index::facts::{Decl, Kind, ScopeId};
use recut_index::shape::Class;
use recut_index::{DeclRef, Program};
use recut_refactor::function_of;

use super::Guess;
use super::{Pair, Scene, lines, symbol, tokens_in};
use crate::same::is_defined_in_time;
use crate::similarity::Bag;
use crate::tree::View;
use recut_refactor::Refactoring;

/// How alike two declarations with different names must be to be taken for one.
const ALIKE: f64 = 0.6;

pub struct Symbol<'a> {
    pub view: &'a View<'a>,
    pub name: String,
    pub decl: DeclRef,
}

impl<'a> Symbol<'a> {
    pub fn own(&self) -> &'a Decl {
        self.view.program.decl(self.decl)
    }

    pub fn is_function(&self) -> bool {
        function_of(self.view.program, self.decl).is_some()
    }

    fn bag(&self) -> Bag {
        Bag::of(tokens_in(&self.view.shape, self.own().extent))
    }

    fn id(&self) -> String {
        symbol(self.view.program, self.decl)
    }

    fn guess(&self, verb: &str, step: Refactoring) -> Guess {
        let path = self.view.path();
        Guess::new(
            format!("{verb} `{}` of {path}", self.name),
            path,
            vec![step],
        )
    }
}

pub struct Turnover<'a> {
    scene: &'a Scene<'a>,
    gone: Vec<Symbol<'a>>,
    pub come: Vec<Symbol<'a>>,
}

/// The symbols of `own` that `other` lacks, less the members of those.
fn only_in<'a>(own: Option<&'a View<'a>>, other: Option<&View>) -> Vec<Symbol<'a>> {
    let Some(view) = own else { return Vec::new() };
    let known: BTreeSet<_> = other
        .iter()
        .flat_map(|it| it.symbols())
        .map(|it| it.0)
        .collect();
    let mut all = view.symbols();
    all.retain(|(name, _)| !known.contains(name));
    let extents: Vec<_> = all
        .iter()
        .map(|it| view.program.decl(it.1).extent)
        .collect();
    let mut seen = BTreeSet::new();
    all.retain(|(name, decl)| {
        let extent = view.program.decl(*decl).extent;
        !extents.iter().any(|it| *it != extent && it.covers(extent)) && seen.insert(name.clone())
    });
    all.into_iter()
        .map(|(name, decl)| Symbol { view, name, decl })
        .collect()
}

impl<'a> Turnover<'a> {
    pub fn of(scene: &'a Scene<'a>) -> Self {
        let files = || {
            scene
                .files
                .iter()
                .map(|(old, new)| (old.as_ref(), new.as_ref()))
        };
        Self {
            scene,
            gone: files().flat_map(|(old, new)| only_in(old, new)).collect(),
            come: files().flat_map(|(old, new)| only_in(new, old)).collect(),
        }
    }

    pub fn moves(&self) -> Vec<Guess> {
        let is_movable =
            |it: &&Symbol| it.own().scope == ScopeId::FILE || it.own().kind == Kind::Method;
        let arrivals: Vec<_> = self
            .come
            .iter()
            .filter(is_movable)
            .map(|it| (it, it.bag()))
            .collect();
        let mut all = Vec::new();
        for gone in self.gone.iter().filter(is_movable) {
            let bag = gone.bag();
            let elsewhere = arrivals
                .iter()
                .filter(|it| it.0.view.path() != gone.view.path());
            let scored = elsewhere
                .map(|(it, other)| (bag.similarity(other) + f64::from(it.name == gone.name), it));
            let Some((_, come)) = scored
                .filter(|it| it.0 >= ALIKE)
                .max_by(|a, b| a.0.total_cmp(&b.0))
            else {
                continue;
            };
            let (symbol, to_file) = (gone.id(), come.view.path().to_owned());
            let about = format!(
                "moving `{}` from {} to {to_file}",
                gone.name,
                gone.view.path()
            );
            all.push(Guess {
                is_adjustment: self.scene.is_fresh(gone.view.program, gone.decl),
                ..Guess::new(
                    about,
                    gone.view.path(),
                    vec![Refactoring::MoveSymbol { symbol, to_file }],
                )
            });
        }
        all
    }

    /// Functions that are gone or hollowed out, where the new code names a twin of theirs.
    pub fn merges(&self, pairs: &[Pair]) -> Vec<Guess> {
        let added = pairs
            .iter()
            .flat_map(|it| &it.differences)
            .filter_map(|it| it.new);
        let names = added
            .flat_map(|it| it.tokens())
            .filter(|it| it.class == Class::Name);
        let mut names: BTreeSet<_> = names.map(|it| it.label.as_str()).collect();
        let mut changed = Vec::new();
        for pair in pairs {
            for (name, decl) in pair.old.symbols() {
                let own = pair.old.program.decl(decl);
                if own.scope == ScopeId::FILE && pair.touches(own.extent) {
                    changed.push(Symbol {
                        view: pair.old,
                        name,
                        decl,
                    });
                }
            }
        }
        changed.retain(Symbol::is_function);
        // A copy that is gone may have had the same name as the one that stays.
        names.extend(self.gone.iter().map(|it| it.own().name.as_str()));
        let mut all = Vec::new();
        for copy in &changed {
            let (program, bag) = (copy.view.program, copy.bag());
            let is_gone = self.gone.iter().any(|it| it.decl == copy.decl);
            let others = self.twins(program, copy, &names, is_gone, pairs);
            let alike = others.iter().filter_map(|&decl| {
                let view = self
                    .scene
                    .replay
                    .old
                    .view(program, program.path(decl.file))?;
                let extent = program.decl(decl).extent;
                let similarity = Bag::of(tokens_in(&view.shape, extent)).similarity(&bag);
                (similarity >= ALIKE).then(|| (similarity, lines(&view, extent)))
            });
            if let Some((_, kept)) = alike.max_by(|a, b| a.0.total_cmp(&b.0)) {
                let locations = vec![kept, lines(copy.view, copy.own().extent)];
                all.push(copy.guess(
                    "merging",
                    Refactoring::Deduplicate {
                        locations,
                        name: None,
                    },
                ));
            }
        }
        all
    }

    /// The other top-level functions that may stand in for `copy`.
    fn twins(
        &self,
        program: &Program,
        copy: &Symbol,
        names: &BTreeSet<&str>,
        is_gone: bool,
        pairs: &[Pair],
    ) -> Vec<DeclRef> {
        // One that stays must now call its twin.
        let inside = pairs
            .iter()
            .filter(|it| it.old.file == copy.view.file)
            .flat_map(|it| &it.differences);
        let inside = inside.filter(|it| {
            copy.own()
                .extent
                .covers(it.old.unwrap_or(it.old_parent).span)
                || it.old_parent.span.covers(copy.own().extent)
        });
        let called: BTreeSet<_> = inside
            .filter_map(|it| it.new)
            .flat_map(|it| it.tokens())
            .map(|it| it.label.as_str())
            .collect();
        let names = names.iter().filter(|it| is_gone || called.contains(**it));
        let language = program.language(copy.view.file);
        let decls = names
            .take(MAX_TWIN_NAMES)
            .flat_map(|name| program.declarations_of(language, name));
        let is_twin = |it: &DeclRef| {
            *it != copy.decl
                && program.decl(*it).scope == ScopeId::FILE
                && function_of(program, *it).is_some()
        };
        decls.filter(is_twin).collect()
    }

    pub fn removals(&self) -> Vec<Guess> {
        let functions = self.gone.iter().filter(|it| it.is_function());
        let inlinings =
            functions.map(|it| it.guess("inlining", Refactoring::Inline { symbol: it.id() }));
        let deletions = self
            .gone
            .iter()
            .map(|it| it.guess("deleting", Refactoring::DeleteSymbol { symbol: it.id() }));
        inlinings.chain(deletions).collect()
    }

    pub fn unextractions(&self) -> Vec<Guess> {
        let guess = |it: &Symbol| Guess {
            extracted: Some(it.name.clone()),
            ..it.guess("inlining the new", Refactoring::Inline { symbol: it.id() })
        };
        let is_sound =
            |it: &&Symbol| it.is_function() && is_defined_in_time(it.view, it.own().span);
        self.come.iter().filter(is_sound).map(guess).collect()
    }
}

/// Each name costs a search of the tree.
const MAX_TWIN_NAMES: usize = 40;
