//! How Rust is taken apart and written, for the refactorings of statements.

mod borrowers;
mod drops;
mod exits;
mod extract;
mod inference;
mod inline;
mod methods;
mod modes;
mod passing;
mod precedence;
mod signature;
mod substitution;
mod tree;
mod types;
mod typing;
mod view;

use std::cell::RefCell;

use recut_index::facts::CallId;
use recut_index::syntax::{
    Backend, Checking, Extracted, Extraction, Inlining, NewParameter, Node, Notation, Operand,
    Replacements, Semantics, SignatureChange, Strategy, Tree,
};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use super::notes::{CONDITIONAL, CONSTANT};
use super::{Rust, is_reserved};
use crate::parsed::{Parsed, enclosing, field, has_child, has_word, is_listed, parts, parts_in};
use crate::syntax;
use crate::tree_builder::BuildTree;
use types::Ty;

fn open<'a>(program: &'a Program<'a>, file: FileId) -> Option<Parsed<'a>> {
    Parsed::open(program, file, view::parse)
}

fn require<'a>(program: &'a Program<'a>, file: FileId) -> Result<Parsed<'a>, Refusal> {
    Parsed::require(program, file, view::parse)
}

fn function_of(node: Syntax) -> Option<Syntax> {
    enclosing(node, &["function_item"])
}

/// The expression that is a block's value.
fn tail(block: Syntax) -> Option<Syntax> {
    let last = parts(block).pop().filter(|_| block.kind() == "block")?;
    match last.kind() {
        "expression_statement" => parts(last).pop().filter(|_| !has_child(last, ";")),
        kind if kind.ends_with("_item")
            || is_listed(
                "let_declaration use_declaration empty_statement label macro_definition",
                kind,
            ) =>
        {
            None
        }
        _ => Some(last),
    }
}

/// Whether an expression's value is the result of the named function that it is in.
fn is_returned(node: Syntax) -> bool {
    let Some(parent) = node.parent() else {
        return false;
    };
    match parent.kind() {
        "function_item" => node.kind() == "block",
        "return_expression" => enclosing(
            parent,
            &["function_item", "closure_expression", "async_block"],
        )
        .is_some_and(|one| one.kind() == "function_item"),
        "block" => tail(parent) == Some(node) && is_returned(parent),
        "expression_statement" => parent
            .parent()
            .is_some_and(|block| tail(block) == Some(node) && is_returned(block)),
        "if_expression" => field(parent, "condition") != Some(node) && is_returned(parent),
        "match_arm" => field(parent, "value") == Some(node) && is_returned(parent),
        "match_expression" => node.kind() == "match_block" && is_returned(parent),
        "else_clause" | "match_block" => is_returned(parent),
        _ => false,
    }
}

fn attributes_of<'a>(at: &Parsed<'a>, item: Syntax) -> Vec<&'a str> {
    let before = std::iter::successors(item.prev_named_sibling(), Syntax::prev_named_sibling);
    let before = before
        .filter(|one| !one.is_extra())
        .take_while(|one| one.kind() == "attribute_item");
    let mut all: Vec<_> = before.map(|one| at.source(one)).collect();
    all.reverse();
    all
}

/// Whether a variable is declared `mut`.
fn is_mutable(at: &Parsed, variable: DeclRef) -> bool {
    let own = at.program.decl(variable);
    let before = at.text[..own.span.start as usize]
        .trim_end()
        .strip_suffix("mut");
    match own.name == "self" {
        true => own.extent.of(at.text).starts_with("mut"),
        false => before.is_some_and(|rest| {
            !rest.ends_with(recut_index::is_word_char) && !rest.trim_end().ends_with("ref")
        }),
    }
}

fn variable_type(at: &Parsed, variable: DeclRef) -> Result<Ty, Refusal> {
    let (known, own) = (typing::of_variable(at, variable), at.program.decl(variable));
    let described = || {
        let hover = at.program.description(at.file, own.span.start)?;
        let name = hover
            .lines()
            .find_map(|line| line.split_once(&format!("{}: ", own.name)))?
            .1
            .trim();
        Some(types::described(at.program, name)).filter(|own| !own.has_holes())
    };
    Some(known)
        .filter(|known| !known.has_holes())
        .or_else(described)
        .ok_or_else(|| {
            let reason = format!("the type of `{}` isn't known", own.name);
            at.program
                .unproven(at.file, own.span.start, &reason, "Declare its type.")
        })
}

