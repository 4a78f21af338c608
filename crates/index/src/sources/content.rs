//! Reads one file, and says why when it can be searched but not understood.

use std::fmt;
use std::fs::Metadata;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use recut_model::MAX_FILE_BYTES;

/// Syntax nested deeper than this isn't lowered.
pub const MAX_NESTING: usize = 2_000;

/// One expression with more operators than this could exhaust a parser's stack.
const MAX_OPERATORS: usize = 100_000;

/// Why a file's hits can't be classified.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Encoding(&'static str),
    TooLarge,
    TooDeep,
    Syntax { offset: u32, message: String },
    Linked,
    Io(String),
}

impl Unreadable {
    pub(super) const NOT_UTF8: Self = Self::Encoding("not UTF-8");
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encoding(what) => write!(formatter, "it is {what}; convert it to UTF-8"),
            Self::TooLarge => write!(formatter, "it is over {} MiB", MAX_FILE_BYTES >> 20),
            Self::TooDeep => write!(formatter, "it nests more than {MAX_NESTING} deep"),
            Self::Syntax { message, .. } => write!(formatter, "it doesn't parse: {message}"),
            Self::Linked => write!(formatter, "it is behind a link that leaves the repository"),
            Self::Io(error) => write!(formatter, "it can't be read: {error}"),
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Content {
    /// Decoded as well as can be, so that even an unreadable file can be searched.
    pub text: Arc<str>,
    pub problem: Option<Unreadable>,
}

impl Content {
    pub fn unreadable(text: &str, problem: Unreadable) -> Self {
        Self {
            text: text.into(),
            problem: Some(problem),
        }
    }

    /// The file's content, and its metadata from before it was read. `is_source` keeps a file with
    /// NUL bytes from being passed over as binary.
    pub fn read(path: &Path, is_source: bool) -> (Self, Option<Metadata>) {
        match read_capped(path) {
            Ok((Some(bytes), metadata)) => (decode(&bytes, is_source), Some(metadata)),
            Ok((None, _)) => (Self::unreadable("", Unreadable::TooLarge), None),
            Err(error) if error.kind() == io::ErrorKind::NotFound => (Self::default(), None),
            Err(error) => (
                Self::unreadable("", Unreadable::Io(error.to_string())),
                None,
            ),
        }
    }
}

fn read_capped(path: &Path) -> io::Result<(Option<Vec<u8>>, Metadata)> {
    let file = std::fs::File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > MAX_FILE_BYTES {
        return Ok((None, metadata));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok((
        (bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes),
        metadata,
    ))
}

fn looks_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8_000)]).is_some()
}

fn decode(bytes: &[u8], is_source: bool) -> Content {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
        Content::unreadable(
            &String::from_utf16_lossy(&units),
            Unreadable::Encoding("UTF-16"),
        )
    };
    match bytes {
        [0xff, 0xfe, ..] => return utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => return utf16(u16::from_be_bytes),
        [_, 0, _, 0, ..] if is_source => return utf16(u16::from_le_bytes),
        [0, _, 0, _, ..] if is_source => return utf16(u16::from_be_bytes),
        _ if !is_source && looks_binary(bytes) => return Content::default(),
        _ => {}
    }
    match std::str::from_utf8(bytes) {
        Ok(text) => Content {
            text: text.into(),
            problem: None,
        },
        Err(_) => {
            let latin1: String = bytes.iter().map(|&byte| char::from(byte)).collect();
            Content::unreadable(&latin1, Unreadable::NOT_UTF8)
        }
    }
}

/// Searches a file too large to hold, a piece at a time. One that fails to read may match.
pub fn huge_file_matches(path: &Path, matches: impl Fn(&str) -> bool) -> bool {
    const PIECE: u64 = 1 << 20;
    const OVERLAP: usize = 1 << 10;
    let search = || -> io::Result<bool> {
        let mut file = std::fs::File::open(path)?;
        let mut piece = Vec::new();
        while file.by_ref().take(PIECE).read_to_end(&mut piece)? > 0 {
            if looks_binary(&piece) && !piece.starts_with(&[0xff, 0xfe]) {
                return Ok(false);
            }
            if looks_binary(&piece) || matches(&String::from_utf8_lossy(&piece)) {
                return Ok(true);
            }
            piece.drain(..piece.len().saturating_sub(OVERLAP));
        }
        Ok(false)
    };
    search().unwrap_or(true)
}

fn is_operator(byte: u8) -> bool {
    (b"!~+-*.<>?&|".iter()).fold(false, |is, &operator| is | (byte == operator))
}

/// Upper bounds from counts alone, which the compiler vectorises. Nearly every file meets them.
fn is_plainly_shallow(bytes: &[u8]) -> bool {
    let (mut depth, mut operators) = (0, 0);
    bytes.chunks(128).all(|chunk| {
        let (mut opened, mut closed, mut found) = (0u8, 0u8, 0u8);
        for &byte in chunk {
            opened += u8::from((byte == b'(') | (byte == b'[') | (byte == b'{'));
            closed += u8::from((byte == b')') | (byte == b']') | (byte == b'}'));
            found += u8::from(is_operator(byte));
        }
        let deepest = depth + usize::from(opened);
        depth = deepest.saturating_sub(closed.into()).max(opened.into());
        operators += usize::from(found);
        deepest <= MAX_NESTING * 2 && operators <= MAX_OPERATORS
    })
}

/// Whether a recursive parser might run out of stack, judged without knowing the language. The
/// bound on brackets is loose, as those in strings are counted too; lowering applies the exact one.
pub fn too_deep_to_parse(text: &str) -> bool {
    if is_plainly_shallow(text.as_bytes()) {
        return false;
    }
    let mut outer = Vec::new();
    let (mut operators, mut total) = (0, 0);
    let mut previous = 0;
    for byte in text.bytes().filter(|&byte| byte != b'\r') {
        match byte {
            b'(' | b'[' | b'{' => outer.push(std::mem::take(&mut operators)),
            b')' | b']' | b'}' => {
                total -= operators;
                operators = outer.pop().unwrap_or(0);
            }
            b',' | b';' => total -= std::mem::take(&mut operators),
            b'\n' if previous == b'\n' => total -= std::mem::take(&mut operators),
            _ if is_operator(byte) => {
                operators += 1;
                total += 1;
            }
            _ => {}
        }
        if outer.len() > MAX_NESTING * 2 || total > MAX_OPERATORS {
            return true;
        }
        previous = byte;
    }
    false
}
