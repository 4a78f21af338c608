//! As much of a language as it takes to find its tokens and statements.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::token::{Lexed, Role, hash};

pub struct Lexicon {
    /// Code is only compared with code in a syntax of the same name.
    pub name: &'static str,
    lex: fn(&str, &'static Lexicon) -> Lexed,
    features: u64,
    words: Words,
    keywords: OnceLock<Keywords>,
}

/// A language's words, by what they do. A `?` marks a soft keyword.
pub type Words = &'static [(Role, &'static str)];

/// A keyword's role, and whether it is soft: a plain name wherever no word follows it.
pub type Keywords = FxHashMap<u32, (Role, bool)>;

/// A way in which a language differs from the plainest one with braces and semicolons.
#[derive(Clone, Copy)]
pub enum Feature {
    /// `# …`
    HashComments,
    /// `-- …`
    DashComments,
    /// `//` starts no comment.
    NoSlashComments,
    /// Nor does `/*`.
    NoBlockComments,
    NestedComments,
    /// `/…/`
    RegexLiterals,
    /// `"""…"""`
    TripleQuotes,
    /// `@"…"` has no escapes, and `$"…"` is a string too.
    VerbatimStrings,
    /// No string has escapes, and only single quotes make one: other quotes hold a name.
    StandardStrings,
    /// A string in backticks has no escapes.
    RawBackticks,
    /// Any string may span lines.
    MultilineStrings,
    /// `${…}` holds code in backticks.
    TemplateLiterals,
    /// `${…}` holds code in any string.
    Interpolation,
    /// `rb"…"`, `f"…"`
    LetterPrefixes,
    /// `br#"…"#`, `c"…"`
    HashedStrings,
    /// `<<END`
    Heredocs,
    /// `$$ … $$` holds a function's body.
    DollarQuotes,
    /// `'a` needn't be closed.
    Lifetimes,
    /// `pair.0`
    TupleFields,
    /// `x -> …` is a function.
    ThinArrows,
    IgnoresCase,
    /// No name is a local that a copy could rename.
    FixedNames,

    /// A line break can end a statement, though the lexer doesn't mark it.
    EndsAtLineBreak,
    /// A line that starts with an operator or a bracket goes on from the last.
    LeadingOperators,
    /// `{` is only ever data, because blocks are suites.
    OnlySuites,
    /// A statement goes on after its suite.
    SuitesGoOn,
    /// The lexer has found each header's end, so `a if b else c` opens no block.
    ColonHeaders,
    /// A header may hold statements: `if x := f(); x {`.
    HeaderStatements,
    /// A file's top level holds statements that run, besides declarations.
    RunsTopLevel,
    /// Its statements do something without calling anything.
    ActsWithoutCalls,
    /// A statement is a command and its words, and `name() {` is a function.
    Commands,
    /// A function goes by the first name in its header.
    NamedFirst,
    /// `name(…) {` is a function.
    BareMethods,
    /// `name {` is a block.
    BareBlocks,
    /// A brace is code wherever it follows no name, and after `=>` it is an arm's.
    BlockExpressions,
    /// A brace among members is code: accessors, or an initialiser.
    MemberBlocks,
    /// `new T() {` opens a body of members.
    AnonymousClasses,
    /// `const name = (…) => …` defines a function.
    ArrowFunctions,
    /// `int Name(…) => …` defines a member.
    ArrowMembers,
    /// A header may hold a type in braces.
    TypeLiterals,
    /// `struct` and `interface` may stand inside any type, and open no block.
    AnonymousRecords,
    /// `[Attribute]`
    BracketAttributes,
    /// `pub(crate)`
    ScopedModifiers,
    /// `name!(…)`
    Macros,
    /// `{ total }` is a key and a variable.
    Shorthands,
    /// `f(name=…)` names a parameter, and `{name: …}` uses a variable.
    KeywordArguments,
    /// `<b title={a}>{b}</b>`
    Markup,
}

impl Lexicon {
    pub const fn new(name: &'static str, mut features: &[Feature], words: Words) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = features {
            bits |= 1 << *first as u64;
            features = rest;
        }
        Self {
            name,
            lex: super::lex,
            features: bits,
            words,
            keywords: OnceLock::new(),
        }
    }

    /// For a language that the common lexer doesn't suit, or doesn't finish.
    pub const fn lexed_by(mut self, lex: fn(&str, &'static Lexicon) -> Lexed) -> Self {
        self.lex = lex;
        self
    }

    pub fn lex(&'static self, text: &str) -> Lexed {
        (self.lex)(text, self)
    }

    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features & (1 << feature as u64) != 0
    }

    pub fn keywords(&self) -> &Keywords {
        self.keywords.get_or_init(|| {
            let lists = self.words.iter();
            let words = lists.flat_map(|&(role, list)| list.split(' ').map(move |w| (role, w)));
            let entry = |(role, word): (Role, &str)| {
                let bare = word.trim_end_matches('?');
                (hash(bare.as_bytes()), (role, bare != word))
            };
            words.map(entry).collect()
        })
    }
}
