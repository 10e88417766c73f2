//! Answers shards' demands. What is granted is stored first, or a restart would let it be granted a second time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Control;
use super::allotment::Allotment;
use super::tables::ControlTables;
use crate::relay::calls::AskForPermits;
use crate::relay::permit::Permit;
use crate::relay::registry::Registry;
use crate::relay::{EndpointId, Millis, Result, storage};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PermitBook(BTreeMap<EndpointId, Allotment>);

impl PermitBook {
    /// As it must be once the registry has changed.
    pub fn following(&self, old: &Registry, new: &Registry, now: Millis) -> Self {
        let mut book = self.clone();
        book.0.retain(|id, _| new.endpoint(*id).is_some());
        for endpoint in new.endpoints().iter().filter(|endpoint| endpoint.has_limits()) {
            if let (Some(shard), None) = (old.sole_feeder(endpoint.id), new.sole_feeder(endpoint.id)) {
                book.0.entry(endpoint.id).or_default().await_handover(endpoint, shard, new.revision, now);
            }
        }
        book
    }
}

impl<T: ControlTables> Control<T> {
    pub(super) fn grant_permits(&self, call: &AskForPermits, now: Millis) -> Result<Vec<Permit>> {
        if call.demands.iter().any(|demand| self.registry().is_new_feeder(demand.endpoint, call.shard)) {
            self.change(now, |registry| {
                for demand in &call.demands {
                    registry.add_feeder(demand.endpoint, call.shard);
                }
                Ok(())
            })?;
        }
        let (registry, mut book) = (self.registry(), self.permit_book.borrow().clone());
        let has_heard = |shard, revision| self.has_assigned(shard, revision) || self.is_published(revision);
        let mut permits = Vec::new();
        for demand in &call.demands {
            let Some(endpoint) = registry.endpoint(demand.endpoint) else { continue };
            let allotment = book.0.entry(endpoint.id).or_default();
            allotment.note_heard(endpoint, has_heard, now);
            permits.push(allotment.grant(endpoint, call.shard, demand, call.sent_at, now));
        }
        self.save_permit_book(&book)?;
        self.permit_book.replace(book);
        Ok(permits)
    }

    pub(super) fn save_permit_book(&self, book: &PermitBook) -> Result<()> {
        if *book != *self.permit_book.borrow() {
            storage::save(&self.tables, "permits", book)?;
        }
        Ok(())
    }
}
