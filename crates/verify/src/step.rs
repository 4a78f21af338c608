//! One refactoring that may have been made, as a request to recut's own operation.

use recut_index::Program;
use recut_insight::{Safe, delete_readiness};
use recut_model::{Edit, FileProposal, Proposal, Provenance, Refusal, Span, Status};
use recut_refactor::{
    self as refactor, Lines, NewParameter, Promise, RenameRequest, SignatureChange,
};

#[derive(Clone, Debug)]
pub enum Step {
    MoveFile {
        from: String,
        to: String,
    },
    MoveSymbol {
        symbol: String,
        to: String,
    },
    Rename(RenameRequest),
    Signature {
        symbol: String,
        change: Parameters,
    },
    Extract {
        lines: Lines,
        name: String,
    },
    Deduplicate {
        copies: Vec<Lines>,
        name: Option<String>,
    },
    Inline {
        symbol: String,
    },
    /// Inlines a function of the working tree, which explains the extraction that made it.
    Unextract {
        symbol: String,
        name: String,
    },
    DeadBranch {
        path: String,
        line: u32,
    },
    Delete {
        symbol: String,
    },
    Imports {
        path: String,
    },
}

#[derive(Clone, Debug)]
pub enum Parameters {
    Add {
        index: usize,
        name: String,
        declared_type: Option<String>,
        default: Option<String>,
        value: Option<String>,
    },
    Remove(usize),
    Reorder(Vec<usize>),
}

/// Steps of which at most one was made.
pub struct Guess {
    /// What it would be, in words that don't change when lines shift: "renaming `a` to `b`".
    pub about: String,
    /// The file that it starts from.
    pub path: String,
    /// Best first.
    pub steps: Vec<Step>,
    /// It only fits a function that an earlier step made to the way that the diff writes it.
    pub is_adjustment: bool,
}

impl Guess {
    pub fn new(about: String, path: &str, steps: Vec<Step>) -> Self {
        Self {
            about,
            path: path.to_owned(),
            steps,
            is_adjustment: false,
        }
    }
}

impl Step {
    pub fn propose<'a>(&'a self, program: &'a Program<'a>) -> Result<(Proposal, Promise), Refusal> {
        match self {
            Self::MoveFile { from, to } => refactor::move_file(program, from, to),
            Self::MoveSymbol { symbol, to } => refactor::move_symbol(program, symbol, to),
            Self::Rename(request) => refactor::rename(program, request),
            Self::Signature { symbol, change } => {
                refactor::change_signature(program, symbol, &change.request())
            }
            Self::Extract { lines, name } => refactor::extract_function(program, lines, name),
            Self::Deduplicate { copies, name } => {
                refactor::deduplicate(program, copies, name.as_deref())
            }
            Self::Inline { symbol } | Self::Unextract { symbol, .. } => {
                refactor::inline_function(program, symbol)
            }
            Self::DeadBranch { path, line } => refactor::remove_dead_branch(program, path, *line),
            Self::Delete { symbol } => Ok((deletion(program, symbol)?, Promise::default())),
            Self::Imports { path } => refactor::organize_imports(program, path),
        }
    }

    /// The name of the function that it makes.
    pub fn new_function(&self) -> Option<&str> {
        match self {
            Self::Extract { name, .. } => Some(name),
            Self::Deduplicate { name, .. } => name.as_deref(),
            _ => None,
        }
    }
}

impl Parameters {
    fn request(&self) -> SignatureChange<'_> {
        match self {
            Self::Add {
                index,
                name,
                declared_type,
                default,
                value,
            } => {
                let parameter = NewParameter {
                    name,
                    declared_type: declared_type.as_deref(),
                    default: default.as_deref(),
                    value: value.as_deref(),
                };
                SignatureChange::Add(parameter, Some(*index))
            }
            Self::Remove(index) => SignatureChange::Remove(*index),
            Self::Reorder(order) => SignatureChange::Reorder(order),
        }
    }
}

/// Takes out a symbol that is proven to have no use.
fn deletion(program: &Program, symbol: &str) -> Result<Proposal, Refusal> {
    let readiness = delete_readiness(program, symbol)?;
    let decl = program.locate(symbol)?;
    let (file, name) = (program.file(decl.file), &program.decl(decl).name);
    let line = |number| file.lines().line_span(&file.text, number);
    let lines = line(readiness.deletion.start_line).zip(line(readiness.deletion.end_line));
    let statement = file.with_comments(program.statement_of(decl));
    // Whole lines go, so no other code may share them.
    let holds_no_more = |span: &Span| {
        let around = [
            Span::new(span.start, statement.start.max(span.start)),
            Span::new(statement.end.min(span.end), span.end),
        ];
        around.iter().all(|it| it.of(&file.text).trim().is_empty())
    };
    let span = lines.map(|(first, last)| Span::new(first.start, last.end));
    let Some(span) = span.filter(|it| readiness.safe == Safe::Yes && holds_no_more(it)) else {
        let why = readiness.reasons.first().map(|it| it.message.as_str());
        let (status, why) = match readiness.safe {
            Safe::No => (Status::Blocked, why.unwrap_or("it is used")),
            _ => (Status::Unproven, why.unwrap_or("it may be used")),
        };
        return Err(Refusal::new(status, why, "Keep it."));
    };
    let edit = Edit {
        span,
        text: String::new(),
        provenance: Provenance::Resolved,
    };
    let edited = FileProposal::edited(program.path(decl.file), file.text.clone(), vec![edit]);
    Ok(Proposal {
        operation: "delete_symbol".to_owned(),
        summary: format!("delete the unused {} {name}", program.word(decl)),
        files: vec![edited],
        ..Proposal::default()
    })
}
