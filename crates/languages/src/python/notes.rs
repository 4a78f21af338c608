//! What Python's rules need to know about a file beyond the common facts.

use std::sync::LazyLock;

use recut_index::facts::{CallId, DeclId, ExprId, Flags, Name, RefId, Space};
use recut_index::{FileId, Program};
use recut_model::Span;
use rustc_hash::FxHashMap;

/// Reached after a dot. A field that only `self.x = ...` makes is in this space alone.
pub const ATTRIBUTE: Space = Space::from_bits_retain(1 << 2);
/// A key of a `TypedDict`.
pub const KEY: Space = Space::from_bits_retain(1 << 3);
/// A plain name in an annotation, which may be evaluated late or never.
pub const ANNOTATION: Space = Space::VALUE.union(Space::TYPE);

/// A class whose constructor and `repr` are made from its fields, or such a field.
pub const RECORD: Flags = Flags::from_bits_retain(1 << 24);
/// A pytest fixture that goes by its function's name.
pub const FIXTURE: Flags = Flags::from_bits_retain(1 << 25);
pub const GENERATOR: Flags = Flags::from_bits_retain(1 << 26);
/// A field made by assigning to `self`.
pub const ASSIGNED: Flags = Flags::from_bits_retain(1 << 27);
/// The name of a module, bound by `import name`.
pub const MODULE_NAME: Flags = Flags::from_bits_retain(1 << 28);
/// A test or fixture, whose parameters pytest fills by name.
pub const INJECTED: Flags = Flags::from_bits_retain(1 << 29);
/// An enum member whose value is `auto()`.
pub const AUTOMATIC: Flags = Flags::from_bits_retain(1 << 30);

/// The number of [`recut_index::facts::RefKind::Custom`] that asks pytest for a fixture.
pub const FIXTURE_REQUEST: u32 = 0;

/// The numbers of [`recut_index::facts::Expr::Custom`], each with its operands.
pub mod op {
    /// Instances: their classes.
    pub const CLASS_OF: u32 = 0;
    /// A value and the instances that `isinstance` found it among.
    pub const NARROW: u32 = 1;
    /// A value and the instances that `isinstance` found it not among.
    pub const EXCLUDE: u32 = 2;
    /// A variable and what it was last given.
    pub const LATEST: u32 = 3;
    /// A container or a generic class, the part that a constant key names, and the key.
    pub const SUBSCRIPT: u32 = 4;
    pub const SLICE: u32 = 5;
    /// Both sides, and the left's method for the operator.
    pub const BINARY: u32 = 6;
    /// The variable that holds a container: what is later put in as elements, or as keys.
    pub const FILLED: u32 = 7;
    pub const FILLED_KEYS: u32 = 8;
    /// A fixture: what it gives a test.
    pub const FIXTURE_VALUE: u32 = 9;
    /// A class or a tuple of classes: their instances.
    pub const INSTANCES: u32 = 10;
    /// A value that is indexed: itself where its keys are names, as in an enum or a `TypedDict`.
    pub const KEYED: u32 = 11;
    /// Values: those that are classes.
    pub const CLASSES: u32 = 12;
}

#[derive(Default)]
pub struct Notes {
    pub all: Option<Exported>,
    /// In source order, with each one's body.
    pub classes: Vec<(Span, DeclId)>,
    pub decorators: Vec<Decorator>,
    pub metaclasses: FxHashMap<DeclId, ExprId>,
    /// By function: what becomes of its `**kwargs`.
    pub gathered: FxHashMap<DeclId, Gathered>,
    pub spreads: Vec<Spread>,
    pub fills: Vec<Fill>,
    /// Strings used as a dictionary's keys, each with the dictionary or the type expected of it.
    pub keys: FxHashMap<u32, ExprId>,
    pub echoes: Vec<Echo>,
    pub doctests: Vec<Span>,
    /// The `except` clauses at the top level, where fallbacks for imports are.
    pub handlers: Vec<Span>,
}

/// A module's `__all__`.
#[derive(Default)]
pub struct Exported {
    pub names: Vec<RefId>,
    /// Part of it is computed.
    pub is_open: bool,
}

pub struct Decorator {
    pub target: DeclId,
    pub span: Span,
    /// Dotted, with imports followed: `click.command`.
    pub path: Name,
    /// The decorator, or the function that is called to make it.
    pub callee: ExprId,
    /// It is given a string first, or `name=`.
    pub is_named: bool,
}

#[derive(Default)]
pub struct Gathered {
    /// The calls that it is spread into.
    pub forwards: Vec<CallId>,
    /// Keys that the function reads or writes itself.
    pub keys: Vec<Name>,
    /// How many of its uses are neither of those.
    pub other_uses: i32,
}

/// `**value` among a call's arguments.
pub struct Spread {
    pub call: CallId,
    pub span: Span,
    /// The function whose own `**kwargs` it is.
    pub gathered_by: Option<DeclId>,
}

/// Something put into a container after it was made.
pub struct Fill {
    pub container: RefId,
    pub key: ExprId,
    pub value: ExprId,
}

/// An f-string's `{value=}`, which prints its own source.
pub struct Echo {
    /// From after the `{` to after the `=` and its spaces.
    pub text: Span,
    pub expression: Span,
    /// It has no conversion or format, and so uses `repr`.
    pub is_bare: bool,
    pub quote: char,
}

impl Notes {
    pub fn of<'s>(program: &Program<'s>, file: FileId) -> &'s Self {
        static NONE: LazyLock<Notes> = LazyLock::new(Notes::default);
        program.facts(file).extra().unwrap_or(&NONE)
    }

    /// The innermost class whose body holds `offset`.
    pub fn class_at(&self, offset: u32) -> Option<(Span, DeclId)> {
        let mut classes = self.classes.iter().rev().copied();
        classes.find(|(body, _)| body.contains(offset))
    }

    pub fn is_handler(&self, offset: u32) -> bool {
        self.handlers.iter().any(|span| span.contains(offset))
    }

    pub fn decorators_of(&self, decl: DeclId) -> impl Iterator<Item = &Decorator> {
        self.decorators.iter().filter(move |one| one.target == decl)
    }
}

pub fn is_dunder(name: &str) -> bool {
    name.len() > 4 && name.starts_with("__") && name.ends_with("__")
}

/// Whether Python puts the class's name before this one, inside a class.
pub fn is_mangled(name: &str) -> bool {
    name.starts_with("__") && !name.ends_with("__")
}

pub fn last_part(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// Whether pytest reads this file without being told to.
pub fn is_test_file(path: &str) -> bool {
    let file = crate::paths::file_name(path);
    file.starts_with("test_")
        || file == "tests.py"
        || file.ends_with("_test.py")
        || file == "conftest.py"
}
