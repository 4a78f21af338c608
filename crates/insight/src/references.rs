//! A census, told as the references to one symbol and the places that may be.

use recut_index::facts::{Expr, Kind};
use recut_index::{Census, Class, DeclRef, FileId, Program, RefRef, Unknown};
use recut_model::{Mention, Provenance, Span};
use serde::Serialize;

use crate::symbol_tree::holder;
use crate::uses::{Uses, span_of};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// `call`, `import` (exports too) or `use`.
    pub kind: &'static str,
    pub provenance: Provenance,
    /// The id of the symbol whose code it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    pub excerpt: String,
}

/// A place that may use the symbol, and that nothing could settle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unsettled {
    pub file: String,
    pub line: u32,
    pub kind: &'static str,
    pub excerpt: String,
    pub reason: String,
}

impl Unsettled {
    pub(crate) fn at(
        program: &Program,
        (file, offset): (FileId, u32),
        kind: &'static str,
        reason: String,
    ) -> Self {
        let source = program.file(file);
        Self {
            file: program.path(file).to_owned(),
            line: source.line(offset),
            kind,
            excerpt: source.lines().excerpt(&source.text, offset),
            reason,
        }
    }
}

/// A proven use.
#[derive(Clone, Copy)]
pub struct Use {
    pub file: FileId,
    pub span: Span,
    /// Absent where the use isn't code, as in a string that is known to name it.
    pub reference: Option<RefRef>,
    pub provenance: Provenance,
}

impl Use {
    pub fn resolved(program: &Program, reference: RefRef) -> Self {
        Self {
            file: program.sources.host(reference.file),
            span: span_of(program, reference),
            reference: Some(reference),
            provenance: Provenance::Resolved,
        }
    }

    pub fn kind(&self, program: &Program) -> &'static str {
        let Some(reference) = self.reference else {
            return "use";
        };
        let facts = program.facts(reference.file);
        let mut imports = facts.decls.iter().filter(|decl| decl.kind == Kind::Import);
        if facts[reference.id].call.is_some() {
            "call"
        } else if imports.any(|it| facts[it.value] == Expr::Ref(reference.id)) {
            "import"
        } else {
            "use"
        }
    }

    pub fn describe(&self, program: &Program) -> Reference {
        let (file, at) = (program.file(self.file), self.span.start);
        Reference {
            file: program.path(self.file).to_owned(),
            line: file.line(at),
            column: file.lines().column(&file.text, at),
            kind: self.kind(program),
            provenance: self.provenance,
            within: holder(program, self.file, self.span).map(|it| program.symbol_id(it)),
            excerpt: file.lines().excerpt(&file.text, at),
        }
    }
}

pub struct Usage {
    pub census: Census,
    /// In order of file and offset, those under an alias included.
    pub uses: Vec<Use>,
    pub unsettled: Vec<Unsettled>,
    pub mentions: Vec<Mention>,
}

impl Usage {
    pub fn of(program: &Program, target: DeclRef) -> Self {
        let census = Census::take(program, target, &[]);
        let declares = |file, span| {
            let mut family = census.family.iter();
            family.any(|&it| program.sources.host(it.file) == file && program.decl(it).span == span)
        };
        let (mut uses, mut unsettled, mut mentions) = (Vec::new(), Vec::new(), Vec::new());
        for hit in &census.hits {
            let at = (hit.file, hit.span.start);
            match &hit.class {
                Class::Target(provenance) if !declares(hit.file, hit.span) => uses.push(Use {
                    file: hit.file,
                    span: hit.span,
                    reference: hit.occurrence.and_then(|it| it.reference()),
                    provenance: *provenance,
                }),
                Class::Unknown(unknown) => {
                    let reason = reason(program, hit.file, unknown);
                    unsettled.push(Unsettled::at(program, at, unknown.kind, reason));
                }
                Class::Prose(kind) => {
                    let place = Unsettled::at(program, at, kind, String::new());
                    mentions.push(Mention {
                        file: place.file,
                        line: place.line,
                        kind: (*kind).to_owned(),
                        excerpt: place.excerpt,
                    });
                }
                Class::Target(_) | Class::Other => {}
            }
        }
        let named: Vec<_> = uses.iter().filter_map(|it| it.reference).collect();
        let aliased = Uses::new(program).through_aliases(&census.family, &named);
        uses.extend(aliased.into_iter().map(|it| Use::resolved(program, it)));
        // An import is a declaration and a reference in one place; the reference says more.
        uses.sort_by_key(|it| (it.file, it.span, it.reference.is_none()));
        uses.dedup_by_key(|it| (it.file, it.span));
        unsettled.dedup();
        mentions.dedup();
        Self {
            census,
            uses,
            unsettled,
            mentions,
        }
    }
}

fn reason(program: &Program, file: FileId, unknown: &Unknown) -> String {
    let reason = match unknown.kind {
        // The census words this one for a rename.
        "unknown_base" => "the members of this base type aren't known, and it may use the name",
        _ => &unknown.reason,
    };
    let language = program.file(file).language.filter(|_| unknown.askable);
    match language.and_then(|it| program.answers().failure(it.id())) {
        Some(failure) => format!("{reason}, and {failure}"),
        None => reason.to_owned(),
    }
}
