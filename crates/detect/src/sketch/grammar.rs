//! As much of each language as it takes to find its tokens and statements.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::token::{Role, hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    Script,
    Python,
    Go,
    Rust,
    Java,
    CSharp,
    Solidity,
    Shell,
    Terraform,
    Sql,
    /// A GitHub Actions workflow or action.
    Workflow,
}

/// A keyword's role, and whether it is soft: a plain name wherever no word follows it.
pub type Keywords = FxHashMap<u32, (Role, bool)>;

impl Syntax {
    pub(super) const ALL: [Self; 11] = [
        Self::Script,
        Self::Python,
        Self::Go,
        Self::Rust,
        Self::Java,
        Self::CSharp,
        Self::Solidity,
        Self::Shell,
        Self::Terraform,
        Self::Sql,
        Self::Workflow,
    ];

    /// By [`recut_index::Language::id`].
    pub fn of_language(id: &str) -> Option<Self> {
        Some(match id {
            "typescript" => Self::Script,
            "python" => Self::Python,
            "go" => Self::Go,
            "rust" => Self::Rust,
            "java" => Self::Java,
            "csharp" => Self::CSharp,
            "solidity" => Self::Solidity,
            "shell" => Self::Shell,
            "terraform" => Self::Terraform,
            "sql" => Self::Sql,
            _ => return None,
        })
    }

    pub fn of_yaml(path: &str) -> Option<Self> {
        let stem = path.strip_suffix(".yml").or(path.strip_suffix(".yaml"))?;
        let is_action = stem.rsplit('/').next() == Some("action");
        (is_action || stem.contains(".github/workflows/")).then_some(Self::Workflow)
    }

    /// Whether a line break can end a statement, where the lexer hasn't marked the ends itself.
    pub fn ends_at_line_break(self) -> bool {
        matches!(self, Self::Script | Self::Go | Self::Terraform)
    }

    /// Whether `name(…) {` is a function.
    pub fn has_bare_methods(self) -> bool {
        matches!(
            self,
            Self::Script | Self::Java | Self::CSharp | Self::Solidity
        )
    }

    /// Whether `{` is only ever data, because blocks are suites.
    pub fn has_only_suites(self) -> bool {
        matches!(
            self,
            Self::Python | Self::Shell | Self::Sql | Self::Workflow
        )
    }

    /// Whether a file's top level holds statements that run, besides declarations.
    pub fn runs_top_level(self) -> bool {
        matches!(
            self,
            Self::Script | Self::Python | Self::Shell | Self::Terraform | Self::Sql
        )
    }

    /// Whether its statements do something without calling anything.
    pub fn is_imperative_without_calls(self) -> bool {
        matches!(
            self,
            Self::Shell | Self::Terraform | Self::Sql | Self::Workflow
        )
    }

    pub fn keywords(self) -> &'static Keywords {
        static TABLES: LazyLock<[Keywords; 11]> = LazyLock::new(|| {
            Syntax::ALL.map(|syntax| {
                let lists = syntax.words().iter();
                let words = lists.flat_map(|&(role, list)| list.split(' ').map(move |w| (role, w)));
                let entry = |(role, word): (Role, &str)| {
                    let bare = word.trim_end_matches('?');
                    (hash(bare.as_bytes()), (role, bare != word))
                };
                words.map(entry).collect()
            })
        });
        &TABLES[self as usize]
    }

    /// A `?` marks a soft keyword.
    #[rustfmt::skip]
    fn words(self) -> &'static [(Role, &'static str)] {
        use Role::*;
        match self {
            Self::Script => &[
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
            ],
            Self::Python => &[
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
            ],
            Self::Go => &[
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
            ],
            Self::Rust => &[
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
            ],
            Self::Java => &[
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
            ],
            Self::CSharp => &[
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
            ],
            Self::Solidity => &[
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
            ],
            Self::Shell => &[
                (Binder, "local declare readonly export read"),
                (Jump, "return exit break continue"),
                (Control, "if for while until select case"),
                (Sequel, "else elif"),
                (Function, "function"),
                (Import, "source ."),
            ],
            Self::Terraform => &[(Constant, "true false null")],
            Self::Sql => &[
                (Constant, "true false"),
                (Function, "function procedure"),
            ],
            Self::Workflow => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Syntax;

    #[test]
    fn every_language_has_a_syntax() {
        for language in recut_languages::ALL {
            let id = language.id();
            assert!(Syntax::of_language(id).is_some(), "{id}");
        }
        for (index, syntax) in Syntax::ALL.into_iter().enumerate() {
            assert_eq!(syntax as usize, index);
        }
    }
}
