//! Verifies quarantined requests again, as of their arrival, and stores the events of those that now pass.

use serde::Serialize;

use super::deposit::{self, KnownLayouts, Stored};
use super::{Arrival, tokens};
use crate::relay::calls::{ReadQuarantined, ReleaseQuarantined};
use crate::relay::carried::Carried;
use crate::relay::config::{Config, Mode, Source};
use crate::relay::network::Network;
use crate::relay::quarantined::{Period, QuarantinedRequest, quarantine_name};
use crate::relay::text::clip;
use crate::relay::tokens::Admission;
use crate::relay::{Millis, Problem, ProblemCode, Result, Seq, invalid};
use crate::{Body, Request, Verified, Verifier};

/// Each may take a few calls to store, of the 1,000 that a request may make.
const EVENTS_PER_REQUEST: usize = 100;

/// As the API shows it.
#[derive(Debug, Default, Serialize)]
pub struct Retried {
    /// Events.
    pub accepted: usize,
    pub duplicates: usize,
    /// Requests. They stay in the quarantine.
    pub refused: usize,
    /// Requests that were looked at.
    pub examined: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// One source's retry.
pub struct Retry<'a, N> {
    config: &'a Config,
    name: &'a str,
    source: &'a Source,
    pub verifier: &'a Verifier,
    layouts: &'a KnownLayouts,
    network: &'a N,
}

/// Where every copy is an event, the key comes from `arrival_id`. So a retry that is cut short adds no second event.
struct KeptBody(Vec<u8>, Seq);

impl Body for KeptBody {
    fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn arrival_id(&self) -> Option<String> {
        Some(format!("quarantined {}", self.1))
    }
}

impl<'a, N: Network> Retry<'a, N> {
    pub fn new(config: &'a Config, name: &'a str, layouts: &'a KnownLayouts, network: &'a N) -> Result<Self> {
        let unknown =
            || Problem::new(ProblemCode::UnknownSource, format!("No source is named \"{}\".", clip(name, 80)));
        let source = config.sources.get(name).ok_or_else(unknown)?;
        let still_wrong = |problem: &Problem| {
            Problem::new(ProblemCode::Conflict, format!("The source's set-up is still wrong. {}", problem.message))
        };
        let verifier = source.verifier.as_ref().map_err(still_wrong)?;
        if source.settings.mode == Mode::Proxy {
            return Err(invalid!("The source {name} is in proxy mode, and so stores no events."));
        }
        Ok(Self { config, name, source, verifier, layouts, network })
    }

    /// Oldest first. `verify` is to verify a request and, if it passes, give it to `accept`; else it gives `None`.
    pub async fn run(
        &self,
        period: Period,
        verify: impl AsyncFn(&Request) -> Result<Option<Stored>>,
    ) -> Result<Retried> {
        let quarantine = quarantine_name(self.name);
        let (requests, has_more) = self.network.call(&quarantine, &ReadQuarantined(period)).await?;
        let (mut retried, mut passed, mut failure) = (Retried::default(), Vec::new(), None);
        for (index, request) in requests.iter().enumerate() {
            match verify_kept(request, &verify).await {
                Ok(Some(Stored { accepted, duplicates })) => {
                    (retried.accepted, retried.duplicates) =
                        (retried.accepted + accepted, retried.duplicates + duplicates);
                    passed.push(request.seq);
                }
                Ok(None) => retried.refused += 1,
                Err(problem) => {
                    failure = Some(problem);
                    break;
                }
            }
            retried.examined += 1;
            retried.next = Period::next_after(request.seq).filter(|_| has_more || index + 1 < requests.len());
            if retried.accepted + retried.duplicates >= EVENTS_PER_REQUEST {
                break;
            }
        }
        // Should this fail, they are only found to be duplicates the next time.
        if !passed.is_empty() {
            let _ = self.network.call(&quarantine, &ReleaseQuarantined(passed)).await;
        }
        // What has been done is told first. The failure comes again with `next`, if it lasts.
        failure.filter(|_| retried.examined == 0).map_or(Ok(retried), Err)
    }

    /// `None` if its token has come with other content, or is too old for anyone to know.
    pub async fn accept<'v>(
        &'v self,
        request: &Request<'_>,
        verified: &'v Verified<'v>,
        now: Millis,
    ) -> Result<Option<Stored>> {
        let Self { config, name, source, verifier, layouts, network } = *self;
        // Its sender has long since stopped waiting for the answer.
        if verified.reply().is_some() {
            return Ok(Some(Stored { accepted: 0, duplicates: 0 }));
        }
        let signed_at = verified.signed_at_ms().unwrap_or(request.now_ms);
        if verified.nonce().is_some() && now - signed_at > config.token_life(name) {
            return Ok(None);
        }
        let arrival = Arrival { config, source: name, settings: &source.settings, verified };
        match tokens::admit(arrival, network).await {
            Ok(Admission::Proceed) => {}
            Ok(Admission::Duplicate) => return Ok(Some(Stored { accepted: 0, duplicates: 1 })),
            Err(problem) if problem.code == ProblemCode::TokenReused => return Ok(None),
            Err(problem) => return Err(problem),
        }
        let carried = Carried::of(request, verified, verifier, config.admin_token.as_deref());
        deposit::store(arrival, carried, layouts, network).await.map(Some)
    }
}

async fn verify_kept(
    kept: &QuarantinedRequest,
    verify: &impl AsyncFn(&Request) -> Result<Option<Stored>>,
) -> Result<Option<Stored>> {
    let (head, body) = (&kept.head, KeptBody(kept.body()?, kept.seq));
    let headers = Vec::from_iter(head.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    let (url, method) = (Some(head.url.as_str()), Some(head.method.as_str()));
    verify(&Request { url, method, ..Request::new(&body, &headers, head.arrived_at) }).await
}
