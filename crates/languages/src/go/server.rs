//! Its language server, and the tools that its gates run.

use std::path::Path;

use recut_model::{GateTool, Launch, Machine, Server, Tools};
use serde_json::json;

pub const TOOLS: Tools = Tools {
    settings: "go.mod go.sum go.work modules.txt",
    lone_cr_ends_line: false,
    gates: &[GateTool::new("go", "version", "build or run the tests")],
    offline: &[("GOTOOLCHAIN", "local")],
    server: Some(SERVER),
    ..Tools::DEFAULT
};

const SERVER: Server = Server {
    name: "gopls",
    program: "gopls",
    pinned: "0.20.0",
    version_argument: Some("version"),
    needs: Some(("go", "micromamba install --channel conda-forge go")),
    installers: &[
        "micromamba create --yes --quiet --override-channels --channel=conda-forge \
        gopls={version} --prefix {prefix}",
        "GOBIN={prefix}/bin go install golang.org/x/tools/gopls@v{version}",
    ],
    installer_needed: "micromamba or go",
    configure,
    ..Server::DEFAULT
};

fn configure(host: &dyn Machine, _: &[&Path], launch: &mut Launch) {
    launch.options =
        json!({"diagnosticsTrigger": "Save", "staticcheck": false, "telemetryPrompt": false});
    launch.settings = json!({"gopls": launch.options});
    // Private modules bypass the proxy unless GONOPROXY names none.
    launch.command.envs([
        ("GOPROXY", "off"),
        ("GONOPROXY", "none"),
        ("GOSUMDB", "off"),
        ("GOVCS", "*:off"),
    ]);
    if !host.allows_commands() {
        // cgo runs a compiler with the repository's flags, and stamping runs git with its settings.
        let flags = format!(
            "{} -buildvcs=false",
            host.variable("GOFLAGS").unwrap_or_default()
        );
        launch.command.env("GOFLAGS", flags.trim());
        launch
            .command
            .envs([("CGO_ENABLED", "0"), ("GOPACKAGESDRIVER", "off")]);
    }
}
