//! Where a replay sends an event, and so how many events it would send.

use super::Engine;
use super::search::{Found, Query};
use super::tables::Tables;
use crate::relay::assignment::Assignment;
use crate::relay::calls::ReplayPreview;
use crate::relay::cursor::Order;
use crate::relay::delivery::Status;
use crate::relay::endpoint::Endpoint;
use crate::relay::filter::Filter;
use crate::relay::{Millis, Result, Seq};

const EVENTS_PER_COUNT: usize = 1000;
const MOST_COUNTED: usize = 20_000;

impl<T: Tables> Engine<T> {
    pub(super) fn preview_replay(&mut self, filter: &Filter) -> Result<ReplayPreview> {
        self.counted_as_of = self.counted_as_of.max(filter.as_of.unwrap_or(0));
        let (mut preview, mut position) = (ReplayPreview::default(), 0);
        for _ in 0..MOST_COUNTED / EVENTS_PER_COUNT {
            let chunk = self.replay_candidates(filter, position, EVENTS_PER_COUNT)?;
            for found in &chunk {
                let targets = self.replay_targets(filter, found, &self.assignment)?;
                preview.events += usize::from(!targets.is_empty());
                for endpoint in targets {
                    *preview.by_endpoint.entry(endpoint.name.clone()).or_default() += 1;
                }
            }
            match chunk.get(EVENTS_PER_COUNT - 1) {
                Some(last) => position = last.seq,
                None => return Ok(ReplayPreview { is_exact: true, ..preview }),
            }
        }
        Ok(preview)
    }

    /// The time to give an arrival or a change. The Worker's clock chose the time of a count, and may be ahead.
    pub(super) fn after_counts(&self, now: Millis) -> Millis {
        now.max(self.counted_as_of + 1)
    }

    pub(super) fn replay_candidates(&self, filter: &Filter, position: Seq, limit: usize) -> Result<Vec<Found>> {
        self.candidates(Query { filter, emails_only: false, order: Order::Asc }, position, limit)
    }

    /// The endpoints that it was sent to or, for a backfill, that now want it.
    pub(super) fn replay_targets<'a>(
        &self,
        filter: &Filter,
        found: &Found,
        assignment: &'a Assignment,
    ) -> Result<Vec<&'a Endpoint>> {
        let Found { event, fate, .. } = found;
        if !filter.includes(&event.labels) {
            return Ok(Vec::new());
        }
        // An endpoint that took the event should not get it again because another failed.
        // Only a backfill can clear a failure that has no endpoint left.
        let is_rescue = filter.backfill == Some(true) && fate.is_stranded();
        let is_by_delivery =
            filter.endpoint.is_some() || filter.is_backlog || filter.status == Some(Status::Failed) && !is_rescue;
        let mut targets = Vec::new();
        for endpoint in assignment.endpoints() {
            let own_status = event.status_by_endpoint.get(&endpoint.name).copied();
            let status = if is_by_delivery { own_status.unwrap_or(Status::Unrouted) } else { event.status };
            // One that took the name of a deleted endpoint may be another server, so it must want the event as well.
            let is_routed = fate.includes(endpoint.id)
                || (own_status.is_some() || filter.backfill != Some(false))
                    && endpoint.wants(&assignment.source, event.labels.event_type.as_deref());
            if filter.endpoint.as_ref().is_none_or(|name| *name == endpoint.name) && filter.allows(status) && is_routed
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
