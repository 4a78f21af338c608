//! From an expression to its type.

use recut_index::facts::{Expr, ExprId, Kind, RefKind, ScopeId, ScopeKind, Space};
use recut_index::{
    Bindings, DeclRef, Doubt, FileId, Found, OutsideKind, Program, Query, RefRef, ScopeRef, Type,
    Value,
};

use super::notes::{FIELD, METAVARIABLE, PATH, attribute, op};
use super::types::{self, Fit, Inference, MAX_DEPTH, only};
use super::{calls, macros, members, modules, standard, traits};
use crate::rust::inferred::inferred;

pub fn evaluate(program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
    let facts = program.facts(file);
    let eval = |expr: &ExprId| program.eval(file, *expr);
    Some(match &facts[expr] {
        Expr::Ref(id) => of_reference(program, RefRef::new(file, *id)),
        Expr::Decl(id) => of_decl(
            program,
            DeclRef::new(file, *id),
            &Bindings::default(),
            Space::TYPE,
        ),
        Expr::Prelude(name) => standard::decl(program, name)
            .map_or_else(Type::unknown, |decl| Value::Type(decl).into()),
        Expr::Instance(of, args) => types::instantiate(
            program,
            &eval(of),
            &args.iter().map(eval).collect::<Vec<_>>(),
        ),
        Expr::Member(of, name) => match eval(of) {
            whole if let Some(part) = only(&whole).and_then(standard::part_of) => part,
            whole => of_found(
                program,
                &members::of(
                    program,
                    &whole,
                    Query {
                        space: FIELD,
                        ..Query::implied(name, file)
                    },
                ),
                FIELD,
            ),
        },
        Expr::Call(call) => calls::result(program, file, &facts[*call]),
        Expr::Expected(call, position) => {
            calls::expected(program, file, &facts[*call], *position as usize)
                .unwrap_or_else(Type::unknown)
        }
        Expr::Element(of) => eval(of).map(|value| {
            through_pointers(program, value, |step| {
                traits::standard_associated(program, step, "IntoIterator", "Item")
            })
        }),
        Expr::Custom(op, operands) => {
            custom(program, file, *op, operands).unwrap_or_else(Type::unknown)
        }
        _ => return None,
    })
}

fn of_reference(program: &Program, reference: RefRef) -> Type {
    let own = program.reference(reference);
    if let RefKind::Member(receiver) = own.kind
        && own.space == FIELD
        && let Some(part) =
            only(&program.eval(reference.file, receiver)).and_then(standard::part_of)
    {
        return part;
    }
    let found = program.find(reference);
    let is_substituted = found
        .declarations()
        .any(|decl| program.decl(decl).kind == METAVARIABLE);
    let value = of_found(program, &found, own.space);
    let is_vague = |value: &Value| matches!(value, Value::Outside(outside) if outside.kind != OutsideKind::Instance && outside.kind != OutsideKind::Proxy);
    // An outside constant or function has a type that nothing tells.
    match (is_substituted && own.kind != RefKind::Name)
        || (own.space - PATH == Space::VALUE && value.any(is_vague))
    {
        true => Type::unknown(),
        false => value,
    }
}

pub fn of_found(program: &Program, found: &Found, space: Space) -> Type {
    if !found.exists() || found.doubt >= Some(Doubt::Ambiguous) {
        return Type::unknown();
    }
    let mut all = found.values.clone();
    for (decl, bindings) in &found.decls {
        all.join(of_decl(program, *decl, bindings, space));
    }
    all
}

fn of_decl(program: &Program, decl: DeclRef, bindings: &Bindings, space: Space) -> Type {
    let own = program.decl(decl);
    let is_member = program.scope_kind(decl) == ScopeKind::Members;
    let bound = |value: &Type| {
        let open = calls::parameters_around(program, decl)
            .into_iter()
            .map(|param| (param, Type::unknown()));
        types::substitute(program, value, &bindings.and(open))
    };
    let is_unit = own.params.is_empty() && space - PATH == Space::VALUE;
    match own.kind {
        Kind::EnumMember | Kind::Class if is_unit => bound(&program.eval(decl.file, own.value)),
        Kind::Function | Kind::Method | Kind::EnumMember => Value::Function {
            decl,
            bindings: bindings.clone(),
            unbound: space != Space::VALUE || !is_member,
        }
        .into(),
        Kind::Namespace => modules::value(program, modules::bodies(program, decl)),
        Kind::Import => program.eval(decl.file, own.value).map(|value| match value {
            Value::Function { decl, bindings, .. } => of_decl(program, *decl, bindings, space),
            other => other.clone().into(),
        }),
        Kind::TypeAlias if is_member => match program
            .owner(decl)
            .filter(|&owner| program.decl(owner).kind == Kind::Interface)
        {
            Some(owner) => bindings.get(owner).map_or_else(Type::unknown, |base| {
                base.map(|base| traits::associated(program, base, decl))
            }),
            None => bound(&program.eval(decl.file, own.value)),
        },
        Kind::Class | Kind::Enum | Kind::Interface | Kind::TypeAlias | Kind::TypeParameter => {
            Value::Type(decl).into()
        }
        METAVARIABLE => macros::given_to(program, decl),
        _ if is_member => bound(&program.eval(decl.file, own.value)),
        _ => program.eval(decl.file, own.value),
    }
}

