//! How TypeScript and JavaScript are taken apart and written, for the refactorings of statements.

mod extract;
mod identity;
mod inline;
mod outcomes;
mod shipping;
mod tree;
mod types;

use oxc_allocator::Allocator;
use recut_index::facts::{Flags, Kind};
use recut_index::linking::Loading;
use recut_index::syntax::{
    Backend, Blocks, Checking, Extracted, Extraction, Form, Fragment, Inlining, Landing,
    NewParameter, Node, Notation, Operand, Semantics, Strategy, Tags, Tree,
};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span, Status};

use super::imports::settings::{self, is_typescript};
use super::{TypeScript, lower, names};
use tree::expressions::{ASSIGNMENT, CONDITIONAL, UNARY};

/// An import that is passed on more often than this is taken to be a cycle.
const MAX_HOPS: usize = 32;

/// Whether an import follows its variable. A CommonJS export can be assigned by any module, and a
/// test may replace a whole module.
fn is_live_binding(program: &Program, import: DeclRef) -> bool {
    let origin = |&it: &DeclRef| {
        let own = program.decl(it);
        let origin = own.same_as.filter(|_| own.kind == Kind::Import)?;
        Some(program.find(it.with(origin)).decls.first()?.0)
    };
    let is_live = |it: DeclRef| {
        let top = program.top_level(it.file);
        let entry = top
            .entry_at(program.decl(it).span)
            .map(|at| top.entries[at].statement);
        let written = entry.map_or("import", |at| at.of(&program.file(it.file).text));
        top.loading == Loading::Live
            && (written.starts_with("import") || written.starts_with("export"))
    };
    let mocks = |&file: &FileId| !program.top_level(file).mocks.is_empty();
    let is_mocked = |it: DeclRef| {
        program
            .files_with(&TypeScript, &program.decl(it).name)
            .iter()
            .any(mocks)
    };
    let mut hops = std::iter::successors(Some(import), origin).take(MAX_HOPS);
    hops.all(|it| is_live(it) && !is_mocked(it))
}

