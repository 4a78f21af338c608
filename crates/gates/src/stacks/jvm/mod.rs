//! Maven and Gradle, by the project's wrapper where it has one.

mod gradle;
mod maven;
mod reports;

use std::collections::BTreeSet;

use super::by_owner;
use crate::context::Context;
use crate::gate::Gate;
use crate::tree::Tree;

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let projects = by_owner(&[sources, data], |path| project_of(tree, path));
    let (mut reactors, mut builds) = (std::collections::BTreeMap::new(), BTreeSet::new());
    for project in projects.into_keys() {
        if tree.has(&project, maven::POM) {
            let modules = reactors.entry(maven::reactor_of(tree, &project));
            modules.or_insert_with(Vec::new).push(project);
        } else {
            builds.extend(gradle::builds_of(tree, &project));
        }
    }
    let maven = reactors
        .into_iter()
        .map(|(folder, modules)| Gate::tests("maven", &folder, move |it| maven::run(it, &modules)));
    let gradle = (builds.iter()).map(|it| Gate::tests("gradle", it, gradle::run));
    maven.chain(gradle).collect()
}

fn project_of<'p>(tree: &Tree, path: &'p str) -> Option<&'p str> {
    let manifests = [&[maven::POM][..], &gradle::SETTINGS, &gradle::SCRIPTS];
    tree.owner(path, &manifests.concat())
}

fn program<'a>(ctx: &Context, wrapper: &'a str, installed: &'a str) -> &'a str {
    (Some(wrapper).filter(|it| ctx.installed(it))).unwrap_or(installed)
}
