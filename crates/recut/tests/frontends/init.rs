//! `recut init`, and the skills and workflows that ship with recut.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::project::{Project, run};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let expand = |path: PathBuf| {
        if path.is_dir() {
            files_under(&path)
        } else {
            vec![path]
        }
    };
    children.flat_map(expand).collect()
}

#[test]
fn init_adds_to_what_the_settings_hold_and_can_be_undone() {
    let cursor =
        "{\r\n  // Ours.\r\n  \"mcpServers\": { \"db\": { \"command\": \"db\" } }\r\n}\r\n";
    let codex = "# Ours.\nmodel = \"x\"";
    let project = Project::new([
        (".cursor/mcp.json", cursor),
        (".codex/config.toml", codex),
        (".gemini/settings.json", "{ broken"),
        (".claude/skills/refactor/SKILL.md", "Our own.\n"),
    ]);
    let reply = project.recut(&["init", "--json"]).json();
    assert_eq!(reply["warnings"].as_array().unwrap().len(), 2, "{reply}");
    assert_eq!(project.read(".gemini/settings.json"), "{ broken");
    assert_eq!(
        project.read(".claude/skills/refactor/SKILL.md"),
        "Our own.\n"
    );
    assert!(!project.root().join(".vscode").exists());

    let amended = project.read(".cursor/mcp.json");
    let servers: Value = serde_json::from_str(&amended.replace("  // Ours.\r\n", "")).unwrap();
    assert!(amended.contains("// Ours.") && !amended.replace("\r\n", "").contains('\n'));
    assert_eq!(servers["mcpServers"]["db"], json!({"command": "db"}));
    assert_eq!(
        servers["mcpServers"]["recut"]["env"]["RECUT_ALLOW_SOURCE_EDITS"],
        "1"
    );
    let amended = project.read(".codex/config.toml");
    let table: toml::Table = amended.parse().unwrap();
    assert!(amended.starts_with(codex));
    assert_eq!(
        table["mcp_servers"]["recut"]["command"].as_str(),
        Some("recut")
    );

    let skill = repository().join(".apm/packages/refactor/.apm/skills/refactor");
    for file in files_under(&skill) {
        let path = Path::new(".agents/skills/refactor").join(file.strip_prefix(&skill).unwrap());
        assert_eq!(
            project.read(path.to_str().unwrap()),
            fs::read_to_string(file).unwrap()
        );
    }
    assert_eq!(
        project.recut(&["init", "--json"]).json()["files"],
        json!([])
    );
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert_eq!(project.read(".cursor/mcp.json"), cursor);
}

#[test]
fn a_dry_run_writes_nothing_and_read_only_leaves_the_gate_closed() {
    let project = Project::new([("main.py", "")]);
    let reply = project.recut(&["init", "--dry-run", "--json"]).json();
    assert!(
        reply["files"]
            .as_array()
            .unwrap()
            .contains(&json!(".vscode/mcp.json"))
    );
    assert!(!project.root().join("recut.toml").exists());
    project.recut(&["init", "--agent", "claude", "--read-only"]);
    let settings: Value = serde_json::from_str(&project.read(".mcp.json")).unwrap();
    let server = json!({"type": "stdio", "command": "recut", "args": ["mcp"]});
    assert_eq!(settings, json!({"mcpServers": {"recut": server}}));
}

#[test]
fn every_setting_that_init_suggests_is_accepted() {
    let project = Project::committed(&[("src/core/a.py", "x = 1\n")]);
    project.recut(&["init", "--agent", "claude"]);
    let settings = project
        .read("recut.toml")
        .replace("\n# ", "\n")
        .replace("make test", "true");
    project.write("recut.toml", &settings);
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "Set up"]);
    for command in ["check", "detect", "gate", "improve", "heal"] {
        let done = project.recut(&[command]);
        assert_eq!(done.code, 0, "{command}: {}{}", done.out, done.err);
    }
}

#[test]
fn every_command_and_flag_that_a_skill_or_a_workflow_mentions_exists() {
    let project = Project::new([("main.py", "")]);
    let mention = regex::Regex::new(r"(?:`|run: )recut ([a-z-]+)([^`\n]*)").unwrap();
    let mut count = 0;
    for folder in [".apm", ".github/workflows/example"] {
        for file in files_under(&repository().join(folder)) {
            for found in mention.captures_iter(&fs::read_to_string(&file).unwrap()) {
                let help = project.recut(&[&found[1], "--help"]);
                let mut flags = found[2].split(' ').filter(|it| it.starts_with("--"));
                let is_known = |flag| help.out.split([' ', '\n']).any(|it| it == flag);
                assert!(
                    help.code == 0 && flags.all(|it| it == "--" || is_known(it)),
                    "{file:?}: {}",
                    &found[0]
                );
                count += 1;
            }
        }
    }
    assert!(count > 30, "only {count} mentions were found");
}

#[test]
#[ignore = "needs scripts/tools"]
fn the_packages_and_workflows_pass_their_own_tools() {
    let project = Project::new([(".claude/settings.json", "{}")]);
    let succeeds = |command: &mut Command| {
        let done = run(command, "");
        assert_eq!(done.code, 0, "{command:?}: {}{}", done.out, done.err);
    };
    let packages = fs::read_dir(repository().join(".apm/packages")).unwrap();
    let packages: Vec<_> = packages
        .map(|it| it.unwrap().path().canonicalize().unwrap())
        .collect();
    assert_eq!(packages.len(), 6);
    // The variable stops apm's check for a newer version of itself.
    let mut apm = project.isolated("apm");
    succeeds(
        apm.env("APM_E2E_TESTS", "1")
            .args(["install", "--target", "claude"])
            .args(&packages),
    );
    for package in &packages {
        let installed = project
            .root()
            .join(".claude/skills")
            .join(package.file_name().unwrap());
        succeeds(
            project
                .isolated("agentskills")
                .arg("validate")
                .arg(installed),
        );
    }
    assert!(project.read(".mcp.json").contains("\"recut\""));
    succeeds(
        project
            .isolated("actionlint")
            .args(files_under(&repository().join(".github/workflows"))),
    );
}

#[test]
fn the_published_schema_is_current() {
    let printed = Project::new([("a.py", "")]).recut(&["schema"]).out;
    assert!(
        printed == include_str!("../../../../docs/recut.schema.json"),
        "run `recut schema >docs/recut.schema.json`"
    );
}
