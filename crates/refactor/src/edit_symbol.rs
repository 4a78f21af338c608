//! Puts the user's text in place of a declaration or its body, or beside it. The result must parse,
//! and no other claim is made.
//!
//! ```text
//! def total(self):                        def total(self):
//!     return 0       + "return 1"    =>       return 1
//! ```

use recut_index::facts::{Decl, Kind, ScopeKind};
use recut_index::syntax::{Operation, Tree};
use recut_index::{DeclRef, File, Program};
use recut_model::{Edit, Evidence, FileProposal, Proposal, Provenance, Refusal, Span, Status};

use crate::flow::function_of;
use crate::{NO_CLAIM, Promise};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Replace,
    Before,
    After,
}

struct Editor<'a> {
    program: &'a Program<'a>,
    decl: DeclRef,
    own: &'a Decl,
    source: &'a File,
    /// With `\n` for its line ends, and no blank lines around it.
    content: String,
}

pub fn edit_symbol<'a>(
    program: &'a Program<'a>,
    symbol: &str,
    anchor: Anchor,
    content: &str,
) -> Result<(Proposal, Promise), Refusal> {
    let decl = program.locate(symbol)?;
    let (own, source) = (program.decl(decl), program.file(decl.file));
    if own.extent == own.span
        || matches!(
            own.kind,
            Kind::Parameter | Kind::TypeParameter | Kind::Import
        )
    {
        let reason = format!(
            "the {} `{}` has no declaration of its own to anchor an edit to",
            program.word(decl),
            own.name
        );
        return Err(program.blocked(
            decl.file,
            own.span.start,
            reason,
            "Name the function or type around it.",
        ));
    }
    let content = content.replace("\r\n", "\n");
    let first = content.find(|c: char| !c.is_whitespace()).map_or(0, |at| {
        content[..at].rfind('\n').map_or(0, |newline| newline + 1)
    });
    let editor = Editor {
        program,
        decl,
        own,
        source,
        content: content[first..].trim_end().to_owned(),
    };
    if editor.content.is_empty() {
        return Err(Refusal::new(
            Status::InvalidArgs,
            "`content` is empty",
            "Give the text to write.",
        ));
    }
    let (edit, verb) = match anchor {
        Anchor::Replace => (editor.replacement()?, "replace"),
        Anchor::Before => (editor.insertion(anchor), "insert before"),
        Anchor::After => (editor.insertion(anchor), "insert after"),
    };
    let changed = (edit.span.of(&source.text) != edit.text).then(|| editor.proposal(edit));
    let proposal = Proposal {
        operation: "edit_symbol".to_owned(),
        summary: format!("{verb} {} {}", program.word(decl), own.name),
        files: changed.into_iter().collect(),
        evidence: Evidence {
            warnings: vec![NO_CLAIM.to_owned()],
            ..Evidence::default()
        },
    };
    Ok((proposal, Promise::default()))
}

