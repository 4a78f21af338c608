use crate::{Files, checked};

const TERMS: &str = "vocabulary = [
    { term = 'Settlement', aliases = ['transaction', 'txn', 'money transfer'] },
    { term = 'Ledger Entry', aliases = 'posting' },
    { term = 'Transaction Fee' },
    { term = 'Class', aliases = 'lesson', paths = 'school/' },
]";

fn renames(files: Files) -> Vec<String> {
    let findings = checked(TERMS, files).findings.into_iter();
    (findings.map(|one| one.rename.map_or(one.fix, |rename| rename.new_name))).collect()
}

#[test]
fn the_term_takes_the_style_of_the_name() {
    let cases = [
        ("transaction_data", Some("settlement_data")),
        ("loadTransactions", Some("loadSettlements")),
        ("TransactionStore", Some("SettlementStore")),
        ("MAX_POSTINGS", Some("MAX_LEDGER_ENTRIES")),
        ("POSTING", Some("LEDGER_ENTRY")),
        ("Posting", Some("LedgerEntry")),
        ("postingId", Some("ledgerEntryId")),
        ("_last_posting2", Some("_last_ledger_entry2")),
        ("test_lastPosting", Some("test_lastLedgerEntry")),
        ("HTTPTxnURL", Some("HTTPSettlementURL")),
        (
            "money_transfer_to_posting",
            Some("settlement_to_ledger_entry"),
        ),
        ("größeTxn", Some("größeSettlement")),
        ("transaction_fee", None),
        ("transactional", None),
        ("composting", None),
        ("lesson", None),
    ];
    for (name, expected) in cases {
        let found = renames(&[("a.py", &format!("{name} = 1\n"))]);
        assert_eq!(found, Vec::from_iter(expected), "{name}");
    }
}

#[test]
fn a_name_of_one_word_takes_the_style_around_it() {
    assert_eq!(renames(&[("a.py", "posting = 1\n")]), ["ledger_entry"]);
    assert_eq!(
        renames(&[("a.ts", "export let posting = 1;\n")]),
        ["ledgerEntry"]
    );
    assert_eq!(
        renames(&[("a.py", "posting = lastOne = 1\n")]),
        ["ledgerEntry"]
    );
}

#[test]
fn a_symbol_is_reported_once_and_a_librarys_never() {
    let files = &[
        (
            "a.py",
            "from db import transaction\ntxn = 1\ntxn = 2\n# A posting.\n",
        ),
        ("b.py", "from a import txn\nprint(txn, 'posting')\n"),
    ];
    assert_eq!(renames(files), ["settlement"]);
}

#[test]
fn no_rename_is_offered_to_a_keyword() {
    let found = renames(&[("school/a.py", "lesson = 1\n")]);
    assert!(found[0].contains("`class` won't do"), "{found:?}");
}
