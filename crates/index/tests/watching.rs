//! A tree that is kept warm must be the tree that a new process would see.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use recut_index::{FactCache, Sources};

struct Tree {
    _scratch: tempfile::TempDir,
    outside: PathBuf,
    root: PathBuf,
    cache: Arc<FactCache>,
}

impl Tree {
    fn watched() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let tree = Self {
            _scratch: scratch,
            outside: top.join("outside"),
            root: top.join("root"),
            cache: Arc::default(),
        };
        fs::create_dir(&tree.outside).unwrap();
        tree.write("keep/first", "text");
        tree.git(&["init", "-q"]);
        tree.cache.watch(None);
        tree
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        let output = git.current_dir(&self.root).args(arguments).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    /// It fails quietly where a file stands in the way.
    fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        _ = fs::create_dir_all(path.parent().unwrap());
        _ = fs::write(path, text);
    }

    fn open(&self, cache: Arc<FactCache>) -> Sources {
        let tracked = || self.git(&["ls-files"]).lines().map(Into::into).collect();
        Sources::open(&self.root, recut_languages::ALL, cache, tracked)
    }

    fn warm(&self) -> Sources {
        self.open(self.cache.clone())
    }

    fn assert_current(&self, context: &str) {
        let view = |sources: Sources| {
            let found = sources.containing(None, &["7"]);
            let describe = |id| {
                let (path, text) = (sources.path(id), sources.text(id));
                format!(
                    "{path} {text:?} {:?}",
                    (sources.problem(id), found.contains(&id))
                )
            };
            sources.ids().map(describe).collect::<Vec<_>>()
        };
        let (warm, cold) = (view(self.warm()), view(self.open(Arc::default())));
        assert_eq!(warm, cold, "{context}");
    }
}

fn remove(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Makes one change of any kind, and says which.
fn change(tree: &Tree, random: &mut fastrand::Rng) -> String {
    let mut path = || {
        let parts = (0..random.usize(1..=3)).map(|_| ["a", "b", "a.b", "env"][random.usize(..4)]);
        parts.collect::<Vec<_>>().join("/")
    };
    let (one, other) = (path(), path());
    let (at, to) = (tree.root.join(&one), tree.root.join(&other));
    let (away, text) = (tree.outside.join("held"), random.u8(..).to_string());
    let rule = ["a\n", "b\n", "/a/b\n", "*.b\n", ""][random.usize(..5)];
    let kind = random.usize(..17);
    match kind {
        0..=3 => tree.write(&one, &text),
        4 => remove(&at),
        5 | 6 => _ = fs::rename(&at, &to),
        7 => tree.write(&format!("{one}/.gitignore"), rule),
        8 => tree.write([".gitignore", ".git/info/exclude"][random.usize(..2)], rule),
        9 => _ = tree.git(&["add", "-f", "--", &one]),
        10 => _ = tree.git(&["rm", "-rfq", "--cached", "--", &one]),
        11 => tree.write(&format!("{one}/pyvenv.cfg"), ""),
        12 => _ = recut_platform::link([&away, &to][random.usize(..2)], &at),
        13 => _ = fs::rename(&at, &away).or_else(|_| fs::rename(&away, &at)),
        14 => _ = fs::write(&away, &text).or_else(|_| fs::write(away.join("a"), &text)),
        15 => remove(&away),
        _ => _ = fs::rename(&away, &at),
    }
    format!("change {kind} of {one} and {other}")
}

#[test]
fn no_run_of_changes_leaves_it_behind() {
    for seed in 0..12 {
        let (tree, mut random) = (Tree::watched(), fastrand::Rng::with_seed(seed));
        let mut changes = Vec::new();
        for _ in 0..40 {
            let count = random.usize(1..=4);
            changes.extend((0..count).map(|_| change(&tree, &mut random)));
            tree.assert_current(&format!("seed {seed}: {changes:#?}"));
        }
    }
}

#[test]
fn a_write_through_another_name_of_the_file_is_seen() {
    let tree = Tree::watched();
    let (elsewhere, later) = (tree.outside.join("other"), tree.outside.join("later"));
    fs::write(&elsewhere, "1").unwrap();
    fs::hard_link(&elsewhere, tree.root.join("shared")).unwrap();
    tree.assert_current("at first");
    fs::write(&elsewhere, "7").unwrap();
    tree.assert_current("after a write from outside");

    // No event tells of a link that is made from outside, so a write looks at every file.
    fs::hard_link(tree.root.join("keep/first"), &later).unwrap();
    fs::write(&later, "7").unwrap();
    tree.cache.look_again();
    tree.assert_current("after looking again");
}

#[test]
fn another_folder_may_take_the_place_of_the_root() {
    let tree = Tree::watched();
    tree.assert_current("at first");
    fs::rename(&tree.root, tree.outside.join("old")).unwrap();
    tree.write("new/file", "7");
    tree.assert_current("in the new folder");
    tree.write("new/file", "8");
    tree.assert_current("after a write there");
}

#[test]
fn more_changes_than_the_system_can_queue_are_all_seen() {
    let tree = Tree::watched();
    tree.assert_current("at first");
    for turn in 0..9_000 {
        tree.write(["one", "two"][turn % 2], "1");
    }
    tree.write("keep/first", "7");
    tree.assert_current("after the flood");
}

#[test]
fn a_repeated_search_tests_only_the_file_that_changed() {
    static TESTED: AtomicUsize = AtomicUsize::new(0);
    let search = |sources: &Sources| {
        let found = sources.search_for(None, "7", |text, mark| {
            TESTED.fetch_add(1, Relaxed);
            text.contains(mark)
        });
        (found.len(), TESTED.swap(0, Relaxed))
    };
    let tree = Tree::watched();
    (0..20).for_each(|number| tree.write(&format!("many/{number}"), &number.to_string()));
    assert_eq!(search(&tree.warm()), (2, 21));
    tree.write("many/3", "7");
    let sources = tree.warm();
    assert_eq!(search(&sources), (3, 1));
    let overlay = vec![("many/7".to_owned(), Some("0".into()))];
    assert_eq!(search(&sources.with_overlay(&overlay)), (2, 1));
    assert_eq!(search(&sources), (3, 0));
}

#[cfg(target_os = "linux")]
#[test]
fn neither_git_nor_another_folder_is_read_after_a_write() {
    let tree = Tree::watched();
    tree.write("busy/file", "1");
    let before = tree.warm();
    tree.write("busy/file", "2");
    let asked = AtomicUsize::new(0);
    let after = Sources::open(&tree.root, recut_languages::ALL, tree.cache.clone(), || {
        asked.fetch_add(1, Relaxed);
        Vec::new()
    });
    assert_eq!(asked.into_inner(), 0);
    // A file that is listed again and was never read gets a new slot, with its own copy of the path.
    let is_kept = |path| {
        let held = |sources: &Sources| sources.path(sources.find(path).unwrap()).as_ptr();
        held(&before) == held(&after)
    };
    assert!(is_kept("keep/first") && !is_kept("busy/file"));
}

#[test]
fn a_write_through_a_new_hard_link_is_seen() {
    let tree = Tree::watched();
    tree.assert_current("at first");
    fs::hard_link(tree.root.join("keep/first"), tree.outside.join("alias")).unwrap();
    fs::write(tree.outside.join("alias"), "7").unwrap();
    tree.assert_current("after the write");
}
