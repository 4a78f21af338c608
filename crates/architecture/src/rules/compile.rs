//! From rules as written to rules that can be checked: names are looked up, and mistakes refused.

use std::collections::BTreeMap;
use std::rc::Rc;

use recut_model::Refusal;

use super::form::{List, RuleForm, TermForm};
use super::select::{Group, Layers, glob};
use super::*;
use crate::check::spelling::squashed;

pub fn compile(parts: &[Part], rules: &mut Rules) -> Result<(), Refusal> {
    let mut by_file: BTreeMap<&str, Layers> = BTreeMap::new();
    for part in parts {
        let layers = by_file.entry(&part.document.path).or_default();
        for (name, paths) in &part.form.layers {
            let line = part.document.line_of(name, part.start);
            if layers.has(name) || paths.0.is_empty() {
                let mistake = format!("the layer `{name}` needs one list of paths");
                return Err(part.document.error(line, mistake));
            }
            let owner = format!("the layer `{name}`");
            let patterns = paths
                .0
                .iter()
                .map(|path| pattern(part, path, line, &owner, rules));
            (layers.0).push((name.clone(), patterns.collect::<Result<_, _>>()?));
        }
    }
    let by_file = by_file.into_iter().map(|(path, own)| (path, Rc::new(own)));
    let layers = by_file.collect();
    parts.iter().try_for_each(|part| {
        let layers = &layers;
        Compiler {
            part,
            layers,
            rules,
        }
        .run()
    })
}

fn pattern(
    part: &Part,
    written: &str,
    from_line: u32,
    owner: &str,
    rules: &mut Rules,
) -> Result<Pattern, Refusal> {
    let line = part.document.line_of(written, from_line);
    let pattern = Pattern::new(written).map_err(|mistake| part.document.error(line, mistake))?;
    (rules.patterns).push((pattern.clone(), part.document.place(line, owner)));
    Ok(pattern)
}

struct Compiler<'a> {
    part: &'a Part,
    /// By the file that declares them.
    layers: &'a BTreeMap<&'a str, Rc<Layers>>,
    rules: &'a mut Rules,
}

