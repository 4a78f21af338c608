//! Conditional compilation. The grammar reads only the first branch of an `#if`, so the directives
//! are blanked, and every branch is read as if it were active.

use recut_index::Unreadable;
use recut_index::facts::{Text, TextKind};
use tree_sitter::Tree;

use crate::syntax;

/// The tree, and the stretches that it leaves out. Where the branches don't parse one after the
/// other, the later ones are left out as code that wasn't read.
pub fn parse(text: &str) -> Result<(Tree, Vec<Text>), Unreadable> {
    let attempt = |reads_all| {
        let (blanked, skipped) = blank(text, reads_all);
        let tree = syntax::parse(tree_sitter_c_sharp::LANGUAGE, &blanked)?;
        Ok((tree, skipped))
    };
    attempt(true).or_else(|error| match text.contains("#el") {
        true => attempt(false),
        false => Err(error),
    })
}

fn blank(text: &str, reads_all: bool) -> (String, Vec<Text>) {
    let (mut blanked, mut skipped) = (String::with_capacity(text.len()), Vec::new());
    // For each open `#if`, whether its first branch is over.
    let mut open: Vec<bool> = Vec::new();
    for line in text.split_inclusive('\n') {
        let directive = line
            .trim_start_matches('\u{feff}')
            .trim_start()
            .strip_prefix('#');
        let word =
            directive.and_then(|rest| rest.trim_start().split(|c: char| !c.is_alphabetic()).next());
        match (word, open.last_mut()) {
            (Some("if"), _) => open.push(false),
            (Some("elif" | "else"), Some(is_over)) => *is_over = true,
            (Some("endif"), _) => _ = open.pop(),
            _ => {}
        }
        let kind = match word {
            Some("if" | "elif" | "else" | "endif") => TextKind::Inert,
            _ if !reads_all && open.contains(&true) => TextKind::Code,
            _ => {
                blanked.push_str(line);
                continue;
            }
        };
        let span = (blanked.len()..blanked.len() + line.len()).into();
        skipped.push(Text { span, kind });
        blanked.extend(
            line.bytes()
                .map(|byte| if byte == b'\n' { '\n' } else { ' ' }),
        );
    }
    (blanked, skipped)
}
