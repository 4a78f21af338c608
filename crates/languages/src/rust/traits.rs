//! Which traits a type has, and what their associated types are.

use std::cell::Cell;
use std::rc::Rc;

use recut_index::facts::{Expr, Kind, Space};
use recut_index::{Bindings, DeclRef, FileId, Program, Type, Value};

use super::notes::notes;
use super::types::{self, Fit, Inference, MAX_DEPTH, only};
use super::{Rust, calls, standard};

/// The trait of an `impl` block, or `None` for an inherent one.
pub fn implemented(program: &Program, block: DeclRef) -> Option<Type> {
    let written = notes(program, block.file).traits.get(&block.id)?;
    Some(types::instantiate(
        program,
        &program.eval(block.file, *written),
        &[],
    ))
}

pub fn is_for_outside_trait(program: &Program, block: DeclRef) -> bool {
    implemented(program, block).is_some_and(|of| {
        !of.has_unknown() && decls(&of).all(|decl| !program.sources.in_repository(decl.file))
    })
}

pub fn decls(of: &Type) -> impl Iterator<Item = DeclRef> {
    of.values().iter().filter_map(|value| match value {
        Value::Instance(decl, _) => Some(*decl),
        _ => None,
    })
}

pub fn self_type(program: &Program, block: DeclRef) -> Type {
    types::instantiate(
        program,
        &program.eval(block.file, program.decl(block).value),
        &[],
    )
}

/// The members of this name in the body of a type, a trait or an `impl`.
pub fn declared(program: &Program, holder: DeclRef, name: &str, space: Space) -> Vec<DeclRef> {
    let facts = program.facts(holder.file);
    let named = facts[holder.id]
        .body
        .into_iter()
        .flat_map(|body| facts.named_in(body, name));
    named
        .filter(|&id| facts[id].space.intersects(space))
        .map(|id| holder.with(id))
        .collect()
}

/// Runs a step that bounds and blanket impls can make endless, unless it is already deep.
fn bounded<T>(program: &Program, step: impl FnOnce() -> T) -> Option<T> {
    #[derive(Default)]
    struct Depth(Cell<usize>);
    let depth = program
        .memo("", Depth::default)
        .filter(|depth| depth.0.get() < MAX_DEPTH + 2)?;
    depth.0.set(depth.0.get() + 1);
    let result = step();
    depth.0.set(depth.0.get() - 1);
    Some(result)
}

/// The traits that the source says a type parameter, a trait's `Self` or an associated type has.
pub fn declared_bounds(program: &Program, subject: &Value) -> Type {
    let (Value::Param(decl) | Value::Instance(decl, _)) = subject else {
        return Type::default();
    };
    let name = &program.decl(*decl).name;
    let mut files = vec![decl.file];
    if let Value::Instance(_, bindings) = subject {
        files.extend(bindings.iter().filter_map(|(_, base)| match only(base)? {
            Value::Param(param) => Some(param.file).filter(|&file| file != decl.file),
            _ => None,
        }));
    }
    let mut all = Type::default();
    for file in files {
        let facts = program.facts(file);
        for &(written, bound) in &notes(program, file).bounds {
            let applies = match facts[written] {
                Expr::This(id) | Expr::Decl(id) => DeclRef::new(file, id) == *decl,
                // A projection's own head is looked up through these bounds.
                _ => facts.head(written).is_some_and(|head| {
                    facts[head].name == *name && {
                        program
                            .find(DeclRef::new(file, decl.id).with(head))
                            .decls
                            .iter()
                            .any(|(found, _)| found == decl)
                    }
                }),
            };
            if applies {
                all.join(program.eval(file, bound));
            }
        }
    }
    match subject {
        Value::Instance(_, bindings) => program.substitute(&all, bindings),
        _ => all,
    }
}

