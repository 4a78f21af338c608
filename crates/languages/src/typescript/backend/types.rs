//! The types of an extracted function's parameters and result: as declared, or else as the server
//! infers them.

use recut_index::facts::{Expr, Flags, Kind, RefKind};
use recut_index::syntax::{
    Constant, Extraction, Form, Fragment, Node, Tags, Tree, Variable, Varying,
};
use recut_index::{Code, DeclRef, FileId, Program, RefRef, code, is_word_char};
use recut_model::Span;

use super::tree::tags::OPTIONAL;
use crate::exit_protocol::Edits;
use crate::parsed::has_word;

pub fn annotated(name: &str, written: Option<Code>) -> Code {
    code![name, written.map(|it| code![": ", it]).unwrap_or_default()]
}

/// A variable's name, with its type if one is written.
pub fn as_declared(tree: &Tree, variable: &Variable) -> Code {
    annotated(
        &variable.name,
        tree.annotation(variable.decl).map(|it| tree.copy(it, &[])),
    )
}

/// Whether a result type says something of a parameter.
pub fn is_predicate(written: &str) -> bool {
    has_word(written, "is") || has_word(written, "asserts")
}

/// What the server says is the type of the variable at `at`, on one line.
pub fn described(tree: &Tree, at: Span) -> Option<String> {
    let (program, file) = (tree.program, tree.file);
    let name = at.of(&program.file(file).text);
    let (head, written) = program
        .description(file, at.start)?
        .split_once(&format!("{name}: "))?;
    let mut lines = written
        .lines()
        .map(str::trim)
        .take_while(|line| !line.is_empty() && !line.starts_with("```"));
    let mut text = lines.next()?.to_owned();
    while text.matches('{').count() > text.matches('}').count() {
        text = format!("{text} {}", lines.next()?);
    }
    (!head.contains("function")
        && !text.contains("...;")
        && !text.contains("<...>")
        && !text.contains("more ..."))
    .then(|| text.replace("; }", " }"))
}

/// Whether every name in a type that the server wrote can be written in this file.
fn is_nameable(program: &Program, file: FileId, written: &str) -> bool {
    let facts = program.facts(file);
    let is_known = |word: &str| {
        !facts.named(word).is_empty()
            || program.libraries(program.language(file)).is_global(word)
            || program
                .in_prelude(recut_index::Query::implied(word, file))
                .exists()
            || program
                .declarations_of(program.language(file), word)
                .is_empty()
    };
    written
        .split(|c| !is_word_char(c))
        .filter(|word| word.starts_with(char::is_uppercase))
        .all(is_known)
        && !written.contains("this")
}

fn inferred(tree: &Tree, at: Span) -> Option<String> {
    let written = described(tree, at).filter(|it| is_nameable(tree.program, tree.file, it))?;
    Some(if written.parse::<f64>().is_ok() {
        "number".to_owned()
    } else {
        written
    })
}

pub fn of_variable(tree: &Tree, variable: &Variable) -> Option<Code> {
    let (own, facts, declared) = (
        tree.decl(variable.decl),
        &tree.source().facts,
        tree.annotation(variable.decl),
    );
    // A test before the lines may have narrowed a union.
    let is_union = tree.program.type_of_decl(variable.decl).values().len() > 1;
    let is_wide =
        |at: Span| is_union || recut_index::contains_any(tree.text(at), &["|", "unknown", "any"]);
    let copy = |at| tree.copy(at, &[]);
    if let Some(at) = declared.filter(|&it| variable.is_assigned() || !is_wide(it)) {
        return Some(copy(at));
    }
    let is_text =
        matches!(facts[own.value], Expr::Instance(of, _) if facts[of] == Expr::Prelude("String"));
    if is_text && own.kind == Kind::Variable && declared.is_none() && !own.is(Flags::CONSTANT) {
        return Some("string".into());
    }
    let first = variable.uses.first().filter(|_| !variable.is_assigned());
    inferred(tree, first.map_or(own.span, |it| it.0))
        .map(Code::from)
        .or(declared.map(copy))
}

