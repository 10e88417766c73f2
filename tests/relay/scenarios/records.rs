//! What the API shows of events, attempts and counts.

use hooksieve::relay::alerts::TroubleKind;
use hooksieve::relay::attempt::Attempt;
use hooksieve::relay::calls::{Change, CountProxied, ListEvents, Summarise};
use hooksieve::relay::cursor::{MAX_SEQ, Order};
use hooksieve::relay::delivery::Status;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::stats::Range;
use hooksieve::relay::{HOUR, MINUTE, SECOND};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{PLAIN, Rig, about, shop};
use crate::NOW;
use crate::simulation::origin::Reply;
use crate::simulation::sender::News;

#[wasm_bindgen_test(unsupported = test)]
fn attempts_are_numbered_and_counted_and_a_replay_is_marked() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [0] }), Reply::after(0, 200));
    rig.world.origins.set("app", |visit| Reply::after(10, if visit.attempt == 1 { 500 } else { 200 }));
    rig.send(1);
    rig.run_for(SECOND);
    rig.replay(0, None).unwrap();
    rig.run_for(SECOND);
    let attempts = rig.detail(0).deliveries.remove(0).attempts.into_iter();
    let attempts: Vec<_> = attempts.map(|attempt| (attempt.number, attempt.status, attempt.replay)).collect();
    assert_eq!(attempts, [(1, Some(500), false), (2, Some(200), false), (3, Some(200), true)]);
    let lane = &rig.summary().counters.lanes[&1];
    assert_eq!((lane.totals.delivered, lane.totals.retried, lane.totals.failed), (2, 1, 0));
    assert_eq!((lane.totals.latency.count(), lane.totals.latency.sum, lane.response_time.sum), (1, 20, 30));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_delivery_is_out_of_attempts_until_a_replay_of_it_succeeds() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [0] }), Reply::after(0, 500));
    rig.send(1);
    rig.run_for(SECOND);
    rig.replay(0, None).unwrap();
    rig.run_for(SECOND);
    assert_eq!(rig.alerts(), [(TroubleKind::AttemptsExhausted, true)]);
    rig.set_reply("app", Reply::after(0, 200));
    rig.replay(0, None).unwrap();
    rig.run_for(SECOND);
    assert_eq!(rig.alerts()[1..], [(TroubleKind::AttemptsExhausted, false)]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_listing_finds_events_by_their_status_at_each_endpoint() {
    let rig = Rig::new();
    for (name, status) in [("takes", 200), ("fails", 400), ("waits", 400), ("parks", 200), ("goes", 200)] {
        let retry = if name == "waits" { json!([3600]) } else { json!([]) };
        let is_on = !["parks", "goes"].contains(&name);
        rig.add(name, json!({ "types": [name], "retry": retry, "enabled": is_on }), Reply::after(0, status));
    }
    rig.send_all(
        ["takes", "fails", "waits", "parks", "goes", "other"].map(|event_type| News { event_type, ..about("x") }),
    );
    rig.run_for(SECOND);
    rig.change("goes", Change::Delete, Value::Null);
    let types = |filter| {
        let call = ListEvents { filter, emails_only: false, order: Order::Desc, position: MAX_SEQ, limit: 9 };
        let items = rig.call(shop(0), call).unwrap().slice.items.into_iter();
        items.map(|(_, event)| event.labels.event_type.unwrap()).collect::<Vec<_>>().join(" ")
    };
    let statuses =
        [Status::Delivered, Status::Failed, Status::Pending, Status::Parked, Status::Cancelled, Status::Unrouted];
    let found = statuses.map(|status| types(Filter { status: Some(status), ..Filter::default() }));
    assert_eq!(found, ["takes", "fails", "waits", "parks", "goes", "other"]);
    assert_eq!(types(Filter { is_backlog: true, ..Filter::default() }), "parks waits");
    assert_eq!(types(Filter { endpoint: Some("goes".into()), ..Filter::default() }), "goes");
    assert_eq!(types(Filter { endpoint: Some("fails".into()), ..Filter::default() }), "fails");
    assert_eq!(types(Filter { sender_id: Some("2".into()), ..Filter::default() }), "waits");
    assert_eq!(types(Filter { subject: Some("y".into()), ..Filter::default() }), "");
    assert_eq!(types(Filter { from: Some(NOW + 1), ..Filter::default() }), "");
    assert_eq!(types(Filter { from: Some(NOW), to: Some(NOW + 1), ..Filter::default() }).split(' ').count(), 6);
}

#[wasm_bindgen_test(unsupported = test)]
fn counts_survive_sleep_and_move_to_the_history_with_their_hour() {
    let rig = Rig::new();
    rig.add("app", json!({ "types": ["other"] }), Reply::after(0, 200));
    let events = rig.send_all([PLAIN]);
    rig.run_for(MINUTE);
    rig.try_send(&events).unwrap();
    rig.run_for(HOUR);
    let attempt = Attempt { status: Some(200), ..Attempt::default() };
    rig.call(shop(0), CountProxied { endpoint: 1, attempt }).unwrap();
    rig.run_for(MINUTE);
    let series = rig.call(shop(0), Summarise(Range::named("24h", rig.world.now()))).unwrap().series;
    let hours = series.into_iter().map(|(at, counts)| (at - NOW, counts.accepted, counts.duplicates, counts.delivered));
    assert_eq!(Vec::from_iter(hours), [(0, 1, 1, 0), (HOUR, 1, 0, 1)]);
}
