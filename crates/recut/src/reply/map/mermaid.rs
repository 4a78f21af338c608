use std::collections::BTreeSet;
use std::fmt::Write;

use recut_architecture::EdgeKind;

use super::Map;

/// Past this a chart is a tangle; Mermaid itself draws no more than 500.
const ARROWS: usize = 100;

/// Anything that Mermaid or HTML might act on becomes an entity code.
fn label(name: &str) -> String {
    let spell = |letter: char| match letter.is_alphanumeric() || "/.- ".contains(letter) {
        true => letter.to_string(),
        false => format!("#{};", u32::from(letter)),
    };
    name.chars().map(spell).collect()
}

/// The heaviest dependencies. A dotted arrow is one that no runtime import is part of.
pub fn chart(map: &Map) -> String {
    let mut overview = map.graph.overview(&map.focus, map.granularity);
    let (cap, total) = (map.limit.unwrap_or(ARROWS), overview.dependencies.len());
    overview
        .dependencies
        .sort_by_key(|one| std::cmp::Reverse(one.count));
    overview.dependencies.truncate(cap);
    let ends = overview
        .dependencies
        .iter()
        .flat_map(|one| [one.from, one.to]);
    let packages = overview.packages.iter().map(|package| package.path);
    let names = Vec::from_iter(
        packages
            .clone()
            .take(cap)
            .chain(ends)
            .collect::<BTreeSet<_>>(),
    );
    let id = |name| names.partition_point(|&other| other < name);
    let mut chart = "flowchart LR\n".to_owned();
    for (index, name) in names.iter().enumerate() {
        _ = writeln!(chart, "  n{index}[\"{}\"]", label(name));
    }
    for one in &overview.dependencies {
        let arrow = if one.kind == EdgeKind::Runtime {
            "-->"
        } else {
            "-.->"
        };
        _ = writeln!(
            chart,
            "  n{} {arrow}|{}| n{}",
            id(one.from),
            one.count,
            id(one.to)
        );
    }
    let arrows = total - overview.dependencies.len();
    let boxes = packages
        .filter(|name| names.binary_search(name).is_err())
        .count();
    if arrows + boxes > 0 {
        _ = writeln!(
            chart,
            "  more[\"Left out: {arrows} lighter dependencies, {boxes} packages\"]"
        );
    }
    chart
}
