//! The package's own runner, or Node's where it has none.

use recut_toolchain::Job;

use super::{
    Case, Pin, Subject, Value, Writer, arguments, headline, joined, nearest, quoted, relative,
};
use crate::bench::{Bench, Tree, add, file_name, join, operand, parent, within};
use crate::characterize::exports::{is_identifier, module_name, usable};
use crate::pattern;
use crate::stacks::javascript::{MANIFEST, job, manifest, test_script};

const PROBE: &str = r#"
  const spelled = (value, depth = 0) => {
    const inner = (it) => spelled(it, depth + 1);
    const kind = value && Object.prototype.toString.call(value);
    if (depth > 8 || typeof value === "function" || typeof value === "symbol") throw 0;
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "bigint") return `${value}n`;
    if (value === null || typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
    if (Array.isArray(value)) return `[${Array.from(value, inner).join(", ")}]`;
    if (kind === "[object Set]" || kind === "[object Map]") return `new ${kind.slice(8, -1)}(${inner([...value])})`;
    if (kind !== "[object Object]" || value.constructor?.name !== "Object") throw 0;
    const key = (it) => (/^[A-Za-z_$][\w$]*$/.test(it) ? it : JSON.stringify(it));
    const fields = Object.entries(value).map(([name, it]) => `${key(name)}: ${inner(it)}`);
    return fields.length ? `{ ${fields.join(", ")} }` : "{}";
  };
  // The engine's own messages change with its version, and come of an input of the wrong type.
  const isAccident = (it) => /is not (a function|iterable|a constructor)|Cannot (read|set|convert|use)|call stack/.test(it.message);
  const say = (...fields) => process.stdout.write(`\n${fields.join("\t")}\n`);
  say("@@recut-ready");
  for (const [at, call] of cases.entries()) {
    let seen = ["skip"];
    try {
      let value = recutVm.runInNewContext("call()", { call }, { timeout: 2000 });
      const form = typeof value?.then === "function" ? "later" : "now";
      value = await value;
      try { seen = ["value", form, spelled(value)]; } catch {}
    } catch (error) {
      if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") break;
      if (typeof error?.message === "string" && !isAccident(error)) seen = ["error", spelled(error.name), spelled(error.message)];
    }
    say("@@recut", at, ...seen);
  }
"#;

pub struct JavaScript<'a> {
    subject: &'a Subject,
    package: String,
    path: String,
    runner: &'static str,
    has_script: bool,
    is_module: bool,
    specifier: String,
    /// What stands between `import` and `from`.
    binding: String,
    /// The subject or its class, by way of that binding.
    imported: String,
}