impl Compiler<'_> {
    fn run(mut self) -> Result<(), Refusal> {
        let form = &self.part.form;
        for written in &form.exclude.0 {
            let line = self.line_of(written);
            let pattern = Pattern::new(written).map_err(|mistake| self.error(line, mistake))?;
            self.rules.exclude.push(pattern);
        }
        self.order()?;
        self.budgets();
        form.rules.iter().try_for_each(|rule| self.rule(rule))?;
        form.vocabulary.iter().try_for_each(|term| self.term(term))
    }

    fn line_of(&self, value: &str) -> u32 {
        self.part.document.line_of(value, self.part.start)
    }

    fn error(&self, line: u32, mistake: impl std::fmt::Display) -> Refusal {
        self.part.document.error(line, mistake)
    }

    fn label(&self, id: &str, severity: Severity, line: u32) -> Label {
        Label {
            id: id.to_owned(),
            severity,
            defined_at: self.part.document.place(line, ""),
        }
    }

    fn own_layers(&self) -> &Rc<Layers> {
        &self.layers[self.part.document.path.as_str()]
    }

    /// A layer of this file, a layer of another, or a path.
    fn side(&mut self, names: &List, line: u32, owner: &str) -> Result<Side, Refusal> {
        let mut groups = Vec::new();
        for name in &names.0 {
            let mut all = std::iter::once(self.own_layers()).chain(self.layers.values());
            groups.push(match all.find(|layers| layers.has(name)) {
                Some(layers) => Group::Layer(name.clone(), layers.clone()),
                None if Pattern::is_spelled(name) => {
                    Group::Paths(pattern(self.part, name, line, owner, self.rules)?)
                }
                None => return Err(self.unknown_layer(name, line, owner)),
            });
        }
        Ok(Side(groups))
    }

    fn unknown_layer(&self, name: &str, line: u32, owner: &str) -> Refusal {
        let all = self.layers.values().flat_map(|layers| &layers.0);
        let known: Vec<_> = all.map(|(name, _)| name.as_str()).collect();
        let known = match known.is_empty() {
            true => "none is declared".to_owned(),
            false => format!("there are {}", known.join(", ")),
        };
        let mistake =
            format!("{owner} names `{name}`, which is no layer ({known}); a folder is `{name}/`");
        self.error(self.part.document.line_of(name, line), mistake)
    }

    /// No layer may use one that is listed before it.
    fn order(&mut self) -> Result<(), Refusal> {
        let (names, line) = (&self.part.form.order, self.line_of("order"));
        let groups = self.side(names, line, "`order`")?.0;
        for (index, group) in groups.iter().enumerate().skip(1) {
            let name = group.name();
            if names.0[..index].iter().any(|above| above == name) {
                return Err(self.error(line, format!("`order` lists `{name}` twice")));
            }
            self.rules.rules.push(Rule {
                label: self.label("order", Severity::Error, line),
                action: Action::Forbid,
                from: Side(vec![group.clone()]),
                to: Side(groups[..index].to_vec()),
                packages: Vec::new(),
                classes: Vec::new(),
                transitive: false,
                imports: Imports::Any,
                fix: Some(format!(
                    "Move what it needs down into {name}, or have the upper layer pass it in."
                )),
            });
        }
        Ok(())
    }

    fn budgets(&mut self) {
        let given = &self.part.form.budgets;
        // Weavatrix measures only the files of its components.
        let is_foreign = self.part.document.path == WEAVATRIX;
        let own = self.own_layers();
        let governed = own.0.iter().filter(|_| is_foreign);
        let within =
            Side((governed.map(|(name, _)| Group::Layer(name.clone(), own.clone()))).collect());
        let all = [
            (
                Measure::RuntimeCycles,
                given.runtime_cycles,
                ["runtime_cycles", "runtimeCycles"],
            ),
            (
                Measure::FileLines,
                given.max_file_lines,
                ["max_file_lines", "maxFileLoc"],
            ),
            (
                Measure::FunctionLines,
                given.max_function_lines,
                ["max_function_lines", "maxFunctionLoc"],
            ),
        ];
        for (measure, limit, keys) in all {
            let key = keys[usize::from(is_foreign)];
            let label = self.label(&format!("budget.{key}"), Severity::Error, self.line_of(key));
            self.rules.budgets.extend(limit.map(|limit| Budget {
                label,
                measure,
                limit,
                within: within.clone(),
            }));
        }
    }

    fn rule(&mut self, form: &RuleForm) -> Result<(), Refusal> {
        let (id, start) = (&form.id, self.part.start);
        let line = self.part.document.line_of_entry("id", id, start);
        let owner = format!("the rule `{id}`");
        if let Some(mistake) = mistake_in(form) {
            return Err(self.error(line, format!("{owner} {mistake}")));
        }
        let is_namesake = |other: &&Rule| {
            other.label.id == *id && other.label.defined_at.file == self.part.document.path
        };
        if self.rules.rules.iter().any(|other| is_namesake(&other)) {
            let again = self.part.document.line_of(id, line + 1);
            return Err(self.error(again, format!("two rules have the id `{id}`")));
        }
        let classes = form.classes.0.iter().map(|name| {
            glob(name, false).map_err(|mistake| self.error(self.line_of(name), mistake))
        });
        let rule = Rule {
            classes: classes.collect::<Result<_, _>>()?,
            label: self.label(id, form.severity, line),
            action: form.action,
            from: self.side(&form.from, line, &owner)?,
            to: self.side(&form.to, line, &owner)?,
            packages: form.packages.0.clone(),
            transitive: form.transitive,
            imports: form.imports,
            fix: form.fix.clone(),
        };
        self.rules.rules.push(rule);
        Ok(())
    }

    fn term(&mut self, form: &TermForm) -> Result<(), Refusal> {
        let term = form.term.trim();
        let line = self
            .part
            .document
            .line_of_entry("term", term, self.part.start);
        // No identifier holds a comma, so one that is inside an alias separates two.
        let aliases = form
            .aliases
            .0
            .iter()
            .flat_map(|alias| alias.split([',', ';']));
        let aliases = aliases.map(|alias| alias.trim().to_owned());
        let aliases: Vec<_> = aliases
            .filter(|alias| !squashed(alias).is_empty())
            .collect();
        if squashed(term).is_empty() {
            return Err(self.error(line, "a term needs a letter or a digit"));
        }
        let owner = format!("the term `{term}`");
        let within = self.side(&form.paths, line, &owner)?;
        let is_shared = |alias: &&String| {
            let mut others = self.rules.terms.iter().filter(|other| {
                squashed(&other.term) != squashed(term) && other.within.names() == within.names()
            });
            others.any(|other| {
                other
                    .aliases
                    .iter()
                    .any(|own| squashed(own) == squashed(alias))
            })
        };
        if let Some(alias) = aliases.iter().find(is_shared) {
            let mistake = format!("`{alias}` is an alias of two terms, so it has no one rename");
            return Err(self.error(self.part.document.line_of(alias, line), mistake));
        }
        self.rules.terms.push(Term {
            label: self.label(&format!("vocabulary.{term}"), Severity::Error, line),
            term: term.to_owned(),
            definition: form.definition.clone(),
            aliases,
            within,
        });
        Ok(())
    }
}

/// A field that would be passed over, or a rule that could never be broken.
fn mistake_in(rule: &RuleForm) -> Option<&'static str> {
    let has = |list: &List| !list.0.is_empty();
    let (forbids, constructs) = (
        rule.action == Action::Forbid,
        rule.action == Action::MayNotConstruct,
    );
    let is_unresolved = rule.imports == Imports::Unresolved;
    let has_target = has(&rule.to) || has(&rule.packages) || has(&rule.classes) || is_unresolved;
    Some(match rule.action {
        _ if rule.id.trim().is_empty() => "needs an `id`",
        _ if !has(&rule.from) => "needs a layer or a path in `from`",
        _ if has(&rule.packages) && (!forbids || rule.transitive) => {
            "has `packages`, which only a `forbid` that isn't transitive takes"
        }
        _ if is_unresolved && (!forbids || rule.transitive || has(&rule.to)) => {
            "is about unresolved imports, so it must be a plain `forbid` with no `to`"
        }
        _ if has(&rule.classes) && !constructs => {
            "has `classes`, which only `may_not_construct` takes"
        }
        Action::AllowOnly | Action::MayNotConstruct if rule.transitive => "can't be transitive",
        Action::MayNotConstruct if rule.imports != Imports::Any => "takes no `imports`",
        Action::Forbid if !has_target => "needs `to` or `packages`",
        Action::Require if !has_target => "needs `to`",
        Action::MayNotConstruct if !has_target => "needs `to` or `classes`",
        _ => return None,
    })
}