pub fn of_literals(extraction: &Extraction, varying: &Varying) -> Code {
    let name = |(node, fragment): (&&Node, &Fragment)| match node.form {
        Form::Literal(Constant::Boolean(_)) => "boolean".to_owned(),
        Form::Literal(Constant::Number(_)) => "number".to_owned(),
        Form::Literal(Constant::Text { .. }) => "string".to_owned(),
        _ => fragment.tree.text(node.span).to_owned(),
    };
    let names: std::collections::BTreeSet<_> = varying
        .values
        .iter()
        .zip(&extraction.fragments)
        .map(name)
        .collect();
    Code::join(names, " | ")
}

/// `asserts x is T`, where the lines throw unless a variable has the type that later code relies on.
pub fn assertion(fragment: &Fragment) -> Option<Code> {
    let tree = fragment.tree;
    let guards = || {
        fragment
            .statements
            .iter()
            .filter(|it| it.has(&Form::Throw))
            .filter_map(Node::condition)
    };
    let inputs = fragment
        .variables
        .iter()
        .filter(|it| it.is_input && !it.is_assigned());
    let mut tested =
        inputs.filter(|it| guards().any(|test| tree.is_mentioned(&it.name, test.span)));
    tested.find_map(|variable| {
        let later = tree
            .uses(variable.decl)
            .into_iter()
            .map(|it| it.span)
            .filter(|at| at.start >= fragment.span.end)
            .min()?;
        let (before, after) = (
            inferred(tree, variable.uses.first()?.0),
            inferred(tree, later),
        );
        let after = after.filter(|it| before.is_some_and(|before| before != *it))?;
        Some(code!["asserts ", variable.name.as_str(), " is ", after])
    })
}

/// Puts `!` after each read of a member that may be absent, and that a test around the lines has
/// shown to be there. The compiler's knowledge of that doesn't reach into another function.
pub fn non_null_assertions(fragment: &Fragment) -> Edits {
    let (tree, facts) = (fragment.tree, &fragment.tree.source().facts);
    let earlier = fragment
        .around()
        .flat_map(|it| it.statements())
        .filter(|it| it.span.start < fragment.span.start);
    let tested: Vec<_> = earlier
        .filter_map(Node::condition)
        .flat_map(Node::all)
        .map(|it| tree.quote(it.span))
        .collect();
    let may_be_absent = |node: &Node| {
        let member = facts.ref_ids().find(|&id| {
            facts[id].span.end == node.span.end && matches!(facts[id].kind, RefKind::Member(_))
        });
        let decls = member.map(|id| tree.program.find(RefRef::new(tree.file, id)).decls);
        decls.into_iter().flatten().any(|(it, _)| {
            let written = tree.decl(it).extent.of(&tree.program.file(it.file).text);
            tree.decl(it).is(Flags::OPTIONAL)
                || has_word(written, "null")
                || has_word(written, "undefined")
        })
    };
    let is_used = |it: &&Node| {
        matches!(it.form, Form::Load | Form::Store | Form::Call)
            && !it.is(OPTIONAL | Tags::INTERPOLATED)
    };
    let operands = fragment.nodes().filter(is_used).flat_map(|it| &it.children);
    let narrowed = operands.filter(|it| {
        it.form == Form::Load && tested.contains(&tree.quote(it.span)) && may_be_absent(it)
    });
    narrowed
        .map(|it| (Span::at(it.span.end), "!".into()))
        .collect()
}

/// The type parameters around `span` that `mentioned` names, with those that their bounds name.
pub fn parameters_named(
    program: &Program,
    file: FileId,
    span: Span,
    outermost: Span,
    mut mentioned: String,
) -> Vec<DeclRef> {
    let (facts, text) = (program.facts(file), &program.file(file).text);
    let owners = facts
        .decls
        .iter()
        .filter(|decl| decl.extent.covers(span) && outermost.covers(decl.extent));
    let mut all: Vec<DeclRef> = Vec::new();
    for &id in owners.flat_map(|decl| &decl.type_params) {
        all.retain(|outer| facts[outer.id].name != facts[id].name);
        all.push(DeclRef::new(file, id));
    }
    let is_named = |param: &DeclRef, text: &str| {
        recut_index::word_offsets(text, &program.decl(*param).name)
            .next()
            .is_some()
    };
    for _ in 0..all.len() {
        let bounds: Vec<_> = all
            .iter()
            .filter(|param| is_named(param, &mentioned))
            .map(|param| program.decl(*param).extent.of(text))
            .collect();
        mentioned = format!("{mentioned} {}", bounds.join(" "));
    }
    all.into_iter()
        .filter(|param| is_named(param, &mentioned))
        .collect()
}
