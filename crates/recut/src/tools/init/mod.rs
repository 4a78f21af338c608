//! `init`: the skill, the agents' MCP settings and a `recut.toml`. It only adds.

mod agents;

use std::io::ErrorKind;
use std::path::Path;

use clap::ValueEnum;
use recut_model::{Edit, FileProposal, Proposal, Provenance, Refusal, Span, Status};
use recut_workflow::Intent;
use serde_json::{Value, json};

use crate::call::Call;
use crate::page::{GOOD, Page};
use crate::reply::Reply;
use crate::tool::{Effect, Outcome, Run, Tool};
use agents::Agent;

pub const TOOLS: &[Tool] = &[Tool::new(Effect::Restores).command::<Init>("init")];

const SETTINGS: &str = include_str!("recut.toml.txt");

macro_rules! skill {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!(
            "../../../../../.apm/packages/refactor/.apm/skills/refactor/", $path
        )))),*]
    };
}

const SKILL: [(&str, &str); 8] = skill!(
    "SKILL.md",
    "references/category-contract.md",
    "references/category-input-schema.md",
    "references/category-scope.md",
    "references/category-techniques.md",
    "references/category-verification.md",
    "references/common-checklist.md",
    "references/common-output-format.md"
);

/// Set up coding agents to use recut, and write a recut.toml
///
/// It adds the refactor skill and recut's MCP server to the project's own agent settings, and keeps
/// all that those files hold. `recut undo` takes it back.
#[derive(clap::Args)]
struct Init {
    /// [default: those that the project has settings for, or else all]
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<Agent>,
    /// Let the agents preview changes, but not apply them
    #[arg(long)]
    read_only: bool,
    /// List the files, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Default)]
struct Setup {
    files: Vec<FileProposal>,
    warnings: Vec<String>,
    is_written: bool,
}

impl Run for Init {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let root = call.session.root();
        let all = Agent::value_variants();
        let present: Vec<_> = all
            .iter()
            .copied()
            .filter(|it| it.is_used_in(root))
            .collect();
        let agents = [&self.agents[..], &present, all]
            .into_iter()
            .find(|it| !it.is_empty());
        let mut setup = Setup::default();
        setup.add(root, "recut.toml", |old| {
            Ok(old.unwrap_or(SETTINGS).to_owned())
        });
        for agent in agents.unwrap_or(all) {
            setup.add_skill(root, agent.skills_folder());
            setup.add(root, agent.settings_file(), |old| {
                agent.with_server(old.unwrap_or_default(), !self.read_only)
            });
        }
        if !self.dry_run && !setup.files.is_empty() {
            let proposal = Proposal {
                operation: "init".to_owned(),
                summary: "set up recut".to_owned(),
                files: setup.files.clone(),
                ..Proposal::default()
            };
            // People often have git ignore an agent's settings.
            let intent = Intent::Apply {
                allow_partial: true,
            };
            call.session
                .edit(&intent, call.progress, |_| Ok::<_, Refusal>(proposal))?;
            setup.is_written = true;
        }
        Ok(Box::new(setup))
    }
}

impl Setup {
    /// `amend` gives a file's whole new text. A file that it can't amend is left, with a warning.
    fn add(
        &mut self,
        root: &Path,
        path: &str,
        amend: impl FnOnce(Option<&str>) -> Result<String, String>,
    ) {
        if self.files.iter().any(|it| it.path == path) {
            return;
        }
        let old = match std::fs::read_to_string(root.join(path)) {
            Ok(text) => Ok(Some(text)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.to_string()),
        };
        match old.and_then(|old| Ok((amend(old.as_deref())?, old))) {
            Ok((new, old)) if Some(&new) == old.as_ref() => {}
            Ok((text, old)) => self.files.push(FileProposal {
                path: path.to_owned(),
                edits: vec![Edit {
                    span: Span::from(0..old.as_ref().map_or(0, String::len)),
                    text,
                    provenance: Provenance::Extracted,
                }],
                before: old.map(Into::into),
                destination: Some(path.to_owned()),
            }),
            Err(why) => self.warn(format!(
                "{path} was left as it is: {why}. Mend it, and run this again"
            )),
        }
    }

    fn add_skill(&mut self, root: &Path, skills: &str) {
        let folder = format!("{skills}/refactor");
        let (name, text) = SKILL[0];
        if std::fs::read(root.join(&folder).join(name)).is_ok_and(|own| own != text.as_bytes()) {
            return self.warn(format!(
                "{folder} holds another skill, or another version. Delete it to get this one"
            ));
        }
        for (name, text) in SKILL {
            self.add(root, &format!("{folder}/{name}"), |old| {
                Ok(old.unwrap_or(text).to_owned())
            });
        }
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

impl Reply for Setup {
    fn json(&self) -> Value {
        let files: Vec<_> = self.files.iter().map(|it| &it.path).collect();
        json!({"status": Status::Ok, "written": self.is_written, "files": files, "warnings": self.warnings})
    }

    fn text(&self, page: &mut Page) {
        for file in self
            .files
            .iter()
            .filter(|it| !it.path.contains("/references/"))
        {
            let verb = match (self.is_written, &file.before) {
                (true, None) => "Created ",
                (true, Some(_)) => "Amended ",
                (false, None) => "Would create ",
                (false, Some(_)) => "Would amend ",
            };
            page.put(GOOD, verb)
                .line(file.path.trim_end_matches("SKILL.md"));
        }
        page.warnings(&self.warnings);
        match (self.files.is_empty(), self.is_written) {
            (true, _) => page.line("There is nothing to add."),
            (false, true) => page.next("Restart your agent, and ask it to refactor something."),
            (false, false) => page.next("Run it without --dry-run."),
        }
    }
}
