//! An erasure's part in a quarantine.
//!
//! A request that was never verified has no labels and no status. So it matches a filter if it holds each of the
//! filter's texts, and never if the filter asks for a status or an endpoint.

use super::Quarantine;
use super::tables::QuarantineTables;
use crate::relay::body_search::{BodyScan, Needle};
use crate::relay::calls::{CountQuarantined, EraseQuarantined};
use crate::relay::filter::Filter;
use crate::relay::quarantined::{Period, RequestHead};
use crate::relay::registry::MAX_CLEANUPS;
use crate::relay::{Result, Seq};

const REQUESTS_PER_CALL: usize = 500;

/// For one call, and for one request: anyone can send gzip that inflates a thousandfold.
const MOST_WORK: usize = 2 * 1024 * 1024;
const MOST_WORK_FOR_ONE: usize = 4 * MOST_WORK;

impl<T: QuarantineTables> Quarantine<T> {
    pub(super) fn count_for_erasure(&self, call: &CountQuarantined) -> Result<(usize, Option<Seq>)> {
        self.next_matches(&call.filter, call.position).map(|(seqs, stopped_at)| (seqs.len(), stopped_at))
    }

    /// Does a share. Returns how many this erasure has removed in all, and whether it is done.
    pub(super) fn erase(&self, EraseQuarantined { id, filter }: &EraseQuarantined) -> Result<(u64, bool)> {
        let (position, erased) = self.tally.borrow().erasures.get(id).copied().unwrap_or_default();
        let Some(filter) = filter else { return Ok((erased, true)) };
        let (seqs, stopped_at) = self.next_matches(filter, position)?;
        let progress = (stopped_at.unwrap_or(self.tally.borrow().head), erased + seqs.len() as u64);
        if progress != (position, erased) {
            self.delete(&seqs, |tally| {
                if tally.erasures.insert(*id, progress).is_none() && tally.erasures.len() > 2 * MAX_CLEANUPS {
                    tally.erasures.pop_first();
                }
            })?;
        }
        Ok((progress.1, stopped_at.is_none()))
    }

    /// With where to go on from, if there may be more.
    fn next_matches(&self, filter: &Filter, position: Seq) -> Result<(Vec<Seq>, Option<Seq>)> {
        let Some(needles) = needles(filter) else { return Ok((Vec::new(), None)) };
        let (after, before) = filter.bounds();
        let entries = self.tables.request_entries(Period { after: after.max(position), before }, REQUESTS_PER_CALL)?;
        let (mut matches, mut work) = (Vec::new(), 0);
        for entry in &entries {
            let Some((head, body)) = self.tables.request(entry.seq)? else { continue };
            if needles.iter().all(|needle| is_in_head(needle, &head) || is_in_body(needle, &body, &mut work)) {
                matches.push(entry.seq);
            }
            work += entry.size as usize;
            if work >= MOST_WORK {
                return Ok((matches, Some(entry.seq)));
            }
        }
        Ok((matches, entries.get(REQUESTS_PER_CALL - 1).map(|last| last.seq)))
    }
}

/// `None` if no request can match.
fn needles(filter: &Filter) -> Option<Vec<Needle>> {
    let Filter { contains, subject_line, subject, sender_id, message_id, recipient, tag, event_type, .. } = filter;
    let excludes_types = event_type.as_ref().is_some_and(|pattern| pattern.starts_with('!'));
    if filter.status.is_some() || filter.is_backlog || filter.endpoint.is_some() || excludes_types {
        return None;
    }
    let parts = [contains, subject_line].into_iter().flatten().map(String::as_str);
    let parts = parts.chain(event_type.iter().flat_map(|pattern| pattern.split('*')));
    let wholes = [subject, sender_id, message_id, recipient].into_iter().flatten().map(String::as_str);
    let wholes = wholes.chain(tag.iter().flat_map(|tag| tag.split('=')));
    let is_text = |text: &&str| !text.is_empty();
    Some(parts.filter(is_text).map(Needle::anywhere).chain(wholes.filter(is_text).map(Needle::whole)).collect())
}

fn is_in_head(needle: &Needle, head: &RequestHead) -> bool {
    let query = head.url.split_once('?').map(|(_, query)| query);
    head.headers.iter().map(|(_, value)| value.as_str()).chain(query).any(|text| needle.is_in(text.as_bytes()))
}

fn is_in_body(needle: &Needle, body: &[u8], work: &mut usize) -> bool {
    let (mut scan, work_before) = (BodyScan::default(), *work);
    while *work - work_before < MOST_WORK_FOR_ONE {
        let step = scan.search(needle, &body[scan.offset()..], body.len());
        *work += step.work;
        if let Some(is_found) = step.is_found {
            return is_found;
        }
    }
    false
}
