//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "sql",
    &[
        DashComments,
        NoSlashComments,
        StandardStrings,
        DollarQuotes,
        IgnoresCase,
        FixedNames,
        OnlySuites,
        SuitesGoOn,
        RunsTopLevel,
        ActsWithoutCalls,
    ],
    WORDS,
);

#[rustfmt::skip]
const WORDS: Words = &[
    (Constant, "true false"),
    (Function, "function procedure"),
];
