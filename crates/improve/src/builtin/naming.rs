//! Names for a new function, from the comment above its code or from what the code does. Where
//! neither says, there is no name, and so no change.

use recut_index::is_word_char;
use recut_index::syntax::{Access, Constant, Form, Node};

use super::passage::{Passage, Text, Variable};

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
const LONGEST: usize = 4;
/// The [fit](Name::fit) of a name in the words of a comment.
pub const AUTHORS: u32 = 3;

/// A name's words, in lower case.
pub type Words = Vec<String>;

#[derive(Clone, PartialEq)]
pub struct Name {
    pub words: Words,
    /// How well such a name tends to fit: from 1, a guess at a theme, up to [`AUTHORS`].
    pub fit: u32,
}

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

pub fn words(name: &str) -> Words {
    let all = recut_architecture::words(name).into_iter();
    all.map(|(_, word)| word.to_lowercase()).collect()
}

/// The words of a name that says what it holds.
fn noun(name: &str) -> Option<Words> {
    let own = words(name);
    let says = name.trim_matches('_').len() > 2 && !among(VAGUE, &own.concat());
    let is_spelled_out = own.concat().contains(['a', 'e', 'i', 'o', 'u', 'y']);
    (says && is_spelled_out && own.len() < LONGEST).then_some(own)
}

pub fn is_verb(word: &str) -> bool {
    among(VERBS, word)
}

fn phrase(verb: &str, object: Words, fit: u32) -> Name {
    let words = verb.split(' ').map(str::to_owned).chain(object).collect();
    Name { words, fit }
}

/// Best first.
pub fn for_passage(passage: &Passage) -> Vec<Name> {
    let by_code = match passage.outputs()[..] {
        [] => by_effect(passage),
        [only] => by_result(passage, only),
        [one, other] => (noun(one.1).zip(noun(other.1)))
            .filter(|(one, other)| one.len() + other.len() < LONGEST)
            .map(|(one, other)| phrase("resolve", [one, vec!["and".into()], other].concat(), 1)),
        _ => None,
    };
    by_comment(passage).into_iter().chain(by_code).collect()
}

/// "Normalize the headers, since…" gives `normalize headers`.
fn by_comment(passage: &Passage) -> Option<Name> {
    let lines = passage.comment().lines();
    let lines: Vec<_> = lines
        .map(|it| it.trim_matches(|c: char| " \t/*#-=".contains(c)))
        .collect();
    let sentence = lines.join(" ");
    let mut all = sentence
        .split_whitespace()
        .skip_while(|it| among(OPENERS, it.trim_end_matches(',').to_lowercase().as_str()));
    let verb = all.next()?.to_lowercase();
    let mut object = Vec::new();
    for written in all {
        let word = written.trim_matches(|c: char| !is_word_char(c));
        let lower = word.to_lowercase();
        if among(STOPS, &lower) || word.is_empty() || written.starts_with('(') {
            break;
        }
        if !word
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
        {
            return None;
        }
        if !among(FILLERS, &lower) {
            object.extend(words(word));
        }
        if written.ends_with(['.', ',', ':', ';']) {
            break;
        }
    }
    let is_phrase = among(VERBS, &verb) && (1..LONGEST).contains(&object.len());
    (is_phrase && object != ["up"] && !passage.has_other_topics())
        .then(|| phrase(&verb, object, AUTHORS))
}

