//! The new function's receiver, parameters and result.

use super::*;
use recut_index::syntax::Extraction;
use tree_sitter::Node;

impl<'a> Extract<'a> {
    /// The type of the variables, or of the block's value, that the lines give to what follows.
    fn outcome(&self) -> Result<String, Refusal> {
        let (at, program) = (self.at, self.at.program);
        let mut types: Vec<_> = self
            .outputs()
            .map(|one| variable_type(at, one.decl))
            .collect::<Result<_, _>>()?;
        if let Some(last) = self.leaving.tail.filter(|_| !self.leaving.is_final) {
            let is_coerced = ancestors(last)
                .take_while(|one| *one != self.function)
                .any(|one| one.kind() == "let_declaration" && field(one, "type").is_some());
            types = vec![
                Some(typing::of(at, last))
                    .filter(|own| !is_coerced || own.is(SCALARS))
                    .unwrap_or(Ty::Unknown),
            ];
        }
        let spelled: Vec<_> = types
            .iter()
            .map(|one| self.spell(one))
            .collect::<Result<_, _>>()?;
        if types.iter().any(|one| one.borrows(program, false))
            || (self.leaving.is_final && !types.is_empty())
        {
            return Err(self.refuse("a value that these lines give borrows from something, and its lifetime isn't known"));
        }
        let lends = self.inputs.iter().any(|one| one.of.borrows(program, true));
        let returned = self.leaving.returned().filter(|own| {
            own.borrows(program, false)
                && !own.any(&|one| {
                    matches!(one, Ty::Unknown)
                        && !self.result_text().contains(['&', '\''])
                        && !has_word(self.result_text(), "impl")
                })
        });
        let from_receiver = self
            .receiver
            .as_ref()
            .is_some_and(|one| one.passing == Passing::Value)
            && !self.inputs.iter().any(|one| one.of.borrows(program, false));
        if returned.is_some_and(|own| {
            !self.leaving.is_final
                || has_word(self.result_text(), "impl")
                || lends
                || (!from_receiver && own.borrows(program, true))
        }) && !self.result_text().ends_with("fmt::Result")
        {
            return Err(self.refuse(
                "the function's result may borrow, and the new one's lifetimes aren't known",
            ));
        }
        let stores = self.inputs.iter().chain(&self.receiver).any(|one| {
            (one.is_mutated || one.of.any(&|part| part.is("Cell RefCell")))
                && one.of.referent().borrows(program, false)
                && !one.of.referent().borrows(program, true)
        });
        if stores && lends {
            return Err(self.refuse(
                "a borrow that these lines are given may have to outlive the new function",
            ));
        }
        Ok(tuple(&spelled))
    }

