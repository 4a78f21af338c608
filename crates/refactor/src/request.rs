//! A refactoring as data: what the command line, MCP, `verify` and `improve` all ask for.
//!
//! It serialises as the MCP call that makes it:
//!
//! ```json
//! {"tool": "inline_function", "args": {"symbol": "src/cart.ts#total"}}
//! ```
//!
//! To add one, write its module, give it a variant here, and follow the compiler.

use recut_index::syntax::{NewParameter, SignatureChange};
use recut_index::{Program, SymbolId, paths};
use recut_model::{Proposal, Refusal, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::inline_variable::{applies_to, inline_variable};
use crate::{Lines, Promise, Rename, RenameRequest};

/// Paths start from the root. An agent is shown the first paragraph of each doc comment on every
/// turn, so a field has one only where its name doesn't say enough.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "tool", content = "args")]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Refactoring {
    /// Rename a symbol and its uses; previews first
    RenameSymbol {
        /// path#name[@line], Class.member or name
        symbol: String,
        new_name: String,
        /// Keep the old name exported
        #[serde(default)]
        keep_public_name: bool,
    },
    /// Up to 50 renames as one change
    RenameRelatedSymbols {
        renames: Vec<Rename>,
        #[serde(default)]
        keep_public_name: bool,
    },
    /// Add, remove or reorder parameters, at every call too
    ChangeSignature {
        symbol: String,
        operation: ParameterChange,
    },
    /// Make the statements on these lines a function
    ExtractFunction {
        file: String,
        start_line: u32,
        end_line: u32,
        name: String,
    },
    /// Whichever inlining fits the kind of symbol
    Inline { symbol: String },
    /// Replace every call by the function's body, and remove it
    InlineFunction { symbol: String },
    /// Replace every use of a variable or constant by its value, and remove it
    InlineVariable { symbol: String },
    /// Merge copies that differ only in local names and literals
    Deduplicate {
        locations: Vec<Lines>,
        name: Option<String>,
    },
    /// Remove the branch that the constant `if` on this line rules out
    RemoveDeadBranch { file: String, line: u32 },
    /// Delete a symbol that is proven to have no use
    DeleteSymbol { symbol: String },
    /// Remove unused imports in a file or folder
    OrganizeImports { file: String },
    /// Move a file or folder; fixes imports
    MoveFile { from: String, to: String },
    /// Move a top-level symbol to a new or existing file
    MoveSymbol { symbol: String, to_file: String },
}

impl Refactoring {
    /// The edits, and what must still hold after them. Nothing has been checked against that yet.
    pub fn plan(&self, program: &Program) -> Result<(Proposal, Promise), Refusal> {
        let rename = |renames, keep_public_name| {
            let request = RenameRequest {
                renames,
                keep_public_name,
            };
            crate::rename::rename(program, &request)
        };
        match self {
            Self::RenameSymbol {
                symbol,
                new_name,
                keep_public_name,
            } => {
                let (symbol, new_name) = (symbol.clone(), new_name.clone());
                rename(vec![Rename { symbol, new_name }], *keep_public_name)
            }
            Self::RenameRelatedSymbols {
                renames,
                keep_public_name,
            } => rename(renames.clone(), *keep_public_name),
            Self::ChangeSignature { symbol, operation } => {
                crate::signature::change_signature(program, symbol, &operation.checked()?)
            }
            Self::ExtractFunction {
                file,
                start_line,
                end_line,
                name,
            } => {
                let lines = Lines {
                    file: file.clone(),
                    start_line: *start_line,
                    end_line: *end_line,
                };
                crate::extract::extract_function(program, &lines, name)
            }
            Self::InlineVariable { symbol } => inline_variable(program, symbol),
            Self::Inline { symbol } if applies_to(program, symbol) => {
                inline_variable(program, symbol)
            }
            Self::Inline { symbol } | Self::InlineFunction { symbol } => {
                crate::inline::inline_function(program, symbol)
            }
            Self::Deduplicate { locations, name } => {
                crate::deduplicate::deduplicate(program, locations, name.as_deref())
            }
            Self::RemoveDeadBranch { file, line } => {
                crate::dead_branch::remove_dead_branch(program, file, *line)
            }
            Self::DeleteSymbol { symbol } => crate::delete::delete_symbol(program, symbol),
            Self::OrganizeImports { file } => {
                crate::organize_imports::organize_imports(program, file)
            }
            Self::MoveFile { from, to } => crate::moves::move_file(program, from, to),
            Self::MoveSymbol { symbol, to_file } => {
                crate::moves::move_symbol(program, symbol, to_file)
            }
        }
    }

