//! The values of the expressions that only Python has.

use recut_index::facts::{CallId, Expr, ExprId, Flags, Kind, RefKind, ScopeKind};
use recut_index::{DeclRef, FileId, Found, OutsideKind, Program, Query, RefRef, Type, Value};

use super::notes::{GENERATOR, Notes, last_part, op};
use super::writers::files_writing;
use super::{library, loops};

pub fn evaluate(program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
    let eval = |expr| program.eval(file, expr);
    match &program.facts(file)[expr] {
        Expr::Custom(op, operands) => Some(operation(program, file, *op, operands, &eval)),
        Expr::Ref(id) => Some(variable(program, RefRef::new(file, *id))),
        _ => None,
    }
}

/// How many of an operation's operands, from the first, aren't made from the others.
pub fn direct_operands(op: u32) -> usize {
    if matches!(op, op::BINARY | op::LATEST) {
        2
    } else {
        1
    }
}

pub fn operation(
    program: &Program,
    file: FileId,
    op: u32,
    operands: &[ExprId],
    eval: &dyn Fn(ExprId) -> Type,
) -> Type {
    let operand = |index: usize| eval(operands[index]);
    match op {
        op::CLASS_OF => operand(0).map(|value| class_of(program, value)),
        op::INSTANCES => instances(program, &operand(0)),
        op::NARROW => narrow(program, &operand(0), &operand(1)),
        op::EXCLUDE => {
            let classes = program.instance_decls(&operand(1));
            keep(&operand(0), |value| !is_instance(program, value, &classes))
        }
        op::LATEST if has_one_declared_type(program, file, operands[0]) => operand(0),
        op::LATEST => latest(program, operand(1), || operand(0)),
        op::SUBSCRIPT => operand(0).map(|value| subscript(program, file, value, || operand(1))),
        op::SLICE => operand(0).map(|value| match value {
            Value::Tuple(parts) => builtin(program, file, "tuple", parts.iter().cloned().collect()),
            _ if is_builtin(program, value) => value.clone().into(),
            _ => Type::unknown(),
        }),
        op::BINARY => binary(program, &operand(0), &operand(1), || operand(2)),
        op::CLASSES => keep(&operand(0), |value| matches!(value, Value::Type(_))),
        op::KEYED => keep(&operand(0), |value| match value {
            Value::Type(class) => library::descends_from(program, *class, "enum_Enum"),
            other => is_typed_dict(program, other),
        }),
        op::FILLED | op::FILLED_KEYS => match program.facts(file)[operands[0]] {
            Expr::Decl(holder) => filled(program, DeclRef::new(file, holder), op == op::FILLED),
            _ => Type::unknown(),
        },
        op::FIXTURE_VALUE => operand(0).map(|value| fixture_value(program, file, value)),
        _ => Type::unknown(),
    }
}

fn keep(of: &Type, test: impl Fn(&Value) -> bool) -> Type {
    let kept = of.values().iter().filter(|value| test(value));
    kept.cloned().map(Type::from).collect()
}

fn builtin(program: &Program, file: FileId, name: &str, element: Type) -> Type {
    let class = program.in_prelude(Query::implied(name, file));
    program.instantiate(&program.type_of(&class), &[element])
}

fn is_builtin(program: &Program, value: &Value) -> bool {
    matches!(value, Value::Instance(class, _) if !program.sources.in_repository(class.file))
}

/// Whether it is, or holds, one of the repository's own objects.
fn is_own(program: &Program, value: &Value) -> bool {
    let holds = |part: &Type| part.any(|it| is_own(program, it));
    match value {
        Value::Instance(decl, bindings) => {
            program.sources.in_repository(decl.file) || bindings.iter().any(|(_, arg)| holds(arg))
        }
        Value::Type(decl) | Value::Param(decl) | Value::Function { decl, .. } => {
            program.sources.in_repository(decl.file)
        }
        Value::Tuple(parts) => parts.iter().any(holds),
        Value::Module(_) => true,
        _ => false,
    }
}

pub fn is_typed_dict(program: &Program, value: &Value) -> bool {
    matches!(value, Value::Instance(class, _) if library::descends_from(program, *class, "TypedDict"))
}

fn class_of(program: &Program, value: &Value) -> Type {
    match value {
        Value::Instance(decl, _) | Value::Param(decl) => Value::Type(*decl).into(),
        Value::Outside(outside) if outside.kind == OutsideKind::Instance => {
            match library::is_standard(&outside.name) {
                true => Type::outside(OutsideKind::Item, &outside.name),
                false => Type::outside(OutsideKind::Proxy, &outside.name),
            }
        }
        Value::Super(decl) if program.decl(*decl).kind.is_type() => Value::Type(*decl).into(),
        _ => Type::unknown(),
    }
}

fn instances(program: &Program, classes: &Type) -> Type {
    classes.map(|value| match value {
        Value::Tuple(parts) => parts.iter().map(|part| instances(program, part)).collect(),
        other => program.instantiate(&other.clone().into(), &[]),
    })
}

