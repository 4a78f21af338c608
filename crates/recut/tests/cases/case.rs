//! A case file: a TOML header, then files, each after a `-- path --` line.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::tree::Tree;

/// A path glob and a regular expression.
pub type Rule = (String, String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    pub about: String,
    pub tool: String,
    pub args: Value,
    pub expect: Expect,
    pub run: Option<String>,
    pub status: Option<String>,
    #[serde(default)]
    pub server: bool,
    #[serde(default)]
    pub uncertain: BTreeSet<String>,
    #[serde(default)]
    pub has: Vec<Rule>,
    #[serde(default)]
    pub lacks: Vec<Rule>,
    #[serde(default)]
    pub once: Vec<Rule>,
    eol: Option<LineEnd>,
    #[serde(default)]
    bom: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Apply,
    Refuse,
    Flag,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LineEnd {
    Lf,
    Crlf,
}

pub struct Case {
    pub header: Header,
    sections: BTreeMap<String, String>,
}

impl Case {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
        let mut parts = vec![("", String::new())];
        for line in text.split_inclusive('\n') {
            match line
                .strip_prefix("-- ")
                .and_then(|rest| rest.strip_suffix(" --\n"))
            {
                Some(name) => parts.push((name, String::new())),
                None => parts.last_mut().unwrap().1.push_str(line),
            }
        }
        let header =
            toml::from_str(&parts.remove(0).1).map_err(|error| format!("bad header: {error}"))?;
        let mut sections = BTreeMap::new();
        for (name, text) in parts {
            if sections.insert(name.to_owned(), text).is_some() {
                return Err(format!("two sections are named {name}"));
            }
        }
        let case = Self { header, sections };
        case.flaw()
            .map_or(Ok(case), |flaw| Err(format!("bad case: {flaw}")))
    }

    /// What would let the case pass while checking less than it seems to.
    fn flaw(&self) -> Option<&'static str> {
        let header = &self.header;
        let applies = header.expect == Expect::Apply;
        let flaws = [
            (
                applies && self.is_exact() && self.with("want").is_none(),
                "it has no want/ files",
            ),
            (
                (header.expect == Expect::Flag) == header.uncertain.is_empty(),
                "`uncertain` goes with expect = \"flag\"",
            ),
            (
                header.status.is_some() && header.expect != Expect::Refuse,
                "`status` goes with expect = \"refuse\"",
            ),
        ];
        flaws
            .into_iter()
            .find_map(|(found, flaw)| found.then_some(flaw))
    }

    pub fn is_rename(&self) -> bool {
        matches!(
            &*self.header.tool,
            "rename_symbol" | "rename_related_symbols"
        )
    }

    /// Whether `want/` is the only right answer.
    pub fn is_exact(&self) -> bool {
        let Header {
            has, lacks, once, ..
        } = &self.header;
        self.is_rename() || (has.is_empty() && lacks.is_empty() && once.is_empty())
    }

    pub fn input(&self) -> Tree {
        let is_input = |name: &str| {
            !["want/", "naive/", "gone/"]
                .iter()
                .any(|top| name.starts_with(top))
        };
        let files = self.sections.iter().filter(|(name, _)| is_input(name));
        files
            .map(|(name, text)| (name.clone(), self.encode(text)))
            .collect()
    }

    /// The input with the `want` or `naive` files laid over it, if the case has any.
    pub fn with(&self, overlay: &str) -> Option<Tree> {
        let mut tree = self.input();
        for (name, text) in &self.sections {
            match name.split_once('/') {
                Some((top, path)) if top == overlay => tree.insert(path.into(), self.encode(text)),
                Some(("gone", path)) if overlay == "want" => tree.remove(path),
                _ => None,
            };
        }
        (tree != self.input()).then_some(tree)
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let mark = if self.header.bom { "\u{feff}" } else { "" };
        let end = if self.header.eol == Some(LineEnd::Crlf) {
            "\r\n"
        } else {
            "\n"
        };
        format!("{mark}{}", text.replace('\n', end)).into_bytes()
    }
}
