//! Names as libraries spell them: inside the strings that they are given, and as parts of the names
//! that they derive, such as `writer__surname`, `book_set`, `findByTitle` and `page-size`.

use recut_model::Span;

use super::handovers::{self, Subject};
use super::{Class, Classifier, Hit, Unknown, unparsed};
use crate::facts::{Kind, RefKind, TextKind};
use crate::libraries::{Api, Reads};
use crate::{DeclRef, FileId, Reach, RefRef, Risk, Typing, is_word_char};

/// The lower-case words of a name in any style.
fn words(name: &str) -> Vec<String> {
    let mut all = Vec::new();
    for part in name.split(['_', '-']).filter(|it| !it.is_empty()) {
        let mut start = 0;
        for (at, letter) in part.char_indices().skip(1) {
            if letter.is_uppercase() && !part[..at].ends_with(char::is_uppercase) {
                all.push(part[start..at].to_lowercase());
                start = at;
            }
        }
        all.push(part[start..].to_lowercase());
    }
    all
}

/// Whether a string is words for people, with no sign of a template, a query or a path.
fn is_sentence(text: &str) -> bool {
    let is_joined = |(at, _): (usize, _)| {
        text[..at].ends_with(is_word_char) && text[at + 1..].starts_with(is_word_char)
    };
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_query = ["select", "from", "update", "delete"]
        .iter()
        .any(|it| first == *it || first == it.to_uppercase());
    text.split_whitespace().nth(2).is_some()
        && !is_query
        && !text.contains(['{', '<', '=', '[', '#', '$', '|'])
        && !text.match_indices(['.', '_']).any(is_joined)
}

/// The stretches of word characters and hyphens that hold `word`, in any case.
fn tokens_with<'a>(text: &'a str, word: &str) -> Vec<(Span, &'a str)> {
    let is_part = |it: char| is_word_char(it) || it == '-';
    let lower = text.to_ascii_lowercase();
    let around = |(at, _): (usize, _)| {
        let start = text[..at].trim_end_matches(is_part).len();
        let start = at - text[start..at].trim_start_matches('-').len();
        let end = text.len() - text[at..].trim_start_matches(is_part).len();
        (Span::from(start..end), &text[start..end])
    };
    let mut all: Vec<_> = lower.match_indices(word).map(around).collect();
    all.dedup();
    all
}

