//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "rust",
    &[
        NestedComments,
        MultilineStrings,
        HashedStrings,
        Lifetimes,
        TupleFields,
        BlockExpressions,
        ScopedModifiers,
        Macros,
        Shorthands,
    ],
    WORDS,
);

#[rustfmt::skip]
const WORDS: Words = &[
    (Reserved, "self Self super crate str bool char usize isize u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64"),
    (Constant, "true false"),
    (Prefix, "move dyn ref"),
    (Infix, "in as where"),
    (Binder, "let mut const static"),
    (Modifier, "pub async unsafe extern"),
    (Jump, "return break continue"),
    (Control, "if for while loop"),
    (Sequel, "else"),
    (Match, "match"),
    (Function, "fn"),
    (Container, "impl trait mod"),
    (Record, "struct enum union? type"),
    (Import, "use"),
];
