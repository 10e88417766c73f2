//! A request being signed, into which ids, times and signatures are written.

use super::Algorithm;
use crate::Error;
use crate::document::{Document, Json, json};
use crate::error::error;
use crate::request::incoming::{BodyReading, Incoming};
use crate::request::locator::{is_header, is_in_query, places};
use crate::request::subscription::Subscription;
use crate::request::{Body, Request};

#[derive(Clone, Copy)]
pub struct Unsigned<'a> {
    pub body: &'a dyn Body,
    /// Used where the provider's id or token travels outside the event.
    pub id: &'a str,
    pub now_ms: i64,
    pub url: Option<&'a str>,
    pub method: Option<&'a str>,
    /// Sent along, and signed where the scheme says so.
    pub headers: &'a [(&'a str, &'a str)],
}

/// No `Debug`, since credentials go in the headers.
pub struct SignedRequest {
    pub headers: Vec<(String, String)>,
    /// The new body, where the signature or its time goes inside.
    pub body: Option<Vec<u8>>,
    pub url: Option<String>,
}

impl<'a> Unsigned<'a> {
    pub fn new(body: &'a dyn Body, id: &'a str, now_ms: i64) -> Self {
        Self { body, id, now_ms, url: None, method: None, headers: &[] }
    }
}

impl SignedRequest {
    pub fn header_pairs(&self) -> Vec<(&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }
}

pub(crate) struct Draft<'a> {
    pub unsigned: &'a Unsigned<'a>,
    pub subscription: &'a Subscription,
    pub request: SignedRequest,
    /// What the request calls the key that signs it.
    pub key_id: &'a str,
    /// `None` until a scheme is chosen.
    pub algorithm: Option<Algorithm>,
    reading: BodyReading,
}

impl<'a> Draft<'a> {
    pub fn new(
        unsigned: &'a Unsigned<'a>,
        subscription: &'a Subscription,
        reading: BodyReading,
        key_id: &'a str,
    ) -> Self {
        let headers = unsigned.headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), (*value).to_owned()));
        let request = SignedRequest { headers: headers.collect(), body: None, url: unsigned.url.map(str::to_owned) };
        Self { unsigned, subscription, request, key_id, algorithm: None, reading }
    }

    /// Looks at the request as a verifier would see it now.
    pub fn read<T>(&self, look: impl FnOnce(&Incoming) -> T) -> T {
        let headers = self.request.header_pairs();
        let body: &dyn Body = self.request.body.as_ref().map_or(self.unsigned.body, |body| body);
        let request = Request {
            url: self.request.url.as_deref(),
            method: self.unsigned.method,
            ..Request::new(body, &headers, self.unsigned.now_ms)
        };
        look(&Incoming::new(request, self.subscription, self.reading))
    }

    pub fn set_header(&mut self, name: &str, value: &str) -> Result<(), Error> {
        if value.bytes().any(|byte| byte.is_ascii_control()) || value.trim_ascii() != value || value.is_empty() {
            return Err(error!(
                InvalidConfig,
                "The {name} header cannot be empty, or hold a line end or outer spaces."
            ));
        }
        self.request.headers.retain(|(header, _)| header != name);
        self.request.headers.push((name.to_owned(), value.to_owned()));
        Ok(())
    }

    pub fn add_to_query(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let url = self.request.url.as_deref();
        let url = url.ok_or_else(|| error!(InvalidConfig, "This provider adds {name} to the URL. Pass `url`."))?;
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let added = form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
        let is_other = |parameter: &&str| !parameter.is_empty() && parameter.split('=').next() != Some(name);
        let parameters: Vec<_> = query.split('&').filter(is_other).chain([added.as_str()]).collect();
        self.request.url = Some(format!("{address}?{}", parameters.join("&")));
        Ok(())
    }

    /// Writes text at a locator unless something is there.
    pub fn fill(&mut self, locator: &str, text: &str) -> Result<(), Error> {
        if self.read(|incoming| incoming.locate(locator).is_some()) {
            return Ok(());
        }
        self.set(&places(locator), text, &json::quote(text))
    }

    /// Writes at the first place or, in a form, the last. JSON gets `as_json`, and anything else `text`.
    pub fn set(&mut self, places: &[String], text: &str, as_json: &str) -> Result<(), Error> {
        let (Some(first), Some(last)) = (places.first(), places.last()) else { return Ok(()) };
        if is_header(first) {
            return self.set_header(first, text);
        }
        if is_in_query(first) {
            return self.add_to_query(&first[1..], text);
        }
        let no_room = || error!(MalformedBody, "The body must be a JSON object that can hold {first}.");
        if let Some((outer, inner)) = first.split_once("/$json") {
            let text = self.read(|incoming| Json::new(&incoming.locate(outer)?).with(inner, as_json));
            let text = text.ok_or_else(no_room)?;
            return self.set(&[outer.into()], &text, &json::quote(&text));
        }
        let body = self.read(|incoming| match (incoming.document(), incoming.multipart()) {
            (Document::Json(json), _) => json.with(first, as_json).map(String::into_bytes),
            (Document::Form(_), Some(multipart)) => multipart.with(&last[1..], text),
            (Document::Form(form), None) => {
                let others = form.fields.iter().filter(|(name, _)| *name != last[1..]);
                let mut encoder = form_urlencoded::Serializer::new(String::new());
                Some(encoder.extend_pairs(others).append_pair(&last[1..], text).finish().into_bytes())
            }
            (Document::Opaque, _) => None,
        });
        self.request.body = Some(body.ok_or_else(no_room)?);
        Ok(())
    }
}
