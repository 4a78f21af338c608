//! Hand-overs: the places where a library gets something from which it may read a name.
//!
//! ```python
//! @app.get("/posts")          # hands over `latest`, and through its result `Post.title`
//! def latest() -> Post: ...
//! ```
//!
//! What a library reads comes from its [description](crate::libraries). With none, it is everything.

mod exports;
mod holders;
mod reach;
mod subject;

use recut_model::Span;

use super::Unknown;
use crate::facts::{Call, Decoration, Expr, ExprId, Kind, Name};
use crate::libraries::{Api, Reads};
use crate::{DeclRef, FileId, Program, RefRef, Typing, Value};
use reach::{Access, Walk};
pub(super) use subject::Subject;

/// How many of the repository's own functions a value is followed through.
const MAX_FORWARDING: usize = 2;

#[derive(PartialEq, Eq)]
enum Way {
    Decorator,
    Base,
    Argument,
    Export(Name),
}

struct Handover {
    file: FileId,
    span: Span,
    way: Way,
    taker: String,
    is_described: bool,
}

impl Handover {
    fn to(api: &Api, way: Way, file: FileId, span: Span) -> Self {
        Self {
            file,
            span,
            way,
            taker: api.label().to_owned(),
            is_described: api.is_described,
        }
    }

    /// One library's calls are one cause, as a reader settles them together.
    fn has_cause_of(&self, other: &Self) -> bool {
        let library = |it: &Self| it.taker.split('.').next().map(str::to_owned);
        self.way == other.way
            && match self.way {
                Way::Argument => library(self) == library(other),
                _ => self.taker == other.taker,
            }
    }

    fn unknown(&self, what: &str, others: usize) -> Unknown {
        let taker = &self.taker;
        let (kind, how) = match &self.way {
            Way::Decorator => ("decorator", format!("`{taker}` gets what it is put on")),
            Way::Base => ("base_class", format!("`{taker}` sees its subtypes")),
            Way::Argument => ("escapes", format!("`{taker}` gets this value")),
            Way::Export(name) => (
                "convention",
                format!("{taker} may find `{name}` for itself"),
            ),
        };
        let mut reason = format!("{how}, and may call, store or publish {what}");
        if others > 0 {
            reason += &format!(" (here and at {others} more)");
        }
        if !self.is_described && !matches!(self.way, Way::Export(_)) {
            reason += "; no library description says otherwise";
        }
        Unknown::beside(kind, reason)
    }
}

impl Program<'_> {
    /// The places where a library may come to call the function, or depend on its parameters.
    pub fn library_callers(&self, family: &[DeclRef]) -> Vec<(FileId, Span, Unknown)> {
        let mut subject = Subject::default();
        family
            .iter()
            .for_each(|&it| subject.add_parameters_of(self, it));
        let unknowns = |it: &DeclRef| {
            unknowns(
                self,
                it.file,
                &subject,
                "it with its present parameters",
                &[],
            )
        };
        family.first().map(unknowns).unwrap_or_default()
    }
}

/// One unknown for each cause. `users` are files that use the subject, and `what` names it.
pub(super) fn unknowns(
    program: &Program,
    home: FileId,
    subject: &Subject,
    what: &str,
    users: &[FileId],
) -> Vec<(FileId, Span, Unknown)> {
    if program.language(home).readable().is_empty() {
        return Vec::new();
    }
    let mut search = Search {
        program,
        walk: Walk::new(program, subject, home),
        found: Vec::new(),
    };
    let mut files = holders::files(program, subject, &mut search.walk);
    if !files.is_empty() {
        files.extend(users);
    }
    files.sort_by_key(|&it| (it != home, it));
    files.dedup();
    for file in files {
        search.decorations(file);
        search.bases(file);
        (program.facts(file).calls.iter()).for_each(|call| search.call(file, call));
        let exported = exports::handovers(program, file, subject, &mut search.walk);
        search.found.extend(exported);
    }
    let mut causes: Vec<(Handover, Vec<(FileId, Span)>)> = Vec::new();
    for next in search.found {
        let place = (next.file, next.span);
        match causes
            .iter_mut()
            .find(|(first, _)| first.has_cause_of(&next))
        {
            Some((_, places)) if places.contains(&place) => {}
            Some((_, places)) => places.push(place),
            None => causes.push((next, vec![place])),
        }
    }
    let report = |(first, places): (Handover, Vec<_>)| {
        (
            first.file,
            first.span,
            first.unknown(what, places.len() - 1),
        )
    };
    causes.into_iter().map(report).collect()
}

struct Search<'a> {
    program: &'a Program<'a>,
    walk: Walk<'a>,
    found: Vec<Handover>,
}

