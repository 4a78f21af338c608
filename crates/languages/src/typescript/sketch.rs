//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "typescript",
    &[
        RegexLiterals,
        TemplateLiterals,
        EndsAtLineBreak,
        LeadingOperators,
        RunsTopLevel,
        BareMethods,
        ArrowFunctions,
        TypeLiterals,
        Shorthands,
        Markup,
    ],
    WORDS,
);

#[rustfmt::skip]
const WORDS: Words = &[
    (Reserved, "this super void any unknown never"),
    (Builtin, "string number boolean object symbol bigint console window document process"),
    (Constant, "true false null undefined"),
    (Prefix, "new typeof delete await keyof?"),
    (Infix, "in instanceof of? as? satisfies? extends implements"),
    (Binder, "const let var"),
    (Modifier, "export async public private protected static readonly? abstract? override?"),
    (Jump, "return throw break continue yield"),
    (Control, "if for while do switch try"),
    (Sequel, "else catch finally"),
    (Label, "case default"),
    (Function, "function"),
    (Container, "class namespace? module?"),
    (Record, "interface enum type? declare?"),
    (Import, "import"),
];
