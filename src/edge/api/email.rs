use std::collections::BTreeSet;

use futures_util::stream;
use serde_json::{Value, json};
use worker::ResponseBody;
use worker::web_sys::Response;

use super::{ApiRequest, events, no_content, ok};
use crate::edge::http;
use crate::edge::stubs::Stubs;
use crate::relay::calls::{GetSuppression, GetTimelines, ListSuppressions, SuppressByHand, Unsuppress};
use crate::relay::cursor::{Cursor, Order};
use crate::relay::fields::Fields;
use crate::relay::filter::{Filter, message_id};
use crate::relay::network::Network;
use crate::relay::placement::ShardName;
use crate::relay::suppression::Suppression;
use crate::relay::text::{address, csv_field};
use crate::relay::{Problem, Result, ShardNumber, invalid, message};

const CSV_HEADING: &str = "address,reason,detail,source,event_id,message_id,created_at\r\n";

/// A request may make 1,000 calls, so an export holds up to a thousand times this.
const CSV_ROWS_PER_CALL: usize = 2000;

pub async fn messages(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let cursor =
        fields.text("since")?.map_or(Ok(Cursor::start(Order::Desc)), |text| Cursor::parse(&text, Order::Desc))?;
    let limit = fields.limit(50, 100)?;
    let mut searched = fields.split_off(&["messageId", "recipient", "tag", "source"]);
    fields.finish()?;
    let filter = Filter::take(&mut searched)?;
    let directory = request.directory().await?;
    let shards = directory.shards_for(&filter);
    let page = events::page(request, &shards, &filter, true, cursor, limit).await?.page;
    let (mut ids, mut seen) = (Vec::new(), BTreeSet::new());
    for id in page.items.into_iter().filter_map(|event| event.labels.email?.message_id) {
        if seen.insert(id.clone()) {
            ids.push(id);
        }
    }
    let messages = timelines(request, &shards, ids).await?;
    ok(&json!({ "data": messages, "next": page.next.to_string(), "more": page.more }))
}

pub async fn message(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = request.directory().await?;
    let found = timelines(request, &directory.shards_for(&Filter::default()), vec![message_id(&request.name)]).await?;
    ok(found.first().ok_or_else(|| Problem::not_found("message"))?)
}

pub async fn suppressions(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let (prefix, after) = (fields.text("prefix")?.unwrap_or_default(), fields.text("since")?.unwrap_or_default());
    let limit = fields.limit(100, 500)?;
    fields.finish()?;
    let found = request.control(ListSuppressions { prefix: address(&prefix), after, limit: limit + 1 }).await?;
    let next = if found.len() > limit { Some(&found[limit - 1].address) } else { None };
    ok(&json!({ "data": Value::from_iter(found.iter().take(limit).map(Suppression::view)), "next": next }))
}

pub async fn export(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    // The first part is fetched now, so that a failure is an error and not an empty list.
    let (first, after) = csv_rows(&request.stubs, String::new()).await?;
    let stubs = request.stubs.clone();
    let rest = stream::try_unfold(after, move |after| {
        let stubs = stubs.clone();
        async move {
            let Some(after) = after else { return Ok::<_, Problem>(None) };
            csv_rows(&stubs, after).await.map(Some)
        }
    });
    let parts = futures_util::StreamExt::chain(stream::iter([Ok(CSV_HEADING.to_owned() + &first)]), rest);
    let Ok((_, ResponseBody::Stream(body))) = worker::Response::from_stream(parts).map(worker::Response::into_parts)
    else {
        return Err(crate::edge::host::unavailable("The export could not be streamed."));
    };
    let headers =
        [("content-type", "text/csv; charset=utf-8"), ("content-disposition", "attachment; filename=suppressions.csv")];
    http::private(200, &body, &headers)
}

pub async fn suppression(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&request.control(GetSuppression(address(&request.name))).await?.view())
}

pub async fn suppress(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let detail = fields.take_if("detail", "text of up to 1,024 bytes", |detail: &String| detail.len() <= 1024)?;
    fields.finish()?;
    let address = address(&request.name);
    let has_parts = address.rsplit_once('@').is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty());
    if !has_parts || address.contains(char::is_control) {
        return Err(invalid!("That is not an email address."));
    }
    ok(&request.control(SuppressByHand { address, detail }).await?.view())
}

pub async fn unsuppress(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    request.control(Unsuppress(address(&request.name))).await?;
    no_content()
}

/// The messages that are found, in the order of `ids`.
async fn timelines(
    request: &ApiRequest<'_>,
    shards: &[(ShardNumber, &ShardName)],
    ids: Vec<String>,
) -> Result<Vec<Value>> {
    let found = request.ask_each(shards, |_| GetTimelines(ids.clone())).await?;
    Ok(message::views(&ids, found.into_iter().flatten().collect()))
}

/// The rows that follow an address, and the address to go on from if there may be more.
async fn csv_rows(stubs: &Stubs, after: String) -> Result<(String, Option<String>)> {
    let call = ListSuppressions { prefix: String::new(), after, limit: CSV_ROWS_PER_CALL };
    let found = stubs.call_control(&call).await?;
    let row = |suppression: &Suppression| {
        let view = suppression.view();
        let columns = ["address", "reason", "detail", "source", "eventId", "messageId", "createdAt"];
        columns.map(|column| csv_field(view[column].as_str().unwrap_or(""))).join(",") + "\r\n"
    };
    Ok((found.iter().map(row).collect(), found.get(CSV_ROWS_PER_CALL - 1).map(|last| last.address.clone())))
}
