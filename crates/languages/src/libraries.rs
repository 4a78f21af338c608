//! The built-in descriptions of libraries, which are the files of each language's `libraries/`.

/// Defines `libraries()`, which reads the named files when it is first called.
macro_rules! built_in {
    ($($name:literal)*) => {
        fn libraries() -> &'static recut_index::libraries::Libraries {
            static ALL: std::sync::OnceLock<recut_index::libraries::Libraries> = std::sync::OnceLock::new();
            ALL.get_or_init(|| recut_index::libraries::Libraries::built_in(&[
                $(($name, include_str!(concat!("libraries/", $name, ".toml")))),*
            ]))
        }
    };
}

pub(crate) use built_in;

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn every_file_is_listed_and_valid() {
        for language in crate::ALL.iter() {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("src")
                .join(language.id());
            let files = std::fs::read_dir(folder.join("libraries")).map_or(0, Iterator::count);
            let libraries = language.libraries().cloned().unwrap_or_default();
            assert_eq!(libraries.names().count(), files, "{}", language.id());
            assert_eq!(libraries.faults(language.id()), [""; 0]);
        }
    }
}
