//! Finds every maximal run of statements that occurs more than once.
//!
//! Each statement starts a window of a few symbols, and windows with one hash make a class. A class
//! grows by one statement at a time and splits where its members differ, as in a suffix tree.

use std::ops::Range;

use rayon::prelude::*;

use crate::sketch::{FIXED, Reading, Sketch, Statement};

/// Neighbouring statements of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    pub file: u32,
    pub first: u32,
    pub last: u32,
}

/// Copies of each other, in order, none overlapping.
pub type Repeat = Vec<Run>;

pub struct Corpus<'a> {
    pub sketches: &'a [Sketch],
    pub min_lines: u32,
}

impl Corpus<'_> {
    pub fn sketch(&self, run: Run) -> &Sketch {
        &self.sketches[run.file as usize]
    }

    fn statement(&self, run: Run, index: u32) -> &Statement {
        &self.sketch(run).statements[index as usize]
    }

    pub fn lines(&self, run: Run) -> (u32, u32) {
        let (first, last) = (
            self.statement(run, run.first),
            self.statement(run, run.last),
        );
        (first.first_line, last.last_line)
    }

    pub fn code_lines(&self, run: Run) -> u32 {
        let (first, last) = self.lines(run);
        self.sketch(run).code_lines(first, last)
    }

    pub fn symbols(&self, run: Run) -> Range<usize> {
        let (first, last) = (
            self.statement(run, run.first),
            self.statement(run, run.last),
        );
        first.symbols.start as usize..last.symbols.end as usize
    }

    /// Its statements at every depth.
    pub fn statements(&self, run: Run) -> &[Statement] {
        let after = self.statement(run, run.last).after;
        &self.sketch(run).statements[run.first as usize..after as usize]
    }

    /// The copies that are long enough, if there are two. Layout may put one on fewer lines, and
    /// it counts if there is enough code that the others aren't merely spread out.
    pub fn long_enough(&self, mut copies: Repeat) -> Option<Repeat> {
        const SYMBOLS_PER_FULL_LINE: usize = 4;
        let is_long = |&run: &Run| self.code_lines(run) >= self.min_lines;
        let long = *copies.iter().find(|run| is_long(run))?;
        if self.symbols(long).len() < SYMBOLS_PER_FULL_LINE * self.min_lines as usize {
            copies.retain(is_long);
        }
        (copies.len() > 1).then_some(copies)
    }

    pub fn repeats(&self) -> Vec<Repeat> {
        let readings = [Reading::InContext, Reading::Alone].into_iter();
        let mut all: Vec<_> = readings.flat_map(|it| self.repeats_in(it)).collect();
        all.par_sort_unstable();
        all.dedup();
        all
    }

    fn repeats_in(&self, reading: Reading) -> Vec<Repeat> {
        let files = (0..self.sketches.len() as u32).into_par_iter();
        let mut windows: Vec<_> = files
            .flat_map_iter(|file| self.windows(file, reading))
            .collect();
        windows.par_sort_unstable();
        let classes = windows.par_chunk_by(|a, b| a.0 == b.0);
        let mut classes: Vec<_> = classes.filter(|class| class.len() > 1).collect();
        // In the order of the files, one class reads the memory that the last has just read.
        classes.par_sort_unstable_by_key(|class| class[0].1);
        (classes.into_par_iter())
            .flat_map_iter(|class| self.grow(class.iter().map(|it| it.1).collect(), reading))
            .collect()
    }

    /// A window is measured in symbols, so that layout has no say in where it ends.
    fn windows(&self, file: u32, reading: Reading) -> impl Iterator<Item = (u64, Run)> {
        let least = (self.min_lines as usize * 5 / 2).clamp(4, 100);
        let sketch = &self.sketches[file as usize];
        let starts = (0..).zip(&sketch.statements);
        let starts = starts.filter(|(_, it)| it.is_unit && !it.is_crowded.0);
        starts.filter_map(move |(first, _)| {
            let mut run = Run {
                file,
                first,
                last: first,
            };
            while self.symbols(run).len() < least {
                run.last = self.statement(run, run.last).next?;
            }
            Some((self.hash(run, 0, reading), run))
        })
    }

    /// Of a run's symbols from an offset on. A use before the run doesn't count as one.
    fn hash(&self, run: Run, from: usize, reading: Reading) -> u64 {
        let sketch = self.sketch(run);
        let symbols = &sketch.symbols.readings[reading as usize][self.symbols(run)];
        let mut hash = u64::from(recut_index::lexer::hash(sketch.lexicon.name.as_bytes())) + 1;
        for (offset, &symbol) in (from..).zip(&symbols[from..]) {
            let is_outside = symbol < FIXED && symbol as usize > offset;
            let symbol = if is_outside { 0 } else { symbol };
            hash = (hash.rotate_left(23) ^ u64::from(symbol)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        hash
    }

    /// The same, for runs in turn. Comparing one with the last is quicker than hashing it.
    fn hasher(&self, reading: Reading) -> impl FnMut(Run, usize) -> u64 {
        let mut last = None;
        move |run, from| {
            let sketch = self.sketch(run);
            let symbols = &sketch.symbols.readings[reading as usize][self.symbols(run)];
            let hashed = (sketch.lexicon.name, from, &symbols[from..]);
            match last {
                Some((known, hash)) if known == hashed => hash,
                _ => last.insert((hashed, self.hash(run, from, reading))).1,
            }
        }
    }

    fn grow(&self, class: Repeat, reading: Reading) -> Vec<Repeat> {
        let mut repeats = Vec::new();
        let mut classes = vec![(self.without_overlaps(class), true)];
        while let Some((class, is_new)) = classes.pop() {
            if class.len() < 2 || (is_new && self.extends_back(&class, reading)) {
                continue;
            }
            let mut hash = self.hasher(reading);
            let longer = class.iter().filter_map(|&run| {
                let last = self.statement(run, run.last).next?;
                let longer = Run { last, ..run };
                Some((hash(longer, self.symbols(run).len()), longer))
            });
            let mut longer: Vec<_> = longer.collect();
            longer.sort_unstable();
            let mut is_maximal = true;
            for part in longer.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1) {
                let part = self.without_overlaps(part.iter().map(|it| it.1).collect());
                let is_whole = part.len() == class.len();
                is_maximal &= !is_whole;
                classes.push((part, !is_whole));
            }
            if is_maximal {
                let ends_line = |run: &Run| !self.statement(*run, run.last).is_crowded.1;
                repeats.extend(self.long_enough(class.into_iter().filter(ends_line).collect()));
            }
        }
        repeats
    }

    /// Whether all are still copies with the statement before each, and so are found from there.
    fn extends_back(&self, class: &[Run], reading: Reading) -> bool {
        let earlier = |&run: &Run| {
            let first = self.statement(run, run.first).previous?;
            (!self.statement(run, first).is_crowded.0).then_some(Run { first, ..run })
        };
        let Some(earlier) = class.iter().map(earlier).collect::<Option<Repeat>>() else {
            return false;
        };
        let (model, others) = (earlier[0], &earlier[1..]);
        if others
            .iter()
            .any(|&run| self.symbols(run).len() != self.symbols(model).len())
        {
            return false;
        }
        let mut hash = self.hasher(reading);
        let models = hash(model, 0);
        others.iter().all(|&run| hash(run, 0) == models)
            && self.without_overlaps(earlier).len() == class.len()
    }

    fn without_overlaps(&self, mut class: Repeat) -> Repeat {
        class.dedup_by(|run, kept| {
            run.file == kept.file && self.lines(*run).0 <= self.lines(*kept).1
        });
        class
    }
}
