//! Explains a refusal by changing one thing at a time until the signature matches. It never accepts a request.

mod bodies;
mod escapes;
mod forms;
mod reformat;
mod urls;
mod wrappings;

use super::keys::{self, Key, MacKey};
use super::scheme::{Algorithm, KeyFormat};
use super::spellings::Spelling;
use super::timestamp::Window;
use super::{Encoding, Request, Verifier};
use crate::limits::{MAX_DIAGNOSED_BYTES, MAX_URL_SPELLINGS};
use crate::paste::tidy;
use crate::providers::PRESETS;
use crate::{Code, Error};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnosis {
    pub cause: Cause,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    BodyReformatted,
    BodyBase64,
    LineEndings,
    BomStripped,
    SecretEncoding,
    WrongProvider,
    UrlDiffers,
    ClockSkew,
    Unknown,
}

impl Cause {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BodyReformatted => "body_reformatted",
            Self::BodyBase64 => "body_base64",
            Self::LineEndings => "line_endings",
            Self::BomStripped => "bom_stripped",
            Self::SecretEncoding => "secret_encoding",
            Self::WrongProvider => "wrong_provider",
            Self::UrlDiffers => "url_differs",
            Self::ClockSkew => "clock_skew",
            Self::Unknown => "unknown",
        }
    }

    fn because(self, message: impl Into<String>) -> Diagnosis {
        Diagnosis { cause: self, message: message.into() }
    }
}

/// Tries variants of a request, until it has done as much work as one probe may.
struct Search<'a> {
    verifier: &'a Verifier,
    request: &'a Request<'a>,
    tries_left: usize,
}

impl<'a> Search<'a> {
    fn new(verifier: &'a Verifier, request: &'a Request<'a>) -> Self {
        Self { verifier, request, tries_left: tries_for(verifier, request) }
    }

    fn body(&mut self, body: &[u8]) -> bool {
        self.spend(1) && self.verifier.matches(&Request { body: &body, ..*self.request }, Spelling::Exact)
    }

    fn url(&mut self, url: &str, spelling: Spelling) -> bool {
        let tries = if spelling == Spelling::Any { MAX_URL_SPELLINGS } else { 1 };
        // A long URL is escaped and hashed several times over.
        self.spend(tries * (1 + url.len() / 1024))
            && self.verifier.matches(&Request { url: Some(url), ..*self.request }, spelling)
    }

    fn is_over(&self) -> bool {
        self.tries_left == 0
    }

    fn spend(&mut self, tries: usize) -> bool {
        let has_enough = self.tries_left >= tries;
        self.tries_left = self.tries_left.saturating_sub(tries);
        has_enough
    }
}

impl Verifier {
    /// Why a request is refused; empty if it is not. This costs up to a few hundred verifications.
    pub fn diagnose(&self, request: &Request) -> Vec<Diagnosis> {
        let Err(refusal) = self.verify(request) else { return Vec::new() };
        let mut found = Vec::new();
        if self.check_sizes(request).is_ok() {
            let is_genuine = self.matches(request, Spelling::Any);
            if !is_genuine {
                let probes = [Self::probe_secret, Self::probe_provider, Self::probe_url, Self::probe_body];
                found.extend(probes.iter().find_map(|probe| probe(self, request)));
            }
            if is_about_time(&refusal) && (!found.is_empty() || is_genuine) {
                found.push(Cause::ClockSkew.because(format!("The request is genuine. {}", refusal.message())));
            }
        }
        if found.is_empty() {
            let message = format!("{} No usual change to the request makes it match.", refusal.message());
            found.push(Cause::Unknown.because(message));
        }
        found
    }

    /// Whether the signature holds, whatever the time.
    fn matches(&self, request: &Request, spelling: Spelling) -> bool {
        let mut incoming = self.read(request);
        incoming.spelling = spelling;
        self.authenticate(&incoming, Window::both_ways(i64::MAX)).is_ok()
    }

    fn probe_body(&self, request: &Request) -> Option<Diagnosis> {
        let body = (request.body.size() <= MAX_DIAGNOSED_BYTES).then(|| request.body.bytes())?;
        bodies::find(body, &mut Search::new(self, request))
    }

