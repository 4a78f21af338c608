//! Replaces text, in two stages: list the matches, then plan the ones chosen. It makes no claim to
//! preserve behaviour.
//!
//! ```text
//! log("a", 1)   with   log\((.+), (.+)\)   and   log($2, $1)   =>   log(1, "a")
//! ```

use recut_index::{FileId, Program};
use recut_model::{
    Edit, Evidence, FileProposal, LineIndex, Proposal, Provenance, Refusal, Span, Status,
    Uncertain, sha256,
};
use regex::{Captures, Regex, RegexBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{NO_CLAIM, Promise};

/// More matches than this can't have been looked at, and would take too much memory to hold.
const MAX_MATCHES: usize = 200_000;

pub struct Replacement<'a> {
    pub pattern: &'a str,
    pub replacement: &'a str,
    pub is_literal: bool,
    /// Any of `i`, `m` and `s`.
    pub flags: &'a str,
    pub path_prefix: &'a str,
}

/// Which matches the user chose, having seen the list.
pub struct Choice<'a> {
    pub ids: Option<&'a [String]>,
    pub expected_count: Option<usize>,
}

pub struct Match {
    /// Stays the same while its line does, wherever in the file that moves.
    pub id: String,
    pub path: String,
    pub line: u32,
    pub before: String,
    pub after: String,
    pub excerpt: String,
    file: FileId,
    span: Span,
}

pub struct Matches {
    pub found: Vec<Match>,
    /// Files that may hold a match but can't be edited.
    pub unreadable: Vec<Uncertain>,
}

fn invalid(reason: impl Into<String>) -> Refusal {
    Refusal::new(
        Status::InvalidPattern,
        reason,
        "Correct it. Patterns have Rust's regex syntax, with no look-around or back-references.",
    )
}

