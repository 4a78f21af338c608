//! What calls return, and what they expect of the closures that they are given.

use recut_index::facts::{Call, Expr, ExprId, Flags, Kind, RefKind};
use recut_index::{Bindings, DeclRef, FileId, OutsideKind, Program, Type, Value};

use super::notes::{PATH, listed};
use super::types::{self, Inference, MAX_DEPTH, only};
use super::{standard, traits};

/// Standard methods whose result has whatever type the caller wants.
const CHOSEN_BY_CALLER: &str = "into try_into parse collect sum product unzip partition as_ref as_mut \
    borrow borrow_mut cast downcast downcast_ref downcast_mut try_collect";

/// Methods of containers and iterators that give back only what the receiver holds.
const KEEPING: &str = "iter iter_mut into_iter unwrap expect first last next rev skip take \
    enumerate peekable peek cloned copied as_deref as_slice filter find flatten values keys";
/// Those whose closures are given only what the receiver holds.
const VISITING: &str = "map filter filter_map flat_map find find_map for_each any all position \
    and_then map_or is_some_and is_none_or take_while skip_while retain sort_by_key";

fn function_of(program: &Program, callee: &Value) -> Option<(DeclRef, Bindings, bool)> {
    match callee {
        Value::Function {
            decl,
            bindings,
            unbound,
        } => Some((*decl, bindings.clone(), *unbound)),
        Value::Type(decl) if program.decl(*decl).kind == Kind::Class => {
            Some((*decl, Bindings::default(), true))
        }
        _ => None,
    }
}

/// The type parameters that a function's signature may use: its own, then its owner's and `Self`.
pub fn parameters_around(program: &Program, decl: DeclRef) -> Vec<DeclRef> {
    let is_closure = program.decl(decl).name.is_empty();
    let owners = std::iter::successors(Some(decl).filter(|_| !is_closure), |&inner| {
        program.owner(inner).filter(|&owner| {
            program.decl(owner).kind.is_type() || program.decl(owner).kind == Kind::EnumMember
        })
    });
    let each = owners.flat_map(|owner| {
        let own = program.decl(owner);
        own.type_params
            .iter()
            .map(move |&id| owner.with(id))
            .chain((own.kind == Kind::Interface).then_some(owner))
    });
    each.collect()
}

/// A call's parameters, and what its arguments before `limit`, and all but closures, tell.
fn infer(
    program: &Program,
    callee: &Value,
    file: FileId,
    call: &Call,
    limit: usize,
) -> Option<(DeclRef, Vec<Type>, Bindings)> {
    let (function, known, unbound) = function_of(program, callee)?;
    let own = program.decl(function);
    let mut inference = Inference::new(program, parameters_around(program, function));
    for (param, value) in known.iter() {
        inference.learn(*param, value);
    }
    let generic = if own.kind == Kind::EnumMember {
        program.owner(function)?
    } else {
        function
    };
    for (&param, &given) in program
        .decl(generic)
        .type_params
        .iter()
        .zip(&call.type_args)
    {
        inference.learn(generic.with(param), &program.eval(file, given));
    }
    let params = own.params.iter().map(|&id| program.decl(function.with(id)));
    let params = params.filter(|param| unbound || !param.is(Flags::RECEIVER));
    let declared: Vec<_> = params
        .map(|param| program.eval(function.file, param.value))
        .collect();
    for closures in [false, true] {
        for (position, (argument, declared)) in call.args.iter().zip(&declared).enumerate() {
            let is_open = || {
                inference
                    .bindings()
                    .iter()
                    .any(|(_, known)| types::has_holes(program, known))
            };
            if argument.contextual == closures && (!closures || position < limit) && is_open() {
                inference.infer(declared, &program.eval(file, argument.value));
            }
        }
        inference.follow_bounds();
    }
    Some((function, declared, inference.bindings()))
}

/// What a method call tells of the parameters of the `impl` that the method is in.
pub fn bindings(program: &Program, callee: &Value, file: FileId, call: &Call) -> Option<Bindings> {
    infer(program, callee, file, call, 0).map(|(.., bindings)| bindings)
}

pub fn result(program: &Program, file: FileId, call: &Call) -> Type {
    let callee = program.eval(file, call.callee);
    let each =
        callee.values().iter().map(
            |callee| match infer(program, callee, file, call, usize::MAX) {
                Some((function, _, bindings)) => types::substitute(
                    program,
                    &program.eval(function.file, program.decl(function).value),
                    &bindings,
                ),
                None if *callee == Value::Unknown => {
                    unlisted(program, file, call).unwrap_or_else(Type::unknown)
                }
                None => output(program, callee),
            },
        );
    let all: Vec<_> = each.collect();
    match &all[..] {
        [] => Type::unknown(),
        _ => all.into_iter().collect(),
    }
}

