//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "csharp",
    &[
        HashComments,
        TripleQuotes,
        VerbatimStrings,
        BareMethods,
        MemberBlocks,
        ArrowMembers,
        BracketAttributes,
    ],
    WORDS,
);

#[rustfmt::skip]
const WORDS: Words = &[
    (Reserved, "this base void bool byte char short int long uint ulong float double decimal string object"),
    (Constant, "true false null"),
    (Prefix, "new await typeof ref"),
    (Infix, "in is as where?"),
    (Binder, "var const out"),
    (Modifier, "public private protected internal static readonly sealed abstract virtual override async partial?"),
    (Jump, "return throw break continue yield? goto"),
    (Control, "if for foreach while do switch try lock using checked unchecked fixed"),
    (Sequel, "else catch finally"),
    (Label, "case default"),
    (Container, "class interface struct namespace record?"),
    (Record, "enum"),
];
