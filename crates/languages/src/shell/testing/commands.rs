//! What a shell function runs. Outside commands become stubs, so what is left to rule out is what
//! the shell does by itself: redirections, commands given by path or by a variable, and some
//! builtins. Loading a script runs its top level, so that is held to the same.

use std::collections::BTreeSet;

use recut_index::facts::{ImportId, Kind, TextKind};
use recut_index::testing::BY_HAND;
use recut_index::{DeclRef, FileId, Program, RefRef, Value, is_among};
use recut_model::{Refusal, Span, Status};

use crate::characterize::Harm;
use crate::characterize::tokens::code_of;
use crate::pattern;
use crate::shape::Shape;

use crate::shell::notes::notes;

const HARMLESS_BUILTINS: &str = ": [ break caller continue declare echo exit export false getopts let \
    local mapfile printf pwd read readarray readonly return set shift shopt test true type typeset unset wait";
const HARMFUL_BUILTINS: &str = ". alias builtin cd command coproc enable eval exec fc hash history kill popd \
    pushd source suspend trap ulimit";
/// They only turn text into text, so they run as they are.
pub const FILTERS: &str = "basename dirname tr";

#[derive(Default)]
pub struct Commands {
    pub stubbed: BTreeSet<String>,
    /// Commands may run at the same time, and so be recorded in any order.
    pub overlap: bool,
    /// It writes to `/dev/null`, which bash's restricted mode forbids. That mode enforces most of
    /// the rules here.
    pub discards_output: bool,
}

/// The commands, and the functions that `target` reaches.
pub fn survey(program: &Program, target: DeclRef) -> Result<(Commands, Vec<DeclRef>), Refusal> {
    let mut survey = Survey {
        program,
        commands: Commands::default(),
        functions: vec![target],
        files: vec![target.file],
    };
    let (mut functions, mut files, mut own) = (0, 0, None);
    loop {
        let (file, function) = if let Some(&function) = survey.functions.get(functions) {
            functions += 1;
            (function.file, Some(program.decl(function).extent))
        } else if let Some(&file) = survey.files.get(files) {
            files += 1;
            own.get_or_insert(functions);
            (file, None)
        } else {
            survey.functions.truncate(own.unwrap_or(functions));
            return Ok((survey.commands, survey.functions));
        };
        survey.check(file, function).map_err(|(offset, why)| {
            let name = &program.decl(target).name;
            let who = own.map_or("it", |_| "loading its script");
            let reason = format!(
                "`{name}` isn't run on made-up inputs, since no stub can contain this: {who} {why}"
            );
            Refusal::new(Status::Blocked, reason, BY_HAND).at(program.place(file, offset, "here"))
        })?;
    }
}

/// Whether a statement runs only when its script is the program, and so not when it is sourced.
fn is_guarded(statement: &Shape) -> bool {
    let compares = |test: &Shape, sign: &str| {
        let text = String::from_iter(test.tokens().map(|it| &*it.label));
        let text = pattern!(r#"\[0\]|["{}\[\] ]"#).replace_all(&text, "");
        let is = |a, b| text.replace("==", "=") == format!("${a}{sign}${b}");
        test.label == "test_command" && (is("BASH_SOURCE", "0") || is("0", "BASH_SOURCE"))
    };
    match (&*statement.label, &statement.children[..]) {
        ("if_statement", [_, test, then, rest @ ..]) if then.label == "then" => {
            compares(test, "=") && !rest.iter().any(|it| it.label.ends_with("_clause"))
        }
        ("list", [first, joint, _]) => {
            compares(first, if joint.label == "&&" { "=" } else { "!=" })
                || first.children.get(1) == Some(joint) && is_guarded(first)
        }
        ("redirected_statement", [first, ..]) => first.label == "list" && is_guarded(first),
        _ => false,
    }
}

struct Survey<'p> {
    program: &'p Program<'p>,
    commands: Commands,
    functions: Vec<DeclRef>,
    files: Vec<FileId>,
}

