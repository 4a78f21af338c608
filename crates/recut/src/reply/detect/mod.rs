//! What a detector found.

mod hints;
mod results;
mod surveys;

use recut_detect::{Error, Report};
use serde::Serialize;
use serde_json::{Value, json};

use super::check::Format;
use super::{Reply, export};
use crate::page::{BAD, Page};
use results::Finding;

/// One detector's own part of a report.
trait Found: Serialize + Send {
    fn text(&self, page: &mut Page);

    /// What SARIF gets.
    fn findings(&self) -> Vec<Finding>;
}

/// A report of any detector.
pub trait Findings: Send {
    fn json(&self) -> Value;
    fn text(&self, page: &mut Page);
    fn sarif(&self) -> Value;
    fn is_empty(&self) -> bool;
}

impl<T: Found> Findings for Report<T> {
    fn json(&self) -> Value {
        super::with_status("ok", self)
    }

    fn text(&self, page: &mut Page) {
        page.warnings(&self.warnings);
        page.gap();
        self.found.text(page);
    }

    fn sarif(&self) -> Value {
        results::log(&self.found.findings(), &self.warnings)
    }

    fn is_empty(&self) -> bool {
        self.skip
    }
}

pub struct Detected {
    pub findings: Box<dyn Findings>,
    pub format: Format,
    pub fails_on_findings: bool,
}

impl Reply for Detected {
    fn json(&self) -> Value {
        match self.format {
            Format::Text => self.findings.json(),
            Format::Sarif => self.findings.sarif(),
        }
    }

    fn text(&self, page: &mut Page) {
        match self.format {
            Format::Text => self.findings.text(page),
            Format::Sarif => {
                export::document(page, &export::plain_json(&format!("{:#}", self.json())));
            }
        }
    }

    fn failed(&self) -> bool {
        self.fails_on_findings && !self.findings.is_empty()
    }
}

/// A detector that couldn't run, with the scope as it was asked for.
pub struct Failed {
    pub error: Error,
    pub scope: String,
    pub since: String,
}

impl Reply for Failed {
    fn json(&self) -> Value {
        json!({
            "status": "error",
            "scope": self.scope,
            "since": self.since,
            "skip": true,
            "warnings": [self.error.message],
            "truncated": false,
            "message": self.error.message,
        })
    }

    fn text(&self, page: &mut Page) {
        page.put(BAD, "error: ").line(&self.error);
    }

    fn failed(&self) -> bool {
        true
    }

    fn is_error(&self) -> bool {
        true
    }
}
