//! `mode = "proxy"`: a verified request goes to one endpoint at once, and its answer to the sender. Nothing is stored.

use super::Arrival;
use crate::relay::attempt::Attempt;
use crate::relay::calls::ProxyFor;
use crate::relay::carried::Carried;
use crate::relay::endpoint::Endpoint;
use crate::relay::network::Network;
use crate::relay::parcel::Parcel;
use crate::relay::placement::ShardName;
use crate::relay::text::{label, short_hash};
use crate::relay::{Problem, ProblemCode, Result};

pub struct Passage {
    /// Keeps the source's counts, and its copy of the endpoints.
    pub shard: ShardName,
    pub endpoint: Endpoint,
    pub parcel: Parcel,
}

/// The shard is asked every time, since a cache would go on sending to an endpoint that was changed or switched off.
///
/// `None` for an empty batch that no endpoint wants, since acknowledging that loses nothing.
pub async fn passage(arrival: Arrival<'_>, carried: Carried, network: &impl Network) -> Result<Option<Passage>> {
    let first_type = arrival.verified.events().into_iter().next().map(|event| event.kind);
    let (is_empty, event_type) = (first_type.is_none(), first_type.flatten().map(label));
    let shard = ShardName { source: arrival.source.into(), index: 0 };
    let call = ProxyFor { shard: shard.clone(), event_type: event_type.clone() };
    let Some(endpoint) = network.call(&shard, &call).await? else {
        if is_empty {
            return Ok(None);
        }
        let message = "No endpoint that is on wants this request, so none can answer it.";
        return Err(Problem::new(ProblemCode::NoEndpoint, message).with_status(500));
    };
    let parcel = Parcel {
        // The same for every retry, so that the origin can drop copies.
        id: format!("req_{}", short_hash(&format!("{}/{}", arrival.source, arrival.verified.dedup_key()))),
        forced_id: None,
        source: arrival.source.into(),
        event_type,
        content_type: carried.content_type,
        headers: carried.headers,
        attempt_number: 1,
        is_stale: false,
    };
    Ok(Some(Passage { shard, endpoint, parcel }))
}

/// The origin's response, unless there is none or its status would stop the sender's retries.
pub fn answer<Response>(
    arrival: Arrival,
    endpoint: &Endpoint,
    attempt: &Attempt,
    response: Option<Response>,
) -> Result<Response> {
    let answers = &arrival.settings.answers;
    let (status, message) = match (attempt.cloudflare_error(), attempt.status.zip(response)) {
        (Some(cause), _) => (502, cause),
        (None, Some((status, response))) if answers.status_for(status) == status => return Ok(response),
        (None, Some(_)) => (502, "The origin could not take the request."),
        (None, None) if attempt.duration_ms >= endpoint.timeout() => (504, "The origin gave no answer."),
        (None, None) => (502, "The origin gave no answer."),
    };
    Err(Problem::new(ProblemCode::OriginUnreachable, message).with_status(answers.status_for(status)))
}
