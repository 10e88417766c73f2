//! The URL that the sender called, rebuilt from the `publicUrl` option and the URL that a proxy passed on.

use std::borrow::Cow;

/// The parts of a URL as written. Nothing is normalised, since the sender signed one exact spelling.
#[derive(Clone, Copy)]
pub(crate) struct UrlParts<'a> {
    /// The scheme and authority; empty for a bare path.
    pub origin: &'a str,
    pub path: &'a str,
    /// With its `?`, or empty.
    pub query: &'a str,
}

impl<'a> UrlParts<'a> {
    pub fn of(url: &'a str) -> Self {
        let (address, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let path_start = match address.split_once("://") {
            Some((_, rest)) if !address.starts_with('/') => {
                address.len() - rest.len() + rest.find('/').unwrap_or(rest.len())
            }
            _ => 0,
        };
        let (origin, path) = address.split_at(path_start);
        Self { origin, path, query }
    }

    pub fn origin_without_port(self) -> &'a str {
        let is_port = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        self.origin.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(self.origin, |(rest, _)| rest)
    }

    pub fn joined(self) -> String {
        [self.origin, self.path, self.query].concat()
    }
}

/// A public URL that is only an origin keeps the request's path. Parameters that the sender added stay too.
pub(crate) fn apply<'a>(public_url: Option<&'a str>, request_url: Option<&'a str>) -> Option<Cow<'a, str>> {
    let (Some(public_url), Some(request_url)) = (public_url, request_url) else {
        return public_url.or(request_url).map(Cow::Borrowed);
    };
    let (mut public, seen) = (UrlParts::of(public_url), UrlParts::of(request_url));
    if matches!(public.path, "" | "/") && !matches!(seen.path, "" | "/") {
        public.path = seen.path;
    }
    if seen.query.starts_with(public.query) {
        public.query = seen.query;
    }
    Some(Cow::Owned(public.joined()))
}

/// For messages: a URL's password and query can hold secrets.
pub(crate) fn redacted(url: &str) -> String {
    let UrlParts { origin, path, query } = UrlParts::of(url);
    let origin = match (origin.split_once("://"), origin.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, host))) => Cow::Owned(format!("{scheme}://...@{host}")),
        _ => Cow::Borrowed(origin),
    };
    let address: String = origin.chars().chain(path.chars()).filter(|c| !c.is_control()).take(300).collect();
    if query.is_empty() { address } else { format!("{address}?...") }
}
