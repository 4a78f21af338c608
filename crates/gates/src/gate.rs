//! A gate, and what one run of it shows.

use std::collections::BTreeMap;

use recut_toolchain::{Ending, Finished};

use crate::GateKind;
use crate::bench::Bench;
use crate::coverage::Reach;
use crate::stacks::Stack;

pub struct Gate {
    pub name: String,
    pub kind: GateKind,
    /// `None` for one from the settings that replaces no found gate.
    pub stack: Option<Stack>,
    pub folder: String,
    pub run: Box<dyn Fn(&Bench) -> Observed>,
}

impl Gate {
    pub fn new(
        name: &str,
        kind: GateKind,
        folder: &str,
        run: impl Fn(&Bench) -> Observed + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            stack: None,
            folder: folder.to_owned(),
            run: Box::new(run),
        }
    }
}

/// From best to worst, since two tests may share a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test {
    Skipped,
    Passed,
    Failed,
}

/// A diagnostic, or one step of a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    /// What it is matched by across a change, which moves lines.
    pub file: String,
    pub code: String,
    pub message: String,
    /// As the user reads it.
    pub shown: String,
}

pub struct Observed {
    /// As the user would type it.
    pub command: String,
    pub ending: Ending,
    pub output: String,
    /// The output was cut, so that `tests` and `problems` may lack some.
    pub truncated: bool,
    pub tests: BTreeMap<String, Test>,
    pub problems: Vec<Problem>,
    /// What the tests reached, or why that is unknown.
    pub reach: Result<Reach, String>,
    pub seconds: f64,
}

impl Observed {
    pub fn new(command: String, finished: Finished) -> Self {
        Self {
            command,
            ending: finished.ending,
            output: finished.output + &finished.errors,
            truncated: finished.truncated,
            tests: BTreeMap::new(),
            problems: Vec::new(),
            reach: Err("this gate measures no coverage".into()),
            seconds: 0.0,
        }
    }

    pub fn blocked(command: &str, reason: impl Into<String>) -> Self {
        let finished = Finished {
            ending: Ending::NotStarted(reason.into()),
            output: String::new(),
            errors: String::new(),
            truncated: false,
        };
        Self::new(command.to_owned(), finished)
    }

    pub fn record(&mut self, tests: impl IntoIterator<Item = (String, Test)>) {
        for (name, test) in tests {
            let known = self.tests.entry(name).or_insert(test);
            *known = test.max(*known);
        }
    }

    pub fn named(&self, wanted: Test) -> impl Iterator<Item = &String> {
        let tests = self.tests.iter().filter(move |(_, test)| **test == wanted);
        tests.map(|(name, _)| name)
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Succeeded
    }

    /// Whether it ran to its own end.
    pub fn finished(&self) -> bool {
        matches!(self.ending, Ending::Succeeded | Ending::Failed(_))
    }
}