impl Replacement<'_> {
    fn regex(&self) -> Result<Regex, Refusal> {
        // `g` and `u` are always in effect.
        if let Some(flag) = self.flags.chars().find(|flag| !"imsgu".contains(*flag)) {
            return Err(invalid(format!(
                "`{flag}` isn't a flag; they are i, m and s"
            )));
        }
        let escaped = regex::escape(&self.pattern.replace("\r\n", "\n")).replace('\n', "\r?\n");
        let mut builder = RegexBuilder::new(if self.is_literal {
            &escaped
        } else {
            self.pattern
        });
        builder
            .case_insensitive(self.flags.contains('i'))
            .multi_line(self.flags.contains('m'))
            .dot_matches_new_line(self.flags.contains('s'));
        let regex = builder
            .crlf(true)
            .build()
            .map_err(|error| invalid(error.to_string()))?;
        if regex.is_match("") {
            Err(invalid("the pattern matches empty text"))
        } else {
            Ok(regex)
        }
    }

    /// The replacement in the regex library's terms, where `$1x` would name a group `1x`.
    fn template(&self, regex: &Regex) -> Result<String, Refusal> {
        if self.is_literal {
            return Ok(self.replacement.replace('$', "$$"));
        }
        let reference = Regex::new(r"\$(?:(\$)|(&)|(\d+)|\{(\w+)\}|<(\w+)>|(\w+))?")
            .map_err(|error| invalid(error.to_string()))?;
        let mut unknown = None;
        let template = reference.replace_all(self.replacement, |found: &Captures| {
            let Some(group) = (2..=6)
                .find_map(|index| found.get(index))
                .map(|group| group.as_str().replace('&', "0"))
            else {
                return "$$".to_owned();
            };
            let exists = group.parse().map_or(
                regex.capture_names().any(|name| name == Some(&group)),
                |index: usize| index < regex.captures_len(),
            );
            unknown = unknown.take().or((!exists).then(|| found[0].to_owned()));
            format!("${{{group}}}")
        });
        let template = template.into_owned();
        unknown.map_or(Ok(template), |name| {
            Err(invalid(format!(
                "the pattern has no group for `{name}`; `$$` is a dollar sign"
            )))
        })
    }

    pub fn find(&self, program: &Program) -> Result<Matches, Refusal> {
        let regex = self.regex()?;
        let template = self.template(&regex)?;
        let (sources, prefix) = (program.sources, self.path_prefix.trim_start_matches("./"));
        let mut matches = Matches {
            found: Vec::new(),
            unreadable: Vec::new(),
        };
        for file in sources.search(None, |text| regex.is_match(text)) {
            let path = sources.path(file);
            match sources.problem(file) {
                _ if !path.starts_with(prefix) => {}
                None => find_in(program, file, &regex, &template, &mut matches.found)?,
                Some(problem) => matches.unreadable.push(Uncertain {
                    id: format!("u{}", &sha256(path.as_bytes())[..6]),
                    file: path.to_owned(),
                    line: 1,
                    kind: "unreadable_file".to_owned(),
                    excerpt: String::new(),
                    reason: format!("the file may match, but {problem}"),
                }),
            }
        }
        Ok(matches)
    }

    pub fn propose(
        &self,
        program: &Program,
        choice: &Choice,
    ) -> Result<(Proposal, Promise), Refusal> {
        let Matches {
            mut found,
            unreadable,
        } = self.find(program)?;
        if let Some(ids) = choice.ids {
            let known: FxHashSet<_> = found.iter().map(|one| &one.id).collect();
            if let Some(id) = ids.iter().find(|id| !known.contains(id)) {
                return Err(Refusal::new(
                    Status::UnknownOccurrences,
                    format!("no match has the id `{id}`"),
                    "List the matches again.",
                ));
            }
            let chosen: FxHashSet<_> = ids.iter().collect();
            found.retain(|one| chosen.contains(&one.id));
        }
        if let Some(expected) = choice
            .expected_count
            .filter(|&expected| expected != found.len())
        {
            let reason = format!(
                "{expected} matches were expected, and there are {}",
                found.len()
            );
            return Err(Refusal::new(
                Status::CountMismatch,
                reason,
                "List the matches again.",
            ));
        }
        found.retain(|one| one.before != one.after);
        let in_file = |matches: &[Match]| {
            let edit = |one: &Match| Edit {
                span: one.span,
                text: one.after.clone(),
                provenance: Provenance::LexicalExact,
            };
            FileProposal::edited(
                &matches[0].path,
                program.sources.text(matches[0].file).into(),
                matches.iter().map(edit).collect(),
            )
        };
        let proposal = Proposal {
            operation: "bulk_replace".to_owned(),
            summary: format!("replace {:?} by {:?}", self.pattern, self.replacement),
            files: found
                .chunk_by(|a, b| a.file == b.file)
                .map(in_file)
                .collect(),
            evidence: Evidence {
                uncertain_references: unreadable,
                warnings: vec![NO_CLAIM.to_owned()],
                ..Evidence::default()
            },
        };
        Ok((proposal, Promise::default()))
    }
}

fn find_in(
    program: &Program,
    file: FileId,
    regex: &Regex,
    template: &str,
    found: &mut Vec<Match>,
) -> Result<(), Refusal> {
    let (path, text) = (program.path(file), program.sources.text(file));
    let (lines, mut seen) = (LineIndex::new(text), FxHashMap::<String, usize>::default());
    let template = if text.contains("\r\n") {
        template.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        template.to_owned()
    };
    let content = text.trim_start_matches('\u{feff}');
    for captures in regex.captures_iter(content) {
        let (whole, mark) = (captures.get_match(), text.len() - content.len());
        if found.len() == MAX_MATCHES {
            return Err(Refusal::new(
                Status::Blocked,
                format!("there are over {MAX_MATCHES} matches"),
                "Narrow the pattern or the path.",
            ));
        }
        let span = Span::from(whole.start() + mark..whole.end() + mark);
        let excerpt = lines.excerpt(text, span.start);
        let ordinal = seen
            .entry(excerpt.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        let id = sha256(format!("{path}\0{excerpt}\0{ordinal}\0{}", whole.as_str()).as_bytes())
            [..10]
            .to_owned();
        let mut after = String::new();
        captures.expand(&template, &mut after);
        found.push(Match {
            id,
            path: path.to_owned(),
            line: lines.line(span.start),
            before: whole.as_str().to_owned(),
            after,
            excerpt,
            file,
            span,
        });
    }
    Ok(())
}
