//! Every tool. To add one, write its file and list it here.

mod apply;
mod check;
mod detect;
mod gates;
mod history;
mod improve;
mod init;
mod map;
mod moves;
mod queries;
mod rename;
mod signature;
mod statements;
mod text_edits;
mod unattended;
mod verify;

use crate::tool::Tool;

const FILES: &[&[Tool]] = &[
    rename::TOOLS,
    signature::TOOLS,
    statements::TOOLS,
    text_edits::TOOLS,
    moves::TOOLS,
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
