//! How a test gets at what a module exports.

use recut_index::facts::Kind;
use recut_index::{DeclRef, FileId, Program, SymbolId, paths};

use crate::characterize::{is_value, value_of};
use crate::pattern;
use crate::typescript::names::reject_binding;

/// The facts' name for what `module.exports = …` or `export = …` sets.
const WHOLE: &str = "export=";
const MAX_NESTING: usize = 3;

/// The properties that lead from the module to a value: none for `module.exports = f`.
pub type Keys = Vec<String>;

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
    let stem = match paths::file_name(path).split('.').next() {
        Some("index") | None => paths::file_name(paths::folder(path)),
        Some(stem) => stem,
    };
    let capital = |found: &regex::Captures| found[1].to_uppercase();
    usable(&pattern!(r"[^\w$]+(\w?)").replace_all(stem, capital))
}

/// `name`, unless the language or the test has another use for it.
pub fn usable(name: &str) -> String {
    let taken = pattern!("^(assert|expect|exports|it|module|process|require|test)$");
    let is_usable = reject_binding(name).is_none() && !taken.is_match(name);
    if is_usable { name } else { "subject" }.to_owned()
}
