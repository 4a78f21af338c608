//! The text of one import statement.

use recut_index::linking::{Addition, Imported, Link};

const WIDTH: usize = 88;

pub fn name(link: &Link) -> String {
    let own = match &link.imported {
        Imported::Name(name) | Imported::Submodule(name) => name,
        Imported::Everything => return "*".to_owned(),
        Imported::Module | Imported::Nothing => &link.specifier,
    };
    match *own == link.local && link.attributes != crate::python::imports::RESTATED {
        true => own.to_string(),
        false => format!("{own} as {}", link.local),
    }
}

pub(super) fn is_from(link: &Link) -> bool {
    !matches!(link.imported, Imported::Module | Imported::Nothing)
}

pub(super) fn is_listed(link: &Link) -> bool {
    matches!(link.imported, Imported::Name(_) | Imported::Submodule(_))
}

pub(super) fn statement(group: &[Addition], unit: &str) -> String {
    let first = &group[0].link;
    let mut names: Vec<_> = group.iter().map(|it| name(&it.link)).collect();
    names.sort_by_key(|it| it.to_lowercase());
    names.dedup();
    let line = match is_from(first) {
        true => format!("from {} import {}", first.specifier, names.join(", ")),
        false => format!("import {}", names[0]),
    };
    match line.len() > WIDTH && is_listed(first) {
        true => format!(
            "from {} import (\n{unit}{},\n)",
            first.specifier,
            names.join(&format!(",\n{unit}"))
        ),
        false => line,
    }
}

pub fn line(link: &Link) -> String {
    match is_from(link) {
        true => format!("from {} import {}", link.specifier, name(link)),
        false => format!("import {}", name(link)),
    }
}
