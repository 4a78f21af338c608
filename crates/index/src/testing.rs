//! What the gates need from a language: a canary to plant in a file, and the text of a
//! characterization test.
//!
//! - A *canary* is a statement that shows whether a command loads or compiles the file that holds it.
//! - A *characterization test* pins what a function does today. The gates plan it, as calls with
//!   their expected outcomes, and the language's [`TestWriter`] prints the plan.
//! - A *probe* is a throwaway test that makes the calls and prints their outcomes.

use recut_model::{Refusal, Span, Status};

use crate::{DeclRef, Facts, Language, Program};

pub trait Testing: Sync {
    fn canary(&self, canary: Canary) -> String;

    /// The end of what must come first in a script, where a canary goes. Without it the canary goes
    /// last. `text` may not parse, and is ASCII.
    fn prologue(&self, _path: &str, _text: &str) -> Option<usize> {
        None
    }

    fn conditions(&self, _text: &str) -> Vec<Condition> {
        Vec::new()
    }

    /// Whether a file holds only types, so that nothing loads it. `facts` are absent if it doesn't parse.
    fn only_declares(&self, _path: &str, _facts: Option<&Facts>) -> bool {
        false
    }

    /// The functions that run with a file's top level. `None` if coverage needn't tell loading from use.
    fn initialisers(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// A function with no name, if `symbol` is the language's way to ask for one.
    fn unnamed_function(&self, _program: &Program, _symbol: &str) -> Option<DeclRef> {
        None
    }

    /// Refuses a function that made-up inputs could make do harm, or for which there are none.
    fn callable(&self, program: &Program, target: DeclRef) -> Result<Callable, Refusal> {
        Err(unsupported(program.language(target.file)))
    }
}

/// The refusal for a language that has no test writer.
pub fn unsupported(language: &dyn Language) -> Refusal {
    let reason = format!("recut writes no tests for {}", language.id());
    Refusal::new(Status::NotSupported, reason, BY_HAND)
}

#[derive(Clone, Copy)]
pub struct Canary<'a> {
    pub name: &'a str,
    /// A path to create when it runs, with no other effect. Without one it must fail, with its name
    /// in the message.
    pub mark: Option<&'a str>,
}

impl Canary<'_> {
    /// The name as two strings, so that an error which quotes the line isn't taken for its having run.
    pub fn halves(&self, joint: &str) -> String {
        let (first, second) = self
            .name
            .split_at(self.name.find('_').map_or(0, |it| it + 1));
        format!("\"{first}\"{joint}\"{second}\"")
    }
}

/// Code that is compiled only under a condition.
#[derive(Clone, PartialEq)]
pub struct Condition {
    pub span: Span,
    /// Where a canary is under the same condition, if it starts with `guard`.
    pub at: usize,
    pub guard: String,
}

/// A function that is safe to run on made-up inputs.
pub struct Callable {
    pub path: String,
    pub name: String,
    pub owner: Option<Owner>,
    /// Those of the owner's constructor, then its own.
    pub parameters: Vec<Parameter>,
    /// The position of its own first parameter.
    pub first_own: usize,
    /// The numbers and short strings in the code that it reaches, its own first.
    pub constants: Vec<Value>,
    /// The constant arguments of existing calls.
    pub calls: Vec<Case>,
    /// Replacements that put a small mistake into it, in groups from most to least telling. None
    /// brings in a name that could reach outside.
    pub mutations: Vec<Vec<(Span, String)>>,
    pub writer: Box<dyn TestWriter>,
}

/// The type that a method belongs to.
pub struct Owner {
    pub name: String,
    pub needs_instance: bool,
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub name: String,
    /// Its annotation, without comments or layout.
    pub written: String,
    pub of: Type,
    pub is_optional: bool,
    pub by_keyword: bool,
    pub is_rest: bool,
}

