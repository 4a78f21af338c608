//! Which words can be names.

/// Words that PostgreSQL, MySQL or SQLite doesn't take as a table's or a column's name unquoted.
pub const RESERVED: &str = "\
    add all alter analyse analyze and any array as asc asymmetric authorization autoincrement \
    before between bigint binary blob both by call cascade case cast change char character check \
    collate collation column commit concurrently condition constraint continue convert create \
    cross cube current_catalog current_date current_role current_schema current_time \
    current_timestamp current_user cursor database databases dec decimal declare default \
    deferrable delayed delete dense_rank desc describe distinct div do double drop dual each else \
    elseif empty end escape except exists exit explain false fetch float for force foreign freeze \
    from full fulltext function generated get grant group grouping groups having if ignore ilike \
    in index initially inner inout insert int integer intersect interval into is isnull iterate \
    join key keys kill lag lateral lead leading leave left like limit linear lines load localtime \
    localtimestamp lock long loop match maxvalue mod natural not nothing notnull null numeric of \
    offset on only optimize option or order out outer over overlaps partition placing precision \
    primary procedure purge raise range rank read real recursive references regexp release rename \
    repeat replace require restrict return returning revoke right rlike row row_number rows schema \
    schemas select separator session_user set show signal similar smallint some spatial specific \
    sql ssl starting stored symmetric system system_user table tablesample then to trailing \
    transaction trigger true undo union unique unlock unsigned update usage use user using values \
    varchar variadic varying verbose virtual when where while window with write xor";

/// Columns that an engine gives every table, and the rows that triggers and upserts name.
const BUILT_IN: &str = "_rowid_ cmax cmin ctid excluded new oid old rowid tableoid xmax xmin";

/// PostgreSQL cuts longer names short.
const MAX_BYTES: usize = 63;

/// Whether `word` is in a list of lower-case words with spaces between.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|one| one.eq_ignore_ascii_case(word))
}

pub fn is_reserved(word: &str) -> bool {
    is_among(word, RESERVED)
}

pub fn flaw(name: &str) -> Option<&'static str> {
    let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if !starts_well || !name.chars().all(recut_index::is_word_char) {
        Some("a name is letters, digits and underscores, and doesn't start with a digit")
    } else if name.len() > MAX_BYTES {
        Some("PostgreSQL keeps only the first 63 bytes of a name")
    } else if is_among(name, BUILT_IN) || name.to_lowercase().starts_with("sqlite_") {
        Some("the database gives that name a meaning of its own")
    } else {
        None
    }
}

/// A name as one identifier, whatever it holds.
pub fn quoted(name: &str, quote: char) -> String {
    let doubled = name.replace(quote, &format!("{quote}{quote}"));
    format!("{quote}{doubled}{quote}")
}

/// Whether a script bears the marks of MySQL, where `"text"` is a string and `\` escapes.
pub fn looks_like_mysql(text: &str) -> bool {
    let marks = [
        "ENGINE=",
        "ENGINE =",
        "engine=",
        "AUTO_INCREMENT",
        "auto_increment",
        "/*!",
    ];
    marks.iter().any(|mark| text.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_in_a_name_cannot_end_it() {
        assert_eq!(quoted(r#"a"; DROP"#, '"'), r#""a""; DROP""#);
        assert_eq!(quoted("a`b", '`'), "`a``b`");
    }
}
