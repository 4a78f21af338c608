//! The refactor detector: code that is copied, and files and functions that are too long.

mod choice;
mod hint;
mod repeats;
mod worth;

use recut_languages::is_test_path;
use std::cmp::Reverse;

use rayon::prelude::*;
use recut_index::{FileId, Program, Sources, Unreadable};
use recut_model::{Refusal, Status};

use crate::axis::{Axis, Globs, is_generated};
use crate::report::Notes;
use crate::settings::Settings;
use crate::sketch::{Sketch, lexicon_of};
use crate::{Cap, Error, Report, Request};
pub use hint::{Hint, HintKind, Hints, Location};
use repeats::{Corpus, Run};
pub use worth::Differences;

const MAX_HINTS: &str = "REFACTOR_MAX_HINTS";
/// Tests repeat themselves on purpose, and are changed less safely than what they guard.
const WEIGHT_OF_TESTS: f64 = 0.1;
const HINTS_WITH_EXCERPTS: usize = 50;

struct Options {
    globs: Globs,
    min_lines: u32,
    file_lines: u32,
    function_lines: u32,
    max_hints: u32,
}

impl Options {
    fn read(sources: &Sources, request: &Request) -> Result<Self, Error> {
        let file = Settings::read(sources)?.refactor;
        let positive = |name: &str, set: Option<u32>, default| match request.number(name)?.or(set) {
            Some(0) => Err(Error::new(format!("{name} is 0. Make it 1 or more."))),
            number => Ok(number.unwrap_or(default)),
        };
        let globs = request.list("REFACTOR_SCAN_GLOBS").or(file.scan_globs);
        Ok(Self {
            globs: Globs::new("REFACTOR_SCAN_GLOBS", &globs.unwrap_or_default())?,
            min_lines: positive("REFACTOR_DUP_MIN_LINES", file.dup_min_lines, 8)?,
            file_lines: positive(
                "REFACTOR_OVERSIZED_FILE_LINES",
                file.oversized_file_lines,
                400,
            )?,
            function_lines: positive(
                "REFACTOR_OVERSIZED_FUNCTION_LINES",
                file.oversized_function_lines,
                80,
            )?,
            max_hints: request.number(MAX_HINTS)?.or(file.max_hints).unwrap_or(20),
        })
    }
}

/// The hints of both kinds that the request's scope keeps.
pub fn refactor_hints(sources: &Sources, request: &Request) -> Result<Report<Hints>, Error> {
    let mut notes = Notes::default();
    let options = Options::read(sources, request)?;
    let axis = Axis::open(sources, request, &mut notes)?;
    let (scan, is_kept) = (Scan::of(&axis, &options, &mut notes), axis.cursor());
    let mut duplicates = scan.duplicates(&options, |path, _| is_kept(path));
    let mut oversized = scan.oversized(&options, &is_kept);
    let (limit, total) = (
        options.max_hints as usize,
        duplicates.len() + oversized.len(),
    );
    if limit > 0 && total > limit {
        // Each kind has half, and the room that the other doesn't need.
        duplicates.truncate(limit - oversized.len().min(limit / 2));
        oversized.truncate(limit - duplicates.len());
        notes.hit(Cap {
            field: "hints",
            variable: MAX_HINTS,
            limit,
            total: Some(total),
        });
    }
    duplicates.extend(oversized);
    Ok(notes.report(
        request,
        duplicates.is_empty(),
        scan.hints(&axis, duplicates),
    ))
}

/// The clones that have a copy in a file, under a folder or on the lines of a symbol. With no
/// target, all of them.
pub fn find_duplicates(
    program: &Program,
    request: &Request,
    target: Option<&str>,
) -> Result<Report<Hints>, Refusal> {
    let (place, (first, last)) = match target {
        Some(target) => locate(program, target)?,
        None => (String::new(), EVERY_LINE),
    };
    let mut notes = Notes::default();
    let options = Options::read(program.sources, request)?;
    let axis = Axis::open(program.sources, request, &mut notes)?;
    let (scan, is_kept) = (Scan::of(&axis, &options, &mut notes), axis.cursor());
    let is_there = |path: &str| recut_index::paths::is_within(path, &place);
    if !place.is_empty() && !scan.files.iter().any(|&id| is_there(scan.sources.path(id))) {
        notes.warn(format!(
            "{place} wasn't searched: it is vendored, generated, outside the globs, \
             or in no language that recut reads."
        ));
    }
    let mut hints = scan.duplicates(&options, |path, (start, end)| {
        is_there(path) && start <= last && first <= end && is_kept(path)
    });
    notes.cap(&mut hints, "hints", MAX_HINTS, options.max_hints);
    Ok(notes.report(request, hints.is_empty(), scan.hints(&axis, hints)))
}

