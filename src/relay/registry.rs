//! What the control object knows: endpoints, shards and bulk actions. Each shard is given its part as an assignment.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::assignment::{Assignment, Replay, Replays, Route};
use super::cleanup::{Cleanup, CleanupKind};
use super::endpoint::{ChangeContext, Endpoint, NewerSettings};
use super::fields::Fields;
use super::filter::Filter;
use super::placement::{MAX_SHARDS_IN_ALL, ShardName};
use super::text::{NAME_RULE, is_name};
use super::{EndpointId, Millis, Problem, ProblemCode, ReplayId, Result, ShardNumber, invalid};

pub const MAX_ENDPOINTS: usize = 50;
pub const MAX_REPLAYS: usize = 20;
pub const MAX_CLEANUPS: usize = 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Registry {
    /// Rises with every change, so that a shard can ignore a copy that was overtaken.
    pub revision: u32,
    /// In order of id.
    endpoints: Vec<Endpoint>,
    /// A shard's number is its place here. None is ever removed, so no event is stranded.
    shards: Vec<ShardName>,
    layouts: BTreeMap<String, BTreeSet<u16>>,
    #[serde(flatten)]
    replays: Replays,
    /// Oldest first.
    cleanups: Vec<Cleanup>,
    /// An endpoint that no shard has had reason to send to has no entry.
    feeders: BTreeMap<EndpointId, Feeders>,
    /// When each pause that a server asked for ends.
    pauses: BTreeMap<EndpointId, Millis>,
    /// The revision that last changed a stored source.
    pub sources_revision: u32,
}

/// The shards that send to an endpoint. Several never become one again, since each may still owe it events.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Feeders {
    One(ShardNumber),
    Several,
}

impl Registry {
    pub fn endpoints(&self) -> &[Endpoint] {
        &self.endpoints
    }

