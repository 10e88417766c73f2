use std::collections::BTreeSet;

use futures_util::stream;
use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, data, ok, streamed};
use crate::edge::stubs::Stubs;
use crate::relay::calls::{GetBody, GetEvent, GetTypes, PreviewEvent, ReplayEvent, ReplayEventTo};
use crate::relay::cursor::{Cursor, EventId, Order};
use crate::relay::endpoint::Endpoint;
use crate::relay::event::StoredEvent;
use crate::relay::export::Export;
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::listing::EventPage;
use crate::relay::network::Network;
use crate::relay::placement::ShardName;
use crate::relay::{Problem, Result, Seq, invalid};

pub async fn list(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let order = fields.take("order", "asc or desc")?.unwrap_or_default();
    let has_bodies = fields.take_if("include", "body", |part: &String| part == "body")?.is_some();
    let limit = if has_bodies { fields.limit(usize::MAX, usize::MAX)? } else { fields.limit(100, 500)? };
    let (since, filter) = (fields.text("since")?, Filter::take(&mut fields)?);
    fields.finish()?;
    let directory = request.directory().await?;
    let shards = request.shards(&directory, &filter);
    let filter = shards.as_stored(filter).await?;
    let cursor = match since.as_deref() {
        Some("now") if order == Order::Asc => {
            shards.page(&Filter::default(), false, Cursor::start(Order::Desc), 0).await?.page.latest
        }
        Some("now") | None => Cursor::start(order),
        Some(text) => Cursor::parse(text, order)?,
    };
    if has_bodies {
        return export(Export::new(request.stubs.clone(), directory, filter, cursor, limit)).await;
    }
    let EventPage { page, examined, changes } = shards.search(&filter, cursor, limit).await?;
    let answer = json!({
        "data": Vec::from_iter(page.items.into_iter().map(StoredEvent::view)),
        "next": page.next.to_string(),
        "more": page.more,
        "latest": page.latest.to_string(),
        "examined": examined,
        "changes": changes,
    });
    ok(&request.warned(answer, &filter, &directory))
}

pub async fn get(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let (shard, seq) = locate(request).await?;
    ok(&request.stubs.call(&shard, &GetEvent(seq)).await?)
}

pub async fn body(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let (shard, seq) = locate(request).await?;
    Ok(request.stubs.stream(&shard, &GetBody(seq), []).await?)
}

pub async fn preview(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let endpoint = Endpoint::for_preview(fields)?;
    let (shard, seq) = locate(request).await?;
    ok(&request.stubs.call(&shard, &PreviewEvent { seq, endpoint }).await?)
}

pub async fn replay(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let (endpoint, merges) = (fields.text("endpoint")?, fields.flag("merge")?.unwrap_or(false));
    let is_forced = fields.flag("force")?.unwrap_or(false);
    let endpoints = fields.take_if("endpoints", "a list of names", |names: &BTreeSet<String>| !names.is_empty())?;
    fields.finish()?;
    if endpoint.is_some() && endpoints.is_some() {
        return Err(invalid!("Give `endpoint` or `endpoints`, not both."));
    }
    let (shard, seq) = locate(request).await?;
    let plain = ReplayEvent { seq, endpoint };
    let names = if endpoints.is_none() && !merges && !is_forced && request.key.is_none() {
        request.stubs.call(&shard, &plain).await?
    } else {
        let endpoints = endpoints.or(ReplayEventTo::from(&plain).endpoints);
        request
            .stubs
            .call(&shard, &ReplayEventTo { seq, endpoints, merges, is_forced, key: request.key.clone() })
            .await?
    };
    ok(&json!({ "endpoints": names }))
}

pub async fn types(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let filter = Filter { source: fields.text("source")?, ..Filter::default() };
    fields.finish()?;
    let directory = request.directory().await?;
    let shards = request.shards(&directory, &filter);
    let answers = shards.names.iter().zip(shards.ask_each(|_| GetTypes).await?);
    let seen = answers.flat_map(|((_, shard), types)| types.into_iter().map(|name| (name, &shard.source)));
    data(BTreeSet::from_iter(seen).into_iter().map(|(name, source)| json!({ "type": name, "source": source })))
}

async fn export(mut export: Export<Stubs>) -> Result<Response> {
    let first = export.next_part().await?.unwrap_or_default();
    let rest = stream::try_unfold(export, async |mut export| Ok(export.next_part().await?.map(|part| (part, export))));
    streamed(first, rest, &[("content-type", "application/x-ndjson")])
}

async fn locate(request: &ApiRequest<'_>) -> Result<(ShardName, Seq)> {
    let id = EventId::parse(request.name.trim()).ok_or_else(|| Problem::not_found("event"))?;
    let shard = request.directory().await?.shards.into_iter().nth(id.shard.into());
    Ok((shard.ok_or_else(|| Problem::not_found("event"))?, id.seq))
}
