//! The request that an endpoint gets for an event.

mod as_source;
mod facts;
mod for_customer;
mod queue_message;

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::attempt::TRANSFORM_FAILED;
use super::carried::{ENCODING_HEADER, Note, QUERY_HEADER, ShownHeaders};
use super::endpoint::{Endpoint, Format};
use super::jq::{Input, ParsedBody};
use super::{Millis, Result, invalid};
use crate::{Body, Options, Unsigned};

pub const TEST_HEADER: &str = "hooksieve-test";

/// On the user's own server, the binding through which only public addresses can be reached.
pub const PUBLIC_NETWORK: &str = "PUBLIC_NETWORK";

const EVENT_ID_HEADER: &str = "hooksieve-event-id";

const NOT_IN_A_HEADER: &AsciiSet = &CONTROLS.add(b'%');

type Headers = BTreeMap<String, String>;

/// All that an endpoint is told of an event, but for its body.
#[derive(Default)]
pub struct Parcel {
    pub id: String,
    /// A forced replay's, to send it under in place of `id`.
    pub forced_id: Option<String>,
    pub source: String,
    /// The name of the provider that verified it.
    pub provider: Option<String>,
    pub event_type: Option<String>,
    pub sender_id: Option<String>,
    pub subject: Option<String>,
    pub occurred_at: Option<Millis>,
    pub content_type: Option<String>,
    /// Those of the sender's headers that go along.
    pub headers: Headers,
    /// Needed only where the endpoint `reads_shown_headers`.
    pub shown_headers: Option<ShownHeaders>,
    pub attempt_number: u32,
    /// A later event about its subject was delivered first.
    pub is_stale: bool,
}

/// A signed request that lacks only its body. No `Debug`, since its URL and headers may hold credentials.
#[derive(Serialize, Deserialize)]
pub struct Post {
    pub url: String,
    /// The service binding to send it through.
    pub service: Option<String>,
    /// The queue that is to get the body as a message, in place of any request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queue: Option<String>,
    /// Unless it is POST.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    pub headers: Headers,
    pub timeout: Millis,
}

pub struct Outgoing {
    pub post: Post,
    /// Where it is not the stored one.
    pub body: Option<Vec<u8>>,
}

impl Parcel {
    /// `scheme` is the source's, if that is known. `invalid_request` means that this event cannot go to this endpoint.
    pub fn for_endpoint(
        mut self,
        endpoint: &Endpoint,
        stored: &dyn Body,
        scheme: Option<&Options>,
        now: Millis,
    ) -> Result<Outgoing> {
        let (settings, transformed) = (&endpoint.settings, self.transform(endpoint, stored)?);
        let body = transformed.as_ref().map_or(stored, |body| body);
        let mut post = Post {
            url: settings.url.clone(),
            service: settings.service.clone(),
            queue: settings.queue.clone(),
            method: None,
            headers: Headers::new(),
            timeout: endpoint.timeout(),
        };
        if post.queue.is_some() {
            // Old code that is handed this has nowhere to send it.
            post.url.clear();
            return Ok(Outgoing { post, body: Some(queue_message::of(&self, body)?) });
        }
        if endpoint.profile.is_some() {
            post.headers = for_customer::headers(&self, endpoint, body, now)?;
            return Ok(Outgoing { post, body: None });
        }
        post.headers = self.unsigned_headers(endpoint);
        if settings.format == Format::Source {
            let rewritten = as_source::sign(&self, &mut post, endpoint, body, scheme, now)?;
            return Ok(Outgoing { post, body: rewritten.or(transformed) });
        }
        let unsigned = Unsigned::new(body, self.webhook_id(), now);
        post.headers.insert("webhook-id".into(), unsigned.id.into());
        post.headers.extend(endpoint.signature_headers(&unsigned)?);
        if settings.format == Format::StandardWebhooks {
            post.headers.extend(facts::signed_headers(&self, endpoint, unsigned));
        }
        Ok(Outgoing { post, body: transformed })
    }

    pub fn input<'a>(&'a self, body: &'a dyn Body) -> Input<'a> {
        Input {
            source: &self.source,
            event_type: self.event_type.as_deref(),
            content_type: self.content_type.as_deref(),
            headers: &self.headers,
            shown_headers: self.shown_headers.as_ref(),
            body,
            parsed: ParsedBody::default(),
        }
    }

    /// The new body, if the endpoint has a transform. What that has taken out must not go along in a header.
    pub fn transform(&mut self, endpoint: &Endpoint, body: &dyn Body) -> Result<Option<Vec<u8>>> {
        let Some(transform) = &endpoint.settings.transform else { return Ok(None) };
        let json =
            transform.transform(&self.input(body)).map_err(|reason| invalid!("{TRANSFORM_FAILED}: {reason}."))?;
        self.content_type = Some("application/json".into());
        self.headers.retain(|name, _| name != ENCODING_HEADER && name != QUERY_HEADER);
        self.subject.take_if(|subject| !json.contains(subject.as_str()));
        Ok(Some(json.into()))
    }

    fn note<N: Note>(&self) -> Option<N> {
        self.shown_headers.as_ref()?.note()
    }

    fn webhook_id(&self) -> &str {
        self.forced_id.as_ref().unwrap_or(&self.id)
    }

    fn is_test(&self) -> bool {
        self.headers.contains_key(TEST_HEADER)
    }

    /// Those of the event and of the endpoint.
    fn given_headers(&self, endpoint: &Endpoint) -> Headers {
        let mut headers = Headers::from([("user-agent".to_owned(), "hooksieve".to_owned())]);
        headers.extend(self.headers.clone());
        headers.extend(endpoint.headers.clone());
        if let Some(content_type) = &self.content_type {
            headers.insert("content-type".into(), content_type.clone());
        }
        headers
    }

    /// Later ones replace earlier ones, so neither the sender nor the endpoint's settings can pose as the gateway.
    fn unsigned_headers(&self, endpoint: &Endpoint) -> Headers {
        let mut headers = self.given_headers(endpoint);
        if let Some(event_type) = &self.event_type {
            headers.insert("hooksieve-event-type".into(), utf8_percent_encode(event_type, NOT_IN_A_HEADER).to_string());
        }
        if self.is_stale {
            headers.insert("hooksieve-stale".into(), "true".into());
        }
        if self.forced_id.is_some() {
            headers.insert(EVENT_ID_HEADER.into(), self.id.clone());
        }
        headers.insert("hooksieve-source".into(), self.source.clone());
        headers.insert("hooksieve-attempt".into(), self.attempt_number.to_string());
        headers
    }
}
