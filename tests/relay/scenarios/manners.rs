//! What the gateway does when a server asks for a rest, fails, or is gone.

use std::collections::BTreeSet;

use hooksieve::relay::alerts::TroubleKind;
use hooksieve::relay::delivery::Status;
use hooksieve::relay::{MINUTE, SECOND};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, about};
use crate::simulation::origin::Reply;

#[wasm_bindgen_test(unsupported = test)]
fn a_pause_holds_back_the_whole_endpoint_and_spends_no_attempt() {
    let replies = [(429, Some(60), 60), (503, Some(60), 60), (429, None, 5), (429, Some(0), 1)];
    for (status, retry_after_seconds, pause) in replies {
        let rig = Rig::new();
        rig.add("app", json!({ "retry": "none" }), Reply { retry_after_seconds, ..Reply::after(0, status) });
        rig.send(1);
        rig.run_for(100);
        rig.set_reply("app", Reply::after(0, 200));
        rig.send(2);
        rig.run_for(2 * MINUTE);
        assert_eq!(rig.times("app"), [0, pause * SECOND, pause * SECOND, pause * SECOND]);
        assert_eq!(rig.summary().counters.totals.delivered, 3);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_pause_that_one_shard_was_asked_for_is_kept_by_all() {
    let rig = Rig::with_shards(4);
    rig.add("app", json!({}), Reply::after(0, 429).retry_after(60));
    rig.send(1);
    rig.run_for(100);
    rig.set_reply("app", Reply::after(0, 200));
    rig.send(30);
    rig.run_for(2 * MINUTE);
    assert_eq!((rig.count_between("app", 0, MINUTE), rig.count_between("app", MINUTE, MINUTE + 10)), (1, 31));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_server_that_puts_an_event_off_for_ever_does_not_keep_it_for_ever() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [1] }), Reply::after(0, 429).retry_after(1));
    rig.send(1);
    rig.run_for(5 * MINUTE);
    assert_eq!((rig.times("app").len(), rig.detail(0).event.status), (52, Status::Failed));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_failing_server_gets_twenty_and_then_five_a_second_until_it_succeeds() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(50, 500));
    rig.send(300);
    rig.run_for(4 * SECOND);
    assert_eq!(rig.count_between("app", 0, 50), 20);
    assert_eq!([1, 2, 3].map(|second| rig.count_between("app", second * SECOND, (second + 1) * SECOND)), [5; 3]);
    assert!(rig.summary().counters.lanes[&1].is_slowed);

    rig.set_reply("app", Reply::after(50, 200));
    rig.run_for(SECOND);
    assert_eq!(BTreeSet::from_iter(rig.events("app")).len(), 300);
    rig.run_for(5 * SECOND);
    assert_eq!(rig.summary().counters.totals.delivered, 300);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_failing_server_gets_five_a_second_from_several_shards_together() {
    let rig = Rig::with_shards(4);
    rig.add("app", json!({}), Reply::after(50, 500));
    rig.send(400);
    rig.run_for(30 * SECOND);
    assert_eq!(rig.count_between("app", 10 * SECOND, 30 * SECOND), 100);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_server_that_refuses_events_is_not_taken_to_be_failing() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(50, 400));
    rig.send(100);
    rig.run_for(300);
    assert_eq!(rig.times("app").len(), 100);
}

#[wasm_bindgen_test(unsupported = test)]
fn probes_take_turns_among_retries_and_the_oldest_and_newest_events() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [0, 0, 0], "concurrency": 1 }), Reply::after(1, 500));
    rig.send(100);
    rig.run_for(2 * SECOND);
    let kinds = rig.seen("app", |visit| match (visit.attempt, visit.event) {
        (2.., _) => "retry",
        (_, 0..50) => "oldest",
        _ => "newest",
    });
    assert_eq!(kinds[20..26], ["oldest", "newest", "retry", "oldest", "newest", "retry"]);
    assert_eq!(Vec::from_iter(rig.events("app").into_iter().filter(|event| *event >= 50))[..3], [99, 98, 97]);
}

