//! What a move's preview reports, and what moves with a folder.

use serde_json::{Value, json};

use crate::project::Project;

const LAYERS: &str = "version = 1\n[architecture]\norder = [\"app\", \"core\"]\n\
    [architecture.layers]\napp = \"app\"\ncore = \"core\"\n";

/// `core` reaches up into `app` for `pad`, and `app` back down for `price`.
fn tangle() -> Project {
    Project::new([
        ("recut.toml", LAYERS),
        (
            "app/view.mjs",
            "import { price } from \"../core/price.mjs\";\n\n\
             export function pad(text) {\n  return ` ${text}`;\n}\n\n\
             export function show() {\n  return price();\n}\n",
        ),
        (
            "core/price.mjs",
            "import { pad } from \"../app/view.mjs\";\n\n\
             export function price() {\n  return pad(\"3\");\n}\n",
        ),
        (
            "app/main.mjs",
            "import { show } from \"./view.mjs\";\n\nshow();\n",
        ),
    ])
}

fn counts(turnover: &Value) -> [usize; 2] {
    ["introduced", "removed"].map(|side| turnover[side].as_array().unwrap().len())
}

#[test]
fn a_move_across_packages_reports_the_cycle_and_the_violation_that_it_ends() {
    let arguments = ["move", "app/view.mjs#pad", "core/text.mjs", "--json"];
    let reply = tangle().recut(&arguments).json();
    assert_eq!(reply["tier"], "O3");
    assert_eq!(counts(&reply["cycles"]), [0, 1]);
    assert_eq!(counts(&reply["violations"]), [0, 1]);
    assert_eq!(
        reply["blastRadius"],
        json!({"editedFiles": 3, "directDependents": 2, "dependents": 2})
    );
}

#[test]
fn a_move_inside_a_package_is_o2_and_one_against_the_layers_is_reported() {
    let project = tangle();
    let inside = project.recut(&["move", "app/main.mjs", "app/start.mjs", "--json"]);
    assert_eq!(inside.json()["tier"], "O2");
    assert_eq!(counts(&inside.json()["violations"]), [0, 0]);
    let across = project.recut(&["move", "app/main.mjs", "core/main.mjs", "--json"]);
    let violations = &across.json()["violations"];
    assert_eq!(counts(violations), [1, 0]);
    assert_eq!(violations["introduced"][0]["file"], "core/main.mjs");
}

#[test]
fn a_binary_file_moves_with_its_folder_and_back() {
    let project = tangle();
    let (root, image) = (project.root(), b"\x89PNG\r\n\x1a\n\0\0\xff");
    std::fs::write(root.join("core/logo.png"), image).unwrap();
    let moved = project.recut(&["move", "core", "base", "--apply", "--allow-partial"]);
    assert_eq!(moved.code, 0);
    assert_eq!(std::fs::read(root.join("base/logo.png")).unwrap(), image);
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert_eq!(std::fs::read(root.join("core/logo.png")).unwrap(), image);
}
