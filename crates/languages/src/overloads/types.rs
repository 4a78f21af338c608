//! Comparing types, with "maybe" for what isn't known.

use recut_index::facts::Kind;
use recut_index::{Bindings, DeclRef, Outside, OutsideKind, Program, Type, Value};

use super::{ARRAY, SEALED, declared_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Yes,
}

impl Fit {
    pub fn of(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }

    /// The answer that all alternatives give, if they agree.
    pub fn agreed(each: impl Iterator<Item = Self>) -> Self {
        let agreed = each.reduce(|one, other| if one == other { one } else { Self::Maybe });
        agreed.unwrap_or(Self::Maybe)
    }
}

/// A value of some library's type, which has nothing to do with the repository's types.
pub fn foreign() -> Type {
    Type::outside(OutsideKind::Instance, "")
}

/// The name of the prelude type of which this is an instance.
pub fn builtin_name<'s>(program: &Program<'s>, value: &Value) -> Option<&'s str> {
    match value {
        Value::Instance(decl, _) if !program.sources.in_repository(decl.file) => {
            Some(&program.decl(*decl).name)
        }
        _ => None,
    }
}

pub fn is_builtin(program: &Program, of: &Type, name: &str) -> bool {
    matches!(of.values(), [only] if builtin_name(program, only) == Some(name))
}

fn last_name(outside: &Outside) -> &str {
    outside.name.rsplit('.').next().unwrap_or_default()
}

/// Whether two declarations are parts of one type.
pub fn is_one_type(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    one == other
        || (program.decl(one).name == program.decl(other).name
            && program.parts(one).contains(&other))
}

/// What the type parameters of `ancestor` are in `of`, if that is or inherits from it.
pub fn view(program: &Program, of: DeclRef, ancestor: DeclRef) -> Option<Bindings> {
    let ancestry = program.ancestry(of);
    let mut all = ancestry.types.iter();
    let found = all.find(|known| is_one_type(program, known.decl, ancestor))?;
    let args = program.type_args(found.decl, &found.bindings);
    Some(program.bind(ancestor, &args))
}

pub fn inherits(program: &Program, of: DeclRef, ancestor: DeclRef) -> bool {
    let ancestry = program.ancestry(of);
    let mut all = ancestry.types.iter();
    all.any(|known| is_one_type(program, known.decl, ancestor))
}

/// The type arguments that a value has as an instance of `ancestor`.
pub fn arguments_as(program: &Program, value: &Value, ancestor: DeclRef) -> Option<Vec<Type>> {
    match value {
        Value::Instance(decl, bindings) => {
            let args = program.type_args(ancestor, &view(program, *decl, ancestor)?);
            let bound = |arg| program.substitute(arg, bindings);
            Some(args.iter().map(bound).collect())
        }
        Value::Param(param) => {
            let bounds = program.bound(*param);
            let mut bounds = bounds.values().iter();
            bounds.find_map(|bound| arguments_as(program, bound, ancestor))
        }
        _ => None,
    }
}

/// Whether it has a supertype that nothing describes.
pub fn is_open(program: &Program, decl: DeclRef) -> bool {
    let ancestry = program.ancestry(decl);
    !ancestry.outside.is_empty() || !ancestry.unknown.is_empty()
}

/// Whether two types are known to be one. With `erased`, type arguments don't count.
pub fn same(program: &Program, one: &Type, other: &Type, erased: bool) -> bool {
    let first = |of: &Type| match of.values().first() {
        Some(Value::Param(param)) if erased => program.bound(*param).values().first().cloned(),
        value => value.map(|value| unnamed(program, value)),
    };
    if !erased && (one.values().len() > 1 || other.values().len() > 1) {
        return false;
    }
    let all_same = |ours: &[Type], theirs: &[Type]| {
        let mut pairs = ours.iter().zip(theirs);
        ours.len() == theirs.len() && pairs.all(|(a, b)| same(program, a, b, erased))
    };
    match (first(one), first(other)) {
        (Some(Value::Instance(a, ours)), Some(Value::Instance(b, theirs))) => {
            is_one_type(program, a, b)
                && ((erased && program.decl(a).name != ARRAY)
                    || all_same(&program.type_args(a, &ours), &program.type_args(b, &theirs)))
        }
        (Some(Value::Outside(a)), Some(Value::Outside(b))) => {
            !a.name.is_empty() && last_name(&a) == last_name(&b)
        }
        (Some(Value::Param(a)), Some(Value::Param(b))) => a == b,
        (Some(Value::Tuple(a)), Some(Value::Tuple(b))) => all_same(&a, &b),
        _ => false,
    }
}

