//! The files and folders of its projects, and the conventions of their tests.

use recut_index::project::{Dependency, Manifest, Project, Tests, Version};
use recut_index::{FileId, Sources};

use crate::manifest::{self, lines_with};

pub const PROJECT: Project = Project {
    roots: "go.mod",
    manifests: &[Manifest {
        files: "go.mod",
        entries: |text| lines_with(text, &[" v", "=>"]),
        dependencies: Some(dependencies),
    }],
    lock_files: "go.sum go.work.sum",
    tool_files: "go.mod go.sum",
    generated_files: "*.pb.go",
    runners: "go",
    embed_directive: "//go:embed",
    tests: Tests {
        runner_files: "*_test.go",
        names: "Example* Benchmark* Fuzz*",
        disturbers: "TestMain init",
        assertions: "error errorf fatal fatalf failnow",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};

fn dependencies(sources: &Sources, file: FileId) -> Result<Vec<Dependency>, String> {
    let (mut block, mut declared) = ("", Vec::new());
    for (line, written) in (1..).zip(manifest::text(sources, file).lines()) {
        let code = written.split("//").next().unwrap_or_default();
        match (block, &code.split_whitespace().collect::<Vec<_>>()[..]) {
            (_, [directive, "("]) => block = directive,
            (_, [")"]) => block = "",
            (_, ["require", name, _]) | ("require", [name, _]) => {
                declared.push(Dependency::new(name, line, Version::Other))
            }
            _ => {}
        }
    }
    Ok(declared)
}
