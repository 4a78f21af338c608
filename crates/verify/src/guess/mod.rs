//! Which refactorings a diff looks like. Nothing here needs to be right.

mod files;
mod names;
mod parameters;
mod statements;
mod symbols;

use recut_index::facts::implicit;
use recut_index::shape::Shape;
use recut_index::{DeclRef, Program};
use recut_model::Span;

use crate::align::{Difference, differences};
use crate::replay::Replay;
use crate::similarity::Metric;
use crate::tree::View;
pub use files::likely_moves;
use recut_refactor::{Lines, Refactoring};

/// Steps of which at most one was made.
pub struct Guess {
    /// What it would be, in words that don't change when lines shift: "renaming `a` to `b`".
    pub about: String,
    /// The file that it starts from.
    pub path: String,
    /// Best first.
    pub steps: Vec<Refactoring>,
    /// It only fits a function that an earlier step made to the way that the diff writes it.
    pub is_adjustment: bool,
    /// The function of the working tree that its steps inline there, which explains the
    /// extraction that made it. Every other guess is replayed on the base.
    pub extracted: Option<String>,
}

impl Guess {
    fn new(about: String, path: &str, steps: Vec<Refactoring>) -> Self {
        Self {
            about,
            path: path.to_owned(),
            steps,
            is_adjustment: false,
            extracted: None,
        }
    }
}

/// What still differs between the two trees.
pub struct Scene<'a> {
    replay: &'a Replay,
    /// The old and the likely new path of files that are gone.
    moves: Vec<(String, String)>,
    /// A source file before and after. Either may be missing.
    files: Vec<(Option<View<'a>>, Option<View<'a>>)>,
}

/// A file that is in both trees.
struct Pair<'a> {
    old: &'a View<'a>,
    new: &'a View<'a>,
    differences: Vec<Difference<'a>>,
}

impl<'a> Scene<'a> {
    pub fn new(
        replay: &'a Replay,
        before: &'a Program<'a>,
        after: &'a Program<'a>,
        metric: &Metric,
    ) -> Self {
        let moves = files::likely_moves(replay, metric);
        let is_source = |path: &&String| !moves.iter().any(|(_, to)| to == *path);
        let views = |path: &String| {
            let moved = moves.iter().find(|(from, _)| from == path);
            let new_path = moved.map_or(path, |(_, to)| to);
            (
                replay.old.view(before, path),
                replay.new.view(after, new_path),
            )
        };
        let files = replay.unequal.iter().filter(is_source).map(views).collect();
        Self {
            replay,
            moves,
            files,
        }
    }

    /// Whether the declaration is, or is inside, a function that a step made.
    fn is_fresh(&self, program: &Program, decl: DeclRef) -> bool {
        let name = crate::tree::qualified(program, decl);
        name.split('.').any(|it| self.replay.fresh.contains(it))
    }
}

/// In the order to try them: what changes the most text first, so that the rest shows clearly.
pub fn guesses(scene: &Scene) -> Vec<Guess> {
    let pairs = scene.files.iter().filter_map(|(old, new)| {
        let (old, new) = old.as_ref().zip(new.as_ref())?;
        let differences = differences(&old.shape, &new.shape);
        Some(Pair {
            old,
            new,
            differences,
        })
    });
    let pairs: Vec<_> = pairs.collect();
    let turnover = symbols::Turnover::of(scene);
    let mut all = files::moves(scene);
    all.extend(turnover.moves());
    all.extend(pairs.iter().flat_map(|it| parameters::changes(scene, it)));
    all.extend(names::renames(scene, &pairs));
    all.extend(turnover.merges(&pairs));
    all.extend(statements::extractions(&turnover, &pairs));
    all.extend(turnover.removals());
    all.extend(pairs.iter().flat_map(statements::dead_branches));
    all.extend(pairs.iter().flat_map(statements::inlined_variables));
    all.extend(turnover.unextractions());
    all.extend(pairs.iter().filter_map(unused_imports));
    all
}

fn unused_imports(pair: &Pair) -> Option<Guess> {
    let (path, outline) = (pair.old.path(), pair.old.program.top_level(pair.old.file));
    let is_changed = |it: &recut_index::linking::Entry| pair.touches(it.span);
    outline.entries.iter().any(is_changed).then(|| {
        let about = format!("removing unused imports from {path}");
        Guess::new(
            about,
            path,
            vec![Refactoring::OrganizeImports { file: path.into() }],
        )
    })
}

impl Pair<'_> {
    /// Whether this part of the old file lost or gained anything.
    fn touches(&self, span: Span) -> bool {
        self.differences.iter().any(|it| match it.old {
            Some(old) => old.span.start < span.end && span.start < old.span.end,
            None => span.covers(it.old_parent.span),
        })
    }
}

/// The id by which an operation finds a declaration.
fn symbol(program: &Program, decl: DeclRef) -> String {
    let id = program.symbol_id(decl);
    match program.decl(decl).name == implicit::CONSTRUCT {
        true => id.replace(implicit::CONSTRUCT, "constructor"),
        false => id,
    }
}

fn lines(view: &View, span: Span) -> Lines {
    Lines {
        file: view.path().to_owned(),
        start_line: view.line(span.start),
        end_line: view.line(span.end.saturating_sub(1).max(span.start)),
    }
}

fn tokens_in(shape: &Shape, span: Span) -> Vec<&Shape> {
    let around = shape.path_to(span).pop().unwrap_or(shape);
    around.tokens().filter(|it| span.covers(it.span)).collect()
}
