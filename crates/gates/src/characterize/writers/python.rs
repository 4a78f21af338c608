//! pytest, or unittest where the project uses that.

use std::collections::BTreeSet;

use recut_toolchain::Job;

use super::{Case, Pin, Subject, Value, Writer, arguments, headline, joined, nearest, quoted};
use crate::bench::{Bench, Tree, add, folders_above, join, parent, within};
use crate::stacks::python::{MANIFESTS, import_roots, is_suite, python, uses_pytest};

const PROBE: &str = r#"
import ast, inspect, itertools, json, re, signal, traceback


def spelled(value):
    if isinstance(value, str) and type(value) is str:
        return json.dumps(value, ensure_ascii=False) if value.isprintable() or value.isascii() else repr(value)
    if type(value) is list:
        return "[" + ", ".join(map(spelled, value)) + "]"
    if type(value) is tuple:
        return "(" + ", ".join(map(spelled, value)) + (",)" if len(value) == 1 else ")")
    if type(value) is dict:
        return "{" + ", ".join(f"{spelled(k)}: {spelled(v)}" for k, v in value.items()) + "}"
    if type(value) is set and value:
        return "{" + ", ".join(sorted(map(spelled, value))) + "}"
    return repr(value)


def outcome(case):
    try:
        value, form = case(), "{}"
        if inspect.isgenerator(value) or hasattr(value, "__next__"):
            value, form = list(itertools.islice(value, 1000)), "list({})"
    except Exception as error:
        kind = type(error)
        is_meant = "raise" in (traceback.extract_tb(error.__traceback__)[-1].line or "")
        # These come of an input of the wrong type, and other messages change with Python's version.
        if not is_meant and kind in (TypeError, AttributeError) or "." in kind.__qualname__:
            return ["skip"]
        return ["error", kind.__module__, kind.__name__, spelled(str(error)) if is_meant else ""]
    try:
        if ast.literal_eval(spelled(value)) == value:
            return ["value", form, spelled(value)]
    except Exception:
        pass
    is_address = re.search(r" at 0x|^<coroutine", repr(value))
    return ["skip"] if is_address else ["value", "repr(" + form + ")", spelled(repr(value))]


def stop(*_):
    raise SystemExit


signal.signal(signal.SIGALRM, stop)
print("@@recut-ready", flush=True)
for at, case in enumerate(CASES):
    signal.alarm(2)
    print("\n@@recut", at, *outcome(case), sep="\t", flush=True)
"#;

pub struct Python<'a> {
    subject: &'a Subject,
    project: String,
    path: String,
    module: String,
    is_pytest: bool,
}

impl<'a> Python<'a> {
    pub fn new(tree: &Tree, subject: &'a Subject) -> Result<Self, String> {
        let project = tree.owner(&subject.path, &MANIFESTS).unwrap_or_default();
        let whole = tree.path(&subject.path).with_extension("");
        let roots = import_roots(tree, project);
        let inside = roots
            .iter()
            .filter_map(|root| whole.strip_prefix(root).ok()?.to_str());
        let module = inside.min_by_key(|it| it.len()).unwrap_or_default();
        let module = module.trim_end_matches("/__init__").replace('/', ".");
        if !subject.path.ends_with(".py")
            || !crate::pattern!(r"^[^\W\d]\w*(\.[^\W\d]\w*)*$").is_match(&module)
        {
            return Err(format!("{} can't be imported", subject.path));
        }
        let own = join(project, "tests");
        let suites = tree
            .under(project)
            .filter(|it| is_suite(it) && tree.read(it).contains("def test"));
        let suite = nearest(suites, &subject.path);
        let usual = tree.under(&own).next().is_some()
            && !folders_above(&subject.path).any(|it| suite.map(parent) == Some(it));
        let folder = suite.filter(|_| !usual).map_or(own.as_str(), parent);
        Ok(Self {
            path: join(
                folder,
                &format!("test_{}_characterization.py", subject.slug()),
            ),
            is_pytest: uses_pytest(tree, project),
            project: project.to_owned(),
            subject,
            module,
        })
    }

    fn imported(&self) -> &str {
        (self.subject.owner.as_ref()).map_or(&self.subject.name, |it| &it.name)
    }

    fn call(&self, case: &Case) -> String {
        let subject = self.subject;
        let (built, own) = arguments(subject, case, |value, _| spell(value));
        let is_property = subject.modifiers.contains("property");
        let own = if is_property {
            String::new()
        } else {
            format!("({own})")
        };
        let call = match &subject.owner {
            Some(owner) if owner.built_from.is_some() => {
                format!("{}({built}).{}{own}", owner.name, subject.name)
            }
            _ => format!("{}{own}", subject.title()),
        };
        if self.is_async() {
            format!("asyncio.run({call})")
        } else {
            call
        }
    }

