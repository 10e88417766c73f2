//! Orders cancellations and erasures, follows them, and forgets what an erasure searched for once it has ended.

use super::tables::ControlTables;
use super::{Control, RETRY_INTERVAL, suppressions};
use crate::relay::calls::{EraseQuarantined, OrderCleanup, StopCleanup, TakeGlance};
use crate::relay::cleanup::{Cleanup, CleanupCounts, CleanupKind, CleanupStatus, CleanupView, Ending};
use crate::relay::network::{Network, each};
use crate::relay::quarantined::quarantine_name;
use crate::relay::replay::check_routing;
use crate::relay::{Millis, ReplayId, Result};

/// For each look at an erasure.
const CALLS_TO_QUARANTINES: usize = 40;

/// The shortest time between two looks. It grows with a cleanup's age, since each takes an alarm.
const SOON: Millis = 250;

/// What the shards and quarantines say of one cleanup.
#[derive(Default)]
struct Report {
    counts: CleanupCounts,
    is_unfinished: bool,
    queueing_replays: Vec<ReplayId>,
}

impl<T: ControlTables> Control<T> {
    /// Returns its public id.
    pub(super) async fn start_cleanup(
        &self,
        call: &OrderCleanup,
        network: &impl Network,
        now: Millis,
    ) -> Result<String> {
        let id = self.change_once(call.key.as_ref(), now, |registry| {
            check_routing(call.routing.as_deref(), registry.endpoints(), &call.filter)?;
            Ok(registry.start_cleanup(call.kind, call.filter.clone(), now)?.public_id())
        })?;
        // It has started whether or not every shard has heard.
        self.publish(network).await;
        Ok(id)
    }

    pub(super) async fn stop_cleanup(&self, call: &StopCleanup, network: &impl Network, now: Millis) -> Result<()> {
        self.change_once(call.key.as_ref(), now, |registry| registry.change_cleanup(&call.id, Cleanup::stop))?;
        self.publish(network).await;
        Ok(())
    }

    /// Ends those that every shard has finished, and gives all, newest first.
    pub(super) async fn follow_cleanups(
        &self,
        network: &impl Network,
        now: Millis,
    ) -> Result<Vec<(CleanupKind, CleanupView)>> {
        let mut running = Vec::new();
        for cleanup in self.registry().cleanups().iter().filter(|cleanup| cleanup.ending.is_none()) {
            let report = self.report_on(cleanup, network).await;
            if !report.is_unfinished {
                self.end_cleanup(cleanup, &report, now)?;
            }
            running.push((cleanup.id, report.counts));
        }
        if !running.is_empty() {
            self.publish(network).await;
        }
        let view = |cleanup: &Cleanup| {
            let so_far = running.iter().find(|(id, _)| *id == cleanup.id).map(|(_, counts)| *counts);
            let counts = cleanup.ending.map(|ending| ending.counts).or(so_far).unwrap_or_default();
            let status = if self.is_over(cleanup) { CleanupStatus::Done } else { CleanupStatus::Running };
            (cleanup.kind, cleanup.view(status, counts))
        };
        Ok(self.registry().cleanups().iter().rev().map(view).collect())
    }

    pub(super) fn next_look_at_cleanups(&self, now: Millis) -> Option<Millis> {
        let registry = self.registry();
        let newest = registry.cleanups().iter().rfind(|cleanup| cleanup.ending.is_none())?;
        Some(now + ((now - newest.created_at) / 4).clamp(SOON, RETRY_INTERVAL))
    }

    /// It has ended, and no shard has its filter any longer.
    fn is_over(&self, cleanup: &Cleanup) -> bool {
        let (Some(Ending { revision, .. }), registry) = (cleanup.ending, self.registry()) else { return false };
        let mut shards = registry.shards().filter(|(_, shard)| cleanup.filter.includes_source(&shard.source));
        shards.all(|(number, _)| self.has_assigned(number, revision)) || self.is_published(revision)
    }

    async fn report_on(&self, cleanup: &Cleanup, network: &impl Network) -> Report {
        let (registry, mut report) = (self.registry(), Report::default());
        let shards = registry.shards().filter(|(_, shard)| cleanup.filter.includes_source(&shard.source));
        let call = TakeGlance { refused_at: None };
        for glance in each(shards.map(async |(_, shard)| network.call(shard, &call).await.ok())).await {
            let progress = glance.as_ref().and_then(|glance| glance.cleanups.get(&cleanup.id));
            report.is_unfinished |= progress.is_none_or(|progress| progress.is_walking());
            report.counts += progress.map(|progress| progress.counts).unwrap_or_default();
            report.queueing_replays.extend(glance.into_iter().flat_map(|glance| glance.queueing_replays));
        }
        if cleanup.kind == CleanupKind::Erasure {
            self.erase_quarantined(cleanup, &mut report, network).await;
        }
        report
    }

    /// A quarantine has no alarm, so it is told to do each share.
    async fn erase_quarantined(&self, erasure: &Cleanup, report: &mut Report, network: &impl Network) {
        let call = EraseQuarantined { id: erasure.id, filter: (!erasure.is_stopped).then(|| erasure.filter.clone()) };
        let mut calls_left = CALLS_TO_QUARANTINES;
        for source in self.quarantines().iter().filter(|source| erasure.filter.includes_source(source)) {
            let (mut erased, mut is_done) = (0, false);
            while let Ok(progress) = network.call(&quarantine_name(source), &call).await {
                (erased, is_done) = progress;
                if is_done || calls_left == 0 {
                    break;
                }
                calls_left -= 1;
            }
            report.counts.quarantined += erased;
            report.is_unfinished |= !is_done;
        }
    }

    fn end_cleanup(&self, cleanup: &Cleanup, report: &Report, now: Millis) -> Result<()> {
        // Another look may have ended it meanwhile, and the shards then had nothing to report.
        if !self.registry().cleanups().contains(cleanup) {
            return Ok(());
        }
        let is_whole_erasure = cleanup.kind == CleanupKind::Erasure && !cleanup.is_stopped;
        if is_whole_erasure {
            for text in cleanup.filter.contains.iter().chain(&cleanup.filter.recipient) {
                self.tables.hide_audited_addresses(&text.to_lowercase())?;
                suppressions::forget_if_removed(&self.tables, text)?;
            }
        }
        self.change(now, |registry| {
            if is_whole_erasure {
                registry.hide_texts_of(cleanup, &report.queueing_replays);
            }
            let ending = Ending { counts: report.counts, revision: registry.revision + 1 };
            registry.change_cleanup(&cleanup.public_id(), |cleanup| cleanup.end(ending))
        })
    }
}
