//! The statements that call the new function.

use super::*;

impl Extract<'_> {
    pub(super) fn call(&self, index: usize, fragment: &Fragment, type_arguments: &str) -> Code {
        let name = |one: &Crossing| fragment.variables[one.position].name.as_str();
        let passed = self.passed().map(|one| {
            code![
                if one.passing == Passing::Pointer {
                    "&"
                } else {
                    ""
                },
                name(one)
            ]
        });
        let literals =
            self.extraction.varying.iter().map(|one| {
                Code::copied(self.at.program, fragment.file, one.values[index].span, &[])
            });
        let receiver = self
            .with(Passing::Receiver)
            .next()
            .map(|one| format!("{}.", name(one)));
        code![
            receiver.unwrap_or_default(),
            self.extraction.name,
            type_arguments,
            "(",
            Code::join(passed.chain(literals), ", "),
            ")"
        ]
    }

    /// Names for the results that report a jump, which hide nothing that the caller still uses.
    pub(super) fn report_names(&self, at: &Parsed, fragment: &Fragment) -> Vec<String> {
        let whole = span(top_of(at.at(fragment.span)));
        let around = [
            Span::new(whole.start, fragment.span.start),
            Span::new(fragment.span.end, whole.end),
        ];
        let is_scoped = self.returned().next().is_none()
            && fragment.completes
            && self.leaving.jumps(&[String::new()]).len() == 1;
        let mut names: Vec<String> = Vec::new();
        for position in 0..self.reports.len() {
            let wanted = match &self.leaving {
                Leaving::Flagged(kinds) if position + 1 == self.reports.len() => {
                    if kinds.len() == 1 { "done" } else { "jump" }
                }
                _ if self.reports[position] == types::basic("error") => "err",
                _ => "result",
            };
            let is_taken = |name: &str| {
                let is_copy =
                    |one: &Fragment| !std::ptr::eq(one, fragment) && whole.covers(one.span);
                names.iter().any(|other| other == name)
                    || (!is_scoped && around.iter().any(|part| has_word(part.of(at.text), name)))
                    || self
                        .returned()
                        .any(|one| fragment.variables[one.position].name == name)
                    || (!is_scoped
                        && self.extraction.fragments.iter().any(is_copy)
                        && !name.ends_with(&format!("{}", self.number_of(fragment))))
            };
            names.push(fresh(wanted, "", is_taken));
        }
        names
    }

    /// Keeps the new variables of copies in one function apart.
    pub(super) fn number_of(&self, fragment: &Fragment) -> usize {
        self.extraction
            .fragments
            .iter()
            .take_while(|one| !std::ptr::eq(*one, fragment))
            .count()
            + 2
    }

    pub(super) fn replacement(
        &self,
        index: usize,
        fragment: &Fragment,
        type_arguments: &str,
    ) -> Result<Code, Refusal> {
        let (at, call) = (
            &require(self.at.program, fragment.file)?,
            self.call(index, fragment, type_arguments),
        );
        if self.leaving == Leaving::Always {
            let is_last = function_of(at, fragment).is_some_and(|own| {
                let last = parts_in(own, "body").into_iter().flat_map(parts).last();
                last.is_some_and(|last| fragment.span.covers(span(last)))
            });
            return Ok(match self.reports.is_empty() {
                true => call.then(if is_last { "" } else { "\nreturn" }),
                false => code!["return ", call],
            });
        }
        let names = self.report_names(at, fragment);
        let jumps = self.leaving.jumps(&names);
        let (mut targets, mut new, mut has_old) = (Vec::new(), Vec::new(), false);
        for one in self.returned() {
            let variable = &fragment.variables[one.position];
            let is_unused = variable.is_declared_here && !variable.is_needed_after;
            targets.push(if is_unused {
                "_"
            } else {
                variable.name.as_str()
            });
            has_old |= !variable.is_declared_here;
            new.extend(
                (variable.is_declared_here && !is_unused)
                    .then_some((variable.name.as_str(), &one.of)),
            );
        }
        if let ([(test, jump)], true) = (&jumps[..], targets.is_empty()) {
            return Ok(self.tested_call(fragment, call, &names, (test, jump)));
        }
        targets.extend(names.iter().map(String::as_str));
        new.extend(names.iter().map(String::as_str).zip(&self.reports));
        let mut lines: Vec<Code> = Vec::new();
        // `:=` would hide a variable of an outer block rather than assign it.
        for (name, of) in new.iter().filter(|_| has_old) {
            lines.push(
                format!(
                    "var {name} {}",
                    self.unhidden_in(at, of.spell(at), fragment.span)?
                )
                .into(),
            );
        }
        let operator = if has_old || new.is_empty() {
            " = "
        } else {
            " := "
        };
        lines.push(if targets.is_empty() {
            call
        } else {
            code![targets.join(", "), operator, call]
        });
        for (position, (test, jump)) in jumps.iter().enumerate() {
            let is_sure = !fragment.completes && position + 1 == jumps.len();
            lines.push(match is_sure {
                true if jumps.len() == 1 => {
                    return Err(self.refuse("these lines always jump, and give values too"));
                }
                true => jump.into(),
                false => code!["if ", test, " {\n\t", jump, "\n}"],
            });
        }
        Ok(Code::join(lines, "\n"))
    }

    /// A call that gives nothing but whether to make its one jump.
    fn tested_call(
        &self,
        fragment: &Fragment,
        call: Code,
        names: &[String],
        (test, jump): (&str, &str),
    ) -> Code {
        match &self.leaving {
            Leaving::Flagged(_) if !fragment.completes && names.len() == 1 => {
                code![call, "\n", jump]
            }
            Leaving::Flagged(_) if names.len() == 1 => {
                code!["if ", call, " {\n\t", jump, "\n}"]
            }
            _ => code![
                "if ",
                names.join(", "),
                " := ",
                call,
                "; ",
                test,
                " {\n\t",
                jump,
                "\n}"
            ],
        }
    }
}
