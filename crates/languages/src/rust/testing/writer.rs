//! Prints a test module for the end of the function's file, from where it can call what is private.
//!
//! A result's one field is its `Debug` form. A panic has none.

use recut_index::paths;
use recut_index::testing::{Callable, Check, Parameter, TestFile, TestPlan, TestWriter, Value};

use crate::characterize::tokens::{code_of, written};
use crate::characterize::{Function, joined, literal};
use crate::pattern;

const STD: &str = "    extern crate std;\n\n";

pub struct Writer {
    result: String,
    has_constructor: bool,
    has_std: bool,
}

impl Writer {
    pub fn new(function: &Function, has_constructor: bool) -> Result<Self, String> {
        let (program, parts) = (function.program, &function.node().children);
        let modifiers = parts.iter().filter(|it| it.label == "function_modifiers");
        let mut modifiers = modifiers.flat_map(|it| it.tokens());
        if modifiers.any(|it| it.label == "unsafe" || it.label == "async") {
            return Err("it is `unsafe` or `async`".into());
        }
        let result = parts.iter().skip_while(|it| it.label != "->").nth(1);
        let at = |folder, name| program.sources.find(&paths::join(folder, name)?);
        let mut folders = paths::ancestors(program.path(function.target.file));
        let package = folders.find(|it| at(it, "Cargo.toml").is_some());
        let library = package.and_then(|it| code_of(program, at(it, "src/lib.rs")?));
        Ok(Self {
            result: written(result.ok_or("it returns nothing to compare")?.tokens()),
            has_constructor,
            has_std: library.is_none_or(|it| it.tokens().all(|it| it.label != "no_std")),
        })
    }

    fn module(&self, callable: &Callable, above: &str, std: &str, body: &str) -> String {
        let name = self.test_name(callable);
        format!("\n{above}\n#[cfg(test)]\nmod {name} {{\n{std}    use super::*;\n{body}}}\n")
    }

    fn returns(&self, Check { call, expected, .. }: &Check) -> String {
        let plain = pattern!(r"^(Option<)?([iu](\d+|size)|bool|char|&('\w+ )?str)>?$|^String$");
        let (std, seen) = (if self.has_std { "" } else { "std::" }, expected.field(0));
        let shown = format!("{std}format!(\"{{:?}}\", {call})");
        let is_raw = seen.contains(['"', '\\']) && !seen.contains("\"#");
        let (got, want) = match seen {
            "true" if self.result == "bool" => return format!("assert!({call});"),
            "false" if self.result == "bool" => return format!("assert!(!{call});"),
            _ if plain.is_match(&self.result) => ((*call).to_owned(), seen.to_owned()),
            _ if is_raw => (shown, format!("r#\"{seen}\"#")),
            _ => (shown, format!("{seen:?}")),
        };
        // rustfmt's limit for the arguments of a call.
        match got.len() + want.len() + 2 > 60 {
            true => format!("assert_eq!(\n    {got},\n    {want}\n);"),
            false => format!("assert_eq!({got}, {want});"),
        }
    }
}

fn panics(Check { call, .. }: &Check) -> String {
    format!("assert!(std::panic::catch_unwind(|| {{\n    let _ = {call};\n}})\n.is_err());")
}

fn rust(value: &Value, of: &str) -> String {
    let wrapped = pattern!(r"^(&|Option<|Vec<|\[)(?:'\w+ ?)?(.*)$").captures(of);
    let [outer, rest] = wrapped.map_or([""; 2], |it| it.extract().1);
    let each = |it: &Value| rust(it, rest.strip_suffix(['>', ']']).unwrap_or_default());
    match (value, outer, rest) {
        (Value::Text(it), "&", "str") => format!("{it:?}"),
        (Value::Bytes(it), "&", "[u8]") => format!("b{it:?}"),
        (_, "&", _) => format!("&{}", rust(value, rest)),
        (Value::Null, ..) => "None".into(),
        (_, "Option<", _) => format!("Some({})", each(value)),
        (Value::Text(it), ..) => format!("{it:?}.into()"),
        (Value::Bytes(it), ..) => format!("b{it:?}.to_vec()"),
        (Value::List(_), "Vec<", _) => format!("{}.into()", literal(value, &each)),
        _ => literal(value, &each),
    }
}

impl TestWriter for Writer {
    fn argument(&self, value: &Value, parameter: &Parameter) -> String {
        rust(value, &parameter.written)
    }

    fn call(&self, callable: &Callable, built: &[String], own: &[String]) -> String {
        let (built, call) = (
            built.join(", "),
            format!("{}({})", callable.name, own.join(", ")),
        );
        match &callable.owner {
            None => call,
            Some(owner) if !owner.needs_instance => format!("{}::{call}", owner.name),
            Some(owner) if self.has_constructor => format!("{}::new({built}).{call}", owner.name),
            Some(owner) => format!("{}::default().{call}", owner.name),
        }
    }

    /// It names things by their paths, since the file may have a `Result` or an `Ok` of its own.
    fn probe(&self, file: &TestFile, calls: &[&str]) -> String {
        let cases = joined(calls, |it| format!("|| std::format!(\"{{:?}}\", {it})"));
        let body = include_str!("probe.rs.txt").replace("@CASES", &cases);
        self.module(file.callable, "#[allow(warnings, unused)]", STD, &body)
    }

    fn test(&self, file: &TestFile, plan: &TestPlan) -> String {
        let (mut body, checks) = (String::new(), plan.print(|it| self.returns(it), panics));
        for (verb, lines) in checks.named("returns", "panics") {
            let lines = String::from_iter(lines.lines().map(|it| format!("        {it}\n")));
            body += &format!("\n    #[test]\n    fn {verb}_as_before() {{\n{lines}    }}\n");
        }
        let needs_std = !self.has_std && body.contains("std::");
        let std = if needs_std { STD } else { "" };
        self.module(file.callable, &format!("// {}", plan.headline), std, &body)
    }
}
