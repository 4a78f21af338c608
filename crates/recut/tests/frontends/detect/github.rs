//! A loopback server, and replies in the shapes of GitHub's OpenAPI description.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// The `workflow-run` and `job` schemas of `@octokit/openapi` 24.0.0, filled in: every required
/// field, and the optional ones that recut reads.
const TEMPLATES: &str = include_str!("github.json");

pub const TOKEN: &str = "token-of-the-test";

#[derive(Clone, Debug)]
pub struct Seen {
    /// The method and the target.
    pub line: String,
    pub has_token: bool,
    pub body: String,
}

pub struct Answer {
    status: u16,
    headers: String,
    body: String,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self {
            status,
            headers: String::new(),
            body: body.to_string(),
        }
    }

    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn list(field: &str, items: &[Value]) -> Self {
        Self::new(200, json!({"total_count": items.len(), field: items}))
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(
            status,
            json!({"message": message, "status": status.to_string()}),
        )
    }
}

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    /// `answer` gets the server's own address and a request's target.
    pub fn start(mut answer: impl FnMut(&str, &str) -> Answer + Send + 'static) -> Self {
        Self::serve(move |own, request| answer(own, request.line.split(' ').nth(1).unwrap()))
    }

    /// Like [`Server::start`], with the whole request.
    pub fn serve(mut answer: impl FnMut(&str, &Seen) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let (own, log) = (url.clone(), seen.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|it| !it.is_empty()).collect();
                let length = head
                    .iter()
                    .find_map(|it| it.strip_prefix("content-length: "));
                let mut body = String::new();
                let length = length.map_or(0, |it| it.parse().unwrap());
                reader.take(length).read_to_string(&mut body).unwrap();
                let line = head[0].trim_end_matches(" HTTP/1.1").to_owned();
                let has_token = head.iter().any(|it| it.contains(TOKEN));
                let request = Seen {
                    line,
                    has_token,
                    body,
                };
                let reply = answer(&own, &request);
                log.lock().unwrap().push(request);
                let Answer {
                    status,
                    headers,
                    body,
                } = reply;
                let length = body.len();
                _ = write!(
                    &stream,
                    "HTTP/1.1 {status} X\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n{body}"
                );
            }
        });
        Self { url, seen }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

fn filled(template: &str, fields: Value) -> Value {
    let mut item = serde_json::from_str::<Value>(TEMPLATES).unwrap()[template].take();
    for (key, value) in fields.as_object().unwrap() {
        *item.get_mut(key).expect("the schema has the field") = value.clone();
    }
    item
}

pub fn workflow_run(id: u64, sha: &str, conclusion: &str) -> Value {
    let url = format!("https://git.example.com/acme/shop/actions/runs/{id}");
    filled(
        "workflow-run",
        json!({"id": id, "head_sha": sha, "conclusion": conclusion, "html_url": url}),
    )
}

pub fn job(id: u64, conclusion: &str) -> Value {
    let url = format!("https://git.example.com/acme/shop/actions/runs/1/job/{id}");
    filled(
        "job",
        json!({"id": id, "name": format!("job{id}"), "conclusion": conclusion, "html_url": url}),
    )
}

#[test]
fn a_write_is_sent_once_with_its_names_as_data() {
    let server = Server::start(|_, target| match target.ends_with("pulls") {
        true => Answer::new(201, json!({"number": 7})),
        false => Answer::error(502, "Server Error"),
    });
    let github = recut_toolchain::GitHub::new(&format!("{}/api/v3/", server.url), TOKEN).unwrap();
    let reply = github.send("POST", &["repos", "a/b?", "pulls"], &json!({"title": "T"}));
    assert_eq!(reply.unwrap()["number"], 7);
    assert!(github.send("POST", &["other"], &json!({})).is_err());
    let seen = server.seen();
    assert_eq!(seen.len(), 2);
    assert_eq!(seen[0].line, "POST /api/v3/repos/a%2Fb%3F/pulls");
    assert!(seen[0].has_token && seen[0].body == r#"{"title":"T"}"#);
}
