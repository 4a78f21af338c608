use recut_architecture::{Report, State, check};
use recut_model::Refusal;

use crate::with_program;

const TOML: &str = "recut.toml";
const JSON: &str = ".weavatrix/architecture.json";
const STEERING: &str = ".asdd/steering/architecture-rules.md";
const DOMAIN: &str = "domain-model.md";

fn read(rule_files: &[(&str, &str)]) -> Result<Report, Refusal> {
    let sources = [
        ("ui/a.py", "import db.b\ntxn = 1\n"),
        ("db/b.py", "x = 1\n"),
    ];
    with_program(&[&sources, rule_files].concat(), check)
}

const CONTRACT: &str = r#"{
  "architectureContractV": 1,
  "components": [{"id": "ui", "paths": ["./ui/"]}, {"id": "db", "paths": ["db\\b.py"]}],
  "dependencyRules": [
    {"id": "no-db", "action": "forbid", "from": ["ui"], "to": ["db"], "kinds": ["imports"]}
  ],
  "budgets": {"runtimeCycles": 0, "maxFileLoc": 300}, "exceptions": []
}"#;

const RULES: &str = "# Rules\n\nKeep controllers thin.\n\n```yaml\nlayers:\n  ui: ui\n  db: [db]\n\
    rules:\n  - id: no-db\n    action: allow_only\n    from: ui\n```\n";

#[test]
fn each_rule_file_is_read_however_it_was_saved() {
    let terms = "ubiquitous_language:\n- term: Settlement\n  aliases: [txn]\n  owner: Finance\n";
    let toml = "version = 1\n[architecture]\norder = ['db/', 'ui/']\n";
    let nested = "```\ndomain:\n  ubiquitous_language:\n    - term: Settlement\n      aliases: tx, txn\n  id: 1\n```";
    let cases = [
        (TOML, toml, "order", 3),
        (JSON, CONTRACT, "no-db", 5),
        (STEERING, RULES, "no-db", 10),
        (DOMAIN, terms, "vocabulary.Settlement", 2),
        (
            DOMAIN,
            &format!("# Model\n\n~~~YAML\n{terms}~~~\n- a list"),
            "vocabulary.Settlement",
            5,
        ),
        (
            DOMAIN,
            &format!("---\n{terms}---\n# Model\n"),
            "vocabulary.Settlement",
            3,
        ),
        (
            ".asdd/steering/domain-model.md",
            nested,
            "vocabulary.Settlement",
            4,
        ),
    ];
    for (path, text, rule, line) in cases {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for text in [text, &windows, &text.replace('\n', "\r")] {
            let report = read(&[(path, text)]).unwrap();
            let found = report
                .findings
                .iter()
                .map(|one| (&*one.rule, one.rule_at.clone()));
            assert_eq!(
                Vec::from_iter(found),
                [(rule, format!("{path}:{line}"))],
                "{text}"
            );
            assert_eq!(report.warnings, []);
        }
    }
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    let section = |rest: &str| format!("version = 1\n[architecture]\n{rest}");
    let rule = |fields: &str| section(&format!("[[architecture.rules]]\nid = 'r'\n{fields}"));
    let twice = "{ id = 'r', action = 'allow_only', from = 'a/' },\n".repeat(2);
    let shared = "vocabulary = [{ term = 'A', aliases = 'x' },\n{ term = 'B', aliases = 'X' }]";
    let cases = [
        (TOML, "[architecture]\n".to_owned(), 1, "`version = 1`"),
        (TOML, "\nversion = 2".to_owned(), 2, "only version 1"),
        (
            TOML,
            "version = 1\n\n[architecure]".to_owned(),
            3,
            "unknown section",
        ),
        (TOML, section("order = [\n'a' 'b']"), 4, "comma"),
        (TOML, section("\nbudgets.max_file_lines = -1"), 4, "-1"),
        (TOML, section("layers.a = 'src/[x'"), 3, "not a pattern"),
        (
            TOML,
            section("layers.a = '../x'"),
            3,
            "inside the repository",
        ),
        (TOML, section(&format!("rules = [{twice}]")), 4, "two rules"),
        (TOML, section(shared), 4, "two terms"),
        (TOML, rule("action = 'ban'"), 5, "`ban`"),
        (TOML, rule("action = 'forbid'\nform = 'a'"), 6, "`form`"),
        (
            TOML,
            rule("action = 'forbid'\nfrom = 'a/'"),
            4,
            "needs `to`",
        ),
        (
            TOML,
            rule("action = 'forbid'\nfrom = 'a/'\nto = 'db'"),
            7,
            "no layer",
        ),
        (JSON, CONTRACT.replace("forbid", "ban"), 5, "`ban`"),
        (JSON, CONTRACT.replace("300", "\"300\""), 7, "invalid type"),
        (
            JSON,
            CONTRACT.replace("[\"db\"]", "[\"data\"]"),
            5,
            "there are db, ui",
        ),
        (STEERING, RULES.replace("from:", "form:"), 12, "`form`"),
        (STEERING, RULES.replace("    action", "\taction"), 11, "tab"),
        (
            DOMAIN,
            "# M\n```yaml\nubiquitous_language:\n- aliases: [a]\n```".to_owned(),
            4,
            "`term`",
        ),
        (
            "recut-baseline.json",
            "{\n\"version\": 2, \"other\": 1}".to_owned(),
            2,
            "only version 1",
        ),
        (
            "recut-baseline.json",
            "{\n<<<<<<< HEAD".to_owned(),
            2,
            "key",
        ),
    ];
    for (path, text, line, cause) in cases {
        let reason = read(&[(path, &text)]).unwrap_err().reason;
        let is_right = reason.starts_with(&format!("{path}:{line}: ")) && reason.contains(cause);
        assert!(is_right, "{reason}\n{text}");
    }
}

#[test]
fn what_is_not_checked_is_said() {
    let steering = "Keep controllers thin.\n```yaml\n- type: LAYER_VIOLATION\n```\n";
    let contract = r#"{"dependencyRule": [1], "dependencyRules": [
        {"id": "a", "action": "forbid", "fromPath": "^ui", "toPath": "^db"}]}"#;
    let report = read(&[(STEERING, steering), (JSON, contract), (DOMAIN, "# Words")]).unwrap();
    assert_eq!(report.state, State::NotConfigured);
    assert_eq!(report.prose[0].text, "Keep controllers thin.");
    let places = report
        .warnings
        .iter()
        .map(|at| (&*at.file, at.line.unwrap()));
    assert_eq!(
        Vec::from_iter(places),
        [(JSON, 2), (JSON, 1), (STEERING, 3), (DOMAIN, 1)]
    );
}

#[test]
fn a_rule_may_name_the_layers_of_another_file() {
    let settings = "version = 1\narchitecture.layers = { ui = 'ui', db = 'db' }";
    let steering = "```yml\narchitecture:\n  order: [db, ui]\n```";
    let report = read(&[(TOML, settings), (STEERING, steering)]).unwrap();
    assert_eq!(report.state, State::Blocked);
}
