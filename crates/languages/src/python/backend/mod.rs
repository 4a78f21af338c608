//! How Python is taken apart and written, for the refactorings of statements.

mod annotations;
mod constants;
mod exits;
mod expressions;
mod extract;
mod inline;
mod obstacles;
mod returns;
mod signatures;
mod statements;

use recut_index::facts::{CallId, Flags};
use recut_index::syntax::{
    Backend, Constant, Extracted, Extraction, Form, Inlining, Limits, NewParameter, Node, Operand,
    Replacements, Semantics, SignatureChange,
};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span};

use super::Python;
use super::notes::is_mangled;
use expressions::{CHOICE, OR, TUPLE};
use statements::Builder;

fn text<'s>(program: &Program<'s>, file: FileId, span: Span) -> &'s str {
    span.of(&program.file(file).text)
}

fn indent_unit<'s>(program: &Program<'s>, file: FileId) -> &'s str {
    program.file(file).indent_unit().unwrap_or("    ")
}

fn is_async(program: &Program, file: FileId, definition: &Node) -> bool {
    text(program, file, definition.span).starts_with("async")
}

/// Whether code has a name such as `__balance`, whose meaning depends on the class around it.
fn has_mangled_name(program: &Program, file: FileId, within: Span) -> bool {
    let facts = program.facts(file);
    let refs = facts.refs.iter().map(|it| (&it.name, it.span));
    let mut names = refs.chain(facts.decls.iter().map(|it| (&it.name, it.span)));
    names.any(|(name, span)| within.covers(span) && is_mangled(name))
}

/// Whether the end of `path` is in a class's own body, rather than in one of its methods.
fn is_in_class_body(path: &[&Node]) -> bool {
    let mut own = path
        .iter()
        .rev()
        .take_while(|node| node.form != Form::Function);
    own.any(|node| node.binds == statements::CLASS)
}

fn assignment(name: &str, value: Code) -> Code {
    match ruff_python_parser::parse_module(&format!("_ = {}", value.text())) {
        Ok(_) => code![name, " = ", value],
        Err(_) => code![name, " = (", value, ")"],
    }
}

