use recut_architecture::{BASELINE, Report, State, accept_violations, check};

use crate::{Files, checked, compared, found, with_program};

const LAYERS: &str = "layers = { web = 'web', core = 'core', data = 'core/data' }\n";

const SHOP: Files = &[
    (
        "web/page.ts",
        "import '../core/cart';\nimport { Store } from '../core/data/store';\nnew Store();\n",
    ),
    (
        "web/types.ts",
        "import type { Store } from '../core/data/store';\nlet store: Store;\n",
    ),
    (
        "core/cart.ts",
        "import './data/store';\nimport 'node:fs/promises';\nimport './tax';\n",
    ),
    ("core/tax.ts", "import '../web/types';\n"),
    ("core/data/store.ts", "export class Store {}\n"),
];

fn one_rule(fields: &str) -> Report {
    checked(&format!("{LAYERS}rules = [{{ id = 'r', {fields} }}]"), SHOP)
}

#[test]
fn each_action_finds_what_breaks_it() {
    let page = "web/page.ts:2 web may not depend on data: it imports core/data/store.ts";
    let types = "web/types.ts:1 web may not depend on data: it imports core/data/store.ts";
    let cases: &[(&str, &[&str])] = &[
        (
            "action = 'forbid', from = 'web', to = 'data'",
            &[page, types],
        ),
        (
            "action = 'forbid', from = 'web', to = 'data', imports = 'runtime'",
            &[page],
        ),
        (
            "action = 'forbid', from = 'data', to = ['web', 'core', 'data']",
            &[],
        ),
        (
            "action = 'forbid', from = 'web', to = 'data', transitive = true",
            &[
                "web/page.ts:1 web may not depend on data: it imports core/cart.ts → core/data/store.ts",
                page,
                types,
            ],
        ),
        (
            "action = 'forbid', from = 'core', packages = ['fs', 'f']",
            &["core/cart.ts:2 core may not depend on fs: it imports node:fs/promises"],
        ),
        (
            "action = 'allow_only', from = 'core', to = 'data'",
            &["core/tax.ts:1 core may depend only on data: it imports web/types.ts"],
        ),
        (
            "action = 'forbid', from = '**/*', to = 'core/', imports = 'type-only'",
            &["web/types.ts:1 **/* may not depend on core/: it imports core/data/store.ts"],
        ),
        ("action = 'forbid', from = 'core/*.ts', to = 'core/'", &[]),
        (
            "action = 'require', from = 'web', to = 'core'",
            &["web/types.ts:1 each file of web must depend on core, and this doesn't"],
        ),
        (
            "action = 'require', from = 'core', to = 'data', transitive = true",
            &[],
        ),
        (
            "action = 'may_not_construct', from = 'web', to = 'data'",
            &["web/page.ts:3 web may not construct `Store` of core/data/store.ts"],
        ),
        (
            "action = 'may_not_construct', from = 'web', to = 'data', classes = '*Repo'",
            &[],
        ),
    ];
    for (fields, expected) in cases {
        let report = one_rule(fields);
        assert_eq!(found(&report), *expected, "{fields}");
        assert_eq!(report.state == State::Pass, expected.is_empty());
        assert_eq!(report.warnings, []);
    }
}

#[test]
fn a_layer_may_use_only_those_below_it() {
    let rules = format!("{LAYERS}order = ['web', 'core', 'data']\n");
    let expected = ["core/tax.ts:1 core may not depend on web: it imports web/types.ts"];
    assert_eq!(found(&checked(&rules, SHOP)), expected);
    assert_eq!(
        checked(&(rules + "exclude = 't?x.ts'"), SHOP).state,
        State::Pass
    );
}

#[test]
fn a_warning_does_not_block() {
    let report = one_rule("action = 'forbid', from = 'web', to = 'data', severity = 'warning'");
    assert_eq!((report.state, report.findings.len()), (State::Pass, 2));
}

