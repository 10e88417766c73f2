//! Finds the next few events that a bulk action is about, for the action itself or for its count.

use super::Engine;
use super::search::{FIRST_CHUNK_OF_TEXTS, Found, Query};
use super::tables::Tables;
use super::text_search::TextSearch;
use crate::relay::calls::{CountShare, CountedShare, ReplayPreview};
use crate::relay::cursor::{MAX_SEQ, Order};
use crate::relay::filter::Filter;
use crate::relay::{EndpointId, Result, Seq};

const EVENTS_PER_CALL: usize = 500;

/// The endpoints at which the action has something to do, or `None` if it is not about the event.
pub type Targets = Option<Vec<EndpointId>>;

pub struct Share {
    pub matches: Vec<(Found, Vec<EndpointId>)>,
    /// Where to go on from, if there is more. It stays where it was while one large body is being searched.
    pub stopped_at: Option<Seq>,
}

impl<T: Tables> Engine<T> {
    /// Examines up to `most` events after `position`, up to `until`. `select` applies all of the filter but `contains`.
    pub(super) fn next_share(
        &mut self,
        filter: &Filter,
        (mut position, until): (Seq, Seq),
        mut most: usize,
        select: impl Fn(&Self, &Found) -> Result<Targets>,
    ) -> Result<Share> {
        let (mut search, mut matches) = (TextSearch::of(filter), Vec::new());
        let mut size = if search.is_some() { FIRST_CHUNK_OF_TEXTS } else { most };
        self.filter_work.begin_share();
        while most > 0 {
            size = size.min(most);
            let chunk = self.candidates(Query { filter, emails_only: false, order: Order::Asc }, position, size)?;
            let is_last = chunk.get(size - 1).is_none_or(|last| last.seq >= until);
            for found in chunk.into_iter().take_while(|found| found.seq <= until) {
                if self.filter_work.is_share_done() {
                    return Ok(Share { matches, stopped_at: Some(position) });
                }
                position = found.seq;
                let Some(targets) = select(self, &found)? else { continue };
                match self.holds_text(found.seq, search.as_mut())? {
                    Some(true) => matches.push((found, targets)),
                    Some(false) => {}
                    None => return Ok(Share { matches, stopped_at: Some(position - 1) }),
                }
            }
            if is_last {
                return Ok(Share { matches, stopped_at: None });
            }
            (most, size) = (most - size, 2 * size);
        }
        Ok(Share { matches, stopped_at: Some(position) })
    }

    pub(super) fn count_share(&mut self, call: &CountShare) -> Result<CountedShare> {
        let CountShare { filter, cleanup, endpoints, position } = call;
        self.note_counted(filter);
        let span = (*position, MAX_SEQ);
        let share = match cleanup {
            Some(kind) => self.next_to_clean(*kind, filter, endpoints, filter.as_of, span, EVENTS_PER_CALL)?,
            None => self.next_to_replay(filter, span, EVENTS_PER_CALL)?,
        };
        let mut preview = ReplayPreview::default();
        self.add_to_preview(&mut preview, &share);
        Ok(CountedShare { preview, stopped_at: share.stopped_at })
    }

    pub(super) fn add_to_preview(&self, preview: &mut ReplayPreview, share: &Share) {
        preview.events += share.matches.len();
        preview.is_exact = share.stopped_at.is_none();
        for endpoint in share.matches.iter().flat_map(|(_, ids)| ids).filter_map(|id| self.assignment.endpoint(*id)) {
            *preview.by_endpoint.entry(endpoint.name.clone()).or_default() += 1;
        }
    }
}