impl Classifier<'_> {
    /// Adds the hand-overs of the target, and doubts the strings and names that libraries may tie to it.
    pub(super) fn doubt_libraries(&self, hits: &mut Vec<Hit>) {
        if self.language.descriptor().readable.is_empty() {
            return;
        }
        let is_use = |it: &&Hit| {
            it.occurrence.is_some_and(|at| at.reference().is_some())
                && matches!(it.class, Class::Target(_))
        };
        let users: Vec<_> = hits.iter().filter(is_use).map(|it| it.file).collect();
        let subject = Subject::of_name(self.program, self.family, !users.is_empty());
        let what = format!("`{}` by its name", self.name);
        let mut found =
            handovers::unknowns(self.program, self.target.file, &subject, &what, &users);
        let is_exposed = !found.is_empty();
        for hit in hits
            .iter_mut()
            .filter(|it| it.class == Class::Prose("string"))
        {
            if let Some(unknown) = self.in_library_string(hit, is_exposed) {
                hit.class = Class::Unknown(unknown);
            }
        }
        found.extend(self.derived_names(is_exposed));
        // A base whose members are unknown is reported already.
        let is_reported = |file, span| {
            let mut unknowns = hits
                .iter()
                .filter(|it| matches!(it.class, Class::Unknown(_)));
            unknowns.any(|it| (it.file, it.span) == (file, span))
        };
        found.retain(|it| !is_reported(it.file, it.span));
        hits.extend(found);
    }

    fn in_library_string(&self, hit: &Hit, is_exposed: bool) -> Option<Unknown> {
        let source = self.program.file(hit.file);
        let text = source.facts.text_at(hit.span.start)?.span.of(&source.text);
        let (before, after) = source.text.split_at(hit.span.start as usize);
        let after = after.get((hit.span.end - hit.span.start) as usize..)?;
        let is_template = text.contains("{{") || text.contains("{%");
        let is_other_word = after.starts_with(['-', '/']) || before.ends_with('/');
        let may_be_meant = match self.program.decl(self.target).kind {
            // As in `<int:page>`, `{page}` or `#page`. Any other `page` is some other function's.
            Kind::Parameter if !self.is_member() => {
                is_exposed && before.ends_with(['<', ':', '{', '#'])
            }
            _ if is_exposed => !is_other_word || is_template,
            // A member may reach a library on a value whose type isn't known.
            _ => {
                self.reach == Reach::Project
                    && (is_template || (self.is_member() && !is_other_word))
            }
        };
        may_be_meant.then_some(())?;
        let api = self.reader_of_string(hit.file, hit.span)?;
        let reason = format!(
            "`{}` gets this string, and may look `{}` up by it",
            api.label(),
            self.name
        );
        Some(Unknown::at_name("library_string", reason))
    }

    /// The library that is given the string around `span`, and may take names from it.
    fn reader_of_string(&self, file: FileId, span: Span) -> Option<Api> {
        let (program, source) = (self.program, self.program.file(file));
        let (facts, text) = (&source.facts, source.facts.text_at(span.start)?);
        let is_data = matches!(text.kind, TextKind::Data | TextKind::Key(_));
        (is_data && source.is_in(self.language) && !is_sentence(text.span.of(&source.text)))
            .then_some(())?;
        let decorations = facts.decorations.iter().filter(|it| it.span.covers(span));
        let decorations: Vec<_> = decorations.map(|it| it.value).collect();
        // A string in a callback's body isn't given to what the callback is.
        let functions = facts.decls.iter().filter(|it| it.kind.is_function());
        let around = functions.filter(|it| it.extent.covers(span) && decorations.is_empty());
        let body = around.map(|it| it.extent.start).max();
        let calls = facts.calls.iter().filter(|call| {
            let given = call.args.iter().find(|it| it.span.covers(span));
            given.is_some_and(|it| body.is_none_or(|start| start < it.span.start))
        });
        let callees = calls.map(|it| it.callee).chain(decorations);
        let called = callees.filter_map(|it| program.api_of(file, it));
        // A library's subtype is configured through its class attributes.
        let classes = facts.decl_ids().filter(|&id| {
            let it = &facts[id];
            it.kind == Kind::Class
                && self.language.typing() == Typing::Dynamic
                && it.extent.covers(span)
                && body.is_none_or(|start| start < it.extent.start)
        });
        let bases = classes.flat_map(|id| program.library_bases(DeclRef::new(file, id)));
        (called.chain(bases.map(|(_, api)| api))).find(|api| api.reads.contains(Reads::STRINGS))
    }

    /// One unknown for each spelling, at its first place.
    fn derived_names(&self, is_exposed: bool) -> Vec<Hit> {
        let (program, own) = (self.program, self.program.decl(self.target));
        let parts = words(self.name);
        let is_data =
            own.kind.is_type() || matches!(own.kind, Kind::Field | Kind::Other("property"));
        let has_attribute_form = own.kind == Kind::Field && parts.len() > 1;
        let (Some(longest), true) = (parts.iter().max_by_key(|it| it.len()), is_data) else {
            return Vec::new();
        };
        let kebab = parts.join("-");
        let files = match is_exposed {
            true => {
                let capital = longest.get(..1).unwrap_or_default().to_uppercase();
                let capital = capital + longest.get(1..).unwrap_or(longest);
                program.sources.containing(None, &[longest, &capital])
            }
            false if has_attribute_form && self.language.typing() == Typing::Dynamic => {
                program.sources.containing(None, &[&format!("{kebab}=")])
            }
            false => Vec::new(),
        };
        let mut found: Vec<(&str, FileId, Span, usize)> = Vec::new();
        for file in files {
            for (span, token) in tokens_with(program.sources.text(file), longest) {
                let holds_it = || words(token).windows(parts.len()).any(|it| it == parts);
                let is_derived = token != self.name
                    && (is_exposed || token == kebab)
                    && holds_it()
                    && self.is_derived(file, span, words(token).len() - parts.len());
                match found.iter_mut().find(|it| it.0 == token) {
                    _ if !is_derived => {}
                    Some(first) => first.3 += 1,
                    None => found.push((token, file, span, 0)),
                }
            }
        }
        let report = |(token, file, span, others): (&str, _, _, usize)| {
            let mut reason = format!("a library may make `{token}` out of `{}`", self.name);
            if others > 0 {
                reason += &format!(" (here and at {others} more)");
            }
            Risk::new(file, span, "derived_name", reason).into_hit()
        };
        found.into_iter().map(report).collect()
    }

    /// Whether a token that holds the name, and `extra` more words, stands where a library would read it.
    fn is_derived(&self, file: FileId, span: Span, extra: usize) -> bool {
        let (program, text) = (self.program, self.program.sources.text(file));
        if program.sources.language(file).is_none() {
            let is_code = || {
                matches!(
                    unparsed::classify(program.sources.languages(), program.path(file), text, span),
                    Class::Unknown(_)
                )
            };
            let is_attribute = text[span.end as usize..].starts_with('=');
            let is_read = text[..span.start as usize].ends_with(['{', '.']);
            return extra <= usize::from(is_read) && (is_attribute || is_read) && is_code();
        }
        if !program.sources.is_in(file, self.language) {
            return false;
        }
        let (facts, token) = (program.facts(file), span.of(text));
        let is_lookup = token.contains("__");
        if facts.text_at(span.start).is_some() {
            return (extra <= 1 || is_lookup) && self.reader_of_string(file, span).is_some();
        }
        if let Some(&id) = facts
            .named(token)
            .iter()
            .find(|&&id| facts[id].span == span)
        {
            let mut owners = program.owner_types(DeclRef::new(file, id)).into_iter();
            let reads_methods = |(_, api): &(_, Api)| api.reads.contains(Reads::METHODS);
            return facts[id].kind == Kind::Method
                && !program.decl(self.target).kind.is_type()
                && owners.any(|it| program.library_bases(it).iter().any(reads_methods));
        }
        facts.ref_ids().any(|id| {
            facts[id].span == span
                && facts[id].kind != RefKind::Name
                && (is_lookup || (extra == 1 && words(token).starts_with(&words(self.name))))
                && program.find(RefRef::new(file, id)).decls.is_empty()
                && !matches!(facts[id].kind, RefKind::Member(of) if program.api_of(file, of).is_some_and(|it| it.is_described))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_the_same_words_in_every_style() {
        for name in [
            "pageSize",
            "PageSize",
            "page_size",
            "page-size",
            "PAGE_SIZE",
        ] {
            assert_eq!(words(name), ["page", "size"], "{name}");
        }
    }

    #[test]
    fn a_sentence_is_told_from_a_query_or_a_template() {
        assert!(is_sentence("Enter your name. It is shown to others."));
        for code in [
            "-name",
            "name desc",
            "SELECT k FROM Kind k",
            "<b>{{ name }} is here</b>",
        ] {
            assert!(!is_sentence(code), "{code}");
        }
    }
}
