//! A name for the function that copies become: from the functions that they fill, from the comment
//! that introduces them, or from what they do.

use recut_index::facts::{Name, TextKind};
use recut_index::syntax::{Form, Fragment, Node};
use recut_model::Span;

use super::naming::last_word;
use crate::extract::{newcomer, require_free_name};

const MAX_WORDS: usize = 4;
const FILLERS: &str = "a an the we now this it its then first";

const VERBS: &str = "build convert create decode encode fetch filter find format join load make merge \
    normalize open parse pop read render resolve sort split strip trim";

type Words = Vec<String>;

/// The words of a name in any case, or of a sentence.
fn words(text: &str) -> Words {
    let (mut all, mut was_lower) = (vec![String::new()], false);
    for letter in text.chars() {
        if !letter.is_alphanumeric() || (letter.is_uppercase() && was_lower) {
            all.push(String::new());
        }
        was_lower = letter.is_lowercase();
        if let Some(word) = all.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    all.retain(|word| !word.is_empty());
    all
}

fn phrase(verb: &str, rest: &str) -> Words {
    words(&format!("{verb} {rest}"))
}

/// The name of the function whose whole body a fragment is.
fn filled<'a>(fragment: &Fragment<'a>) -> Option<&'a str> {
    let body = fragment.function()?.body()?;
    (body.statements().len() == fragment.statements.len()
        && body.statements()[0].span == fragment.statements[0].span)
        .then_some(())?;
    let decls = fragment.tree.source().facts.decls.iter();
    let named = decls.filter(|decl| decl.kind.is_function() && decl.extent.covers(body.span));
    Some(&named.min_by_key(|decl| decl.extent.len())?.name)
}

/// What the names of the functions that the copies fill have in common.
fn from_functions(fragments: &[Fragment]) -> Option<Words> {
    let names: Vec<_> = fragments
        .iter()
        .map(|one| filled(one).map(words))
        .collect::<Option<_>>()?;
    let mut common = names[0].clone();
    common.retain(|word| names.iter().all(|name| name.contains(word)));
    (common.len() > 1 || (!common.is_empty() && names.iter().all(|name| *name == common)))
        .then_some(common)
}

fn from_comment(fragment: &Fragment) -> Option<Words> {
    let (tree, start) = (
        fragment.tree,
        fragment.tree.uncommented(fragment.span).start,
    );
    let above = Span::new(tree.commented(Span::at(start)).start, start);
    let is_comment = tree
        .source()
        .facts
        .text_at(above.start)
        .is_some_and(|text| text.kind == TextKind::Comment);
    let mut all = words(tree.text(above));
    all.retain(|word| !FILLERS.split(' ').any(|filler| filler == word));
    let is_plain = tree
        .text(above)
        .trim()
        .trim_end_matches('.')
        .chars()
        .all(|c| c.is_alphabetic() || " #/".contains(c));
    (is_comment && is_plain && (2..=MAX_WORDS).contains(&all.len())).then_some(all)
}

/// The verb of a call that gives a variable its value, as `parse` is of `rows = csv.parse_all(text)`.
fn verb_for(fragment: &Fragment, result: &str) -> Option<String> {
    let tree = fragment.tree;
    let is_result = |node: &Node| {
        matches!(node.form, Form::Name(access) if access.assigns())
            && tree.text(node.span) == result
    };
    let nodes = fragment.statements.iter().flat_map(Node::own);
    let assignments = nodes.filter(|node| node.children.iter().any(is_result));
    let calls = assignments
        .flat_map(Node::own)
        .filter(|node| node.form == Form::Call);
    let mut verbs = calls.filter_map(|call| {
        words(last_word(tree.text(call.children.first()?.span))?)
            .into_iter()
            .next()
    });
    verbs.find(|verb| VERBS.split_whitespace().any(|known| known == verb))
}

