//! Reads events for the API. A search follows the best index that its filter allows, and examines a bounded number.

use std::collections::BTreeMap;

use super::Engine;
use super::tables::{EventRow, Index, Span, Tables};
use super::throttle;
use crate::relay::calls::{ListEvents, Listing};
use crate::relay::carried::{METHOD_HEADER, QUERY_HEADER};
use crate::relay::cursor::{MAX_SEQ, Order, Slice};
use crate::relay::delivery::{Delivery, Status};
use crate::relay::endpoint::Endpoint;
use crate::relay::event::{EventDetail, StoredEvent};
use crate::relay::filter::{Filter, message_term, mishap_terms};
use crate::relay::message::{MAX_TIMELINE_EVENTS, TimelineEvent};
use crate::relay::{EndpointId, Problem, Result, Seq, first_seq_at, received_at};

const MOST_EXAMINED: usize = 2000;
const CHUNK: usize = 250;

/// Once one call has read this many events for timelines, it reads only a few of each further message.
const MOST_IN_TIMELINES: usize = 4000;
const FEW: usize = 10;

pub struct Found {
    pub seq: Seq,
    pub event: StoredEvent,
    deliveries: Vec<(EndpointId, Status)>,
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub filter: &'a Filter,
    pub emails_only: bool,
    pub order: Order,
}

impl Found {
    /// `None` if the event was never for this endpoint.
    pub fn status_at(&self, endpoint: &Endpoint) -> Option<Status> {
        self.deliveries.iter().find(|(id, _)| *id == endpoint.id).map(|(_, status)| *status)
    }
}

