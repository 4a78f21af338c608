//! Comments, line breaks and misleading strings change no outcome.
//!
//! *Noise* is text that is put into a case's input and leaves its meaning alone. With it, the call
//! must have the same status and the same unknowns, and give the same code.

mod insertions;

use std::collections::BTreeSet;

use std::sync::LazyLock;

use recut_index::SymbolId;
use serde_json::{Value, json};

use crate::case::Case;
use crate::outcome::{self, Outcome};
use crate::tree::{self, Tree};
use insertions::{IN_STRING, Insertion, Source};

/// The cases whose outcome noise still changes, each a fault to mend.
pub static KNOWN_FAULTS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../cases/noise-faults.txt");
    let list = std::fs::read_to_string(path).expect("the list of known faults is readable");
    let entries = list
        .lines()
        .filter(|it| !it.is_empty() && !it.starts_with('#'));
    entries.map(str::to_owned).collect()
});

pub fn check(case: &Case) -> Result<(), String> {
    let seed = crate::fuzz::setting("RECUT_FUZZ_SEED");
    let input = case.input();
    let (mut pinned, call) = (Vec::new(), case.header.args.to_string());
    visit(&mut case.header.args.clone(), &mut |object| {
        let id = object["symbol"].as_str().map(SymbolId::parse);
        pinned.extend(id.and_then(|it| Some((it.path?.to_owned(), it.line?))));
        let place = object["file"].as_str().zip(object["line"].as_u64());
        pinned.extend(place.map(|(path, line)| (path.to_owned(), line as u32)));
    });
    let sources = input.iter().filter_map(|(path, it)| Source::read(path, it));
    let mut noise = Vec::new();
    for source in sources {
        let is_pinned = |line| pinned.contains(&(source.path.to_owned(), line));
        noise.extend(source.noise(seed.unwrap_or(0), &call, is_pinned));
    }
    let quiet = outcome::in_process(&input, &case.request().unwrap());
    let compare = |noise: &[Insertion]| {
        Noisy {
            case,
            input: &input,
            noise,
        }
        .compare(&quiet)
    };
    match (compare(&noise), KNOWN_FAULTS.contains(&case.name)) {
        (Ok(()), true) if seed.is_none() => {
            Err("it passes; take it out of cases/noise-faults.txt".into())
        }
        (Ok(()), _) | (Err(_), true) => Ok(()),
        (Err(_), false) => {
            let least = shrink(noise, |it| compare(it).is_err());
            let noisy = Noisy {
                case,
                input: &input,
                noise: &least,
            };
            let added = tree::same(&input, &noisy.tree(), "with this noise:").unwrap_err();
            Err(format!("{}\n{added}", compare(&least).unwrap_err()))
        }
    }
}

/// Leaves out whatever `fails` does without.
fn shrink(mut noise: Vec<Insertion>, fails: impl Fn(&[Insertion]) -> bool) -> Vec<Insertion> {
    let mut size = noise.len();
    while size > 1 {
        size = size.div_ceil(2);
        let mut at = 0;
        while at < noise.len() {
            let rest = [&noise[..at], &noise[noise.len().min(at + size)..]].concat();
            match fails(&rest) {
                true => noise = rest,
                false => at += size,
            }
        }
    }
    noise
}

/// Calls `change` on every object in `value`.
fn visit(value: &mut Value, change: &mut impl FnMut(&mut Value)) {
    if value.is_object() {
        change(value);
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|it| visit(it, change)),
        Value::Array(items) => items.iter_mut().for_each(|it| visit(it, change)),
        _ => {}
    }
}

struct Noisy<'a> {
    case: &'a Case,
    input: &'a Tree,
    noise: &'a [Insertion],
}

impl Noisy<'_> {
    fn in_file<'s>(&'s self, path: &'s str) -> impl Iterator<Item = &'s Insertion> {
        self.noise.iter().filter(move |it| it.path == path)
    }

    fn tree(&self) -> Tree {
        let noisy = |(path, bytes): (&String, &Vec<u8>)| {
            let text = insertions::insert(&String::from_utf8_lossy(bytes), self.in_file(path));
            (path.clone(), text.into_bytes())
        };
        self.input.iter().map(noisy).collect()
    }

    /// The first and the last line that a line of the input has become.
    fn lines(&self, path: &str, line: u32) -> (u32, u32) {
        let breaks = || self.in_file(path).filter(|it| it.text.contains('\n'));
        let above = breaks().filter(|it| it.line < line || (it.line == line && it.is_above));
        let through = breaks().filter(|it| it.line <= line);
        (line + above.count() as u32, line + through.count() as u32)
    }

    /// The case's arguments, aimed at the same code.
    fn arguments(&self) -> Value {
        let mut arguments = self.case.header.args.clone();
        visit(&mut arguments, &mut |object| {
            let file = object["file"].as_str().unwrap_or_default().to_owned();
            for field in ["line", "start_line", "end_line"] {
                if let Some(line) = object[field].as_u64() {
                    let (first, last) = self.lines(&file, line as u32);
                    object[field] = json!(if field == "end_line" { last } else { first });
                }
            }
            let id = SymbolId::parse(object["symbol"].as_str().unwrap_or_default());
            if let Some((path, line)) = id.path.zip(id.line) {
                let line = self.lines(path, line).0;
                let column = id.column.map_or(String::new(), |it| format!(":{it}"));
                object["symbol"] = json!(match id.name {
                    Some(name) => format!("{path}#{name}@{line}{column}"),
                    None => format!("{path}:{line}{column}"),
                });
            }
        });
        arguments
    }

    fn compare(&self, quiet: &Outcome) -> Result<(), String> {
        let call = json!({"tool": self.case.header.tool, "args": self.arguments()});
        let noisy = outcome::in_process(&self.tree(), &serde_json::from_value(call).unwrap());
        let standing =
            |it: &Outcome| format!("{} {}", it.reply["status"], it.reply["completeness"]);
        let why = |it: &Outcome| {
            let unknown = &it.reply["uncertainReferences"][0]["reason"];
            (it.reply["reason"].as_str().or(unknown.as_str()))
                .map_or(String::new(), |it| format!(" ({it})"))
        };
        let (was, is) = (standing(quiet), standing(&noisy));
        require!(was == is, "{was}{} became {is}{}", why(quiet), why(&noisy));

        let original = |place: String| {
            let (path, line) = place.rsplit_once(':').unwrap();
            let line: u32 = line.parse().unwrap();
            let old = (0..=line).find(|&it| self.lines(path, it).1 >= line);
            format!("{path}:{}", old.unwrap())
        };
        let (was, is) = (
            quiet.unknowns(),
            noisy.unknowns().into_iter().map(original).collect(),
        );
        require!(
            was == is,
            "the unknowns {was:?} became {is:?}{}",
            why(&noisy)
        );

        let (was, mut is) = (
            quiet.result.clone().unwrap_or_default(),
            noisy.result.unwrap_or_default(),
        );
        for (path, bytes) in &mut is {
            *bytes = String::from_utf8_lossy(bytes).replace(IN_STRING, "").into();
            let old = was.get(path).and_then(|it| Source::read(path, it));
            if old
                .zip(Source::read(path, bytes))
                .is_some_and(|(old, new)| old.shape == new.shape)
            {
                bytes.clone_from(&was[path]);
            }
        }
        tree::same(&was, &is, "the code changed")
    }
}
