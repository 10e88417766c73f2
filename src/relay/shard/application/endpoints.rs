//! An application's endpoints, with their headers, secrets and statistics.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::relay::assignment::Route;
use crate::relay::cursor::{MAX_SEQ, Order};
use crate::relay::endpoint::{ChangeContext, Endpoint};
use crate::relay::fields::Fields;
use crate::relay::sending::ask::{Ask, Reply, fields_of};
use crate::relay::sending::errors::uid_taken;
use crate::relay::sending::page::Page;
use crate::relay::sending::profile::{self, Surroundings};
use crate::relay::sending::standing::Outage;
use crate::relay::sending::{ids, input};
use crate::relay::shard::{DeliveryCounts, Engine, Span, Tables};
use crate::relay::text::format_time;
use crate::relay::{DAY, Millis, Problem, ProblemCode, Result, SECOND, first_seq_at};

const MAX_ENDPOINTS: usize = 50;
const LONGEST_OVERLAP: Millis = 7 * DAY;

const USUAL_STATS_RANGE: Millis = 28 * DAY;
const MOST_COUNTED: usize = 20_000;

impl<T: Tables> Engine<T> {
    pub(super) fn endpoint_of(&self, ask: &Ask) -> Result<&Endpoint> {
        self.endpoint_called(&ask.names.endpoint)
    }

    pub(super) fn endpoint_called(&self, name: &str) -> Result<&Endpoint> {
        let found = self.assignment.endpoints().find(|endpoint| profile::answers_to(endpoint, name));
        found.ok_or_else(|| Problem::not_found("endpoint"))
    }

    pub(super) fn endpoint_view(&self, endpoint: &Endpoint) -> Value {
        let (mut view, lane) = (profile::view(endpoint), self.ledger.lanes.get(&endpoint.id));
        let outage = lane.and_then(|lane| lane.outage).filter(Outage::is_more_than_hiccup);
        view["failingSince"] = json!(outage.and_then(|outage| format_time(outage.since)));
        view["backlog"] = json!(lane.map_or(0, |lane| lane.backlog));
        view
    }

    pub(super) fn list_endpoints(&self, ask: &Ask) -> Result<Reply> {
        let mut page = Page::in_any_order(&mut ask.query(), Order::Desc)?;
        let all = self.assignment.endpoints().map(|endpoint| (endpoint.name.clone(), endpoint));
        page.add_all(all.collect(), |endpoint| Ok(self.endpoint_view(endpoint)))?;
        page.into_reply()
    }

    pub(super) fn create_endpoint(&mut self, ask: &Ask, fields: Fields, now: Millis) -> Result<Reply> {
        if self.assignment.routes.len() >= MAX_ENDPOINTS {
            let advice = format!("An application can have {MAX_ENDPOINTS} endpoints at most.");
            return Err(Problem::new(ProblemCode::TooMany, advice));
        }
        let (id, surroundings) = (self.next_revision(), self.surroundings(ask, now));
        let endpoint = profile::create(id, &ids::endpoint_id(id, &ask.seed), fields, &ask.new_secret, &surroundings)?;
        Reply::new(201, &self.save_endpoint(endpoint, now)?)
    }

    pub(super) fn put_endpoint(&mut self, ask: &Ask, now: Millis) -> Result<Reply> {
        let (name, mut fields) = (&ask.names.endpoint, ask.fields()?);
        let is_by_id = ids::is_id(ids::ENDPOINT, name);
        if !is_by_id {
            fields = fields.or(fields_of(json!({ "uid": name })));
        }
        let endpoint = match self.endpoint_of(ask) {
            Err(_) if !is_by_id => return self.create_endpoint(ask, fields, now),
            old => profile::replaced(old?, fields, &self.surroundings(ask, now))?,
        };
        Reply::ok(&self.save_endpoint(endpoint, now)?)
    }

    pub(super) fn patch_endpoint(&mut self, ask: &Ask, now: Millis) -> Result<Reply> {
        let endpoint = profile::patched(self.endpoint_of(ask)?, ask.fields()?, &self.surroundings(ask, now))?;
        Reply::ok(&self.save_endpoint(endpoint, now)?)
    }

