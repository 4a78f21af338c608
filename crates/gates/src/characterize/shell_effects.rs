//! What a shell function runs. Outside commands become stubs, so what is left to rule out is what
//! the shell does by itself: redirections, commands given by path or by a variable, and some
//! builtins. Loading a script runs its top level, so that is held to the same.

use std::collections::BTreeSet;

use recut_index::facts::{Kind, LookupKind, TextKind};
use recut_index::{DeclRef, FileId, Program, RefRef, Value};
use recut_model::{Refusal, Span, Status};

use super::subject::{BY_HAND, Parameter};
use super::types::{INTEGER, Type};
use crate::pattern;

const HARMLESS_BUILTINS: &str = ": [ break caller continue declare echo exit export false getopts let \
    local mapfile printf pwd read readarray readonly return set shift shopt test true type typeset unset wait";
const HARMFUL_BUILTINS: &str = ". alias builtin cd coproc enable eval exec fc hash history kill popd pushd source suspend trap ulimit";
/// What scripts find their libraries with.
const WHILE_LOADING: &str = ". cd source";
/// They only turn text into text, so they run as they are.
pub const FILTERS: [&str; 3] = ["basename", "dirname", "tr"];

#[derive(Default)]
pub struct Commands {
    pub stubbed: BTreeSet<String>,
    /// Commands may run at the same time, and so be recorded in any order.
    pub overlap: bool,
    /// Whether it can run in bash's restricted mode, which enforces most of the rules here.
    pub can_be_restricted: bool,
}

fn among(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|it| it == name)
}

/// The commands, and the functions that `target` reaches.
pub fn survey(program: &Program, target: DeclRef) -> Result<(Commands, Vec<DeclRef>), Refusal> {
    let mut survey = Survey {
        program,
        commands: Commands {
            can_be_restricted: true,
            ..Commands::default()
        },
        functions: vec![target],
        files: vec![target.file],
    };
    let (mut functions, mut files) = (0, 0);
    let mut own = None;
    loop {
        let (file, spans, is_loading) = if let Some(&function) = survey.functions.get(functions) {
            functions += 1;
            (function.file, vec![program.decl(function).extent], false)
        } else if let Some(&file) = survey.files.get(files) {
            files += 1;
            own.get_or_insert(functions);
            (file, top_level(program, file), true)
        } else {
            break;
        };
        for span in spans {
            survey.check(file, span, is_loading).map_err(|(offset, why)| {
                let name = &program.decl(target).name;
                let who = if own.is_some() { "loading its script" } else { "it" };
                let reason = format!("`{name}` isn't run on made-up inputs, since no stub can contain this: {who} {why}");
                Refusal::new(Status::Blocked, reason, BY_HAND).at(program.place(file, offset, "here"))
            })?;
        }
    }
    survey.functions.truncate(own.unwrap_or(functions));
    Ok((survey.commands, survey.functions))
}

/// What runs when the file is sourced: all but its functions, and what is kept for when it is run.
fn top_level(program: &Program, id: FileId) -> Vec<Span> {
    let file = program.file(id);
    let guarded = pattern!(
        r#"(?ms)^if \[\[? "?\$\{?(BASH_SOURCE(\[0\])?\}?"? ==? "?\$\{?0|0\}?"? ==? "?\$\{?BASH_SOURCE(\[0\])?)\}?"? \]\]?;?\s*then\b[^\n]*?(\bfi$|\n(?:[ \t][^\n]*\n|\n)*fi\b)|^\[\[ "?\$\{?BASH_SOURCE(\[0\])?\}?"? (==? "?\$\{?0\}?"? \]\] &&|!= "?\$\{?0\}?"? \]\] \|\|)[^\n;]*"#
    );
    let functions = file
        .facts
        .decls
        .iter()
        .filter(|it| it.kind == Kind::Function)
        .map(|it| it.extent);
    let guards = guarded
        .find_iter(&file.text)
        .map(|it| Span::new(it.start() as u32, it.end() as u32));
    let mut skipped: Vec<_> = functions.chain(guards).collect();
    skipped.sort();
    let (mut spans, mut start) = (Vec::new(), 0);
    for span in skipped
        .into_iter()
        .chain([Span::at(file.text.len() as u32)])
    {
        spans.extend((span.start > start).then(|| Span::new(start, span.start)));
        start = start.max(span.end);
    }
    spans
}

