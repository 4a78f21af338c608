//! Python, and its stub files.

mod backend;
mod classify;
mod consequences;
mod deletion;
mod docstrings;
mod escapes;
mod evaluate;
mod fixtures;
mod held;
mod imports;
mod installed;
mod keywords;
mod library;
mod loops;
mod lower;
mod members;
mod modules;
mod names;
mod notes;
mod outside;
mod project;
mod routes;
mod server;
mod shape;
mod sketch;
mod testing;
mod writers;

use recut_index::facts::{CallId, DeclId, ExprId};
use recut_index::libraries::Reads;
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Facts, FileId, Found, Hit, Language, Meaning,
    Obstacle, Program, Query, RefRef, Renaming, Role, Type, Typing, Unreadable, Value,
    contains_any, is_among,
};
use recut_model::Span;

use crate::syntax;

pub struct Python;

/// No file that Python claims has this name.
const PRELUDE_NAME: &str = "builtins.txt";

const KEYWORDS: &str = "False None True and as assert async await break class continue def del \
    elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield";

/// Words that stand in code without being names, though a name may be spelled the same.
const SOFT_KEYWORDS: &str = "_ b br case f fr lazy match r rb rf rt t tr type u";

fn reject_name(name: &str) -> Option<String> {
    let why = if is_among(KEYWORDS, name) {
        "it is a keyword"
    } else if !syntax::is_identifier(name, &[]) {
        "it isn't an identifier"
    } else if notes::is_dunder(name) {
        "Python keeps names with two underscores at each end for its own use"
    } else {
        return None;
    };
    Some(why.to_owned())
}

const BUILT_INS: &str = "Ellipsis Exception NotImplemented __file__ __name__ abs all any bool \
    bytearray bytes callable chr complex dict divmod enumerate filter float format frozenset \
    getattr hasattr hash id int isinstance iter len list map max min next object open ord pow \
    print range repr reversed round set slice sorted str sum tuple type zip";

crate::libraries::built_in! {
    "alembic" "annotation-readers" "attrs" "backoff" "cachetools" "celery" "click" "colorama"
    "dateutil" "django" "dotenv" "freezegun" "httpx" "huey" "hypothesis" "markupsafe" "mock" "more-itertools"
    "msgspec" "numpy" "packaging" "picklers" "pydantic" "pytest" "pytz" "requests" "rq" "six"
    "sqlmodel" "standard" "tenacity" "tqdm"
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "python",
    extensions: &["py", "pyi", "pyw"],
    interpreters: "python* pypy* uv",
    index_stems: "__init__",
    typing: Typing::Dynamic,
    prelude: Some((
        PRELUDE_NAME,
        concat!(include_str!("builtins.txt"), include_str!("stdlib.txt")),
    )),
    keywords: &[KEYWORDS, SOFT_KEYWORDS],
    built_ins: BUILT_INS,
    constructors: "__init__ __new__",
    libraries: Some(libraries),
    readable: Reads::all(),
    private_mark: "_",
    stack_readers: "stacklevel _getframe currentframe",
    variable_docs: "#:",
    backend: Some(&Python),
    linker: Some(&imports::Imports),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    testing: Some(&Python),
    project: project::PROJECT,
    tools: server::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for Python {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn reject_name(&self, _: &Program, _: DeclRef, name: &str) -> Option<String> {
        reject_name(name)
    }

    fn module(&self, program: &Program, from: FileId, specifier: &str) -> Type {
        modules::resolve(program, from, specifier)
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        names::resolve(program, reference)
    }

    fn member(&self, program: &Program, receiver: &Value, query: Query) -> Option<Found> {
        members::member(program, receiver, query)
    }

    fn glob_admits(&self, program: &Program, source: &Value, name: &str) -> bool {
        modules::star_admits(program, source, name)
    }

    fn evaluate(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        evaluate::evaluate(program, file, expr)
    }

    fn call(&self, program: &Program, callee: &Value, file: FileId, call: CallId) -> Option<Type> {
        evaluate::call(program, callee, file, call)
    }

    fn parts(&self, program: &Program, of: DeclRef) -> Option<Vec<DeclRef>> {
        let mut parts = program.common_parts(of);
        parts.extend(names::twins(program, of));
        Some(parts)
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(names::related(program, decl))
    }

    fn may_reflect(&self, text: &str, module_word: Option<&str>) -> bool {
        let marks = [
            "attr(",
            "vars(",
            "__dict__",
            "getmembers(",
            "asdict(",
            "dir(",
        ];
        module_word.is_none_or(|word| contains_any(text, &[word])) && contains_any(text, &marks)
    }

    fn module_is_held(&self, program: &Program, module: FileId) -> bool {
        held::module_is_held(program, module)
    }

    fn module_escapes(&self, program: &Program, decl: DeclRef) -> bool {
        escapes::module_escapes(program, decl)
    }

    fn outside_may_declare(&self, program: &Program, name: &str) -> bool {
        installed::may_declare(program, name)
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        classify::classify(program, target, hit)
    }

    fn outside_paths(&self, program: &Program, name: RefRef) -> Vec<String> {
        outside::paths(program, name)
    }

    fn framework_for(
        &self,
        program: &Program,
        file: FileId,
        export: Option<DeclId>,
    ) -> Option<String> {
        outside::framework_for(program, file, export)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        consequences::of(program, renaming)
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
