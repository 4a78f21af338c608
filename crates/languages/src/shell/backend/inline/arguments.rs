//! Turns the function's numbered parameters into the call's words, or into variables.

use recut_index::syntax::Form;
use recut_index::{Code, code, word_offsets};
use recut_model::{Refusal, Span};

use super::{Inliner, KEEP};
use crate::shell::backend::script::{has_effect, runs_command};
use crate::shell::backend::tree::is_literal;
use crate::shell::notes::leading_name;

impl<'a> Inliner<'a> {
    /// The variable or number that a word such as `"$name"` is, if the body can't change it.
    fn stable_name(&self, word: &'a str) -> Option<&'a str> {
        let inner = word.strip_prefix("\"$")?.strip_suffix('"')?;
        let name = inner
            .strip_prefix('{')
            .and_then(|it| it.strip_suffix('}'))
            .unwrap_or(inner);
        if matches!(name.as_bytes(), [b'0'..=b'9']) {
            return Some(name);
        }
        // A local of its name is renamed, so only other mentions can change it.
        let is_own = self
            .body
            .children
            .iter()
            .filter_map(|it| self.home.declaration(it))
            .any(|it| it.operands.iter().any(|(own, _)| *own == name));
        let is_mentioned = word_offsets(self.home.text(self.body.span), name)
            .next()
            .is_some()
            && !is_own;
        let is_plain = leading_name(name) == name && name.contains(char::is_lowercase);
        let has_effects = self
            .words
            .iter()
            .any(|&it| has_effect(self.caller.text(it)));
        (is_plain && !is_mentioned && !has_effects && !self.home.calls_functions(self.body.span))
            .then_some(name)
    }

    /// The whole of `"$1"` or `"$@"`, where that is a word by itself.
    fn whole_word(&self, at: Span) -> Option<Span> {
        let word = Span::new(at.start.checked_sub(2)?, at.end + 1);
        let is_word = self
            .body
            .all()
            .any(|it| it.span == word && it.is(crate::shell::backend::tree::WORD));
        (is_word && self.home.text(word).starts_with("\"$")).then_some(word)
    }

    pub(super) fn pass_arguments(&mut self) -> Result<(), Refusal> {
        let (home, caller) = (self.home, self.caller);
        let uses = home.arguments_read(&self.body.children);
        let gathers = uses.iter().any(|&at| home.text(at) == "@");
        let count = uses
            .iter()
            .filter_map(|&at| home.text(at).parse().ok())
            .fold(self.words.len(), usize::max);
        let mut values = Vec::new();
        for position in 0..count.min(1_000) {
            let own: Vec<_> = uses
                .iter()
                .copied()
                .filter(|&at| home.text(at).parse() == Ok(position + 1))
                .collect();
            let word = self
                .words
                .get(position)
                .map_or("\"\"".into(), |&it| caller.copy(it, self.inlining.inner));
            let (written, is_given) = (
                self.words
                    .get(position)
                    .map_or("\"\"", |&it| caller.text(it)),
                position < self.words.len(),
            );
            let stable = self
                .stable_name(written)
                .filter(|_| !own.iter().any(|&at| home.tests_presence(at)));
            if let Some(&at) = own.iter().find(|&&at| !is_given && home.tests_presence(at)) {
                return Err(home.blocked(
                    at,
                    "the function tests for an argument that a call leaves out",
                    KEEP,
                ));
            }
            let wholes: Option<Vec<_>> = own
                .iter()
                .map(|&at| self.whole_word(at).filter(|_| is_literal(written)))
                .collect();
            let name = match (stable, wholes) {
                (Some(name), _) => name.to_owned(),
                (_, Some(wholes)) if is_literal(written) || !(gathers || has_effect(written)) => {
                    self.replacements
                        .extend(wholes.into_iter().map(|at| (at, word.clone())));
                    values.extend(is_given.then_some(word));
                    continue;
                }
                _ => self.bind(position, word, runs_command(written)),
            };
            self.replacements
                .extend(own.iter().map(|&at| home.respelled(at, &name)));
            values.extend(is_given.then(|| format!("\"${name}\"").into()));
        }
        for &at in uses
            .iter()
            .filter(|&&at| home.text(at).parse::<usize>().is_err())
        {
            self.replacements
                .push(match (home.text(at), self.whole_word(at)) {
                    ("@", Some(word)) if !values.is_empty() && !self.is_outside_command(at) => {
                        (word, Code::join(&values, " "))
                    }
                    ("#", _) if !home.is_in_braces(at) && !self.follows_name(at) => (
                        Span::new(at.start - 1, at.end),
                        values.len().to_string().into(),
                    ),
                    _ => {
                        return Err(home.blocked(
                            at,
                            "the function reads its arguments as a whole here",
                            KEEP,
                        ));
                    }
                });
        }
        Ok(())
    }

    fn is_outside_command(&self, at: Span) -> bool {
        self.body
            .path_to(at)
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|it| it.form != Form::Call)
    }

    fn follows_name(&self, at: Span) -> bool {
        self.home
            .text(Span::new(0, at.start - 1))
            .ends_with(|c: char| c.is_alphanumeric() || c == '_')
    }

    fn bind(&mut self, position: usize, word: Code, may_fail: bool) -> String {
        let name = self.fresh(&format!("arg{}", position + 1));
        self.bindings.push(match self.is_in_function {
            true => code!["local ", &name, "=", word],
            false => code![&name, "=", word, if may_fail { " || true" } else { "" }],
        });
        name
    }
}
