//! How Go is taken apart and written, for the refactorings of statements.

mod constants;
mod conversions;
mod extract;
mod inline;
mod outcomes;
mod returns;
mod signature;
mod tree;
mod types;
mod typing;

use std::cell::RefCell;

use recut_index::facts::{CallId, Flags, Kind};
use recut_index::syntax::{
    Backend, Checking, Extracted, Extraction, Form, Inlining, Landing, NewParameter, Node,
    Notation, Operand, Replacements, Semantics, SignatureChange, Strategy, Tie, Tree,
};
use recut_index::{Code, DeclRef, FileId, Program, code, word_offsets};
use recut_model::{Refusal, Span};

use super::{Go, standard};
use crate::parsed::{Parsed, ancestors, descendants, enclosing, field, is_listed};
use crate::syntax::{self, span};
use crate::tree_builder::BuildTree;

const FUNCTIONS: &[&str] = &["function_declaration", "method_declaration", "func_literal"];

fn parse(text: &str) -> Option<tree_sitter::Tree> {
    syntax::parse(crate::go::grammar(), &format!("{text}\n")).ok()
}

fn open<'a>(program: &'a Program<'a>, file: FileId) -> Option<Parsed<'a>> {
    Parsed::open(program, file, parse)
}

fn require<'a>(program: &'a Program<'a>, file: FileId) -> Result<Parsed<'a>, Refusal> {
    Parsed::require(program, file, parse)
}

fn parsed<'a>(tree: &Tree<'a>) -> Result<Parsed<'a>, Refusal> {
    require(tree.program, tree.file)
}

fn variable_type(at: &Parsed, variable: DeclRef, used_at: Span) -> Result<types::Ty, Refusal> {
    typing::of_variable(at, variable, used_at).ok_or_else(|| {
        let reason = format!(
            "the type of `{}` isn't known",
            at.program.decl(variable).name
        );
        at.program.unproven(
            at.file,
            used_at.start,
            &reason,
            "Declare its type, or install gopls.",
        )
    })
}

/// Whether a variable of the function around `place` has a name that `text` needs.
fn is_hidden(at: &Parsed, place: Span, text: &str) -> bool {
    let Some(function) = ancestors(at.at(place))
        .filter(|one| FUNCTIONS.contains(&one.kind()))
        .last()
    else {
        return false;
    };
    let is_needed =
        |name: &str| word_offsets(text, name).any(|offset| !text[..offset].ends_with('.'));
    at.program.facts(at.file).decls.iter().any(|decl| {
        matches!(decl.kind, Kind::Variable | Kind::Parameter)
            && span(function).covers(decl.span)
            && decl.span.start < place.end
            && !decl.name.is_empty()
            && is_needed(&decl.name)
    })
}

/// Whether Go takes an expression as a statement: a call, but not of a type or of most built-ins.
fn is_statement(text: &str) -> bool {
    let source = format!("var _ = {text}");
    let Some(tree) = parse(&source) else {
        return false;
    };
    let value = descendants(tree.root_node()).find(|one| one.kind() == "expression_list");
    let callee = value.and_then(|list| field(list.named_child(0)?, "function"));
    callee.is_some_and(|callee| {
        let name = span(callee).of(&source);
        !standard::is_predeclared(name) || is_listed("copy recover", name)
    })
}

impl Backend for Go {
    fn parse(&self, program: &Program, file: FileId) -> Option<Node> {
        let parsed = open(program, file)?;
        Some(tree::Builder(&parsed).node(parsed.root()))
    }

    fn semantics(&self, _path: &str) -> Semantics {
        Semantics {
            rejects_unused_variables: true,
            checks_arity: true,
            orders_only_calls: true,
            checks_returns: true,
            spreads_whole_lists: true,
            checking: Checking::IfInstalled,
            ..Semantics::default()
        }
    }

    fn notation(&self, _: &Program, _: FileId) -> Notation {
        Notation {
            terminator: "",
            indent: "\t",
            initialises: " := ",
            not: ("!", tree::UNARY),
            logic: Some([1, 2]),
            ..Notation::BRACES
        }
    }

    fn is_constant(&self, program: &Program, variable: DeclRef, _: DeclRef) -> bool {
        // A constant that each platform declares for itself has no one value.
        let is_per_platform = || {
            program.file(variable.file).text.contains("//go:build")
                || super::names::top_level(program, variable.file, &program.decl(variable).name)
                    .decls
                    .len()
                    > 1
        };
        program.decl(variable).kind == Kind::Other("constant") && !is_per_platform()
    }

    fn extract(&self, extraction: &Extraction) -> Result<Extracted, Refusal> {
        extract::extract(extraction)
    }

    fn reject_function_name(&self, name: &str) -> Option<String> {
        let why = match name {
            _ if !syntax::is_identifier(name, &[]) => "it isn't a Go identifier",
            _ if super::DESCRIPTOR.is_keyword(name) => "it is a keyword",
            "_" | "init" | "main" => "Go gives it a meaning of its own",
            _ if standard::is_predeclared(name) => "it would hide a predeclared name",
            _ => return None,
        };
        Some(why.to_owned())
    }

