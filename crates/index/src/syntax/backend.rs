//! What a language supplies for the refactorings that work on statements.

use recut_model::{Refusal, Span};

use super::{
    Extracted, Extraction, Fragment, Inlining, Landing, Node, Notation, Operand, Strategy, Tree,
};
use crate::facts::CallId;
use crate::{Code, DeclRef, FileId, Program};

pub type Replacements = Vec<(FileId, Span, Code)>;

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

/// Where languages differ in what the same tree means.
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
    /// A call may give an argument by its parameter's name.
    pub names_arguments: bool,
    /// A caller can't pass arguments that the function doesn't declare.
    pub checks_arity: bool,
    /// Types have no effect at run time, so a checker's word that the result compiles is enough.
    pub erases_types: bool,
    /// Within an expression, only calls are sure to run from left to right.
    pub orders_only_calls: bool,
    /// A spread argument is itself the list that the last parameter gets, and no copy of it.
    pub spreads_whole_lists: bool,
    /// Any value can be tested: zero, the empty string and null are false.
    pub has_truthiness: bool,
    /// An empty collection is false too, so a test looks inside an object.
    pub tests_contents: bool,
    /// A block's last expression is its value, and a jump is an expression.
    pub has_block_values: bool,
    /// A function with a result must be seen to return or throw on every path.
    pub checks_returns: bool,
    /// A `switch` goes on from one case into the next.
    pub falls_through: bool,
    /// A loop or a `try` can have an `else`, which runs unless a `break` or a handler did.
    pub has_else_clauses: bool,
    /// Names and members of the standard library that never change, as a module doesn't.
    pub fixed_members: &'static [&'static str],
    /// Functions and methods of the standard library that only read, and give a number or a truth.
    pub reading_functions: &'static [&'static str],
    /// Where operators look inside objects: the types whose values have nothing that can change.
    pub immutable_types: &'static [&'static str],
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

pub trait Backend: Sync {
    /// `None` if the file doesn't parse. Ask [`Tree::open`], which remembers it.
    fn parse(&self, program: &Program, file: FileId) -> Option<Node>;

    fn semantics(&self, path: &str) -> Semantics;

    fn notation(&self, program: &Program, file: FileId) -> Notation;

    // Names.

    /// Why `name` can't name a new function or variable, if it can't.
    fn reject_function_name(&self, name: &str) -> Option<String>;

    /// `name` as it suits a new function of the first of `files`, which only those call.
    fn helper_name(&self, _program: &Program, _files: &[FileId], name: &str) -> String {
        name.to_owned()
    }

    /// Whether nothing can give a variable that isn't local another value. `seen_as` is the
    /// variable itself, or the import through which it is read.
    fn is_constant(&self, program: &Program, variable: DeclRef, seen_as: DeclRef) -> bool;

    /// The setting by which the build fails on a declaration that nothing uses.
    fn ban_on_unused(&self, _program: &Program, _file: FileId) -> Option<&'static str> {
        None
    }

    // Values.

    /// `operand`, which is written at `value`, as it must be to stand for `to`: a parameter, a
    /// variable, or the result of a function. Giving a value to one of those may convert it. With a
    /// `place`, it stands there; without, it goes into a new variable. It is a refusal if nothing
    /// can stand for `to` there.
    fn convert(
        &self,
        _to: DeclRef,
        _value: (&Tree, &Node),
        _place: Option<(&Tree, &Node)>,
        operand: Operand,
    ) -> Result<Operand, Refusal> {
        Ok(operand)
    }

    /// A statement that evaluates `value` and drops it.
    fn discard(&self, tree: &Tree, value: Operand) -> Code {
        tree.printer().statement(value.bracketed(1))
    }

    // Extract and deduplicate.

    /// Places the new function, writes its types, and gives the language's reasons not to make it.
    fn extract(&self, extraction: &Extraction) -> Result<Extracted, Refusal>;

    /// A way in which running the statements in a function of their own may show, though it need
    /// not: its place, its kind and its reason.
    fn risk_of_extracting(&self, _fragment: &Fragment) -> Option<(Span, &'static str, String)> {
        None
    }

    /// A variable's type, as text that is equal only for equal types. `Ok(None)` in a language
    /// where equal text with other types is still a copy.
    fn written_type(
        &self,
        _tree: &Tree,
        _variable: DeclRef,
        _at: Span,
    ) -> Result<Option<String>, Refusal> {
        Ok(None)
    }

    /// A body that passes all of `function`'s parameters on to `callee`, and returns its result.
    fn delegate(&self, tree: &Tree, function: DeclRef, callee: Code) -> Result<Code, Refusal>;

    // Inline.

    /// How a call is to be inlined, or the language's reason not to.
    fn strategy(&self, inlining: &Inlining) -> Result<Strategy, Refusal>;

    /// The variables that take the results of a call, where they must be declared. `fresh` makes
    /// a name free.
    fn landing(
        &self,
        _inlining: &Inlining,
        _fresh: &mut dyn FnMut(&str) -> String,
    ) -> Option<Landing> {
        None
    }

    /// `statements` as a function with no parameters that is called where it is written.
    fn called_literal(&self, _inlining: &Inlining, _statements: Code) -> Option<Code> {
        None
    }

    /// The list that a parameter which gathers the remaining arguments would get.
    fn gathered(&self, _caller: &Tree, _param: DeclRef, _values: Vec<Code>) -> Option<Code> {
        None
    }

    // Signatures.

    /// The language's reasons not to make a signature change. Where functions declare no
    /// parameters, it gives all the edits.
    fn signature(
        &self,
        _tree: &Tree,
        _function: DeclRef,
        _calls: &[(FileId, CallId)],
        _change: &SignatureChange,
    ) -> Result<Option<Replacements>, Refusal> {
        Ok(None)
    }

    fn new_parameter(
        &self,
        tree: &Tree,
        function: DeclRef,
        new: &NewParameter,
    ) -> Result<String, Refusal>;

    /// A parameter as it is written when `next` follows it, or a new one or none does.
    fn parameter(&self, tree: &Tree, parameter: &Node, _next: Option<&Node>) -> Code {
        tree.copy(parameter.span, &[])
    }
}
