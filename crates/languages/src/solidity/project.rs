//! The files and folders of its projects, and the tools that check them.

use recut_index::project::{Project, Tests};
use recut_model::{GateTool, Tools};

pub const PROJECT: Project = Project {
    tests: Tests {
        files: "*.t.sol",
        runner_files: "*.t.sol",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};

pub const TOOLS: Tools = Tools {
    settings: "foundry.toml remappings.txt",
    gates: &[GateTool::new("solc solcjs", "--version", "compile")],
    ..Tools::DEFAULT
};
