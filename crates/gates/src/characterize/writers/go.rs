//! A table test in the subject's own package.

use recut_toolchain::Job;

use super::{Case, Parameter, Pin, Subject, Value, Writer, arguments, headline, joined, quoted};
use crate::bench::{Bench, Tree, add, join, parent};
use crate::characterize::types::split;
use crate::pattern;

const PROBE: &str = include_str!("go_probe.txt");

pub struct Go<'a> {
    subject: &'a Subject,
    path: String,
    package: String,
    results: Vec<String>,
    /// A method that returns nothing is pinned by what it makes of its receiver.
    pins_receiver: bool,
}

impl<'a> Go<'a> {
    pub fn new(tree: &Tree, subject: &'a Subject) -> Result<Self, String> {
        let package = pattern!(r"(?m)^package\s+(\w+)").captures(&subject.source);
        let written = subject.result.strip_prefix('(').unwrap_or(&subject.result);
        let parts = split(written, ',');
        // In `(a, b int)` the type follows a later name.
        let named = |at: usize| {
            parts[at..]
                .iter()
                .find_map(|it| pattern!(r"^\w+\s+(.+)$").captures(it))
        };
        let of = |at: usize| named(at).map_or(parts[at].to_owned(), |it| it[1].to_owned());
        let mut results: Vec<_> = (0..parts.len())
            .map(of)
            .filter(|it| !it.is_empty())
            .collect();
        let pins_receiver = results.is_empty() && subject.owner.is_some();
        if pins_receiver {
            results.extend(receiver_type(subject));
        }
        if results.is_empty() {
            return Err("it returns nothing to compare".into());
        }
        if let Some(foreign) = results
            .iter()
            .find(|it| it.contains('.') || it.contains("func"))
        {
            return Err(format!("its result, a `{foreign}`, can't be written down"));
        }
        if tree.owner(&subject.path, &["go.mod"]).is_none() {
            return Err("it is in no module".into());
        }
        Ok(Self {
            path: join(
                parent(&subject.path),
                &format!("{}_characterization_test.go", subject.slug()),
            ),
            package: package.map(|it| it[1].to_owned()).unwrap_or_default(),
            subject,
            results,
            pins_receiver,
        })
    }

    fn call(&self, case: &Case) -> String {
        let (_, own) = arguments(self.subject, case, |value, it| {
            spell(value, it.written.trim_start_matches("..."))
        });
        let call = format!("{}({own})", self.subject.name);
        let Some((of, receiver)) = receiver_type(self.subject).zip(receiver(self.subject, case))
        else {
            return call;
        };
        // As a parameter the receiver has an address, which its method may need.
        match self.pins_receiver {
            true => format!("func(it {of}) {of} {{ it.{call}; return it }}({receiver})"),
            false if of.starts_with('*') => format!("({receiver}).{call}"),
            false => format!("[]{of}{{{receiver}}}[0].{call}"),
        }
    }

    /// `f` and `F` may both exist, and so may `T.F`.
    fn test_name(&self) -> String {
        let title = self.subject.title().replace('.', "_");
        let gap = if title.starts_with(char::is_uppercase) {
            ""
        } else {
            "_"
        };
        format!("Test{gap}{title}_Characterization")
    }

