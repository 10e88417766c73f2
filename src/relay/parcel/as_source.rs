//! `format: "source"`: the request as the event's sender would have made it to the endpoint.

use url::Url;

use super::{EVENT_ID_HEADER, Headers, Parcel, Post};
use crate::relay::carried::{BatchFrame, Companions, ENCODING_HEADER, METHOD_HEADER, QUERY_HEADER, inflated};
use crate::relay::endpoint::Endpoint;
use crate::relay::{Millis, Result, invalid};
use crate::verify::{Impersonator, Variant};
use crate::{Body, Error, Options, Unsigned};

/// Of a body that is changed on its way, and so is held in memory several times over.
const MAX_REWRITTEN_BYTES: usize = 4 * 1024 * 1024;

/// Senders of this family use either prefix, and a server reads only its own sender's.
const TWIN_HEADERS: [[&str; 2]; 3] =
    [["webhook-id", "svix-id"], ["webhook-timestamp", "svix-timestamp"], ["webhook-signature", "svix-signature"]];

/// Signs `post`, and gives its body if that is no longer the one given.
pub fn sign(
    parcel: &Parcel,
    post: &mut Post,
    endpoint: &Endpoint,
    body: &dyn Body,
    scheme: Option<&Options>,
    now: Millis,
) -> Result<Option<Vec<u8>>> {
    let cannot = |error: Error| invalid!("It cannot be signed as its sender would. {}", error.message());
    let scheme = scheme_of(parcel, scheme).map_err(cannot)?;
    let mut sender = Impersonator::new(&scheme, &endpoint.signing_secrets(now)).map_err(cannot)?;
    for (name, value) in parcel.note().into_iter().flat_map(|Companions(headers)| headers) {
        post.headers.entry(name).or_insert(value);
    }
    if let Some(variant) = parcel.note::<Variant>() {
        sender.follow(&variant);
        post.headers.extend(variant.announcements);
    }
    if body.size() > MAX_REWRITTEN_BYTES && sender.rewrites_bodies() {
        return Err(invalid!("This sender signs inside the body, which is done only for bodies of up to 4 MiB."));
    }
    let mut new_body = plain_body(parcel, &mut post.headers, &sender, body);

    post.url = url_to_sign(&post.url, parcel.headers.get(QUERY_HEADER));
    post.method = parcel.headers.get(METHOD_HEADER).filter(|_| endpoint.settings.transform.is_none()).cloned();
    if matches!(post.method.as_deref(), Some("GET" | "HEAD")) {
        post.headers.remove("content-type");
        new_body = Some(Vec::new());
    }
    // Under the sender's own id, a server knows an event that it also had directly.
    let senders_id = parcel.sender_id.as_deref().filter(|id| id.chars().all(|letter| letter.is_ascii_graphic()));
    let id = parcel.forced_id.as_deref().or(senders_id).unwrap_or(&parcel.id);
    if parcel.forced_id.is_some() {
        sender.id_headers().for_each(|name| drop(post.headers.remove(name)));
    }

    let headers = Vec::from_iter(post.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    let unsigned = Unsigned::new(new_body.as_ref().map_or(body, |body| body), id, now);
    let (url, method) = (Some(post.url.as_str()), post.method.as_deref());
    let signed = sender.sign(&Unsigned { url, method, headers: &headers, ..unsigned }).map_err(cannot)?;

    post.url = signed.url.unwrap_or_default();
    post.headers = Headers::from_iter(signed.headers);
    // None of the gateway's own headers may give the event another dedup key than it has when it comes directly.
    if TWIN_HEADERS[2].iter().any(|name| post.headers.contains_key(*name)) {
        add_twins(&mut post.headers);
    } else if !sender.is_told_by("webhook-id") {
        post.headers.entry("webhook-id".into()).or_insert_with(|| parcel.webhook_id().into());
    }
    if sender.is_told_by("hooksieve-source") {
        post.headers.remove("hooksieve-source");
    }
    post.headers.insert(EVENT_ID_HEADER.into(), parcel.id.clone());
    Ok(signed.body.or(new_body))
}

/// The source may have been given another provider, or been taken out of wrangler.toml, since the event came.
fn scheme_of(parcel: &Parcel, of_source: Option<&Options>) -> Result<Options, Error> {
    let provider = parcel.provider.as_deref().unwrap_or_default();
    match of_source {
        Some(options) if options.provider().name == provider => Ok(options.clone()),
        _ => Options::preset(provider).or_else(|unknown| of_source.cloned().ok_or(unknown)),
    }
}

/// Some senders sign before they compress and some after, and a body that is not compressed suits the servers of both.
fn plain_body(parcel: &Parcel, headers: &mut Headers, sender: &Impersonator, body: &dyn Body) -> Option<Vec<u8>> {
    if let Some(plain) = inflated(headers, body, MAX_REWRITTEN_BYTES) {
        headers.remove(ENCODING_HEADER);
        return Some(plain);
    }
    // An earlier release noted no frame.
    let least = || Some(BatchFrame { texts: sender.least_batch_frame(body)?, content_type: None });
    let BatchFrame { texts: [before, after], content_type } = parcel.note().or_else(least)?;
    headers.extend(content_type.map(|value| ("content-type".into(), value)));
    (!before.is_empty() || !after.is_empty()).then(|| [before.as_bytes(), body.bytes(), after.as_bytes()].concat())
}

/// As the server will see it, with the sender's query. Its own parameters win, so that a sender cannot change them.
fn url_to_sign(url: &str, senders_query: Option<&String>) -> String {
    let Ok(mut parsed) = Url::parse(url) else { return url.into() };
    parsed.set_fragment(None);
    let Some(senders) = senders_query else { return parsed.into() };
    let is_new = |parameter: &&str| {
        let name = form_urlencoded::parse(parameter.as_bytes()).next().map(|(name, _)| name);
        parsed.query_pairs().all(|(own, _)| Some(&own) != name.as_ref())
    };
    let query = Vec::from_iter(parsed.query().into_iter().chain(senders.split('&').filter(is_new))).join("&");
    parsed.set_query(Some(&query));
    parsed.into()
}

fn add_twins(headers: &mut Headers) {
    for [one, other] in TWIN_HEADERS {
        if let Some(value) = headers.get(one).or(headers.get(other)).cloned() {
            headers.extend([(one.into(), value.clone()), (other.into(), value)]);
        }
    }
}
