//! What the lowering records beyond the common facts.

pub use recut_index::is_among as listed;
use std::sync::LazyLock;

use recut_index::facts::{DeclId, ExprId, Flags, Kind, Name, RefId, ScopeId, Space};
use recut_index::{DeclRef, FileId, Program, RefRef};
use recut_model::Span;
use rustc_hash::FxHashMap;

use super::tokens::Token;

pub const MACRO: Space = Space::from_bits_retain(1 << 2);
pub const FIELD: Space = Space::from_bits_retain(1 << 3);
pub const LIFETIME: Space = Space::from_bits_retain(1 << 4);
pub const LABEL: Space = Space::from_bits_retain(1 << 5);
/// On a reference: it follows `::` rather than `.`.
pub const PATH: Space = Space::from_bits_retain(1 << 6);
/// All that `use` can import.
pub const ITEMS: Space = Space::VALUE.union(Space::TYPE).union(MACRO);

/// Behind `cfg`.
pub const CONDITIONAL: Flags = Flags::from_bits_retain(1 << 24);
/// A bare name in a pattern, which is no binding if a constant or a variant has that name.
pub const BARE: Flags = Flags::from_bits_retain(1 << 25);
/// Declared in an `extern` block.
pub const FOREIGN: Flags = Flags::from_bits_retain(1 << 26);

pub const CONSTANT: Kind = Kind::Other("constant");
pub const MACRO_RULES: Kind = Kind::Other("macro");
pub const METAVARIABLE: Kind = Kind::Other("metavariable");

/// The meanings of `Expr::Custom`, each with its operands.
pub mod op {
    pub const CRATE: u32 = 0;
    /// The module around a scope, which is given as the operand's number.
    pub const THIS_MODULE: u32 = 1;
    /// A module.
    pub const SUPER: u32 = 2;
    /// Expressions of one type, any of which may tell it.
    pub const SAME: u32 = 3;
    /// The path of a struct or a variant, and the value that it is matched against.
    pub const SHAPE: u32 = 4;
    /// A shape, and a value given to each of its fields, as pairs of field and value.
    pub const BUILT: u32 = 5;
    /// A variable's first value, and the variable, whose uses may tell the rest of its type.
    pub const INFERRED: u32 = 6;
    pub const DEREF: u32 = 7;
    pub const TRY: u32 = 8;
    pub const AWAIT: u32 = 9;
    /// A collection and an index.
    pub const INDEX: u32 = 10;
    /// The trait of an operator, and its left operand.
    pub const OPERATOR: u32 = 11;
    /// A type and a trait: `<T as Trait>`.
    pub const QUALIFIED: u32 = 12;
    /// A trait, and pairs of an associated type and its value.
    pub const CONSTRAINED: u32 = 13;
    /// The name of a macro that is invoked.
    pub const EXPANSION: u32 = 14;
    /// The type expected of a closure, and the position of a parameter as an operand's number.
    pub const CLOSURE_INPUT: u32 = 15;
    /// A value that is only borrowed, so that `*` gives it back.
    pub const BORROW: u32 = 16;
}

/// How a reference differs from a name in ordinary code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The first segment of a `use` path.
    UseHead,
    /// The first segment after a leading `::`.
    Global,
    /// A lone name among type arguments, which may be a constant.
    Argument,
    /// Part of a link in documentation.
    Link,
    /// A word in macro input that couldn't be parsed.
    Token,
    /// A word that `stringify!` turns into text.
    Stringified,
    /// `{name}` in a format string.
    Capture,
    /// `{name}` in a string given to a macro that may or may not format it.
    PossibleCapture,
    /// The left of `name = value` in the input of a macro.
    Key,
    /// A metavariable that stands where a format string does.
    Template,
    /// The plain spelling of this declaration's raw name.
    Unescaped(DeclId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Private,
    Super,
    Crate,
    Public,
}

/// One attribute, or one of those inside `cfg_attr`.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The last segment of its path.
    pub name: Name,
    pub span: Span,
    /// The predicate of the `cfg_attr` around it.
    pub condition: Option<Span>,
    /// Its arguments' last words, each with its string if it has one. `name = "x"` has one, "".
    pub entries: Vec<(Name, Option<String>)>,
}

impl Attribute {
    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|(own, _)| own == key)
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        let entry = self.entries.iter().find(|(own, _)| own == key)?;
        entry.1.as_deref()
    }
}

pub struct Glob {
    pub scope: ScopeId,
    pub source: ExprId,
    pub visibility: Visibility,
}

/// A use of a macro that isn't the standard library's.
pub struct Invocation {
    pub name: RefId,
    /// Between the delimiters.
    pub span: Span,
    pub tokens: Vec<Token>,
    /// The parts of the input that were read as expressions or types.
    pub values: Vec<(Span, ExprId)>,
    /// It stands where it can declare items.
    pub is_statement: bool,
}

pub struct Rule {
    pub owner: DeclId,
    pub matcher: Vec<Token>,
    /// Holds the metavariables, and whatever the body declares.
    pub scope: ScopeId,
    pub body: Span,
    /// Those in the body.
    pub references: Vec<RefId>,
    pub value: ExprId,
}

#[derive(Default)]
pub struct Notes {
    pub roles: FxHashMap<RefId, Role>,
    pub visibility: FxHashMap<DeclId, Visibility>,
    pub attributes: FxHashMap<DeclId, Vec<Attribute>>,
    /// The trait of each `impl` that has one.
    pub traits: FxHashMap<DeclId, ExprId>,
    /// The last segment of what each `use` imports.
    pub imported: FxHashMap<DeclId, RefId>,
    /// The defaults of type parameters.
    pub defaults: FxHashMap<DeclId, ExprId>,
    /// A type and a trait that it is said to implement. A trait's `Self` has its supertraits.
    pub bounds: Vec<(ExprId, ExprId)>,
    pub globs: Vec<Glob>,
    /// Innermost first, where they nest.
    pub invocations: Vec<Invocation>,
    pub rules: Vec<Rule>,
    /// Values that are formatted with `{:?}` other than in a panic, each with its function's span.
    pub debugged: Vec<(Span, ExprId, Span)>,
    /// The files that `include!` brings into a scope.
    pub includes: Vec<(ScopeId, String)>,
}

pub fn notes<'s>(program: &Program<'s>, file: FileId) -> &'s Notes {
    static NONE: LazyLock<Notes> = LazyLock::new(Notes::default);
    program.facts(file).extra().unwrap_or(&NONE)
}

pub fn role(program: &Program, reference: RefRef) -> Option<Role> {
    let roles = &notes(program, reference.file).roles;
    roles.get(&reference.id).copied()
}

pub fn visibility(program: &Program, decl: DeclRef) -> Visibility {
    let known = notes(program, decl.file).visibility.get(&decl.id);
    known.copied().unwrap_or_default()
}

pub fn attributes<'s>(program: &Program<'s>, decl: DeclRef) -> &'s [Attribute] {
    let known = notes(program, decl.file).attributes.get(&decl.id);
    known.map_or(&[], Vec::as_slice)
}

pub fn attribute<'s>(program: &Program<'s>, decl: DeclRef, name: &str) -> Option<&'s Attribute> {
    attributes(program, decl)
        .iter()
        .find(|one| one.name == name)
}
