//! Forwards a request for a source in proxy mode, and returns the origin's answer.

use worker::js_sys::Uint8Array;
use worker::web_sys::Response;

use crate::edge::http::{self, Invocation};
use crate::edge::{host, outbound};
use crate::relay::attempt::Outcome;
use crate::relay::calls::CountProxied;
use crate::relay::carried::Carried;
use crate::relay::ingest::Arrival;
use crate::relay::ingest::proxy::{self, Passage};
use crate::relay::network::Network;
use crate::relay::parcel::Outgoing;
use crate::relay::{Problem, Result};

/// `None` where the gateway is to acknowledge the request itself.
pub async fn pass(invocation: &Invocation, arrival: Arrival<'_>, mut carried: Carried) -> Result<Option<Response>> {
    let (stubs, other_body) = (invocation.stubs(), carried.body.take());
    let body = other_body.as_deref().unwrap_or(arrival.verified.body());
    let Some(Passage { shard, endpoint, parcel }) = proxy::passage(arrival, carried, &body, &stubs).await? else {
        return Ok(None);
    };
    let (attempt, response) = match parcel.for_endpoint(&endpoint, &body, arrival.settings.scheme.as_ref(), host::now())
    {
        Ok(Outgoing { post, body: rewritten }) => {
            let body = Uint8Array::from(rewritten.as_deref().unwrap_or(body));
            outbound::forward(&invocation.env, &post, &body, None).await
        }
        Err(problem) => {
            let mut attempt = Outcome::unsent(problem.message, host::now()).attempt;
            // Nothing of a request that is passed through is kept, and the reason may quote it.
            attempt.erase_answer();
            host::log_problem("unsent", &Problem::misconfigured(attempt.error.clone().unwrap_or_default()));
            (attempt, None)
        }
    };
    let answer = proxy::answer(arrival, &endpoint, &attempt, response);
    invocation.context.wait_until(async move {
        let _ = stubs.call(&shard, &CountProxied { endpoint: endpoint.id, attempt }).await;
    });
    // It is the origin's failure and not a refusal of the sender, so it is not noted as one.
    answer.or_else(|problem| http::failure(&problem, &[])).map(Some)
}
