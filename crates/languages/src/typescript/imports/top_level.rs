//! A file's imports, exports and other top-level statements.

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::ScopeFlags;
use oxc_span::GetSpan;
use recut_index::FileId;
use recut_index::libraries::{Fact, Libraries};
use recut_index::linking::{
    AnchoredTo, Entry, Imported, Item, Link, Loading, Mutation, MutationKind, Nesting, TopLevel,
};
use recut_model::Span;

use super::settings;
use crate::import_editor::opening_comments_end;
use crate::typescript::lower::span;
use crate::typescript::{TypeScript, lower, modules};

/// The names whose meaning depends on where they are written.
pub const ANCHORS: [(&str, AnchoredTo); 12] = [
    ("__dirname", AnchoredTo::Folder),
    ("__filename", AnchoredTo::Path),
    ("import.meta.dirname", AnchoredTo::Folder),
    ("import.meta.filename", AnchoredTo::Path),
    ("import.meta.glob", AnchoredTo::Folder),
    ("import.meta.globEager", AnchoredTo::Folder),
    ("import.meta.main", AnchoredTo::Module),
    ("import.meta.resolve", AnchoredTo::Neighbours),
    ("import.meta.url", AnchoredTo::Module),
    ("require.context", AnchoredTo::Folder),
    ("require.main", AnchoredTo::Module),
    ("require.resolve", AnchoredTo::Neighbours),
];

/// A chain of names as it is written, without what stands between them.
fn dotted(it: &Expression) -> String {
    match it.get_inner_expression() {
        Expression::Identifier(it) => it.name.to_string(),
        Expression::ImportMeta(_) => "import.meta".to_owned(),
        Expression::StaticMemberExpression(it) => {
            format!("{}.{}", dotted(&it.object), it.property.name)
        }
        _ => String::new(),
    }
}

pub fn of(program: &recut_index::Program, file: FileId) -> TopLevel {
    let (source, path) = (program.file(file), program.path(file));
    let allocator = Allocator::default();
    let tree = lower::parse(&allocator, path, &source.text).program;
    let mut reader = Reader {
        file,
        libraries: &program.libraries(&TypeScript),
        text: &source.text,
        top: TopLevel::default(),
        calls: Vec::new(),
        is_callback_run: false,
    };
    tree.body.iter().for_each(|it| reader.statement(it));
    let mut top = reader.top;
    for import in source
        .facts
        .imports
        .iter()
        .filter(|it| !it.lazy && !it.type_only)
    {
        if !top
            .entries
            .iter()
            .any(|it| it.statement.covers(import.span))
        {
            top.entries.push(Entry {
                file,
                statement: import.span,
                span: import.span,
                link: link(&import.specifier, Imported::Nothing, ""),
                nesting: Nesting::Conditional,
                is_pinned: true,
            });
        }
    }
    top.entries.sort_by_key(|it| it.span);
    let first = tree
        .body
        .first()
        .map_or(source.text.len() as u32, |it| it.span().start);
    let directives_end = tree.directives.last().map_or(0, |it| it.span.end);
    top.header_end = opening_comments_end(source, first).max(directives_end);
    let is_module = tree.body.iter().any(Statement::is_module_declaration);
    top.loading = match is_module || settings::expects_modules(program, file) {
        true => Loading::Live,
        false => Loading::Copying,
    };
    let exports = top
        .entries
        .iter()
        .find(|it| it.link.exports)
        .map(|it| it.statement);
    let last = tree
        .body
        .last()
        .map(span)
        .filter(|it| it.of(&source.text).starts_with("module.exports"));
    top.trailer = last
        .or(exports)
        .filter(|_| !is_module)
        .map(|it| source.with_comments(it).start);
    top.directives.extend(
        tree.directives
            .iter()
            .map(|it| lower::unquoted(&it.expression)),
    );
    top.drops_unused = settings::drops_unused_imports(program, path);
    let may_be_entry = !top.items.is_empty();
    top.is_entry = may_be_entry
        && modules::package_of(program, file)
            .is_some_and(|it| !it.is_private && it.entries.contains(&file));
    top
}

fn link(specifier: &str, imported: Imported, local: &str) -> Link {
    Link {
        specifier: specifier.into(),
        imported,
        local: local.into(),
        ..Link::default()
    }
}

fn named(name: &str) -> Imported {
    Imported::Name(name.into())
}

struct Reader<'t> {
    file: FileId,
    libraries: &'t Libraries,
    text: &'t str,
    top: TopLevel,
    calls: Vec<Span>,
    /// In a statement that declares nothing, a callback is taken to run at once.
    is_callback_run: bool,
}

