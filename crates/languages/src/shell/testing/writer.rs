//! Prints a bats file, in which outside commands are stubs that record how they were called.
//!
//! An outcome's kind is the exit status, and its fields are the output and the stubs' record.

use recut_index::paths;
use recut_index::testing::{Callable, Check, Parameter, TestFile, TestPlan, TestWriter, Value};

use super::commands::{Commands, FILTERS};

pub fn word(text: &str) -> String {
    match crate::pattern!(r"^[\w./:,+-]+$").is_match(text) && text.is_ascii() {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// What the probe printed, whose escapes are those of `$'...'`.
fn recorded(escaped: &str) -> String {
    match escaped.contains(['\\', '\'']) {
        true => format!("$'{}'", escaped.replace('\'', r"\'")),
        false => format!("'{escaped}'"),
    }
}

fn setup(commands: &Commands, file: &TestFile) -> String {
    let link = |name| format!("ln -s ../stub \"$stubs/{name}\"");
    let stub = include_str!("stub.bash.txt");
    let names = Vec::from_iter(commands.stubbed.iter().map(String::as_str));
    let stubs = match names[..] {
        [] => String::new(),
        [only] => format!("{stub}  {}\n", link(only)),
        _ => format!(
            "{stub}  for name in {}; do\n    {}\n  done\n",
            names.join(" "),
            link("$name")
        ),
    };
    let script = paths::relative(paths::folder(&file.path), &file.callable.path);
    let restrict = (!commands.discards_output).then_some("set -r; ");
    let sort = commands.overlap.then_some("LC_ALL=C sort");
    include_str!("setup.bash.txt")
        .replace("@FILTERS", FILTERS)
        .replace("@STUBS", &stubs)
        .replace("@RESTRICT", restrict.unwrap_or_default())
        .replace("@LIST", sort.unwrap_or("cat"))
        .replace("@SCRIPT", &word(&script))
}

impl TestWriter for Commands {
    fn argument(&self, value: &Value, _: &Parameter) -> String {
        match value {
            Value::Text(text) => word(text),
            _ => String::new(),
        }
    }

    fn call(&self, callable: &Callable, _: &[String], own: &[String]) -> String {
        [&[word(&callable.name)], own].concat().join(" ")
    }

    fn probe(&self, file: &TestFile, calls: &[&str]) -> String {
        let calls = calls.iter().enumerate();
        let calls = String::from_iter(calls.map(|(at, call)| format!("  call {call}; say {at}\n")));
        let probe = include_str!("probe.bash.txt").replace("@NAME", &word(&file.callable.name));
        format!("{}\n{probe}{calls}}}\n", setup(self, file))
    }

    fn test(&self, file: &TestFile, plan: &TestPlan) -> String {
        let mut text = format!("#!/usr/bin/env bats\n# {}\n\n", plan.headline) + &setup(self, file);
        for (number, Check { call, expected, .. }) in (1..).zip(&plan.results) {
            let title = call.replace(['"', '\\', '$', '`'], "");
            text += &format!("\n@test \"{number}: {title}\" {{\n  call {call}\n");
            text += &format!("  [ \"$status\" -eq {} ]\n", expected.kind);
            text += &format!("  [ \"$output\" = {} ]\n", recorded(expected.field(0)));
            text += &format!("  [ \"$calls\" = {} ]\n}}\n", recorded(expected.field(1)));
        }
        text
    }
}
