use std::collections::{BTreeMap, BTreeSet};

use futures_util::stream;
use serde_json::{Value, json};
use worker::web_sys::Response;
use worker::{Env, ResponseBody};

use super::{Call, events, no_content, ok};
use crate::edge::message::{self, ControlCall, Listed, ShardCall, Suppression};
use crate::edge::shard::MAX_TIMELINE_EVENTS;
use crate::edge::{Result, http};
use crate::email::{self, Email};
use crate::relay::cursor::{Cursor, Order};
use crate::relay::fields::Fields;
use crate::relay::filter::{Filter, message_id};
use crate::relay::registry::ShardName;
use crate::relay::text::{address, csv_field, format_time};
use crate::relay::{Millis, Problem, ShardNumber, invalid};

const CSV_HEADING: &str = "address,reason,detail,source,event_id,message_id,created_at\r\n";

/// A request may make 1,000 calls, so an export holds up to a thousand times this.
const CSV_ROWS_PER_CALL: usize = 2000;

pub async fn messages(call: &Call<'_>, mut fields: Fields) -> Result<Response> {
    let cursor =
        fields.text("since")?.map_or(Ok(Cursor::start(Order::Desc)), |text| Cursor::parse(&text, Order::Desc))?;
    let limit = fields.limit(50, 100)?;
    let mut searched = fields.split_off(&["messageId", "recipient", "tag", "source"]);
    fields.finish()?;
    let filter = Filter::take(&mut searched)?;
    let directory = call.directory().await?;
    let shards = directory.shards_for(&filter);
    let page = events::page(call, &shards, &filter, true, cursor, limit).await?.page;
    let mut seen = BTreeSet::new();
    let ids =
        page.items.into_iter().filter_map(|event| event.labels.email?.message_id).filter(|id| seen.insert(id.clone()));
    let messages = timelines(call, &shards, ids.collect()).await?;
    ok(&json!({ "data": messages, "next": page.next.to_string(), "more": page.more }))
}

pub async fn message(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = call.directory().await?;
    let found = timelines(call, &directory.shards_for(&Filter::default()), vec![message_id(&call.name)]).await?;
    ok(found.first().ok_or_else(|| Problem::not_found("message"))?)
}

pub async fn suppressions(call: &Call<'_>, mut fields: Fields) -> Result<Response> {
    let (prefix, after) = (fields.text("prefix")?.unwrap_or_default(), fields.text("since")?.unwrap_or_default());
    let limit = fields.limit(100, 500)?;
    fields.finish()?;
    let found: Vec<Suppression> =
        call.control(ControlCall::Suppressions { prefix: address(&prefix), after, limit: limit + 1 }).await?;
    let next = found.get(limit - 1).filter(|_| found.len() > limit).map(|last| &last.address);
    ok(&json!({ "data": Value::from_iter(found.iter().take(limit).map(suppression_view)), "next": next }))
}

pub async fn export(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    // The first part is fetched now, so that a failure is an error and not an empty list.
    let (first, after) = csv_rows(&call.incoming.env, String::new()).await?;
    let env = call.incoming.env.clone();
    let rest = stream::try_unfold(after, move |after| {
        let env = env.clone();
        async move {
            let Some(after) = after else { return Ok::<_, Problem>(None) };
            csv_rows(&env, after).await.map(Some)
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

pub async fn suppression(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&suppression_view(&call.control(ControlCall::Suppression(address(&call.name))).await?))
}

pub async fn suppress(call: &Call<'_>, mut fields: Fields) -> Result<Response> {
    let detail = fields.take_if("detail", "text of up to 1,024 bytes", |detail: &String| detail.len() <= 1024)?;
    fields.finish()?;
    let address = address(&call.name);
    let has_parts = address.rsplit_once('@').is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty());
    if !has_parts || address.contains(char::is_control) {
        return Err(invalid!("That is not an email address."));
    }
    ok(&suppression_view(&call.control(ControlCall::SuppressByHand { address, detail }).await?))
}

pub async fn unsuppress(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    call.control::<()>(ControlCall::Unsuppress(address(&call.name))).await?;
    no_content()
}

/// The messages that are found, in the order of `ids`.
async fn timelines(call: &Call<'_>, shards: &[(ShardNumber, &ShardName)], ids: Vec<String>) -> Result<Vec<Value>> {
    let found: Vec<Vec<Listed>> = call.ask(shards, |_| ShardCall::Timelines(ids.clone())).await?;
    let mut events: Vec<_> =
        found.iter().flatten().filter_map(|event| Some((event, event.labels.email.as_ref()?))).collect();
    // Events of one instant go by kind, so that arrival order never shows.
    events.sort_by_key(|(event, email)| (time(event), email.kind, &event.dedup_key));
    let message = |id: &String| {
        let own: Vec<_> = events.iter().filter(|(_, email)| email.message_id.as_ref() == Some(id)).copied().collect();
        message_view(id, &own)
    };
    Ok(ids.iter().filter_map(message).collect())
}

fn message_view(id: &str, events: &[(&Listed, &Email)]) -> Option<Value> {
    let emails = || events.iter().map(|(_, email)| *email);
    let recipients: BTreeSet<_> =
        emails().flat_map(|email| &email.recipients).map(|recipient| address(recipient)).collect();
    let tags: BTreeMap<_, _> = emails().flat_map(|email| &email.tags).collect();
    let step = |(event, email): &(&Listed, &Email)| {
        json!({
            "eventId": event.id, "at": format_time(time(event)), "type": event.labels.kind, "kind": email.kind,
            "recipients": email.recipients, "permanent": email.permanent, "reason": email.reason,
        })
    };
    Some(json!({
        "id": id,
        "source": events.first()?.0.source,
        "status": email::status(emails())?,
        "recipients": recipients,
        "tags": tags,
        "updatedAt": format_time(time(events.last()?.0)),
        "timeline": Value::from_iter(events.iter().take(MAX_TIMELINE_EVENTS).map(step)),
    }))
}

fn time(event: &Listed) -> Millis {
    event.occurred_at.unwrap_or(event.received_at)
}

fn suppression_view(suppression: &Suppression) -> Value {
    let Suppression { address, reason, detail, source, event_id, message_id, created_at, .. } = suppression;
    json!({
        "address": address, "reason": reason, "detail": detail, "source": source,
        "eventId": event_id, "messageId": message_id, "createdAt": format_time(*created_at),
    })
}

/// The rows that follow an address, and the address to go on from if there may be more.
async fn csv_rows(env: &Env, after: String) -> Result<(String, Option<String>)> {
    let call = ControlCall::Suppressions { prefix: String::new(), after, limit: CSV_ROWS_PER_CALL };
    let found: Vec<Suppression> = message::to_control(env, &call).await?;
    let row = |suppression| {
        let view = suppression_view(suppression);
        let columns = ["address", "reason", "detail", "source", "eventId", "messageId", "createdAt"];
        columns.map(|column| csv_field(view[column].as_str().unwrap_or(""))).join(",") + "\r\n"
    };
    Ok((found.iter().map(row).collect(), found.get(CSV_ROWS_PER_CALL - 1).map(|last| last.address.clone())))
}
