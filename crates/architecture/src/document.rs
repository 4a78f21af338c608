//! A file of settings or rules, and errors that point into it.

use std::fmt::Display;
use std::sync::Arc;

use recut_index::{Sources, is_word_char};
use recut_model::{Place, Refusal, Status};

const MAX_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub struct Document {
    pub path: String,
    /// As it is stored, with any byte order mark.
    pub stored: Arc<str>,
    text: Arc<str>,
}

impl Document {
    /// `None` if there is no such file. One that git ignores, or that is a link, counts.
    pub fn open(sources: &Sources, path: &str) -> Result<Option<Self>, Refusal> {
        let refuse = |why: String| {
            let reason = format!("{path} can't be used: {why}");
            Refusal::new(Status::InvalidArgs, reason, "Correct the file.")
        };
        let stored = match sources.find(path).map(|id| sources.file(id)) {
            Some(file) => match &file.problem {
                Some(problem) => return Err(refuse(problem.to_string())),
                None => file.text.clone(),
            },
            None => match sources.root().join(path).canonicalize() {
                Ok(real) => read_unlisted(sources, &real).map_err(refuse)?.into(),
                Err(_) => return Ok(None),
            },
        };
        if stored.len() > MAX_BYTES {
            return Err(refuse(too_large()));
        }
        let path = path.to_owned();
        let text = stored.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let text = text.replace('\r', "\n").into();
        Ok(Some(Self { path, stored, text }))
    }

    /// With plain line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first line from `start` on that holds `value` outside a comment, or else `start`.
    pub fn line_of(&self, value: &str, start: u32) -> u32 {
        self.find(&[value], start).unwrap_or(start)
    }

    /// The same, but a line that also holds `key` goes first.
    pub fn line_of_entry(&self, key: &str, value: &str, start: u32) -> u32 {
        (self.find(&[key, value], start)).unwrap_or_else(|| self.line_of(value, start))
    }

    fn find(&self, values: &[&str], start: u32) -> Option<u32> {
        let is_name = |letter| is_word_char(letter) || letter == '-';
        let holds = |line: &str, value: &str| {
            let code = line.split('#').next().unwrap_or(line);
            code.match_indices(value).any(|(at, _)| {
                !code[..at].ends_with(is_name) && !code[at + value.len()..].starts_with(is_name)
            })
        };
        let mut lines = (1..)
            .zip(self.text().lines())
            .filter(|&(number, _)| number >= start);
        let found = lines.find(|(_, line)| values.iter().all(|value| holds(line, value)));
        found.map(|(number, _)| number)
    }

    pub fn place(&self, line: u32, note: impl Into<String>) -> Place {
        Place {
            file: self.path.clone(),
            line: Some(line),
            note: note.into(),
        }
    }

    pub fn error(&self, line: u32, mistake: impl Display) -> Refusal {
        let mut lines = self.text().lines();
        let excerpt = lines.nth((line as usize).saturating_sub(1));
        let excerpt: String = excerpt.unwrap_or("").trim().chars().take(120).collect();
        let reason = format!("{}:{line}: {mistake}", self.path)
            .replace("expected u32", "expected a whole number, 0 or more")
            .replace("expected i64", "expected a whole number");
        let next = "Correct the file, and run this again.";
        Refusal::new(Status::InvalidArgs, reason, next).at(self.place(line, excerpt))
    }

    /// For a parser's message that ends in its own "at line 3 column 9".
    pub fn parse_error(&self, line: usize, error: impl Display) -> Refusal {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or(&message);
        self.error(line.max(1) as u32, cause)
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Result<T, Refusal> {
        serde_json::from_str(self.text()).map_err(|error| {
            let kind = if error.is_data() {
                ""
            } else {
                "this is not valid JSON: "
            };
            self.parse_error(error.line(), format!("{kind}{error}"))
        })
    }

    pub fn require_version(&self, key: &str, version: i64) -> Result<(), Refusal> {
        if version == 1 {
            return Ok(());
        }
        let mistake = format!("`{key}` is {version}, and this recut reads only version 1");
        let mut refusal = self.error(self.line_of(key, 1), mistake);
        refusal.next = "Upgrade recut, or correct the version.".into();
        Err(refusal)
    }
}

fn too_large() -> String {
    format!("it is over {} MiB", MAX_BYTES >> 20)
}

fn read_unlisted(sources: &Sources, real: &std::path::Path) -> Result<String, String> {
    let metadata = real.metadata().map_err(|error| error.to_string())?;
    if !real.starts_with(sources.root()) {
        return Err("it is a link that leaves the repository".to_owned());
    }
    if !metadata.is_file() {
        return Err("it isn't a file".to_owned());
    }
    if metadata.len() > MAX_BYTES as u64 {
        return Err(too_large());
    }
    std::fs::read_to_string(real).map_err(|error| error.to_string())
}
