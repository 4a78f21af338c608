//! Finds the gates of a change: one module per stack.

mod actions;
mod custom;
mod dotnet;
mod go;
pub mod javascript;
mod jvm;
pub mod python;
pub mod rust;
pub mod shell;
mod terraform;

use crate::ChangedFile;
use crate::bench::{Tree, file_name};
use crate::change::text;
use crate::gate::Gate;
use crate::settings::Settings;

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
    } else if among(PROSE) && !recut_insight::is_test_path(path)
        || ["LICENSE", ".git", "recut.toml"]
            .iter()
            .any(|it| name.starts_with(it))
    {
        Role::Prose
    } else if extension.is_some() {
        Role::Data
    } else {
        let program =
            crate::pattern!(r"^#!.*\b(?:(bash|sh|dash|ksh|bats)|(python[\d.]*)|(node))\b");
        match program.captures(&source()) {
            Some(found) if found.get(1).is_some() => Role::Source(Stack::Shell),
            Some(found) if found.get(2).is_some() => Role::Source(Stack::Python),
            Some(_) => Role::Source(Stack::JavaScript),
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
            let source = || {
                text(if file.after.is_some() {
                    &file.after
                } else {
                    &file.before
                })
                .into()
            };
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
            commands.any(|(name, it)| it.names(path) && !settings.skip.contains(name))
        };
        let files = self.with(|role| role == Role::Unsupported).into_iter();
        files
            .filter(|it| !has_gate(it))
            .map(str::to_owned)
            .collect()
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

/// The projects that own `paths`, each with its share of them.
fn by_owner(
    paths: &[&[&str]],
    owner: impl Fn(&str) -> Option<&str>,
) -> std::collections::BTreeMap<String, Vec<String>> {
    let mut projects = std::collections::BTreeMap::<_, Vec<_>>::new();
    for &path in paths.iter().copied().flatten() {
        if let Some(folder) = owner(path) {
            (projects.entry(folder.to_owned()).or_default()).push(path.to_owned());
        }
    }
    projects
}
