//! The files and folders of its projects, and the tools that check them.

use recut_index::project::{Project, Tests};
use recut_model::{GateTool, Tools};

use crate::manifest::{compared, lines_with};

pub const PROJECT: Project = Project {
    manifests: &[compared("*.csproj *.props", |text| {
        lines_with(text, &["PackageReference", "PackageVersion"])
    })],
    generated_files: "*.g.cs *.Designer.cs",
    tests: Tests {
        runner_files: "*",
        marks: "Test Fact Theory TestMethod",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};

pub const TOOLS: Tools = Tools {
    settings: "*.csproj *.sln *.slnx *.props *.targets",
    gates: &[GateTool::new(
        "dotnet",
        "--version",
        "build or run the tests",
    )],
    offline: &[("DOTNET_CLI_TELEMETRY_OPTOUT", "1")],
    ..Tools::DEFAULT
};