    pub(super) fn result_text(&self) -> &'a str {
        self.at.source_in(self.function, "return_type")
    }

    pub(super) fn receiver_text(&self) -> Result<Option<String>, Refusal> {
        let Some(input) = &self.receiver else {
            return Ok(None);
        };
        let declared = parts_in(self.function, "parameters")
            .into_iter()
            .find(|one| one.kind() == "self_parameter");
        let declared = declared
            .map(|one| self.at.source(one))
            .ok_or_else(|| self.refuse("`self` has a type of its own here"))?;
        let keeps = input.is_mutated
            || self.leaving.returned().is_some_and(|own| {
                own.borrows(self.at.program, false) && !self.result_text().ends_with("fmt::Result")
            });
        Ok(Some(match input.passing {
            Passing::Value if declared.starts_with('&') && !keeps => declared.replace("mut ", ""),
            Passing::Value if declared.starts_with('&') || input.is_mutated => declared.to_owned(),
            Passing::Value => "self".to_owned(),
            Passing::Shared => "&self".to_owned(),
            Passing::Exclusive => "&mut self".to_owned(),
        }))
    }

    pub(super) fn signature(
        &self,
        extraction: &Extraction,
        index: usize,
    ) -> Result<Signature, Refusal> {
        let (at, outcome) = (self.at, self.outcome()?);
        let (params, mut types) = self.parameters(extraction, index)?;
        let result = Some(self.leaving.type_text(&outcome))
            .filter(|text| text != "()")
            .map(|text| format!(" -> {text}"))
            .unwrap_or_default();
        let mentioned = format!(
            "{} {result} {}",
            types.join(" "),
            self.fragment.span.of(at.text)
        );
        let names_of = |item: Node| {
            parts_in(item, "type_parameters")
                .into_iter()
                .map(|one| at.source(field(one, "name").unwrap_or(one)))
                .collect::<Vec<_>>()
        };
        let is_mentioned = |name: &&str| has_word(&mentioned, name.trim_start_matches('\''));
        let bounds = parts(self.function)
            .into_iter()
            .find(|one| one.kind() == "where_clause");
        let own = names_of(self.function);
        let is_generic =
            own.iter().any(is_mentioned) || (bounds.is_some() && self.holder.is_some());
        let generics = if is_generic {
            at.source_in(self.function, "type_parameters")
        } else {
            ""
        };
        let bounds = bounds
            .filter(|_| is_generic)
            .map(|one| {
                format!(
                    " {}",
                    at.source(one)
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ")
                        .trim_end_matches(',')
                )
            })
            .unwrap_or_default();
        let arguments: Vec<_> = own
            .into_iter()
            .filter(|name| is_generic && !name.starts_with('\''))
            .collect();
        let is_inferred = arguments
            .iter()
            .all(|name| types.iter().any(|text| has_word(text, name)));
        let in_signature = format!("{mentioned} {generics} {bounds}");
        let is_member = self.receiver.is_some()
            || self.holder.is_some_and(|holder| {
                has_word(&in_signature, "Self")
                    || names_of(holder)
                        .iter()
                        .any(|name| has_word(&in_signature, name.trim_start_matches('\'')))
            });
        let text = format!(
            "{}{generics}({}){result}{bounds}",
            extraction.name,
            params.join(", ")
        );
        self.require_no_local_import(&text)?;
        types.extend([result, generics.to_owned(), bounds]);
        let turbofish = if is_inferred {
            String::new()
        } else {
            format!("::<{}>", arguments.join(", "))
        };
        Ok(Signature {
            text,
            types,
            turbofish,
            is_member,
        })
    }

    /// The parameters as they are written, and their types.
    fn parameters(
        &self,
        extraction: &Extraction,
        index: usize,
    ) -> Result<(Vec<String>, Vec<String>), Refusal> {
        let mut types: Vec<_> = self.receiver_text()?.into_iter().collect();
        let mut params = types.clone();
        for input in &self.inputs {
            let is_changed = input.passing == Passing::Value
                && input.is_mutated
                && !matches!(input.of, Ty::Ref(..));
            types.push(self.spell(&input.of)?);
            params.push(format!(
                "{}{}: {}",
                if is_changed { "mut " } else { "" },
                self.fragment.variables[input.position].name,
                self.spell(&input.of)?
            ));
        }
        for one in &extraction.varying {
            let others = one.places.iter().filter(|_| index == 0);
            let each: Vec<_> = [&one.values[index].span]
                .into_iter()
                .chain(others)
                .map(|&place| self.literal_type(place))
                .collect();
            let of = self.spell(if each.iter().all(|other| other.equals(&each[0])) {
                &each[0]
            } else {
                &Ty::Unknown
            })?;
            params.push(format!("{}: {of}", one.name));
            types.push(of);
        }
        Ok((params, types))
    }

    fn require_no_local_import(&self, signature: &str) -> Result<(), Refusal> {
        let at = self.at;
        let is_imported = |import: Node| {
            let mut names = descendants(import).filter(|one| {
                one.kind() == "identifier" && !at.text[one.end_byte()..].starts_with("::")
            });
            names.any(|name| has_word(signature, at.source(name)))
                || (at.source(import).contains('*')
                    && at
                        .source(import)
                        .rsplit("::")
                        .nth(1)
                        .is_none_or(|source| !source.starts_with(char::is_uppercase)))
        };
        if self.imports().into_iter().any(is_imported) {
            return Err(self.refuse(
                "the new function's signature may need an import that is local to this one",
            ));
        }
        Ok(())
    }

    pub(super) fn literal_type(&self, place: Span) -> Ty {
        let node = self.at.at(place);
        let is_literal = |one: Node| one.kind().ends_with("_literal");
        match typing::of(self.at, node) {
            Ty::Number(fallback) if crate::rust::backend::modes::is_formatted(self.at, node) => {
                crate::rust::backend::types::standard(fallback, Vec::new())
            }
            Ty::Number(_)
                if node.parent().is_some_and(|outer| {
                    outer.kind() == "binary_expression" && parts(outer).into_iter().all(is_literal)
                }) =>
            {
                Ty::Unknown
            }
            Ty::Number(_) => inference::evidence(self.at, node)
                .filter(|own| own.is(SCALARS))
                .unwrap_or(Ty::Unknown),
            // A reference to a literal lives for ever, and one to a parameter doesn't.
            _ if node
                .parent()
                .is_some_and(|outer| outer.kind() == "reference_expression") =>
            {
                Ty::Unknown
            }
            Ty::Ref(_, _, to)
                if crate::rust::backend::modes::is_formatted(self.at, node)
                    && !self.result_text().contains('&')
                    && enclosing(node, &["call_expression"]).is_some_and(|call| {
                        crate::rust::backend::view::macro_name(self.at, call).is_some()
                    }) =>
            {
                crate::rust::backend::types::shared(*to)
            }
            other => other,
        }
    }
}
