//! The servers behind the endpoints.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use hooksieve::relay::Millis;
use hooksieve::relay::alerts::Incident;
use hooksieve::relay::attempt::{Attempt, FailureHeaders, Outcome};
use hooksieve::relay::parcel::Post;

use super::judge::Ticket;
use super::sender::EventNumber;
use super::world::World;
use crate::NOW;

type Behaviour = Rc<dyn Fn(&Visit) -> Reply>;

#[derive(Default)]
pub struct Origins {
    /// By the endpoint's name. One without succeeds at once.
    behaviours: RefCell<BTreeMap<String, Behaviour>>,
    pub visits: RefCell<Vec<Visit>>,
    pub alerts: RefCell<Vec<Incident>>,
}

/// A request, as its server saw it.
#[derive(Debug, Clone)]
pub struct Visit {
    pub endpoint: String,
    /// Since the world began.
    pub at: Millis,
    pub event: EventNumber,
    pub attempt: u32,
    pub is_stale: bool,
    pub webhook_id: String,
    /// The requests that the server had open, with this one.
    pub open: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Reply {
    pub status: u16,
    pub after: Millis,
    pub retry_after_seconds: Option<Millis>,
    pub page_bytes: usize,
}

/// Tells the judge when a request ends, also if it is aborted.
struct OpenRequest<'a>(&'a World, &'a Ticket);

impl Origins {
    pub fn set(&self, endpoint: &str, behaviour: impl Fn(&Visit) -> Reply + 'static) {
        self.behaviours.borrow_mut().insert(endpoint.into(), Rc::new(behaviour));
    }

    pub fn clear(&self) {
        self.behaviours.take();
    }
}

impl Reply {
    pub const HANG: Self = Self::after(Millis::MAX, 200);

    pub const fn after(after: Millis, status: u16) -> Self {
        Self { status, after, retry_after_seconds: None, page_bytes: 0 }
    }

    pub fn retry_after(self, seconds: Millis) -> Self {
        Self { retry_after_seconds: Some(seconds), ..self }
    }
}

impl World {
    pub async fn deliver(&self, ticket: &Ticket, post: &Post, body: &[u8]) -> Outcome {
        let (at, open) = (self.now(), self.judge.borrow_mut().request_arrived(ticket, body));
        let _request = OpenRequest(self, ticket);
        let Ticket { event, attempt, is_stale, .. } = *ticket;
        let (endpoint, webhook_id) = (endpoint_of(post).into(), post.headers["webhook-id"].clone());
        let visit = Visit { endpoint, at: at - NOW, event, attempt, is_stale, webhook_id, open };
        let (reply, outcome) = self.receive(visit, post).await;
        self.judge.borrow_mut().origin_answered(ticket, reply);
        outcome
    }

    /// The judge knows nothing of customers. Their messages are `{"n": number}`.
    pub async fn deliver_to_customer(&self, post: &Post, body: &[u8]) -> Outcome {
        let event = serde_json::from_slice::<BTreeMap<String, EventNumber>>(body).unwrap()["n"];
        let (endpoint, webhook_id) = (endpoint_of(post).into(), post.headers["webhook-id"].clone());
        let visit = Visit { endpoint, at: self.now() - NOW, event, attempt: 0, is_stale: false, webhook_id, open: 0 };
        self.receive(visit, post).await.1
    }

    /// With the reply, if that came in time.
    async fn receive(&self, visit: Visit, post: &Post) -> (Option<Reply>, Outcome) {
        let at = self.now();
        let behaviour = self.origins.behaviours.borrow().get(&visit.endpoint).cloned();
        let reply = behaviour.map_or(Reply::after(0, 200), |behaviour| behaviour(&visit));
        self.origins.visits.borrow_mut().push(visit);

        self.clock.sleep(reply.after.min(post.timeout)).await;
        if reply.after > post.timeout {
            return (None, Outcome::unanswered("No answer came in time.".into(), at, post.timeout));
        }
        let attempt = Attempt { at, duration_ms: reply.after, status: Some(reply.status), ..Attempt::default() };
        let retry_after = reply.retry_after_seconds.map(|seconds| seconds.to_string());
        let headers = FailureHeaders { retry_after, ..FailureHeaders::default() };
        (Some(reply), Outcome::answered(attempt, Some(&vec![b'x'; reply.page_bytes]), &headers))
    }
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        if let Ok(mut judge) = self.0.judge.try_borrow_mut() {
            judge.request_ended(self.1);
        }
    }
}

pub fn url_of(endpoint: &str) -> String {
    format!("https://example.com/{endpoint}")
}

pub fn endpoint_of(post: &Post) -> &str {
    post.url.rsplit('/').next().unwrap()
}
