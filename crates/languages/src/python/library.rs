//! What is known of code outside the repository.

use recut_index::facts::{Flags, Kind};
use recut_index::{DeclRef, Found, Program, Query, Value};

use super::is_among;

const STANDARD_MODULES: &str = "\
    __future__ _thread abc aifc annotationlib antigravity argparse array ast asynchat asyncio \
    asyncore atexit audioop base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb \
    chunk cmath cmd code codecs codeop collections colorsys compileall compression concurrent \
    configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses \
    datetime dbm decimal difflib dis distutils doctest email encodings ensurepip enum errno \
    faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc genericpath \
    getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib \
    imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale \
    logging lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt \
    multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os \
    ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix \
    posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue \
    quopri random re readline reprlib resource rlcompleter runpy sched secrets select selectors \
    shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 \
    sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct subprocess \
    sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap \
    this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty \
    turtle turtledemo types typing typing_extensions unicodedata unittest urllib uu uuid venv \
    warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile \
    zipimport zlib zoneinfo";

/// Modules whose names the prelude declares without a prefix.
const UNPREFIXED: &str = "builtins typing typing_extensions collections.abc";

/// Members that libraries look for on whatever they are given.
const DUCK_TYPED: &str = "acquire buffer close closed create_module encoding exec_module fileno filter \
    find_spec flush format handle isatty items keys read read1 readable readinto readline \
    readlines release seek seekable send tell throw truncate writable write writelines";

pub fn is_standard(dotted: &str) -> bool {
    is_among(STANDARD_MODULES, dotted.split('.').next().unwrap_or(dotted))
}

pub fn is_duck_typed(name: &str) -> bool {
    is_among(DUCK_TYPED, name)
}

pub fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// Whether instances of this outside class have whatever members they are given or asked for.
pub fn is_open_object(dotted: &str) -> bool {
    dotted.ends_with("Mock") || dotted.ends_with("Namespace") || dotted.ends_with("ModuleType")
}

/// Whether a function of this name sets its keywords as attributes of an open object.
pub fn sets_keywords(name: &str) -> bool {
    is_open_object(name) || is_among("configure_mock create_autospec", name)
}

/// The prelude declares `logging.Handler` as `logging_Handler`.
pub fn described(program: &Program, module: &str, query: Query) -> Found {
    let name = match is_among(UNPREFIXED, module) {
        true => query.name.to_owned(),
        false => format!("{}_{}", module.replace('.', "_"), query.name),
    };
    program.in_prelude(Query::implied(&name, query.file))
}

/// Whether a class is, or inherits from, the prelude's class of this name.
pub fn descends_from(program: &Program, class: DeclRef, name: &str) -> bool {
    let ancestry = program.ancestry(class);
    let mut ancestors = ancestry.types.iter().map(|ancestor| ancestor.decl);
    ancestors.any(|it| !program.sources.in_repository(it.file) && program.decl(it).name == name)
}

/// The dotted names of the bases that nothing describes.
pub fn outside_bases(program: &Program, class: DeclRef) -> Vec<String> {
    let mut names = Vec::new();
    for base in &program.ancestry(class).outside {
        for value in program.eval(base.file, base.id).values() {
            if let Value::Outside(outside) = value {
                names.push(outside.name.to_string());
            }
        }
    }
    names
}

pub fn has_opaque_base(program: &Program, class: DeclRef) -> bool {
    let ancestry = program.ancestry(class);
    !ancestry.outside.is_empty() || !ancestry.unknown.is_empty()
}

/// The class that declares a member.
pub fn class_of(program: &Program, member: DeclRef) -> Option<DeclRef> {
    (program.owner(member)).filter(|&owner| program.decl(owner).kind.is_type())
}

pub fn is_dictionary_key(program: &Program, member: DeclRef) -> bool {
    class_of(program, member).is_some_and(|class| descends_from(program, class, "TypedDict"))
}

pub fn is_enum_member(program: &Program, member: DeclRef) -> bool {
    let decl = program.decl(member);
    let is_constant = decl.kind == Kind::Field && !decl.is(super::notes::ASSIGNED | Flags::TYPED);
    let in_enum = |class| descends_from(program, class, "enum_Enum");
    decl.kind == Kind::EnumMember || (is_constant && class_of(program, member).is_some_and(in_enum))
}
