//! Goes through a file's decorators, bases and calls for those that hand the subject to a library.

use super::holders::Mentions;
use super::reach::{Access, Walk};
use super::{Handover, Subject, Way};
use crate::facts::{Call, Decoration, Expr, ExprId, Kind, RefKind};
use crate::libraries::{Api, GLOBAL, Reads};
use crate::{DeclRef, FileId, Program, RefRef, Typing, Value};

/// How many of the repository's own functions a value is followed through.
const MAX_FORWARDING: usize = 2;

pub struct Search<'a> {
    pub program: &'a Program<'a>,
    pub subject: &'a Subject,
    pub walk: Walk<'a>,
    pub found: Vec<Handover>,
}

impl Search<'_> {
    pub fn file(&mut self, file: FileId, mentions: &Mentions) {
        self.decorations(file);
        self.bases(file);
        let anything = Access::reading(Reads::all()).constructing();
        for call in &self.program.facts(file).calls {
            // Most calls are given nothing of interest, which is quicker to see than whose they are.
            let mut given = call.args.iter().filter(|it| mentions.are_in(it.span));
            let has_types = !call.type_args.is_empty() && mentions.are_in(call.span);
            if has_types || given.any(|it| self.walk.expr(file, it.value, anything)) {
                self.call(file, call);
            }
        }
    }

    /// Whether handing the declaration over could matter. Finding the library loads other files.
    fn may_expose(&self, decl: DeclRef) -> bool {
        let subject = self.subject;
        let is_type = |it: &DeclRef| self.program.decl(*it).kind.is_type();
        let is_static = self.program.language(decl.file).typing() == Typing::Static;
        subject.is_data()
            || subject.named.contains(&decl)
            || subject.functions.contains(&decl)
            || (is_type(&decl)
                && (!subject.members.is_empty()
                    || (is_static && subject.named.iter().any(is_type))))
    }

    fn decorations(&mut self, file: FileId) {
        for decoration in &self.program.facts(file).decorations {
            let target = DeclRef::new(file, decoration.target);
            if !self.may_expose(target) {
                continue;
            }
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
            Value::Instance(decl, _) | Value::Type(decl)
                if program.language(file).typing() == Typing::Static =>
            {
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
            if !self.may_expose(heir) {
                continue;
            }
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
        let Some(api) = self.callee(file, call) else {
            self.untraced_call(file, call);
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
        // An extension method, as in `post.Adapt<View>()`, gets its receiver too.
        let facts = program.facts(file);
        let receiver = match facts.head(call.callee).map(|it| facts[it].kind) {
            Some(RefKind::Member(of)) if !call.type_args.is_empty() && is_typed => {
                Some((call.span, of, Access::of(&api)))
            }
            _ => None,
        };
        for (span, value, access) in arguments.chain(types).chain(receiver) {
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

    /// In an application, a method of an untyped value is a library's if nothing else declares it:
    /// `def register(app): app.add_url_rule("/", view_func=index)`.
    fn untraced_call(&mut self, file: FileId, call: &Call) {
        let (program, facts) = (self.program, self.program.facts(file));
        let (language, Some(method)) = (program.language(file), facts.head(call.callee)) else {
            return;
        };
        let (name, RefKind::Member(receiver)) = (&facts[method].name, facts[method].kind) else {
            return;
        };
        if program.eval(file, receiver).values() != [Value::Unknown]
            || program.sources.languages().is_test_path(program.path(file))
            || language.framework_for(program, file, None).is_none()
        {
            return;
        }
        let api = program
            .libraries(language)
            .api(&format!("{GLOBAL}….{name}"));
        let mut arguments = call.args.iter();
        let Some(given) = arguments.find(|it| self.walk.expr(file, it.value, Access::of(&api)))
        else {
            return;
        };
        let is_method = |it: &DeclRef| !program.owner_types(*it).is_empty();
        let is_standard = || {
            !program
                .facts(program.sources.prelude(language))
                .named(name)
                .is_empty()
        };
        if !is_standard()
            && !program
                .declarations_of(language, name)
                .iter()
                .any(is_method)
        {
            self.found
                .push(Handover::to(&api, Way::Argument, file, given.span));
        }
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
            let libraries = program.libraries(program.language(file));
            for api in apis.iter().filter(|it| !libraries.is_standard(&it.path)) {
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
