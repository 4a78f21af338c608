//! What the search for clones must know of the syntax.

use recut_index::lexer::{Feature::*, Lexicon, Role::*, Words};

pub static LEXICON: Lexicon = Lexicon::new("solidity", &[BareMethods], WORDS);

#[rustfmt::skip]
const WORDS: Words = &[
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
