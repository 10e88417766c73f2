//! Work goes on after a crash, a failed statement or a lost alarm.

use hooksieve::relay::alerts::TroubleKind;
use hooksieve::relay::calls::Change;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::{DAY, HOUR, MINUTE, SECOND};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, about};
use crate::simulation::disk::PAGE_BYTES;
use crate::simulation::origin::Reply;
use crate::simulation::world::Settings;

#[wasm_bindgen_test(unsupported = test)]
fn whichever_statement_fails_everything_is_sent_as_often_as_it_is_owed() {
    for statement in 0.. {
        let rig = Rig::with(Settings { retention: MINUTE, ..Settings::default() });
        rig.add("app", json!({ "ordered": true, "retry": [1] }), Reply::after(0, 200));
        rig.world.origins.set("app", |visit| Reply::after(10, if visit.attempt == 1 { 400 } else { 200 }));
        rig.send(1);
        rig.run_for(5 * SECOND);
        rig.shard().disk.fails_after.set(Some(statement));
        let events = ["x", "x", "y"].map(|subject| rig.world.make_event(about(subject)));
        rig.try_send(&events).or_else(|_| rig.try_send(&events)).unwrap();
        rig.replay_all(Filter { sender_id: Some("0".into()), ..Filter::default() });
        rig.run_for(MINUTE);
        assert_eq!(rig.times("app").len(), 9, "statement {statement}");
        for _ in 0..2 {
            rig.run_for(5 * MINUTE);
            rig.cron();
        }
        assert_eq!(rig.shard().disk.rows().events.len(), 0, "statement {statement}");
        if rig.shard().disk.fails_after.get().is_some() {
            return assert!(statement > 100);
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn events_that_were_never_counted_are_found_after_a_crash() {
    let rig = Rig::new();
    rig.add("app", json!({ "enabled": false, "types": ["paid"] }), Reply::after(0, 200));
    rig.send(700);
    rig.send(700);
    rig.world.crash(&rig.shard());
    rig.run_for(MINUTE);
    let usage = rig.usage();
    assert_eq!((usage.events_read, rig.summary().counters.lanes[&1].backlog, rig.usage().events_read), (1400, 1400, 0));
}

#[wasm_bindgen_test(unsupported = test)]
fn only_the_attempts_that_were_in_flight_are_made_again_after_a_crash() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(0, 200));
    rig.world.origins.set("app", |visit| Reply::after(if visit.event == 1 { 5 * SECOND } else { 10 }, 200));
    rig.send(3);
    rig.run_for(SECOND);
    rig.world.crash(&rig.shard());
    rig.run_for(MINUTE);
    assert_eq!(rig.seen("app", |visit| (visit.event, visit.attempt)), [(0, 1), (1, 1), (2, 1), (1, 1)]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_lost_alarm_is_set_again_by_any_call_or_by_the_cron() {
    for remedy in [|rig: &Rig| drop(rig.summary()), Rig::cron] {
        let rig = Rig::new();
        rig.add("app", json!({ "retry": [100] }), Reply::after(0, 400));
        rig.send(1);
        rig.run_for(SECOND);
        rig.world.drop_alarm(&rig.shard());
        rig.run_for(HOUR - SECOND);
        remedy(&rig);
        rig.run_for(SECOND);
        assert_eq!(rig.times("app"), [0, HOUR]);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_shard_that_waits_for_a_retry_wakes_once_an_hour() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [100_000] }), Reply::after(0, 400));
    rig.send(1);
    rig.run_for(MINUTE);
    rig.shard().requests.take();
    rig.run_for(DAY);
    assert_eq!(rig.shard().requests.get(), 24);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_change_is_sent_again_until_a_shard_has_it() {
    let rig = Rig::new();
    rig.add("app", json!({ "enabled": false }), Reply::after(0, 200));
    rig.send(1);
    rig.shard().is_cut_off.set(true);
    assert!(!rig.change("app", Change::Patch, json!({ "enabled": true })));
    rig.run_for(20 * SECOND);
    rig.world.crash(&rig.control());
    rig.shard().is_cut_off.set(false);
    rig.run_for(MINUTE);
    assert_eq!((rig.times("app"), rig.control().disk.alarm.get()), (vec![30 * SECOND], None));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_bulk_replay_that_cannot_be_written_is_tried_every_ten_seconds() {
    let rig = Rig::new();
    rig.send(100);
    rig.add("app", json!({}), Reply::after(0, 200));
    rig.run_for(MINUTE);
    let disk = &rig.shard().disk;
    disk.cap.set(disk.bytes() + PAGE_BYTES);
    rig.replay_all(Filter::default());
    rig.run_for(35 * SECOND);
    assert_eq!(rig.usage().refusals_at_cap, 4);
    disk.cap.set(rig.world.cap());
    rig.run_for(6 * SECOND);
    assert_eq!(rig.times("app").len(), 100);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_shard_that_is_awake_stops_trusting_an_alarm_that_is_overdue() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [2] }), Reply::after(0, 400));
    rig.send(1);
    rig.run_for(SECOND);
    rig.world.drop_alarm(&rig.shard());
    rig.run_for(8 * SECOND);
    rig.send(1);
    rig.run_for(SECOND);
    assert_eq!(rig.times("app"), [0, 9 * SECOND, 9 * SECOND]);
}

#[wasm_bindgen_test(unsupported = test)]
fn waking_leaves_an_alarm_that_is_still_to_come() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [600] }), Reply::after(0, 400));
    rig.send(1);
    rig.run_for(MINUTE);
    rig.usage();
    rig.summary();
    assert_eq!(rig.usage().alarms_set, 0);
}

#[wasm_bindgen_test(unsupported = test)]
fn the_cron_wakes_a_shard_that_has_only_a_trouble_to_report() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": "none" }), Reply::after(SECOND, 400));
    rig.send(1);
    rig.control().is_cut_off.set(true);
    rig.run_for(MINUTE);
    rig.world.drop_alarm(&rig.shard());
    rig.control().is_cut_off.set(false);
    rig.run_for(MINUTE);
    assert_eq!(rig.alerts(), []);
    rig.cron();
    assert_eq!(rig.alerts(), [(TroubleKind::AttemptsExhausted, true)]);
}
