//! One test or row for each rule in `docs/plans.md`.

use std::fs;

use recut_model::{Completeness, MAX_FILE_BYTES, Refusal, Status, sha256};
use recut_worktree::{Change, Worktree, parse_plan};
use serde_json::{Value, json};
use tempfile::TempDir;

fn project(files: &[(&str, &[u8])]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (path, content) in [(".git/HEAD", &b"old"[..])].iter().chain(files) {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    dir
}

fn edit([a, b, c, d]: [u32; 4], before: &str, after: &str) -> Value {
    json!({"startLine": a, "startChar": b, "endLine": c, "endChar": d,
        "before": before, "after": after, "provenance": "EXACT_LSP"})
}

/// Changes a file that holds `old`.
fn edited(path: &str) -> Value {
    json!({"path": path, "sha256": sha256(b"old"), "edits": [edit([1, 0, 1, 3], "old", "new")]})
}

fn created(path: &str) -> Value {
    json!({"path": path, "action": "create", "content": "made"})
}

fn moved(path: &str, to: &str) -> Value {
    json!({"path": path, "action": "move", "to": to, "sha256": sha256(b"old")})
}

fn deleted(path: &str) -> Value {
    json!({"path": path, "action": "delete", "sha256": sha256(b"old")})
}

fn plan(files: &[Value]) -> Value {
    json!({"schemaVersion": "recut.edit-plan.v1", "operation": "test", "files": files})
}

fn stage(dir: &TempDir, files: &[Value]) -> Result<Vec<Change>, Refusal> {
    Worktree::open(dir.path())?.stage(&parse_plan(&plan(files))?)
}

fn edit_bytes(text: &[u8], edits: &[Value]) -> Result<String, Refusal> {
    let file = json!({"path": "a", "sha256": sha256(text), "edits": edits});
    let change = stage(&project(&[("a", text)]), &[file])?.remove(0);
    assert_eq!(change.before.unwrap(), text);
    Ok(String::from_utf8(change.after.unwrap()).unwrap())
}

#[track_caller]
fn refused<T>(result: Result<T, Refusal>, status: Status, words: &str) {
    let refusal = result.err().expect(words);
    assert_eq!(refusal.status, status, "{refusal}");
    assert!(refusal.reason.contains(words), "{refusal} lacks {words}");
}

#[test]
fn a_malformed_field_is_named() {
    let rows = [
        ("/schemaVersion", json!("v9"), "schemaVersion: unknown"),
        ("/operation", json!(" "), "operation: is empty"),
        ("/files", json!([]), "files: has 0"),
        ("/files", json!({}), "files: invalid type"),
        ("/files/0", json!({}), "files[0]: missing field `path`"),
        ("/files/0/sha256", json!(null), "files[0].sha256"),
        ("/files/0/sha256", json!("A".repeat(64)), "files[0].sha256"),
        ("/files/0/sha256", json!("abc"), "files[0].sha256"),
        ("/files/0/edits/0/startLine", json!(0), "edits[0].startLine"),
        ("/files/0/edits/0/endChar", json!(-1), "edits[0].endChar"),
        ("/files/0/edits/0/endLine", json!(1.5), "edits[0].endLine"),
        ("/files/0/edits/0/startChar", json!(9), "ends before"),
        ("/files/0/edits/0/after", json!(7), "edits[0].after"),
        (
            "/files/0/edits/0/provenance",
            json!("INFERRED"),
            "provenance",
        ),
        ("", json!([]), "a plan is a JSON object"),
        ("", json!({}), "plan: missing field `schemaVersion`"),
    ];
    for (pointer, value, words) in rows {
        let mut plan = plan(&[edited("a")]);
        *plan.pointer_mut(pointer).unwrap() = value;
        refused(parse_plan(&plan), Status::InvalidPlan, words);
    }
}

#[test]
fn each_action_has_its_own_fields() {
    let rows = [
        (created("a"), "sha256", json!(sha256(b""))),
        (created("a"), "content", json!(null)),
        (edited("a"), "content", json!("x")),
        (edited("a"), "to", json!("b")),
        (moved("a", "b"), "to", json!(null)),
        (deleted("a"), "edits", edited("a")["edits"].clone()),
        (edited("a"), "action", json!("copy")),
    ];
    for (mut file, field, value) in rows {
        file[field] = value;
        let words = format!("files[0].{field}");
        refused(parse_plan(&plan(&[file])), Status::InvalidPlan, &words);
    }
}

#[test]
fn the_weavatrix_schema_holds_edits_only() {
    for file in [created("a"), moved("a", "b"), deleted("a")] {
        let mut plan = plan(&[file]);
        assert!(parse_plan(&plan).is_ok());
        plan["schemaVersion"] = json!("weavatrix.edit-plan.v1");
        refused(parse_plan(&plan), Status::InvalidPlan, "files[0].action");
    }
}

#[test]
fn extra_fields_are_dropped_but_unknowns_keep_a_plan_partial() {
    let mut extended = plan(&[edited("a")]);
    let plain = parse_plan(&extended).unwrap();
    extended["warnings"] = json!(["w"]);
    extended["uncertainReferences"] = json!([]);
    extended["files"][0]["language"] = json!("go");
    extended["files"][0]["edits"][0]["symbol"] = json!({});
    assert_eq!(parse_plan(&extended).unwrap(), plain);
    extended["completeness"] = json!("COMPLETE");
    extended["uncertainReferences"] = json!([{"file": "b"}]);
    let completeness = parse_plan(&extended).unwrap().completeness;
    assert_eq!(completeness, Some(Completeness::Partial));
}

#[test]
fn a_lone_surrogate_does_not_get_past_the_json_reader() {
    let json = plan(&[edited("a")]).to_string();
    assert!(serde_json::from_str::<Value>(&json.replace("new", r"\ud83d")).is_err());
}

#[test]
fn misspelt_paths_are_refused_wherever_they_stand() {
    let (long_name, long_path) = ("n".repeat(256), "n/".repeat(2048) + "n");
    let paths = "|/a|../a|d/../a|./a|d//a|d/|d\\a|C:/a|a:stream|a\0|a\n|a.|a |.git|.git/config|\
        .GIT/config|d/.Git/x|.git./x|.git /x|GIT~1/x|.g\u{200c}it/x";
    for path in paths.split('|').chain([&*long_name, &*long_path]) {
        for file in [edited(path), created(path), deleted(path)] {
            refused(parse_plan(&plan(&[file])), Status::InvalidPlan, "[0].path");
        }
        let file = moved("a", path);
        refused(parse_plan(&plan(&[file])), Status::InvalidPlan, "[0].to");
    }
}

#[test]
fn unusual_but_harmless_names_pass() {
    let names = [".github/x.yml", ".gitignore", "[...id]/é ü.ts", "..a", "-"];
    assert_eq!(stage(&project(&[]), &names.map(created)).unwrap().len(), 5);
}

#[test]
fn a_plan_that_was_never_parsed_is_checked_too() {
    let mut plan = parse_plan(&plan(&[edited("a")])).unwrap();
    plan.files[0].edits[0].start_line = 0;
    let dir = project(&[("a", b"old")]);
    let staged = Worktree::open(dir.path()).unwrap().stage(&plan);
    refused(staged, Status::InvalidPlan, "startLine");
}

#[test]
fn positions_count_utf16_units_the_bom_and_carriage_returns() {
    let edits = [
        edit([3, 0, 3, 0], "", "end"),
        edit([1, 3, 1, 4], "a", "b"),
        edit([1, 5, 2, 1], "\né", "\ne"),
    ];
    let result = edit_bytes("\u{feff}😀a\r\né\n".as_bytes(), &edits);
    assert_eq!(result.unwrap(), "\u{feff}😀b\r\ne\nend");
}

#[test]
fn insertions_keep_their_order_and_may_touch_a_replacement() {
    let edits = [
        edit([1, 2, 1, 2], "", "3"),
        edit([1, 1, 1, 2], "b", "B"),
        edit([1, 1, 1, 1], "", "1"),
        edit([1, 1, 1, 1], "", "2"),
    ];
    assert_eq!(edit_bytes(b"abc", &edits).unwrap(), "a12B3c");
}

#[test]
fn overlaps_are_refused() {
    for range in [[1, 0, 1, 2], [1, 1, 1, 3], [1, 1, 1, 1]] {
        let edits = [edit([1, 0, 1, 2], "ab", "x"), edit(range, "", "y")];
        let result = edit_bytes(b"abc", &edits);
        refused(result, Status::InvalidPlan, "edits[1]: overlaps edits[0]");
    }
}

#[test]
fn ranges_must_fit_the_text() {
    let rows = [
        ([1, 1, 1, 2], Status::InvalidPlan, "surrogate pair"),
        ([1, 0, 1, 1], Status::InvalidPlan, "surrogate pair"),
        (
            [1, 0, 1, 4],
            Status::PreviewBlocked,
            "no line 1, character 4",
        ),
        ([3, 0, 3, 0], Status::PreviewBlocked, "no line 3"),
        ([u32::MAX; 4], Status::PreviewBlocked, "no line"),
        ([2, 0, 2, 1], Status::PreviewBlocked, "a:2 has \"b\""),
    ];
    for (range, status, words) in rows {
        let result = edit_bytes("😀a\nb".as_bytes(), &[edit(range, "x", "y")]);
        refused(result, status, words);
    }
}

#[test]
fn only_utf8_is_edited_but_anything_is_moved() {
    let result = edit_bytes(b"a\xe9", &[edit([1, 0, 1, 1], "a", "b")]);
    refused(result, Status::InvalidPlan, "not UTF-8");
    let mut file = moved("a", "b");
    file["sha256"] = json!(sha256(b"\xff"));
    let changes = stage(&project(&[("a", b"\xff")]), &[file]).unwrap();
    assert_eq!(changes[0].after.as_deref(), Some(&b"\xff"[..]));
}

#[test]
fn the_size_limit_holds_before_and_after() {
    let mut text = vec![b'a'; MAX_FILE_BYTES as usize];
    assert!(edit_bytes(&text, &[edit([1, 0, 1, 1], "a", "b")]).is_ok());
    let grown = edit_bytes(&text, &[edit([1, 0, 1, 0], "", "b")]);
    refused(grown, Status::FileTooLarge, "16 MiB");
    text.push(b'a');
    let shrunk = edit_bytes(&text, &[edit([1, 0, 1, 1], "a", "")]);
    refused(shrunk, Status::FileTooLarge, "16 MiB");
}

#[test]
fn a_plan_that_changes_nothing_says_so() {
    let result = edit_bytes(b"a", &[edit([1, 0, 1, 1], "a", "a")]);
    refused(result, Status::NoChange, "as it is");
}

#[test]
fn paths_must_fit_the_tree_and_each_other() {
    use Status::{InvalidPlan, PreviewBlocked};
    let dir = project(&[("a", b"old"), ("b", b"old"), ("d/c", b"other")]);
    let rows = [
        (vec![edited("d/c")], PreviewBlocked, "has changed"),
        (vec![edited("gone")], PreviewBlocked, "does not exist"),
        (vec![edited("d")], PreviewBlocked, "not a regular file"),
        (vec![created("a")], PreviewBlocked, "already exists"),
        (vec![created("a/x")], PreviewBlocked, "a/x"),
        (vec![moved("a", "d")], PreviewBlocked, "already exists"),
        (vec![moved("a", "a")], InvalidPlan, "twice"),
        (vec![edited("a"), deleted("a")], InvalidPlan, "twice"),
        (vec![edited("a"), moved("b", "a")], InvalidPlan, "twice"),
        (vec![created("x"), moved("a", "x")], InvalidPlan, "twice"),
        (vec![created("x"), created("X")], InvalidPlan, "same file"),
        (vec![created("x/y"), created("x")], InvalidPlan, "a folder"),
    ];
    for (files, status, words) in rows {
        refused(stage(&dir, &files), status, words);
    }
    assert!(stage(&dir, &[moved("a", "b"), moved("b", "a")]).is_ok());
    assert!(stage(&dir, &[created("a"), moved("a", "n/a")]).is_ok());
    let several = stage(&dir, &[edited("gone"), edited("a"), edited("d/c")]).unwrap_err();
    let places: Vec<_> = several.places.iter().map(|place| &place.file).collect();
    assert_eq!(places, ["gone", "d/c"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_inside_the_repository() {
    let (dir, outside) = (project(&[("d/a", b"old")]), project(&[("a", b"old")]));
    let link = |name, to: &std::path::Path| {
        std::os::unix::fs::symlink(to, dir.path().join(name)).unwrap();
    };
    link("out", outside.path());
    link("out_file", &outside.path().join("a"));
    link("dangling", &outside.path().join("new"));
    link("store", ".git".as_ref());
    link("alias", "d/a".as_ref());
    link("e", "d".as_ref());
    link("cycle", "cycle".as_ref());
    let rows = [
        (vec![edited("out/a")], "out of the repository"),
        (vec![edited("out_file")], "out of the repository"),
        (vec![created("out/new/x")], "out of the repository"),
        (vec![moved("d/a", "out/x")], "out of the repository"),
        (vec![edited("store/HEAD")], "git's"),
        (vec![edited("alias"), edited("d/a")], "same file"),
        (vec![created("e/x"), created("d/x")], "same file"),
        (vec![deleted("alias")], "symbolic link"),
        (vec![moved("alias", "x")], "symbolic link"),
    ];
    for (files, words) in rows {
        refused(stage(&dir, &files), Status::InvalidPlan, words);
    }
    for file in [created("dangling"), edited("cycle")] {
        refused(stage(&dir, &[file]), Status::PreviewBlocked, "can't reach");
    }
    assert!(stage(&dir, &[edited("alias"), created("e/x")]).is_ok());
}

#[test]
fn state_inside_the_tree_is_out_of_reach() {
    let dir = project(&[("meta/HEAD", b"old")]);
    fs::remove_dir_all(dir.path().join(".git")).unwrap();
    let tree = Worktree::open_with_state_home(dir.path(), dir.path()).unwrap();
    refused(tree.anchor("recut/x"), Status::InvalidPlan, "own files");
    fs::write(dir.path().join(".git"), "gitdir: meta\n").unwrap();
    let result = stage(&dir, &[edited("meta/HEAD")]);
    refused(result, Status::InvalidPlan, "own files");
}

#[test]
fn a_root_must_be_a_folder() {
    let dir = project(&[("a", b"")]);
    for name in ["a", "missing"] {
        let opened = Worktree::open(&dir.path().join(name));
        refused(opened, Status::InvalidArgs, name);
    }
}

#[test]
fn the_example_in_the_manual_stages() {
    let manual = include_str!("../../../docs/plans.md");
    let example = manual
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("json");
    let plan = parse_plan(&serde_json::from_str(example).unwrap()).unwrap();
    let dir = project(&[
        ("main.py", b"from util import slug\n"),
        ("util.py", b"def slug(): ...\n"),
    ]);
    let changes = Worktree::open(dir.path()).unwrap().stage(&plan).unwrap();
    assert_eq!(
        changes[0].after.as_ref().unwrap(),
        b"from text.util import slug\n"
    );
}
