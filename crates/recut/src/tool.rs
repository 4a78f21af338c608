//! How a tool is declared, once, for both front ends.

use clap::{ArgMatches, Args, Command, FromArgMatches};
use recut_model::{Refusal, Status};
use recut_workflow::refactor::Refactoring;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::call::Call;
use crate::reply::Reply;
use crate::settling::{Settled, Settling};

pub type Outcome = Result<Box<dyn Reply>, Refusal>;

type Parsed = Result<Box<dyn Run>, Refusal>;

/// A tool's arguments, and what it does with them. The doc comments of the implementing struct
/// are the help: an agent gets the first paragraph of each, and `--help` prints them all.
pub trait Run: Send + 'static {
    fn run(self: Box<Self>, call: &Call) -> Outcome;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Previews, and writes once confirmed. The front ends add the arguments for confirming.
    Edits,
    /// Writes at once: it only moves between states that were confirmed before.
    Restores,
}

/// What of the repository's own code a tool can run, where commands are allowed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    Nothing,
    /// It may ask a language server, which may build the project or load its plugins.
    Servers,
    /// Its work is to run the tests or the build.
    Commands,
}

/// Which tools an MCP server offers.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    /// No tool that writes
    Read,
    /// Rename and rollback
    Rename,
    /// Every tool that writes, and the others that an agent needs daily
    #[default]
    Refactor,
    /// Every tool
    All,
}

/// A subcommand, an MCP tool, or both.
pub struct Tool {
    pub effect: Effect,
    pub runs: Runs,
    pub command: Option<AsCommand>,
    pub mcp: Option<AsMcp>,
}

pub struct AsCommand {
    pub name: &'static str,
    pub describe: fn(Command) -> Command,
    pub parse: fn(&ArgMatches) -> Result<Box<dyn Run>, clap::Error>,
}

pub struct AsMcp {
    pub name: &'static str,
    profiles: &'static [Profile],
    /// Both take the tool's name first.
    schema: fn(&str, &mut SchemaGenerator) -> Schema,
    parse: fn(&str, Value) -> Parsed,
}

impl Tool {
    pub const fn new(effect: Effect) -> Self {
        Self {
            effect,
            runs: Runs::Servers,
            command: None,
            mcp: None,
        }
    }

    /// The MCP tool for the variant of [`Refactoring`] that has this name.
    pub const fn refactoring(name: &'static str, profiles: &'static [Profile]) -> Self {
        let mut tool = Self::new(Effect::Edits);
        tool.mcp = Some(AsMcp {
            name,
            profiles,
            schema: variant_schema,
            parse: |name, arguments| {
                let call = json!({"tool": name, "args": arguments});
                Ok(Box::new(from_json::<Refactoring>(call)?))
            },
        });
        tool
    }

    pub const fn runs(mut self, runs: Runs) -> Self {
        self.runs = runs;
        self
    }

    pub const fn command<A: Run + Args>(mut self, name: &'static str) -> Self {
        self.command = Some(match self.effect {
            Effect::Edits => AsCommand {
                name,
                describe: |command| Settling::augment_args(A::augment_args(command)),
                parse: |matches| {
                    let settling = Settling::from_arg_matches(matches)?;
                    let own = Box::new(A::from_arg_matches(matches)?);
                    Ok(Box::new(Settled(settling, own)))
                },
            },
            Effect::Reads | Effect::Restores => AsCommand {
                name,
                describe: A::augment_args,
                parse: |matches| Ok(Box::new(A::from_arg_matches(matches)?)),
            },
        });
        self
    }

    /// [`Profile::All`] holds every tool, and need not be among `profiles`.
    pub const fn mcp<A: Run + JsonSchema + DeserializeOwned>(
        mut self,
        name: &'static str,
        profiles: &'static [Profile],
    ) -> Self {
        self.mcp = Some(AsMcp {
            name,
            profiles,
            schema: |_, generator| A::json_schema(generator),
            parse: |_, arguments| Ok(Box::new(from_json::<A>(arguments)?)),
        });
        self
    }
}

/// The schema of one variant's arguments, with the variant's description.
fn variant_schema(name: &str, generator: &mut SchemaGenerator) -> Schema {
    let all = Refactoring::json_schema(generator).to_value();
    let mut variants = all["oneOf"].as_array().into_iter().flatten();
    let variant = variants.find(|it| it["properties"]["tool"]["const"] == name);
    let variant = variant.expect("a refactoring's tool is named after its variant");
    let mut schema = variant["properties"]["args"].clone();
    schema["description"] = variant["description"].clone();
    Schema::try_from(schema).expect("a schema is an object")
}

impl AsMcp {
    pub fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        (self.schema)(self.name, generator)
    }

    pub fn parse(&self, effect: Effect, mut arguments: Value) -> Parsed {
        if effect != Effect::Edits {
            return (self.parse)(self.name, arguments);
        }
        let settling = Settling::take(&mut arguments)?;
        let own = (self.parse)(self.name, arguments)?;
        Ok(Box::new(Settled(settling, own)))
    }

    pub fn is_in(&self, profile: Profile) -> bool {
        profile == Profile::All || self.profiles.contains(&profile)
    }
}

/// Deserializes arguments; the refusal names the field at fault.
pub fn from_json<A: DeserializeOwned>(arguments: Value) -> Result<A, Refusal> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        let path = error.path().to_string();
        // A refactoring's arguments are wrapped, which the caller didn't write.
        bad_arguments(match path.strip_prefix("args.").unwrap_or(&path) {
            "." | "args" => error.inner().to_string(),
            field => format!("`{field}`: {}", error.inner()),
        })
    })
}

pub fn bad_arguments(reason: impl Into<String>) -> Refusal {
    Refusal::new(
        Status::InvalidArgs,
        reason,
        "Correct the arguments and try again.",
    )
}
