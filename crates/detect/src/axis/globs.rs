//! The glob filter.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::Error;

/// As in `.gitignore`: `*` stays in one folder, a pattern with no `/` matches at any depth, and a
/// folder stands for all that it holds. `!` excludes. With no pattern, everything passes.
#[derive(Default)]
pub struct Globs {
    included: GlobSet,
    excluded: GlobSet,
}

impl Globs {
    pub fn new(variable: &str, patterns: &[String]) -> Result<Self, Error> {
        let invalid = |error: globset::Error| {
            Error::new(format!(
                "{variable} isn't a list of globs: {error}. Correct it."
            ))
        };
        let (mut included, mut excluded) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for pattern in patterns {
            let (set, pattern) = match pattern.strip_prefix('!') {
                Some(rest) => (&mut excluded, rest),
                None => (&mut included, pattern.as_str()),
            };
            let pattern = pattern.trim_end_matches('/');
            let anchored = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
                _ if matches!(pattern, "" | ".") => "**".to_owned(),
                Some(rest) => rest.to_owned(),
                None if pattern.contains('/') => pattern.to_owned(),
                None => format!("**/{pattern}"),
            };
            for glob in [format!("{anchored}/**"), anchored].iter().rev() {
                let glob = GlobBuilder::new(glob).literal_separator(true).build();
                set.add(glob.map_err(invalid)?);
            }
        }
        Ok(Self {
            included: included.build().map_err(invalid)?,
            excluded: excluded.build().map_err(invalid)?,
        })
    }

    pub fn admits(&self, path: &str) -> bool {
        (self.included.is_empty() || self.included.is_match(path)) && !self.excluded.is_match(path)
    }
}
