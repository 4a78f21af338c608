//! Finding, checking and installing servers, with scripts in place of the real programs.

use std::fs;
use std::os::unix::fs::symlink;

use recut_model::{Answer, Oracle, OracleError, Status};
use recut_toolchain::{Host, Servers, ToolState, doctor, install};

use crate::project::{Project, script};

crate::tests![
    a_missing_server_names_its_installer,
    an_old_tsc_and_an_empty_proxy_are_missing,
    the_repositorys_server_needs_commands_allowed,
    the_user_names_a_server_or_turns_it_off,
    rust_analyzer_never_sees_the_repositorys_settings,
    doctor_tells_found_missing_and_broken_apart,
    an_installed_server_is_found_afterwards,
    a_root_that_is_the_home_folder_keeps_its_programs,
    a_failed_install_says_why_and_leaves_nothing,
];

fn project() -> Project {
    Project::new(&[("main.ts", "def one")])
}

fn ask(host: Host, project: &Project, language: &str) -> Result<Vec<Answer>, OracleError> {
    Servers::on(host).definitions(language, &[project.at("main.ts", "^one")])
}

fn is_missing(result: Result<Vec<Answer>, OracleError>) -> bool {
    matches!(result, Err(OracleError::Missing { .. }))
}

fn a_missing_server_names_its_installer() {
    let project = project();
    let error = ask(project.bare_host(), &project, "python").unwrap_err();
    assert_eq!(
        error.to_string(),
        "ty is not installed; `recut servers install python` adds it"
    );
    for language in ["sql", "cobol"] {
        assert_eq!(
            ask(project.bare_host(), &project, language),
            Err(OracleError::Unsupported)
        );
    }
}

fn an_old_tsc_and_an_empty_proxy_are_missing() {
    let project = project();
    script(
        &project.user.join("bin/tsc"),
        &project.server_script("Version 5.9.3"),
    );
    script(
        &project.user.join("bin/rust-analyzer"),
        "echo 'Unknown binary' >&2; exit 1",
    );
    assert!(is_missing(ask(project.bare_host(), &project, "typescript")));
    assert!(is_missing(ask(project.bare_host(), &project, "rust")));

    script(
        &project.user.join("later/tsc"),
        &project.server_script("Version 7.0.0"),
    );
    let path = std::env::join_paths(["bin", "later"].map(|bin| project.user.join(bin))).unwrap();
    ask(
        project.bare_host().with("PATH", path),
        &project,
        "typescript",
    )
    .unwrap();
}

fn the_repositorys_server_needs_commands_allowed() {
    let project = project();
    let (bin, link) = (
        project.root.join("node_modules/.bin"),
        project.user.join("link"),
    );
    let ran = project.user.join("ran");
    script(
        &bin.join("tsc"),
        &format!(
            ": > '{}'\n{}",
            ran.display(),
            project.server_script("7.0.0")
        ),
    );
    symlink(&bin, &link).unwrap();
    for path in [bin, link] {
        let host = project.host(false).with("PATH", path);
        doctor(&host, &["typescript"]);
        assert!(is_missing(ask(host, &project, "typescript")));
    }
    assert!(!ran.exists());
    ask(project.host(true).with("PATH", ""), &project, "typescript").unwrap();
    assert!(ran.exists());
}

fn the_user_names_a_server_or_turns_it_off() {
    let project = project();
    let named = |command: &str| project.bare_host().with("RECUT_SERVER_CSHARP", command);
    assert_eq!(
        ask(named(&project.fake()), &project, "csharp"),
        Ok(vec![vec![project.at("main.ts", "^one")]])
    );
    assert!(is_missing(ask(named("absent --stdio"), &project, "csharp")));
    assert!(matches!(
        ask(named("'open"), &project, "csharp"),
        Err(OracleError::Dead { .. })
    ));
    for off in [
        named("off"),
        named(&project.fake()).with("RECUT_SERVERS", "off"),
    ] {
        assert_eq!(ask(off, &project, "csharp"), Err(OracleError::Unsupported));
    }
}

