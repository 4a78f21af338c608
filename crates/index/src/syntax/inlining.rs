//! One call that is being inlined, and what its language says of it.

use recut_model::Span;

use super::{Node, Tree};
use crate::facts::Call;
use crate::{Code, DeclRef};

#[derive(Clone, Copy)]
pub struct Inlining<'a> {
    pub function: DeclRef,
    /// The function's file.
    pub home: &'a Tree<'a>,
    pub definition: &'a Node,
    pub body: &'a Node,
    pub caller: &'a Tree<'a>,
    pub call: &'a Call,
    /// The nodes around the call, from the file inwards to the call itself.
    pub path: &'a [&'a Node],
    /// What makes the body's other names right in the caller's file.
    pub respellings: &'a [(Span, Code)],
    /// Calls in the same file that are inlined already, as some may be among the arguments.
    pub inner: &'a [(Span, Code)],
}

pub enum Strategy {
    /// The shared inliner writes it, within these limits.
    Shared(Limits),
    /// The language has written it: a span of the caller, and what replaces that.
    Written(Span, Code),
}

/// What one call can't take, of the shared inliner's forms.
#[derive(Clone, Default)]
pub struct Limits {
    /// Why the body can only run as a function literal, if that is so.
    pub needs_literal: Option<&'static str>,
    /// The results must go through variables, as to get their types.
    pub needs_variables: bool,
    /// As the caller's own, the body's `return`s would give values of other types.
    pub retypes_returns: bool,
    /// How many results it has, where it can have several.
    pub results: usize,
    /// The receiver must go into a variable, with this operator before it, which may be none.
    pub receiver: Option<&'static str>,
}

/// The variables that take the results of a body whose `return`s become assignments.
pub struct Landing {
    /// The statements that declare them.
    pub declarations: Vec<Code>,
    pub targets: Vec<String>,
    /// They are the variables that the call's own statement assigns, so that statement goes.
    /// Otherwise they take the place of the call.
    pub is_whole: bool,
}
