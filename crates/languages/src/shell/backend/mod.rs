//! How shell scripts are taken apart and written, for the refactorings of statements.

mod extract;
mod inline;
mod locals;
mod script;
mod signatures;
mod tree;

use recut_index::facts::CallId;
use recut_index::syntax::{
    Backend, Blocks, Extracted, Extraction, Inlining, NewParameter, Node, Notation, Operand,
    Replacements, Semantics, SignatureChange, Strategy, Tree,
};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::Refusal;

use super::notes::leading_name;
use super::{BUILTINS, KEYWORDS, Shell, is_among};
use script::Script;

impl Backend for Shell {
    fn semantics(&self, _path: &str) -> Semantics {
        Semantics {
            declares_by_assignment: true,
            has_dynamic_scope: true,

            is_snake_case: true,
            ..Semantics::default()
        }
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

    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        tree::parse(program, file)
    }

    fn notation(&self, _: &Program, _: FileId) -> Notation {
        Notation {
            blocks: Blocks::ClosedBy("fi"),
            terminator: "",
            indent: "  ",
            initialises: "=",
            filler: Some(":"),
            ..Notation::BRACES
        }
    }

    fn is_constant(&self, _: &Program, _: DeclRef, _: DeclRef) -> bool {
        false
    }

    fn convert(
        &self,
        _: DeclRef,
        (tree, value): (&Tree, &Node),
        _: Option<(&Tree, &Node)>,
        _: Operand,
    ) -> Result<Operand, Refusal> {
        Err(tree.blocked(
            value.span,
            "a word is split and quoted differently where it is expanded",
        ))
    }

    fn extract(&self, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(extraction.first().tree.program, extraction)
    }

    fn delegate(&self, tree: &Tree, function: DeclRef, callee: Code) -> Result<Code, Refusal> {
        let (script, whole) = (
            Script {
                program: tree.program,
                file: tree.file,
            },
            tree.decl(function).extent,
        );
        let body = tree.definition(function).and_then(Node::body);
        if let Some(at) = script.frame_variable(whole) {
            let reason = "this variable differs between the copies, as it describes the function";
            return Err(script.blocked(at, reason, "Keep both."));
        } else if let Some(body) = body.filter(|it| script.is_sent_away(it.span)) {
            return Err(script.blocked(body.span, script::SENT_AWAY, "Keep both."));
        }
        Ok(code![callee, " \"$@\""])
    }

    fn strategy(&self, inlining: &Inlining) -> Result<Strategy, Refusal> {
        let (span, code) = inline::expand(inlining.home.program, inlining)?;
        Ok(Strategy::Written(span, code))
    }

    fn signature(
        &self,
        tree: &Tree,
        function: DeclRef,
        calls: &[(FileId, CallId)],
        change: &SignatureChange,
    ) -> Result<Option<Replacements>, Refusal> {
        signatures::renumber(tree.program, function, calls, change).map(Some)
    }

    fn new_parameter(&self, _: &Tree, _: DeclRef, new: &NewParameter) -> Result<String, Refusal> {
        Ok(new.name.to_owned())
    }
}
