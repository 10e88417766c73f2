//! Where a replay sends an event, and so how many events it would send.

use super::Engine;
use super::search::Found;
use super::share::Share;
use super::tables::Tables;
use crate::relay::assignment::Assignment;
use crate::relay::calls::ReplayPreview;
use crate::relay::cursor::MAX_SEQ;
use crate::relay::delivery::{State, Status};
use crate::relay::endpoint::Endpoint;
use crate::relay::filter::Filter;
use crate::relay::{EndpointId, Millis, Result, Seq};

const EVENTS_PER_COUNT: usize = 1000;
const MOST_COUNTED: usize = 20_000;

impl<T: Tables> Engine<T> {
    /// For a filter without `contains`, which is quick enough to count in one call.
    pub(super) fn preview_replay(&mut self, filter: &Filter) -> Result<ReplayPreview> {
        self.note_counted(filter);
        let (mut preview, mut position) = (ReplayPreview::default(), 0);
        for _ in 0..MOST_COUNTED / EVENTS_PER_COUNT {
            let share = self.next_to_replay(filter, (position, MAX_SEQ), EVENTS_PER_COUNT)?;
            self.add_to_preview(&mut preview, &share);
            let Some(stopped_at) = share.stopped_at.filter(|_| !self.filter_work.is_share_done()) else { break };
            position = stopped_at;
        }
        Ok(preview)
    }

    pub(super) fn note_counted(&mut self, filter: &Filter) {
        self.counted_as_of = self.counted_as_of.max(filter.as_of.unwrap_or(0));
    }

    /// The time to give an arrival or a change. The Worker's clock chose the time of a count, and may be ahead.
    pub(super) fn after_counts(&self, now: Millis) -> Millis {
        now.max(self.counted_as_of + 1)
    }

    /// A time that no earlier change is after, and that every later one is, even if the clock stands still.
    pub(super) fn new_moment(&mut self, now: Millis) -> Millis {
        self.counted_as_of = self.after_counts(now);
        self.counted_as_of
    }

    pub(super) fn next_to_replay(&mut self, filter: &Filter, span: (Seq, Seq), most: usize) -> Result<Share> {
        self.next_share(filter, span, most, |engine, found| {
            let targets = engine.replay_targets(filter, found, &engine.assignment)?;
            Ok((!targets.is_empty()).then(|| targets.iter().map(|endpoint| endpoint.id).collect()))
        })
    }

    /// Whether its last attempt failed and it is still wanted, with or without attempts left.
    pub(super) fn has_failed(&self, seq: Seq, endpoint: EndpointId) -> Result<bool> {
        let delivery = self.tables.delivery(seq, endpoint)?.filter(|delivery| delivery.state != State::Cancelled);
        Ok(delivery.is_some_and(|delivery| delivery.last_attempt().is_some_and(|attempt| !attempt.succeeded())))
    }

    /// The endpoints that it was sent to or, for a backfill, that now want it.
    pub(super) fn replay_targets<'a>(
        &self,
        filter: &Filter,
        found: &Found,
        assignment: &'a Assignment,
    ) -> Result<Vec<&'a Endpoint>> {
        let Found { event, fate, .. } = found;
        if event.erased || !filter.includes(&event.labels) {
            return Ok(Vec::new());
        }
        // An endpoint that took the event should not get it again because another failed.
        // Only a backfill can clear a failure that has no endpoint left.
        let is_rescue = filter.backfill == Some(true) && fate.is_stranded();
        let is_by_delivery = filter.endpoint.is_some()
            || filter.is_backlog
            || filter.status == Some(Status::Failed) && !is_rescue
            || filter.status == Some(Status::Cancelled) && fate.has_cancellation();
        let mut targets = Vec::new();
        for endpoint in assignment.endpoints() {
            let own_status = event.status_by_endpoint.get(&endpoint.name).copied();
            let status = if is_by_delivery { own_status.unwrap_or(Status::Unrouted) } else { event.status };
            // One that took the name of a deleted endpoint may be another server, so it must want the event as well.
            let is_routed = fate.includes(endpoint.id)
                || (own_status.is_some() || filter.backfill != Some(false))
                    && endpoint.wants(&assignment.source, event.labels.event_type.as_deref());
            if filter.endpoint.as_ref().is_none_or(|name| *name == endpoint.name)
                && filter.allows(status)
                && is_routed
                && (!filter.is_recovery || self.has_failed(found.seq, endpoint.id)?)
                && (fate.includes(endpoint.id) || self.passes_filter(endpoint, found.seq)?)
            {
                targets.push(endpoint);
            }
        }
        if let Some(as_of) = filter.as_of.filter(|_| !targets.is_empty()) {
            let has_status = filter.is_backlog || filter.status.is_some();
            for destination in fate.0.iter().filter(|destination| !destination.is_deleted) {
                let Some(delivery) = self.tables.delivery(found.seq, destination.id)? else { continue };
                // What has its status only since the count was not counted, and nor was a delivery made since.
                if has_status && delivery.changed_at > Some(as_of) {
                    targets.retain(|endpoint| is_by_delivery && endpoint.id != destination.id);
                } else if delivery.added_at > Some(as_of) {
                    targets.retain(|endpoint| endpoint.id != destination.id);
                }
            }
        }
        Ok(targets)
    }
}
