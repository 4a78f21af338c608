//! The ways a user spells a symbol.

/// What a symbol id says. Parsing never fails: text of no other form is a bare name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SymbolId<'a> {
    pub path: Option<&'a str>,
    /// With its owners, as in `Class.member`. Absent in `path:line:column`.
    pub name: Option<&'a str>,
    pub line: Option<u32>,
    /// 1-based, in characters.
    pub column: Option<u32>,
}

/// Splits `text` before a final `separator` and number.
fn trailing_number(text: &str, separator: char) -> Option<(&str, u32)> {
    let (rest, digits) = text.rsplit_once(separator)?;
    Some((rest, digits.parse().ok()?))
}

impl<'a> SymbolId<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        // `#count` and `Clock.#count` are private names, not paths.
        let split = text.split_once('#');
        if let Some((path, rest)) =
            split.filter(|(path, _)| !path.is_empty() && !path.ends_with('.'))
        {
            return Self::named(path, rest);
        }
        let position = trailing_number(text, ':')
            .and_then(|(rest, column)| Some((trailing_number(rest, ':')?, column)));
        match position {
            Some(((path, line), column)) => Self {
                path: Some(path),
                name: None,
                line: Some(line),
                column: Some(column),
            },
            None => Self {
                name: Some(text),
                ..Self::default()
            },
        }
    }

    fn named(path: &'a str, rest: &'a str) -> Self {
        let with_column = trailing_number(rest, ':').filter(|(rest, _)| rest.contains('@'));
        let (rest, column) = with_column.map_or((rest, None), |(rest, n)| (rest, Some(n)));
        let (name, line) = trailing_number(rest, '@').map_or((rest, None), |(a, n)| (a, Some(n)));
        let (path, name) = match path.strip_prefix("symbol:") {
            Some(path) => (
                path,
                name.split_once(':').map_or(name, |(_kind, name)| name),
            ),
            None => (path, name),
        };
        Self {
            path: Some(path),
            name: Some(name),
            line,
            column,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_documented_form_parses() {
        let forms = [
            ("a.ts#f@3", (Some("a.ts"), Some("f"), Some(3), None)),
            ("a.ts#f@3:9", (Some("a.ts"), Some("f"), Some(3), Some(9))),
            ("a.ts#C.f", (Some("a.ts"), Some("C.f"), None, None)),
            ("a.js##n@2", (Some("a.js"), Some("#n"), Some(2), None)),
            ("@s/a.ts:3:9", (Some("@s/a.ts"), None, Some(3), Some(9))),
            ("C.#n", (None, Some("C.#n"), None, None)),
            ("f", (None, Some("f"), None, None)),
            (
                "symbol:a.ts#function:f@3:1",
                (Some("a.ts"), Some("f"), Some(3), Some(1)),
            ),
        ];
        for (text, expected) in forms {
            let id = SymbolId::parse(text);
            assert_eq!((id.path, id.name, id.line, id.column), expected, "{text}");
        }
    }
}
