//! The rule files that are Markdown with YAML in it.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use recut_model::{Place, Refusal};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::form::{Form, List, TermForm};
use super::{Part, Prose, Rules};
use crate::document::Document;

const LANGUAGE_KEY: &str = "ubiquitous_language";

/// YAML, and the line of its file that it starts on.
struct Block {
    text: String,
    start: u32,
}

impl Block {
    fn parse<T: DeserializeOwned>(&self, document: &Document) -> Result<T, Refusal> {
        serde_norway::from_str(&self.text).map_err(|error| {
            let within = error.location().map_or(1, |at| at.line());
            document.parse_error(self.start as usize + within - 1, error)
        })
    }

    fn has_top_key(&self, key: &str) -> bool {
        let margin = self
            .text
            .lines()
            .filter(|line| is_content(line))
            .map(indent)
            .min();
        (self.text.lines()).any(|line| Some(indent(line)) == margin && opens(line, key))
    }

    /// Each entry with this key, at any depth, as a block of its own.
    fn entries(&self, key: &str) -> Vec<Block> {
        let lines: Vec<_> = self.text.lines().collect();
        let entry = |(index, first): (usize, &&str)| {
            let belongs = |line: &&&str| {
                let is_item = line.trim_start().starts_with("- ") || line.trim() == "]";
                !is_content(line) || indent(line) + usize::from(is_item) > indent(first)
            };
            let count = lines[index + 1..].iter().take_while(belongs).count();
            Block {
                text: lines[index..=index + count].join("\n"),
                start: self.start + index as u32,
            }
        };
        let firsts = lines
            .iter()
            .enumerate()
            .filter(|(_, line)| opens(line, key));
        firsts.map(entry).collect()
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

fn opens(line: &str, key: &str) -> bool {
    let name = line.split_once(':').map(|(name, _)| name);
    name.is_some_and(|name| name.trim().trim_matches(['"', '\'']) == key)
}

/// The fenced blocks that may be YAML, and the text around them. Each block says whether its fence
/// names YAML.
fn split(document: &Document) -> (Vec<(Block, bool)>, String) {
    let text = document.text();
    let (mut blocks, mut prose, mut done) = (Vec::new(), String::new(), 0);
    let mut is_open = false;
    let events = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    for (event, range) in events.into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split([' ', '{', ',']).next().unwrap_or_default();
                let is_yaml = matches!(&*language.to_lowercase(), "yaml" | "yml");
                is_open = is_yaml || language.is_empty();
                if is_open {
                    let (text, start) = (
                        String::new(),
                        recut_model::line_at(document.text(), range.start) + 1,
                    );
                    blocks.push((Block { text, start }, is_yaml));
                }
                if is_yaml {
                    prose.push_str(&text[done..range.start]);
                    done = range.end;
                }
            }
            Event::Text(content) if is_open => {
                (blocks.last_mut().iter_mut()).for_each(|(block, _)| block.text.push_str(&content));
            }
            Event::End(TagEnd::CodeBlock) => is_open = false,
            _ => {}
        }
    }
    (blocks, prose + &text[done..])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapped {
    architecture: Form,
}

/// `architecture-rules.md`.
pub fn steering(document: &Document, rules: &mut Rules) -> Result<Vec<Part>, Refusal> {
    let (blocks, prose) = split(document);
    let mut parts = Vec::new();
    for (block, is_yaml) in blocks {
        let form = if block.has_top_key("architecture") {
            block.parse::<Wrapped>(document)?.architecture
        } else if Form::KEYS.iter().any(|key| block.has_top_key(key)) {
            block.parse(document)?
        } else {
            let keys = Form::KEYS.join(", ");
            let note = format!("this block isn't checked: it has none of the keys {keys}");
            (rules.skipped).extend(is_yaml.then(|| document.place(block.start, note)));
            continue;
        };
        parts.push(Part {
            document: document.clone(),
            start: block.start,
            form,
        });
    }
    if prose.lines().any(is_content) {
        let lines = prose.lines().map(str::trim_end);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        rules.prose.push(Prose {
            file: document.path.clone(),
            text: lines.join("\n"),
        });
    } else if parts.is_empty() {
        rules.skipped.push(document.place(1, "it holds no rules"));
    }
    Ok(parts)
}

#[derive(Deserialize)]
struct DomainModel {
    ubiquitous_language: Option<Vec<Entry>>,
}

/// A domain model says more of a term than a check needs, so other fields are let be.
#[derive(Deserialize)]
#[serde(expecting = "a `term` with its `aliases`")]
struct Entry {
    term: String,
    definition: Option<String>,
    #[serde(default, alias = "alias")]
    aliases: List,
}

/// `domain-model.md`. Its YAML may be fenced, front matter, or the file itself.
pub fn domain_model(document: &Document, skipped: &mut Vec<Place>) -> Result<Vec<Part>, Refusal> {
    let (blocks, _) = split(document);
    let fenced = blocks
        .iter()
        .flat_map(|(block, _)| block.entries(LANGUAGE_KEY));
    let mut entries: Vec<_> = fenced.collect();
    if entries.is_empty() {
        let text = document.text().to_owned();
        entries = Block { text, start: 1 }.entries(LANGUAGE_KEY);
    }
    let mut parts = Vec::new();
    for block in entries {
        let model: DomainModel = block.parse(document)?;
        let terms = model.ubiquitous_language.into_iter().flatten();
        let vocabulary = terms.map(|entry| TermForm {
            term: entry.term,
            definition: entry.definition,
            aliases: entry.aliases,
            paths: List::default(),
        });
        parts.push(Part {
            document: document.clone(),
            start: block.start,
            form: Form {
                vocabulary: vocabulary.collect(),
                ..Form::default()
            },
        });
    }
    let mut terms = parts.iter().flat_map(|part| &part.form.vocabulary);
    if terms.all(|term| term.aliases.0.is_empty()) {
        let note = format!("nothing in it is checked: no term in `{LANGUAGE_KEY}` has `aliases`");
        skipped.push(document.place(document.line_of(LANGUAGE_KEY, 1), note));
        parts.clear();
    }
    Ok(parts)
}
