//! Prints a table test in the function's own package.
//!
//! A result has one field for each value that the function returns. A panic has none.

use recut_index::facts::{Kind, TextKind};
use recut_index::testing::{Callable, Check, Parameter, TestFile, TestPlan, TestWriter, Value};

use crate::characterize::tokens::{operands, written};
use crate::characterize::{Function, joined, literal, quoted};
use crate::pattern;
use crate::shape::Shape;

pub struct Writer {
    package: String,
    /// The `//go:build` line, with a blank line after it.
    constraint: String,
    /// The receiver's type. A struct is held by a pointer, which has all its methods and copies no lock.
    receiver: Option<String>,
    results: Vec<String>,
    /// A method that returns nothing is pinned by what it makes of its receiver.
    pins_receiver: bool,
}

/// The types that a function's declaration lists after its parameters.
fn results(function: &Shape) -> Vec<String> {
    let group = |group: &Shape| {
        let mut parts = operands(group);
        let of = parts.pop().map(|it| written(it.tokens()));
        vec![of.unwrap_or_default(); parts.len().max(1)]
    };
    let is_list = |it: &Shape| it.label == "parameter_list";
    match &function.children[..] {
        [.., before, _, _] if !is_list(before) => Vec::new(),
        [.., list, _] if is_list(list) => operands(list).into_iter().flat_map(group).collect(),
        [.., only, _] => vec![written(only.tokens())],
        _ => Vec::new(),
    }
}

impl Writer {
    pub fn new(function: &Function) -> Result<Self, String> {
        let is_struct = function.built.iter().all(|it| it.by_keyword);
        let pointer = if is_struct { "*" } else { "" };
        let receiver = (function.owner.as_ref()).map(|it| format!("{pointer}{}", it.name));
        let mut results = results(function.node());
        let pins_receiver = results.is_empty();
        if pins_receiver {
            results.push(receiver.clone().ok_or("it returns nothing to compare")?);
        }
        if let Some(foreign) = (results.iter()).find(|it| it.contains('.') || it.contains("func")) {
            return Err(format!("its result, a `{foreign}`, can't be written down"));
        }
        let file = function.program.file(function.target.file);
        let package = (file.facts.decls.iter()).find(|it| it.kind == Kind::Other("package"));
        let comments = (file.facts.texts.iter()).filter(|it| it.kind == TextKind::Comment);
        let mut comments = comments.map(|it| it.span.of(&file.text).trim_end());
        let constraint = comments.find(|it| it.starts_with("//go:build "));
        Ok(Self {
            package: package.map_or(String::new(), |it| it.name.to_string()),
            constraint: constraint.map_or(String::new(), |it| format!("{it}\n\n")),
            receiver,
            results,
            pins_receiver,
        })
    }

    fn instance(&self, built: &str) -> Option<String> {
        let of = self.receiver.as_ref()?;
        Some(match of.strip_prefix('*') {
            Some(name) => format!("&{name}{{{built}}}"),
            None => format!("{of}({built})"),
        })
    }

    /// The columns are the receiver, the inputs and the wanted results.
    fn table(&self, callable: &Callable, checks: &[Check]) -> String {
        let mut columns = Vec::from_iter(self.receiver.clone().map(|of| ("receiver".into(), of)));
        let (mut passed, mut shown) = (Vec::new(), String::new());
        for (at, parameter) in (0..).zip(&callable.parameters[callable.first_own..]) {
            let name = match pattern!("^(|_|receiver|want.*)$").is_match(&parameter.name) {
                true => format!("arg{at}"),
                false => parameter.name.clone(),
            };
            let spread = if parameter.is_rest { "..." } else { "" };
            passed.push(format!("tt.{name}{spread}"));
            shown += &format!("tt.{name}, ");
            columns.push((name, whole_type(parameter)));
        }
        let call = format!("{}({})", callable.name, joined(&passed, |_| "%#v".into()));
        let comparable = pattern!(r"^(bool|string|byte|rune|u?int\d*|float\d+)$");
        let (mut gots, mut comparisons) = (Vec::new(), String::new());
        for (number, of) in (1..).zip(&self.results) {
            let suffix = match number {
                _ if of == "error" && number == self.results.len() => "Err".to_owned(),
                1 => String::new(),
                _ => number.to_string(),
            };
            let (got, want) = (format!("got{suffix}"), format!("tt.want{suffix}"));
            let (differs, verb, of) = match &**of {
                "error" => (format!("fmt.Sprint({got}) != {want}"), "%v", "string"),
                of if comparable.is_match(of) => (format!("{got} != {want}"), "%#v", of),
                of => (format!("!reflect.DeepEqual({got}, {want})"), "%#v", of),
            };
            let error = format!("\"{call}: {got} = {verb}, want {verb}\", {shown}{got}, {want}");
            comparisons += &format!("\t\tif {differs} {{\n\t\t\tt.Errorf({error})\n\t\t}}\n");
            columns.push((format!("want{suffix}"), of.to_owned()));
            gots.push(got);
        }
        let width = (columns.iter().map(|it| it.0.chars().count())).fold(0, usize::max);
        let column = |(name, of)| format!("\t\t{name:width$} {of}\n");
        let columns = String::from_iter(columns.into_iter().map(column));
        let rows = String::from_iter(checks.iter().map(|it| self.row(callable, it)));
        let call = format!("{}({})", callable.name, passed.join(", "));
        let step = match self.receiver {
            None => format!("{} := {call}", gots.join(", ")),
            Some(_) if self.pins_receiver => format!("tt.receiver.{call}\n\t\tgot := tt.receiver"),
            Some(_) => format!("{} := tt.receiver.{call}", gots.join(", ")),
        };
        let table = format!("[]struct {{\n{columns}\t}}{{\n{rows}\t}}");
        format!("\tfor _, tt := range {table} {{\n\t\t{step}\n{comparisons}\t}}\n")
    }

