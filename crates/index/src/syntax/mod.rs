//! The syntax tree that every language shares, for a file that a refactoring works inside.
//!
//! A [`Node`] has a [`Form`], which fixes what its children are and the order that they run in, and
//! [`Tags`] for what else a refactoring must know. A [`Tree`] joins the nodes to the file's facts.
//! A language's [`Backend`] builds the nodes and lists its hazards, and a [`Printer`] writes new
//! statements in its [`Notation`].

mod backend;
mod effects;
mod extraction;
mod inlining;
mod layout;
mod node;
mod print;
mod tree;

pub use backend::{Backend, Checking, NewParameter, Replacements, Semantics, SignatureChange};
pub use effects::Effect;
pub use extraction::{Exit, ExitKind, Extracted, Extraction, Fragment, Sharing, Variable, Varying};
pub use inlining::{Inlining, Landing, Limits, Strategy};
pub use layout::{Quote, Token};
pub use node::{ATOM, Access, Constant, Form, Node, Tags, Tie};
pub use print::{Blocks, Notation, Operand, Printer};
pub use tree::{Operation, Tree, Use};
