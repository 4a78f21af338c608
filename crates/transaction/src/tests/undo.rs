use super::*;
use crate::history::{Entry, History};

fn summaries(store: &Store) -> Vec<String> {
    let mark = |undone| if undone { "-" } else { "+" };
    let log = store.log().unwrap().into_iter();
    log.map(|e| e.summary + mark(e.undone)).collect()
}

fn add(store: &Store, name: &str) {
    store.apply(&plan([create(name, name)]), name).unwrap();
}

#[test]
fn a_hundred_applies_undo_and_redo_byte_for_byte() {
    let project = Project::new(&[("a", "\u{feff}x\r\n\n😀"), ("d0/m", "x")]);
    let mut states = vec![project.snapshot()];
    for n in 0..100 {
        let traveller = project.edit(&format!("d{n}/m"), "x", "x\r");
        project.apply([
            project.edit("a", "x", &format!("{n}\nx")),
            moving(traveller, &format!("d{}/m", n + 1)),
            match n % 2 {
                0 => create("odd/file", &n.to_string()),
                _ => project.delete("odd/file"),
            },
        ]);
        states.push(project.snapshot());
    }
    for state in states.iter().rev().skip(1) {
        project.store().undo(NEXT).unwrap();
        assert_eq!(&project.snapshot(), state);
    }
    refused(project.store().undo(NEXT), Status::NoChange);
    for state in &states[1..] {
        project.store().redo(NEXT).unwrap();
        assert_eq!(&project.snapshot(), state);
    }
    refused(project.store().redo(NEXT), Status::NoChange);
}

#[test]
fn the_log_is_newest_first_and_an_apply_ends_redo() {
    let project = Project::new(&[]);
    let store = project.store();
    ["a", "b", "c"].iter().for_each(|name| add(&store, name));
    assert_eq!(store.undo(NEXT).unwrap().summary, "c");
    assert_eq!(store.undo(NEXT).unwrap().summary, "b");
    assert_eq!(summaries(&store), ["c-", "b-", "a+"]);
    assert_eq!(store.redo(NEXT).unwrap().summary, "b");
    assert_eq!(summaries(&store), ["c-", "b+", "a+"]);
    add(&store, "d");
    assert_eq!(summaries(&store), ["d+", "b+", "a+"]);
    refused(store.redo(NEXT), Status::NoChange);
}

#[test]
fn undo_and_redo_go_by_content() {
    let project = Project::new(&[("a", "old"), ("b", "old")]);
    project.apply(["a", "b"].map(|path| project.edit(path, "old", "new")));
    project.write("b", "own");
    let refusal = refused(project.store().undo(NEXT), Status::Stale);
    assert_eq!(refusal.places[0].file, "b");
    assert_eq!([project.read("a"), project.read("b")], ["new", "own"]);
    // As an editor saves: the same content in another inode.
    project.write("saved", "new");
    fs::rename(project.root.join("saved"), project.root.join("b")).unwrap();
    project.store().undo(NEXT).unwrap();
    project.write("a", "own");
    refused(project.store().redo(NEXT), Status::Stale);
}

#[test]
fn a_file_that_is_already_restored_is_left_alone_even_by_recovery() {
    let paths = ["a", "b", "c"];
    let project = Project::new(&paths.map(|path| (path, "old")));
    project.apply(paths.map(|path| project.edit(path, "old", "new")));
    project.write("a", "old");
    assert!(dying_at(&project, "replace", "c").undo(NEXT).is_err());
    assert_eq!(project.store().recover().unwrap().unwrap().restored, ["b"]);
    assert_eq!(paths.map(|path| project.read(path)), ["old", "new", "new"]);
    let undone = project.store().undo(NEXT).unwrap();
    assert_eq!(undone.files, ["b", "c"]);
    assert!(undone.warnings[0].starts_with("1 of its 3 files"));
    assert_eq!(paths.map(|path| project.read(path)), ["old"; 3]);
}

#[test]
fn old_entries_go_with_their_records() {
    let project = Project::new(&[]);
    for (day, name) in [(0, "a"), (2, "b"), (31, "c")] {
        add(&project.store().at_time(at(day * 86_400)), name);
    }
    let store = project.store();
    assert_eq!(summaries(&store), ["c+", "b+"]);
    assert_eq!(store.log().unwrap()[0].applied_at, "1970-02-01T00:00:00Z");
    assert_eq!(store.disk.list(&store.records()).unwrap().len(), 2);
}

#[test]
fn the_log_is_bounded_in_count_and_size_but_keeps_the_newest() {
    for (count, mebibytes, kept) in [(250, 0, 200), (5, 100, 2), (3, 900, 1)] {
        let entry = |n: usize| Entry {
            id: n.to_string(),
            operation: String::new(),
            summary: String::new(),
            applied_at: 0,
            scope: String::new(),
            files: 1,
            total_edits: 1,
            bytes: mebibytes << 20,
            undone: false,
        };
        let mut history = History::default();
        history.entries.extend((0..count).map(entry));
        history.prune(0);
        assert_eq!(history.entries.len(), kept);
        assert_eq!(history.entries[0].id, (count - kept).to_string());
    }
}