/// A standard method that is given nothing of the repository's can't return anything of it.
fn unlisted(program: &Program, file: FileId, call: &Call) -> Option<Type> {
    let facts = program.facts(file);
    let Expr::Ref(id) = facts[call.callee] else {
        return None;
    };
    let RefKind::Member(receiver) = facts[id].kind else {
        return None;
    };
    let found = program.find(recut_index::RefRef::new(file, id));
    let receiver = program.eval(file, receiver);
    if let Some(part) = only(&receiver)
        .and_then(standard::part_of)
        .filter(|_| listed(KEEPING, &facts[id].name) && !facts[id].space.contains(PATH))
    {
        return Some(part);
    }
    let is_generic_path =
        facts[id].space.contains(PATH) && !matches!(only(&receiver), Some(Value::Instance(..)));
    let mut arguments = call
        .args
        .iter()
        .map(|argument| argument.value)
        .chain(call.type_args.iter().copied());
    let is_closed = found.outside
        && found.doubt.is_none()
        && !is_generic_path
        && standard::has_member(&facts[id].name, false)
        && (!listed(CHOSEN_BY_CALLER, &facts[id].name) || !call.type_args.is_empty())
        && is_standard(program, &receiver)
        && arguments.all(|argument| is_standard(program, &program.eval(file, argument)));
    is_closed.then(standard::opaque)
}

fn is_standard(program: &Program, of: &Type) -> bool {
    of.values().iter().all(|value| match value {
        Value::Outside(outside) => {
            outside.kind == OutsideKind::Instance && standard::is_standard(outside)
        }
        Value::Instance(decl, _)
            if program.sources.in_repository(decl.file)
                || program.decl(*decl).kind == Kind::Interface =>
        {
            false
        }
        Value::Instance(..) | Value::Tuple(_) => {
            types::inner(value).all(|part| is_standard(program, part))
        }
        _ => false,
    })
}

/// The arguments of `Fn` for something that can be called: a tuple of inputs, and the output.
fn signature(program: &Program, callable: &Value) -> Option<Vec<Type>> {
    let (function, mut step) = (standard::decl(program, "Fn")?, callable.clone());
    for _ in 0..MAX_DEPTH {
        if let Some(bindings) = traits::as_trait(program, &step, function) {
            return Some(program.type_args(function, &bindings));
        }
        step = only(&traits::target(program, &step)?)?.clone();
    }
    None
}

/// What something returns, whatever it is given.
pub fn output(program: &Program, callable: &Value) -> Type {
    if let Some((function, known, _)) = function_of(program, callable) {
        let open = parameters_around(program, function)
            .into_iter()
            .map(|param| (param, Type::unknown()));
        return types::substitute(
            program,
            &program.eval(function.file, program.decl(function).value),
            &known.and(open),
        );
    }
    match callable {
        // `Self(...)`, or an alias of a tuple struct.
        Value::Instance(decl, _)
            if !program.decl(*decl).params.is_empty()
                && program.sources.in_repository(decl.file)
                && signature(program, callable).is_none() =>
        {
            callable.clone().into()
        }
        _ => signature(program, callable)
            .map_or_else(Type::unknown, |args| types::settle(program, &args[1])),
    }
}

/// What a closure is given by a method of an outside value that holds nothing of the repository's.
pub fn outside_input(program: &Program, file: FileId, expected: ExprId) -> Option<Type> {
    let facts = program.facts(file);
    let Expr::Expected(call, _) = facts[expected] else {
        return None;
    };
    let method = &facts[facts.head(facts[call].callee)?];
    let RefKind::Member(receiver) = method.kind else {
        return None;
    };
    let is_visiting = listed(VISITING, &method.name) && !method.space.contains(PATH);
    standard::part_of(only(&program.eval(file, receiver)).filter(|_| is_visiting)?)
}

pub fn input(program: &Program, expected: &Type, position: usize) -> Option<Type> {
    let inputs = expected
        .values()
        .iter()
        .find_map(|value| signature(program, value))?
        .swap_remove(0);
    match only(&inputs)? {
        Value::Tuple(parts) => parts.get(position).map(|part| types::settle(program, part)),
        _ => None,
    }
}

/// The type that a call expects of one argument. For a closure, that is the bound it must meet.
pub fn expected(program: &Program, file: FileId, call: &Call, position: usize) -> Option<Type> {
    let callee = program.eval(file, call.callee);
    let (_, declared, bindings) = infer(program, callee.values().first()?, file, call, position)?;
    let declared = declared.get(position)?.map(|value| match value {
        Value::Param(_) if call.args[position].contextual => {
            traits::declared_bounds(program, value)
        }
        other => other.clone().into(),
    });
    Some(types::substitute(program, &declared, &bindings))
}