fn from_statements(fragment: &Fragment) -> Option<Words> {
    let tree = fragment.tree;
    let nodes = || fragment.statements.iter().flat_map(Node::own);
    let has = |wanted: fn(&Form) -> bool| nodes().any(|node| wanted(&node.form));
    let is_used_after = |decl| {
        tree.uses(decl)
            .iter()
            .any(|one| one.span.start >= fragment.span.end && one.access.reads())
    };
    let is_result = |node: &&Node| {
        tree.variable(node)
            .is_some_and(|(decl, access)| access.assigns() && is_used_after(decl))
    };
    let returned = fragment
        .statements
        .last()
        .filter(|last| last.form == Form::Return);
    let returned = returned
        .and_then(|last| tree.variable(last.children.first()?))
        .map(|(decl, _)| decl);
    let is_result = |node: &&Node| {
        is_result(node)
            || tree
                .variable(node)
                .is_some_and(|(decl, access)| access.assigns() && Some(decl) == returned)
    };
    let mut results: Vec<&str> = Vec::new();
    for name in nodes().filter(is_result).map(|node| tree.text(node.span)) {
        results.extend(
            (!results.contains(&name) && name.len() > 1 && !matches!(name, "err" | "ok"))
                .then_some(name),
        );
    }
    let repeats = has(|form| matches!(form, Form::Loop { .. }));
    let verb = match repeats {
        true if has(|form| matches!(form, Form::Break(_) | Form::Return)) => "find",
        true if ["append(", ".push(", ".add("]
            .iter()
            .any(|call| tree.text(fragment.span).contains(call)) =>
        {
            "collect"
        }
        false if has(|form| *form == Form::Call) => "get",
        _ => "compute",
    };
    // Where nothing comes out, a variable that is worked on repeatedly is still the point of it.
    let assigned = || {
        nodes()
            .filter(|node| matches!(node.form, Form::Name(access) if access.assigns()))
            .map(|node| tree.text(node.span))
    };
    if results.is_empty() {
        results.extend(
            assigned().find(|name| {
                name.len() > 1 && assigned().filter(|other| other == name).count() > 1
            }),
        );
    }
    if let Some(own) = results.last().and_then(|result| verb_for(fragment, result)) {
        return Some(phrase(&own, results[results.len() - 1]));
    }
    if !results.is_empty() {
        return Some(phrase(
            verb,
            &results[results.len().saturating_sub(2)..].join(" and "),
        ));
    }
    from_last_action(fragment)
}

/// For statements that give nothing back.
fn from_last_action(fragment: &Fragment) -> Option<Words> {
    let tree = fragment.tree;
    let nodes = || fragment.statements.iter().flat_map(Node::own);
    let is_input = |node: &&Node| {
        let is_given = |decl| tree.is_local(decl) && !fragment.span.covers(tree.decl(decl).span);
        tree.variable(node).is_some_and(|(decl, _)| is_given(decl))
            && tree.text(node.span).len() > 1
            && tree.text(node.span) != "self"
    };
    let subject = nodes()
        .find(is_input)
        .map_or("", |node| tree.text(node.span));
    let is_guard = |statement: &Node| {
        statement.form == Form::If && statement.own().any(|node| node.form == Form::Throw)
    };
    if fragment.statements.iter().all(is_guard) {
        return Some(phrase(
            "check",
            if subject.is_empty() { "state" } else { subject },
        ));
    }
    let acts = |node: &&Node| {
        matches!(node.form, Form::Discard | Form::Return | Form::Store) && !node.span.is_empty()
    };
    let last = nodes().filter(acts).last().or(fragment.statements.last())?;
    let Some(call) = last
        .own()
        .find(|node| node.form == Form::Call)
        .filter(|_| last.form != Form::Store)
    else {
        let target = tree.text(last.span).split(['=', '[']).next()?;
        return (last.form == Form::Store)
            .then(|| last_word(target))
            .flatten()
            .map(|member| phrase("update", member));
    };
    let called = words(
        last_word(tree.text(call.children.first()?.span)).or(tree
            .text(call.span)
            .split(['(', ' '])
            .next()
            .and_then(last_word))?,
    );
    let is_said = called.len() > 2 || words(subject).iter().all(|word| called.contains(word));
    Some(if is_said {
        called
    } else {
        [called, words(subject)].concat()
    })
}

fn spelled(fragments: &[Fragment], words: &[String]) -> String {
    let tree = fragments[0].tree;
    let capital = |word: &String| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let name = match tree.semantics.is_snake_case {
        true => words.join("_"),
        false => words[..1]
            .iter()
            .cloned()
            .chain(words[1..].iter().map(capital))
            .collect(),
    };
    let files: Vec<_> = fragments.iter().map(|one| one.tree.file).collect();
    tree.backend.helper_name(tree.program, &files, &name)
}

pub fn for_function(fragments: &[Fragment]) -> Name {
    let first = &fragments[0];
    let ideas = [
        from_functions(fragments),
        fragments.iter().find_map(from_comment),
        from_statements(first),
    ];
    let ideas = ideas
        .into_iter()
        .flatten()
        .chain([phrase("shared", "steps")]);
    let marked = |idea: Words| [idea.clone(), [vec!["shared".to_owned()], idea].concat()];
    let numbered = (2..).map(|number| phrase("shared steps", &number.to_string()));
    let is_free = |name: &String| {
        fragments
            .iter()
            .all(|one| require_free_name(one.tree, name).is_ok())
            && newcomer(fragments[0].tree, name, true)
                .require_no_namesake(fragments[0].tree.program)
                .is_ok()
    };
    let mut names = ideas
        .flat_map(marked)
        .chain(numbered)
        .map(|idea| spelled(fragments, &idea));
    names.find(is_free).unwrap_or_default().into()
}
