//! Names for a new function, from the functions that its statements fill, from the comment above
//! them, or from what they do.
//!
//! ```text
//! # Normalize the headers, since servers differ.    =>  normalize_headers
//! total = 0; for row in rows: total += row.price    =>  compute_total
//! if limit < 0: raise ValueError(limit)             =>  validate_limit
//! ```
//!
//! A name changes no behaviour, so these are guesses, each with how well such a guess tends to fit.

use std::cmp::Reverse;

use recut_index::facts::{Flags, RefKind};
use recut_index::syntax::{Access, Constant, Form, Fragment, Node, Tree, Variable};
use recut_index::{is_among, is_word_char};
use recut_model::Span;

use crate::extract::{analysed, newcomer, require_free_name};

const VERBS: &str = "add adjust append apply assemble attach build calculate check choose clean \
    clear close collect combine compute configure convert copy count create decode detect determine \
    draw emit encode ensure escape expand extract fetch fill filter find flush format gather \
    generate get handle initialize initialise insert load look make merge normalize normalise notify \
    open parse pick prepare print process read record register remove render replace report reset \
    resolve restore sanitize save scan select send set skip sort split start stop store strip sum \
    trim update validate verify wire wrap write";
const OPENERS: &str = "finally first next now then also lastly we";
const FILLERS: &str = "a an the our its their all any each every some this that these those";
const STOPS: &str = "and as at because before after but by for from if in into is it of on or so \
    them then to unless until using when where which while with without";
const VAGUE: &str = "acc arg ans buf cur data err flag found idx item len node obj ok out res result \
    ret retval self temp tmp val value var";
/// The verbs of calls that say how a result is made.
const MAKERS: &str = "build convert create decode encode fetch filter find format join load make merge \
    normalize open parse pop read render resolve sort split strip trim";
const MOST_WORDS: usize = 4;

/// A name's words, in lower case.
pub type Words = Vec<String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Better than none, where a name is needed.
    Fallback,
    /// It names what the code is about.
    Theme,
    /// It says what the code does.
    Purpose,
    /// It is in the words of the author's comment.
    Comment,
}

#[derive(Clone, PartialEq)]
struct Guess {
    words: Words,
    fit: Fit,
}

pub fn words(name: &str) -> Words {
    let all = recut_architecture::words(name).into_iter();
    all.map(|(_, word)| word.to_lowercase()).collect()
}

pub fn joined(words: &[String], is_snake_case: bool) -> String {
    if is_snake_case {
        return words.join("_");
    }
    let capital = |word: &String| {
        let first = word.chars().take(1).flat_map(char::to_uppercase);
        first.chain(word.chars().skip(1)).collect::<String>()
    };
    let rest = words.iter().skip(1).map(capital);
    words.first().cloned().into_iter().chain(rest).collect()
}

pub fn is_verb(word: &str) -> bool {
    is_among(VERBS, word)
}

/// The best free name for the function that [analysed](crate::fragment) copies become, unless the
/// code suggests none. Where only one file calls it, the name is one that isn't published.
pub fn suggest(copies: &[Fragment]) -> Option<(String, Fit)> {
    let tree = copies[0].tree;
    let mark = tree.program.language(tree.file).descriptor().private_mark;
    let is_marked = !mark.is_empty() && copies.iter().all(|it| it.tree.file == tree.file);
    let name = |guess: &Guess| match is_marked {
        true => format!(
            "{mark}{}",
            joined(&guess.words, tree.semantics.is_snake_case)
        ),
        false => spelled(copies, &guess.words),
    };
    let mut all = guesses(copies);
    all.retain(|it| it.fit > Fit::Fallback);
    all.sort_by_key(|it| Reverse(it.fit));
    let mut names = all.iter().map(|it| (name(it), it.fit));
    names.find(|(name, _)| is_free(copies, name))
}

