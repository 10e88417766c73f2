use std::collections::BTreeMap;

use serde_json::{Value, json};
use worker::web_sys::Response;

use super::{ApiRequest, ok};
use crate::edge::{host, http};
use crate::relay::calls::{GetRefusalCounts, GetSources, Summarise};
use crate::relay::config::Mode;
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::prometheus::Exposition;
use crate::relay::stats::{Counts, Histogram, Range, Series};
use crate::relay::summary::Unsettled;
use crate::relay::text::{format_time, is_name};
use crate::relay::{Millis, Result, SECOND, invalid};

/// The shards' summaries, added up.
#[derive(Default)]
struct Totals {
    sources: BTreeMap<String, SourceTotals>,
    endpoints: BTreeMap<String, EndpointTotals>,
    unsettled: Unsettled,
}

#[derive(Default)]
struct SourceTotals {
    lifetime: Counts,
    series: Series,
    bytes: u64,
    /// The share of the limit that its fullest shard takes, with the room that it has set aside.
    fullest: f64,
}

#[derive(Default)]
struct EndpointTotals {
    lifetime: Counts,
    response_time: Histogram,
    pending: u64,
    parked: u64,
    paused_until: Option<Millis>,
    is_slowed: bool,
}

pub async fn json(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let name = fields.text("range")?.unwrap_or_else(|| "24h".into());
    let range = Range::named(&name, host::now()).ok_or_else(|| invalid!("`range` must be 1h, 24h, 7d or 30d."))?;
    let filter = Filter { source: fields.text("source")?, ..Filter::default() };
    fields.finish()?;
    let Totals { mut sources, endpoints, unsettled } = gather(request, &filter, Some(range)).await?;
    let refusals = request.control(GetRefusalCounts(range)).await?;
    for (source, refused) in refusals.into_iter().filter(|(source, _)| filter.includes_source(source)) {
        range.gather(&mut sources.entry(source).or_default().series, &refused);
    }
    let mut series = Series::new();
    for source in sources.values() {
        range.gather(&mut series, &source.series);
    }

    let step = |at| with(series.get(&at).cloned().unwrap_or_default().view(), json!({ "at": format_time(at) }));
    let source = |(name, source): (&String, &SourceTotals)| {
        let more = json!({ "name": name, "storageBytes": source.bytes, "storageUsed": source.fullest.min(1.0) });
        with(Counts::total(source.series.values()).view(), more)
    };
    let endpoint = |(name, endpoint): (&String, &EndpointTotals)| {
        let EndpointTotals { lifetime: Counts { delivered, retried, failed, latency, .. }, pending, parked, .. } =
            endpoint;
        json!({
            "name": name, "delivered": delivered, "retried": retried, "failed": failed, "pending": pending, "parked": parked,
            "latency": latency.view(), "responseTime": endpoint.response_time.view(),
            "pausedUntil": endpoint.paused_until.and_then(format_time), "slowed": endpoint.is_slowed,
            "failedNow": unsettled.failed_by_endpoint.get(name).unwrap_or(&0),
        })
    };
    let sum = |count: fn(&EndpointTotals) -> u64| endpoints.values().map(count).sum::<u64>();
    let config = request.config();
    let has_passed_through = |(name, source): (&String, &SourceTotals)| {
        config.sources.get(name).is_some_and(|source| source.settings.mode == Mode::Proxy)
            && source.series.values().any(|counts| counts.accepted > 0)
    };
    ok(&json!({
        "range": name,
        "from": format_time(range.start),
        "allStored": host::now() - config.retention < range.start && !sources.iter().any(has_passed_through),
        "events": { "failed": unsettled.failed, "backlog": unsettled.backlog, "exact": unsettled.exact },
        "stepSeconds": range.step / SECOND,
        "totals": Counts::total(series.values()).view(),
        "series": Value::from_iter(range.starts().map(step)),
        "backlog": { "pending": sum(|endpoint| endpoint.pending), "parked": sum(|endpoint| endpoint.parked) },
        "sources": Value::from_iter(sources.iter().map(source)),
        "endpoints": Value::from_iter(endpoints.iter().map(endpoint)),
    }))
}

