//! The types that inputs can be made up for, read from how a parameter is written.

use super::subject::Tongue;
use crate::pattern;

const MAX_DEPTH: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Integer {
        min: i64,
        max: i64,
    },
    Float,
    Bool,
    Text,
    Char,
    Bytes,
    List(Box<Type>),
    /// With texts for keys.
    Map(Box<Type>),
    Union(Vec<Type>),
    /// `None`, `null`.
    Null,
    /// One text, as in `"asc" | "desc"`.
    Exactly(String),
    /// Not declared, or anything at all.
    Any,
}

pub const INTEGER: Type = Type::Integer {
    min: i32::MIN as i64,
    max: i32::MAX as i64,
};

impl Type {
    /// The list of arguments that a rest parameter of this written type takes.
    pub fn gathered(self, tongue: Tongue) -> Self {
        match self {
            list @ Self::List(_) if tongue == Tongue::JavaScript => list,
            each => Self::List(Box::new(each)),
        }
    }
}

/// Splits `text` at each `separator` that is outside brackets and quotes, up to a closing bracket.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0, None);
    let mut end = text.len();
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_lifetime = before.ends_with(['&', '<']) || before.ends_with("+ ");
        match (quote, character) {
            (Some(open), _) if open == character && !before.ends_with('\\') => quote = None,
            (Some(_), _) => {}
            (None, '\'') if is_lifetime => {}
            (None, '"' | '\'' | '`') => quote = Some(character),
            (None, '>') if before.ends_with(['=', '-']) => {}
            (None, '=') if after.starts_with('>') => {}
            (None, '(' | '[' | '{' | '<') => depth += 1,
            (None, ')' | ']' | '}' | '>') if depth > 0 => depth -= 1,
            (None, ')') => {
                end = at;
                break;
            }
            (None, _) if character == separator && depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..end].trim());
    parts
}

/// The type and the default of the parameter whose name `after` follows.
pub fn annotation(tongue: Tongue, after: &str) -> (String, Option<String>) {
    if tongue == Tongue::JavaScript && after.trim_start().starts_with("=>") {
        return (String::new(), None);
    }
    let parts = split(after, ',');
    if tongue == Tongue::Go {
        // In `a, b int` the type follows a later name.
        let later = parts[1..]
            .iter()
            .find_map(|it| it.split_once(' ').map(|it| it.1));
        let own = Some(parts[0]).filter(|it| !it.is_empty());
        return (own.or(later).unwrap_or_default().trim().to_owned(), None);
    }
    let halves = split(parts[0], '=');
    let written = halves[0].trim_start_matches(['?', ':', ' ']);
    (written.to_owned(), halves.get(1).map(|it| (*it).to_owned()))
}

pub fn parse(
    tongue: Tongue,
    written: &str,
    default: Option<&str>,
    alias: &dyn Fn(&str) -> Option<String>,
) -> Option<Type> {
    if !written.is_empty() {
        return Reader { tongue, alias }.read(written.trim_start_matches("..."), 0);
    }
    let example = default.and_then(|it| super::inputs::Value::read(tongue, it));
    matches!(tongue, Tongue::Python | Tongue::JavaScript)
        .then(|| example.map_or(Type::Any, |it| it.kind()))
}

struct Reader<'a> {
    tongue: Tongue,
    alias: &'a dyn Fn(&str) -> Option<String>,
}

