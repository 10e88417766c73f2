//! Reads the events of email messages: all of a message's, or those about one of its recipients.

use std::collections::BTreeMap;

use super::Engine;
use super::search::Found;
use super::tables::{Index, Span, Tables};
use crate::relay::Result;
use crate::relay::cursor::{MAX_SEQ, Order};
use crate::relay::filter::{message_term, mishap_terms, recipient_term};
use crate::relay::message::{Addressed, MAX_TIMELINE_EVENTS, TimelineEvent};

/// Once one call has read this many events, it reads only a few of each further timeline.
const MOST_IN_TIMELINES: usize = 4000;
const FEW: usize = 10;

impl<T: Tables> Engine<T> {
    pub(super) fn message_timelines(&self, message_ids: &[String]) -> Result<Vec<TimelineEvent>> {
        let mut events = Vec::new();
        for id in message_ids {
            let read = |term: &str, span| self.search(&Index::EmailTerm(term.into()), span);
            events.extend(timeline(id, events.len(), read)?);
        }
        Ok(events)
    }

    /// One list for each, in their order.
    pub(super) fn recipient_timelines(&self, emails: &[Addressed]) -> Result<Vec<Vec<TimelineEvent>>> {
        let (mut timelines, mut read_so_far) = (Vec::new(), 0);
        for Addressed { message_id, recipient } in emails {
            let own_term = recipient_term(recipient);
            let events = timeline(message_id, read_so_far, |term, span| self.with_both([term, &own_term], span))?;
            read_so_far += events.len();
            timelines.push(events.into_iter().map(|event| event.narrowed_to(recipient)).collect());
        }
        Ok(timelines)
    }

    /// A message may have thousands of recipients, and an address thousands of messages. So each term's index in turn
    /// leaps to where the other has got, and the work is no more than the rarer term needs.
    fn with_both(&self, terms: [&str; 2], mut span: Span) -> Result<Vec<Found>> {
        let (mut found, mut proposed) = (Vec::new(), None);
        for term in terms.into_iter().cycle() {
            let Some(seq) = self.tables.first_with_term(term, span)? else { break };
            let has_both = proposed.replace(seq) == Some(seq);
            if has_both {
                found.push(self.find(seq)?);
            }
            match span.order {
                _ if found.len() == span.limit => break,
                Order::Asc => span.after = if has_both { seq } else { seq - 1 },
                Order::Desc => span.before = if has_both { seq } else { seq + 1 },
            }
        }
        Ok(found)
    }
}

/// The first and last of the events that `read` gives for a term. If there are more, also the latest of each mishap.
fn timeline(
    message_id: &str,
    read_so_far: usize,
    read: impl Fn(&str, Span) -> Result<Vec<Found>>,
) -> Result<Vec<TimelineEvent>> {
    let most = if read_so_far < MOST_IN_TIMELINES { MAX_TIMELINE_EVENTS } else { FEW };
    let term = message_term(message_id);
    let mut found = read(&term, Span::oldest_between(0, MAX_SEQ, most))?;
    if let Some(last) = found.get(most - 1) {
        found.extend(read(&term, Span::newest_between(last.seq, MAX_SEQ, most + 1))?);
    }
    let is_sample = found.len() > 2 * most;
    if is_sample {
        for term in mishap_terms(message_id) {
            found.extend(read(&term, Span::newest_between(0, MAX_SEQ, 1))?);
        }
    }
    let distinct: BTreeMap<_, _> = found.into_iter().map(|found| (found.seq, found.event)).collect();
    Ok(distinct.into_values().map(|event| TimelineEvent::new(event, is_sample)).collect())
}
