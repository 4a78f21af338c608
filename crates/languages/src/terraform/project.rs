//! The files and folders of its projects, and the tools that check them.

use recut_index::project::Project;
use recut_model::{GateTool, Tools};

use crate::manifest::{compared, lines_with};

pub const PROJECT: Project = Project {
    manifests: &[compared("*.tf", remote_sources)],
    lock_files: "*.lock.hcl",
    installed: ".terraform",
    ..Project::DEFAULT
};

pub const TOOLS: Tools = Tools {
    language_ids: &[("tfvars", "terraform-vars")],
    settings: "*.tf.json",
    lone_cr_ends_line: false,
    gates: &[GateTool::new(
        "tofu terraform",
        "-version",
        "validate or plan",
    )],
    offline: &[("CHECKPOINT_DISABLE", "1")],
    ..Tools::DEFAULT
};

fn remote_sources(text: &str) -> Vec<String> {
    let is_remote = |it: &String| {
        (it.starts_with("version") || it.starts_with("source ")) && !it.contains("\".")
    };
    let lines = lines_with(text, &["version", "source"]).into_iter();
    lines
        .filter(is_remote)
        .map(|it| it.replace(' ', ""))
        .collect()
}