pub async fn prometheus(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let Totals { sources, endpoints, .. } = gather(request, &Filter::default(), None).await?;
    let mut text = Exposition::default();
    for (name, SourceTotals { lifetime, bytes, fullest, .. }) in &sources {
        let labels = format!("source=\"{name}\"");
        text.sample(("events_accepted_total", "Events stored or passed through."), &labels, lifetime.accepted);
        text.sample(("events_duplicate_total", "Copies dropped."), &labels, lifetime.duplicates);
        text.sample(("storage_bytes", "Size of the source's shards."), &labels, bytes);
        text.sample(("storage_used_ratio", "Share of the limit that the fullest shard takes."), &labels, fullest);
        text.histogram(("source_latency_seconds", "From acceptance to first delivery."), &labels, &lifetime.latency);
    }
    let records = request.control(GetSources).await?;
    for (name, record) in records.iter().filter(|(name, _)| sources.contains_key(*name)) {
        for (code, count) in &record.refusals.by_code {
            text.sample(
                ("requests_refused_total", "Requests refused."),
                &format!("source=\"{name}\",code=\"{code}\""),
                count,
            );
        }
    }
    for (name, EndpointTotals { lifetime, response_time, pending, parked, paused_until, is_slowed }) in &endpoints {
        let labels = format!("endpoint=\"{name}\"");
        for (outcome, count) in
            [("delivered", lifetime.delivered), ("retried", lifetime.retried), ("failed", lifetime.failed)]
        {
            text.sample(
                ("attempts_total", "Attempts, by what came of them."),
                &format!("{labels},outcome=\"{outcome}\""),
                count,
            );
        }
        for (status, count) in [("pending", pending), ("parked", parked)] {
            text.sample(("backlog", "Deliveries still to make."), &format!("{labels},status=\"{status}\""), count);
        }
        let is_paused = paused_until.is_some();
        text.sample(("endpoint_paused", "1 while its server has asked for a pause."), &labels, u8::from(is_paused));
        text.sample(("endpoint_slowed", "1 while its server only fails."), &labels, u8::from(*is_slowed));
        text.histogram(("endpoint_latency_seconds", "From acceptance to first delivery."), &labels, &lifetime.latency);
        text.histogram(("response_seconds", "How long attempts took."), &labels, response_time);
    }
    http::private(200, &text.to_string().into(), &[("content-type", "text/plain; version=0.0.4; charset=utf-8")])
}

async fn gather(request: &ApiRequest<'_>, filter: &Filter, range: Option<Range>) -> Result<Totals> {
    let (directory, config) = (request.directory().await?, request.config());
    let shards = request.shards(&directory, filter);
    let summaries = shards.ask_each(|_| Summarise(range)).await?;

    let mut totals = Totals { unsettled: Unsettled::in_all(&summaries), ..Totals::default() };
    let configured = config.sources.keys().filter(|name| filter.includes_source(name) && is_name(name));
    totals.sources.extend(configured.map(|name| (name.clone(), SourceTotals::default())));
    for ((_, shard), summary) in shards.names.iter().zip(&summaries) {
        let source = totals.sources.entry(shard.source.clone()).or_default();
        source.lifetime += &summary.counters.totals;
        if let Some(range) = range {
            range.gather(&mut source.series, &summary.series);
        }
        source.bytes += summary.bytes;
        source.fullest = source.fullest.max((summary.bytes + summary.reserved) as f64 / config.storage_limit as f64);
    }
    for state in &directory.endpoints {
        let endpoint = totals.endpoints.entry(state.name.clone()).or_default();
        for lane in summaries.iter().filter_map(|summary| summary.counters.lanes.get(&state.id)) {
            endpoint.lifetime += &lane.totals;
            endpoint.response_time += &lane.response_time;
            *if state.enabled { &mut endpoint.pending } else { &mut endpoint.parked } += lane.backlog;
            if state.enabled && lane.paused_until > host::now() {
                endpoint.paused_until = endpoint.paused_until.max(Some(lane.paused_until));
            }
            // A shard with nothing to send has no way to learn that the server is back.
            endpoint.is_slowed |= state.enabled && lane.is_slowed && lane.backlog > 0;
        }
    }
    Ok(totals)
}

fn with(mut object: Value, more: Value) -> Value {
    for (name, value) in more.as_object().into_iter().flatten() {
        object[name] = value.clone();
    }
    object
}