impl Reader<'_> {
    fn statement(&mut self, it: &Statement) {
        let statement = span(it);
        if let Some(links) = self.links(it) {
            let is_pinned = matches!(it, Statement::ImportDeclaration(it) if it.phase.is_some());
            return self
                .top
                .entries
                .extend(links.into_iter().map(|(span, link)| Entry {
                    file: self.file,
                    statement,
                    span,
                    link,
                    nesting: Nesting::Top,
                    is_pinned,
                }));
        }
        let mut item = Item {
            span: statement,
            ..Item::default()
        };
        let mut class = None;
        match it {
            Statement::ExportDeclaration(it) => class = describe(&it.declaration, &mut item),
            Statement::ExportDefaultDeclaration(it) => {
                use ExportDefaultDeclarationKind as Default;
                let name = match &it.declaration {
                    Default::FunctionDeclaration(it) => it.id.as_ref(),
                    Default::ClassDeclaration(it) => class.insert(&**it).id.as_ref(),
                    Default::TSInterfaceDeclaration(it) => Some(&it.id),
                    _ => None,
                };
                item.names.extend(name.map(|it| it.name.as_str().into()));
            }
            _ => class = it.as_declaration().and_then(|it| describe(it, &mut item)),
        }
        let decorators = class.iter().flat_map(|it| &it.decorators);
        item.span.start = decorators.fold(item.span.start, |start, it| start.min(it.span.start));
        self.is_callback_run = matches!(it, Statement::ExpressionStatement(it) if !matches!(it.expression, Expression::AssignmentExpression(_)));
        let known = self.top.deferred.len();
        self.calls.clear();
        self.visit_statement(it);
        let deferred = &self.top.deferred[known..];
        item.runs = self
            .calls
            .iter()
            .any(|call| !deferred.iter().any(|it| it.covers(*call)));
        self.top.items.push(item);
    }

    fn links(&self, it: &Statement) -> Option<Vec<(Span, Link)>> {
        let attributes = |source: &StringLiteral| {
            let rest = Span::new(source.span.end, it.span().end).of(self.text);
            rest.trim_end_matches(';').trim_end().into()
        };
        let exported = |list: &[ExportSpecifier], specifier: &str, kind: ImportOrExportKind| {
            let each = list.iter().map(|one| {
                let mut link = link(specifier, named(&one.local.name()), &one.exported.name());
                (link.exports, link.is_type) = (true, kind.is_type() || one.export_kind.is_type());
                (span(one), link)
            });
            each.collect::<Vec<_>>()
        };
        let (mut links, source) = match it {
            Statement::ImportDeclaration(it) => (import_links(it), &it.source),
            Statement::ExportFromDeclaration(it) => (
                exported(&it.specifiers, &it.source.value, it.export_kind),
                &it.source,
            ),
            Statement::ExportAllDeclaration(it) => {
                let mut link = match &it.exported {
                    Some(name) => link(&it.source.value, Imported::Module, &name.name()),
                    None => link(&it.source.value, Imported::Everything, ""),
                };
                (link.exports, link.is_type) = (true, it.export_kind.is_type());
                (vec![(span(&**it), link)], &it.source)
            }
            Statement::ExportNamedDeclaration(it) => {
                return Some(exported(&it.specifiers, "", it.export_kind));
            }
            Statement::VariableDeclaration(it) => return requiring(it),
            Statement::ExpressionStatement(it) => return commonjs_statement(&it.expression),
            _ => return None,
        };
        links
            .iter_mut()
            .for_each(|(_, link)| link.attributes = attributes(source));
        Some(links)
    }

    fn mutation(&mut self, mut at: &Expression, kind: MutationKind) {
        while let Some(object) = at
            .get_inner_expression()
            .as_member_expression()
            .map(MemberExpression::object)
        {
            at = object;
        }
        let root = match at.get_inner_expression() {
            it if is_exports(it) || it.is_specific_id("module") => {
                return self.top.anchor(span(it), "exports", AnchoredTo::Module);
            }
            it @ Expression::Identifier(_) => span(it),
            it => Span::at(it.span().start),
        };
        self.top.mutations.push(Mutation { root, kind });
    }

    /// Notes the argument of `import()` or `require()`.
    fn loaded(&mut self, specifier: &Expression, call: &str) {
        self.top.has_computed_import |= !specifier.is_string_literal();
        if matches!(
            specifier,
            Expression::TemplateLiteral(_) | Expression::BinaryExpression(_)
        ) {
            self.top
                .anchor(span(specifier), call, AnchoredTo::Neighbours);
        }
    }

    fn note_call(&mut self, callee: &Expression, first: &Expression) {
        let callee = dotted(callee);
        let mut parts = callee.rsplit('.');
        let (name, receiver) = (parts.next().unwrap_or_default(), parts.next());
        let specifier = match first {
            Expression::ImportExpression(it) => &it.source,
            other => other,
        };
        let mocks = |it| self.libraries.says_of_call(Fact::MocksModule, it, name);
        match (name, lower::plain_string(specifier)) {
            ("require", _) => self.loaded(first, name),
            ("fileURLToPath", _) if dotted(first) == "import.meta.url" => {
                self.top.anchor(span(first), name, AnchoredTo::Path)
            }
            (_, Some((specifier, at))) if receiver.is_some_and(mocks) => {
                self.top.mocks.push((specifier.into(), at))
            }
            _ => {}
        }
    }

    fn discarded(&mut self, expression: &Expression) {
        let callee = match expression.get_inner_expression() {
            Expression::CallExpression(it) => &it.callee,
            Expression::NewExpression(it) => &it.callee,
            Expression::ChainExpression(it) => match &it.expression {
                ChainElement::CallExpression(it) => &it.callee,
                _ => return,
            },
            Expression::AwaitExpression(it) => return self.discarded(&it.argument),
            Expression::LogicalExpression(it) => return self.discarded(&it.right),
            Expression::UnaryExpression(it) if it.operator.is_delete() => {
                return self.mutation(&it.argument, MutationKind::Changes);
            }
            Expression::UnaryExpression(it) => return self.discarded(&it.argument),
            _ => return,
        };
        let is_object_method = callee.as_member_expression().is_some_and(|it| {
            it.object().is_specific_id("Object")
                || matches!(it.static_property_name(), Some("call" | "apply"))
                    && it.object().is_specific_id("Error")
        });
        let first = match expression {
            Expression::CallExpression(it) => {
                it.arguments.first().and_then(Argument::as_expression)
            }
            _ => None,
        };
        match (callee, first) {
            (Expression::Super(_), _) => {}
            (_, Some(changed)) if is_object_method => self.mutation(changed, MutationKind::Changes),
            (Expression::Identifier(_), _) => self.mutation(callee, MutationKind::Calls),
            _ => self.mutation(callee, MutationKind::Changes),
        }
    }
}

