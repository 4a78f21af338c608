//! Bash and POSIX shell: functions and variables, across the files that source each other.

mod backend;
mod deletion;
mod exposure;
mod imports;
pub(crate) mod lower;
mod notes;
mod project;
mod scoping;
mod scripts;
mod shape;
mod sketch;
mod testing;

use recut_index::facts::{Facts, Kind};
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Found, Hit, Language, Meaning, Obstacle, Program,
    Reach, RefRef, Renaming, Role, Unreadable, is_among,
};
use recut_model::{Span, Status};

use crate::consequence;

pub struct Shell;

const KEYWORDS: &str = "case coproc declare do done elif else esac export fi for function if in \
    local readonly select then time typeset unset unsetenv until while";

const BUILTINS: &str = "alias bind break builtin cd command compgen complete continue echo eval \
    exec exit false getopts let mapfile printf pwd read readarray return set shift shopt source \
    test trap true type wait";

/// Variables that the shell, or nearly every program, gives a meaning.
const SPECIAL_VARIABLES: &str = "_ BASH BASHOPTS BASHPID CDPATH COLUMNS COMPREPLY COPROC DIRSTACK \
    DISPLAY EDITOR ENV EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME FUNCNEST GLOBIGNORE GROUPS HISTFILE \
    HISTSIZE HOME HOSTNAME HOSTTYPE IFS LANG LANGUAGE LINENO LINES LOGNAME MACHTYPE MAPFILE OLDPWD \
    OPTARG OPTERR OPTIND OSTYPE PAGER PATH PIPESTATUS POSIXLY_CORRECT PPID PROMPT_COMMAND PS0 PS1 \
    PS2 PS3 PS4 PWD RANDOM REPLY SECONDS SHELL SHELLOPTS SHLVL SRANDOM TERM TIMEFORMAT TMOUT TMPDIR \
    TZ UID USER http_proxy https_proxy no_proxy";

const BATS_FUNCTIONS: &str = "setup teardown setup_file teardown_file setup_suite teardown_suite";
const BATS_VARIABLES: &str = "output status lines stderr stderr_lines";

/// Who gives this name a meaning of its own, if anyone does.
fn reserved_by(program: &Program, decl: DeclRef, name: &str) -> Option<&'static str> {
    let is_function = program.decl(decl).kind == Kind::Function;
    let (by_shell, by_bats) = match is_function {
        true => (
            name == "command_not_found_handle",
            is_among(BATS_FUNCTIONS, name),
        ),
        false => (
            is_among(SPECIAL_VARIABLES, name)
                || ["BASH_", "COMP_", "LC_", "LD_"]
                    .iter()
                    .any(|prefix| name.starts_with(prefix)),
            is_among(BATS_VARIABLES, name) || name.starts_with("BATS_"),
        ),
    };
    let is_tested = || {
        let company = scripts::company(program, decl.file);
        company
            .files
            .iter()
            .any(|&file| program.path(file).ends_with(".bats"))
    };
    match () {
        _ if by_shell => Some("the shell or its commands"),
        _ if by_bats
            && is_tested()
            && (is_function || program.path(decl.file).ends_with(".bats")) =>
        {
            Some("bats")
        }
        _ => None,
    }
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "shell",
    extensions: &["sh", "bash", "bats"],
    interpreters: "sh bash dash ash",
    keywords: &[KEYWORDS],
    backend: Some(&Shell),
    linker: Some(&imports::Imports),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    testing: Some(&Shell),
    project: project::PROJECT,
    tools: project::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for Shell {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        let is_function = program.decl(decl).kind == Kind::Function;
        // Only Bash allows punctuation in a function's name.
        let first_line = program
            .sources
            .text(decl.file)
            .lines()
            .next()
            .unwrap_or_default();
        let allows_punctuation =
            is_function && (!first_line.starts_with("#!") || first_line.contains("bash"));
        let is_allowed = |c| notes::is_name_char(c) || (allows_punctuation && "-:.".contains(c));
        Some(match reserved_by(program, decl, name) {
            _ if notes::leading_name(name).is_empty() || !name.chars().all(is_allowed) => {
                "it isn't a valid name in this shell".to_owned()
            }
            _ if is_function && (DESCRIPTOR.is_keyword(name) || is_among(BUILTINS, name)) => {
                "it is one of the shell's own words".to_owned()
            }
            owner => format!("it has a meaning to {}", owner?),
        })
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        Some(scoping::resolve(program, reference))
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(scoping::related(program, decl))
    }

    /// Even a local is seen by the functions that are called while it is set.
    fn reach(&self, _program: &Program, _decl: DeclRef) -> Reach {
        Reach::Project
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        exposure::classify(program, target, hit)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        let target = renaming.census.target;
        let name = &program.decl(target).name;
        match reserved_by(program, target, name) {
            Some(owner) => vec![consequence::refuse(
                Status::Blocked,
                format!("`{name}` has a meaning to {owner}"),
                Vec::new(),
                "Keep the name.",
            )],
            None => exposure::consequences(program, renaming),
        }
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
