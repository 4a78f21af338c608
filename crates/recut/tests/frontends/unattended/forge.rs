//! As much of GitHub's pull requests as the loop uses.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::detect::github::{Answer, Seen, Server};

pub struct Forge {
    server: Server,
    pulls: Arc<Mutex<Vec<Value>>>,
    /// The end of a path whose next request takes effect, and is then answered with an error.
    fault: Arc<Mutex<Option<&'static str>>>,
}

fn answer(pulls: &mut Vec<Value>, request: &Seen) -> Answer {
    let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
    let (route, query) = request.line.split_once('?').unwrap_or((&request.line, ""));
    let route: Vec<_> = route.split([' ', '/']).collect();
    match route[..] {
        _ if !request.has_token => Answer::error(401, "Bad credentials"),
        ["GET", "", "repos", "acme", "shop", "pulls"] => {
            let query = query.replace("%3A", ":").replace("%2F", "/");
            let has = |pair: &str| query.split('&').any(|it| it == pair);
            let is_asked = |it: &&Value| {
                has(&format!("head=acme:{}", it["head"].as_str().unwrap()))
                    && (it["state"] == "open" || has("state=all"))
            };
            Answer::new(
                200,
                pulls.iter().filter(is_asked).cloned().collect::<Value>(),
            )
        }
        // GitHub would refuse a second one from the same branch. Here it would be seen.
        ["POST", "", "repos", "acme", "shop", "pulls"] => {
            let (mut pull, number) = (body, pulls.len() + 1);
            pull["number"] = number.into();
            pull["html_url"] = format!("https://git.example.com/acme/shop/pull/{number}").into();
            (pull["state"], pull["merged_at"]) = ("open".into(), Value::Null);
            pulls.push(pull.clone());
            Answer::new(201, pull)
        }
        [
            "POST",
            "",
            "repos",
            "acme",
            "shop",
            "issues",
            number,
            field @ "labels",
        ]
        | [
            "POST",
            "",
            "repos",
            "acme",
            "shop",
            "pulls",
            number,
            field @ "requested_reviewers",
        ] => {
            pulls[number.parse::<usize>().unwrap() - 1][field] = body;
            Answer::new(200, json!({}))
        }
        _ => Answer::error(404, "Not Found"),
    }
}

impl Forge {
    pub fn start() -> Self {
        let pulls = Arc::<Mutex<Vec<Value>>>::default();
        let fault = Arc::<Mutex<Option<&str>>>::default();
        let (own, planned) = (pulls.clone(), fault.clone());
        let server = Server::serve(move |_, request| {
            let reply = answer(&mut own.lock().unwrap(), request);
            match (planned.lock().unwrap()).take_if(|end| request.line.ends_with(*end)) {
                Some(_) => Answer::error(502, "Server Error"),
                None => reply,
            }
        });
        Self {
            server,
            pulls,
            fault,
        }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    pub fn pulls(&self) -> Vec<Value> {
        self.pulls.lock().unwrap().clone()
    }

    pub fn lose_reply_to(&self, path_end: &'static str) {
        *self.fault.lock().unwrap() = Some(path_end);
    }

    pub fn close(&self, number: usize, is_merged: bool) {
        let pull = &mut self.pulls.lock().unwrap()[number - 1];
        pull["state"] = "closed".into();
        pull["merged_at"] = is_merged.then_some("2026-01-02T03:04:05Z").into();
    }
}
