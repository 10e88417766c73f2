//! Addresses, patterns and CSV files, as people type and save them.

use hooksieve::relay::address::cleaned;
use hooksieve::relay::patterns::selects;
use hooksieve::relay::suppression::SuppressionReason::{Bounced, Complained, Manual};
use hooksieve::relay::suppression_csv::Import;
use hooksieve::relay::warnings::type_warnings;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::NOW;

fn texts(list: &[&str]) -> Vec<String> {
    list.iter().map(|text| text.to_string()).collect()
}

fn addresses(file: &[u8], column: Option<&str>) -> Result<String, String> {
    let import = Import::read(file, column, NOW).map_err(|problem| problem.message)?;
    let skipped = import.skipped_rows.iter().map(|row| format!("line {}", row.line));
    Ok(Vec::from_iter(import.suppressions.into_iter().map(|entry| entry.address).chain(skipped)).join(", "))
}

#[wasm_bindgen_test(unsupported = test)]
fn a_pasted_address_is_cleaned() {
    let pasted = [
        "Ann@Example.com.",
        "'ann@example.com'",
        "“ann@example.com”,",
        "<ann@example.com",
        "[ann@example.com]",
        "\u{feff}an\u{200b}n@exam\u{ad}ple.com\u{202c}",
        "\u{a0}ann@example.com;",
        "mailto:ann@example.com?subject=Hi",
        "\"Lee, Ann\" <ann@example.com>",
        "ann@example.com <ann@example.com>",
        "「ann@example.com」。",
        "• ann@example.com\u{3164}",
    ];
    for text in pasted {
        assert_eq!(cleaned(text).as_deref(), Ok("ann@example.com"), "{text}");
    }
    for text in
        ["o'neil+a_b@mail.example.co.uk", "=cmd@example.com", "jürgen@münchen.de", "用户@例子.中国", "अर्जुन@उदाहरण.भारत"]
    {
        assert_eq!(cleaned(text).as_deref(), Ok(text));
    }
    assert_eq!(cleaned("o’neil@example.com").as_deref(), Ok("o'neil@example.com"));
}