impl<'a> JavaScript<'a> {
    pub fn new(tree: &Tree, subject: &'a Subject) -> Result<Self, String> {
        let source = &subject.source;
        let inside =
            crate::bench::folders_above(&subject.path).find(|it| test_script(tree, it).is_some());
        let package = inside
            .or(tree.owner(&subject.path, &[MANIFEST]))
            .unwrap_or_default();
        let (script, needs) = (test_script(tree, package), manifest(tree, package));
        let runners = ["vitest", "jest", "mocha"];
        let is_run = |it: &&str| script.as_ref().is_some_and(|script| script.contains(*it));
        let is_needed = |it: &&str| !needs["devDependencies"][*it].is_null();
        let runner = runners
            .into_iter()
            .find(is_run)
            .or(runners.into_iter().find(is_needed));
        let runner = runner.unwrap_or("node:test");
        let (stem, extension) = subject
            .path
            .rsplit_once('.')
            .unwrap_or((&subject.path, "js"));
        let is_suite = |it: &&str| {
            pattern!(r"([.-](test|spec)|(^|/)(tests?|__tests__)/[^/]*)\.[cm]?[jt]sx?$").is_match(it)
        };
        let suite = nearest(tree.under(package).filter(is_suite), &subject.path);
        let is_beside =
            suite.is_some_and(|it| !pattern!(r"(^|/)(tests?|__tests__|spec)/").is_match(it));
        let folder = match suite {
            _ if is_beside => parent(&subject.path).to_owned(),
            Some(suite) => parent(suite).to_owned(),
            None => join(package, "test"),
        };
        let suffix = suite.and_then(|it| pattern!(r"[.-](test|spec)\.").find(file_name(it)));
        let is_module = pattern!(r"(?m)^(export|import)\b").is_match(source);
        let (binding, imported) = binding(subject, is_module)?;
        // A runner that compiles takes the project's own way of naming a module. Node takes the file's.
        let usual = suite.map(|it| tree.read(it)).unwrap_or_default();
        let usual = pattern!(r#"from\s+["']\.[^"']*?(\.[cm]?[jt]s)?["']"#).captures(&usual);
        let ending = match (
            runner,
            usual.map(|it| it.get(1).map_or("", |it| it.as_str()).to_owned()),
        ) {
            (_, Some(usual)) if extension == "ts" => usual,
            ("vitest" | "jest", _) if extension.starts_with("ts") => String::new(),
            _ => format!(".{extension}"),
        };
        let specifier = relative(&folder, &format!("{stem}{ending}"));
        let file = format!(
            "{}.characterization{}{extension}",
            subject.title().replace('/', "_"),
            suffix.map_or(".test.", |it| it.as_str())
        );
        Ok(Self {
            specifier: if specifier.starts_with("../") {
                specifier
            } else {
                format!("./{specifier}")
            },
            path: join(&folder, &file),
            package: package.to_owned(),
            has_script: script.is_some(),
            subject,
            runner,
            is_module,
            binding,
            imported,
        })
    }

    fn import(&self, binding: &str, from: &str) -> String {
        match self.is_module {
            true => format!("import {binding} from {};\n", quoted(from)),
            false => format!("const {binding} = require({});\n", quoted(from)),
        }
    }

    fn expects(&self) -> bool {
        matches!(self.runner, "vitest" | "jest")
    }

    /// What declares a test, and the imports of that and of the subject.
    fn opening(&self) -> (&str, String) {
        let own = self.import(&self.binding, &self.specifier);
        let assert = self.import("assert", "node:assert/strict");
        match self.runner {
            "vitest" => (
                "test",
                format!("import {{ expect, test }} from \"vitest\";\n{own}"),
            ),
            "jest" => ("test", own),
            "mocha" => ("it", assert + &own),
            _ => (
                "test",
                assert + &self.import("{ test }", "node:test") + &own,
            ),
        }
    }

    fn call(&self, case: &Case) -> String {
        let subject = self.subject;
        let (built, own) = arguments(subject, case, |value, _| spell(value));
        let is_getter = subject.modifiers.trim_end().ends_with("get");
        let own = if is_getter {
            String::new()
        } else {
            format!("({own})")
        };
        match &subject.owner {
            Some(owner) if owner.built_from.is_some() => {
                format!("new {}({built}).{}{own}", self.imported, subject.name)
            }
            Some(_) => format!("{}.{}{own}", self.imported, subject.name),
            None => format!("{}{own}", self.imported),
        }
    }

    fn check(&self, pin: &Pin, is_async: bool) -> String {
        let (call, seen) = (self.call(pin.case), pin.seen);
        let (first, second) = (seen.field(1), seen.field(2));
        let got = if first == "later" {
            format!("await {call}")
        } else {
            call.clone()
        };
        let error = format!("{{ name: {first}, message: {second} }}");
        match (seen.kind() == "error", self.expects(), is_async) {
            (false, true, _) => format!("expect({got}).toEqual({second});"),
            (false, false, _) => format!("assert.deepEqual({got}, {second});"),
            (true, true, false) => {
                format!("expect(() => {call}).toThrow(expect.objectContaining({error}));")
            }
            (true, true, true) => {
                format!("await expect((async () => {call})()).rejects.toMatchObject({error});")
            }
            (true, false, false) => format!("assert.throws(() => {call}, {error});"),
            (true, false, true) => format!("await assert.rejects(async () => {call}, {error});"),
        }
    }

    /// In single quotes, if the subject's file prefers them.
    fn in_style(&self, text: String) -> String {
        let source = &self.subject.source;
        if source.matches('\'').count() <= source.matches('"').count() {
            return text;
        }
        let requote = |found: &regex::Captures| match found[1].contains(['\'', '"']) {
            true => found[0].to_owned(),
            false => format!("'{}'", &found[1]),
        };
        pattern!(r#""((?:[^"\\\n]|\\.)*)""#)
            .replace_all(&text, requote)
            .into_owned()
    }
}

/// What the import binds, and the way from there to the subject or its class.
fn binding(subject: &Subject, is_module: bool) -> Result<(String, String), String> {
    let name = subject.owner.as_ref().map_or(&subject.name, |it| &it.name);
    let keys = subject.export.as_deref();
    let keys = keys.ok_or_else(|| format!("{} doesn't export `{name}`", subject.path))?;
    let whole = |name: String| (name.clone(), name);
    let ((binding, local), rest) = match keys {
        [] => (whole(usable(name)), keys),
        // A CommonJS export is called on its module, which it may use as `this`.
        _ if !is_module => (whole(module_name(&subject.path)), keys),
        [only] if only == "default" => (whole(usable(name)), &[][..]),
        [first, rest @ ..] if first == "default" => (whole(module_name(&subject.path)), rest),
        [first, rest @ ..] => match usable(first) {
            local if local == *first => ((format!("{{ {first} }}"), local), rest),
            local => ((format!("{{ {first} as {local} }}"), local), rest),
        },
    };
    let step = |key: &String| match is_identifier(key) {
        true => format!(".{key}"),
        false => format!("[{}]", quoted(key)),
    };
    Ok((binding, local + &rest.iter().map(step).collect::<String>()))
}

fn spell(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(it) => it.to_string(),
        Value::Integer(it) => it.to_string(),
        Value::Float(it) => it.to_string(),
        Value::Char(it) => quoted(&it.to_string()),
        Value::Text(it) | Value::Bytes(it) => quoted(it),
        Value::List(all) => format!("[{}]", joined(all, spell)),
        Value::Map(all) if all.is_empty() => "{}".into(),
        Value::Map(all) => format!(
            "{{ {} }}",
            joined(all, |(key, it)| format!("{}: {}", quoted(key), spell(it)))
        ),
    }
}

impl Writer for JavaScript<'_> {
    fn framework(&self) -> &'static str {
        self.runner
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn folder(&self) -> &str {
        &self.package
    }

