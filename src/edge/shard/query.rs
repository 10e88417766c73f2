//! Reads events for the API. A search follows the best index that its filter allows, and examines a bounded number.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use worker::web_sys::Response;

use super::{Log, tables};
use crate::edge::message::{Listed, Listing};
use crate::edge::sql::{Json, Parameter};
use crate::edge::{Result, http};
use crate::relay::carried::{METHOD_HEADER, QUERY_HEADER};
use crate::relay::cursor::{MAX_SEQ, Order, Slice};
use crate::relay::delivery::{Delivery, State, Status};
use crate::relay::dispatch::Store;
use crate::relay::filter::{Filter, Labels};
use crate::relay::{EndpointId, Problem, Seq, first_seq_at, received_at};

pub const MAX_TIMELINE_EVENTS: usize = 200;

const MOST_EXAMINED: usize = 2000;
const CHUNK: usize = 250;

pub struct Found {
    pub seq: Seq,
    pub event: Listed,
    pub deliveries: Vec<(EndpointId, Status)>,
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub filter: &'a Filter,
    pub emails_only: bool,
    pub order: Order,
}

impl Log {
    pub(super) fn list(
        &self,
        filter: &Filter,
        emails_only: bool,
        order: Order,
        mut position: Seq,
        limit: usize,
    ) -> Result<Listing> {
        let search = Search { filter, emails_only, order };
        let (mut items, mut examined) = (Vec::new(), 0);
        // One more than the limit shows whether a plain listing goes on.
        let mut size = limit + 1;
        let stopped_at = 'search: loop {
            // Rows read are a daily quota on the free plan, and most polls find nothing new.
            if order == Order::Asc && position >= self.head {
                break None;
            }
            let chunk = self.candidates(search, position, size)?;
            examined += chunk.len();
            let is_last = chunk.len() < size;
            for Found { seq, event, deliveries } in chunk {
                if filter.includes(&event.labels) && filter.includes_deliveries(&deliveries, &self.assignment) {
                    if items.len() == limit {
                        break 'search Some(position);
                    }
                    items.push((seq, event));
                }
                position = seq;
            }
            if is_last || examined >= MOST_EXAMINED {
                break (!is_last).then_some(position);
            }
            size = CHUNK;
        };
        let changes = (self.assignment.revision, self.dispatcher.ledger.change_count());
        Ok(Listing { slice: Slice { items, stopped_at, head: self.head }, examined, changes })
    }

    /// The next events beyond `position` in the filter's time range and index. They have yet to pass the filter.
    pub(super) fn candidates(&self, search: Search, position: Seq, limit: usize) -> Result<Vec<Found>> {
        let Search { filter, order, .. } = search;
        let mut after = filter.from.map_or(0, |from| first_seq_at(from).clamp(1, MAX_SEQ) - 1);
        let mut before = filter.to.map_or(MAX_SEQ, |to| first_seq_at(to).clamp(0, MAX_SEQ));
        let direction = match order {
            Order::Asc => {
                after = after.max(position);
                "ASC"
            }
            Order::Desc => {
                before = before.min(position);
                "DESC"
            }
        };
        let (indexes, value) = self.indexes(search, after);
        let take = format!("ORDER BY seq {direction} LIMIT ?3");
        let select = |index: &String| format!("SELECT seq FROM (SELECT DISTINCT seq FROM {index} AND seq < ?2 {take})");
        let seqs = indexes.iter().map(select).collect::<Vec<_>>().join(" UNION ");
        let parameters: [&dyn Parameter; 4] = [&after, &before, &limit, &*value];
        let count = if seqs.contains("?4") { 4 } else { 3 };
        self.found(&format!("seq IN ({seqs}) {take}"), &parameters[..count])
    }

    /// Tables and conditions whose union holds every match above `?1`, and the value of `?4` in them.
    fn indexes(&self, Search { filter, emails_only, .. }: Search, after: Seq) -> (Vec<String>, Box<dyn Parameter>) {
        let above = |index: &str| format!("{index} AND seq > ?1");
        let unfinished = |state| {
            above(&format!(
                "deliveries INDEXED BY deliveries_unfinished WHERE state <> 'delivered' AND state = '{state}'"
            ))
        };
        if let Some(id) = &filter.sender_id {
            let in_key =
                "events INDEXED BY sqlite_autoindex_events_1 WHERE key > ?4 || char(9) AND key < ?4 || char(10)";
            let apart = "events INDEXED BY events_by_sender_id WHERE sender_id = ?4 AND NOT id_in_key";
            return (vec![above(in_key), above(apart)], Box::new(id.clone()));
        }
        if let Some(subject) = &filter.subject {
            return (vec![above("events INDEXED BY events_by_subject WHERE subject = ?4")], Box::new(subject.clone()));
        }
        if let Some(term) = filter.terms().next() {
            return (vec![above("email_terms WHERE term = ?4")], Box::new(term));
        }
        let index = match filter.status {
            Some(status @ (Status::Pending | Status::Parked)) => {
                let ledger = &self.dispatcher.ledger;
                let endpoints =
                    self.assignment.endpoints().filter(|endpoint| Status::of(None, Some(endpoint)) == status);
                let cursors = endpoints.filter_map(|endpoint| Some(ledger.lanes.get(&endpoint.id)?.cursor));
                let unattempted = cursors.min().unwrap_or(self.head).max(after);
                return (vec![unfinished("open"), "events WHERE seq > ?4".into()], Box::new(unattempted));
            }
            Some(Status::Failed) => unfinished("failed"),
            _ if emails_only => above("events INDEXED BY events_with_email WHERE email IS NOT NULL"),
            _ => "events WHERE seq > ?1".into(),
        };
        (vec![index], Box::new(false))
    }

    pub(super) fn find(&self, seq: Seq) -> Result<Found> {
        self.found("seq = ?", &[&seq])?.pop().ok_or_else(|| Problem::not_found("event"))
    }

    pub(super) fn detail(&self, seq: Seq) -> Result<Value> {
        let Found { event, deliveries, .. } = self.find(seq)?;
        let mut views = Vec::new();
        for (id, _) in deliveries {
            let endpoint = self.assignment.endpoint(id);
            let delivery = self.sql.delivery(seq, id)?.or_else(|| Some(Delivery::new(seq, endpoint?, None)));
            views.extend(delivery.map(|delivery| delivery.view(endpoint)));
        }
        let headers = self.sql.json::<BTreeMap<String, String>>("SELECT headers FROM events WHERE seq = ?", &[&seq])?;
        let mut view = event.view();
        let header = |name| headers.as_ref().and_then(|headers| headers.get(name));
        view["method"] = json!(header(METHOD_HEADER).map_or("POST", String::as_str));
        view["query"] = json!(header(QUERY_HEADER));
        view["headers"] = json!(headers);
        view["deliveries"] = views.into();
        Ok(view)
    }

    pub(super) fn body_response(&self, seq: Seq) -> Result<Response> {
        let row = self.sql.rows("SELECT size, content_type, body FROM events WHERE seq = ?", &[&seq])?.pop();
        let (size, content_type, column): (_, Option<String>, _) = row.ok_or_else(|| Problem::not_found("event"))?;
        let content_type = content_type.as_deref().unwrap_or("application/octet-stream");
        let headers = [("content-type", content_type), ("content-disposition", "attachment")];
        http::private(200, &tables::body(&self.sql, seq, size, column)?.into(), &headers)
    }

    /// Each message's first events, and one of each kind beyond those, so that its status allows for them all.
    pub(super) fn timelines(&self, messages: &[String]) -> Result<Vec<Listed>> {
        let condition = "seq IN (
            SELECT seq FROM (SELECT seq FROM email_terms WHERE term = ?1 ORDER BY seq LIMIT ?2)
            UNION SELECT max(seq) FROM email_terms CROSS JOIN events USING (seq) WHERE term = ?1
                GROUP BY json_extract(email, '$.kind', '$.permanent', '$.recipients'))";
        let mut events = Vec::new();
        for id in messages {
            let term = Filter { message_id: Some(id.clone()), ..Filter::default() }.terms().next();
            events.extend(self.found(condition, &[&term, &MAX_TIMELINE_EVENTS])?.into_iter().map(|found| found.event));
        }
        Ok(events)
    }

    fn found(&self, condition: &str, parameters: &[&dyn Parameter]) -> Result<Vec<Found>> {
        type Text = Option<String>;
        type States = Json<BTreeMap<EndpointId, String>>;
        type Row = (
            Seq,
            String,
            Text,
            Text,
            Text,
            Option<i64>,
            Text,
            usize,
            Option<Json<crate::email::Email>>,
            Json<Vec<EndpointId>>,
            States,
        );
        let query = format!(
            "SELECT seq, key, type, subject, sender_id, occurred_at, content_type, size, email, targets,
                (SELECT json_group_object(CAST(endpoint AS TEXT), state) FROM deliveries d WHERE d.seq = e.seq)
            FROM events e WHERE {condition}"
        );
        let found = |row: Row| {
            let (
                seq,
                key,
                kind,
                subject,
                sender_id,
                occurred_at,
                content_type,
                size,
                email,
                Json(targets),
                Json(states),
            ) = row;
            let status = |id: EndpointId| {
                let state = match states.get(&id).map(String::as_str) {
                    Some("delivered") => Some(State::Delivered),
                    Some("failed") => Some(State::Failed),
                    _ => None,
                };
                (id, Status::of(state, self.assignment.endpoint(id)))
            };
            let deliveries: Vec<_> = targets.into_iter().map(status).collect();
            let event = Listed {
                id: self.event_id(seq),
                source: self.assignment.source.clone(),
                dedup_key: tables::dedup_key(&key),
                labels: Labels { kind, subject, sender_id, email: email.map(|Json(email)| email) },
                received_at: received_at(seq),
                occurred_at,
                content_type,
                size,
                status: Status::of_event(deliveries.iter().map(|(_, status)| *status)),
            };
            Found { seq, event, deliveries }
        };
        Ok(self.sql.rows(&query, parameters)?.into_iter().map(found).collect())
    }
}
