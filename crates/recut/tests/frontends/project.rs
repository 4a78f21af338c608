//! A scratch repository, and the binary run in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const OLD: &str = "old_value = 1\n";
pub const NEW: &str = "new_value = 1\n";

pub struct Project {
    scratch: TempDir,
}

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }

    /// The exit status and the reply's status.
    #[track_caller]
    pub fn outcome(&self) -> String {
        format!("{} {}", self.code, self.json()["status"].as_str().unwrap())
    }

    /// The command that the output ends with.
    pub fn offer(&self) -> &str {
        self.out.lines().last().unwrap().trim()
    }
}

impl Project {
    pub fn new<P: AsRef<str>, T: AsRef<str>>(files: impl IntoIterator<Item = (P, T)>) -> Self {
        let project = Self {
            scratch: TempDir::new().unwrap(),
        };
        fs::create_dir(project.root()).unwrap();
        for (path, text) in files {
            project.write(path.as_ref(), text.as_ref());
        }
        let mut git = project.isolated("git");
        assert!(git.args(["init", "-q"]).status().unwrap().success());
        project
    }

    /// `count` files that hold [`OLD`], and the plan that makes them [`NEW`].
    pub fn with_plan(count: usize) -> (Self, Value) {
        let paths: Vec<_> = (0..count).map(|n| format!("m{n}.py")).collect();
        let project = Self::new(paths.iter().map(|path| (path, OLD)));
        let plan = project.plan(&paths);
        fs::write(project.beside("plan.json"), plan.to_string()).unwrap();
        (project, plan)
    }

    /// Changes `old` to `new` at the start of each file.
    pub fn plan(&self, paths: &[impl AsRef<str>]) -> Value {
        let edit = json!({"startLine": 1, "startChar": 0, "endLine": 1, "endChar": 3,
            "before": "old", "after": "new", "provenance": "LEXICAL_EXACT"});
        let files = paths.iter().map(AsRef::as_ref).map(|path| {
            let sha256 = recut_model::sha256(self.read(path).as_bytes());
            json!({"path": path, "sha256": sha256, "edits": [edit]})
        });
        json!({"schemaVersion": "weavatrix.edit-plan.v1", "operation": "bulk_replace",
            "files": files.collect::<Value>()})
    }

    /// The name needs quoting in a shell.
    pub fn root(&self) -> PathBuf {
        self.beside("the project")
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// A program that starts in the root and inherits no gate, state or colour setting.
    pub fn isolated(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.root()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.beside("home"));
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_recut"));
        command.args(arguments);
        command
    }

    pub fn recut(&self, arguments: &[&str]) -> Run {
        run(&mut self.command(arguments), "")
    }

    /// Runs a line as a user would paste it, in `folder`.
    pub fn paste(&self, folder: &Path, line: &str) -> Run {
        run(
            self.isolated("sh").current_dir(folder).args(["-c", line]),
            "",
        )
    }
}

pub fn run(command: &mut Command, input: &str) -> Run {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = piped.stderr(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    Run {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

/// A function with seven uses in three files, and one mention in a comment.
pub fn shop() -> Project {
    Project::new([
        (
            "src/pricing/cart.ts",
            "// The total is in cents.\n\
             export function total(prices: number[]): number {\n\
             \x20 return prices.reduce((a, b) => a + b, 0);\n}\n\
             export const average = (prices: number[]) => total(prices) / prices.length;\n",
        ),
        (
            "src/checkout.ts",
            "import { total } from \"./pricing/cart\";\n\
             export const due = (prices: number[], credit: number) => total(prices) - credit;\n\
             export const isFree = (prices: number[]) => total(prices) === 0;\n",
        ),
        (
            "src/report.ts",
            "import { total } from \"./pricing/cart\";\n\
             export const revenue = (orders: number[][]) => orders.map((order) => total(order));\n",
        ),
    ])
}
