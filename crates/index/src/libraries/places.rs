//! What libraries make of the place that code is in.

use super::description::glob;
use super::{Fact, Libraries};

impl Libraries {
    /// The library that finds a module at `path`, from the top of its project, by that alone.
    /// `is_used` says whether the project has the library that goes by some name.
    pub fn placer(&self, path: &str, is_used: impl Fn(&str) -> bool) -> Option<&str> {
        let is_there = |pattern: &String| glob(pattern).is_ok_and(|it| it.is_match(path));
        let library = self.0.iter().find(|it| {
            it.places.iter().any(is_there)
                && (it.modules.is_empty() || it.modules.iter().any(|it| is_used(it)))
        })?;
        Some(&library.name)
    }

    /// The names of the rules with this fact, as they are written.
    pub fn names_with(&self, fact: Fact) -> Vec<&str> {
        let rules = self.0.iter().flat_map(|library| &library.rules);
        let rules = rules.filter(|it| it.facts.contains(&fact));
        rules.flat_map(|it| &it.names).map(String::as_str).collect()
    }

    /// A file that uses something with this fact holds one of these words.
    pub fn words_for(&self, fact: Fact) -> Vec<&str> {
        let mut words = Vec::new();
        for library in &self.0 {
            let rules = library.rules.iter().filter(|it| it.facts.contains(&fact));
            let names = rules.flat_map(|it| &it.names);
            match library.standard {
                true => words.extend(names.filter_map(|it| it.split('.').next())),
                false => words.extend(names.flat_map(|_| &library.modules).map(String::as_str)),
            }
        }
        words.sort();
        words.dedup();
        words
    }
}
