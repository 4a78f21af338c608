use recut_model::Span;

use super::{DeclId, ExprId, Name, RefId, ScopeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Variable,
    Parameter,
    Field,
    EnumMember,
    Function,
    Method,
    Class,
    Interface,
    Enum,
    Namespace,
    TypeAlias,
    TypeParameter,
    /// A type with no name: a type literal, an intersection, an anonymous struct.
    Shape,
    /// An object literal. Its `value` is the type that its context expects.
    Literal,
    /// Members added to the type in `value`: an `impl` block, a Go method's receiver.
    Extension,
    /// An imported or re-exported name. Its `value` is what it stands for.
    Import,
    /// Anything else, under the language's word for it: "table", "macro", "output".
    Other(&'static str),
}

impl Kind {
    /// Whether it can have instances.
    pub fn is_type(self) -> bool {
        use Kind::*;
        matches!(self, Class | Interface | Enum | Shape | Literal | Extension)
    }

    pub fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Variable => "variable",
            Self::Parameter => "parameter",
            Self::Field => "field",
            Self::EnumMember => "enum member",
            Self::Function => "function",
            Self::Method => "method",
            Self::Class => "class",
            Self::Interface => "interface",
            Self::Enum => "enum",
            Self::Namespace => "namespace",
            Self::TypeAlias | Self::Shape => "type",
            Self::TypeParameter => "type parameter",
            Self::Literal => "object",
            Self::Extension => "extension",
            Self::Import => "import",
            Self::Other(word) => word,
        }
    }
}

bitflags::bitflags! {
    /// Names in different spaces don't hide each other. A language may use the other bits too.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Space: u8 {
        const VALUE = 1;
        const TYPE = 1 << 1;
        const ANY = !0;
    }

    /// Bits 24 and up are each language's own.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// A member of the type itself rather than of its instances.
        const STATIC = 1;
        /// Neither overrides nor is overridden.
        const PRIVATE = 1 << 1;
        /// `value` is a declared type, so assignments don't widen it.
        const TYPED = 1 << 2;
        /// A member that may be absent, or a parameter that may be left out.
        const OPTIONAL = 1 << 3;
        /// A parameter that gathers the remaining arguments. Its `value` is the whole collection.
        const REST = 1 << 4;
        /// A parameter that calls can name.
        const NAMED = 1 << 5;
        /// A parameter that takes the receiver, such as Python's `self`.
        const RECEIVER = 1 << 6;
        /// A new symbol even beside a namesake in its scope, which it hides: Rust's `let`.
        const SHADOWS = 1 << 7;
        /// A new symbol even beside a namesake in its scope; arguments choose between them.
        const OVERLOADS = 1 << 8;
        /// Says that it overrides something.
        const OVERRIDE = 1 << 9;
        /// The body behind overload signatures, which callers don't see.
        const IMPLEMENTATION = 1 << 10;
        /// A type that values fit by their members, without naming it.
        const STRUCTURAL = 1 << 11;
        /// A prelude type with members that aren't listed.
        const PARTLY_LISTED = 1 << 12;
        /// Visible to code outside its module.
        const EXPORTED = 1 << 13;
        const DECORATED = 1 << 14;
        /// A variable that can't be assigned again.
        const CONSTANT = 1 << 23;
        const _ = !0;
    }
}

#[derive(Clone, Debug)]
pub struct Decl {
    /// Empty for something anonymous, which no scope lists.
    pub name: Name,
    /// The name's text. Empty where the name isn't written.
    pub span: Span,
    /// The whole declaration, with its modifiers and decorators.
    pub extent: Span,
    pub kind: Kind,
    pub flags: Flags,
    pub scope: ScopeId,
    pub space: Space,
    /// References before this offset don't see it.
    pub visible_from: u32,
    /// It has the name of what this reference means, and changes with it: `import { a }`.
    pub same_as: Option<RefId>,
    /// A variable's value, a function's result, an alias's type, or a type parameter's bound.
    pub value: ExprId,
    /// Its members, or a function's parameters and locals.
    pub body: Option<ScopeId>,
    pub type_params: Vec<DeclId>,
    pub params: Vec<DeclId>,
    /// Instances of the types that it inherits members from.
    pub bases: Vec<ExprId>,
}

impl Decl {
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}