    fn probe_url(&self, request: &Request) -> Option<Diagnosis> {
        let incoming = self.read(request);
        let checked = incoming.url().filter(|_| self.plans.iter().any(|plan| plan.signs_url()))?;
        let mut options = self.options.clone();
        options.public_url = None;
        let without_public_url = Verifier::new(&options, &self.secret_texts()).ok()?;
        urls::find(checked, &incoming, &mut Search::new(&without_public_url, request))
    }

    fn probe_secret(&self, request: &Request) -> Option<Diagnosis> {
        let mut probe = Verifier::new(&self.options, &self.secret_texts()).ok()?;
        let readings = self.secrets.iter().flat_map(|secret| other_readings(secret));
        let (reading, _) = readings.into_iter().find(|(_, bytes)| {
            for plan in &mut probe.plans {
                if let Algorithm::Hmac(hash) = plan.algorithm {
                    plan.keys = vec![(0, Key::Mac(MacKey::new(hash, bytes)))];
                }
            }
            probe.matches(request, Spelling::Exact)
        })?;
        Some(Cause::SecretEncoding.because(format!(
            "The secret is right, but the sender's key is {reading}, which is not how {} reads it. Choose the \
             sender's own preset, or a custom scheme with that `key`.",
            self.provider_name()
        )))
    }

    fn probe_provider(&self, request: &Request) -> Option<Diagnosis> {
        let matching = PRESETS.into_iter().filter(|preset| preset.name != self.provider_name()).filter(|preset| {
            let mut options = self.options.with_preset(preset);
            options.legacy = true;
            Verifier::new(&options, &self.secret_texts()).is_ok_and(|other| other.matches(request, Spelling::Exact))
        });
        let names: Vec<_> = matching.map(|preset| preset.name).collect();
        let (first, others) = names.split_first()?;
        let same = if others.is_empty() { String::new() } else { format!(" (so do {})", others.join(", ")) };
        Some(Cause::WrongProvider.because(format!(
            "The {first} preset verifies this request{same}. Set `provider` to the one that sent it."
        )))
    }

    fn secret_texts(&self) -> Vec<&str> {
        self.secrets.iter().map(String::as_str).collect()
    }
}

fn is_about_time(refusal: &Error) -> bool {
    matches!(refusal.code(), Code::TimestampTooOld | Code::TimestampTooNew)
}

/// How many variants one probe may try. Each costs a pass over the body per key, or a public-key check per signature.
fn tries_for(verifier: &Verifier, request: &Request) -> usize {
    const BYTES_HASHED: usize = 128 * MAX_DIAGNOSED_BYTES;
    let keys = verifier.plans.iter().map(|plan| plan.keys.len()).sum::<usize>().max(1);
    let signature_bytes: usize = request.headers.iter().map(|(_, value)| value.len()).max().unwrap_or_default();
    let has_public_key =
        verifier.plans.iter().flat_map(|plan| &plan.keys).any(|(_, key)| matches!(key, Key::Public(_)));
    let passes = if has_public_key { signature_bytes / 128 + 1 } else { 1 };
    BYTES_HASHED / request.body.size().max(64 * 1024) / keys / passes
}

fn other_readings(secret: &str) -> Vec<(&'static str, Vec<u8>)> {
    let whole = tidy(secret);
    let bare = whole.strip_prefix("whsec_").unwrap_or(whole);
    let as_whsec = keys::key_bytes(whole, KeyFormat::Whsec).ok().and_then(|mut keys| keys.pop());
    let readings = [
        ("the secret's whole text", Some(whole.into())),
        ("the text after whsec_", Some(bare.into())),
        ("the text with whsec_ before it", Some(format!("whsec_{bare}").into())),
        ("the secret decoded from base64", as_whsec.or_else(|| Encoding::Base64.decode(bare))),
        ("the secret decoded from hex", Encoding::Hex.decode(bare)),
        ("the secret encoded as base64", Some(Encoding::Base64.encode(whole.as_bytes()).into())),
        ("the text with a line end after it", Some(format!("{whole}\n").into())),
    ];
    readings.into_iter().filter_map(|(reading, bytes)| Some((reading, bytes?))).collect()
}
