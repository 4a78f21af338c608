//! The formats that recut reads itself: rule files, plans, and what it has stored.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{mutate, pick, survive};
use crate::case::Case;
use crate::client::Client;
use crate::tree::{self, Tree};

const DAMAGES: usize = 40;

fn fixture(path: &str) -> Tree {
    tree::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path))
}

/// Where the text starts with JSON, most damage leaves it JSON.
fn damaged(rng: &mut Rng, bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    match values.next() {
        Some(Ok(mut value)) if rng.u8(..5) > 0 => {
            mutate::json(rng, &mut value);
            format!("{value}{}", &text[values.byte_offset()..])
        }
        _ => mutate::text(rng, &text),
    }
}

pub fn rule_files(rng: &mut Rng, _: &[Arc<Case>]) -> Result<(), String> {
    let project = fixture("tests/fixtures/ruled");
    let folder = tree::write(&project);
    let mut client = Client::start(folder.path(), false)?;
    let whole = survive(&mut client, "verify_architecture", &json!({}))?;
    assert_eq!(whole["state"], "BLOCKED", "{whole}");
    let paths: Vec<_> = project
        .keys()
        .filter(|it| !it.starts_with("src/"))
        .collect();
    for _ in 0..DAMAGES {
        let path = *pick(rng, &paths);
        let text = damaged(rng, &project[path]);
        fs::write(folder.path().join(path), &text).unwrap();
        for tool in ["verify_architecture", "detect", "improve"] {
            survive(&mut client, tool, &json!({}))
                .map_err(|it| format!("{it}\n{path}: {text:?}"))?;
        }
        fs::write(folder.path().join(path), &project[path]).unwrap();
    }
    Ok(())
}

fn shop() -> Tree {
    let files = [
        ("shop/__init__.py", ""),
        ("shop/cart.py", "\u{feff}note = '😀é'; total = 1\r\n"),
        (
            "main.py",
            "from shop.cart import total\nprint(total, total)",
        ),
    ];
    files
        .map(|(path, text)| (path.to_owned(), text.into()))
        .into()
}

fn changes() -> [(&'static str, Value); 2] {
    [
        (
            "rename_symbol",
            json!({"symbol": "shop/cart.py#total", "new_name": "amount"}),
        ),
        (
            "move_file",
            json!({"from": "shop/cart.py", "to": "shop/basket.py"}),
        ),
    ]
}

/// A damaged plan is refused, or else applies and undoes.
pub fn plans(rng: &mut Rng, _: &[Arc<Case>]) -> Result<(), String> {
    let folder = tree::write(&shop());
    let mut client = Client::start(folder.path(), false)?;
    for (tool, arguments) in changes() {
        let whole = survive(&mut client, tool, &arguments)?["plan"].clone();
        assert!(whole.is_object());
        for _ in 0..DAMAGES {
            let mut plan = whole.clone();
            let part = if rng.u8(..4) > 0 {
                &mut plan["files"]
            } else {
                &mut plan
            };
            mutate::json(rng, part);
            let mut arguments = json!({"plan": plan});
            let preview = survive(&mut client, "apply_edit_plan", &arguments)?;
            if let Some(token) = preview.get("confirmToken") {
                (arguments["mode"], arguments["confirm_token"]) = (json!("apply"), token.clone());
                survive(&mut client, "apply_edit_plan", &arguments)?;
                survive(&mut client, "rollback_last_apply", &json!({}))?;
            }
            tree::same(&shop(), &tree::read(folder.path()), &arguments.to_string())?;
        }
    }
    Ok(())
}

/// Whatever the journal, a record, a token or the undo log says, no content is made up.
pub fn stored_state(rng: &mut Rng, _: &[Arc<Case>]) -> Result<(), String> {
    let folder = tree::write(&shop());
    let (root, state) = (folder.path(), folder.path().join(".git/recut"));
    crate::tree::commit(root)?;
    let mut client = Client::start(root, false)?;
    let mut known: Vec<_> = shop().into_values().collect();
    for (tool, arguments) in changes() {
        let preview = survive(&mut client, tool, &arguments)?;
        assert_eq!(
            client.confirm(tool, &arguments, &preview)?["status"],
            "APPLIED"
        );
        known.extend(tree::read(root).into_values());
    }
    let again = json!({"from": "main.py", "to": "start.py"});
    let token = survive(&mut client, "move_file", &again)?["confirmToken"].clone();
    let mut stored = tree::read(&state);
    stored.remove("lock");
    if rng.bool() {
        // As if the last apply had been killed before its commit point.
        let history: Value = serde_json::from_slice(&stored["history.json"]).unwrap();
        let last = &history["entries"][1]["id"];
        let journal = json!({"version": 1, "id": "0123456789", "record": last, "summary": "a move",
            "target": "after", "files": [0, 1, 2], "newFolders": []});
        stored.insert("journal.json".into(), format!("{journal}\n").into());
    }
    let victim = (*pick(rng, &stored.keys().collect::<Vec<_>>())).clone();
    let text = damaged(rng, &stored[&victim]);
    stored.insert(victim.clone(), text.clone().into());
    for (path, bytes) in &stored {
        fs::write(state.join(path), bytes).unwrap();
    }
    let calls = [
        ("list_applies", json!({})),
        (
            "apply_edit_plan",
            json!({"mode": "apply", "confirm_token": token}),
        ),
        ("rollback_last_apply", json!({})),
        ("rollback_last_apply", json!({})),
        ("rollback_last_apply", json!({})),
        ("redo_last_rollback", json!({})),
    ];
    for (tool, arguments) in calls {
        let failed = |problem| format!("{problem}\n{victim}: {text:?}");
        survive(&mut client, tool, &arguments).map_err(failed)?;
        let mut files = tree::read(root).into_iter();
        if let Some((path, _)) = files.find(|(_, bytes)| !known.contains(bytes)) {
            return Err(failed(format!("{tool} made up the content of {path}")));
        }
    }
    Ok(())
}
