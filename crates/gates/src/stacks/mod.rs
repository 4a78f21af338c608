//! Finds the gates of a change, and says where a new test goes and what runs it.
//!
//! A *stack* is a language's build tools and test runners. Each has a module here, and nothing else
//! in the crate knows one from another.

mod actions;
mod custom;
mod dotnet;
mod go;
pub mod installed;
mod javascript;
mod jvm;
pub mod output;
mod python;
mod rust;
mod shell;
mod terraform;

use recut_languages::is_test_path;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use recut_index::Language;
use recut_index::testing::{Callable, TestFile, Testing};
use recut_toolchain::Job;

use crate::change::text;
use crate::context::{Context, add, operand};
use crate::gate::{Gate, Observed};
use crate::settings::{Settings, matches};
use crate::tree::{Tree, file_name};
use crate::{ChangedFile, Sandbox};

/// Every gate that can be found, as the settings name it.
pub const NAMES: &[&str] = &[
    "actionlint",
    "bats",
    "cargo-test",
    "django",
    "dotnet-build",
    "dotnet-test",
    "go-test",
    "gradle",
    "maven",
    "npm-test",
    "pytest",
    "shellcheck",
    "terraform-fmt",
    "terraform-plan",
    "terraform-validate",
    "tflint",
    "tsc",
    "unittest",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stack {
    Actions,
    Dotnet,
    Go,
    JavaScript,
    Jvm,
    Python,
    Rust,
    Shell,
    Terraform,
}

/// Takes the changed sources of its stack, and the changed data files, which any project may read.
type Finder = fn(&Tree, &[&str], &[&str]) -> Vec<Gate>;

const STACKS: [(Stack, &str, Finder); 9] = [
    (Stack::Actions, "", actions::gates),
    (Stack::Dotnet, "cs fs vb", dotnet::gates),
    (Stack::Go, "go", go::gates),
    (
        Stack::JavaScript,
        "js jsx mjs cjs ts tsx mts cts vue svelte",
        javascript::gates,
    ),
    (Stack::Jvm, "java kt scala groovy", jvm::gates),
    (Stack::Python, "py pyi", python::gates),
    (Stack::Rust, "rs", rust::gates),
    (Stack::Shell, "sh bash bats", shell::gates),
    (Stack::Terraform, "tf tfvars tofu", terraform::gates),
];

const UNSUPPORTED: &str = "c cc clj cpp cxx dart erl ex exs h hpp hs jl lua m ml nix php pl ps1 r rb sol sql swift zig zsh";
const PROSE: &str = "adoc md rst";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Source(Stack),
    /// Code of a stack that has no gate.
    Unsupported,
    /// A manifest, a fixture or a template.
    Data,
    /// What no test depends on.
    Prose,
}

impl Role {
    /// A script may be known only by its `#!` line, or be part of a component's file.
    pub fn language(self, path: &str) -> Option<&'static dyn Language> {
        let id = match self {
            Self::Source(Stack::JavaScript) => "typescript",
            Self::Source(Stack::Python) => "python",
            Self::Source(Stack::Shell) => "shell",
            Self::Source(_) => "",
            _ => return None,
        };
        let mut all = recut_languages::ALL.iter().copied();
        all.find(|it| it.id() == id || it.claims(path))
    }

    pub fn testing(self, path: &str) -> Option<&'static dyn Testing> {
        self.language(path)?.testing()
    }

    /// Whether a canary in it shows by running. Elsewhere it shows by failing to compile.
    pub fn is_interpreted(self) -> bool {
        self.may_be_installed() || self == Self::Source(Stack::Shell)
    }

    /// Whether tests may load an installed or built copy in its place.
    pub fn may_be_installed(self) -> bool {
        matches!(self, Self::Source(Stack::JavaScript | Stack::Python))
    }

    /// Whether it is only checked or planned, since no test runs it.
    pub fn is_declarative(self) -> bool {
        matches!(self, Self::Source(Stack::Terraform | Stack::Actions))
    }
}

