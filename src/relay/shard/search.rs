//! Reads events for the API. A search follows the best index that its filter allows, and examines a bounded number.

use std::collections::BTreeMap;

use super::Engine;
use super::fate::{Destination, Fate};
use super::tables::{EventRow, Index, Span, StoredHeaders, Tables};
use super::text_search::TextSearch;
use super::throttle;
use crate::relay::calls::{ListEvents, Listing};
use crate::relay::carried::{METHOD_HEADER, QUERY_HEADER};
use crate::relay::cursor::{Order, Slice};
use crate::relay::delivery::{DeliveryView, Status};
use crate::relay::event::{EventDetail, StoredEvent};
use crate::relay::filter::Filter;
use crate::relay::{Problem, Result, Seq, received_at};

pub const MOST_EXAMINED: usize = 2000;
pub const CHUNK: usize = 250;

/// A search of bodies may have done its share after a few events, so it reads few at first.
pub const FIRST_CHUNK_OF_TEXTS: usize = 8;

pub struct Found {
    pub seq: Seq,
    pub event: StoredEvent,
    pub fate: Fate,
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub filter: &'a Filter,
    pub emails_only: bool,
    pub order: Order,
}

impl<T: Tables> Engine<T> {
    pub(super) fn list(&mut self, call: &ListEvents) -> Result<Listing> {
        let ListEvents { ref filter, emails_only, order, mut position, limit } = *call;
        let (mut items, mut examined, mut search) = (Vec::new(), 0, TextSearch::of(filter));
        // One more than the limit shows whether a plain listing goes on.
        let mut size = if search.is_some() { FIRST_CHUNK_OF_TEXTS } else { limit + 1 };
        let stopped_at = 'search: loop {
            // Rows read are a daily quota on the free plan, and most polls find nothing new.
            if order == Order::Asc && position >= self.head {
                break None;
            }
            let chunk = self.candidates(Query { filter, emails_only, order }, position, size)?;
            let (is_last, examined_before) = (chunk.len() < size, examined);
            examined += chunk.len();
            for (index, found) in chunk.into_iter().enumerate() {
                let seq = found.seq;
                if is_listed(filter, &found) {
                    if items.len() == limit {
                        break 'search Some(position);
                    }
                    match self.holds_text(seq, search.as_mut())? {
                        Some(true) => items.push((seq, found.event)),
                        Some(false) => {}
                        None => {
                            examined = examined_before + index;
                            break 'search Some(if order == Order::Asc { seq - 1 } else { seq + 1 });
                        }
                    }
                }
                position = seq;
            }
            if is_last {
                break None;
            }
            if examined >= MOST_EXAMINED {
                break Some(position);
            }
            size = if search.is_some() { CHUNK.min(2 * size) } else { CHUNK };
        };
        let changes = (self.assignment.revision, self.ledger.change_count());
        Ok(Listing { slice: Slice { items, stopped_at, head: self.head }, examined, changes })
    }

    /// The next events beyond `position` in the filter's time range and index. They have yet to pass the filter.
    pub(super) fn candidates(&self, query: Query, position: Seq, limit: usize) -> Result<Vec<Found>> {
        let (after, before) = query.filter.bounds();
        let span = match query.order {
            Order::Asc => Span::oldest_between(after.max(position), before, limit),
            Order::Desc => Span::newest_between(after, before.min(position), limit),
        };
        self.search(&self.best_index(query), span)
    }

    /// The event, if it is stored and within the filter's time range.
    pub(super) fn candidate_at(&self, filter: &Filter, seq: Seq) -> Result<Option<Found>> {
        let (after, before) = filter.bounds();
        Ok(self.search(&Index::All, Span::oldest_between(after.max(seq - 1), before.min(seq + 1), 1))?.pop())
    }

    pub(super) fn find(&self, seq: Seq) -> Result<Found> {
        self.candidate_at(&Filter::default(), seq)?.ok_or_else(|| Problem::not_found("event"))
    }

    pub(super) fn detail(&self, seq: Seq) -> Result<EventDetail> {
        let Found { event, fate, .. } = self.find(seq)?;
        let mut deliveries: Vec<DeliveryView> = Vec::new();
        for destination in fate.0 {
            let view = self.delivery_view(seq, destination)?;
            let former = deliveries.iter().position(|former| former.endpoint == view.endpoint);
            let view = match former {
                Some(index) => view.succeeding(deliveries.remove(index)),
                None => view,
            };
            deliveries.push(view);
        }
        let StoredHeaders { forwarded: headers, shown } = self.tables.headers(seq)?.unwrap_or_default();
        let request_headers = shown.as_ref().map(|shown| {
            let forwarded = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            let own = forwarded.filter(|(name, _)| ![METHOD_HEADER, QUERY_HEADER].contains(name));
            let content_type = event.content_type.as_deref().map(|value| ("content-type", value));
            let all = own.chain(content_type).chain(shown.pairs());
            all.map(|(name, value)| (name.into(), value.into())).collect::<BTreeMap<_, _>>()
        });
        Ok(EventDetail {
            event: event.view(),
            method: headers.get(METHOD_HEADER).map_or("POST", String::as_str).into(),
            query: headers.get(QUERY_HEADER).cloned(),
            headers,
            request_headers,
            filtering: shown.as_ref().and_then(|shown| shown.note()).unwrap_or_default(),
            request_headers_truncated: shown.is_some_and(|shown| shown.is_cut()),
            deliveries,
        })
    }

    pub(super) fn search(&self, index: &Index, span: Span) -> Result<Vec<Found>> {
        self.tables.search(index, span)?.into_iter().map(|row| self.found(row)).collect()
    }

    fn delivery_view(
        &self,
        seq: Seq,
        Destination { id, name, status, is_deleted, .. }: Destination,
    ) -> Result<DeliveryView> {
        let lane = self.assignment.route(id).zip(self.ledger.lanes.get(&id));
        let paused_until = lane.map_or(0, |(route, lane)| throttle::paused_until(route, lane));
        Ok(match self.tables.delivery(seq, id)? {
            Some(delivery) => delivery.view(self.assignment.endpoint(id), paused_until),
            None => DeliveryView::untried(name, status, is_deleted),
        })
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
        if filter.is_recovery {
            return Index::UnfinishedOrAfter(self.head);
        }
        if filter.is_backlog || filter.status.is_some_and(Status::is_open) {
            let endpoints =
                self.assignment.endpoints().filter(|endpoint| filter.allows(Status::of(None, Some(endpoint))));
            let cursors = endpoints.filter_map(|endpoint| Some(self.ledger.lanes.get(&endpoint.id)?.cursor));
            return Index::OpenOrAfter(cursors.min().unwrap_or(self.head));
        }
        match filter.status {
            Some(Status::Failed) => Index::Failed,
            _ if emails_only || filter.subject_line.is_some() => Index::Emails,
            _ => Index::All,
        }
    }

    fn found(&self, row: EventRow) -> Result<Found> {
        let EventRow { seq, dedup_key, labels, occurred_at, content_type, size, routing, is_erased } = row;
        let fate = self.fate(seq, &routing)?;
        let event = StoredEvent {
            id: self.event_id(seq),
            source: self.assignment.source.clone(),
            dedup_key,
            labels,
            received_at: received_at(seq),
            occurred_at,
            content_type,
            size,
            status: fate.status(),
            status_by_endpoint: fate.by_name(),
            erased: is_erased,
        };
        Ok(Found { seq, event, fate })
    }
}

/// All of the filter but its times and `contains`.
pub fn is_listed(filter: &Filter, Found { event, fate, .. }: &Found) -> bool {
    let has_status = match &filter.endpoint {
        Some(name) => event.status_by_endpoint.get(name).is_some_and(|status| filter.allows(*status)),
        // An event that has failed at one endpoint may still be owed to another.
        None if filter.is_backlog => fate.is_open(),
        None => filter.allows(event.status),
    };
    has_status && filter.includes(&event.labels)
}
