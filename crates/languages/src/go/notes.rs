//! What Go adds to the common facts.
//!
//! A defined type is a named `Shape` or `Interface` whose `value` is what it is defined as. A struct
//! or interface type is an anonymous one whose `params` are its members, in order.

use std::sync::LazyLock;

use recut_index::facts::{DeclId, ExprId, Flags, Name, ScopeId, Space};
use recut_index::{FileId, Program};
use recut_model::Span;

/// Types, values and packages share one namespace.
pub const NAMES: Space = Space::VALUE;
pub const MEMBERS: Space = Space::from_bits_retain(1 << 2);
pub const LABELS: Space = Space::from_bits_retain(1 << 3);
pub const PACKAGE_CLAUSE: Space = Space::from_bits_retain(1 << 4);
/// Named by `//go:linkname`, which sees unexported names too.
pub const LINKED: Space = Space::from_bits_retain(1 << 5);

pub const EMBEDDED: Flags = Flags::from_bits_retain(1 << 24);
/// A struct or interface type that is the whole definition of a named type.
pub const DEFINITION: Flags = Flags::from_bits_retain(1 << 25);
/// A struct type in an assertion or a constraint, which values meet with no assignment.
pub const TESTED_FOR: Flags = Flags::from_bits_retain(1 << 26);
/// A function that is implemented elsewhere.
pub const BODILESS: Flags = Flags::from_bits_retain(1 << 27);
/// A struct type written in the body of a function.
pub const IN_BODY: Flags = Flags::from_bits_retain(1 << 28);

/// The numbers of `Expr::Custom`. The first operand is what is operated on.
pub mod op {
    /// `a[b]`, which may also instantiate something generic.
    pub const INDEX: u32 = 0;
    pub const DEREFERENCE: u32 = 1;
    pub const SLICE: u32 = 2;
    pub const RECEIVE: u32 = 3;
    pub const RANGE_FIRST: u32 = 4;
    pub const RANGE_SECOND: u32 = 5;
    pub const KEY: u32 = 6;
    /// What a literal expects under the key that is the second operand.
    pub const KEYED: u32 = 7;
    /// Plus `n`: what a literal expects at position `n`.
    pub const POSITION: u32 = 8;
}

#[derive(Default)]
pub struct Notes {
    /// Types that embed, alias or are defined as a type of this name.
    pub derived: Vec<(Name, DeclId)>,
    pub fields: Vec<FieldSyntax>,
    /// Literals that give their elements by position, with their types.
    pub unkeyed: Vec<(u32, ExprId)>,
    pub bare_returns: Vec<BareReturn>,
    /// Functions that `//export` or a lone `//go:linkname` offers under their name.
    pub offered: Vec<(Name, u32)>,
    /// Uses of `reflect` that may see or compute a name.
    pub reflections: Vec<(Reflected, Span)>,
    /// The types that assertions and type switches test for.
    pub tested: Vec<(Span, ExprId)>,
    /// The arguments of `panic`.
    pub panics: Vec<Span>,
}

pub struct FieldSyntax {
    pub field: DeclId,
    /// With its quotes.
    pub tag: Option<Span>,
    pub type_end: u32,
    /// As in `X, Y int`, where one tag would serve both.
    pub shares_line: bool,
}

pub struct BareReturn {
    pub offset: u32,
    pub scope: ScopeId,
    pub results: Vec<DeclId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reflected {
    Field,
    Method,
    Type,
}

pub fn notes<'s>(program: &Program<'s>, file: FileId) -> &'s Notes {
    static NONE: LazyLock<Notes> = LazyLock::new(Notes::default);
    program.facts(file).extra().unwrap_or(&NONE)
}

pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
