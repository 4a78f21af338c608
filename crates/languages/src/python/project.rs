//! The files and folders of its projects, and the conventions of their tests.

use recut_index::project::{Dependency, Manifest, Project, Tests, Version};
use recut_index::{FileId, Sources};

use crate::manifest::{
    self, compared, keyed_dependency, lines_with, toml_dependencies, toml_entries,
};

pub const PROJECT: Project = Project {
    roots: "pyproject.toml setup.py",
    manifests: &[
        Manifest {
            files: "pyproject.toml",
            entries: toml_entries,
            dependencies: Some(|sources, it| toml_dependencies(sources, it, LOCKS, dependency)),
        },
        Manifest {
            files: "*requirements*.txt",
            entries: every_line,
            dependencies: Some(requirements),
        },
        compared(
            "*requirements*.in constraints*.txt constraints*.in",
            every_line,
        ),
        compared("Pipfile", toml_entries),
        compared("setup.py setup.cfg", |text| {
            lines_with(text, &["requires", ">=", "==", "~="])
        }),
    ],
    tool_files: "PKG-INFO",
    installed: "__pycache__ site-packages",
    caches: "__pycache__",
    environment_marker: "pyvenv.cfg",
    package_marker: "__init__.py",
    foreign_folders: ".venv .tox htmlcov",
    generated_files: "*_pb2.py *_pb2_grpc.py",
    runners: "pytest python python3 uv",
    tests: Tests {
        files: "conftest.*",
        runner_files: "test_*.py *_test.py",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};

const LOCKS: &str = "uv.lock poetry.lock pdm.lock";

fn every_line(text: &str) -> Vec<String> {
    lines_with(text, &[""])
}

fn requirements(sources: &Sources, file: FileId) -> Result<Vec<Dependency>, String> {
    let lines = (1..).zip(manifest::text(sources, file).lines());
    Ok(lines
        .filter_map(|(line, it)| requirement(it, line))
        .collect())
}

/// One requirement, as PEP 508 writes it.
fn requirement(written: &str, line: u32) -> Option<Dependency> {
    let written = written
        .split(['#', ';', '\\'])
        .next()?
        .split(" --")
        .next()?
        .trim();
    let end = written.find(|it: char| !(it.is_ascii_alphanumeric() || "-_.".contains(it)));
    let (name, rest) = written.split_at(end.unwrap_or(written.len()));
    let wanted = rest.rsplit(']').next()?.trim_matches([' ', '(', ')']);
    let version = match wanted.strip_prefix("==") {
        _ if !name.starts_with(|it: char| it.is_ascii_alphanumeric()) => return None,
        Some(pin) if !pin.contains(['*', ',']) => {
            Version::Pinned(pin.trim_matches(['=', ' ']).to_owned())
        }
        _ if wanted.is_empty() || wanted.starts_with(['<', '>', '~', '!', '=']) => Version::Range,
        _ => Version::Other,
    };
    Some(Dependency::new(name, line, version))
}

/// One string of `pyproject.toml`.
fn dependency(keys: &[&str], written: &str, line: u32) -> Option<Dependency> {
    match keys {
        ["project", "dependencies"]
        | ["project", "optional-dependencies", _]
        | ["dependency-groups", _] => requirement(written, line),
        ["tool", "poetry", ..] => {
            let name = keyed_dependency(keys).filter(|it| *it != "python")?;
            let pin = written.trim_start_matches('=');
            let version =
                match pin.starts_with(|it: char| it.is_ascii_digit()) && !pin.contains('*') {
                    true => Version::Pinned(pin.to_owned()),
                    false => Version::Range,
                };
            Some(Dependency::new(name, line, version))
        }
        _ => None,
    }
}
