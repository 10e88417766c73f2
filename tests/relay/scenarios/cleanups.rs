//! Cancellations, erasures, and replays that are stopped or forced.

use hooksieve::relay::calls::{GetCleanups, ReplayEvent, ReplayEventTo, StopReplay};
use hooksieve::relay::cleanup::{CleanupKind, CleanupStatus};
use hooksieve::relay::delivery::Status;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::ingest::deposit::Stored;
use hooksieve::relay::{DAY, HOUR, MINUTE, ProblemCode, SECOND};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{PLAIN, Rig, about};
use crate::simulation::origin::Reply;
use crate::simulation::sender::{EventNumber, News};
use crate::simulation::world::Settings;

const OK: Reply = Reply::after(0, 200);

impl Rig {
    fn clean_up(&self, kind: CleanupKind, filter: Filter) {
        self.world.clock.finish(self.world.clone().clean_up(kind, filter)).unwrap();
    }

    fn status(&self, event: EventNumber) -> Status {
        self.detail(event).event.status
    }

    fn force(&self, event: EventNumber) {
        let (shard, seq) = self.place_of(event).unwrap();
        let plain = ReplayEventTo::from(&ReplayEvent { seq, endpoint: None });
        self.call(shard, ReplayEventTo { is_forced: true, ..plain }).unwrap();
    }

    /// For each request: 0 for the event's own id, and 1, 2 and so on for the others as they first appear.
    fn ids(&self) -> Vec<usize> {
        let (ids, mut distinct) = (self.seen("app", |visit| visit.webhook_id.clone()), vec![self.detail(0).event.id]);
        let mut number = |id: String| {
            distinct.iter().position(|known| *known == id).unwrap_or_else(|| {
                distinct.push(id);
                distinct.len() - 1
            })
        };
        ids.into_iter().map(&mut number).collect()
    }
}

fn with_status(status: Status) -> Filter {
    Filter { status: Some(status), ..Filter::default() }
}

