use serde_json::{Value, json};
use worker::web_sys::Response;

use super::{Call, ok};
use crate::edge::Result;
use crate::edge::message::{self, Listed, Listing, ShardCall};
use crate::relay::cursor::{Cursor, EventId, Order, Page};
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::registry::ShardName;
use crate::relay::text::short_hash;
use crate::relay::{Problem, Seq, ShardNumber};

/// All the shards' slices are in memory at once. With many shards, pages are shorter.
const MOST_FETCHED: usize = 8000;

pub struct Found {
    pub page: Page<Listed>,
    examined: usize,
    changes: String,
}

pub async fn list(call: &Call<'_>, mut fields: Fields) -> Result<Response> {
    let order = fields.take("order", "asc or desc")?.unwrap_or_default();
    let (since, limit, filter) = (fields.text("since")?, fields.limit(100, 500)?, Filter::take(&mut fields)?);
    fields.finish()?;
    let directory = call.directory().await?;
    let shards = directory.shards_for(&filter);
    let cursor = match since.as_deref() {
        Some("now") if order == Order::Asc => {
            page(call, &shards, &Filter::default(), false, Cursor::start(Order::Desc), 0).await?.page.latest
        }
        Some("now") | None => Cursor::start(order),
        Some(text) => Cursor::parse(text, order)?,
    };
    let Found { page, examined, changes } = page(call, &shards, &filter, false, cursor, limit).await?;
    ok(&json!({
        "data": Value::from_iter(page.items.iter().map(Listed::view)),
        "next": page.next.to_string(),
        "more": page.more,
        "latest": page.latest.to_string(),
        "examined": examined,
        "changes": changes,
    }))
}

pub async fn get(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let (shard, seq) = locate(call).await?;
    ok(&message::to_shard(&call.incoming.env, &shard, &ShardCall::Event(seq)).await?)
}

pub async fn body(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let (shard, seq) = locate(call).await?;
    message::fetch_from_shard(&call.incoming.env, &shard, &ShardCall::Body(seq)).await
}

pub async fn replay(call: &Call<'_>, mut fields: Fields) -> Result<Response> {
    let endpoint = fields.text("endpoint")?;
    fields.finish()?;
    let (shard, seq) = locate(call).await?;
    let names: Value = message::to_shard(&call.incoming.env, &shard, &ShardCall::Replay { seq, endpoint }).await?;
    ok(&json!({ "endpoints": names }))
}

pub async fn page(
    call: &Call<'_>,
    shards: &[(ShardNumber, &ShardName)],
    filter: &Filter,
    emails_only: bool,
    cursor: Cursor,
    limit: usize,
) -> Result<Found> {
    let share = limit.min(MOST_FETCHED / shards.len().max(1));
    let list = |number| {
        let (order, position) = (cursor.order(), cursor.position(number));
        ShardCall::List { filter: filter.clone(), emails_only, order, position, limit: share }
    };
    let listings: Vec<Listing> = call.ask(shards, list).await?;
    let examined = listings.iter().map(|listing| listing.examined).sum();
    let changes = short_hash(&json!(Vec::from_iter(listings.iter().map(|listing| listing.changes))).to_string());
    let slices = shards.iter().zip(listings).map(|((number, _), listing)| (*number, listing.slice));
    Ok(Found { page: cursor.page(slices.collect(), limit), examined, changes })
}

async fn locate(call: &Call<'_>) -> Result<(ShardName, Seq)> {
    let id = EventId::parse(call.name.trim()).ok_or_else(|| Problem::not_found("event"))?;
    let shard = call.directory().await?.shards.into_iter().nth(id.shard.into());
    Ok((shard.ok_or_else(|| Problem::not_found("event"))?, id.seq))
}