/// Whether `value` is of the type `of` or a subtype. `arguments` compares the type arguments of the
/// generic type that it is given.
pub fn subtype(
    program: &Program,
    value: &Value,
    of: &Value,
    arguments: &dyn Fn(DeclRef, &Type, &Type) -> Fit,
) -> Fit {
    match (value, of) {
        (_, Value::Unknown) => Fit::Maybe,
        _ if builtin_name(program, of) == Some("Object") => Fit::Yes,
        (Value::Param(own), Value::Param(wanted)) if own == wanted => Fit::Yes,
        (Value::Param(own), _) => {
            let bounds = program.eval(own.file, program.decl(*own).value);
            let bounds = match of {
                Value::Param(_) if bounds.values().contains(of) => return Fit::Yes,
                _ => program.bound(*own),
            };
            let each = bounds.values().iter();
            let each = each.map(|bound| subtype(program, bound, of, arguments));
            each.max().unwrap_or(Fit::Maybe)
        }
        (Value::Instance(decl, _), Value::Instance(wanted, bindings)) => {
            match arguments_as(program, value, *wanted) {
                Some(seen) => {
                    let pairs = seen.iter().zip(program.type_args(*wanted, bindings));
                    let each = pairs.map(|(seen, arg)| arguments(*wanted, seen, &arg));
                    each.min().unwrap_or(Fit::Yes)
                }
                None if is_open(program, *decl) && may_have_outside_heirs(program, *wanted) => {
                    Fit::Maybe
                }
                None => Fit::No,
            }
        }
        (Value::Instance(decl, _), Value::Outside(wanted)) => {
            extends_outside(program, *decl, wanted)
        }
        (Value::Outside(own), Value::Outside(wanted))
            if !own.name.is_empty() && last_name(own) == last_name(wanted) =>
        {
            Fit::Yes
        }
        (Value::Outside(_), Value::Instance(wanted, _)) => {
            let is_nameless = *value == foreign().values()[0];
            let is_library = !program.sources.in_repository(wanted.file);
            Fit::of(may_have_outside_heirs(program, *wanted) || (is_nameless && is_library))
                .min(Fit::Maybe)
        }
        (Value::Instance(..), Value::Param(_) | Value::Tuple(_)) => Fit::No,
        _ => Fit::Maybe,
    }
}

fn may_have_outside_heirs(program: &Program, decl: DeclRef) -> bool {
    !program.sources.in_repository(decl.file) && !program.decl(decl).is(SEALED)
}

fn extends_outside(program: &Program, decl: DeclRef, wanted: &Outside) -> Fit {
    let ancestry = program.ancestry(decl);
    let bases = ancestry.outside.iter().chain(&ancestry.unknown);
    let each = bases.map(|base| match program.eval(base.file, base.id).values() {
        [Value::Outside(base)] if last_name(base) == last_name(wanted) => Fit::Yes,
        _ => Fit::Maybe,
    });
    each.max().unwrap_or(Fit::No)
}

/// Whether a type is or holds one of these type parameters.
pub fn mentions(of: &Type, params: &[DeclRef]) -> bool {
    of.any(|value| match value {
        Value::Param(param) => params.contains(param),
        Value::Instance(_, bindings) => bindings.iter().any(|(_, arg)| mentions(arg, params)),
        Value::Tuple(parts) => parts.iter().any(|part| mentions(part, params)),
        _ => false,
    })
}

pub fn is_interface(program: &Program, decl: DeclRef) -> bool {
    program.decl(decl).kind == Kind::Interface
}

/// The type of the elements of an array or of another collection with one type argument.
pub fn element(program: &Program, collection: &Type) -> Type {
    collection.map(|value| match value {
        Value::Instance(decl, bindings) => {
            let first = program.type_args(*decl, bindings).into_iter().next();
            first.unwrap_or_else(Type::unknown)
        }
        _ => Type::unknown(),
    })
}

/// A tuple without the names of its elements, and any other value as it is.
pub fn unnamed(program: &Program, value: &Value) -> Value {
    if let Value::Instance(decl, bindings) = value
        && program.decl(*decl).kind == Kind::Shape
        && let [tuple @ Value::Tuple(_)] = program
            .substitute(&declared_type(program, *decl), bindings)
            .values()
    {
        return tuple.clone();
    }
    value.clone()
}

pub fn has_unknown_part(of: &Type) -> bool {
    of.any(|value| match value {
        Value::Instance(_, bindings) => bindings.iter().any(|(_, arg)| has_unknown_part(arg)),
        other => *other == Value::Unknown,
    })
}

/// What a value of this type may be at run time. Unknown where it may be any object.
pub fn with_subtypes(program: &Program, of: &Type) -> Type {
    of.map(|value| match value {
        Value::Instance(decl, _) if program.sources.in_repository(decl.file) => {
            let heirs = program.subtypes(*decl);
            let all = heirs.iter().chain([decl]);
            all.map(|&one| Type::from(Value::Instance(one, program.bind(one, &[]))))
                .collect()
        }
        Value::Outside(_) => foreign(),
        Value::Instance(decl, _) if program.decl(*decl).name != "Object" => foreign(),
        _ => Type::unknown(),
    })
}
