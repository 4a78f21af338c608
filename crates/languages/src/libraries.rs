//! The built-in descriptions of libraries, which are the files of `libraries/`.

use std::sync::LazyLock;

use recut_index::libraries::Libraries;

/// Each language's are read when it is first asked about one.
macro_rules! built_in {
    ($id:ident, $language:literal: $($name:literal)*) => {
        pub static $id: LazyLock<Libraries> = LazyLock::new(|| {
            Libraries::built_in(&[$(
                ($name, include_str!(concat!("../libraries/", $language, "/", $name, ".toml")))
            ),*])
        });
    };
}

built_in! { CSHARP, "csharp":
    "aspnet" "logging" "mongodb" "moq" "mstest" "mvvm-toolkit" "newtonsoft-json" "nsubstitute"
    "nunit" "shouldly" "standard" "unity" "xunit"
}

built_in! { GO, "go":
    "go-cmp" "gotest-tools" "pkg-errors" "tags" "testify" "x"
}

built_in! { JAVA, "java":
    "assertj" "commons-io" "commons-lang" "gson" "guava" "hamcrest" "jackson" "jaxb" "jpa" "jsonb"
    "junit" "log4j" "lombok" "mockito" "mongodb" "moshi" "nullness" "slf4j" "spring" "standard"
}

built_in! { PYTHON, "python":
    "alembic" "annotation-readers" "attrs" "backoff" "cachetools" "celery" "click" "colorama"
    "dateutil" "django" "freezegun" "httpx" "huey" "hypothesis" "markupsafe" "mock" "more-itertools"
    "msgspec" "numpy" "packaging" "picklers" "pydantic" "pytest" "pytz" "requests" "rq" "six"
    "sqlmodel" "standard" "tenacity" "tqdm"
}

built_in! { RUST, "rust":
    "anyhow" "arbitrary" "argh" "async-trait" "bevy" "bytemuck" "clap" "derive_more" "lazy_static"
    "log" "num-derive" "serde" "standard" "static_assertions" "strum" "thiserror" "tokio" "zeroize"
}

built_in! { TYPESCRIPT, "typescript":
    "angular" "astro" "ava" "aws-lambda" "chai" "chalk" "classnames" "clsx" "date-fns" "debug" "dom-testing"
    "jest" "lodash" "mocha" "nest" "next" "nuxt" "react" "remix" "rxjs" "semver" "sinon" "standard"
    "sveltekit" "tape" "tools" "tslib" "uuid" "uvu" "vitest" "vscode" "vue"
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn every_file_is_listed_and_valid() {
        for language in crate::ALL {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("libraries");
            let files = std::fs::read_dir(folder.join(language.id())).map_or(0, Iterator::count);
            let libraries = language.libraries().cloned().unwrap_or_default();
            assert_eq!(libraries.names().count(), files, "{}", language.id());
            assert_eq!(libraries.faults(language.id()), [""; 0]);
        }
    }
}
