//! Searches the libraries that a project has installed.

use std::fs;
use std::path::PathBuf;

use recut_index::has_word;

/// Beyond this much, the answer isn't worth the wait.
const MAX_BYTES: u64 = 1 << 30;

/// Whether a file under `folders` may hold `name`. A client that is generated from a service's
/// description, where `put_object` is `PutObject`, holds it only in that spelling.
pub fn may_hold(mut folders: Vec<PathBuf>, name: &str) -> bool {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        (letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters))
        .collect::<String>()
    };
    let spellings = [name.to_owned(), name.split('_').map(capitalised).collect()];
    let mut bytes = 0;
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(about)) = (entry.path(), entry.metadata()) else {
                return true;
            };
            if about.is_dir() {
                // What a tool has compiled from the repository itself.
                let name = entry.file_name();
                let is_cache = crate::ALL.lists(|it| it.project.caches, &name.to_string_lossy());
                folders.extend((!is_cache).then_some(path));
            } else if about.is_file() {
                bytes += about.len();
                let holds = |it: Vec<u8>| {
                    let text = String::from_utf8_lossy(&it);
                    spellings.iter().any(|name| has_word(&text, name))
                };
                if bytes > MAX_BYTES || fs::read(path).map_or(true, holds) {
                    return true;
                }
            }
        }
    }
    false
}
