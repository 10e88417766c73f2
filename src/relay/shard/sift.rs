//! Runs endpoints' filters: on an event's arrival, and when a replay would take it to an endpoint that never had it.

use std::cell::{Cell, LazyCell};
use std::collections::BTreeMap;

use super::Engine;
use super::tables::{StoredBody, Tables};
use crate::Body;
use crate::relay::carried::ShownHeaders;
use crate::relay::endpoint::Endpoint;
use crate::relay::event::{Deposit, Filtering, NewEvent};
use crate::relay::jq::{Input, MAX_INPUT_BYTES, MOST_STEPS, ParsedBody};
use crate::relay::{EndpointId, Result, Seq};

/// Each filter has one allowance for a whole batch, or 10,000 small items could each hold the shard for a while.
const STEPS_PER_ITEM: usize = 1000;

/// For one call or turn of a bulk action: about 15 ms.
const STEPS_PER_SHARE: usize = 1_000_000;

/// For reading and parsing a stored event.
const STEPS_PER_ROW: usize = 4000;
const STEPS_PER_BYTE: usize = 2;

/// Where an arriving event is to go.
pub struct Sifted {
    pub targets: Vec<EndpointId>,
    /// The deposit's with a note, if a filter has left the event out or has failed on it.
    pub shown_headers: Option<ShownHeaders>,
}

/// What filters have taken of a bulk action's share.
#[derive(Default)]
pub struct FilterWork(Cell<usize>);

impl FilterWork {
    pub fn begin_share(&self) {
        self.0.set(0);
    }

    pub fn is_share_done(&self) -> bool {
        self.0.get() >= STEPS_PER_SHARE
    }
}

impl<T: Tables> Engine<T> {
    /// For each of the deposit's events.
    pub(super) fn sift(&self, deposit: &Deposit, bodies: &T::Arrived, mut offset: usize) -> Vec<Sifted> {
        let mut allowances = BTreeMap::new();
        let sift = |event: &NewEvent| {
            let (event_type, start) = (event.labels.event_type.as_deref(), offset);
            offset += event.size;
            if let Some(publication) = &deposit.publication {
                return Sifted {
                    targets: self.recipients(publication, event_type.unwrap_or_default()),
                    shown_headers: None,
                };
            }
            // One byte too many is enough for it to be refused as too large.
            let body = LazyCell::new(|| T::copy_of(bodies, start, event.size.min(MAX_INPUT_BYTES + 1)));
            let input = LazyCell::new(|| Input {
                source: &self.assignment.source,
                event_type,
                content_type: deposit.content_type.as_deref(),
                headers: &deposit.headers,
                shown_headers: deposit.shown_headers.as_ref(),
                body: &*body,
                parsed: ParsedBody::default(),
            });
            let (mut targets, mut filtering) = (Vec::new(), Filtering::default());
            for Endpoint { id, name, settings, .. } in self.assignment.wanting(event_type) {
                let verdict = settings.filter.as_ref().map_or(Ok(true), |filter| {
                    let whole = MOST_STEPS + STEPS_PER_ITEM * deposit.events.len();
                    filter.selects(&input, allowances.entry(*id).or_insert(whole))
                });
                match verdict {
                    Ok(true) => targets.push(*id),
                    Ok(false) => filtering.filtered_out.push(name.clone()),
                    Err(reason) => {
                        targets.push(*id);
                        filtering.filter_errors.insert(name.clone(), reason);
                    }
                }
            }
            let noted = || deposit.shown_headers.clone().unwrap_or_default().with_note(&filtering);
            Sifted { targets, shown_headers: (filtering != Filtering::default()).then(noted) }
        };
        deposit.events.iter().map(sift).collect()
    }

    pub(super) fn passes_filter(&self, endpoint: &Endpoint, seq: Seq) -> Result<bool> {
        let Some(filter) = &endpoint.settings.filter else { return Ok(true) };
        let (parcel, body) = self.whole_parcel(seq)?;
        let mut allowance = MOST_STEPS;
        let verdict = filter.selects(&parcel.input(&body), &mut allowance);
        body.check_reads()?;
        let steps = MOST_STEPS - allowance + STEPS_PER_ROW + STEPS_PER_BYTE * body.size();
        self.filter_work.0.set(self.filter_work.0.get().saturating_add(steps));
        Ok(verdict != Ok(false))
    }
}
