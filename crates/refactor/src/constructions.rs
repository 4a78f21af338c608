//! Where a constructor is called: under its class's name, a subclass's, or by `super`.

use recut_index::facts::{CallId, Expr, implicit};
use recut_index::{Class, DeclRef, FileId, Hit, Program, Query, Unknown, Value};

/// Calls that take a class only to compare it.
const TYPE_TESTS: [&str; 4] = ["isinstance", "issubclass", "raises", "super"];

pub struct Constructions {
    /// The constructor's declarations.
    pub family: Vec<DeclRef>,
    pub calls: Vec<(FileId, CallId)>,
    /// Places where the class is handed to code that may construct it.
    pub unknown: Vec<Hit>,
}

/// `None` unless `target` is a constructor, or a class that declares one.
pub fn of(program: &Program, target: DeclRef) -> Option<Constructions> {
    let is_class = program.decl(target).kind.is_type();
    let class = if is_class {
        target
    } else {
        *program.owner_types(target).first()?
    };
    let instance = Value::Instance(class, Default::default());
    let found = program
        .member_of(&instance, Query::implied(implicit::CONSTRUCT, class.file))
        .decls;
    let family: Vec<_> = found
        .into_iter()
        .map(|(decl, _)| decl)
        .filter(|&decl| program.owner(decl) == Some(class))
        .collect();
    (family.contains(&target) || (is_class && !family.is_empty())).then_some(())?;
    let language = program.language(class.file);
    let classes: Vec<_> = program
        .subtypes(class)
        .iter()
        .copied()
        .chain([class])
        .collect();
    let mut files: Vec<_> = classes
        .iter()
        .flat_map(|&one| {
            program
                .files_with(language, &program.decl(one).name)
                .to_vec()
        })
        .collect();
    // A base class may construct its subclasses, and a default export goes by any name.
    files.extend(
        program
            .ancestry(class)
            .types
            .iter()
            .map(|base| base.decl.file)
            .filter(|&file| program.sources.in_repository(file)),
    );
    files.extend(
        classes
            .iter()
            .flat_map(|one| program.files_naming_module(one.file).to_vec()),
    );
    files.sort();
    files.dedup();
    let mut all = Constructions {
        family,
        calls: Vec::new(),
        unknown: program.unread_uses(class),
    };
    files
        .into_iter()
        .for_each(|file| all.add_file(program, file));
    Some(all)
}

impl Constructions {
    fn add_file(&mut self, program: &Program, file: FileId) {
        let facts = program.facts(file);
        let runs_it = |expr| {
            let signatures = program
                .eval(file, expr)
                .values()
                .iter()
                .filter_map(|value| program.signatures(value, file))
                .flatten()
                .collect::<Vec<_>>();
            signatures
                .iter()
                .any(|signature| self.family.contains(&signature.function))
        };
        let mut handed_on: Vec<_> = Vec::new();
        for (id, call) in (0..).map(CallId).zip(&facts.calls) {
            self.calls
                .extend(runs_it(call.callee).then_some((file, id)));
            if call.constructs && program.eval(file, call.callee).has_unknown() {
                handed_on.push(call.span);
            }
            let is_test = facts
                .head(call.callee)
                .is_some_and(|name| TYPE_TESTS.contains(&facts[name].name.as_str()));
            let is_class = |value| {
                matches!(facts[value], Expr::Ref(_))
                    && program
                        .eval(file, value)
                        .values()
                        .iter()
                        .any(|one| matches!(one, Value::Type(_)))
                    && runs_it(value)
            };
            handed_on.extend(
                call.args
                    .iter()
                    .filter(|argument| !is_test && is_class(argument.value))
                    .map(|argument| argument.span),
            );
        }
        let reason = "code that can't be followed may construct the class here";
        let class = Class::Unknown(Unknown::beside("escapes", reason.to_owned()));
        self.unknown.extend(handed_on.into_iter().map(|span| Hit {
            file,
            span,
            occurrence: None,
            class: class.clone(),
        }));
    }
}
