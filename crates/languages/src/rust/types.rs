//! Types: making, comparing and completing them.
//!
//! `dyn Trait` and `impl Trait` are instances of the trait. `T::Item` is an instance of the trait's
//! `Item` whose binding for the trait is `T`, until [`settle`] can say what it is.

use recut_index::facts::Kind;
use recut_index::{Bindings, DeclRef, OutsideKind, Program, Type, Value};

use super::notes::notes;
use super::{standard, traits};

/// How deep types are compared and completed.
pub const MAX_DEPTH: usize = 6;
const NUMBERS: &str = "Number u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64";

pub fn only(of: &Type) -> Option<&Value> {
    match of.values() {
        [only] => Some(only),
        _ => None,
    }
}

pub fn is_unknown(program: &Program, value: &Value) -> bool {
    match value {
        Value::Instance(decl, _) => standard::is(program, *decl, "Collected"),
        other => *other == Value::Unknown,
    }
}

pub fn has_holes(program: &Program, of: &Type) -> bool {
    of.any(|value| is_unknown(program, value) || inner(value).any(|part| has_holes(program, part)))
}

/// The type arguments of an instance, or the parts of a tuple.
pub fn inner(value: &Value) -> Box<dyn Iterator<Item = &Type> + '_> {
    match value {
        Value::Instance(_, bindings) => Box::new(bindings.iter().map(|(_, bound)| bound)),
        Value::Tuple(parts) => Box::new(parts.iter()),
        _ => Box::new(std::iter::empty()),
    }
}

/// The arguments of an instance of one of these prelude types.
pub fn arguments(program: &Program, value: &Value, names: &str) -> Option<Vec<Type>> {
    match value {
        Value::Instance(decl, bindings) if standard::is(program, *decl, names) => {
            Some(program.type_args(*decl, bindings))
        }
        _ => None,
    }
}

pub fn instantiate(program: &Program, of: &Type, args: &[Type]) -> Type {
    of.map(|value| match value {
        Value::Type(decl) => {
            let own = program.decl(*decl);
            let defaults = &notes(program, decl.file).defaults;
            let missing = own
                .type_params
                .iter()
                .skip(args.len())
                .filter(|_| !args.is_empty());
            let missing =
                missing.map_while(|param| Some(program.eval(decl.file, *defaults.get(param)?)));
            let bindings = program.bind(
                *decl,
                &args.iter().cloned().chain(missing).collect::<Vec<_>>(),
            );
            match own.kind {
                Kind::TypeParameter => Value::Param(*decl).into(),
                Kind::TypeAlias => {
                    substitute(program, &program.eval(decl.file, own.value), &bindings)
                }
                _ => Value::Instance(*decl, bindings).into(),
            }
        }
        Value::Outside(outside) if outside.kind == OutsideKind::Item => {
            program.instantiate(&value.clone().into(), args)
        }
        other => other.clone().into(),
    })
}

pub fn substitute(program: &Program, of: &Type, bindings: &Bindings) -> Type {
    settle(program, &program.substitute(of, bindings))
}

/// Works out the associated types whose owners are known by now.
pub fn settle(program: &Program, of: &Type) -> Type {
    of.map(|value| match value {
        Value::Instance(decl, bindings) => {
            let bindings: Bindings = bindings
                .iter()
                .map(|(param, bound)| (*param, settle(program, bound)))
                .collect();
            let owner = program
                .owner(*decl)
                .filter(|_| program.decl(*decl).kind == Kind::TypeAlias);
            if let Some(base) = owner.and_then(|owner| bindings.get(owner)) {
                return base.map(|base| traits::associated(program, base, *decl));
            }
            let value = Value::Instance(*decl, bindings);
            if let Some([of, index]) = arguments(program, &value, "Indexed").as_deref() {
                return super::values::indexed(program, of, index);
            }
            match arguments(program, &value, "Collected").as_deref() {
                Some([into, item]) if !into.has_unknown() => collected(program, into, item),
                _ => value.into(),
            }
        }
        Value::Tuple(parts) => {
            Value::Tuple(parts.iter().map(|part| settle(program, part)).collect()).into()
        }
        other => other.clone().into(),
    })
}

