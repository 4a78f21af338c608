//! An interface of the repository may be implemented by outside types, whose methods can't follow.

use recut_index::facts::Kind;
use recut_index::{Consequence, DeclRef, OutsideKind, Program, Type, Value};
use recut_model::Status;

use super::flows::{self, Meeting};
use super::notes::notes;
use super::rules::refuse;
use super::standard::DESCRIBED;
use super::values::{pointee, underlying};
use super::{Go, families, identity, members, search};
use crate::consequence;

pub fn consequences(program: &Program, family: &[DeclRef]) -> Vec<Consequence> {
    let interface_of = |&method: &DeclRef| {
        let owner = program.owner(method)?;
        let is_asked = program.decl(owner).kind == Kind::Interface;
        is_asked.then(|| families::instance(program, owner))
    };
    let interfaces: Vec<_> = family.iter().filter_map(interface_of).collect();
    let is_open = |interface: &Value| {
        let needs = identity::needs(program, interface, family[0].file);
        needs.iter().all(identity::Need::is_open)
    };
    if !interfaces.iter().any(is_open) {
        return Vec::new();
    }
    let name = &program.decl(family[0]).name;
    let asks_for_it = |of: &Type, file| {
        of.values()
            .iter()
            .find(|&value| {
                let selected = members::select(program, value, name, file, &[]).members;
                let is_asked = |(member, _): &(DeclRef, _)| {
                    family.contains(member) && interface_of(member).is_some()
                };
                selected.iter().any(is_asked) && !is_concrete(program, value) && is_open(value)
            })
            .cloned()
    };
    let reason = format!(
        "a type from outside the repository may provide `{name}` here, and would keep the old name"
    );
    let blocked = |at| {
        refuse(
            Status::Blocked,
            reason.replace("may provide", "provides"),
            at,
            "Keep the name, or wrap that type.",
        )
    };
    let unknown = |file, span| consequence::unknown(file, span, "escapes", reason.clone());
    let files = search::dependents(program, family.iter().map(|decl| decl.file));
    let (mut all, mut tested) = (Vec::new(), Vec::new());
    for flow in flows::in_files(program, files.clone())
        .iter()
        .flat_map(|all| all.iter())
    {
        if matches!(flow.expected.values(), [Value::Outside(callee)] if callee.name == "errors#As")
        {
            tested.push((flow.file, flow.span, pointee(program, &flow.value)));
        }
        match is_outside(program, flow, name) {
            Some(false) => {}
            _ if asks_for_it(&flow.expected, flow.file).is_none() => {}
            Some(true) => return vec![blocked((flow.file, flow.span.start))],
            None => all.push(unknown(flow.file, flow.span)),
        }
    }
    // With no implementation here, a test for the interface can only be meant for outside types.
    let is_implemented = interfaces.len() < family.len();
    for file in files {
        let written = notes(program, file).tested.iter();
        tested.extend(written.map(|&(span, of)| (file, span, program.eval(file, of))));
    }
    for (file, span, of) in tested {
        let is_met_outside = |interface: Value| {
            !is_implemented || has_standard_implementation(program, &interface, file)
        };
        if asks_for_it(&of, file).is_some_and(is_met_outside) {
            all.push(unknown(file, span));
        }
    }
    all
}

/// A struct may get the method from an interface that it embeds.
fn is_concrete(program: &Program, value: &Value) -> bool {
    let inner = underlying(program, &value.clone().into());
    let is_interface = |one: &Value| matches!(one, Value::Instance(decl, _) if program.decl(*decl).kind == Kind::Interface);
    !inner.any(is_interface)
}

/// Whether the value gets the method from an outside type. `None` where its type isn't known.
fn is_outside(program: &Program, flow: &Meeting, name: &str) -> Option<bool> {
    match pointee(program, &flow.value).values() {
        [Value::Outside(outside)] => Some(outside.name.contains('#')),
        [Value::Unknown] => None,
        [own @ Value::Instance(..)] if flow.value != flow.expected => {
            let selected = members::select(program, own, name, flow.file, &[]);
            Some(
                selected.members.is_empty() && (selected.standard.is_some() || selected.is_clouded),
            )
        }
        _ => Some(false),
    }
}

fn has_standard_implementation(
    program: &Program,
    interface: &Value,
    file: recut_index::FileId,
) -> bool {
    let needs = identity::needs(program, interface, file);
    let is_imported = |name| {
        let quoted = format!("\"{}\"", super::standard::package_of(name));
        !program.files_with(&Go, &quoted).is_empty()
    };
    DESCRIBED.iter().any(|known| {
        let value = Type::outside(OutsideKind::Instance, known.name);
        identity::satisfies(program, &value.values()[0], &needs) && is_imported(known.name)
    })
}
