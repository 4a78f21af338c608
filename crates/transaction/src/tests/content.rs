//! What a write keeps, and how files and folders come and go.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

#[test]
fn line_ends_the_bom_and_a_missing_final_newline_are_kept() {
    let project = Project::new(&[("a", "\u{feff}old\r\nb\nc\rd")]);
    let applied = project.apply([project.edit("a", "old", "new")]);
    assert_eq!((applied.files, applied.total_edits), (vec!["a".into()], 1));
    assert_eq!(project.read("a"), "\u{feff}new\r\nb\nc\rd");
}

#[test]
fn a_plan_that_no_longer_matches_is_stale_and_writes_nothing() {
    let project = Project::new(&[("a", "old"), ("b", "old")]);
    let plan = plan(["a", "b"].map(|path| project.edit(path, "old", "new")));
    project.write("b", "old\n");
    let before = project.snapshot();
    let refusal = refused(project.store().apply(&plan, "x"), Status::Stale);
    assert_eq!(refusal.places[0].file, "b");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn moves_can_swap_chain_and_make_way() {
    let project = Project::new(&[("a", "A"), ("b", "B"), ("c", "C"), ("d", "D")]);
    project.set_mode("a", 0o755);
    let before = project.snapshot();
    let moves = [("a", "b"), ("b", "a"), ("c", "d"), ("d", "e")];
    let moves = moves.map(|(from, to)| project.relocate(from, to));
    project.apply(moves.into_iter().chain([create("c", "N")]));
    let contents = ["a", "b", "c", "d", "e"].map(|path| project.read(path));
    assert_eq!(contents, ["B", "A", "N", "C", "D"]);
    assert_eq!(project.snapshot()["b"], before["a"]);
    project.store().undo(NEXT).unwrap();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn folders_come_and_go_with_their_files() {
    let project = Project::new(&[("old/deep/a", "A"), ("shared/b", "B"), ("shared/c", "C")]);
    fs::create_dir(project.root.join("empty")).unwrap();
    project.set_mode("old/deep", 0o700);
    let before = project.snapshot();
    project.apply([
        project.relocate("old/deep/a", "empty/new/a"),
        project.relocate("shared/b", "used/b"),
    ]);
    assert!(!project.has("old") && project.has("shared/c"));
    project.write("used/mine", "mine");
    project.store().undo(NEXT).unwrap();
    assert_eq!(project.read("used/mine"), "mine");
    fs::remove_dir_all(project.root.join("used")).unwrap();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn five_thousand_files_apply_and_undo_with_few_flushes() {
    let project = Project::new(&[]);
    let paths: Vec<_> = (0..5000).map(|n| format!("d{}/f{n}", n % 200)).collect();
    paths.iter().for_each(|path| project.write(path, "old"));
    let before = project.snapshot();
    let plan = plan(paths.iter().map(|path| project.edit(path, "old", "new")));
    let flushes = Arc::new(AtomicUsize::new(0));
    let counter = flushes.clone();
    let store = project.hooked(move |verb, _path| {
        counter.fetch_add(usize::from(verb == "flush"), SeqCst);
        #[cfg(target_os = "linux")]
        if verb == "replace" && _path.ends_with("d0/f0") {
            assert!(fs::read_dir("/proc/self/fd")?.count() < 1000);
        }
        Ok(())
    });
    assert_eq!(store.apply(&plan, "x").unwrap().files.len(), 5000);
    assert!(flushes.load(SeqCst) < 20);
    assert!(paths.iter().all(|path| project.read(path) == "new"));
    store.undo(NEXT).unwrap();
    assert_eq!(project.snapshot(), before);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{chown, symlink};

    use super::*;

    /// The owner that a test can give a file: any for the superuser, else one of the user's groups.
    fn other_owner() -> (Option<u32>, Option<u32>) {
        if rustix::process::geteuid().is_root() {
            return (Some(4321), Some(8765));
        }
        let groups = rustix::process::getgroups().unwrap();
        (None, groups.last().map(|group| group.as_raw()))
    }

    #[test]
    fn mode_and_owner_are_kept_through_edit_move_and_delete() {
        let project = Project::new(&[("a", "old"), ("b", "old"), ("c", "old")]);
        let (owner, group) = other_owner();
        for (path, mode) in [("a", 0o444), ("b", 0o4750), ("c", 0o600)] {
            chown(project.root.join(path), owner, group).unwrap();
            project.set_mode(path, mode);
        }
        let before = project.snapshot();
        project.apply([
            project.edit("a", "old", "new"),
            project.relocate("b", "moved"),
            project.delete("c"),
            create("made", ""),
        ]);
        project.write("plain", "");
        let after = project.snapshot();
        assert_eq!(after["a"], (Some(b"new".into()), before["a"].1.clone()));
        assert_eq!(after["moved"], before["b"]);
        assert_eq!(after["made"], after["plain"]);
        fs::remove_file(project.root.join("plain")).unwrap();
        project.store().undo(NEXT).unwrap();
        assert_eq!(project.snapshot(), before);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn extended_attributes_are_kept() {
        let project = Project::new(&[("a", "old"), ("b", "old")]);
        for path in ["a", "b"].map(|path| project.root.join(path)) {
            let flags = rustix::fs::XattrFlags::empty();
            rustix::fs::setxattr(path, "user.origin", b"\xffx", flags).unwrap();
        }
        let before = project.snapshot();
        project.apply([project.edit("a", "old", "new"), project.delete("b")]);
        assert_eq!(project.snapshot()["a"].1.extended["user.origin"], b"\xffx");
        project.store().undo(NEXT).unwrap();
        assert_eq!(project.snapshot(), before);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn an_access_list_is_kept_and_not_inherited() {
        let project = Project::new(&[("d/listed", "old"), ("d/plain", "old")]);
        // The kernel's form of `u::rw,u:4321:r,g::r,m::r,o::-`: a version, then tag, rights and id.
        let any = u32::MAX;
        let words = [
            2, 0x6_0001, any, 0x4_0002, 4321, 0x4_0004, any, 0x4_0010, any, 0x20, any,
        ];
        let list = words.map(u32::to_le_bytes).concat();
        for (path, kind) in [("d/listed", "access"), ("d", "default")] {
            let (name, flags) = (
                format!("system.posix_acl_{kind}"),
                rustix::fs::XattrFlags::empty(),
            );
            rustix::fs::setxattr(project.root.join(path), name, &list, flags).unwrap();
        }
        let (before, paths) = (project.snapshot(), ["d/listed", "d/plain"]);
        assert_ne!(before["d/listed"].1.extended, before["d/plain"].1.extended);
        project.apply(paths.map(|path| project.edit(path, "old", "new")));
        for path in paths {
            assert_eq!(project.snapshot()[path].1, before[path].1);
        }
    }

    #[test]
    fn undo_keeps_a_later_change_of_mode() {
        let project = Project::new(&[("a", "old")]);
        project.apply([project.edit("a", "old", "new")]);
        project.set_mode("a", 0o711);
        project.store().undo(NEXT).unwrap();
        assert_eq!(project.snapshot()["a"].1.mode, 0o711);
    }

    #[test]
    fn an_edit_goes_through_a_symbolic_link_and_not_through_a_hard_one() {
        let project = Project::new(&[("real", "old")]);
        let outside = project.scratch.path().join("cache");
        fs::hard_link(project.root.join("real"), &outside).unwrap();
        symlink("real", project.root.join("alias")).unwrap();
        let applied = project.apply([project.edit("alias", "old", "new")]);
        assert_eq!(applied.files, ["real"]);
        assert!(project.root.join("alias").is_symlink());
        assert_eq!(project.read("real"), "new");
        assert_eq!(fs::read_to_string(outside).unwrap(), "old");
    }

    #[test]
    fn undo_does_not_follow_a_folder_that_became_a_link() {
        let project = Project::new(&[("d/a", "old")]);
        project.apply([project.edit("d/a", "old", "new")]);
        let outside = project.scratch.path().join("outside");
        fs::rename(project.root.join("d"), &outside).unwrap();
        symlink(&outside, project.root.join("d")).unwrap();
        refused(project.store().undo(NEXT), Status::Stale);
        assert_eq!(project.read("d/a"), "new");
    }
}
