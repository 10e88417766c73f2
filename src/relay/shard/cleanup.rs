//! Walks the log for cancellations and erasures, a share in each turn.
//!
//! Once a shard has heard of one, nothing that it is about may be sent. So an event that a lane or a replay wants
//! before the walk has come to it is dealt with there and then.

use super::Engine;
use super::search::{Found, is_listed};
use super::share::{Share, Targets};
use super::tables::Tables;
use super::text_search::TextSearch;
use crate::relay::cleanup::{Cleanup, CleanupKind, CleanupProgress};
use crate::relay::filter::Filter;
use crate::relay::{EndpointId, Millis, Result, Seq};

const EVENTS_PER_TURN: usize = 100;

impl<T: Tables> Engine<T> {
    pub(super) fn is_cleaning_up(&self) -> bool {
        self.ledger.cleanups.values().any(CleanupProgress::is_walking) || self.stopping_replay().is_some()
    }

    /// Does a share of the oldest that is unfinished. Returns when to go on, if any is.
    pub(super) fn clean_up(&mut self, now: Millis) -> Option<Millis> {
        if self.is_cleaning_up() && now >= self.clean_up_at && !self.is_behind() {
            self.clean_up_at = match self.clean_up_share(now) {
                Ok(()) => now,
                Err(problem) => self.pause_after("cleanup_failed", &problem, now),
            };
        }
        if self.is_cleaning_up() { Some(self.clean_up_at.max(now)) } else { None }
    }

    /// Does to one event, which must be tallied, what the walks would. Says whether that was anything.
    pub(super) fn clean_up_early(&mut self, seq: Seq, now: Millis) -> Result<bool> {
        if !self.is_cleaning_up() {
            return Ok(false);
        }
        let mut has_changed = self.take_back_early(seq, now)?;
        for cleanup in &self.assignment.clone().cleanups {
            let progress = self.ledger.cleanups.get(&cleanup.id).filter(|progress| progress.has_yet_to_reach(seq));
            let Some(since) = progress.map(|progress| changed_since(cleanup, progress)) else { continue };
            let Cleanup { kind, filter, endpoints, .. } = cleanup;
            let Some(found) = self.candidate_at(filter, seq)? else { continue };
            let mut search = TextSearch::of(filter).map(TextSearch::without_limit);
            if let Some(targets) = self.cleanup_targets(*kind, filter, endpoints, since, &found)?
                && self.holds_text(seq, search.as_mut())? == Some(true)
            {
                self.atomically(now, |engine| engine.clean_up_event(cleanup, seq, &targets, now))?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// What has been opened or has ended after `since` was not counted, or was asked for later, and is left alone.
    pub(super) fn next_to_clean(
        &mut self,
        kind: CleanupKind,
        filter: &Filter,
        endpoints: &[EndpointId],
        since: Option<Millis>,
        span: (Seq, Seq),
        most: usize,
    ) -> Result<Share> {
        let walked = match kind {
            // So that the walk follows the index of what is owed.
            CleanupKind::Cancellation => Filter { status: None, is_backlog: true, ..filter.clone() },
            CleanupKind::Erasure => filter.clone(),
        };
        self.next_share(&walked, span, most, |engine, found| {
            engine.cleanup_targets(kind, filter, endpoints, since, found)
        })
    }

    fn clean_up_share(&mut self, now: Millis) -> Result<()> {
        if let Some(replay) = self.stopping_replay() {
            return self.take_back_share(&replay, now);
        }
        let assignment = self.assignment.clone();
        let mut walks = assignment.cleanups.iter().filter_map(|one| Some((one, *self.ledger.cleanups.get(&one.id)?)));
        let Some((cleanup, progress)) = walks.find(|(_, progress)| progress.is_walking()) else { return Ok(()) };
        let (Cleanup { kind, filter, endpoints, .. }, span) = (cleanup, (progress.position, progress.until));
        let since = changed_since(cleanup, &progress);
        let share = self.next_to_clean(*kind, filter, endpoints, since, span, EVENTS_PER_TURN)?;
        self.atomically(now, |engine| {
            for (found, targets) in &share.matches {
                engine.clean_up_event(cleanup, found.seq, targets, now)?;
            }
            if let Some(progress) = engine.ledger.cleanups.get_mut(&cleanup.id) {
                progress.position = share.stopped_at.unwrap_or(progress.until);
            }
            Ok(())
        })?;
        self.queue_replays_at = 0;
        self.measure().map(drop)
    }

    fn cleanup_targets(
        &self,
        kind: CleanupKind,
        filter: &Filter,
        endpoints: &[EndpointId],
        since: Option<Millis>,
        found: &Found,
    ) -> Result<Targets> {
        let has_changed = |id: EndpointId| -> Result<bool> {
            let Some(since) = since else { return Ok(false) };
            Ok(self.tables.delivery(found.seq, id)?.is_some_and(|delivery| delivery.changed_at > Some(since)))
        };
        let open = found.fate.0.iter().filter(|destination| destination.status.is_open()).map(|open| open.id);
        // An erased event is open again if an earlier release has replayed it, and can then only be cancelled.
        if (found.event.erased && kind == CleanupKind::Erasure) || !filter.includes(&found.event.labels) {
            return Ok(None);
        }
        if kind == CleanupKind::Erasure {
            let has_status = filter.is_backlog || filter.status.is_some();
            for destination in found.fate.0.iter().filter(|_| has_status) {
                if has_changed(destination.id)? {
                    return Ok(None);
                }
            }
            return Ok(is_listed(filter, found).then(|| open.collect()));
        }
        let mut targets = Vec::new();
        for id in open.filter(|id| endpoints.contains(id)) {
            if !has_changed(id)? {
                targets.push(id);
            }
        }
        Ok(if targets.is_empty() { None } else { Some(targets) })
    }

    fn clean_up_event(&mut self, cleanup: &Cleanup, seq: Seq, targets: &[EndpointId], now: Millis) -> Result<()> {
        let Some(entry) = self.tables.entry(seq)? else { return Ok(()) };
        for id in targets {
            self.cancel(&entry, *id, now)?;
        }
        if cleanup.kind == CleanupKind::Erasure {
            self.erase(&entry, now)?;
        }
        if let Some(progress) = self.ledger.cleanups.get_mut(&cleanup.id) {
            progress.counts.events += 1;
            progress.counts.cancelled += targets.len() as u64;
        }
        Ok(())
    }
}

fn changed_since(cleanup: &Cleanup, progress: &CleanupProgress) -> Option<Millis> {
    match cleanup.kind {
        CleanupKind::Cancellation => cleanup.filter.as_of.or(Some(progress.heard_at)),
        CleanupKind::Erasure => cleanup.filter.as_of,
    }
}
