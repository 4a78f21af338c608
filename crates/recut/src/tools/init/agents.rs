//! Where each coding agent looks for a project's skills and MCP servers.

use std::path::Path;

use jsonc_parser::cst::{CstInputValue as Input, CstRootNode};

const SERVER: &str = "recut";
const WRITE_GATE: &str = "RECUT_ALLOW_SOURCE_EDITS";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Vscode,
}

impl Agent {
    pub fn settings_file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Copilot => ".github/mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Vscode => ".vscode/mcp.json",
        }
    }

    pub fn skills_folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude/skills",
            _ => ".agents/skills",
        }
    }

    pub fn is_used_in(self, root: &Path) -> bool {
        let marks: &[&str] = match self {
            Self::Claude => &[".claude", "CLAUDE.md"],
            Self::Codex => &[".codex"],
            Self::Copilot => &[".github/copilot-instructions.md"],
            Self::Cursor => &[".cursor"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
            Self::Vscode => &[],
        };
        let mut all = marks.iter().copied().chain([self.settings_file()]);
        all.any(|mark| root.join(mark).exists())
    }

    /// The settings with recut's server added. One of that name that is there already stays.
    pub fn with_server(self, settings: &str, may_write: bool) -> Result<String, String> {
        let text = settings.trim_start_matches('\u{feff}');
        let amended = match self {
            Self::Codex => with_toml_server(text, may_write)?,
            _ => self.with_json_server(text, may_write)?,
        };
        Ok(settings[..settings.len() - text.len()].to_owned() + &amended)
    }

    fn with_json_server(self, text: &str, may_write: bool) -> Result<String, String> {
        let file = CstRootNode::parse(text, &Default::default()).map_err(|it| it.to_string())?;
        let key = if self == Self::Vscode {
            "servers"
        } else {
            "mcpServers"
        };
        let top = file
            .object_value_or_create()
            .ok_or("it isn't a JSON object")?;
        let servers = top
            .object_value_or_create(key)
            .ok_or(format!("`{key}` isn't an object"))?;
        if servers.get(SERVER).is_some() {
            return Ok(text.to_owned());
        }
        let list = |word: &str| Input::Array(vec![word.into()]);
        let mut fields = match self {
            Self::Copilot => vec![("type", "local".into()), ("tools", list("*"))],
            Self::Gemini => Vec::new(),
            _ => vec![("type", "stdio".into())],
        };
        fields.extend([("command", "recut".into()), ("args", list("mcp"))]);
        if may_write {
            fields.push((
                "env",
                Input::Object(vec![(WRITE_GATE.to_owned(), "1".into())]),
            ));
        }
        let fields = fields
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value));
        servers.append(SERVER, Input::Object(fields.collect()));
        Ok(file.to_string())
    }
}

fn with_toml_server(text: &str, may_write: bool) -> Result<String, String> {
    let parse = |text: &str| {
        text.parse::<toml::Table>()
            .map_err(|it| it.message().to_owned())
    };
    if parse(text)?
        .get("mcp_servers")
        .is_some_and(|it| it.get(SERVER).is_some())
    {
        return Ok(text.to_owned());
    }
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    let mut table = format!("{gap}[mcp_servers.{SERVER}]\ncommand = \"recut\"\nargs = [\"mcp\"]\n");
    if may_write {
        table += &format!("env = {{ {WRITE_GATE} = \"1\" }}\n");
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let amended = text.to_owned() + &table.replace('\n', line_end);
    parse(&amended).map_err(|_| "its `mcp_servers` isn't a table that can be added to")?;
    Ok(amended)
}