/// A type that inputs can be made up for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    /// With its least and greatest value.
    Integer(i64, i64),
    Float,
    Bool,
    Text,
    Char,
    Bytes,
    List(Box<Type>),
    /// With strings for keys.
    Map(Box<Type>),
    Union(Vec<Type>),
    Null,
    /// One string, as in `"asc" | "desc"`.
    Exactly(String),
    /// A value as a command's argument, which is text and may be taken for a path or for code.
    Word(Box<Type>),
    #[default]
    Any,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Char(char),
    Text(String),
    Bytes(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

/// One value for each parameter. `None` leaves it out.
pub type Case = Vec<Option<Value>>;

/// Prints a planned test.
pub trait TestWriter: Send {
    /// With its keyword, if the parameter takes one.
    fn argument(&self, value: &Value, parameter: &Parameter) -> String;

    /// `built` are the arguments that make the owner's instance.
    fn call(&self, callable: &Callable, built: &[String], own: &[String]) -> String;

    /// Once the function is loaded it prints `@@recut-ready`, then a line for each call: `@@recut`,
    /// the call's position and its [`Outcome`], with tabs between. It stops at a call that takes too long.
    fn probe(&self, file: &TestFile, calls: &[&str]) -> String;

    fn test(&self, file: &TestFile, plan: &TestPlan) -> String;

    /// What a runner selects the test by.
    fn test_name(&self, callable: &Callable) -> String {
        format!("{}_characterization", callable.slug())
    }
}

/// Where a test goes.
pub struct TestFile<'a> {
    pub callable: &'a Callable,
    /// If this is the function's own file, the test goes at its end.
    pub path: String,
    pub framework: &'static str,
    /// What the test imports the function's file as.
    pub module: String,
}

pub struct TestPlan<'a> {
    /// The comment at the top.
    pub headline: String,
    pub results: Vec<Check<'a>>,
    /// The calls that end in an error or a panic.
    pub failures: Vec<Check<'a>>,
}

pub struct Check<'a> {
    pub case: &'a Case,
    pub call: &'a str,
    pub expected: &'a Outcome,
}

/// What a probe printed of one call.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// `error` for a failure, `skip` for what can't be written down, and any other word for a result.
    pub kind: String,
    /// As the writer wants them.
    pub fields: Vec<String>,
}

/// The lines that check the results, and those that check the failures.
pub struct Printed(String, String);

impl TestPlan<'_> {
    pub fn print(
        &self,
        result: impl Fn(&Check) -> String,
        failure: impl Fn(&Check) -> String,
    ) -> Printed {
        let results = self.results.iter().map(|it| result(it) + "\n");
        let failures = self.failures.iter().map(|it| failure(it) + "\n");
        Printed(results.collect(), failures.collect())
    }
}

impl Printed {
    /// The groups that have any line, each with its name.
    pub fn named<'n>(self, results: &'n str, failures: &'n str) -> Vec<(&'n str, String)> {
        let all = [(results, self.0), (failures, self.1)].into_iter();
        all.filter(|(_, lines)| !lines.is_empty()).collect()
    }
}

impl Outcome {
    pub fn field(&self, at: usize) -> &str {
        self.fields.get(at).map_or("", String::as_str)
    }
}

impl Type {
    pub const INTEGER: Self = Self::Integer(i32::MIN as i64, i32::MAX as i64);

    pub fn list(each: Self) -> Self {
        Self::List(Box::new(each))
    }

    pub fn map(each: Self) -> Self {
        Self::Map(Box::new(each))
    }
}

impl Callable {
    /// `name`, or `Owner.name`.
    pub fn title(&self) -> String {
        match &self.owner {
            Some(owner) => format!("{}.{}", owner.name, self.name),
            None => self.name.clone(),
        }
    }

    /// The title in snake case, for the name of a file or a test.
    pub fn slug(&self) -> String {
        let (mut parted, mut previous) = (String::new(), ' ');
        for next in self.title().chars() {
            let ends_word = previous.is_ascii_lowercase() || previous.is_ascii_digit();
            parted.extend((ends_word && next.is_ascii_uppercase()).then_some('_'));
            parted.extend(next.to_lowercase());
            previous = next;
        }
        let words = parted.split(|it: char| !it.is_alphanumeric());
        Vec::from_iter(words.filter(|it| !it.is_empty())).join("_")
    }
}

/// The next step of a refusal to write a test.
pub const BY_HAND: &str = "Write this test by hand, or characterize a function that it calls.";