    fn is_async(&self) -> bool {
        self.subject.modifiers.contains("async def")
    }

    /// The lines that check one case.
    fn check(&self, pin: &Pin) -> Vec<String> {
        let (call, seen) = (self.call(pin.case), pin.seen);
        if seen.kind() == "error" {
            let (class, message) = (seen.field(2), seen.field(3));
            let (raises, same) = match self.is_pytest {
                true => (
                    "pytest.raises",
                    format!("assert str(caught.value) == {message}"),
                ),
                false => (
                    "self.assertRaises",
                    format!("self.assertEqual(str(caught.exception), {message})"),
                ),
            };
            return match message {
                "" => vec![format!("with {raises}({class}):"), format!("    {call}")],
                _ => vec![
                    format!("with {raises}({class}) as caught:"),
                    format!("    {call}"),
                    same,
                ],
            };
        }
        let (got, want) = (seen.field(1).replace("{}", &call), seen.field(2));
        vec![
            match (self.is_pytest, matches!(want, "True" | "False" | "None")) {
                (true, true) => format!("assert {got} is {want}"),
                (true, false) => format!("assert {got} == {want}"),
                (false, true) => format!("self.assertIs({got}, {want})"),
                (false, false) => format!("self.assertEqual({got}, {want})"),
            },
        ]
    }
}

fn spell(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Integer(it) => it.to_string(),
        Value::Float(it) => format!("{it:?}"),
        Value::Char(it) => quoted(&it.to_string()),
        Value::Text(it) => quoted(it),
        Value::Bytes(it) => format!("b{}", quoted(it)),
        Value::List(all) => format!("[{}]", joined(all, spell)),
        Value::Map(all) => format!(
            "{{{}}}",
            joined(all, |(key, it)| format!("{}: {}", quoted(key), spell(it)))
        ),
    }
}

impl Writer for Python<'_> {
    fn framework(&self) -> &'static str {
        if self.is_pytest { "pytest" } else { "unittest" }
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn folder(&self) -> &str {
        &self.project
    }

    fn probe(&self, cases: &[Case]) -> String {
        let cases = joined(cases, |case| format!("lambda: {}", self.call(case)));
        let import = format!("from {} import {} as SUBJECT", self.module, self.imported());
        // In a scope of their own, so that the subject's name can't hide one of the probe's.
        let name = self.imported();
        format!("import asyncio\n{import}\nCASES = (lambda {name}: [{cases}])(SUBJECT)\n{PROBE}")
    }

    fn test(&self, pins: &[Pin]) -> String {
        let (errors, values): (Vec<_>, Vec<_>) =
            pins.iter().partition(|it| it.seen.kind() == "error");
        let classes = errors.iter().map(|it| (it.seen.field(1), it.seen.field(2)));
        let imports = classes
            .filter(|(module, _)| *module != "builtins")
            .chain([(&*self.module, self.imported())]);
        let imports: BTreeSet<_> = imports.collect();
        let mut text = format!("\"\"\"{}\"\"\"\n\n", headline(self.subject));
        let standard = [("asyncio", self.is_async()), ("unittest", !self.is_pytest)];
        let standard: String = (standard.iter().filter(|it| it.1))
            .map(|it| format!("import {}\n", it.0))
            .collect();
        if !standard.is_empty() {
            text += &format!("{standard}\n");
        }
        if self.is_pytest && !errors.is_empty() {
            text += "import pytest\n\n";
        }
        text.extend(
            imports
                .iter()
                .map(|(module, name)| format!("from {module} import {name}\n")),
        );
        if !self.is_pytest {
            text += "\n\nclass Characterization(unittest.TestCase):";
        }
        let (indent, receiver, gap) = if self.is_pytest {
            ("", "", "\n\n")
        } else {
            ("    ", "self", "\n")
        };
        for (verb, pins) in [("returns", values), ("raises", errors)] {
            if !pins.is_empty() {
                text += &format!(
                    "{gap}{indent}def test_{}_{verb}({receiver}) -> None:\n",
                    self.subject.slug()
                );
                text.extend(
                    pins.iter()
                        .flat_map(|it| self.check(it))
                        .map(|it| format!("{indent}    {it}\n")),
                );
            }
        }
        text
    }

    fn job(&self, bench: &Bench, is_probe: bool) -> Job {
        let mut job = python(bench);
        let path = within(&self.project, &self.path).unwrap_or_default();
        match (is_probe, self.is_pytest) {
            (true, _) => add(&mut job, [path]),
            (false, true) => add(&mut job, ["-m", "pytest", "-q", path]),
            (false, false) => add(&mut job, ["-m", "unittest", path]),
        }
        job
    }
}
