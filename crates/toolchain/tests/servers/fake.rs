//! A server for which `def NAME` defines a name. Like a real one, it reads the project once.
//!
//! Its folder holds `mode`, which picks a fault, and `starts`, where it logs itself. A helper
//! process of its own shares a lock on `alive` with it, which shows when both are gone.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};
use url::Url;

type Texts = BTreeMap<PathBuf, String>;

pub fn serve(folder: &Path) -> ExitCode {
    let mode = fs::read_to_string(folder.join("mode")).unwrap_or_default();
    announce(folder);
    let (mut texts, mut held, mut asked) = (Texts::new(), Vec::new(), 0);
    let mut rng = fastrand::Rng::with_seed(0);
    let send = |message: Message| message.write(&mut io::stdout()).unwrap();
    while let Ok(Some(message)) = Message::read(&mut io::stdin().lock()) {
        let Request { id, method, params } = match message {
            Message::Request(request) => request,
            Message::Notification(note) => {
                take_in(&note, &mut texts);
                continue;
            }
            Message::Response(_) => continue,
        };
        asked += usize::from(method == "textDocument/definition");
        match (method.as_str(), mode.as_str()) {
            (_, "deaf") => break,
            (_, "boundless") => println!("Content-Length: 99999999999999\r\n\r"),
            (_, "garbage") => println!("Welcome!\r\n\r"),
            ("initialize", _) => {
                for entry in fs::read_dir(path(&params["rootUri"])).unwrap().flatten() {
                    texts.insert(
                        entry.path(),
                        fs::read_to_string(entry.path()).unwrap_or_default(),
                    );
                }
                send(Response::new_ok(id, json!({"capabilities": {}})).into());
            }
            ("shutdown", _) | (_, "slow") => {}
            (_, "dead") => {
                eprintln!("out of memory");
                return ExitCode::from(3);
            }
            (_, "busy") if asked < 3 => {
                send(Response::new_err(id, -32801, "modified".into()).into())
            }
            (_, "error") => send(Response::new_err(id, -32603, "no identifier".into()).into()),
            (_, "wild") => send(Response::new_ok(id, wild(&method, &params, &mut rng)).into()),
            (_, "reversed") => {
                held.push(Response::new_ok(id, definitions(&params, &texts)));
                if held.len() == 2 {
                    held.drain(..)
                        .rev()
                        .for_each(|response| send(response.into()));
                }
            }
            (_, reply) if reply.starts_with('[') => {
                send(Response::new_ok(id, reply.parse::<Value>().unwrap()).into());
            }
            _ => send(Response::new_ok(id, definitions(&params, &texts)).into()),
        }
    }
    // Stubborn: it does not end with its input.
    loop {
        std::thread::park();
    }
}

#[expect(clippy::zombie_processes, reason = "the client must end it")]
fn announce(folder: &Path) {
    let alive = File::create(folder.join("alive")).unwrap();
    alive.lock_shared().unwrap();
    let mut helper = Command::new("/bin/sleep");
    helper.arg("600").stdin(Stdio::null()).stderr(Stdio::null());
    helper.stdout(alive.try_clone().unwrap()).spawn().unwrap();
    std::mem::forget(alive);
    let starts = File::options()
        .create(true)
        .append(true)
        .open(folder.join("starts"));
    writeln!(starts.unwrap(), "{}", std::process::id()).unwrap();
}

fn path(uri: &Value) -> PathBuf {
    Url::parse(uri.as_str().unwrap())
        .unwrap()
        .to_file_path()
        .unwrap()
}

fn take_in(note: &Notification, texts: &mut Texts) {
    let document = &note.params["textDocument"];
    let changed = &note.params["contentChanges"][0];
    if let Some(text) = document["text"].as_str().or(changed["text"].as_str()) {
        texts.insert(path(&document["uri"]), text.into());
    }
}

/// A reply of the right outline, in which any part may be wrong.
fn wild(method: &str, params: &Value, rng: &mut fastrand::Rng) -> Value {
    let uri = &params["textDocument"]["uri"];
    let mut place = || json!({"line": rng.u8(..3), "character": rng.u8(..9)});
    let range = json!({"start": place(), "end": place()});
    let mut reply = match method {
        "textDocument/definition" => {
            json!([{"uri": uri, "range": range}, {"targetUri": uri, "targetSelectionRange": range}])
        }
        "textDocument/hover" => json!({"contents": {"kind": "markdown", "value": "int"}}),
        _ => json!({"kind": "full", "items": [{"range": range, "severity": 1, "message": "no"}]}),
    };
    damage(&mut reply, rng);
    reply
}

fn damage(value: &mut Value, rng: &mut fastrand::Rng) {
    let strangers = json!([
        null,
        -1,
        1.5,
        u32::MAX,
        u64::MAX,
        "",
        "```",
        "é",
        [],
        {},
        [[]],
        "file:",
        "file:///",
        "file:///%00%ff",
        "jar:",
        "x:/../.."
    ]);
    match value {
        _ if rng.u8(..15) == 0 => {
            *value = rng.choice(strangers.as_array().unwrap()).unwrap().clone()
        }
        Value::Array(items) => items.iter_mut().for_each(|it| damage(it, rng)),
        Value::Object(fields) => fields.values_mut().for_each(|it| damage(it, rng)),
        _ => {}
    }
}

fn definitions(params: &Value, texts: &Texts) -> Value {
    let number = |key: &str| params["position"][key].as_u64().unwrap() as usize;
    let line = texts[&path(&params["textDocument"]["uri"])]
        .lines()
        .nth(number("line"))
        .unwrap();
    let rest: Vec<_> = line.encode_utf16().skip(number("character")).collect();
    let name: String = String::from_utf16_lossy(&rest)
        .chars()
        .take_while(|c| c.is_alphanumeric())
        .collect();
    let range = |line, character| json!({"start": {"line": line, "character": character}, "end": {"line": line, "character": character}});
    let mut links = Vec::new();
    for (path, text) in texts {
        for (number, line) in text.lines().enumerate() {
            if let Some(at) = line.find(&format!("def {name}")) {
                links.push(json!({
                    "targetUri": Url::from_file_path(path).unwrap().as_str(),
                    "targetRange": range(number, 0),
                    "targetSelectionRange": range(number, line[..at + 4].encode_utf16().count()),
                }));
            }
        }
    }
    json!(links)
}
