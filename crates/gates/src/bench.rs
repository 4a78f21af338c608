//! One side of the change as the stacks see it: files to find gates in, and a place to run them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use recut_model::Progress;
use recut_toolchain::{Ending, Job};

use crate::Sandbox;
use crate::gate::{Observed, Test};
use crate::settings::Settings;

/// Paths are relative to the root.
pub struct Tree<'a> {
    pub sandbox: &'a Sandbox,
    pub settings: &'a Settings,
    /// Sorted.
    pub files: Vec<String>,
}

pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "" => name.to_owned(),
        _ => format!("{folder}/{name}"),
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders that hold `path`, innermost first, down to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |it| {
        (!it.is_empty()).then(|| parent(it))
    })
}

/// `path` as seen from `folder`, if it is in there.
pub fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    Path::new(path).strip_prefix(folder).ok()?.to_str()
}

/// `path` without its `.` and `..`.
pub fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|it| *it != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// `chosen`, and all that use one of them, however indirectly. An edge is a user and what it uses.
pub fn with_users(mut chosen: BTreeSet<String>, edges: &[(String, String)]) -> BTreeSet<String> {
    let mut queue: Vec<_> = chosen.iter().cloned().collect();
    while let Some(next) = queue.pop() {
        let users = edges.iter().filter(|(_, used)| *used == next);
        let users = users.map(|(user, _)| user.clone());
        queue.extend(users.filter(|user| chosen.insert(user.clone())));
    }
    chosen
}

impl Tree<'_> {
    pub fn path(&self, path: &str) -> PathBuf {
        self.sandbox.root().join(path).components().collect()
    }

    pub fn has(&self, folder: &str, name: &str) -> bool {
        self.path(&join(folder, name)).is_file()
    }

    /// Whether it is in the copy, and git doesn't ignore it.
    pub fn lists(&self, path: &str) -> bool {
        self.files
            .binary_search_by(|it| it.as_str().cmp(path))
            .is_ok()
    }

    /// Empty if it can't be read.
    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(path)).unwrap_or_default()).into_owned()
    }

    pub fn under(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = join(folder, "");
        let first = self.files.partition_point(|file| *file < start);
        let files = self.files[first..].iter().map(String::as_str);
        files.take_while(move |file| file.starts_with(&start))
    }

    /// The nearest folder above `path` that holds one of `manifests`.
    pub fn owner<'p>(&self, path: &'p str, manifests: &[&str]) -> Option<&'p str> {
        folders_above(path).find(|folder| manifests.iter().any(|name| self.has(folder, name)))
    }

    /// A path that a tool printed, if it is in the copy. A relative one starts from `folder`.
    pub fn relative(&self, folder: &str, path: &str) -> Option<String> {
        let inside = match Path::new(path).is_absolute() {
            true => normalize(
                Path::new(path)
                    .strip_prefix(self.sandbox.root())
                    .ok()?
                    .to_str()?,
            ),
            false => normalize(&join(folder, path)),
        };
        (!inside.starts_with("..")).then_some(inside)
    }
}

/// Where one run of one gate happens.
pub struct Bench<'a> {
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

impl Bench<'_> {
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

    /// The arguments that the settings add to this gate.
    pub fn extra(&self) -> Vec<String> {
        let extra = self.tree.settings.args.get(self.name);
        extra.cloned().unwrap_or_default()
    }

    /// The tests to leave out.
    pub fn failed_before(&self) -> Vec<&str> {
        let failed = self.without.iter().flat_map(|it| it.named(Test::Failed));
        failed.map(String::as_str).collect()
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
        self.run_as(&spelled(job), job)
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
            _ => Err(Box::new(Observed::new(spelled(job), finished))),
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

pub fn spelled(job: &Job) -> String {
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