struct Survey<'p, 's> {
    program: &'p Program<'s>,
    commands: Commands,
    functions: Vec<DeclRef>,
    files: Vec<FileId>,
}

impl Survey<'_, '_> {
    fn check(&mut self, id: FileId, span: Span, is_loading: bool) -> Result<(), (u32, String)> {
        let (program, file) = (self.program, self.program.file(id));
        let facts = &file.facts;
        let code = masked(program, id, span);
        require_plain_commands(&code, span, &file.text)?;
        if !is_loading {
            self.commands.overlap |= pattern!(r"[^|]\|[^|]|[^&>]&\s|[<>]\(").is_match(&code);
            self.commands.can_be_restricted &= !code.contains("/dev/null");
        }
        let is_open = |kind: &LookupKind| matches!(kind, LookupKind::Scope(_));
        if let Some(lookup) = facts
            .lookups
            .iter()
            .find(|it| span.covers(it.span) && is_open(&it.kind))
        {
            return Err((
                lookup.span.start,
                "runs code that is made at run time".into(),
            ));
        }
        for at in facts
            .ref_ids()
            .filter(|&at| span.covers(facts[at].span) && facts[at].call.is_some())
        {
            let (name, offset) = (facts[at].name.as_str(), facts[at].span.start);
            let functions = program.follow(&program.find(RefRef::new(id, at))).decls;
            let new: Vec<_> = functions
                .iter()
                .filter(|it| !self.functions.contains(it))
                .collect();
            self.functions.extend(new);
            let rest = file.text[facts[at].span.end as usize..].trim_start();
            let only_asks = name == "command" && (rest.starts_with("-v") || rest.starts_with("-V"));
            if !functions.is_empty()
                || among(HARMLESS_BUILTINS, name)
                || FILTERS.contains(&name)
                || only_asks
            {
                continue;
            }
            if is_loading && among(WHILE_LOADING, name) {
                if name != "cd" {
                    self.load(id, facts[at].call.map_or(span, |it| facts[it].span))?;
                }
            } else if among(HARMFUL_BUILTINS, name)
                || name == "command"
                || !pattern!(r"^\w[\w.+-]*$").is_match(name)
            {
                return Err((offset, format!("runs `{name}`")));
            } else {
                self.commands.stubbed.insert(name.to_owned());
            }
        }
        Ok(())
    }

    /// Queues the file that the `source` command at `span` names.
    fn load(&mut self, id: FileId, span: Span) -> Result<(), (u32, String)> {
        let imports = (0..).zip(&self.program.facts(id).imports);
        let mut named = imports.filter(|(_, it)| span.covers(it.span));
        let module = named
            .next()
            .map(|(at, _)| self.program.module(id, recut_index::facts::ImportId(at)));
        let files = module
            .iter()
            .flat_map(|it| it.values())
            .flat_map(|it| match it {
                Value::Module(module) => module.scopes.iter().map(|it| it.file).collect(),
                _ => Vec::new(),
            });
        let files: Vec<_> = files.collect();
        if files.is_empty() {
            return Err((span.start, "sources a file that recut can't find".into()));
        }
        let new: Vec<_> = files
            .into_iter()
            .filter(|it| !self.files.contains(it))
            .collect();
        self.files.extend(new);
        Ok(())
    }
}

