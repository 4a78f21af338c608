//! TypeScript and JavaScript, with JSX, in ES and CommonJS modules and in scripts.

mod backend;
mod census;
mod consequences;
mod deletion;
mod frameworks;
mod globals;
mod held;
mod imports;
mod installed;
mod keyed_types;
mod listed_files;
pub(crate) mod lower;
mod modules;
mod names;
mod own_name;
mod project;
mod public_names;
mod server;
mod shape;
mod sketch;
mod testing;
mod values;

use recut_index::facts::{CallId, DeclId, ExprId, Flags};
use recut_index::libraries::Reads;
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Facts, FileId, Found, Hit, Language, Meaning,
    Obstacle, Program, Query, Reach, RefRef, Renaming, Role, Type, Typing, Unreadable, Value,
};
use recut_model::Span;

use lower::Extra;

pub struct TypeScript;

const EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];

fn extra<'s>(program: &Program<'s>, file: FileId) -> Option<&'s Extra> {
    program.facts(file).extra()
}

const BUILT_INS: &str = "AbortSignal Array BigInt Boolean Date Error Infinity Intl JSON Map Math \
    NaN Number Object Omit Partial Pick Promise Readonly Record RegExp Set String Symbol URL \
    Uint8Array WeakMap console globalThis parseFloat parseInt undefined";

const FILE_COMMENTS: [&str; 10] = [
    "<reference",
    "@callback",
    "@file",
    "@flow",
    "@jsx",
    "@ts-check",
    "@ts-nocheck",
    "@typedef",
    "eslint-disable ",
    "eslint-enable",
];

crate::libraries::built_in! {
    "angular" "astro" "ava" "aws-lambda" "chai" "chalk" "classnames" "clsx" "date-fns" "debug" "dom-testing"
    "dotenv" "jest" "lodash" "mocha" "nest" "next" "nuxt" "react" "remix" "rxjs" "semver" "sinon" "standard"
    "sveltekit" "tape" "tools" "tslib" "uuid" "uvu" "vitest" "vscode" "vue"
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "typescript",
    extensions: &EXTENSIONS,
    interpreters: "node",
    index_stems: "index",
    typing: Typing::Dynamic,
    checked_extensions: "ts tsx mts cts",
    prelude: Some(("prelude.d.ts", include_str!("prelude.d.ts.txt"))),
    keywords: &[names::RESERVED, names::BUILT_IN_TYPES, names::CONTEXTUAL],
    built_ins: BUILT_INS,
    file_comments: &FILE_COMMENTS,
    libraries: Some(libraries),
    readable: Reads::all().difference(Reads::PARAMETERS),
    has_free_file_names: true,
    stack_readers: "captureStackTrace",
    backend: Some(&TypeScript),
    linker: Some(&imports::Imports),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    testing: Some(&TypeScript),
    project: project::PROJECT,
    tools: server::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for TypeScript {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn lower_checked(
        &self,
        path: &str,
        text: &str,
    ) -> (Result<Facts, Unreadable>, Vec<(u32, String)>) {
        lower::lower_checked(path, text)
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        names::reject(program, decl, name)
    }

    fn module(&self, program: &Program, from: FileId, specifier: &str) -> Type {
        modules::resolve(program, from, specifier)
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        values::resolve(program, reference)
    }

    fn global(&self, program: &Program, query: Query) -> Option<Found> {
        globals::find(program, query)
    }

    fn member(&self, program: &Program, receiver: &Value, query: Query) -> Option<Found> {
        values::member(program, receiver, query)
    }

    fn glob_admits(&self, _: &Program, source: &Value, name: &str) -> bool {
        !matches!(source, Value::Module(_)) || !["default", lower::ASSIGNED_EXPORT].contains(&name)
    }

    fn evaluate(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        values::evaluate(program, file, expr)
    }

    fn call(&self, _: &Program, callee: &Value, _: FileId, _: CallId) -> Option<Type> {
        // What `module.exports` was set to stands beside the module, and is what is called.
        matches!(callee, Value::Module(_)).then(Type::default)
    }

    fn parts(&self, program: &Program, of: DeclRef) -> Option<Vec<DeclRef>> {
        globals::parts(program, of)
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        globals::related(program, decl)
    }

    fn overrides(&self, program: &Program, one: DeclRef, other: DeclRef) -> bool {
        program.decl(one).is(Flags::STATIC) == program.decl(other).is(Flags::STATIC)
    }

    fn reach(&self, program: &Program, decl: DeclRef) -> Reach {
        census::reach(program, decl)
    }

    fn may_reflect(&self, text: &str, module_word: Option<&str>) -> bool {
        census::may_reflect(text, module_word)
    }

    fn module_is_held(&self, program: &Program, module: FileId) -> bool {
        let is_script = extra(program, module).is_none_or(|it| it.is_script);
        is_script || held::module_is_held(program, module)
    }

    fn module_escapes(&self, program: &Program, decl: DeclRef) -> bool {
        census::module_escapes(program, decl)
    }

    fn outside_may_declare(&self, program: &Program, name: &str) -> bool {
        installed::may_declare(program, name)
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        census::classify(program, target, hit)
    }

    fn framework_for(
        &self,
        program: &Program,
        file: FileId,
        export: Option<DeclId>,
    ) -> Option<String> {
        frameworks::framework_for(program, file, export.is_some())
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        let mut all = consequences::of(program, renaming);
        all.extend(public_names::of(program, renaming));
        all
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