/// A free name, however little the code suggests.
pub(crate) fn choose(copies: &[Fragment]) -> String {
    let copies: Vec<_> = copies.iter().cloned().map(analysed).collect();
    let tree = copies[0].tree;
    let guessed = guesses(&copies).into_iter().map(|it| it.words);
    let all = guessed.flat_map(|it| [it.clone(), [words("shared"), it].concat()]);
    let numbered = (2..).map(|number| words(&format!("shared steps {number}")));
    let all = all.chain([words("shared steps")]).chain(numbered);
    let is_unique = |name: &str| {
        newcomer(tree, name, true)
            .require_no_namesake(tree.program)
            .is_ok()
    };
    let mut names = all.map(|it| spelled(&copies, &it));
    names
        .find(|it| is_free(&copies, it) && is_unique(it))
        .unwrap_or_default()
}

fn spelled(copies: &[Fragment], words: &[String]) -> String {
    let (tree, files) = (
        copies[0].tree,
        Vec::from_iter(copies.iter().map(|it| it.tree.file)),
    );
    let name = joined(words, tree.semantics.is_snake_case);
    tree.backend.helper_name(tree.program, &files, &name)
}

fn is_free(copies: &[Fragment], name: &str) -> bool {
    copies
        .iter()
        .all(|it| require_free_name(it.tree, name).is_ok())
}

fn guesses(copies: &[Fragment]) -> Vec<Guess> {
    let mut all = by_functions(copies);
    all.extend(copies.iter().find_map(by_comment));
    all.extend(by_code(&copies[0]).map(|mut guess| {
        if !copies[1..]
            .iter()
            .all(|it| by_code(it).as_ref() == Some(&guess))
        {
            guess.fit = Fit::Fallback;
        }
        guess
    }));
    all.extend(by_last_action(&copies[0]));
    let source = |copy: &Fragment| match outputs(copy)[..] {
        [only] if !only.is_input => noun(&inputs(copy).first()?.name),
        _ => None,
    };
    let shared = source(&copies[0]).filter(|it| {
        copies.len() > 1 && copies.iter().all(|copy| source(copy).as_ref() == Some(it))
    });
    all.extend(shared.map(|it| phrase("value of", it, Fit::Theme)));
    all
}

fn phrase(verb: &str, object: Words, fit: Fit) -> Guess {
    let words = [words(verb), object].concat();
    Guess { words, fit }
}

/// The words of a name that says what it holds.
fn noun(name: &str) -> Option<Words> {
    let own = words(name);
    let says = name.trim_matches('_').len() > 2 && !is_among(VAGUE, &own.concat());
    let is_spelled_out = own.concat().contains(['a', 'e', 'i', 'o', 'u', 'y']);
    (says && is_spelled_out && own.len() < MOST_WORDS).then_some(own)
}

/// The variables that would be its parameters, the most used first.
pub fn inputs<'f>(fragment: &'f Fragment) -> Vec<&'f Variable> {
    let mut all: Vec<_> = locals(fragment).filter(|it| it.is_input).collect();
    all.sort_by_key(|it| Reverse(it.uses.len()));
    all
}

/// The variables that would be its results.
pub fn outputs<'f>(fragment: &'f Fragment) -> Vec<&'f Variable> {
    let all = locals(fragment).filter(|it| it.is_changed() && it.is_needed_after);
    all.collect()
}

pub fn locals<'f>(fragment: &'f Fragment) -> impl Iterator<Item = &'f Variable> {
    let tree = fragment.tree;
    let is_own = |it: &&Variable| tree.is_local(it.decl) && !tree.decl(it.decl).is(Flags::RECEIVER);
    fragment.variables.iter().filter(is_own)
}

fn local<'f>(fragment: &'f Fragment, node: &Node) -> Option<&'f Variable> {
    let (decl, _) = fragment.tree.variable(node)?;
    locals(fragment).find(|it| it.decl == decl)
}