    pub(super) fn delete_endpoint(&mut self, ask: &Ask, now: Millis) -> Result<Reply> {
        let id = self.endpoint_of(ask)?.id;
        self.reassign(now, |assignment| assignment.routes.retain(|route| route.endpoint.id != id))?;
        Ok(Reply::NO_CONTENT)
    }

    pub(super) fn change_headers(&mut self, ask: &Ask, replaces_all: bool, now: Millis) -> Result<Reply> {
        let (old, mut fields) = (self.endpoint_of(ask)?, ask.fields()?);
        let given: Option<BTreeMap<String, Option<String>>> = fields.take("headers", "an object of names and text")?;
        let (removed, given) = match replaces_all {
            true => (old.headers.keys().cloned().collect(), input::required("headers", given)?),
            false => {
                (fields.take("deleteHeaders", "a list of names")?.unwrap_or(Vec::new()), given.unwrap_or_default())
            }
        };
        let without = profile::with_headers(old, removed.into_iter().map(|name| (name, None)).collect(), now)?;
        self.save_endpoint(profile::with_headers(&without, given, now)?, now).map(|_| Reply::NO_CONTENT)
    }

    pub(super) fn secret(&self, ask: &Ask) -> Result<Reply> {
        Reply::ok(&json!({ "key": self.endpoint_of(ask)?.secret() }))
    }

    pub(super) fn rotate_secret(&mut self, ask: &Ask, now: Millis) -> Result<Reply> {
        let (old, mut fields) = (self.endpoint_of(ask)?, ask.fields()?);
        let overlap = input::seconds(&mut fields, "gracePeriodSeconds", 0, LONGEST_OVERLAP / SECOND)?;
        let rotation = fields_of(json!({ "secret": profile::take_secret(&mut fields, "key")?, "overlap": overlap }));
        self.save_endpoint(old.rotated(rotation.into(), &ChangeContext { now, new_secret: &ask.new_secret })?, now)?;
        self.secret(ask)
    }

    pub(super) fn endpoint_stats(&self, ask: &Ask, now: Millis) -> Result<Reply> {
        let (id, mut query) = (self.endpoint_of(ask)?.id, ask.query());
        let until = input::moment(&mut query, "until")?;
        let usual_since = until.unwrap_or(first_seq_at(now)) - first_seq_at(USUAL_STATS_RANGE);
        let since = input::moment(&mut query, "since")?.unwrap_or(usual_since);
        let span = Span::newest_between(since - 1, until.unwrap_or(MAX_SEQ), MOST_COUNTED);
        let DeliveryCounts { events, routed, stored, delivered, cancelled, replaying } =
            self.tables.delivery_counts(id, span)?;
        Reply::ok(&json!({
            "success": delivered, "canceled": cancelled, "sending": replaying, "pending": routed - stored,
            "fail": stored - delivered - cancelled - replaying, "exact": events < MOST_COUNTED,
        }))
    }

    /// Returns its view.
    fn save_endpoint(&mut self, endpoint: Endpoint, now: Millis) -> Result<Value> {
        let id = endpoint.id;
        if profile::of(&endpoint).uid.is_some_and(|uid| self.endpoint_called(&uid).is_ok_and(|other| other.id != id)) {
            return Err(uid_taken("endpoint"));
        }
        self.reassign(now, |assignment| match assignment.routes.iter_mut().find(|route| route.endpoint.id == id) {
            Some(route) => route.endpoint = endpoint,
            None => assignment.routes.push(Route { endpoint, shares: 1, paused_until: 0 }),
        })?;
        Ok(self.endpoint_view(self.assignment.endpoint(id).ok_or_else(|| Problem::not_found("endpoint"))?))
    }

    fn surroundings<'a>(&'a self, ask: &'a Ask, now: Millis) -> Surroundings<'a> {
        Surroundings { settings: &self.config.sending, own_origins: &ask.own_origins, now }
    }
}
