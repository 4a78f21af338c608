//! Its language server, and the tools that its gates run.

use std::path::Path;

use recut_model::{GateTool, Launch, Machine, Server, Tools};
use serde_json::json;

pub const TOOLS: Tools = Tools {
    settings: "pom.xml *.gradle *.gradle.kts *.jar",
    gates: &[GateTool::new("javac", "--version", "compile")],
    server: Some(SERVER),
    ..Tools::DEFAULT
};

const SERVER: Server = Server {
    name: "jdtls",
    program: "jdtls",
    pinned: "1.57.0",
    version_argument: None,
    runs_build: true,
    installers: &[
        "micromamba create --yes --quiet --override-channels --channel=conda-forge \
        jdtls={version} openjdk=25 --prefix {prefix}",
    ],
    installer_needed: "micromamba",
    configure,
    ..Server::DEFAULT
};

fn configure(host: &dyn Machine, _: &[&Path], launch: &mut Launch) {
    let program = Path::new(launch.command.get_program()).to_owned();
    // conda-forge's launcher expects its environment to be active.
    let prefix = program
        .ancestors()
        .nth(2)
        .filter(|prefix| prefix.join("conda-meta").is_dir());
    if let Some(prefix) = prefix {
        launch
            .command
            .env("CONDA_PREFIX", prefix)
            .env("JAVA_HOME", prefix.join("lib/jvm"));
    }
    launch.settings = json!({"java": {
        "autobuild": {"enabled": false},
        "import": {
            "gradle": {"offline": {"enabled": true}, "wrapper": {"enabled": false}},
            "maven": {"offline": {"enabled": true}},
        },
    }});
    launch.options = json!({
        "settings": launch.settings,
        "extendedClientCapabilities": {"classFileContentsSupport": true},
    });
    launch.announces_readiness = true;
    launch
        .command
        .arg("--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false");
    launch.command.arg("-data").arg(host.scratch("jdtls"));
}
