//! Counts what a bulk action is about, in calls so short that no shard keeps its senders waiting.

use super::Result;
use super::calls::{CountQuarantined, CountShare, ReplayPreview};
use super::cleanup::CleanupKind;
use super::filter::Filter;
use super::listing::Shards;
use super::network::{Network, each};
use super::quarantined::quarantine_name;
use super::summary::Directory;

/// Of the 1,000 that a request may make. Beyond them a count is not exact.
const CALLS_TO_SHARDS: usize = 600;
const CALLS_TO_QUARANTINES: usize = 200;

/// One for each shard. Without `cleanup`, it is for a replay.
pub async fn events(
    network: &impl Network,
    directory: &Directory,
    filter: &Filter,
    cleanup: Option<CleanupKind>,
) -> Result<Vec<ReplayPreview>> {
    let shards = Shards::of(network, directory, filter).names;
    let endpoints = cleanup.map(|kind| directory.endpoints_for(kind, filter)).unwrap_or_default();
    let counts = shards.iter().map(async |(_, shard)| {
        let mut call = CountShare { filter: filter.clone(), cleanup, endpoints: endpoints.clone(), position: 0 };
        let mut sum = ReplayPreview::default();
        for _ in 0..CALLS_TO_SHARDS / shards.len() {
            let share = network.call(shard, &call).await?;
            (sum.events, sum.is_exact) = (sum.events + share.preview.events, share.preview.is_exact);
            for (name, count) in share.preview.by_endpoint {
                *sum.by_endpoint.entry(name).or_default() += count;
            }
            let Some(position) = share.stopped_at else { break };
            call.position = position;
        }
        Ok(sum)
    });
    each(counts).await.into_iter().collect()
}

/// The requests that an erasure would take out of quarantines, and whether that is exact.
pub async fn quarantined(network: &impl Network, directory: &Directory, filter: &Filter) -> Result<(usize, bool)> {
    let (mut sum, mut calls_left) = (0, CALLS_TO_QUARANTINES);
    for source in directory.quarantines_for(filter) {
        let mut next = Some(0);
        while let Some(position) = next {
            if calls_left == 0 {
                return Ok((sum, false));
            }
            let call = CountQuarantined { filter: filter.clone(), position };
            let (count, stopped_at) = network.call(&quarantine_name(source), &call).await?;
            (sum, next, calls_left) = (sum + count, stopped_at, calls_left - 1);
        }
    }
    Ok((sum, true))
}
