//! The form of a library's description file. `docs/libraries.md` is its manual.

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

bitflags::bitflags! {
    /// The names that a library reads from what it is handed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
    #[serde(from = "Vec<Read>")]
    pub struct Reads: u8 {
        /// That of the function, type or member itself.
        const NAME = 1;
        /// Those of a function's parameters, or of a type's constructor's.
        const PARAMETERS = 1 << 1;
        const FIELDS = 1 << 2;
        const METHODS = 1 << 3;
        /// The members of plain data, such as an object of options, but not of a class.
        const KEYS = 1 << 4;
        /// Members with a customary name, such as `read`, and methods that nothing else calls.
        const PROTOCOLS = 1 << 5;
        /// It goes on into the types of fields, parameters and results.
        const TYPES = 1 << 6;
        /// Those that the strings that it is given hold.
        const STRINGS = 1 << 7;
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Read {
    Name,
    Parameters,
    Fields,
    Methods,
    Keys,
    Protocols,
    Types,
    Strings,
}

impl From<Vec<Read>> for Reads {
    fn from(all: Vec<Read>) -> Self {
        let flag = |read| match read {
            Read::Name => Self::NAME,
            Read::Parameters => Self::PARAMETERS,
            Read::Fields => Self::FIELDS,
            Read::Methods => Self::METHODS,
            Read::Keys => Self::KEYS,
            Read::Protocols => Self::PROTOCOLS,
            Read::Types => Self::TYPES,
            Read::Strings => Self::STRINGS,
        };
        all.into_iter().map(flag).collect()
    }
}

/// What a decorator, annotation, derive or macro does, where a language has an exact rule for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// Its argument is the key that the member is stored under, which is otherwise its name.
    SetsKey,
    /// It leaves the member out of stored data.
    OmitsMember,
    /// The names of the type's members are keys or columns.
    StoresMembers,
    /// It generates code that is named after the member.
    GeneratesMembers,
    /// Its strings are only for people.
    Labels,
    /// The names of the type's members are command-line arguments.
    CommandLine,
    /// It takes a format string, as the language's own formatting does.
    Formats,
    /// It marks a test.
    MarksTest,
    /// It stores or loads objects with the name of their type's module.
    StoresModule,
    /// It registers a function under the name of its module, unless it is given another.
    NamesByModule,
    /// It evaluates annotations at run time.
    ReadsAnnotations,
    /// It runs a module again, which renews what the module itself declares and nothing else.
    ReloadsModule,
    /// It is a submodule that its package doesn't load.
    NeedsImport,
    /// It has whatever members it is asked for, each standing for another object's.
    MirrorsMembers,
    /// It acts on the world, or reads what may change.
    Acts,
    /// It is a method that changes its receiver, and also gives a result.
    Mutates,
    /// It puts something else in the place of the function or member that it is given.
    Patches,
    /// It replaces the whole module that it is given the specifier of.
    MocksModule,
    /// It takes in the files of the folder that it is given.
    ListsFolder,
    /// It takes in those of the folders inside too.
    WalksFolder,
}

impl Fact {
    /// Whether it is about what a call does, and says nothing of names.
    pub(super) fn is_effect(self) -> bool {
        use Fact::*;
        matches!(
            self,
            Acts | Mutates | Patches | MocksModule | ListsFolder | WalksFolder
        )
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub language: String,
    /// What imports call it. Each covers the modules under it.
    #[serde(default)]
    pub modules: Vec<String>,
    /// Its names that need no import.
    #[serde(default)]
    pub globals: Vec<String>,
    /// It comes with the language.
    #[serde(default)]
    pub standard: bool,
    /// What its parts read, unless a rule says otherwise. Without it they may read anything.
    pub reads: Option<Reads>,
    /// The customary names of [`Reads::PROTOCOLS`].
    #[serde(default)]
    pub protocol_members: Vec<String>,
    /// Its modules whose import has an effect. Without it any may have one.
    pub import_effects: Option<Vec<String>>,
    /// Its names that only compute, by their whole paths. Each takes in its members.
    #[serde(default)]
    pub pure: Vec<String>,
    /// The exceptions among those members.
    #[serde(default)]
    pub impure: Vec<String>,
    #[serde(default, rename = "api")]
    pub rules: Vec<Rule>,
    #[serde(default)]
    pub finds: Vec<Finding>,
    /// The modules that it finds by their paths from the top of a project, with no extension.
    #[serde(default)]
    pub places: Vec<String>,
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub is_built_in: bool,
}

/// What some of a library's functions, decorators or bases do.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub names: Vec<String>,
    pub reads: Option<Reads>,
    /// Members that it finds by their names, whatever else it reads.
    #[serde(default)]
    pub members: Vec<String>,
    #[serde(default)]
    pub facts: Vec<Fact>,
}

/// Top-level names that a library looks for in files that it finds by itself.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finding {
    /// Without any, it looks in whatever file its settings name.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub names: Vec<String>,
    /// It takes every name that is in capitals.
    #[serde(default)]
    pub constants: bool,
}

pub(super) fn glob(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build()?;
    Ok(glob.compile_matcher())
}

/// Whether `text` fits a pattern in which `*` stands for any characters.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else {
        return pattern == text;
    };
    text.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|end| fits(tail, end)))
    })
}

impl Description {
    /// Reads a description. An error comes with its offset in `text`.
    pub fn parse(name: &str, text: &str) -> Result<Self, (u32, String)> {
        let mut description: Self = toml::from_str(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start as u32);
            (offset, error.message().to_owned())
        })?;
        description.name = name.to_owned();
        Ok(description)
    }

    /// What is wrong beyond the file's form, with the text at fault.
    pub(super) fn fault(&self) -> Option<(&str, String)> {
        let files = self.finds.iter().flat_map(|finding| &finding.files);
        let mut globs = files.chain(&self.places);
        let says_nothing =
            |rule: &&Rule| rule.reads.is_none() && rule.members.is_empty() && rule.facts.is_empty();
        let needs_modules = self.reads.is_some() || !self.rules.is_empty();
        if self.modules.is_empty() && self.globals.is_empty() && needs_modules {
            let why = "it needs `modules` or `globals`, to say which library it describes";
            Some(("", why.to_owned()))
        } else if self
            .modules
            .iter()
            .any(|it| it.trim_matches('*').is_empty())
        {
            Some(("modules", "each of `modules` must name one".to_owned()))
        } else if let Some(rule) = self.rules.iter().find(says_nothing) {
            let why = "an `api` needs `reads`, `members` or `facts`".to_owned();
            Some((rule.names.first().map_or("", String::as_str), why))
        } else {
            globs.find_map(|it| Some((it.as_str(), glob(it).err()?.to_string())))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_characters() {
        assert!(fits("do_*", "do_GET") && fits("*.Model", "db.models.Model") && fits("_*_", "_é_"));
        assert!(!fits("do_*", "undo_all") && !fits("_*_", "_") && !fits("Model", "Models"));
    }

    #[test]
    fn a_misspelt_word_is_placed_and_the_choices_are_listed() {
        let text = "language = \"python\"\nreads = [\"feilds\"]\n";
        let (offset, message) = Description::parse("shop", text).unwrap_err();
        assert!(text[offset as usize..].starts_with("\"feilds\""));
        assert!(message.contains("`fields`"), "{message}");
    }
}
