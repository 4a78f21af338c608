//! From a range of lines to whole statements of one block.

use recut_index::facts::TextKind;
use recut_index::syntax::{Form, Node};
use recut_model::{Refusal, Span, Status};

use crate::flow::Unit;

/// Lines of a file, 1-based and inclusive.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[schemars(description = "")]
#[serde(deny_unknown_fields)]
pub struct Lines {
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
}

pub struct Selection<'a> {
    pub unit: &'a Unit<'a>,
    /// With the comments at either end.
    pub span: Span,
    pub statements: &'a [Node],
    /// From the file inwards to the statements' block.
    pub path: Vec<&'a Node>,
}

/// The text of the lines, without the white space around it.
pub fn span_of(unit: &Unit, lines: &Lines) -> Result<Span, Refusal> {
    let source = unit.source();
    let line = |number| source.lines().line_span(&source.text, number);
    let Some((first, last)) = line(lines.start_line)
        .zip(line(lines.end_line))
        .filter(|(a, b)| a <= b)
    else {
        let count = source.text.lines().count();
        let reason = format!(
            "{}-{} isn't a range of lines in {}, which has {count}",
            lines.start_line, lines.end_line, lines.file
        );
        return Err(Refusal::new(
            Status::InvalidArgs,
            reason,
            "Give the first line, then the last.",
        ));
    };
    let text = unit.text(Span::new(first.start, last.end));
    let content = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let start = last.end - content.len() as u32;
    Ok(Span::new(start, start + content.trim_end().len() as u32))
}

/// `span` without the comments at either end.
pub fn without_comments(unit: &Unit, mut span: Span) -> Span {
    let comment_at = |offset| {
        unit.source()
            .facts
            .text_at(offset)
            .filter(|text| text.kind == TextKind::Comment)
    };
    while let Some(comment) = comment_at(span.start).filter(|_| !span.is_empty()) {
        let rest = unit.text(Span::new(comment.span.end.min(span.end), span.end));
        span.start = span.end - rest.trim_start().len() as u32;
    }
    while let Some(comment) = span
        .end
        .checked_sub(1)
        .filter(|_| !span.is_empty())
        .and_then(comment_at)
    {
        span.end = span.start
            + unit
                .text(Span::new(span.start, comment.span.start.max(span.start)))
                .trim_end()
                .len() as u32;
    }
    span
}

impl<'a> Selection<'a> {
    pub fn of(unit: &'a Unit<'a>, span: Span) -> Result<Self, Refusal> {
        let code = without_comments(unit, span);
        // A terminator may be left out of a statement's span.
        let code = Span::new(
            code.start,
            code.start + unit.text(code).trim_end_matches(';').len() as u32,
        );
        let mut path = unit.root.path_to(code);
        while let Some(block) = path.last().copied() {
            let first = block
                .children
                .iter()
                .position(|statement| statement.span.start == code.start);
            let last = block
                .children
                .iter()
                .rposition(|statement| (code.end..=span.end).contains(&statement.span.end));
            if let Some((first, last)) = first
                .zip(last)
                .filter(|(a, b)| block.form == Form::Block && a <= b)
            {
                return Ok(Self {
                    unit,
                    span,
                    statements: &block.children[first..=last],
                    path,
                });
            }
            path.pop();
        }
        Err(unit.blocked(
            span,
            "these lines aren't whole statements of one block",
            "Start and end the range on statements at one depth.",
        ))
    }

    pub fn function(&self) -> Option<&'a Node> {
        self.path
            .iter()
            .rev()
            .find(|node| node.form == Form::Function)
            .copied()
    }

    /// The body of the function that the statements are in, or else the file.
    pub fn body(&self) -> &'a Node {
        self.function()
            .and_then(Node::body)
            .unwrap_or(&self.unit.root)
    }

    /// The outermost loop of that body that they are in.
    pub fn outer_loop(&self) -> Option<Span> {
        let own = self
            .path
            .iter()
            .rev()
            .take_while(|node| node.form != Form::Function);
        own.filter(|node| matches!(node.form, Form::Loop { .. }))
            .last()
            .map(|node| node.span)
    }

    /// Refuses what can't be moved to another function.
    pub fn require_movable(&self) -> Result<(), Refusal> {
        let inside = self
            .statements
            .iter()
            .flat_map(Node::own)
            .filter_map(|node| match node.form {
                Form::Tied(what) => Some((
                    node,
                    format!("{what} would mean something else in another function"),
                )),
                _ => None,
            });
        let around = self.body().own().filter_map(|node| match node.form {
            Form::Unmodelled(what) => {
                Some((node, format!("recut doesn't follow the flow of {what}")))
            }
            _ => None,
        });
        match inside.chain(around).next() {
            Some((node, reason)) => {
                Err(self.unit.blocked(node.span, reason, "Choose other lines."))
            }
            None => Ok(()),
        }
    }
}
