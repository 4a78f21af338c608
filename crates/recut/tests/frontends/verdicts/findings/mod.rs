//! Each code, with a change that raises it and a near miss that doesn't.

mod gates;

use serde_json::{Value, json};

use super::{CART, Files, GONE, changed, column, renamed, verdict, verify};

#[track_caller]
fn assert_raises(code: &str, decision: &str, hit: &Value, miss: &Value) {
    assert!(column(&hit["findings"], "code").contains(&code), "{hit:#}");
    assert_eq!(hit["verdict"], decision, "{hit:#}");
    assert!(
        !column(&miss["findings"], "code").contains(&code),
        "{miss:#}"
    );
}

fn policy(settings: &str) -> String {
    format!("version = 1\n[verify]\n{settings}\n")
}

/// The verdict on one rename in `src/cart.py`.
fn under(settings: &str, flags: &[&str]) -> Value {
    let before = [("src/cart.py", CART), ("recut.toml", &policy(settings))];
    let project = changed(&before, &[("src/cart.py", &CART.replace("_total", "_sum"))]);
    verify(&project, &[&["--no-gates"], flags].concat()).1
}

const STOCK: &str = "def _take(stock, count):\n    if stock >= count:\n        log(stock, count)\n        stock -= count\n    return max(stock, 0)\n";

#[test]
fn undocumented_behavior() {
    let after = |old, new| verdict(&[("a.py", STOCK)], &[("a.py", &STOCK.replace(old, new))]);
    let rewritten = after("stock >= count", "not stock < count");
    let plain = [
        (">=", ">", 2),
        (", 0)", ", 1)", 5),
        ("max(", "min(", 5),
        ("log(stock, count)", "log(count, stock)", 3),
        ("        log(stock, count)\n", "", 3),
        ("        stock -= count\n", "", 3),
        (
            "    return",
            "    if not stock:\n        raise ValueError\n    return",
            5,
        ),
        ("0)\n", "0)\n\n\ndef export():\n    print(1)\n", 8),
    ];
    for (old, new, line) in plain {
        let hit = after(old, new);
        assert_raises("UNDOCUMENTED_BEHAVIOR", "REJECT", &hit, &rewritten);
        let found = json!([
            hit["structure"],
            hit["confidence"],
            hit["findings"][0]["line"]
        ]);
        assert_eq!(found, json!(["CHANGED", 0.0, line]), "{new}");
    }
    for (old, new) in [(", 0)", ", 0x0)"), ("stock >= count", "count <= stock")] {
        assert_eq!(after(old, new)["structure"], "UNEXPLAINED", "{new}");
    }
    assert_raises(
        "UNEXPLAINED_CHANGE",
        "REVIEW",
        &rewritten,
        &after("count", "wanted"),
    );
}

const USER: &str = "from cart import _total\n\nprint(_total([2]))\n";

#[test]
fn broken_reference() {
    let before = [("cart.py", CART), ("user.py", USER)];
    let [cart, user] = [CART, USER].map(|it| it.replace("_total", "_sum"));
    let whole = verdict(&before, &[("cart.py", &cart), ("user.py", &user)]);
    let missed = verdict(&before, &[("cart.py", &cart)]);
    assert_raises("BROKEN_REFERENCE", "REJECT", &missed, &whole);
    assert_eq!(
        json!([missed["findings"][0]["file"], missed["findings"][0]["line"]]),
        json!(["user.py", 1])
    );
    let moved = verdict(&before, &[("cart.py", GONE), ("basket.py", CART)]);
    let unused = verdict(&before, &[("user.py", GONE)]);
    assert_raises("BROKEN_REFERENCE", "REJECT", &moved, &unused);
}

const TESTS: &str = "from cart import _total\n\n\ndef test_empty():\n    prices = []\n    assert _total(prices) == 1\n    assert _total([2]) == 3\n";

