//! `/in/<source>`: verifies a request, then answers its handshake, passes it through, or stores its events.

mod keys;
mod notes;
mod proxy;
pub mod quarantine;

use std::rc::Rc;

use wasm_bindgen::JsValue;
use worker::js_sys::Object;
use worker::web_sys::Response;

use super::body::{self, LeasedBody};
use super::http::{self, Invocation};
use super::{host, outbound, stored_sources};
use crate::relay::carried::Carried;
use crate::relay::config::{Mode, SourceSettings};
use crate::relay::ingest::deposit::{self, KnownLayouts, Stored};
use crate::relay::ingest::keys::KeySearch;
use crate::relay::ingest::visitor::is_visit;
use crate::relay::ingest::{Arrival, tokens};
use crate::relay::memory::Need;
use crate::relay::quarantined::MAX_QUARANTINED_BODY_BYTES;
use crate::relay::refusals::RefusalCause;
use crate::relay::text::{MAX_LABEL_BYTES, clip, is_name};
use crate::relay::tokens::Admission;
use crate::relay::{Problem, ProblemCode, Result, SECOND};
use crate::{Body, Code, Error, Reply, Request, Verified, Verifier};

thread_local! {
    static ACKNOWLEDGED: Result<Object> = http::init(200, &[http::JSON]);
    static KNOWN_LAYOUTS: Rc<KnownLayouts> = Rc::default();
}

/// A request to a source that is set up properly.
struct Webhook<'a> {
    invocation: &'a Invocation,
    source: &'a str,
    settings: &'a SourceSettings,
    verifier: &'a Verifier,
}

struct ArrivedBody<'a>(&'a [u8]);

impl Body for ArrivedBody<'_> {
    fn bytes(&self) -> &[u8] {
        self.0
    }

    fn arrival_id(&self) -> Option<String> {
        Some(hex::encode(host::random_bytes::<16>()))
    }
}

/// Why a request got no further, with any causes that diagnosis proved.
struct Rejection(Problem, Vec<RefusalCause>);

pub async fn receive(mut invocation: Invocation, name: &str) -> Result<Response> {
    let mut looked_up = Ok(());
    if !invocation.config.is_read_only(name) && is_name(name) {
        looked_up = stored_sources::look_up(&invocation, name).await;
        invocation.config = stored_sources::config(&invocation);
    }
    let Err(problem) = looked_up else { return receive_at(&invocation, name).await };
    let Some(source) = invocation.config.sources.get(name) else { return Err(problem) };
    // The secrets in the copy may have been withdrawn, so it cannot be verified now. Its sender may never try again.
    keep_unread(&invocation, name, &source.settings, &Problem::misconfigured("")).await;
    Err(Problem { status: source.settings.answers.status_for(problem.status), ..problem })
}

async fn receive_at(invocation: &Invocation, name: &str) -> Result<Response> {
    // The details are for the log and the admin, not for whoever asks.
    let misconfigured =
        |code| Problem::new(code, "This source is not set up properly. The gateway's log says why.").with_status(500);
    let source = match invocation.config.sources.get(name) {
        Some(source) => source,
        None if !invocation.config.has_sources => return Err(misconfigured(ProblemCode::Core(Code::InvalidConfig))),
        None => {
            return Err(Problem::new(
                ProblemCode::UnknownSource,
                "There is no such source. Check the URL's last part.",
            ));
        }
    };
    let for_sender =
        |problem: Problem| Problem { status: source.settings.answers.status_for(problem.status), ..problem };
    let verifier = match &source.verifier {
        Ok(verifier) => verifier,
        Err(problem) => {
            notes::refusal(invocation, name, &for_sender(problem.clone()), Vec::new());
            keep_unread(invocation, name, &source.settings, problem).await;
            return Err(for_sender(misconfigured(problem.code)));
        }
    };
    let Rejection(problem, causes) =
        match (Webhook { invocation, source: name, settings: &source.settings, verifier }).handle().await {
            Ok(response) => return Ok(response),
            Err(rejection) => rejection,
        };
    let problem = for_sender(problem);
    notes::refusal(invocation, name, &source.settings.explain(&problem), causes);
    if problem.status != 401 {
        return http::failure(&problem, &[]);
    }
    let challenge = verifier.auth_challenge().map(|challenge| ("www-authenticate", challenge));
    if source.settings.answers.is_refusal_empty {
        return http::private(401, &JsValue::NULL, challenge.as_slice());
    }
    http::failure(&problem, challenge.as_slice())
}

/// For a source whose set-up is wrong or cannot be read, so that nothing else reads the body.
async fn keep_unread(invocation: &Invocation, source: &str, settings: &SourceSettings, mistake: &Problem) {
    let headers: Vec<_> = invocation.headers().collect();
    let head = request_of(invocation, &"", &headers);
    if quarantine::wants(source, settings, &head, mistake)
        && let Ok(body) = body::of_request(invocation, MAX_QUARANTINED_BODY_BYTES).await
    {
        quarantine::keep(invocation, source, &Request { body: &body.bytes, ..head }, mistake).await;
    }
}