    pub fn endpoint(&self, id: EndpointId) -> Option<&Endpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.id == id)
    }

    pub fn endpoint_named(&self, name: &str) -> Result<&Endpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.name == name).ok_or_else(|| Problem::not_found("endpoint"))
    }

    pub fn shards(&self) -> impl Iterator<Item = (ShardNumber, &ShardName)> {
        (0..).zip(&self.shards)
    }

    pub fn replays(&self) -> &[Replay] {
        &self.replays
    }

    pub fn cleanups(&self) -> &[Cleanup] {
        &self.cleanups
    }

    /// The endpoint as a PUT would leave it, for `save`.
    pub fn put(&self, name: &str, fields: Fields, context: &ChangeContext) -> Result<Endpoint> {
        match self.endpoint_named(name) {
            Ok(endpoint) => endpoint.replaced(fields, context.now),
            Err(_) if !is_name(name) => Err(invalid!("An endpoint's name must be {NAME_RULE}.")),
            Err(_) if self.endpoints.len() >= MAX_ENDPOINTS => Err(too_many(MAX_ENDPOINTS, "endpoints")),
            Err(_) => Endpoint::create(self.revision + 1, name, fields, context),
        }
    }

    pub fn save(&mut self, endpoint: Endpoint) {
        self.revision += 1;
        match self.endpoints.iter_mut().find(|known| known.id == endpoint.id) {
            Some(known) => {
                if known.fresh_starts != endpoint.fresh_starts {
                    self.pauses.remove(&endpoint.id);
                }
                *known = endpoint;
            }
            None => self.endpoints.push(endpoint),
        }
        self.note_feeders();
    }

    pub fn delete(&mut self, name: &str) -> Result<()> {
        let id = self.endpoint_named(name)?.id;
        self.endpoints.retain(|endpoint| endpoint.id != id);
        self.feeders.remove(&id);
        self.pauses.remove(&id);
        self.revision += 1;
        Ok(())
    }

    pub fn newer_settings(&self) -> BTreeMap<EndpointId, NewerSettings> {
        self.endpoints.iter().filter_map(|endpoint| Some((endpoint.id, endpoint.settings.newer()?))).collect()
    }

    /// Puts back what old code has dropped during a rollback, under a new revision, since its shards dropped it too.
    pub fn restore(&mut self, mut kept: BTreeMap<EndpointId, NewerSettings>, sources_revision: u32) {
        let mut is_changed = std::mem::replace(&mut self.sources_revision, sources_revision) != sources_revision;
        for endpoint in self.endpoints.iter_mut().filter(|endpoint| endpoint.settings.newer().is_none()) {
            if let Some(newer) = kept.remove(&endpoint.id) {
                endpoint.settings.restore(newer);
                is_changed = true;
            }
        }
        self.revision += u32::from(is_changed);
    }

    /// Has every shard leave the endpoint alone until then, unless it is paused for longer already.
    pub fn pause(&mut self, id: EndpointId, until: Millis) {
        if self.pauses.get(&id).is_none_or(|known| *known < until) {
            self.pauses.insert(id, until);
            self.revision += 1;
        }
    }

    /// Makes a source's layout live, with all its shards.
    pub fn enrol(&mut self, source: &str, layout: u16) -> Result<()> {
        let names = (0..layout).map(|index| ShardName { source: source.into(), index });
        let new: Vec<_> = names.filter(|name| !self.shards.contains(name)).collect();
        if self.shards.len() + new.len() > MAX_SHARDS_IN_ALL {
            return Err(Problem::misconfigured(too_many(MAX_SHARDS_IN_ALL, "shards over all sources").message));
        }
        self.shards.extend(new);
        if self.layouts.entry(source.into()).or_default().insert(layout) {
            self.revision += 1;
            self.note_feeders();
        }
        Ok(())
    }

    /// Forgets the source's layouts that are not in use.
    pub fn retire_layouts(&mut self, source: &str, in_use: &BTreeSet<u16>) {
        if let Some(layouts) = self.layouts.get_mut(source)
            && !layouts.is_subset(in_use)
        {
            layouts.retain(|layout| in_use.contains(layout));
            self.revision += 1;
        }
    }

    /// The shard that keeps to the endpoint's limits by itself, since no other sends to it.
    pub fn sole_feeder(&self, id: EndpointId) -> Option<ShardNumber> {
        match self.feeders.get(&id) {
            Some(Feeders::One(number)) => Some(*number),
            _ => None,
        }
    }

    /// Whether a shard that has something to send to an endpoint is not counted among its feeders. That happens if the
    /// endpoint does not want the shard's source, and was named in a replay.
    pub fn is_new_feeder(&self, id: EndpointId, number: ShardNumber) -> bool {
        let known = self.feeders.get(&id).copied();
        self.endpoint(id).is_some() && known != Some(Feeders::Several) && known != Some(Feeders::One(number))
    }

    pub fn add_feeder(&mut self, id: EndpointId, number: ShardNumber) {
        if self.is_new_feeder(id, number) {
            self.feeders.insert(id, Feeders::Several);
            self.revision += 1;
        }
    }

    /// Counts each shard among the feeders of the endpoints that want its source.
    pub fn note_feeders(&mut self) {
        for endpoint in &self.endpoints {
            let feeding = feeding(&self.shards, &self.layouts, endpoint);
            let feeders = match (feeding.as_slice(), self.feeders.get(&endpoint.id)) {
                ([], _) => continue,
                ([only], None) => Feeders::One(*only),
                ([only], Some(Feeders::One(known))) if only == known => continue,
                _ => Feeders::Several,
            };
            self.feeders.insert(endpoint.id, feeders);
        }
    }

    /// The oldest replay is dropped from a list that is full.
    pub fn start_replay(&mut self, filter: Filter, merges: bool, is_forced: bool, now: Millis) -> Replay {
        if self.replays.len() >= MAX_REPLAYS {
            self.replays.0.remove(0);
        }
        self.revision += 1;
        let replay = Replay { id: self.revision, filter, merges, is_forced, is_stopped: false, created_at: now };
        self.replays.0.push(replay.clone());
        replay
    }

    pub fn stop_replay(&mut self, id: ReplayId) -> Result<()> {
        let replay = self.replays.0.iter_mut().find(|replay| replay.id == id);
        let was_stopped = std::mem::replace(&mut replay.ok_or_else(|| Problem::not_found("replay"))?.is_stopped, true);
        self.revision += u32::from(!was_stopped);
        Ok(())
    }

    /// The oldest that has ended is dropped from a list that is full.
    pub fn start_cleanup(&mut self, kind: CleanupKind, filter: Filter, now: Millis) -> Result<Cleanup> {
        if self.cleanups.len() >= MAX_CLEANUPS {
            let ended = self.cleanups.iter().position(|cleanup| cleanup.ending.is_some());
            self.cleanups.remove(ended.ok_or_else(|| too_many(MAX_CLEANUPS, "cancellations and erasures under way"))?);
        }
        self.revision += 1;
        let all = self.endpoints.iter().map(|one| (one.id, one.name.as_str(), one.settings.enabled));
        let (id, endpoints) = (self.revision, kind.endpoints(&filter, all));
        let cleanup = Cleanup { id, kind, filter, endpoints, created_at: now, is_stopped: false, ending: None };
        self.cleanups.push(cleanup.clone());
        Ok(cleanup)
    }

    /// One that has ended stays as it is.
    pub fn change_cleanup(&mut self, public_id: &str, change: impl FnOnce(&mut Cleanup)) -> Result<()> {
        let cleanup = self.cleanups.iter_mut().find(|cleanup| cleanup.public_id() == public_id);
        let cleanup = cleanup.ok_or_else(|| Problem::not_found("cancellation or erasure"))?;
        if cleanup.ending.is_none() {
            change(cleanup);
            self.revision += 1;
        }
        Ok(())
    }

    /// Earlier bulk actions may have searched for the same person. Those that still need their filters keep them.
    pub fn hide_texts_of(&mut self, erasure: &Cleanup, queueing_replays: &[ReplayId]) {
        let is_known_to_be_queued = |replay: &&mut Replay| {
            let was_asked = erasure.filter.source.is_none() || erasure.filter.source == replay.filter.source;
            was_asked && replay.id < erasure.id && !queueing_replays.contains(&replay.id)
        };
        let of_replays = self.replays.0.iter_mut().filter(is_known_to_be_queued).map(|replay| &mut replay.filter);
        let of_cleanups = self.cleanups.iter_mut().filter(|one| one.ending.is_some()).map(|one| &mut one.filter);
        for filter in of_replays.chain(of_cleanups).filter(|filter| filter.repeats_text_of(&erasure.filter)) {
            filter.hide_personal_texts();
        }
    }

    pub fn assignment(&self, number: ShardNumber, source: &str) -> Assignment {
        let route = |endpoint: &Endpoint| {
            let is_sole = self.sole_feeder(endpoint.id) == Some(number);
            let shares = if is_sole { 1 } else { feeding(&self.shards, &self.layouts, endpoint).len().max(2) as u32 };
            Route {
                endpoint: endpoint.clone(),
                shares,
                paused_until: self.pauses.get(&endpoint.id).copied().unwrap_or(0),
            }
        };
        let replays = self.replays.iter().filter(|replay| replay.filter.includes_source(source));
        let cleanups = self.cleanups.iter().filter(|one| one.ending.is_none() && one.filter.includes_source(source));
        Assignment {
            revision: self.revision,
            number,
            source: source.into(),
            index: self.shards.get(usize::from(number)).map(|shard| shard.index),
            layouts: self.layouts.get(source).cloned().unwrap_or_default(),
            routes: self.endpoints.iter().map(route).collect(),
            replays: Replays(replays.cloned().collect()),
            cleanups: cleanups.cloned().collect(),
            source_settings: None,
            application: None,
        }
    }
}

/// The shards that are in a live layout of a source that the endpoint wants.
fn feeding(shards: &[ShardName], layouts: &BTreeMap<String, BTreeSet<u16>>, endpoint: &Endpoint) -> Vec<ShardNumber> {
    let wanted: BTreeMap<_, _> = layouts.iter().filter(|(source, _)| endpoint.wants_source(source)).collect();
    let feeds = |shard: &ShardName| wanted.get(&shard.source).and_then(|live| live.last()) > Some(&shard.index);
    (0..).zip(shards).filter(|(_, shard)| feeds(shard)).map(|(number, _)| number).collect()
}

pub fn too_many(most: usize, what: &str) -> Problem {
    Problem::new(ProblemCode::TooMany, format!("A gateway can have {most} {what} at most."))
}
