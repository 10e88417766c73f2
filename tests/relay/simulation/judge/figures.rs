//! Whenever a shard shows its counters, they are exact and none has fallen.

use hooksieve::relay::calls::CountProxied;
use hooksieve::relay::event::{Deposit, Receipt};
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::stats::Counts;
use hooksieve::relay::summary::Summary;

use super::Judge;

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

    pub(super) fn summary_shown(&mut self, shard: &ShardName, summary: &Summary) {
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
}

fn exact(counts: &Counts) -> [u64; 4] {
    [counts.accepted, counts.delivered, counts.retried, counts.failed]
}