    fn probe(&self, cases: &[Case]) -> String {
        let (declare, imports) = self.opening();
        let vm = self.import(
            if self.is_module {
                "* as recutVm"
            } else {
                "recutVm"
            },
            "node:vm",
        );
        let cases = joined(cases, |case| format!("() => {}", self.call(case)));
        format!(
            "// @ts-nocheck\n{imports}{vm}const recutCases = [{cases}];\n{declare}(\"probe\", async () => {{\n  const cases = recutCases;{PROBE}}});\n"
        )
    }

    fn test(&self, pins: &[Pin]) -> String {
        let (declare, imports) = self.opening();
        let is_async = self.subject.modifiers.contains("async")
            || self.subject.result.starts_with("Promise")
            || pins.iter().any(|it| it.seen.field(1) == "later");
        let mut text = format!("// {}\n{imports}", headline(self.subject));
        for (kind, verb) in [("value", "returns"), ("error", "throws")] {
            let own = pins.iter().filter(|it| it.seen.kind() == kind);
            let lines: String = own
                .map(|it| format!("  {}\n", self.check(it, is_async)))
                .collect();
            if !lines.is_empty() {
                let (title, prefix) = (self.subject.title(), if is_async { "async " } else { "" });
                text += &format!(
                    "\n{declare}(\"{title} {verb} what it did\", {prefix}() => {{\n{lines}}});\n"
                );
            }
        }
        self.in_style(text)
    }

    fn job(&self, bench: &Bench, is_probe: bool) -> Job {
        let script = test_script(bench.tree, &self.package).unwrap_or_default();
        // The options that load the project's code, such as a compiler for TypeScript.
        let loading = pattern!(
            r"(?:--import|--require|--loader|--config|-r|-c)[ =][^\s&|;]+|--experimental-[\w-]+"
        );
        let last = script.rsplit("&&").next().unwrap_or_default();
        let options = loading
            .find_iter(last)
            .flat_map(|it| it.as_str().split(' '));
        let mut job = match self.runner {
            "vitest" => job(bench, &["vitest", "run", "--coverage.enabled=false"]),
            "jest" => job(bench, &["jest", "--coverage=false"]),
            "mocha" => job(bench, &["mocha"]),
            _ => job(
                bench,
                &[if last.contains("tsx ") && last.contains("tsx --test") {
                    "tsx"
                } else {
                    "node"
                }],
            ),
        };
        if self.runner == "node:test" && !is_probe {
            add(&mut job, ["--test"]);
        }
        add(&mut job, options.map(|it| it.trim_matches(['"', '\''])));
        add(
            &mut job,
            [operand(
                within(&self.package, &self.path).unwrap_or_default(),
            )],
        );
        job
    }

    fn warning(&self) -> Option<String> {
        let warning = "there is no `test` script in a package.json, so the gates won't run this \
                       test; `\"test\": \"node --test\"` would";
        (!self.has_script).then(|| warning.into())
    }
}