/// Returns the class, if it is one.
fn describe<'d, 'a>(it: &'d Declaration<'a>, item: &mut Item) -> Option<&'d Class<'a>> {
    item.is_ambient = it.declare();
    match it {
        Declaration::VariableDeclaration(it) => {
            let names = it
                .declarations
                .iter()
                .flat_map(|it| it.id.get_binding_identifiers());
            item.names.extend(names.map(|it| it.name.as_str().into()));
            if it.declarations.len() > 1 {
                item.obstacle = Some("it shares its statement with other declarations");
            }
        }
        Declaration::TSNamespaceDeclaration(it) => item.names.push(it.id.name.as_str().into()),
        other => item
            .names
            .extend(other.id().map(|it| it.name.as_str().into())),
    }
    match it {
        Declaration::ClassDeclaration(class) => Some(class),
        _ => None,
    }
}

fn import_links(it: &ImportDeclaration) -> Vec<(Span, Link)> {
    use ImportDeclarationSpecifier as Specifier;
    let each = it.specifiers.iter().flatten().map(|one| {
        let (imported, is_type) = match one {
            Specifier::ImportSpecifier(one) => {
                (named(&one.imported.name()), one.import_kind.is_type())
            }
            Specifier::ImportDefaultSpecifier(_) => (named("default"), false),
            Specifier::ImportNamespaceSpecifier(_) => (Imported::Module, false),
        };
        let mut link = link(&it.source.value, imported, &one.local().name);
        link.is_type = is_type || it.import_kind.is_type();
        (span(one), link)
    });
    match each.collect::<Vec<_>>() {
        none if none.is_empty() => vec![(span(it), link(&it.source.value, Imported::Nothing, ""))],
        all => all,
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if !self.is_callback_run {
            self.top
                .deferred
                .push(Span::new(it.params.span.start, it.span.end));
        }
        walk::walk_function(self, it, flags);
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        if !self.is_callback_run {
            self.top.deferred.push(span(it));
        }
        walk::walk_arrow_function_expression(self, it);
    }

    fn visit_property_definition(&mut self, it: &PropertyDefinition<'a>) {
        self.top
            .deferred
            .extend(it.value.as_ref().filter(|_| !it.r#static).map(span));
        walk::walk_property_definition(self, it);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        let (name, is_export) = match it {
            Expression::Identifier(it) => (it.name.as_str(), false),
            Expression::StaticMemberExpression(it) => {
                (it.property.name.as_str(), is_exports(&it.object))
            }
            _ => ("", false),
        };
        let is_it = |anchor: &&(&str, _)| {
            anchor.0.rsplit('.').next() == Some(name) && anchor.0 == dotted(it)
        };
        match (it, ANCHORS.iter().find(is_it)) {
            (_, Some(&(name, to))) => self.top.anchor(span(it), name, to),
            (Expression::ImportExpression(it), _) => self.loaded(&it.source, "import"),
            _ if is_export => self.top.anchor(span(it), "exports", AnchoredTo::Module),
            _ => {}
        }
        walk::walk_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if let Some(first) = it.arguments.first().and_then(Argument::as_expression) {
            self.note_call(&it.callee, first);
        }
        self.calls.push(span(it));
        // A function that is called where it is written, or is handed to a list's method, runs now.
        let walks_list = matches!(
            it.callee_name(),
            Some("map" | "filter" | "reduce" | "flatMap" | "from" | "forEach")
        );
        let runs =
            self.is_callback_run || walks_list || it.callee.get_inner_expression().is_function();
        let was = std::mem::replace(&mut self.is_callback_run, runs);
        walk::walk_call_expression(self, it);
        self.is_callback_run = was;
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        self.calls.push(span(it));
        walk::walk_new_expression(self, it);
    }

    fn visit_tagged_template_expression(&mut self, it: &TaggedTemplateExpression<'a>) {
        self.calls.push(span(it));
        walk::walk_tagged_template_expression(self, it);
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.calls.push(span(it));
        walk::walk_decorator(self, it);
    }

    fn visit_expression_statement(&mut self, it: &ExpressionStatement<'a>) {
        self.discarded(&it.expression);
        walk::walk_expression_statement(self, it);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        it: &AssignmentTargetPropertyIdentifier<'a>,
    ) {
        let (root, kind) = (span(&it.binding), MutationKind::Rebinds);
        self.top.mutations.push(Mutation { root, kind });
        walk::walk_assignment_target_property_identifier(self, it);
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        match (it, it.as_member_expression()) {
            (_, Some(MemberExpression::StaticMemberExpression(it))) => {
                self.mutation(&it.object, MutationKind::Sets(span(&it.property)))
            }
            (_, Some(other)) => self.mutation(other.object(), MutationKind::Changes),
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(name), _) => {
                let (root, kind) = (span(&**name), MutationKind::Rebinds);
                self.top.mutations.push(Mutation { root, kind });
            }
            _ => it
                .get_expression()
                .into_iter()
                .for_each(|it| self.mutation(it, MutationKind::Rebinds)),
        }
        walk::walk_simple_assignment_target(self, it);
    }
}

fn required<'a>(expression: &'a Expression) -> Option<&'a str> {
    let Expression::CallExpression(call) = expression else {
        return None;
    };
    call.common_js_require().map(|it| it.value.as_str())
}

