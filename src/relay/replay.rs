//! Bulk replays as the API takes and shows them, and the snapshot that holds any bulk action to its count.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::assignment::Replay;
use super::calls::{OrderReplay, ReplayPreview};
use super::delivery::Status;
use super::endpoint::Endpoint;
use super::fields::Fields;
use super::filter::Filter;
use super::summary::{Directory, DirectoryEntry, Progress, Summary};
use super::text::{format_time, is_time, short_hash};
use super::{Millis, Problem, ProblemCode, Result, invalid};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplayView {
    pub id: String,
    pub filter: Value,
    pub backfill: bool,
    pub force: bool,
    pub stopped: bool,
    pub created_at: Option<String>,
    pub status: ReplayStatus,
    pub events: u64,
    pub queued: u64,
    pub delivered: u64,
    pub failed: u64,
    pub cancelled: u64,
    pub pending: u64,
    pub failed_attempts: u64,
    pub waiting_for: Vec<Wait>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplayStatus {
    Queueing,
    Sending,
    Done,
}

/// An endpoint that holds some of a replay's deliveries back.
#[derive(Debug, Serialize)]
pub struct Wait {
    pub endpoint: String,
    pub pending: u64,
    pub reason: WaitReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WaitReason {
    Off,
    Paused,
    Slowed,
}

/// Takes all that a count and a start have in common, which is everything but `snapshot`.
pub fn take_order(fields: &mut Fields) -> Result<OrderReplay> {
    let filter = Filter { backfill: fields.flag("backfill")?, ..Filter::take(fields)? };
    let (merges, is_forced) = (fields.flag("merge")?.unwrap_or(false), fields.flag("force")?.unwrap_or(false));
    Ok(OrderReplay { filter, merges, is_forced, routing: None, key: None })
}

/// The answer to a count. With `endpoints`, the filter has a time, and the answer a `snapshot` that holds an action to it.
pub fn count_view(filter: &Filter, endpoints: Option<&[Endpoint]>, previews: &[ReplayPreview]) -> Value {
    let count: usize = previews.iter().map(|preview| preview.events).sum();
    let mut view = json!({ "count": count, "exact": previews.iter().all(|preview| preview.is_exact) });
    let Some(endpoints) = endpoints else { return view };
    let mut by_endpoint = BTreeMap::<&str, usize>::new();
    for (name, count) in previews.iter().flat_map(|preview| &preview.by_endpoint) {
        *by_endpoint.entry(name).or_default() += count;
    }
    let target = |(name, count): (&str, usize)| {
        let enabled = endpoints.iter().any(|endpoint| endpoint.name == name && endpoint.settings.enabled);
        json!({ "name": name, "count": count, "enabled": enabled })
    };
    let (time, routing) = (filter.as_of.unwrap_or(0), routing_mark(endpoints, filter));
    view["endpoints"] = by_endpoint.into_iter().map(target).collect();
    view["snapshot"] = format!("{time}_{}_{routing}", filter_mark(filter)).into();
    view
}

/// Holds the filter to what was counted. Returns the mark for `check_routing`.
pub fn apply_snapshot(filter: &mut Filter, snapshot: &str) -> Result<String> {
    let mistaken = || invalid!("`snapshot` must come from a count with the same filter and `backfill`.");
    let [time, mark, routing] = Vec::from_iter(snapshot.split('_'))[..] else { return Err(mistaken()) };
    filter.as_of = Some(time.parse().ok().filter(|time| is_time(*time)).ok_or_else(mistaken)?);
    if mark == filter_mark(filter) { Ok(routing.into()) } else { Err(mistaken()) }
}

pub fn check_routing(counted: Option<&str>, endpoints: &[Endpoint], filter: &Filter) -> Result<()> {
    if counted.is_some_and(|mark| mark != routing_mark(endpoints, filter)) {
        let advice = "The endpoints have changed since the events were counted. Nothing was done: count again.";
        return Err(Problem::new(ProblemCode::Conflict, advice));
    }
    Ok(())
}

/// Differs if the endpoints have changed in a way that could make the filter send more. Mending a URL does not.
fn routing_mark(endpoints: &[Endpoint], filter: &Filter) -> String {
    let is_about_switch = filter.status.is_some_and(Status::is_open);
    let concerned =
        endpoints.iter().filter(|endpoint| filter.endpoint.as_ref().is_none_or(|name| *name == endpoint.name));
    let routing = concerned.map(|Endpoint { id, settings, .. }| {
        let mut mark = vec![json!(id), json!(settings.sources), json!(settings.types)];
        mark.push(json!(is_about_switch && settings.enabled));
        mark.extend(settings.filter.as_ref().map(|program| json!(program)));
        mark
    });
    short_hash(&Value::from_iter(routing).to_string())
}

fn filter_mark(filter: &Filter) -> String {
    short_hash(&json!(filter).to_string())
}

impl ReplayView {
    pub fn is_done(&self) -> bool {
        self.status == ReplayStatus::Done
    }

    /// Shards forget a replay that is no longer listed, and would neither queue the rest nor take anything back.
    pub fn needs_its_place(&self) -> bool {
        self.status == ReplayStatus::Queueing || self.stopped && !self.is_done()
    }

    pub fn of(replay: &Replay, directory: &Directory, summaries: &[Summary], now: Millis) -> Self {
        let parts = || summaries.iter().filter_map(|summary| summary.counters.replays.get(&replay.id));
        let sum = |count: fn(&Progress) -> u64| parts().map(count).sum::<u64>();
        let (delivered, failed) = (sum(|part| part.delivered), sum(|part| part.failed));
        let (cancelled, pending) = (sum(|part| part.cancelled), sum(Progress::pending_in_all));
        // A replay's id is the revision that brought it, so a shard with an earlier one has yet to hear of it.
        let is_unheard_of = summaries.iter().any(|summary| summary.revision < replay.id);
        let status = if is_unheard_of || parts().any(Progress::is_queueing) {
            ReplayStatus::Queueing
        } else if pending > 0 {
            ReplayStatus::Sending
        } else {
            ReplayStatus::Done
        };
        Self {
            id: Replay::public_id(replay.id),
            filter: replay.filter.view(),
            backfill: replay.filter.backfill != Some(false),
            force: replay.is_forced,
            stopped: replay.is_stopped,
            created_at: format_time(replay.created_at),
            status,
            events: sum(|part| part.events),
            queued: delivered + failed + cancelled + pending,
            delivered,
            failed,
            cancelled,
            pending,
            failed_attempts: sum(|part| part.failed_attempts),
            waiting_for: directory.endpoints.iter().filter_map(|entry| wait(replay, entry, summaries, now)).collect(),
        }
    }
}

fn wait(replay: &Replay, endpoint: &DirectoryEntry, summaries: &[Summary], now: Millis) -> Option<Wait> {
    let owing = Vec::from_iter(summaries.iter().filter_map(|Summary { counters, .. }| {
        let pending = *counters.replays.get(&replay.id)?.pending.get(&endpoint.id).filter(|count| **count > 0)?;
        Some((pending, counters.lanes.get(&endpoint.id)?))
    }));
    let reason = if !endpoint.enabled && !owing.is_empty() {
        WaitReason::Off
    } else if owing.iter().any(|(_, lane)| lane.paused_until > now) {
        WaitReason::Paused
    } else if owing.iter().any(|(_, lane)| lane.is_slowed) {
        WaitReason::Slowed
    } else {
        return None;
    };
    Some(Wait { endpoint: endpoint.name.clone(), pending: owing.iter().map(|(pending, _)| pending).sum(), reason })
}
