//! What a tool answers, as JSON and as text.

mod applied;
pub mod characterized;
pub mod check;
pub mod detect;
mod diff;
mod evidence;
mod export;
pub mod gates;
mod impact;
pub mod improve;
pub mod map;
mod matches;
mod outline;
mod preview;
mod queries;
mod refusal;
mod sarif;
mod unattended;
mod verdict;

use recut_model::{Refusal, Status};
use recut_workflow::Edited;
use serde::Serialize;
use serde_json::Value;

use crate::page::{Page, Shell};
use crate::tool::Outcome;

pub use applied::Written;
pub use matches::Listed;
pub use queries::capped;
pub use verdict::Judged;

pub trait Reply: Send {
    fn json(&self) -> Value;

    /// Ends in the next step, where there is one.
    fn text(&self, page: &mut Page);

    /// Whether the answer, though no refusal, is a verdict that must fail a script.
    fn failed(&self) -> bool {
        false
    }

    /// Whether it says, in a form of its own, that the tool couldn't do its work.
    fn is_error(&self) -> bool {
        false
    }
}

pub fn to_json(reply: &impl Serialize) -> Value {
    serde_json::to_value(reply).expect("a reply holds only JSON values")
}

/// The fields of `reply`, after a `status`.
fn with_status(status: impl Serialize, reply: &impl Serialize) -> Value {
    let mut all = serde_json::Map::from_iter([("status".to_owned(), to_json(&status))]);
    if let Value::Object(own) = to_json(reply) {
        all.extend(own);
    }
    all.into()
}

pub fn edited(edited: Edited) -> Box<dyn Reply> {
    match edited {
        Edited::Previewed(preview) => preview,
        Edited::Applied(applied) => Box::new(Written::applied(*applied)),
    }
}

/// A tool's outcome, with what happened on the way to it, such as a recovery.
pub struct Answer {
    outcome: Outcome,
    notices: Vec<String>,
}

impl Answer {
    pub fn new(outcome: Outcome, notices: Vec<String>) -> Self {
        Self { outcome, notices }
    }

    pub fn refused(refusal: Refusal) -> Self {
        Self::new(Err(refusal), Vec::new())
    }

    pub fn refusal(&self) -> Option<Status> {
        self.outcome.as_ref().err().map(|refusal| refusal.status)
    }

    pub fn failed(&self) -> bool {
        self.reply().failed()
    }

    pub fn is_error(&self) -> bool {
        self.outcome.is_err() || self.reply().is_error()
    }

    fn reply(&self) -> &dyn Reply {
        match &self.outcome {
            Ok(reply) => &**reply,
            Err(refusal) => refusal,
        }
    }

    pub fn json(&self) -> Value {
        let mut json = self.reply().json();
        if !self.notices.is_empty() {
            let own = json["warnings"].as_array().into_iter().flatten().cloned();
            let notices = self.notices.iter().map(|notice| notice.as_str().into());
            json["warnings"] = notices.chain(own).collect();
        }
        json
    }

    pub fn text(&self, shell: Option<Shell>) -> String {
        let mut page = Page::new(shell);
        page.warnings(&self.notices);
        self.reply().text(&mut page);
        page.finish()
    }
}
