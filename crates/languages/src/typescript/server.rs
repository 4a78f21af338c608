//! Its language server, and the tools that its gates run.

use std::path::Path;

use recut_model::{GateTool, Launch, Machine, Server, Tools};
use serde_json::json;

pub const TOOLS: Tools = Tools {
    language_ids: &[
        ("tsx", "typescriptreact"),
        ("js mjs cjs", "javascript"),
        ("jsx", "javascriptreact"),
    ],
    settings: "*.json",
    gates: &[
        GateTool::new("node", "--version", "run the tests"),
        GateTool::new("tsc", "--version", "check types"),
    ],
    program_folders: "node_modules/.bin",
    server: Some(SERVER),
    ..Tools::DEFAULT
};

const SERVER: Server = Server {
    program: "tsc",
    pinned: "7.1.2",
    name: "TypeScript 7",
    arguments: &["--lsp", "--stdio"],
    oldest_major: 7,
    installers: &[
        "npm install --ignore-scripts --no-audit --no-fund typescript@{version} --prefix {prefix}",
    ],
    installer_needed: "npm",
    bin: "node_modules/.bin",
    configure,
    ..Server::DEFAULT
};

fn configure(host: &dyn Machine, _: &[&Path], launch: &mut Launch) {
    let preferences = json!({
        "disableAutomaticTypeAcquisition": true,
        "tsserver": {"automaticTypeAcquisition": {"enabled": false}},
    });
    launch.options = json!({
        "disablePushDiagnostics": true,
        "runExternalCode": host.allows_commands(),
        "userPreferences": preferences,
    });
    launch.settings =
        json!({"js/ts": preferences, "typescript": preferences, "javascript": preferences});
    launch.command.env("npm_config_offline", "true");
}
