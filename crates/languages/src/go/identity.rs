//! When types are identical, and when one satisfies an interface.
//!
//! Types are compared by their spelling. `?` stands for what isn't known and matches anything, so a
//! doubt ties names together, which is the safe side.

use recut_index::facts::{Flags, Kind};
use recut_index::{Bindings, DeclRef, FileId, Program, Type, Value};

use super::values::{MAX_DEPTH, composite, result, underlying};
use super::{members, packages, standard};

/// Parameters, `->`, then results.
pub type Signature = Vec<String>;

pub fn matches(one: &[String], other: &[String]) -> bool {
    let same = |(a, b): (&String, &String)| {
        a == b || (a != "->" && b != "->" && (a.contains('?') || b.contains('?')))
    };
    one.len() == other.len() && one.iter().zip(other).all(same)
}

pub fn signature(program: &Program, function: DeclRef, bindings: &Bindings) -> Signature {
    signature_at(program, function, bindings, 0)
}

fn signature_at(program: &Program, of: DeclRef, bindings: &Bindings, depth: usize) -> Signature {
    let param = |param: DeclRef| {
        let declared = program.substitute(&program.type_of_decl(param), bindings);
        let spelled = spell(program, &declared, depth);
        match program.decl(param).is(Flags::REST) {
            true => spelled.replacen("[]", "...", 1),
            false => spelled,
        }
    };
    let mut words: Vec<_> = members::listed(program, of).map(param).collect();
    words.push("->".to_owned());
    let results = result(program, of, bindings);
    match results.values() {
        [Value::Tuple(all)] => words.extend(all.iter().map(|one| spell(program, one, depth))),
        _ => words.push(spell(program, &results, depth)),
    }
    words
}

/// The names and types of a struct's fields.
pub fn fields(program: &Program, of: DeclRef, depth: usize) -> Vec<String> {
    let field = |field: DeclRef| {
        let name = program.decl(field).name.to_string();
        [name, spell(program, &program.type_of_decl(field), depth)]
    };
    members::listed(program, of).flat_map(field).collect()
}

fn spell(program: &Program, of: &Type, depth: usize) -> String {
    let mut all = of
        .values()
        .iter()
        .map(|one| spell_value(program, one, depth + 1));
    match all.next() {
        Some(first) if all.all(|other| other == first) => first,
        _ => "?".to_owned(),
    }
}

fn spell_value(program: &Program, value: &Value, depth: usize) -> String {
    if depth > MAX_DEPTH {
        return "?".to_owned();
    }
    let list = |args: &[Type]| {
        let each: Vec<_> = args.iter().map(|arg| spell(program, arg, depth)).collect();
        each.join(",")
    };
    match (composite(program, value), value) {
        (Some(("Pointer", args)), _) => format!("*{}", list(&args)),
        (Some(("Slice", args)), _) => format!("[]{}", list(&args)),
        (Some(("Map", args)), _) => format!("map[{}]{}", list(&args[..1]), list(&args[1..])),
        (Some((name, args)), _) => format!("{name}({})", list(&args)),
        (_, Value::Outside(outside)) => match outside.name.as_str() {
            "byte" => "uint8".to_owned(),
            "rune" => "int32".to_owned(),
            // The package is left out, as a type is often aliased in another under its own name.
            name => name[name.find('#').unwrap_or(0)..].to_owned(),
        },
        (_, Value::Function { decl, bindings, .. }) => {
            format!(
                "func({})",
                signature_at(program, *decl, bindings, depth).join(",")
            )
        }
        (_, Value::Instance(decl, bindings)) => {
            let own = program.decl(*decl);
            match (own.name.as_str(), own.kind) {
                ("", Kind::Shape) => format!("struct({})", fields(program, *decl, depth).join(",")),
                ("", _) if own.params.is_empty() => "any".to_owned(),
                ("", _) => "?".to_owned(),
                (name, _) => {
                    let package = packages::package_of(program, decl.file);
                    format!(
                        "{package}.{name}({})",
                        list(&program.type_args(*decl, bindings))
                    )
                }
            }
        }
        _ => "?".to_owned(),
    }
}

/// One method that an interface asks for.
pub struct Need<'s> {
    name: &'s str,
    /// Whose package an unexported name belongs to.
    file: FileId,
    signature: Signature,
}

impl Need<'_> {
    /// Whether a type that knows nothing of the repository could have it.
    pub fn is_open(&self) -> bool {
        let names_own_type = |spelled: &String| spelled.contains(':');
        super::notes::is_exported(self.name) && !self.signature.iter().any(names_own_type)
    }
}

pub fn standard_needs(of: &standard::Described, file: FileId) -> Vec<Need<'static>> {
    let need = |(name, signature): &(&'static str, Signature)| Need {
        name,
        file,
        signature: signature.clone(),
    };
    of.members.iter().map(need).collect()
}

/// The methods of an interface, as far as they are known.
pub fn needs<'s>(program: &Program<'s>, interface: &Value, file: FileId) -> Vec<Need<'s>> {
    let (mut all, mut seen) = (Vec::new(), Vec::new());
    let mut pending = vec![Type::from(interface.clone())];
    while let Some(next) = pending.pop() {
        for value in underlying(program, &next).values() {
            match value {
                Value::Outside(outside) => {
                    let known = standard::described(&outside.name).into_iter();
                    all.extend(known.flat_map(|known| standard_needs(known, file)));
                }
                Value::Instance(decl, bindings)
                    if program.decl(*decl).kind == Kind::Interface && !seen.contains(decl) =>
                {
                    seen.push(*decl);
                    pending.extend(members::embedded_types(program, *decl, bindings));
                    let methods = members::listed(program, *decl);
                    let methods = methods.filter(|&m| program.decl(m).kind == Kind::Method);
                    all.extend(methods.map(|method| Need {
                        name: &program.decl(method).name,
                        file: method.file,
                        signature: signature(program, method, bindings),
                    }));
                }
                _ => {}
            }
        }
    }
    all
}

/// Whether a value, or a pointer to it, has the methods or may have them.
pub fn satisfies(program: &Program, value: &Value, needs: &[Need]) -> bool {
    needs.iter().all(|need| {
        let selected = members::select(program, value, need.name, need.file, &[]);
        let fits = |(member, bindings): &(DeclRef, Bindings)| {
            program.decl(*member).kind == Kind::Method
                && matches(&signature(program, *member, bindings), &need.signature)
        };
        let has_it = selected.members.iter().any(fits)
            || selected
                .standard
                .is_some_and(|own| matches(own, &need.signature));
        (has_it && !selected.is_ambiguous) || selected.is_clouded || selected.is_unknown
    })
}
