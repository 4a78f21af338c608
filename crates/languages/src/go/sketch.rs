//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "go",
    &[
        RawBackticks,
        EndsAtLineBreak,
        HeaderStatements,
        AnonymousRecords,
    ],
    WORDS,
);

#[rustfmt::skip]
const WORDS: Words = &[
    (Reserved, "string bool byte rune error any int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64 map chan"),
    (Constant, "true false nil"),
    (Prefix, "go defer range"),
    (Binder, "var const"),
    (Jump, "return break continue goto fallthrough"),
    (Control, "if for switch select"),
    (Sequel, "else"),
    (Label, "case default"),
    (Function, "func"),
    (Record, "struct interface type"),
    (Import, "import package"),
];
