//! When events expire.

use hooksieve::relay::calls::Change;
use hooksieve::relay::{HOUR, MINUTE, SECOND};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{PLAIN, Rig};
use crate::simulation::origin::Reply;
use crate::simulation::sender::News;
use crate::simulation::world::Settings;

fn rig_that_keeps_an_hour() -> Rig {
    Rig::with(Settings { retention: HOUR, ..Settings::default() })
}

fn events_after_cron(rig: &Rig) -> usize {
    rig.cron();
    rig.shard().disk.rows().events.len()
}

#[wasm_bindgen_test(unsupported = test)]
fn an_event_is_kept_for_the_retention_after_its_last_attempt() {
    let rig = rig_that_keeps_an_hour();
    rig.add("app", json!({}), Reply::after(0, 200));
    rig.send(2);
    rig.run_for(30 * MINUTE);
    rig.replay(1, None).unwrap();
    let left = [30 * MINUTE - SECOND, 2 * SECOND, 30 * MINUTE - 2 * SECOND, 2 * SECOND].map(|time| {
        rig.run_for(time);
        events_after_cron(&rig)
    });
    assert_eq!(left, [2, 1, 1, 0]);
    assert_eq!(rig.try_send(&[0]).unwrap().accepted, 1);
}

#[wasm_bindgen_test(unsupported = test)]
fn parked_events_do_not_delay_expiry_and_are_not_read_again() {
    let rig = rig_that_keeps_an_hour();
    rig.add("app", json!({ "enabled": false, "types": ["paid"] }), Reply::after(0, 200));
    rig.send(500);
    rig.send_all(vec![News { event_type: "other", ..PLAIN }; 200]);
    rig.run_for(2 * HOUR);
    assert_eq!(events_after_cron(&rig), 500);

    rig.run_for(HOUR);
    rig.usage();
    assert_eq!((events_after_cron(&rig), rig.usage()), (500, Default::default()));

    rig.switch_on("app");
    rig.run_for(HOUR - SECOND);
    assert_eq!(events_after_cron(&rig), 500);
    rig.run_for(2 * SECOND);
    assert_eq!(events_after_cron(&rig), 0);
}

#[wasm_bindgen_test(unsupported = test)]
fn what_a_deleted_endpoint_was_owed_expires() {
    let rig = rig_that_keeps_an_hour();
    rig.add("app", json!({ "enabled": false }), Reply::after(0, 200));
    rig.send(3);
    rig.run_for(2 * HOUR);
    assert_eq!(events_after_cron(&rig), 3);
    rig.change("app", Change::Delete, Value::Null);
    rig.add("app", json!({}), Reply::after(0, 200));
    assert_eq!((events_after_cron(&rig), rig.times("app")), (0, vec![]));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_busy_shard_expires_events_without_the_cron() {
    let rig = rig_that_keeps_an_hour();
    rig.add("app", json!({ "enabled": false, "types": ["other"] }), Reply::after(0, 200));
    rig.send(1);
    rig.run_for(HOUR + SECOND);
    rig.send(1);
    rig.run_for(5 * SECOND);
    assert_eq!([0, 1].map(|event| rig.place_of(event).is_some()), [false, true]);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_event_that_expires_before_its_lane_has_come_to_it_is_not_sent_again() {
    let rig = Rig::with(Settings { retention: MINUTE, ..Settings::default() });
    rig.add("app", json!({ "concurrency": 1, "timeout": 60 }), Reply::after(50 * SECOND, 200));
    rig.send(15);
    rig.run_for(SECOND);
    // A replay takes it out of turn.
    rig.replay(13, None).unwrap();
    rig.run_for(9 * MINUTE);
    assert_eq!(rig.place_of(13), None);
    rig.run_for(10 * MINUTE);
    assert_eq!(rig.events("app"), [0, 13, 1, 13, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14]);
}