fn by_result(passage: &Passage, result: Variable) -> Option<Name> {
    let text = passage.text;
    let is_it = |node: &Node| text.variable(node).is_some_and(|it| it.0 == result);
    let values: Vec<_> = (passage.nodes().filter(|it| it.form == Form::Assign))
        .filter(|it| it.children.get(1).is_some_and(is_it))
        .map(|it| &it.children[0])
        .collect();
    // A name for the result would hide whatever else it does.
    if does_more(passage, result) {
        return None;
    }
    // A comprehension is a loop too, but no search.
    let is_loop = |it: &Node| {
        among(
            "for while do loop",
            text.of(it.span)
                .split(|c| !is_word_char(c))
                .next()
                .unwrap_or_default(),
        )
    };
    let loops = passage.nodes().any(is_loop);
    let is_input = passage.inputs().contains(&result);
    let is_flag = |it: &&Node| matches!(it.form, Form::Literal(Constant::Boolean(_)));
    if !is_input && !values.is_empty() && values.iter().all(is_flag) {
        let equals = |it: &Form| {
            matches!(
                it,
                Form::Compare {
                    less: false,
                    equal: true,
                    greater: false
                }
            )
        };
        if result.1 == "found" && loops && passage.has(equals) {
            return Some(phrase("contains", vec![], 2));
        }
        let mut own = noun(result.1)?;
        own.retain(|it| !among("is has", it));
        return (!own.is_empty()).then(|| phrase("detect", own, 2));
    }
    if is_input && let Some(guard) = guard(passage).filter(|it| *it != words(result.1)) {
        return Some(phrase("apply", guard, 2));
    }
    let count = |wanted| passage.uses().filter(|it| *it == (result, wanted)).count();
    let is_updated = count(Access::Update) > 0;
    let mut opening = passage.statements[0].own();
    let is_number = opening.any(|it| matches!(it.form, Form::Literal(Constant::Number(_))));
    let appends = |it: &&Node| {
        it.form == Form::Call
            && it.children.get(1).is_some_and(is_it)
            && first_word(text, it).as_deref() == Some("append")
    };
    let is_filled = passage.nodes().any(|it| changed(it).is_some_and(is_it))
        || count(Access::Mutate) > 0
        || values.iter().any(appends);
    let maker = match passage.statements {
        [only] if only.form != Form::If => only.own().find(|it| it.form == Form::Call),
        _ => None,
    };
    let maker = maker.and_then(|call| match first_word(text, call) {
        word if word.as_deref() == Some("new") || text.of(call.span).starts_with("new ") => {
            Some("create".to_owned())
        }
        word => word.filter(|it| among("build create make parse", it)),
    });
    let verb = match &maker {
        Some(verb) if !loops => verb,
        _ if is_input && (is_updated || is_filled) => "update",
        _ if is_updated && is_number => "compute",
        _ if is_filled || is_updated => "build",
        _ if loops && passage.has(|it| *it == Form::If) => "find",
        _ if count(Access::Write) + usize::from(is_input) > 1 => "resolve",
        _ => "compute",
    };
    let own = noun(result.1).filter(|it| !among("is has should can", &it[0]))?;
    Some(phrase(verb, own, 2))
}

fn does_more(passage: &Passage, result: Variable) -> bool {
    let text = passage.text;

    let is_own = |it: &Node| {
        text.variable(it)
            .is_some_and(|it| it.0 == result || !passage.inputs().contains(&it.0))
    };
    let mut actions = passage.nodes().filter(|it| is_action(it));
    let is_assignment = |it: &Node| {
        it.form == Form::Discard
            && it
                .children
                .first()
                .is_some_and(|it| !matches!(it.form, Form::Call | Form::Await))
    };
    let starts_own = |action: &Node| {
        action
            .own()
            .any(|it| it.span.start == action.span.start && is_own(it))
    };
    actions.any(|it| !is_assignment(it) && !starts_own(it))
}

/// A store with no text only marks that an operator may have an effect.
fn is_action(node: &Node) -> bool {
    matches!(node.form, Form::Store | Form::Discard) && !node.span.is_empty()
}

