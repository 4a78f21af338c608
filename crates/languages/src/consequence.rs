//! Shorthands for what a rename leads to.

use recut_index::{Consequence, FileId, Risk};
use recut_model::{Edit, Provenance, Span, Status};

pub fn unknown(file: FileId, span: Span, kind: &'static str, reason: String) -> Consequence {
    Consequence::Unknown(Risk::new(file, span, kind, reason))
}

pub fn refuse(status: Status, reason: String, at: Vec<(FileId, u32)>, next: &str) -> Consequence {
    Consequence::Refuse {
        status,
        reason,
        at,
        next: next.to_owned(),
    }
}

pub fn edit(file: FileId, span: Span, text: String) -> Consequence {
    let provenance = Provenance::Resolved;
    Consequence::Edit(
        file,
        Edit {
            span,
            text,
            provenance,
        },
    )
}