/// The first answer that a value, or what it dereferences to, gives.
fn through_pointers(program: &Program, value: &Value, ask: impl Fn(&Value) -> Type) -> Type {
    let steps = std::iter::successors(Some(value.clone()), |step| {
        only(&traits::target(program, step)?).cloned()
    });
    steps
        .take(MAX_DEPTH)
        .map(|step| ask(&step))
        .find(|answer| !answer.has_unknown())
        .unwrap_or_else(Type::unknown)
}

fn custom(program: &Program, file: FileId, op: u32, operands: &[ExprId]) -> Option<Type> {
    let operand = |index: usize| Some(program.eval(file, *operands.get(index)?));
    Some(match op {
        op::CRATE | op::THIS_MODULE => module(program, file, op, operands),
        op::SUPER => operand(0)?.map(|value| match value {
            Value::Module(module) => {
                modules::value(program, modules::parents(program, module.scopes[0]))
            }
            _ => Type::unknown(),
        }),
        op::SAME => {
            let mut known = if operands.is_empty() {
                Type::unknown()
            } else {
                Type::default()
            };
            for &next in operands {
                if known.is_empty() || types::has_holes(program, &known) {
                    known = types::merge(program, &known, &program.eval(file, next));
                }
            }
            known
        }
        op::SHAPE => shape(program, &operand(0)?, || operand(1)),
        op::BUILT => built(program, file, operands)?,
        op::INFERRED => inferred(program, file, operands)?,
        op::BORROW => operand(0)?,
        op::DEREF => operand(0)?.map(|value| dereferenced(program, value)),
        op::TRY => {
            operand(0)?.map(
                |value| match types::arguments(program, value, "Option Result") {
                    Some(mut args) => args.swap_remove(0),
                    None => standard::part_of(value).unwrap_or_else(Type::unknown),
                },
            )
        }
        op::AWAIT => operand(0)?.map(|value| {
            through_pointers(program, value, |step| {
                traits::standard_associated(program, step, "Future", "Output")
            })
        }),
        op::INDEX => indexed(program, &operand(0)?, &operand(1)?),
        op::OPERATOR => operated(program, &operand(0)?, &operand(1)?, operand(2))?,
        op::QUALIFIED => {
            let this = operand(0)?;
            operand(1)?.map(|value| match value {
                Value::Instance(of, bindings) => {
                    Value::Instance(*of, bindings.and([(*of, this.clone())])).into()
                }
                other => other.clone().into(),
            })
        }
        op::CONSTRAINED => constrained(program, file, operands)?,
        op::EXPANSION => macros::result(
            program,
            RefRef::new(file, program.facts(file).head(operands[0])?),
        )?,
        op::CLOSURE_INPUT => calls::input(program, &operand(0)?, operands[1].0 as usize)
            .or_else(|| calls::outside_input(program, file, operands[0]))?,
        _ => return None,
    })
}

/// In a macro's body, `self` and `super` start from each caller's module.
fn module(program: &Program, file: FileId, op: u32, operands: &[ExprId]) -> Type {
    let scope = ScopeRef::new(
        file,
        operands
            .first()
            .map_or(ScopeId::FILE, |number| ScopeId(number.0)),
    );
    if op == op::CRATE {
        return modules::value(program, modules::roots(program, scope));
    }
    let (facts, own) = (program.facts(file), modules::around(program, scope));
    let inside: Vec<_> = facts
        .scope_chain(scope.id)
        .take_while(|&id| id != own.id)
        .collect();
    let rule = super::notes::notes(program, file)
        .rules
        .iter()
        .find(|rule| inside.contains(&rule.scope));
    let callers = rule
        .map(|rule| macros::callers(program, file, rule))
        .unwrap_or_default();
    let sites = callers.iter().map(|(file, one)| {
        modules::around(
            program,
            ScopeRef::new(*file, program.facts(*file)[one.name].scope),
        )
    });
    modules::value(program, sites.chain(callers.is_empty().then_some(own)))
}

