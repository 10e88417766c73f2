//! The other ways to write a URL. Hosts parse a URL and write it again, so the sender may have signed any of them.
//!
//! Each has the same origin, the same path and the same parameters in the same order as the URL it was made from.

use super::percent::{STYLES, UrlSection};
use super::public_url::UrlParts;
use crate::limits::MAX_URL_SPELLINGS;

/// Whether a check goes on to other spellings. Diagnosis, which checks hundreds of variants, mostly does not.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spelling {
    Exact,
    Any,
}

/// Those that differ in one part come first.
pub(crate) fn others(url: &str) -> Vec<String> {
    let mut urls = Vec::new();
    // Parsers cut a URL at `#` and drop these other bytes, so escaping one would change what the URL means.
    if url.bytes().any(|byte| byte == b'#' || byte.is_ascii_control()) || url.ends_with(' ') {
        return urls;
    }
    let parts = UrlParts::of(url);
    let (origins, paths, queries) = (origins(parts), paths(parts.path), queries(parts.query));
    for changed_parts in 1..=3 {
        for (q, query) in queries.iter().enumerate() {
            for (p, path) in paths.iter().enumerate() {
                for (o, origin) in origins.iter().enumerate() {
                    if o.min(1) + p.min(1) + q.min(1) == changed_parts && urls.len() < MAX_URL_SPELLINGS {
                        urls.push(UrlParts { origin, path, query }.joined());
                    }
                }
            }
        }
    }
    urls
}

/// Whether `text` was new.
#[inline(never)]
pub(crate) fn add(known: &mut Vec<String>, text: &str) -> bool {
    let is_new = !known.iter().any(|known| known == text);
    if is_new {
        known.push(text.to_owned());
    }
    is_new
}

/// The parameters of a query that starts with its `?`.
#[inline(never)]
pub(crate) fn parameters(query: &str) -> Vec<&str> {
    query.get(1..).unwrap_or_default().split('&').collect()
}

fn origins(parts: UrlParts) -> Vec<String> {
    let mut origins = Vec::new();
    add(&mut origins, parts.origin);
    let default_port = if parts.origin.starts_with("http:") { ":80" } else { ":443" };
    let is_http = parts.origin.starts_with("http");
    let bare = parts.origin_without_port();
    let with_port = [bare, default_port].concat();
    if is_http && (parts.origin == bare || parts.origin == with_port) {
        add(&mut origins, bare);
        add(&mut origins, &with_port);
    }
    origins
}

fn paths(path: &str) -> Vec<String> {
    let mut paths = Vec::new();
    add(&mut paths, path);
    if path.len() <= 1 {
        add(&mut paths, if path.is_empty() { "/" } else { "" });
    }
    add_styles(&mut paths, path, UrlSection::Path);
    paths
}

fn queries(query: &str) -> Vec<String> {
    let mut queries = Vec::new();
    add(&mut queries, query);
    if query.len() <= 1 {
        add(&mut queries, if query.is_empty() { "?" } else { "" });
        return queries;
    }
    add_empty_values(&mut queries, 0);
    let first_style = queries.len();
    add_styles(&mut queries, query, UrlSection::Name);
    for index in first_style..queries.len() {
        add_empty_values(&mut queries, index);
    }
    queries
}

/// The `/` or `?` at the start stays.
#[inline(never)]
fn add_styles(known: &mut Vec<String>, text: &str, section: UrlSection) {
    let Some((start, rest)) = text.split_at_checked(1) else { return };
    for style in &STYLES {
        if let Some(rest) = style.respell(rest, section) {
            add(known, &[start, &rest].concat());
        }
    }
}

/// One of the queries again, with each empty value written as `a`, and as `a=`.
fn add_empty_values(queries: &mut Vec<String>, index: usize) {
    for ending in ["", "="] {
        let mut written = String::new();
        for parameter in parameters(&queries[index]) {
            let name = parameter.strip_suffix('=').unwrap_or(parameter);
            let has_no_value = !name.is_empty() && !name.as_bytes().contains(&b'=');
            let start = if written.is_empty() { "?" } else { "&" };
            if !parameter.is_empty() {
                written += &if has_no_value { [start, name, ending] } else { [start, parameter, ""] }.concat();
            }
        }
        add(queries, &written);
    }
}
