//! Places that depend on a name without holding it: lookups, escapes and unknown base types.

use recut_model::Span;

use super::survey::Bound;
use super::{Class, Classifier, Unknown, unparsed};
use crate::facts::{ExprId, Kind};
use crate::{Doubt, FileId, Hit, InFile, Reach, contains_any, word_offsets};

impl Classifier<'_> {
    /// Places that may depend on the name without holding it.
    pub(super) fn unwritten_uses(&self, hit_files: &[FileId]) -> Vec<Hit> {
        let (program, name) = (self.program, self.name);
        let mut uses: Vec<Hit> = Vec::new();
        let files = self.files_with_lookups(hit_files);
        for &file in &files {
            let lookups = program.facts(file).lookups.iter();
            uses.extend(
                lookups.filter_map(|l| {
                    Some(Hit::unknown(file, l.span, self.classify_lookup(file, l)?))
                }),
            );
        }
        let mut foreign = self.foreign_values(&files);
        foreign.retain(|new| {
            !uses
                .iter()
                .any(|old| (old.file, old.span) == (new.file, new.span))
        });
        uses.extend(foreign);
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
            uses.push(Hit::unknown(bound.at.file, bound.span, unknown));
        }
        uses.extend(
            self.related
                .opaque_bases
                .iter()
                .map(|&base| self.opaque_base(base)),
        );
        uses.extend(self.keywords_in_unparsed_files());
        uses
    }

    /// A notebook or a template may call the function, and give the parameter by its name.
    fn keywords_in_unparsed_files(&self) -> Vec<Hit> {
        let program = self.program;
        let function = program
            .owner(self.target)
            .filter(|_| self.reach == Reach::Calls);
        let callees = function
            .into_iter()
            .flat_map(|it| [Some(it), program.owner(it)]);
        let calls: Vec<_> = (callees
            .flatten()
            .map(|it| format!("{}(", program.decl(it).name)))
        .collect();
        if calls.is_empty() {
            return Vec::new();
        }
        let mut files: Vec<_> = program.sources.ids().collect();
        files.retain(|&it| program.sources.language(it).is_none());
        let keyword = format!("{}=", self.name);
        let has_keyword = |text: &str, keyword: &str| contains_any(text, &[keyword]);
        let mut uses = Vec::new();
        for file in program
            .sources
            .search_among_for(&files, None, keyword.as_str(), has_keyword)
        {
            let text = program.sources.text(file);
            for at in word_offsets(text, self.name).filter(|&at| text[at..].starts_with(&keyword)) {
                let span = Span::from(at..at + self.name.len());
                let call = calls
                    .iter()
                    .filter_map(|it| text[..at].rfind(it.as_str()))
                    .max();
                let is_open = |start: usize| {
                    text[start..at].matches('(').count() > text[start..at].matches(')').count()
                };
                if call.is_some_and(is_open)
                    && let Class::Unknown(unknown) = unparsed::classify(
                        program.sources.languages(),
                        program.path(file),
                        text,
                        span,
                    )
                {
                    uses.push(Hit::unknown(file, span, unknown));
                }
            }
        }
        uses
    }

    fn opaque_base(&self, base: InFile<ExprId>) -> Hit {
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
        let span = head.map(|head| head.span).or_else(heir);
        let own = Span::at(self.program.decl(self.target).span.start);
        match span.filter(|_| self.program.sources.in_repository(base.file)) {
            Some(span) => Hit::unknown(base.file, span, unknown),
            None => Hit::unknown(self.target.file, own, unknown),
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
            self.related
                .outside
                .iter()
                .chain(&self.related.flows.outside)
                .copied(),
        )
        .collect()
    }
}
