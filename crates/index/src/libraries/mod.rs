//! What is known of libraries: one description each, built in or in the repository.
//!
//! A library with no description may read any name that it is handed, so a description only ever
//! removes doubt, or names a precise one.

mod description;
mod origin;

use std::rc::Rc;
use std::sync::Arc;

use recut_model::{Refusal, Status};

use crate::{FileId, Language, Program, paths};
use description::{Description, Rule, glob};

pub use description::{Fact, Reads, fits};

/// Where a repository keeps its own descriptions.
const FOLDER: &str = ".recut/libraries";

/// What the path of a name that needs no import starts with.
pub const GLOBAL: &str = "global.";

/// The descriptions for one language. A later one overrides an earlier.
#[derive(Clone, Debug, Default)]
pub struct Libraries(Vec<Arc<Description>>);

/// A library's function, decorator or base, and what it does with what it is handed.
#[derive(Clone, Debug)]
pub struct Api {
    /// How it is reached, with calls left out: `flask.Flask.route`.
    pub path: String,
    pub reads: Reads,
    /// Whether a description says what it reads.
    pub is_described: bool,
    members: Vec<String>,
}

impl Api {
    /// Whether it is known to look for a member of this name.
    pub fn finds_member(&self, name: &str) -> bool {
        self.members.iter().any(|pattern| fits(pattern, name))
    }

    /// The path as a user would write it.
    pub fn label(&self) -> &str {
        self.path.strip_prefix(GLOBAL).unwrap_or(&self.path)
    }
}

/// What follows `module` in `path`, if the path starts in that module.
fn inside<'a>(module: &str, path: &'a str) -> Option<&'a str> {
    match module.strip_suffix('*') {
        Some(start) => path.strip_prefix(start),
        None => match path.strip_prefix(module)? {
            "" => Some(""),
            rest => rest.strip_prefix(['.', '/', '#', ':']),
        },
    }
}

impl Description {
    /// `path` as its rules may spell it, if it is this library's.
    fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        match path.strip_prefix(GLOBAL) {
            Some(name) => (self.globals.iter()).find_map(|it| inside(it, name).and(Some(name))),
            None => {
                let each = self.modules.iter().filter_map(|it| inside(it, path));
                each.min_by_key(|rest| rest.len())
            }
        }
    }

    fn rules_for<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Rule> {
        let relative = self.relative(path);
        self.rules.iter().filter(move |rule| {
            let names =
                |relative| (rule.names.iter()).any(|it| fits(it, relative) || fits(it, path));
            relative.is_some_and(names)
        })
    }
}

impl Libraries {
    /// Reads the descriptions that a language ships, each with its name.
    ///
    /// # Panics
    /// If one is faulty, which a test rules out.
    pub fn built_in(files: &[(&str, &str)]) -> Self {
        let read = |&(name, text): &(&str, &str)| match Description::parse(name, text) {
            Ok(description) => Arc::new(Description {
                is_built_in: true,
                ..description
            }),
            Err((offset, why)) => panic!("the description of {name}, at {offset}: {why}"),
        };
        Self(files.iter().map(read).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|it| it.name.as_str())
    }

    /// What is wrong with any of them as descriptions for this language.
    pub fn faults(&self, language: &str) -> Vec<String> {
        let fault = |it: &Arc<Description>| match it.language == language {
            true => Some(format!("{}: {}", it.name, it.fault()?.1)),
            false => Some(format!("{}: it is for {}", it.name, it.language)),
        };
        self.0.iter().filter_map(fault).collect()
    }

    fn covering<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Description> {
        let all = self.0.iter().rev().map(|it| &**it);
        all.filter(move |it| it.relative(path).is_some())
    }

    pub fn api(&self, path: &str) -> Api {
        let (mut by_rule, mut by_default, mut members) = (None, None, Vec::new());
        let mut stored = Reads::empty();
        for library in self.covering(path) {
            let rules: Vec<_> = library.rules_for(path).collect();
            by_rule = by_rule.or(rules.iter().rev().find_map(|rule| rule.reads));
            members.extend(rules.iter().flat_map(|rule| rule.members.clone()));
            // The description of a package overrides that of the one around it.
            let rest = library.relative(path).map(str::len);
            if library.reads.is_some() && by_default.is_none_or(|(best, _)| rest < best) {
                by_default = library.reads.map(|reads| (rest, reads));
            }
            // Files are lowered with the built-in facts alone.
            let stores = |rule: &&Rule| rule.facts.contains(&Fact::StoresMembers);
            if !library.is_built_in && rules.iter().any(stores) {
                stored = Reads::FIELDS | Reads::TYPES;
            }
        }
        let reads = by_rule.or(by_default.map(|(_, reads)| reads));
        Api {
            path: path.to_owned(),
            reads: reads.unwrap_or(Reads::all()) | stored,
            is_described: reads.is_some(),
            members,
        }
    }