impl<T: Tables> Engine<T> {
    pub(super) fn list(&self, call: &ListEvents) -> Result<Listing> {
        let ListEvents { ref filter, emails_only, order, mut position, limit } = *call;
        let (mut items, mut examined) = (Vec::new(), 0);
        // One more than the limit shows whether a plain listing goes on.
        let mut size = limit + 1;
        let stopped_at = 'search: loop {
            // Rows read are a daily quota on the free plan, and most polls find nothing new.
            if order == Order::Asc && position >= self.head {
                break None;
            }
            let chunk = self.candidates(Query { filter, emails_only, order }, position, size)?;
            examined += chunk.len();
            let is_last = chunk.len() < size;
            for found in chunk {
                let seq = found.seq;
                if self.is_listed(filter, &found) {
                    if items.len() == limit {
                        break 'search Some(position);
                    }
                    items.push((seq, found.event));
                }
                position = seq;
            }
            if is_last {
                break None;
            }
            if examined >= MOST_EXAMINED {
                break Some(position);
            }
            size = CHUNK;
        };
        let changes = (self.assignment.revision, self.ledger.change_count());
        Ok(Listing { slice: Slice { items, stopped_at, head: self.head }, examined, changes })
    }

    /// The next events beyond `position` in the filter's time range and index. They have yet to pass the filter.
    pub(super) fn candidates(&self, query: Query, position: Seq, limit: usize) -> Result<Vec<Found>> {
        let after = query.filter.from.map_or(0, |from| first_seq_at(from).clamp(1, MAX_SEQ) - 1);
        let before = query.filter.to.map_or(MAX_SEQ, |to| first_seq_at(to).clamp(0, MAX_SEQ));
        let span = match query.order {
            Order::Asc => Span::oldest_between(after.max(position), before, limit),
            Order::Desc => Span::newest_between(after, before.min(position), limit),
        };
        self.search(&self.best_index(query), span)
    }

    pub(super) fn find(&self, seq: Seq) -> Result<Found> {
        let found = self.search(&Index::All, Span::oldest_between(seq - 1, seq + 1, 1))?.pop();
        found.ok_or_else(|| Problem::not_found("event"))
    }

    pub(super) fn detail(&self, seq: Seq) -> Result<EventDetail> {
        let found = self.find(seq)?;
        let mut deliveries = Vec::new();
        for (id, _) in found.deliveries {
            let endpoint = self.assignment.endpoint(id);
            let lane = self.assignment.route(id).zip(self.ledger.lanes.get(&id));
            let paused_until = lane.map_or(0, |(route, lane)| throttle::paused_until(route, lane));
            let delivery = self.tables.delivery(seq, id)?.or_else(|| Some(Delivery::new(seq, endpoint?, None)));
            deliveries.extend(delivery.map(|delivery| delivery.view(endpoint, paused_until)));
        }
        let headers = self.tables.headers(seq)?.unwrap_or_default();
        let method = headers.get(METHOD_HEADER).map_or("POST", String::as_str).into();
        let query = headers.get(QUERY_HEADER).cloned();
        Ok(EventDetail { event: found.event.view(), method, query, headers, deliveries })
    }

    /// Each message's first and last events. Of a message with more, also the latest of each kind of mishap.
    pub(super) fn timelines(&self, message_ids: &[String]) -> Result<Vec<TimelineEvent>> {
        let mut events = Vec::new();
        for id in message_ids {
            let most = if events.len() < MOST_IN_TIMELINES { MAX_TIMELINE_EVENTS } else { FEW };
            let index = Index::EmailTerm(message_term(id));
            let mut found = self.search(&index, Span::oldest_between(0, MAX_SEQ, most))?;
            if let Some(last) = found.get(most - 1) {
                found.extend(self.search(&index, Span::newest_between(last.seq, MAX_SEQ, most + 1))?);
            }
            let is_sample = found.len() > 2 * most;
            if is_sample {
                for term in mishap_terms(id) {
                    found.extend(self.search(&Index::EmailTerm(term), Span::newest_between(0, MAX_SEQ, 1))?);
                }
            }
            let distinct: BTreeMap<_, _> = found.into_iter().map(|found| (found.seq, found.event)).collect();
            events.extend(distinct.into_values().map(|event| TimelineEvent { event, is_sample }));
        }
        Ok(events)
    }

    fn is_listed(&self, filter: &Filter, found: &Found) -> bool {
        let status = match &filter.endpoint {
            Some(name) => self.assignment.endpoint_named(name).and_then(|endpoint| found.status_at(endpoint)),
            None => Some(found.event.status),
        };
        filter.includes(&found.event.labels)
            && status.is_some_and(|status| filter.status.is_none_or(|wanted| wanted == status))
    }

    fn best_index(&self, Query { filter, emails_only, .. }: Query) -> Index {
        if let Some(id) = &filter.sender_id {
            return Index::SenderId(id.clone());
        }
        if let Some(subject) = &filter.subject {
            return Index::Subject(subject.clone());
        }
        if let Some(term) = filter.terms().next() {
            return Index::EmailTerm(term);
        }
        match filter.status {
            Some(status @ (Status::Pending | Status::Parked)) => {
                let endpoints =
                    self.assignment.endpoints().filter(|endpoint| Status::of(None, Some(endpoint)) == status);
                let cursors = endpoints.filter_map(|endpoint| Some(self.ledger.lanes.get(&endpoint.id)?.cursor));
                Index::OpenOrAfter(cursors.min().unwrap_or(self.head))
            }
            Some(Status::Failed) => Index::Failed,
            _ if emails_only => Index::Emails,
            _ => Index::All,
        }
    }

    fn search(&self, index: &Index, span: Span) -> Result<Vec<Found>> {
        Ok(self.tables.search(index, span)?.into_iter().map(|row| self.found(row)).collect())
    }

    fn found(&self, row: EventRow) -> Found {
        let EventRow { seq, dedup_key, labels, occurred_at, content_type, size, targets, endings } = row;
        let status_at = |id| (id, Status::of(endings.get(&id).copied(), self.assignment.endpoint(id)));
        let deliveries: Vec<_> = targets.into_iter().map(status_at).collect();
        let event = StoredEvent {
            id: self.event_id(seq),
            source: self.assignment.source.clone(),
            dedup_key,
            labels,
            received_at: received_at(seq),
            occurred_at,
            content_type,
            size,
            status: Status::of_event(deliveries.iter().map(|(_, status)| *status)),
        };
        Found { seq, event, deliveries }
    }
}
