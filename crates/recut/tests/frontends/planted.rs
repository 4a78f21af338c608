//! A repository that plants commands wherever a tool might pick one up.

use std::fs;

use serde_json::json;

use crate::client::Client;
use crate::project::{Project, run};

/// Each source has a use that only a language server could settle, so one is started if installed.
const SOURCES: [(&str, &str); 7] = [
    (
        "src/a.ts",
        "export class A { size() { return 1; } }\nexport const f = (x) => x.size();\n",
    ),
    (
        "a.py",
        "class A:\n    def size(self):\n        return 1\n\n\ndef f(x):\n    return x.size()\n",
    ),
    ("go.mod", "module m\n\ngo 1.22\n"),
    (
        "a.go",
        "package m\n\nimport \"other.example/x\"\n\ntype A struct{}\n\nfunc (A) Size() {}\n\nfunc f() { x.Make().Size() }\n",
    ),
    (
        "Cargo.toml",
        "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
    ),
    (
        "src/lib.rs",
        "pub struct A;\nimpl A { pub fn size(&self) {} }\npub fn f() { other::make().size() }\n",
    ),
    (
        "tsconfig.json",
        "{\"compilerOptions\": {\"plugins\": [{\"name\": \"plugin\"}]}}\n",
    ),
];

fn plant(project: &Project) {
    let mark = project.beside("mark");
    let command = format!("echo ran >>'{}'", mark.display());
    let programs = [
        "node_modules/.bin/tsc",
        "node_modules/.bin/git",
        "node_modules/.bin/node",
        ".venv/bin/ty",
        ".venv/bin/python",
        "bin/gopls",
        "bin/go",
        "bin/cargo",
        "bin/rust-analyzer",
        "bin/tool",
        ".git/hooks/post-index-change",
        ".git/hooks/reference-transaction",
    ];
    for path in programs {
        project.write(path, &format!("#!/bin/sh\n{command}\n"));
        recut_toolchain::set_executable(&project.root().join(path), true).unwrap();
    }
    let script = format!("require('fs').writeFileSync({mark:?}, '');\n");
    project.write("node_modules/plugin/index.js", &script);
    project.write("conftest.py", &format!("open({mark:?}, 'w')\n"));
    project.write(
        "build.rs",
        &format!("fn main() {{ std::fs::write({mark:?}, \"\").unwrap() }}\n"),
    );
    project.write(
        ".cargo/config.toml",
        "[build]\nrustc-wrapper = \"bin/tool\"\n",
    );
    project.write(".gitattributes", "* filter=mark diff=mark\n");
    let settings = format!(
        "version = 1\n[gates.commands.own]\nrun = {command:?}\n[improve.agent]\ncommand = {command:?}\n"
    );
    project.write("recut.toml", &settings);
    for setting in [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.mark.textconv",
        "filter.mark.clean",
        "filter.mark.smudge",
    ] {
        project.git(&["config", setting, &command]);
    }
}

#[test]
fn previews_and_queries_run_nothing_that_the_repository_supplies() {
    let project = Project::committed(&SOURCES);
    plant(&project);
    project.write("a.py", &format!("{}\n\nLIMIT = 1\n", SOURCES[1].1));
    let own = ["node_modules/.bin", ".venv/bin", "bin"].map(|it| project.root().join(it));
    let usual = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(own.into_iter().chain(std::env::split_paths(&usual))).unwrap();
    let lines = [
        "rename src/a.ts#size count",
        "rename a.py#size count",
        "rename a.go#Size Count",
        "rename src/lib.rs#size count",
        "move a.py b.py",
        "refs a.py#size",
        "impact",
        "map",
        "check",
        "dead-code",
        "detect",
        "detect docs-updater --scope staged",
        "detect tech-debt",
        "detect changelog",
        "verify --base HEAD --no-gates",
        "improve",
        "doctor",
    ];
    for line in lines {
        let mut command = project.command(&line.split(' ').collect::<Vec<_>>());
        let done = run(command.env("PATH", &path), "");
        assert!(
            done.code <= 1 && !done.out.is_empty(),
            "{line}: {}",
            done.err
        );
        assert!(
            !project.beside("mark").exists(),
            "`recut {line}` ran a planted command"
        );
    }
    project.write("pkg/a.py", SOURCES[1].1);
    for line in [
        "rename a.py#size count",
        "move a.py b.py",
        "verify --no-gates",
        "doctor",
    ] {
        let mut command = project.command(&["-C", "pkg"]);
        run(command.args(line.split(' ')).env("PATH", &path), "");
        assert!(!project.beside("mark").exists(), "`recut -C pkg {line}`");
    }
    let mut inner = Client::start(project.command(&["mcp", "pkg"]).env("PATH", &path));
    let preview = inner.call(
        "rename_symbol",
        json!({"symbol": "size", "new_name": "count"}),
    );
    assert_eq!(preview["status"], "PREVIEW_OK");
    let mut client = Client::with_profile(&project, "all");
    for tool in ["run_gates", "coverage_map"] {
        assert_ne!(client.call(tool, json!({}))["status"], "OK");
    }
    assert!(!project.beside("mark").exists());
    project.recut(&["gate"]);
    assert!(
        fs::read_to_string(project.beside("mark"))
            .unwrap()
            .contains("ran")
    );
}
