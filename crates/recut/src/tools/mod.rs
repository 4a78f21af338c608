//! Every tool. To add one, write its file and list it here.

mod apply;
mod check;
mod detect;
mod gates;
mod history;
mod improve;
mod init;
mod map;
mod queries;
mod refactorings;
mod text_edits;
mod unattended;
mod verify;

use crate::tool::Tool;

const FILES: &[&[Tool]] = &[
    refactorings::TOOLS,
    text_edits::TOOLS,
    apply::TOOLS,
    history::TOOLS,
    queries::TOOLS,
    map::TOOLS,
    check::TOOLS,
    detect::TOOLS,
    gates::TOOLS,
    verify::TOOLS,
    improve::TOOLS,
    unattended::TOOLS,
    init::TOOLS,
];

pub fn all() -> impl Iterator<Item = &'static Tool> {
    FILES.iter().copied().flatten()
}
