//! Each store opens the lock file for itself, so threads contend as processes do.

use std::sync::Barrier;
use std::time::Duration;

use super::*;

#[test]
fn two_writers_never_interleave() {
    let paths = ["a", "b", "c", "d"];
    let project = Project::new(&paths.map(|path| (path, "x")));
    let start = Barrier::new(2);
    for _ in 0..15 {
        let before = project.read("a");
        let write = |mark: &'static str| {
            let plan = plan(paths.map(|path| project.edit(path, "x", &format!("x{mark}"))));
            let mut store = project.store();
            store.patience = Duration::MAX;
            start.wait();
            store.apply(&plan, mark)
        };
        let results = std::thread::scope(|scope| {
            let writers = ["1", "2"].map(|mark| scope.spawn(move || write(mark)));
            writers.map(|writer| writer.join().unwrap())
        });
        let ([Ok(winner), Err(loser)] | [Err(loser), Ok(winner)]) = &results else {
            panic!("{results:?}");
        };
        assert_eq!(loser.status, Status::Stale);
        let expected = before.replacen('x', &format!("x{}", winner.summary), 1);
        assert!(paths.iter().all(|path| project.read(path) == expected));
    }
    assert_eq!(project.store().log().unwrap().len(), 15);
}

#[test]
fn a_live_writer_is_not_disturbed_from_any_root() {
    let project = Project::new(&[(".git/HEAD", ""), ("a", "old"), ("d/b", "old")]);
    let mut other = project.store_in("d");
    other.patience = Duration::from_millis(10);
    let met = Arc::new(std::sync::OnceLock::new());
    let meeting = met.clone();
    let store = project.hooked(move |verb, path| {
        if verb == "replace" && path.ends_with("d/b") {
            assert!(!other.pending_recovery());
            refused(other.recover(), Status::RepoBusy);
            refused(other.undo(NEXT), Status::RepoBusy);
            refused(other.apply(&plan([create("c", "")]), ""), Status::RepoBusy);
            meeting.set(()).unwrap();
        }
        Ok(())
    });
    let plan = plan(["a", "d/b"].map(|path| project.edit(path, "old", "new")));
    store.apply(&plan, "x").unwrap();
    assert!(met.get().is_some());
    assert_eq!([project.read("a"), project.read("d/b")], ["new", "new"]);
}

#[test]
fn looking_creates_no_state() {
    let project = Project::new(&[]);
    let store = project.store();
    assert!(!store.pending_recovery());
    assert_eq!(store.recover().unwrap(), None);
    assert!(store.log().unwrap().is_empty());
    assert!(!store.state().exists());
}
