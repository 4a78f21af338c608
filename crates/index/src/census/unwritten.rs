//! Uses and ties that no hit of the name shows.

use recut_model::Span;

use super::survey::Bound;
use super::{Judge, Unknown};
use crate::facts::{ExprId, Kind};
use crate::{Doubt, FileId, InFile};

impl Judge<'_> {
    /// Places that may depend on the name without holding it.
    pub(super) fn unwritten_uses(&self, hit_files: &[FileId]) -> Vec<(FileId, Span, Unknown)> {
        let (program, name) = (self.program, self.name);
        let mut uses = Vec::new();
        let files = self.files_with_lookups(hit_files);
        for &file in &files {
            let lookups = program.facts(file).lookups.iter();
            uses.extend(lookups.filter_map(|l| Some((file, l.span, self.judge_lookup(file, l)?))));
        }
        let mut foreign = self.foreign_values(&files);
        foreign.retain(|new| !uses.iter().any(|old| (old.0, old.1) == (new.0, new.1)));
        uses.extend(foreign);
        let escape = format!("code outside the repository gets this object, and may use `{name}`");
        let escapes = self.kin.flows.escapes.iter();
        uses.extend(
            escapes.map(|&(file, span)| (file, span, Unknown::beside("escapes", escape.clone()))),
        );
        let family = self
            .survey
            .bound
            .iter()
            .filter(|b| b.at.decl().is_some_and(|d| self.family.contains(&d)));
        for bound in family.filter(|bound| bound.meaning.doubt >= Some(Doubt::NoSuchMember)) {
            let reason = format!("code of unknown type gets this object, and may use `{name}`");
            let unknown = Unknown {
                askable: true,
                ..Unknown::beside("escapes", reason)
            };
            uses.push((bound.at.file, bound.span, unknown));
        }
        uses.extend(
            self.kin
                .opaque_bases
                .iter()
                .map(|&base| self.opaque_base(base)),
        );
        uses
    }

    fn opaque_base(&self, base: InFile<ExprId>) -> (FileId, Span, Unknown) {
        let facts = self.program.facts(base.file);
        let head = facts.head(base.id).map(|id| &facts[id]);
        let reason = format!(
            "the members of the base type {}aren't known, and one may have the old name or the new",
            head.map_or(String::new(), |head| format!("`{}` ", head.name)),
        );
        let unknown = Unknown {
            askable: true,
            ..Unknown::beside("unknown_base", reason)
        };
        let heir = || {
            facts
                .decls
                .iter()
                .find(|decl| decl.bases.contains(&base.id))
                .map(|decl| decl.span)
        };
        match head.map(|head| head.span).or_else(heir) {
            Some(span) if self.program.sources.in_repository(base.file) => {
                (base.file, span, unknown)
            }
            _ => (
                self.target.file,
                Span::at(self.program.decl(self.target).span.start),
                unknown,
            ),
        }
    }

    pub(super) fn ties_outside(&self) -> Vec<(FileId, u32)> {
        let is_tied = |bound: &&Bound| {
            let is_import = |decl| self.program.decl(decl).kind == Kind::Import;
            bound.meaning.outside
                && self.is_target(&bound.meaning.decls)
                && bound
                    .at
                    .decl()
                    .is_some_and(|decl| !is_import(decl) || bound.meaning.doubt.is_none())
        };
        let tied = self.survey.bound.iter().filter(is_tied);
        let tied = tied.map(|bound| (bound.at.file, bound.span.start));
        tied.chain(
            self.kin
                .outside
                .iter()
                .chain(&self.kin.flows.outside)
                .copied(),
        )
        .collect()
    }
}