/// The name of the function whose whole body it is.
pub fn filled_function<'a>(fragment: &Fragment<'a>) -> Option<&'a str> {
    let body = fragment.function()?.body()?;
    (body.statements().as_ptr_range() == fragment.statements.as_ptr_range()).then_some(())?;
    let decls = fragment.tree.facts().decls.iter();
    let named = decls
        .filter(|it| it.kind.is_function() && !it.name.is_empty() && it.extent.covers(body.span));
    Some(&named.min_by_key(|it| it.extent.len())?.name)
}

/// Copies that fill their functions do what those have in common.
fn by_functions(copies: &[Fragment]) -> Vec<Guess> {
    let names: Option<Vec<_>> = copies
        .iter()
        .map(|it| filled_function(it).map(words))
        .collect();
    let Some(names) = names.filter(|it| it.len() > 1) else {
        return Vec::new();
    };
    let mut common = names[0].clone();
    common.retain(|word| names.iter().all(|name| name.contains(word)));
    match &common[..] {
        [verb, object @ ..] if is_verb(verb) && !object.is_empty() => vec![
            phrase(verb, object.to_vec(), Fit::Purpose),
            phrase("shared", object.to_vec(), Fit::Theme),
        ],
        [_, rest @ ..] if !rest.is_empty() || names.iter().all(|it| *it == common) => {
            vec![phrase("", common, Fit::Fallback)]
        }
        _ => Vec::new(),
    }
}

/// Whether a later statement has a comment of its own after a blank line.
pub fn has_other_topics(tree: &Tree, statements: &[Node]) -> bool {
    statements.iter().skip(1).any(|it| {
        let start = tree.commented(it.span).start;
        start < it.span.start && tree.follows_blank_line(start)
    })
}

/// The comments directly above its first statement.
fn heading(fragment: &Fragment) -> Vec<Span> {
    let (tree, first) = (fragment.tree, fragment.statements[0].span);
    tree.comments(Span::new(tree.commented(first).start, first.start))
}

fn by_comment(fragment: &Fragment) -> Option<Guess> {
    let comments = heading(fragment).into_iter();
    let lines = comments.flat_map(|it| fragment.tree.comment(it).lines());
    let lines = lines.map(|it| it.trim_matches(|c: char| " \t/*#-=".contains(c)));
    let all = lines.flat_map(str::split_whitespace);
    let mut all = all.skip_while(|it| is_among(OPENERS, &it.trim_end_matches(',').to_lowercase()));
    let mut said = Vec::new();
    for written in all.by_ref() {
        let word = written.trim_matches(|c: char| !is_word_char(c));
        let lower = word.to_lowercase();
        if is_among(STOPS, &lower) || word.is_empty() || written.starts_with('(') {
            break;
        }
        word.chars()
            .all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
            .then_some(())?;
        if !is_among(FILLERS, &lower) {
            said.extend(words(word));
        }
        if written.ends_with(['.', ',', ':', ';']) {
            break;
        }
    }
    let is_phrase = (2..=MOST_WORDS).contains(&said.len()) && said[1..] != ["up"];
    let fit = match said
        .first()
        .filter(|it| is_phrase && it.starts_with(char::is_alphabetic))?
    {
        verb if is_verb(verb) && !has_other_topics(fragment.tree, fragment.statements) => {
            Fit::Comment
        }
        _ if all.next().is_none() => Fit::Fallback,
        _ => return None,
    };
    Some(Guess { words: said, fit })
}

