//! A function's parameters are the numbers that it reads, so a new signature renumbers them.
//!
//! ```text
//! show() { echo "$1: $2"; }           show() { echo "$2: $1"; }
//! show size 3                   =>    show 3 size
//! ```

use recut_index::facts::CallId;
use recut_index::syntax::{Backend, Form, NewParameter, Node, Replacements, SignatureChange};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span, Status};

use super::script::{Script, has_effect, is_one_argument};
use crate::shell::scoping::declared;
use crate::shell::{Shell, reserved_by};

const BY_HAND: &str = "Change the signature by hand.";

/// For each new position, the old one that it takes. `None` is the new parameter.
struct Layout<'a> {
    slots: Vec<Option<usize>>,
    /// How many old positions the slots account for. Later ones follow in order.
    old_count: usize,
    new: Option<&'a NewParameter<'a>>,
    /// The old positions where the function tells an empty argument from a missing one.
    tested: Vec<usize>,
}

fn invalid(reason: String) -> Refusal {
    Refusal::new(
        Status::InvalidArgs,
        reason,
        "Positions start at 0, which is `$1`.",
    )
}

pub fn renumber<'a>(
    program: &'a Program<'a>,
    function: DeclRef,
    calls: &[(FileId, CallId)],
    change: &SignatureChange,
) -> Result<Replacements, Refusal> {
    let (script, own) = (
        Script {
            program,
            file: function.file,
        },
        program.decl(function),
    );
    let root = Shell.parse(program, function.file);
    let definition = root
        .iter()
        .flat_map(Node::all)
        .find(|it| it.form == Form::Function && it.span == own.extent);
    let body = definition
        .and_then(Node::body)
        .filter(|it| it.form == Form::Block && !it.children.is_empty());
    let body = body.ok_or_else(|| {
        script.blocked(
            own.span,
            "the function's body isn't a plain `{ … }`",
            BY_HAND,
        )
    })?;
    if declared(program, function.file, &own.name, true).len() > 1 {
        return Err(script.blocked(own.span, "the function is defined more than once", BY_HAND));
    }
    let uses = numbered(script, body)?;
    let given = calls
        .iter()
        .map(|&(file, call)| program.facts(file)[call].args.len())
        .max();
    let read = uses
        .iter()
        .map(|(_, position)| position + 1)
        .max()
        .unwrap_or(0);
    let mut layout = Layout::of(change, read, read.max(given.unwrap_or(0)))?;
    layout.tested = uses
        .iter()
        .filter(|(at, _)| script.tests_presence(*at))
        .map(|(_, position)| *position)
        .collect();
    let mut edits = Vec::new();
    for &(at, old) in &uses {
        let used = || {
            script.blocked(
                at,
                format!("the function uses `${}`", old + 1),
                "Remove its uses first.",
            )
        };
        let new = layout.position_of(old).ok_or_else(used)?;
        edits.extend((new != old).then(|| script.respelled(at, &(new + 1).to_string())));
    }
    if let Some(new) = layout.new {
        if new.value.or(new.default).is_none() && !calls.is_empty() {
            return Err(Refusal::new(
                Status::InvalidArgs,
                "existing calls need something to pass",
                "Give a `value` or a `default`.",
            ));
        }
        edits.insert(
            0,
            declaration(script, function, body, new, layout.slots.len())?,
        );
    }
    let mut all: Vec<_> = edits
        .into_iter()
        .map(|(span, code)| (function.file, span, code))
        .collect();
    rewrite_calls(program, &layout, calls, &mut all)?;
    Ok(all)
}

fn rewrite_calls(
    program: &Program,
    layout: &Layout,
    calls: &[(FileId, CallId)],
    all: &mut Replacements,
) -> Result<(), Refusal> {
    let mut calls = calls.to_vec();
    // A call that is another's argument is rewritten first, and travels with that argument.
    calls.sort_by_key(|&(file, call)| program.facts(file)[call].span.len());
    for (file, call) in calls {
        let inner: Vec<_> = all
            .iter()
            .filter(|edit| edit.0 == file)
            .map(|(_, span, code)| (*span, code.clone()))
            .collect();
        if let Some((span, code)) = layout.rewrite(Script { program, file }, call, &inner)? {
            all.retain(|edit| edit.0 != file || !span.covers(edit.1));
            all.push((file, span, code));
        }
    }
    Ok(())
}

