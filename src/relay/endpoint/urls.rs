//! Which URLs the gateway will call.

use url::{Host, Url};

use crate::relay::text::clip;
use crate::relay::{Problem, invalid};

/// Says what is wrong with a URL that the gateway is to call. `is_inside` if the request never crosses the internet.
pub fn check_url(text: &str, is_inside: bool) -> Result<(), &'static str> {
    let url = Url::parse(text).map_err(|_| "must be a full URL in ASCII, such as https://example.com/webhooks")?;
    // `localhost:3000/hook` reads as a URL whose scheme is `localhost`.
    if !matches!(url.scheme(), "https" | "http") {
        return Err("must start with https://, or with http:// for a loopback address such as localhost");
    }
    if !(url.scheme() == "https" || url.scheme() == "http" && (is_loopback(&url) || is_inside)) {
        return Err("must be https, unless it is a loopback address");
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("cannot hold a user name or password: put them in an Authorization header");
    }
    Ok(())
}

pub fn no_such_service(name: &str) -> Problem {
    invalid!("wrangler.toml has no service binding named {}.", clip(name, 40))
}

pub fn no_such_queue(name: &str) -> Problem {
    invalid!("wrangler.toml has no queue producer binding named {}.", clip(name, 40))
}

/// Whether a gateway that is reached at this origin is deployed, and so not running on somebody's own machine.
pub fn is_public_origin(origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|url| url.domain().is_some() && !is_loopback(&url)) && !is_on_own_network(origin)
}

pub fn is_on_own_network(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => !name.contains('.') || name.ends_with(".local") || name.ends_with(".internal"),
        Some(Host::Ipv4(address)) => address.is_private(),
        Some(Host::Ipv6(address)) => address.is_unique_local(),
        None => false,
    })
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
