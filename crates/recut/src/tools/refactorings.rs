//! The names of the refactorings, and how each is spelled on the command line. Over MCP, a tool's
//! arguments are those of its [`Refactoring`].

use recut_workflow::refactor::{Lines, ParameterChange, Refactoring, Rename};

use crate::call::Call;
use crate::tool::{Outcome, Profile, Run, Tool, bad_arguments};

const MAX_RENAMES: usize = 50;
const RENAMING: &[Profile] = &[Profile::Rename, Profile::Refactor];
const OTHER: &[Profile] = &[Profile::Refactor];

pub const TOOLS: &[Tool] = &[
    Tool::refactoring("rename_symbol", RENAMING).command::<RenameSymbols>("rename"),
    Tool::refactoring("rename_related_symbols", RENAMING),
    Tool::refactoring("change_signature", OTHER).command::<Signature>("signature"),
    Tool::refactoring("extract_function", OTHER).command::<Extract>("extract"),
    Tool::refactoring("inline_function", OTHER).command::<Inline>("inline"),
    Tool::refactoring("inline_variable", OTHER),
    Tool::refactoring("deduplicate", OTHER).command::<Deduplicate>("dedupe"),
    Tool::refactoring("remove_dead_branch", OTHER).command::<DeadBranch>("dead-branch"),
    Tool::refactoring("organize_imports", OTHER).command::<Imports>("imports"),
    Tool::refactoring("move_file", OTHER).command::<Move>("move"),
    Tool::refactoring("move_symbol", OTHER),
];

impl Run for Refactoring {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        call.refactor(*self)
    }
}

impl Call<'_> {
    fn refactor(&self, mut request: Refactoring) -> Outcome {
        if let Refactoring::RenameRelatedSymbols { renames, .. } = &request
            && !(1..=MAX_RENAMES).contains(&renames.len())
        {
            let given = renames.len();
            let reason = format!("`renames` takes 1 to {MAX_RENAMES} pairs, and has {given}");
            return Err(bad_arguments(reason));
        }
        request.rebase(|path| self.place(path), |id| self.symbol(id));
        self.edit(|planner| planner.refactor(&request, self.progress))
    }
}

/// Rename a symbol and its uses; previews first
///
/// Every occurrence of the name is accounted for: it is the target, another symbol, prose or
/// unknown. The result is COMPLETE when no unknown is left.
#[derive(clap::Args)]
struct RenameSymbols {
    /// path#name[@line], Class.member or name
    ///
    /// Also path:line:column. A path is relative to the current folder, or else to the root.
    symbol: String,
    /// The new name
    #[arg(value_name = "NEW")]
    new_name: String,
    /// More pairs, up to 50 in all, renamed as one change; swaps and chains work
    #[arg(value_name = "SYMBOL NEW")]
    more: Vec<String>,
    /// Keep the old name exported
    #[arg(long)]
    keep_public_name: bool,
}

impl Run for RenameSymbols {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let (pairs, odd) = self.more.as_chunks();
        if let [symbol] = odd {
            return Err(bad_arguments(format!("`{symbol}` has no new name")));
        }
        let first = [self.symbol, self.new_name];
        let pairs = std::iter::once(first).chain(pairs.iter().cloned());
        call.refactor(Refactoring::RenameRelatedSymbols {
            renames: (pairs.map(|[symbol, new_name]| Rename { symbol, new_name })).collect(),
            keep_public_name: self.keep_public_name,
        })
    }
}

