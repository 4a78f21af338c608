//! Which variables and type parameters cross into the new function, and how.

use super::*;

impl Extract<'_> {
    pub(super) fn find_crossings(&self) -> Result<Vec<Crossing>, Refusal> {
        let (at, program) = (self.at, self.at.program);
        let mut all = Vec::new();
        for (position, variable) in self.first.variables.iter().enumerate() {
            let is_inside = variable.is_declared_here && !variable.is_output;
            if is_inside || !at.is_local(variable.decl) {
                continue;
            }
            let is_it =
                |other: &&Variable| other.name == variable.name && other.decl != variable.decl;
            let is_outermost = |other: &Variable| {
                let list = enclosing(at.at(program.decl(other.decl).span), &["statement_list"]);
                list.is_some_and(|list| span(list).covers(self.first.statements[0].span))
                    && !at
                        .at(program.decl(other.decl).extent)
                        .parent()
                        .is_some_and(|one| {
                            one.kind().ends_with("_statement") || one.kind() == "for_clause"
                        })
            };
            let is_carried = self
                .first
                .exits
                .iter()
                .any(|exit| exit.carries.contains(&position));
            if self
                .first
                .variables
                .iter()
                .filter(is_it)
                .any(|other| is_carried || (!variable.is_declared_here && is_outermost(other)))
            {
                return Err(self.refuse(format!(
                    "these lines use two variables named `{}`",
                    variable.name
                )));
            }
            let used_at = variable
                .uses
                .first()
                .map_or(program.decl(variable.decl).span, |(at, _)| *at);
            let of = variable_type(at, variable.decl, used_at)?;
            let passing = self.passing(position, variable, &of);
            let is_returned =
                variable.is_output && !matches!(passing, Passing::Pointer | Passing::Receiver);
            if is_returned && self.leaving == Leaving::Always {
                return Err(self.refuse("the lines after these can't be reached"));
            }
            all.push(Crossing {
                position,
                passing,
                is_returned,
                of,
            });
        }
        Ok(all)
    }

    pub(super) fn passing(&self, position: usize, variable: &Variable, of: &Ty) -> Passing {
        let (at, program) = (self.at, self.at.program);
        let is_changed = variable.uses.iter().any(|(_, access)| access.changes());
        let is_among = |fragment: &Fragment, list| {
            require(program, fragment.file).is_ok_and(|at| {
                let function = match list {
                    "receiver" => Some(top_of(at.at(fragment.span))),
                    _ => function_of(&at, fragment)
                        .filter(|own| contains(*own, &["defer_statement"])),
                };
                let names = function.map_or(Vec::new(), |one| names_in(one, list));
                names
                    .iter()
                    .any(|&name| at.decl(name) == Some(fragment.variables[position].decl))
            })
        };
        let mut all = self.extraction.fragments.iter();
        // After a panic, a deferred call may have the function return its results as they stand.
        let survives_panic = all.clone().any(|one| is_among(one, "result"));
        // A new method mustn't clash with another, or make its type fit an interface.
        let name = self.extraction.name;
        let is_receiver = all.all(|one| {
            is_among(one, "receiver") && packages::same_package(program, one.file, at.file)
        }) && !is_exported(name)
            && program.declarations_of(&Go, name).is_empty();
        if variable.is_declared_here {
            Passing::Own
        } else if variable.must_share.is_some()
            || (is_changed && survives_panic)
            || (variable.has(Access::Mutate) && variable.is_output && !of.refers(program))
        {
            Passing::Pointer
        } else if is_receiver && !is_changed {
            Passing::Receiver
        } else if variable.is_output
            && !variable.is_input
            && !is_hidden(at, self.first.span, &of.spell(at).unwrap_or_default())
        {
            Passing::Fresh
        } else {
            Passing::Value
        }
    }

    /// The type parameters of the new function, and the arguments for them.
    pub(super) fn generics(&self) -> Result<(String, String), Refusal> {
        let (at, program) = (self.at, self.at.program);
        let mut types = self
            .crossings
            .iter()
            .map(|one| &one.of)
            .chain(&self.reports);
        let mut mentions = at.mentions(self.first.span).into_iter();
        let is_generic = types.any(|one| one.is_generic(program))
            || mentions.any(|(_, decl)| program.decl(decl).kind == Kind::TypeParameter);
        let is_one_function = self
            .extraction
            .fragments
            .iter()
            .all(|one| one.file == at.file && span(self.top).covers(one.span));
        match field(self.top, "type_parameters") {
            _ if !is_generic || self.with(Passing::Receiver).next().is_some() => {
                Ok(Default::default())
            }
            Some(list) if is_one_function => {
                let names = parts(list)
                    .into_iter()
                    .flat_map(|one| field_children(one, "name"));
                let names: Vec<_> = names
                    .filter(Syntax::is_named)
                    .map(|name| at.source(name))
                    .collect();
                Ok((
                    at.source(list).to_owned(),
                    format!("[{}]", names.join(", ")),
                ))
            }
            _ => {
                Err(self
                    .refuse("these lines need type parameters that a new function can't be given"))
            }
        }
    }
}
