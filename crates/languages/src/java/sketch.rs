//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "java",
    &[
        TripleQuotes,
        ThinArrows,
        BareMethods,
        MemberBlocks,
        AnonymousClasses,
    ],
    WORDS,
);

#[rustfmt::skip]
const WORDS: Words = &[
    (Reserved, "this super void boolean byte char short int long float double"),
    (Constant, "true false null"),
    (Prefix, "new assert"),
    (Infix, "instanceof extends implements throws"),
    (Binder, "var?"),
    (Modifier, "public private protected static final abstract native"),
    (Jump, "return throw break continue yield?"),
    (Control, "if for while do switch try"),
    (Sequel, "else catch finally"),
    (Label, "case default"),
    (Container, "class interface enum record?"),
    (Import, "import package"),
];
