//! Each language's words, by what they do. A `?` marks a soft keyword.

use super::token::Role::{self, *};

pub type Keywords = &'static [(Role, &'static str)];

#[rustfmt::skip]
pub const SCRIPT: Keywords = &[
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

#[rustfmt::skip]
pub const PYTHON: Keywords = &[
    (Builtin, "str int float bool bytes list dict set tuple object frozenset len"),
    (Constant, "True False None"),
    (Prefix, "not await del assert lambda global nonlocal"),
    (Reserved, "pass"),
    (Infix, "in is and or"),
    (Binder, "as"),
    (Modifier, "async"),
    (Jump, "return raise break continue yield"),
    (Control, "if for while try with"),
    (Sequel, "else elif except finally"),
    (Function, "def"),
    (Container, "class"),
    (Import, "import from"),
];

#[rustfmt::skip]
pub const GO: Keywords = &[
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

#[rustfmt::skip]
pub const RUST: Keywords = &[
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

#[rustfmt::skip]
pub const JAVA: Keywords = &[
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

#[rustfmt::skip]
pub const C_SHARP: Keywords = &[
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

#[rustfmt::skip]
pub const SOLIDITY: Keywords = &[
    (Reserved, "this super msg block tx address bool string bytes bytes32 uint uint8 uint128 uint256 int int256 mapping memory storage calldata public private internal external view pure payable virtual override returns"),
    (Constant, "true false"),
    (Prefix, "new delete emit"),
    (Infix, "is"),
    (Jump, "return revert break continue"),
    (Control, "if for while do try unchecked assembly"),
    (Sequel, "else catch"),
    (Function, "function modifier"),
    (Container, "contract interface library"),
    (Record, "struct enum event error?"),
    (Import, "import pragma using"),
];

#[rustfmt::skip]
pub const SHELL: Keywords = &[
    (Binder, "local declare readonly export read"),
    (Jump, "return exit break continue"),
    (Control, "if for while until select case"),
    (Sequel, "else elif"),
    (Function, "function"),
    (Import, "source ."),
];

#[rustfmt::skip]
pub const SQL: Keywords = &[
    (Constant, "true false"),
    (Function, "function procedure"),
];