impl Backend for TypeScript {
    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        let (allocator, text) = (Allocator::default(), &program.file(file).text);
        let parsed = lower::parse_with(&allocator, program.path(file), text, true);
        let mut root = parsed
            .diagnostics
            .is_empty()
            .then(|| tree::Builder::parse(&parsed.program))??;
        identity::tag_kept_templates(program, file, &mut root);
        Some(root)
    }

    fn semantics(&self, path: &str) -> Semantics {
        Semantics {
            checking: if is_typescript(path) {
                Checking::Required
            } else {
                Checking::Never
            },
            erases_types: true,
            fixed_members: &["Infinity", "NaN"],
            immutable_types: &["number", "bigint", "boolean", "string"],
            has_truthiness: true,
            checks_returns: true,
            falls_through: true,
            ..Semantics::default()
        }
    }

    fn notation(&self, program: &Program, file: FileId) -> Notation {
        let source = program.file(file);
        let mut semicolons = source.text.match_indices(';').map(|(at, _)| at);
        let ends_statement = |at: usize| {
            let rest = source.text[at + 1..].trim_start_matches([' ', '\t']);
            source.facts.text_at(at as u32).is_none()
                && (rest.is_empty() || rest.starts_with(['\r', '\n', '}', '/']))
        };
        Notation {
            blocks: Blocks::BracketedTest,
            terminator: if semicolons.any(ends_statement) {
                ";"
            } else {
                ""
            },
            indent: "  ",
            declarators: ["const ", "let "],
            assigned: ASSIGNMENT,
            hoists: Some("var "),
            not: ("!", UNARY),
            choice: Some(CONDITIONAL),
            absent: Some("undefined"),
            ..Notation::BRACES
        }
    }

    fn reject_function_name(&self, name: &str) -> Option<String> {
        names::reject_binding(name).map(str::to_owned)
    }

    fn is_constant(&self, program: &Program, variable: DeclRef, seen_as: DeclRef) -> bool {
        program.decl(variable).is(Flags::CONSTANT)
            && (seen_as == variable || is_live_binding(program, seen_as))
    }

    fn ban_on_unused(&self, program: &Program, file: FileId) -> Option<&'static str> {
        let is_on = |it: &&str| {
            settings::option(program, program.path(file), it).as_deref() == Some("true")
        };
        ["noUnusedLocals", "noUnusedParameters"]
            .into_iter()
            .find(is_on)
    }

    fn convert(
        &self,
        to: DeclRef,
        (tree, node): (&Tree, &Node),
        place: Option<(&Tree, &Node)>,
        operand: Operand,
    ) -> Result<Operand, Refusal> {
        if let Some(place) = place.filter(|_| tree.decl(to).kind == Kind::Variable) {
            return inline::in_place_of_variable((tree, node), place, operand);
        }
        inline::require_no_default(to, tree, node).map(|()| operand)
    }

    fn discard(&self, tree: &Tree, value: Operand) -> Code {
        let (print, text) = (tree.printer(), value.code.text());
        let needs_brackets = ["{", "function", "class"]
            .iter()
            .any(|it| text.starts_with(it));
        // Without semicolons, a line that starts with a bracket continues the one above.
        let would_continue = print.notation.terminator.is_empty()
            && (needs_brackets || text.starts_with(['(', '[', '`']));
        let value = if needs_brackets {
            code!["(", value.code, ")"]
        } else {
            value.code
        };
        print.statement(code![if would_continue { ";" } else { "" }, value])
    }

    fn extract(&self, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(extraction)
    }

    fn risk_of_extracting(&self, fragment: &Fragment) -> Option<(Span, &'static str, String)> {
        extract::added_pause(fragment)
    }

    fn delegate(&self, tree: &Tree, function: DeclRef, callee: Code) -> Result<Code, Refusal> {
        let (own, definition) = (
            tree.decl(function),
            tree.definition(function).unwrap_or(tree.root()),
        );
        if definition
            .parameters()
            .iter()
            .any(|it| it.is(Tags::PATTERN))
            || definition
                .all()
                .any(|it| matches!(it.form, Form::This | Form::Tied(_)))
        {
            let reason =
                "this copy must keep its name, and what it is given can't be passed on as it is";
            return Err(tree
                .blocked(definition.span, reason)
                .next("Merge the statements inside instead."));
        } else if shipping::is_shipped(tree, definition) {
            return Err(tree
                .blocked(definition.span, shipping::SHIPPED)
                .next("Keep both."));
        }
        let params = own.params.iter().map(|&id| tree.decl(function.with(id)));
        let arguments =
            params.map(|it| format!("{}{}", if it.is(Flags::REST) { "..." } else { "" }, it.name));
        let call = code![
            if definition.is(Tags::GENERATOR) {
                "yield* "
            } else {
                ""
            },
            callee.called(arguments)
        ];
        Ok(
            match definition.body().is_some_and(|it| it.form == Form::Block) {
                true => tree.printer().statement(code!["return ", call]),
                false => call,
            },
        )
    }

    fn strategy(&self, inlining: &Inlining) -> Result<Strategy, Refusal> {
        match inline::hazard(inlining) {
            Some(reason) => Err(inlining.caller.blocked(inlining.call.span, reason)),
            None => Ok(Strategy::Shared(inline::limits(inlining))),
        }
    }

    fn landing(
        &self,
        inlining: &Inlining,
        fresh: &mut dyn FnMut(&str) -> String,
    ) -> Option<Landing> {
        Some(inline::landing(inlining, fresh))
    }

    fn called_literal(&self, inlining: &Inlining, statements: Code) -> Option<Code> {
        let print = inlining.caller.printer();
        let would_continue = print.notation.terminator.is_empty()
            && inlining.caller.starts_line(inlining.call.span.start);
        (!would_continue).then(|| code!["(() => ", print.braced(statements), ")()"])
    }

    fn gathered(&self, _: &Tree, _: DeclRef, values: Vec<Code>) -> Option<Code> {
        Some(code!["[", Code::join(values, ", "), "]"])
    }

    fn new_parameter(
        &self,
        tree: &Tree,
        function: DeclRef,
        parameter: &NewParameter,
    ) -> Result<String, Refusal> {
        let program = tree.program;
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