fn by_code(fragment: &Fragment) -> Option<Guess> {
    let mut results = outputs(fragment);
    if let [one, other] = results[..]
        && let Some((one, other)) = noun(&one.name).zip(noun(&other.name))
        && one.len() + other.len() < MOST_WORDS
    {
        return Some(phrase(
            "resolve",
            [one, words("and"), other].concat(),
            Fit::Theme,
        ));
    }
    let sure = match results[..] {
        [] => by_effect(fragment),
        [only] if !does_more(fragment, only) => by_result(fragment, only),
        _ => None,
    };
    if sure.is_some() {
        return sure;
    }
    // Where nothing comes out, a variable that is returned or worked on is still the point of it.
    let returned = fragment
        .statements
        .last()
        .filter(|it| it.form == Form::Return);
    let returned = returned.and_then(|it| local(fragment, it.value()?));
    results.extend(returned.filter(|it| it.is_assigned()));
    results.retain(|it| it.name.len() > 1 && !is_among("err ok", &it.name));
    let is_reworked = |it: &&Variable| {
        it.name.len() > 1
            && it
                .uses
                .iter()
                .filter(|(_, access)| access.assigns())
                .count()
                > 1
    };
    let result = results
        .pop()
        .or(fragment.variables.iter().find(is_reworked))?;
    Some(phrase(
        &verb_for(fragment, result),
        words(&result.name),
        Fit::Fallback,
    ))
}

/// What is assigned to a variable.
fn values<'a>(fragment: &Fragment<'a>, variable: &Variable) -> Vec<&'a Node> {
    let assignments = fragment
        .nodes()
        .filter(|it| it.target().is_some_and(|it| is_use(variable, it)));
    assignments.filter_map(Node::value).collect()
}

fn is_use(variable: &Variable, node: &Node) -> bool {
    node.is_name() && variable.uses.iter().any(|(at, _)| *at == node.span)
}

/// A comprehension is a loop too, but no search.
fn has_loop(fragment: &Fragment) -> bool {
    fragment
        .nodes()
        .any(|it| it.is_loop() && it.has(&Form::Block))
}

fn by_result(fragment: &Fragment, result: &Variable) -> Option<Guess> {
    let values = values(fragment, result);
    let is_flag = |it: &&Node| matches!(it.form, Form::Literal(Constant::Boolean(_)));
    if !result.is_input && !values.is_empty() && values.iter().all(is_flag) {
        let equals = Form::Compare {
            less: false,
            equal: true,
            greater: false,
        };
        if result.name == "found" && has_loop(fragment) && fragment.has(&equals) {
            return Some(phrase("contains", vec![], Fit::Purpose));
        }
        let mut own = noun(&result.name)?;
        own.retain(|it| !is_among("is has", it));
        return (!own.is_empty()).then(|| phrase("detect", own, Fit::Purpose));
    }
    if result.is_input
        && let Some(guard) = guard(fragment).filter(|it| *it != words(&result.name))
    {
        return Some(phrase("apply", guard, Fit::Purpose));
    }
    let own = noun(&result.name).filter(|it| !is_among("is has should can", &it[0]))?;
    Some(phrase(&verb_for(fragment, result), own, Fit::Purpose))
}

/// How the statements come by a variable's value.
fn verb_for(fragment: &Fragment, result: &Variable) -> String {
    let (tree, values, loops) = (fragment.tree, values(fragment, result), has_loop(fragment));
    let is_updated = result.has(Access::Update);
    let is_number = fragment.statements[0]
        .own()
        .any(|it| matches!(it.form, Form::Literal(Constant::Number(_))));
    let appends = |it: &&Node| {
        call_verb(tree, it).as_deref() == Some("append")
            && it.children.get(1).is_some_and(|it| is_use(result, it))
    };
    let is_filled = fragment
        .nodes()
        .filter_map(changed)
        .any(|it| is_use(result, it))
        || result.has(Access::Mutate)
        || values.iter().any(appends);
    let writes = result
        .uses
        .iter()
        .filter(|it| it.1 == Access::Write)
        .count();
    let mut verbs = values
        .iter()
        .flat_map(|it| it.own())
        .filter_map(|it| call_verb(tree, it));
    let maker = verbs.find(|it| is_among(MAKERS, it));
    let verb = match &maker {
        Some(verb) if !loops && matches!(fragment.statements, [only] if only.form != Form::If) => {
            verb
        }
        _ if result.is_input && (is_updated || is_filled) => "update",
        _ if is_updated && is_number => "compute",
        _ if is_filled || is_updated => "build",
        _ if loops && fragment.has(&Form::If) => "find",
        _ if writes + usize::from(result.is_input) > 1 => "resolve",
        maker => maker.as_deref().unwrap_or("compute"),
    };
    verb.to_owned()
}