#[wasm_bindgen_test(unsupported = test)]
fn what_is_not_one_address_is_refused_with_its_cause() {
    let cases = [
        ("ann", "no @"),
        ("*@spam.com", "wildcard"),
        ("@spam.com", "bare domain"),
        ("ann@gmail", "not a domain"),
        ("ann@example..com", "not a domain"),
        ("ann@example,com", "not a domain"),
        ("ann@example.co…", "not a domain"),
        ("→ann@example.com", "character"),
        ("a nn@example.com", "space"),
        ("a@x.com b@x.com", "more than one"),
        ("a@x.com, Bo <b@x.com>", "more than one"),
        ("A <a@x.com>, B <b@x.com>", "more than one"),
        ("j\u{fffd}rgen@example.com", "character"),
        ("a\u{85}\u{1}@x.com", "space"),
    ];
    for (text, cause) in cases {
        assert!(cleaned(text).is_err_and(|problem| problem.message.contains(cause)), "{text}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn an_exclusion_wins_in_any_order_and_alone_starts_from_everything() {
    let chosen = |list: &[&str]| ["a.paid", "a.draft", "b", ""].map(|text| selects(&texts(list), text));
    assert_eq!(chosen(&["!a.draft", "a.*"]), [true, false, false, false]);
    assert_eq!(chosen(&["!a.*"]), [false, false, true, true]);
    assert_eq!(chosen(&["*", "!b", "!*.draft"]), [true, false, false, true]);
}

#[wasm_bindgen_test(unsupported = test)]
fn only_a_type_that_can_match_nothing_is_warned_of() {
    let mistaken: [&[&str]; 9] = [
        &["a.paid$"],
        &["All"],
        &["a.paid a.failed"],
        &["push issues"],
        &["\"a\""],
        &["a.(x|y)"],
        &["invoice."],
        &["!*"],
        &["a.paid", "!a.*"],
    ];
    for list in mistaken {
        assert_eq!(type_warnings(&texts(list)).len(), 1, "{list:?}");
    }
    let sound = [
        "*",
        "a.*",
        "!a.draft",
        "Rendering Failure",
        "* Hook",
        "$pageview",
        "orders/create",
        "PAYMENT.SALE.COMPLETED",
        "jira:issue_created",
    ];
    assert_eq!(type_warnings(&texts(&sound)), [""; 0]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_mistaken_exclusion_is_said_to_exclude_no_type() {
    for (pattern, effect) in [("a,b", "match nothing"), ("!a,b", "exclude no type"), ("!", "exclude no type")] {
        assert!(type_warnings(&texts(&[pattern]))[0].contains(effect), "{pattern}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_file_gives_the_same_addresses_however_it_was_saved() {
    let files: [&[u8]; 11] = [
        b"a@x.com\nb@x.com",
        b"\xEF\xBB\xBFa@x.com\r\nB@x.com\r\na@x.com\r\n",
        b"\xEF\xBB\xBF\"Email\",Name\ra@x.com,\"Lee, Ann\"\rb@x.com,Bo\r",
        b"sep=;\nName;E-Mail\nJ\xFCrgen, Jr;a@x.com\n;\nBo; b@x.com \n",
        b"Name\tRecipient\nAnn\ta@x.com\nBo\t<b@x.com>\n",
        b"Bounces\nExported by,me@shop.com\n\nEmail Address,Day\na@x.com,1\nb@x.com,2\n",
        b"Kunde,Ort\na@x.com,Bonn\nb@x.com,Ulm\n",
        b"From,Customer\nme@shop.com,a@x.com\nme@shop.com,b@x.com\n",
        b"address,email\n1 High St,a@x.com\n2 High St,b@x.com\n",
        b"error,address\n550 <c@x.com>,a@x.com\n550 <d@x.com>,b@x.com\n",
        b"email,error\na@x.com,\"These failed:\n  alias@x.com\n\"\nb@x.com,\n",
    ];
    for file in files {
        assert_eq!(addresses(file, None).as_deref(), Ok("a@x.com, b@x.com"), "{}", file.escape_ascii());
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn no_row_of_a_file_is_dropped_or_guessed_at_in_silence() {
    let file = b"email,n\n\n\noops,1\na@x.com,2\n,3\n";
    assert_eq!(addresses(file, None).as_deref(), Ok("a@x.com, line 4, line 6"));
    assert_eq!(addresses(b"email\r\n\r\noops\r\na@x.com\r\nno\r\n", None).as_deref(), Ok("a@x.com, line 3, line 5"));
    assert_eq!(addresses(b"a@x\nb@x.com\n", None).as_deref(), Ok("b@x.com, line 1"));
    let two = b"Customer,Owner\na@x.com,b@x.com\n";
    assert_eq!([Some("owner"), Some("2")].map(|column| addresses(two, column).unwrap()), ["b@x.com"; 2]);
    let endless = [b"a@x.com\n".as_slice(), &b"x\n".repeat(200_000)].concat();
    let refused: [(&[u8], _); 6] = [
        (&endless, "more than 200000 rows"),
        (two, "Several columns"),
        (b"\xFF\xFEa\0@\0", "UTF-16"),
        (b"", "no column"),
        (b"From\nme@shop.com\n", "no column"),
        (b"email,note\na@x.com,\"5 inch\nb@x.com,fine\n", "quote that opens on line 2"),
    ];
    for (file, cause) in refused {
        assert!(addresses(file, None).is_err_and(|message| message.contains(cause)), "{}", file.escape_ascii());
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_reason_is_told_from_a_servers_words() {
    let file = b"Email,Reason\na@x.com,HardBounce\nb@x.com,Spam Complaint\nc@x.com,550 spam trap\na@x.com,complaint\nd@x.com,5000 club\n";
    let import = Import::read(file, None, NOW).unwrap();
    let outline = import
        .suppressions
        .iter()
        .map(|entry| (Vec::from_iter(entry.grounds().map(|ground| ground.reason)), entry.first.cause.as_deref()));
    assert_eq!(
        Vec::from_iter(outline),
        [
            (vec![Bounced, Complained], None),
            (vec![Complained], None),
            (vec![Bounced], Some("550 spam trap")),
            (vec![Manual], Some("5000 club"))
        ]
    );
}