    /// Respells what it names in the tree, for a caller whose paths don't start from the root. A
    /// destination isn't in the tree yet, and stays as it is.
    pub fn rebase(&mut self, path: impl Fn(&str) -> String, id: impl Fn(&str) -> String) {
        match self {
            Self::RenameSymbol { symbol, .. }
            | Self::ChangeSignature { symbol, .. }
            | Self::Inline { symbol }
            | Self::InlineFunction { symbol }
            | Self::InlineVariable { symbol }
            | Self::DeleteSymbol { symbol }
            | Self::MoveSymbol { symbol, .. } => *symbol = id(symbol),
            Self::ExtractFunction { file, .. }
            | Self::RemoveDeadBranch { file, .. }
            | Self::OrganizeImports { file }
            | Self::MoveFile { from: file, .. } => *file = path(file),
            Self::RenameRelatedSymbols { renames, .. } => {
                renames.iter_mut().for_each(|it| it.symbol = id(&it.symbol));
            }
            Self::Deduplicate { locations, .. } => {
                locations.iter_mut().for_each(|it| it.file = path(&it.file));
            }
        }
    }

    /// `proposal` is what it was planned as.
    pub fn tier(&self, proposal: &Proposal) -> Tier {
        match self {
            Self::MoveFile { from, to } => Tier::of_move(from, to),
            Self::MoveSymbol { symbol, to_file } => {
                Tier::of_move(SymbolId::parse(symbol).path.unwrap_or_default(), to_file)
            }
            Self::ChangeSignature { .. } | Self::OrganizeImports { .. } => Tier::O2,
            _ if self.is_rename() && proposal.files.len() > 1 => Tier::O2,
            _ => Tier::O1,
        }
    }

    pub fn extract(lines: Lines, name: String) -> Self {
        Self::ExtractFunction {
            file: lines.file,
            start_line: lines.start_line,
            end_line: lines.end_line,
            name,
        }
    }

    pub fn is_rename(&self) -> bool {
        matches!(
            self,
            Self::RenameSymbol { .. } | Self::RenameRelatedSymbols { .. }
        )
    }

    pub fn is_move(&self) -> bool {
        matches!(self, Self::MoveFile { .. } | Self::MoveSymbol { .. })
    }

    /// The name of the function that it makes.
    pub fn new_function(&self) -> Option<&str> {
        match self {
            Self::ExtractFunction { name, .. } => Some(name),
            Self::Deduplicate { name, .. } => name.as_deref(),
            _ => None,
        }
    }
}

/// One object for all three kinds, as that schema costs an agent far less than three.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[serde(deny_unknown_fields)]
pub struct ParameterChange {
    pub kind: ParameterChangeKind,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub declared_type: Option<String>,
    pub default: Option<String>,
    /// What existing calls pass
    pub value: Option<String>,
    /// From 0, receiver aside
    pub index: Option<usize>,
    /// Old indexes in their new order
    pub order: Option<Vec<usize>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub enum ParameterChangeKind {
    #[default]
    #[serde(rename = "add_parameter")]
    Add,
    #[serde(rename = "remove_parameter")]
    Remove,
    #[serde(rename = "reorder_parameters")]
    Reorder,
}

impl ParameterChange {
    pub fn remove(index: usize) -> Self {
        Self {
            kind: ParameterChangeKind::Remove,
            index: Some(index),
            ..Self::default()
        }
    }

    pub fn reorder(order: Vec<usize>) -> Self {
        Self {
            kind: ParameterChangeKind::Reorder,
            order: Some(order),
            ..Self::default()
        }
    }

    fn checked(&self) -> Result<SignatureChange<'_>, Refusal> {
        let missing = |field| {
            let reason = format!("this `kind` of `operation` needs `{field}`");
            let next = "Correct the arguments and try again.";
            Refusal::new(Status::InvalidArgs, reason, next)
        };
        Ok(match self.kind {
            ParameterChangeKind::Add => {
                let parameter = NewParameter {
                    name: self.name.as_deref().ok_or_else(|| missing("name"))?,
                    declared_type: self.declared_type.as_deref(),
                    default: self.default.as_deref(),
                    value: self.value.as_deref(),
                };
                SignatureChange::Add(parameter, self.index)
            }
            ParameterChangeKind::Remove => {
                SignatureChange::Remove(self.index.ok_or_else(|| missing("index"))?)
            }
            ParameterChangeKind::Reorder => {
                SignatureChange::Reorder(self.order.as_deref().ok_or_else(|| missing("order"))?)
            }
        })
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Tier {
    /// Reshapes code where it is.
    O1,
    /// Also changes what files ask of each other, and moves code within a package.
    O2,
    /// Moves code between packages.
    O3,
}

impl Tier {
    /// Of moving code from the file `from` to the file `to`.
    pub fn of_move(from: &str, to: &str) -> Self {
        match paths::folder(from) == paths::folder(to) {
            true => Self::O2,
            false => Self::O3,
        }
    }
}

impl std::fmt::Display for Tier {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