/// A name for the result would hide whatever else it does.
fn does_more(fragment: &Fragment, result: &Variable) -> bool {
    let is_own =
        |it: &Node| local(fragment, it).is_some_and(|it| it.decl == result.decl || !it.is_input);
    let is_assignment = |it: &Node| {
        let inner = it.children.first().filter(|_| it.form == Form::Discard);
        inner.is_some_and(|it| !matches!(it.form, Form::Call | Form::Await))
    };
    let starts_own = |action: &Node| {
        action
            .own()
            .any(|it| it.span.start == action.span.start && is_own(it))
    };
    actions(fragment).any(|it| !is_assignment(it) && !starts_own(it))
}

/// A store with no text only marks that an operator may have an effect.
fn actions<'a>(fragment: &Fragment<'a>) -> impl Iterator<Item = &'a Node> {
    fragment
        .nodes()
        .filter(|it| matches!(it.form, Form::Store | Form::Discard) && !it.span.is_empty())
}

/// The first word of the name that a call calls. Making an instance is `create`.
fn call_verb(tree: &Tree, call: &Node) -> Option<String> {
    let callee = call.callee()?;
    let first = words(tree.last_name(callee)?).into_iter().next()?;
    let is_construction = first == "new" || callee.span.start > call.span.start;
    Some(if is_construction {
        "create".to_owned()
    } else {
        first
    })
}

/// The name that a store, or a method call whose result is dropped, starts from.
pub fn changed(node: &Node) -> Option<&Node> {
    let member = match node.form {
        Form::Store => node,
        Form::Discard => {
            let call = node.children.first().filter(|it| it.form == Form::Call)?;
            call.children.first().filter(|it| it.form == Form::Load)?
        }
        _ => return None,
    };
    let inwards = std::iter::successors(Some(member), |it| it.children.first());
    inwards.last().filter(|it| matches!(it.form, Form::Name(_)))
}

/// What statements that are one `if` ask about, where that is one thing: `if self.deprecated`.
fn guard(fragment: &Fragment) -> Option<Words> {
    let (tree, (last, before)) = (fragment.tree, fragment.statements.split_last()?);
    let is_brief = |it: &Node| tree.line(it.span.start) == tree.line(it.span.end);
    (last.otherwise().is_none() && before.len() <= 1 && before.iter().all(is_brief))
        .then_some(())?;
    let test = last.condition()?;
    let is_present = matches!(test.form, Form::Compare { equal: false, .. })
        || words(&tree.quote(test.span).to_string()).contains(&"not".to_owned());
    let subject = match &test.children[..] {
        [value, null, ..] if null.form == Form::Literal(Constant::Null) && is_present => value,
        [callee, ..] if tree.last_name(callee) == Some("is_some") => callee.children.first()?,
        _ => test,
    };
    let is_path = subject
        .own()
        .all(|it| matches!(it.form, Form::Name(_) | Form::This | Form::Load));
    let own = noun(tree.last_name(subject).filter(|_| is_path)?)?;
    (!is_among("is has should can use include", &own[0])).then_some(own)
}