impl Search<'_> {
    fn decorations(&mut self, file: FileId) {
        for decoration in &self.program.facts(file).decorations {
            let target = DeclRef::new(file, decoration.target);
            for api in self.decorators(file, decoration) {
                if self.walk.declaration(target, Access::of_declaration(&api)) {
                    let handover = Handover::to(&api, Way::Decorator, file, decoration.span);
                    self.found.push(handover);
                }
            }
        }
    }

    /// The library's decorator, or those that one of the repository's own stands for.
    fn decorators(&self, file: FileId, decoration: &Decoration) -> Vec<Api> {
        let program = self.program;
        if let Some(api) = program.api_of(file, decoration.value) {
            return vec![api];
        }
        let behind = |value: &Value| match value {
            Value::Function { decl, .. } => {
                let params = program.signatures(value, file).into_iter().flatten();
                let first = params.filter_map(|it| it.params.first().copied());
                let own = first.filter(|_| program.sources.in_repository(decl.file));
                own.flat_map(|it| self.forwarded(it, 0)).collect()
            }
            Value::Instance(decl, _) if program.language(file).typing() == Typing::Static => {
                let marks = program.facts(decl.file).decorations_of(decl.id);
                (marks.filter_map(|it| program.api_of(decl.file, it.value))).collect()
            }
            _ => Vec::new(),
        };
        let values = program.eval(file, decoration.value);
        values.values().iter().flat_map(behind).collect()
    }

    fn bases(&mut self, file: FileId) {
        let (program, facts) = (self.program, self.program.facts(file));
        let is_static = program.language(file).typing() == Typing::Static;
        // A dynamic language's interfaces are gone by the time that a library runs.
        let inherits = |kind: Kind| matches!(kind, Kind::Class | Kind::Enum) || is_static;
        let heirs = facts.decl_ids().filter(|&id| !facts[id].bases.is_empty());
        for heir in heirs.filter(|&id| inherits(facts[id].kind)) {
            let heir = DeclRef::new(file, heir);
            for (base, api) in program.library_bases(heir) {
                let written = program.facts(base.file);
                let arguments = match &written[base.id] {
                    Expr::Instance(_, arguments) => &arguments[..],
                    _ => &[],
                };
                let access = Access::of_declaration(&api);
                if self.walk.declaration(heir, access)
                    || arguments
                        .iter()
                        .any(|&it| self.walk.expr(base.file, it, access))
                {
                    let (file, span) = match written.head(base.id) {
                        Some(name) => (base.file, written[name].span),
                        None => (file, program.decl(heir).span),
                    };
                    self.found.push(Handover::to(&api, Way::Base, file, span));
                }
            }
        }
    }

    fn call(&mut self, file: FileId, call: &Call) {
        let program = self.program;
        if call.args.is_empty() && call.type_args.is_empty() {
            return;
        }
        let Some(api) = self.callee(file, call) else {
            return self.own_call(file, call);
        };
        let arguments = call
            .args
            .iter()
            .map(|it| (it.span, it.value, Access::of(&api)));
        // A dynamic language's type arguments are gone too, unless a compiler reads them.
        let is_typed = program.language(file).typing() == Typing::Static || !api.is_described;
        let types = call.type_args.iter().filter(|_| is_typed);
        let types = types.map(|&it| (call.span, it, Access::of(&api).constructing()));
        for (span, value, access) in arguments.chain(types) {
            if self.walk.expr(file, value, access) {
                self.found
                    .push(Handover::to(&api, Way::Argument, file, span));
            }
        }
    }

    /// The prelude's signatures say what their arguments must have, and flows of values follow that.
    fn callee(&self, file: FileId, call: &Call) -> Option<Api> {
        let program = self.program;
        let mut api = program.api_of(file, call.callee)?;
        let values = program.eval(file, call.callee);
        if (values.values().iter()).all(|it| program.signatures(it, file).is_some()) {
            api.reads -= Reads::KEYS | Reads::PROTOCOLS;
        }
        Some(api)
    }

    /// A call of one of the repository's functions that passes its parameter on to a library.
    fn own_call(&mut self, file: FileId, call: &Call) {
        let program = self.program;
        let shallow = Access::reading(Reads::all() - Reads::TYPES);
        for (position, argument) in call.args.iter().enumerate() {
            if !self.walk.expr(file, argument.value, shallow) {
                continue;
            }
            let params = self.parameters(file, call, position).into_iter();
            let apis: Vec<_> = params.flat_map(|it| self.forwarded(it, 0)).collect();
            for api in apis.iter().filter(|it| {
                !program
                    .libraries(program.language(file))
                    .is_standard(&it.path)
            }) {
                if self.walk.expr(file, argument.value, Access::of(api)) {
                    let handover = Handover::to(api, Way::Argument, file, argument.span);
                    self.found.push(handover);
                }
            }
        }
    }

    fn parameters(&self, file: FileId, call: &Call, position: usize) -> Vec<DeclRef> {
        let (program, callee) = (self.program, self.program.eval(file, call.callee));
        let signatures = callee
            .values()
            .iter()
            .flat_map(|it| program.signatures(it, file));
        let params =
            (signatures.flatten()).filter_map(|it| program.parameter_for(&it, call, position));
        params
            .filter(|it| program.sources.in_repository(it.file))
            .collect()
    }

    /// The libraries to which a function passes this parameter of its own.
    fn forwarded(&self, parameter: DeclRef, depth: usize) -> Vec<Api> {
        let (program, file) = (self.program, parameter.file);
        let (facts, name) = (program.facts(file), &program.decl(parameter).name);
        let is_it = |value: ExprId| {
            facts.head(value).is_some_and(|id| {
                facts[id].name == *name
                    && (program.meaning(RefRef::new(file, id)).decls).contains(&parameter)
            })
        };
        let mut apis = Vec::new();
        for call in &facts.calls {
            let Some(position) = call.args.iter().position(|it| is_it(it.value)) else {
                continue;
            };
            match self.callee(file, call) {
                Some(api) => apis.push(api),
                None if depth + 1 < MAX_FORWARDING => {
                    let params = self.parameters(file, call, position).into_iter();
                    apis.extend(params.flat_map(|it| self.forwarded(it, depth + 1)));
                }
                None => {}
            }
        }
        apis
    }
}
