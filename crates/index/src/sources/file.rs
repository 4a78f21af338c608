use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use recut_model::LineIndex;

use super::content::{Content, too_deep_to_parse};
use crate::facts::{Builder, Facts, TextKind};
use crate::{Language, Unreadable};

/// The stack that a thread needs to lower and resolve any file within the limits. It is address
/// space: only what a file really nests is ever touched.
pub const STACK_BYTES: usize = 256 << 20;

/// A file's text and facts. An unreadable file has a `problem`, and no facts.
pub struct File {
    pub text: Arc<str>,
    pub facts: Facts,
    pub problem: Option<Unreadable>,
    pub language: Option<&'static dyn Language>,
    lines: OnceLock<LineIndex>,
    pub(super) early_errors: OnceLock<Vec<(u32, String)>>,
}

impl File {
    pub(super) fn new(
        text: Arc<str>,
        language: Option<&'static dyn Language>,
        lowered: Result<Facts, Unreadable>,
    ) -> Self {
        let (facts, problem) = match lowered {
            Ok(facts) => (facts, None),
            Err(problem) => (no_facts(), Some(problem)),
        };
        Self {
            text,
            facts,
            problem,
            language,
            lines: OnceLock::new(),
            early_errors: OnceLock::new(),
        }
    }

    pub(super) fn lower(
        path: &str,
        content: &Content,
        language: Option<&'static dyn Language>,
        will_be_checked: bool,
    ) -> Self {
        let (text, early_errors) = (&content.text, OnceLock::new());
        let lowered = match (&content.problem, language) {
            (Some(problem), _) => Err(problem.clone()),
            (None, None) => Ok(no_facts()),
            (None, Some(_)) if too_deep_to_parse(text) => Err(Unreadable::TooDeep),
            (None, Some(language)) if will_be_checked => contain_panic(|| {
                let (facts, errors) = language.lower_checked(path, text);
                _ = early_errors.set(errors);
                facts
            }),
            (None, Some(language)) => contain_panic(|| language.lower(path, text)),
        };
        Self {
            early_errors,
            ..Self::new(text.clone(), language, lowered)
        }
    }

    /// A file that is in no tree.
    pub(crate) fn of_text(path: &str, text: &str, language: &'static dyn Language) -> Self {
        let (text, problem) = (text.into(), None);
        Self::lower(path, &Content { text, problem }, Some(language), false)
    }

    pub fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }

    pub fn line(&self, offset: u32) -> u32 {
        self.lines().line(offset)
    }

    pub fn is_in_string(&self, offset: u32) -> bool {
        self.facts
            .text_at(offset)
            .is_some_and(|text| text.kind != TextKind::Comment)
    }

    pub fn is_in(&self, language: &dyn Language) -> bool {
        self.language.is_some_and(|own| own.id() == language.id())
    }
}

pub(super) fn no_facts() -> Facts {
    Builder::default().finish().unwrap_or_default()
}

/// One bad file never stops a run, even if it trips a parser.
pub(super) fn contain_panic(
    lower: impl FnOnce() -> Result<Facts, Unreadable>,
) -> Result<Facts, Unreadable> {
    catch_unwind(AssertUnwindSafe(lower)).unwrap_or_else(|_| {
        Err(Unreadable::Syntax {
            offset: 0,
            message: "the parser failed on it".to_owned(),
        })
    })
}
