//! What the compiler and well-known libraries do with names.

use recut_index::libraries::Fact;

use super::libraries;

/// What a method of this name does with names, in whichever library has one.
#[derive(Clone, Copy)]
pub enum Library {
    Prints,
    ToString,
    /// Turns an enum's members into their names, or back.
    EnumName,
    /// Finds a member of the receiver's type by name, or lists them.
    Member,
    /// Finds a type by name.
    Type,
    /// Tells bindings which property has changed.
    Notifies,
    Serialises,
}

pub fn library(method: &str) -> Option<Library> {
    Some(match method {
        "Write" | "WriteLine" | "Format" | "Append" | "AppendFormat" | "AppendLine" | "Join"
        | "Concat" => Library::Prints,
        "ToString" => Library::ToString,
        "Parse" | "TryParse" | "GetName" | "GetNames" => Library::EnumName,
        "GetMethod" | "GetProperty" | "GetField" | "GetEvent" | "GetMember" | "GetNestedType"
        | "InvokeMember" | "GetMethods" | "GetProperties" | "GetFields" | "GetMembers"
        | "GetRuntimeMethod" | "GetRuntimeProperty" | "GetRuntimeField" => Library::Member,
        "GetType" => Library::Type,
        "OnPropertyChanged" | "RaisePropertyChanged" | "NotifyPropertyChanged" => Library::Notifies,
        "Serialize"
        | "SerializeAsync"
        | "SerializeObject"
        | "SerializeToUtf8Bytes"
        | "Deserialize"
        | "DeserializeAsync"
        | "DeserializeObject"
        | "ReadFromJsonAsync"
        | "GetFromJsonAsync"
        | "PostAsJsonAsync"
        | "PutAsJsonAsync"
        | "WriteAsJsonAsync" => Library::Serialises,
        _ => return None,
    })
}

/// A piece of each name in [`library`] that leads to a lookup.
pub const REFLECTION: [&str; 10] = [
    "GetMethod",
    "GetPropert",
    "GetField",
    "GetEvent",
    "GetMember",
    "GetRuntime",
    "InvokeMember",
    ".GetType(",
    "erialize",
    "JsonAsync",
];

/// Whether a call wants the current name of a symbol, so that `nameof` should follow a rename.
pub fn takes_names(callee: &str) -> bool {
    matches!(library(callee), Some(Library::Member | Library::Notifies))
        || callee.starts_with("Throw")
        || callee.ends_with("Exception")
        || callee.ends_with("NotNull")
        || matches!(callee, "PropertyChangedEventArgs" | "SetProperty")
}

/// Members that syntax calls without naming them, each with a word that such syntax holds.
pub const PATTERN_MEMBERS: [(&str, &str); 13] = [
    ("Add", ""),
    ("Count", "["),
    ("Current", "foreach"),
    ("Deconstruct", ""),
    ("GetAsyncEnumerator", "foreach"),
    ("GetAwaiter", "await"),
    ("GetEnumerator", "foreach"),
    ("GetResult", "await"),
    ("IsCompleted", "await"),
    ("Length", "["),
    ("MoveNext", "foreach"),
    ("MoveNextAsync", "foreach"),
    ("Slice", "["),
];

/// The methods that a query expression is translated into.
pub const QUERY_METHODS: [&str; 11] = [
    "Cast",
    "GroupBy",
    "GroupJoin",
    "Join",
    "OrderBy",
    "OrderByDescending",
    "Select",
    "SelectMany",
    "ThenBy",
    "ThenByDescending",
    "Where",
];

/// Whether an attribute's strings are sure not to name a symbol.
pub fn only_labels(attribute: &str) -> bool {
    libraries().says(Fact::SetsKey, attribute) || libraries().says(Fact::Labels, attribute)
}