/// The traits of a value whose type is known only by them, with their supertraits.
pub fn promised(program: &Program, value: &Value) -> Vec<Value> {
    let mut all: Vec<Value> = match value {
        Value::Param(decl) if program.decl(*decl).kind == Kind::Interface => {
            vec![Value::Instance(*decl, program.own_bindings(*decl))]
        }
        Value::Instance(decl, _) if program.decl(*decl).kind == Kind::Interface => {
            vec![value.clone()]
        }
        Value::Instance(decl, _) if program.decl(*decl).kind != Kind::TypeAlias => Vec::new(),
        _ => declared_bounds(program, value).values().to_vec(),
    };
    let mut next = 0;
    while let Some(known) = all.get(next).filter(|_| next < 32).cloned() {
        if let Value::Instance(decl, bindings) = known {
            let bindings = bindings.and([(decl, value.clone().into())]);
            let constraints = bindings
                .iter()
                .filter(|(key, _)| program.decl(*key).kind == Kind::TypeAlias);
            let constraints: Vec<_> = constraints.cloned().collect();
            for above in program
                .substitute(&declared_bounds(program, &Value::Param(decl)), &bindings)
                .values()
            {
                let above = match above {
                    Value::Instance(decl, own) => {
                        Value::Instance(*decl, own.and(constraints.iter().cloned()))
                    }
                    other => other.clone(),
                };
                all.extend((!all.contains(&above)).then_some(above));
            }
        }
        next += 1;
    }
    all
}

/// The `impl` blocks with a trait that may have `word` as their trait or in their type.
fn blocks_naming(program: &Program, word: &str) -> Rc<Vec<DeclRef>> {
    struct Blocks(Rc<Vec<DeclRef>>);
    let search = || {
        let files = program.files_with(&Rust, word);
        let in_file = |file: FileId| {
            notes(program, file)
                .traits
                .keys()
                .map(move |&id| DeclRef::new(file, id))
        };
        let heads_line = |text: &str| {
            let mut hits = recut_index::word_offsets(text, word);
            hits.any(|at| {
                text[..at]
                    .rsplit([';', '{', '}'])
                    .next()
                    .is_some_and(|head| {
                        head.contains("impl")
                            || head.contains("use ")
                            || head.contains("type ")
                            || head.contains("!(")
                    })
                    || text[at..].trim_start_matches(word).starts_with(" as ")
            })
        };
        let sources = program.sources;
        let mut all: Vec<_> = sources
            .filter(&files, |file| heads_line(sources.text(file)))
            .into_iter()
            .flat_map(in_file)
            .collect();
        all.sort();
        Blocks(Rc::new(all))
    };
    program
        .memo(word, search)
        .map(|blocks| blocks.0.clone())
        .unwrap_or_default()
}

/// The `impl` blocks of a trait that may be for this type.
fn blocks(program: &Program, of: DeclRef, value: &Value) -> Vec<DeclRef> {
    struct OfTrait(Vec<DeclRef>);
    let is_own = |decl: DeclRef| program.sources.in_repository(decl.file);
    let word = match value {
        _ if is_own(of) => Some(&program.decl(of).name),
        Value::Instance(decl, _) if is_own(*decl) => Some(&program.decl(*decl).name),
        _ => None,
    };
    let search = || {
        let mut all = word
            .map(|word| blocks_naming(program, word).to_vec())
            .unwrap_or_default();
        if !is_own(of) {
            all.extend(notes(program, of.file).traits.keys().map(|&id| of.with(id)));
        }
        let is_of = |types: Type| decls(&types).any(|decl| decl == of);
        // `impl<T: Trait> Trait for &T` adds nothing where references are transparent.
        let forwards = |block| matches!(only(&self_type(program, block)), Some(param @ Value::Param(_)) if is_of(declared_bounds(program, param)));
        all.retain(|&block| implemented(program, block).is_some_and(is_of) && !forwards(block));
        all.sort();
        OfTrait(all)
    };
    let known = program.memo(&format!("{of:?} {word:?}"), search);
    known.map(|blocks| blocks.0.clone()).unwrap_or_default()
}

/// Whether an `impl` block is for this type, and what its parameters then are.
pub fn fits(program: &Program, block: DeclRef, value: &Value) -> (Fit, Bindings) {
    let mut inference = Inference::of(program, block);
    let written = self_type(program, block);
    let mut fit = inference.matches(&written, value);
    if let Some(param @ Value::Param(_)) = only(&written) {
        for bound in declared_bounds(program, param).values() {
            fit = fit.min(match bound {
                Value::Instance(decl, _) => {
                    bounded(program, || has(program, value, *decl)).unwrap_or(Fit::No)
                }
                _ => Fit::Maybe,
            });
        }
    }
    if fit != Fit::No {
        bounded(program, || inference.follow_bounds());
    }
    (fit, inference.bindings())
}

