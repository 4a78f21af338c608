//! What `value.name` and `Path::name` mean.

use std::rc::Rc;

use recut_index::facts::{Kind, Space};
use recut_index::{
    DeclRef, Doubt, Found, OutsideKind, Program, Query, RefRef, ScopeRef, Type, Value,
};

use super::names::{self, Search};
use super::notes::{self, FIELD, MACRO, PATH, notes};
use super::types::{self, Fit, Inference};
use super::{Rust, macros, modules, probe, standard, traits};

/// The member of every type that the receiver may have.
pub fn of(program: &Program, receiver: &Type, query: Query) -> Found {
    let receiver = types::instantiate(program, receiver, &[]);
    let values = receiver.values();
    if values.is_empty() || values.iter().any(|value| types::is_unknown(program, value)) {
        return by_elimination(program, query);
    }
    let mut each: Vec<_> = values
        .iter()
        .map(|value| of_value(program, value, query))
        .collect();
    // The bounds of `impl A + B` are alternatives, of which only one has the member.
    if each.iter().any(|found| !found.decls.is_empty())
        && values.iter().any(|value| is_trait(program, value))
    {
        each.retain(|found| {
            !found.decls.is_empty() && found.doubt.is_none()
                || found.doubt == Some(Doubt::Ambiguous)
        });
    }
    // Alternatives with one name are the versions that `cfg` chooses between.
    let name_of = |value: &Value| match value {
        Value::Instance(decl, _) => Some(program.decl(*decl).name.as_str()),
        Value::Module(_) => Some(""),
        _ => None,
    };
    if !values
        .iter()
        .all(|value| name_of(value).is_some() && name_of(value) == name_of(&values[0]))
    {
        return if each.is_empty() {
            Found::doubtful(Doubt::Unresolved)
        } else {
            names::agreed(program, each)
        };
    }
    if each.iter().any(Found::exists) {
        each.retain(Found::exists);
    }
    let mut found = Found::default();
    each.into_iter().for_each(|one| found.join(one));
    found
}

pub fn is_trait(program: &Program, value: &Value) -> bool {
    matches!(value, Value::Instance(decl, _) if program.decl(*decl).kind == Kind::Interface)
}

fn of_value(program: &Program, receiver: &Value, query: Query) -> Found {
    match receiver {
        Value::Module(module) => in_module(program, module.scopes[0], query),
        Value::Outside(outside)
            if matches!(
                outside.kind,
                OutsideKind::Module | OutsideKind::StandardModule
            ) && query.space.contains(PATH) =>
        {
            names::in_outside(program, outside, query)
        }
        _ => probe::run(program, receiver, query),
    }
}

fn in_module(program: &Program, module: ScopeRef, query: Query) -> Found {
    let user = query
        .reference
        .map_or(module, |at| at.with(program.reference(at).scope));
    // A macro's paths are read from wherever it is called.
    let in_macro = query.reference.is_some_and(|at| {
        macros::rule_at(program, at.file, program.reference(at).span.start).is_some()
    });
    let mut found = Search::items(program, query).in_scope(
        module,
        u32::MAX,
        if in_macro { module } else { user },
    );
    if query.space.intersects(MACRO) && modules::parents(program, module).is_empty() {
        let is_own = |decl: &DeclRef| {
            macros::is_exported(program, *decl)
                && modules::roots(program, modules::scope_of(program, *decl)).contains(&module)
        };
        found.join(Found::of(
            macros::named(program, query.name)
                .iter()
                .copied()
                .filter(is_own),
        ));
    }
    match found.exists() {
        true => Found {
            doubt: found.doubt.filter(|&doubt| doubt != Doubt::OutsideObject),
            ..found
        },
        false => Found::doubtful(Doubt::Unresolved),
    }
}

/// Every function, constant and type of this name, in the prelude and in the repository.
pub fn namesakes(program: &Program, name: &str) -> Rc<Vec<DeclRef>> {
    struct Namesakes(Rc<Vec<DeclRef>>);
    let search = || {
        let declares = |text: &str, name: &str| {
            let mut before = recut_index::word_offsets(text, name)
                .map(|at| text[..at].trim_end_matches("r#").trim_end());
            before.any(|before| {
                ["fn", "const", "type", "*/"]
                    .iter()
                    .any(|word| before.ends_with(word))
            })
        };
        let mut files = program.sources.search_for(Some(&Rust), name, declares);
        program.sources.preload(&files);
        files.push(program.sources.prelude(&Rust));
        let decls = files.into_iter().flat_map(|file| {
            program
                .facts(file)
                .named(name)
                .iter()
                .map(move |&id| DeclRef::new(file, id))
        });
        let is_item = |decl: &DeclRef| {
            matches!(
                program.decl(*decl).kind,
                Kind::Function | Kind::Method | Kind::TypeAlias | notes::CONSTANT
            )
        };
        Namesakes(Rc::new(decls.filter(is_item).collect()))
    };
    program
        .memo(name, search)
        .map(|all| all.0.clone())
        .unwrap_or_default()
}

