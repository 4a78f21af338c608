use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::tool::{Effect, Outcome, Profile, Run, Tool};

const PROFILES: &[Profile] = &[Profile::Refactor];

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Edits)
        .command::<OrganizeImports>("imports")
        .mcp::<OrganizeImports>("organize_imports", PROFILES),
    Tool::new(Effect::Edits)
        .command::<Move>("move")
        .mcp::<MoveFile>("move_file", PROFILES),
    Tool::new(Effect::Edits).mcp::<MoveSymbol>("move_symbol", PROFILES),
];

/// Remove unused imports in a file or folder
///
/// Nothing is sorted, and a module whose loading has effects stays loaded.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct OrganizeImports {
    /// A file, or a folder of them
    #[schemars(description = "")]
    file: String,
}

/// Move a file, a folder or a symbol, and fix the imports
///
/// A symbol goes to a new or an existing file, with its comments and the imports that it needs.
/// The preview reports the cycles and rule violations that come and go.
#[derive(clap::Args)]
struct Move {
    /// A file, a folder, or a symbol as path#name[@line] or name
    from: String,
    /// The new path, or the file that the symbol goes to
    to: String,
}

/// Move a file or folder; fixes imports
#[derive(Deserialize, JsonSchema)]
struct MoveFile {
    from: String,
    to: String,
}

/// Move a top-level symbol to a new or existing file
#[derive(Deserialize, JsonSchema)]
struct MoveSymbol {
    symbol: String,
    to_file: String,
}

impl Run for OrganizeImports {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let path = call.place(&self.file);
        call.edit(|planner| planner.organize_imports(&path, call.progress))
    }
}

impl Run for Move {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let Self { from, to } = *self;
        let exists = call
            .session
            .root()
            .join(call.path(&from))
            .symlink_metadata()
            .is_ok();
        match exists || (from.contains('/') && !from.contains(['#', ':'])) {
            true => Box::new(MoveFile { from, to }).run(call),
            false => Box::new(MoveSymbol {
                symbol: from,
                to_file: to,
            })
            .run(call),
        }
    }
}

impl Run for MoveFile {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let (from, to) = (
            call.path(&self.from),
            call.destination(&self.from, &self.to),
        );
        call.edit(|planner| planner.move_file(&from, &to, call.progress))
    }
}

impl Run for MoveSymbol {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let from = self.symbol.split(['#', ':']).next().unwrap_or_default();
        let (symbol, to) = (
            call.symbol(&self.symbol),
            call.destination(from, &self.to_file),
        );
        call.edit(|planner| planner.move_symbol(&symbol, &to, call.progress))
    }
}

impl Call<'_> {
    /// The shell's folder, from the root.
    fn folder(&self) -> Option<String> {
        let crate::call::Origin::Shell { folder, .. } = &self.origin else {
            return None;
        };
        let inside = folder
            .canonicalize()
            .ok()?
            .strip_prefix(self.session.root())
            .ok()?
            .to_owned();
        let parts: Option<Vec<_>> = inside.iter().map(|part| part.to_str()).collect();
        Some(parts?.join("/"))
    }

    /// As [`Call::path`], and also for `.` and `..`.
    fn place(&self, given: &str) -> String {
        match self
            .folder()
            .filter(|_| matches!(given.trim_end_matches('/'), "." | ".."))
        {
            Some(folder) => format!("./{folder}/{given}"),
            None => self.path(given),
        }
    }

    /// A path that need not exist. It starts from the shell's folder unless `source` doesn't.
    fn destination(&self, source: &str, given: &str) -> String {
        let is_from_root = self.path(source) == source && self.session.root().join(source).exists();
        match self
            .folder()
            .filter(|it| !it.is_empty() && !is_from_root && !given.starts_with('/'))
        {
            Some(folder) => format!("{folder}/{given}"),
            None => given.to_owned(),
        }
    }
}
