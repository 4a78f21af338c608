//! What Java, C# and Solidity share: every type is declared, arguments choose among the functions
//! of one name, and a function overrides another by its signature.
//!
//! A [`Dialect`] gives the few rules in which they differ. Code is assumed to compile, so a call
//! that can mean only one function means it, whatever is unknown of its arguments.

pub mod choice;
pub mod declared;
pub mod exposure;
pub mod families;
pub mod inference;
pub mod members;
pub mod types;
pub mod walker;

pub use recut_index::is_among;
use std::any::Any;

use recut_index::facts::{CallId, DeclId, ExprId, Flags, Name, RefId, Space};
use recut_index::libraries::Fact;
use recut_index::{DeclRef, FileId, Program, Query, Signature, Type, Value};
use recut_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use choice::{Form, Phase};
use types::Fit;

/// Where methods don't hide variables.
pub const METHOD: Space = Space::from_bits_retain(1 << 2);

pub const PROTECTED: Flags = Flags::from_bits_retain(1 << 24);
pub const ABSTRACT: Flags = Flags::from_bits_retain(1 << 25);
/// A type with no subtypes.
pub const SEALED: Flags = Flags::from_bits_retain(1 << 26);
/// A record, or a member that its `toString` prints.
pub const RECORD: Flags = Flags::from_bits_retain(1 << 27);
/// A function value whose parameters aren't written, such as a method reference.
pub const ANY_ARITY: Flags = Flags::from_bits_retain(1 << 28);

/// The prelude's name for array types.
pub const ARRAY: &str = "__Array";

pub trait Dialect {
    /// The rounds of overload resolution. A later one counts only if the earlier find nothing.
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Only]
    }

    /// Whether an argument converts to a parameter's type. `None` is `null`.
    fn fit(&self, program: &Program, argument: Option<&Value>, param: &Value, phase: Phase) -> Fit;

    /// Whether `one` is chosen over `other` when both apply in one phase.
    fn beats(&self, program: &Program, one: &Form, other: &Form, arguments: &[Type]) -> bool;

    /// An argument's type, where evaluating it would ask which overload is being called.
    fn argument_type(&self, _program: &Program, _file: FileId, _expr: ExprId) -> Option<Type> {
        None
    }

    /// The function that a lambda of this type implements.
    fn functional(&self, _program: &Program, _of: &Value) -> Option<Signature> {
        None
    }

    /// What a value becomes as a type argument.
    fn boxed(&self, _program: &Program, value: &Value) -> Value {
        value.clone()
    }

    /// Whether the code that asks can see `member` in `through`, which declares or inherits it.
    fn sees(&self, program: &Program, member: DeclRef, through: DeclRef, query: Query) -> bool;

    /// Whether signatures that differ only in type arguments are the same.
    fn erases(&self) -> bool {
        false
    }
}

/// An annotation, an attribute, or a modifier that has no flag.
#[derive(Clone, Debug)]
pub struct Mark {
    pub name: Name,
    pub span: Span,
    /// One of its arguments is a string that names what it marks.
    pub gives_name: bool,
}

/// What lowering learns beyond the common facts.
#[derive(Default)]
pub struct Notes {
    pub marks: FxHashMap<DeclId, Vec<Mark>>,
    /// The package or namespace of each declaration that is directly in one.
    pub containers: FxHashMap<DeclId, Name>,
    /// Where a variable is visible, if that is only a part of its scope.
    pub regions: FxHashMap<DeclId, Vec<Span>>,
    /// Declarations that must share a name, such as a record's component and its accessor.
    pub ties: Vec<(DeclId, DeclId)>,
    /// The type that a call's context expects of its result.
    pub targets: FxHashMap<CallId, ExprId>,
    /// The type that a reference's context expects, or switches on.
    pub contexts: FxHashMap<RefId, ExprId>,
    /// The arguments that are passed with `ref` or `out`.
    pub by_reference: FxHashSet<Span>,
    pub sinks: Vec<exposure::Sink>,
    own: Option<Box<dyn Any + Send + Sync>>,
}

pub fn notes<'s>(program: &Program<'s>, file: FileId) -> Option<&'s Notes> {
    program.facts(file).extra()
}

/// The notes that only one language keeps.
pub fn own_notes<'s, T: Any>(program: &Program<'s>, file: FileId) -> Option<&'s T> {
    notes(program, file)?.own.as_ref()?.downcast_ref()
}

pub fn marks<'s>(program: &Program<'s>, decl: DeclRef) -> &'s [Mark] {
    let marks = notes(program, decl.file).and_then(|notes| notes.marks.get(&decl.id));
    marks.map_or(&[], Vec::as_slice)
}

pub fn has_mark(program: &Program, decl: DeclRef, name: &str) -> bool {
    marks(program, decl).iter().any(|mark| mark.name == name)
}

pub fn container<'s>(program: &Program<'s>, decl: DeclRef) -> Option<&'s str> {
    let name = notes(program, decl.file)?.containers.get(&decl.id)?;
    Some(name)
}

/// The types around the code that asks, innermost first.
pub fn enclosing_types(program: &Program, query: Query) -> Vec<DeclRef> {
    let Some(reference) = query.reference else {
        return Vec::new();
    };
    let facts = program.facts(reference.file);
    let scopes = facts.scope_chain(facts[reference.id].scope);
    let owners = scopes.filter_map(|scope| facts[scope].owner);
    let types = owners.filter(|&owner| facts[owner].kind.is_type());
    types.map(|id| reference.with(id)).collect()
}

pub fn params(program: &Program, function: DeclRef) -> Vec<DeclRef> {
    let ids = program.decl(function).params.iter();
    ids.map(|&id| function.with(id)).collect()
}

/// The declared type of a variable, or of a function's result.
pub fn declared_type(program: &Program, decl: DeclRef) -> Type {
    program.eval(decl.file, program.decl(decl).value)
}

pub fn qualified(container: &str, name: &str) -> String {
    match container {
        "" => name.to_owned(),
        _ => format!("{container}.{name}"),
    }
}

/// The first of a declaration's marks that a library has this fact of.
pub fn mark_with<'s>(program: &Program<'s>, decl: DeclRef, fact: Fact) -> Option<&'s Mark> {
    let libraries = program.libraries(program.language(decl.file));
    let mut all = marks(program, decl).iter();
    all.find(|it| libraries.says(fact, &it.name))
}

/// Whether a mark gives the member another name in stored data, or leaves it out.
pub fn has_own_key(program: &Program, decl: DeclRef) -> bool {
    let libraries = program.libraries(program.language(decl.file));
    let names_it = |it: &Mark| it.gives_name && libraries.says(Fact::SetsKey, &it.name);
    mark_with(program, decl, Fact::OmitsMember).is_some()
        || marks(program, decl).iter().any(names_it)
}
