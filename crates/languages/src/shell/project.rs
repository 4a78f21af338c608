//! The files and folders of its projects, and the tools that check them.

use recut_index::project::{Project, Tests};
use recut_model::{GateTool, Tools};

pub const PROJECT: Project = Project {
    runners: "bash sh",
    tests: Tests {
        files: "*.bats *.bats.*",
        runner_files: "*.bats",
        are_scripts: true,
        assertions: "[ [[ test",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};

pub const TOOLS: Tools = Tools {
    language_ids: &[("sh bash bats", "shellscript")],
    lone_cr_ends_line: false,
    gates: &[
        GateTool::new("bash", "--version", "run the scripts"),
        GateTool::new("shellcheck", "--version", "lint the scripts"),
    ],
    ..Tools::DEFAULT
};
