use recut_architecture::{Dependency, EdgeKind, Overview};

use super::Map;
use crate::page::{ACCENT, BAD, DOUBT, FAINT, GOOD, PLAIN, Page, STRONG, count};

/// Nothing for the usual kind of edge.
pub fn remark(kind: EdgeKind) -> String {
    match kind {
        EdgeKind::Runtime => String::new(),
        other => format!(" ({})", other.word()),
    }
}

pub fn write(map: &Map, page: &mut Page) {
    let overview = map.graph.overview(&map.focus, map.granularity);
    let files = overview.packages.iter().map(|package| package.files).sum();
    let place = if map.focus == "." {
        &map.project
    } else {
        &map.focus
    };
    page.put(
        STRONG,
        format_args!("{place}: {}.", count(files, "source file")),
    );
    page.line(" A number after a name counts file-to-file dependencies.");
    page.gap();
    packages(map, &overview, page);
    cycles(map, page);
    let outside = map.outside();
    let outside = outside
        .iter()
        .map(|(name, count)| format!("{name} {count}"));
    page.gap();
    in_line(
        page,
        "Outside: ",
        outside.collect(),
        map.limit.unwrap_or(page.cap(8, 12)),
    );
    unknowns(map, page);
    if let Some(shell) = page.shell().filter(|_| map.focus == ".") {
        page.gap();
        page.put(STRONG, "Next: ");
        let command = shell.command("map --format html > map.html");
        page.offer(
            "add a folder or a file to look into it, or explore it all:",
            &command,
        );
    }
}

fn in_line(page: &mut Page, heading: &str, items: Vec<String>, cap: usize) {
    if items.is_empty() {
        return;
    }
    page.put(FAINT, heading)
        .put(PLAIN, items[..cap.min(items.len())].join(", "));
    if items.len() > cap {
        page.put(FAINT, format_args!(", and {} more", items.len() - cap));
    }
    page.end();
}

fn packages(map: &Map, overview: &Overview, page: &mut Page) {
    let is_alone = overview.packages.len() == 1;
    let names = map
        .limit
        .unwrap_or(if is_alone { 30 } else { page.cap(5, 6) });
    let spelled = |name: &str, one: &Dependency| match one.count {
        1 if name == &*one.example.to || name == &*one.example.from => {
            format!("{name}{}", remark(one.kind))
        }
        count => format!("{name} {count}{}", remark(one.kind)),
    };
    page.list(
        &overview.packages,
        map.limit.unwrap_or(page.cap(40, 100)),
        |page, package| {
            let lines = count(package.lines as usize, "line");
            let size = match map.graph.index_of(package.path) {
                Some(_) => format!("  {lines}"),
                None => format!("  {}, {lines}", count(package.files, "file")),
            };
            page.put(ACCENT, package.path).put(FAINT, size).end();
            let all = overview.dependencies.iter();
            let uses = all.clone().filter(|one| one.from == package.path);
            in_line(
                page,
                "  uses ",
                uses.map(|one| spelled(one.to, one)).collect(),
                names,
            );
            // The users inside the focus have their own rows.
            let mut users: Vec<_> = all
                .filter(|one| one.to == package.path && !map.shows(one.from))
                .collect();
            users.sort_by_key(|one| std::cmp::Reverse(one.count));
            in_line(
                page,
                "  used by ",
                users.iter().map(|one| spelled(one.from, one)).collect(),
                names,
            );
        },
    );
}

fn cycles(map: &Map, page: &mut Page) {
    let all = map.cycles();
    let sections = [
        (EdgeKind::Runtime, BAD, "Runtime cycles"),
        (EdgeKind::Lazy, DOUBT, "Cycles that need a lazy import"),
        (
            EdgeKind::TypeOnly,
            DOUBT,
            "Cycles that need a type-only import",
        ),
    ];
    for (kind, style, heading) in sections {
        let cycles: Vec<_> = all.iter().filter(|cycle| cycle.kind == kind).collect();
        page.gap();
        if !cycles.is_empty() {
            page.put(style, format_args!("{heading} ({}):", cycles.len()))
                .end();
        } else if kind == EdgeKind::Runtime {
            page.put(GOOD, "No runtime cycle.").end();
        }
        page.list(
            &cycles,
            map.limit.unwrap_or(page.cap(5, 15)),
            |page, cycle| {
                let size = cycle.files.len();
                let part = if size > cycle.example.len() {
                    ", such as"
                } else {
                    ":"
                };
                page.put(FAINT, format_args!("  {size} files{part} "))
                    .line(cycle.spelled());
            },
        );
    }
}

fn unknowns(map: &Map, page: &mut Page) {
    let (unresolved, unreadable) = (map.unresolved(), map.unreadable());
    let cap = map.limit.unwrap_or(page.cap(3, 10));
    let title = format!("Imports that lead to no file ({})", unresolved.len());
    page.section(DOUBT, title, &unresolved, cap, |page, import| {
        page.put(ACCENT, format_args!("  {}:{} ", import.file, import.line));
        page.line(&import.specifier);
    });
    let title = format!("Files whose imports are unknown ({})", unreadable.len());
    page.section(DOUBT, title, &unreadable, cap, |page, place| {
        page.put(ACCENT, format_args!("  {} ", place.file))
            .line(&place.note);
    });
}
