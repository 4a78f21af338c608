//! Under a cap on its address space, recut leaves room for its work.

use crate::project::shop;

#[test]
fn a_rename_is_previewed_whatever_the_cap_leaves_after_the_stacks() {
    let (project, recut) = (shop(), env!("CARGO_BIN_EXE_recut"));
    for mebibytes in (768..1600).step_by(32) {
        let capped = format!("ulimit -v {} && exec \"$@\"", mebibytes << 10);
        let mut command = project.isolated("sh");
        command.args(["-c", &capped, "sh", recut, "rename", "total", "sum"]);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{mebibytes} MiB: {output:?}");
    }
}
