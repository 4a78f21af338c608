//! Fails each I/O step of apply, undo, redo and recovery in turn.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// One step fails.
    Error,
    /// That step and all later ones do nothing, which leaves the disk as a killed process would.
    Crash,
}

/// Also returns whether step `n` has been reached.
fn failing(project: &Project, n: usize, fault: Fault) -> (Store, impl Fn() -> bool + use<>) {
    let steps = Arc::new(AtomicUsize::new(0));
    let counter = steps.clone();
    let store = project.hooked(move |verb, path| {
        let step = counter.fetch_add(1, SeqCst);
        if step == n && verb == "write" {
            fs::write(path, "torn")?;
        }
        if step == n || (step > n && fault == Fault::Crash) {
            return Err(io::Error::other("injected"));
        }
        Ok(())
    });
    (store, move || steps.load(SeqCst) > n)
}

/// A plan with every kind of change.
fn scene() -> (Project, Plan) {
    let project = Project::new(&[("a", "old a"), ("old/b", "old b"), ("z", "old z")]);
    project.write("old/.env", "secret");
    project.write("old/data/rows", "rows");
    fs::create_dir(project.root.join("old/empty")).unwrap();
    project.set_mode("old/b", 0o755);
    project.set_mode("old", 0o750);
    let mut plan = plan([
        project.edit("a", "old", "newer"),
        moving(project.edit("old/b", "old", "new"), "new/deep/b"),
        create("c", "made"),
        project.delete("z"),
    ]);
    plan.move_folder(recut_model::Move {
        from: "old".into(),
        to: "new/deep".into(),
    });
    (project, plan)
}

type Step = fn(&Store, &Plan) -> Result<crate::Applied, Refusal>;
const STEPS: [Step; 3] = [
    |s, p| s.apply(p, "x"),
    |s, _| s.undo(NEXT),
    |s, _| s.redo(NEXT),
];

/// The scene just before `STEPS[step]`.
fn scene_before(step: usize) -> (Project, Plan) {
    let (project, plan) = scene();
    for earlier in &STEPS[..step] {
        earlier(&project.store(), &plan).unwrap();
    }
    (project, plan)
}

/// The tree, and whether each entry of the log is undone.
fn state(project: &Project) -> (Snapshot, Vec<bool>) {
    let log = project.store().log().unwrap();
    (project.snapshot(), log.iter().map(|e| e.undone).collect())
}

fn fail_each_step(step: usize, fault: Fault) {
    let (project, plan) = scene_before(step);
    let old = state(&project);
    STEPS[step](&project.store(), &plan).unwrap();
    let new = state(&project);
    assert_ne!(old.0, new.0);
    let mut outcomes = [0, 0];
    for n in 0.. {
        let (project, plan) = scene_before(step);
        let (store, reached) = failing(&project, n, fault);
        let result = STEPS[step](&store, &plan);
        if !reached() {
            break;
        }
        if let (Err(refusal), Fault::Error) = (&result, fault) {
            let expected = [Status::RolledBack, Status::Blocked];
            assert!(expected.contains(&refusal.status), "step {n}: {refusal}");
            assert!(!project.store().pending_recovery(), "step {n}");
            assert_eq!(state(&project), old, "step {n}");
        }
        let recovered = project.store().recover().unwrap();
        let stands = result.is_ok() || recovered.is_some_and(|it| it.completed);
        let expected = if stands { &new } else { &old };
        assert_eq!(&state(&project), expected, "step {n}");
        assert!(!project.store().pending_recovery());
        if !stands {
            STEPS[step](&project.store(), &plan).unwrap();
            assert_eq!(state(&project), new, "retry after step {n}");
        }
        outcomes[usize::from(stands)] += 1;
    }
    assert!(outcomes[0] > 30 && outcomes[1] > 2, "{outcomes:?}");
}

#[test]
fn apply_survives_an_error_at_each_step() {
    fail_each_step(0, Fault::Error);
}

#[test]
fn apply_survives_a_crash_at_each_step() {
    fail_each_step(0, Fault::Crash);
}

#[test]
fn undo_survives_an_error_at_each_step() {
    fail_each_step(1, Fault::Error);
}

#[test]
fn undo_survives_a_crash_at_each_step() {
    fail_each_step(1, Fault::Crash);
}

#[test]
fn redo_survives_a_crash_at_each_step() {
    fail_each_step(2, Fault::Crash);
}

/// Fails each step of the recovery from a crash at `verb` on `name`.
fn fail_each_recovery_step(step: usize, verb: &'static str, name: &'static str) {
    for fault in [Fault::Error, Fault::Crash] {
        for n in 0.. {
            let (project, plan) = scene_before(step);
            let mut expected = state(&project);
            let result = STEPS[step](&dying_at(&project, verb, name), &plan);
            if result.is_ok() || name == "history.json" {
                expected = state(&scene_before(step + 1).0);
            }
            assert!(project.store().pending_recovery());
            let (store, reached) = failing(&project, n, fault);
            if store.recover().is_err() {
                project.store().recover().unwrap();
            }
            assert_eq!(state(&project), expected, "{fault:?} at step {n}");
            assert!(!project.store().pending_recovery());
            if !reached() {
                assert!(n > 8);
                break;
            }
        }
    }
}

#[test]
fn recovery_of_an_apply_survives_each_step_failing() {
    fail_each_recovery_step(0, "replace", "history.json");
}

