//! `mode = "proxy"`: forwards a verified request at once and returns the origin's answer. Nothing is stored.

use worker::js_sys::Uint8Array;
use worker::web_sys::Response;

use super::{Arrival, deposit};
use crate::Verified;
use crate::edge::message::{self, ShardCall};
use crate::edge::outbound::{self, Parcel};
use crate::edge::{Result, http};
use crate::relay::Problem;
use crate::relay::carried::Carried;
use crate::relay::endpoint::Endpoint;
use crate::relay::placement::home;
use crate::relay::text::{label, short_hash};

pub async fn pass(arrival: &Arrival<'_>, verified: &Verified<'_>, carried: Carried) -> Result<Response> {
    let (env, key) = (arrival.incoming.env.clone(), verified.dedup_key());
    let kind = verified.events().into_iter().next().and_then(|event| event.kind).map(label);
    let shard = deposit::shard(arrival, home(&key, 1));
    let call = ShardCall::ProxyFor { shard: shard.clone(), kind: kind.clone() };
    let Some(endpoint) = message::to_shard::<Option<Endpoint>>(&env, &shard, &call).await? else {
        return Err(Problem::new(
            500,
            "no_endpoint",
            "No endpoint that is on wants this request, so none can answer it.",
        ));
    };
    let parcel = Parcel {
        // The same for every retry, so that the origin can drop copies.
        id: format!("req_{}", short_hash(&format!("{}/{key}", arrival.source))),
        source: arrival.source.into(),
        kind,
        content_type: carried.content_type,
        headers: carried.headers,
        body: Uint8Array::from(carried.body.as_deref().unwrap_or(verified.body())),
        number: 1,
        stale: false,
    };
    let (attempt, response) = outbound::forward(&env, &endpoint, parcel).await;
    let failure = match attempt.cloudflare_error() {
        Some(cause) => Some((502, cause)),
        None if response.is_some() => None,
        None => Some((if attempt.duration_ms >= endpoint.timeout() { 504 } else { 502 }, "The origin gave no answer.")),
    };
    arrival.incoming.context.wait_until(async move {
        let _ = message::to_shard::<()>(&env, &shard, &ShardCall::Proxied { endpoint: endpoint.id, attempt }).await;
    });
    let answers = &arrival.outline.answers;
    let (status, message) = match (failure, response) {
        (None, Some(response)) if answers.status_for(response.status()) == response.status() => return Ok(response),
        (None, _) => (502, "The origin could not take the request."),
        (Some(failure), _) => failure,
    };
    http::failure(&Problem::new(answers.status_for(status), "origin_unreachable", message), &[])
}
