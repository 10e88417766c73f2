//! The placement protocol: hands a request's events to their shards. `relay::placement` says where those are.
//!
//! It takes one call while a source has one layout and no batch spans shards. The Worker does not ask beforehand which
//! layouts are live. It says which it allowed for, and a shard that knows of more sends the deposit back with them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Arrival;
use crate::Event;
use crate::relay::calls::LookUp;
use crate::relay::carried::Carried;
use crate::relay::event::{Deposit, Labels, NewEvent};
use crate::relay::network::{Network, each};
use crate::relay::placement::{self, Home, Homes, ShardName};
use crate::relay::text::{is_time, label};
use crate::relay::{Problem, Result};

/// A deposit comes back once for each layout that appears meanwhile.
const MOST_ROUNDS: usize = 3;

/// Each source's live layouts, as a shard last gave them, where they differ from the configured one.
#[derive(Default)]
pub struct KnownLayouts(RefCell<BTreeMap<String, BTreeSet<u16>>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stored {
    pub accepted: usize,
    pub duplicates: usize,
}

/// Succeeds only once every event is durable.
pub async fn store(
    arrival: Arrival<'_>,
    mut carried: Carried,
    known: &KnownLayouts,
    network: &impl Network,
) -> Result<Stored> {
    let mut events = arrival.verified.events();
    for event in &mut events {
        event.subject = event.subject.take().map(label);
    }
    carried = carried.with_batch_frame(arrival.verified);
    if events.iter().any(|event| event.batch_item) {
        carried = carried.into_items();
    }
    if let (Some(body), [event]) = (carried.body.take(), events.as_mut_slice()) {
        event.body = body.into();
    }

    let mut unstored: Vec<_> = (0..events.len()).collect();
    let mut accepted = 0;
    for _ in 0..MOST_ROUNDS {
        let mut layouts = known.0.borrow().get(arrival.source).cloned().unwrap_or_default();
        layouts.insert(arrival.settings.shards);
        let homes = homes(arrival, &events, &layouts);
        let parts = place(arrival, &events, &homes, std::mem::take(&mut unstored), network).await?;
        let stores = parts.iter().map(async |(home, part)| {
            let part: Vec<_> = part.iter().map(|index| &events[*index]).collect();
            let bodies: Vec<_> = part.iter().map(|event| &*event.body).collect();
            network.store(deposit(arrival, *home, &part, &layouts, &carried), &bodies).await
        });
        let receipts = each(stores).await;
        for (part, receipt) in parts.into_values().zip(receipts) {
            let receipt = receipt?;
            match receipt.accepted {
                Some(count) => accepted += count,
                None => unstored.extend(part),
            }
            if receipt.layouts != layouts {
                known.0.borrow_mut().insert(arrival.source.into(), receipt.layouts);
            }
        }
        if unstored.is_empty() {
            return Ok(Stored { accepted, duplicates: events.len() - accepted });
        }
        // Events about one subject may have been in different parts, and must be stored in their order.
        unstored.sort_unstable();
    }
    Err(Problem::unavailable("The source's shards do not yet agree on their number. Try again."))
}

fn shard(arrival: Arrival, home: Home) -> ShardName {
    ShardName { source: arrival.source.into(), index: home.index }
}

fn homes(arrival: Arrival, events: &[Event], layouts: &BTreeSet<u16>) -> Vec<Homes> {
    let is_sharded = layouts.last() > Some(&1);
    let former_subjects = if is_sharded { arrival.verified.former_subjects() } else { Vec::new() };
    let homes_of = |(index, event): (usize, &Event)| {
        let former_subject = former_subjects.get(index).map(|subject| subject.clone().map(label));
        let key_for = |subject| placement::routing_key(&event.dedup_key, subject, arrival.settings.routes_by_key());
        let former_key = former_subject.as_ref().map(|subject| key_for(subject.as_deref()));
        Homes::of(key_for(event.subject.as_deref()), former_key, arrival.settings.shards, layouts)
    };
    events.iter().enumerate().map(homes_of).collect()
}

/// Groups the events at these indexes by the shard that is to hold them, keeping their order.
async fn place(
    arrival: Arrival<'_>,
    events: &[Event<'_>],
    homes: &[Homes],
    indexes: Vec<usize>,
    network: &impl Network,
) -> Result<BTreeMap<Home, Vec<usize>>> {
    let mut questions: BTreeMap<Home, Vec<usize>> = BTreeMap::new();
    for index in &indexes {
        for home in &homes[*index].to_ask {
            questions.entry(*home).or_default().push(*index);
        }
    }
    let look_ups = questions.iter().map(async |(home, indexes)| {
        let asked = indexes.iter().map(|index| (events[*index].dedup_key.clone(), events[*index].subject.clone()));
        network.call(&shard(arrival, *home), &LookUp(asked.collect())).await
    });
    let mut answers = vec![Vec::new(); events.len()];
    for ((home, indexes), known) in questions.iter().zip(each(look_ups).await) {
        for (index, answer) in indexes.iter().zip(known?) {
            answers[*index].push((*home, answer));
        }
    }
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for index in indexes {
        parts.entry(placement::choose(homes[index].current, answers[index].drain(..))).or_default().push(index);
    }
    Ok(parts)
}

fn deposit(arrival: Arrival, home: Home, events: &[&Event], checked: &BTreeSet<u16>, carried: &Carried) -> Deposit {
    let new_event = |event: &&Event| NewEvent {
        key: event.dedup_key.clone(),
        labels: Labels {
            event_type: event.kind.clone().map(label),
            subject: event.subject.clone(),
            sender_id: event.id.clone().map(label),
            email: event.email.clone(),
            heading: arrival.verified.email_heading(event),
        },
        occurred_at: event.occurred_at_ms.filter(|time| is_time(*time)),
        size: event.body.len(),
    };
    Deposit {
        shard: shard(arrival, home),
        layout: home.layout,
        checked: checked.clone(),
        claim: None,
        content_type: carried.content_type.clone(),
        headers: carried.headers.clone(),
        shown_headers: Some(carried.shown_headers.clone()),
        events: events.iter().map(new_event).collect(),
        publication: None,
    }
}
