//! `recut improve` with the built-in implementer, under a gate that needs only a shell.

mod governance;

use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::{Project, run};

const SHIPPING: &str = "    shipping = 0
    for line in lines:
        grams = line.grams * line.quantity
        if grams > 2000:
            shipping += grams // 4
        elif grams > 500:
            shipping += 400
        else:
            shipping += 300
";

pub fn documents() -> String {
    format!(
        "def quote(lines):\n{SHIPPING}    print(\"quoted\")\n    return [shipping]\n\n\n\
         def invoice(lines, paid):\n{SHIPPING}    return shipping - paid\n"
    )
}

/// How well the project's one gate guards its code.
#[derive(Clone, Copy)]
pub enum Net {
    /// It only reads the code.
    Missing,
    Weak,
    Strong,
}

/// The gate fails once a source holds `forbidden` or a canary, and its report says that every line ran.
pub fn project(net: Net, forbidden: &str, settings: &str, files: &[(&str, &str)]) -> Project {
    let kind = match net {
        Net::Missing => "kind = \"check\"",
        Net::Weak => "",
        Net::Strong => "lcov = \"lcov.info\"",
    };
    let settings = format!(
        "version = 1\n{settings}\n[gates]\nretries = 0\nskip = [\"pytest\", \"unittest\"]\n\
         [gates.commands.own]\nrun = \"sh check\"\n{kind}\n"
    );
    let check = format!(
        "env >>\"$HOME/gate.env\"\n\
         for f in shop/*.py; do echo SF:$f; awk '{{print \"DA:\" NR \",1\"}}' $f; echo end_of_record; done >lcov.info\n\
         if grep -q -e '{forbidden}' -e canary_ shop/*.py; then echo 'not ok 1 shipping'; exit 1; fi\n\
         echo 'ok 1 shipping'\n"
    );
    let own = [
        ("recut.toml", &*settings),
        ("check", &check),
        ("shop/__init__.py", ""),
    ];
    let project = Project::committed(&[&own, files].concat());
    std::fs::create_dir_all(project.beside("home")).unwrap();
    project
}

pub fn copied(net: Net, forbidden: &str, settings: &str) -> Project {
    project(
        net,
        forbidden,
        settings,
        &[("shop/documents.py", &documents())],
    )
}

impl Project {
    pub fn improve(&self, arguments: &[&str]) -> (i32, Value) {
        let done = self.recut(&[&["improve", "--json"], arguments].concat());
        (done.code, done.json())
    }

    pub fn is_clean(&self) -> bool {
        self.git(&["status", "--porcelain"]).is_empty()
    }
}

#[track_caller]
pub fn assert_says(text: &Value, part: &str) {
    assert!(text.as_str().unwrap_or_default().contains(part), "{text}");
}

#[test]
fn a_survey_runs_and_writes_nothing_and_its_keys_outlast_edits() {
    let project = copied(Net::Strong, "never", "");
    let (code, survey) = project.improve(&[]);
    assert_eq!((code, &survey["outcome"]), (0, &json!("survey")));
    let first = &survey["candidates"][0];
    assert_eq!(first["title"], "Merge 2 copies into _compute_shipping");
    assert!(project.is_clean() && !project.beside("home/gate.env").exists());
    project.write(
        "shop/documents.py",
        &format!("RATE = 3\n\n\n{}", documents()),
    );
    let key = first["key"].as_str().unwrap();
    assert_eq!(project.improve(&[]).1["candidates"][0]["key"], key);
    let skipped = project.improve(&["--skip", key, "--apply"]).1;
    assert_eq!(skipped["outcome"], "watch");
    assert_eq!(project.improve(&["check"]).1["outcome"], "no-op");
    assert_eq!(project.improve(&["tidy it"]).1["status"], "NOT_FOUND");
}

#[test]
fn a_round_keeps_uncommitted_work_and_undo_takes_it_back() {
    let project = copied(Net::Strong, "never", "");
    let edited = documents().replace("- paid", "- 2 * paid");
    project.write("shop/documents.py", &edited);
    let (code, report) = project.improve(&["--apply"]);
    assert_eq!(
        (code, &report["outcome"]),
        (0, &json!("applied")),
        "{report}"
    );
    assert_eq!(report["verdict"], "APPROVE");
    assert_eq!(
        (&report["tier"], &report["confidence"]),
        (&json!("O1"), &json!(1.0))
    );
    assert_eq!(report["files"], json!(["shop/documents.py"]));
    let text = project.read("shop/documents.py");
    assert_eq!(text.matches("grams // 4").count(), 1);
    assert!(text.contains("- 2 * paid"));
    assert_eq!(project.improve(&["--apply"]).1["outcome"], "no-op");
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert_eq!(project.read("shop/documents.py"), edited);
}

