//! Admits a message, unless it has come before. `sending::publication` says how that is known.

use std::borrow::Cow;

use crate::relay::cursor::MAX_SEQ;
use crate::relay::event::{Deposit, Publication, Published, Receipt};
use crate::relay::sending::publication::{key_of_event_id, key_of_request};
use crate::relay::shard::{Engine, Index, Span, Tables};
use crate::relay::{DAY, EndpointId, Millis, Problem, ProblemCode, Result, Seq, received_at};

impl<T: Tables> Engine<T> {
    pub(in crate::relay::shard) fn publish(
        &mut self,
        deposit: &Deposit,
        bodies: &T::Arrived,
        offset: usize,
        now: Millis,
    ) -> Result<Receipt> {
        let (Some(publication), [event]) = (&deposit.publication, deposit.events.as_slice()) else {
            return Err(Problem::unavailable("An application takes one message at a time."));
        };
        self.application_named(&publication.application)?;
        if let Some(seq) = self.first_copy(publication, event.labels.sender_id.as_deref(), now)? {
            // The first may have been stored and then refused, since its alarm could not be set.
            self.wake_for_work(now)?;
            return Ok(self.receipt_for(seq, true));
        }
        let (mut deposit, request_key) = (Cow::Borrowed(deposit), key_of_request(&publication.key_hash));
        if publication.chosen_key.is_some() && event.key == request_key {
            deposit.to_mut().events[0].key = on_day(&request_key, now);
        }
        if self.store(&deposit, bodies, offset, now)?.accepted == Some(1) {
            return Ok(self.receipt_for(self.head, false));
        }
        let seq = self.tables.seq_of(&deposit.events[0].key)?;
        Ok(self.receipt_for(seq.ok_or_else(|| Problem::unavailable("The message was not stored."))?, true))
    }

    /// Whether they are on or off.
    pub(in crate::relay::shard) fn recipients(&self, publication: &Publication, event_type: &str) -> Vec<EndpointId> {
        let channels = publication.channels.as_deref().unwrap_or_default();
        let recipients = self.assignment.endpoints().filter(|endpoint| match &publication.only_for {
            Some(name) => endpoint.name == *name,
            None => endpoint.profile.as_ref().is_some_and(|profile| profile.wants(event_type, channels)),
        });
        recipients.map(|endpoint| endpoint.id).collect()
    }

    pub(super) fn seq_of_event_id(&self, id: &str) -> Result<Option<Seq>> {
        let found = self.tables.search(&Index::SenderId(id.into()), Span::newest_between(0, MAX_SEQ, 1))?;
        Ok(found.first().map(|row| row.seq))
    }

    /// Where the insert alone would not find it.
    fn first_copy(&self, publication: &Publication, event_id: Option<&str>, now: Millis) -> Result<Option<Seq>> {
        let has_same_key = |seq| Ok::<_, Problem>(self.note_of(seq)?.key_hash.as_ref() == Some(&publication.key_hash));
        if let Some(key) = &publication.chosen_key {
            for time in [now, now - DAY] {
                if let Some(seq) = self.tables.seq_of(&on_day(&key_of_request(&publication.key_hash), time))? {
                    return Ok(Some(seq));
                }
            }
            // A key that was also its message's event id is stored only as that.
            if let Some(seq) = self.tables.seq_of(&key_of_event_id(key))?
                && now - received_at(seq) < DAY
                && has_same_key(seq)?
            {
                return Ok(Some(seq));
            }
        }
        match event_id.map(|id| self.seq_of_event_id(id)).transpose()?.flatten() {
            Some(seq) if !has_same_key(seq)? => {
                Err(Problem::new(ProblemCode::Conflict, "Another message has this eventId."))
            }
            seq => Ok(seq),
        }
    }

    fn receipt_for(&self, seq: Seq, is_repeat: bool) -> Receipt {
        let published = Some(Published { id: self.event_id(seq), seq, is_repeat });
        Receipt { accepted: Some(usize::from(!is_repeat)), layouts: self.assignment.layouts.clone(), published }
    }
}

/// A key that comes again weeks later is meant for a new message, which must not be taken for a copy.
fn on_day(key: &str, time: Millis) -> String {
    format!("{key}/{}", time / DAY)
}
