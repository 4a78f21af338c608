//! Settles `x.name` where the type of `x` isn't written down, by what else the repository shows.
//!
//! ```text
//! def report(cart):      # Every caller is known and passes a Cart,
//!     cart.total()       # so this is Cart.total.
//! item.unit_price()      # Nothing else, here or installed, has a unit_price.
//! row.total(1, 2, 3)     # Cart.total takes no arguments, so this is something else.
//! ```

use recut_index::facts::{Call, CallId, Flags, Kind, RefKind, ScopeKind};
use recut_index::{Arguments, Census, Class, DeclRef, FileId, Hit, Program, RefRef, Role, Typing};
use recut_model::Provenance;

use crate::uses::Uses;

/// How many functions deep an argument is followed, and how many functions' callers are looked for.
const MAX_ROUNDS: usize = 4;
const MAX_FUNCTIONS: usize = 16;
/// With more untyped places than this, some will stay unknown anyway.
const MAX_PLACES: usize = 100;
/// A name in more files than this is slow to look for, and seldom has only known callers.
const MAX_FILES: usize = 24;

/// Gives the occurrences that it settled, of which the recheck can say nothing.
pub fn settle(program: &Program, census: &mut Census) -> Vec<recut_index::Occurrence> {
    let open = untyped(census);
    if open.is_empty() || program.language(census.target.file).typing() != Typing::Dynamic {
        return Vec::new();
    }
    by_arguments(program, census);
    // A server's word comes first, and the request is run again with it.
    if program
        .answers()
        .failure(program.language(census.target.file).id())
        .is_some()
        || open.iter().all(|&(_, it)| program.was_asked(it))
    {
        by_callers(program, census);
        by_name(program, census);
    }
    let hits = open.iter().map(|&(at, _)| &census.hits[at]);
    hits.filter(|it| !matches!(it.class, Class::Unknown(_)))
        .filter_map(|it| it.occurrence)
        .collect()
}

/// Each with its position among the hits.
fn untyped(census: &Census) -> Vec<(usize, RefRef)> {
    let is_untyped =
        |hit: &Hit| matches!(&hit.class, Class::Unknown(it) if it.kind == "untyped_receiver");
    let hits = census
        .hits
        .iter()
        .enumerate()
        .filter(|(_, hit)| is_untyped(hit));
    hits.filter_map(|(at, hit)| Some((at, hit.occurrence?.reference()?)))
        .collect()
}

fn call_of<'a>(program: &Program<'a>, callee: RefRef) -> Option<&'a Call> {
    Some(&program.facts(callee.file)[program.reference(callee).call?])
}

fn are_plain_methods(program: &Program, family: &[DeclRef]) -> bool {
    let mut own = family.iter().map(|&it| program.decl(it));
    own.all(|it| it.kind == Kind::Method && !it.is(Flags::DECORATED))
}

/// Where a call with the wrong number of arguments is an error, it isn't a call of the target.
fn by_arguments(program: &Program, census: &mut Census) {
    let backend = program.language(census.target.file).backend();
    let checks_arity =
        backend.is_some_and(|it| it.semantics(program.path(census.target.file)).checks_arity);
    // TypeScript checks none on a receiver of type `any`.
    let is_run_time = !program
        .language(census.target.file)
        .is_type_checked(program.path(census.target.file));
    if !checks_arity || !is_run_time || !are_plain_methods(program, &census.family) {
        return;
    }
    let takes = |method: DeclRef, call: &Call| {
        let params = program
            .decl(method)
            .params
            .iter()
            .map(|&it| program.decl(method.with(it)));
        let required = params
            .clone()
            .filter(|it| !it.is(Flags::OPTIONAL | Flags::REST | Flags::RECEIVER));
        // Called on its class, it is given the receiver too.
        let has_room =
            call.args.len() <= params.len() || params.clone().any(|it| it.is(Flags::REST));
        call.args.iter().any(|it| it.spread) || (required.count() <= call.args.len() && has_room)
    };
    for (at, callee) in untyped(census) {
        if call_of(program, callee)
            .is_some_and(|call| !census.family.iter().any(|&it| takes(it, call)))
        {
            census.hits[at].class = Class::Other;
        }
    }
}

