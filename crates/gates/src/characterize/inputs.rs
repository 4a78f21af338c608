//! Arguments to try: from existing calls, from the constants in the code, and from the types.

use recut_index::testing::{Callable, Case, Type, Value};

use crate::{distinct, pattern};

const MAX_CASES: usize = 120;
/// Of the numbers, and of the strings.
const MAX_CONSTANTS: usize = 12;

/// The same value as one of this type, if it can be.
fn fitted(value: &Value, to: &Type) -> Option<Value> {
    let only = |text: &str| text.parse::<char>().ok();
    let is_safe_word = |it: &str| !pattern!(r"^[/~]|\.\.|[$`\[(<>;&|\n]").is_match(it);
    Some(match (value, to) {
        (_, Type::Union(all)) => all.iter().find_map(|it| fitted(value, it))?,
        (Value::Integer(it), Type::Integer(min, max)) if (min..=max).contains(&it) => value.clone(),
        (Value::Integer(it), Type::Float) => Value::Float(*it as f64),
        (Value::Integer(it), Type::Word(_)) => Value::Text(it.to_string()),
        (Value::Integer(it), Type::Char) => {
            Value::Char(char::from_u32(u32::try_from(*it).ok()?).filter(|it| !it.is_control())?)
        }
        (Value::Text(it), Type::Integer(_, 255)) if it.is_ascii() => {
            Value::Integer(only(it)? as i64)
        }
        (Value::Text(it), Type::Char) => Value::Char(only(it)?),
        (Value::Text(it), Type::Bytes) if it.is_ascii() => Value::Bytes(it.clone()),
        (Value::Text(it), Type::Exactly(text)) if it == text => value.clone(),
        (Value::Text(it), Type::Word(_)) if is_safe_word(it) => value.clone(),
        (Value::List(all), Type::List(each)) => Value::List(
            all.iter()
                .map(|it| fitted(it, each))
                .collect::<Option<_>>()?,
        ),
        (Value::Null, Type::Null)
        | (Value::Bool(_), Type::Bool)
        | (Value::Float(_), Type::Float)
        | (Value::Text(_), Type::Text)
        | (_, Type::Any) => value.clone(),
        _ => return None,
    })
}