fn request_of<'a>(invocation: &'a Invocation, body: &'a dyn Body, headers: &'a [(&'a str, &'a str)]) -> Request<'a> {
    let (url, method) = (Some(invocation.url.as_str()), Some(invocation.method.as_str()));
    Request { url, method, ..Request::new(body, headers, host::now()) }
}

impl Webhook<'_> {
    async fn handle(&self) -> Result<Response, Rejection> {
        let Self { invocation, source, settings, verifier } = *self;
        let LeasedBody { bytes, lease } = body::of_request(invocation, verifier.max_body_bytes()).await?;
        let headers: Vec<_> = invocation.headers().collect();
        let body = ArrivedBody(&bytes);
        let request = request_of(invocation, &body, &headers);
        if let Some(inflated) = verifier.inflated_size(&request).filter(|size| *size <= verifier.max_body_bytes()) {
            lease.change_to(Need::whole_body(bytes.len() + inflated)).await?;
        }
        let answer = self.verify(request).await;
        if let Err(Rejection(refusal, _)) = &answer
            && quarantine::wants(source, settings, &request, refusal)
        {
            quarantine::keep(invocation, source, &request, refusal).await;
        }
        answer
    }

    async fn verify(&self, request: Request<'_>) -> Result<Response, Rejection> {
        let verifier = self.verifier;
        let wanted = match verifier.key_request(&request) {
            Ok(Some(wanted)) => wanted,
            Ok(None) => return self.answer(&request, &verifier.verify(&request)).await,
            Err(refusal) => return self.refuse(&request, refusal),
        };
        let mut search = KeySearch::new(&wanted);
        loop {
            let (text, trial) = keys::next(&wanted, &mut search).await?;
            let request = Request { certificate: Some(&text), ..request };
            let verdict = verifier.verify(&request);
            if !trial.calls_for_another(&text, verdict.as_ref().err()) {
                return self.answer(&request, &verdict).await;
            }
        }
    }

    fn refuse(&self, request: &Request, refusal: Error) -> Result<Response, Rejection> {
        if is_visit(request, self.verifier) {
            return Ok(http::wrong_method("POST")?);
        }
        Err(Rejection(refusal.into(), self.diagnose(request)))
    }

    async fn answer<'a>(
        &'a self,
        request: &Request<'_>,
        verdict: &'a Result<Verified<'a>, Error>,
    ) -> Result<Response, Rejection> {
        let Self { invocation, source, settings, verifier } = *self;
        let verified = match verdict {
            Ok(verified) => verified,
            Err(refusal) => return self.refuse(request, refusal.clone()),
        };
        if let Some(reply) = verified.reply() {
            return Ok(self.answer_handshake(reply).await?);
        }

        let (arrival, stubs) = (Arrival { config: &invocation.config, source, settings, verified }, invocation.stubs());
        if tokens::admit(arrival, &stubs).await? == Admission::Duplicate {
            return Ok(self.acknowledge(Stored { accepted: 0, duplicates: 1 })?);
        }
        let carried = Carried::of(request, verified, verifier, invocation.config.admin_token.as_deref());
        if settings.mode == Mode::Proxy {
            return Ok(match proxy::pass(invocation, arrival, carried).await? {
                Some(answer) => answer,
                None => self.acknowledge(Stored { accepted: 0, duplicates: 0 })?,
            });
        }
        Ok(self.acknowledge(deposit::store(arrival, carried, &KNOWN_LAYOUTS.with(Rc::clone), &stubs).await?)?)
    }

    fn acknowledge(&self, Stored { accepted, duplicates }: Stored) -> Result<Response> {
        if let Some(acknowledgement) = &self.settings.answers.acknowledgement {
            return respond_with(acknowledgement);
        }
        let receipt = format!(r#"{{"accepted":{accepted},"duplicates":{duplicates}}}"#);
        ACKNOWLEDGED.with(|init| http::respond(&receipt.into(), init.as_ref().map_err(Clone::clone)?))
    }

    async fn answer_handshake(&self, reply: Reply) -> Result<Response> {
        if let Some(url) = &reply.confirm_url {
            let confirmed = outbound::get(url, 10 * SECOND).await.is_ok_and(|response| response.ok());
            if !confirmed {
                return Err(Problem::unavailable("The subscription could not be confirmed. Try again."));
            }
        }
        if let Some(token) = &reply.setup_token {
            notes::setup_token(self.invocation, self.source, clip(token, MAX_LABEL_BYTES));
        }
        if reply.status == 405 { http::wrong_method("POST") } else { respond_with(&reply) }
    }

    fn diagnose(&self, request: &Request) -> Vec<RefusalCause> {
        if !self.settings.diagnose || !notes::may_diagnose(request.body.size()) {
            return Vec::new();
        }
        let found = self.verifier.diagnose(request).into_iter();
        found.map(|found| RefusalCause { cause: found.cause.as_str().into(), message: found.message }).collect()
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