    /// What a name is that may come from any of these places: the one that a rule names, or else
    /// the one that reads most.
    pub fn api_among(&self, paths: &[String]) -> Option<Api> {
        if let [only] = paths {
            return Some(self.api(only));
        }
        let is_named = |path: &&String| {
            let mut rules = self.0.iter().flat_map(|it| it.rules_for(path));
            rules.any(|rule| rule.names != ["*"] && !rule.facts.iter().any(|it| it.is_effect()))
        };
        if let Some(path) = paths.iter().find(is_named) {
            return Some(self.api(path));
        }
        let each = paths.iter().map(|path| self.api(path));
        let mut api = each.max_by_key(|api| api.reads.bits().count_ones())?;
        // Only what all the paths end in is sure.
        let mut ends = api.path.match_indices('.').map(|(at, _)| &api.path[at..]);
        if let Some(end) = ends.find(|end| paths.iter().all(|it| it.ends_with(end))) {
            api.path = format!("{GLOBAL}{}", &end[1..]);
        }
        Some(api)
    }

    fn rules_naming<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Rule> {
        let rules = self.0.iter().flat_map(|library| &library.rules);
        rules.filter(move |rule| {
            let mut last_parts = rule.names.iter().filter_map(|it| it.rsplit('.').next());
            last_parts.any(|it| it != "*" && fits(it, name))
        })
    }

    /// Whether the fact holds of something with this unqualified name, in whichever library.
    pub fn says(&self, fact: Fact, name: &str) -> bool {
        (self.rules_naming(name)).any(|rule| rule.facts.contains(&fact))
    }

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

    /// Whether the fact holds of what code writes as `name`, or as `receiver.name`.
    pub fn says_of_call(&self, fact: Fact, receiver: &str, name: &str) -> bool {
        let is_written = |it: &&str| match it.split_once('.') {
            Some((of, member)) => of == receiver && fits(member, name),
            None => fits(it, name),
        };
        self.names_with(fact).iter().any(is_written)
    }

    /// Whether the fact holds of what is reached by this path.
    pub fn says_of_path(&self, fact: Fact, path: &str) -> bool {
        let mut rules = self.0.iter().flat_map(|library| library.rules_for(path));
        rules.any(|rule| rule.facts.contains(&fact))
    }

    /// All that things with this unqualified name do, for syntax that doesn't say whose they are.
    pub fn api_named(&self, name: &str) -> Api {
        let rules: Vec<_> = self.rules_naming(name).collect();
        let reads = rules.iter().filter_map(|it| it.reads).reduce(Reads::union);
        Api {
            path: name.to_owned(),
            reads: reads.unwrap_or(Reads::all()),
            is_described: reads.is_some(),
            members: rules.iter().flat_map(|it| it.members.clone()).collect(),
        }
    }

    pub fn is_standard(&self, path: &str) -> bool {
        (self.0.iter()).any(|it| it.standard && it.relative(path).is_some())
    }

    pub fn is_global(&self, name: &str) -> bool {
        let mut globals = self.0.iter().flat_map(|it| &it.globals);
        globals.any(|it| inside(it, name).is_some())
    }

    pub fn is_protocol_member(&self, name: &str) -> bool {
        let mut members = self.0.iter().flat_map(|it| &it.protocol_members);
        members.any(|it| it == name)
    }

    /// Whether what has this dotted path reaches no file, process, network, environment, clock or
    /// chance. The longest entry that covers it decides.
    pub fn is_pure(&self, path: &str) -> bool {
        let longest = |list: fn(&Description) -> &Vec<String>| {
            let entries = self.0.iter().flat_map(|it| list(it));
            entries
                .filter_map(|it| inside(it, path).and(Some(it.len())))
                .max()
        };
        longest(|it| &it.pure) > longest(|it| &it.impure)
    }

    /// Whether importing the module does more than make names. `None` where nothing says.
    pub fn import_has_effect(&self, module: &str) -> Option<bool> {
        let mut lists = self.covering(module);
        let effectful = lists.find_map(|it| it.import_effects.as_ref())?;
        Some(effectful.iter().any(|it| fits(it, module)))
    }

