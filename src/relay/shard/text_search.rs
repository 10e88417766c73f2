//! Searches stored bodies for a filter's `contains`, so little at a time that senders are not kept waiting.

use std::collections::VecDeque;

use super::Engine;
use super::tables::{StoredBody, Tables};
use crate::relay::body_search::{BodyScan, Needle};
use crate::relay::filter::Filter;
use crate::relay::text::short_hash;
use crate::relay::{Result, Seq};

/// For one call or turn: about 15 ms.
const MOST_WORK: usize = 1024 * 1024;

/// Reading an event at all costs about as much as searching this much of it.
const WORK_FOR_A_ROW: usize = 2048;

/// If more searches than this are within large bodies at once, the oldest starts its body again.
const MOST_PAUSED: usize = 16;

/// One call's or turn's search.
pub struct TextSearch {
    needle: Needle,
    /// Tells it from other searches.
    mark: String,
    work_left: usize,
}

/// The bodies that were too large to finish, for the next call or turn to go on with.
#[derive(Default)]
pub struct PausedScans(VecDeque<(String, Seq, BodyScan)>);

impl TextSearch {
    pub fn of(filter: &Filter) -> Option<Self> {
        let text = filter.contains.as_ref()?;
        Some(Self { needle: Needle::anywhere(text), mark: short_hash(text), work_left: MOST_WORK })
    }

    /// For one event that is about to be sent, which reads all of it anyway.
    pub fn without_limit(self) -> Self {
        Self { work_left: usize::MAX, ..self }
    }
}

impl PausedScans {
    fn resume(&mut self, search: &TextSearch, seq: Seq) -> BodyScan {
        let place = self.0.iter().position(|(mark, paused, _)| *mark == search.mark && *paused == seq);
        place.and_then(|place| self.0.remove(place)).map(|(.., scan)| scan).unwrap_or_default()
    }

    fn pause(&mut self, search: &TextSearch, seq: Seq, scan: BodyScan) {
        self.0.push_front((search.mark.clone(), seq, scan));
        self.0.truncate(MOST_PAUSED);
    }
}

impl<T: Tables> Engine<T> {
    /// True if nothing is searched for. `None` if the search has done its share first: ask again in a later one.
    pub(super) fn holds_text(&mut self, seq: Seq, search: Option<&mut TextSearch>) -> Result<Option<bool>> {
        let Some(search) = search else { return Ok(Some(true)) };
        if search.work_left == 0 {
            return Ok(None);
        }
        let Some(parcel) = self.tables.parcel(seq)? else { return Ok(Some(false)) };
        let mut scan = self.paused_scans.resume(search, seq);
        while search.work_left > 0 {
            let slice = parcel.body.slice_from(scan.offset())?;
            let step = scan.search(&search.needle, &slice, crate::Body::size(&parcel.body));
            search.work_left = search.work_left.saturating_sub(step.work.max(WORK_FOR_A_ROW));
            if step.is_found.is_some() {
                return Ok(step.is_found);
            }
        }
        self.paused_scans.pause(search, seq, scan);
        Ok(None)
    }
}
