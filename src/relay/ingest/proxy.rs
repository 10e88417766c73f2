//! `mode = "proxy"`: a verified request goes to one endpoint at once, and its answer to the sender. Nothing is stored.

use super::Arrival;
use crate::Body;
use crate::relay::attempt::Attempt;
use crate::relay::calls::ProxyFor;
use crate::relay::carried::{BatchFrame, Carried};
use crate::relay::endpoint::Endpoint;
use crate::relay::jq::MOST_STEPS;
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
/// `None` where acknowledging the request loses nothing: it is an empty batch that no endpoint wants, or the filters of
/// all that want it have left it out.
pub async fn passage(
    arrival: Arrival<'_>,
    carried: Carried,
    body: &dyn Body,
    network: &impl Network,
) -> Result<Option<Passage>> {
    let Arrival { source, verified, .. } = arrival;
    let (events, dedup_key) = (verified.events(), verified.dedup_key());
    // A batch goes whole, so it has no one subject, and needs no frame.
    let only = if let [only] = events.as_slice() { Some(only) } else { None };
    let parcel = Parcel {
        // The same for every retry, so that the origin can drop copies.
        id: format!("req_{}", short_hash(&format!("{source}/{dedup_key}"))),
        source: source.into(),
        provider: dedup_key.split_once(':').map(|(provider, _)| provider.into()),
        event_type: events.first().and_then(|first| first.kind.clone()).map(label),
        sender_id: only.and_then(|only| only.id.clone()).map(label),
        subject: only.and_then(|only| only.subject.clone()).map(label),
        occurred_at: only.and_then(|only| only.occurred_at_ms),
        content_type: carried.content_type,
        headers: carried.headers,
        shown_headers: Some(carried.shown_headers.with_note(&BatchFrame::default())),
        attempt_number: 1,
        ..Parcel::default()
    };
    let shard = ShardName { source: source.into(), index: 0 };
    let mut call = ProxyFor { shard: shard.clone(), event_type: parcel.event_type.clone(), passed_over: Vec::new() };
    while let Some(endpoint) = network.call(&shard, &call).await? {
        let filter = endpoint.settings.filter.as_ref();
        if filter.is_none_or(|filter| filter.selects(&parcel.input(body), &mut { MOST_STEPS }) != Ok(false)) {
            return Ok(Some(Passage { shard, endpoint, parcel }));
        }
        call.passed_over.push(endpoint.id);
    }
    if events.is_empty() || !call.passed_over.is_empty() {
        return Ok(None);
    }
    let message = "No endpoint that is on wants this request, so none can answer it.";
    Err(Problem::new(ProblemCode::NoEndpoint, message).with_status(500))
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