pub fn role(path: &str, source: impl FnOnce() -> String) -> Role {
    let name = file_name(path);
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let among = |list: &str| list.split(' ').any(|it| Some(it) == extension);
    // An application's own `fixtures` are code.
    let is_fixture = path.split('/').any(|it| it == "testdata")
        || crate::pattern!(r"(^|/)(tests?|__tests__|specs?|e2e)/(.*/)?fixtures/|^fixtures/")
            .is_match(path);
    if actions::claims(path) {
        Role::Source(Stack::Actions)
    } else if is_fixture {
        Role::Data
    } else if let Some((stack, ..)) = STACKS.iter().find(|(_, extensions, _)| among(extensions)) {
        Role::Source(*stack)
    } else if among(UNSUPPORTED) {
        Role::Unsupported
    } else if among(PROSE) && !is_test_path(path)
        || ["LICENSE", ".git", "recut.toml"]
            .iter()
            .any(|it| name.starts_with(it))
    {
        Role::Prose
    } else if extension.is_some() {
        Role::Data
    } else {
        let program = crate::pattern!(r"^#!.*\b(bash|sh|dash|ksh|bats|python|node)[\d.]*\b");
        match program.captures(&source()).as_ref().map(|it| &it[1]) {
            Some("python") => Role::Source(Stack::Python),
            Some("node") => Role::Source(Stack::JavaScript),
            Some(_) => Role::Source(Stack::Shell),
            None => Role::Data,
        }
    }
}

/// The paths whose gates are wanted, whether or not they exist on this side.
pub struct Touched(Vec<(String, Role)>);

impl Touched {
    /// Without any change, the whole project.
    pub fn of(tree: &Tree, changes: &[ChangedFile]) -> Self {
        let changed = |file: &ChangedFile| {
            let source = || text(&file.after.clone().or(file.before.clone())).into();
            (file.path.clone(), role(&file.path, source))
        };
        let present = |path: &String| (path.clone(), role(path, || tree.read(path)));
        Self(match changes {
            [] => (tree.files.iter().map(present))
                .filter(|(_, role)| matches!(role, Role::Source(_) | Role::Unsupported))
                .collect(),
            _ => changes.iter().map(changed).collect(),
        })
    }

    /// In the order of the changes.
    pub fn roles(&self) -> impl Iterator<Item = Role> {
        self.0.iter().map(|(_, role)| *role)
    }

    fn with(&self, wanted: impl Fn(Role) -> bool) -> Vec<&str> {
        let files = self.0.iter().filter(|(_, role)| wanted(*role));
        files.map(|(path, _)| path.as_str()).collect()
    }

    pub fn sources(&self) -> impl Iterator<Item = (&str, Role)> {
        let all = self.0.iter().map(|(path, role)| (path.as_str(), *role));
        all.filter(|(_, role)| matches!(role, Role::Source(_) | Role::Unsupported))
    }

    pub fn unsupported(&self, settings: &Settings) -> Vec<String> {
        let has_gate = |path: &str| {
            let mut commands = settings.commands.iter();
            commands.any(|(name, it)| matches(&it.paths, path) && !settings.skip.contains(name))
        };
        let mut files = self.with(|role| role == Role::Unsupported);
        files.retain(|it| !has_gate(it));
        files.into_iter().map(str::to_owned).collect()
    }
}

pub fn discover(tree: &Tree, touched: &Touched) -> Vec<Gate> {
    let data = touched.with(|role| matches!(role, Role::Data | Role::Unsupported));
    let mut gates = Vec::new();
    for (stack, _, find) in STACKS {
        let sources = touched.with(|role| role == Role::Source(stack));
        gates.extend(find(tree, &sources, &data).into_iter().map(|gate| Gate {
            stack: Some(stack),
            ..gate
        }));
    }
    custom::add(tree, &touched.with(|_| true), &mut gates);
    gates.retain(|gate| !tree.settings.skip.contains(&gate.name));
    gates
}

