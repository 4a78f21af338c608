//! Finds the arguments of serialisers, of printers that show names, and of `reflect`.

use super::*;

/// The verb that prints each argument of a format, with `+` and `#` standing for `%+v` and `%#v`.
fn verbs(format: &str) -> Vec<char> {
    let mut all = Vec::new();
    for directive in format.replace("%%", "").split('%').skip(1) {
        let end = directive.find(char::is_alphabetic).unwrap_or(0);
        let (flags, verb) = (&directive[..end], directive[end..].chars().next());
        all.extend(flags.matches('*').map(|_| 'd'));
        let explicit = flags
            .split(['[', ']'])
            .nth(1)
            .and_then(|n| n.parse::<usize>().ok());
        let verb = match verb {
            Some('v') => flags
                .chars()
                .find(|flag| "+#".contains(*flag))
                .unwrap_or('v'),
            other => other.unwrap_or('v'),
        };
        match explicit.and_then(|n| all.get_mut(n.checked_sub(1)?)) {
            Some(earlier) if "+#T".contains(verb) => *earlier = verb,
            Some(_) => {}
            None => all.push(verb),
        }
    }
    all
}

pub(super) fn sink_of(callee: &str) -> Option<Sink> {
    let (package, function) = (package_of(callee), last_word(callee));
    let converts = ["Marshal", "Unmarshal", "Encode", "Decode"]
        .iter()
        .any(|verb| function.starts_with(verb));
    let format = keys::FORMATS.into_iter().find(|format| {
        (converts && package.contains(format)) || function.ends_with(&format.to_uppercase())
    });
    match (package, function) {
        ("reflect", "TypeOf" | "ValueOf" | "TypeFor") => Some(Sink::Reflection),
        ("encoding/gob", "Register") => Some(Sink::RemoteCall),
        ("net/rpc", _) => Some(Sink::RemoteCall),
        ("log/slog", _) => Some(Sink::Verb('+')),
        _ => format.map(Sink::Format),
    }
}

impl Exposure<'_> {
    pub(super) fn files_with_sinks(&self, is_public: bool) -> Vec<FileId> {
        let words: &[&str] = match self.subject {
            Reflected::Field if is_public => &[
                "%+",
                "%#",
                "\"reflect\"",
                "slog",
                "net/rpc",
                "arshal",
                "ncode",
                "ecode",
                "JSON",
                "YAML",
                "XML",
            ],
            Reflected::Field => &["%+", "%#", "\"reflect\""],
            Reflected::Method => &["\"reflect\"", "net/rpc"],
            Reflected::Type => &[
                "%T",
                "]T",
                "%#",
                "\"reflect\"",
                "net/rpc",
                "encoding/xml",
                "encoding/gob",
            ],
        };
        let sources = self.program.sources;
        let mut files = sources.containing(Some(&Go), words);
        files.retain(|&file| !packages::is_vendored(sources.path(file)));
        sources.preload(&files);
        files
    }

    pub(super) fn sinks(&self, file: FileId, call: &Call) -> Vec<(Sink, Span, Type)> {
        let (program, facts) = (self.program, self.program.facts(file));
        let callee = program.eval(file, call.callee);
        let callee = match callee.values() {
            [Value::Outside(outside)] => outside.name.as_str(),
            _ => "",
        };
        let value = |expr| program.eval(file, expr);
        if let Some(sink) = sink_of(callee) {
            if let Expr::Custom(op::INDEX, operands) = &facts[call.callee] {
                let of = |&arg| (sink, call.span, program.instantiate(&value(arg), &[]));
                return operands[1..].iter().map(of).collect();
            }
            // A decoder's first argument is its input.
            let input =
                usize::from(last_word(callee).starts_with("Unmarshal") && call.args.len() > 1);
            let args = call.args[input..].iter();
            return args.map(|arg| (sink, arg.span, value(arg.value))).collect();
        }
        let text = &program.file(file).text;
        let is_format = |arg: &recut_index::facts::Argument| {
            let written = arg.span.of(text);
            written.starts_with(['"', '`']) && written.contains('%')
        };
        let Some(at) = call.args.iter().position(is_format) else {
            return Vec::new();
        };
        // What a failing test says isn't behaviour.
        if package_of(callee) == "testing" {
            return Vec::new();
        }
        let printed = verbs(call.args[at].span.of(text))
            .into_iter()
            .zip(&call.args[at + 1..]);
        printed
            .filter(|(verb, _)| "+#T".contains(*verb))
            .map(|(verb, arg)| (Sink::Verb(verb), arg.span, value(arg.value)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::verbs;

    #[test]
    fn each_argument_gets_its_verb() {
        assert_eq!(verbs("%d%% %+v %*s %#v"), ['d', '+', 'd', 's', '#']);
        assert_eq!(verbs("%v is a %[1]T"), ['T']);
    }
}
