//! The files and folders of its projects, and the conventions of their tests.

use recut_index::project::{Project, Tests};

use crate::manifest::{compared, lines_with};

pub const PROJECT: Project = Project {
    manifests: &[
        compared("pom.xml", |text| {
            lines_with(text, &["<artifactId>", "<version>", ".version>"])
        }),
        compared("*.gradle *.gradle.kts", |text| {
            lines_with(text, &["mplementation", "api", "Only", "classpath"])
        }),
    ],
    lock_files: "*.versions.toml",
    foreign_folders: ".gradle",
    tests: Tests {
        runner_files: "*",
        marks: "Test ParameterizedTest",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};