impl Backend for Rust {
    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        let parsed = open(program, file)?;
        Some(tree::Builder(&parsed).node(parsed.root()))
    }

    fn semantics(&self, _path: &str) -> Semantics {
        Semantics {
            drops_at_scope_end: true,
            has_block_values: true,
            reading_functions: &["len", "is_empty", "is_some", "is_none", "is_ok", "is_err"],
            checks_arity: true,
            is_snake_case: true,
            checking: Checking::IfInstalled,
            ..Semantics::default()
        }
    }

    fn notation(&self, _: &Program, _: FileId) -> Notation {
        Notation {
            declarators: ["let ", "let mut "],
            not: ("!", precedence::UNARY),
            ..Notation::BRACES
        }
    }

    fn convert(
        &self,
        to: DeclRef,
        value: (&Tree, &Node),
        place: Option<(&Tree, &Node)>,
        operand: Operand,
    ) -> Result<Operand, Refusal> {
        substitution::convert(to, value, place.unwrap_or(value), operand)
    }

    fn is_constant(&self, program: &Program, variable: DeclRef, _: DeclRef) -> bool {
        let own = program.decl(variable);
        let head = Span::new(own.extent.start, own.span.start.max(own.extent.start));
        own.kind == CONSTANT
            && !own.is(CONDITIONAL)
            && has_word(head.of(&program.file(variable.file).text), "const")
    }

    fn ban_on_unused(&self, program: &Program, file: FileId) -> Option<&'static str> {
        const BANS: [&str; 9] = [
            "deny(warnings",
            "deny(unused",
            "deny(dead_code",
            "forbid(unused",
            "forbid(dead_code",
            "warnings = \"deny\"",
            "unused = \"deny\"",
            "dead_code = \"deny\"",
            "unused_variables = \"deny\"",
        ];
        let is_above = |&it: &FileId| {
            let path = program.path(it);
            (path.ends_with(".rs") || path.ends_with("Cargo.toml"))
                && crate::paths::ancestors(program.path(file))
                    .any(|it| it == crate::paths::folder(path))
        };
        let banning = program.sources.containing(None, &BANS);
        banning.iter().any(is_above).then_some("a denied lint")
    }

    fn extract(&self, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(extraction.first().tree.program, extraction)
    }

    fn reject_function_name(&self, name: &str) -> Option<String> {
        let why = match name {
            _ if !syntax::is_identifier(name, &[]) || name == "_" => "it isn't a Rust identifier",
            _ if is_reserved(name) || name == "gen" => "it is a keyword",
            _ => return None,
        };
        Some(why.to_owned())
    }

    fn written_type(
        &self,
        tree: &Tree,
        variable: DeclRef,
        _: Span,
    ) -> Result<Option<String>, Refusal> {
        let (program, home) = (tree.program, require(tree.program, variable.file)?);
        if !home.is_local(variable) {
            return Ok(None);
        }
        // Two modules may each have a type of the same name.
        let own = variable_type(&home, variable)?.imported(&[]);
        let homes = RefCell::new(String::new());
        own.any(&|part| {
            let decl = part
                .named()
                .and_then(|named| named.decl)
                .filter(|&decl| !home.is_local(decl));
            homes
                .borrow_mut()
                .extend(decl.map(|decl| format!(" (of {})", program.path(decl.file))));
            false
        });
        Ok(own
            .spell(&home, program.decl(variable).span)
            .map(|text| text + &homes.borrow()))
    }

    fn delegate(&self, tree: &Tree, function: DeclRef, callee: Code) -> Result<Code, Refusal> {
        let (at, definition) = (
            require(tree.program, tree.file)?,
            tree.definition(function).unwrap_or(tree.root()),
        );
        let item = at.at(definition.span);
        let name = |one| {
            field(one, "pattern")
                .filter(|name| name.kind() == "identifier")
                .map(|name| at.source(name))
        };
        let names: Option<Vec<_>> = parts_in(item, "parameters").into_iter().map(name).collect();
        let is_plain =
            field(item, "type_parameters").is_none() && !has_child(item, "function_modifiers");
        let reason = "this copy must keep its name, and can't pass its work on as it is";
        let names = names.filter(|_| is_plain).ok_or_else(|| {
            at.blocked(
                definition.span,
                reason,
                "Merge the statements inside instead.",
            )
        })?;
        Ok(code![callee, "(", names.join(", "), ")"])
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
        signature::check(tree.program, function, calls, change).map(|()| None)
    }

    fn new_parameter(
        &self,
        tree: &Tree,
        function: DeclRef,
        new: &NewParameter,
    ) -> Result<String, Refusal> {
        signature::new_parameter(tree.program, function, new)
    }
}
