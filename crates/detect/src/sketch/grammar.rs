//! As much of each language as it takes to find its tokens and statements.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::keywords;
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

    fn words(self) -> keywords::Keywords {
        match self {
            Self::Script => keywords::SCRIPT,
            Self::Python => keywords::PYTHON,
            Self::Go => keywords::GO,
            Self::Rust => keywords::RUST,
            Self::Java => keywords::JAVA,
            Self::CSharp => keywords::C_SHARP,
            Self::Solidity => keywords::SOLIDITY,
            Self::Shell => keywords::SHELL,
            Self::Terraform => &[(Role::Constant, "true false null")],
            Self::Sql => keywords::SQL,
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
