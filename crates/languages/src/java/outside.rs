//! Which library a name that the repository doesn't declare may come from.

use recut_index::facts::{Facts, RefId, Space};
use recut_index::libraries::GLOBAL;
use recut_index::{Program, RefRef};

use super::{Java, names};

fn dotted(facts: &Facts, last: RefId) -> String {
    let outer = facts.receiver(&facts[last]);
    let outer = outer.map_or(String::new(), |it| dotted(facts, it) + ".");
    outer + &facts[last].name
}

fn is_own_package(program: &Program, package: &str) -> bool {
    let heading = format!("package {package};");
    !program.files_with(&Java, &heading).is_empty()
}

pub fn paths(program: &Program, name: RefRef) -> Vec<String> {
    let (facts, used) = (program.facts(name.file), program.reference(name));
    let Some(unit) = names::unit(program, name.file) else {
        return Vec::new();
    };
    let mut imports = unit.imports.iter();
    if let Some(import) = imports.find(|it| facts[it.name].name == used.name) {
        return vec![dotted(facts, import.name)];
    }
    let is_type = used.space.intersects(Space::TYPE) && used.name.starts_with(char::is_uppercase);
    if is_type && program.libraries(&Java).is_global(&used.name) {
        return vec![format!("{GLOBAL}{}", used.name)];
    }
    let sources = unit.on_demand.iter();
    let sources = sources.filter(|(_, space)| is_type || *space == Space::ANY);
    let packages = sources.filter_map(|(source, _)| Some(dotted(facts, facts.head(*source)?)));
    let packages = packages.filter(|it| !is_own_package(program, it));
    let packages = packages.chain(is_type.then(|| "java.lang".to_owned()));
    packages.map(|it| format!("{it}.{}", used.name)).collect()
}
