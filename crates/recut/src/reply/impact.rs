//! What a move does to the shape of the repository.

use recut_model::MoveImpact;

use crate::page::{DOUBT, GOOD, Page, count};

pub fn of_move(page: &mut Page, impact: &MoveImpact) {
    let place = if impact.tier == "O2" {
        "inside its package"
    } else {
        "across packages"
    };
    let radius = impact.blast_radius;
    page.line(format_args!(
        "Tier {}, {place}. {}, {} of them direct.",
        impact.tier,
        count(radius.dependents, "dependent file"),
        radius.direct_dependents
    ));
    let (cycles, violations) = (&impact.cycles, &impact.violations);
    for (style, word, cycles, violations) in [
        (DOUBT, "New", &cycles.introduced, &violations.introduced),
        (GOOD, "Removed", &cycles.removed, &violations.removed),
    ] {
        page.list(cycles, page.cap(3, 10), |page, files| {
            let all: Vec<_> = files
                .iter()
                .chain(files.first())
                .map(String::as_str)
                .collect();
            page.put(style, format_args!("{word} cycle: "))
                .line(all.join(" -> "));
        });
        page.list(violations, page.cap(3, 10), |page, it| {
            page.put(style, format_args!("{word} violation: "));
            page.line(format_args!(
                "{}:{} {}",
                it.file,
                it.line.unwrap_or(1),
                it.note
            ));
        });
    }
}
