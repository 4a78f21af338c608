//! `tests/fixtures/v1` is the state folder of a tree in which one plan was applied, and a second
//! died after replacing its first file. Those files never change: a new format gets a new folder.

use super::*;

const FIXTURE: [(&str, &[u8]); 5] = [
    (
        "history.json",
        include_bytes!("../../tests/fixtures/v1/history.json"),
    ),
    (
        "journal.json",
        include_bytes!("../../tests/fixtures/v1/journal.json"),
    ),
    (
        FIRST,
        include_bytes!("../../tests/fixtures/v1/records/1111111111"),
    ),
    (
        SECOND,
        include_bytes!("../../tests/fixtures/v1/records/2222222222"),
    ),
    (
        TOKEN,
        include_bytes!("../../tests/fixtures/v1/tokens/3333333333.json"),
    ),
];
const FIRST: &str = "records/1111111111";
const SECOND: &str = "records/2222222222";
const TOKEN: &str = "tokens/3333333333.json";

/// Returns the project, and the fixture's token as that project would have issued it.
fn interrupted() -> (Project, String) {
    let project = Project::new(&[(".git/HEAD", ""), ("a", "three\n"), ("new/b", "b\n")]);
    project.write(".recut-4444444444-1.tmp", "c\n");
    let repository = recut_model::sha256(project.root.as_os_str().as_encoded_bytes());
    for (name, bytes) in FIXTURE {
        let text = str::from_utf8(bytes).unwrap();
        let text = text.replace(&"0".repeat(64), &repository);
        project.write(&format!(".git/recut/{name}"), &text);
    }
    (project, format!("{}-3333333333", &repository[..4]))
}

fn rewrite(project: &Project, name: &str, from: &str, to: &str) {
    let path = format!(".git/recut/{name}");
    let text = project.read(&path);
    assert!(text.contains(from));
    project.write(&path, &text.replace(from, to));
}

#[test]
fn version_one_is_read() {
    let (project, token) = interrupted();
    let store = project.store().at_time(at(1_800_000_000));
    let recovered = store.recover().unwrap().unwrap().to_string();
    assert_eq!(
        recovered,
        "a write was interrupted (second): 1 file was put back"
    );
    assert_eq!(project.read("a"), "two\n");
    assert_eq!(store.undo(NEXT).unwrap().summary, "first");
    let names = Vec::from_iter(project.snapshot().into_keys());
    assert_eq!(names, [".git", "a", "old", "old/b"]);
    let (plan, summary) = store.redeem(&token).unwrap();
    store.apply(&plan, &summary).unwrap();
    assert_eq!([project.read("a"), project.read("c")], ["one\n", "c\n"]);
}

/// Version 1 ran the gates of `--verify` with every file written, and before the commit point.
#[test]
fn a_version_one_journal_with_every_file_written_stands_and_can_be_undone() {
    let (project, _) = interrupted();
    fs::rename(
        project.root.join(".recut-4444444444-1.tmp"),
        project.root.join("c"),
    )
    .unwrap();
    let written = project.snapshot();
    let recovered = project.store().recover().unwrap().unwrap().to_string();
    assert!(recovered.contains("No gate has passed it; `recut undo 2222222222`"));
    assert_eq!(project.snapshot(), written);
    assert_eq!(project.store().undo(NEXT).unwrap().summary, "second");
    assert!(project.read("a") == "two\n" && !project.has("c"));
}

#[test]
fn an_unknown_version_is_refused_and_kept() {
    for (name, _) in FIXTURE {
        let (project, token) = interrupted();
        rewrite(&project, name, "\"version\":1", "\"version\":9");
        let store = project.store().at_time(at(1_800_000_000));
        let result = store.redeem(&token).and_then(|_| store.undo(NEXT));
        let refusal = refused(result, Status::Blocked);
        assert!(refusal.reason.contains("format version 9"), "{refusal}");
        assert!(project.has(&format!(".git/recut/{name}")));
    }
}

#[test]
fn damaged_state_is_refused_before_anything_is_written() {
    let rows = [
        ("history.json", "entries", "entr"),
        ("journal.json", "{", ""),
        ("journal.json", "2222222222", "../history"),
        (SECOND, "two\n", "TWO\n"),
        (SECOND, "three\nc\n", ""),
    ];
    for (name, from, to) in rows {
        let (project, _) = interrupted();
        rewrite(&project, name, from, to);
        let refusal = refused(project.store().recover(), Status::Blocked);
        assert!(refusal.reason.contains("is damaged"), "{refusal}");
        assert_eq!(project.read("a"), "three\n");
    }
}

#[test]
fn a_stored_path_never_leads_out_of_the_tree() {
    for path in ["../outside", ".git/outside"] {
        let (project, _) = interrupted();
        project.write(path, "three\n");
        rewrite(&project, SECOND, "\"a\"", &format!("{path:?}"));
        refused(project.store().recover(), Status::RollbackIncomplete);
        assert_eq!(project.read(path), "three\n");
    }
}