/// Each number that the body reads, with its position.
fn numbered(script: Script, body: &Node) -> Result<Vec<(Span, usize)>, Refusal> {
    if let Some(at) = script.changes_arguments(&body.children) {
        return Err(script.blocked(
            at,
            "this command may read or change all the arguments by position",
            BY_HAND,
        ));
    }
    let position = |at: Span| match script.text(at).parse::<usize>() {
        Ok(number @ 1..1_000) => Ok((at, number - 1)),
        _ => Err(script.blocked(
            at,
            "the function reads its arguments as a whole here",
            BY_HAND,
        )),
    };
    script
        .arguments_read(&body.children)
        .into_iter()
        .map(position)
        .collect()
}

fn declaration(
    script: Script,
    function: DeclRef,
    body: &Node,
    new: &NewParameter,
    number: usize,
) -> Result<(Span, Code), Refusal> {
    let (name, extent) = (new.name, script.program.decl(function).extent);
    if let Some(why) = Shell.reject_function_name(name) {
        return Err(Refusal::new(
            Status::InvalidNewName,
            format!("`{name}` can't name a parameter: {why}"),
            "Choose another name.",
        ));
    }
    let is_mentioned = script
        .mentions(name)
        .iter()
        .any(|&(file, at, _)| file == script.file && extent.covers(at));
    let is_special = !name.contains(char::is_lowercase)
        || reserved_by(script.program, function, name).is_some()
        || name.ends_with("_proxy");
    if is_mentioned
        || is_special
        || (script.calls_functions(extent) && script.is_seen_by_functions(name, extent))
    {
        let reason =
            format!("a local `{name}` may hide a variable from the function, or from what it runs");
        return Err(
            Refusal::new(Status::Conflict, reason, "Choose another name.").at(script
                .program
                .place(script.file, extent.start, "the function")),
        );
    }
    if super::tree::reads_status(script.first_command(&body.children[0])) {
        return Err(script.blocked(
            body.span,
            "the function starts by reading its caller's status, which a `local` would reset",
            BY_HAND,
        ));
    }
    let value = match new.default {
        Some(default) if default.starts_with('\'') => format!("${{{number}-{default}}}"),
        Some(default) => format!("\"${{{number}-{default}}}\""),
        None if number > 9 => format!("\"${{{number}}}\""),
        None => format!("\"${number}\""),
    };
    let source = script.program.file(script.file);
    let joint = if source.line(body.span.start) == source.line(extent.start) {
        "; "
    } else {
        "\n"
    };
    Ok((
        Span::at(source.with_comments(body.span).start),
        code!["local ", name, "=", value, joint],
    ))
}

impl<'a> Layout<'a> {
    /// `read` positions are read by the function, and `count` are read or given.
    fn of(change: &'a SignatureChange<'a>, read: usize, count: usize) -> Result<Self, Refusal> {
        let (slots, old_count, new) = match *change {
            SignatureChange::Add(ref new, index) if index.is_none_or(|index| index <= count) => {
                let index = index.unwrap_or(if new.value.is_some() { read } else { count });
                (
                    (0..index).map(Some).chain([None]).collect(),
                    index,
                    Some(new),
                )
            }
            SignatureChange::Remove(index) if index < count => {
                ((0..index).map(Some).collect(), index + 1, None)
            }
            SignatureChange::Reorder(order)
                if (read..=count).contains(&order.len())
                    && (0..order.len()).all(|old| order.contains(&old)) =>
            {
                let moved = order
                    .iter()
                    .enumerate()
                    .rposition(|(new, old)| new != *old)
                    .map_or(0, |last| last + 1);
                (
                    order[..moved].iter().copied().map(Some).collect(),
                    moved,
                    None,
                )
            }
            SignatureChange::Reorder(_) => {
                return Err(invalid(format!(
                    "the order must list each of the {read} positions once"
                )));
            }
            _ => {
                return Err(invalid(format!(
                    "there is no such position among {count} arguments"
                )));
            }
        };
        Ok(Self {
            slots,
            old_count,
            new,
            tested: Vec::new(),
        })
    }

