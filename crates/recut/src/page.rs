//! Text for a person or an agent. Everything written here stays text: sources and file names
//! can hold escape sequences, and none reaches the terminal.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

/// How recut was started, for next steps that can be pasted.
#[derive(Clone, Default)]
pub struct Shell {
    /// `recut`, with `-C DIR` if that was given.
    pub program: String,
    /// The command and its arguments as given, without those that confirm a write.
    pub arguments: Vec<String>,
}

impl Shell {
    pub fn command(&self, rest: impl Display) -> String {
        format!("{} {rest}", self.program)
    }

    /// Whether the command can run again by itself, which one that read a pipe can't.
    pub fn can_repeat(&self) -> bool {
        !self.arguments.iter().any(|word| word == "-")
    }

    /// The command that is running, with more flags.
    pub fn again(&self, flags: &str) -> String {
        let mut words: Vec<_> = self.arguments.iter().map(|word| quote(word)).collect();
        let end = words.iter().position(|word| word == "--");
        words.insert(end.unwrap_or(words.len()), flags.to_owned());
        self.command(words.join(" "))
    }
}

/// `word` as one word of a POSIX shell.
pub fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into)
}

pub struct Page {
    text: String,
    shell: Option<Shell>,
}

impl Page {
    /// A styled page for a person, or without a shell a plain and short one for an agent.
    pub fn new(shell: Option<Shell>) -> Self {
        Self {
            text: String::new(),
            shell,
        }
    }

    pub fn shell(&self) -> Option<Shell> {
        self.shell.clone()
    }

    /// How many rows of a list this reader gets.
    pub fn cap(&self, agent: usize, person: usize) -> usize {
        if self.shell.is_some() { person } else { agent }
    }

    pub fn put(&mut self, style: Style, text: impl Display) -> &mut Self {
        let style = if self.shell.is_some() { style } else { PLAIN };
        _ = write!(self.text, "{style}{}{style:#}", inert(&text.to_string()));
        self
    }

    pub fn end(&mut self) {
        self.text.push('\n');
    }

    pub fn line(&mut self, text: impl Display) {
        self.put(PLAIN, text).end();
    }

    /// An empty line, which only a person needs.
    pub fn gap(&mut self) {
        if self.shell.is_some() && !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.end();
        }
    }

    /// The first `cap` of `items`, and how many were left out.
    pub fn list<T>(&mut self, items: &[T], cap: usize, mut row: impl FnMut(&mut Self, &T)) {
        items.iter().take(cap).for_each(|item| row(self, item));
        self.more(items.len().saturating_sub(cap));
    }

    /// A list under a heading, or nothing at all where there are no items.
    pub fn section<T>(
        &mut self,
        style: Style,
        title: impl Display,
        items: &[T],
        cap: usize,
        row: impl FnMut(&mut Self, &T),
    ) {
        if !items.is_empty() {
            self.gap();
            self.put(style, format_args!("{title}:")).end();
            self.list(items, cap, row);
        }
    }

    pub fn warnings(&mut self, all: &[String]) {
        all.iter()
            .for_each(|it| self.put(DOUBT, "Warning: ").line(it));
    }

    pub fn more(&mut self, left_out: usize) {
        if left_out > 0 {
            self.put(FAINT, format_args!("  … and {left_out} more"))
                .end();
        }
    }

    pub fn next(&mut self, step: impl Display) {
        self.put(STRONG, "Next: ").line(step);
    }

    /// A command to paste, alone on its line, under what it does.
    pub fn offer(&mut self, purpose: &str, command: &str) {
        self.line(purpose);
        self.put(PLAIN, "  ").put(ACCENT, command).end();
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// `text` with control characters, and those that reorder a line, spelled as escapes.
pub fn inert(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && character != '\t') {
            result.extend(character.escape_default());
        } else {
            result.push(character);
        }
    }
    result
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most `limit` characters of `text`, with a mark where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text.to_owned(),
    }
}

/// "a.py:3", or "a.py".
pub fn at(file: &str, line: Option<u32>) -> String {
    line.map_or(file.to_owned(), |line| format!("{file}:{line}"))
}
