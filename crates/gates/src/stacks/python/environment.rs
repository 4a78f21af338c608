//! Finds the project's Python environment, and has it import the copy's code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use recut_model::sha256;
use recut_toolchain::{Ending, Host, Job};

use super::{MANIFESTS, is_test_folder, manifests};
use crate::context::{Context, add, set};
use crate::distinct;
use crate::sandbox::children;
use crate::stacks::installed::ENVIRONMENT;
use crate::tree::{Tree, enclosing, file_name, join, parent};

/// The folders that usually hold a project's packages. They go on the path, so that a project
/// which isn't installed can be tested.
pub fn import_roots(tree: &Tree, folder: &str) -> Vec<PathBuf> {
    let (projects, mut roots) = (tree.named(&MANIFESTS), Vec::new());
    for project in [folder].into_iter().chain(projects.map(parent)) {
        let inner = ["src", "lib", "python"].map(|name| join(project, name));
        let is_root = |it: &&String| {
            !tree.has(it, "__init__.py") && tree.under(it).any(|file| file.ends_with(".py"))
        };
        let own = inner.iter().filter(is_root).map(String::as_str);
        let flat = (project == folder || is_library(tree, project)).then_some(project);
        roots.extend(own.chain(flat).map(|it| tree.path(it)));
    }
    distinct(roots)
}

/// Whether a sibling project is one that others import, and not an example or a fixture.
fn is_library(tree: &Tree, project: &str) -> bool {
    !is_test_folder(project)
        && !project.contains("example")
        && (tree.has(project, "pyproject.toml") || tree.has(project, "setup.py"))
}

/// The environment's interpreter, ready for arguments.
pub fn python(ctx: &Context) -> Job {
    let mut job = ctx.job(["python3"]);
    enter(ctx, &mut job, environment(ctx));
    let roots = import_roots(ctx.tree, ctx.folder);
    redirect_imports(ctx, &mut job, roots);
    job
}

/// Puts a command of the project's own in the environment. Such a command may install packages,
/// so an environment that is merely on `PATH` is copied too.
pub fn prepare(ctx: &Context, job: &mut Job) {
    let is_manifest = |it: &str| MANIFESTS.contains(&it) || it.starts_with("requirements");
    let on_path = || {
        ctx.tree.under("").find(|it| is_manifest(file_name(it)))?;
        let program = ctx.locate(&ctx.job(["python3"]))?;
        Some(program.parent()?.parent()?.to_owned()).filter(|it| is_environment(it))
    };
    enter(ctx, job, environment(ctx).or_else(on_path));
    redirect_imports(ctx, job, Vec::new());
}

fn enter(ctx: &Context, job: &mut Job, environment: Option<PathBuf>) {
    if let Some(copy) = environment.and_then(|it| ctx.tree.sandbox.copy_environment(&it).ok()) {
        job.first_on_path.push(copy.join("bin"));
        for name in ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"] {
            set(job, name, copy.to_string_lossy());
        }
    }
    // Python would take one side's bytecode for the other's, given the same size and second.
    set(job, "PYTHONDONTWRITEBYTECODE", "1");
}

/// Adds a folder to the end of the import path of a job from [`python`].
pub fn extend_path(python: &mut Job, folder: &Path) {
    let path = python.variables.iter().rfind(|it| it.0 == "PYTHONPATH");
    let path = format!("{}:{}", path.map_or("", |it| &it.1), folder.display());
    set(python, "PYTHONPATH", path);
}

fn is_environment(folder: &Path) -> bool {
    folder.join(ENVIRONMENT).is_file()
}

/// The active one, the one in the project, or the one that its package manager keeps elsewhere.
fn environment(ctx: &Context) -> Option<PathBuf> {
    let tree = ctx.tree;
    let named = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].iter();
    let named = named.filter_map(|it| Some(tree.path(ctx.folder).join(ctx.variable(it)?)));
    let own = enclosing(ctx.folder).flat_map(|folder| {
        let mut all: Vec<_> = children(&tree.path(folder)).map(|it| it.path()).collect();
        all.sort_by_key(|it| (!it.ends_with(".venv"), !it.ends_with("venv"), it.clone()));
        all
    });
    let mut candidates = named.chain(own).filter(|it| is_environment(it));
    let managed =
        || (tree.sandbox).remembered(&format!("python in {}", ctx.folder), || managed(ctx));
    candidates.next().or_else(managed)
}