/// `code` is the text at `span`, masked.
fn require_plain_commands(code: &str, span: Span, text: &str) -> Result<(), (u32, String)> {
    let rules = [
        (
            pattern!(r"(?:&>>?|>[>|]?&?|<[>&]?)\s*([^\s<>(;|&)]+)"),
            "redirects to or from",
        ),
        (
            pattern!(
                r#"(?m)(?:^|[;&|({`!]|\b(?:then|do|else|elif|if|while|until|time)\s)\s*(?:\w+=\S*\s+)*(["']?(?:[~$][^\s;()]*|[^\s;=()|]*/[^\s;()]*))(?:[\s;)]|\z)"#
            ),
            "runs",
        ),
        (
            pattern!(r"(\bPATH\+?=|\bunset\s+PATH\b|\bcommand\s+-p\b|\bBASH_CMDS\b|\bBASH_ENV=)"),
            "chooses its own programs, with",
        ),
    ];
    for (rule, verb) in rules {
        let is_harmless = |it: &regex::Match| {
            verb.starts_with("redirects") && pattern!(r"^(\d|-|/dev/null)$").is_match(it.as_str())
        };
        if let Some(word) = rule
            .captures_iter(code)
            .filter_map(|it| it.get(1))
            .find(|it| !is_harmless(it))
        {
            let written = span.of(text).get(word.range()).unwrap_or_default();
            return Err((
                span.start + word.start() as u32,
                format!("{verb} `{written}`"),
            ));
        }
    }
    Ok(())
}

/// The text of `span` with what is no command blanked out, byte for byte.
fn masked(program: &Program, id: FileId, span: Span) -> String {
    let file = program.file(id);
    let mut bytes = span.of(&file.text).as_bytes().to_vec();
    for text in file
        .facts
        .texts
        .iter()
        .filter(|it| span.covers(it.span) && it.kind == TextKind::Comment)
    {
        bytes[(text.span.start - span.start) as usize..(text.span.end - span.start) as usize]
            .fill(b' ');
    }
    let code = String::from_utf8_lossy(&bytes).into_owned();
    let inert = pattern!(
        r#"\\\n|'[^']*'|"(?:[^"\\`$]|\\.|\$[^(`"]|\$\(\([^()`]*\)\))*\$?"|\$?\(\((?:[^()`]|[^$]\([^()`]*\))*\)\)|\[\[(?:[^`$\n]|\$[^(])*?\]\]|\$\{[^{}`(]*\}|=\([^()`]*\)|<<<|<<-?\s*\S+|(?m:^\s*[^\s()]+\)\s)"#
    );
    let blank = |found: &regex::Captures| {
        let text = &found[0];
        match text.trim_start_matches(['"', '\'']).chars().next() {
            Some('\\' | '<') if !text.starts_with(['"', '\'']) => " ".repeat(text.len()),
            // What a word starts with, and whether it is a path, still tell a command by a variable.
            Some('$') => format!("${}", "_".repeat(text.len() - 1)),
            _ if text.starts_with(['"', '\'']) && text.contains('/') => {
                format!("/{}", "_".repeat(text.len() - 1))
            }
            _ if text.ends_with(char::is_whitespace) => format!("{};", " ".repeat(text.len() - 1)),
            _ if text.starts_with('=') => format!("={}", "_".repeat(text.len() - 1)),
            _ => "_".repeat(text.len()),
        }
    };
    inert.replace_all(&code, blank).into_owned()
}

/// One for each position that the body reads.
pub fn parameters(body: &str) -> Vec<Parameter> {
    let positions = pattern!(r"\$\{?#?([1-9])")
        .captures_iter(body)
        .filter_map(|it| it[1].parse().ok());
    let takes_all = pattern!(r"\$\{?[@*]").is_match(body);
    let count = positions
        .max()
        .unwrap_or(0)
        .max(if takes_all { 2 } else { 0 });
    let counts = pattern!(r"\(\(| -(eq|ne|lt|le|gt|ge) ").is_match(body);
    let parameter = |position: usize| Parameter {
        name: position.to_string(),
        written: String::new(),
        of: if counts {
            Type::Union(vec![INTEGER, Type::Text])
        } else {
            Type::Text
        },
        is_optional: takes_all || body.contains(&format!("${{{position}:")) || body.contains("$#"),
        by_keyword: false,
        is_rest: false,
    };
    (1..=count).map(parameter).collect()
}
