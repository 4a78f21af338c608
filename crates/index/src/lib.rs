//! Files, facts, name resolution and the census.
//!
//! [`Sources`] lists the tree, searches its text, and lowers a file to [`Facts`] only when asked.
//! A [`Program`] joins facts at query time to say what a name means. A [`Census`] puts every hit of
//! a name in one class. What differs between languages is behind [`Language`]: its rules as hooks,
//! and the rest as data in its [`Descriptor`].

mod census;
mod code;
mod descriptor;
pub mod facts;
mod language;
pub mod lexer;
pub mod libraries;
pub mod linking;
mod locate;
pub mod paths;
pub mod project;
mod resolve;
pub mod shape;
mod sources;
mod symbol_id;
pub mod syntax;
pub mod testing;
mod trivia;
mod unseen;

pub use census::{Bound, Census, Class, Hit, Occurrence, Risk, Site, Survey, Unknown};
pub use code::{Code, Source};
pub use descriptor::{Descriptor, Registry, fits_any, is_among};
pub use facts::Facts;
pub use language::{Consequence, Language, Obstacle, Reach, Renaming, Role, Typing};
pub use resolve::{
    Ancestor, Ancestry, Answers, Arguments, Bindings, DeclRef, Doubt, Found, InFile, Meaning, Miss,
    Module, Outside, OutsideKind, Program, Query, Question, RefRef, ScopeRef, Signature, Type,
    Value,
};
pub use sources::{
    Absent, Checkout, FactCache, File, FileId, MAX_NESTING, Origin, Overlay, STACK_BYTES, Sources,
    Unreadable, contains_any, has_word, is_word_char, links, word_offsets,
};
pub use symbol_id::SymbolId;
pub use unseen::Sought;
