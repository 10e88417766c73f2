//! `/in/<source>`: verifies a request, then answers its handshake, passes it through, or stores its events.

mod certificates;
mod deposit;
mod notes;
mod proxy;
mod tokens;

use wasm_bindgen::JsValue;
use worker::js_sys::Object;
use worker::web_sys::Response;

use super::body::{self, Received};
use super::http::{self, Incoming};
use super::memory::{self, SMALL_BODY_BYTES};
use super::{Result, host, outbound};
use crate::providers::conversation::READ_ONLY_METHODS;
use crate::relay::carried::Carried;
use crate::relay::config::{Mode, Outline};
use crate::relay::refusals::Cause;
use crate::relay::text::{MAX_LABEL_BYTES, clip};
use crate::relay::tokens::Admission;
use crate::relay::{Problem, SECOND};
use crate::{Reply, Request, Verifier};

thread_local! {
    static ACKNOWLEDGED: Result<Object> = http::init(200, &[http::JSON]);
}

/// A request to a source that is set up properly.
struct Arrival<'a> {
    incoming: &'a Incoming,
    source: &'a str,
    outline: &'a Outline,
    verifier: &'a Verifier,
}

/// Why a request got no further, with any causes that diagnosis proved.
struct Rejection(Problem, Vec<Cause>);

pub async fn receive(incoming: &Incoming, name: &str) -> Result<Response> {
    // The details are for the log and the admin, not for whoever asks.
    let misconfigured =
        |code| Problem::new(500, code, "This source is not set up properly. The gateway's log says why.");
    let source = match incoming.config.sources.get(name) {
        Some(source) => source,
        None if !incoming.config.has_sources => return Err(misconfigured("invalid_config")),
        None => return Err(Problem::new(404, "unknown_source", "There is no such source. Check the URL's last part.")),
    };
    let for_sender =
        |problem: Problem| Problem { status: source.outline.answers.status_for(problem.status), ..problem };
    let verifier = source.verifier.as_ref().map_err(|problem| {
        notes::refusal(incoming, name, &for_sender(problem.clone()), Vec::new());
        for_sender(misconfigured(&problem.code))
    })?;
    let arrival = Arrival { incoming, source: name, outline: &source.outline, verifier };
    arrival.handle().await.or_else(|Rejection(problem, causes)| {
        let problem = for_sender(problem);
        notes::refusal(incoming, name, &source.outline.explain(&problem), causes);
        let challenge = verifier.auth_challenge().filter(|_| problem.status == 401);
        http::failure(&problem, challenge.map(|challenge| ("www-authenticate", challenge)).as_slice())
    })
}

impl Arrival<'_> {
    async fn handle(&self) -> Result<Response, Rejection> {
        let Self { incoming, verifier, .. } = *self;
        let Received { bytes, mut lease } = body::of_request(incoming, verifier.max_body_bytes()).await?;
        let headers: Vec<_> = incoming.headers().collect();
        let (url, method) = (Some(incoming.url.as_str()), Some(incoming.method.as_str()));
        let request = Request { url, method, ..Request::new(&bytes, &headers, host::now()) };

        if let Some(inflated) = verifier.inflated_size(&request).filter(|size| *size <= verifier.max_body_bytes()) {
            drop(lease);
            lease = memory::for_body(bytes.len() + inflated).await?;
        }
        let _lease = lease;

        let certificate_url = verifier.certificate_url(&request);
        let certificate = match &certificate_url {
            Ok(Some(url)) => Some(certificates::get(url).await?),
            _ => None,
        };
        let request = Request { certificate: certificate.as_deref(), ..request };
        let is_a_look = READ_ONLY_METHODS.contains(&incoming.method.as_str());
        let verified = match certificate_url.and_then(|_| verifier.verify(&request)) {
            Ok(verified) => verified,
            // A person or a crawler opening the URL is not a refused webhook.
            Err(_) if is_a_look && incoming.query().is_empty() => return Ok(http::wrong_method("POST")?),
            Err(error) => return Err(Rejection(error.into(), self.diagnose(&request))),
        };
        if let Some(reply) = verified.reply() {
            return Ok(self.answer_handshake(reply).await?);
        }
        if tokens::admit(self, &verified).await? == Admission::Duplicate {
            return Ok(self.acknowledge(0, 1)?);
        }
        let carried = Carried::of(&request, &verified, verifier, incoming.config.admin_token.as_deref());
        if self.outline.mode == Mode::Proxy {
            return Ok(proxy::pass(self, &verified, carried).await?);
        }
        let (accepted, duplicates) = deposit::store(self, &verified, carried).await?;
        Ok(self.acknowledge(accepted, duplicates)?)
    }

    fn acknowledge(&self, accepted: usize, duplicates: usize) -> Result<Response> {
        if let Some(acknowledgement) = &self.outline.answers.acknowledgement {
            return respond_with(acknowledgement);
        }
        let receipt = format!(r#"{{"accepted":{accepted},"duplicates":{duplicates}}}"#);
        ACKNOWLEDGED.with(|init| http::respond(&receipt.into(), init.as_ref().map_err(Clone::clone)?))
    }

    async fn answer_handshake(&self, reply: Reply) -> Result<Response> {
        if let Some(url) = &reply.confirm_url {
            let confirmed = outbound::get(url, 10 * SECOND).await.is_ok_and(|response| response.ok());
            if !confirmed {
                return Err(Problem::new(503, "unavailable", "The subscription could not be confirmed. Try again."));
            }
        }
        if let Some(token) = &reply.setup_token {
            notes::setup_token(self.incoming, self.source, clip(token, MAX_LABEL_BYTES));
        }
        if reply.status == 405 { http::wrong_method("POST") } else { respond_with(&reply) }
    }

    /// Diagnosis hashes a body about a hundred times, so it is asked for, and rationed.
    fn diagnose(&self, request: &Request) -> Vec<Cause> {
        if !self.outline.diagnose || request.body.size() > SMALL_BODY_BYTES || !notes::may_diagnose() {
            return Vec::new();
        }
        let found = self.verifier.diagnose(request).into_iter();
        found.map(|found| Cause { cause: found.cause.as_str().into(), message: found.message }).collect()
    }
}

fn respond_with(reply: &Reply) -> Result<Response> {
    let headers: Vec<_> = reply.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    http::private(reply.status, &if reply.body.is_empty() { JsValue::NULL } else { (&reply.body).into() }, &headers)
}

impl From<Problem> for Rejection {
    fn from(problem: Problem) -> Self {
        Self(problem, Vec::new())
    }
}