fn by_effect(fragment: &Fragment) -> Option<Guess> {
    let acts = actions(fragment).next().is_some() || fragment.has(&Form::Function);
    if fragment.has(&Form::Throw) && !acts {
        let tests: Vec<_> = fragment.nodes().filter_map(Node::condition).collect();
        let is_subject = |own: &&Variable| {
            tests
                .iter()
                .all(|test| test.own().any(|it| is_use(own, it)))
        };
        let subject = inputs(fragment)
            .into_iter()
            .find(is_subject)
            .and_then(|it| noun(&it.name));
        return Some(phrase(
            "validate",
            subject.unwrap_or(words("arguments")),
            Fit::Purpose,
        ));
    }
    if let Some(guard) = guard(fragment) {
        return Some(phrase(
            usual_verb(fragment).unwrap_or("handle"),
            guard,
            Fit::Purpose,
        ));
    }
    if let Some(event) = listened_for(fragment) {
        return Some(phrase(
            "add",
            [event, words("handler")].concat(),
            Fit::Purpose,
        ));
    }
    let changes = fragment
        .nodes()
        .filter_map(changed)
        .filter_map(|it| local(fragment, it));
    let changes: Vec<_> = changes.collect();
    let object = changes
        .first()
        .filter(|first| changes.iter().all(|it| it.decl == first.decl))?;
    let verb = match usual_verb(fragment) {
        _ if changes.len() < actions(fragment).count() => return None,
        Some("append" | "add" | "insert") => "fill",
        Some("write" | "print") => return None,
        _ if fragment.has(&Form::Store) => "configure",
        _ => return None,
    };
    Some(phrase(verb, noun(&object.name)?, Fit::Theme))
}

/// The last member that is named in a span.
fn last_member<'a>(tree: &Tree<'a>, span: Span) -> Option<&'a str> {
    let refs = tree.facts().refs.iter();
    let members = refs.filter(|it| matches!(it.kind, RefKind::Member(_)) && span.covers(it.span));
    Some(&members.max_by_key(|it| it.span)?.name)
}

/// The event of `socket.onopen = …` or `x.addEventListener("load", …)`.
fn listened_for(fragment: &Fragment) -> Option<Words> {
    let (tree, [only]) = (fragment.tree, fragment.statements) else {
        return None;
    };
    let handler = only.own().find(|it| it.form == Form::Function)?;
    let member = last_member(
        tree,
        Span::new(only.span.start, handler.span.start.max(only.span.start)),
    )?;
    match only.own().find(|it| it.is_literal()) {
        Some(event) if is_among("addEventListener on once", member) => {
            noun(&tree.quote(event.span).to_string())
        }
        _ => noun(
            member
                .strip_prefix("on")
                .filter(|_| only.has(&Form::Store))?,
        ),
    }
}

/// The verb that most of its calls begin with.
fn usual_verb(fragment: &Fragment) -> Option<&'static str> {
    let all: Vec<_> = fragment
        .nodes()
        .filter_map(|it| call_verb(fragment.tree, it))
        .collect();
    let is_most = |verb: &&str| all.iter().filter(|it| it == verb).count() * 2 > all.len().max(2);
    VERBS.split_whitespace().find(is_most)
}

/// After the last thing that it does, and its first input.
fn by_last_action(fragment: &Fragment) -> Option<Guess> {
    let tree = fragment.tree;
    let returns = fragment
        .statements
        .last()
        .filter(|it| it.form == Form::Return);
    let last = returns
        .or(actions(fragment).last())
        .or(fragment.statements.last())?;
    let Some(call) = last
        .own()
        .find(|it| it.form == Form::Call)
        .filter(|_| last.form != Form::Store)
    else {
        let stored = last_member(tree, last.span).or(tree.name(changed(last)?));
        let stored = stored.filter(|_| last.form == Form::Store)?;
        return Some(phrase("update", words(stored), Fit::Fallback));
    };
    // A command or a macro may be no name that the facts have.
    let mut written = words(&tree.quote(call.span).to_string());
    written.truncate(1);
    let called = tree.last_name(call).map_or(written, words);
    let subject = locals(fragment).find(|it| it.is_input && it.name.len() > 1);
    let mut subject = subject.map_or(Vec::new(), |it| words(&it.name));
    subject.retain(|it| called.len() <= 2 && !called.contains(it));
    (!called.is_empty()).then(|| phrase("", [called, subject].concat(), Fit::Fallback))
}