fn is_instance(program: &Program, value: &Value, classes: &[DeclRef]) -> bool {
    (classes.iter()).any(|&class| program.viewed_as(value, class).is_some())
}

/// Alternatives that already pass the test keep their type arguments.
fn narrow(program: &Program, subject: &Type, tested: &Type) -> Type {
    tested.map(|test| {
        let classes = program.instance_decls(&test.clone().into());
        let mut passing = keep(subject, |value| is_instance(program, value, &classes));
        if passing.is_empty() || subject.has_unknown() {
            passing.add(test.clone());
        }
        passing
    })
}

/// The declared type then says all, and the value may depend on the very question being asked.
fn has_one_declared_type(program: &Program, file: FileId, variable: ExprId) -> bool {
    let Some(reference) = program.facts(file).head(variable) else {
        return false;
    };
    let found = program.find(RefRef::new(file, reference));
    found
        .declarations()
        .any(|decl| program.decl(decl).is(Flags::TYPED))
        && matches!(program.type_of(&found).values(), [Value::Instance(..)])
}

fn latest(program: &Program, assigned: Type, variable: impl Fn() -> Type) -> Type {
    let is_plain = |value: &Value| *value != Value::Unknown && !is_builtin(program, value);
    if !assigned.is_empty() && assigned.values().iter().all(is_plain) {
        return assigned;
    }
    // A declared type, or a later `append`, may say more than the value does.
    let variable = variable();
    let says_more = assigned.has_unknown() || program.mentions_repository(&assigned);
    if assigned.is_empty() || (says_more && !variable.has_unknown()) {
        variable
    } else {
        assigned
    }
}

fn subscript(program: &Program, file: FileId, of: &Value, part: impl Fn() -> Type) -> Type {
    let whole = Type::from(of.clone());
    match of {
        Value::Type(class) if library::descends_from(program, *class, "enum_Enum") => {
            program.instantiate(&whole, &[])
        }
        Value::Type(_) => whole,
        Value::Tuple(parts) => match part() {
            part if part.has_unknown() => parts.iter().cloned().collect(),
            part => part,
        },
        _ if is_typed_dict(program, of) => part(),
        _ => program.declared_result(&program.implied_member(&whole, "__getitem__", file), file),
    }
}

fn binary(program: &Program, left: &Type, right: &Type, by_method: impl Fn() -> Type) -> Type {
    let all = |of: &Type, test: &dyn Fn(&Value) -> bool| of.values().iter().all(test);
    let is_text = |value: &Value| {
        is_builtin(program, value)
            && matches!(value, Value::Instance(class, _) if matches!(&*program.decl(*class).name, "str" | "bytes" | "pathlib_Path"))
    };
    let is_class = |value: &Value| matches!(value, Value::Type(_));
    let is_plain = |value: &Value| is_builtin(program, value) || matches!(value, Value::Tuple(_));
    if !left.is_empty() && all(left, &is_text) {
        left.clone()
    } else if all(left, &is_class) && all(right, &is_class) {
        [left.clone(), right.clone()].into_iter().collect()
    } else if all(left, &is_plain) && all(right, &is_plain) {
        let mut both: Type = [left.clone(), right.clone()].into_iter().collect();
        // Joined tuples no longer have their positions.
        if !all(&both, &|value| is_builtin(program, value)) {
            both.add(Value::Unknown);
        }
        both
    } else {
        by_method()
    }
}

fn fixture_value(program: &Program, file: FileId, fixture: &Value) -> Type {
    let Value::Function { decl, .. } = fixture else {
        return Type::unknown();
    };
    let result = program.declared_result(&fixture.clone().into(), file);
    match program.decl(*decl).is(GENERATOR) {
        true => program.element(&result, file),
        false => result,
    }
}

/// What is put into the container that `holder` is given, anywhere.
fn filled(program: &Program, holder: DeclRef, wants_values: bool) -> Type {
    let name = &program.decl(holder).name;
    let is_local = program.scope_kind(holder) == ScopeKind::Local;
    let files = if is_local {
        vec![holder.file]
    } else {
        files_writing(program, holder.file, name)
    };
    let is_holder = |it: RefRef| {
        program.reference(it).name == *name
            && (program.find(it).declarations().any(|decl| decl == holder)
                || program.meaning(it).decls.contains(&holder))
    };
    let mut contents = Type::default();
    for file in files {
        for fill in &Notes::of(program, file).fills {
            if is_holder(RefRef::new(file, fill.container)) {
                contents.join(program.eval(file, if wants_values { fill.value } else { fill.key }));
            }
        }
    }
    if is_local && is_filled_by_callee(program, holder) {
        contents.add(Value::Unknown);
    }
    contents
}

