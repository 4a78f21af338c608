//! A test module at the end of the subject's file, from where it can call what is private.

use recut_toolchain::Job;

use super::{Case, Pin, Subject, Value, Writer, arguments, headline, joined};
use crate::bench::{Bench, Tree, add, join, within};
use crate::pattern;
use crate::stacks::rust::{MANIFEST, cargo};

const PROBE: &str = r#"
    #[test]
    fn recut_probe() {
        std::panic::set_hook(std::boxed::Box::new(|_| ()));
        std::println!("@@recut-ready");
        for (at, &call) in CASES.iter().enumerate() {
            let (sender, seen) = std::sync::mpsc::channel();
            std::thread::spawn(move || sender.send(call()));
            match seen.recv_timeout(std::time::Duration::from_secs(2)) {
                Ok(text) if text.contains('\n') => std::println!("\n@@recut\t{}\tskip", at),
                Ok(text) => std::println!("\n@@recut\t{}\tvalue\t{}", at, text),
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) => return,
                Err(_) => std::println!("\n@@recut\t{}\tpanic", at),
            }
        }
    }
"#;

pub struct Rust<'a> {
    subject: &'a Subject,
    package: String,
    /// The options that choose the library or the binary that holds the file.
    target: &'static str,
    has_std: bool,
}

pub fn module(subject: &Subject) -> String {
    format!("{}_characterization", subject.slug())
}

impl<'a> Rust<'a> {
    pub fn new(tree: &Tree, subject: &'a Subject) -> Result<Self, String> {
        let package = tree
            .owner(&subject.path, &[MANIFEST])
            .ok_or("it is in no package")?;
        if pattern!(r"\b(unsafe|async)\b").is_match(&subject.modifiers) {
            return Err("it is `unsafe` or `async`".into());
        }
        if subject.result.is_empty() {
            return Err("it returns nothing to compare".into());
        }
        let library = join(package, "src/lib.rs");
        let inside = within(package, &subject.path).unwrap_or_default();
        let is_binary =
            !tree.has("", &library) || inside == "src/main.rs" || inside.starts_with("src/bin/");
        Ok(Self {
            target: if is_binary { "--bins" } else { "--lib" },
            has_std: !pattern!(r"#!\[[^\]]*no_std").is_match(&tree.read(&library)),
            package: package.to_owned(),
            subject,
        })
    }

    fn call(&self, case: &Case) -> String {
        let (subject, name) = (self.subject, &self.subject.name);
        let (built, own) = arguments(subject, case, |value, it| spell(value, &it.written));
        match &subject.owner {
            None => format!("{name}({own})"),
            Some(owner) if owner.built_from.is_none() => format!("{}::{name}({own})", owner.name),
            Some(owner) if owner.has_constructor => {
                format!("{}::new({built}).{name}({own})", owner.name)
            }
            Some(owner) => format!("{}::default().{name}({own})", owner.name),
        }
    }

    fn wrapped(&self, body: &str, attributes: &str) -> String {
        let gap = if self.subject.source.ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        let needs_std = body.contains("std::") && (!self.has_std || !attributes.is_empty());
        let std = if needs_std {
            "    extern crate std;\n\n"
        } else {
            ""
        };
        let (headline, module) = (headline(self.subject), module(self.subject));
        format!(
            "{gap}// {headline}\n#[cfg(test)]\n{attributes}mod {module} {{\n{std}    use super::*;\n{body}}}\n"
        )
    }

