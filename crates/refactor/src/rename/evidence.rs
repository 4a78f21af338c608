//! Reports what the census found, in the user's terms.

use recut_index::{Class, FileId, Hit, Program, Risk, Unknown};
use recut_model::{Evidence, Mention, Span, Uncertain, Vouched, Vouching, sha256};

/// Short, as agents pay for it, and bound to the line so that it can't outlive an edit there.
pub fn unknown_id(program: &Program, file: FileId, span: Span, kind: &str) -> String {
    let source = program.file(file);
    let line = source.lines().excerpt(&source.text, span.start);
    let place = format!("{}\0{}\0{kind}\0{line}", program.path(file), span.start);
    format!("u{}", &sha256(place.as_bytes())[..6])
}

pub fn uncertain(program: &Program, hit: &Hit, unknown: &Unknown) -> Uncertain {
    let file = program.file(hit.file);
    let language = file.language.filter(|_| unknown.askable);
    let reason = match language.map(|language| program.answers().failure(language.id())) {
        None => unknown.reason.clone(),
        Some(Some(failure)) => format!("{}, and {failure}", unknown.reason),
        Some(None) => format!("{}, even to the language server", unknown.reason),
    };
    Uncertain {
        id: unknown_id(program, hit.file, hit.span, unknown.kind),
        file: program.path(hit.file).to_owned(),
        line: file.line(hit.span.start),
        kind: unknown.kind.to_owned(),
        excerpt: file.lines().excerpt(&file.text, hit.span.start),
        reason,
    }
}

/// What the user says of a hit, if it is unknown.
pub fn vouched(program: &Program, hit: &Hit) -> Option<Vouched> {
    let vouch = &program.answers().vouch;
    let Class::Unknown(unknown) = &hit.class else {
        return None;
    };
    let place = (!vouch.is_empty()).then(|| uncertain(program, hit, unknown))?;
    let verdict = vouch.on(&place)?;
    Some(Vouched { place, verdict })
}

pub fn is_included(program: &Program, hit: &Hit) -> bool {
    vouched(program, hit).is_some_and(|it| it.verdict == Vouching::Included)
}

/// Adds one census's hits, which are sorted, to the evidence.
pub fn report(program: &Program, hits: &[Hit], evidence: &mut Evidence) {
    let mut tally = evidence.census.take().unwrap_or_default();
    for same_span in hits.chunk_by(|a, b| (a.file, a.span) == (b.file, b.span)) {
        let mut is_counted = false;
        if same_span
            .iter()
            .any(|hit| matches!(hit.class, Class::Target(_)))
        {
            tally.target += 1;
            is_counted = true;
        }
        for hit in same_span {
            match &hit.class {
                Class::Unknown(unknown) => {
                    let entry = uncertain(program, hit, unknown);
                    if !evidence
                        .uncertain_references
                        .iter()
                        .any(|known| known.id == entry.id)
                    {
                        tally.unknown += 1;
                        evidence.uncertain_references.push(entry);
                    }
                    is_counted = true;
                }
                Class::Prose(kind) => {
                    add_mention(program, evidence, hit.file, hit.span, kind);
                    tally.prose += 1;
                    is_counted = true;
                }
                Class::Target(_) | Class::Other => {}
            }
        }
        tally.other += usize::from(!is_counted);
    }
    evidence.census = Some(tally);
}

/// Adds an unknown, unless its line has one of that kind already.
pub fn add_risk(program: &Program, evidence: &mut Evidence, risk: Risk) {
    let unknown = Unknown::beside(risk.kind, risk.reason.clone());
    let new = uncertain(program, &risk.into_hit(), &unknown);
    let is_same =
        |it: &Uncertain| (&it.file, it.line, &it.kind) == (&new.file, new.line, &new.kind);
    if !evidence.uncertain_references.iter().any(is_same) {
        evidence.uncertain_references.push(new);
    }
}

/// Lists a place as prose, which is left as it is.
pub fn add_mention(
    program: &Program,
    evidence: &mut Evidence,
    file: FileId,
    span: Span,
    kind: &str,
) {
    let source = program.file(file);
    let mention = Mention {
        file: program.path(file).to_owned(),
        line: source.line(span.start),
        kind: kind.to_owned(),
        excerpt: source.lines().excerpt(&source.text, span.start),
    };
    if evidence.not_modified.last() != Some(&mention) {
        evidence.not_modified.push(mention);
    }
}