/// Add, remove or reorder parameters, at the declaration and every call
///
/// Positions start at 0, and don't count a receiver.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true))]
struct Signature {
    /// path#name[@line], Class.member or name
    symbol: String,
    /// Add a parameter of this name
    #[arg(long, value_name = "NAME", group = "change")]
    add: Option<String>,
    /// Its type
    #[arg(long = "type", value_name = "TYPE", requires = "add")]
    declared_type: Option<String>,
    /// Its default value
    #[arg(
        long,
        value_name = "CODE",
        requires = "add",
        allow_hyphen_values = true
    )]
    default: Option<String>,
    /// What existing calls pass
    #[arg(
        long,
        value_name = "CODE",
        requires = "add",
        allow_hyphen_values = true
    )]
    value: Option<String>,
    /// Its position; by default, as late as it can go
    #[arg(long, value_name = "POSITION", requires = "add")]
    index: Option<usize>,
    /// Remove the parameter at this position
    #[arg(long, value_name = "POSITION", group = "change")]
    remove: Option<usize>,
    /// The old positions in their new order, such as 1,0,2
    #[arg(
        long,
        value_name = "POSITIONS",
        value_delimiter = ',',
        group = "change"
    )]
    reorder: Option<Vec<usize>>,
}

impl Run for Signature {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let operation = match (self.remove, self.reorder) {
            (Some(index), _) => ParameterChange::remove(index),
            (_, Some(order)) => ParameterChange::reorder(order),
            _ => ParameterChange {
                name: self.add,
                declared_type: self.declared_type,
                default: self.default,
                value: self.value,
                index: self.index,
                ..ParameterChange::default()
            },
        };
        let symbol = self.symbol;
        call.refactor(Refactoring::ChangeSignature { symbol, operation })
    }
}

fn lines(text: &str) -> Result<Lines, &'static str> {
    let parse = || {
        let (file, lines) = text.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some(Lines {
            file: file.to_owned(),
            start_line: first.parse().ok()?,
            end_line: last.parse().ok()?,
        })
    };
    parse().ok_or("write it as FILE:FIRST-LAST or FILE:LINE, such as src/cart.ts:12-20")
}

/// Make statements a function
#[derive(clap::Args)]
struct Extract {
    /// Whole statements of one block
    #[arg(value_name = "FILE:FIRST-LAST", value_parser = lines)]
    range: Lines,
    /// The new function's name
    name: String,
}

impl Run for Extract {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        call.refactor(Refactoring::extract(self.range, self.name))
    }
}

/// Replace every use of a function or a variable by its body or value, and remove it
#[derive(clap::Args)]
struct Inline {
    /// path#name[@line], Class.member or name
    symbol: String,
}

impl Run for Inline {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let symbol = self.symbol;
        call.refactor(Refactoring::Inline { symbol })
    }
}

/// Merge copies that differ only in local names and literals
#[derive(clap::Args)]
struct Deduplicate {
    /// The copies: statements, or whole functions
    #[arg(value_name = "FILE:FIRST-LAST", required = true, num_args = 2.., value_parser = lines)]
    locations: Vec<Lines>,
    /// The name for a new function, if one is needed
    #[arg(long)]
    name: Option<String>,
}

impl Run for Deduplicate {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let Self { locations, name } = *self;
        call.refactor(Refactoring::Deduplicate { locations, name })
    }
}

/// Remove the branch that a constant condition rules out
#[derive(clap::Args)]
struct DeadBranch {
    /// The line of the `if`
    #[arg(value_name = "FILE:LINE", value_parser = lines)]
    place: Lines,
}

impl Run for DeadBranch {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let (file, line) = (self.place.file, self.place.start_line);
        call.refactor(Refactoring::RemoveDeadBranch { file, line })
    }
}

/// Remove unused imports in a file or folder
///
/// Nothing is sorted, and a module whose loading has effects stays loaded.
#[derive(clap::Args)]
struct Imports {
    /// A file, or a folder of them
    file: String,
}

impl Run for Imports {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        call.refactor(Refactoring::OrganizeImports { file: self.file })
    }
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

impl Run for Move {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let Self { from, to } = *self;
        let place = call.session.root().join(call.path(&from));
        if place.symlink_metadata().is_ok() || (from.contains('/') && !from.contains(['#', ':'])) {
            let to = call.destination(&from, &to);
            return call.refactor(Refactoring::MoveFile { from, to });
        }
        let home = from.split(['#', ':']).next().unwrap_or_default();
        let (to_file, symbol) = (call.destination(home, &to), from);
        call.refactor(Refactoring::MoveSymbol { symbol, to_file })
    }
}
