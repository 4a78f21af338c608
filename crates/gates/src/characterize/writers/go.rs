//! A table test in the subject's own package.

use recut_toolchain::Job;

use super::{Case, Pin, Subject, Value, Writer, arguments, headline, joined, quoted};
use crate::bench::{Bench, Tree, add, join, parent};
use crate::characterize::types::split;
use crate::pattern;

const PROBE: &str = r#"
func recutSpell(values ...interface{}) string {
	fields := "value"
	for _, value := range values {
		switch it := value.(type) {
		case error:
			fields += recutfmt.Sprintf("\t%q", it.Error())
		case []byte:
			if it == nil {
				fields += "\tnil"
			} else {
				fields += recutfmt.Sprintf("\t[]byte(%q)", it)
			}
		case nil:
			fields += "\tnil"
		case uint, uint8, uint16, uint32, uint64:
			fields += recutfmt.Sprintf("\t%d", it)
		default:
			spelled := recutfmt.Sprintf("%#v", it)
			if _, isText := it.(string); !isText && recutUnwritable.MatchString(spelled) {
				return "skip"
			}
			fields += "\t" + spelled
		}
	}
	return fields
}

var recutUnwritable = recutregexp.MustCompile(`\)\(0x|NaN|Inf`)

func TestRecutProbe(*recuttesting.T) {
	recutfmt.Println("@@recut-ready")
	for at, call := range recutCases {
		seen := make(chan string, 1)
		go func(call func() string) {
			defer func() {
				if recover() != nil {
					seen <- "panic"
				}
			}()
			seen <- call()
		}(call)
		select {
		case fields := <-seen:
			recutfmt.Printf("\n@@recut\t%d\t%s\n", at, fields)
		case <-recuttime.After(2 * recuttime.Second):
			return
		}
	}
}
"#;

pub struct Go<'a> {
    subject: &'a Subject,
    path: String,
    package: String,
    results: Vec<String>,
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
        let results: Vec<_> = (0..parts.len())
            .map(of)
            .filter(|it| !it.is_empty())
            .collect();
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
        })
    }

    fn callee(&self) -> String {
        match &self.subject.owner {
            Some(owner) => format!("new({}).{}", owner.name, self.subject.name),
            None => self.subject.name.clone(),
        }
    }

    fn call(&self, case: &Case) -> String {
        let (_, own) = arguments(self.subject, case, |value, it| {
            spell(value, it.written.trim_start_matches("..."))
        });
        format!("{}({own})", self.callee())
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
        let parameters = &self.subject.parameters;
        let input = |at: usize| match &*parameters[at].name {
            name if name.is_empty() || name == "_" || name.starts_with("want") => {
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
        let columns: Vec<_> = inputs.chain(wants).collect();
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
        text += &self.rows(pins, &columns);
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
        text += &format!("\t}} {{\n\t\t{got} := {}({passed})\n", self.callee());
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

    /// `columns` has the name and the type of each.
    fn rows(&self, pins: &[&Pin], columns: &[(String, String)]) -> String {
        let mut text = String::new();
        for pin in pins {
            let given = pin
                .case
                .iter()
                .zip(columns)
                .map(|(it, (_, of))| it.as_ref().map_or("nil".into(), |it| spell(it, of)));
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
