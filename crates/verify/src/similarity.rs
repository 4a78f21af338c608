//! How alike two pieces of code are. It steers the search, and no verdict rests on it.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use recut_index::is_word_char;
use recut_index::shape::Shape;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::tree::Tree;

/// What it counts that a file is in one tree only, however little it holds.
const MISSING_FILE: usize = 8;

/// What a declaration's name counts. It outweighs the ways in which two authors write its head.
const DECLARATION: usize = 24;

/// The runs of tokens in some code, with names and without, in no order.
#[derive(Default)]
pub struct Bag(Vec<u64>);

impl Bag {
    /// Single tokens and pairs, which suit short code.
    pub fn of<'a>(tokens: impl IntoIterator<Item = &'a Shape>) -> Self {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let pair = |it: &[&Shape]| FxBuildHasher.hash_one((it[0].skeleton, it[1].skeleton));
        let singles = tokens.iter().map(|it| it.digest);
        Self::sorted(singles.chain(tokens.windows(2).map(pair)))
    }

    fn sorted(runs: impl Iterator<Item = u64>) -> Self {
        let mut runs: Vec<_> = runs.collect();
        runs.sort_unstable();
        Self(runs)
    }

    /// Runs of three, which tell the order of arguments and pass over that of declarations.
    fn of_file(tree: &Tree, path: &str, text: &str) -> Self {
        let shape = tree.shape(path);
        let names = shape
            .iter()
            .flat_map(|it| it.all())
            .filter(|it| !it.name.is_empty());
        let names = names.flat_map(|it| [FxBuildHasher.hash_one((&it.name, 2)); DECLARATION]);
        let tokens: Vec<_> = match &shape {
            Some(shape) => shape.tokens().map(|it| (it.digest, it.skeleton)).collect(),
            None => (text.split(|c| !is_word_char(c)))
                .map(|word| (FxBuildHasher.hash_one(word), 0))
                .collect(),
        };
        let padded = [&[(0, 0); 2][..], &tokens, &[(0, 0); 2]].concat();
        let runs = padded.windows(3).flat_map(|it| {
            let exact = FxBuildHasher.hash_one((it[0].0, it[1].0, it[2].0));
            [
                exact,
                FxBuildHasher.hash_one((it[0].1, it[1].1, it[2].1, 1)),
            ]
        });
        Self::sorted(runs.chain(names))
    }

    /// Calls `unshared` with each run that only one of the two has: with 1 for this, or -1.
    fn compare(&self, other: &Bag, mut unshared: impl FnMut(u64, isize)) {
        let (mut own, mut theirs) = (&self.0[..], &other.0[..]);
        while let ([a, own_rest @ ..], [b, their_rest @ ..]) = (own, theirs) {
            match a.cmp(b) {
                std::cmp::Ordering::Equal => (own, theirs) = (own_rest, their_rest),
                std::cmp::Ordering::Less => {
                    unshared(*a, 1);
                    own = own_rest;
                }
                std::cmp::Ordering::Greater => {
                    unshared(*b, -1);
                    theirs = their_rest;
                }
            }
        }
        own.iter().for_each(|&run| unshared(run, 1));
        theirs.iter().for_each(|&run| unshared(run, -1));
    }

    /// From 0, with nothing in common, to 1.
    pub fn similarity(&self, other: &Bag) -> f64 {
        let mut unshared = 0;
        self.compare(other, |_, _| unshared += 1);
        1.0 - f64::from(unshared) / (self.0.len() + other.0.len()).max(1) as f64
    }
}

/// Measures trees, and remembers each text that it has read.
#[derive(Default)]
pub struct Metric(RefCell<FxHashMap<Version, Rc<Bag>>>);

/// A path, and one text of it.
type Version = (String, Arc<str>);

impl Metric {
    pub fn bag(&self, tree: &Tree, path: &str) -> Option<Rc<Bag>> {
        let text = tree.sources.file(tree.sources.find(path)?).text.clone();
        let mut known = self.0.borrow_mut();
        let entry = known.entry((path.to_owned(), text.clone()));
        let read = || Rc::new(Bag::of_file(tree, path, &text));
        Some(entry.or_insert_with(read).clone())
    }

    /// How far apart two trees are in these paths. Code that is only in the wrong file counts less.
    pub fn distance(&self, one: &Tree, other: &Tree, paths: &[String]) -> usize {
        let (mut in_place, mut anywhere) = (0, FxHashMap::<u64, isize>::default());
        for path in paths {
            let (a, b) = (self.bag(one, path), self.bag(other, path));
            in_place += MISSING_FILE * usize::from(a.is_none() != b.is_none());
            let (a, b) = (a.unwrap_or_default(), b.unwrap_or_default());
            a.compare(&b, |run, side| {
                in_place += 1;
                *anywhere.entry(run).or_default() += side;
            });
        }
        in_place + 2 * anywhere.values().map(|it| it.unsigned_abs()).sum::<usize>()
    }
}
