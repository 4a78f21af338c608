//! How Python is taken apart and written, for the refactorings of statements.

mod annotations;
mod constants;
mod extract;
mod inline;
mod signatures;
mod tree;

use recut_index::facts::{CallId, Flags};
use recut_index::facts::{Kind, ScopeId};
use recut_index::syntax::{
    Backend, Blocks, Extracted, Extraction, Form, Fragment, Inlining, NewParameter, Node, Notation,
    Operand, Replacements, Semantics, SignatureChange, Strategy, Tags, Tree,
};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span};

use super::Python;
use super::notes::is_mangled;
use tree::expressions::{CHOICE, NOT, TUPLE};

/// Whether code has a name such as `__balance`, whose meaning depends on the class around it.
fn has_mangled_name(tree: &Tree, within: Span) -> bool {
    let facts = &tree.source().facts;
    let refs = facts.refs.iter().map(|it| (&it.name, it.span));
    let mut names = refs.chain(facts.decls.iter().map(|it| (&it.name, it.span)));
    names.any(|(name, span)| within.covers(span) && is_mangled(name))
}

/// Whether the end of `path` is in a class's own body, rather than in one of its methods.
fn is_in_class_body(path: &[&Node]) -> bool {
    let mut own = path.iter().rev().take_while(|it| it.form != Form::Function);
    own.any(|it| it.is(Tags::CLASS))
}

impl Backend for Python {
    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        tree::Builder::parse(&program.file(file).text)
    }

    fn semantics(&self, _path: &str) -> Semantics {
        Semantics {
            declares_by_assignment: true,
            infers_generators: true,
            evaluates_defaults_once: true,
            names_arguments: true,
            checks_arity: true,
            fixed_members: &["os.path", "collections.abc", "urllib.parse"],
            reading_functions: &["len", "isinstance"],
            immutable_types: &["int", "float", "bool", "str", "bytes"],
            is_snake_case: true,
            has_truthiness: true,
            tests_contents: true,
            has_else_clauses: true,
            ..Semantics::default()
        }
    }

    fn notation(&self, _: &Program, _: FileId) -> Notation {
        Notation {
            blocks: Blocks::Indented,
            terminator: "",
            assigned: TUPLE,
            truths: ["False", "True"],
            not: ("not ", NOT),
            inverses: &[["is", "is not"], ["in", "not in"]],
            choice: Some(CHOICE),
            absent: Some("None"),
            filler: Some("pass"),
            keyword: Some("="),
            ..Notation::BRACES
        }
    }

    fn reject_function_name(&self, name: &str) -> Option<String> {
        let is_rewritten = || is_mangled(name).then(|| "a class would rewrite its name".to_owned());
        super::reject_name(name).or_else(is_rewritten)
    }

    fn helper_name(&self, program: &Program, files: &[FileId], name: &str) -> String {
        // A module that marks nothing as private has no use for the mark.
        let mut decls = program.facts(files[0]).decls.iter();
        let marks = decls.any(|it| {
            it.kind == Kind::Function && it.scope == ScopeId::FILE && it.name.starts_with('_')
        });
        let is_private = marks && files.iter().all(|file| *file == files[0]);
        format!("{}{name}", if is_private { "_" } else { "" })
    }

    fn is_constant(&self, program: &Program, variable: DeclRef, _: DeclRef) -> bool {
        constants::is_constant(program, variable)
    }

    fn convert(
        &self,
        to: DeclRef,
        value: (&Tree, &Node),
        place: Option<(&Tree, &Node)>,
        operand: Operand,
    ) -> Result<Operand, Refusal> {
        if value.0.decl(to).kind == Kind::Variable && extract::cleans_up(value.0, value.1, to) {
            let reason = "this object cleans up when it is freed, which would be sooner";
            return Err(value.0.blocked(value.1.span, reason));
        }
        let fitted = place.map_or(Some(operand.clone()), |it| {
            inline::fit_into_strings(it, operand)
        });
        fitted.ok_or_else(|| {
            value.0.blocked(
                value.1.span,
                "this can't be written inside the f-string that uses it",
            )
        })
    }

    fn extract(&self, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(extraction)
    }

    fn risk_of_extracting(&self, fragment: &Fragment) -> Option<(Span, &'static str, String)> {
        extract::freed_sooner(fragment)
    }

    fn delegate(&self, tree: &Tree, function: DeclRef, callee: Code) -> Result<Code, Refusal> {
        let own = tree.decl(function);
        let definition = tree.definition(function).unwrap_or(tree.root());
        let (awaits, yields) = (
            definition.is(Tags::ASYNC),
            definition.body().is_some_and(|it| it.has(&Form::Yield)),
        );
        let (mut arguments, mut is_named) = (Vec::new(), false);
        for node in definition.parameters() {
            let mut params = own.params.iter().map(|&id| tree.decl(function.with(id)));
            let param = params.find(|it| node.span.covers(it.span));
            arguments.extend(param.map(|it| match &it.name {
                name if node.is(Tags::KEYWORDS) => format!("**{name}"),
                name if it.is(Flags::REST) => format!("*{name}"),
                name => name.to_string(),
            }));
            let is_rest = param.is_some_and(|it| it.is(Flags::REST));
            if is_named && !is_rest {
                let reason = "this copy must keep its name, and what it is given can't be passed on as it is";
                return Err(tree
                    .blocked(own.span, reason)
                    .next("Merge the statements inside instead."));
            }
            is_named |= is_rest || node.is(Tags::NAMES_FOLLOW);
        }
        let call = callee.called(arguments);
        Ok(match (awaits, yields) {
            (true, true) => {
                return Err(tree.blocked(
                    own.span,
                    "an async generator can't hand its work to another",
                ));
            }
            (true, _) => code!["return await ", call],
            (_, true) => code!["return (yield from ", call, ")"],
            _ => code!["return ", call],
        })
    }

    fn strategy(&self, inlining: &Inlining) -> Result<Strategy, Refusal> {
        inline::limits(inlining).map(Strategy::Shared)
    }

    fn signature(
        &self,
        tree: &Tree,
        function: DeclRef,
        calls: &[(FileId, CallId)],
        change: &SignatureChange,
    ) -> Result<Option<Replacements>, Refusal> {
        signatures::require_safe(tree.program, function, calls, change).map(|()| None)
    }

    fn new_parameter(
        &self,
        _: &Tree,
        _: DeclRef,
        parameter: &NewParameter,
    ) -> Result<String, Refusal> {
        let name = parameter.name;
        Ok(match (parameter.declared_type, parameter.default) {
            (Some(declared), Some(default)) => format!("{name}: {declared} = {default}"),
            (Some(declared), None) => format!("{name}: {declared}"),
            (None, Some(default)) => format!("{name}={default}"),
            (None, None) => name.to_owned(),
        })
    }
}
