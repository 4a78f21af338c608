//! Builds and runs a gate's commands in the sandbox.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use recut_model::Progress;
use recut_toolchain::{Ending, Job};
use regex::Regex;

use crate::gate::{Observed, Test};
use crate::tree::{Tree, file_name};

/// What one run of one gate has to work with.
pub struct Context<'a> {
    pub tree: &'a Tree<'a>,
    pub name: &'a str,
    pub folder: &'a str,
    /// An empty folder outside the copy, for reports.
    pub scratch: PathBuf,
    pub measures: bool,
    /// An earlier run, whose failing tests this one leaves out.
    pub without: Option<&'a Observed>,
    pub progress: &'a dyn Progress,
}

impl<'a> Context<'a> {
    /// For a command that is no gate.
    pub fn new(tree: &'a Tree, folder: &'a str, progress: &'a dyn Progress) -> Self {
        Self {
            tree,
            name: "",
            folder,
            scratch: PathBuf::new(),
            measures: false,
            without: None,
            progress,
        }
    }

    pub fn job<S: AsRef<str>>(&self, words: impl IntoIterator<Item = S>) -> Job {
        let mut words = words.into_iter().map(|word| word.as_ref().to_owned());
        let settings = self.tree.settings;
        Job {
            program: words.next().unwrap_or_default(),
            arguments: words.collect(),
            folder: self.tree.path(self.folder),
            variables: Vec::new(),
            first_on_path: Vec::new(),
            timeout: Duration::from_secs(settings.timeout.get().into()),
            errors_apart: false,
        }
    }

    /// The arguments that the settings add to this gate, or to the one that it is named after.
    pub fn extra(&self) -> Vec<String> {
        let family = self.name.split(" (").next().unwrap_or_default();
        (self.tree.settings.args.get(family).cloned()).unwrap_or_default()
    }

    /// `job` with those arguments.
    pub fn with_extra(&self, mut job: Job) -> Job {
        job.arguments.extend(self.extra());
        job
    }

    /// The tests to leave out.
    pub fn failed_before(&self) -> Vec<&str> {
        let failed = self.without.iter().flat_map(|it| it.named(Test::Failed));
        failed.map(String::as_str).collect()
    }

    /// The same, without what stands before `::`.
    pub fn failed_names(&self) -> Vec<&str> {
        let failed = self.failed_before().into_iter();
        Vec::from_iter(failed.filter_map(|it| Some(it.split_once("::")?.1)))
    }

    /// Whether the gate's command, or a file of settings under `folder`, has a match of `setting`.
    pub fn is_set(&self, folder: &str, files: &Regex, setting: &Regex) -> bool {
        let mut files = self.tree.under(folder).filter(|it| files.is_match(it));
        setting.is_match(&self.extra().join(" "))
            || files.any(|it| setting.is_match(&self.tree.read(it)))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        let set = self.tree.settings.env.get(name).map(String::as_str);
        set.or_else(|| self.tree.sandbox.host.variable(name))
    }

    pub fn locate(&self, job: &Job) -> Option<PathBuf> {
        self.tree.sandbox.host.locate(job)
    }

    pub fn installed(&self, program: &str) -> bool {
        self.locate(&self.job([program])).is_some()
    }

    pub fn run(&self, job: &Job) -> Observed {
        self.run_as(&command_line(job), job)
    }

    /// Adds the settings' arguments, and then `hidden`, which only serve to collect results.
    pub fn run_gate(&self, job: Job, hidden: &[&str]) -> Observed {
        let mut job = self.with_extra(job);
        let command = command_line(&job);
        add(&mut job, hidden);
        self.run_as(&command, &job)
    }

    /// `command` leaves out what only serves to collect results.
    pub fn run_as(&self, command: &str, job: &Job) -> Observed {
        let mut observed = Observed::new(command.to_owned(), self.finish(job.clone()));
        // The copy's path means nothing to the reader.
        let root = format!("{}/", self.tree.sandbox.root().display());
        let plain = crate::pattern!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(&observed.output, "");
        let base = self.tree.sandbox.base().to_string_lossy();
        observed.output = plain.replace(&root, "").replace(&*base, "");
        observed
    }

    /// The standard output of a command that succeeds, or else what became of it.
    pub fn ask(&self, job: &Job) -> Result<String, Box<Observed>> {
        let finished = self.finish(Job {
            errors_apart: true,
            ..job.clone()
        });
        match finished.ending {
            Ending::Succeeded => Ok(finished.output),
            _ => Err(Box::new(Observed::new(command_line(job), finished))),
        }
    }

    fn finish(&self, mut job: Job) -> recut_toolchain::Finished {
        job.variables.splice(0..0, self.tree.settings.env.clone());
        let cancelled = || self.progress.cancelled();
        self.tree.sandbox.host.run(&job, &cancelled)
    }

    /// The path of a report.
    pub fn report(&self, name: &str) -> String {
        self.scratch.join(name).to_string_lossy().into_owned()
    }

    /// Empty if it wasn't written.
    pub fn read_report(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.scratch.join(name)).unwrap_or_default()).into_owned()
    }
}

pub fn command_line(job: &Job) -> String {
    let quote = |word: &String| match word.contains(|c: char| " \t\n'\"$&;|<>*?()`\\".contains(c)) {
        true => shlex::try_quote(word).map_or_else(|_| word.clone(), Into::into),
        false => word.clone(),
    };
    let words = job.arguments.iter().map(quote);
    let program = file_name(&job.program).to_owned();
    let words: Vec<_> = std::iter::once(program).chain(words).collect();
    words.join(" ")
}

pub fn set(job: &mut Job, name: &str, value: impl Into<String>) {
    job.variables.push((name.to_owned(), value.into()));
}

pub fn add<S: AsRef<str>>(job: &mut Job, words: impl IntoIterator<Item = S>) {
    (job.arguments).extend(words.into_iter().map(|word| word.as_ref().to_owned()));
}

/// A path as an argument, which no program takes for an option.
pub fn operand(path: &str) -> String {
    match path.starts_with('-') {
        true => format!("./{path}"),
        false => path.to_owned(),
    }
}
