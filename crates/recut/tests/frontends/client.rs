//! A minimal MCP client, so that the tests see the protocol's own messages.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::project::Project;

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    pub fn writing(project: &Project) -> Self {
        Self::start(
            project
                .command(&["mcp"])
                .env("RECUT_ALLOW_SOURCE_EDITS", "1"),
        )
    }

    pub fn with_profile(project: &Project, profile: &str) -> Self {
        let mut command = project.command(&["mcp", "--profile", profile]);
        Self::start(command.env("RECUT_ALLOW_SOURCE_EDITS", "1"))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client = Self {
            replies: BufReader::new(server.stdout.take().unwrap()),
            server,
            last_id: 0,
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": {"name": "tests", "version": "1"}});
        assert_eq!(
            client.request("initialize", hello)["result"]["serverInfo"]["name"],
            "recut"
        );
        client.send(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    pub fn send(&mut self, lines: &str) {
        let input = self.server.stdin.as_mut().unwrap();
        input.write_all(format!("{lines}\n").as_bytes()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send(&request.to_string());
        let mut replies = (&mut self.replies).lines().map(Result::unwrap);
        let reply = replies.find_map(|line| {
            Some(serde_json::from_str::<Value>(&line).unwrap()).filter(|it| it["id"] == id)
        });
        reply.expect("the server ended")
    }

    pub fn tools(&mut self) -> Vec<Value> {
        let listed = self.request("tools/list", json!({}));
        listed["result"]["tools"].as_array().unwrap().clone()
    }

    fn result(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].clone()
    }

    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.result(tool, arguments);
        assert!(result["structuredContent"].is_null());
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// The JSON reply, checked for what every reply must hold.
    pub fn call(&mut self, tool: &str, mut arguments: Value) -> Value {
        arguments["output_format"] = json!("json");
        let result = self.result(tool, arguments);
        let reply = result["structuredContent"].clone();
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), reply);
        let done = ["OK", "PREVIEW", "PREVIEW_OK", "APPLIED", "ROLLED_BACK"];
        let refused = !done.contains(&reply["status"].as_str().unwrap());
        assert_eq!(result["isError"], refused, "{reply}");
        assert!(!refused || (reply["reason"].is_string() && reply["next"].is_string()));
        reply
    }

    /// Closes standard input, and returns the exit status.
    pub fn close(mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// `arguments`, confirmed with `token`.
pub fn confirmed(arguments: &Value, token: &Value) -> Value {
    let mut arguments = arguments.clone();
    arguments["mode"] = json!("apply");
    arguments["confirm_token"] = token.clone();
    arguments
}