fn rust_analyzer_never_sees_the_repositorys_settings() {
    let project = project();
    project.write("nested/rust-analyzer.toml", "");
    script(
        &project.user.join("bin/rust-analyzer"),
        &project.server_script("1.95.0"),
    );
    let error = ask(project.bare_host(), &project, "rust").unwrap_err();
    assert!(
        error.to_string().contains("RECUT_ALLOW_COMMANDS=1"),
        "{error}"
    );
    assert_eq!(project.starts().len(), 0);
}

fn doctor_tells_found_missing_and_broken_apart() {
    let project = project();
    script(
        &project.user.join("bin/tsc"),
        &project.server_script("Version 7.0.1"),
    );
    script(&project.user.join("bin/gopls"), "[ \"$1\" = version ]");
    assert!(is_missing(ask(project.bare_host(), &project, "go")));
    script(&project.user.join("bin/go"), "echo go version go1.26.3");
    script(&project.user.join("bin/terraform"), "echo Terraform v1.9.2");
    let host = project.bare_host().with("RECUT_SERVER_TIMEOUT", "soon");
    let checkup = doctor(&host, &["typescript", "go", "terraform"]);
    let rows: Vec<_> = checkup
        .tools
        .iter()
        .map(|tool| (&*tool.name, tool.state, tool.version.as_deref()))
        .collect();
    let expected = [
        ("TypeScript 7", ToolState::Found, Some("7.0.1")),
        ("node", ToolState::Missing, None),
        ("tsc", ToolState::Found, Some("7.0.1")),
        ("gopls", ToolState::Broken, None),
        ("go", ToolState::Found, Some("1.26.3")),
        ("terraform", ToolState::Found, Some("1.9.2")),
    ];
    assert_eq!(rows, expected);
    assert!(
        checkup
            .tools
            .iter()
            .all(|tool| tool.lost.is_none() == (tool.state == ToolState::Found))
    );
    assert!(checkup.warnings[0].contains("RECUT_SERVER_TIMEOUT"));
}

fn an_installed_server_is_found_afterwards() {
    let project = project();
    let package = project.user.join("package/tsc");
    script(&package, &project.server_script("Version 7.1.2"));
    let copy = format!(
        "PATH=/bin:/usr/bin; for to; do :; done; to=$to/node_modules/.bin; mkdir -p \"$to\"; cp '{}' \"$to\"",
        package.display()
    );
    script(&project.user.join("bin/npm"), &copy);
    let host = project.bare_host();
    assert!(is_missing(ask(host.clone(), &project, "typescript")));
    let installed = install(&host, "typescript").unwrap();
    assert!(installed.fetched && installed.path.starts_with(project.user.join("cache/recut")));
    assert!(!install(&host, "typescript").unwrap().fetched);
    ask(host.clone(), &project, "typescript").unwrap();

    fs::remove_file(installed.path).unwrap();
    assert!(install(&host, "typescript").unwrap().fetched);
}

fn a_failed_install_says_why_and_leaves_nothing() {
    let project = project();
    let host = project.bare_host();
    assert_eq!(
        install(&host, "sql").unwrap_err().status,
        Status::InvalidArgs
    );
    assert!(
        install(&host, "typescript")
            .unwrap_err()
            .reason
            .contains("needs npm")
    );
    script(
        &project.user.join("bin/npm"),
        "for to; do :; done; /bin/mkdir \"$to\"; echo 'no route' >&2; exit 1",
    );
    assert!(
        install(&host, "typescript")
            .unwrap_err()
            .reason
            .contains("no route")
    );
    let left = fs::read_dir(project.user.join("cache/recut/servers")).unwrap();
    assert_eq!(
        left.flatten().filter(|entry| entry.path().is_dir()).count(),
        0
    );
}

fn a_root_that_is_the_home_folder_keeps_its_programs() {
    let project = project();
    let bin = project.root.join(".local/bin");
    script(&bin.join("tsc"), &project.server_script("7.0.0"));
    let host = project.host(false).with("PATH", bin);
    assert!(is_missing(ask(host.clone(), &project, "typescript")));
    ask(host.with("HOME", &project.root), &project, "typescript").unwrap();
}
