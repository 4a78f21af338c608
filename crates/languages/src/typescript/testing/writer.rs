//! Prints a test for vitest, jest, mocha or Node's own runner.
//!
//! A result's fields are `now` or, for a promise, `later`, and its value. An error's are its name
//! and its message.

use recut_index::facts::TextKind;
use recut_index::testing::{Callable, Check, Parameter, TestFile, TestPlan, TestWriter, Value};

use super::exports::{keys_of, module_name, usable};
use crate::characterize::{Function, joined, literal, quoted};
use crate::pattern;
use crate::syntax::is_identifier;

pub struct Writer {
    is_module: bool,
    is_async: bool,
    prefers_single_quotes: bool,
    /// What stands between `import` and `from`.
    binding: String,
    /// The function or its class, by way of that binding.
    imported: String,
}

impl Writer {
    pub fn new(function: &Function) -> Result<Self, String> {
        let (program, id) = (function.program, function.target.file);
        let (file, path) = (program.file(id), program.path(id));
        let name = (function.owner.as_ref()).map_or(&function.name, |it| &it.name);
        let keys = keys_of(program, function.class.unwrap_or(function.target));
        let keys = keys.ok_or_else(|| format!("{path} doesn't export `{name}`"))?;
        let mut openers = (function.code.children.iter()).filter_map(|it| it.tokens().next());
        let is_module = openers.any(|it| it.label == "import" || it.label == "export");
        let (local, key, rest) = match &keys[..] {
            [] => (usable(name), None, &[][..]),
            // A CommonJS export is called on its module, which it may use as `this`.
            all if !is_module => (module_name(path), None, all),
            [only] if only == "default" => (usable(name), None, &[][..]),
            [first, rest @ ..] if first == "default" => (module_name(path), None, rest),
            [first, rest @ ..] => (usable(first), Some(first), rest),
        };
        let step = |key: &String| match is_identifier(key, &['$']) {
            true => format!(".{key}"),
            false => format!("[{}]", quoted(key)),
        };
        let strings = (file.facts.texts.iter()).filter(|it| it.kind != TextKind::Comment);
        let before = strings.map(|it| &file.text[..it.span.start as usize]);
        let count = |quote| before.clone().filter(|it| it.ends_with(quote)).count();
        Ok(Self {
            is_module,
            is_async: function.returns("Promise"),
            prefers_single_quotes: count('\'') > count('"'),
            binding: match key {
                None => local.clone(),
                Some(key) if *key == local => format!("{{ {key} }}"),
                Some(key) => format!("{{ {key} as {local} }}"),
            },
            imported: local + &String::from_iter(rest.iter().map(step)),
        })
    }

    fn import(&self, binding: &str, from: &str) -> String {
        match self.is_module {
            true => format!("import {binding} from {};\n", quoted(from)),
            false => format!("const {binding} = require({});\n", quoted(from)),
        }
    }

    /// What declares a test, and the imports of that and of the function.
    fn opening(&self, file: &TestFile) -> (&str, String) {
        let assert = self.import("assert", "node:assert/strict");
        let (declare, imports) = match file.framework {
            "vitest" => ("test", "import { expect, test } from \"vitest\";\n".into()),
            "jest" => ("test", String::new()),
            "mocha" => ("it", assert),
            _ => ("test", assert + &self.import("{ test }", "node:test")),
        };
        (declare, imports + &self.import(&self.binding, &file.module))
    }
}

fn javascript(value: &Value) -> String {
    let entry = |(key, it): &(String, Value)| format!("{}: {}", quoted(key), javascript(it));
    match value {
        Value::Float(it) => it.to_string(),
        Value::Map(all) if !all.is_empty() => format!("{{ {} }}", joined(all, entry)),
        other => literal(other, &javascript),
    }
}

fn is_later(check: &Check) -> bool {
    check.expected.field(0) == "later"
}

fn returns(check: &Check, expects: bool) -> String {
    let wait = if is_later(check) { "await " } else { "" };
    let (call, want) = (check.call, check.expected.field(1));
    match expects {
        true => format!("  expect({wait}{call}).toEqual({want});"),
        false => format!("  assert.deepEqual({wait}{call}, {want});"),
    }
}

fn throws(Check { call, expected, .. }: &Check, expects: bool, is_async: bool) -> String {
    let (name, message) = (expected.field(0), expected.field(1));
    let error = format!("{{ name: {name}, message: {message} }}");
    match (expects, is_async) {
        (true, false) => {
            format!("  expect(() => {call}).toThrow(expect.objectContaining({error}));")
        }
        (true, true) => {
            format!("  await expect((async () => {call})()).rejects.toMatchObject({error});")
        }
        (false, false) => format!("  assert.throws(() => {call}, {error});"),
        (false, true) => format!("  await assert.rejects(async () => {call}, {error});"),
    }
}

impl TestWriter for Writer {
    fn argument(&self, value: &Value, _: &Parameter) -> String {
        javascript(value)
    }

    fn call(&self, callable: &Callable, built: &[String], own: &[String]) -> String {
        let (imported, name, own) = (&self.imported, &callable.name, own.join(", "));
        match callable.owner.as_ref().map(|it| it.needs_instance) {
            Some(true) => format!("new {imported}({}).{name}({own})", built.join(", ")),
            Some(false) => format!("{imported}.{name}({own})"),
            None => format!("{imported}({own})"),
        }
    }

    fn probe(&self, file: &TestFile, calls: &[&str]) -> String {
        let ((declare, imports), probe) = (self.opening(file), include_str!("probe.js.txt"));
        let whole = if self.is_module { "* as " } else { "" };
        let vm = self.import(&format!("{whole}recutVm"), "node:vm");
        let cases = joined(calls, |it| format!("() => {it}"));
        let probe = format!("{declare}(\"probe\", async () => {{\n{probe}}});");
        format!("// @ts-nocheck\n{imports}{vm}const recutCases = [{cases}];\n{probe}\n")
    }

    fn test(&self, file: &TestFile, plan: &TestPlan) -> String {
        let ((declare, imports), title) = (self.opening(file), file.callable.title());
        let expects = matches!(file.framework, "vitest" | "jest");
        let is_async = self.is_async || plan.results.iter().any(is_later);
        let prefix = if is_async { "async " } else { "" };
        let mut text = format!("// {}\n{imports}", plan.headline);
        let checks = plan.print(
            |it| returns(it, expects),
            |it| throws(it, expects, is_async),
        );
        for (verb, lines) in checks.named("returns", "throws") {
            let name = format!("\"{title} {verb} what it did\"");
            text += &format!("\n{declare}({name}, {prefix}() => {{\n{lines}}});\n");
        }
        let requote = |found: &regex::Captures| match found[1].contains(['\'', '"']) {
            false if self.prefers_single_quotes => format!("'{}'", &found[1]),
            _ => found[0].to_owned(),
        };
        let string = pattern!(r#""((?:[^"\\\n]|\\.)*)""#);
        string.replace_all(&text, requote).into_owned()
    }
}
