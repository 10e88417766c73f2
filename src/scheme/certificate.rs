//! Providers that name their signing certificate in the request.

use crate::Error;
use crate::error::error;
use crate::limits::MAX_URL_BYTES;
use crate::request::incoming::Incoming;
use crate::request::locator::missing;
use crate::request::public_url::UrlParts;

/// Where a request names its certificate, and the only addresses that may be believed.
pub(crate) struct CertificateSource {
    pub place: &'static str,
    pub is_trusted: fn(host: &str, path: &str) -> bool,
}

impl CertificateSource {
    pub fn url(&self, incoming: &Incoming) -> Result<String, Error> {
        let named = incoming.signed_value(self.place)?.ok_or_else(|| missing(&[self.place.into()]))?;
        match plain_https(&named) {
            Some((host, path)) if !named.contains('?') && (self.is_trusted)(host, path) => Ok(named.into_owned()),
            _ => Err(error!(
                SignatureMismatch,
                "{} is not an https address of the provider's, so it was not fetched.", self.place
            )),
        }
    }
}

/// The host and path of a URL so plain that no parser can read it another way: it has no user, port, escape,
/// backslash or dot segment.
pub(crate) fn plain_https(url: &str) -> Option<(&str, &str)> {
    let UrlParts { origin, path, query } = UrlParts::of(url);
    let host = origin.strip_prefix("https://")?;
    let only =
        |text: &str, marks: &[u8]| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte));
    let is_plain = only(host, b"-.") && only(path, b"/-_.") && !path.contains("/.") && only(query, b"?&=%:-_.");
    (is_plain && url.len() <= MAX_URL_BYTES).then_some((host, path))
}
