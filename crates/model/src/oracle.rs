use std::fmt;
use std::path::PathBuf;

/// A place in a file, inside the repository or outside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Absolute.
    pub path: PathBuf,
    /// In UTF-8 bytes from the start of the file on disk, a byte order mark included.
    pub offset: u32,
}

/// What a server said of one position. Empty when it doesn't know.
pub type Answer = Vec<Location>;

/// Why a server gave no answers. Each one tells the user what would settle the question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OracleError {
    /// recut knows no server for this language.
    Unsupported,
    Missing {
        server: String,
        install: String,
    },
    Slow {
        server: String,
        seconds: u64,
    },
    Dead {
        server: String,
        detail: String,
    },
}

impl fmt::Display for OracleError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported => write!(formatter, "no language server is set for this language"),
            Self::Missing { server, install } => {
                write!(formatter, "{server} is not installed; `{install}` adds it")
            }
            Self::Slow { server, seconds } => write!(
                formatter,
                "{server} did not answer in {seconds} s; RECUT_SERVER_TIMEOUT raises the limit"
            ),
            Self::Dead { server, detail } => write!(
                formatter,
                "{server} stopped ({detail}); `recut doctor` checks it"
            ),
        }
    }
}

impl std::error::Error for OracleError {}

/// Answers questions about positions that native resolution left unknown.
pub trait Oracle: Sync {
    /// Where the name at each position is defined, one answer for each position, as the files are
    /// on disk now. `language` is a language's id, such as `typescript` or `python`.
    fn definitions(&self, language: &str, at: &[Location]) -> Result<Vec<Answer>, OracleError>;

    /// What the server shows for each position, such as a variable's type. Empty if nothing.
    /// The files of `context` are taken to have those texts.
    fn descriptions(
        &self,
        language: &str,
        at: &[Location],
        context: &[(PathBuf, String)],
    ) -> Result<Vec<String>, OracleError>;

    /// The errors in each of these existing files, if they all had these texts.
    fn errors(
        &self,
        language: &str,
        files: &[(PathBuf, &str)],
        context: &[(PathBuf, String)],
    ) -> Result<Vec<Vec<Complaint>>, OracleError>;
}

/// An error that a server reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Complaint {
    /// 1-based.
    pub line: u32,
    pub message: String,
}
