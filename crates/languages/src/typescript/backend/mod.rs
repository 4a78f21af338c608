//! How TypeScript and JavaScript are taken apart and written, for the refactorings of statements.

mod declarations;
mod defined;
mod exits;
mod expressions;
mod extract;
mod forwarding;
mod identity;
mod references;
mod returns;
mod shipping;
mod tree;
mod types;

use oxc_allocator::Allocator;
use recut_index::facts::{Flags, Kind, ScopeKind};
use recut_index::syntax::{
    Backend, Checking, Constant, Extracted, Extraction, Form, Inlining, Landing, NewParameter,
    Node, Operand, Semantics,
};
use recut_index::{Code, DeclRef, FileId, Program, code, word_offsets};
use recut_model::{Refusal, Span, Status};

use super::imports::{settings, strictness};
use super::{TypeScript, lower, names};
use crate::paths;
use declarations::{head, hoisted, is_generator};
use defined::is_defined;
use expressions::{ASSIGNMENT, CONDITIONAL};
use forwarding::forwarding_body;
use tree::Builder;

fn is_typescript(path: &str) -> bool {
    paths::extension(path).contains("ts")
}

/// `;`, unless the file does without.
fn terminator(program: &Program, file: FileId) -> &'static str {
    let text = &program.file(file).text;
    if text.contains("; }") || text.lines().any(|line| line.trim_end().ends_with(';')) {
        ";"
    } else {
        ""
    }
}

