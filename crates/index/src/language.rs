use recut_model::{Edit, Span, Status};

use crate::facts::{CallId, DeclId, ExprId, Facts, Flags, Kind, ScopeKind};
use crate::libraries::GLOBAL;
use crate::{
    Census, Class, DeclRef, Descriptor, FileId, Found, Hit, Meaning, Occurrence, Program, Query,
    RefRef, Type, Unreadable, Value,
};

/// How a value comes to be used as a type that it isn't declared to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// Never, or by rules that [`Language::related`] knows. Names are looked up only by reflection.
    Static,
    /// By having the right members. Members are commonly looked up by strings.
    Dynamic,
}

/// From where a declaration can be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Only by its plain name, in its own file.
    File,
    /// Also as a keyword argument, from any file.
    Calls,
    Project,
}

/// A rename that the census has found the places for.
pub struct Renaming<'a> {
    pub census: &'a Census,
    pub new_name: &'a str,
    pub keep_public_name: bool,
    /// The declarations of every symbol that the request renames.
    pub together: &'a [DeclRef],
    /// The new name of each of `together`.
    pub new_names: &'a [&'a str],
}

impl Census {
    /// What the language says of giving the target and its family this name.
    pub fn consequences_of_name(&self, program: &Program, new_name: &str) -> Vec<Consequence> {
        let renaming = Renaming {
            census: self,
            new_name,
            keep_public_name: false,
            together: &self.family,
            new_names: &vec![new_name; self.family.len()],
        };
        (program.language(self.target.file)).consequences(program, &renaming)
    }
}

/// What else a rename entails in one language.
#[derive(Clone, Debug)]
pub enum Consequence {
    Refuse {
        status: Status,
        reason: String,
        at: Vec<(FileId, u32)>,
        next: String,
    },
    /// A place that depends on the name in a way that no edit can follow.
    Unknown(crate::Risk),
    /// A file that stays as it is unless the user includes this unknown. The recheck sees it edited.
    Withhold(crate::Risk),
    Warn(String),
    /// Replaces any ordinary edit that it overlaps. Hits under it are exempt from the recheck.
    Edit(FileId, Edit),
    Move(FileId, String),
}

/// Why a declaration may be needed though nothing in the repository names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Code outside the repository can name it.
    Public,
    /// A test runner finds it.
    Test,
    /// The runtime or a tool starts from it.
    EntryPoint,
    /// The language uses it for its owner: a constructor, an operator, a hook.
    Protocol,
    /// A decorator, an attribute or a base class may record it.
    Registered,
}

/// Why a declaration's text can't simply be taken out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Declaring it runs code.
    Effects,
    /// It isn't a statement of its own, or its neighbours depend on its place.
    Entangled,
    /// The language has no rule for deleting it.
    NoRule,
}

impl std::fmt::Debug for dyn Language + '_ {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.id())
    }
}

/// One language: how its text becomes facts, and where its rules differ from the common ones.
///
/// A hook that returns `None` leaves the question to the common rule, which it may also call
/// itself: each is a public `common_*` method of [`Program`].
pub trait Language: Sync {
    fn descriptor(&self) -> &'static Descriptor;

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable>;

    /// Also gives the errors that `lower` lets pass but a compiler wouldn't, each with its offset.
    fn lower_checked(
        &self,
        path: &str,
        text: &str,
    ) -> (Result<Facts, Unreadable>, Vec<(u32, String)>) {
        (self.lower(path, text), Vec::new())
    }

    // Names.

    /// Why `name` can't be this declaration's name, if it can't.
    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String>;

    /// Other words that a use of `name` may be written as.
    fn other_spellings(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }

    /// The text that an occurrence's span gets under the new name.
    fn respell(&self, _program: &Program, _at: Occurrence, new_name: &str) -> String {
        new_name.to_owned()
    }

    // Resolution.

    /// The module that `specifier` names in `from`: [`Value::Module`] or [`Value::Outside`], and
    /// [`Value::Unknown`] if it may be in the repository but can't be found.
    fn module(&self, _program: &Program, _from: FileId, _specifier: &str) -> Type {
        Type::unknown()
    }

    fn resolve(&self, _program: &Program, _reference: RefRef) -> Option<Found> {
        None
    }