/// The ignored files that a build would make of `sources`, and what they are.
pub fn earlier_builds(sandbox: &Sandbox, sources: &[&str]) -> (Vec<String>, Role) {
    let built = sources.iter().filter(|it| !it.ends_with(".py"));
    let stems: Vec<_> = built.map(|it| Path::new(it).file_stem()).collect();
    let mut builds = sandbox.ignored();
    builds
        .retain(|it| crate::pattern!(r"\.[cm]?js$").is_match(it) && !installed::is_dependency(it));
    builds.retain(|it| stems.contains(&Path::new(it).file_stem()));
    (builds, Role::Source(Stack::JavaScript))
}

/// Where a new test goes, and what runs it.
pub struct Harness<'a> {
    pub file: TestFile<'a>,
    pub folder: String,
    /// Makes the command, for a probe if the flag is set.
    pub job: fn(&Context, &TestFile, bool) -> Job,
    pub warning: Option<&'static str>,
}

impl<'a> Harness<'a> {
    fn new(
        callable: &'a Callable,
        framework: &'static str,
        folder: &str,
        path: String,
        job: fn(&Context, &TestFile, bool) -> Job,
    ) -> Self {
        Self {
            file: TestFile {
                callable,
                path,
                framework,
                module: String::new(),
            },
            folder: folder.to_owned(),
            job,
            warning: None,
        }
    }
}

/// The error says why no test can call the function.
pub fn harness<'a>(
    tree: &Tree,
    language: &str,
    callable: &'a Callable,
) -> Result<Harness<'a>, String> {
    match language {
        "go" => go::harness(tree, callable),
        "python" => python::harness(tree, callable),
        "rust" => rust::harness(tree, callable),
        "shell" => Ok(shell::harness(tree, callable)),
        "typescript" => Ok(javascript::harness(tree, callable)),
        other => Err(format!("no test runner is known for {other}")),
    }
}

/// Of `tests`, the one whose folder shares most with `path`, and then the least deep.
fn nearest<'a>(tests: impl Iterator<Item = &'a str>, path: &str) -> Option<&'a str> {
    tests.min_by_key(|it| {
        let parts = it.split('/').zip(path.split('/'));
        let shared = parts.take_while(|(a, b)| a == b).count();
        (Reverse(shared), it.matches('/').count())
    })
}

/// The projects that own `paths`, each with its share of them.
fn by_owner(
    paths: &[&[&str]],
    owner: impl Fn(&str) -> Option<&str>,
) -> BTreeMap<String, Vec<String>> {
    let mut projects = BTreeMap::<_, Vec<_>>::new();
    for &path in paths.iter().copied().flatten() {
        if let Some(folder) = owner(path) {
            (projects.entry(folder.to_owned()).or_default()).push(path.to_owned());
        }
    }
    projects
}

/// Which of a repository's projects or packages use which: each user with what it uses.
#[derive(Default)]
struct Uses(Vec<(String, String)>);

impl Uses {
    fn add(&mut self, user: &str, used: &str) {
        self.0.push((user.to_owned(), used.to_owned()));
    }

    /// `chosen`, and all that use one of them, however indirectly.
    fn with_users(&self, chosen: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let (mut all, mut queue) = (BTreeSet::new(), Vec::from_iter(chosen));
        while let Some(next) = queue.pop() {
            let users = (self.0.iter()).filter(|(_, used)| *used == next && !all.contains(used));
            queue.extend(users.map(|(user, _)| user.clone()));
            all.insert(next);
        }
        all
    }

    /// `user`, and all that it uses, however indirectly.
    fn needed_by(&self, user: &str) -> BTreeSet<String> {
        let inverse = self.0.iter().map(|(a, b)| (b.clone(), a.clone()));
        Self(inverse.collect()).with_users([user.to_owned()])
    }
}

/// Runs a linter that checks all of `files`, and prints as gcc does.
fn lint(ctx: &Context, job: Job, files: &[String]) -> Observed {
    let mut job = ctx.with_extra(job);
    add(&mut job, files.iter().map(|it| operand(it)));
    let mut observed = ctx.run(&job);
    observed.diagnostics = output::gcc_diagnostics(&observed.output);
    observed.compiled = files.iter().cloned().collect();
    observed
}