#[test]
fn test_assertion_changed() {
    let before = [("cart.py", CART), ("test_cart.py", TESTS)];
    let [cart, tests] = [CART, TESTS].map(|it| it.replace("_total", "_sum"));
    let followed = verdict(&before, &[("cart.py", &cart), ("test_cart.py", &tests)]);
    let weakenings = [
        ("== 3", "== 4"),
        ("== 3", ">= 3"),
        ("    assert _total([2]) == 3\n", ""),
        ("def test", "import pytest\n@pytest.mark.skip\ndef test"),
        (TESTS, GONE),
    ];
    for (old, new) in weakenings {
        let hit = verdict(&before, &[("test_cart.py", &TESTS.replace(old, new))]);
        assert_raises("TEST_ASSERTION_CHANGED", "REJECT", &hit, &followed);
    }
    let others = [
        (
            "a_test.go",
            "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tif got := len(\"a\"); got != 1 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n",
        ),
        (
            "a.test.js",
            "it('adds', () => {\n  const got = 0;\n  expect(got).toBe(1);\n});\n",
        ),
        (
            "lib.rs",
            "#[test]\nfn adds() {\n    let got = 0;\n    assert_eq!(got, 1);\n}\n",
        ),
    ];
    for (path, text) in others {
        let after = |old, new| verdict(&[(path, text)], &[(path, &text.replace(old, new))]);
        assert_raises(
            "TEST_ASSERTION_CHANGED",
            "REJECT",
            &after("1", "2"),
            &after("got", "seen"),
        );
    }
}

#[test]
fn spec_test_missing() {
    let spec = "| REQ-1 | `test_empty` |\n";
    let before = [
        ("cart.py", CART),
        ("test_cart.py", TESTS),
        (".asdd/specs/cart.md", spec),
    ];
    let tests = TESTS.replace("test_empty", "test_none");
    let hit = verdict(&before, &[("test_cart.py", &tests)]);
    let miss = verdict(
        &before,
        &[
            ("test_cart.py", &tests),
            (before[2].0, &spec.replace("empty", "none")),
        ],
    );
    assert_raises("SPEC_TEST_MISSING", "REJECT", &hit, &miss);
}

#[test]
fn public_api_changed() {
    let public = CART.replace("_total", "total");
    let after = |old, new| {
        verdict(
            &[("cart.py", &public)],
            &[("cart.py", &public.replace(old, new))],
        )
    };
    let private = verify(&renamed(), &["--no-gates"]).1;
    assert_raises(
        "PUBLIC_API_CHANGED",
        "REVIEW",
        &after("total", "amount"),
        &private,
    );
    let optional = after("total(prices)", "total(prices, unit=None)");
    assert_raises(
        "PUBLIC_API_CHANGED",
        "REVIEW",
        &after("prices", "costs"),
        &optional,
    );
}

#[test]
fn dependency_changed() {
    let manifests = [
        (
            "package.json",
            r#"{"description": "old", "dependencies": {"left-pad": "1.0.0"}}"#,
        ),
        (
            "Cargo.toml",
            "[package]\ndescription = \"old\"\n[dependencies]\nlog = \"1.0.0\"\n",
        ),
        (
            "pyproject.toml",
            "[project]\nname = \"old\"\ndependencies = [\"rich==1.0.0\"]\n",
        ),
        (
            "go.mod",
            "// old\nmodule a\n\nrequire example.test/b v1.0.0\n",
        ),
        ("requirements.txt", "# old\nrich==1.0.0\n"),
    ];
    for (path, text) in manifests {
        let after = |old, new| verdict(&[(path, text)], &[(path, &text.replace(old, new))]);
        assert_raises(
            "DEPENDENCY_CHANGED",
            "REJECT",
            &after("1.0.0", "1.0.1"),
            &after("old", "new"),
        );
    }
}

#[test]
fn out_of_scope() {
    let code = "OUT_OF_SCOPE";
    assert_raises(
        code,
        "REJECT",
        &under("allow = ['lib']", &[]),
        &under("allow = ['src']", &[]),
    );
    assert_raises(
        code,
        "REJECT",
        &under("deny = ['c*.py']", &[]),
        &under("deny = ['sr']", &[]),
    );
    assert_raises(
        code,
        "REJECT",
        &under("", &["--scope", "src/tax.py"]),
        &under("", &["--scope", "."]),
    );
}

#[test]
fn a_change_cannot_loosen_its_own_policy() {
    let before = [
        ("cart.py", CART),
        ("recut.toml", &policy("deny = ['cart.py']")),
    ];
    let reply = verdict(
        &before,
        &[
            ("cart.py", &CART.replace("_total", "_sum")),
            ("recut.toml", &policy("")),
        ],
    );
    assert_eq!(
        column(&reply["findings"], "code"),
        ["OUT_OF_SCOPE", "UNEXPLAINED_CHANGE"]
    );
}

