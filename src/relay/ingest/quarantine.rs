//! Which refused requests go into their source's quarantine.

use std::collections::BTreeMap;

use crate::relay::config::{Config, Mode, SourceSettings};
use crate::relay::quarantined::{MAX_QUARANTINED_BODY_BYTES, MAX_QUARANTINED_HEAD_BYTES, RequestHead};
use crate::relay::{Millis, Problem, ProblemCode, SECOND};
use crate::request::locator::{is_header, is_in_query};
use crate::{Code, Request};

/// Each call to an object is billed, so a quarantine that has had no room is left alone for this long.
const REST: Millis = 10 * SECOND;

/// One for each isolate: when each source's quarantine last had no room.
#[derive(Default)]
pub struct FullQuarantines(BTreeMap<String, Millis>);

impl FullQuarantines {
    pub fn has(&self, source: &str, now: Millis) -> bool {
        self.0.get(source).is_some_and(|at| now - at < REST)
    }

    pub fn add(&mut self, source: &str, now: Millis) {
        self.0.insert(source.into(), now);
    }

    pub fn remove(&mut self, source: &str) {
        self.0.remove(source);
    }
}

/// Whether another secret or a mended set-up could make the request pass. It takes no look at the body.
pub fn is_worth_keeping(settings: &SourceSettings, request: &Request, refusal: &Problem) -> bool {
    let ProblemCode::Core(code) = refusal.code else { return false };
    let has_signature = has_signature(&settings.signature_places, request);
    let may_be_genuine = match code {
        Code::SignatureMismatch | Code::CertificateUnavailable => true,
        Code::MissingHeader | Code::MalformedHeader => has_signature == Some(true),
        Code::InvalidSecret | Code::UnknownProvider | Code::InvalidConfig => {
            has_signature.unwrap_or(request.method == Some("POST"))
        }
        _ => false,
    };
    may_be_genuine && settings.quarantine.is_on && settings.mode == Mode::Store
}

/// `None` if the request is too large to keep. Which headers will be needed is not known while the set-up is wrong.
pub fn head_of(request: &Request, config: &Config) -> Option<RequestHead> {
    let has_admin_token = |text: &str| config.admin_token.as_ref().is_some_and(|token| text.contains(token));
    let headers = request.headers.iter().filter(|(name, value)| *name != "cookie" && !has_admin_token(value));
    let head = RequestHead {
        method: request.method?.into(),
        url: request.url.filter(|url| !has_admin_token(url))?.into(),
        headers: headers.map(|(name, value)| ((*name).into(), (*value).into())).collect(),
        arrived_at: request.now_ms,
    };
    (head.size() <= MAX_QUARANTINED_HEAD_BYTES && request.body.size() <= MAX_QUARANTINED_BODY_BYTES).then_some(head)
}

/// `None` where that cannot be told, since the provider is unknown or may put it in the body.
fn has_signature(places: &[String], request: &Request) -> Option<bool> {
    let query = request.url.and_then(|url| url.split_once('?')).map_or("", |(_, query)| query);
    let has_value = |place: &String| match place.strip_prefix('?') {
        Some(parameter) => form_urlencoded::parse(query.as_bytes()).any(|(name, _)| name == parameter),
        None => request.headers.iter().any(|(name, _)| name == place),
    };
    let is_all_in_head = !places.is_empty() && places.iter().all(|place| is_header(place) || is_in_query(place));
    if places.iter().any(has_value) { Some(true) } else { is_all_in_head.then_some(false) }
}
