//! A shard's copy of what the control object knows, so that no event has to wait for that object.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cleanup::Cleanup;
use super::endpoint::Endpoint;
use super::filter::Filter;
use super::sending::application::Application;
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
    #[serde(flatten)]
    pub replays: Replays,
    /// Those that have not ended, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cleanups: Vec<Cleanup>,
    /// A stored source's, without its secrets. A shard keeps the last that it had, for events that outlive their source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_settings: Option<Map<String, Value>>,
    /// Where the shard is one customer's, and so writes its assignment itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub application: Option<Application>,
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
    /// Each event goes under a new id.
    #[serde(default)]
    pub is_forced: bool,
    #[serde(default)]
    pub is_stopped: bool,
    pub created_at: Millis,
}

/// Oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "ReplayLists", into = "ReplayLists")]
pub struct Replays(pub Vec<Replay>);

/// As they are stored and sent. Those that old code would get wrong are in a list that it does not read.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReplayLists {
    replays: Vec<Replay>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    newer_replays: Vec<Replay>,
}

impl Assignment {
    /// Old code stores only the fields that it knows, so such a copy may lack a limit that has been set.
    pub fn has_passed_through_old_code(&self) -> bool {
        self.revision > 0 && self.index.is_none()
    }

    /// How many of its parts old code would leave out.
    pub fn newer_parts(&self) -> usize {
        let replays = self.replays.iter().filter(|replay| replay.is_beyond_old_code()).count();
        let endpoints = self.endpoints().filter(|endpoint| endpoint.settings.newer().is_some()).count();
        self.cleanups.len() + replays + endpoints + usize::from(self.source_settings.is_some())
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
    pub fn proxy_for(&self, event_type: Option<&str>, passed_over: &[EndpointId]) -> Option<&Endpoint> {
        let able = self.wanting(event_type).filter(|one| one.can_answer() && !passed_over.contains(&one.id));
        able.min_by_key(|endpoint| !endpoint.settings.sources.contains(&self.source))
    }
}

impl Route {
    /// Whether other shards may be sending to the endpoint too, so that this one cannot keep to its limits alone.
    pub fn is_shared(&self) -> bool {
        self.shares > 1
    }
}

impl Replay {
    pub fn public_id(id: ReplayId) -> String {
        format!("rpl_{id}")
    }

    /// What sets the ids that it sends under apart from all others.
    pub fn forced_mark(&self) -> Option<String> {
        self.is_forced.then(|| format!("{:x}r{}", self.created_at, self.id))
    }

    fn is_beyond_old_code(&self) -> bool {
        self.is_forced || self.is_stopped || self.filter.contains.is_some()
    }
}

impl std::ops::Deref for Replays {
    type Target = [Replay];

    fn deref(&self) -> &[Replay] {
        &self.0
    }
}

impl From<ReplayLists> for Replays {
    fn from(ReplayLists { mut replays, newer_replays }: ReplayLists) -> Self {
        for newer in newer_replays {
            replays.insert(replays.partition_point(|replay| replay.id < newer.id), newer);
        }
        Self(replays)
    }
}

impl From<Replays> for ReplayLists {
    fn from(Replays(all): Replays) -> Self {
        let (newer_replays, replays) = all.into_iter().partition(Replay::is_beyond_old_code);
        Self { replays, newer_replays }
    }
}