const EVERY_LINE: (u32, u32) = (1, u32::MAX);

fn locate(program: &Program, target: &str) -> Result<(String, (u32, u32)), Refusal> {
    let path = match target.trim_start_matches("./").trim_end_matches('/') {
        "." => "",
        path => path,
    };
    if program.sources.find(path).is_some() || program.sources.under(path).next().is_some() {
        return Ok((path.to_owned(), EVERY_LINE));
    }
    if target.contains('/') && !target.contains(['#', ':']) {
        return Err(Refusal::new(
            Status::NotFound,
            format!("there is no file or folder {target}"),
            "Give a path from the repository's root, or a symbol.",
        ));
    }
    let decl = program.locate(target)?;
    let (file, extent) = (program.file(decl.file), program.decl(decl).extent);
    let lines = (file.line(extent.start), file.line(extent.end));
    Ok((program.path(decl.file).to_owned(), lines))
}

/// The universe's code files, each with its sketch.
struct Scan<'a> {
    sources: &'a Sources,
    files: Vec<FileId>,
    sketches: Vec<Sketch>,
}

impl<'a> Scan<'a> {
    fn of(axis: &'a Axis, options: &Options, notes: &mut Notes) -> Self {
        let sources = axis.sources();
        let read = |id| {
            let lexicon = lexicon_of(sources, id)?;
            match sources.problem(id) {
                Some(Unreadable::Linked) => None,
                Some(problem @ (Unreadable::TooLarge | Unreadable::Io(_))) => Some(Err(format!(
                    "{} wasn't searched: {problem}.",
                    sources.path(id)
                ))),
                _ if is_generated(sources.text(id)) => None,
                _ => Some(Ok((id, Sketch::of(sources.text(id), lexicon)))),
            }
        };
        let universe = axis.universe(&options.globs).into_par_iter();
        let (mut files, mut sketches) = (Vec::new(), Vec::new());
        for outcome in universe.filter_map(read).collect::<Vec<_>>() {
            match outcome {
                Ok((id, sketch)) => {
                    files.push(id);
                    sketches.push(sketch);
                }
                Err(warning) => notes.warn(warning),
            }
        }
        if files.is_empty() {
            notes.warn("no source file was searched. Check REFACTOR_SCAN_GLOBS, if it is set.");
        }
        Self {
            sources,
            files,
            sketches,
        }
    }

    fn path(&self, run: Run) -> &str {
        self.sources.path(self.files[run.file as usize])
    }

    /// Best first. `is_wanted` takes a copy's path and lines.
    fn duplicates(
        &self,
        options: &Options,
        is_wanted: impl Fn(&str, (u32, u32)) -> bool + Sync,
    ) -> Vec<Hint> {
        let corpus = Corpus {
            sketches: &self.sketches,
            min_lines: options.min_lines,
        };
        let is_wanted = |run| is_wanted(self.path(run), corpus.lines(run));
        let is_candidate = |copies: &Vec<Run>| {
            copies.iter().any(|&run| is_wanted(run))
                && !worth::is_inert(&corpus, copies[0])
                && !worth::are_rows(&corpus, copies)
        };
        let repeats = corpus.repeats().into_par_iter().filter(is_candidate);
        let chosen = choice::choose(&corpus, repeats.collect(), is_wanted).into_par_iter();
        let ranked = chosen.map(|mut copies| {
            copies.sort_by_key(|&run| !is_wanted(run));
            self.duplicate(&corpus, &copies)
        });
        best_first(ranked.collect())
    }

