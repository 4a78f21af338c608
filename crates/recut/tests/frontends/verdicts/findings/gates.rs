//! The codes that come from the project's checks and its net.

use serde_json::json;

use super::assert_raises;
use crate::project::Project;
use crate::verdicts::{Files, verify};

const CART: &str = "def _total(prices):\n    return sum(prices) + 1\n\n\n\
                    def due():\n    return _total([1])\n";
const USER: &str = "from cart import _total\n\n\ndef owed():\n    return _total([2])\n";

/// A rename under a gate that runs `check`, which may read which name the code has.
fn gated(check: &str, files: Files) -> Project {
    let settings = "version = 1\n[gates.commands.own]\nrun = 'sh check'\nlcov = 'lcov.info'\n";
    let report = "for f in *.py; do echo SF:$f; n=0; while read -r line; do n=$((n + 1)); \
        [ -z \"$line\" ] || echo DA:$n,$(hits $n); done <$f; echo end_of_record; done >lcov.info\n";
    let check = format!("hits() {{ echo 1; }}\ngrep -q canary_ *.py && exit 1\n{check}\n{report}");
    let before = [&[("recut.toml", settings), ("check", &check)], files].concat();
    let project = Project::committed(&before);
    for (path, text) in files {
        project.write(path, &text.replace("_total", "_sum"));
    }
    project
}

#[test]
fn gate_failed() {
    let files = [("cart.py", CART)];
    let (code, approved) = verify(&gated("", &files), &["--strict"]);
    assert_eq!(
        json!([code, approved["verdict"], approved["confidence"]]),
        json!([0, "APPROVE", 1.0]),
        "{approved:#}"
    );
    let (code, failed) = verify(&gated("grep -q def._t cart.py || exit 1", &files), &[]);
    let failed_before = verify(&gated("exit 1", &files), &[]).1;
    assert_raises("GATE_FAILED", "REJECT", &failed, &failed_before);
    assert_eq!(
        json!([code, failed["structure"], failed_before["verdict"]]),
        json!([1, "CONSERVED", "REVIEW"])
    );
}

#[test]
fn coverage_dropped() {
    let files = [("cart.py", CART)];
    let misses = "hits() { [ $1 = 2 ] && echo 0 || echo 1; }";
    let dropped = verify(
        &gated(&format!("grep -q def._t cart.py || {misses}"), &files),
        &[],
    )
    .1;
    assert_raises(
        "COVERAGE_DROPPED",
        "REVIEW",
        &dropped,
        &verify(&gated(misses, &files), &[]).1,
    );
}

#[test]
fn a_weak_net_approves_only_the_first_tier() {
    let weak = "hits() { [ $1 -le 2 ] && echo 1 || echo 0; }";
    let local = verify(&gated(weak, &[("cart.py", CART)]), &[]).1;
    let wide = verify(&gated(weak, &[("cart.py", CART), ("user.py", USER)]), &[]).1;
    assert_eq!(
        json!([local["verdict"], local["confidence"]]),
        json!(["APPROVE", 0.85]),
        "{local:#}"
    );
    assert_raises("TIER_EXCEEDED", "REVIEW", &wide, &local);
}
