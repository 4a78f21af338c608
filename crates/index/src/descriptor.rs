//! What there is to say of a language without running any of its rules.
//!
//! A *list* is words with spaces between. In a list of *patterns*, `*` stands for any characters.

use std::ops::Deref;

use recut_model::Tools;

use crate::facts::{Facts, Kind};
use crate::lexer::Lexicon;
use crate::libraries::{Libraries, Reads, fits};
use crate::linking::Linker;
use crate::project::Project;
use crate::shape::Shapes;
use crate::syntax::Backend;
use crate::testing::Testing;
use crate::{Language, Typing, paths};

recut_model::with_defaults! {
    /// One language's data. What a language leaves out comes from [`Descriptor::DEFAULT`].
    pub struct Descriptor {
        /// Also the id that language servers are asked under.
        pub id: &'static str = "",
        /// What its files' names end in, after a dot.
        pub extensions: &'static [&'static str] = &[],
        /// Patterns for the programs that a `#!` line may name, in a file with no extension.
        pub interpreters: &'static str = "",
        /// The stems of files that stand for their folder.
        pub index_stems: &'static str = "",
        pub typing: Typing = Typing::Static,
        /// Where typing is dynamic, the extensions of the files that a compiler checks all the
        /// same.
        pub checked_extensions: &'static str = "",
        /// A file name, and declarations of the standard library in the language's own syntax: as
        /// much as tells what an element, a callback's parameter or an inherited member is.
        pub prelude: Option<(&'static str, &'static str)> = None,
        /// Lists of the words that can stand in code without being identifiers.
        pub keywords: &'static [&'static str] = &[],
        /// The keywords that may end in a number of bits or bytes.
        pub sized_types: &'static str = "",
        /// The names that mean something in every file, though nothing declares them.
        pub built_ins: &'static str = "",
        /// The names of constructors, besides that of their type.
        pub constructors: &'static str = "",
        /// What a top-level name or a module's name starts with if it isn't to be published.
        pub private_mark: &'static str = "",
        /// Whether a file's name needn't be an identifier, so that projects differ in their style.
        pub has_free_file_names: bool = false,
        /// Code that reads its callers' frames, and so would notice one more.
        pub stack_readers: &'static str = "",
        /// What a comment starts with that documents the variable assigned below it.
        pub variable_docs: &'static str = "",
        /// Facts hold lower-case names, and the search ignores case.
        pub ignores_case: bool = false,
        /// What its users call the kinds of declaration for which the common word is wrong.
        pub kind_words: &'static [(Kind, &'static str)] = &[],
        /// Whether a file with an unused import fails to compile.
        pub rejects_unused_imports: bool = false,
        /// Marks of the comments that speak for the file or to a tool, not of the code below them.
        pub file_comments: &'static [&'static str] = &[],
        /// Whether its files may have [regions](crate::facts::Region) in other languages.
        pub has_regions: bool = false,
        /// For a language that lives in other languages' strings: given a file's text and facts,
        /// the facts of its code there, at the file's offsets.
        pub in_strings: Option<fn(&str, &Facts) -> Facts> = None,
        /// Its built-in descriptions. Without any, a repository can't add its own.
        pub libraries: Option<fn() -> &'static Libraries> = None,
        /// What a library can learn from a value at run time. A language for which that is nothing
        /// consults the descriptions in its own rules.
        pub readable: Reads = Reads::empty(),
        /// What the refactorings that work on statements need. Without it they are not supported.
        pub backend: Option<&'static dyn Backend> = None,
        /// What moves and imports need.
        pub linker: Option<&'static dyn Linker> = None,
        /// What the search for clones needs.
        pub lexicon: Option<&'static Lexicon> = None,
        /// What a verdict on a diff needs.
        pub shapes: Shapes = Shapes::DEFAULT,
        /// What canaries and characterization tests need.
        pub testing: Option<&'static dyn Testing> = None,
        pub project: Project = Project::DEFAULT,
        pub tools: Tools = Tools::DEFAULT,
    }
}

pub fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it == word)
}