    fn row(&self, callable: &Callable, check: &Check) -> String {
        let cell = |(value, parameter): (&Option<Value>, &Parameter)| match value {
            None => "nil".into(),
            Some(all) if parameter.is_rest => go(all, &whole_type(parameter)),
            Some(value) => self.argument(value, parameter),
        };
        let mut cells = Vec::from_iter(check.case.iter().zip(&callable.parameters).map(cell));
        let built = joined(cells.drain(..callable.first_own), |it| it);
        cells.splice(..0, self.instance(&built));
        // Go prints a value with its package's name, and not as gofmt would.
        let tidy = |found: &regex::Captures| match &found[0] {
            ":" => ": ".to_owned(),
            "interface {}" => "interface{}".to_owned(),
            other if other.strip_suffix('.') == Some(&self.package) => String::new(),
            other => other.to_owned(),
        };
        let untidy = pattern!(r#""(?:[^"\\]|\\.)*"|\w+\.|:|interface \{\}"#);
        for (of, value) in self.results.iter().zip(&check.expected.fields) {
            cells.push(match (&**of, &**value) {
                ("error", "nil") => quoted("<nil>"),
                _ => untidy.replace_all(value, tidy).into_owned(),
            });
        }
        format!("\t\t{{{}}},\n", cells.join(", "))
    }
}

fn whole_type(parameter: &Parameter) -> String {
    if parameter.is_rest { "[]" } else { "" }.to_owned() + &parameter.written
}

fn go(value: &Value, of: &str) -> String {
    let each = of.strip_prefix("[]").or(of.strip_prefix("map[string]"));
    let inner = |it: &Value| go(it, each.unwrap_or_default());
    let of = match of {
        "any" | "interface{}" | "" => "[]interface{}",
        of => of,
    };
    match value {
        Value::Null => "nil".into(),
        Value::Integer(it @ 32..=126) if of == "byte" => format!("{:?}", *it as u8 as char),
        Value::Bytes(it) => format!("{of}({})", quoted(it)),
        Value::List(all) => format!("{of}{{{}}}", joined(all, inner)),
        Value::Map(_) => format!("{of}{}", literal(value, &inner)),
        other => literal(other, &inner),
    }
}

impl TestWriter for Writer {
    fn argument(&self, value: &Value, parameter: &Parameter) -> String {
        match parameter.by_keyword {
            true => format!("{}: {}", parameter.name, go(value, &parameter.written)),
            false => go(value, &parameter.written),
        }
    }

    fn call(&self, callable: &Callable, built: &[String], own: &[String]) -> String {
        let call = format!("{}({})", callable.name, own.join(", "));
        // As a parameter or an element the receiver has an address, which its method may need.
        match self.receiver.as_ref().zip(self.instance(&built.join(", "))) {
            None => call,
            Some((of, it)) if self.pins_receiver => {
                format!("func(it {of}) {of} {{ it.{call}; return it }}({it})")
            }
            Some((of, it)) if of.starts_with('*') => format!("({it}).{call}"),
            Some((of, it)) => format!("[]{of}{{{it}}}[0].{call}"),
        }
    }

    fn probe(&self, file: &TestFile, calls: &[&str]) -> String {
        let case = |call| format!("func() string {{ return recutSpell({call}) }}");
        include_str!("probe.go.txt")
            .replace("@PACKAGE", &self.package)
            .replace("@TEST", &self.test_name(file.callable))
            .replace("@CASES", &joined(calls, case))
    }

    fn test(&self, file: &TestFile, plan: &TestPlan) -> String {
        let table = (!plan.results.is_empty()).then(|| self.table(file.callable, &plan.results));
        let mut body = table.unwrap_or_default();
        let blanks = joined(&self.results, |_| "_".into());
        for Check { call, .. } in &plan.failures {
            let complaint = quoted(&format!("{call} no longer panics"));
            body += "\tfunc() {\n\t\tdefer func() { _ = recover() }()\n";
            body +=
                &format!("\t\t{blanks} = {call}\n\t\tt.Log({complaint})\n\t\tt.Fail()\n\t}}()\n");
        }
        let mut text = format!("{}package {}\n\nimport (\n", self.constraint, self.package);
        for (package, function) in [("fmt", "Sprint"), ("reflect", "DeepEqual")] {
            if body.contains(&format!("{package}.{function}(got")) {
                text += &format!("\t\"{package}\"\n");
            }
        }
        let (name, headline) = (self.test_name(file.callable), &plan.headline);
        text + &format!(
            "\t\"testing\"\n)\n\n// {headline}\nfunc {name}(t *testing.T) {{\n{body}}}\n"
        )
    }

    /// `f` and `F` may both exist, and so may `T.F`.
    fn test_name(&self, callable: &Callable) -> String {
        let title = callable.title().replace('.', "_");
        match title.starts_with(char::is_uppercase) {
            true => format!("Test{title}_Characterization"),
            false => format!("Test_{title}_Characterization"),
        }
    }
}
