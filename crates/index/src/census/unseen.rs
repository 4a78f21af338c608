//! Uses of the name in files that aren't listed, or that reach it through a link.

use recut_model::Span;

use super::{Census, Class, Classifier, Hit, unparsed};
use crate::facts::{Flags, Kind, RefKind, ScopeKind, TextKind};
use crate::sources::Words;
use crate::{DeclRef, File, Program, Reach, Risk, Role, Sought, Typing, has_word, paths};

impl Program<'_> {
    /// The places that may use a declaration in files that aren't listed or can't be read, for a
    /// refactoring that finds the other uses by itself.
    pub fn unread_uses(&self, target: DeclRef) -> Vec<Hit> {
        let is_unread = |hit: &Hit| match &hit.class {
            Class::Unknown(it) => {
                matches!(it.kind, "unreadable_file" | "linked_file")
                    || !self.sources.in_repository(hit.file)
            }
            _ => false,
        };
        // The questions of a program of our own go unasked.
        let mut hits = Census::take(&Program::new(self.sources, self.answers()), target, &[]).hits;
        hits.retain(is_unread);
        hits
    }
}

impl Classifier<'_> {
    /// `hits` are those in the listed files.
    pub(super) fn unseen_uses(&self, words: &Words, hits: &[Hit]) -> Vec<Hit> {
        if self.reach == Reach::File || !self.program.sources.in_repository(self.target.file) {
            return Vec::new();
        }
        let (program, language) = (self.program, self.language);
        let is_exported = language.typing() == Typing::Dynamic
            || language.role(program, self.target) == Some(Role::Public);
        let unseen = program.unseen(&Sought {
            language: Some(language),
            words: words.spellings(),
            paths: &[],
            risk: &format!("use `{}`", self.name),
            is_public: is_exported && !program.decl(self.target).is(Flags::PRIVATE),
            place: &|path, text| self.first_use(words, path, text),
            home: program.sources.host(self.target.file),
        });
        let unseen = unseen.into_iter().map(Risk::into_hit);
        unseen.chain(self.use_through_link(hits)).collect()
    }

    /// The first hit that the file by itself doesn't explain.
    fn first_use(&self, words: &Words, path: &str, text: &str) -> Option<Span> {
        let mut spans = words.find_in(text).map(Span::from).peekable();
        let first = *spans.peek()?;
        if !self.language.claims(path) {
            let is_code = |&span: &Span| {
                !matches!(
                    unparsed::classify(self.program.sources.languages(), path, text, span),
                    Class::Prose(_)
                )
            };
            return spans.find(is_code).filter(|_| self.reach == Reach::Project);
        }
        let file = File::of_text(path, text, self.language);
        if file.problem.is_some() {
            return Some(first);
        }
        let facts = &file.facts;
        let namesakes = || facts.named(self.name).iter().map(|&id| &facts[id]);
        let is_own = namesakes().any(|it| it.kind != Kind::Import);
        let refs = facts.refs.iter().filter(|it| {
            it.name == self.name
                && match (self.reach, it.kind) {
                    (Reach::Calls, kind) => matches!(kind, RefKind::Keyword(_)),
                    (_, kind) => kind != RefKind::Name || !is_own,
                }
        });
        let overrides =
            namesakes().filter(|it| self.is_member() && facts[it.scope].kind == ScopeKind::Members);
        let strings = spans.filter(|span| {
            facts.text_at(span.start).is_some_and(|it| {
                let is_data = it.kind == TextKind::Data && !it.span.of(text).contains(' ');
                is_data || matches!(it.kind, TextKind::Key(_) | TextKind::Code)
            })
        });
        let code = refs.map(|it| it.span).chain(overrides.map(|it| it.span));
        code.chain(strings).min()
    }

    /// A link gives a file a second path, by which no import resolves to it.
    fn use_through_link(&self, hits: &[Hit]) -> Option<Hit> {
        let program = self.program;
        let is_unplaced = |hit: &&Hit| {
            let reference = hit.occurrence.and_then(|it| it.reference());
            hit.class == Class::Other
                && reference.is_some_and(|it| {
                    let mut decls = program.meaning(it).decls.into_iter();
                    decls.all(|it| program.decl(it).kind == Kind::Import)
                })
        };
        let links = program.sources.inner_links(self.language);
        links.iter().find_map(|(link, target)| {
            let mut edited = hits
                .iter()
                .filter(|it| matches!(it.class, Class::Target(_)));
            edited.find(|it| paths::is_within(program.path(it.file), target))?;
            let word = self.language.module_word(link);
            let hit = hits.iter().filter(is_unplaced).find(|hit| {
                paths::folder(program.path(hit.file)) == paths::folder(link)
                    || has_word(program.sources.text(hit.file), &word)
            })?;
            let reason = format!(
                "this may get `{}` through {link}, a link to {target}",
                self.name
            );
            Some(Risk::new(hit.file, hit.span, "linked_file", reason).into_hit())
        })
    }
}