    /// The library that is known to look for this top-level name, and whether it finds the file by
    /// its place.
    pub fn finder(&self, path: &str, name: &str) -> Option<(&str, bool)> {
        let is_constant = !name.contains(char::is_lowercase) && !name.starts_with('_');
        let is_there = |pattern: &String| glob(pattern).is_ok_and(|it| it.is_match(path));
        let each = self.0.iter().flat_map(|library| {
            let found = library.finds.iter().filter(|it| {
                (it.names.iter().any(|pattern| fits(pattern, name))
                    || (it.constants && is_constant))
                    && (it.files.is_empty() || it.files.iter().any(is_there))
            });
            found.map(|it| (library.name.as_str(), !it.files.is_empty()))
        });
        each.max_by_key(|(_, by_place)| *by_place)
    }
}

/// The repository's own descriptions, or the first mistake in them.
struct Own(Result<Vec<Arc<Description>>, Refusal>);

impl Program<'_> {
    fn read_description(&self, file: FileId) -> Result<Arc<Description>, Refusal> {
        let (path, text) = (self.path(file), self.sources.text(file));
        let mistake = |offset: u32, why: &str| {
            let reason = format!("{path} isn't a valid library description: {why}");
            let next = "Correct it or remove it. docs/libraries.md lists the keys.";
            Refusal::new(Status::InvalidArgs, reason, next).at(self.place(file, offset, why))
        };
        let offset_of = |part: &str| text.find(part).unwrap_or(0) as u32;
        if let Some(problem) = self.sources.problem(file) {
            return Err(mistake(0, &problem.to_string()));
        }
        let name = paths::file_name(path);
        let description = Description::parse(name.trim_end_matches(".toml"), text)
            .map_err(|(offset, why)| mistake(offset, &why))?;
        let described = self.sources.languages().0.iter();
        let ids: Vec<_> = described
            .filter_map(|it| it.libraries().and(Some(it.id())))
            .collect();
        if !ids.is_empty() && !ids.contains(&description.language.as_str()) {
            let why = format!("`language` must be one of {}", ids.join(", "));
            return Err(mistake(offset_of("language"), &why));
        }
        if let Some((part, why)) = description.fault() {
            return Err(mistake(offset_of(part), &why));
        }
        Ok(Arc::new(description))
    }

    fn own_descriptions(&self) -> Result<Vec<Arc<Description>>, Refusal> {
        let read = || {
            let files = self.sources.under(FOLDER);
            let files = files.filter(|&file| self.path(file).ends_with(".toml"));
            Own(files.map(|file| self.read_description(file)).collect())
        };
        self.memo("", read)
            .map_or(Ok(Vec::new()), |it| it.0.clone())
    }

    /// Refuses if one of the repository's descriptions has a mistake.
    pub fn check_libraries(&self) -> Result<(), Refusal> {
        self.own_descriptions().map(drop)
    }

    /// A language's built-in descriptions, then the repository's.
    pub fn libraries(&self, language: &dyn Language) -> Rc<Libraries> {
        let merge = || {
            let mut all = language.libraries().cloned().unwrap_or_default();
            let own = self.own_descriptions().unwrap_or_default().into_iter();
            all.0.extend(own.filter(|it| it.language == language.id()));
            all
        };
        self.memo(language.id(), merge).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn libraries(texts: &[&str]) -> Libraries {
        let texts = texts.iter().map(|it| format!("language = 'python'\n{it}"));
        let texts: Vec<_> = texts.collect();
        Libraries::built_in(&texts.iter().map(|it| ("it", &**it)).collect::<Vec<_>>())
    }

    #[test]
    fn what_no_description_covers_may_read_anything() {
        let known = libraries(&["modules = ['web']\n[[api]]\nnames = ['cache']\nreads = []"]);
        assert_eq!(known.api("web.cache").reads, Reads::empty());
        for path in ["web.route", "webhooks.cache", "global.web"] {
            assert_eq!(known.api(path).reads, Reads::all(), "{path}");
        }
    }

    #[test]
    fn a_rule_beats_a_default_and_a_later_description_an_earlier() {
        let known = libraries(&[
            "modules = ['web']\nreads = []\n[[api]]\nnames = ['route', 'view']\nreads = ['name']",
            "modules = ['web']\n[[api]]\nnames = ['web.view']\nreads = ['fields']",
        ]);
        let reads = ["web.other", "web.route", "web.view"].map(|it| known.api(it).reads);
        assert_eq!(reads, [Reads::empty(), Reads::NAME, Reads::FIELDS]);
    }

    #[test]
    fn an_import_is_inert_only_where_that_is_said() {
        let known = libraries(&[
            "modules = ['web']\nimport_effects = ['web.patch']",
            "modules = ['orm']\nreads = []",
        ]);
        let effects = ["web.views", "web.patch", "orm"].map(|it| known.import_has_effect(it));
        assert_eq!(effects, [Some(false), Some(true), None]);
    }
}