/// The first of each, then the second of each, and so on.
pub fn interleaved<T: Clone + PartialEq>(pools: Vec<Vec<T>>) -> Vec<T> {
    let longest = pools.iter().map(Vec::len).max().unwrap_or(0);
    distinct((0..longest).flat_map(|at| pools.iter().filter_map(move |it| it.get(at).cloned())))
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

/// A constant, and the values on either side of a comparison with it.
fn neighbours(constant: &Value) -> Vec<Value> {
    match constant {
        Value::Integer(it) => [0, 1, -1].map(|by| Value::Integer(it + by)).into(),
        Value::Text(it) if !it.is_empty() => {
            let around = [("", ""), ("a", "b"), ("", "a"), ("a", "")];
            around.map(|(a, b)| text(&format!("{a}{it}{b}"))).into()
        }
        other => vec![other.clone()],
    }
}

/// The values to try for one type, the most ordinary first.
fn pool(of: &Type, constants: &[Value]) -> Vec<Value> {
    let usual = match of {
        Type::Integer(..) => [3, 0, 1, 2, 10, -1, 100].map(Value::Integer).into(),
        Type::Float => [2.5, 0.0, 1.0, -1.5, 100.0].map(Value::Float).into(),
        Type::Bool => [true, false].map(Value::Bool).into(),
        Type::Char => ["a", "Z", "0", " ", "_", "é"].map(text).into(),
        Type::Text | Type::Bytes => {
            let plain = ["abc", "", "Hello, World", "a", " one two  three "].into_iter();
            Vec::from_iter(plain.chain(["42", "a\nb", "snake_case-é"]).map(text))
        }
        Type::Null => vec![Value::Null],
        Type::Exactly(it) => vec![text(it)],
        Type::Word(inner) => {
            return distinct(
                pool(inner, constants)
                    .iter()
                    .filter_map(|it| fitted(it, of)),
            );
        }
        Type::Union(all) => return interleaved(all.iter().map(|it| pool(it, constants)).collect()),
        Type::Any => {
            let plain = [Type::INTEGER, Type::Text];
            let all = [
                plain.clone(),
                plain.map(Type::list),
                [Type::Bool, Type::Null],
            ];
            return pool(&Type::Union(all.concat()), constants);
        }
        Type::List(each) => {
            let items = pool(each, constants);
            let runs = (items.chunks(3).chain([&[][..]])).chain(items.chunks(1).take(8));
            let twice = items.first().map(|it| vec![it.clone(); 2]);
            return distinct(runs.map(Vec::from).chain(twice).map(Value::List));
        }
        Type::Map(each) => {
            let named = constants.iter().filter_map(|it| match it {
                Value::Text(it) => Some(it.clone()),
                _ => None,
            });
            let keys = distinct(named.take(4).chain(["a", "b"].map(String::from)));
            let items = pool(each, constants).into_iter().cycle();
            let map = |skip| keys.iter().cloned().zip(items.clone().skip(skip)).collect();
            return [map(0), Vec::new(), map(1)].map(Value::Map).into();
        }
    };
    let found = interleaved(constants.iter().map(neighbours).collect());
    let fitting = |all: Vec<Value>| all.iter().filter_map(|it| fitted(it, of)).collect();
    interleaved(vec![fitting(usual), fitting(found)])
}

/// Existing calls, then each parameter varied by itself, then mixtures. The order is fixed, so
/// that the same tree gives the same test.
pub fn cases(callable: &Callable) -> Vec<Case> {
    let (parameters, constants) = (&callable.parameters, distinct(callable.constants.clone()));
    let (texts, numbers) = (constants.into_iter()).partition(|it| matches!(it, Value::Text(_)));
    let first = |all: Vec<_>| all.into_iter().take(MAX_CONSTANTS);
    let constants: Vec<_> = first(numbers).chain(first(texts)).collect();
    let pools = Vec::from_iter(parameters.iter().map(|it| {
        let values = pool(&it.of, &constants).into_iter().map(Some);
        Vec::from_iter(it.is_optional.then_some(None).into_iter().chain(values))
    }));
    let usual = Case::from_iter(pools.iter().map(|it| it.first().cloned().flatten()));
    let completed = |call: &Case| {
        let given = |at: usize| fitted(call[at].as_ref()?, &parameters[at].of);
        let case = (0..call.len()).map(|at| given(at).or(usual[at].clone()));
        ((0..call.len()).any(|at| given(at).is_some())).then(|| case.collect())
    };
    let mut all: Vec<Case> = distinct(callable.calls.iter().filter_map(completed));
    all.truncate(MAX_CASES / 8);
    all.push(usual.clone());
    for depth in 0..MAX_CASES * 2 / (pools.len() + 1) {
        for (at, pool) in pools.iter().enumerate().filter(|it| depth < it.1.len()) {
            let mut case = usual.clone();
            case[at] = pool[depth].clone();
            all.push(case);
        }
    }
    all.truncate(MAX_CASES / pools.len().clamp(1, 2));
    // Knuth's linear congruential generator.
    let mut state = 1u64;
    let mut pick = |pool: &Case| {
        state = (state.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        pool.get((state >> 33) as usize % pool.len().max(1))?
            .clone()
    };
    all.extend((0..MAX_CASES).map(|_| pools.iter().map(&mut pick).collect::<Case>()));
    // A positional argument can't be left out before one that is given.
    for call in [0..callable.first_own, callable.first_own..pools.len()] {
        for case in &mut all {
            let positional = call.clone().rev().filter(|&at| !parameters[at].by_keyword);
            for at in Vec::from_iter(positional.skip_while(|&at| case[at].is_none())) {
                case[at] = (case[at].iter().chain(pools[at].iter().flatten()).next()).cloned();
            }
        }
    }
    distinct(all).into_iter().take(MAX_CASES).collect()
}