impl Survey<'_> {
    /// Checks one function of the file, or else what runs when the file is sourced.
    fn check(&mut self, id: FileId, function: Option<Span>) -> Result<(), Harm> {
        let (program, facts) = (self.program, self.program.facts(id));
        let code = code_of(program, id).ok_or((0, "holds code that recut can't read".into()))?;
        let functions = facts.decls.iter().filter(|it| it.kind == Kind::Function);
        let mut skipped: Vec<_> = functions.map(|it| it.extent).collect();
        skipped.extend((code.children.iter().filter(|it| is_guarded(it))).map(|it| it.span));
        let runs = |span: Span| match function {
            Some(function) => function.covers(span),
            None => !skipped.iter().any(|it| it.covers(span)),
        };
        let source = &*program.file(id).text;
        for (spans, verb) in escapes(program, id) {
            if let Some(span) = spans.into_iter().find(|it| runs(*it)) {
                return Err((span.start, format!("{verb} `{}`", span.of(source))));
            }
        }
        if function.is_some() {
            let forks = |it: &str| matches!(it, "pipeline" | "process_substitution" | "&");
            self.commands.overlap |= code.all().any(|it| runs(it.span) && forks(&it.label));
            let discards = |it: &Span| runs(*it) && it.of(source).ends_with("/dev/null");
            self.commands.discards_output |= notes(program, id).redirections.iter().any(discards);
        }
        for at in facts.ref_ids().filter(|&at| runs(facts[at].span)) {
            let Some(call) = facts[at].call else { continue };
            let functions = program.meaning(RefRef::new(id, at)).decls;
            let option = facts[call].args.first().map(|it| it.span.of(source));
            let is_plain = |name| pattern!(r"^\w[\w.+-]*$").is_match(name);
            match &*facts[at].name {
                _ if !functions.is_empty() => add_new(&mut self.functions, functions),
                name if is_among(HARMLESS_BUILTINS, name) || is_among(FILTERS, name) => {}
                "command" if matches!(option, Some("-v" | "-V")) => {}
                // Scripts find their libraries with these.
                "cd" if function.is_none() => {}
                "source" | "." if function.is_none() => self.load(id, facts[call].span)?,
                name if is_among(HARMFUL_BUILTINS, name) || !is_plain(name) => {
                    return Err((facts[at].span.start, format!("runs `{name}`")));
                }
                name => _ = self.commands.stubbed.insert(name.to_owned()),
            }
        }
        Ok(())
    }

    /// Queues the file that the `source` command at `span` names.
    fn load(&mut self, id: FileId, span: Span) -> Result<(), Harm> {
        let imports = &self.program.facts(id).imports;
        let named = imports.iter().position(|it| span.covers(it.span));
        let module = named.map(|at| self.program.module(id, ImportId(at as u32)));
        let mut files = Vec::new();
        for value in module.iter().flat_map(|it| it.values()) {
            if let Value::Module(module) = value {
                files.extend(module.scopes.iter().map(|it| it.file));
            }
        }
        if files.is_empty() {
            return Err((span.start, "sources a file that recut can't find".into()));
        }
        add_new(&mut self.files, files);
        Ok(())
    }
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, mut more: Vec<T>) {
    more.retain(|it| !known.contains(it));
    known.extend(more);
}

/// The places in a script that get past the stubs, by what they do.
fn escapes(program: &Program, id: FileId) -> [(Vec<Span>, &'static str); 3] {
    let (facts, notes, source) = (
        program.facts(id),
        notes(program, id),
        &*program.file(id).text,
    );
    let harmless = pattern!(r"^\d*([<>]&\s*(\d|-)|(&?>[>|&]?|<)\s*(/dev/null|[<>]\((?s:.*)\)))$");
    let mut redirections = notes.redirections.clone();
    redirections.retain(|it| !harmless.is_match(it.of(source)));
    let unread = facts.texts.iter().filter(|it| it.kind == TextKind::Code);
    let mut computed = notes.computed_commands.clone();
    computed.extend(unread.map(|it| it.span));
    let mut searches = notes.words.clone();
    searches.retain(|it| it.of(source).contains('='));
    searches.extend(facts.refs.iter().map(|it| it.span));
    // Reading one is harmless.
    searches.retain(|it| {
        !source[..it.start as usize]
            .trim_end_matches(['{', '#'])
            .ends_with('$')
    });
    searches.extend(facts.decls.iter().map(|it| it.span));
    searches.retain(|it| pattern!("^(PATH|BASH_CMDS|BASH_ENV)($|[+=])").is_match(it.of(source)));
    [
        (redirections, "redirects with"),
        (computed, "runs"),
        (searches, "chooses its own programs, with"),
    ]
}
