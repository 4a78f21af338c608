//! How a test gets at what a JavaScript or TypeScript module exports.

use recut_index::facts::{Expr, Kind, Space};
use recut_index::{DeclRef, FileId, Program, RefRef, SymbolId};

use crate::bench::{file_name, parent};
use crate::pattern;

/// The facts' name for what `module.exports = …` or `export = …` sets.
const WHOLE: &str = "export=";
/// The kind of `exports.name = …`.
pub const ASSIGNED: Kind = Kind::Other("export");
const MAX_HOPS: usize = 8;
const MAX_NESTING: usize = 3;

/// The properties that lead from the module to a value: none for `module.exports = f`.
pub type Keys = Vec<String>;

/// The function, class or object that a variable, a property or an export is set to.
pub fn value_of(program: &Program, decl: DeclRef) -> DeclRef {
    let next = |&decl: &DeclRef| {
        let about = program.decl(decl);
        if !matches!(
            about.kind,
            Kind::Variable | Kind::Field | Kind::Import | ASSIGNED
        ) {
            return None;
        }
        match program.facts(decl.file)[about.value] {
            Expr::Decl(id) => Some(decl.with(id)),
            Expr::Ref(id) => {
                let found = program.find(RefRef::new(decl.file, id));
                let mut decls = found.decls.iter().map(|it| it.0);
                decls.rfind(|it| it.file == decl.file && is_value(program, *it))
            }
            _ => None,
        }
    };
    let hops = std::iter::successors(Some(decl), next);
    hops.take(MAX_HOPS).last().unwrap_or(decl)
}

fn is_value(program: &Program, decl: DeclRef) -> bool {
    program.decl(decl).space.contains(Space::VALUE)
}

/// Every export, and every property of an exported object.
fn exported(program: &Program, file: FileId) -> Vec<(Keys, DeclRef)> {
    let facts = program.facts(file);
    let own = facts.exports.into_iter().flat_map(|it| facts.decls_in(it));
    let own = own.map(|id| DeclRef::new(file, id));
    let entry = |keys: &Keys, decl: DeclRef| {
        let name = Some(program.decl(decl).name.to_string()).filter(|it| it != WHOLE);
        let keys = keys.iter().cloned().chain(name).collect();
        (keys, value_of(program, decl))
    };
    let own = own.filter(|it| is_value(program, *it));
    let mut all: Vec<(Keys, _)> = own.map(|it| entry(&Vec::new(), it)).collect();
    let mut at = 0;
    while let Some((keys, value)) = all.get(at).cloned() {
        if program.decl(value).kind == Kind::Literal && keys.len() < MAX_NESTING {
            let named = |it: &DeclRef| !program.decl(*it).name.is_empty();
            let members = program.members(value);
            all.extend((members.iter().copied().filter(named)).map(|it| entry(&keys, it)));
        }
        at += 1;
    }
    all
}

/// A way to `decl`'s value that leads to nothing else, since only that value is known to be harmless.
pub fn keys_of(program: &Program, decl: DeclRef) -> Option<Keys> {
    let (all, value) = (exported(program, decl.file), value_of(program, decl));
    let same = program.merged_with(value);
    let is_it = |it: &DeclRef| *it == value || same.contains(it);
    let is_sure = |keys: &&Keys| all.iter().all(|(other, it)| other != *keys || is_it(it));
    let mut ways = all.iter().filter(|(_, it)| is_it(it)).map(|(keys, _)| keys);
    ways.find(is_sure).cloned()
}

/// The function that is a whole module or its default export. It may have no name, so it is asked
/// for as `PATH#default`, `PATH#exports`, `PATH#module.exports` or `PATH`.
pub fn main_function(program: &Program, symbol: &str) -> Option<DeclRef> {
    let path = match SymbolId::parse(symbol) {
        SymbolId {
            path: Some(path),
            name: Some("default" | "exports" | "module.exports"),
            ..
        } => path,
        _ => symbol,
    };
    let all = exported(program, program.readable_file(path).ok()?);
    let mut main = (all.into_iter()).filter(|(keys, _)| keys.is_empty() || keys == &["default"]);
    main.find_map(|(_, it)| program.decl(it).kind.is_function().then_some(it))
}

/// A variable's name for the module at `path`: `shippingFee` for `shipping-fee/index.js`.
pub fn module_name(path: &str) -> String {
    let stem = match file_name(path).split('.').next() {
        Some("index") | None => file_name(parent(path)),
        Some(stem) => stem,
    };
    let capital = |found: &regex::Captures| found[1].to_uppercase();
    usable(&pattern!(r"[^\w$]+(\w?)").replace_all(stem, capital))
}

/// `name`, unless the language or the test has another use for it.
pub fn usable(name: &str) -> String {
    let taken = "arguments assert await break case catch class const continue debugger default delete do \
        else enum eval expect export exports extends false finally for function if implements import in instanceof \
        interface it let module new null package private process protected public require return static \
        super switch test this throw true try typeof var void while with yield";
    match is_identifier(name) && !taken.split_whitespace().any(|it| it == name) {
        true => name.to_owned(),
        false => "subject".to_owned(),
    }
}

pub fn is_identifier(name: &str) -> bool {
    pattern!(r"^[\p{L}_$][\w$]*$").is_match(name)
}
