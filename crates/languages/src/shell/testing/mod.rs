//! The shell's canary, and how its functions are read for a characterization test.

mod commands;
mod writer;

use recut_index::testing::{Callable, Canary, Parameter, Testing, Type, Value};
use recut_index::{DeclRef, Program};
use recut_model::{Refusal, Span};

use super::Shell;
use super::notes::notes;
use crate::characterize::tokens::{self, code_of, node_at};
use crate::characterize::{constants, existing_calls, locate, parsed, swapped};
use crate::pattern;
use crate::shape::Shape;

impl Testing for Shell {
    fn canary(&self, canary: Canary) -> String {
        match canary.mark {
            Some(mark) => format!(": >{}", writer::word(mark)),
            None => format!("echo {} >&2; exit 1", canary.halves("")),
        }
    }

    fn prologue(&self, _: &str, text: &str) -> Option<usize> {
        Some(pattern!(r"\A#!.*").find(text).map_or(0, |it| it.end()))
    }

    fn callable(&self, program: &Program, target: DeclRef) -> Result<Callable, Refusal> {
        let (target, _) = locate(program, target)?;
        let (code, about) = (parsed(program, target)?, program.decl(target));
        let (commands, reached) = commands::survey(program, target)?;
        let function = node_at(&code, about.extent);
        let parameters = parameters(program, target, function);
        let patterns = reached.iter().flat_map(|&it| case_patterns(program, it));
        Ok(Callable {
            path: program.path(target.file).to_owned(),
            name: about.name.to_string(),
            owner: None,
            first_own: 0,
            constants: patterns.chain(constants(program, &reached)).collect(),
            calls: existing_calls(program, target, &parameters, 0, argument),
            mutations: vec![swaps(function), changed_output(function)],
            writer: Box::new(commands),
            parameters,
        })
    }
}

/// One for each position that the function reads.
fn parameters(program: &Program, target: DeclRef, function: &Shape) -> Vec<Parameter> {
    let source = &program.file(target.file).text;
    let mut reads = notes(program, target.file).arguments.clone();
    reads.retain(|it| function.span.covers(*it));
    let has = |name| reads.iter().any(|it| it.of(source) == name);
    let takes_all = has("@") || has("*");
    let positions = reads.iter().filter_map(|it| it.of(source).parse().ok());
    let count = positions.fold(if takes_all { 2 } else { 0 }, u8::max);
    let counts = pattern!(r"^(\$?\(\(|-(eq|ne|lt|le|gt|ge))$");
    let of = match function.tokens().any(|it| counts.is_match(&it.label)) {
        true => Type::Union(vec![Type::INTEGER, Type::Text]),
        false => Type::Text,
    };
    let parameter = |position: u8| {
        let with_default = format!("{position}:");
        let has_default = |it: &Span| source[it.start as usize..].starts_with(&with_default);
        Parameter {
            is_optional: takes_all || has("#") || reads.iter().any(has_default),
            of: Type::Word(of.clone().into()),
            ..Parameter::default()
        }
    };
    (1..=count).map(parameter).collect()
}

/// A word with nothing to expand.
fn argument(word: &Shape, source: &str) -> Option<Value> {
    let plain = pattern!(r#"^(?:([\w.,:=+@-]+)|"([^"$`]*)"|'([^'$`]*)')$"#);
    tokens::string(plain.captures(word.span.of(source))?.extract::<1>().1[0])
}

fn case_patterns(program: &Program, function: DeclRef) -> Vec<Value> {
    let (code, extent) = (
        code_of(program, function.file),
        program.decl(function).extent,
    );
    let nodes = code.iter().flat_map(|it| tokens::nodes_in(it, extent));
    let arms = nodes.filter(|it| it.label == "case_item");
    let patterns = arms.flat_map(|it| it.children.iter().take_while(|it| it.label != ")"));
    Vec::from_iter(patterns.filter_map(|it| argument(it, &program.file(function.file).text)))
}

fn name_of(command: &Shape) -> Option<&str> {
    let name = (command.children.first()).filter(|it| it.label == "command_name");
    name.map(tokens::last_word)
}

/// Only in tests, arithmetic and exit statuses. Elsewhere the same signs redirect, match files or
/// start options, which is what was ruled out.
fn swaps(function: &Shape) -> Vec<(Span, String)> {
    let computes = |node: &&Shape| {
        node.label.ends_with("ary_expression")
            || node.label == "arithmetic_expansion"
            || matches!(name_of(node), Some("test" | "return" | "exit"))
    };
    let is_safe = |it: &&Shape| pattern!(r"^(\d+|-[a-z]+|[!=<>]=|[-+*<>])$").is_match(&it.label);
    let parts = function.all().filter(computes).flat_map(|it| &it.children);
    let tests = [("-eq", "-ne"), ("-lt", "-le"), ("-gt", "-ge"), ("-z", "-n")];
    let swap = |it: &Shape| swapped(&it.label, it.span, &tests);
    parts.filter(is_safe).filter_map(swap).collect()
}

/// A letter before the first word that is printed.
fn changed_output(function: &Shape) -> Vec<(Span, String)> {
    let prints = |it: &&Shape| matches!(name_of(it), Some("echo" | "printf"));
    let first_word = |command: &Shape| {
        let mut words = tokens::operands(command).into_iter().skip(1);
        let word = words.find(|it| !it.label.starts_with('-'))?;
        Some((Span::at(word.span.start), "X".to_owned()))
    };
    Vec::from_iter(function.all().filter(prints).filter_map(first_word))
}