    fn position_of(&self, old: usize) -> Option<usize> {
        match old.checked_sub(self.old_count) {
            Some(past) => Some(self.slots.len() + past),
            None => self.slots.iter().position(|slot| *slot == Some(old)),
        }
    }

    fn rewrite(
        &self,
        script: Script,
        call: CallId,
        inner: &[(Span, Code)],
    ) -> Result<Option<(Span, Code)>, Refusal> {
        let call = &script.program.facts(script.file)[call];
        let refuse = |at, reason: &str| {
            Err(script.blocked(
                at,
                reason,
                "Move the arguments to variables, and quote them, first.",
            ))
        };
        let (moved, rest) = call.args.split_at(self.old_count.min(call.args.len()));
        if let Some(word) = moved
            .iter()
            .find(|it| it.spread || !is_one_argument(script.text(it.span)))
        {
            return refuse(
                word.span,
                "this may be any number of arguments, so their positions aren't known",
            );
        }
        let is_moved = |old: &usize| self.position_of(*old) != Some(*old);
        let words = || {
            (0..moved.len())
                .filter(is_moved)
                .map(|old| script.text(moved[old].span))
        };
        let is_removal = self.slots.len() < self.old_count;
        let changes_variables =
            words().any(|it| has_effect(it) && !super::script::runs_command(it));
        if words().filter(|it| has_effect(it)).count() > usize::from(!is_removal)
            || (changes_variables && moved.len() > 1)
        {
            return refuse(
                call.span,
                "an argument here has an effect, which would be lost or happen in another order",
            );
        }
        let value = self
            .new
            .and_then(|new| new.value.or(new.default.filter(|_| !rest.is_empty())));
        let mut new: Vec<_> = self
            .slots
            .iter()
            .map(|slot| match slot {
                Some(old) => moved.get(*old).map(|it| script.copy(it.span, inner)),
                None => value.map(Code::from),
            })
            .collect();
        new.extend(rest.iter().map(|it| Some(script.copy(it.span, inner))));
        new.truncate(
            new.iter()
                .rposition(Option::is_some)
                .map_or(0, |last| last + 1),
        );
        let mut gaps = new
            .iter()
            .zip(&self.slots)
            .filter(|(word, _)| word.is_none());
        if gaps.any(|(_, slot)| slot.is_some_and(|old| self.tested.contains(&old))) {
            return refuse(
                call.span,
                "an argument that this call leaves out would have to be given, and the function can tell",
            );
        }
        Ok(replace_words(
            script,
            call,
            new.into_iter()
                .map(|word| word.unwrap_or_else(|| "\"\"".into()))
                .collect(),
        ))
    }
}

/// Puts new words in the places of the old, which keeps the lines that they are spread over.
fn replace_words(
    script: Script,
    call: &recut_index::facts::Call,
    new: Vec<Code>,
) -> Option<(Span, Code)> {
    let facts = script.program.facts(script.file);
    let name_end = facts
        .head(call.callee)
        .map_or(call.span.end, |name| facts[name].span.end);
    let name_end = name_end
        + u32::from(
            script.program.file(script.file).text[name_end as usize..].starts_with(['"', '\'']),
        );
    let whole = Span::new(
        name_end,
        call.args.last().map_or(name_end, |last| last.span.end),
    );
    let kept_end = call.args[..new.len().min(call.args.len())]
        .last()
        .map_or(name_end, |last| last.span.end);
    let mut new = new.into_iter();
    let mut replacements: Vec<_> = call
        .args
        .iter()
        .map(|it| it.span)
        .zip(new.by_ref())
        .collect();
    replacements.push((
        Span::new(kept_end, whole.end),
        new.fold(Code::default(), |all, word| code![all, " ", word]),
    ));
    let code = script.copy(whole, &replacements);
    (code.text() != script.copy(whole, &[]).text()).then_some((whole, code))
}