    /// A plain name that no scope of its file has. The common rule looks in the prelude.
    fn global(&self, _program: &Program, _query: Query) -> Option<Found> {
        None
    }

    fn member(&self, _program: &Program, _receiver: &Value, _query: Query) -> Option<Found> {
        None
    }

    /// Whether a glob of `source` brings in `name`.
    fn glob_admits(&self, _program: &Program, _source: &Value, _name: &str) -> bool {
        true
    }

    fn evaluate(&self, _program: &Program, _file: FileId, _expr: ExprId) -> Option<Type> {
        None
    }

    fn call(
        &self,
        _program: &Program,
        _callee: &Value,
        _file: FileId,
        _call: CallId,
    ) -> Option<Type> {
        None
    }

    /// Every declaration that gives a type members: itself, partial and merged ones, extensions.
    fn parts(&self, _program: &Program, _of: DeclRef) -> Option<Vec<DeclRef>> {
        None
    }

    /// The declarations that must share this one's name: what it merges with or overrides.
    fn related(&self, _program: &Program, _decl: DeclRef) -> Option<Meaning> {
        None
    }

    /// Whether two members of one name, in types where one inherits both, are one family.
    fn overrides(&self, _program: &Program, _one: DeclRef, _other: DeclRef) -> bool {
        true
    }

    // The census.

    fn reach(&self, program: &Program, decl: DeclRef) -> Reach {
        let facts = program.facts(decl.file);
        let decl = &facts[decl.id];
        match facts[decl.scope].kind {
            ScopeKind::Members if decl.kind == Kind::TypeParameter => Reach::File,
            ScopeKind::Local if decl.is(Flags::NAMED) => Reach::Calls,
            ScopeKind::Local => Reach::File,
            ScopeKind::Module | ScopeKind::Members => Reach::Project,
        }
    }

    /// Whether a file with this text may hold a [`crate::facts::Lookup`] worth parsing it for: on
    /// the module that `module_word` names, or with `None`, on any object.
    fn may_reflect(&self, _text: &str, _module_word: Option<&str>) -> bool {
        false
    }

    /// Whether any code may get this file's module as a value, by its name. If none does, no
    /// expression evaluates to it but the left of a dot, and lookups needn't be evaluated.
    fn module_is_held(&self, _program: &Program, _module: FileId) -> bool {
        true
    }

    /// Whether the module that declares this may be a value of unknown type somewhere.
    fn module_escapes(&self, _program: &Program, _decl: DeclRef) -> bool {
        true
    }

    /// Whether something outside the repository may have a method of this name.
    fn outside_may_declare(&self, _program: &Program, _name: &str) -> bool {
        true
    }

    /// The last word on a hit of a target in this language, in a file of any language.
    fn classify(&self, _program: &Program, _target: DeclRef, _hit: &Hit) -> Option<Class> {
        None
    }

    // Libraries.

    /// The paths that a plain name may have, which the repository neither declares nor binds by an
    /// import. With none, it is inherited.
    fn outside_paths(&self, program: &Program, name: RefRef) -> Vec<String> {
        vec![format!("{GLOBAL}{}", program.reference(name).name)]
    }

    /// The paths that a member may have, which a library adds to a type that isn't its own.
    fn extension_paths(&self, _program: &Program, _member: RefRef) -> Vec<String> {
        Vec::new()
    }

    /// An undescribed library that the file may be written for, and that may look for `export`, given
    /// that nothing imports it.
    fn framework_for(
        &self,
        _program: &Program,
        _file: FileId,
        _export: Option<DeclId>,
    ) -> Option<String> {
        None
    }

    // Rename.

    fn consequences(&self, _program: &Program, _renaming: &Renaming) -> Vec<Consequence> {
        Vec::new()
    }

    // Deletion.

    /// Asked of every declaration in a tree, so it reads facts and doesn't parse.
    fn role(&self, _program: &Program, _decl: DeclRef) -> Option<Role> {
        Some(Role::Public)
    }

    /// The whole statement that makes this declaration and no other, without the comments above it.
    fn removal(&self, _program: &Program, _decl: DeclRef) -> Result<Span, Obstacle> {
        Err(Obstacle::NoRule)
    }
}
