//! Where replays go, and how a bulk one is followed.

use hooksieve::relay::calls::{Change, CountReplayable};
use hooksieve::relay::delivery::Status;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::{ProblemCode, SECOND};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, shop};
use crate::simulation::origin::Reply;

/// One event, which the first two endpoints were sent. Of the others, only `new` wants it.
fn rig_with_one_event() -> Rig {
    let rig = Rig::new();
    rig.add("took", json!({}), Reply::after(0, 200));
    rig.add("failed", json!({ "retry": "none" }), Reply::after(0, 400));
    rig.add("stranger", json!({ "types": ["other"] }), Reply::after(0, 200));
    rig.send(1);
    rig.run_for(SECOND);
    rig.patch("took", json!({ "types": ["other"] }));
    rig.add("new", json!({}), Reply::after(0, 200));
    rig.world.origins.visits.take();
    rig
}

#[wasm_bindgen_test(unsupported = test)]
fn one_event_goes_to_the_endpoints_that_had_it_or_want_it_or_to_any_that_is_named() {
    let rig = rig_with_one_event();
    assert_eq!(rig.replay(0, None).unwrap(), ["took", "failed", "new"]);
    assert_eq!(rig.replay(0, Some("stranger")).unwrap(), ["stranger"]);
    assert_eq!(rig.replay(0, Some("nobody")).unwrap_err().code, ProblemCode::NotFound);
    rig.run_for(SECOND);
    for name in ["took", "failed", "new", "stranger"] {
        assert_eq!(rig.events(name), [0]);
        rig.change(name, Change::Delete, Value::Null);
    }
    assert_eq!(rig.replay(0, None).unwrap_err().code, ProblemCode::NoEndpoint);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_bulk_replay_does_not_send_again_to_one_endpoint_because_another_failed() {
    let cases: [(_, _, &[&str]); 7] = [
        (None, None, &["failed", "new", "took"]),
        (Some(Status::Failed), None, &["failed"]),
        (Some(Status::Delivered), None, &[]),
        (Some(Status::Delivered), Some("took"), &["took"]),
        (Some(Status::Unrouted), Some("new"), &["new"]),
        (Some(Status::Failed), Some("took"), &[]),
        (None, Some("stranger"), &[]),
    ];
    for (status, endpoint, expected) in cases {
        let rig = rig_with_one_event();
        let filter = Filter { status, endpoint: endpoint.map(String::from), ..Filter::default() };
        let count = rig.call(shop(0), CountReplayable(filter.clone())).unwrap();
        assert_eq!((count.0, count.1), (expected.len().min(1), true));
        rig.replay_all(filter);
        rig.run_for(SECOND);
        let mut reached = Vec::from_iter(rig.world.origins.visits.take().into_iter().map(|visit| visit.endpoint));
        reached.sort();
        assert_eq!(reached, expected, "{status:?} at {endpoint:?}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_bulk_replay_takes_each_event_that_was_there_when_it_began_and_counts_the_outcomes() {
    let rig = Rig::new();
    rig.send(250);
    rig.add("app", json!({ "enabled": false, "retry": "none" }), Reply::after(0, 200));
    rig.world.origins.set("app", |visit| Reply::after(0, if visit.event % 50 == 0 { 400 } else { 200 }));
    let id = rig.replay_all(Filter::default());
    rig.send(1);
    rig.run_for(SECOND);
    let progress = || {
        let progress = &rig.summary().counters.replays[&id];
        (progress.events, progress.pending_in_all(), progress.delivered, progress.failed)
    };
    assert_eq!(progress(), (250, 250, 0, 0));
    rig.switch_on("app");
    rig.run_for(SECOND);
    assert_eq!((progress(), rig.times("app").len()), ((250, 0, 245, 5), 251));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_replay_during_an_attempt_gets_a_request_of_its_own() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(SECOND, 200));
    rig.send(1);
    rig.run_for(100);
    rig.replay(0, None).unwrap();
    rig.replay(0, None).unwrap();
    rig.run_for(5 * SECOND);
    assert_eq!(rig.times("app"), [0, SECOND, 2 * SECOND]);
}
