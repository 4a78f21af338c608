//! Which library an expression comes from. After `app = Flask()`, `app.route` is `flask.Flask.route`.

use super::Api;
use crate::facts::{Expr, ExprId, Kind, RefKind};
use crate::{DeclRef, FileId, InFile, Program, RefRef, Value};

/// How many variables, members and calls are followed.
const MAX_STEPS: usize = 16;

/// Whether a specifier that leads nowhere is a package's name, rather than a path or an alias.
fn is_package(specifier: &str) -> bool {
    let name = specifier.strip_prefix(['@', '$']).unwrap_or(specifier);
    name.starts_with(char::is_alphabetic) && !specifier.starts_with("$lib")
}

impl Program<'_> {
    /// The part of a library that an expression is, or is a result or an instance of.
    pub fn api_of(&self, file: FileId, expr: ExprId) -> Option<Api> {
        let paths = self.origins(file, expr, &mut Vec::new());
        self.libraries(self.language(file)).api_among(&paths)
    }

    /// The bases that a type has from libraries, directly or through the repository's types.
    pub fn library_bases(&self, of: DeclRef) -> Vec<(InFile<ExprId>, Api)> {
        let written = self.written_bases(of).into_iter();
        (written.filter_map(|base| Some((base, self.api_of(base.file, base.id)?)))).collect()
    }

    fn written_bases(&self, of: DeclRef) -> Vec<InFile<ExprId>> {
        let ancestry = self.ancestry(of);
        let own = ancestry.types.iter().map(|ancestor| ancestor.decl);
        let own = own.filter(|it| self.sources.in_repository(it.file));
        let parts = own.flat_map(|it| self.parts(it).to_vec());
        let bases = |part: DeclRef| self.decl(part).bases.iter().map(move |&it| part.with(it));
        parts.flat_map(bases).collect()
    }

    fn is_own(&self, value: &Value) -> bool {
        match value {
            Value::Type(decl) if self.decl(*decl).kind == Kind::TypeAlias => false,
            Value::Type(decl)
            | Value::Instance(decl, _)
            | Value::Param(decl)
            | Value::Super(decl)
            | Value::Function { decl, .. } => self.sources.in_repository(decl.file),
            Value::Module(module) => !module.scopes.is_empty(),
            _ => false,
        }
    }

    /// The paths that it may have. There are several where a language doesn't say which import
    /// brings a name in. `trail` holds the expressions that led here.
    fn origins(&self, file: FileId, expr: ExprId, trail: &mut Vec<InFile<ExprId>>) -> Vec<String> {
        let (facts, at) = (self.facts(file), InFile::new(file, expr));
        if trail.len() > MAX_STEPS || trail.contains(&at) {
            return Vec::new();
        }
        let values = self.eval(file, expr);
        if values.any(|it| self.is_own(it)) {
            return Vec::new();
        }
        if let [Value::Module(package)] = values.values() {
            return vec![package.key.to_string()];
        }
        trail.push(at);
        let paths = match &facts[expr] {
            Expr::Ref(id) => self.origins_of_name(RefRef::new(file, *id), trail),
            Expr::Module(import) => match self.module(file, *import).values() {
                [Value::Outside(module)] => vec![module.name.to_string()],
                [Value::Unknown] if is_package(&facts[*import].specifier) => {
                    vec![facts[*import].specifier.to_string()]
                }
                _ => Vec::new(),
            },
            Expr::Member(of, name) => self.origins_of_member(file, *of, name, trail),
            Expr::Call(call) => {
                let callee = facts[*call].callee;
                let functions = self.eval(file, callee);
                let results = functions.values().iter().filter_map(|it| match it {
                    Value::Function { decl, .. } if self.is_own(it) => {
                        Some(decl.with(self.decl(*decl).value))
                    }
                    _ => None,
                });
                self.first_origins([at.with(callee)].into_iter().chain(results), trail)
            }
            // A callback's parameters are given by what the callback is handed to.
            Expr::Expected(call, _) => self.origins(file, facts[*call].callee, trail),
            Expr::Instance(of, _) | Expr::Parameter(of, _) | Expr::Nth(of, _) => {
                self.origins(file, *of, trail)
            }
            Expr::Union(parts) => self.first_origins(parts.iter().map(|&it| at.with(it)), trail),
            Expr::Custom(_, operands) => {
                self.first_origins(operands.first().map(|&it| at.with(it)), trail)
            }
            _ => Vec::new(),
        };
        trail.pop();
        paths
    }

    fn first_origins(
        &self,
        among: impl IntoIterator<Item = InFile<ExprId>>,
        trail: &mut Vec<InFile<ExprId>>,
    ) -> Vec<String> {
        // A variable with many values would otherwise be followed down every chain of them.
        const MAX_ALTERNATIVES: usize = 3;
        let among = among.into_iter().take(MAX_ALTERNATIVES);
        let mut each = among.map(|it| self.origins(it.file, it.id, trail));
        each.find(|paths| !paths.is_empty()).unwrap_or_default()
    }

    fn origins_of_name(&self, name: RefRef, trail: &mut Vec<InFile<ExprId>>) -> Vec<String> {
        let (found, used) = (self.find(name), self.reference(name));
        let decls = found.declarations();
        let own: Vec<_> = (decls.filter(|it| self.sources.in_repository(it.file))).collect();
        if !own.is_empty() {
            let values = own.iter().map(|it| it.with(self.decl(*it).value));
            return self.first_origins(values, trail);
        }
        if let RefKind::Member(of) = used.kind {
            let paths = self.origins_of_member(name.file, of, &used.name, trail);
            let is_extension = paths.is_empty() && found.outside && found.decls.is_empty();
            return match is_extension {
                true => self.language(name.file).extension_paths(self, name),
                false => paths,
            };
        }
        let paths = self.language(name.file).outside_paths(self, name);
        if !paths.is_empty() || !found.decls.is_empty() {
            return paths;
        }
        let facts = self.facts(name.file);
        let around = facts
            .scope_chain(used.scope)
            .filter_map(|it| facts[it].owner);
        let types = around.filter(|&it| facts[it].kind.is_type());
        let mut paths = self.inherited_origins(types.map(|it| name.with(it)), trail);
        paths
            .iter_mut()
            .for_each(|it| *it = format!("{it}.{}", used.name));
        paths
    }

    fn origins_of_member(
        &self,
        file: FileId,
        of: ExprId,
        name: &str,
        trail: &mut Vec<InFile<ExprId>>,
    ) -> Vec<String> {
        let mut paths = self.origins(file, of, trail);
        if paths.is_empty() {
            let receiver = self.eval(file, of);
            let own = receiver.values().iter().filter_map(|it| match it {
                Value::Type(decl)
                | Value::Instance(decl, _)
                | Value::Param(decl)
                | Value::Super(decl)
                | Value::Function { decl, .. } => Some(*decl).filter(|_| self.is_own(it)),
                _ => None,
            });
            paths = self.inherited_origins(own, trail);
        }
        if name != "default" {
            paths.iter_mut().for_each(|it| *it = format!("{it}.{name}"));
        }
        paths
    }

    /// Where the members come from that the repository's types and functions don't declare: a
    /// base, or the decorator that replaced the function.
    fn inherited_origins(
        &self,
        of: impl Iterator<Item = DeclRef>,
        trail: &mut Vec<InFile<ExprId>>,
    ) -> Vec<String> {
        let mut paths = Vec::new();
        for decl in of {
            let sources = match self.decl(decl).kind.is_type() {
                true => self.written_bases(decl),
                false => (self.facts(decl.file).decorations_of(decl.id))
                    .map(|it| decl.with(it.value))
                    .collect(),
            };
            for source in sources {
                paths.extend(self.origins(source.file, source.id, trail));
            }
        }
        paths
    }
}
