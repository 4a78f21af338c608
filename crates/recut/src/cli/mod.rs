//! The command line: parses, runs one call, prints its answer and picks the exit status.

mod grammar;
mod schema;
mod setup;
mod spinner;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};

use clap::ArgMatches;
use recut_model::{Refusal, Status};
use recut_workflow::{Gates, Intent, Session};

use crate::call::Origin;
use crate::page::Shell;
use crate::reply::Answer;
use crate::request::Request;
use crate::tool::{Run, Tool};
use crate::worker::{Job, Worker, internal_error};
use crate::{mcp, stop, tools};
pub use grammar::command;
use spinner::Spinner;

const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

pub fn main() -> ExitCode {
    let outcome = grammar::command().try_get_matches().and_then(dispatch);
    ExitCode::from(outcome.unwrap_or_else(usage))
}

fn dispatch(line: ArgMatches) -> Result<u8, clap::Error> {
    let (name, matches) = line.subcommand().expect("a subcommand is required");
    let directory = matches
        .get_one::<PathBuf>("directory")
        .map(PathBuf::as_path);
    let output = Output {
        json: matches.get_flag("json"),
        shell: grammar::shell(directory),
    };
    let tool = tools::all().find_map(|tool| {
        let command = tool.command.as_ref()?;
        (command.name == name).then_some((tool, command))
    });
    Ok(match tool {
        Some((tool, command)) => {
            let arguments = (command.parse)(matches)?;
            let consent = grammar::Consent::given(tool.effect, matches)?;
            let answer = call(directory, tool, arguments, &consent, &output);
            answer.unwrap_or_else(|refusal| output.print(&Answer::refused(refusal)))
        }
        None if name == "mcp" => {
            let served = mcp::serve(directory, clap::FromArgMatches::from_arg_matches(matches)?);
            // Standard output belongs to the protocol, whatever the flags say.
            let output = Output {
                json: false,
                ..output
            };
            served.unwrap_or_else(|refusal| output.print(&Answer::refused(refusal)))
        }
        None if setup::handles(name) => output.print(&setup::run(directory, &line)?),
        None if name == "schema" => emit(io::stdout(), &format!("{:#}\n", schema::of_settings())),
        None => emit(io::stdout(), &grammar::completions(matches)?),
    })
}

fn call(
    directory: Option<&Path>,
    tool: &Tool,
    arguments: Box<dyn Run>,
    consent: &grammar::Consent,
    output: &Output,
) -> Result<u8, Refusal> {
    let (session, folder) = (open(directory)?, directory.unwrap_or(Path::new(".")));
    let allow_partial = consent.allow_partial;
    let intent = match consent.apply || consent.verify {
        true => Intent::Apply { allow_partial },
        false => Intent::Preview,
    };
    stop::listen();
    let (worker, ended) = Worker::start(session).map_err(|e| internal_error(&e.to_string()))?;
    let (sender, answers) = mpsc::channel();
    let spinner = Spinner::new();
    worker.submit(Job {
        effect: tool.effect,
        repeatable: Request::in_shell(tool, folder),
        request: Ok((arguments, intent)),
        origin: Origin::Shell {
            folder: folder.to_owned(),
            allow_partial,
            verify: consent.verify,
        },
        progress: Box::new(spinner.clone()),
        deliver: Box::new(move |answer| _ = sender.send(answer)),
    });
    drop(worker);
    let answer = wait(&answers, &spinner);
    spinner.clear();
    let status = output.print(&answer);
    ended.wait(stop::GRACE);
    Ok(match answer.refusal() {
        Some(_) => stop::requested().unwrap_or(status),
        None => status,
    })
}

fn open(directory: Option<&Path>) -> Result<Session, Refusal> {
    // Here the command is the consent to write, so the gate is open.
    let gates = Gates {
        write: true,
        ..Gates::from_environment()
    };
    match directory {
        Some(directory) => Session::open(directory, gates),
        None => Session::discover(Path::new("."), gates),
    }
}

/// After a signal the call is abandoned, unless it has begun to write: then its answer is due.
fn wait(answers: &mpsc::Receiver<Answer>, spinner: &Spinner) -> Answer {
    while stop::requested().is_none() {
        match answers.recv_timeout(stop::POLL) {
            Ok(answer) => return answer,
            Err(RecvTimeoutError::Timeout) => spinner.tick(),
            Err(RecvTimeoutError::Disconnected) => {
                return Answer::refused(internal_error("the call ended without an answer"));
            }
        }
    }
    recut_workflow::end_writes();
    let answer = answers.recv_timeout(stop::GRACE);
    answer.unwrap_or_else(|_| Answer::refused(recut_workflow::cancelled()))
}

struct Output {
    json: bool,
    shell: Shell,
}

impl Output {
    /// Returns the exit status.
    fn print(&self, answer: &Answer) -> u8 {
        let text = || answer.text(Some(self.shell.clone()));
        let printed = match answer.is_error() {
            _ if self.json => emit(io::stdout(), &format!("{:#}\n", answer.json())),
            true => emit(anstream::stderr(), &text()),
            false => emit(anstream::stdout(), &text()),
        };
        match answer.refusal() {
            None if answer.failed() => FAILED,
            None => printed,
            Some(Status::InvalidArgs) => WRONG_USAGE,
            Some(_) => FAILED,
        }
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
fn emit(mut stream: impl Write, text: &str) -> u8 {
    match (stream.write_all(text.as_bytes())).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            _ = writeln!(io::stderr(), "recut: cannot write the output: {error}");
            FAILED
        }
        _ => 0,
    }
}

/// Prints help, the version or a usage error. A script that asked for JSON gets JSON.
fn usage(error: clap::Error) -> u8 {
    _ = error.print();
    if !error.use_stderr() {
        return 0;
    }
    if std::env::args_os().any(|word| word == "--json") {
        let message = error.to_string();
        let cause = message.split("\n\n").next().unwrap_or_default();
        let words: Vec<_> = cause
            .trim_start_matches("error:")
            .split_whitespace()
            .collect();
        let refusal = Refusal::new(Status::InvalidArgs, words.join(" "), "See `recut --help`.");
        emit(
            io::stdout(),
            &format!("{:#}\n", Answer::refused(refusal).json()),
        );
    }
    WRONG_USAGE
}
