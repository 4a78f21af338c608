//! One page that needs nothing else. Names reach it only as JSON, and its script sets only text.

use recut_architecture::Edge;
use serde_json::{Value, json};

use super::Map;
use crate::reply::export::plain_json;

pub fn page(map: &Map) -> String {
    let graph = &map.graph;
    let edge = |edge: &Edge| {
        json!([
            graph.index_of(&edge.from),
            graph.index_of(&edge.to),
            edge.line,
            edge.kind
        ])
    };
    let cycles = graph.cycles();
    let cycles = cycles.iter().map(|cycle| {
        let files: Vec<_> = cycle
            .files
            .iter()
            .map(|file| graph.index_of(file))
            .collect();
        let example: Value = cycle.example.iter().map(edge).collect();
        json!({"kind": cycle.kind, "files": files, "example": example})
    });
    let files = graph
        .files()
        .iter()
        .map(|file| json!([file.path, file.lines]));
    let data = json!({
        "project": map.project,
        "start": if map.focus == "." { "" } else { &map.focus },
        "files": files.collect::<Value>(),
        "edges": graph.edges().iter().map(edge).collect::<Value>(),
        "cycles": cycles.collect::<Value>(),
        "unknowns": graph.unresolved().len() + graph.unreadable().len(),
    });
    // The data goes in last, so that no name in it is taken for a placeholder.
    include_str!("page.html")
        .replacen("/* STYLE */", include_str!("page.css"), 1)
        .replacen("/* SCRIPT */", include_str!("page.js"), 1)
        .replacen("\"DATA\"", &plain_json(&data.to_string()), 1)
}
