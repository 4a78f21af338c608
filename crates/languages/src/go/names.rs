//! Plain names, the members of packages, and the keys of literals.

use recut_index::facts::{ExprId, Kind, RefKind, ScopeId};
use recut_index::{
    DeclRef, Doubt, FileId, Found, OutsideKind, Program, Query, RefRef, Type, Value,
};

use super::notes::{LINKED, NAMES, is_exported};
use super::values::{pointee, structure, underlying};
use super::{members, packages, standard};

pub fn resolve(program: &Program, reference: RefRef) -> Option<Found> {
    let own = program.reference(reference);
    match own.kind {
        RefKind::Name => Some(plain(program, reference)),
        RefKind::Custom(of) => Some(literal_key(program, reference, ExprId(of))),
        _ => None,
    }
}

fn plain(program: &Program, reference: RefRef) -> Found {
    let (own, query) = (program.reference(reference), program.query(reference));
    let scopes = program.facts(reference.file).scope_chain(own.scope);
    let mut local = scopes
        .filter(|&scope| scope != ScopeId::FILE)
        .map(|scope| program.declared_in(reference.with(scope), own.span.start, query));
    match local.find(Found::exists) {
        Some(found) => found,
        None if query.space == NAMES => top_level(program, reference.file, query.name),
        None => Found::default(),
    }
}

/// What a name means outside every function of a file.
pub fn top_level(program: &Program, file: FileId, name: &str) -> Found {
    let package = packages::package_of(program, file);
    let declared = packages::members(program, &package, name, file);
    if !declared.is_empty() {
        return Found::of(declared);
    }
    let imported = file_scope(program, file, name);
    if imported.exists() {
        return imported;
    }
    if standard::is_predeclared(name) {
        return Found::outside_item(name);
    }
    let globs = program.facts(file)[ScopeId::FILE].globs.iter();
    let dotted: Type = globs.map(|&glob| program.eval(file, glob)).collect();
    let found = program.member(&dotted, Query::implied(name, file));
    match found.exists() {
        true => found,
        false => Found::doubtful(Doubt::Unresolved),
    }
}

/// What a file's imports declare under a name, leaving out dot imports of outside packages.
pub fn file_scope(program: &Program, file: FileId, name: &str) -> Found {
    let facts = program.facts(file);
    let is_named = |&import: &DeclRef| {
        let own = program.decl(import);
        match program.eval(file, own.value).values() {
            [Value::Module(package)] if own.span.is_empty() => {
                packages::split(&package.key).1 == name
            }
            _ => own.name == name,
        }
    };
    // Imports come first, after the package clause.
    let imports = facts.decl_ids().skip(1);
    let imports = imports.take_while(|&id| facts[id].kind == Kind::Import);
    let mut found = Found::of(imports.map(|id| DeclRef::new(file, id)).filter(is_named));
    for &glob in &facts[ScopeId::FILE].globs {
        if let [package @ Value::Module(_)] = program.eval(file, glob).values() {
            found.join(member(program, package, Query::implied(name, file)));
        }
    }
    found
}

pub fn member(program: &Program, receiver: &Value, query: Query) -> Found {
    match receiver {
        Value::Module(package) if is_exported(query.name) || query.space == LINKED => Found::of(
            packages::members(program, &package.key, query.name, query.file),
        ),
        Value::Module(_) => Found::default(),
        Value::Outside(package) if package.kind == OutsideKind::StandardModule => {
            let short = crate::paths::file_name(&package.name);
            let generic = format!("{short}_{}", query.name);
            let found = program.in_prelude(Query::implied(&generic, query.file));
            match found.exists() {
                true => found,
                false => Found::outside_item(&format!("{}#{}", package.name, query.name)),
            }
        }
        Value::Outside(package) if package.kind == OutsideKind::Module => {
            Found::outside_item(&format!("{}#{}", package.name, query.name))
        }
        // A generic type's member is its own, but may be of any type.
        Value::Outside(outside) if outside.kind == OutsideKind::Proxy => {
            Found::outside(Type::unknown())
        }
        Value::Outside(outside) => Found::outside_item(&format!("{}.{}", outside.name, query.name)),
        Value::Type(_) => {
            let instance = program.instantiate(&receiver.clone().into(), &[]);
            program.member(&instance, query)
        }
        _ => match pointee(program, &receiver.clone().into()).values() {
            [outside @ Value::Outside(_)] => member(program, outside, query),
            _ => members::select(program, receiver, query.name, query.file, &[]).found(),
        },
    }
}

fn literal_key(program: &Program, reference: RefRef, of: ExprId) -> Found {
    let query = program.query(reference);
    let of = underlying(
        program,
        &pointee(program, &program.eval(reference.file, of)),
    );
    let mut found = Found::default();
    for value in of.values() {
        found.join(match value {
            Value::Instance(..) => match structure(program, value) {
                Some(fields) => {
                    Found::of(members::declared(program, fields, query.name, query.file))
                }
                None => plain(program, reference),
            },
            Value::Outside(outside) => outside_key(program, reference, &outside.name),
            _ => Found::doubtful(Doubt::Unresolved),
        });
    }
    found
}

fn outside_key(program: &Program, reference: RefRef, of: &str) -> Found {
    let mut as_name = plain(program, reference);
    if standard::is_collection(of) || !is_exported(&program.reference(reference).name) {
        return as_name;
    }
    let is_value = |(decl, _): &(DeclRef, _)| {
        let kind = program.decl(*decl).kind;
        matches!(kind, Kind::Variable | Kind::Parameter | Kind::Other(_))
    };
    if standard::is_third_party(of) && as_name.decls.iter().any(is_value) {
        // The type may be a struct with such a field, or a map.
        (as_name.outside, as_name.doubt) = (true, Some(Doubt::Ambiguous));
        return as_name;
    }
    let field = format!("{of}.{}", program.reference(reference).name);
    Found::outside_item(&field)
}
