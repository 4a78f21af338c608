//! The files and folders of its projects, and the conventions of their tests.

use recut_index::project::{Dependency, Manifest, Project, Tests, Version};

use crate::manifest::{keyed_dependency, toml_dependencies, toml_entries};

pub const PROJECT: Project = Project {
    roots: "Cargo.toml",
    manifests: &[Manifest {
        files: "Cargo.toml",
        entries: toml_entries,
        dependencies: Some(|sources, it| toml_dependencies(sources, it, "Cargo.lock", dependency)),
    }],
    tool_files: "Cargo.toml",
    tests: Tests {
        runner_files: "*",
        disturbers: "macro_use",
        assertions: "debug_assert* should_panic*",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};

fn dependency(keys: &[&str], wanted: &str, line: u32) -> Option<Dependency> {
    let version = match wanted.strip_prefix('=') {
        Some(pin) if pin.matches('.').count() >= 2 => Version::Pinned(pin.trim().to_owned()),
        // A bare version is how Cargo is meant to be used. An open end isn't.
        _ if wanted == "*" || (wanted.starts_with('>') && !wanted.contains('<')) => Version::Range,
        _ => Version::Other,
    };
    Some(Dependency::new(keyed_dependency(keys)?, line, version))
}
