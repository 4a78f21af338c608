//! Compares what names mean before and after. The symbols on the two sides must pair off one to
//! one: two that become one are a collision, and a use that changes sides is a capture.

use recut_index::facts::{DeclId, Kind};
use recut_index::{Bound, DeclRef, Doubt, FileId, Occurrence, Program, Site, Survey};
use recut_model::{Place, Refusal, Span, Status};
use recut_refactor::{Promise, Surveyed};
use rustc_hash::FxHashMap;

use super::Shift;

/// What tells apart the occurrences that share a span.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Role {
    declares: Option<Kind>,
    is_key: bool,
}

fn role(program: &Program, at: Occurrence) -> Role {
    Role {
        declares: at.decl().map(|decl| program.decl(decl).kind),
        is_key: at.is_key(program),
    }
}

fn name_of<'s>(program: &Program<'s>, at: Occurrence) -> &'s str {
    let facts = program.facts(at.file);
    match at.site {
        Site::Decl(id) => &facts[id].name,
        Site::Ref(id) => &facts[id].name,
    }
}

/// One side's surveys, with each occurrence listed once.
struct Side<'a> {
    program: &'a Program<'a>,
    survey: Survey,
    by_file: FxHashMap<FileId, Vec<usize>>,
}

impl<'a> Side<'a> {
    fn take(program: &'a Program<'a>, names: &[Surveyed], targets: &[DeclRef]) -> Self {
        let mut survey = Survey::default();
        for (index, surveyed) in names.iter().enumerate() {
            if !names[..index].contains(surveyed) {
                survey.absorb(program.survey(
                    surveyed.home,
                    surveyed.reach,
                    &surveyed.name,
                    targets,
                ));
            }
        }
        let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, bound) in survey.bound.iter().enumerate() {
            by_file.entry(bound.at.file).or_default().push(index);
        }
        for indexes in by_file.values_mut() {
            indexes.sort_by_key(|&index| survey.bound[index].span);
        }
        Self {
            program,
            survey,
            by_file,
        }
    }

    /// The occurrences of `name` in this role that start within `span`.
    fn within(&self, file: FileId, span: Span, name: &str, wanted: Role) -> Vec<&Bound> {
        let all = self.by_file.get(&file).map_or(&[][..], Vec::as_slice);
        let first = all.partition_point(|&index| self.survey.bound[index].span.start < span.start);
        let bounds = all[first..].iter().map(|&index| &self.survey.bound[index]);
        let inside = bounds
            .take_while(|bound| bound.span.start < span.end)
            .filter(|b| !b.span.is_empty());
        inside
            .filter(|b| name_of(self.program, b.at) == name && role(self.program, b.at) == wanted)
            .collect()
    }

    fn symbol(&self, bound: &Bound) -> Option<DeclRef> {
        bound
            .meaning
            .decls
            .first()
            .map(|&decl| self.survey.symbol(decl))
    }
}

struct Comparison<'a> {
    before: Side<'a>,
    after: Side<'a>,
    shift: &'a Shift<'a>,
    promise: &'a Promise,
    /// Each symbol's counterpart on the other side.
    forward: FxHashMap<DeclRef, DeclRef>,
    backward: FxHashMap<DeclRef, DeclRef>,
}

fn counterpart_file(
    before: &Program,
    after: &Program,
    shift: &Shift,
    file: FileId,
) -> Option<FileId> {
    let host = after.sources.find(shift.path(before.path(file))?)?;
    after.sources.same_region(host, file)
}

pub fn require_same(
    before: &Program,
    after: &Program,
    shift: &Shift,
    promise: &Promise,
) -> Result<(), Refusal> {
    let moved_name = |name: &Surveyed| {
        let home = counterpart_file(before, after, shift, name.home)?;
        Some(Surveyed {
            home,
            ..name.clone()
        })
    };
    let moved_target = |&target: &DeclRef| {
        let (file, old) = (
            counterpart_file(before, after, shift, target.file)?,
            before.decl(target),
        );
        let name = promise.renamed.get(&Occurrence {
            file: target.file,
            site: Site::Decl(target.id),
        })?;
        let (facts, span) = (
            after.facts(file),
            shift.span(before.path(target.file), old.span),
        );
        let is_it = |&&id: &&DeclId| span.covers(facts[id].span) && facts[id].kind == old.kind;
        facts
            .named(name)
            .iter()
            .find(is_it)
            .map(|&id| DeclRef::new(file, id))
    };
    let names: Vec<_> = promise.names.iter().filter_map(moved_name).collect();
    let targets: Vec<_> = promise.targets.iter().filter_map(moved_target).collect();
    let mut comparison = Comparison {
        before: Side::take(before, &promise.names, &promise.targets),
        after: Side::take(after, &names, &targets),
        shift,
        promise,
        forward: FxHashMap::default(),
        backward: FxHashMap::default(),
    };
    comparison.run()
}