#[test]
fn recovery_of_a_half_moved_folder_survives_each_step_failing() {
    fail_each_recovery_step(0, "move", "old/empty");
}

#[test]
fn recovery_of_a_half_done_undo_survives_each_step_failing() {
    fail_each_recovery_step(1, "replace", "z");
}

#[test]
fn recovery_after_the_commit_point_survives_each_step_failing() {
    fail_each_recovery_step(0, "remove", "old");
}

#[test]
fn a_commit_that_took_place_stands_whatever_it_reported() {
    let (project, plan) = scene();
    let store = project.hooked(|verb, path| {
        if verb == "replace" && path.ends_with("history.json") {
            fs::rename(path.with_extension("draft"), path)?;
        }
        Ok(())
    });
    store.apply(&plan, "x").unwrap();
    assert_eq!(state(&project), state(&scene_before(1).0));
}

#[test]
fn a_failed_restore_names_its_files_and_converges_later() {
    let (project, plan) = scene();
    let old = project.snapshot();
    let replaced = AtomicUsize::new(0);
    let store = project.hooked(move |verb, path| {
        let restores_a =
            verb == "replace" && path.ends_with("a") && replaced.fetch_add(1, SeqCst) > 0;
        if restores_a || (verb == "remove" && path.ends_with("z")) {
            return Err(io::Error::other("injected"));
        }
        Ok(())
    });
    let refusal = refused(store.apply(&plan, "x"), Status::RollbackIncomplete);
    assert_eq!(refusal.places.len(), 1);
    assert_eq!(refusal.places[0].file, "a");
    assert!(project.has("old/b") && !project.has("c"));
    assert_eq!(project.store().recover().unwrap().unwrap().restored, ["a"]);
    assert_eq!(project.snapshot(), old);
}

#[test]
fn recovery_leaves_content_that_it_does_not_recognise() {
    let (project, plan) = scene();
    assert!(dying_at(&project, "remove", "z").apply(&plan, "x").is_err());
    project.write("z", "mine!");
    let refusal = refused(project.store().recover(), Status::RollbackIncomplete);
    assert_eq!(refusal.places[0].file, "z");
    let (expected, _) = scene();
    expected.write("z", "mine!");
    assert_eq!(project.snapshot(), expected.snapshot());
    let store = project.store();
    let rescued = &store.disk.list(&store.state().join("rescued")).unwrap()[0];
    assert!(refusal.next.contains(rescued.to_str().unwrap()));
    assert_eq!(fs::read_to_string(rescued.join("z")).unwrap(), "old z");
    assert_eq!(store.recover().unwrap(), None);
}

#[test]
fn finishing_a_write_that_was_built_on_survives_each_step_failing() {
    let expected = scene_before(1).0;
    expected.write("a", "newer a\nmine");
    for n in 0.. {
        let (project, plan) = scene();
        assert!(
            dying_at(&project, "replace", "c")
                .apply(&plan, "x")
                .is_err()
        );
        project.write("a", "newer a\nmine");
        let (store, reached) = failing(&project, n, Fault::Crash);
        if store.recover().is_err() {
            project.store().recover().unwrap();
        }
        assert_eq!(state(&project), state(&expected), "step {n}");
        if !reached() {
            return assert!(n > 20);
        }
    }
}

#[test]
fn every_write_recovers_first() {
    let (project, plan) = scene();
    assert!(dying_at(&project, "remove", "z").apply(&plan, "x").is_err());
    project.store().apply(&plan, "x").unwrap();
    assert!(dying_at(&project, "replace", "z").undo(NEXT).is_err());
    project.store().undo(NEXT).unwrap();
    assert_eq!(project.snapshot(), scene().0.snapshot());
}

#[test]
fn a_file_saved_in_the_middle_of_an_apply_is_kept() {
    let (project, plan) = scene();
    let saved = project.root.join("z");
    let store = project.hooked(
        move |verb, path| match verb == "replace" && path.ends_with("c") {
            true => fs::write(&saved, "saved"),
            false => Ok(()),
        },
    );
    let refusal = refused(store.apply(&plan, "x"), Status::Stale);
    assert_eq!(refusal.places[0].file, "z");
    let (expected, _) = scene();
    expected.write("z", "saved");
    assert_eq!(project.snapshot(), expected.snapshot());
}

/// A killed process loses nothing that it wrote, but a power cut loses what was not flushed.
#[test]
fn each_stage_is_flushed_before_the_next_relies_on_it() {
    let (project, plan) = scene();
    let unflushed = Arc::new(Mutex::new(Vec::<PathBuf>::new()));
    let (pending, root) = (unflushed.clone(), project.root.clone());
    let store = project.hooked(move |verb, path| {
        let mut pending = pending.lock().unwrap();
        match verb {
            "flush" => pending.retain(|other| other != path),
            "write" => pending.push(path.to_owned()),
            "replace" | "remove" if path.starts_with(&root) => {
                let is_source_folder = |other: &PathBuf| other.starts_with(&root) && other.is_dir();
                if !path.is_dir() {
                    assert!(pending.iter().all(is_source_folder), "{pending:?}");
                    pending.push(path.parent().unwrap().to_owned());
                }
            }
            "replace" => {
                assert!(pending.is_empty(), "{path:?} before {pending:?}");
                pending.push(path.parent().unwrap().to_owned());
            }
            _ => {}
        }
        Ok(())
    });
    store.apply(&plan, "x").unwrap();
    store.undo(NEXT).unwrap();
    assert!(unflushed.lock().unwrap().is_empty());
}
