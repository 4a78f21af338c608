//! Reads every rule file into one set of rules.

mod compile;
mod form;
mod markdown;
mod select;
mod weavatrix;

use globset::GlobMatcher;
use recut_index::Sources;
use recut_model::{Place, Refusal};
use serde::Serialize;

use crate::document::Document;
use crate::settings::Settings;
pub(crate) use form::Form;
pub use form::{Action, Imports, Severity};
pub use select::{Pattern, Side};

const WEAVATRIX: &str = ".weavatrix/architecture.json";
const STEERING: &str = ".asdd/steering/architecture-rules.md";
const DOMAIN_MODELS: [&str; 4] = [
    ".asdd/steering/domain-model.md",
    ".asdd/domain-model.md",
    "docs/domain-model.md",
    "domain-model.md",
];

/// What a finding says of the rule behind it.
#[derive(Clone)]
pub struct Label {
    pub id: String,
    pub severity: Severity,
    pub defined_at: Place,
}

pub struct Rule {
    pub label: Label,
    pub action: Action,
    pub from: Side,
    pub to: Side,
    pub packages: Vec<String>,
    pub classes: Vec<GlobMatcher>,
    pub transitive: bool,
    pub imports: Imports,
    pub fix: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Measure {
    RuntimeCycles,
    FileLines,
    FunctionLines,
}

pub struct Budget {
    pub label: Label,
    pub measure: Measure,
    pub limit: u32,
    pub within: Side,
}

pub struct Term {
    pub label: Label,
    pub term: String,
    pub definition: Option<String>,
    pub aliases: Vec<String>,
    pub within: Side,
}

/// Rules in words, which only a person or a coding agent can apply.
#[derive(Clone, Debug, Serialize)]
pub struct Prose {
    pub file: String,
    pub text: String,
}

#[derive(Default)]
pub struct Rules {
    pub files: Vec<String>,
    pub exclude: Vec<Pattern>,
    pub rules: Vec<Rule>,
    pub budgets: Vec<Budget>,
    pub terms: Vec<Term>,
    /// Every path pattern and where it is written, so that one which matches nothing is noticed.
    pub patterns: Vec<(Pattern, Place)>,
    /// What a rule file holds that isn't checked.
    pub skipped: Vec<Place>,
    pub prose: Vec<Prose>,
}

/// Rules as written, from `start` on in a file.
struct Part {
    document: Document,
    start: u32,
    form: Form,
}

impl Rules {
    pub fn read(sources: &Sources) -> Result<Self, Refusal> {
        let (mut rules, mut parts) = (Self::default(), Vec::new());
        let settings = Settings::read(sources)?;
        if let (Some(form), Some(document)) = (settings.section("architecture")?, settings.document)
        {
            rules.files.push(document.path.clone());
            parts.push(Part {
                document,
                start: 1,
                form,
            });
        }
        for path in [WEAVATRIX, STEERING].into_iter().chain(DOMAIN_MODELS) {
            let Some(document) = Document::open(sources, path)? else {
                continue;
            };
            rules.files.push(document.path.clone());
            parts.extend(match path {
                WEAVATRIX => weavatrix::read(document, &mut rules.skipped)?,
                STEERING => markdown::steering(&document, &mut rules)?,
                _ => markdown::domain_model(&document, &mut rules.skipped)?,
            });
        }
        compile::compile(&parts, &mut rules)?;
        Ok(rules)
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.budgets.is_empty() && self.terms.is_empty()
    }
}
