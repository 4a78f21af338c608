//! A running server's pipes. Threads do all the reading and writing, so that a server that stops
//! doing either can't hold recut past a deadline.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use recut_platform::Group;

/// How long a server that is ending gets to tidy up, or to say why.
const GRACE: Duration = Duration::from_millis(100);
const DETAIL_CHARS: usize = 160;

pub enum Failure {
    Slow,
    Dead(String),
}

pub enum Event {
    Response(Response),
    /// Whether the server has loaded the project.
    Ready(bool),
}

pub struct Connection {
    group: Group,
    outgoing: Sender<Message>,
    /// An error is the last item.
    incoming: Receiver<Result<Event, Option<String>>>,
    last_words: Receiver<String>,
    last_id: i32,
}

impl Connection {
    /// `settings` answers the server's requests for configuration.
    pub fn open(command: &mut Command, settings: Value) -> io::Result<Self> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut group = Group::spawn(command)?;
        let child = &mut group.child;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (outgoing, to_write) = mpsc::channel::<Message>();
        let (events, incoming) = mpsc::channel();
        let (words, last_words) = mpsc::channel();
        let replies = outgoing.clone();
        thread::spawn(move || {
            to_write
                .iter()
                .try_for_each(|message| message.write(&mut stdin))
        });
        thread::spawn(move || words.send(last_line(stderr)));
        thread::spawn(move || {
            let deliver = |event| drop(events.send(Ok(event)));
            let fault = listen(BufReader::new(stdout), &settings, &replies, deliver);
            drop(events.send(Err(fault)));
        });
        Ok(Self {
            group,
            outgoing,
            incoming,
            last_words,
            last_id: 0,
        })
    }

    pub fn request(&mut self, method: &str, params: Value) -> RequestId {
        self.last_id = self.last_id.wrapping_add(1);
        let request = Request::new(self.last_id.into(), method.into(), params);
        // A closed pipe shows up as the end of the server's output.
        let _ = self.outgoing.send(request.into());
        self.last_id.into()
    }

    pub fn notify(&self, method: &str, params: Value) {
        let _ = self
            .outgoing
            .send(Notification::new(method.into(), params).into());
    }

    pub fn next(&mut self, deadline: Instant) -> Result<Event, Failure> {
        match self
            .incoming
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            Ok(Ok(event)) => Ok(event),
            Ok(Err(Some(fault))) => Err(Failure::Dead(shorten(&fault))),
            Ok(Err(None)) | Err(RecvTimeoutError::Disconnected) => {
                Err(Failure::Dead(self.cause_of_death()))
            }
            Err(RecvTimeoutError::Timeout) => Err(Failure::Slow),
        }
    }

    fn cause_of_death(&mut self) -> String {
        let said = self.last_words.recv_timeout(GRACE).unwrap_or_default();
        // Its pipes close a moment before it can be reaped.
        thread::sleep(GRACE / 10);
        let status = self.group.child.try_wait().ok().flatten();
        let status = status.map_or("it closed its output".into(), |status| status.to_string());
        match said.is_empty() {
            true => status,
            false => format!("{status}: {said}"),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let deadline = Instant::now() + GRACE;
        let shutdown = self.request("shutdown", Value::Null);
        let left = || deadline.checked_duration_since(Instant::now());
        while let Some(Ok(Ok(event))) = left().map(|left| self.incoming.recv_timeout(left)) {
            if matches!(event, Event::Response(response) if response.id == shutdown) {
                self.notify("exit", Value::Null);
            }
        }
    }
}

/// [`Message::read`] allocates whatever length a header claims, so that is checked first.
fn read_message(stdout: &mut impl BufRead) -> io::Result<Option<Message>> {
    const MAX_HEADER_BYTES: u64 = 1 << 16;
    const MAX_MESSAGE_BYTES: u64 = 1 << 28;
    let (mut header, mut start) = (String::new(), stdout.take(MAX_HEADER_BYTES));
    while start.read_line(&mut header)? > "\r\n".len() && header.ends_with("\r\n") {}
    let mut values = header
        .lines()
        .filter_map(|line| line.split_once(": ")?.1.parse::<u64>().ok());
    if let Some(length) = values.find(|&it| it > MAX_MESSAGE_BYTES) {
        return Err(io::Error::other(format!("it announces {length} bytes")));
    }
    Message::read(&mut header.as_bytes().chain(stdout))
}

/// Reads until the server ends, and gives what was wrong if it did not simply close its output.
fn listen(
    mut stdout: impl BufRead,
    settings: &Value,
    replies: &Sender<Message>,
    deliver: impl Fn(Event),
) -> Option<String> {
    loop {
        match read_message(&mut stdout) {
            Ok(Some(Message::Response(response))) => deliver(Event::Response(response)),
            Ok(Some(Message::Request(request))) => {
                drop(replies.send(reply(request, settings).into()))
            }
            Ok(Some(Message::Notification(note))) => match readiness(&note) {
                Some(Ok(ready)) => deliver(Event::Ready(ready)),
                Some(Err(fault)) => return Some(fault),
                None => {}
            },
            Ok(None) => return None,
            Err(error) => return Some(format!("its output is not LSP: {error}")),
        }
    }
}

/// What a status notification of rust-analyzer or jdtls says.
fn readiness(note: &Notification) -> Option<Result<bool, String>> {
    let status = &note.params;
    let fault = || {
        Err(status["message"]
            .as_str()
            .unwrap_or("it could not load the project")
            .into())
    };
    match note.method.as_str() {
        "experimental/serverStatus"
            if status["quiescent"] == true && status["health"] == "error" =>
        {
            Some(fault())
        }
        "experimental/serverStatus" => Some(Ok(status["quiescent"] == true)),
        "language/status" if status["type"] == "ServiceReady" => Some(Ok(true)),
        "language/status" if status["type"] == "Error" => Some(fault()),
        _ => None,
    }
}

fn reply(request: Request, settings: &Value) -> Response {
    let section = |item: &Value| {
        let keys = item["section"]
            .as_str()
            .unwrap_or_default()
            .split_terminator('.');
        keys.fold(settings, |settings, key| &settings[key]).clone()
    };
    let result = match request.method.as_str() {
        "workspace/configuration" => request.params["items"]
            .as_array()
            .into_iter()
            .flatten()
            .map(section)
            .collect(),
        "workspace/applyEdit" => json!({"applied": false}),
        "client/registerCapability"
        | "client/unregisterCapability"
        | "window/showMessageRequest"
        | "window/workDoneProgress/create" => Value::Null,
        method if method.ends_with("/refresh") => Value::Null,
        method => {
            return Response::new_err(request.id, ErrorCode::MethodNotFound as i32, method.into());
        }
    };
    Response::new_ok(request.id, result)
}

fn last_line(stderr: impl Read) -> String {
    let lines = BufReader::new(stderr).split(b'\n').map_while(Result::ok);
    let last = lines.filter(|line| !line.trim_ascii().is_empty()).last();
    shorten(&String::from_utf8_lossy(&last.unwrap_or_default()))
}

/// One line that is safe to print.
pub fn shorten(text: &str) -> String {
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    text.trim()
        .chars()
        .take(DETAIL_CHARS)
        .map(printable)
        .collect()
}