pub fn fits_any(patterns: &str, text: &str) -> bool {
    patterns.split_ascii_whitespace().any(|it| fits(it, text))
}

impl Descriptor {
    pub fn claims(&self, path: &str) -> bool {
        self.extensions.iter().any(|own| {
            let dot = path.len().checked_sub(own.len() + 1);
            let ending = dot.and_then(|dot| path.get(dot..)?.strip_prefix('.'));
            ending.is_some_and(|it| self.is_same(it, own))
        })
    }

    /// Whether a file with no extension and this `#!` line is in the language.
    pub fn claims_shebang(&self, line: &str) -> bool {
        let mut programs = line.trim_start_matches("#!").split_whitespace();
        programs.any(|it| fits_any(self.interpreters, paths::file_name(it)))
    }

    pub fn is_keyword(&self, word: &str) -> bool {
        let mut all = self.keywords.iter().flat_map(|it| it.split(' '));
        all.any(|it| self.is_same(it, word))
            || is_among(self.sized_types, word.trim_end_matches(char::is_numeric))
    }

    /// The word that code importing this file is sure to hold.
    pub fn module_word(&self, path: &str) -> String {
        let stem = paths::file_name(path).split('.').next().unwrap_or(path);
        let folder = paths::file_name(paths::folder(path));
        match is_among(self.index_stems, stem) && !folder.is_empty() {
            true => folder.to_owned(),
            false => stem.to_owned(),
        }
    }

    fn is_same(&self, one: &str, other: &str) -> bool {
        one == other || (self.ignores_case && one.eq_ignore_ascii_case(other))
    }
}

/// Shorthands for what is asked most.
impl dyn Language + '_ {
    pub fn id(&self) -> &'static str {
        self.descriptor().id
    }

    pub fn typing(&self) -> Typing {
        self.descriptor().typing
    }

    pub fn claims(&self, path: &str) -> bool {
        self.descriptor().claims(path)
    }

    /// Whether a compiler holds the file to the types that a server infers. Elsewhere a server may
    /// name the one class that it knows of, such as a default's, and pass over what callers give.
    pub fn is_type_checked(&self, path: &str) -> bool {
        self.typing() == Typing::Static
            || is_among(self.descriptor().checked_extensions, paths::extension(path))
    }

    /// What its users call a kind of declaration.
    pub fn word(&self, kind: Kind) -> &'static str {
        let own = self.descriptor().kind_words.iter().find(|it| it.0 == kind);
        own.map_or(kind.word(), |it| it.1)
    }

    pub fn module_word(&self, path: &str) -> String {
        self.descriptor().module_word(path)
    }

    pub fn libraries(&self) -> Option<&'static Libraries> {
        self.descriptor().libraries.map(|read| read())
    }

    pub fn backend(&self) -> Option<&'static dyn Backend> {
        self.descriptor().backend
    }

    pub fn testing(&self) -> Option<&'static dyn Testing> {
        self.descriptor().testing
    }

    pub fn linker(&self) -> Option<&'static dyn Linker> {
        self.descriptor().linker
    }
}

/// The languages that are known, and the questions that concern them all.
#[derive(Clone, Copy)]
pub struct Registry(pub &'static [&'static dyn Language]);

impl Deref for Registry {
    type Target = [&'static dyn Language];

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl Registry {
    pub fn descriptors(self) -> impl Iterator<Item = &'static Descriptor> {
        self.0.iter().map(|it| it.descriptor())
    }

    /// The first language to claim a file by its extension.
    pub fn claiming(self, path: &str) -> Option<&'static dyn Language> {
        self.0.iter().copied().find(|it| it.claims(path))
    }

    /// The words of one list, from every language.
    pub fn words(
        self,
        list: fn(&Descriptor) -> &'static str,
    ) -> impl Iterator<Item = &'static str> {
        (self.descriptors()).flat_map(move |it| list(it).split_ascii_whitespace())
    }

    /// Whether `name` fits one list of patterns, in any language.
    pub fn lists(self, patterns: fn(&Descriptor) -> &'static str, name: &str) -> bool {
        self.words(patterns).any(|it| fits(it, name))
    }
}
