//! Drives `recut mcp` over standard input and output.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Only ends a hang.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Client {
    child: Child,
    lines: Receiver<String>,
    last_id: u32,
    _user_folder: TempDir,
}

impl Client {
    pub fn start(root: &Path, servers: bool) -> Result<Self, String> {
        let user_folder = TempDir::new().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_recut"));
        for (name, _) in
            env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("RECUT_"))
        {
            command.env_remove(name);
        }
        let mut child = command
            .args(["mcp", "--profile", "all"])
            .arg(root)
            .env("RECUT_ALLOW_SOURCE_EDITS", "1")
            .envs((!servers).then_some(("RECUT_SERVERS", "off")))
            .env("XDG_STATE_HOME", user_folder.path())
            .env("XDG_CACHE_HOME", user_folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("recut did not start: {error}"))?;
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdout
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });

        let mut client = Self {
            child,
            lines,
            last_id: 0,
            _user_folder: user_folder,
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "cases", "version": "1"}});
        client.request("initialize", hello)?;
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    fn send(&mut self, message: Value) -> Result<(), String> {
        let sent = self
            .child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{message}\n").as_bytes());
        sent.map_err(|error| format!("recut stopped reading: {error}"))
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.last_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        )?;
        loop {
            let line = self
                .lines
                .recv_timeout(PATIENCE)
                .map_err(|error| format!("no reply to {method}: {error}"))?;
            let message: Value =
                serde_json::from_str(&line).map_err(|_| format!("not JSON: {line}"))?;
            if message["id"] == self.last_id && message["method"].is_null() {
                return message
                    .get("result")
                    .cloned()
                    .ok_or(format!("{method} failed: {line}"));
            }
        }
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value, String> {
        let mut arguments = arguments.clone();
        arguments["output_format"] = json!("json");
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let text = || serde_json::from_str(result["content"][0]["text"].as_str()?).ok();
        let reply = result.get("structuredContent").cloned().or_else(text);
        reply.ok_or_else(|| format!("the reply is not JSON: {result}"))
    }

    /// Repeats the call that gave `preview`, with its token.
    pub fn confirm(
        &mut self,
        tool: &str,
        arguments: &Value,
        preview: &Value,
    ) -> Result<Value, String> {
        let mut arguments = arguments.clone();
        arguments["mode"] = json!("apply");
        arguments["confirm_token"] = preview["confirmToken"].clone();
        self.call(tool, &arguments)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
