//! The URLs that a sender may have called, given the one that reached us.

use super::diagnosis::{Cause, Diagnosis};
use super::search::Search;
use crate::request::incoming::Incoming;
use crate::request::public_url::{UrlParts, redacted};
use crate::request::spellings::{Spelling, add, parameters};

/// How many places in a URL are changed one at a time.
const MAX_PLACES: usize = 16;

/// Every order of five parameters.
const MAX_ORDERS: usize = 120;

const PLUS_DECODED: &str = "a %2B in it was decoded, and now reads as a space";
const SPACE_ESCAPED: &str = "a space in it became %2B, which reads as a plus";
const DELIMITER_ESCAPED: &str = "a ?, / or & in it was escaped";
const DELIMITER_DECODED: &str = "a %2F or %26 in it was decoded";

/// What arrived, what may have been signed in its place, and what happened then.
const REWRITES: [(&str, &str, &str); 14] = [
    ("%25", "%", "it was escaped twice"),
    ("%", "%25", "it was decoded once too often"),
    ("+", "%2B", PLUS_DECODED),
    ("%20", "%2B", PLUS_DECODED),
    // Phone numbers, beside text with real spaces.
    ("=+", "=%2B", PLUS_DECODED),
    ("=%20", "=%2B", PLUS_DECODED),
    ("%2B", "+", SPACE_ESCAPED),
    ("&amp;", "&", "it was escaped as HTML"),
    ("&", "&amp;", "its &amp; became &"),
    ("%3F", "?", DELIMITER_ESCAPED),
    ("%2F", "/", DELIMITER_ESCAPED),
    ("%26", "&", DELIMITER_ESCAPED),
    ("/", "%2F", DELIMITER_DECODED),
    ("&", "%26", DELIMITER_DECODED),
];

pub(super) fn find(checked: &str, incoming: &Incoming, search: &mut Search) -> Option<Diagnosis> {
    let addresses = addresses(checked, incoming);
    // A host that changes a URL's meaning has often changed its spelling too.
    for spelling in [Spelling::Exact, Spelling::Any] {
        let matches: &mut dyn FnMut(&str) -> bool = &mut |url| url != checked && search.url(url, spelling);
        let how = if let Some(signed) = addresses.iter().find(|url| matches(url)) {
            let (theirs, ours) = (UrlParts::of(signed), UrlParts::of(checked));
            if (theirs.origin, theirs.path) != (ours.origin, ours.path) {
                return Some(Cause::UrlDiffers.because(format!(
                    "The sender signed {}, but {} was checked. Set `publicUrl` to the URL that the sender calls.",
                    redacted(signed),
                    redacted(checked)
                )));
            }
            if theirs.query.is_empty() { "a query was added" } else { "`publicUrl` replaced its query" }
        } else if let Some(how) = rewritten(checked, matches).or_else(|| rearranged(checked, matches)) {
            how
        } else {
            continue;
        };
        return Some(Cause::UrlDiffers.because(format!(
            "The URL was changed after the sender signed it: {how}. Pass it as the sender wrote it, or set \
             `publicUrl` to the whole of it."
        )));
    }
    None
}

fn rewritten(checked: &str, matches: &mut dyn FnMut(&str) -> bool) -> Option<&'static str> {
    let (origin, rest) = checked.split_at(UrlParts::of(checked).origin.len());
    for (arrived, signed, how) in &REWRITES {
        if matches(&[origin, &rest.replace(arrived, signed)].concat()) {
            return Some(how);
        }
    }
    for (arrived, signed, how) in &REWRITES {
        let places = (0..rest.len()).filter_map(|place| {
            let (before, after) = rest.split_at_checked(place)?;
            Some((before, after.strip_prefix(arrived)?))
        });
        for (before, after) in places.take(MAX_PLACES) {
            if matches(&[origin, before, signed, after].concat()) {
                return Some(how);
            }
        }
    }
    None
}

fn rearranged(checked: &str, matches: &mut dyn FnMut(&str) -> bool) -> Option<&'static str> {
    let parts = UrlParts::of(checked);
    let parameters = parameters(parts.query);
    let mut matches = |parameters: &[&str]| {
        let mut pieces = vec![parts.origin, parts.path];
        for parameter in parameters {
            pieces.push(if pieces.len() == 2 { "?" } else { "&" });
            pieces.push(parameter);
        }
        matches(&pieces.concat())
    };
    for place in (0..parameters.len()).rev().take(MAX_PLACES) {
        let mut order = parameters.clone();
        order.copy_within(place + 1.., place);
        order.pop();
        if matches(&order) || matches(&parameters[..place]) {
            return Some("a parameter was added");
        }
    }
    for number in 1..MAX_ORDERS {
        // Each digit of the number, in bases 2, 3 and so on, picks one swap.
        let (mut order, mut digits) = (parameters.clone(), number);
        for place in 1..order.len() {
            order.swap(place, place - digits % (place + 1));
            digits /= place + 1;
        }
        if digits == 0 && matches(&order) {
            return Some("its parameters were put in another order");
        }
    }
    None
}

/// The same URL as a proxy may have received it.
fn addresses(checked: &str, incoming: &Incoming) -> Vec<String> {
    let parts = UrlParts::of(checked);
    let host_of = |origin: &'_ str| origin.split_once("://").map(|(_, host)| host.to_owned());
    let first_of = |header: &str| Some(incoming.header(header)?.split(',').next()?.trim_ascii().to_owned());
    let bare_host = host_of(parts.origin_without_port());
    let hosts = [
        first_of("x-forwarded-host"),
        first_of("x-original-host"),
        forwarded_host(incoming),
        first_of("host"),
        host_of(parts.origin),
        bare_host.as_ref().map(|host| host.strip_prefix("www.").map_or_else(|| format!("www.{host}"), str::to_owned)),
        bare_host.as_ref().zip(first_of("x-forwarded-port")).map(|(host, port)| format!("{host}:{port}")),
        bare_host,
    ];
    let paths = [
        parts.path.to_owned(),
        parts.path.strip_suffix('/').map_or_else(|| format!("{}/", parts.path), str::to_owned),
        first_of("x-forwarded-prefix").unwrap_or_default() + parts.path,
    ];

    let mut candidates: Vec<String> = incoming.request.url.map(str::to_owned).into_iter().collect();
    let seen_query = incoming.request.url.map_or("", |url| UrlParts::of(url).query);
    for query in [parts.query, "", seen_query] {
        for path in &paths {
            for host in hosts.iter().flatten() {
                for scheme in ["https://", "http://"] {
                    add(&mut candidates, &[scheme, host, path, query].concat());
                }
            }
        }
    }
    candidates
}

/// RFC 7239.
fn forwarded_host(incoming: &Incoming) -> Option<String> {
    let mut parameters = incoming.header("forwarded")?.split([';', ',']);
    parameters
        .find_map(|parameter| parameter.trim_ascii().strip_prefix("host="))
        .map(|host| host.trim_matches('"').to_owned())
}
