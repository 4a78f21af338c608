//! What shell scripts add to the common facts.
//!
//! `local` declares a variable in its function's scope. Any other assignment is a declaration in
//! the file's scope, though it may turn out to set a caller's local. A function's name is a
//! declaration there too, in another space, and every command's name refers to that space.

use std::sync::LazyLock;

use recut_index::facts::{DeclId, Flags, Name, RefId, ScopeId, Space};
use recut_index::{FileId, Program};
use recut_model::Span;
use rustc_hash::FxHashMap;

pub const VARIABLES: Space = Space::VALUE;
pub const FUNCTIONS: Space = Space::from_bits_retain(1 << 2);

pub const ASSOCIATIVE: Flags = Flags::from_bits_retain(1 << 24);
pub const INTEGER: Flags = Flags::from_bits_retain(1 << 25);
/// Keeps any value that the variable had: `export x`, `x+=y`, `${x:=y}`, `x=${x:-y}`.
pub const KEEPS_VALUE: Flags = Flags::from_bits_retain(1 << 26);

#[derive(Default)]
pub struct Notes {
    pub sources: Vec<Source>,
    /// The scope whose code holds each assignment that isn't `local`.
    pub assigned_in: FxHashMap<DeclId, ScopeId>,
    /// Where the branch that holds each `local` ends.
    pub certain_until: FxHashMap<DeclId, u32>,
    /// Indexed by `RefKind::Custom`.
    pub conditions: Vec<Condition>,
    /// Commands that are run, as opposed to functions that are only named.
    pub calls: Vec<RefId>,
    /// Where arguments are read: the number, `@`, `*` or `#` of an expansion, or something that
    /// may read any of them, such as a `for` with no `in`.
    pub arguments: Vec<Span>,
    /// Each up to the end of its target.
    pub redirections: Vec<Span>,
    /// The names of commands that an expansion gives.
    pub computed_commands: Vec<Span>,
    /// Names that are put in the environment of other programs.
    pub exports: Vec<Span>,
    /// Names that are printed, as by `declare -p`.
    pub printed: Vec<Span>,
    /// Reads that allow for an unset variable, as `${x:-y}` does.
    pub defaulted: Vec<Span>,
    /// Where `set -a` starts exporting every assignment.
    pub exports_all_from: Option<u32>,
    /// Literal arguments and values, without quotes: each may be a name on its way to a lookup.
    pub words: Vec<Span>,
    /// Words that are partly literal, such as `on_$event`.
    pub patterns: Vec<Pattern>,
    pub lookups: Vec<Lookup>,
}

pub struct Source {
    pub span: Span,
    /// With `*` for what isn't known, and [`ROOT`] first where it starts at the repository's root.
    pub path: String,
}

pub const ROOT: char = '\0';

/// What decides whether a name is the script's variable.
pub enum Condition {
    /// `name=value command` is, if the command is a function.
    BeforeCommand(Name),
    /// `array[name]` is, unless the array is associative.
    InSubscriptOf(Name),
}

#[derive(Clone)]
pub struct Pattern {
    pub span: Span,
    pub prefix: Name,
    pub suffix: Name,
}

impl Pattern {
    pub fn is_open(&self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        let rest = name.strip_prefix(self.prefix.as_str());
        !self.is_open() && rest.is_some_and(|rest| rest.ends_with(self.suffix.as_str()))
    }
}

/// A function or variable that is named at run time.
pub struct Lookup {
    pub pattern: Pattern,
    pub space: Space,
    pub scope: ScopeId,
    /// The name may come from outside the script's text: its arguments, or a listing of names.
    pub takes_any: bool,
}

pub fn notes<'s>(program: &Program<'s>, file: FileId) -> &'s Notes {
    static NONE: LazyLock<Notes> = LazyLock::new(Notes::default);
    program.facts(file).extra().unwrap_or(&NONE)
}

pub fn is_name_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The variable name that `text` starts with, or "".
pub fn leading_name(text: &str) -> &str {
    match text.starts_with(|c: char| c.is_ascii_digit()) {
        true => "",
        false => text.split(|c| !is_name_char(c)).next().unwrap_or_default(),
    }
}
