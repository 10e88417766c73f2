//! Whenever a shard shows its counters, they are exact and none has fallen.

use std::collections::BTreeMap;

use hooksieve::relay::calls::CountProxied;
use hooksieve::relay::delivery::State;
use hooksieve::relay::event::{Deposit, Receipt};
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::stats::Counts;
use hooksieve::relay::summary::{Summary, Unsettled};

use super::Judge;
use crate::simulation::disk::Disk;

impl Judge {
    pub(super) fn receipt_given(&mut self, shard: &ShardName, deposit: &Deposit, receipt: &Receipt) {
        match receipt.accepted {
            Some(accepted) => self.account(shard).counts.duplicates += (deposit.events.len() - accepted) as u64,
            None => self.note("deposit sent back"),
        }
    }

    pub(super) fn proxied(&mut self, shard: &ShardName, call: &CountProxied) {
        let (account, delivered) = (self.account(shard), u64::from(call.attempt.succeeded()));
        let counts = Counts { delivered, failed: 1 - delivered, ..Counts::default() };
        if let Some(lane) = account.lanes.get_mut(&call.endpoint) {
            lane.counts += &counts;
        }
        account.counts += &Counts { accepted: 1, ..counts };
    }

    pub(super) fn summary_shown(&mut self, shard: &ShardName, summary: &Summary, disk: &Disk) {
        if let Some(shown) = summary.unsettled.as_ref().filter(|shown| shown.exact) {
            assert_eq!(*shown, self.unsettled_on(shard, disk), "{shard} has miscounted what is failed or owed");
            self.note(if shown.failed > 0 { "count with failures" } else { "count without failures" });
        }
        let (account, totals) = (self.account(shard), &summary.counters.totals);
        assert_eq!(exact(totals), exact(&account.counts), "{shard} has miscounted");
        assert!(totals.duplicates >= account.shown.duplicates, "{shard}'s count of duplicates has fallen");
        // Exempt: a duplicate writes nothing, so a crash, a failed write or a lost alarm can lose a count that was
        // never shown.
        if !account.may_have_lost_duplicates {
            assert_eq!(totals.duplicates, account.counts.duplicates, "{shard} has miscounted duplicates");
        }
        account.shown = totals.clone();
        for (id, lane) in &account.lanes {
            let (shown, owed) =
                (&summary.counters.lanes[id], lane.debts.values().filter(|debt| debt.is_open()).count());
            assert_eq!((exact(&shown.totals), shown.backlog), (exact(&lane.counts), owed as u64), "{shard}, lane {id}");
        }
        self.note("summary");
    }

    /// Counted afresh from the rows, by the manual's rules.
    fn unsettled_on(&self, shard: &ShardName, disk: &Disk) -> Unsettled {
        let (rows, assignment) = (disk.rows(), &self.shards[shard].assignment);
        let mut counted = Unsettled { exact: true, ..Unsettled::default() };
        for (event, _) in rows.events.values() {
            let state = |id: &u32| rows.deliveries.get(&(event.entry.seq, *id)).map(|(delivery, _)| delivery.state);
            let targets = event.entry.targets.iter();
            let existing = Vec::from_iter(targets.clone().filter(|id| assignment.endpoint(**id).is_some()).map(state));
            let by_name = BTreeMap::from_iter(targets.map(|id| (&self.endpoint_names[id], state(id))));
            let in_use = by_name.iter().filter(|(name, _)| assignment.endpoint_named(name).is_some());
            let in_use = Vec::from_iter(in_use.map(|(_, state)| *state));
            let deciding = if in_use.is_empty() { by_name.values().copied().collect() } else { in_use };
            counted.failed += u64::from(deciding.contains(&Some(State::Failed)));
            counted.backlog += u64::from(existing.iter().any(|state| state.is_none_or(State::is_open)));
            for (name, _) in by_name.into_iter().filter(|(_, state)| *state == Some(State::Failed)) {
                *counted.failed_by_endpoint.entry(name.clone()).or_default() += 1;
            }
        }
        counted
    }
}

fn exact(counts: &Counts) -> [u64; 4] {
    [counts.accepted, counts.delivered, counts.retried, counts.failed]
}