/// The struct or the variant that a path names, with the type arguments of the matched value.
fn shape(program: &Program, path: &Type, matched: impl Fn() -> Option<Type>) -> Type {
    types::instantiate(program, path, &[]).map(|value| {
        let (holder, whole, own) = match value {
            Value::Function { decl, bindings, .. }
                if program.decl(*decl).kind == Kind::EnumMember =>
            {
                let whole = program.owner(*decl).unwrap_or(*decl);
                (
                    *decl,
                    whole,
                    bindings.and(program.bind(whole, &[]).iter().cloned()),
                )
            }
            Value::Instance(decl, bindings) => (*decl, *decl, bindings.clone()),
            Value::Outside(_) => {
                let closed = matched().and_then(|matched| standard::part_of(only(&matched)?));
                return closed
                    .unwrap_or_else(|| Type::outside(OutsideKind::Instance, standard::OPEN_SHAPE));
            }
            _ => return Type::unknown(),
        };
        let mut known = Type::from(Value::Instance(whole, own));
        if types::has_holes(program, &known)
            && let Some(matched) = matched()
        {
            if let Some(part) = only(&matched).and_then(standard::part_of) {
                return part;
            }
            known = types::merge(program, &known, &matched);
        }
        match only(&known) {
            Some(Value::Instance(_, bindings)) => Value::Instance(holder, bindings.clone()).into(),
            _ => Type::unknown(),
        }
    })
}

/// The type of a struct literal, with the arguments that its fields tell.
fn built(program: &Program, file: FileId, operands: &[ExprId]) -> Option<Type> {
    let shapes = program.eval(file, operands[0]);
    Some(shapes.map(|shape| {
        let Value::Instance(holder, known) = shape else {
            return Type::unknown();
        };
        let whole = program
            .owner(*holder)
            .filter(|_| program.decl(*holder).kind == Kind::EnumMember)
            .unwrap_or(*holder);
        let mut inference = Inference::of(program, whole);
        known
            .iter()
            .for_each(|(param, value)| _ = inference.learn(*param, value));
        for pair in operands[1..]
            .chunks(2)
            .filter(|_| types::has_holes(program, &shapes))
        {
            let name = program
                .facts(file)
                .head(pair[0])
                .map_or("", |id| &program.facts(file)[id].name);
            for field in traits::declared(program, *holder, name, FIELD) {
                inference.infer(
                    &program.eval(field.file, program.decl(field).value),
                    &program.eval(file, pair[1]),
                );
            }
        }
        Value::Instance(whole, inference.bindings()).into()
    }))
}

fn constrained(program: &Program, file: FileId, operands: &[ExprId]) -> Option<Type> {
    let whole = program.eval(file, operands[0]);
    let Some(Value::Instance(of, bindings)) = only(&whole) else {
        return Some(whole.map(|value| match value {
            Value::Outside(outside) => Type::outside(OutsideKind::Proxy, &outside.name),
            _ => Type::unknown(),
        }));
    };
    let constraints = operands[1..].chunks(2).filter_map(|pair| {
        let found = program.find(RefRef::new(file, program.facts(file).head(pair[0])?));
        Some((found.decls.first()?.0, program.eval(file, pair[1])))
    });
    Some(Value::Instance(*of, bindings.and(constraints)).into())
}

/// References are transparent, so `*x` is `x` itself unless it may have a `Deref` to go through.
fn dereferenced(program: &Program, value: &Value) -> Type {
    let mut own = Type::from(value.clone());
    match value {
        Value::Instance(decl, bindings) if !program.sources.in_repository(decl.file) => {
            match attribute(program, *decl, "pointer") {
                Some(_) => program.type_args(*decl, bindings).swap_remove(0),
                None => own,
            }
        }
        Value::Outside(_) => standard::part_of(value).map_or_else(Type::unknown, |_| own),
        _ => {
            own.join(traits::target(program, value).unwrap_or_default());
            own
        }
    }
}

pub fn indexed(program: &Program, collection: &Type, index: &Type) -> Type {
    let is =
        |names| only(index).is_some_and(|index| types::arguments(program, index, names).is_some());
    let is_position = is("Number usize") || *index == standard::opaque();
    collection.map(|value| {
        through_pointers(program, value, |step| {
            match types::arguments(program, step, "Slice str") {
                Some(_) if is("Range RangeInclusive") => step.clone().into(),
                Some(args) if is_position => args.first().cloned().unwrap_or_else(Type::unknown),
                Some(args) => args.first().map_or_else(
                    || step.clone().into(),
                    |element| Type::from_iter([element.clone(), step.clone().into()]),
                ),
                None => traits::standard_associated(program, step, "Index", "Output"),
            }
        })
    })
}

fn operated(program: &Program, operator: &Type, left: &Type, right: Option<Type>) -> Option<Type> {
    let (Value::Instance(of, _), value) = (only(operator)?, only(left)?) else {
        return None;
    };
    let is_own = |of: &Type| program.mentions_repository(of) && !of.has_unknown();
    if is_own(left) {
        return (traits::has(program, value, *of) == Fit::Yes).then(|| {
            traits::standard_associated(program, value, &program.decl(*of).name, "Output")
        });
    }
    // `2.0 * vector` has the type that the repository's `impl` says.
    let is_plain = !program.mentions_repository(left)
        && right.is_none_or(|right| !program.mentions_repository(&right));
    is_plain.then(|| left.clone())
}
