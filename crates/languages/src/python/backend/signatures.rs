//! Python's reasons not to change a signature.

use recut_index::facts::{Call, CallId, Decl, Flags, LookupKind, Ref};
use recut_index::syntax::SignatureChange;
use recut_index::{Census, DeclRef, FileId, Program, Query};
use recut_model::Refusal;

use crate::python::names::is_constructor;
use crate::python::notes::{INJECTED, Notes, last_part};
use crate::python::{is_among, library};

/// Decorators that hand on whatever arguments they get.
const TRANSPARENT: &str = "abstractmethod asynccontextmanager cache classmethod contextmanager \
    deprecated final lru_cache no_type_check overload override staticmethod";

fn parameters<'s>(program: &Program<'s>, function: DeclRef) -> Vec<&'s Decl> {
    let all = program
        .decl(function)
        .params
        .iter()
        .map(|&id| program.decl(function.with(id)));
    all.filter(|param| !param.is(Flags::RECEIVER)).collect()
}

fn gathers_keywords(program: &Program, file: FileId, param: &Decl) -> bool {
    param.extent.of(&program.file(file).text).starts_with("**")
}

pub fn require_safe(
    program: &Program,
    function: DeclRef,
    calls: &[(FileId, CallId)],
    change: &SignatureChange,
) -> Result<(), Refusal> {
    let mut family = match is_constructor(&program.decl(function).name) {
        true => program.merged_with(function),
        false => Census::take(program, function, &[]).family,
    };
    family.retain(|&member| program.decl(member).kind.is_function());
    family
        .iter()
        .try_for_each(|&member| require_called_plainly(program, member))?;
    require_same_message(program, function, calls, change)?;
    let params = parameters(program, function);
    let namesakes = |member: &DeclRef| {
        let others = parameters(program, *member);
        others
            .iter()
            .zip(&params)
            .all(|(a, b)| a.name == b.name && a.is(Flags::NAMED) == b.is(Flags::NAMED))
    };
    let agree = family.iter().all(namesakes);
    for &(file, id) in calls {
        let call = &program.facts(file)[id];
        if let Some(reason) = obstacle(program, (function.file, &params), call, change) {
            return Err(program.blocked(
                file,
                call.span.start,
                reason,
                "Write this call's arguments out first.",
            ));
        }
        let has_effects = call
            .args
            .iter()
            .filter(|arg| {
                arg.span
                    .of(&program.file(file).text)
                    .contains(['(', '.', '['])
            })
            .count()
            > 1;
        let stays_positional = call.args.len() >= params.len()
            && call.args.iter().all(|arg| arg.keyword.is_none())
            && !(has_effects && matches!(change, SignatureChange::Reorder(_)));
        if !agree && !stays_positional {
            let reason = "this call may have to name its arguments, and the overrides call their parameters differently";
            return Err(program.blocked(
                file,
                call.span.start,
                reason,
                "Give the parameters the same names first.",
            ));
        }
    }
    Ok(())
}

/// An exception that gives its base no arguments has those of its constructor as its message.
fn require_same_message(
    program: &Program,
    function: DeclRef,
    calls: &[(FileId, CallId)],
    change: &SignatureChange,
) -> Result<(), Refusal> {
    let (facts, own) = (program.facts(function.file), program.decl(function));
    let is_error = |class: &DeclRef| library::descends_from(program, *class, "BaseException");
    let class = program.owner_type(function).filter(is_error);
    let sets_message = |it: &Ref| own.extent.covers(it.span) && it.name == "__init__";
    let prints_itself = |class: DeclRef| {
        let found = program.members_named(class, Query::implied("__str__", class.file));
        found
            .iter()
            .any(|it| program.sources.in_repository(it.file))
    };
    let passes_same =
        calls.is_empty() || matches!(change, SignatureChange::Add(new, _) if new.value.is_none());
    if !is_constructor(&own.name)
        || passes_same
        || class.is_none_or(prints_itself)
        || facts.refs.iter().any(sets_message)
    {
        return Ok(());
    }
    let reason = "the exception's message is all of its arguments, so it would change";
    Err(program.blocked(
        function.file,
        own.span.start,
        reason,
        "Call `super().__init__` with the message first.",
    ))
}

fn require_called_plainly(program: &Program, function: DeclRef) -> Result<(), Refusal> {
    let (own, file) = (program.decl(function), function.file);
    let mut decorators = Notes::of(program, file).decorators_of(function.id);
    let mut lookups = program.facts(file).lookups.iter();
    let (at, reason) = if own.is(INJECTED) {
        (
            own.span,
            "pytest fills this function's parameters by their names",
        )
    } else if let Some(decorator) =
        decorators.find(|it| !is_among(TRANSPARENT, last_part(&it.path)))
    {
        (
            decorator.span,
            "this decorator may call the function with arguments of its own",
        )
    } else if let Some(lookup) = lookups.find(|it| {
        own.body
            .is_some_and(|body| it.kind == LookupKind::Scope(body))
    }) {
        (
            lookup.span,
            "the function reaches its parameters by name here",
        )
    } else {
        return Ok(());
    };
    Err(program.blocked(file, at.start, reason, "Change the signature by hand."))
}

fn obstacle(
    program: &Program,
    (home, params): (FileId, &[&Decl]),
    call: &Call,
    change: &SignatureChange,
) -> Option<&'static str> {
    let keywords = || call.args.iter().filter_map(|arg| arg.keyword.as_deref());
    let spreads = keywords().any(str::is_empty);
    let positional = call.args.len() - keywords().count();
    match *change {
        SignatureChange::Remove(index) => {
            let removed = params.get(index)?;
            if gathers_keywords(program, home, removed) {
                let is_gathered = |keyword: &str| {
                    !params
                        .iter()
                        .any(|it| it.is(Flags::NAMED) && it.name == keyword)
                };
                return keywords()
                    .any(is_gathered)
                    .then_some("this call may pass keywords that only that parameter takes");
            }
            let is_given =
                keywords().any(|keyword| keyword == removed.name) || index + 1 < positional;
            (spreads && !is_given)
                .then_some("the dictionary that this call spreads may hold the parameter")
        }
        SignatureChange::Add(ref new, index) => {
            let gathers = params.iter().any(|it| gathers_keywords(program, home, it));
            if gathers && (spreads || keywords().any(|keyword| keyword == new.name)) {
                return Some(
                    "the new parameter may take a keyword that this call passes on to `**`",
                );
            }
            let is_unnamed = |it: &&Decl| !it.is(Flags::NAMED | Flags::REST);
            let previous = index
                .unwrap_or(params.len())
                .checked_sub(1)
                .filter(|&at| params.get(at).is_some_and(is_unnamed));
            previous.filter(|&at| new.value.is_some() && params[at].is(Flags::OPTIONAL) && positional <= at + 1)
                .map(|_| "the new parameter can't be named, and this call may leave out one before it")
        }
        SignatureChange::Reorder(_) => None,
    }
}
