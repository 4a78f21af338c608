//! A *sketch* of a file: its statements, its functions, and the symbols that copies agree on.
//!
//! It comes from a lexer and not from a parser, because every file of a repository is sketched on
//! every run. A sketch only ever leads to a hint. A refactoring parses what it is given.

mod structure;
mod symbols;
mod workflow;

use recut_index::lexer::{Kind, Lexicon, Token};
use std::ops::Range;

use recut_index::{FileId, Sources};

use structure::Place;
pub use symbols::{BRANCH, CALL, FIXED, LITERAL, Reading, Symbols};

pub struct Sketch {
    pub lexicon: &'static Lexicon,
    pub symbols: Symbols,
    /// Parents first.
    pub statements: Vec<Statement>,
    /// Those that have a name.
    pub functions: Vec<Function>,
    /// At each line number, how many lines up to it hold code.
    code_lines: Vec<u32>,
}

pub struct Statement {
    pub symbols: Range<u32>,
    pub first_line: u32,
    pub last_line: u32,
    /// Whether it can be in a clone.
    pub is_unit: bool,
    /// Whether it defines a function, outside any other.
    pub is_definition: bool,
    /// Whether other code shares its first line, and its last.
    pub is_crowded: (bool, bool),
    /// Its neighbours, where one clone can hold both.
    pub previous: Option<u32>,
    pub next: Option<u32>,
    /// The index after its last descendant.
    pub after: u32,
}

pub struct Function {
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
}

pub fn lexicon_of(sources: &Sources, id: FileId) -> Option<&'static Lexicon> {
    match sources.language(id) {
        Some(language) => language.descriptor().lexicon,
        None => workflow::is_workflow(sources.path(id)).then_some(&workflow::LEXICON),
    }
}

impl Sketch {
    pub fn of(text: &str, lexicon: &'static Lexicon) -> Self {
        let mut tokens = lexicon.lex(text).tokens;
        let structure = structure::structure(text, &mut tokens, lexicon);
        let (symbols, offsets) = symbols::encode(text, &tokens, lexicon, &structure);
        let mut statements: Vec<Statement> = Vec::with_capacity(structure.statements.len());
        for (index, raw) in structure.statements.iter().enumerate() {
            let (first, last) = (&tokens[raw.tokens.start], &tokens[raw.tokens.end - 1]);
            let in_run = |&index: &usize| structure.statements[index].place == Place::InRun;
            let previous = raw.previous.filter(|it| in_run(it) && in_run(&index));
            if let Some(previous) = previous {
                statements[previous].next = Some(index as u32);
            }
            let is_written =
                |token: &&Token| token.start < token.end && token.kind != Kind::Mark(b';');
            let following = tokens[raw.tokens.end..].iter().find(is_written);
            let is_indented = first.is_first || raw.place == Place::Alone;
            statements.push(Statement {
                symbols: offsets[raw.tokens.start]..offsets[raw.tokens.end],
                first_line: first.line,
                last_line: last.last_line,
                is_unit: raw.place != Place::Never,
                is_definition: raw.place == Place::Alone,
                is_crowded: (
                    !is_indented,
                    following.is_some_and(|it| it.line == last.last_line),
                ),
                previous: previous.map(|index| index as u32),
                next: None,
                after: raw.after as u32,
            });
        }
        let functions = structure.functions.iter().filter_map(|function| {
            let name = &tokens[function.name?];
            Some(Function {
                name: text.get(name.start as usize..name.end as usize)?.to_owned(),
                first_line: tokens[function.tokens.start].line,
                last_line: tokens[function.tokens.end - 1].last_line,
            })
        });
        Self {
            lexicon,
            symbols,
            statements,
            functions: functions.collect(),
            code_lines: count_code_lines(&tokens),
        }
    }

    /// How many of these lines are neither blank nor comments.
    pub fn code_lines(&self, first: u32, last: u32) -> u32 {
        self.code_lines[last as usize] - self.code_lines[first as usize - 1]
    }
}

fn count_code_lines(tokens: &[Token]) -> Vec<u32> {
    let mut counts = vec![0];
    for token in tokens {
        let so_far = counts[counts.len() - 1];
        if counts.len() < token.line as usize {
            counts.resize(token.line as usize, so_far);
        }
        let new_lines = (token.last_line + 1).saturating_sub(counts.len() as u32);
        counts.extend((1..=new_lines).map(|count| so_far + count));
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "(", ")", "[", "]", "{", "}", "{ ", "\n", "\n  ", "\r\n", " ", ";", ";;", ":", ": ", ",", ".",
        "=", "=>", "<", ">", "<<", "<<E", "E", "/", "//", "/*", "*/", "#", "- ", "|", "@", "\\", "$", "${",
        "$(", "$$", "\"", "'", "`", "\"\"\"", "r#", "é", "\u{feff}", "\0", "1", "a", "B", "def ", "fn ",
        "func ", "function ", "class ", "if ", "else ", "do ", "then ", "fi ", "case ", "in ", "esac ",
        "pub", "export ", "default ", "while ", "match ", "jobs: ", "run: ",
    ];

    fn lexicons() -> impl Iterator<Item = &'static Lexicon> {
        let own = recut_languages::ALL
            .descriptors()
            .map(|it| it.lexicon.expect(it.id));
        own.chain([&workflow::LEXICON])
    }

    #[test]
    fn any_text_has_a_sketch_that_stays_within_it() {
        for seed in 0..5_000_u32 {
            let pick = |at: u32| {
                recut_index::lexer::hash(format!("{seed} {at} piece").as_bytes()) as usize >> 8
            };
            let text: String = (0..seed % 40)
                .map(|at| PIECES[pick(at) % PIECES.len()])
                .collect();
            let lines = text.split('\n').count() as u32;
            for lexicon in lexicons() {
                let sketch = Sketch::of(&text, lexicon);
                let is_sound = sketch.statements.iter().all(|it| {
                    (it.first_line..=lines).contains(&it.last_line)
                        && sketch.code_lines(it.first_line, it.last_line) > 0
                        && it.symbols.start <= it.symbols.end
                }) && sketch
                    .functions
                    .iter()
                    .all(|it| it.first_line <= it.last_line)
                    && lexicon
                        .lex(&text)
                        .comments
                        .into_iter()
                        .all(|it| text.get(it).is_some());
                assert!(is_sound, "{}: {text:?}", lexicon.name);
            }
        }
    }

    #[test]
    fn nesting_without_end_overflows_no_stack() {
        for opener in ["(", "{", "f(() => {", "`${", "\"$("] {
            let text = opener.repeat(20_000) + &"})".repeat(20_000);
            for lexicon in
                lexicons().filter(|it| ["typescript", "shell", "rust"].contains(&it.name))
            {
                assert!(Sketch::of(&text, lexicon).functions.is_empty());
            }
        }
    }
}
