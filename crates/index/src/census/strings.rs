//! Hits in comments and strings.

use recut_model::Span;

use super::{Class, Classifier, Unknown};
use crate::facts::{ExprId, Text, TextKind};
use crate::{FileId, Query, Reach, Typing, is_word_char};

/// How a name stands in a string.
#[derive(Debug, PartialEq, Eq)]
enum Form {
    Whole,
    /// Part of a dotted path, such as a patch target or an entry point.
    Path {
        is_first: bool,
    },
    /// A field inside a template's braces, such as `{user.name}`.
    Template,
    /// A field that a GraphQL document selects.
    Selection,
    Sentence,
}

fn form(before: &str, after: &str) -> Form {
    let is_path = |part: &str| {
        part.chars()
            .all(|c| is_word_char(c) || matches!(c, '.' | ':' | '#' | '/' | '$'))
    };
    let in_braces = before
        .rfind('{')
        .is_some_and(|at| !before[at..].contains('}'))
        && after.contains('}');
    let continues = after
        .strip_prefix(['.', ':'])
        .is_some_and(|rest| rest.starts_with(is_word_char));
    let opening = before.split('{').next().unwrap_or_default().trim();
    let operation = opening.split([' ', '(']).next().unwrap_or_default();
    let selects = before.matches('{').count() > before.matches('}').count()
        && matches!(
            operation,
            "" | "query" | "mutation" | "subscription" | "fragment"
        )
        && before.ends_with([' ', '\t', '\n', ','])
        && (!opening.is_empty() || before.matches('{').count() > 1)
        && !before.contains("{{");
    match (before, after) {
        ("", "") => Form::Whole,
        ("", _) if continues && is_path(after) => Form::Path { is_first: true },
        _ if before.ends_with(['.', ':', '#'])
            && is_path(before)
            && is_path(after)
            && (after.is_empty() || continues) =>
        {
            Form::Path { is_first: false }
        }
        _ if in_braces && before.ends_with('.') => Form::Template,
        _ if selects && !before.contains(['"', '\'']) => Form::Selection,
        _ => Form::Sentence,
    }
}

impl Classifier<'_> {
    pub(super) fn classify_text(&self, file: FileId, text: &Text, hit: Span) -> Class {
        let source = &self.program.file(file).text;
        let before = Span::new(text.span.start, hit.start).of(source);
        let after = Span::new(hit.end, text.span.end.max(hit.end)).of(source);
        let is_own_language = self.program.sources.is_in(file, self.language);
        let looked_up =
            |reason: &str| Class::Unknown(Unknown::at_name("string", reason.to_owned()));
        let prose = Class::Prose("string");
        match (text.kind, form(before, after)) {
            (TextKind::Comment, _) => Class::Prose("comment"),
            (TextKind::Inert, _) => Class::Other,
            (TextKind::Code, _) if is_own_language || self.reach == Reach::Project => {
                looked_up("this text is run as code")
            }
            // What is handed to a formatter or a logger may be its template.
            (TextKind::Shown, Form::Template) if self.is_member() && is_own_language => {
                looked_up("a template may read the member here")
            }
            (TextKind::Shown | TextKind::Code, _) | (_, Form::Sentence) => prose,
            _ if self.reach != Reach::Project => prose,
            (TextKind::Key(receiver), Form::Whole) if is_own_language => {
                self.classify_key(file, receiver)
            }
            (_, Form::Whole) if self.is_looked_up_by_strings(is_own_language) => {
                looked_up("code may look the symbol up by this string")
            }
            (_, Form::Path { is_first })
                if !is_first || self.program.decl(self.target).kind.is_type() =>
            {
                looked_up("code may look the symbol up by this path")
            }
            // A mock is configured by keys such as `"total.return_value"`.
            (_, Form::Path { .. })
                if after.ends_with(".return_value") || after.ends_with(".side_effect") =>
            {
                looked_up("a mock is given the member by this path")
            }
            (_, Form::Template) if self.is_member() => {
                looked_up("a template may read the member here")
            }
            (_, Form::Selection) if self.is_member() => {
                looked_up("a query selects a field of this name")
            }
            _ => prose,
        }
    }

    fn is_looked_up_by_strings(&self, is_own_language: bool) -> bool {
        let is_dynamic_member = self.is_member() && self.language.typing() == Typing::Dynamic;
        is_own_language
            && (is_dynamic_member || (self.has_open_reflection() && self.may_be_anywhere()))
    }

    fn classify_key(&self, file: FileId, receiver: ExprId) -> Class {
        let receiver = self.program.eval(file, receiver);
        let found = self
            .program
            .member(&receiver, Query::implied(self.name, file));
        // `patch.object(shop, "total")` is as plain as `shop.total`.
        let meaning = self.program.follow(&found);
        if matches!(receiver.values(), [crate::Value::Module(_)])
            && meaning.doubt.is_none()
            && self.is_target(&meaning.decls)
        {
            return Class::Target(recut_model::Provenance::Resolved);
        }
        if self.may_hold(&receiver)
            || (self.is_in_doubt(&self.program.follow(&found)) && self.may_be_anywhere())
        {
            let reason = "a member is looked up by this string".to_owned();
            return Class::Unknown(Unknown::at_name("string", reason));
        }
        Class::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_told_from_a_sentence() {
        let forms = [
            ("@", Form::Whole),
            ("pkg.mod.@", Form::Path { is_first: false }),
            ("pkg.mod:@", Form::Path { is_first: false }),
            ("@.method", Form::Path { is_first: true }),
            ("Hello {user.@}!", Form::Template),
            ("query Shop { product { id @ } }", Form::Selection),
            ("{ the @ }", Form::Sentence),
            ("see mod.@ for more", Form::Sentence),
            ("@: ", Form::Sentence),
            ("@.", Form::Sentence),
            ("{@}", Form::Sentence),
        ];
        for (text, expected) in forms {
            let (before, after) = text.split_once('@').unwrap();
            assert_eq!(form(before, after), expected, "{text}");
        }
    }
}
