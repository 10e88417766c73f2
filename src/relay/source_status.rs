//! Whether a source works, as far as the gateway can tell.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Result;
use super::calls::{GetDirectory, GetEndpoints, Summarise};
use super::config::{Config, Mode};
use super::filter::Filter;
use super::listing::Shards;
use super::network::Network;
use super::refusals::SourceRecord;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceStatus {
    Ready,
    Misconfigured,
    /// It passes requests through, and no endpoint that is on wants them.
    NoEndpoint,
    Refusing,
    /// It has had refusals, and its storage does not answer.
    Unavailable,
}

/// In the order of the configured sources. Only those that have had refusals cost a call to their shards.
pub async fn of_each(
    config: &Config,
    records: &BTreeMap<String, SourceRecord>,
    network: &impl Network,
) -> Result<Vec<SourceStatus>> {
    let has_proxy = config.sources.values().any(|source| source.settings.mode == Mode::Proxy);
    let endpoints = if has_proxy { network.call_control(&GetEndpoints).await? } else { Vec::new() };
    let directory = if records.is_empty() { None } else { Some(network.call_control(&GetDirectory).await?) };
    let mut statuses = Vec::new();
    for (name, source) in &config.sources {
        let is_answered = endpoints.iter().any(|endpoint| endpoint.can_answer() && endpoint.wants_source(name));
        statuses.push(match records.get(name).zip(directory.as_ref()) {
            _ if source.verifier.is_err() => SourceStatus::Misconfigured,
            _ if source.settings.mode == Mode::Proxy && !is_answered => SourceStatus::NoEndpoint,
            None => SourceStatus::Ready,
            Some((record, directory)) => {
                let shards =
                    Shards::of(network, directory, &Filter { source: Some(name.clone()), ..Filter::default() });
                let summaries = shards.ask_each(|_| Summarise(None)).await;
                match summaries.map(|all| all.iter().filter_map(|summary| summary.verified_at).max()) {
                    Ok(verified_at) if record.refusals.is_refusing_all(verified_at) => SourceStatus::Refusing,
                    Ok(_) => SourceStatus::Ready,
                    Err(_) => SourceStatus::Unavailable,
                }
            }
        });
    }
    Ok(statuses)
}