    fn check(&self, pin: &Pin) -> String {
        let (call, seen) = (self.call(pin.case), pin.seen.field(1));
        let plain = pattern!(r"^(Option<)?([iu](\d+|size)|bool|char|&('\w+ )?str)>?$|^String$");
        let format = if self.has_std {
            "format!"
        } else {
            "std::format!"
        };
        let (got, want) = match seen {
            _ if pin.seen.kind() == "panic" => {
                return format!(
                    "assert!(std::panic::catch_unwind(|| {{\n            let _ = {call};\n        }})\n        .is_err());"
                );
            }
            "true" if self.subject.result == "bool" => return format!("assert!({call});"),
            "false" if self.subject.result == "bool" => return format!("assert!(!{call});"),
            _ if plain.is_match(&self.subject.result) => (call, seen.to_owned()),
            _ if seen.contains(['"', '\\']) && !seen.contains("\"#") => (
                format!("{format}(\"{{:?}}\", {call})"),
                format!("r#\"{seen}\"#"),
            ),
            _ => (format!("{format}(\"{{:?}}\", {call})"), format!("{seen:?}")),
        };
        // rustfmt's limit for the arguments of a call.
        match got.len() + want.len() + 2 > 60 {
            true => format!("assert_eq!(\n            {got},\n            {want}\n        );"),
            false => format!("assert_eq!({got}, {want});"),
        }
    }
}

fn spell(value: &Value, of: &str) -> String {
    let of = of.trim();
    let inner = pattern!(
        r"^(?:(?<outer>Option|Vec)<(?<a>.*)>|\[(?<b>.*)\]|&\s*(?:'\w+\s+)?(?<borrowed>.*))$"
    )
    .captures(of);
    let part = |name| {
        inner
            .as_ref()
            .and_then(|it| it.name(name))
            .map(|it| it.as_str())
    };
    let each = part("a").or(part("b")).unwrap_or_default();
    match (value, part("outer"), part("borrowed")) {
        (Value::Text(it), _, Some("str")) => format!("{it:?}"),
        (Value::Bytes(it), _, Some("[u8]")) => format!("b{it:?}"),
        (_, _, Some(borrowed)) => format!("&{}", spell(value, borrowed)),
        (Value::Null, ..) => "None".into(),
        (_, Some("Option"), _) => format!("Some({})", spell(value, each)),
        (Value::Bool(it), ..) => it.to_string(),
        (Value::Integer(it), ..) => it.to_string(),
        (Value::Float(it), ..) => format!("{it:?}"),
        (Value::Char(it), ..) => format!("{it:?}"),
        (Value::Text(it), ..) => format!("{it:?}.into()"),
        (Value::Bytes(it), ..) => format!("b{it:?}.to_vec()"),
        (Value::List(all), Some(_), _) => format!("[{}].into()", joined(all, |it| spell(it, each))),
        (Value::List(all), ..) => format!("[{}]", joined(all, |it| spell(it, each))),
        (Value::Map(_), ..) => "Default::default()".into(),
    }
}

impl Writer for Rust<'_> {
    fn framework(&self) -> &'static str {
        "cargo test"
    }

    fn path(&self) -> &str {
        &self.subject.path
    }

    fn folder(&self) -> &str {
        &self.package
    }

    fn probe(&self, cases: &[Case]) -> String {
        let cases = joined(cases, |case| {
            format!("|| std::format!(\"{{:?}}\", {})", self.call(case))
        });
        let body =
            format!("    const CASES: &[fn() -> std::string::String] = &[{cases}];\n{PROBE}");
        // The file's own `Result` or `Ok` must not hide the probe's.
        let body = body.replace(" Ok(text)", " std::result::Result::Ok(text)");
        self.wrapped(&body, "#[allow(warnings, unused)]\n")
    }

    fn test(&self, pins: &[Pin]) -> String {
        let mut body = String::new();
        for (kind, verb) in [("value", "returns"), ("panic", "panics")] {
            let own = pins.iter().filter(|it| it.seen.kind() == kind);
            let lines: String = own
                .map(|it| format!("        {}\n", self.check(it)))
                .collect();
            if !lines.is_empty() {
                body += &format!("\n    #[test]\n    fn {verb}_as_before() {{\n{lines}    }}\n");
            }
        }
        self.wrapped(&body, "")
    }

    fn job(&self, bench: &Bench, is_probe: bool) -> Job {
        let mut job = cargo(bench, &["test", self.target, &module(self.subject)]);
        if is_probe {
            add(&mut job, ["--", "--nocapture"]);
        }
        job
    }
}
