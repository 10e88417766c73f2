//! The counts of what is failed or owed now, and the estimates of time. The simulation checks the counts under faults.

use hooksieve::relay::calls::{Change, PreviewReplay, Summarise};
use hooksieve::relay::delivery::Status;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::stats::{Histogram, Range};
use hooksieve::relay::{HOUR, MINUTE, SECOND};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, shop};
use crate::simulation::origin::Reply;
use crate::simulation::world::Settings;

/// Failed, owed, and whether those are exact.
fn counts(rig: &Rig) -> (u64, u64, bool) {
    let unsettled = rig.call(shop(0), Summarise(Range::named("1h", rig.world.now()))).unwrap().unsettled.unwrap();
    (unsettled.failed, unsettled.backlog, unsettled.exact)
}

#[wasm_bindgen_test(unsupported = test)]
fn a_long_backlog_is_counted_over_several_looks_and_then_read_no_more() {
    let rig = Rig::new();
    for name in ["one", "two"] {
        rig.add(name, json!({ "enabled": false }), Reply::after(0, 200));
    }
    rig.send(5200);
    assert_eq!(counts(&rig), (0, 5000, false));
    rig.send(1);
    assert_eq!(counts(&rig), (0, 5201, true));
    rig.world.crash(&rig.shard());
    rig.send(1);
    rig.usage();
    assert_eq!((counts(&rig), rig.usage().events_read), ((0, 5202, true), 0));
}

#[wasm_bindgen_test(unsupported = test)]
fn an_event_counts_once_until_its_last_failure_is_mended_deleted_or_expired() {
    let rig = Rig::with(Settings { retention: HOUR, ..Settings::default() });
    for name in ["one", "two"] {
        rig.add(name, json!({ "retry": "none" }), Reply::after(0, 400));
    }
    rig.send(3);
    rig.run_for(SECOND);
    assert_eq!(counts(&rig), (3, 0, true));
    rig.set_reply("one", Reply::after(100, 200));
    rig.replay(0, Some("one")).unwrap();
    assert_eq!(counts(&rig), (3, 1, true));
    rig.run_for(SECOND);
    rig.change("two", Change::Delete, Value::Null);
    assert_eq!(counts(&rig), (2, 0, true));
    rig.run_for(2 * HOUR);
    rig.cron();
    assert_eq!(counts(&rig), (0, 0, true));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_replay_is_held_to_its_count_though_the_workers_clock_was_ahead() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": "none" }), Reply::after(100, 400));
    rig.send(2);
    rig.run_for(SECOND);
    rig.send(1);
    let filter = Filter { status: Some(Status::Failed), as_of: Some(rig.world.now() + 500), ..Filter::default() };
    assert_eq!(rig.call(shop(0), PreviewReplay(filter.clone())).unwrap().events, 2);
    rig.send(1);
    rig.run_for(SECOND);
    rig.replay_all(filter);
    rig.run_for(SECOND);
    assert_eq!(rig.events("app")[4..], [0, 1]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_median_in_a_wide_bucket_is_near_the_values_and_not_the_buckets_middle() {
    let (mut slow, mut all) = (Histogram::default(), Histogram::default());
    (0..10).for_each(|index| slow.record(62 * SECOND + index * 555));
    [20, HOUR].into_iter().for_each(|duration| all.record(duration));
    all += &slow;
    assert!((62_000.0..67_000.0).contains(&all.quantile(0.5).unwrap()));
    // Counts that an earlier release stored have no sums.
    slow.sums.clear();
    assert_eq!(slow.quantile(0.5), Some(3.0 * MINUTE as f64));
}
