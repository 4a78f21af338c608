//! Narrows down, from their text alone, which files a question needs parsed.

use std::rc::Rc;

use recut_index::{FileId, Program, Value, is_word_char};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Go, packages};
use crate::paths;

/// The paths that a file imports, and perhaps other quoted text among them.
fn import_paths(text: &str) -> impl Iterator<Item = &str> {
    let declares = |line: &&str| {
        ["func ", "type ", "var ", "const "]
            .iter()
            .any(|word| line.starts_with(word))
    };
    let code = &text[text.find("\nimport").unwrap_or(0)..];
    // A cgo preamble may hold lines that look like declarations.
    let has_preamble = text.contains("import \"C\"");
    let header = code
        .lines()
        .take_while(move |line| has_preamble || !declares(line));
    header.flat_map(|line| line.split(['"', '`']).skip(1).step_by(2))
}

/// Who imports what.
#[derive(Default)]
struct Imports {
    /// By folder, the folders that import it.
    importers: FxHashMap<String, FxHashSet<String>>,
    of_third_parties: Vec<FileId>,
}

fn imports(program: &Program) -> Rc<Imports> {
    let collect = || {
        let mut imports = Imports::default();
        let mut resolved = FxHashMap::default();
        for file in program.sources.search(Some(&Go), |_| true) {
            let folder = paths::folder(program.path(file));
            for path in import_paths(program.sources.text(file)) {
                let module = resolved
                    .entry((folder, path))
                    .or_insert_with(|| packages::resolve(program, file, path));
                if let [Value::Module(package)] = module.values() {
                    let imported = packages::split(&package.key).0.to_owned();
                    imports
                        .importers
                        .entry(imported)
                        .or_default()
                        .insert(folder.to_owned());
                } else if !packages::is_standard(path) {
                    imports.of_third_parties.push(file);
                }
            }
        }
        imports
    };
    program.memo("", collect).unwrap_or_default()
}

pub fn importing_third_parties(program: &Program) -> Vec<FileId> {
    imports(program).of_third_parties.clone()
}

/// The files that may have a value of a type declared in one of `homes`: those of its package, and
/// of the packages that import it at any remove.
pub fn dependents(program: &Program, homes: impl IntoIterator<Item = FileId>) -> Vec<FileId> {
    let imports = imports(program);
    let mut pending: Vec<&str> = homes
        .into_iter()
        .map(|file| paths::folder(program.path(file)))
        .collect();
    let (mut seen, mut files) = (FxHashSet::default(), Vec::new());
    while let Some(folder) = pending.pop() {
        if seen.insert(folder) {
            files.extend(packages::files_in(program, folder).iter());
            pending.extend(
                imports
                    .importers
                    .get(folder)
                    .into_iter()
                    .flatten()
                    .map(String::as_str),
            );
        }
    }
    files.sort();
    files
}

/// The files in which a type may embed one of these, alias it or be defined as it.
pub fn deriving(program: &Program, names: &FxHashSet<&str>) -> Vec<FileId> {
    let escaped: Vec<_> = names.iter().map(|name| regex::escape(name)).collect();
    let any = Regex::new(&escaped.join("|"));
    program.sources.search(Some(&Go), |text| {
        let Ok(any) = &any else { return true };
        let has_groups = text.contains("type (");
        any.find_iter(text).any(|found| {
            let rest = &text[found.start()..];
            let (word, after) =
                rest.split_at(rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()));
            let before = &text[..found.start()];
            !before.ends_with(is_word_char)
                && names.contains(word)
                && may_derive(before, after, has_groups)
        })
    })
}

/// Whether a name stands alone as a member, or ends a type's declaration.
fn may_derive(before: &str, after: &str, has_groups: bool) -> bool {
    if !after
        .trim_start_matches([' ', '\t'])
        .starts_with(['\n', '\r', ';', '}', ')', '`', '"', '/', '['])
        && !after.is_empty()
    {
        return false;
    }
    let lead = before
        .rsplit(['\n', ';', '{', '/'])
        .next()
        .unwrap_or_default();
    let lead = lead
        .strip_suffix('.')
        .map_or(lead, |package| package.trim_end_matches(is_word_char));
    let lead = lead.trim_matches([' ', '\t', '*', '(']);
    lead.is_empty() || lead.starts_with("type ") || has_groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embeddings_and_definitions_are_told_from_other_uses() {
        let derives = |text: &str| {
            let (before, after) = text.split_once('@').unwrap();
            may_derive(before, after, false)
        };
        let deriving = [
            "{\n\t*pkg.@\n",
            "struct{ @ }",
            "\n\t@[T] `json:\"-\"`",
            "\ntype B = @\n",
            "\n/* c */ @ // d",
        ];
        let others = [
            "\n\tfield @\n",
            "\nfunc f(a @) {",
            "\n\t@{1}\n",
            "\n\treturn x.@\n",
        ];
        assert!(deriving.into_iter().all(derives));
        assert!(!others.into_iter().any(derives));
    }
}
