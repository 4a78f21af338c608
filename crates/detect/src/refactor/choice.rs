//! Chooses among overlapping repeats, so that one piece of copied code is one hint.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::repeats::{Corpus, Repeat, Run};

/// A repeat gives way to one with more copies that holds this share of its lines.
const NEARLY_ALL: f64 = 0.8;

/// The lines that earlier choices cover, by file.
#[derive(Default)]
struct Claims(FxHashMap<u32, Vec<bool>>);

/// Takes the longest repeat first. Each that is chosen has a copy that `is_wanted`.
pub fn choose(
    corpus: &Corpus,
    mut repeats: Vec<Repeat>,
    is_wanted: impl Fn(Run) -> bool,
) -> Vec<Repeat> {
    repeats.par_sort_by_cached_key(|it| Reverse((corpus.symbols(it[0]).len(), it.len())));
    let numbered = repeats.iter().enumerate();
    let runs = numbered.flat_map(|(index, repeat)| repeat.iter().map(move |&run| (run, index)));
    let mut runs: Vec<_> = runs.collect();
    runs.par_sort_unstable();
    let (mut claims, mut chosen) = (Claims::default(), Vec::new());
    for repeat in &repeats {
        // Most repeats lie within a longer one. One copy is no repeat, so that needs no more work.
        if !repeat.iter().any(|&run| claims.is_mostly_free(corpus, run)) {
            continue;
        }
        let Some(copies) = claims.remainder(corpus, repeat, &is_wanted) else {
            continue;
        };
        let (first, last) = (copies[0], corpus.lines(copies[0]).1);
        let start = runs.partition_point(|(it, _)| (it.file, it.first) < (first.file, first.first));
        let inside = runs[start..].iter();
        let inside =
            inside.take_while(|(it, _)| it.file == first.file && corpus.lines(*it).0 <= last);
        let wider = inside
            .map(|&(_, index)| &repeats[index])
            .filter(|other| other.len() > copies.len())
            .filter(|other| holds_nearly_all(corpus, other, &copies))
            .filter_map(|other| claims.remainder(corpus, other, &is_wanted))
            .filter(|other| other.len() > copies.len() && holds_nearly_all(corpus, other, &copies))
            .max_by_key(|other| (other.len(), corpus.symbols(other[0]).len()));
        let copies = wider.unwrap_or(copies);
        copies.iter().for_each(|&run| claims.claim(corpus, run));
        chosen.push(copies);
    }
    chosen
}

/// Whether each of `copies` is mostly made of `other`'s: of one, or of several in a row.
fn holds_nearly_all(corpus: &Corpus, other: &[Run], copies: &[Run]) -> bool {
    copies.iter().all(|&copy| {
        let start = other.partition_point(|it| (it.file, it.first) < (copy.file, copy.first));
        let is_inside =
            |it: &&Run| it.file == copy.file && corpus.lines(**it).1 <= corpus.lines(copy).1;
        let parts = other[start..].iter().take_while(is_inside);
        let held: u32 = parts.map(|&part| corpus.code_lines(part)).sum();
        f64::from(held) >= NEARLY_ALL * f64::from(corpus.code_lines(copy))
    })
}

impl Claims {
    fn claim(&mut self, corpus: &Corpus, run: Run) {
        let (first, last) = corpus.lines(run);
        let lines = self.0.entry(run.file).or_default();
        lines.resize(lines.len().max(last as usize + 1), false);
        lines[first as usize..=last as usize].fill(true);
    }

    fn is_mostly_free(&self, corpus: &Corpus, run: Run) -> bool {
        let Some(claimed) = self.0.get(&run.file) else {
            return true;
        };
        let (first, last) = corpus.lines(run);
        let lines = claimed.get(first as usize..=last as usize);
        if lines.is_some_and(|lines| !lines.contains(&false)) {
            return false;
        }
        let free = (first..=last).filter(|&line| claimed.get(line as usize) != Some(&true));
        let free: u32 = free
            .map(|line| corpus.sketch(run).code_lines(line, line))
            .sum();
        free * 2 > corpus.code_lines(run)
    }

    /// The copies that are still news, with one of the others to compare them to.
    fn remainder(
        &self,
        corpus: &Corpus,
        repeat: &[Run],
        is_wanted: impl Fn(Run) -> bool,
    ) -> Option<Repeat> {
        let is_news = |&&run: &&Run| self.is_mostly_free(corpus, run);
        let (mut copies, known): (Repeat, Repeat) = repeat.iter().partition(is_news);
        copies.extend(known.iter().find(|&&run| is_wanted(run)).or(known.first()));
        copies.sort_unstable();
        let copies = corpus.long_enough(copies)?;
        copies.iter().any(|&run| is_wanted(run)).then_some(copies)
    }
}
