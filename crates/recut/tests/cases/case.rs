//! A case file: a TOML header, then files, each after a `-- path --` line.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use recut_workflow::refactor::Refactoring;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tree::Tree;

/// Files and folders that decide what is listed, or that are read though they aren't.
const ON_DISK: [&str; 4] = [".gitignore", "node_modules", "pyvenv.cfg", "site-packages"];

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
    end_to_end: bool,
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

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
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
    /// Its path under `cases/`, without the extension.
    pub name: String,
    pub header: Header,
    path: PathBuf,
    sections: BTreeMap<String, String>,
}

impl Case {
    pub fn read(name: &str, path: &Path) -> Result<Self, String> {
        let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
        let mut parts = vec![("", String::new())];
        for line in text.split_inclusive('\n') {
            match section(line) {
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
        let case = Self {
            name: name.to_owned(),
            header,
            path: path.to_owned(),
            sections,
        };
        case.flaw()
            .map_or(Ok(case), |flaw| Err(format!("bad case: {flaw}")))
    }

    /// What would let the case pass while checking less than it seems to.
    fn flaw(&self) -> Option<&'static str> {
        let header = &self.header;
        let applies = header.expect == Expect::Apply;
        let flaws = [
            (
                !applies && (self.with("want").is_some() || !self.is_exact()),
                "only expect = \"apply\" has a result to describe",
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

    /// Its call, unless only the binary can make that, or its files must be on a disk.
    pub fn request(&self) -> Option<Refactoring> {
        let header = &self.header;
        let is_unlisted = |path: &String| path.split('/').any(|it| ON_DISK.contains(&it));
        let needs_disk = self.sections.keys().any(is_unlisted);
        let call = json!({"tool": header.tool, "args": header.args});
        let request = serde_json::from_value(call).ok();
        request.filter(|_| !header.server && !header.end_to_end && !needs_disk)
    }

    /// Rewrites its `want/` and `gone/` sections to say `result`.
    pub fn update(&self, result: &Tree) -> std::io::Result<()> {
        let (mut text, mut is_kept) = (String::new(), true);
        for line in fs::read_to_string(&self.path)?.split_inclusive('\n') {
            if let Some(name) = section(line) {
                is_kept = !name.starts_with("want/") && !name.starts_with("gone/");
            }
            text.extend(is_kept.then_some(line));
        }
        let input = self.input();
        for (path, bytes) in result.iter().filter(|it| input.get(it.0) != Some(it.1)) {
            let plain = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
            text += &format!(
                "-- want/{path} --\n{}",
                plain.trim_start_matches('\u{feff}')
            );
        }
        for path in input.keys().filter(|it| !result.contains_key(*it)) {
            text += &format!("-- gone/{path} --\n");
        }
        fs::write(&self.path, text)
    }

    fn is_rename(&self) -> bool {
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

fn section(line: &str) -> Option<&str> {
    line.strip_prefix("-- ")?.strip_suffix(" --\n")
}