pub fn implementations(
    program: &Program,
    value: &Value,
    of: DeclRef,
) -> Vec<(DeclRef, Fit, Bindings)> {
    let each = blocks(program, of, value).into_iter().map(|block| {
        let (fit, bindings) = fits(program, block, value);
        (block, fit, bindings)
    });
    each.filter(|(_, fit, _)| *fit != Fit::No).collect()
}

pub fn has(program: &Program, value: &Value, of: DeclRef) -> Fit {
    if promised(program, value)
        .iter()
        .any(|known| matches!(known, Value::Instance(decl, _) if *decl == of))
    {
        return Fit::Yes;
    }
    let best = implementations(program, value, of)
        .into_iter()
        .map(|(_, fit, _)| fit)
        .max();
    // The prelude lists few of the standard library's impls, but all that matter of these two.
    let is_unlisted =
        !program.sources.in_repository(of.file) && !standard::is(program, of, "Iterator Deref");
    best.unwrap_or(
        if is_unlisted
            || matches!(value, Value::Outside(_)) && !program.sources.in_repository(of.file)
        {
            Fit::Maybe
        } else {
            Fit::No
        },
    )
}

/// The arguments with which a type has a trait, if it has it in one way only.
pub fn as_trait(program: &Program, value: &Value, of: DeclRef) -> Option<Bindings> {
    if standard::is(program, of, "Fn") && matches!(value, Value::Function { .. } | Value::Type(_)) {
        return Some(program.bind(of, &[Type::unknown(), calls::output(program, value)]));
    }
    let of_trait = |known: &Value| match known {
        Value::Instance(decl, bindings) if *decl == of => Some(bindings.clone()),
        _ => None,
    };
    let known: Vec<_> = promised(program, value)
        .iter()
        .filter_map(of_trait)
        .collect();
    if !known.is_empty() {
        return (known.len() == 1).then(|| known[0].clone());
    }
    let [(block, _, bindings)] = &implementations(program, value, of)[..] else {
        return None;
    };
    of_trait(only(
        &program.substitute(&implemented(program, *block)?, bindings),
    )?)
}

/// What a trait's associated type is for a type.
pub fn associated(program: &Program, base: &Value, alias: DeclRef) -> Type {
    let resolve = || {
        let owner = program.owner(alias)?;
        match base {
            Value::Outside(_) => return standard::part_of(base),
            Value::Instance(..) | Value::Param(_) | Value::Tuple(_)
                if !types::is_unknown(program, base) => {}
            _ => return None,
        }
        let mut is_promised = false;
        for known in promised(program, base) {
            let Value::Instance(decl, bindings) = known else {
                continue;
            };
            if let Some(value) = bindings.get(alias) {
                return Some(types::settle(program, value));
            }
            is_promised |= decl == owner;
        }
        if is_promised {
            return Some(
                Value::Instance(alias, Bindings::from_iter([(owner, base.clone().into())])).into(),
            );
        }
        let each = implementations(program, base, owner)
            .into_iter()
            .map(|(block, _, bindings)| {
                let own = declared(program, block, &program.decl(alias).name, Space::TYPE);
                let value = own.first().map_or_else(Type::unknown, |&own| {
                    program.eval(own.file, program.decl(own).value)
                });
                types::substitute(program, &value, &bindings)
            });
        let all: Vec<_> = each.collect();
        all.first()
            .filter(|first| all.iter().all(|other| other == *first))
            .cloned()
    };
    bounded(program, resolve)
        .flatten()
        .unwrap_or_else(Type::unknown)
}

/// The associated type of one of the prelude's traits.
pub fn standard_associated(program: &Program, base: &Value, of: &str, name: &str) -> Type {
    let alias =
        standard::decl(program, of).and_then(|of| declared(program, of, name, Space::TYPE).pop());
    alias.map_or_else(Type::unknown, |alias| associated(program, base, alias))
}

/// What a value dereferences to, if it does.
pub fn target(program: &Program, value: &Value) -> Option<Type> {
    let is_nominal = matches!(value, Value::Instance(..) | Value::Param(_));
    (is_nominal && has(program, value, standard::decl(program, "Deref")?) != Fit::No)
        .then(|| standard_associated(program, value, "Deref", "Target"))
}
