//! How much a shard writes, reads and keeps.

use std::cell::Cell;
use std::rc::Rc;

use hooksieve::relay::alerts::TroubleKind;
use hooksieve::relay::calls::ListEvents;
use hooksieve::relay::cursor::Order;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::{MINUTE, ProblemCode, SECOND};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{PLAIN, Rig, about, shop};
use crate::simulation::origin::Reply;
use crate::simulation::world::Settings;

const LIMIT: usize = 150_000;

/// Returns how many events it took.
fn fill(rig: &Rig) -> usize {
    let mut accepted = 0;
    loop {
        match rig.try_send(&[rig.world.make_event(PLAIN)]) {
            Ok(_) => accepted += 1,
            Err(problem) if problem.code == ProblemCode::StorageFull => return accepted,
            Err(problem) => panic!("{problem:?}"),
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_lone_event_costs_three_rows_one_alarm_and_two_requests() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(50, 200));
    rig.send(1);
    rig.run_for(MINUTE);
    rig.usage();
    let requests = || rig.world.all_objects().iter().map(|object| object.requests.take()).sum::<usize>();
    requests();
    rig.send(1);
    rig.run_for(MINUTE);
    // The event, its delivery and the ledger. It is read once, for its body.
    let usage = rig.usage();
    assert_eq!((usage.rows_written, usage.alarms_set, usage.events_read, requests()), (3, 1, 1, 2));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_full_shard_goes_on_delivering_and_recording_within_its_limit() {
    let rig = Rig::with(Settings { storage_limit: LIMIT, ..Settings::default() });
    let error_page = Reply { page_bytes: 1024, ..Reply::after(0, 400) };
    rig.add("app", json!({ "enabled": false, "retry": vec![1; 15] }), error_page);
    let accepted = fill(&rig);
    let summary = rig.summary();
    assert!((LIMIT - 8192..=LIMIT).contains(&((summary.bytes + summary.reserved) as usize)), "{summary:?}");
    assert_eq!(rig.try_send(&[0]).unwrap().duplicates, 1);

    rig.switch_on("app");
    rig.run_for(MINUTE);
    let summary = rig.summary();
    assert_eq!((summary.counters.totals.failed, rig.times("app").len()), (accepted as u64, 16 * accepted));
    assert!(summary.bytes as usize <= LIMIT && rig.alerts().contains(&(TroubleKind::Storage, true)));

    rig.set_reply("app", Reply::after(0, 200));
    rig.replay_all(Filter::default());
    rig.run_for(MINUTE);
    assert_eq!(rig.summary().counters.totals.delivered, accepted as u64);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_replay_to_many_new_endpoints_stops_where_room_ends() {
    let rig = Rig::with(Settings { storage_limit: LIMIT, ..Settings::default() });
    let accepted = fill(&rig);
    rig.add("app", json!({ "enabled": false }), Reply::after(0, 200));
    let id = rig.replay_all(Filter::default());
    rig.run_for(5 * MINUTE);
    let progress = &rig.summary().counters.replays[&id];
    assert!(progress.is_queueing() && (1..20).contains(&progress.events), "{progress:?}");
    assert_eq!(rig.replay(accepted - 1, None).unwrap_err().code, ProblemCode::StorageFull);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_long_line_does_not_hold_up_another_endpoint() {
    let rig = Rig::new();
    rig.add("ordered", json!({ "ordered": true }), Reply::HANG);
    rig.add("other", json!({ "concurrency": 1 }), Reply::HANG);
    let written = Rc::new(Cell::new(0));
    let (disk, noted) = (rig.shard().disk.clone(), written.clone());
    rig.world.origins.set("other", move |_| {
        noted.set(disk.rows().deliveries.len());
        Reply::HANG
    });
    rig.send_all(vec![about("x"); 600]);
    rig.run_for(SECOND);
    assert!(written.get() <= 128, "{} rows came first", written.get());
    assert_eq!((rig.times("ordered"), rig.shard().disk.rows().deliveries.len()), (vec![0], 599));
    // The deposit, the assignment and one run, since each turn lines up many.
    assert_eq!(rig.shard().requests.get(), 3);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_listing_that_finds_nothing_stops_and_says_where() {
    let rig = Rig::new();
    for _ in 0..3 {
        rig.send(800);
    }
    let filter = Filter { event_type: Some("other".into()), ..Filter::default() };
    let call = ListEvents { filter, emails_only: false, order: Order::Asc, position: 0, limit: 49 };
    let listing = rig.call(shop(0), call).unwrap();
    assert_eq!((listing.examined, listing.slice.stopped_at), (2050, rig.place_of(2049).map(|(_, seq)| seq)));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_shard_that_is_over_its_limit_replays_one_event_at_a_time() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(0, 200));
    rig.send(200);
    rig.run_for(SECOND);
    rig.patch("app", json!({ "enabled": false }));
    rig.world.deploy(Settings { storage_limit: rig.shard().disk.bytes() / 106 * 100, ..Settings::default() });
    let id = rig.replay_all(Filter::default());
    rig.run_for(5 * MINUTE);
    assert_eq!(rig.summary().counters.replays[&id].events, 1);
    rig.switch_on("app");
    rig.run_for(SECOND);
    assert_eq!(rig.summary().counters.replays[&id].delivered, 200);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_batch_that_would_pass_the_limit_is_refused_whole() {
    let rig = Rig::with(Settings { storage_limit: LIMIT, ..Settings::default() });
    // The second is found to be too large only once it has been written.
    let answers = [600, 350, 250].map(|count| {
        let events: Vec<_> = (0..count).map(|_| rig.world.make_event(PLAIN)).collect();
        (rig.try_send(&events).map(|stored| stored.accepted).map_err(|problem| problem.code), rig.usage().rollbacks)
    });
    assert_eq!(answers, [(Err(ProblemCode::StorageFull), 0), (Err(ProblemCode::StorageFull), 1), (Ok(250), 0)]);
}
