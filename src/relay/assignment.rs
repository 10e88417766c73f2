//! A shard's copy of what the control object knows, so that no event has to wait for that object.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::filter::Filter;
use super::{EndpointId, Millis, ReplayId, ShardNumber};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Assignment {
    pub revision: u32,
    pub number: ShardNumber,
    pub source: String,
    /// The shard's place among its source's. Earlier releases left it out.
    pub index: Option<u16>,
    pub layouts: BTreeSet<u16>,
    /// Every endpoint, in order of id: one that no longer wants the source may still be owed its events.
    pub routes: Vec<Route>,
    pub replays: Vec<Replay>,
}

/// An endpoint, as one shard is to treat it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    pub endpoint: Endpoint,
    /// 1 if no other shard sends to the endpoint. It is a count since earlier releases divide a rate limit by it.
    pub shares: u32,
    /// The end of a pause that the server asked of any shard.
    #[serde(default)]
    pub paused_until: Millis,
}

/// A bulk replay. Its id is the revision that brought it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    pub id: ReplayId,
    pub filter: Filter,
    /// A delivery that is owed a send already is not owed a second.
    #[serde(default)]
    pub merges: bool,
    pub created_at: Millis,
}

impl Assignment {
    /// Old code stores only the fields that it knows, so such a copy may lack a limit that has been set.
    pub fn has_passed_through_old_code(&self) -> bool {
        self.revision > 0 && self.index.is_none()
    }

    pub fn route(&self, id: EndpointId) -> Option<&Route> {
        self.routes.iter().find(|route| route.endpoint.id == id)
    }

    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.routes.iter().map(|route| &route.endpoint)
    }

    pub fn endpoint(&self, id: EndpointId) -> Option<&Endpoint> {
        self.route(id).map(|route| &route.endpoint)
    }

    pub fn endpoint_named(&self, name: &str) -> Option<&Endpoint> {
        self.endpoints().find(|endpoint| endpoint.name == name)
    }

    /// The endpoints that want an event of this type, whether on or off.
    pub fn wanting(&self, event_type: Option<&str>) -> impl Iterator<Item = &Endpoint> {
        self.endpoints().filter(move |endpoint| endpoint.wants(&self.source, event_type))
    }

    /// Only one origin can answer a proxied request: the oldest that names the source, or else that matches it.
    pub fn proxy_for(&self, event_type: Option<&str>) -> Option<&Endpoint> {
        let enabled = self.wanting(event_type).filter(|endpoint| endpoint.settings.enabled);
        enabled.min_by_key(|endpoint| !endpoint.settings.sources.contains(&self.source))
    }
}

impl Route {
    /// Whether other shards may be sending to the endpoint too, so that this one cannot keep to its limits alone.
    pub fn is_shared(&self) -> bool {
        self.shares > 1
    }
}
