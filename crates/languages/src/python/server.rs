//! Its language server, and the tools that its gates run.

use std::path::Path;

use recut_model::{GateTool, Launch, Machine, Server, Tools};
use serde_json::json;

pub const TOOLS: Tools = Tools {
    settings: "pyproject.toml ty.toml py.typed",
    gates: &[
        GateTool::new("python3", "--version", "run the code"),
        GateTool::new("pytest", "--version", "run pytest tests"),
    ],
    tidy: &[("PYTHONDONTWRITEBYTECODE", "1")],
    program_folders: ".venv/bin",
    environments: ".venv venv",
    server: Some(SERVER),
    ..Tools::DEFAULT
};

const SERVER: Server = Server {
    name: "ty",
    program: "ty",
    pinned: "1.5.0",
    arguments: &["server"],
    installers: &[
        "uv pip install --only-binary=:all: ty=={version} --target {prefix}",
        "python3 -m pip install --only-binary=:all: ty=={version} --target {prefix}",
    ],
    installer_needed: "uv, or python3 with pip",
    configure,
    ..Server::DEFAULT
};

fn configure(host: &dyn Machine, _: &[&Path], launch: &mut Launch) {
    launch.options =
        json!({"diagnosticMode": "off", "untrustedWorkspace": !host.allows_commands()});
    launch.settings = json!({"ty": {"diagnosticMode": "off"}});
    launch.command.env("UV_OFFLINE", "1");
}
