//! `concurrency` and `rateLimit` hold for an endpoint as a whole, and all of them is used.

use hooksieve::relay::calls::Change;
use hooksieve::relay::{MINUTE, SECOND};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, about};
use crate::simulation::origin::Reply;
use crate::simulation::sender::{MAIL, News};

fn send_mail(rig: &Rig, count: usize) {
    for _ in 0..count {
        rig.send_all([News { source: MAIL, event_type: "opened", ..about("m") }]);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_rate_limit_spaces_attempts_exactly() {
    let rig = Rig::new();
    rig.add("app", json!({ "rateLimit": 4 }), Reply::after(0, 200));
    rig.send(4);
    rig.run_for(SECOND);
    assert_eq!(rig.times("app"), [0, 250, 500, 750]);
}

#[wasm_bindgen_test(unsupported = test)]
fn shards_share_a_rate_without_a_burst_or_a_gap() {
    let rig = Rig::with_shards(4);
    rig.add("app", json!({ "rateLimit": 10 }), Reply::after(0, 200));
    rig.send(40);
    rig.run_for(5 * SECOND);
    assert_eq!(rig.times("app"), Vec::from_iter((0..40).map(|index| index * 100)));
}

#[wasm_bindgen_test(unsupported = test)]
fn one_busy_shard_of_several_gets_all_of_each_limit() {
    let rig = Rig::with_shards(4);
    rig.add("paced", json!({ "rateLimit": 20 }), Reply::after(0, 200));
    rig.add("narrow", json!({ "concurrency": 8 }), Reply::after(500, 200));
    rig.send_all(vec![about("one"); 40]);
    rig.run_for(3 * SECOND);
    assert_eq!(rig.seen("paced", |visit| visit.at / 50), Vec::from_iter(0..40));
    assert_eq!((rig.most_at_once("narrow"), rig.count_between("narrow", 0, 2100)), (8, 40));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_slow_shared_rate_is_kept_while_the_shards_sleep() {
    let rig = Rig::with_shards(2);
    rig.add("app", json!({ "rateLimit": 0.05 }), Reply::after(0, 200));
    rig.send(5);
    rig.run_for(2 * MINUTE);
    assert_eq!(rig.times("app"), [0, 20, 40, 60, 80].map(|second| second * SECOND));
}

#[wasm_bindgen_test(unsupported = test)]
fn more_shards_than_concurrency_all_have_a_turn() {
    let rig = Rig::with_shards(4);
    rig.add("app", json!({ "concurrency": 2 }), Reply::after(100, 200));
    rig.send(400);
    rig.run_for(6 * SECOND);
    let mut served = rig.seen("app", |visit| rig.place_of(visit.event).unwrap().0.index);
    assert!(served.len() >= 100, "{} of the ideal 120", served.len());
    served.sort_unstable();
    served.dedup();
    assert_eq!((served, rig.most_at_once("app")), (vec![0, 1, 2, 3], 2));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_second_shard_waits_for_the_concurrency_that_the_first_is_using() {
    let rig = Rig::new();
    rig.add("app", json!({ "concurrency": 4 }), Reply::after(SECOND, 200));
    rig.send(20);
    rig.run_for(500);
    send_mail(&rig, 4);
    rig.run_for(3 * SECOND);
    let mail_times = rig.seen("app", |visit| (visit.event >= 20).then_some(visit.at));
    let seconds: Vec<_> = mail_times.into_iter().flatten().map(|at| at / SECOND).collect();
    assert_eq!((rig.most_at_once("app"), seconds), (4, vec![1, 1, 2, 2]));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_second_shard_keeps_the_pace_that_the_first_has_set() {
    let rig = Rig::new();
    rig.add("app", json!({ "rateLimit": 1 }), Reply::after(0, 200));
    rig.send(3);
    rig.run_for(1300);
    send_mail(&rig, 2);
    rig.run_for(5 * SECOND);
    assert_eq!(rig.times("app"), [0, 1000, 2000, 3000, 4000]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_shard_that_cannot_be_told_of_a_second_keeps_the_limits_to_itself() {
    let rig = Rig::new();
    rig.add("app", json!({ "concurrency": 2 }), Reply::after(SECOND, 200));
    rig.send(200);
    rig.shard().is_cut_off.set(true);
    send_mail(&rig, 2);
    rig.run_for(80 * SECOND);
    assert_eq!(rig.most_at_once("app"), 2);
    rig.shard().is_cut_off.set(false);
    rig.run_for(30 * SECOND);
    assert_eq!((rig.most_at_once("app"), rig.times("app").len()), (2, 202));
}

#[wasm_bindgen_test(unsupported = test)]
fn what_was_granted_is_not_granted_again_after_the_control_object_crashes() {
    let rig = Rig::with_shards(2);
    rig.add("app", json!({ "concurrency": 3 }), Reply::after(5 * SECOND, 200));
    rig.send_all(vec![about("one"); 3]);
    rig.run_for(100);
    rig.world.crash(&rig.control());
    send_mail(&rig, 3);
    rig.run_for(11 * SECOND);
    assert_eq!(rig.seen("app", |visit| visit.at / SECOND), [0, 0, 0, 5, 5, 5]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_changed_rate_applies_at_once_in_every_shard() {
    let rig = Rig::with_shards(2);
    rig.add("app", json!({ "rateLimit": 0.01 }), Reply::after(0, 200));
    rig.send(6);
    rig.run_for(SECOND);
    rig.patch("app", json!({ "rateLimit": 10 }));
    rig.run_for(SECOND);
    assert_eq!(rig.times("app"), [0, 1000, 1100, 1200, 1300, 1400]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_deletion_that_fails_leaves_what_was_granted() {
    for statement in 0.. {
        let rig = Rig::with_shards(2);
        rig.add("app", json!({ "concurrency": 3 }), Reply::after(5 * SECOND, 200));
        rig.send_all(vec![about("one"); 3]);
        rig.run_for(100);
        rig.control().disk.fails_after.set(Some(statement));
        let deletion = rig.world.clone().change_endpoint("app".into(), Change::Delete, Value::Null);
        if rig.world.clock.finish(deletion).is_ok() {
            return assert!(statement > 2);
        }
        send_mail(&rig, 3);
        rig.run_for(11 * SECOND);
        assert_eq!(rig.seen("app", |visit| visit.at / SECOND), [0, 0, 0, 5, 5, 5]);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_shard_asks_for_as_much_as_is_due_and_no_more() {
    let rig = Rig::with_shards(2);
    rig.add("app", json!({ "concurrency": 40, "retry": [3600] }), Reply::after(0, 400));
    rig.send_all(vec![about("one"); 40]);
    rig.run_for(SECOND);
    rig.set_reply("app", Reply::after(SECOND, 200));
    rig.send_all([about("one")]);
    rig.run_for(1);
    let book: Value = serde_json::from_str(&rig.control().disk.rows().records["permits"].0).unwrap();
    let held = book["1"]["holds"].as_object().unwrap().values().map(|hold| &hold["concurrency"]);
    assert_eq!(Vec::from_iter(held), [1]);

    rig.run_for(5 * SECOND - 1);
    rig.patch("app", json!({ "retry": [1] }));
    rig.run_for(SECOND);
    assert_eq!(rig.count_between("app", 6 * SECOND, 6 * SECOND + 5), 40);
}
