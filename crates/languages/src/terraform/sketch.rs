//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "terraform",
    &[
        HashComments,
        Interpolation,
        Heredocs,
        FixedNames,
        EndsAtLineBreak,
        RunsTopLevel,
        ActsWithoutCalls,
        BareBlocks,
    ],
    WORDS,
);

#[rustfmt::skip]
const WORDS: Words = &[
    (Constant, "true false null"),
];
