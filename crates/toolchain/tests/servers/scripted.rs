//! The client's behaviour, against the scripted server.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use recut_model::{Answer, Location, Oracle, OracleError};
use recut_toolchain::{Host, Servers};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use url::Url;

use crate::project::{Project, eventually, locate, write};

crate::tests![
    starts_when_first_asked_and_stays_warm,
    converts_marks_line_ends_and_uris,
    follows_edits_to_files_open_or_not,
    follows_new_and_deleted_files_and_settings,
    pipelines_requests_and_keeps_their_order,
    answers_a_batch_longer_than_the_window,
    asks_again_when_told_to,
    answers_about_files_outside_the_repository,
    bad_questions_and_bad_replies_are_unknown,
    random_replies_give_only_places_on_the_text,
    a_target_that_is_no_file_is_outside,
    a_slow_server_is_reported_and_ended,
    a_dead_server_is_reported_and_retried,
    a_server_that_died_while_idle_is_replaced,
    an_idle_server_is_ended,
    no_server_outlives_a_killed_client,
];

fn project() -> Project {
    Project::new(&[("lib.py", "def one\ndef two\n"), ("main.py", "one two\n")])
}

fn host(project: &Project) -> Host {
    project
        .host(false)
        .with("RECUT_SERVER_PYTHON", project.fake())
}

fn ask(servers: &Servers, project: &Project) -> Result<Answer, OracleError> {
    Ok(servers
        .definitions("python", &[project.at("main.py", "^one")])?
        .remove(0))
}

fn assert_finds(servers: &Servers, project: &Project, file: &str) {
    assert_eq!(
        ask(servers, project),
        Ok(vec![project.at(file, "def ^one")])
    );
}

fn starts_when_first_asked_and_stays_warm() {
    let project = project();
    let servers = Servers::on(host(&project));
    assert_eq!(servers.definitions("python", &[]), Ok(vec![]));
    assert_eq!(project.starts().len(), 0);
    assert_finds(&servers, &project, "lib.py");
    project.write("notes.md", "not Python");
    assert_finds(&servers, &project, "lib.py");
    assert_eq!((project.starts().len(), project.any_alive()), (1, true));
    drop(servers);
    eventually("the server and its helper ended", || !project.any_alive());
}

fn converts_marks_line_ends_and_uris() {
    for library in ["\u{feff}😀é def one", "a\rb\r\n😀 def one"] {
        let project = Project::new(&[
            ("100% #?.py", library),
            ("main.py", "\u{feff}x\r\ny\r😀é one"),
        ]);
        assert_finds(&Servers::on(host(&project)), &project, "100% #?.py");
    }
}

fn follows_edits_to_files_open_or_not() {
    let project = project();
    let servers = Servers::on(host(&project));
    assert_finds(&servers, &project, "lib.py");
    project.write("lib.py", "def two\ndef one\n");
    assert_finds(&servers, &project, "lib.py");
    project.write("main.py", "two one\n");
    assert_finds(&servers, &project, "lib.py");
    assert_eq!(project.starts().len(), 1);
}

fn follows_new_and_deleted_files_and_settings() {
    let project = project();
    project.write("ty.toml", "");
    let servers = Servers::on(host(&project));
    assert_finds(&servers, &project, "lib.py");
    fs::rename(project.root.join("lib.py"), project.root.join("moved.py")).unwrap();
    assert_finds(&servers, &project, "moved.py");
    fs::remove_file(project.root.join("moved.py")).unwrap();
    assert_eq!(ask(&servers, &project), Ok(vec![]));
    project.write("ty.toml", "[environment]");
    ask(&servers, &project).unwrap();
    assert_eq!(project.starts().len(), 4);
}

fn pipelines_requests_and_keeps_their_order() {
    let project = project();
    project.mode("reversed");
    let questions = ["^one", "^two"].map(|name| project.at("main.py", name));
    let expected = ["^one", "^two"].map(|name| vec![project.at("lib.py", name)]);
    assert_eq!(
        Servers::on(host(&project)).definitions("python", &questions),
        Ok(expected.into())
    );
}

fn answers_a_batch_longer_than_the_window() {
    let project = project();
    let answers = Servers::on(host(&project))
        .definitions("python", &vec![project.at("main.py", "^two"); 500]);
    assert_eq!(answers, Ok(vec![vec![project.at("lib.py", "^two")]; 500]));
}

fn asks_again_when_told_to() {
    let project = project();
    project.mode("busy");
    assert_finds(&Servers::on(host(&project)), &project, "lib.py");
}

fn answers_about_files_outside_the_repository() {
    let project = project();
    let servers = Servers::on(host(&project));
    let stub = project.user.join("stub.pyi");
    for text in ["def far\n(far)", "\n\n(far) def far"] {
        write(&stub, text);
        let answers = servers.definitions("python", &[locate(&stub, "(^far)")]);
        assert_eq!(answers, Ok(vec![vec![locate(&stub, "def ^far")]]));
    }
}

