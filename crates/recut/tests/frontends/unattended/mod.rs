//! `loop` and `heal`, with a bare remote and a loopback forge.

mod forge;
mod healing;
mod looping;

use std::process::Command;

use serde_json::Value;

use crate::detect::github::TOKEN;
use crate::project::{Project, run};
use forge::Forge;

struct Hosted {
    project: Project,
    forge: Forge,
}

impl Hosted {
    fn new(project: Project) -> Self {
        let remote = project.beside("remote.git");
        let remote = remote.to_str().unwrap();
        project.git(&["branch", "-M", "main"]);
        project.git(&["clone", "-q", "--bare", ".", remote]);
        project.git(&["remote", "add", "origin", remote]);
        let forge = Forge::start();
        Self { project, forge }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.command(&[arguments, &["--json"]].concat());
        command
            .env("GITHUB_API_URL", self.forge.url())
            .env("GH_TOKEN", TOKEN);
        command.env("GITHUB_REPOSITORY", "acme/shop");
        command
    }

    #[track_caller]
    fn expect_rejection(&self, command: &str, code: &str) {
        let reply = self.expect("rejected", &[command]);
        let codes = reply["watch"][0]["codes"].as_array().unwrap();
        assert!(codes.contains(&code.into()), "{reply:#}");
    }

    /// The reply, once it is seen to have this outcome and to hold no token.
    #[track_caller]
    fn expect(&self, outcome: &str, arguments: &[&str]) -> Value {
        let done = run(&mut self.command(arguments), "");
        let (reply, fails) = (done.json(), matches!(outcome, "rejected" | "stopped"));
        assert_eq!(
            (reply["outcome"].as_str(), done.code),
            (Some(outcome), fails.into()),
            "{reply:#}"
        );
        assert!(!done.out.contains(TOKEN) && !done.err.contains(TOKEN));
        reply
    }

    fn remote(&self, arguments: &[&str]) -> String {
        let folder = self.project.beside("remote.git");
        let words = [&["-C", folder.to_str().unwrap()], arguments].concat();
        self.project.git(&words).trim().to_owned()
    }

    fn branches(&self) -> Vec<String> {
        let listed = self.remote(&[
            "for-each-ref",
            "--format=%(refname:short)",
            "refs/heads/recut",
        ]);
        listed.lines().map(str::to_owned).collect()
    }

    /// Commits a file to the remote's base branch.
    fn land(&self, path: &str, text: &str) {
        self.project
            .git(&["pull", "-q", "--ff-only", "origin", "main"]);
        self.project.write(path, text);
        self.project.git(&["add", "-A"]);
        self.project.git(&["commit", "-qm", "Change a file"]);
        self.project.git(&["push", "-q", "origin", "main"]);
    }
}

/// The settings for an agent that is this script.
fn agent(script: &str) -> String {
    let script = format!("env >>\"$HOME/agent.env\"; {script}");
    format!("[improve.agent]\ncommand = {}\n", Value::from(script))
}
