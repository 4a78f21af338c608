use recut_model::Span;

use super::{CallId, DeclId, ExprId, ImportId, Name, RefId};

/// Members with no name in the text, which the resolver asks for.
pub mod implicit {
    /// What calling an instance or a module calls.
    pub const CALL: &str = "()";
    /// The signature that constructs a type.
    pub const CONSTRUCT: &str = "new()";
    /// A field whose type is that of an element, when iterating.
    pub const ELEMENT: &str = "__element__";
}

/// Evaluates to a [`crate::Type`]. An annotation evaluates to the values that it admits, so
/// `Pool` in `x: Pool` is `Instance(Ref(Pool))` and in `x = Pool` is `Ref(Pool)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Unknown,
    /// Has no members worth knowing: `null`, `None`, `never`.
    Nothing,
    Ref(RefId),
    /// The function, class or variable declared here.
    Decl(DeclId),
    /// A name in the language's prelude, whatever the file declares.
    Prelude(&'static str),
    Module(ImportId),
    /// A member that is implied rather than written.
    Member(ExprId, Name),
    /// An instance of a type, with type arguments.
    Instance(ExprId, Box<[ExprId]>),
    /// `this`, `self` or `Self` in this type: an instance of it or of a subtype.
    This(DeclId),
    Super(DeclId),
    Call(CallId),
    /// The type that a call expects of its argument at this position.
    Expected(CallId, u32),
    /// The type of a function's parameter at this position.
    Parameter(ExprId, u32),
    /// What a function returns, whatever it is given.
    Result(ExprId),
    Union(Box<[ExprId]>),
    Tuple(Box<[ExprId]>),
    /// One position of a tuple, or any element of another collection.
    Nth(ExprId, u32),
    /// What iterating gives.
    Element(ExprId),
    /// Evaluated by [`crate::Language::evaluate`], which gives the number its meaning.
    Custom(u32, Box<[ExprId]>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub span: Span,
    pub callee: ExprId,
    pub type_args: Vec<ExprId>,
    pub args: Vec<Argument>,
    /// Written with `new`.
    pub constructs: bool,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub span: Span,
    pub value: ExprId,
    pub keyword: Option<Name>,
    /// Stands for any number of arguments.
    pub spread: bool,
    /// Takes its own type from what the call expects: a lambda, an object literal.
    pub contextual: bool,
}

impl Argument {
    pub fn positional(span: Span, value: ExprId) -> Self {
        Self {
            span,
            value,
            keyword: None,
            spread: false,
            contextual: false,
        }
    }
}