#[wasm_bindgen_test(unsupported = test)]
fn good_events_get_past_poison_ones() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(0, 200));
    rig.world.origins.set("app", |visit| Reply::after(10, if visit.event < 300 { 500 } else { 200 }));
    rig.send(300);
    rig.run_for(SECOND);
    let good = rig.send(3);
    rig.run_for(2 * SECOND);
    assert!(BTreeSet::from_iter(rig.events("app")).is_superset(&BTreeSet::from_iter(good)));
    assert_eq!(rig.summary().counters.totals.delivered, 3);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_long_outage_keeps_no_courier_awake() {
    let rig = Rig::new();
    rig.add("app", json!({ "timeout": 5 }), Reply::HANG);
    rig.send(200);
    rig.run_for(MINUTE);
    let late = rig.seen("app", |visit| if visit.at > 45 * SECOND { visit.open } else { 0 });
    assert_eq!(late.into_iter().max(), Some(4));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_410_switches_the_endpoint_off_parks_its_events_and_raises_an_alert() {
    let rig = Rig::with_shards(3);
    rig.add("app", json!({ "retry": "none" }), Reply::after(0, 410));
    rig.send(1);
    rig.run_for(SECOND);
    let events = rig.send(9);
    rig.run_for(MINUTE);
    assert_eq!((rig.times("app"), rig.alerts()), (vec![0], vec![(TroubleKind::EndpointGone, true)]));
    assert!([0].iter().chain(&events).all(|event| rig.detail(*event).event.status == Status::Parked));

    rig.set_reply("app", Reply::after(0, 200));
    rig.switch_on("app");
    rig.run_for(SECOND);
    assert_eq!((rig.times("app").len(), rig.alerts()[1]), (11, (TroubleKind::EndpointGone, false)));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_410_from_before_the_endpoint_was_switched_on_again_is_not_heeded() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(SECOND, 410));
    rig.send(1);
    rig.run_for(500);
    rig.patch("app", json!({ "enabled": false }));
    rig.switch_on("app");
    rig.set_reply("app", Reply::after(0, 200));
    rig.run_for(SECOND);
    assert_eq!((rig.times("app"), rig.alerts()), (vec![0, SECOND], vec![]));
}

#[wasm_bindgen_test(unsupported = test)]
fn switching_on_sends_at_once_what_is_parked_paused_or_between_retries() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [3600] }), Reply::after(0, 400));
    rig.send(250);
    rig.run_for(SECOND);
    rig.set_reply("app", Reply::after(0, 429).retry_after(600));
    rig.send(1);
    rig.run_for(SECOND);
    rig.patch("app", json!({ "enabled": false }));
    rig.send_all([about("parked")]);
    rig.run_for(MINUTE - 2 * SECOND);
    rig.set_reply("app", Reply::after(0, 200));
    rig.switch_on("app");
    rig.run_for(SECOND);
    assert_eq!(rig.count_between("app", MINUTE, MINUTE + 100), 252);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_changed_schedule_applies_to_deliveries_that_are_waiting() {
    let second_attempt_after = |old: f64, new| {
        let rig = Rig::new();
        rig.add("app", json!({ "retry": [old] }), Reply::after(0, 400));
        rig.send(1);
        rig.run_for(5 * SECOND);
        rig.patch("app", json!({ "retry": new }));
        rig.run_for(10 * MINUTE);
        assert_eq!(rig.detail(0).event.status, Status::Failed);
        rig.times("app").get(1).copied()
    };
    // Jitter adds up to a tenth.
    assert!(matches!(second_attempt_after(300.0, json!([10])), Some(10_000..=11_000)));
    assert!(matches!(second_attempt_after(10.0, json!([300])), Some(300_000..=330_000)));
    assert_eq!(second_attempt_after(300.0, json!([1])), Some(5000));
    assert_eq!(second_attempt_after(300.0, json!("none")), None);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_delivery_beyond_the_end_of_a_shorter_schedule_gets_one_more_attempt() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [0, 0, 3600, 3600] }), Reply::after(0, 400));
    rig.send(1);
    rig.run_for(5 * SECOND);
    rig.patch("app", json!({ "retry": [1] }));
    rig.run_for(MINUTE);
    assert_eq!((rig.times("app"), rig.detail(0).event.status), (vec![0, 0, 0, 5000], Status::Failed));
}