    fn duplicate(&self, corpus: &Corpus, copies: &[Run]) -> (f64, Hint) {
        let location = |&run: &Run| Location {
            file: self.path(run).to_owned(),
            start_line: corpus.lines(run).0,
            end_line: corpus.lines(run).1,
        };
        let locations: Vec<_> = copies.iter().map(location).collect();
        let differences = worth::differences(corpus, copies);
        let mut weights: Vec<_> = locations.iter().map(|it| weight(&it.file)).collect();
        // One copy stays.
        weights.sort_by(f64::total_cmp);
        weights.pop();
        let saving = worth::saving(corpus, copies, differences) * weights.iter().sum::<f64>();
        let (first, second) = (&locations[0], &locations[1]);
        let hint = Hint {
            kind: HintKind::DuplicationBlock,
            path: first.file.clone(),
            detail: format!(
                "lines {}-{} duplicate {second}",
                first.start_line, first.end_line
            ),
            lines: corpus.code_lines(copies[0]),
            saving: saving.ceil() as u32,
            function: None,
            differences: Some(differences),
            excerpts: Vec::new(),
            locations,
        };
        (saving, hint)
    }

    fn oversized(&self, options: &Options, is_kept: impl Fn(&str) -> bool) -> Vec<Hint> {
        let mut ranked = Vec::new();
        for (&id, sketch) in self.files.iter().zip(&self.sketches) {
            let (path, text) = (self.sources.path(id), self.sources.text(id));
            if !is_kept(path) {
                continue;
            }
            let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
            let file = (
                None,
                1,
                breaks + u32::from(!text.ends_with('\n')),
                options.file_lines,
            );
            let functions = sketch.functions.iter().map(|function| {
                let (first, last) = (function.first_line, function.last_line);
                (Some(&function.name), first, last, options.function_lines)
            });
            for (function, start_line, end_line, limit) in functions.chain([file]) {
                let lines = end_line + 1 - start_line;
                if lines <= limit {
                    continue;
                }
                let saving = f64::from(lines - limit) * weight(path);
                let unit = function.map_or("file".to_owned(), |name| format!("function {name}"));
                let hint = Hint {
                    kind: HintKind::OversizedUnit,
                    path: path.to_owned(),
                    detail: format!("{unit} lines={lines}"),
                    lines,
                    locations: vec![Location {
                        file: path.to_owned(),
                        start_line,
                        end_line,
                    }],
                    saving: saving.ceil() as u32,
                    function: function.cloned(),
                    differences: None,
                    excerpts: Vec::new(),
                };
                ranked.push((saving, hint));
            }
        }
        // A file is always longer than its functions, so the two take turns.
        let (mut turns, mut hints) = ([0, 0], best_first(ranked));
        let turn = |hint: &Hint| {
            let count = &mut turns[usize::from(hint.function.is_some())];
            *count += 1;
            (*count, Reverse(hint.saving))
        };
        hints.sort_by_cached_key(turn);
        hints
    }

    fn hints(&self, axis: &Axis, mut hints: Vec<Hint>) -> Hints {
        hints.sort_by_key(|hint| (hint.kind == HintKind::OversizedUnit, Reverse(hint.saving)));
        let excerpt = |at: &Location| {
            let text = self.sources.find(&at.file).map(|id| self.sources.text(id));
            let lines = text.unwrap_or_default().lines().take(at.end_line as usize);
            lines
                .skip(at.start_line as usize - 1)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let duplicates = hints
            .iter_mut()
            .filter(|it| it.kind == HintKind::DuplicationBlock);
        for hint in duplicates.take(HINTS_WITH_EXCERPTS) {
            hint.excerpts = hint.locations.iter().take(2).map(excerpt).collect();
        }
        Hints {
            commit_range: axis.label(),
            files_scanned: self.files.len(),
            hints,
        }
    }
}

fn weight(path: &str) -> f64 {
    if is_test_path(path) {
        WEIGHT_OF_TESTS
    } else {
        1.0
    }
}

fn best_first(mut ranked: Vec<(f64, Hint)>) -> Vec<Hint> {
    ranked.sort_by(|(a, one), (b, other)| {
        b.total_cmp(a)
            .then_with(|| one.locations.cmp(&other.locations))
    });
    ranked.into_iter().map(|(_, hint)| hint).collect()
}
