use std::rc::Rc;

use hooksieve::relay::config::Config;
use hooksieve::relay::source_book::{Reading, SourceBook, Step};
use hooksieve::relay::stored_source::{StoredSource, StoredSources};
use hooksieve::relay::{HOUR, Millis, SECOND};
use hooksieve::{Options, Request, Signer, Unsigned};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::{NOW, fields};

fn put(table: Value, old: Option<&StoredSource>) -> Result<StoredSource, String> {
    StoredSource::put("billing", fields(table).into(), old, NOW).map_err(|problem| problem.message)
}

fn stored(revision: u32, source: StoredSource) -> Option<StoredSources> {
    Some(StoredSources { revision, sources: [("billing".into(), source)].into() })
}

fn stripe(secret: &str) -> StoredSource {
    put(json!({ "provider": "stripe", "secret": secret }), None).unwrap()
}

fn takes(config: &Config, secret: &str) -> bool {
    let signer = Signer::new(&Options::preset("stripe").unwrap(), &[secret]).unwrap();
    let signed = signer.sign(&Unsigned::new(&"{}", "1", NOW)).unwrap();
    let verifier = config.sources["billing"].verifier.as_ref().unwrap();
    verifier.verify(&Request::new(&"{}", &signed.header_pairs(), NOW)).is_ok()
}

fn reading(step: Step) -> Reading {
    let (Step::Read(reading) | Step::Use(Some(reading))) = step else { panic!("{step:?}") };
    reading
}

/// A request every 10 ms for a minute. Gives the readings that they caused, and how many of those were waited for.
fn readings_for(name: impl Fn(Millis) -> String) -> (usize, usize) {
    let (mut book, mut counts) = (SourceBook::default(), (0, 0));
    for now in (NOW..NOW + 60 * SECOND).step_by(10) {
        let step = book.next(&name(now), now, now);
        if step != Step::Use(None) {
            counts = (counts.0 + 1, counts.1 + usize::from(matches!(step, Step::Read(_))));
            book.take(reading(step), stored(1, stripe("a")));
        }
    }
    counts
}

#[wasm_bindgen_test(unsupported = test)]
fn neither_a_busy_source_nor_unknown_names_load_the_control_object() {
    assert_eq!(readings_for(|_| "billing".into()), (15, 1));
    assert_eq!(readings_for(|now| format!("guess-{now}")), (30, 30));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_copy_is_not_used_after_ten_seconds_even_if_no_other_can_be_had() {
    let mut book = SourceBook::default();
    let first = reading(book.next("billing", NOW, NOW));
    assert!(matches!(book.next("billing", NOW + 1, NOW + 1), Step::Wait(_)));
    book.take(first, stored(1, stripe("a")));

    let mut readings = 0;
    for now in (NOW + 10 * SECOND..NOW + 20 * SECOND).step_by(10) {
        if let Step::Read(failing) = book.next("billing", now, now) {
            readings += 1;
            book.note_failure(failing);
        }
        assert_eq!(book.next("billing", now, now), Step::Fail);
    }
    assert_eq!(readings, 10);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_answer_that_was_overtaken_does_not_bring_back_a_secret() {
    let (mut book, variables) = (SourceBook::default(), Rc::new(Config::parse(&|_| None)));
    let (slow, quick) = (book.begin_reading(NOW), book.begin_reading(NOW));
    book.take(quick, stored(2, stripe("new")));
    book.take(slow, stored(1, stripe("leaked")));
    let config = book.config(&variables, NOW);
    assert_eq!((takes(&config, "new"), takes(&config, "leaked")), (true, false));
}

#[wasm_bindgen_test(unsupported = test)]
fn an_overlap_ends_on_time_whatever_is_sent_again_meanwhile() {
    let rotate = |source: &StoredSource, now| {
        source.rotated("billing", fields(json!({ "secret": "new", "overlap": 3600 })), now).unwrap()
    };
    let rotated = rotate(&rotate(&stripe("old"), NOW), NOW + HOUR / 2);
    let applied = put(json!({ "provider": "stripe", "secret": "new", "shards": 2 }), Some(&rotated)).unwrap();

    let (mut book, variables) = (SourceBook::default(), Rc::new(Config::parse(&|_| None)));
    let reading = book.begin_reading(NOW);
    book.take(reading, stored(1, applied));
    assert!(takes(&book.config(&variables, NOW + HOUR - 1), "old"));
    let later = book.config(&variables, NOW + HOUR);
    assert_eq!((takes(&later, "new"), takes(&later, "old")), (true, false));
}

#[wasm_bindgen_test(unsupported = test)]
fn secrets_are_kept_for_the_same_provider_and_never_shown() {
    let meta = put(json!({ "provider": "meta", "secret": "hush-1", "verify_token": "hush-2" }), None).unwrap();
    let edited = put(json!({ "provider": "meta", "shards": 2 }), Some(&meta)).unwrap();
    assert_eq!(edited.changes_from(&meta), ["shards"]);
    assert!(!edited.view(NOW).to_string().contains("hush"));

    let respelt = put(json!({ "provider": "meta", "verifyToken": "hush-3" }), Some(&meta)).unwrap();
    assert_eq!(respelt.changes_from(&meta), ["verifyToken"]);
    assert!(put(json!({ "provider": "github" }), Some(&meta)).err().unwrap().contains("changes its provider"));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_source_that_could_not_verify_safely_is_refused() {
    for (table, cause) in [
        (json!({ "provider": "resend", "secret": [crate::SECRET, "hush!"] }), "does not suit"),
        (json!({ "provider": "resend", "secret": "hush!" }), "base64"),
        (json!({ "provider": "stripe", "secret": " " }), "empty"),
        (json!({ "provider": "stripe", "secret": 5 }), "must be text"),
        (json!({ "provider": "stripe", "secrett": "hush" }), "secrett"),
        (json!({ "provider": "mailgun", "secret": "hush", "tolerance": 400_000 }), "345600 seconds at most"),
    ] {
        let message = put(table, None).err().unwrap();
        assert!(message.contains(cause) && !message.contains("hush"), "{message}");
    }
}