    fn table(&self, pins: &[&Pin]) -> String {
        let parameters = &self.subject.parameters[receiver_parts(self.subject).len()..];
        let input = |at: usize| match &*parameters[at].name {
            name if matches!(name, "" | "_" | "receiver") || name.starts_with("want") => {
                format!("arg{at}")
            }
            name => name.to_owned(),
        };
        let suffix = |at: usize| match at {
            _ if self.results[at] == "error" && at + 1 == self.results.len() => "Err".to_owned(),
            0 => String::new(),
            _ => (at + 1).to_string(),
        };
        let inputs = (0..parameters.len())
            .map(|at| (input(at), parameters[at].written.replace("...", "[]")));
        let wants = (self.results.iter().enumerate()).map(|(at, of)| {
            (
                format!("want{}", suffix(at)),
                if of == "error" {
                    "string".into()
                } else {
                    of.clone()
                },
            )
        });
        let receiver = receiver_type(self.subject).map(|of| ("receiver".to_owned(), of));
        let columns: Vec<_> = receiver.into_iter().chain(inputs).chain(wants).collect();
        let width = columns
            .iter()
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or(0);
        let mut text = "\tfor _, tt := range []struct {\n".to_owned();
        text.extend(
            columns
                .iter()
                .map(|(name, of)| format!("\t\t{name:width$} {of}\n")),
        );
        text += "\t}{\n";
        text += &self.rows(pins);
        let positions: Vec<_> = (0..parameters.len()).collect();
        let passed = joined(&positions, |&at| {
            format!(
                "tt.{}{}",
                input(at),
                if parameters[at].is_rest { "..." } else { "" }
            )
        });
        let results: Vec<_> = (0..self.results.len()).collect();
        let got = joined(&results, |&at| format!("got{}", suffix(at)));
        text += &format!("\t}} {{\n\t\t{}\n", self.step(&got, &passed));
        let call = format!(
            "{}({})",
            self.subject.name,
            joined(&positions, |_| "%#v".into())
        );
        let shown: String = positions
            .iter()
            .map(|&at| format!("tt.{}, ", input(at)))
            .collect();
        for (at, of) in self.results.iter().enumerate() {
            let (got, want) = (
                format!("got{}", suffix(at)),
                format!("tt.want{}", suffix(at)),
            );
            let (differs, verb) = match &**of {
                "error" => (format!("fmt.Sprint({got}) != {want}"), "%v"),
                _ if pattern!(r"^(bool|string|byte|rune|u?int\d*|float\d+)$").is_match(of) => {
                    (format!("{got} != {want}"), "%#v")
                }
                _ => (format!("!reflect.DeepEqual({got}, {want})"), "%#v"),
            };
            text += &format!(
                "\t\tif {differs} {{\n\t\t\tt.Errorf(\"{call}: {got} = {verb}, want {verb}\", {shown}{got}, {want})\n\t\t}}\n"
            );
        }
        text + "\t}\n"
    }

    /// Calls the subject for one row of the table.
    fn step(&self, got: &str, passed: &str) -> String {
        let call = format!("{}({passed})", self.subject.name);
        match self.subject.owner {
            None => format!("{got} := {call}"),
            Some(_) if self.pins_receiver => {
                format!("tt.receiver.{call}\n\t\t{got} := tt.receiver")
            }
            Some(_) => format!("{got} := tt.receiver.{call}"),
        }
    }

    fn rows(&self, pins: &[&Pin]) -> String {
        let mut text = String::new();
        for pin in pins {
            let own = pin.case.iter().zip(&self.subject.parameters);
            let own = own
                .skip(receiver_parts(self.subject).len())
                .map(|(value, it)| {
                    let of = it.written.replace("...", "[]");
                    value.as_ref().map_or("nil".into(), |it| spell(it, &of))
                });
            let given = receiver(self.subject, pin.case).into_iter().chain(own);
            let wanted = self.results.iter().enumerate().map(|(at, of)| {
                match (&**of, pin.seen.field(at + 1)) {
                    ("error", "nil") => quoted("<nil>"),
                    (_, seen) => self.unqualified(seen),
                }
            });
            text += &format!(
                "\t\t{{{}}},\n",
                given.chain(wanted).collect::<Vec<_>>().join(", ")
            );
        }
        text
    }

