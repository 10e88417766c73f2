//! Retry times, routing, rotation, and when an alert opens and closes.

use std::collections::BTreeSet;

use hooksieve::relay::alerts::{Health, Incidents, Trouble, TroubleKind, is_storage_short};
use hooksieve::relay::config::Config;
use hooksieve::relay::delivery::{State, Status};
use hooksieve::relay::placement::{Home, LookUpAnswer, choose, home, routing_key};
use hooksieve::relay::refusals::{MAX_ENTRIES, Refusal, RefusalLog};
use hooksieve::relay::registry::Registry;
use hooksieve::relay::retry::{MAX_RETRY_AFTER, Retry, parse_retry_after};
use hooksieve::relay::text::matches;
use hooksieve::relay::{DAY, HOUR, MINUTE, Millis, Problem, ProblemCode, SECOND};
use hooksieve::{Options, Request, Unsigned, Verifier};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::{CONTEXT, NOW, SECRET, fields, set};

fn retry_times(retry: &Retry) -> Vec<Millis> {
    let waits = (1..).map_while(|failures| retry.wait(failures, None, 0.0));
    waits.scan(0, |time, wait| Some(*time + wait).inspect(|sum| *time = *sum)).collect()
}

#[wasm_bindgen_test(unsupported = test)]
fn the_schedules_are_those_in_the_manual() {
    let default = [5 * SECOND, MINUTE, 5 * MINUTE, 30 * MINUTE, HOUR, 6 * HOUR, DAY, 2 * DAY, 3 * DAY];
    assert_eq!(retry_times(&Retry::Default), default);
    let day = retry_times(&Retry::Day);
    assert_eq!((day.len(), day.last()), (10, Some(&DAY)));
    assert_eq!(retry_times(&Retry::None), [0; 0]);
}

