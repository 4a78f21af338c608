//! What a language supplies for the refactorings that work on statements: a syntax tree, and text.

mod semantics;

use recut_model::{Refusal, Span};

use super::{Constant, Extracted, Extraction, Node};
use crate::facts::CallId;
use crate::{Code, DeclRef, FileId, Program};
pub use semantics::{
    Checking, Inlining, Landing, Limits, NewParameter, Operand, Semantics, SignatureChange,
};

pub type Replacements = Vec<(FileId, Span, Code)>;

pub trait Backend: Sync {
    /// `None` if the file doesn't parse.
    fn parse(&self, program: &Program, file: FileId) -> Option<Node>;

    fn semantics(&self, path: &str) -> Semantics;

    /// Whether a constant counts as true in a test. `None` if it can't be tested.
    fn truth(&self, constant: Constant) -> Option<bool> {
        match constant {
            Constant::Boolean(truth) => Some(truth),
            _ => None,
        }
    }

    /// Whether nothing can give a variable that isn't local another value.
    fn is_constant(&self, program: &Program, variable: DeclRef) -> bool;

    /// Why an import of a constant may still have another value, if it may.
    fn may_be_rebound(&self, _program: &Program, _import: DeclRef) -> Option<&'static str> {
        None
    }

    // Extract and deduplicate.

    fn extract(&self, program: &Program, extraction: &Extraction) -> Result<Extracted, Refusal>;

    /// A way in which running the statements in a function of their own may show, though it need
    /// not: its place, its kind and its reason.
    fn risk_of_extracting(
        &self,
        _program: &Program,
        _occasion: &super::Fragment,
    ) -> Option<(Span, &'static str, String)> {
        None
    }

    /// The setting by which the build fails on a declaration that nothing uses.
    fn ban_on_unused(&self, _program: &Program, _file: FileId) -> Option<&'static str> {
        None
    }

    /// Why `name` can't name a new function, if it can't.
    fn reject_function_name(&self, name: &str) -> Option<String>;

    /// `name` as it suits a new function of the first of `files`, which only those call.
    fn helper_name(&self, _program: &Program, _files: &[FileId], name: &str) -> String {
        name.to_owned()
    }

    /// A variable's type as it would be written, in a language where equal text with other types
    /// isn't a copy. `Ok(None)` in a language where it is.
    fn written_type(
        &self,
        _program: &Program,
        _variable: DeclRef,
        _at: Span,
    ) -> Result<Option<String>, Refusal> {
        Ok(None)
    }

    /// Something in `span` that is made once for each place where it is written, and whose identity
    /// the program may use, with what to call it.
    fn made_per_place(
        &self,
        _program: &Program,
        _file: FileId,
        _span: Span,
    ) -> Option<(Span, &'static str)> {
        None
    }

    /// A body that passes all of `function`'s parameters on to `callee`, and returns its result.
    fn delegate(
        &self,
        program: &Program,
        function: DeclRef,
        definition: &Node,
        callee: Code,
    ) -> Result<Code, Refusal>;

    // Inline.

    /// The language's own way to inline a call, or its reason not to: a span and what replaces it.
    /// With `Ok(None)`, the common way is used.
    fn expand(
        &self,
        _program: &Program,
        _expansion: &Inlining,
    ) -> Result<Option<(Span, Code)>, Refusal> {
        Ok(None)
    }

    fn limits(&self, _program: &Program, _expansion: &Inlining) -> Limits {
        Limits::default()
    }

    /// Whether the value at one span can stand at another as it is, where [`Backend::convert`]
    /// would make it the type of `to`.
    fn converts_itself(
        &self,
        _program: &Program,
        _to: DeclRef,
        _value: (FileId, Span),
        _place: (FileId, Span),
    ) -> bool {
        false
    }

    /// `value`, written at `node` in `file`, converted as passing it to the parameter `to` would,
    /// or returning it from the function `to`.
    fn convert(
        &self,
        _program: &Program,
        _to: DeclRef,
        _file: FileId,
        _node: &Node,
        value: Operand,
    ) -> Result<Operand, Refusal> {
        Ok(value)
    }

    /// Whether the place at the end of `path` would take `value` as a variable or a member, rather
    /// than take its value, as `delete` does.
    fn takes_as_reference(
        &self,
        _program: &Program,
        _file: FileId,
        _path: &[&Node],
        _value: &str,
    ) -> bool {
        false
    }

    /// Whether a function's decorators leave a call of it running just its body.
    fn ignores_decorators(&self, _program: &Program, _function: DeclRef) -> bool {
        false
    }

    /// A `body` in `file` that returns early, as statements that run to their end. They leave its
    /// result in `target`, which is declared if need be, or else drop it.
    fn with_one_exit(
        &self,
        _program: &Program,
        _file: FileId,
        _body: &Node,
        _replacements: &[(Span, Code)],
        _target: Option<&str>,
    ) -> Option<Code> {
        None
    }

    /// Where the results of a call go, if not in a variable that needs no declaration. `fresh`
    /// makes a name free.
    fn landing(
        &self,
        _program: &Program,
        _expansion: &Inlining,
        _fresh: &mut dyn FnMut(&str) -> String,
    ) -> Option<Landing> {
        None
    }

    /// One expression for `function`'s result, which is `then` if `test` holds and else `other`.
    fn choice(
        &self,
        _program: &Program,
        _function: DeclRef,
        _test: Operand,
        _then: Operand,
        _other: Operand,
    ) -> Option<Operand> {
        None
    }

    /// `statements` as a function with no parameters that is called where it is written.
    fn called_literal(
        &self,
        _program: &Program,
        _expansion: &Inlining,
        _statements: Code,
    ) -> Option<Code> {
        None
    }

    /// Like [`Backend::bind`], for a parameter that gathers the remaining arguments.
    fn bind_rest(
        &self,
        _program: &Program,
        _file: FileId,
        _name: &str,
        _param: DeclRef,
        _values: Vec<Code>,
    ) -> Option<Code> {
        None
    }

    /// `statements` as the block that follows a condition or an `else`.
    fn block(&self, program: &Program, file: FileId, statements: Code) -> Option<Code> {
        let unit = program.file(file).indent_unit()?;
        Some(crate::code![" {", statements.nested(unit), "\n}"])
    }

    /// A statement that keeps the value of part of an expression in a new variable.
    fn keep(&self, _program: &Program, _file: FileId, _name: &str, _value: Code) -> Option<Code> {
        None
    }

    /// A statement that gives a new variable, which stands for `param`, its value.
    fn bind(
        &self,
        program: &Program,
        file: FileId,
        name: &str,
        param: DeclRef,
        is_changed: bool,
        value: Code,
    ) -> Code;

    /// A statement that evaluates `value` and drops it.
    fn discard(&self, program: &Program, file: FileId, value: Operand) -> Code;

    /// What a function with no result gives, and what an argument that is left out is.
    fn absent(&self) -> Option<&'static str> {
        None
    }

    // Dead branches.

    /// The statement that keeps a block from being empty, where one is needed.
    fn filler(&self) -> Option<&'static str> {
        None
    }

    /// A statement that keeps a variable declared when the statement that declared it is gone.
    fn hoist(&self, _program: &Program, _variable: DeclRef) -> Option<Code> {
        None
    }

    /// The edit that removes a dead `else if`, or makes a live one the last `else`. `kept` is the
    /// branch that stays. The common edit suits languages where `else` takes any statement.
    fn rechain(
        &self,
        _program: &Program,
        _file: FileId,
        _outer: &Node,
        _inner: &Node,
        _kept: Option<&Node>,
    ) -> Option<(Span, Code)> {
        None
    }

    /// An `else if`, written as the first `if` of its chain.
    fn unchain(&self, program: &Program, file: FileId, inner: &Node) -> Code {
        Code::copied(program, file, inner.span, &[])
    }

    // Signatures.

    /// The language's own reasons not to make a signature change.
    fn check_signature(
        &self,
        _program: &Program,
        _function: DeclRef,
        _calls: &[(FileId, CallId)],
        _change: &SignatureChange,
    ) -> Result<(), Refusal> {
        Ok(())
    }

    /// All the edits of a signature change, in a language whose functions declare no parameters.
    fn renumber(
        &self,
        _program: &Program,
        _function: DeclRef,
        _calls: &[(FileId, CallId)],
        _change: &SignatureChange,
    ) -> Option<Result<Replacements, Refusal>> {
        None
    }

    fn new_parameter(
        &self,
        program: &Program,
        function: DeclRef,
        parameter: &NewParameter,
    ) -> Result<String, Refusal>;

    /// A parameter as it is written when `next` follows it, or a new one or none does.
    fn parameter(
        &self,
        program: &Program,
        file: FileId,
        _list: &Node,
        parameter: &Node,
        _next: Option<&Node>,
    ) -> Code {
        Code::copied(program, file, parameter.span, &[])
    }

    /// An argument given by name, where the language has those.
    fn keyword(&self, _name: &str, _value: Code) -> Option<Code> {
        None
    }
}