fn by_callers(program: &Program, census: &mut Census) {
    // Its questions go to no server.
    let plain = Program::new(program.sources, program.answers());
    let (mut arguments, mut tried) = (Arguments::default(), Vec::new());
    for _ in 0..=MAX_ROUNDS {
        let (open, informed) = (untyped(census), program.with_arguments(arguments.clone()));
        for &(at, reference) in open.iter().filter(|_| open.len() <= MAX_PLACES) {
            let meaning = informed.meaning(reference);
            let own = meaning
                .decls
                .iter()
                .filter(|it| census.family.contains(it))
                .count();
            if meaning.doubt.is_some() || (meaning.decls.is_empty() && !meaning.outside) {
                continue;
            } else if own == 0 {
                census.hits[at].class = Class::Other;
            } else if own == meaning.decls.len() && !meaning.outside {
                census.hits[at].class = Class::Target(Provenance::Resolved);
            }
        }
        let known = arguments.len();
        for function in informed
            .parameters_wanted()
            .into_iter()
            .filter_map(|it| program.owner(it))
        {
            if !tried.contains(&function) && tried.len() < MAX_FUNCTIONS {
                tried.push(function);
                arguments.extend(passed_to(&plain, function).into_iter().flatten());
            }
        }
        if arguments.len() == known {
            return;
        }
    }
}

/// What each parameter is given, if every call of the function is known and gives it.
fn passed_to(program: &Program, function: DeclRef) -> Option<Arguments> {
    let own = program.decl(function);
    let role = program.language(function.file).role(program, function);
    if own.span.is_empty()
        || own.is(Flags::DECORATED)
        || !program.sources.in_repository(function.file)
    {
        return None;
    }
    let language = program.language(function.file);
    let is_common =
        |it: DeclRef| program.files_with(language, &program.decl(it).name).len() > MAX_FILES;
    let is_constructor = (program.linker(function.file))
        .is_some_and(|it| it.conventions().constructors.contains(&own.name.as_str()));
    if is_common(
        program
            .owner(function)
            .filter(|_| is_constructor)
            .unwrap_or(function),
    ) {
        return None;
    }
    let calls = match crate::constructions::of(program, function) {
        Some(it) => it.unknown.is_empty().then_some(it.calls)?,
        None if matches!(role, None | Some(Role::Public)) => Uses::only_calls(program, function)?,
        None => return None,
    };
    let position = |function: DeclRef, param: DeclRef| {
        let own = program.decl(function).params.iter();
        let mut own = own.filter(|&&it| !program.decl(function.with(it)).is(Flags::RECEIVER));
        own.position(|&it| it == param.id)
    };
    let argument = |(file, id): (FileId, CallId), wanted: usize| {
        let call = &program.facts(file)[id];
        let callee = program.eval(file, call.callee);
        let signature = program
            .signatures(callee.values().first()?, file)?
            .into_iter()
            .next()?;
        let goes_there = |at: &usize| {
            let param = program.parameter_for(&signature, call, *at);
            param.is_some_and(|it| {
                position(signature.function, it) == Some(wanted)
                    && !program.decl(it).is(Flags::REST)
            })
        };
        (0..call.args.len())
            .find(goes_there)
            .map(|at| (file, call.args[at].value))
    };
    let given = |&id: &_| {
        let wanted = position(function, function.with(id))?;
        let all: Option<Vec<_>> = calls.iter().map(|&call| argument(call, wanted)).collect();
        Some((function.with(id), all.filter(|it| !it.is_empty())?))
    };
    Some(own.params.iter().filter_map(given).collect())
}

/// A called name that only the target has is the target's. Data has no methods, so no parsed
/// object brings the name along.
fn by_name(program: &Program, census: &mut Census) {
    let (open, family) = (untyped(census), &census.family);
    let is_namesake = |hit: &Hit| match (hit.occurrence.and_then(|it| it.decl()), &hit.class) {
        (Some(decl), _) => !family.contains(&decl) && program.scope_kind(decl) != ScopeKind::Local,
        // A string or a keyword may give an object that member.
        (None, Class::Unknown(it)) => it.kind != "untyped_receiver",
        (None, _) => (hit.occurrence.and_then(|it| it.reference()))
            .is_some_and(|it| matches!(program.reference(it).kind, RefKind::Keyword(_))),
    };
    // A wrapper often has the name of the remote call that it makes.
    let is_forwarded = |it: RefRef| {
        let span = program.reference(it).span;
        family
            .iter()
            .any(|&own| own.file == it.file && program.decl(own).extent.covers(span))
    };
    if open.is_empty()
        || !are_plain_methods(program, family)
        || open
            .iter()
            .any(|&(_, it)| call_of(program, it).is_none() || is_forwarded(it))
        || census.hits.iter().any(is_namesake)
    {
        return;
    }
    let (language, name) = (
        program.language(census.target.file),
        &program.decl(census.target).name,
    );
    if !language.outside_may_declare(program, name) {
        for (at, _) in open {
            census.hits[at].class = Class::Target(Provenance::Resolved);
        }
    }
}
