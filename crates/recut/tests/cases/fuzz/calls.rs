//! Every tool, on a case's tree with one file damaged, aimed at random places and damaged ids.

use std::fs;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{mutate, pick, survive};
use crate::case::Case;
use crate::client::Client;
use crate::tree;

const DAMAGES: usize = 4;

pub fn round(rng: &mut Rng, corpus: &[Arc<Case>]) -> Result<(), String> {
    let case = pick(rng, corpus);
    let input = case.input();
    let folder = tree::write(&input);
    tree::commit(folder.path())?;
    let mut client = Client::start(folder.path(), false)?;
    let paths: Vec<_> = input.keys().collect();
    for _ in 0..DAMAGES {
        let path = *pick(rng, &paths);
        let mut text = String::from_utf8_lossy(&input[path]).into_owned();
        if rng.u8(..4) > 0 {
            text = mutate::text(rng, &text);
        }
        fs::write(folder.path().join(path), &text).unwrap();
        let before = tree::read(folder.path());
        let (own, other) = (case.header.args.clone(), *pick(rng, &paths));
        let mut calls = aimed_at(rng, path, &text, other);
        calls.extend([(&*case.header.tool, own.clone()), (&*case.header.tool, own)]);
        let last = calls.len() - 1;
        for at in [rng.usize(..last), rng.usize(..last), last] {
            mutate::json(rng, &mut calls[at].1);
        }
        for (tool, arguments) in calls.iter().filter(|(_, it)| it.is_object()) {
            survive(&mut client, tool, arguments)
                .map_err(|problem| format!("{problem}\n{}\n{path}: {text:?}", case.header.about))?;
        }
        tree::same(&before, &tree::read(folder.path()), "a preview wrote")?;
        fs::write(folder.path().join(path), &input[path]).unwrap();
    }
    Ok(())
}

fn aimed_at(rng: &mut Rng, file: &str, text: &str, other: &str) -> Vec<(&'static str, Value)> {
    let mut names = vec![("none", 1)];
    for (line, code) in (1..).zip(text.lines()) {
        let words = mutate::tokens(code).into_iter();
        names.extend(
            words
                .filter(|it| it.starts_with(char::is_alphabetic))
                .map(|it| (it, line)),
        );
    }
    let mut symbol = || {
        let (name, line) = pick(rng, &names);
        match rng.u8(..8) {
            0 => format!("{file}:{line}:{}", rng.u8(..40)),
            1 => format!("symbol:{file}#function:{name}@{line}:1"),
            2..5 => format!("{file}#{name}"),
            _ => format!("{file}#{name}@{line}"),
        }
    };
    let add = json!({"kind": "add_parameter", "name": "more", "type": "int", "value": "1"});
    let remove = json!({"kind": "remove_parameter", "index": 0});
    let mut calls = vec![
        (
            "rename_symbol",
            json!({"symbol": symbol(), "new_name": "fresh"}),
        ),
        (
            "change_signature",
            json!({"symbol": symbol(), "operation": add}),
        ),
        (
            "change_signature",
            json!({"symbol": symbol(), "operation": remove}),
        ),
        ("move_symbol", json!({"symbol": symbol(), "to_file": other})),
        (
            "edit_symbol",
            json!({"symbol": symbol(), "operation": "replace_symbol_body", "content": "é()"}),
        ),
        (
            "move_file",
            json!({"from": file, "to": format!("moved/{file}")}),
        ),
        ("organize_imports", json!({"file": file})),
        ("verified_change", json!({"base": "HEAD", "no_gates": true})),
        ("detect", json!({"min_lines": 2})),
        ("find_dead_code", json!({})),
        ("module_map", json!({})),
        ("change_impact", json!({})),
    ];
    for tool in [
        "inline_function",
        "inline_variable",
        "delete_readiness",
        "context_bundle",
        "get_dependents",
    ] {
        calls.push((tool, json!({"symbol": symbol()})));
    }
    let mut lines = || {
        let start = pick(rng, &names).1;
        json!({"file": file, "start_line": start, "end_line": start + rng.u32(..4)})
    };
    let mut extraction = lines();
    extraction["name"] = json!("fresh");
    calls.extend([
        ("extract_function", extraction),
        ("deduplicate", json!({"locations": [lines(), lines()]})),
        (
            "remove_dead_branch",
            json!({"file": file, "line": lines()["start_line"]}),
        ),
    ]);
    calls
}
