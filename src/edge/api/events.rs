use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, ok};
use crate::relay::calls::{GetBody, GetEvent, ListEvents, ReplayEvent};
use crate::relay::cursor::{Cursor, EventId, Order, Page};
use crate::relay::event::StoredEvent;
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::network::Network;
use crate::relay::placement::ShardName;
use crate::relay::text::short_hash;
use crate::relay::{Problem, Result, Seq, ShardNumber};

/// All the shards' slices are in memory at once. With many shards, pages are shorter.
const MOST_FETCHED: usize = 8000;

pub struct EventPage {
    pub page: Page<StoredEvent>,
    examined: usize,
    changes: String,
}

pub async fn list(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let order = fields.take("order", "asc or desc")?.unwrap_or_default();
    let (since, limit, filter) = (fields.text("since")?, fields.limit(100, 500)?, Filter::take(&mut fields)?);
    fields.finish()?;
    let directory = request.directory().await?;
    let shards = directory.shards_for(&filter);
    let cursor = match since.as_deref() {
        Some("now") if order == Order::Asc => {
            page(request, &shards, &Filter::default(), false, Cursor::start(Order::Desc), 0).await?.page.latest
        }
        Some("now") | None => Cursor::start(order),
        Some(text) => Cursor::parse(text, order)?,
    };
    let EventPage { page, examined, changes } = page(request, &shards, &filter, false, cursor, limit).await?;
    ok(&json!({
        "data": Vec::from_iter(page.items.into_iter().map(StoredEvent::view)),
        "next": page.next.to_string(),
        "more": page.more,
        "latest": page.latest.to_string(),
        "examined": examined,
        "changes": changes,
    }))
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

pub async fn replay(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let endpoint = fields.text("endpoint")?;
    fields.finish()?;
    let (shard, seq) = locate(request).await?;
    let names = request.stubs.call(&shard, &ReplayEvent { seq, endpoint }).await?;
    ok(&json!({ "endpoints": names }))
}

pub async fn page(
    request: &ApiRequest<'_>,
    shards: &[(ShardNumber, &ShardName)],
    filter: &Filter,
    emails_only: bool,
    cursor: Cursor,
    limit: usize,
) -> Result<EventPage> {
    let share = limit.min(MOST_FETCHED / shards.len().max(1));
    let list = |number| {
        let (order, position) = (cursor.order(), cursor.position(number));
        ListEvents { filter: filter.clone(), emails_only, order, position, limit: share }
    };
    let listings = request.ask_each(shards, list).await?;
    let examined = listings.iter().map(|listing| listing.examined).sum();
    let changes = short_hash(&json!(Vec::from_iter(listings.iter().map(|listing| listing.changes))).to_string());
    let slices = shards.iter().zip(listings).map(|((number, _), listing)| (*number, listing.slice));
    Ok(EventPage { page: cursor.page(slices.collect(), limit), examined, changes })
}

async fn locate(request: &ApiRequest<'_>) -> Result<(ShardName, Seq)> {
    let id = EventId::parse(request.name.trim()).ok_or_else(|| Problem::not_found("event"))?;
    let shard = request.directory().await?.shards.into_iter().nth(id.shard.into());
    Ok((shard.ok_or_else(|| Problem::not_found("event"))?, id.seq))
}
