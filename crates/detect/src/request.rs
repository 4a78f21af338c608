//! What a caller asks for.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Serialize;

use crate::Error;

/// How the universe is cut. A word means the same for every detector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    All,
    /// What the commits in `since..HEAD` changed.
    Range,
    /// What the index changes, as the index has it.
    Staged,
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self, Error> {
        match word {
            "all" => Ok(Self::All),
            "range" => Ok(Self::Range),
            "staged" => Ok(Self::Staged),
            _ => Err(Error::new(format!(
                "`{word}` isn't a scope. Use all, range or staged."
            ))),
        }
    }
}

/// It has no `Debug`, because its variables hold tokens.
#[derive(Clone, Default)]
pub struct Request {
    pub scope: Scope,
    pub since: Option<String>,
    variables: BTreeMap<String, String>,
}

impl Request {
    /// Scope `all`, with the process's variables.
    pub fn from_environment() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self {
            variables: variables.collect(),
            ..Self::default()
        }
    }

    /// Sets a variable, as a flag does. Variables win over `recut.toml`.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.insert(name.to_owned(), value.to_string());
        self
    }

    /// `None` when it is unset or blank.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        let value = self.variables.get(name)?.trim();
        (!value.is_empty()).then(|| value.to_owned())
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<u32>, Error> {
        let parse = |text: String| {
            text.parse().map_err(|_| {
                Error::new(format!(
                    "{name} is `{text}`. Make it a whole number, or unset it."
                ))
            })
        };
        self.text(name).map(parse).transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> Result<Option<bool>, Error> {
        let parse = |text: String| match text.to_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(Error::new(format!(
                "{name} is `{text}`. Make it true or false."
            ))),
        };
        self.text(name).map(parse).transpose()
    }

    /// Split at the commas that no `{a,b}` holds.
    pub(crate) fn list(&self, name: &str) -> Option<Vec<String>> {
        let (text, mut depth) = (self.text(name)?, 0);
        let items = text.split(|character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            character == '\n' || (character == ',' && depth <= 0)
        });
        let items = items.map(str::trim).filter(|item| !item.is_empty());
        Some(items.map(str::to_owned).collect())
    }
}