/// The trait's member that a member of an `impl` stands for, or else the declaration itself.
pub fn head_of_family(program: &Program, decl: DeclRef) -> DeclRef {
    let own = program.decl(decl);
    let implemented = program
        .owner(decl)
        .and_then(|block| traits::implemented(program, block))
        .unwrap_or_default();
    let declared = traits::decls(&implemented)
        .flat_map(|of| traits::declared(program, of, &own.name, own.space))
        .next();
    declared.unwrap_or(decl)
}

pub fn is_visible(program: &Program, member: DeclRef, from: RefRef) -> bool {
    let own = program.reference(from);
    let is_open = |owner: DeclRef| {
        matches!(
            program.decl(owner).kind,
            Kind::Interface | Kind::EnumMember | Kind::Enum
        ) || notes(program, owner.file).traits.contains_key(&owner.id)
    };
    !program.sources.in_repository(member.file)
        || program.owner(member).is_none_or(is_open)
        || macros::rule_at(program, from.file, own.span.start).is_some()
        || macros::rule_at(program, member.file, program.decl(member).span.start).is_some()
        || modules::is_visible(
            program,
            notes::visibility(program, member),
            modules::scope_of(program, member),
            from.with(own.scope),
        )
}

/// Whether `x.name` or `x.name(...)` could mean this declaration, whatever `x` is.
pub fn could_mean(program: &Program, reference: RefRef, space: Space, decl: DeclRef) -> bool {
    let (own, member) = (program.reference(reference), program.decl(decl));
    let is_alike = match space {
        FIELD => member.kind == Kind::Field,
        // A repetition hides the number of arguments.
        _ => {
            names::is_method(program, decl)
                && own.call.is_none_or(|call| {
                    program.facts(reference.file)[call].args.len() + 1 == member.params.len()
                        || macros::rule_at(program, reference.file, own.span.start).is_some()
                        || macros::rule_at(program, decl.file, member.span.start).is_some()
                })
        }
    };
    is_alike && is_visible(program, decl, reference)
}

/// The code compiles, so if only one member in reach has the name, it is the one that is meant.
pub fn by_elimination(program: &Program, query: Query) -> Found {
    let unresolved = Found::doubtful(Doubt::Unresolved);
    let Some(reference) = query.reference.filter(|_| !query.space.contains(PATH)) else {
        return unresolved;
    };
    let is_field = query.space == FIELD;
    if standard::has_member(query.name, is_field)
        || !standard::is_free_of_dependencies(program, reference)
    {
        return unresolved;
    }
    let mut all = match is_field {
        true => program.declarations_of(&Rust, query.name),
        false => namesakes(program, query.name).to_vec(),
    };
    all.retain(|&decl| {
        program.sources.in_repository(decl.file)
            && could_mean(program, reference, query.space, decl)
    });
    let mut heads: Vec<_> = all
        .into_iter()
        .map(|decl| head_of_family(program, decl))
        .collect();
    heads.sort();
    heads.dedup();
    if heads.len() == 1 {
        Found::of(heads)
    } else {
        unresolved
    }
}

/// Whether a method borrows its receiver, and whether mutably.
pub fn borrow(program: &Program, method: DeclRef) -> Option<bool> {
    let receiver = program.decl(method.with(*program.decl(method).params.first()?));
    let written = receiver.extent.of(&program.file(method.file).text);
    written.contains('&').then(|| written.contains("mut "))
}

/// Whether two `impl` blocks can be for one type.
pub fn overlap(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let covers = |block: DeclRef, values: Type| {
        values.any(|value| {
            Inference::of(program, block).matches(&traits::self_type(program, block), value)
                == Fit::Yes
        })
    };
    one == other
        || covers(one, traits::self_type(program, other))
        || covers(other, traits::self_type(program, one))
}