impl Backend for TypeScript {
    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        let allocator = Allocator::default();
        let parsed = lower::parse_with(
            &allocator,
            program.path(file),
            &program.file(file).text,
            true,
        );
        parsed
            .diagnostics
            .is_empty()
            .then(|| Builder::parse(&parsed.program))?
    }

    fn semantics(&self, path: &str) -> Semantics {
        Semantics {
            checking: if is_typescript(path) {
                Checking::Required
            } else {
                Checking::Never
            },
            erases_types: true,
            file_bound_words: &[
                "import",
                "require",
                "module",
                "exports",
                "__dirname",
                "__filename",
            ],
            ..Semantics::default()
        }
    }

    fn truth(&self, constant: Constant) -> Option<bool> {
        Some(constant.is_truthy())
    }

    fn is_constant(&self, program: &Program, variable: DeclRef) -> bool {
        let (own, source) = (program.decl(variable), program.file(variable.file));
        let before =
            Span::new(own.extent.start, own.span.start.max(own.extent.start)).of(&source.text);
        own.kind == Kind::Variable
            && before
                .split_whitespace()
                .take(2)
                .any(|word| word == "const")
            && !before.contains("declare")
    }

    fn may_be_rebound(&self, program: &Program, import: DeclRef) -> Option<&'static str> {
        references::may_be_rebound(program, import)
    }

    fn takes_as_reference(
        &self,
        program: &Program,
        file: FileId,
        path: &[&Node],
        value: &str,
    ) -> bool {
        references::takes_as_reference(program, file, path, value)
    }

    fn made_per_place(
        &self,
        program: &Program,
        file: FileId,
        span: Span,
    ) -> Option<(Span, &'static str)> {
        Some((
            identity::kept_template(program, file, span)?,
            "a template's array of strings",
        ))
    }

    fn extract(&self, program: &Program, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(program, extraction)
    }

    fn risk_of_extracting(
        &self,
        _program: &Program,
        fragment: &recut_index::syntax::Fragment,
    ) -> Option<(Span, &'static str, String)> {
        exits::added_pause(fragment)
    }

    fn ban_on_unused(&self, program: &Program, file: FileId) -> Option<&'static str> {
        let is_on = |it: &&str| {
            settings::option(program, program.path(file), it).as_deref() == Some("true")
        };
        ["noUnusedLocals", "noUnusedParameters"]
            .into_iter()
            .find(is_on)
    }

    fn reject_function_name(&self, name: &str) -> Option<String> {
        names::reject_binding(name).map(str::to_owned)
    }

    fn delegate(
        &self,
        program: &Program,
        function: DeclRef,
        definition: &Node,
        callee: Code,
    ) -> Result<Code, Refusal> {
        forwarding_body(program, function, definition, callee)
    }

    fn expand(
        &self,
        program: &Program,
        inlining: &Inlining,
    ) -> Result<Option<(Span, Code)>, Refusal> {
        let (home, definition) = (inlining.function.file, inlining.definition);
        let call = &program.facts(inlining.file)[inlining.call];
        let callee = inlining
            .path
            .last()
            .and_then(|node| node.children.first())
            .map_or(call.span, |callee| callee.span);
        let written = Span::new(call.span.start, (callee.end + 2).min(call.span.end))
            .of(&program.file(inlining.file).text);
        let has_own_this = |node: &Node| {
            node.form == Form::Function
                && node.binds != ASSIGNMENT
                && node.all().any(|inner| inner.form == Form::This)
        };
        let inherits_this = definition.binds == ASSIGNMENT
            && program.scope_kind(inlining.function) != ScopeKind::Members
            && definition.all().any(|node| node.form == Form::This);
        let head = head(program, home, definition);
        let reason = if word_offsets(head, "async").next().is_some()
            || is_generator(program, home, definition)
        {
            "a call of an async function or a generator doesn't run its body as statements do"
        } else if hoisted(program, home)
            .iter()
            .any(|it| definition.span.covers(*it))
        {
            "a `var` in the body would keep its value from one call to the next"
        } else if (definition.body()).is_some_and(|body| {
            strictness::differs(program, (home, body.span), (inlining.file, call.span))
        }) {
            "only one of the body and this call is in strict mode, which changes what the body does"
        } else if call.constructs || written.contains("?.") {
            "this is not a plain call"
        } else if inherits_this
            || definition
                .children
                .iter()
                .flat_map(Node::all)
                .any(has_own_this)
        {
            "`this` in the body isn't the call's receiver"
        } else if identity::may_rename_a_function(program, inlining) {
            "an anonymous function would be named after another variable, and its `.name` is read"
        } else {
            return Ok(None);
        };
        Err(program.blocked(inlining.file, call.span.start, reason, "Keep the function."))
    }

    fn convert(
        &self,
        program: &Program,
        to: DeclRef,
        file: FileId,
        node: &Node,
        value: Operand,
    ) -> Result<Operand, Refusal> {
        let own = program.decl(to);
        let after_name = Span::new(own.span.end, own.extent.end.max(own.span.end))
            .of(&program.file(to.file).text);
        let has_default =
            own.kind == Kind::Parameter && own.is(Flags::OPTIONAL) && !after_name.starts_with('?');
        if has_default && !is_defined(program, file, node) {
            let reason = format!(
                "this argument may be `undefined`, which would give `{}` its default",
                own.name
            );
            return Err(program.unproven(
                file,
                node.span.start,
                &reason,
                "Remove the default first.",
            ));
        }
        Ok(value)
    }

    fn bind(
        &self,
        program: &Program,
        file: FileId,
        name: &str,
        _: DeclRef,
        is_changed: bool,
        value: Code,
    ) -> Code {
        code![
            if is_changed { "let " } else { "const " },
            name,
            " = ",
            value,
            terminator(program, file)
        ]
    }

    fn keep(&self, program: &Program, file: FileId, name: &str, value: Code) -> Option<Code> {
        Some(code![
            "const ",
            name,
            " = ",
            value,
            terminator(program, file)
        ])
    }

    fn choice(
        &self,
        _: &Program,
        _: DeclRef,
        test: Operand,
        then: Operand,
        other: Operand,
    ) -> Option<Operand> {
        (test.binds > CONDITIONAL && then.binds > CONDITIONAL && other.binds >= CONDITIONAL).then(
            || Operand {
                code: code![test.code, " ? ", then.code, " : ", other.code],
                binds: CONDITIONAL,
            },
        )
    }

    fn landing(
        &self,
        program: &Program,
        inlining: &Inlining,
        fresh: &mut dyn FnMut(&str) -> String,
    ) -> Option<Landing> {
        Some(returns::landing(program, inlining, fresh))
    }

    fn with_one_exit(
        &self,
        program: &Program,
        file: FileId,
        body: &Node,
        replacements: &[(Span, Code)],
        target: Option<&str>,
    ) -> Option<Code> {
        returns::with_one_exit(program, file, body, replacements, target)
    }

    fn called_literal(
        &self,
        program: &Program,
        inlining: &Inlining,
        statements: Code,
    ) -> Option<Code> {
        returns::called_literal(program, inlining, statements)
    }

    fn discard(&self, program: &Program, file: FileId, value: Operand) -> Code {
        let text = value.code.text();
        let needs_brackets = ["{", "function", "class"]
            .iter()
            .any(|start| text.starts_with(start));
        let (end, statement) = (
            terminator(program, file),
            if needs_brackets {
                code!["(", value.code, ")"]
            } else {
                value.code
            },
        );
        let would_continue =
            end.is_empty() && (needs_brackets || text.starts_with(['(', '[', '`']));
        code![if would_continue { ";" } else { "" }, statement, end]
    }

    fn absent(&self) -> Option<&'static str> {
        Some("undefined")
    }

    fn hoist(&self, program: &Program, variable: DeclRef) -> Option<Code> {
        let own = program.decl(variable);
        let written = types::annotation_after(program, variable.file, own.span.end);
        let written =
            written.map(|span| code![": ", Code::copied(program, variable.file, span, &[])]);
        Some(code![
            "var ",
            own.name.as_str(),
            written.unwrap_or_default(),
            terminator(program, variable.file)
        ])
    }

    fn new_parameter(
        &self,
        program: &Program,
        function: DeclRef,
        parameter: &NewParameter,
    ) -> Result<String, Refusal> {
        let (name, own) = (parameter.name, program.decl(function));
        let has_body = own.is(lower::HAS_BODY);
        let declared = parameter
            .declared_type
            .filter(|_| is_typescript(program.path(function.file)));
        Ok(match (declared, parameter.default) {
            (Some(declared), Some(default)) if has_body => {
                format!("{name}: {declared} = {default}")
            }
            (Some(declared), Some(_)) => format!("{name}?: {declared}"),
            (Some(declared), None) => format!("{name}: {declared}"),
            (None, Some(default)) if has_body => format!("{name} = {default}"),
            (None, None) if !is_typescript(program.path(function.file)) => name.to_owned(),
            (None, _) => {
                return Err(Refusal::new(
                    Status::InvalidArgs,
                    format!("`{name}` needs a type in TypeScript"),
                    "Give its `type`.",
                ));
            }
        })
    }
}