#[test]
fn sensitive_path_and_too_many_files() {
    assert_raises(
        "SENSITIVE_PATH",
        "REVIEW",
        &under("sensitive = ['src']", &[]),
        &under("sensitive = ['src/auth']", &[]),
    );
    assert_raises(
        "TOO_MANY_FILES",
        "REJECT",
        &under("max_files = 0", &[]),
        &under("max_files = 1", &[]),
    );
}

#[test]
fn code_deleted() {
    let text = format!("def _unused():\n    return 1\n\n\n{CART}");
    let deleted = |settings| {
        verdict(
            &[("cart.py", &text), ("recut.toml", &policy(settings))],
            &[("cart.py", CART)],
        )
    };
    assert_raises(
        "CODE_DELETED",
        "REJECT",
        &deleted("allow_deletion = false"),
        &under("allow_deletion = false", &[]),
    );
    let allowed = deleted("");
    assert_eq!(
        json!([allowed["structure"], allowed["findings"]]),
        json!(["CONSERVED", []])
    );
}

#[test]
fn tier_exceeded() {
    let moved = |to: &str, flags: &[&str]| {
        let project = changed(
            &[("a/cart.py", CART), ("b/tax.py", "")],
            &[("a/cart.py", GONE), (to, CART)],
        );
        verify(&project, &[&["--no-gates"], flags].concat()).1
    };
    let (across, within) = (moved("b/cart.py", &[]), moved("a/basket.py", &[]));
    assert_eq!(json!([across["tier"], within["tier"]]), json!(["O3", "O2"]));
    assert_raises("TIER_EXCEEDED", "REJECT", &across, &within);
    assert_raises(
        "TIER_EXCEEDED",
        "REJECT",
        &moved("a/basket.py", &["--max-tier", "O1"]),
        &moved("b/cart.py", &["--max-tier", "O3"]),
    );
}

#[test]
fn a_move_with_other_edits_in_it_keeps_its_tier() {
    let notes = ("deploy.toml", "script = \"a/cart.py\"\n");
    let edited = format!("{CART}\nRATE = 2\n");
    let moved = verdict(
        &[("a/cart.py", CART), ("b/tax.py", ""), notes],
        &[("a/cart.py", GONE), ("b/cart.py", &edited)],
    );
    assert_eq!(
        json!([moved["verdict"], moved["tier"]]),
        json!(["REJECT", "O3"])
    );
}

#[test]
fn lint_only() {
    let untidy = format!("import os\n{}", CART.replace(" + ", "+"));
    let after = |text: &str| verdict(&[("cart.py", &untidy)], &[("cart.py", text)]);
    assert_raises(
        "LINT_ONLY",
        "REJECT",
        &after(CART),
        &after(&CART.replace("_total", "_sum")),
    );
}

#[test]
fn layer_violation() {
    let rules = "version = 1\n[architecture]\norder = ['web', 'core']\n[architecture.layers]\nweb = 'web'\ncore = 'core'\n";
    let upward = "from web.page import show\n\nshow()\n";
    let before: Files = &[
        ("recut.toml", rules),
        ("web/page.py", "show = print\n"),
        ("core/old.py", upward),
        ("core/cart.py", CART),
    ];
    let hit = verdict(before, &[("core/cart.py", &format!("{upward}{CART}"))]);
    let moved_debt = verdict(before, &[("core/old.py", GONE), ("core/older.py", upward)]);
    assert_raises("LAYER_VIOLATION", "REJECT", &hit, &moved_debt);
}

#[test]
fn language_violation() {
    let terms =
        "```yaml\nubiquitous_language:\n  - term: Settlement\n    aliases: [transaction]\n```\n";
    let after = |name| {
        verdict(
            &[("domain-model.md", terms), ("cart.py", CART)],
            &[("cart.py", &CART.replace("_total", name))],
        )
    };
    assert_raises(
        "LANGUAGE_VIOLATION",
        "REJECT",
        &after("_transaction"),
        &after("_settlement"),
    );
}
