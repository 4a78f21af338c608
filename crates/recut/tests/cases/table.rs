//! The manual's table of operations by language, made from the cases. All of them must pass, so a
//! mark there means that a case of that operation applies in that language.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Failed;

/// The prefixes of its cases' names, its name, and its page.
const LANGUAGES: [(&[&str], &str, &str); 10] = [
    (&["ts", "js"], "TypeScript, JavaScript", "typescript"),
    (&["py"], "Python", "python"),
    (&["go"], "Go", "go"),
    (&["rs"], "Rust", "rust"),
    (&["sh"], "Shell", "shell"),
    (&["java"], "Java", "java"),
    (&["cs"], "C#", "csharp"),
    (&["sol"], "Solidity", "solidity"),
    (&["sql"], "SQL", "sql"),
    (&["tf"], "Terraform", "terraform"),
];

/// The folder of its cases, and its heading.
const OPERATIONS: [(&str, &str); 10] = [
    ("rename", "rename"),
    ("change_signature", "signature"),
    ("organize_imports", "imports"),
    ("move_file", "move file"),
    ("move_symbol", "move symbol"),
    ("extract_function", "extract"),
    ("inline_function", "inline"),
    ("inline_variable", "inline variable"),
    ("deduplicate", "dedupe"),
    ("remove_dead_branch", "dead branch"),
];

fn table(cases: &[PathBuf]) -> String {
    let applies = |prefixes: &[&str], folder: &str| {
        let is_of = |case: &&PathBuf| {
            let name = case.file_name().unwrap_or_default().to_string_lossy();
            case.parent().is_some_and(|parent| parent.ends_with(folder))
                && prefixes.contains(&name.split('-').next().unwrap_or_default())
        };
        cases.iter().filter(is_of).any(|case| {
            fs::read_to_string(case).is_ok_and(|text| text.contains("\nexpect = \"apply\""))
        })
    };
    let mut table = format!(
        "| Language | {} |\n|{}\n",
        OPERATIONS.map(|(_, heading)| heading).join(" | "),
        "---|".repeat(OPERATIONS.len() + 1)
    );
    for (prefixes, name, page) in LANGUAGES {
        let marks = OPERATIONS.map(|(folder, _)| {
            if applies(prefixes, folder) {
                " yes |"
            } else {
                " |"
            }
        });
        table += &format!("| [{name}](languages/{page}.md) |{}\n", marks.concat());
    }
    table
}

pub fn is_current(page: &Path, cases: &[PathBuf]) -> Result<(), Failed> {
    let text = fs::read_to_string(page)?;
    let start = text.find("| Language |").ok_or("the page has no table")?;
    let end = text[start..]
        .find("\n\n")
        .map_or(text.len(), |length| start + length + 1);
    let wanted = format!("{}{}{}", &text[..start], table(cases), &text[end..]);
    match std::env::var_os("RECUT_UPDATE_DOCS") {
        _ if wanted == text => Ok(()),
        Some(_) => Ok(fs::write(page, wanted)?),
        None => {
            Err("docs/languages.md is out of date; run this test with RECUT_UPDATE_DOCS=1".into())
        }
    }
}