    /// Go prints a value with its package's name, and not as gofmt would.
    fn unqualified(&self, spelled: &str) -> String {
        let tidy = |found: &regex::Captures| match &found[0] {
            ":" => ": ".to_owned(),
            "interface {}" => "interface{}".to_owned(),
            other if other.strip_suffix('.') == Some(&self.package) => String::new(),
            other => other.to_owned(),
        };
        pattern!(r#""(?:[^"\\]|\\.)*"|\w+\.|:|interface \{\}"#)
            .replace_all(spelled, tidy)
            .into_owned()
    }
}

/// The parameters that the receiver is made of.
fn receiver_parts(subject: &Subject) -> &[Parameter] {
    let count = subject.owner.as_ref().and_then(|it| it.built_from);
    &subject.parameters[..count.unwrap_or(0)]
}

/// A struct is held by a pointer, which has all its methods and copies no lock.
fn receiver_type(subject: &Subject) -> Option<String> {
    let is_struct = receiver_parts(subject).iter().all(|it| it.by_keyword);
    let name = &subject.owner.as_ref()?.name;
    Some(format!("{}{name}", if is_struct { "*" } else { "" }))
}

fn receiver(subject: &Subject, case: &Case) -> Option<String> {
    let of = receiver_type(subject)?;
    let parts = receiver_parts(subject).iter().zip(case);
    let parts = parts.filter_map(|(part, value)| Some((part, value.as_ref()?)));
    let parts = joined(&parts.collect::<Vec<_>>(), |(part, value)| {
        let value = spell(value, &part.written);
        match part.by_keyword {
            true => format!("{}: {value}", part.name),
            false => value,
        }
    });
    Some(match of.strip_prefix('*') {
        Some(name) => format!("&{name}{{{parts}}}"),
        None => format!("{of}({parts})"),
    })
}

fn spell(value: &Value, of: &str) -> String {
    let each = of
        .strip_prefix("[]")
        .or(of.strip_prefix("map[string]"))
        .unwrap_or_default();
    let of = if each.is_empty() && matches!(of, "any" | "interface{}" | "") {
        "[]interface{}"
    } else {
        of
    };
    match value {
        Value::Null => "nil".into(),
        Value::Bool(it) => it.to_string(),
        Value::Integer(it @ 32..=126) if of == "byte" => spell(&Value::Char(*it as u8 as char), of),
        Value::Integer(it) => it.to_string(),
        Value::Float(it) => format!("{it:?}"),
        Value::Char(it) if "'\\\n\t\r".contains(*it) => format!("{it:?}"),
        Value::Char(it) => format!("'{it}'"),
        Value::Text(it) => quoted(it),
        Value::Bytes(it) => format!("{of}({})", quoted(it)),
        Value::List(all) => format!("{of}{{{}}}", joined(all, |it| spell(it, each))),
        Value::Map(all) => format!(
            "{of}{{{}}}",
            joined(all, |(key, it)| format!(
                "{}: {}",
                quoted(key),
                spell(it, each)
            ))
        ),
    }
}

impl Writer for Go<'_> {
    fn framework(&self) -> &'static str {
        "go test"
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn folder(&self) -> &str {
        parent(&self.path)
    }

    fn probe(&self, cases: &[Case]) -> String {
        let imports = ["fmt", "regexp", "testing", "time"]
            .map(|it| format!("import recut{it} \"{it}\"\n"))
            .concat();
        let cases = joined(cases, |case| {
            format!("func() string {{ return recutSpell({}) }}", self.call(case))
        });
        format!(
            "package {}\n{imports}var recutCases = []func() string{{{cases}}}\n{PROBE}",
            self.package
        )
    }

    fn test(&self, pins: &[Pin]) -> String {
        let (panics, values): (Vec<_>, Vec<_>) =
            pins.iter().partition(|it| it.seen.kind() == "panic");
        let mut body = if values.is_empty() {
            String::new()
        } else {
            self.table(&values)
        };
        for pin in panics {
            let call = self.call(pin.case);
            let complaint = quoted(&format!("{call} no longer panics"));
            body += &format!(
                "\tfunc() {{\n\t\tdefer func() {{ _ = recover() }}()\n\t\t{} = {call}\n\t\tt.Log({complaint})\n\t\tt.Fail()\n\t}}()\n",
                joined(&self.results, |_| "_".into())
            );
        }
        let used = [
            ("fmt", "fmt.Sprint(got"),
            ("reflect", "reflect.DeepEqual(got"),
            ("testing", ""),
        ];
        let used = used.iter().filter(|(_, sign)| body.contains(sign));
        let imports: String = used.map(|(name, _)| format!("\t\"{name}\"\n")).collect();
        let constraint = pattern!(r"(?m)^//go:build .*").find(&self.subject.source);
        let constraint = constraint
            .map(|it| format!("{}\n\n", it.as_str().trim_end()))
            .unwrap_or_default();
        let (package, name, headline) = (&self.package, self.test_name(), headline(self.subject));
        format!(
            "{constraint}package {package}\n\nimport (\n{imports})\n\n// {headline}\nfunc {name}(t *testing.T) {{\n{body}}}\n"
        )
    }

    fn job(&self, bench: &Bench, is_probe: bool) -> Job {
        let mut job = bench.job(["go", "test"]);
        match is_probe {
            true => add(
                &mut job,
                ["-vet=off", "-v", "-count=1", "-run", "^TestRecutProbe$"],
            ),
            false => add(&mut job, ["-vet=off", "-run", &self.test_name()]),
        }
        job
    }
}
