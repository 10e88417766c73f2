//! What has become of an event at each of its endpoints, those that have been deleted included.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Engine;
use super::tables::{Routing, Tables};
use crate::relay::assignment::Assignment;
use crate::relay::delivery::Status;
use crate::relay::{EndpointId, Result, Seq, storage};

const RECORD: &str = "deleted_endpoints";

/// They must fit in one row. Beyond this many, the oldest are known only by the deliveries that they had tried.
const MOST_REMEMBERED: usize = 2000;

/// For an endpoint that an earlier release deleted before it had tried the event. It is not a valid name.
const FORGOTTEN_NAME: &str = "(deleted)";

/// Each one's name, and the newest event when it was deleted. An event's own row has only its endpoints' ids.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DeletedEndpoints(BTreeMap<EndpointId, (String, Seq)>);

/// In the order in which the event was routed to them.
pub struct Fate(pub Vec<Destination>);

pub struct Destination {
    pub id: EndpointId,
    pub name: String,
    pub status: Status,
    pub is_deleted: bool,
    /// It exists, or one that was made again under its name does.
    pub is_name_in_use: bool,
}

impl DeletedEndpoints {
    pub fn load(tables: &impl Tables) -> Result<Self> {
        storage::load(tables, RECORD)
    }
}

impl Fate {
    /// The worst under the names that are in use. Other names decide only if there is none, since nothing can be
    /// replayed to them, and their failures could never be cleared.
    pub fn status(&self) -> Status {
        let is_stranded = self.is_stranded();
        let deciding = self.0.iter().filter(|destination| destination.is_name_in_use || is_stranded);
        let by_name = BTreeMap::from_iter(deciding.map(|destination| (&destination.name, destination.status)));
        match by_name.into_values().max().unwrap_or(Status::Unrouted) {
            // So that whoever has cancelled a delivery finds its event again, though another endpoint took it.
            Status::Delivered if self.has_cancellation() => Status::Cancelled,
            worst => worst,
        }
    }

    /// A delivery was cancelled at an endpoint that is still there.
    pub fn has_cancellation(&self) -> bool {
        self.0.iter().any(|destination| destination.status == Status::Cancelled && !destination.is_deleted)
    }

    /// No endpoint is left under any name that the event went to.
    pub fn is_stranded(&self) -> bool {
        !self.0.iter().any(|destination| destination.is_name_in_use)
    }

    /// An endpoint that is made again under a name takes the place of the deleted one, once it has the event.
    pub fn by_name(&self) -> BTreeMap<String, Status> {
        self.0.iter().map(|destination| (destination.name.clone(), destination.status)).collect()
    }

    pub fn is_open(&self) -> bool {
        self.0.iter().any(|destination| destination.status.is_open())
    }

    pub fn includes(&self, id: EndpointId) -> bool {
        self.0.iter().any(|destination| destination.id == id)
    }
}

impl<T: Tables> Engine<T> {
    pub(super) fn fate(&self, seq: Seq, Routing { targets, endings }: &Routing) -> Result<Fate> {
        let destination = |id: &EndpointId| {
            let endpoint = self.assignment.endpoint(*id);
            let name = match (endpoint, self.deleted_endpoints.0.get(id)) {
                (Some(endpoint), _) => endpoint.name.clone(),
                (None, Some((name, _))) => name.clone(),
                (None, None) => self.tables.delivery(seq, *id)?.map_or(FORGOTTEN_NAME.into(), |stored| stored.name),
            };
            let status = Status::of(endings.get(id).copied(), endpoint);
            let is_name_in_use = endpoint.is_some() || self.assignment.endpoint_named(&name).is_some();
            Ok(Destination { id: *id, name, status, is_deleted: endpoint.is_none(), is_name_in_use })
        };
        targets.iter().map(destination).collect::<Result<_>>().map(Fate)
    }

    /// Stores the names of the endpoints that `new` lacks, and forgets those whose events have all expired.
    pub(super) fn save_deletions(&self, new: &Assignment) -> Result<Option<DeletedEndpoints>> {
        let mut deleted = self.assignment.endpoints().filter(|endpoint| new.endpoint(endpoint.id).is_none()).peekable();
        if deleted.peek().is_none() {
            return Ok(None);
        }
        let (mut all, oldest) = (self.deleted_endpoints.clone(), self.tables.oldest_seq()?);
        all.0.extend(deleted.map(|endpoint| (endpoint.id, (endpoint.name.clone(), self.head))));
        all.0.retain(|_, (_, newest)| oldest.is_some_and(|oldest| oldest <= *newest));
        while all.0.len() > MOST_REMEMBERED {
            all.0.pop_first();
        }
        storage::save(&self.tables, RECORD, &all)?;
        Ok(Some(all))
    }
}
