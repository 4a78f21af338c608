//! For changes that move code: every reference that survives, in place or in a copy, must lead to
//! the same declaration, wherever that has gone.

use recut_index::facts::{Expr, Kind, RefKind};
use recut_index::{DeclRef, Doubt, FileId, Found, Program, RefRef, Source, Typing, Value};
use recut_model::{Refusal, Span, Status};
use recut_refactor::Conserved;
use rustc_hash::FxHashMap;

use super::Shift;

/// A chain of import aliases longer than this is taken to be a cycle.
const MAX_ALIASES: usize = 32;

/// What a name leads to once every import is followed, aliases too.
#[derive(Clone, Debug, PartialEq)]
enum End {
    Decl(DeclRef),
    Module(FileId),
    Outside(String),
}

/// `None` where it can't be told.
fn ends(program: &Program, found: &Found, depth: usize) -> Option<Vec<End>> {
    let of_value = |value: &Value| match value {
        Value::Module(module) => Some(End::Module(module.scopes.first()?.file)),
        Value::Outside(outside) => Some(End::Outside(outside.name.to_string())),
        Value::Type(decl) | Value::Function { decl, .. } | Value::Instance(decl, _) => {
            Some(End::Decl(*decl))
        }
        _ => None,
    };
    (found.doubt < Some(Doubt::NoSuchMember) && found.exists() && depth < MAX_ALIASES)
        .then_some(())?;
    let mut all: Vec<_> = found.values.values().iter().filter_map(of_value).collect();
    for &(decl, _) in &found.decls {
        let own = program.decl(decl);
        match &program.facts(decl.file)[own.value] {
            _ if !program.sources.in_repository(decl.file) => {
                all.push(End::Outside(own.name.to_string()))
            }
            Expr::Ref(origin) if own.kind == Kind::Import => {
                all.extend(ends(program, &program.find(decl.with(*origin)), depth + 1)?)
            }
            value if own.kind == Kind::Import || matches!(value, Expr::Module(_)) => {
                let values = program.type_of_decl(decl);
                all.extend(
                    values
                        .values()
                        .iter()
                        .map(of_value)
                        .collect::<Option<Vec<_>>>()?,
                );
            }
            _ => all.push(End::Decl(decl)),
        }
    }
    Some(all).filter(|all| !all.is_empty())
}

struct Comparison<'a> {
    before: &'a Program<'a>,
    after: &'a Program<'a>,
    shift: &'a Shift<'a>,
    conserved: &'a Conserved,
    /// By the file that it was copied from: each copied span, and where it starts afterwards.
    copies: FxHashMap<FileId, Vec<(Span, FileId, u32)>>,
}

pub fn require_same(
    before: &Program,
    after: &Program,
    shift: &Shift,
    conserved: &Conserved,
) -> Result<(), Refusal> {
    let mut comparison = Comparison {
        before,
        after,
        shift,
        conserved,
        copies: FxHashMap::default(),
    };
    let mut written = Vec::new();
    for landed in &conserved.landed {
        match (after.sources.find(&landed.path), landed.source) {
            (Some(file), Source::Copied(from, start)) => {
                let copy = (
                    Span::new(start, start + landed.span.len()),
                    file,
                    landed.span.start,
                );
                comparison.copies.entry(from).or_default().push(copy);
            }
            (Some(file), Source::Names(decl)) => written.push((file, landed.span, decl)),
            _ => {}
        }
    }
    let mut files: Vec<_> = conserved
        .watched
        .iter()
        .chain(comparison.copies.keys())
        .copied()
        .collect();
    files.sort();
    files.dedup();
    let mut starts = FxHashMap::default();
    for file in files {
        for id in before.facts(file).ref_ids() {
            comparison.check_reference(RefRef::new(file, id), &mut starts)?;
        }
    }
    written
        .into_iter()
        .try_for_each(|(file, span, decl)| comparison.check_written(file, span, decl))
}

/// For each file afterwards, its references by where they start.
type Starts = FxHashMap<FileId, FxHashMap<u32, Vec<RefRef>>>;

