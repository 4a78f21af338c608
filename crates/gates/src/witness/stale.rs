//! Files that the tests must not load: one that the change deletes, and an earlier build of one that
//! it edits. Tests that pass while they want either get it from an install or a build that is old.

use std::path::Path;

use recut_model::Refusal;
use recut_toolchain::{Blob, BlobKind};

use super::Numbers;
use super::canary::Target;
use super::probe::Probe;
use crate::bench::Tree;
use crate::report::some_of;
use crate::rig::{Rig, Run};
use crate::stacks::{Role, Stack, Touched};
use crate::{ChangedFile, GateKind};

/// `unloaded` are the changed scripts that no test was seen to load.
pub fn examine(
    rig: &Rig,
    tree: &Tree,
    touched: &Touched,
    unloaded: &[&str],
    runs: &mut [Run],
) -> Result<(), Refusal> {
    let changed = || rig.changes.iter().zip(touched.roles());
    let is_script = |role| matches!(role, Role::Source(Stack::JavaScript | Stack::Python));
    let deleted = changed().filter(|(it, role)| is_script(*role) && is_deleted(rig, it));
    let deleted: Vec<_> = deleted.collect();
    let wanted = deleted
        .iter()
        .map(|(it, _)| it.path.as_str())
        .chain(unloaded.iter().copied());
    let builds = builds_of(rig, &wanted.collect::<Vec<_>>());
    let target = |path, role, blob| Target {
        path,
        role,
        blob,
        condition: None,
    };
    let restored =
        (deleted.iter()).filter_map(|(it, role)| Some(target(&it.path, *role, it.before.clone()?)));
    let built = builds.iter().filter_map(|path| {
        let (bytes, kind) = (
            std::fs::read(rig.sandbox.origin().join(path)).ok()?,
            BlobKind::Plain,
        );
        Some(target(
            path,
            Role::Source(Stack::JavaScript),
            Blob { bytes, kind },
        ))
    });
    let targets: Vec<_> = restored.chain(built).collect();
    for run in runs
        .iter_mut()
        .filter(|it| it.gate.kind == GateKind::Tests && it.stands())
    {
        let is_own = |at: &usize| {
            run.gate
                .concerns(tree, targets[*at].path, targets[*at].role)
        };
        let own: Numbers = (0..targets.len()).filter(is_own).collect();
        let mut probe = Probe::new(rig, run, &targets);
        let loaded = probe.trace(&own)?;
        run.judged.seconds += probe.seconds;
        if !loaded.is_empty() {
            let paths = some_of(&super::paths(&targets, &loaded));
            let why = format!("its tests still load {paths}, which the change deletes or outdates");
            run.judged.doubt(why);
        }
    }
    Ok(())
}

/// A test is found by its place, and `a.js` would come before the `a/index.js` that it became.
fn is_deleted(rig: &Rig, file: &ChangedFile) -> bool {
    let module = Path::new(&file.path).with_extension("");
    let succeeds = |it: &ChangedFile| {
        it.after.is_some() && Path::new(&it.path).with_extension("").starts_with(&module)
    };
    file.after.is_none()
        && !recut_insight::is_test_path(&file.path)
        && !super::is_dependency(&file.path)
        && !rig.changes.iter().any(succeeds)
}

/// The ignored scripts that are named as these sources are. A build that the tests run overwrites them.
fn builds_of(rig: &Rig, sources: &[&str]) -> Vec<String> {
    let stem = |path: &str| Path::new(path).file_stem().map(ToOwned::to_owned);
    let stems: Vec<_> = (sources
        .iter()
        .filter(|it| !it.ends_with(".py"))
        .map(|it| stem(it)))
    .collect();
    let is_build = |path: &String| {
        [".js", ".mjs", ".cjs"].iter().any(|it| path.ends_with(it)) && stems.contains(&stem(path))
    };
    let mut ignored = rig.sandbox.ignored();
    ignored.retain(|it| is_build(it) && !super::is_dependency(it));
    ignored
}