fn managed(ctx: &Context) -> Option<PathBuf> {
    let (tree, folder) = (ctx.tree, ctx.folder);
    let (settings, inside) = (manifests(tree, folder), join(folder, "x"));
    let mut questions = Vec::new();
    if tree.has(folder, "poetry.lock") || settings.contains("poetry") {
        questions.push(vec!["poetry", "env", "info", "--path"]);
    }
    if tree.has(folder, "Pipfile") {
        questions.push(vec!["pipenv", "--venv"]);
    }
    if tree.has(folder, "hatch.toml") || settings.contains("hatch") {
        let names = ["hatch-test", "test", "tests", "default"];
        questions.extend(names.map(|it| vec!["hatch", "env", "find", it]));
    }
    // These tools know a project by its path, so they are asked in the user's own folder.
    let origin = tree.sandbox.origin();
    let ask = |words: Vec<&str>| {
        let job = Job {
            folder: origin.join(folder),
            errors_apart: true,
            ..ctx.job(words)
        };
        let finished = Host::new(origin, true).run(&job, &|| ctx.progress.cancelled());
        let mut lines = finished.output.lines().map(PathBuf::from);
        lines.rfind(|it| finished.ending == Ending::Succeeded && is_environment(it))
    };
    let found: Vec<_> = questions.into_iter().filter_map(ask).collect();
    let for_tests = found.iter().find(|it| it.join("bin/pytest").exists());
    let installed = for_tests.or(found.first()).cloned();
    installed.or_else(|| synced_by_uv(ctx, tree.owner(&inside, &["uv.lock"])?))
}

/// `uv run` makes the environment when it is first needed. Here it is made beside the copy.
fn synced_by_uv(ctx: &Context, project: &str) -> Option<PathBuf> {
    let name = format!("uv-{}", &sha256(project.as_bytes())[..8]);
    let environment = ctx.tree.sandbox.cache_folder(&name);
    let mut job = ctx.job(["uv", "sync", "--frozen", "--all-packages"]);
    let place = environment.to_string_lossy();
    set(&mut job, "UV_PROJECT_ENVIRONMENT", place);
    ctx.ask(&job).ok()?;
    if !environment.join("bin/pytest").exists() {
        add(&mut job, ["--all-extras", "--all-groups"]);
        // Extras may conflict, and the tests may need none.
        let _ = ctx.ask(&job);
    }
    Some(environment)
}

/// Puts first on the path the copy of each folder that the interpreter would import the project
/// from. An environment that wasn't copied leads into the user's tree, and a plain install holds
/// an old version.
fn redirect_imports(ctx: &Context, job: &mut Job, mut roots: Vec<PathBuf>) {
    let (tree, sandbox) = (ctx.tree, ctx.tree.sandbox);
    let is_package = |it: &str| tree.has(it, "__init__.py");
    let mut homes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for package in tree.named(&["__init__.py"]).map(parent) {
        if !package.is_empty() && !is_package(parent(package)) && !is_test_folder(package) {
            (homes.entry(file_name(package)).or_default()).push(parent(package));
        }
    }
    let modules = tree.under("").filter(|it| !is_package(parent(it)));
    let names = modules.filter_map(|it| file_name(it).strip_suffix(".py"));
    let names = homes.keys().copied().chain(names);
    let mut ask = Job {
        program: "python3".into(),
        arguments: vec!["-c".into(), include_str!("whereabouts.py").into()],
        ..job.clone()
    };
    add(&mut ask, names.filter(|it| !it.contains('.')));
    let answer = ctx.ask(&ask).unwrap_or_default();
    let (path, folders): (Vec<PathBuf>, BTreeMap<String, PathBuf>) =
        serde_json::from_str(answer.lines().last().unwrap_or_default()).unwrap_or_default();
    let is_packages = |it: &Path| it.ends_with("site-packages") || it.ends_with("dist-packages");
    let editable = path
        .iter()
        .chain(folders.values())
        .filter(|it| !is_packages(it));
    let editable = editable.filter_map(|it| sandbox.copy_of(it));
    roots.extend(editable.filter(|it| !it.join("os.py").exists() && !it.ends_with("lib-dynload")));
    for (name, folder) in &folders {
        // Of two packages with one name, such as a vendored one, neither need be the installed one.
        if let Some([home]) = homes.get(name.as_str()).map(Vec::as_slice)
            && is_packages(folder)
            && !home.contains("vendor")
        {
            roots.push(tree.path(home));
        }
    }
    let given = ctx.variable("PYTHONPATH").map(std::env::split_paths);
    let all = distinct(given.into_iter().flatten().chain(roots));
    let path = std::env::join_paths(all).unwrap_or_default();
    set(job, "PYTHONPATH", path.to_string_lossy());
}
