//! Senders, and the part of the Worker that verifies their requests and runs the real placement protocol.

use std::rc::Rc;

use hooksieve::relay::carried::Carried;
use hooksieve::relay::ingest::deposit::{self, Stored};
use hooksieve::relay::ingest::{Arrival, tokens};
use hooksieve::relay::tokens::Admission;
use hooksieve::relay::{Millis, Result};
use hooksieve::{Options, Request, Signer, Unsigned};
use serde_json::json;

use super::world::World;

/// HubSpot's format, which has batches.
pub const SHOP: &str = "shop";
/// Mailgun's format, which has tokens and bounces.
pub const MAIL: &str = "mail";

pub const SECRET: &str = "a test, and no real secret";
const URL: &str = "https://gateway.example.com/in/shop";

/// Counts from 0, in the order in which the events were made.
pub type EventNumber = usize;

/// What a sender has to tell.
#[derive(Clone)]
pub struct News {
    pub source: &'static str,
    /// For mail, `failed` is a hard bounce.
    pub event_type: &'static str,
    pub subject: Option<String>,
    pub occurred_at: Millis,
    pub padding: usize,
}

impl World {
    pub fn make_event(&self, news: News) -> EventNumber {
        let number = self.judge.borrow().event_count();
        let News { event_type, ref subject, occurred_at, .. } = news;
        let padding = "x".repeat(news.padding);
        let body = if news.source == SHOP {
            let mut item = json!({ "eventId": number, "subscriptionType": event_type, "occurredAt": occurred_at, "note": padding });
            if let Some(subject) = subject {
                item["objectId"] = subject.as_str().into();
            }
            item.to_string().into_bytes()
        } else {
            let event = json!({ "event-data": {
                "id": format!("e{number}"), "event": event_type, "severity": "permanent", "note": padding,
                "timestamp": occurred_at / 1000, "recipient": recipient_of(number),
                "message": { "headers": { "message-id": subject } },
            }});
            let (event, token) = (event.to_string().into_bytes(), token_of(number));
            signer("mailgun").sign(&Unsigned::new(&event, &token, self.now())).unwrap().body.unwrap()
        };
        self.judge.borrow_mut().event_made(news, body);
        number
    }

    /// One request. Only the shop's can have several events.
    pub async fn send(self: Rc<Self>, events: Vec<EventNumber>) -> Result<Stored> {
        let sending = self.judge.borrow_mut().request_sent(&events);
        let answer = self.clone().post(events.clone()).await;
        self.judge.borrow_mut().sender_answered(sending, &events, &answer);
        answer
    }

    /// Without the judge, who expects every request to be genuine.
    pub async fn post(self: Rc<Self>, events: Vec<EventNumber>) -> Result<Stored> {
        let (source, bodies) = self.judge.borrow().source_and_bodies(&events);
        let mut body = bodies.join(&b',');
        let mut signed_headers = Vec::new();
        if source == SHOP {
            body = [b"[", &body[..], b"]"].concat();
            let unsigned = Unsigned { url: Some(URL), method: Some("POST"), ..Unsigned::new(&body, "", self.now()) };
            signed_headers = signer("hubspot").sign(&unsigned).unwrap().headers;
        }
        let mut headers = vec![("content-type", "application/json")];
        headers.extend(signed_headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let request = Request { url: Some(URL), method: Some("POST"), ..Request::new(&body, &headers, self.now()) };
        self.ingest(source, &request).await
    }

    async fn ingest(self: &Rc<Self>, source: &str, request: &Request<'_>) -> Result<Stored> {
        let (deployment, link) = (self.deployment(), self.link());
        let config = &*deployment.config;
        let verifier = config.sources[source].verifier.as_ref().unwrap();
        let verified = verifier.verify(request).unwrap();
        let arrival = Arrival { config, source, settings: &config.sources[source].settings, verified: &verified };
        if tokens::admit(arrival, &link).await? == Admission::Duplicate {
            return Ok(Stored { accepted: 0, duplicates: 1 });
        }
        let carried = Carried::of(request, &verified, verifier, None);
        deposit::store(arrival, carried, self.pick(&deployment.known_layouts), &link).await
    }
}

pub fn recipient_of(event: EventNumber) -> String {
    format!("person{event}@example.com")
}

pub fn token_of(event: EventNumber) -> String {
    format!("{event:050}")
}

fn signer(provider: &str) -> Signer {
    Signer::new(&Options::preset(provider).unwrap(), &[SECRET]).unwrap()
}
