//! Works out which file a `source` command names, without running anything.

use super::*;
use crate::paths;

impl Lowering<'_> {
    pub(super) fn source_file(&mut self, arguments: &[Node], extension: &str) {
        arguments.iter().for_each(|&word| self.word(word));
        let Some(&word) = arguments.iter().find(|&&word| self.source(word) != "--") else {
            return;
        };
        let span = self.span(word);
        let mut path = self
            .directive(span.start)
            .unwrap_or_else(|| self.path_of(word));
        if !path.ends_with(extension) && !path.ends_with(".sh") {
            path.push_str(extension);
        }
        self.notes.sources.push(Source { span, path });
    }

    /// The path in a `# shellcheck source=` comment above the command.
    fn directive(&self, offset: u32) -> Option<String> {
        let above = self.text[..offset as usize].rsplit('\n').skip(1);
        let mut comments = above.take_while(|line| line.trim_start().starts_with('#'));
        let path = comments.find_map(|line| {
            let (_, settings) = line.split_once("shellcheck ")?;
            settings
                .split_whitespace()
                .find_map(|word| word.strip_prefix("source="))
        })?;
        (path != "/dev/null").then(|| path.trim_start_matches("SCRIPTDIR/").to_owned())
    }

    pub(super) fn path_of(&self, word: Node) -> String {
        let text = self.source(word);
        match word.kind() {
            "word" | "number" | "string_content" => text.to_owned(),
            "raw_string" => text.trim_matches('\'').to_owned(),
            "string" | "concatenation" => named_children(word)
                .into_iter()
                .map(|part| self.path_of(part))
                .collect(),
            "simple_expansion" | "expansion" => {
                self.expanded_path(text.trim_matches(['$', '{', '}']))
            }
            "command_substitution" => self.printed_path(word).unwrap_or_else(|| "*".to_owned()),
            _ => "*".to_owned(),
        }
    }

    fn expanded_path(&self, expansion: &str) -> String {
        let name = expansion
            .split(|c| !is_name_char(c))
            .next()
            .unwrap_or_default();
        let own = format!("{ROOT}/{}", self.path);
        let value = match name {
            "0" | "BASH_SOURCE" | "BATS_TEST_FILENAME" => &own,
            "BATS_TEST_DIRNAME" => paths::folder(&own),
            _ => self.paths.get(name).map_or("*", String::as_str),
        };
        match expansion[name.len()..].trim_start_matches("[0]") {
            "" | ":-$0" | ":?" => value.to_owned(),
            "%/*" => parent(value),
            _ => "*".to_owned(),
        }
    }

    /// What `dirname`, `cd ... && pwd` and their kind print.
    fn printed_path(&self, node: Node) -> Option<String> {
        let mut command = node;
        while command.kind() != "command" {
            command = command.named_child(0)?;
        }
        let name = self.source(command.child_by_field_name("name")?);
        let last = *field_children(command, "argument").last()?;
        match name {
            "dirname" => Some(parent(&self.path_of(last))),
            "realpath" | "readlink" => Some(self.path_of(last)),
            "cd" if self.source(node).matches("cd ").count() == 1 => Some(self.path_of(last)),
            "git" if self.source(last) == "--show-toplevel" => Some(ROOT.to_string()),
            _ => None,
        }
    }
}

fn parent(path: &str) -> String {
    match path.ends_with('*') {
        true => "*".to_owned(),
        false => format!("{path}/.."),
    }
}