fn bad_questions_and_bad_replies_are_unknown() {
    let project = project();
    let off_the_text = [("main.py", 999), ("absent.py", 0)].map(|(name, offset)| Location {
        path: project.root.join(name),
        offset,
    });
    assert_eq!(
        Servers::on(host(&project)).definitions("python", &off_the_text),
        Ok(vec![vec![]; 2])
    );

    let uri = Url::from_file_path(project.root.join("lib.py")).unwrap();
    let target =
        |line| json!({"uri": uri.as_str(), "range": {"start": {"line": line, "character": 4}}});
    project.mode(&json!([target(0)]).to_string());
    assert_finds(&Servers::on(host(&project)), &project, "lib.py");
    for bad in [json!(42), target(99), target(-1)] {
        project.mode(&json!([target(0), bad]).to_string());
        assert_eq!(ask(&Servers::on(host(&project)), &project), Ok(vec![]));
    }
    project.mode("error");
    assert_eq!(ask(&Servers::on(host(&project)), &project), Ok(vec![]));
}

fn random_replies_give_only_places_on_the_text() {
    let text = "\u{feff}é😀 one\r\n合\n";
    let project = Project::new(&[("main.py", text)]);
    project.mode("wild");
    let servers = Servers::on(host(&project));
    let questions = vec![project.at("main.py", "^one"); 3_000];
    let main = project.root.join("main.py");
    let answers = servers.definitions("python", &questions).unwrap().concat();
    let mut in_main = answers.iter().filter(|it| it.path == main).peekable();
    assert!(in_main.peek().is_some());
    assert!(in_main.all(|it| text.is_char_boundary(it.offset as usize)));
    let described = servers.descriptions("python", &questions, &[]).unwrap();
    assert!(described.iter().any(|it| it.contains("int")));
    let files = [(main, text)];
    let complaints = (0..20).flat_map(|_| servers.errors("python", &files, &[]));
    assert!(complaints.flatten().flatten().count() > 0);
}

fn a_target_that_is_no_file_is_outside() {
    let project = project();
    project.mode(r#"[{"uri": "jdt://contents/rt.jar/List.class", "range": {"start": {"line": 7, "character": 1}}}]"#);
    let answer = ask(&Servers::on(host(&project)), &project).unwrap();
    assert_eq!(answer[0].path, Path::new("/<jdt>/rt.jar/List.class"));
}

fn a_slow_server_is_reported_and_ended() {
    for mode in ["deaf", "slow"] {
        let project = project();
        project.mode(mode);
        // More than a pipe holds.
        project.write("main.py", &"one\n".repeat(50_000));
        let servers = Servers::on(host(&project).with("RECUT_SERVER_TIMEOUT", "1"));
        assert!(matches!(
            ask(&servers, &project),
            Err(OracleError::Slow { seconds: 1, .. })
        ));
        eventually("the server ended", || {
            project.starts().is_empty() || !project.any_alive()
        });
    }
}

fn a_dead_server_is_reported_and_retried() {
    let project = project();
    let servers = Servers::on(host(&project));
    for (mode, cause) in [
        ("dead", "out of memory"),
        ("garbage", "not LSP"),
        ("boundless", "99999999999999 bytes"),
    ] {
        project.mode(mode);
        let error = ask(&servers, &project).unwrap_err();
        assert!(
            matches!(&error, OracleError::Dead { detail, .. } if detail.contains(cause)),
            "{error}"
        );
    }
    project.mode("");
    assert_finds(&servers, &project, "lib.py");
}

fn a_server_that_died_while_idle_is_replaced() {
    let project = project();
    let servers = Servers::on(host(&project));
    assert_finds(&servers, &project, "lib.py");
    kill_process(Pid::from_raw(project.starts()[0]).unwrap(), Signal::KILL).unwrap();
    assert_finds(&servers, &project, "lib.py");
    assert_eq!(project.starts().len(), 2);
}

fn an_idle_server_is_ended() {
    let project = project();
    let servers = Servers::on(host(&project).with("RECUT_SERVER_IDLE", "0.05"));
    assert_finds(&servers, &project, "lib.py");
    eventually("the idle server ended", || !project.any_alive());
    assert_finds(&servers, &project, "lib.py");
}

fn no_server_outlives_a_killed_client() {
    let project = project();
    let mut client = Command::new(env::current_exe().unwrap());
    client
        .arg("--ask-and-wait")
        .arg(&project.root)
        .env_clear()
        .env("RECUT_SERVER_PYTHON", project.fake());
    let mut client = client.spawn().unwrap();
    eventually("the server started", || project.starts().len() == 1);
    assert!(project.any_alive());
    client.kill().unwrap();
    client.wait().unwrap();
    eventually("the server and its helper ended", || !project.any_alive());
}

/// The client that `no_server_outlives_a_killed_client` kills.
pub fn ask_and_wait(root: &Path) -> ! {
    let servers = Servers::new(root, false);
    servers
        .definitions("python", &[locate(&root.join("main.py"), "^one")])
        .unwrap();
    loop {
        std::thread::park();
    }
}
