//! Fills a page from the log, examining a bounded number of deliveries.

use crate::relay::cursor::Order;
use crate::relay::sending::ask::Ask;
use crate::relay::sending::message::MessageFilter;
use crate::relay::sending::page::Page;
use crate::relay::shard::search::{CHUNK, Found, MOST_EXAMINED};
use crate::relay::shard::{Engine, Index, Span, Tables};
use crate::relay::{Result, Seq};

impl<T: Tables> Engine<T> {
    /// `visit` gets each message beyond `start` and between the bounds, and adds to the page or passes.
    pub(super) fn fill(
        &self,
        ask: &Ask,
        page: &mut Page,
        index: &Index,
        (after, before): (Seq, Seq),
        start: Option<Seq>,
        visit: impl Fn(&mut Page, &Found) -> Result<()>,
    ) -> Result<()> {
        // Each message is read with all its deliveries.
        let most_at_once = CHUNK.min(MOST_EXAMINED / self.assignment.routes.len().max(1));
        // One more than the limit shows whether a plain listing goes on.
        let mut span = Span { after, before, order: page.walk, limit: most_at_once.min(page.limit + 1) };
        let (mut position, mut examined) = (start, 0);
        while examined < MOST_EXAMINED {
            match (position, span.order) {
                (Some(seq), Order::Asc) => span.after = after.max(seq),
                (Some(seq), Order::Desc) => span.before = before.min(seq),
                (None, _) => {}
            }
            let chunk = self.search(index, span)?;
            let work: usize = chunk.iter().map(|found| found.fate.0.len().max(1)).sum();
            if ask.grant.is_some() {
                self.charge_for_examining(work);
            }
            for found in &chunk {
                visit(page, found)?;
                if !page.is_done {
                    return Ok(());
                }
            }
            let Some(last) = chunk.get(span.limit - 1) else { return Ok(()) };
            (position, examined, span.limit) = (Some(last.seq), examined + work, most_at_once);
        }
        page.is_done = false;
        Ok(())
    }

    pub(super) fn is_included(&self, filter: &MessageFilter, found: &Found) -> Result<bool> {
        filter.includes(found.event.labels.event_type.as_ref(), || self.note_of(found.seq))
    }
}
