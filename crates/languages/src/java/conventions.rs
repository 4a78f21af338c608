//! What well-known libraries do with names.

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

/// Methods and fields that the platform finds by name.
pub const SERIALISATION_HOOKS: [&str; 7] = [
    "readObject",
    "readObjectNoData",
    "readResolve",
    "serialPersistentFields",
    "serialVersionUID",
    "writeObject",
    "writeReplace",
];

/// Lombok annotations that generate members named after fields.
pub const GENERATORS: [&str; 8] = [
    "Builder",
    "Data",
    "FieldNameConstants",
    "Getter",
    "Setter",
    "SuperBuilder",
    "Value",
    "With",
];

/// Whether an annotation can give a member the name that it is stored or bound under.
pub fn names_key(annotation: &str) -> bool {
    matches!(
        annotation,
        "BsonProperty"
            | "Column"
            | "Field"
            | "JoinColumn"
            | "Json"
            | "JsonGetter"
            | "JsonProperty"
            | "JsonSetter"
            | "JsonbProperty"
            | "PathVariable"
            | "RequestHeader"
            | "RequestParam"
            | "SerializedName"
            | "XmlAttribute"
            | "XmlElement"
            | "XmlEnumValue"
    )
}

pub fn omits_member(mark: &str) -> bool {
    matches!(
        mark,
        "transient" | "JsonIgnore" | "JsonbTransient" | "Transient" | "XmlTransient"
    )
}

/// Whether an annotation on a class makes keys or columns of its members' names.
pub fn maps_fields(annotation: &str) -> bool {
    annotation.starts_with("Json")
        || annotation.starts_with("Xml")
        || matches!(
            annotation,
            "ConfigurationProperties" | "Document" | "Embeddable" | "Entity" | "MappedSuperclass"
        )
}

/// Whether an annotation's strings are sure not to name a symbol.
pub fn only_labels(annotation: &str) -> bool {
    names_key(annotation)
        || matches!(
            annotation,
            "Deprecated"
                | "Disabled"
                | "DisplayName"
                | "Ignore"
                | "SuppressWarnings"
                | "Table"
                | "Tag"
        )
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
