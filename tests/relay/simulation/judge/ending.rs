//! Once nothing fails any more, all that is owed is sent, and then all that is stored expires.

use hooksieve::relay::placement::ShardName;
use hooksieve::relay::stats::Counts;
use hooksieve::relay::summary::Summary;
use hooksieve::relay::{Millis, SECOND};
use serde_json::Value;

use super::Judge;
use crate::simulation::disk::Disk;
use crate::simulation::sender::{MAIL, recipient_of};

/// For the longest retry, pause and hold that a history can leave behind, one after another.
const SETTLING_TIME: Millis = 150 * SECOND;

/// Far more than a healthy origin takes.
const TIME_PER_ATTEMPT: f64 = 100.0;

impl Judge {
    /// How long the endpoint with the most to do may take, if its limits do not starve it.
    pub fn time_to_settle(&self) -> Millis {
        let unqueued = self.unqueued_replays();
        let times = self.registry.endpoints().iter().map(|endpoint| {
            let lanes = self.shards.values().filter_map(|account| account.lanes.get(&endpoint.id));
            let open = lanes.flat_map(|lane| lane.debts.values()).filter(|debt| debt.is_open());
            let sends: usize = open.map(|debt| debt.asked as usize + 1).sum();
            let sends = sends + unqueued.iter().filter(|(_, id, _)| *id == endpoint.id).count();
            (sends as f64 * endpoint.interval().unwrap_or(0.0).max(TIME_PER_ATTEMPT)) as Millis
        });
        SETTLING_TIME + times.max().unwrap_or(0)
    }

    /// Exempt: an event whose sender was told of an error may have been stored without an alarm.
    pub fn check_settled(&self, may_lack_room: bool) {
        for (_, shard) in self.registry.shards() {
            let account = &self.shards[shard];
            assert_eq!(account.assignment.revision, self.registry.revision, "{shard} is never told of a change");
            for (id, lane) in &account.lanes {
                for (seq, debt) in lane.debts.iter().filter(|(_, debt)| debt.is_open()) {
                    let event = account.event_at(*seq);
                    assert!(!self.events.all[event].is_acknowledged, "{shard} strands {seq} for {id}: {debt:?}");
                }
            }
        }
        // Exempt: a bulk replay waits while its shard is full.
        assert!(may_lack_room || self.unqueued_replays().is_empty(), "not replayed: {:?}", self.unqueued_replays());
    }

    pub fn check_suppressions(&self, control: &Disk) {
        for (number, event) in self.events.all.iter().enumerate() {
            let is_bounce = (event.news.source, event.news.event_type) == (MAIL, "failed");
            let is_suppressed = control.rows().suppressions.contains_key(&recipient_of(number));
            // Exempt: a bounce that is erased before the control object has heard of it.
            let may_be_missed = !event.is_acknowledged || event.was_erased;
            assert!(is_suppressed == is_bounce || is_bounce && may_be_missed, "event {number}'s recipient");
        }
    }

    /// An alert that stayed open would hide the next, and one that never opened would hide this one.
    pub fn check_alerts(&self, shard: &ShardName, disk: &Disk, control: &Disk) {
        let record = |disk: &Disk, name: &str| {
            disk.rows().records.get(name).map_or(Value::Null, |(json, _)| serde_json::from_str(json).unwrap())
        };
        let list = |troubles: &Value| troubles.as_array().cloned().unwrap_or_default();
        let reporter = format!("shard {}", self.shards[shard].assignment.number);
        let heard = list(&record(control, "incidents")["reports"][reporter]);
        assert_eq!(heard, list(&record(disk, "ledger")["reported"]), "the alerts are not {shard}'s troubles");
    }

    /// `summary` has a series that covers the whole history.
    pub fn check_emptied(&self, shard: &ShardName, disk: &Disk, summary: &Summary) {
        let rows = disk.rows();
        let left = [
            rows.events.len(),
            rows.deliveries.len(),
            rows.high_waters.len(),
            rows.postponed.len(),
            rows.email_terms.len(),
            rows.outbox.len(),
        ];
        assert_eq!((left, summary.reserved), ([0; 6], 0), "{shard} keeps something for ever");
        assert_eq!(Counts::total(summary.series.values()), summary.counters.totals, "{shard}'s history");
        for progress in summary.counters.replays.values() {
            assert!(!progress.is_queueing() && progress.pending_in_all() == 0, "{shard} never ends {progress:?}");
        }
    }
}
