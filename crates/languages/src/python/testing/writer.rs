//! Prints a test for pytest or unittest.
//!
//! A result's fields are an expression around `{}`, which stands for the call, and its value. An
//! error's are its class's module, the class, and the message if the function wrote that.

use std::collections::BTreeSet;

use recut_index::testing::{Callable, Check, Parameter, TestFile, TestPlan, TestWriter, Value};

use crate::characterize::{joined, literal, quoted};

pub struct Writer {
    pub is_async: bool,
}

fn python(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Bytes(it) => format!("b{}", quoted(it)),
        other => literal(other, &python),
    }
}

fn imported(callable: &Callable) -> &str {
    (callable.owner.as_ref()).map_or(&callable.name, |it| &it.name)
}

fn returns(check: &Check, is_pytest: bool) -> String {
    let want = check.expected.field(1);
    let got = check.expected.field(0).replace("{}", check.call);
    match (is_pytest, matches!(want, "True" | "False" | "None")) {
        (true, true) => format!("assert {got} is {want}"),
        (true, false) => format!("assert {got} == {want}"),
        (false, true) => format!("self.assertIs({got}, {want})"),
        (false, false) => format!("self.assertEqual({got}, {want})"),
    }
}

fn raises(Check { call, expected, .. }: &Check, is_pytest: bool) -> String {
    let (class, message) = (expected.field(1), expected.field(2));
    let same = match is_pytest {
        true => format!("assert str(caught.value) == {message}"),
        false => format!("self.assertEqual(str(caught.exception), {message})"),
    };
    let raises = ["self.assertRaises", "pytest.raises"][usize::from(is_pytest)];
    match message {
        "" => format!("with {raises}({class}):\n    {call}"),
        _ => format!("with {raises}({class}) as caught:\n    {call}\n{same}"),
    }
}

impl TestWriter for Writer {
    fn argument(&self, value: &Value, parameter: &Parameter) -> String {
        match parameter.by_keyword {
            true => format!("{}={}", parameter.name, python(value)),
            false => python(value),
        }
    }

    fn call(&self, callable: &Callable, built: &[String], own: &[String]) -> String {
        let (built, own) = (built.join(", "), own.join(", "));
        let call = match callable.owner.as_ref().filter(|it| it.needs_instance) {
            Some(_) => format!("{}({built}).{}({own})", imported(callable), callable.name),
            None => format!("{}({own})", callable.title()),
        };
        match self.is_async {
            true => format!("asyncio.run({call})"),
            false => call,
        }
    }

    fn probe(&self, file: &TestFile, calls: &[&str]) -> String {
        let (module, name) = (&file.module, imported(file.callable));
        let cases = joined(calls, |it| format!("lambda: {it}"));
        // In a scope of their own, so that the function's name can't hide one of the probe's.
        let cases = format!("CASES = (lambda {name}: [{cases}])(SUBJECT)");
        format!("from {module} import {name} as SUBJECT\n{cases}\n") + include_str!("probe.py.txt")
    }

    fn test(&self, file: &TestFile, plan: &TestPlan) -> String {
        let (is_pytest, slug) = (file.framework == "pytest", file.callable.slug());
        let mut text = format!("\"\"\"{}\"\"\"\n\n", plan.headline);
        text += match (self.is_async, is_pytest) {
            (true, true) => "import asyncio\n\n",
            (true, false) => "import asyncio\nimport unittest\n\n",
            (false, false) => "import unittest\n\n",
            (false, true) => "",
        };
        if is_pytest && !plan.failures.is_empty() {
            text += "import pytest\n\n";
        }
        let classes = (plan.failures.iter()).map(|it| (it.expected.field(0), it.expected.field(1)));
        let mut imports: BTreeSet<_> = classes.filter(|it| it.0 != "builtins").collect();
        imports.insert((&file.module, imported(file.callable)));
        for (module, name) in imports {
            text += &format!("from {module} import {name}\n");
        }
        let (gap, indent, receiver) = match is_pytest {
            true => ("\n\n", "", ""),
            false => ("\n", "    ", "self"),
        };
        if !is_pytest {
            text += "\n\nclass Characterization(unittest.TestCase):";
        }
        let checks = plan.print(|it| returns(it, is_pytest), |it| raises(it, is_pytest));
        for (verb, lines) in checks.named("returns", "raises") {
            text += &format!("{gap}{indent}def test_{slug}_{verb}({receiver}) -> None:\n");
            text.extend(lines.lines().map(|it| format!("{indent}    {it}\n")));
        }
        text
    }
}
