//! How shell scripts are taken apart and written, for the refactorings of statements.

mod extract;
mod inline;
mod locals;
mod script;
mod signatures;
mod tree;

use recut_index::facts::CallId;
use recut_index::syntax::{
    Backend, Extracted, Extraction, Form, Inlining, NewParameter, Node, Operand, Replacements,
    Semantics, SignatureChange,
};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span};

use super::notes::leading_name;
use super::{BUILTINS, KEYWORDS, Shell, is_among};
use script::Script;

impl Backend for Shell {
    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        let source = program.file(file);
        tree::parse(program.path(file), &source.text, &source.facts)
    }

    fn semantics(&self, _path: &str) -> Semantics {
        Semantics {
            declares_by_assignment: true,
            has_dynamic_scope: true,
            singleton_words: &["LINENO", "BASH_LINENO"],
            is_snake_case: true,
            ..Semantics::default()
        }
    }

    fn is_constant(&self, _: &Program, _: DeclRef) -> bool {
        false
    }

    fn extract(&self, program: &Program, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(program, extraction)
    }

    fn reject_function_name(&self, name: &str) -> Option<String> {
        let why = if name.is_empty() || leading_name(name) != name {
            "it isn't a valid name in every shell"
        } else if is_among(KEYWORDS, name) || is_among(BUILTINS, name) {
            "it is one of the shell's own words"
        } else {
            return None;
        };
        Some(why.to_owned())
    }

    fn delegate(
        &self,
        program: &Program,
        function: DeclRef,
        definition: &Node,
        callee: Code,
    ) -> Result<Code, Refusal> {
        let script = Script {
            program,
            file: function.file,
        };
        if let Some(at) = script.frame_variable(definition.span) {
            return Err(script.blocked(
                at,
                "this variable differs between the copies, as it describes the function",
                "Keep both.",
            ));
        }
        if let Some(body) = definition.body().filter(|it| script.is_sent_away(it.span)) {
            return Err(script.blocked(body.span, script::SENT_AWAY, "Keep both."));
        }
        Ok(code![callee, " \"$@\""])
    }

    fn expand(
        &self,
        program: &Program,
        inlining: &Inlining,
    ) -> Result<Option<(Span, Code)>, Refusal> {
        inline::expand(program, inlining).map(Some)
    }

    fn bind(&self, _: &Program, _: FileId, name: &str, _: DeclRef, _: bool, value: Code) -> Code {
        code![name, "=", value]
    }

    fn discard(&self, _: &Program, _: FileId, value: Operand) -> Code {
        code![": ", value.code]
    }

    fn filler(&self) -> Option<&'static str> {
        Some(":")
    }

    fn rechain(
        &self,
        program: &Program,
        file: FileId,
        _: &Node,
        inner: &Node,
        kept: Option<&Node>,
    ) -> Option<(Span, Code)> {
        let script = Script { program, file };
        Some(match kept {
            None => (inner.span, "fi".into()),
            Some(next) if next.form == Form::If => (
                Span::new(inner.span.start, next.span.start),
                Code::default(),
            ),
            Some(block) => {
                let body = script.copy(program.file(file).with_comments(block.span), &[]);
                (
                    inner.span,
                    code!["else", body.nested(script.indent_unit()), "\nfi"],
                )
            }
        })
    }

    fn unchain(&self, program: &Program, file: FileId, inner: &Node) -> Code {
        match inner.span.is_empty() {
            true => ":".into(),
            // An `elif` without its first two letters.
            false => Code::copied(
                program,
                file,
                Span::new(inner.span.start + 2, inner.span.end),
                &[],
            ),
        }
    }

    fn renumber(
        &self,
        program: &Program,
        function: DeclRef,
        calls: &[(FileId, CallId)],
        change: &SignatureChange,
    ) -> Option<Result<Replacements, Refusal>> {
        Some(signatures::renumber(program, function, calls, change))
    }

    fn new_parameter(
        &self,
        _: &Program,
        _: DeclRef,
        parameter: &NewParameter,
    ) -> Result<String, Refusal> {
        Ok(parameter.name.to_owned())
    }
}
