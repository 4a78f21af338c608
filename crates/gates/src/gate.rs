//! A gate, and what one run of it shows.

use std::collections::{BTreeMap, BTreeSet};

use recut_toolchain::{Ending, Finished};

use crate::GateKind;
use crate::context::Context;
use crate::coverage::LineCoverage;
use crate::settings::matches;
use crate::stacks::{Role, Stack};
use crate::tree::Tree;

pub struct Gate {
    pub name: String,
    pub kind: GateKind,
    /// `None` for one from the settings that replaces no found gate.
    pub stack: Option<Stack>,
    pub folder: String,
    /// It tests a package that uses the changed one. Having no way to load an old version of that,
    /// it may well load none of the changed files.
    pub is_dependent: bool,
    pub run: Box<dyn Fn(&Context) -> Observed>,
}

impl Gate {
    /// Whether it is meant to check the source at `path`.
    pub fn concerns(&self, tree: &Tree, path: &str, role: Role) -> bool {
        match tree.settings.commands.get(&self.name) {
            Some(custom) if !custom.paths.is_empty() => matches(&custom.paths, path),
            Some(_) if self.stack.is_none() => true,
            _ => self.stack.is_some_and(|it| role == Role::Source(it)),
        }
    }

    pub fn new(
        name: &str,
        kind: GateKind,
        folder: &str,
        run: impl Fn(&Context) -> Observed + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            stack: None,
            folder: folder.to_owned(),
            is_dependent: false,
            run: Box::new(run),
        }
    }

    pub fn tests(name: &str, folder: &str, run: impl Fn(&Context) -> Observed + 'static) -> Self {
        Self::new(name, GateKind::Tests, folder, run)
    }

    pub fn check(name: &str, folder: &str, run: impl Fn(&Context) -> Observed + 'static) -> Self {
        Self::new(name, GateKind::Check, folder, run)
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
pub struct Diagnostic {
    /// What it is matched by across a change, which moves lines.
    pub file: String,
    pub code: String,
    pub message: String,
    /// As the user reads it.
    pub shown: String,
}

impl Diagnostic {
    /// One that has no file or code.
    pub fn new(message: &str, shown: String) -> Self {
        let message = message.to_owned();
        Self {
            message,
            shown,
            ..Self::default()
        }
    }
}

/// What is known of the program that runs the tests, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runner {
    /// It may name no test, and may stop at the first failure.
    Unknown,
    /// It names every test, so where it names none, none ran.
    Reporting,
    /// It also runs every test, whatever fails.
    Exhaustive,
    /// It names every test, and leaves out those that failed in [`Context::without`].
    Selective,
}

impl Runner {
    pub fn exhaustive_if(runs_all: bool) -> Self {
        match runs_all {
            true => Self::Exhaustive,
            false => Self::Reporting,
        }
    }
}

pub struct Observed {
    /// As the user would type it.
    pub command: String,
    pub ending: Ending,
    pub output: String,
    /// The output was cut, so that `tests` and `problems` may lack some.
    pub truncated: bool,
    pub tests: BTreeMap<String, Test>,
    pub diagnostics: Vec<Diagnostic>,
    pub runner: Runner,
    /// A file or a class whose tests failed to load, and so are not among `tests`.
    pub unloaded: Option<String>,
    /// The files that the tool itself says it compiled or checked, from the root.
    pub compiled: BTreeSet<String>,
    /// What the tests reached, or why that is unknown.
    pub coverage: Result<LineCoverage, String>,
    /// Some tests ran out of the measurement's sight.
    pub has_unmeasured_tests: bool,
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
            diagnostics: Vec::new(),
            runner: Runner::Unknown,
            unloaded: None,
            compiled: BTreeSet::new(),
            coverage: Err("this gate measures no coverage".into()),
            has_unmeasured_tests: false,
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

    /// The tests that ran here, and not in `other`.
    pub fn ran_but_not_in(&self, other: Option<&Self>) -> impl Iterator<Item = &String> {
        let ran = |side: &Self, name| side.tests.get(name).is_some_and(|it| *it != Test::Skipped);
        (self.tests.keys())
            .filter(move |it| ran(self, *it) && !other.is_some_and(|other| ran(other, *it)))
    }

    /// Some runners exit with 0 whatever fails.
    pub fn is_green(&self) -> bool {
        self.succeeded() && self.named(Test::Failed).next().is_none()
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Succeeded
    }

    /// Whether it ran to its own end.
    pub fn finished(&self) -> bool {
        matches!(self.ending, Ending::Succeeded | Ending::Failed(_))
    }
}