/// A collection whose open arguments are read off the items that are collected into it.
fn collected(program: &Program, into: &Type, item: &Type) -> Type {
    let Some(Value::Instance(decl, bindings)) = only(into) else {
        return into.clone();
    };
    let is = |names| standard::is(program, *decl, names);
    let args = match only(item) {
        _ if is("Vec VecDeque HashSet BTreeSet BinaryHeap Slice") => vec![item.clone()],
        Some(Value::Tuple(pair)) if is("HashMap BTreeMap") => pair.to_vec(),
        Some(Value::Instance(same, inner)) if same == decl && is("Option Result") => {
            vec![collected(
                program,
                &program.type_args(*decl, bindings)[0],
                &program.type_args(*decl, inner)[0],
            )]
        }
        _ => Vec::new(),
    };
    merge(
        program,
        into,
        &Value::Instance(*decl, program.bind(*decl, &args)).into(),
    )
}

/// `first`, with its gaps filled from another account of the same type.
pub fn merge(program: &Program, first: &Type, second: &Type) -> Type {
    let (Some(one), Some(other)) = (only(first), only(second)) else {
        let is_blank = first.is_empty() || (*first == Type::unknown() && !second.is_empty());
        return if is_blank { second } else { first }.clone();
    };
    let pending = |value| arguments(program, value, "Collected");
    match (one, other, pending(one), pending(other)) {
        (Value::Unknown, ..) => second.clone(),
        (_, Value::Unknown, ..) => first.clone(),
        (.., Some(args), None) => collected(program, second, &args[1]),
        (.., None, Some(args)) => collected(program, first, &args[1]),
        (Value::Instance(decl, own), Value::Instance(same, more), ..) if decl == same => {
            let each = own.iter().map(|(param, bound)| {
                (
                    *param,
                    more.get(*param)
                        .map_or_else(|| bound.clone(), |more| merge(program, bound, more)),
                )
            });
            Value::Instance(*decl, each.collect()).into()
        }
        (Value::Tuple(own), Value::Tuple(more), ..) if own.len() == more.len() => Value::Tuple(
            own.iter()
                .zip(more.iter())
                .map(|(one, other)| merge(program, one, other))
                .collect(),
        )
        .into(),
        _ if arguments(program, one, "Number").is_some() => second.clone(),
        _ => first.clone(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Yes,
}

/// Type parameters whose values are being read off other types.
pub struct Inference<'a, 's> {
    program: &'a Program<'s>,
    free: Vec<(DeclRef, Type)>,
    pub depth: usize,
}

impl<'a, 's> Inference<'a, 's> {
    pub fn new(program: &'a Program<'s>, params: impl IntoIterator<Item = DeclRef>) -> Self {
        let free = params
            .into_iter()
            .map(|param| (param, Type::unknown()))
            .collect();
        Self {
            program,
            free,
            depth: 0,
        }
    }

    pub fn of(program: &'a Program<'s>, generic: DeclRef) -> Self {
        Self::new(
            program,
            program
                .decl(generic)
                .type_params
                .iter()
                .map(|&id| generic.with(id)),
        )
    }

    pub fn bindings(&self) -> Bindings {
        self.free.iter().cloned().collect()
    }

    pub fn learn(&mut self, param: DeclRef, value: &Type) -> bool {
        let slot = self.free.iter_mut().find(|(free, _)| *free == param);
        slot.map(|(_, known)| *known = merge(self.program, known, value))
            .is_some()
    }

    /// Whether `actual` is one of the types that `pattern` describes. Gaps inside either pass.
    pub fn matches(&mut self, pattern: &Type, actual: &Value) -> Fit {
        let mut best = Fit::No;
        for expected in pattern.values() {
            best = best.max(self.matches_one(expected, actual));
        }
        best
    }

    fn matches_one(&mut self, expected: &Value, actual: &Value) -> Fit {
        let program = self.program;
        let is_number = |value| arguments(program, value, NUMBERS).is_some();
        let is_literal = |value| arguments(program, value, "Number").is_some();
        let is_vague = |value: &Value| Type::from(value.clone()) == standard::opaque();
        let is_own = |value: &Value| matches!(value, Value::Instance(decl, _) | Value::Param(decl) if program.sources.in_repository(decl.file));
        match (expected, actual) {
            (Value::Param(param), _) if self.learn(*param, &actual.clone().into()) => Fit::Yes,
            _ if is_unknown(program, expected) || is_unknown(program, actual) => Fit::Maybe,
            (Value::Instance(one, _), Value::Instance(other, _)) if one == other => {
                self.matches_inside(expected, actual)
            }
            (Value::Tuple(one), Value::Tuple(other)) if one.len() == other.len() => {
                self.matches_inside(expected, actual)
            }
            (Value::Param(one), Value::Param(other)) if one == other => Fit::Yes,
            _ if (is_literal(actual) && is_number(expected))
                || (is_vague(actual) && !is_own(expected)) =>
            {
                Fit::Maybe
            }
            // An outside type may be an alias, and the prelude has one type for every iterator.
            (Value::Outside(_), _) | (_, Value::Outside(_))
                if !is_own(expected) && !is_own(actual) =>
            {
                Fit::Maybe
            }
            (Value::Instance(decl, _), Value::Function { .. })
                if standard::is(program, *decl, "Fn") =>
            {
                Fit::Maybe
            }
            _ => Fit::No,
        }
    }

    fn matches_inside(&mut self, expected: &Value, actual: &Value) -> Fit {
        let mut fit = Fit::Yes;
        for (pattern, given) in inner(expected).zip(inner(actual)) {
            let each: Vec<_> = given
                .values()
                .iter()
                .map(|given| self.matches(pattern, given))
                .collect();
            if each.into_iter().max() == Some(Fit::No) {
                fit = Fit::No;
            }
        }
        fit
    }

    /// Reads parameters off a value that was given where `declared` is expected.
    pub fn infer(&mut self, declared: &Type, actual: &Type) {
        if self.depth >= MAX_DEPTH {
            return;
        }
        self.depth += 1;
        for expected in declared.values() {
            match (expected, only(actual)) {
                (Value::Param(param), _) => _ = self.learn(*param, actual),
                (_, Some(actual)) => self.infer_inside(expected, actual),
                _ => {}
            }
        }
        self.depth -= 1;
    }

    fn infer_inside(&mut self, expected: &Value, actual: &Value) {
        let program = self.program;
        match (expected, actual) {
            (Value::Tuple(_), Value::Tuple(_)) => inner(expected)
                .zip(inner(actual))
                .for_each(|(one, other)| self.infer(one, other)),
            (Value::Instance(decl, own), _) if program.decl(*decl).kind == Kind::Interface => {
                let seen = traits::as_trait(program, actual, *decl);
                for (key, declared) in own.iter() {
                    match program.decl(*key).kind {
                        Kind::TypeAlias => {
                            self.infer(declared, &traits::associated(program, actual, *key))
                        }
                        _ => seen
                            .iter()
                            .filter_map(|seen| seen.get(*key))
                            .for_each(|given| self.infer(declared, given)),
                    }
                }
            }
            (Value::Instance(one, _), Value::Instance(other, _)) if one == other => {
                inner(expected)
                    .zip(inner(actual))
                    .for_each(|(one, other)| self.infer(one, other));
            }
            (Value::Instance(..), Value::Instance(..)) => {
                traits::target(program, actual)
                    .into_iter()
                    .for_each(|target| self.infer(&expected.clone().into(), &target));
            }
            _ => {}
        }
    }

    /// Reads more parameters off the bounds of those that are known: `F: Fn() -> T`.
    pub fn follow_bounds(&mut self) {
        for index in 0..self.free.len() {
            let (param, known) = self.free[index].clone();
            if !known.has_unknown() {
                self.infer(
                    &traits::declared_bounds(self.program, &Value::Param(param)),
                    &known,
                );
            }
        }
    }
}