impl Reader<'_> {
    fn read(&self, text: &str, depth: usize) -> Option<Type> {
        let text = text.trim();
        let inner = |text: &str| {
            (depth < MAX_DEPTH)
                .then(|| self.read(text, depth + 1))
                .flatten()
        };
        let list = |text: &str| match inner(text)? {
            Type::Integer { min: 0, max: 255 } => Some(Type::Bytes),
            each => Some(Type::List(Box::new(each))),
        };
        let union = |parts: &[&str]| {
            let known: Vec<_> = parts.iter().filter_map(|it| inner(it)).collect();
            (!known.is_empty()).then_some(Type::Union(known))
        };
        if let parts @ [_, _, ..] = &split(text, '|')[..] {
            return union(parts);
        }
        if let Some(found) = pattern!(r#"^["'](.*)["']$"#).captures(text) {
            return match self.tongue {
                Tongue::Python => inner(&found[1]),
                _ => Some(Type::Exactly(found[1].to_owned())),
            };
        }
        // Values are written from a Rust type's text, so only this one form of borrowing is known.
        if let Some(borrowed) = pattern!(r"^&\s*(?:'\w+\s+)?(.*)$").captures(text) {
            return inner(&borrowed[1]);
        }
        let wrapped = pattern!(r"^(?:\[\](.+)|(?:readonly )?(.+)\[\]|\[([^;,]+)\])$");
        if let Some(found) = wrapped.captures(text) {
            let is_tuple = self.tongue == Tongue::JavaScript && found.get(3).is_some();
            return list(found.extract::<1>().1[0]).filter(|_| !is_tuple);
        }
        if let Some(value) = text.strip_prefix("map[string]") {
            return Some(Type::Map(Box::new(inner(value)?)));
        }
        if let Some(found) = pattern!(r"(?s)^(?:\w+\.)*(\w+)[\[<](.*)[\]>]$").captures(text) {
            let arguments = split(&found[2], ',');
            return match (&found[1], &arguments[..]) {
                ("list" | "List" | "Sequence" | "Iterable" | "Collection" | "Vec", [each])
                | ("Array" | "ReadonlyArray" | "ArrayLike", [each]) => list(each),
                ("dict" | "Dict" | "Mapping" | "Record", ["str" | "string", value]) => {
                    Some(Type::Map(Box::new(inner(value)?)))
                }
                ("Optional" | "Option", [some]) => {
                    Some(Type::Union(vec![inner(some)?, Type::Null]))
                }
                ("Union", parts) => union(parts),
                ("Literal", parts) => {
                    let texts = parts
                        .iter()
                        .map(|it| it.strip_prefix(['"', '\''])?.strip_suffix(['"', '\'']));
                    let texts = texts.map(|it| Some(Type::Exactly(it?.to_owned())));
                    texts.collect::<Option<_>>().map(Type::Union)
                }
                _ => None,
            };
        }
        let is_name = text.chars().all(|it| it.is_alphanumeric() || it == '_');
        let aliased = || {
            inner(&(self.alias)(text)?).filter(|it| self.tongue != Tongue::Rust || it.is_scalar())
        };
        self.named(text).or_else(|| is_name.then(aliased).flatten())
    }

    fn named(&self, name: &str) -> Option<Type> {
        let within = |min, max| Type::Integer { min, max };
        let is_dynamic = matches!(self.tongue, Tongue::Python | Tongue::JavaScript);
        Some(
            match name
                .rsplit('.')
                .next()
                .filter(|_| is_dynamic)
                .unwrap_or(name)
            {
                "u8" | "uint8" | "byte" => within(0, 255),
                "i8" | "int8" => within(-128, 127),
                "u16" | "uint16" => within(0, 65535),
                "i16" | "int16" => within(-32768, 32767),
                "u32" | "u64" | "u128" | "usize" | "uint" | "uint32" | "uint64" => {
                    within(0, i32::MAX.into())
                }
                "i32" | "i64" | "i128" | "isize" | "int" | "int32" | "int64" => INTEGER,
                "f32" | "f64" | "float" | "float32" | "float64" => Type::Float,
                "number" => Type::Union(vec![INTEGER, Type::Float]),
                "bool" | "boolean" => Type::Bool,
                "str" | "string" | "String" => Type::Text,
                "char" | "rune" => Type::Char,
                "bytes" => Type::Bytes,
                "list" => Type::List(Box::new(Type::Any)),
                "None" | "null" => Type::Null,
                "any" | "Any" | "unknown" | "interface{}" if self.tongue != Tongue::Rust => {
                    Type::Any
                }
                "object" if self.tongue == Tongue::Python => Type::Any,
                generic if is_dynamic && pattern!(r"^_?[A-Z]$").is_match(generic) => Type::Any,
                _ => return None,
            },
        )
    }
}

impl Type {
    pub fn is_scalar(&self) -> bool {
        matches!(
            self,
            Self::Integer { .. } | Self::Float | Self::Bool | Self::Char
        )
    }
}