fn is_filled_by_callee(program: &Program, holder: DeclRef) -> bool {
    let facts = program.facts(holder.file);
    let own = &facts[holder.id];
    let fills_parameter = |callee: &Value| {
        let Value::Function { decl, .. } = callee else {
            return false;
        };
        let (callee, notes) = (program.facts(decl.file), Notes::of(program, decl.file));
        notes
            .fills
            .iter()
            .map(|fill| &callee[fill.container])
            .any(|container| {
                let mut params = callee[decl.id].params.iter();
                callee[decl.id].extent.covers(container.span)
                    && params.any(|&param| callee[param].name == container.name)
            })
    };
    let is_holder = |value| {
        let passed = facts.head(value).map(|id| &facts[id]);
        passed.is_some_and(|it| it.name == own.name && it.scope == own.scope)
    };
    let mut calls = facts.calls.iter();
    calls.any(|call| {
        call.args.iter().any(|arg| is_holder(arg.value))
            && program.eval(holder.file, call.callee).any(fills_parameter)
    })
}

fn variable(program: &Program, reference: RefRef) -> Type {
    let receiver = || match program.reference(reference).kind {
        RefKind::Member(receiver) => program.eval(reference.file, receiver),
        _ => Type::default(),
    };
    loops::value(program, reference)
        .unwrap_or_else(|| widened(program, &program.find(reference), receiver))
}

/// A name's value, with what subclasses and other files give it where it has no declared type.
pub fn widened(program: &Program, found: &Found, receiver: impl Fn() -> Type) -> Type {
    let mut values = program.type_of(found);
    let decls = || found.declarations();
    // Reading a field that holds a descriptor gives what its `__get__` returns.
    let is_descriptor = |value: &Value| matches!(value, Value::Instance(class, _) if program.sources.in_repository(class.file) && !program.common_member(value, Query::implied("__get__", class.file)).decls.is_empty());
    if decls().any(|it| program.decl(it).kind == Kind::Field) && values.any(is_descriptor) {
        return Type::unknown();
    }
    let is_open = |decl: DeclRef| {
        let own = program.decl(decl);
        matches!(own.kind, Kind::Variable | Kind::Field | Kind::Other(_))
            && !own.is(Flags::TYPED)
            && program.scope_kind(decl) != ScopeKind::Local
            && program.sources.in_repository(decl.file)
    };
    let Some(first) = decls().next().filter(|_| decls().all(is_open)) else {
        return values;
    };
    if values.is_empty() {
        return Type::unknown();
    }
    if values.has_unknown() || !values.any(|it| is_own(program, it)) {
        return values;
    }
    for replacement in overrides(program, first, &receiver()) {
        values.join(program.type_of_decl(replacement));
    }
    let name = &program.decl(first).name;
    for file in files_writing(program, first.file, name) {
        let facts = program.facts(file);
        for &(target, value) in facts.assignments.iter().filter(|_| file != first.file) {
            if facts[target].name == *name
                && program
                    .meaning(RefRef::new(file, target))
                    .decls
                    .contains(&first)
            {
                values.join(program.eval(file, value));
            }
        }
    }
    values
}

/// The namesakes of a member in the subclasses of the receiver's class.
fn overrides(program: &Program, member: DeclRef, receiver: &Type) -> Vec<DeclRef> {
    let classes = program.instance_decls(&receiver.map(|value| match value {
        Value::Type(class) => Value::Param(*class).into(),
        other => other.clone().into(),
    }));
    let is_below = |own: DeclRef| {
        (classes.iter()).any(|&class| own != class && program.ancestry(own).includes(class))
    };
    let name = &program.decl(member).name;
    let mut found = Vec::new();
    for file in files_writing(program, member.file, name) {
        let named = program.facts(file).named(name).iter();
        let named = named.map(|&id| DeclRef::new(file, id));
        found.extend(named.filter(|&it| program.owner_type(it).is_some_and(is_below)));
    }
    found
}

pub fn call(program: &Program, callee: &Value, file: FileId, call: CallId) -> Option<Type> {
    match callee {
        Value::Outside(outside) if outside.kind == OutsideKind::Item => {
            if !library::is_class_name(last_part(&outside.name)) {
                return None;
            }
            let args = program.facts(file)[call].args.iter();
            let mut args = args.map(|arg| program.eval(file, arg.value));
            let wraps = !library::is_standard(&outside.name)
                && args.any(|arg| program.mentions_repository(&arg));
            let kind = if wraps {
                OutsideKind::Proxy
            } else {
                OutsideKind::Instance
            };
            Some(Type::outside(kind, &outside.name))
        }
        Value::Function { decl, bindings, .. } if !program.decl(*decl).is(Flags::TYPED) => {
            let mut result = program.common_call(&callee.clone().into(), file, call);
            if result.is_empty() {
                return Some(Type::unknown());
            }
            // With no declared result, an override may return something else.
            let receiver = bindings.get(program.owner_type(*decl)?)?;
            let is_super = matches!(program.facts(file).head(program.facts(file)[call].callee)
                .map(|id| program.facts(file)[id].kind),
                Some(RefKind::Member(on)) if matches!(program.facts(file)[on], Expr::Super(_)));
            if !is_super && !result.has_unknown() && result.any(|it| is_own(program, it)) {
                for other in overrides(program, *decl, receiver) {
                    result.join(program.declared_result(&program.type_of_decl(other), file));
                }
            }
            Some(result)
        }
        _ => None,
    }
}