#[test]
fn what_escapes_a_rule_is_a_warning() {
    let rules = "[[architecture.rules]]\nid = 'r'\naction = 'forbid'\nfrom = 'web/'\nto = 'dat/'";
    let report = checked(
        rules,
        &[("web/a.ts", "import './gone';"), ("web/b.ts", "class {")],
    );
    let warnings = report
        .warnings
        .iter()
        .map(|at| format!("{} {:?} {}", at.file, at.line, at.note));
    let expected = [
        "recut.toml Some(7) `dat/` in the rule `r` matches no source file",
        "recut.toml Some(4) the rule `r` matches no file in `to` (dat/)",
        "web/b.ts None not checked, as it doesn't parse",
        "web/a.ts Some(1) the import of ./gone isn't checked",
    ];
    assert_eq!(report.warnings.len(), expected.len());
    warnings
        .zip(expected)
        .for_each(|(is, start)| assert!(is.starts_with(start), "{is}"));
}

#[test]
fn construction_is_seen_in_each_language_however_it_is_spelled() {
    let go = "package web\nimport \"x.org/m/data\"\nfunc F(all []*data.Repo) data.Repo {\n\
        _ = &data.Repo{}\n_, _ = data.NewRepo()\n_ = new(data.Repo)\n_ = []*data.Repo{}\nreturn *data.Find() }\n";
    let go_data = "package data\ntype Repo struct{}\n\
        func NewRepo() (*Repo, error) { return nil, nil }\nfunc Find() *Repo { return nil }\n";
    let python = "from data.repo import Repo as R, find\nfrom lib import CloudRepo\n\
        R()\nCloudRepo()\nfind()\nclass Mine(R):\n    def __init__(self): super().__init__()\n";
    let rust = "use crate::data::Repo;\nfn f(Repo { n }: Repo) -> Repo {\nlet _ = Repo::new();\n\
        match f(crate::data::Repo { n }) {\nRepo { .. } => loop {} } }\n";
    let java = "package web;\nimport data.Repo;\nclass Page extends Repo{\n\
        Page() { super(); }\nRepo made = new Repo();\n}\n";
    let files = &[
        ("go.mod", "module x.org/m\n"),
        ("web/page.go", go),
        ("data/repo.go", go_data),
        ("web/page.py", python),
        (
            "data/repo.py",
            "class Repo: pass\ndef find() -> Repo: ...\n",
        ),
        (
            "Cargo.toml",
            "[package]\nname = 'm'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n",
        ),
        ("lib.rs", "mod data;\nmod web;\n"),
        ("web/mod.rs", rust),
        (
            "data/mod.rs",
            "pub struct Repo { pub n: u8 }\nimpl Repo { pub fn new() -> Self { loop {} } }\n",
        ),
        ("web/Page.java", java),
        ("data/Repo.java", "package data;\npublic class Repo {}\n"),
    ];
    let rules =
        "rules = [{ id = 'r', action = 'may_not_construct', from = 'web/', classes = '*Repo' }]";
    let expected = [
        "web/Page.java:5 web/ may not construct `Repo` of data/Repo.java",
        "web/mod.rs:3 web/ may not construct `Repo` of data/mod.rs",
        "web/mod.rs:4 web/ may not construct `Repo` of data/mod.rs",
        "web/page.go:4 web/ may not construct `Repo` of data/repo.go",
        "web/page.go:5 web/ may not construct `Repo` of data/repo.go",
        "web/page.go:6 web/ may not construct `Repo` of data/repo.go",
        "web/page.py:3 web/ may not construct `Repo` of data/repo.py",
        "web/page.py:4 web/ may not construct `CloudRepo`",
    ];
    assert_eq!(found(&checked(rules, files)), expected);
}

#[test]
fn a_package_is_forbidden_where_its_path_is_written_with_no_import() {
    let page = "package web;\nimport java.util.List;\nclass Page { java.sql.Connection open; }\n";
    let rules = "rules = [{ id = 'r', action = 'forbid', from = 'web/', packages = 'java.sql' }]";
    let expected = ["web/Page.java:3 web/ may not depend on java.sql: it imports java.sql"];
    assert_eq!(found(&checked(rules, &[("web/Page.java", page)])), expected);
}