impl Comparison<'_> {
    /// Where a name is afterwards: in place unless it was edited, and in each copy of it.
    fn images(&self, file: FileId, span: Span) -> Vec<(FileId, u32)> {
        let path = self.before.path(file);
        let in_place = self
            .shift
            .path(path)
            .and_then(|path| self.after.sources.find(path));
        let in_place = in_place.zip(self.shift.untouched(path, span));
        let copies = self
            .copies
            .get(&file)
            .into_iter()
            .flatten()
            .filter(|(copied, ..)| copied.covers(span));
        copies
            .map(|&(copied, to, start)| (to, start + span.start - copied.start))
            .chain(in_place)
            .collect()
    }

    fn is_same(&self, was: &End, is: &End) -> bool {
        match (was, is) {
            (End::Decl(was), _) if self.conserved.redirected.get(was) == Some(&None) => true,
            (End::Decl(was), End::Decl(is)) => {
                let was = self
                    .conserved
                    .redirected
                    .get(was)
                    .copied()
                    .flatten()
                    .unwrap_or(*was);
                let (old, new) = (self.before.decl(was), self.after.decl(*is));
                let images = self.images(was.file, old.span);
                // A declaration that was written anew is known by its name, where its text was.
                let is_rewritten = || {
                    let path = self.before.path(was.file);
                    self.shift.path(path) == Some(self.after.path(is.file))
                        && old.name == new.name
                        && self.shift.span(path, old.span).covers(new.span)
                };
                // A type with no name is the same wherever it is written out.
                let shape = |program: &Program, member: DeclRef| {
                    let owner = program.decl(program.owner(member)?);
                    (owner.kind == Kind::Shape)
                        .then(|| owner.extent.of(&program.file(member.file).text).to_owned())
                };
                let is_twin = || {
                    old.name == new.name
                        && shape(self.before, was)
                            .is_some_and(|it| shape(self.after, *is) == Some(it))
                };
                images.contains(&(is.file, new.span.start)) || is_rewritten() || is_twin()
            }
            // The members that are taken from it are compared too, which is the stricter test.
            (End::Module(_), End::Module(_)) => true,
            (was, is) => was == is,
        }
    }

    fn check_reference(&self, old: RefRef, starts: &mut Starts) -> Result<(), Refusal> {
        let own = self.before.reference(old);
        let images = self.images(old.file, own.span);
        // Where members are found at run time, an object has the same ones wherever its use is.
        let is_late_bound = || {
            self.before.language(old.file).typing() == Typing::Dynamic
                && matches!(own.kind, RefKind::Member(_))
                && !self.is_resolved_statically(old)
        };
        if images.is_empty() || own.span.is_empty() || is_late_bound() {
            return Ok(());
        }
        let found = self.before.find(old);
        // A function's own import can become a parameter, like any of its variables.
        let is_rewritten =
            |(decl, _): &(DeclRef, _)| self.conserved.redirected.get(decl) == Some(&None);
        let is_redeclared = found.decls.iter().any(is_rewritten);
        let Some(was) = ends(self.before, &found, 0) else {
            return Ok(());
        };
        for (file, start) in images {
            let by_start = starts.entry(file).or_insert_with(|| {
                let mut by_start: FxHashMap<_, Vec<_>> = FxHashMap::default();
                let facts = self.after.facts(file);
                facts.ref_ids().for_each(|id| {
                    by_start
                        .entry(facts[id].span.start)
                        .or_default()
                        .push(RefRef::new(file, id))
                });
                by_start
            });
            let there = by_start.get(&start).map_or(&[][..], Vec::as_slice);
            let same_kind = |new: &&RefRef| {
                std::mem::discriminant(&self.after.reference(**new).kind)
                    == std::mem::discriminant(&own.kind)
            };
            // Where no reference is left, the name has become a declaration.
            let Some(&new) = there
                .iter()
                .find(same_kind)
                .or(there.first().filter(|_| there.len() == 1))
            else {
                continue;
            };
            let holds = match ends(self.after, &self.after.find(new), 0) {
                _ if is_redeclared => {
                    own.kind != RefKind::Name || !self.after.find(new).decls.is_empty()
                }
                // A library's member may be known by its type in one place, and by a path in the other.
                Some(is)
                    if !self.is_resolved_statically(old)
                        && is
                            .iter()
                            .chain(&was)
                            .all(|it| matches!(it, End::Outside(_))) =>
                {
                    true
                }
                Some(is) => is
                    .iter()
                    .any(|is| was.iter().any(|was| self.is_same(was, is))),
                // Less may be known of an object that has become a parameter, and it is the same object.
                None => !self.is_resolved_statically(old),
            };
            if !holds {
                return Err(self.refusal(old, &was));
            }
        }
        Ok(())
    }

    fn is_resolved_statically(&self, reference: RefRef) -> bool {
        match self.before.reference(reference).kind {
            RefKind::Name => true,
            RefKind::Member(of) => self
                .before
                .eval(reference.file, of)
                .any(|v| matches!(v, Value::Module(_))),
            RefKind::Keyword(_) | RefKind::Custom(_) => false,
        }
    }

    fn check_written(&self, file: FileId, span: Span, decl: DeclRef) -> Result<(), Refusal> {
        let facts = self.after.facts(file);
        let last_word = facts
            .ref_ids()
            .filter(|&id| facts[id].span.end == span.end && span.covers(facts[id].span));
        let is =
            last_word.filter_map(|id| ends(self.after, &self.after.find(RefRef::new(file, id)), 0));
        let was = ends(self.before, &Found::of([decl]), 0).unwrap_or_default();
        if was.is_empty()
            || is
                .flatten()
                .any(|is| was.iter().any(|was| self.is_same(was, &is)))
        {
            return Ok(());
        }
        let own = self.before.decl(decl);
        let reason = format!(
            "in {}, `{}` wouldn't mean the {} `{}`",
            self.after.path(file),
            span.of(&self.after.file(file).text),
            own.kind.word(),
            own.name
        );
        let place = self
            .before
            .place(decl.file, own.span.start, "the declaration");
        Err(Refusal::new(
            Status::Conflict,
            reason,
            "Rename whatever has that name there, then try again.",
        )
        .at(place))
    }

    fn refusal(&self, reference: RefRef, was: &[End]) -> Refusal {
        let own = self.before.reference(reference);
        let here = self.before.place(reference.file, own.span.start, "the use");
        let reason = format!(
            "`{}` at {}:{} would no longer mean what it does",
            own.name,
            here.file,
            here.line.unwrap_or(1)
        );
        let refusal = Refusal::new(
            Status::Conflict,
            reason,
            "Rename whatever would take its place, then try again.",
        )
        .at(here);
        match was.first() {
            Some(End::Decl(decl)) => refusal.at(self.before.place(
                decl.file,
                self.before.decl(*decl).span.start,
                "what it means now",
            )),
            _ => refusal,
        }
    }
}