/// Of the name that a call calls.
fn first_word(text: &Text, call: &Node) -> Option<String> {
    let callee = text.of(call.children.first()?.span);
    words(callee.rsplit(|c| !is_word_char(c)).next()?)
        .into_iter()
        .next()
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

/// What a passage that is one `if` asks about, where that is one thing: `if self.deprecated`.
fn guard(passage: &Passage) -> Option<Words> {
    let (last, before) = passage.statements.split_last()?;
    let is_brief = |it: &Node| passage.text.code_lines(passage.text.lines(it.span)) <= 1;
    if last.form != Form::If
        || last.children.len() > 2
        || before.len() > 1
        || !before.iter().all(is_brief)
    {
        return None;
    }
    let test = passage.text.of(last.children.first()?.span).trim();
    let absent = [
        "!= nil",
        "!= null",
        "!== null",
        "!== undefined",
        "is not None",
        ".is_some()",
    ];
    let test = absent
        .iter()
        .find_map(|it| test.strip_suffix(it))
        .unwrap_or(test)
        .trim();
    let is_path = test.chars().all(|it| is_word_char(it) || it == '.');
    let own = noun(test.rsplit('.').next().filter(|_| is_path)?)?;
    (!among("is has should can use include", &own[0])).then_some(own)
}

fn by_effect(passage: &Passage) -> Option<Name> {
    let text = passage.text;
    let acts = |it: &Form| matches!(it, Form::Store | Form::Discard | Form::Function);
    if passage.has(|it| *it == Form::Throw) && !passage.has(acts) {
        let tests = passage
            .nodes()
            .filter(|it| it.form == Form::If)
            .filter_map(|it| it.children.first());
        let tests: Vec<_> = tests.collect();
        let is_subject = |own: &Variable| {
            let is_it = |node: &Node| text.variable(node).is_some_and(|it| it.0 == *own);
            tests.iter().all(|test| test.own().any(is_it))
        };
        let subject = passage
            .inputs()
            .into_iter()
            .find(is_subject)
            .and_then(|it| noun(it.1));
        return Some(phrase(
            "validate",
            subject.unwrap_or(vec!["arguments".into()]),
            2,
        ));
    }
    if let Some(guard) = guard(passage) {
        return Some(phrase(verb_of_calls(passage).unwrap_or("handle"), guard, 2));
    }
    if let Some(event) = listened_for(passage) {
        return Some(phrase("add", [event, vec!["handler".into()]].concat(), 2));
    }
    let changes: Vec<_> = passage
        .nodes()
        .filter_map(changed)
        .filter_map(|it| text.variable(it))
        .collect();
    let object = changes
        .first()
        .filter(|first| changes.iter().all(|it| it.0 == first.0))?;
    let actions = passage.nodes().filter(|it| is_action(it));
    let verb = match verb_of_calls(passage) {
        _ if changes.len() < actions.count() => return None,
        Some("append" | "add" | "insert") => "fill",
        Some("write" | "print") => return None,
        _ if passage.has(|it| *it == Form::Store) => "configure",
        _ => return None,
    };
    Some(phrase(verb, noun(object.0.1)?, 1))
}

/// The event of a passage that is `socket.onopen = …` or `x.addEventListener("load", …)`.
fn listened_for(passage: &Passage) -> Option<Words> {
    let [only] = passage.statements else {
        return None;
    };
    let handler = only.own().find(|it| it.form == Form::Function)?;
    let head = passage.text.of(recut_model::Span::new(
        only.span.start,
        handler.span.start.max(only.span.start),
    ));
    let parts: Vec<_> = head
        .split(|c| !is_word_char(c))
        .filter(|it| !it.is_empty())
        .collect();
    match parts[..] {
        [.., "addEventListener" | "on" | "once", event] => noun(event),
        [_, .., member] if head.trim_end().ends_with('=') => noun(member.strip_prefix("on")?),
        _ => None,
    }
}

/// The verb that most of its calls begin with.
fn verb_of_calls(passage: &Passage) -> Option<&'static str> {
    let calls = passage.nodes().filter(|it| it.form == Form::Call);
    let all: Vec<_> = calls
        .filter_map(|it| first_word(passage.text, it))
        .collect();
    let is_most = |verb: &&str| all.iter().filter(|it| it == verb).count() * 2 > all.len().max(2);
    VERBS.split_whitespace().find(is_most)
}

/// A name must fit every copy.
pub fn for_copies(copies: &[Passage]) -> Vec<Name> {
    let each: Vec<_> = copies.iter().map(for_passage).collect();
    let mut all = each[0].clone();
    all.retain(|name| name.fit == AUTHORS || each.iter().all(|own| own.contains(name)));
    all.extend(by_functions(copies));
    let source =
        |copy: &Passage| noun(copy.inputs().first()?.1).filter(|_| copy.outputs().len() == 1);
    if let Some(first) = source(&copies[0])
        && copies.iter().all(|it| source(it).as_ref() == Some(&first))
        && !copies[0].inputs().contains(&copies[0].outputs()[0])
    {
        all.push(phrase("value of", first, 1));
    }
    all
}

/// Copies that fill their functions do what those have in common.
fn by_functions(copies: &[Passage]) -> Vec<Name> {
    let named = |copy: &Passage| {
        let (name, _) = copy.text.function_around(copy.span())?;
        copy.fills_function().then(|| words(name))
    };
    let Some(all) = copies.iter().map(named).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let mut common = all[0].clone();
    common.retain(|word| all.iter().all(|own| own.contains(word)));
    match common.first() {
        Some(verb) if among(VERBS, verb) && common.len() > 1 => vec![
            phrase(verb, common[1..].to_vec(), 2),
            phrase("shared", common[1..].to_vec(), 1),
        ],
        _ => Vec::new(),
    }
}