fn is_exports(expression: &Expression) -> bool {
    expression.is_specific_id("exports")
        || expression.is_specific_member_access("module", "exports")
}

fn requiring(it: &VariableDeclaration) -> Option<Vec<(Span, Link)>> {
    let [only] = &it.declarations[..] else {
        return None;
    };
    let specifier = required(only.init.as_ref()?)?;
    match &only.id {
        BindingPattern::BindingIdentifier(id) => Some(vec![(
            span(&**id),
            link(specifier, Imported::Module, &id.name),
        )]),
        BindingPattern::ObjectPattern(list)
            if list.rest.is_none() && !list.properties.is_empty() =>
        {
            let each = list.properties.iter().map(|one| {
                let BindingPattern::BindingIdentifier(local) = &one.value else {
                    return None;
                };
                Some((
                    span(one),
                    link(specifier, named(&one.key.static_name()?), &local.name),
                ))
            });
            each.collect()
        }
        _ => None,
    }
}

/// `require("x")`, `exports.a = a` and `module.exports = { a, b: c }`.
fn commonjs_statement(it: &Expression) -> Option<Vec<(Span, Link)>> {
    if let Some(specifier) = required(it) {
        return Some(vec![(span(it), link(specifier, Imported::Nothing, ""))]);
    }
    let Expression::AssignmentExpression(assignment) = it else {
        return None;
    };
    let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else {
        return None;
    };
    let export = |at: Span, key: &str, value: &Expression| {
        let mut link = link("", named(&value.get_identifier_reference()?.name), key);
        link.exports = true;
        Some((at, link))
    };
    match &assignment.right {
        value if is_exports(&target.object) => {
            Some(vec![export(span(it), &target.property.name, value)?])
        }
        Expression::ObjectExpression(list)
            if target.object.is_specific_id("module")
                && target.property.name == "exports"
                && !list.properties.is_empty() =>
        {
            let each = list.properties.iter().map(|one| {
                let one = one.as_property()?;
                export(span(one), &one.key.static_name()?, &one.value)
            });
            each.collect()
        }
        _ => None,
    }
}
