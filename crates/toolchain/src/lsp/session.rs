//! One initialised server, the documents it was shown, and batches of questions to it.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use lsp_server::ErrorCode;
use recut_index::Descriptor;
use recut_model::{Answer, Complaint, Launch, Location};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::connection::{Connection, Event, Failure, shorten};
use super::document::{Document, Encoding, Position};
use crate::catalog;

/// Requests in flight at once: enough to keep a server busy, and within the length of its queue.
const WINDOW: usize = 64;
const RETRY_PAUSE: Duration = Duration::from_millis(5);
/// The errors that mean "ask again".
const TRANSIENT: [i32; 3] = [
    ErrorCode::ContentModified as i32,
    ErrorCode::ServerCancelled as i32,
    ErrorCode::RequestCanceled as i32,
];

pub struct Session {
    connection: Connection,
    language: &'static Descriptor,
    root: PathBuf,
    timeout: Duration,
    encoding: Encoding,
    ready: bool,
    open: HashMap<PathBuf, Document>,
    version: i32,
}

/// A `Location`, or the name that a `LocationLink` points to.
#[derive(Deserialize)]
struct Target {
    #[serde(alias = "targetUri")]
    uri: String,
    #[serde(alias = "targetSelectionRange")]
    range: Range,
}

#[derive(Deserialize)]
struct Range {
    start: Position,
}

/// Files that answers pointed to, which the server read for itself.
type Unopened = HashMap<PathBuf, Option<Document>>;

impl Session {
    pub fn start(
        mut launch: Launch,
        language: &'static Descriptor,
        root: &Path,
        timeout: Duration,
    ) -> Result<Self, Failure> {
        let connection = Connection::open(&mut launch.command, launch.settings);
        let mut session = Self {
            connection: connection
                .map_err(|error| Failure::Dead(format!("it could not start: {error}")))?,
            language,
            root: root.to_owned(),
            timeout,
            encoding: Encoding::default(),
            ready: !launch.announces_readiness,
            open: HashMap::new(),
            version: 0,
        };
        session.initialize(launch.options)?;
        Ok(session)
    }

    fn initialize(&mut self, options: Value) -> Result<(), Failure> {
        let root = uri(&self.root);
        let params = json!({
            "processId": std::process::id(),
            "clientInfo": {"name": "recut", "version": env!("CARGO_PKG_VERSION")},
            "rootUri": root,
            "workspaceFolders": [{"uri": root, "name": "root"}],
            "initializationOptions": if options.is_null() { json!({}) } else { options },
            "capabilities": {
                "general": {"positionEncodings": ["utf-16", "utf-8", "utf-32"]},
                // A client that watches files and pulls diagnostics spares the server both jobs.
                "workspace": {"configuration": true, "didChangeWatchedFiles": {"dynamicRegistration": true}},
                "textDocument": {"definition": {"linkSupport": true}, "diagnostic": {}, "hover": {"contentFormat": ["markdown"]}},
                "experimental": {"serverStatusNotification": true},
            },
        });
        let id = self.connection.request("initialize", params);
        let deadline = Instant::now() + self.timeout;
        let result = loop {
            match self.connection.next(deadline)? {
                Event::Response(response) if response.id == id => break response.response_result,
                Event::Response(_) => {}
                Event::Ready(ready) => self.ready = ready,
            }
        };
        let result = result.map_err(|error| Failure::Dead(shorten(&error.message)))?;
        let encoding = Option::deserialize(&result["capabilities"]["positionEncoding"]);
        let unknown = |_| Failure::Dead("it counts positions in an unknown encoding".into());
        self.encoding = encoding.map_err(unknown)?.unwrap_or_default();
        self.connection.notify("initialized", json!({}));
        Ok(())
    }

    /// Takes in what the server said while nobody listened. Fails only with `Dead`.
    pub fn catch_up(&mut self) -> Result<(), Failure> {
        loop {
            match self.connection.next(Instant::now()) {
                Ok(Event::Ready(ready)) => self.ready = ready,
                Ok(Event::Response(_)) => {}
                Err(Failure::Slow) => return Ok(()),
                Err(dead) => return Err(dead),
            }
        }
    }