impl Comparison<'_> {
    fn run(&mut self) -> Result<(), Refusal> {
        let mut promised: Vec<_> = self
            .before
            .survey
            .bound
            .iter()
            .filter(|b| self.is_promised(b))
            .cloned()
            .collect();
        // Declarations go first, so that a captured use can name the one that captures it.
        let declares = |bound: &Bound| {
            bound
                .at
                .decl()
                .is_some_and(|decl| bound.meaning.decls.contains(&decl))
        };
        promised.sort_by_key(|bound| !declares(bound));
        promised.iter().try_for_each(|old| {
            let new = self.counterpart(old).cloned();
            let new = new.ok_or_else(|| {
                self.conflict(
                    old,
                    "would no longer be read as the same kind of name",
                    None,
                )
            })?;
            self.compare(old, &new)
        })
    }

    fn is_promised(&self, bound: &Bound) -> bool {
        let host = self.before.program.sources.host(bound.at.file);
        let is_rewritten = |&(file, span): &(FileId, Span)| file == host && span.covers(bound.span);
        !bound.span.is_empty()
            && !self.promise.unproven.contains(&bound.at)
            && !self.promise.rewritten.iter().any(is_rewritten)
    }

    fn new_name(&self, at: Occurrence) -> &str {
        self.promise
            .renamed
            .get(&at)
            .map_or(name_of(self.before.program, at), String::as_str)
    }

    fn counterpart(&self, old: &Bound) -> Option<&Bound> {
        let (before, at) = (self.before.program, old.at);
        let file = counterpart_file(before, self.after.program, self.shift, at.file)?;
        let span = self.shift.span(before.path(at.file), old.span);
        let alike = self
            .before
            .within(at.file, old.span, name_of(before, at), role(before, at));
        let ordinal = alike.iter().position(|bound| bound.at == at).unwrap_or(0);
        let candidates = self
            .after
            .within(file, span, self.new_name(at), role(before, at));
        candidates.get(ordinal).or(candidates.last()).copied()
    }

    fn compare(&mut self, old: &Bound, new: &Bound) -> Result<(), Refusal> {
        let is_use = old.at.reference().is_some();
        let was = self
            .before
            .symbol(old)
            .filter(|_| !is_use || old.meaning.doubt < Some(Doubt::Ambiguous));
        let Some(was) = was else {
            return self.require_nothing_gained(old, new);
        };
        let Some(is) = self.after.symbol(new) else {
            return Err(self.conflict(
                old,
                "would no longer reach its declaration",
                Some((was, "the declaration")),
            ));
        };
        if new.meaning.outside && !old.meaning.outside {
            return Err(self.conflict(
                old,
                "would override or meet a name declared outside the repository",
                None,
            ));
        }
        let other = *self.backward.entry(is).or_insert(was);
        if other != was {
            let (effect, note) = match is_use {
                true => ("would mean another symbol", "what it would mean"),
                false => (
                    "would collide with, or override, another declaration",
                    "the other declaration",
                ),
            };
            let refusal = self.conflict(old, effect, Some((other, note)));
            return Err(if is_use {
                refusal.at(self.place_of(was, "what it means now"))
            } else {
                refusal
            });
        }
        if *self.forward.entry(was).or_insert(is) != is {
            return Err(self.conflict(
                old,
                "would be parted from its declaration",
                Some((was, "the declaration")),
            ));
        }
        if is_use && new.meaning.doubt > old.meaning.doubt.max(Some(Doubt::NoSuchMember)) {
            let refusal = self.conflict(
                old,
                "could no longer be proven to mean the same",
                Some((was, "what it means now")),
            );
            return Err(Refusal {
                status: Status::Unproven,
                ..refusal
            });
        }
        Ok(())
    }

    /// A name that had no certain declaration in the repository mustn't come to have a new one.
    fn require_nothing_gained(&self, old: &Bound, new: &Bound) -> Result<(), Refusal> {
        let had: Vec<_> = old
            .meaning
            .decls
            .iter()
            .map(|&decl| self.before.survey.symbol(decl))
            .collect();
        let has = new
            .meaning
            .decls
            .iter()
            .filter_map(|&decl| self.backward.get(&self.after.survey.symbol(decl)));
        match has.copied().find(|symbol| !had.contains(symbol)) {
            Some(captor) => Err(self.conflict(
                old,
                "would mean another symbol",
                Some((captor, "what it would mean")),
            )),
            None => Ok(()),
        }
    }

    fn place_of(&self, decl: DeclRef, note: &str) -> Place {
        let program = self.before.program;
        let own = program.decl(decl);
        program.place(
            decl.file,
            own.span.start,
            format!("{note}: {} {}", program.word(decl), own.name),
        )
    }

    fn conflict(&self, old: &Bound, effect: &str, other: Option<(DeclRef, &str)>) -> Refusal {
        let program = self.before.program;
        let here = program.place(
            old.at.file,
            old.span.start,
            match old.at.site {
                Site::Decl(_) => "the declaration",
                Site::Ref(_) => "the use",
            },
        );
        let reason = format!(
            "`{}` at {}:{} {effect}",
            self.new_name(old.at),
            here.file,
            here.line.unwrap_or(1)
        );
        let refusal = Refusal::new(
            Status::Conflict,
            reason,
            "Choose another name, or rename the other symbol in the same request.",
        );
        other
            .into_iter()
            .map(|(decl, note)| self.place_of(decl, note))
            .fold(refusal.at(here), Refusal::at)
    }
}
