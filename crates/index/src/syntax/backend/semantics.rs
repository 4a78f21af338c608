//! What a backend declares about its language, and the requests that it is given.

use recut_model::Span;

use crate::facts::CallId;
use crate::syntax::Node;
use crate::{Code, DeclRef, FileId};

/// Whether an edited file goes to the language server for its type errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checking {
    #[default]
    Never,
    /// The backend's own rules are meant to be enough, and a server is a second opinion.
    IfInstalled,
    /// Without a server the result is `PARTIAL`.
    Required,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Semantics {
    /// Assigning a name declares it for its whole function.
    pub declares_by_assignment: bool,
    /// A called function sees its caller's variables.
    pub has_dynamic_scope: bool,
    pub rejects_unused_variables: bool,
    /// A value is dropped where its variable's block ends, so moving that end can be noticed.
    pub drops_at_scope_end: bool,
    /// A `yield` anywhere in a function makes it a generator.
    pub infers_generators: bool,
    /// A default is evaluated when the function is defined, not at each call.
    pub evaluates_defaults_once: bool,
    /// A caller can't pass arguments that the function doesn't declare.
    pub checks_arity: bool,
    /// Types have no effect at run time, so a checker's word that the result compiles is enough.
    pub erases_types: bool,
    /// Words whose meaning depends on the file that they are in, besides undeclared `__names__`.
    pub file_bound_words: &'static [&'static str],
    /// Words that declare, inside a function, something of which the program has only one, or that
    /// stand for their own place.
    pub singleton_words: &'static [&'static str],
    /// Within an expression, only calls are sure to run from left to right.
    pub orders_only_calls: bool,
    /// A spread argument is itself the list that the last parameter gets, and no copy of it.
    pub spreads_whole_lists: bool,
    /// Members of the standard library that are modules themselves, and so never change.
    pub fixed_members: &'static [&'static str],
    pub is_snake_case: bool,
    pub checking: Checking,
}

pub struct NewParameter<'a> {
    pub name: &'a str,
    pub declared_type: Option<&'a str>,
    pub default: Option<&'a str>,
    /// What existing calls pass.
    pub value: Option<&'a str>,
}

/// Positions don't count a receiver.
pub enum SignatureChange<'a> {
    /// With no position, as late as the parameter can go.
    Add(NewParameter<'a>, Option<usize>),
    Remove(usize),
    /// Each new position takes the parameter at this old one.
    Reorder(&'a [usize]),
}

/// An expression on its way to a new place.
#[derive(Clone)]
pub struct Operand {
    pub code: Code,
    pub binds: u8,
}

/// One call of a function that is being inlined.
pub struct Inlining<'a> {
    pub function: DeclRef,
    /// The function's syntax tree.
    pub definition: &'a Node,
    pub file: FileId,
    pub call: CallId,
    /// The nodes around the call, from the file inwards to the call itself.
    pub path: &'a [&'a Node],
    /// What makes the body's other names right in this file.
    pub respellings: &'a [(Span, Code)],
    /// Calls in the same file that are inlined already, as some may be among the arguments.
    pub inner: &'a [(Span, Code)],
}

/// What one call can't take, of the common ways to inline it.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// Why the body can only run as a function literal, if that is so.
    pub needs_literal: Option<&'static str>,
    /// The results must go through variables, as to get their types.
    pub needs_variables: bool,
    /// As the caller's own, the body's `return`s would give values of other types.
    pub retypes_returns: bool,
}

/// The variables that take the results of a body whose `return`s become assignments.
pub struct Landing {
    /// The statements that declare them.
    pub declarations: Vec<Code>,
    /// What stands on the left of each assignment.
    pub target: String,
    /// They are the variables that the call's own statement assigns, so that statement goes.
    /// Otherwise `target` takes the place of the call.
    pub is_whole: bool,
}
