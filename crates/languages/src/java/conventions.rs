//! What well-known libraries do with names.

use recut_index::libraries::Fact;

use super::libraries;

/// What a method of this name does with names, in whichever library has one.
#[derive(Clone, Copy)]
pub enum Library {
    Prints,
    ToString,
    ConstantName,
    ValueOf,
    TypeName,
    /// Finds a member of the receiver's class by name, or lists them.
    Member,
    /// Finds a member of its first argument by name.
    MemberOfArgument,
    /// Finds a class by name.
    Class,
    Serialises,
}

pub fn library(method: &str) -> Option<Library> {
    Some(match method {
        "print" | "println" | "printf" | "format" | "formatted" | "append" => Library::Prints,
        "toString" | "deepToString" => Library::ToString,
        "name" => Library::ConstantName,
        "valueOf" => Library::ValueOf,
        "getSimpleName" | "getName" | "getCanonicalName" | "getTypeName" => Library::TypeName,
        "getMethod"
        | "getDeclaredMethod"
        | "getField"
        | "getDeclaredField"
        | "getFields"
        | "getDeclaredFields"
        | "getMethods"
        | "getDeclaredMethods"
        | "getRecordComponents" => Library::Member,
        "findVirtual"
        | "findStatic"
        | "findSpecial"
        | "findGetter"
        | "findSetter"
        | "findStaticGetter"
        | "findStaticSetter"
        | "findVarHandle"
        | "findStaticVarHandle"
        | "newUpdater"
        | "getBeanInfo" => Library::MemberOfArgument,
        "forName" | "loadClass" => Library::Class,
        "toJson" | "toJsonTree" | "fromJson" | "writeValue" | "writeValueAsString"
        | "writeValueAsBytes" | "readValue" | "convertValue" | "marshal" | "writeObject" => {
            Library::Serialises
        }
        _ => return None,
    })
}

/// A piece of every name in [`library`] that leads to a lookup.
pub const REFLECTION: [&str; 16] = [
    "getMethod",
    "getField",
    "getDeclared",
    "getRecordComponents",
    "findVirtual",
    "findStatic",
    "findVarHandle",
    "newUpdater",
    "getBeanInfo",
    "forName",
    "loadClass",
    "toJson",
    "fromJson",
    "writeValue",
    "readValue",
    "writeObject",
];

/// Whether an annotation's strings are sure not to name a symbol.
pub fn only_labels(annotation: &str) -> bool {
    libraries().says(Fact::SetsKey, annotation) || libraries().says(Fact::Labels, annotation)
}

/// The property of which this is a bean's getter or setter.
pub fn bean_property(method: &str) -> Option<String> {
    let mut prefixes = ["get", "set", "is"].into_iter();
    let mut rest = prefixes
        .find_map(|prefix| method.strip_prefix(prefix))?
        .chars();
    let first = rest.next().filter(|first| first.is_uppercase())?;
    Some(first.to_lowercase().chain(rest).collect())
}