#[wasm_bindgen_test(unsupported = test)]
fn jitter_and_retry_after_only_lengthen_a_wait_and_only_so_far() {
    let wait = |header: &str, random| Retry::Waits(vec![10.0]).wait(1, parse_retry_after(header, NOW), random).unwrap();
    assert_eq!([wait("", 0.0), wait("", 1.0)], [10_000, 11_000]);
    let headers =
        ["3", " 30 ", "Fri, 15 Jan 2027 08:10:00 GMT", "Fri, 15 Jan 2027 07:00:00 GMT", "18446744073709551615"];
    assert_eq!(headers.map(|header| wait(header, 0.0)), [10_000, 30_000, 10 * MINUTE, 10_000, MAX_RETRY_AFTER]);
    let lists = [vec![0.0; 50], vec![0.0; 51], vec![-1.0], vec![3e6]];
    assert_eq!(lists.map(|waits| Retry::Waits(waits).is_valid()), [true, false, false, false]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_wildcard_is_any_run_of_characters() {
    for (pattern, fits, unfit) in
        [("a.*", "a.", "ab"), ("*.b", "a.b", "a.bc"), ("a*a", "aa", "a"), ("*a*b*", "1a2b3", "ba")]
    {
        assert!(matches(pattern, fits) && !matches(pattern, unfit), "{pattern}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn an_event_keeps_its_home_and_prefers_the_shard_that_knows_it() {
    // SHA-256 of "abc" starts with 0xba78, which is 47,736.
    assert_eq!([1, 5, 7, 32].map(|layout| home("abc", layout).index), [0, 1, 3, 24]);
    assert_eq!([false, true].map(|has_own_key| routing_key("key", Some("subject"), has_own_key)), ["subject", "key"]);
    let (old, current) = (Home { layout: 1, index: 0 }, Home { layout: 4, index: 2 });
    let chosen = |[at_current, at_old]: [_; 2]| choose(current, [(current, at_current), (old, at_old)].into_iter());
    let (stranger, busy, holder) = (LookUpAnswer::Unknown, LookUpAnswer::BusyWithSubject, LookUpAnswer::HoldsKey);
    assert_eq!(
        [[stranger; 2], [stranger, busy], [busy, holder], [holder, busy]].map(chosen),
        [current, old, old, current]
    );
}

#[wasm_bindgen_test(unsupported = test)]
fn both_secrets_sign_until_the_overlap_ends() {
    const NEW: &str = "whsec_YW5vdGhlciB0ZXN0IHNlY3JldCwgZm9yIGxhdGVy";
    let mut registry = Registry::default();
    set(&mut registry, "app", json!({}));
    let rotation = || fields(json!({ "secret": NEW, "overlap": 60 }));
    let once = registry.endpoint_named("app").unwrap().rotated(rotation(), &CONTEXT).unwrap();
    let endpoint = once.rotated(rotation(), &CONTEXT).unwrap();
    let verifies = |(secret, now)| {
        let signed = endpoint.signer(now).unwrap().sign(&Unsigned::new(&"{}", "1", now)).unwrap();
        let verifier = Verifier::new(&Options::preset("standard-webhooks").unwrap(), &[secret]).unwrap();
        verifier.verify(&Request::new(&"{}", &signed.header_pairs(), now)).is_ok()
    };
    let cases = [(NEW, NOW), (SECRET, NOW + MINUTE - 1), (SECRET, NOW + MINUTE), (NEW, NOW + MINUTE)];
    assert_eq!(cases.map(verifies), [true, true, false, true]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_status_follows_from_state_and_endpoint() {
    let mut registry = Registry::default();
    set(&mut registry, "on", json!({}));
    set(&mut registry, "off", json!({ "enabled": false }));
    let [on, off, gone] = ["on", "off", "gone"].map(|name| registry.endpoint_named(name).ok());
    assert_eq!([on, off, gone].map(|to| Status::of(None, to)), [Status::Pending, Status::Parked, Status::Cancelled]);
    let ended = [State::Delivered, State::Failed].map(|state| Status::of(Some(state), gone));
    assert_eq!(ended, [Status::Delivered, Status::Failed]);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_endpoint_is_failing_from_ten_in_twenty_until_five_succeed_in_a_row() {
    let is_failing = |outcomes: String| {
        let mut health = Health::default();
        outcomes.chars().for_each(|outcome| health.record_attempt(outcome == '+', NOW));
        health.troubles().any(|kind| kind == TroubleKind::FailureRate)
    };
    let bad = "-".repeat(10);
    assert!(["+-".repeat(10), bad.clone() + "++++", bad.clone() + "++++-++++"].into_iter().all(is_failing));
    assert!(!["-".repeat(9), "++-".repeat(30), bad.clone() + "+++++", bad + "+++++-"].into_iter().any(is_failing));
}

#[wasm_bindgen_test(unsupported = test)]
fn exhausted_attempts_are_over_once_replayed_or_after_a_good_hour() {
    let after = |(succeeded, was_exhausted, wait)| {
        let mut health = Health::default();
        health.add_exhausted(NOW);
        if was_exhausted {
            health.remove_exhausted();
        }
        health.record_attempt(succeeded, NOW + wait);
        health.troubles().count()
    };
    let sequels = [(true, true, 0), (true, false, HOUR - 1), (true, false, HOUR), (false, false, DAY)];
    assert_eq!(sequels.map(after), [0, 1, 0, 1]);
    let shares = [(0.79, false), (0.8, false), (0.7, true), (0.69, true)];
    assert_eq!(shares.map(|(share, was_short)| is_storage_short(share, was_short)), [false, true, true, false]);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_incident_is_announced_once_however_many_report_it() {
    let trouble = || BTreeSet::from([Trouble { kind: TroubleKind::Storage, subject: "main".into() }]);
    let mut incidents = Incidents::default();
    let reports = [("a", trouble()), ("b", trouble()), ("a", BTreeSet::new()), ("b", BTreeSet::new())];
    let changes = reports
        .map(|(shard, troubles)| incidents.report(shard, troubles, |_| true, NOW).pop().map(|it| it.resolved_at));
    assert_eq!(changes, [Some(None), None, None, Some(Some(NOW))]);
}

#[wasm_bindgen_test(unsupported = test)]
fn the_refusal_log_stays_small_under_a_flood_and_knows_when_it_is_over() {
    let mut log = RefusalLog::default();
    for second in 0..3600 {
        log.record(Refusal::new(
            &Problem::new(ProblemCode::TokenReused, "x".repeat(5000)),
            Vec::new(),
            NOW + second * SECOND,
        ));
    }
    assert_eq!((log.entries.len(), log.entries[0].count, log.by_code["token_reused"]), (MAX_ENTRIES, 60, 3600));
    assert!(serde_json::to_string(&log).unwrap().len() < 25_000);
    let is_spiking = |(minutes, was_spiking)| log.is_spiking(100, was_spiking, NOW + HOUR + minutes * MINUTE);
    assert_eq!([(3, false), (4, false), (4, true), (5, true)].map(is_spiking), [true, false, true, false]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_token_is_remembered_for_as_long_as_it_verifies_whatever_the_retention() {
    let source =
        |provider, tolerance: Option<i64>| json!({ "provider": provider, "secret": "KEY", "tolerance": tolerance });
    let month = Some(30 * DAY / SECOND);
    let sources = json!({ "usual": source("mailgun", None), "lenient": source("mailgun", month), "no-token": source("svix", month) });
    let variables = json!({ "SOURCES": sources, "KEY": SECRET, "RETENTION_DAYS": 1 });
    let config = Config::parse(&|name| variables.get(name).cloned());
    assert_eq!(config.mistakes(), [""; 0]);
    let lives = ["usual", "lenient", "no-token", "removed"].map(|source| config.token_life(source) / DAY);
    assert_eq!(lives, [8, 60, 8, 8]);
}