    /// Sends the text of `edited`, and of every open file that changed. False if one is unreadable.
    ///
    /// A server takes in an open document before its next request, whereas it may act on a
    /// file watcher's notice at any later time.
    pub fn refresh(&mut self, edited: &[&Path]) -> bool {
        let open: Vec<_> = self.open.keys().cloned().collect();
        let mut paths = open
            .iter()
            .map(PathBuf::as_path)
            .chain(edited.iter().copied());
        paths.all(|path| {
            Document::read(path, self.language)
                .map(|now| self.show(path, now))
                .is_some()
        })
    }

    fn show(&mut self, path: &Path, document: Document) {
        self.version += 1;
        let (uri, version, text) = (uri(path), self.version, &document.text);
        match self.open.get(path) {
            Some(shown) if shown.text == *text => {}
            Some(_) => {
                let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]});
                self.connection.notify("textDocument/didChange", params);
            }
            None => {
                let id = catalog::language_id(self.language, path);
                let item = json!({"uri": uri, "languageId": id, "version": version, "text": text});
                self.connection
                    .notify("textDocument/didOpen", json!({"textDocument": item}));
            }
        }
        self.open.insert(path.to_owned(), document);
    }

    fn ask_at(&mut self, method: &str, at: &[Location]) -> Result<Vec<Value>, Failure> {
        self.wait_until_ready()?;
        for Location { path, .. } in at {
            if !self.open.contains_key(path)
                && let Some(document) = Document::read(path, self.language)
            {
                self.show(path, document);
            }
        }
        let questions: Vec<_> = at.iter().map(|at| self.question(at)).collect();
        self.ask(method, &questions)
    }

    pub fn descriptions(&mut self, at: &[Location]) -> Result<Vec<String>, Failure> {
        let text = |reply: Value| {
            let contents = &reply["contents"];
            contents["value"]
                .as_str()
                .or(contents.as_str())
                .unwrap_or_default()
                .to_owned()
        };
        Ok(self
            .ask_at("textDocument/hover", at)?
            .into_iter()
            .map(text)
            .collect())
    }

    /// Has the server take these files to have other texts, until the next request's refresh.
    pub fn showing(&mut self, files: &[(PathBuf, String)]) -> Result<&mut Self, Failure> {
        self.wait_until_ready()?;
        for (path, text) in files {
            self.show(
                path,
                Document::new(text, self.language.tools.lone_cr_ends_line),
            );
        }
        Ok(self)
    }

    /// The next request's refresh shows the server the files as they are on disk again.
    pub fn errors(&mut self, files: &[(PathBuf, &str)]) -> Result<Vec<Vec<Complaint>>, Failure> {
        const ERROR: u64 = 1;
        self.wait_until_ready()?;
        for (path, text) in files {
            self.show(
                path,
                Document::new(text, self.language.tools.lone_cr_ends_line),
            );
        }
        let question = |(path, _): &(PathBuf, _)| Some(json!({"textDocument": {"uri": uri(path)}}));
        let replies = self.ask(
            "textDocument/diagnostic",
            &files.iter().map(question).collect::<Vec<_>>(),
        )?;
        let complaint = |item: &Value| Complaint {
            line: item["range"]["start"]["line"]
                .as_u64()
                .map_or(1, |line| (line as u32).saturating_add(1)),
            message: shorten(item["message"].as_str().unwrap_or_default()),
        };
        // A server that can't report errors must not pass for one that found none.
        let errors = |reply: &Value| {
            let items = reply["items"]
                .as_array()
                .ok_or_else(|| Failure::Dead("it gave no diagnostics".into()))?;
            let errors = items
                .iter()
                .filter(|item| item["severity"].as_u64().is_none_or(|level| level == ERROR));
            Ok(errors.map(complaint).collect())
        };
        replies.iter().map(errors).collect()
    }

    pub fn definitions(&mut self, at: &[Location]) -> Result<Vec<Answer>, Failure> {
        loop {
            let replies = self.ask_at("textDocument/definition", at)?;
            let mut unopened = Unopened::new();
            let answers = replies
                .iter()
                .map(|reply| self.answer(reply, &mut unopened))
                .collect();
            // Positions in such a file mean one thing only once the server has our text of it.
            let shown = self.open.len();
            for (path, document) in unopened {
                if let Some(document) = document.filter(|document| document.altered) {
                    self.show(&path, document);
                }
            }
            if self.open.len() == shown {
                return Ok(answers);
            }
        }
    }

    fn wait_until_ready(&mut self) -> Result<(), Failure> {
        let deadline = Instant::now() + self.timeout;
        while !self.ready {
            if let Event::Ready(ready) = self.connection.next(deadline)? {
                self.ready = ready;
            }
        }
        Ok(())
    }

    fn question(&self, at: &Location) -> Option<Value> {
        let position = self
            .open
            .get(&at.path)?
            .position(at.offset, self.encoding)?;
        Some(json!({"textDocument": {"uri": uri(&at.path)}, "position": position}))
    }

    /// The raw reply to each question. The timeout runs from the latest answer, so that a long
    /// batch is not taken for a slow server.
    fn ask(&mut self, method: &str, questions: &[Option<Value>]) -> Result<Vec<Value>, Failure> {
        let mut replies = vec![Value::Null; questions.len()];
        let mut waiting: VecDeque<usize> = (0..questions.len()).collect();
        let mut in_flight = HashMap::new();
        let mut deadline = Instant::now() + self.timeout;
        loop {
            while self.ready
                && in_flight.len() < WINDOW
                && let Some(index) = waiting.pop_front()
            {
                if let Some(params) = questions[index].clone() {
                    in_flight.insert(self.connection.request(method, params), index);
                }
            }
            if in_flight.is_empty() && waiting.is_empty() {
                return Ok(replies);
            }
            if Instant::now() > deadline {
                return Err(Failure::Slow);
            }
            let response = match self.connection.next(deadline)? {
                Event::Response(response) => response,
                Event::Ready(ready) => {
                    self.ready = ready;
                    continue;
                }
            };
            let Some(index) = in_flight.remove(&response.id) else {
                continue;
            };
            let transient =
                matches!(&response.response_result, Err(error) if TRANSIENT.contains(&error.code));
            if transient || !self.ready {
                thread::sleep(RETRY_PAUSE);
                waiting.push_back(index);
            } else {
                // Servers report "nothing is defined here" as an error too.
                replies[index] = response.response_result.unwrap_or_default();
                deadline = Instant::now() + self.timeout;
            }
        }
    }

    /// Empty unless every target is understood: part of an answer could pass for the whole.
    fn answer(&self, reply: &Value, unopened: &mut Unopened) -> Answer {
        let targets = reply
            .as_array()
            .map_or(std::slice::from_ref(reply), Vec::as_slice);
        let mut answer = Answer::new();
        for target in targets {
            match Target::deserialize(target)
                .ok()
                .and_then(|target| self.locate(&target, unopened))
            {
                Some(location) if answer.contains(&location) => {}
                Some(location) => answer.push(location),
                None => return Answer::new(),
            }
        }
        answer
    }

    fn locate(&self, target: &Target, unopened: &mut Unopened) -> Option<Location> {
        let url = Url::parse(&target.uri).ok()?;
        if url.scheme() != "file" {
            // Such as a class inside a jar: no file to read, but surely outside the repository.
            let path = format!("/<{}>/{}", url.scheme(), url.path().trim_start_matches('/'));
            return Some(Location {
                path: path.into(),
                offset: 0,
            });
        }
        let spelled = url.to_file_path().ok()?;
        let path = spelled.canonicalize().ok()?;
        let read = || Document::read(&path, self.language);
        let document = self
            .open
            .get(&spelled)
            .or_else(|| unopened.entry(spelled).or_insert_with(read).as_ref());
        let offset = match document {
            Some(document) => document.offset(target.range.start, self.encoding)?,
            None if path.starts_with(&self.root) => return None,
            None => 0,
        };
        Some(Location { path, offset })
    }
}

fn uri(path: &Path) -> String {
    Url::from_file_path(path)
        .map(String::from)
        .unwrap_or_default()
}
