//! What the control object would do for a shard: switching dead endpoints off, and the cron's visit.

use crate::relay::alerts::is_storage_short;
use crate::relay::cursor::MAX_SEQ;
use crate::relay::endpoint::{Endpoint, OffReason};
use crate::relay::sending::standing::{Outage, Standing};
use crate::relay::shard::{Engine, Span, Tables};
use crate::relay::{EndpointId, Millis, Result, idempotency, received_at};

impl<T: Tables> Engine<T> {
    /// Switches off the endpoints that are gone or have failed for too long, and follows a change of `SEND_RETRY`.
    pub(in crate::relay::shard) fn tend_endpoints(&mut self, now: Millis) -> Result<()> {
        if self.assignment.application.is_none() {
            return Ok(());
        }
        let endpoints = || self.assignment.endpoints();
        let dead: Vec<(EndpointId, _)> =
            endpoints().filter_map(|one| Some((one.id, self.why_switch_off(one)?))).collect();
        if dead.is_empty() && endpoints().all(|endpoint| endpoint.settings.retry == self.config.sending.retry) {
            return Ok(());
        }
        self.reassign(now, |assignment| {
            for endpoint in assignment.routes.iter_mut().map(|route| &mut route.endpoint) {
                let Some((_, reason)) = dead.iter().find(|(id, _)| *id == endpoint.id) else { continue };
                (endpoint.settings.enabled, endpoint.updated_at) = (false, now);
                endpoint.profile.get_or_insert_default().switched_off = Some((*reason, now));
            }
        })
    }

    pub(in crate::relay::shard) fn standing(&self) -> Standing {
        let mut standing = Standing {
            is_storage_short: is_storage_short(self.share_used(), self.ledger.reported_standing.is_storage_short),
            awaits_expiry: self.ledger.awaits_expiry,
            ..Standing::default()
        };
        for endpoint in self.assignment.endpoints() {
            if let Some((reason, _)) = endpoint.profile.as_ref().and_then(|profile| profile.switched_off) {
                standing.switched_off_endpoints += 1;
                standing.has_dead_endpoint |= reason == OffReason::Failing;
            }
            if let Some(lane) = self.ledger.lanes.get(&endpoint.id).filter(|_| endpoint.settings.enabled)
                && let Some(Outage { since, .. }) = lane.outage.filter(Outage::is_more_than_hiccup)
            {
                standing.failing_endpoints += 1;
                standing.failing_since = Some(standing.failing_since.unwrap_or(since).min(since));
                standing.is_retrying |= lane.backlog > 0;
            }
        }
        standing
    }

    /// Re-arms a lost alarm and starts expiry. Returns when a message is next due to expire.
    pub(in crate::relay::shard) fn visit(&mut self, now: Millis) -> Result<Option<Millis>> {
        // They may hold secrets.
        idempotency::forget_old(&self.tables, now)?;
        let unexamined = self.tables.entries(Span::oldest_between(self.ledger.examined, MAX_SEQ, 1))?;
        let postponed = self.tables.postponed_before(MAX_SEQ, 1)?;
        let used = unexamined.iter().map(|entry| received_at(entry.seq)).chain(postponed.iter().map(|(at, _)| *at));
        let expires_at = used.min().map(|at| at + self.retention());
        self.ledger.awaits_expiry = expires_at.is_some();
        self.sweep(now).map(|_| expires_at)
    }

    fn why_switch_off(&self, endpoint: &Endpoint) -> Option<OffReason> {
        let lane = self.ledger.lanes.get(&endpoint.id).filter(|_| endpoint.settings.enabled)?;
        let is_dead = lane.outage.is_some_and(|outage| outage.length() >= self.config.sending.switch_off_after);
        if lane.is_gone { Some(OffReason::Gone) } else { is_dead.then_some(OffReason::Failing) }
    }
}