const BUDGETS: &str =
    "budgets = { runtime_cycles = 0, max_file_lines = 4, max_function_lines = 2 }";

const LONG: Files = &[
    (
        "a.py",
        "import b\nclass K:\n    def f(self):\n        x = 1\n        return x\n",
    ),
    ("b.py", "import a\ndef g():\n    pass\n\n"),
];

#[test]
fn budgets_are_kept_to_the_line() {
    let expected = [
        "a.py:1 runtime cycle of 2 files (1 in all, budget 0): a.py:1 → b.py:1 → a.py",
        "a.py:1 the file has 5 lines, over the budget of 4",
        "a.py:3 `K.f` has 3 lines, over the budget of 2",
    ];
    assert_eq!(found(&checked(BUDGETS, LONG)), expected);
    let roomy = "budgets = { runtime_cycles = 1, max_file_lines = 5, max_function_lines = 3 }";
    assert_eq!(checked(roomy, LONG).state, State::Pass);
}

/// Accepts the violations of `before`, then checks with `changes` made.
fn after_baseline(rules: &str, before: Files, changes: Files) -> Report {
    let settings = format!("version = 1\n[architecture]\n{rules}");
    let all = [before, &[("recut.toml", settings.as_str())]].concat();
    let baseline = with_program(&all, accept_violations).unwrap().files[0].after();
    let kept = all
        .iter()
        .filter(|(path, _)| changes.iter().all(|(other, _)| other != path));
    let after: Vec<_> = kept
        .chain(changes)
        .copied()
        .chain([(BASELINE, &*baseline)])
        .collect();
    with_program(&after, check).unwrap()
}

#[test]
fn a_baseline_survives_shifted_lines_but_admits_no_more_of_the_same() {
    let rules = format!(
        "{LAYERS}rules = [{{ id = 'r', action = 'may_not_construct', from = 'web', to = 'data' }}]"
    );
    let with_page = |page: &str| after_baseline(&rules, SHOP, &[("web/page.ts", page)]);
    let shifted = with_page(&format!("\n// Moved down.\n{}", SHOP[0].1));
    assert_eq!(
        (shifted.state, shifted.baselined.len(), shifted.fixed),
        (State::Pass, 1, 0)
    );
    let twice = with_page(&format!("{}new Store();\n", SHOP[0].1));
    assert_eq!(
        found(&twice),
        ["web/page.ts:4 web may not construct `Store` of core/data/store.ts"]
    );
    assert_eq!(with_page("export {};").fixed, 1);
}

#[test]
fn what_the_baseline_holds_may_not_grow() {
    assert_eq!(after_baseline(BUDGETS, LONG, &[]).state, State::Pass);
    let longer = format!("{}import c\n", LONG[0].1);
    let report = after_baseline(BUDGETS, LONG, &[("a.py", &longer), ("c.py", "import a\n")]);
    let rules: Vec<_> = report
        .findings
        .iter()
        .map(|one| one.rule.as_str())
        .collect();
    assert_eq!(rules, ["budget.max_file_lines", "budget.runtime_cycles"]);
    assert_eq!(report.fixed, 0);
}

#[test]
fn a_move_is_told_the_violations_that_it_makes_and_ends() {
    let settings = format!("version = 1\n[architecture]\n{LAYERS}order = ['web', 'core']");
    let before = [SHOP, &[("recut.toml", settings.as_str())]].concat();
    let moved_to = |path: &str, cart: &str, tax: &str| {
        let changes = [("core/tax.ts", ""), (path, tax), ("core/cart.ts", cart)];
        let violations = compared(&before, &changes, &[("core/tax.ts", path)]).violations;
        [violations.introduced, violations.removed]
            .map(|all| Vec::from_iter(all.into_iter().map(|one| one.file)))
    };
    let across = moved_to("web/tax.ts", "import '../web/tax';", "import './types';");
    assert_eq!(across, [["core/cart.ts"], ["core/tax.ts"]]);
    let within = moved_to("core/vat.ts", "import './vat';", "import '../web/types';");
    assert_eq!(within, [[""; 0]; 2]);
}