#[wasm_bindgen_test(unsupported = test)]
fn nothing_that_was_parked_escapes_when_its_endpoint_is_switched_on_during_the_walk() {
    let rig = Rig::new();
    rig.add("app", json!({ "enabled": false }), OK);
    rig.send(450);
    let good = rig.send_all([News { event_type: "good", ..PLAIN }]);
    rig.clean_up(CleanupKind::Cancellation, Filter { event_type: Some("paid".into()), ..with_status(Status::Parked) });
    rig.switch_on("app");
    rig.run_for(MINUTE);
    assert_eq!((rig.events("app"), rig.summary().reserved), (good, 0));
    let (_, view) = rig.call_control(GetCleanups).unwrap().remove(0);
    assert_eq!((view.status, view.counts.events, view.counts.cancelled), (CleanupStatus::Done, 450, 450));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_replay_of_what_was_cancelled_goes_only_where_it_was() {
    let rig = Rig::new();
    rig.add("took", json!({}), OK);
    rig.add("poisoned", json!({}), Reply::after(0, 500));
    rig.send(1);
    rig.run_for(SECOND);
    rig.clean_up(CleanupKind::Cancellation, Filter::default());
    rig.run_for(DAY);
    assert_eq!((rig.status(0), rig.events("poisoned").len()), (Status::Cancelled, 1));
    rig.set_reply("poisoned", OK);
    rig.replay_all(with_status(Status::Cancelled));
    rig.run_for(SECOND);
    assert_eq!((rig.status(0), rig.events("poisoned").len(), rig.events("took").len()), (Status::Delivered, 2, 1));
}

#[wasm_bindgen_test(unsupported = test)]
fn an_attempt_that_was_under_way_is_recorded_and_is_the_last() {
    for (answer, status) in [(200, Status::Delivered), (500, Status::Cancelled)] {
        let rig = Rig::new();
        rig.add("app", json!({ "ordered": true }), Reply::after(5 * SECOND, answer));
        rig.send_all([about("ada"), News { event_type: "later", ..about("ada") }]);
        rig.run_for(SECOND);
        rig.set_reply("app", OK);
        rig.clean_up(CleanupKind::Cancellation, Filter { event_type: Some("paid".into()), ..Filter::default() });
        rig.run_for(DAY);
        assert_eq!((rig.status(0), rig.detail(0).deliveries[0].attempts.len()), (status, 1));
        assert_eq!((rig.events("app"), rig.times("app")[1]), (vec![0, 1], 5 * SECOND));
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_line_goes_on_when_its_poisoned_first_event_is_cancelled() {
    let rig = Rig::new();
    rig.add("app", json!({ "ordered": true, "retry": [3600] }), Reply::after(0, 400));
    rig.send_all([about("ada"), News { event_type: "later", ..about("ada") }]);
    rig.run_for(SECOND);
    rig.clean_up(CleanupKind::Cancellation, Filter { event_type: Some("paid".into()), ..Filter::default() });
    rig.run_for(SECOND);
    assert_eq!(rig.events("app"), [0, 1]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_line_goes_on_when_a_cancelled_attempt_is_never_recorded() {
    let rig = Rig::new();
    rig.add("app", json!({ "ordered": true, "retry": [1] }), Reply::after(0, 500));
    rig.send_all([about("ada"), News { event_type: "later", ..about("ada") }]);
    rig.run_for(100);
    // Only a retry has no place in the log from which the lane would start again.
    rig.set_reply("app", Reply::after(9 * SECOND, 200));
    rig.run_for(2 * SECOND);
    rig.set_reply("app", OK);
    rig.clean_up(CleanupKind::Cancellation, Filter { event_type: Some("paid".into()), ..Filter::default() });
    rig.run_for(2 * SECOND);
    rig.world.crash(&rig.shard());
    rig.run_for(MINUTE);
    assert_eq!(rig.events("app"), [0, 0, 1]);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_old_event_can_be_replayed_for_a_whole_retention_after_it_is_cancelled() {
    let rig = Rig::new();
    rig.add("app", json!({ "enabled": false }), OK);
    rig.send(1);
    for (days, cancels, is_stored) in [(40, true, true), (34, false, true), (2, false, false)] {
        rig.run_for(days * DAY);
        rig.cron();
        if cancels {
            rig.clean_up(CleanupKind::Cancellation, Filter::default());
        }
        rig.run_for(MINUTE);
        assert_eq!(rig.place_of(0).is_some(), is_stored);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn the_retention_counts_from_a_cancellation_that_an_attempt_in_flight_outlived() {
    let rig = Rig::with(Settings { retention: HOUR, ..Settings::default() });
    rig.add("app", json!({}), Reply::after(5 * SECOND, 200));
    rig.send(1);
    rig.run_for(4 * SECOND);
    rig.clean_up(CleanupKind::Cancellation, Filter::default());
    rig.run_for(2 * SECOND);
    assert_eq!(rig.status(0), Status::Delivered);
    let is_stored = [HOUR - 4 * SECOND, 4 * SECOND].map(|time| {
        rig.run_for(time);
        rig.cron();
        rig.place_of(0).is_some()
    });
    assert_eq!(is_stored, [true, false]);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_erased_event_keeps_its_key_and_no_answer_that_comes_late() {
    let rig = Rig::new();
    rig.add("slow", json!({ "ordered": true }), Reply { page_bytes: 100, ..Reply::after(5 * SECOND, 200) });
    rig.add("failed", json!({ "retry": "none" }), Reply { page_bytes: 100, ..Reply::after(0, 400) });
    rig.send_all([about("ada"), about("bob")]);
    rig.run_for(SECOND);
    rig.clean_up(CleanupKind::Erasure, Filter { contains: Some("ADA".into()), ..Filter::default() });
    rig.run_for(MINUTE);

    let kept = |event| {
        let deliveries = rig.detail(event).deliveries.into_iter();
        Vec::from_iter(deliveries.map(|delivery| (delivery.status, delivery.attempts[0].response.len())))
    };
    assert_eq!(kept(0), [(Status::Delivered, 0), (Status::Cancelled, 0)]);
    assert_eq!(kept(1), [(Status::Delivered, 100), (Status::Failed, 100)]);
    assert_eq!(Vec::from_iter(rig.shard().disk.rows().high_waters.keys().map(|(subject, _)| subject)), ["bob"]);
    assert_eq!(rig.try_send(&[0]), Ok(Stored { accepted: 0, duplicates: 1 }));
    assert_eq!(rig.replay(0, Some("slow")).unwrap_err().code, ProblemCode::Erased);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_stopped_replay_leaves_each_delivery_as_it_was() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": "none" }), OK);
    rig.send(150);
    rig.run_for(SECOND);
    rig.set_reply("app", Reply::after(0, 400));
    let failed = rig.send(1)[0];
    rig.run_for(SECOND);
    rig.patch("app", json!({ "enabled": false }));
    let parked = rig.send(1)[0];
    let replays = [rig.replay_all(Filter::default()), rig.replay_all(Filter::default())];
    rig.run_for(SECOND);
    rig.replay(7, None).unwrap();
    rig.world.origins.visits.take();

    for id in replays {
        rig.call_control(StopReplay { id, key: None }).unwrap();
    }
    rig.set_reply("app", OK);
    rig.switch_on("app");
    rig.run_for(MINUTE);
    assert_eq!(rig.events("app"), [parked, 7]);
    assert_eq!((rig.status(0), rig.status(failed)), (Status::Delivered, Status::Failed));
    assert_eq!(rig.summary().counters.replays[&replays[0]].cancelled, 152);
}

#[wasm_bindgen_test(unsupported = test)]
fn each_forced_replay_has_one_id_until_it_is_taken() {
    let rig = Rig::new();
    rig.add("app", json!({ "retry": [1, 60] }), OK);
    rig.send(1);
    rig.run_for(SECOND);
    rig.set_reply("app", Reply::after(0, 500));
    rig.force(0);
    rig.run_for(10 * SECOND);
    rig.world.crash(&rig.shard());
    rig.set_reply("app", OK);
    // The receiver has yet to run it once more, so this must not go back to the id that it would drop.
    rig.replay(0, None).unwrap();
    rig.run_for(SECOND);
    rig.replay(0, None).unwrap();
    rig.run_for(SECOND);
    rig.force(0);
    rig.force(0);
    rig.run_for(SECOND);
    assert_eq!(rig.ids(), [0, 1, 1, 1, 0, 2, 3]);
}