impl Editor<'_> {
    fn proposal(&self, edit: Edit) -> FileProposal {
        FileProposal::edited(
            self.program.path(self.decl.file),
            self.source.text.clone(),
            vec![edit],
        )
    }

    /// The file with `text` at `span`, if it parses.
    fn trial<T>(&self, span: Span, text: String, look: impl FnOnce(&File) -> T) -> Option<T> {
        let path = self.program.path(self.decl.file);
        let after = self
            .proposal(Edit {
                span,
                text,
                provenance: Provenance::Extracted,
            })
            .after();
        let sources = self
            .program
            .sources
            .with_overlay(&vec![(path.to_owned(), Some(after.into()))]);
        let file = sources.file(sources.find(path)?);
        file.problem.is_none().then(|| look(file))
    }

    /// The content at the given indentation and in the file's own step, between `before` and
    /// `after`. Lines inside its strings stay as they are.
    fn fit(&self, span: Span, before: &str, margin: &str, after: &str) -> Edit {
        let lines: Vec<_> = self.content.split('\n').collect();
        let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let own_margin = &lines[0][..indent_of(lines[0])];
        let steps = lines
            .iter()
            .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('*'));
        let own_unit = steps
            .filter_map(|line| line[..indent_of(line)].strip_prefix(own_margin))
            .filter(|step| !step.is_empty())
            .min_by_key(|step| step.len());
        let reindent = |line: &str| {
            let (mut rest, mut indentation) = (
                line.strip_prefix(own_margin).unwrap_or(line.trim_start()),
                margin.to_owned(),
            );
            while let Some((deeper, unit)) = own_unit
                .and_then(|own| rest.strip_prefix(own))
                .zip(self.source.indent_unit())
            {
                (rest, indentation) = (deeper, indentation + unit);
            }
            if rest.is_empty() {
                String::new()
            } else {
                indentation + rest
            }
        };
        let mut fitted: Vec<_> = lines.iter().map(|line| reindent(line)).collect();
        fitted[0] = lines[0].trim_start().to_owned();
        let in_strings = self.trial(
            span,
            format!("{before}{}{after}", fitted.join("\n")),
            |file| {
                let ends = fitted
                    .iter()
                    .scan(span.start as usize + before.len(), |at, line| {
                        *at += line.len() + 1;
                        Some(*at as u32 - 1)
                    });
                ends.map(|newline| file.is_in_string(newline))
                    .collect::<Vec<_>>()
            },
        );
        for (index, _) in in_strings
            .into_iter()
            .flatten()
            .enumerate()
            .filter(|(index, is_in)| *is_in && index + 1 < lines.len())
        {
            lines[index + 1].clone_into(&mut fitted[index + 1]);
        }
        let text =
            format!("{before}{}{after}", fitted.join("\n")).replace('\n', self.source.newline());
        Edit {
            span,
            text,
            provenance: Provenance::Extracted,
        }
    }

    fn insertion(&self, anchor: Anchor) -> Edit {
        let overloads = self
            .program
            .merged_with(self.decl)
            .into_iter()
            .map(|decl| self.program.decl(decl));
        let mut extents: Vec<_> = overloads
            .filter(|other| self.own.kind.is_function() && other.kind == self.own.kind)
            .map(|other| other.extent)
            .collect();
        extents.push(self.program.statement_of(self.decl));
        extents.sort();
        let whole = self
            .source
            .with_comments(Span::new(extents[0].start, extents[extents.len() - 1].end));
        let margin = self.source.indentation(whole.start);
        let gap = "\n".repeat(1 + self.blank_lines_around(whole));
        match anchor {
            Anchor::Before => {
                self.fit(Span::at(whole.start), "", margin, &format!("{gap}{margin}"))
            }
            _ => {
                // A member's separator, and a comment after that, belong to it.
                let rest = &self.source.text[whole.end as usize..];
                let end = whole.end + u32::from(rest.starts_with([',', ';']));
                self.fit(
                    Span::at(self.source.with_comments(Span::new(whole.start, end)).end),
                    &format!("{gap}{margin}"),
                    margin,
                    "",
                )
            }
        }
    }

    /// How many blank lines the file puts beside a declaration like this one.
    fn blank_lines_around(&self, whole: Span) -> usize {
        let (above, below) = (
            &self.source.text[..whole.start as usize],
            &self.source.text[whole.end as usize..],
        );
        let breaks = [
            &above[above.trim_end().len()..],
            &below[..below.len() - below.trim_start().len()],
        ]
        .map(|gap| gap.matches('\n').count());
        let is_block = self.own.body.is_some() && whole.of(&self.source.text).contains('\n');
        breaks[0]
            .max(breaks[1])
            .saturating_sub(1)
            .clamp(usize::from(is_block), 2)
    }

    /// The content replaces the whole declaration if it is one of that kind, and else the body.
    fn replacement(&self) -> Result<Edit, Refusal> {
        let margin = self.source.indentation(self.own.extent.start);
        let whole = self.fit(self.own.extent, "", margin, "");
        let written = Span::new(whole.span.start, whole.span.start + whole.text.len() as u32);
        let declares = |file: &File| {
            let depth = |file: &File, decl: &Decl| {
                file.facts
                    .scope_chain(decl.scope)
                    .filter(|&id| file.facts[id].kind == ScopeKind::Local)
                    .count()
            };
            let is_like = |decl: &&Decl| {
                (decl.name == self.own.name || decl.kind == self.own.kind)
                    && depth(file, decl) == depth(self.source, self.own)
            };
            let mut found = file
                .facts
                .decls
                .iter()
                .filter(|decl| !decl.name.is_empty() && written.covers(decl.span))
                .filter(is_like);
            let start = found
                .next()
                .map(|decl| (decl.extent.start, file.with_comments(decl.extent).start));
            start
                .filter(|(_, commented)| *commented <= written.start)
                .map(|(bare, _)| bare > written.start)
        };
        Ok(
            match (
                self.trial(whole.span, whole.text.clone(), declares)
                    .flatten(),
                self.body(),
            ) {
                // New comments take the place of the old.
                (Some(true), _) => self.fit(
                    Span::new(
                        self.source.with_comments(self.own.extent).start,
                        self.own.extent.end,
                    ),
                    "",
                    margin,
                    "",
                ),
                (Some(false), _) => whole,
                (None, Some(body)) => self.in_body(body, margin),
                (None, None) => {
                    let reason = format!(
                        "the content doesn't parse as a declaration, and `{}` has no body for it to replace",
                        self.own.name
                    );
                    return Err(self.program.blocked(
                        self.decl.file,
                        self.own.span.start,
                        reason,
                        "Give the whole declaration.",
                    ));
                }
            },
        )
    }

    fn in_body(&self, body: Span, margin: &str) -> Edit {
        let inner = format!("{margin}{}", self.source.indent_unit().unwrap_or("    "));
        let is_braced = |text: &str| text.trim_start().starts_with('{') && text.ends_with('}');
        let starts_line = self.source.line_start(body.start)
            + self.source.indentation(body.start).len() as u32
            == body.start;
        match is_braced(body.of(&self.source.text)) {
            true if is_braced(&self.content) => self.fit(body, "", margin, ""),
            true => self.fit(
                body,
                &format!("{{\n{inner}"),
                &inner,
                &format!("\n{margin}}}"),
            ),
            false if starts_line => self.fit(body, "", self.source.indentation(body.start), ""),
            false if self.content.contains('\n') => {
                self.fit(body, &format!("\n{inner}"), &inner, "")
            }
            false => self.fit(body, "", margin, ""),
        }
    }

    /// A function's body by its syntax tree, where the language has one, or else the closing braces.
    fn body(&self) -> Option<Span> {
        let parsed = || {
            let tree = Tree::open(self.program, self.decl.file, Operation::default()).ok()?;
            Some(
                tree.definition(function_of(self.program, self.decl)?)?
                    .body()?
                    .span,
            )
        };
        parsed()
            .or_else(|| self.indented_suite())
            .or_else(|| self.closing_braces())
    }

    /// What follows a heading that ends in a colon, as a Python class's members do.
    fn indented_suite(&self) -> Option<Span> {
        let after_name = Span::new(self.own.span.end, self.own.extent.end);
        let text = after_name.of(&self.source.text);
        let mut lines = text.split_inclusive('\n');
        let heading = lines
            .next()
            .filter(|line| line.trim_end().ends_with(':') && self.own.body.is_some())?;
        Some(Span::new(
            after_name.end - text[heading.len()..].trim_start().len() as u32,
            after_name.end,
        ))
    }

    fn closing_braces(&self) -> Option<Span> {
        let (extent, mut depth) = (self.own.extent, 0);
        let text = extent.of(&self.source.text).trim_end_matches(';');
        let is_code = |(at, _): &(usize, &str)| {
            self.source
                .facts
                .text_at(extent.start + *at as u32)
                .is_none()
        };
        let opens = text
            .rmatch_indices(['{', '}'])
            .filter(is_code)
            .find(|(_, brace)| {
                depth += if *brace == "}" { 1 } else { -1 };
                depth == 0
            });
        opens
            .filter(|_| text.ends_with('}'))
            .map(|(at, _)| Span::new(extent.start + at as u32, extent.start + text.len() as u32))
    }
}