impl Backend for Python {
    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        Builder::parse(&program.file(file).text)
    }

    fn semantics(&self, _path: &str) -> Semantics {
        Semantics {
            declares_by_assignment: true,
            infers_generators: true,
            evaluates_defaults_once: true,
            checks_arity: true,
            fixed_members: &["os.path", "collections.abc", "urllib.parse"],
            is_snake_case: true,
            ..Semantics::default()
        }
    }

    fn truth(&self, constant: Constant) -> Option<bool> {
        Some(constant.is_truthy())
    }

    fn is_constant(&self, program: &Program, variable: DeclRef) -> bool {
        constants::is_constant(program, variable)
    }

    fn extract(&self, program: &Program, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(program, extraction)
    }

    fn risk_of_extracting(
        &self,
        program: &Program,
        fragment: &recut_index::syntax::Fragment,
    ) -> Option<(Span, &'static str, String)> {
        obstacles::freed_sooner(program, fragment)
    }

    fn reject_function_name(&self, name: &str) -> Option<String> {
        let is_rewritten = || is_mangled(name).then(|| "a class would rewrite its name".to_owned());
        super::reject_name(name).or_else(is_rewritten)
    }

    fn helper_name(&self, program: &Program, files: &[FileId], name: &str) -> String {
        // A module that marks nothing as private has no use for the mark.
        let marks = program.file(files[0]).text.contains("\ndef _");
        let is_private = marks && files.iter().all(|file| *file == files[0]);
        format!("{}{name}", if is_private { "_" } else { "" })
    }

    fn delegate(
        &self,
        program: &Program,
        function: DeclRef,
        definition: &Node,
        callee: Code,
    ) -> Result<Code, Refusal> {
        let file = function.file;
        let params = program.decl(function).params.iter();
        let arguments = params
            .map(|&id| program.decl(function.with(id)))
            .map(|param| {
                let stars = text(
                    program,
                    file,
                    Span::new(param.extent.start, param.span.start),
                );
                format!(
                    "{}{}",
                    if param.is(Flags::REST) {
                        stars.trim()
                    } else {
                        ""
                    },
                    param.name
                )
            });
        let awaits = is_async(program, file, definition);
        let yields = definition
            .children
            .iter()
            .flat_map(Node::own)
            .any(|node| node.form == Form::Yield);
        if signatures::has_keyword_only(program, function) || (awaits && yields) {
            let reason =
                "this copy must keep its name, and what it is given can't be passed on as it is";
            return Err(program.blocked(
                file,
                definition.span.start,
                reason,
                "Merge the statements inside instead.",
            ));
        }
        let call = code![callee, "(", Code::join(arguments, ", "), ")"];
        Ok(match (awaits, yields) {
            (true, _) => code!["return await ", call],
            (_, true) => code!["return (yield from ", call, ")"],
            _ => code!["return ", call],
        })
    }

    fn expand(
        &self,
        program: &Program,
        inlining: &Inlining,
    ) -> Result<Option<(Span, Code)>, Refusal> {
        inline::require_safe(program, inlining).map(|()| None)
    }

    fn convert(
        &self,
        program: &Program,
        to: DeclRef,
        file: FileId,
        node: &Node,
        value: Operand,
    ) -> Result<Operand, Refusal> {
        inline::fit_into_strings(program, to, file, node, value)
    }

    fn limits(&self, program: &Program, inlining: &Inlining) -> Limits {
        inline::limits(program, inlining)
    }

    fn ignores_decorators(&self, program: &Program, function: DeclRef) -> bool {
        let mut decorators =
            super::notes::Notes::of(program, function.file).decorators_of(function.id);
        decorators.all(|it| matches!(it.path.as_str(), "staticmethod" | "typing.final"))
    }

    fn with_one_exit(
        &self,
        program: &Program,
        file: FileId,
        body: &Node,
        replacements: &[(Span, Code)],
        target: Option<&str>,
    ) -> Option<Code> {
        returns::OneExit {
            program,
            file,
            replacements,
            target,
        }
        .body(body)
    }

    fn choice(
        &self,
        _: &Program,
        _: DeclRef,
        test: Operand,
        then: Operand,
        other: Operand,
    ) -> Option<Operand> {
        // A chain of choices reads better as statements.
        [&test, &then, &other]
            .iter()
            .all(|part| part.binds >= OR)
            .then(|| Operand {
                code: code![
                    then.code.clone(),
                    " if ",
                    test.code.clone(),
                    " else ",
                    other.code.clone()
                ],
                binds: CHOICE,
            })
    }

    fn block(&self, program: &Program, file: FileId, statements: Code) -> Option<Code> {
        Some(code![":", statements.nested(indent_unit(program, file))])
    }

    fn keep(&self, _: &Program, _: FileId, name: &str, value: Code) -> Option<Code> {
        Some(assignment(name, value))
    }

    fn bind(&self, _: &Program, _: FileId, name: &str, _: DeclRef, _: bool, value: Code) -> Code {
        assignment(name, value)
    }

    fn discard(&self, _: &Program, _: FileId, value: Operand) -> Code {
        match value.binds < TUPLE {
            true => code!["(", value.code, ")"],
            false => value.code,
        }
    }

    fn absent(&self) -> Option<&'static str> {
        Some("None")
    }

    fn filler(&self) -> Option<&'static str> {
        Some("pass")
    }

    fn rechain(
        &self,
        program: &Program,
        file: FileId,
        outer: &Node,
        inner: &Node,
        kept: Option<&Node>,
    ) -> Option<(Span, Code)> {
        let source = program.file(file);
        let end = source.with_comments(inner.span).end;
        Some(match kept {
            None => (
                Span::new(source.with_comments(outer.children[1].span).end, end),
                Code::default(),
            ),
            Some(next) if next.form == Form::If => (
                Span::new(inner.span.start, next.span.start),
                Code::default(),
            ),
            Some(block) => {
                let body = Code::copied(program, file, source.with_comments(block.span), &[]);
                (
                    Span::new(inner.span.start, end),
                    code!["else:", body.nested(indent_unit(program, file))],
                )
            }
        })
    }

    fn unchain(&self, program: &Program, file: FileId, inner: &Node) -> Code {
        // An `elif` without its first two letters.
        Code::copied(
            program,
            file,
            Span::new(inner.span.start + 2, inner.span.end),
            &[],
        )
    }

    fn renumber(
        &self,
        program: &Program,
        function: DeclRef,
        calls: &[(FileId, CallId)],
        change: &SignatureChange,
    ) -> Option<Result<Replacements, Refusal>> {
        // The common way makes the edits, unless Python has a reason against them.
        signatures::require_safe(program, function, calls, change)
            .err()
            .map(Err)
    }

    fn new_parameter(
        &self,
        _: &Program,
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

    fn keyword(&self, name: &str, value: Code) -> Option<Code> {
        Some(code![name, "=", value])
    }
}
