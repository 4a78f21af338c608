//! Classes, and the kinds of them that give their fields more meaning.

use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, RefKind, ScopeKind, Space, TextKind};
use recut_model::Span;
use ruff_python_ast as ast;

use super::{Frame, Lowerer};
use crate::python::notes::{
    ASSIGNED, ATTRIBUTE, AUTOMATIC, KEY, RECORD, is_dunder, is_mangled, last_part, op,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// A dataclass, an attrs class or a `NamedTuple`.
    Record,
    TypedDict,
    Enum,
    /// Its instances are classes.
    Meta,
}

#[derive(Clone, Copy)]
pub struct Class {
    pub id: DeclId,
    pub style: Style,
}

fn makes_record(decorator: &str) -> bool {
    let (library, name) = decorator.rsplit_once('.').unwrap_or(("", decorator));
    name == "dataclass"
        || (matches!(library, "attr" | "attrs")
            && matches!(name, "s" | "attrs" | "define" | "frozen" | "mutable"))
}

impl Lowerer<'_> {
    pub(super) fn class(&mut self, class: &ast::StmtClassDef) {
        let (span, extent) = (self.span(&class.name), self.span(class));
        let id = self.bind(&class.name, span, Kind::Class, extent);
        let decorators = self.decorators(id, &class.decorator_list);
        let parent = self.type_parameters(id, class.type_params.as_deref());
        let mut style = match decorators.iter().any(|path| makes_record(path)) {
            true => Style::Record,
            false => Style::Plain,
        };
        if let Some(arguments) = &class.arguments {
            style = self.bases(id, arguments).unwrap_or(style);
            self.class_keywords(id, arguments);
        }
        if self.b[id].bases.is_empty() && !(self.is_prelude && class.name.as_str() == "object") {
            let object = self.b.builtin("object", &[]);
            self.b[id].bases.push(object);
        }
        self.generics = None;
        match style {
            Style::Record | Style::TypedDict => self.b[id].flags |= RECORD,
            Style::Enum => self.b[id].kind = Kind::Enum,
            Style::Plain | Style::Meta => {}
        }
        let start = class.body.first().map_or(span, |first| self.span(first));
        (self.notes.classes).push((Span::new(start.start, extent.end), id));
        let scope = self.b.new_scope(ScopeKind::Members, Some(parent), Some(id));
        let frame = Frame {
            class: Some(Class { id, style }),
            ..Frame::default()
        };
        self.inside(scope, frame, |this| this.body(&class.body));
    }

    fn bases(&mut self, id: DeclId, arguments: &ast::Arguments) -> Option<Style> {
        let (first, mut style) = (self.b.refs.len(), None);
        for base in &arguments.args {
            let path = self.head_path(base);
            style = style.or(self.style_from(&path));
            if matches!(&*path, "typing.Protocol" | "typing.TypedDict")
                || (self.is_prelude && path == "Protocol")
            {
                self.b[id].flags |= Flags::STRUCTURAL;
            }
            if let ("typing.Generic" | "typing.Protocol", ast::Expr::Subscript(of)) = (&*path, base)
            {
                self.listed_type_variables(id, &of.slice);
            }
            let instance = match base {
                ast::Expr::Call(call) if path == "collections.namedtuple" => {
                    let tuple = self.b.anonymous(self.span(call), Kind::Class);
                    self.named_tuple(tuple, call);
                    let tuple = self.b.expr(Expr::Decl(tuple));
                    self.b.instance(tuple, &[])
                }
                ast::Expr::Subscript(_) => self.annotation(base),
                _ => {
                    let class = self.value(base);
                    self.b.instance(class, &[])
                }
            };
            self.b[id].bases.push(instance);
        }
        if self.b[id].type_params.is_empty() {
            self.b[id].type_params = self.type_variables_since(first);
        }
        style
    }

    /// The parameters in `Generic[K, V]`. One that is imported only holds its place.
    fn listed_type_variables(&mut self, id: DeclId, list: &ast::Expr) {
        let each = match list {
            ast::Expr::Tuple(tuple) => &tuple.elts[..],
            only => std::slice::from_ref(only),
        };
        for variable in each {
            let mut declared = self.b.named(&self.path(variable)).iter().copied();
            let own = declared.find(|&own| self.b[own].kind == Kind::TypeParameter);
            let span = self.span(variable);
            let own = own.unwrap_or_else(|| self.b.anonymous(span, Kind::TypeParameter));
            self.b[id].type_params.push(own);
        }
    }

    fn style_from(&self, base: &str) -> Option<Style> {
        let local = self.b.named(base).first().map(|&id| &self.b[id]);
        match base {
            "typing.NamedTuple" => Some(Style::Record),
            "typing.TypedDict" => Some(Style::TypedDict),
            "type" | "abc.ABCMeta" | "enum.EnumMeta" | "enum.EnumType" => Some(Style::Meta),
            _ if base.starts_with("enum.") || local?.kind == Kind::Enum => Some(Style::Enum),
            _ => None,
        }
    }

    /// Keywords in a class's heading go to the metaclass, or to a base's `__init_subclass__`.
    fn class_keywords(&mut self, id: DeclId, arguments: &ast::Arguments) {
        for keyword in &arguments.keywords {
            let value = self.value(&keyword.value);
            let Some(name) = &keyword.arg else { continue };
            if name.as_str() == "metaclass" {
                self.notes.metaclasses.insert(id, value);
                let span = self.span(&keyword.value);
                self.b.decorate(id, span, value);
            }
            if matches!(name.as_str(), "metaclass" | "total") {
                self.b.text(self.span(name), TextKind::Inert);
                continue;
            }
            let base = self.b.expr(Expr::Super(id));
            let hook = self.b.expr(Expr::Member(base, "__init_subclass__".into()));
            let (span, whole) = (self.span(name), self.span(arguments));
            let kind = RefKind::Keyword(self.b.call(whole, hook));
            self.b.reference(name, span, kind, Space::ANY);
        }
    }

    pub(super) fn named_tuple(&mut self, id: DeclId, call: &ast::ExprCall) {
        self.value(&call.func);
        let base = self.b.builtin("NamedTuple", &[]);
        self.b[id].bases.push(base);
        self.b[id].flags |= RECORD;
        let body = self.b.new_scope(ScopeKind::Members, None, Some(id));
        for (position, argument) in call.arguments.args.iter().enumerate() {
            let names = self.listed_names(argument).filter(|_| position == 1);
            if names.is_none() {
                self.shown(argument);
                self.b[id].flags.set(Flags::PARTLY_LISTED, position == 1);
            }
            for (name, span) in names.unwrap_or_default() {
                let field = self.b.declare_in(body, &name, span, Kind::Field);
                self.b[field].flags |= RECORD;
            }
        }
        for keyword in &call.arguments.keywords {
            self.value(&keyword.value);
            (keyword.arg.iter()).for_each(|name| self.b.text(self.span(name), TextKind::Inert));
        }
    }

    pub(super) fn mark_private(&mut self, member: DeclId) {
        if is_mangled(&self.b[member].name) {
            self.b[member].flags |= Flags::PRIVATE;
        }
    }

    /// Reads `__slots__` and `__match_args__`, and the prelude's `__listed__`.
    pub(super) fn member_list(&mut self, target: &ast::Expr, value: &ast::Expr) -> bool {
        let (Some(class), ast::Expr::Name(list)) = (self.frame.class, target) else {
            return false;
        };
        let declares = list.id == "__slots__" || (self.is_prelude && list.id == "__listed__");
        let names = (declares || list.id == "__match_args__").then(|| self.listed_names(value));
        let Some(Some(names)) = names else {
            return false;
        };
        for (name, span) in names {
            if !declares {
                let kind = RefKind::Member(self.b.expr(Expr::This(class.id)));
                self.b.reference(&name, span, kind, ATTRIBUTE);
                continue;
            }
            let id = self.b.declare(&name, span, Kind::Field);
            self.b[id].space = ATTRIBUTE;
            if self.is_prelude {
                self.b[id].flags |= Flags::OPTIONAL;
            } else {
                self.b[id].value = ExprId::NOTHING;
                self.b[id].flags |= ASSIGNED;
            }
            self.mark_private(id);
        }
        true
    }

    /// Gives a variable in a class's body the meaning that the class's style gives it.
    pub(super) fn class_variable(
        &mut self,
        id: DeclId,
        value: Option<&ast::Expr>,
        annotation: Option<&ast::Expr>,
    ) {
        let Some(class) = self.frame.class.filter(|_| self.b[id].kind == Kind::Field) else {
            return;
        };
        let maker = value.map(|value| self.head_path(value)).unwrap_or_default();
        let is_field = match annotation {
            Some(annotation) => last_part(&self.head_path(annotation)) != "ClassVar",
            None => matches!(
                &*maker,
                "attr.ib" | "attr.attrib" | "attr.field" | "attrs.field"
            ),
        };
        if value.is_none() {
            self.b[id].space = ATTRIBUTE;
        }
        match class.style {
            Style::Record if is_field => self.b[id].flags |= RECORD,
            Style::TypedDict => {
                self.b[id].flags |= RECORD;
                self.b[id].space = KEY;
            }
            Style::Enum if value.is_some() && !self.b[id].name.starts_with('_') => {
                let own = self.b.expr(Expr::Decl(class.id));
                self.b[id].value = self.custom(op::INSTANCES, &[own]);
                self.b[id].kind = Kind::EnumMember;
                self.b[id].flags.set(AUTOMATIC, maker == "enum.auto");
            }
            _ if is_dunder(&self.b[id].name) => self.b[id].flags |= Flags::OPTIONAL,
            _ => {}
        }
    }
}