    fn written_type(
        &self,
        tree: &Tree,
        variable: DeclRef,
        at: Span,
    ) -> Result<Option<String>, Refusal> {
        let (program, home) = (tree.program, require(tree.program, variable.file)?);
        if !home.is_local(variable) {
            return Ok(None);
        }
        let own = variable_type(&home, variable, at)?;
        // One type has several spellings, and two packages may each have a type of the same name.
        let homes = RefCell::new(String::new());
        own.any(&|part| {
            let home = match part {
                types::Ty::Named(decl, _) => Some(program.path(decl.file)),
                types::Ty::Outside(path, _) => Some(path.as_str()),
                _ => None,
            };
            homes
                .borrow_mut()
                .extend(home.map(|home| format!(" (of {home})")));
            false
        });
        let spelled = own.spell(&home).unwrap_or_else(|| format!("{own:?}"));
        let unqualified = spelled
            .split_inclusive('.')
            .map(|part| match part.strip_suffix('.') {
                Some(qualified) => qualified.trim_end_matches(recut_index::is_word_char),
                None => part,
            });
        Ok(Some(unqualified.collect::<String>() + &homes.borrow()))
    }

    fn helper_name(&self, program: &Program, files: &[FileId], name: &str) -> String {
        let is_private = files
            .iter()
            .all(|&file| super::packages::same_package(program, files[0], file));
        let (first, rest) = name.split_at(name.chars().next().map_or(0, char::len_utf8));
        format!(
            "{}{rest}",
            if is_private {
                first.to_owned()
            } else {
                first.to_uppercase()
            }
        )
    }

    fn delegate(&self, tree: &Tree, function: DeclRef, callee: Code) -> Result<Code, Refusal> {
        let (own, definition) = (
            tree.decl(function),
            tree.definition(function).unwrap_or(tree.root()),
        );
        let params = own.params.iter().map(|&id| tree.decl(function.with(id)));
        let is_tied = definition
            .all()
            .any(|it| matches!(it.form, Form::Tied(what) if what != Tie::Deferral));
        if params.clone().any(|it| it.name.is_empty()) || !own.type_params.is_empty() || is_tied {
            let reason = "this copy must keep its name, and can't pass its work on as it is";
            return Err(tree
                .blocked(own.span, reason)
                .next("Merge the statements inside instead."));
        }
        let arguments =
            params.map(|it| format!("{}{}", it.name, if it.is(Flags::REST) { "..." } else { "" }));
        Ok(code![
            definition.annotation.map_or("", |_| "return "),
            callee.called(arguments)
        ])
    }

    fn strategy(&self, inlining: &Inlining) -> Result<Strategy, Refusal> {
        inline::limits(inlining).map(Strategy::Shared)
    }

    fn convert(
        &self,
        to: DeclRef,
        value: (&Tree, &Node),
        place: Option<(&Tree, &Node)>,
        operand: Operand,
    ) -> Result<Operand, Refusal> {
        conversions::convert(to, value, place, operand)
    }

    fn landing(
        &self,
        inlining: &Inlining,
        fresh: &mut dyn FnMut(&str) -> String,
    ) -> Option<Landing> {
        returns::landing(inlining, fresh)
    }

    fn called_literal(&self, inlining: &Inlining, statements: Code) -> Option<Code> {
        returns::called_literal(inlining, statements)
    }

    fn gathered(&self, caller: &Tree, param: DeclRef, values: Vec<Code>) -> Option<Code> {
        let list = conversions::wanted(caller.program, param)?.spell(&parsed(caller).ok()?)?;
        Some(match values.len() {
            0 => code![list, "(nil)"],
            1 | 2 if values.iter().all(Code::is_one_line) => {
                code![list, "{", Code::join(values, ", "), "}"]
            }
            _ => code![
                list,
                "{",
                Code::join(values, ",\n").then(",").nested("\t"),
                "\n}"
            ],
        })
    }

    fn discard(&self, tree: &Tree, value: Operand) -> Code {
        let (program, file, text) = (tree.program, tree.file, value.code.text());
        let head = text
            .split('(')
            .next()
            .unwrap_or_default()
            .rsplit('.')
            .next()
            .unwrap_or_default();
        let may_convert = head.is_empty()
            || program
                .declarations_of(&Go, head)
                .iter()
                .any(|&decl| program.decl(decl).kind.is_type())
            || (!text.contains('.') && !super::names::top_level(program, file, head).exists());
        match is_statement(&text) && !may_convert {
            true => value.code,
            false => code!["_ = ", value.code],
        }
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

    /// In `w, h int`, `w` needs a type of its own once `h` no longer follows it.
    fn parameter(&self, tree: &Tree, parameter: &Node, next: Option<&Node>) -> Code {
        let own = tree.copy(parameter.span, &[]);
        let shared = parsed(tree).ok().and_then(|at| {
            let group = enclosing(
                at.at(parameter.span),
                &["parameter_declaration", "variadic_parameter_declaration"],
            )?;
            let is_parted = span(group).end > parameter.span.end
                && next.is_none_or(|next| !span(group).covers(next.span));
            is_parted.then_some(at.copy(span(field(group, "type")?), &[]))
        });
        shared
            .into_iter()
            .fold(own, |own, shared| code![own, " ", shared])
    }
}
