//! Events about one subject go to an ordered endpoint one at a time.

use hooksieve::relay::SECOND;
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{PLAIN, Rig, about};
use crate::NOW;
use crate::simulation::origin::Reply;
use crate::simulation::sender::News;

#[wasm_bindgen_test(unsupported = test)]
fn only_events_about_the_same_subject_wait() {
    let rig = Rig::new();
    rig.add("app", json!({ "ordered": true }), Reply::after(SECOND, 200));
    rig.send_all([about("x"), about("x"), about("y"), PLAIN, about("x")]);
    rig.run_for(4 * SECOND);
    assert_eq!(rig.seen("app", |visit| (visit.event, visit.at / SECOND)), [(0, 0), (2, 0), (3, 0), (1, 1), (4, 2)]);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_event_that_is_older_than_one_delivered_is_marked_stale() {
    let rig = Rig::new();
    rig.add("app", json!({ "ordered": true }), Reply::after(0, 200));
    rig.send_all([5, 3, 5, 9, 8].map(|second| News { occurred_at: NOW + second * SECOND, ..about("x") }));
    rig.run_for(SECOND);
    assert_eq!(rig.seen("app", |visit| visit.is_stale), [false, true, false, false, true]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_replay_of_an_event_that_the_endpoint_had_passed_over_takes_its_place_in_the_log() {
    let rig = Rig::new();
    let settings = json!({ "ordered": true, "types": ["paid"], "concurrency": 1 });
    rig.add("app", settings, Reply::after(100, 200));
    // No other event about its subject will call on the third.
    rig.send_all([about("x"), about("y"), News { event_type: "other", ..about("z") }, about("x")]);
    rig.run_for(10);
    rig.replay(2, Some("app")).unwrap();
    rig.run_for(SECOND);
    assert_eq!(rig.events("app"), [0, 1, 2, 3]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_line_goes_on_when_its_first_event_has_its_retries_taken_away() {
    let rig = Rig::new();
    rig.add("app", json!({ "ordered": true, "retry": [3600] }), Reply::after(0, 400));
    rig.send_all([about("x"), about("x")]);
    rig.run_for(SECOND);
    rig.patch("app", json!({ "retry": "none" }));
    rig.run_for(SECOND);
    assert_eq!(rig.seen("app", |visit| (visit.event, visit.at)), [(0, 0), (1, SECOND)]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_replay_that_waits_for_a_later_attempt_survives_a_crash() {
    let rig = Rig::new();
    rig.add("app", json!({ "ordered": true }), Reply::after(SECOND, 200));
    rig.send_all([about("x"), about("x")]);
    rig.run_for(1500);
    rig.replay(0, None).unwrap();
    rig.run_for(100);
    rig.world.crash(&rig.shard());
    rig.run_for(10 * SECOND);
    assert_eq!(rig.events("app"), [0, 1, 0, 1]);
}
