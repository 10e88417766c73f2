//! Which URLs a customer may have the gateway call.
//!
//! A public name can still lead to a private address. Cloudflare cannot reach one, and on the user's own server the
//! runtime refuses the connection: see `PUBLIC_NETWORK`.

use url::Url;

use crate::relay::endpoint::{check_url, is_on_own_network};
use crate::relay::{Result, invalid};

const MAX_URL_BYTES: usize = 2048;

/// Last parts of names that are only ever used inside a network.
const PRIVATE_ZONES: [&str; 9] =
    ["localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "arpa"];

/// `own_origins` are the gateway's.
pub fn check(text: &str, allows_private: bool, own_origins: &[String]) -> Result<()> {
    if text.len() > MAX_URL_BYTES {
        return Err(invalid!("`url` can be {MAX_URL_BYTES} bytes long at most."));
    }
    let fault = if allows_private { None } else { why_not_public(text, own_origins) };
    fault.map_or_else(|| check_url(text, is_on_own_network(text)), Err).map_err(|fault| invalid!("`url` {fault}."))
}

fn why_not_public(text: &str, own_origins: &[String]) -> Option<&'static str> {
    let url = Url::parse(text).ok()?;
    if url.scheme() != "https" {
        return Some("must start with https://");
    }
    // The parser takes every spelling of an address for one, so none is left to pass for a name.
    let Some(name) = name_of(&url) else { return Some("must have a public host name, and not an IP address") };
    if name.rsplit_once('.').is_none_or(|(_, zone)| PRIVATE_ZONES.contains(&zone) || zone.parse::<u64>().is_ok()) {
        return Some("must have a public host name");
    }
    let is_own = |origin: &String| Url::parse(origin).is_ok_and(|own| name_of(&own) == Some(name));
    own_origins.iter().any(is_own).then_some("cannot be on the host that sends the webhooks")
}

fn name_of(url: &Url) -> Option<&str> {
    url.domain().map(|name| name.trim_end_matches('.'))
}
