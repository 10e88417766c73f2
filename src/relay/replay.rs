//! Bulk replays as the API takes and shows them: from the count to the progress over all shards.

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
use super::{Millis, Result, invalid};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplayView {
    pub id: String,
    pub filter: Value,
    pub backfill: bool,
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
    Ok(OrderReplay { filter, merges: fields.flag("merge")?.unwrap_or(false), routing: None, key: None })
}

/// The answer to a count whose filter has a time, with the `snapshot` that holds a replay to it.
pub fn snapshot_view(filter: &Filter, endpoints: &[Endpoint], previews: &[ReplayPreview]) -> Value {
    let mut by_endpoint = BTreeMap::<&str, usize>::new();
    for (name, count) in previews.iter().flat_map(|preview| &preview.by_endpoint) {
        *by_endpoint.entry(name).or_default() += count;
    }
    let target = |(name, count): (&str, usize)| {
        let enabled = endpoints.iter().any(|endpoint| endpoint.name == name && endpoint.settings.enabled);
        json!({ "name": name, "count": count, "enabled": enabled })
    };
    json!({
        "count": previews.iter().map(|preview| preview.events).sum::<usize>(),
        "exact": previews.iter().all(|preview| preview.is_exact),
        "endpoints": Value::from_iter(by_endpoint.into_iter().map(target)),
        "snapshot": format!("{}_{}_{}", filter.as_of.unwrap_or(0), filter_mark(filter), routing_mark(endpoints, filter)),
    })
}

/// Holds the replay to what was counted.
pub fn apply_snapshot(order: &mut OrderReplay, snapshot: &str) -> Result<()> {
    let mistaken = || invalid!("`snapshot` must come from a count with the same filter and `backfill`.");
    let [time, filter, routing] = Vec::from_iter(snapshot.split('_'))[..] else { return Err(mistaken()) };
    order.filter.as_of = Some(time.parse().ok().filter(|time| is_time(*time)).ok_or_else(mistaken)?);
    order.routing = Some(routing.into());
    if filter == filter_mark(&order.filter) { Ok(()) } else { Err(mistaken()) }
}

/// Differs if the endpoints have changed in a way that could make the filter send more. Mending a URL does not.
pub fn routing_mark(endpoints: &[Endpoint], filter: &Filter) -> String {
    let is_about_switch = filter.status.is_some_and(Status::is_open);
    let concerned =
        endpoints.iter().filter(|endpoint| filter.endpoint.as_ref().is_none_or(|name| *name == endpoint.name));
    let routing = concerned.map(|Endpoint { id, settings, .. }| {
        json!([id, settings.sources, settings.types, is_about_switch && settings.enabled])
    });
    short_hash(&Value::from_iter(routing).to_string())
}

fn filter_mark(filter: &Filter) -> String {
    short_hash(&json!(filter).to_string())
}

impl ReplayView {
    pub fn id_of(replay: &Replay) -> String {
        format!("rpl_{}", replay.id)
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
            id: Self::id_of(replay),
            filter: replay.filter.view(),
            backfill: replay.filter.backfill != Some(false),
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
