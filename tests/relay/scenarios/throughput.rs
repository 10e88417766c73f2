//! How fast a backlog goes, and that no endpoint holds up another.

use hooksieve::relay::SECOND;
use hooksieve::relay::memory::SMALL_BODY_BYTES;
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{PLAIN, Rig};
use crate::simulation::origin::Reply;
use crate::simulation::sender::News;
use crate::simulation::world::Weather;

#[wasm_bindgen_test(unsupported = test)]
fn a_backlog_goes_at_the_full_concurrency() {
    let rig = Rig::new();
    rig.add("app", json!({ "concurrency": 60 }), Reply::after(200, 200));
    rig.send(900);
    rig.run_for(4 * SECOND);
    // Fifteen rounds of 200 ms, the last of which starts at 2.8 s if no time is lost.
    assert_eq!((rig.most_at_once("app"), rig.count_between("app", 0, 2850)), (60, 900));
    assert_eq!(rig.world.couriers.borrow().len(), 10);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_slow_server_gets_twenty_at_once_beside_idle_endpoints() {
    let rig = Rig::new();
    for index in 0..5 {
        rig.add(&format!("idle{index}"), json!({ "types": ["other"] }), Reply::after(0, 200));
    }
    rig.add("app", json!({}), Reply::after(3 * SECOND, 200));
    rig.send(70);
    rig.run_for(12 * SECOND);
    assert_eq!(
        [0, 3, 6, 9].map(|second| rig.count_between("app", second * SECOND, second * SECOND + 10)),
        [20, 20, 20, 10]
    );
}

#[wasm_bindgen_test(unsupported = test)]
fn a_healthy_endpoint_is_not_held_up_by_49_that_hang() {
    let rig = Rig::new();
    for index in 0..49 {
        rig.add(&format!("hangs{index}"), json!({}), Reply::HANG);
    }
    rig.add("healthy", json!({}), Reply::after(20, 200));
    for _ in 0..6 {
        rig.send(1);
        rig.run_for(500);
    }
    assert_eq!(rig.times("healthy"), [3, 501, 1001, 1501, 2001, 2501]);
}

#[wasm_bindgen_test(unsupported = test)]
fn no_courier_is_woken_without_a_backlog() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(200, 200));
    for _ in 0..5 {
        rig.send(4);
        rig.run_for(250);
    }
    assert_eq!((rig.times("app").len(), rig.world.couriers.borrow().len()), (20, 0));
    rig.send(5);
    rig.run_for(250);
    assert_eq!(rig.world.couriers.borrow().len(), 1);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_shard_whose_couriers_all_fail_still_delivers_everything() {
    let rig = Rig::new();
    rig.world.weather.set(Weather { courier_trouble: 1.0, ..Weather::default() });
    rig.add("app", json!({ "timeout": 1 }), Reply::after(200, 200));
    rig.send(100);
    rig.run_for(120 * SECOND);
    assert_eq!(rig.summary().counters.totals.delivered, 100);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_courier_fetches_a_large_body_from_the_shard() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(200, 200));
    rig.send_all([0, 0, 0, 0, 0, SMALL_BODY_BYTES, 0].map(|padding| News { padding, ..PLAIN }));
    rig.run_for(100);
    assert_eq!(rig.events("app"), [0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(rig.world.judge.borrow().happenings["body fetched by courier"], 1);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_endpoint_keeps_a_little_memory_when_others_have_taken_the_rest() {
    let rig = Rig::new();
    rig.world.weather.set(Weather { is_memory_short: true, ..Weather::default() });
    rig.add("app", json!({}), Reply::after(200, 200));
    rig.send_all(vec![News { padding: 20_000, ..PLAIN }; 8]);
    rig.run_for(SECOND);
    assert_eq!((rig.most_at_once("app"), rig.times("app").len()), (4, 8));
}

#[wasm_bindgen_test(unsupported = test)]
fn retries_and_new_events_take_turns() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [0.25], "concurrency": 1 }), Reply::after(0, 200));
    rig.world.origins.set("app", |visit| Reply::after(100, if visit.event < 3 { 400 } else { 200 }));
    rig.send(7);
    rig.run_for(2 * SECOND);
    assert_eq!(rig.events("app"), [0, 1, 2, 3, 0, 4, 1, 5, 2, 6]);
}

#[wasm_bindgen_test(unsupported = test)]
fn endpoints_take_turns_and_the_one_with_fewest_in_flight_goes_first() {
    let rig = Rig::new();
    rig.add("a", json!({}), Reply::HANG);
    rig.add("b", json!({}), Reply::HANG);
    rig.add("c", json!({}), Reply::after(10, 200));
    for _ in 0..2 {
        rig.send(2);
        rig.run_for(100);
    }
    let names: String = rig.world.origins.visits.take().into_iter().map(|visit| visit.endpoint).collect();
    assert_eq!(names, "abcabcccabab");
}

#[wasm_bindgen_test(unsupported = test)]
fn servers_that_do_not_answer_share_a_ration_of_starts_and_one_that_does_is_outside_it() {
    let rig = Rig::new();
    for index in 0..30 {
        rig.add(&format!("hangs{index}"), json!({}), Reply::HANG);
    }
    rig.add("healthy", json!({}), Reply::after(20, 200));
    rig.send(100);
    rig.run_for(950);
    let hanging: usize = (0..30).map(|index| rig.times(&format!("hangs{index}")).len()).sum();
    // A first attempt each, and five rations of 24, of which the healthy endpoint may have had one.
    assert!((149..=150).contains(&hanging), "{hanging}");
    assert_eq!(rig.count_between("healthy", 0, 200), 100);
}

#[wasm_bindgen_test(unsupported = test)]
fn couriers_are_used_again_after_they_have_failed() {
    let rig = Rig::new();
    rig.world.weather.set(Weather { courier_trouble: 1.0, ..Weather::default() });
    rig.add("app", json!({ "timeout": 1 }), Reply::after(200, 200));
    rig.send(20);
    rig.run_for(2 * SECOND);
    rig.world.weather.set(Weather::default());
    rig.run_for(18 * SECOND);
    rig.send(20);
    rig.run_for(100);
    assert_eq!(rig.count_between("app", 20 * SECOND, 21 * SECOND), 20);
}

#[wasm_bindgen_test(unsupported = test)]
fn shards_take_turns_under_a_shared_rate_and_together_use_all_of_it() {
    let rig = Rig::with_shards(2);
    rig.add("app", json!({ "rateLimit": 100 }), Reply::after(1, 200));
    rig.send(600);
    rig.run_for(2 * SECOND);
    let shards: Vec<_> = rig.events("app").into_iter().map(|event| rig.place_of(event).unwrap().0.index).collect();
    assert!((195..=201).contains(&shards.len()), "{} in two seconds", shards.len());
    assert!(shards.windows(60).all(|stretch| stretch.contains(&0) && stretch.contains(&1)), "{shards:?}");
}