#[test]
fn it_needs_no_repository() {
    let project = copied(Net::Weak, "never", "");
    std::fs::remove_dir_all(project.root().join(".git")).unwrap();
    let report = project.recut(&["improve", "--apply", "--markdown"]).out;
    assert!(report.starts_with("## recut improve: applied"), "{report}");
    assert!(report.contains("**APPROVE**") && report.contains("`shop/documents.py`"));
}

#[test]
#[ignore = "needs scripts/tools"]
fn untested_code_is_pinned_before_it_is_changed() {
    let body = "    fee = 0\n    for grams in parcels:\n        if grams > 2:\n            fee += grams * 4\n        \
                elif grams > 0:\n            fee += 7\n        else:\n            fee += 3\n";
    let text = format!(
        "def quote(parcels: list[int]) -> list[int]:\n{body}    return [fee]\n\n\n\
         def invoice(parcels: list[int], paid: int) -> int:\n{body}    return fee - paid\n"
    );
    let project = Project::committed(&[("shop/__init__.py", ""), ("shop/fees.py", &text)]);
    let report = project
        .recut_with_tools(&["improve", "--apply", "--json"])
        .json();
    assert_eq!(report["verdict"], "APPROVE", "{report}");
    let test = report["rounds"][0]["testsAdded"][0].as_str().unwrap();
    assert!(project.read(test).contains("quote"));
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert!(project.is_clean());
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn it_passes_over_what_would_be_worse_and_extracts_a_named_block() {
    let steps = |name: &str| numbered(12, |n| format!("    {name}.step{n}()\n"));
    let wide = "    if a:\n        total = b + c\n        while total < d:\n            total += e\n        \
                if total > f:\n            total -= g\n    else:\n        total = h\n";
    let text = format!(
        "def wide(a, b, c, d, e, f, g, h, log):\n{wide}{}    print(log)\n    return total\n\n\n\
         def send(raw, wire):\n    # Normalize the headers, which come in any case.\n    headers = {{}}\n    \
         for key in raw:\n        if key.startswith(\"x-\"):\n            continue\n        \
         name = key.lower()\n        name = name.strip()\n        headers[name] = raw[key]\n\n{}    return headers\n",
        steps("log"),
        steps("wire").replace("step", "part"),
    );
    let settings = "[detect.refactor]\noversized_function_lines = 20\ndup_min_lines = 50";
    let project = project(Net::Weak, "never", settings, &[("shop/net.py", &text)]);
    let (_, report) = project.improve(&["--apply", "--max-targets", "5"]);
    assert_eq!(
        report["target"]["title"], "Extract _normalize_headers from send",
        "{report}"
    );
    assert_eq!(report["watch"][0]["key"], "function:shop/net.py#wide");
    assert!(
        project
            .read("shop/net.py")
            .contains("    headers = _normalize_headers(raw)\n")
    );
}

fn crowded(net: Net) -> Project {
    let methods = numbered(18, |n| {
        format!("\n    def get{n}(self):\n        return self.rows[{n}]\n")
    });
    let rest = numbered(20, |n| {
        format!("\n\ndef view{n}():\n    return _Ledger().get{n}\n")
    });
    let text = format!("class _Ledger:\n    rows = ()\n{methods}{rest}");
    let files = [
        ("shop/views.py", &*text),
        ("shop/a.py", "from shop import b\n"),
        ("shop/b.py", "from shop import a\n"),
    ];
    project(
        net,
        "never",
        "[detect.refactor]\noversized_file_lines = 100",
        &files,
    )
}

#[test]
fn its_token_is_stale_once_what_it_moves_has_a_new_user() {
    let project = crowded(Net::Strong);
    let (_, preview) = project.improve(&["--dry-run"]);
    let token = preview["confirmToken"].as_str().unwrap();
    project.write("shop/late.py", "from shop.views import _Ledger, view0\n");
    assert_eq!(
        project.recut(&["apply", token, "--json"]).outcome(),
        "1 STALE"
    );
    project.write("shop/late.py", "LIMIT = 1\n");
    assert_eq!(
        project.recut(&["apply", token, "--json"]).outcome(),
        "0 APPLIED"
    );
}

#[test]
fn a_move_needs_a_strong_net() {
    let project = crowded(Net::Weak);
    let (_, report) = project.improve(&["--apply"]);
    assert_eq!(report["outcome"], "watch", "{report}");
    assert_says(
        &report["watch"][0]["reason"],
        "an O2 change needs a strong net",
    );
    assert!(project.is_clean());
}

#[test]
fn a_redesign_is_only_proposed_until_one_slice_is_approved() {
    let project = crowded(Net::Strong);
    let (_, report) = project.improve(&["--request", "責務分離して", "--apply"]);
    assert_eq!(report["outcome"], "proposal");
    assert!(project.is_clean());
    let phases = &report["proposal"]["phases"];
    assert_eq!(phases[0]["slices"], json!(["file:shop/views.py"]));
    assert_eq!(phases[1]["slices"], json!(["cycle:shop/a.py"]));
    assert_says(&report["proposal"]["risks"][0], "strong net");
    assert_eq!(
        project.improve(&["--slice", "file:x.py", "--apply"]).1["status"],
        "NOT_FOUND"
    );
    let (_, report) = project.improve(&["--slice", "file:shop/views.py", "--apply"]);
    assert_eq!(
        (&report["outcome"], &report["tier"]),
        (&json!("applied"), &json!("O2")),
        "{report}"
    );
    assert!(project.read("shop/_ledger.py").starts_with("class _Ledger"));
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert!(project.is_clean());
}

#[test]
fn over_mcp_it_runs_only_with_consent_and_writes_only_with_a_token() {
    let project = copied(
        Net::Weak,
        "never",
        "[improve.agent]\ncommand = \"touch $HOME/ran\"",
    );
    let survey = Client::writing(&project).call("improve", json!({}));
    assert_eq!(
        (&survey["outcome"], &survey["confirmToken"]),
        (&json!("survey"), &Value::Null)
    );
    assert!(!project.beside("home/gate.env").exists());
    let mut server = project.command(&["mcp"]);
    server.envs([
        ("RECUT_ALLOW_COMMANDS", "1"),
        ("RECUT_ALLOW_SOURCE_EDITS", "1"),
    ]);
    let mut client = Client::start(&mut server);
    let preview = client.call("improve", json!({}));
    assert_eq!(preview["verdict"], "APPROVE", "{preview}");
    assert_eq!(
        client.call("improve", json!({"mode": "apply"}))["status"],
        "TOKEN_UNKNOWN"
    );
    assert!(project.is_clean());
    let applied = client.call("improve", confirmed(&json!({}), &preview["confirmToken"]));
    assert_eq!(applied["outcome"], "applied");
    assert!(
        project
            .read("shop/documents.py")
            .contains("_compute_shipping")
    );
    assert!(!project.beside("home/ran").exists());
}

/// The example's files, each under `folder`.
pub fn example(folder: &str) -> Vec<(String, String)> {
    let shop = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop");
    let paths = "Cargo.toml Cargo.lock src/lib.rs src/cart.rs src/documents.rs tests/documents.rs";
    let file = |path| {
        (
            format!("{folder}{path}"),
            std::fs::read_to_string(shop.join(path)).unwrap(),
        )
    };
    paths.split(' ').map(file).collect()
}

#[test]
fn the_readme_s_first_command_verifies_a_diff_and_leaves_the_checkout_clean() {
    let readme = include_str!("../../../../../README.md");
    let line = readme
        .lines()
        .find_map(|it| it.strip_prefix("cargo run -- "))
        .unwrap();
    let arguments: Vec<_> = line.split('#').next().unwrap().split_whitespace().collect();
    let files = example("examples/shop/");
    let project = Project::committed(&Vec::from_iter(files.iter().map(|(at, it)| (&**at, &**it))));
    let mut command = project.command(&arguments);
    // The scratch home has no toolchain.
    let toolchain = std::path::Path::new(env!("CARGO"))
        .parent()
        .unwrap()
        .to_owned();
    let path = std::env::var_os("PATH").unwrap();
    command.env(
        "PATH",
        std::env::join_paths([toolchain].into_iter().chain(std::env::split_paths(&path))).unwrap(),
    );
    let done = run(&mut command, "");
    for part in [
        "+fn compute_shipping(cart: &Cart)",
        "APPROVE",
        "cargo-test",
        "VERIFIED",
    ] {
        assert!(done.out.contains(part), "{}{}", done.out, done.err);
    }
    assert!(done.code == 0 && project.is_clean());
}
