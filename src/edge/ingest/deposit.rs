//! Hands a verified request's events to their shards: one call, while a source has one layout and no batch spans shards.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Arrival;
use crate::edge::message::{self, Batch, NewEvent, ShardCall};
use crate::edge::{Result, host};
use crate::relay::carried::Carried;
use crate::relay::filter::Labels;
use crate::relay::placement::{self, Acquaintance, Home, Homes};
use crate::relay::registry::ShardName;
use crate::relay::text::{is_time, label};
use crate::{Event, Verified};

thread_local! {
    /// Each source's live layouts, as a shard last gave them, where they are more than the configured one.
    static LAYOUTS: RefCell<BTreeMap<String, BTreeSet<u16>>> = const { RefCell::new(BTreeMap::new()) };
}

/// Returns how many events were new and how many were copies, once all are durable.
pub async fn store(arrival: &Arrival<'_>, verified: &Verified<'_>, mut carried: Carried) -> Result<(usize, usize)> {
    let mut events = verified.events();
    events.iter_mut().for_each(|event| event.subject = event.subject.take().map(label));
    if events.iter().any(|event| event.batch_item) {
        carried = carried.into_items();
    }
    if let (Some(body), [event]) = (carried.body.take(), events.as_mut_slice()) {
        event.body = body.into();
    }
    let mut left: Vec<_> = (0..events.len()).collect();
    let mut accepted = 0;

    // A shard that knows of more layouts sends its part back, once for each that appears.
    for _ in 0..3 {
        let mut layouts = LAYOUTS.with_borrow(|known| known.get(arrival.source).cloned().unwrap_or_default());
        layouts.insert(arrival.outline.shards);
        let homes = homes(arrival, verified, &events, &layouts);
        let parts = place(arrival, &events, &homes, std::mem::take(&mut left)).await?;
        let stores = parts.iter().map(async |(home, part)| {
            let part: Vec<_> = part.iter().map(|index| &events[*index]).collect();
            let bodies: Vec<_> = part.iter().map(|event| &*event.body).collect();
            let packed = message::pack(&ShardCall::Store(batch(arrival, *home, &part, &layouts, &carried)), &bodies)?;
            message::store(&arrival.incoming.env, &shard(arrival, *home), &packed).await
        });
        let receipts = message::each(stores).await;
        for (part, receipt) in parts.into_values().zip(receipts) {
            let receipt = receipt?;
            match receipt.accepted {
                Some(count) => accepted += count,
                None => left.extend(part),
            }
            if receipt.layouts != layouts {
                LAYOUTS.with_borrow_mut(|known| known.insert(arrival.source.into(), receipt.layouts));
            }
        }
        if left.is_empty() {
            return Ok((accepted, events.len() - accepted));
        }
    }
    Err(host::unavailable("A source's shards disagree on its layouts."))
}

pub fn shard(arrival: &Arrival, home: Home) -> ShardName {
    ShardName { source: arrival.source.into(), index: home.index }
}

fn homes(arrival: &Arrival, verified: &Verified, events: &[Event], layouts: &BTreeSet<u16>) -> Vec<Homes> {
    let is_sharded = layouts.last() > Some(&1);
    let mut former_subjects = if is_sharded { verified.former_subjects() } else { Vec::new() }.into_iter();
    let homes_of = |event: &Event| {
        let former_subject = former_subjects.next().map(|subject| subject.map(label));
        let key_for = |subject| placement::routing_key(&event.dedup_key, subject, arrival.outline.has_own_key);
        let former_key = former_subject.as_ref().map(|subject| key_for(subject.as_deref()));
        Homes::of(key_for(event.subject.as_deref()), former_key, arrival.outline.shards, layouts)
    };
    events.iter().map(homes_of).collect()
}

/// Groups the events at these indexes by the shard that is to hold them, keeping their order.
async fn place(
    arrival: &Arrival<'_>,
    events: &[Event<'_>],
    homes: &[Homes],
    indexes: Vec<usize>,
) -> Result<BTreeMap<Home, Vec<usize>>> {
    let mut askings: BTreeMap<Home, Vec<usize>> = BTreeMap::new();
    for index in &indexes {
        homes[*index].to_ask.iter().for_each(|home| askings.entry(*home).or_default().push(*index));
    }
    let probes = askings.iter().map(async |(home, indexes)| {
        let asked = indexes.iter().map(|index| (events[*index].dedup_key.clone(), events[*index].subject.clone()));
        let call = ShardCall::Probe(asked.collect());
        message::insist::<Vec<Acquaintance>>(&arrival.incoming.env, &shard(arrival, *home), &call).await
    });
    let mut answers = vec![Vec::new(); events.len()];
    for ((home, indexes), known) in askings.iter().zip(message::each(probes).await) {
        indexes.iter().zip(known?).for_each(|(index, known)| answers[*index].push((*home, known)));
    }
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for index in indexes {
        parts.entry(placement::choose(homes[index].current, answers[index].drain(..))).or_default().push(index);
    }
    Ok(parts)
}

fn batch(arrival: &Arrival, home: Home, events: &[&Event], checked: &BTreeSet<u16>, carried: &Carried) -> Batch {
    let new_event = |event: &&Event| NewEvent {
        key: event.dedup_key.clone(),
        labels: Labels {
            kind: event.kind.clone().map(label),
            subject: event.subject.clone(),
            sender_id: event.id.clone().map(label),
            email: event.email.clone(),
        },
        occurred_at: event.occurred_at_ms.filter(|time| is_time(*time)),
        size: event.body.len(),
    };
    Batch {
        shard: shard(arrival, home),
        layout: home.layout,
        checked: checked.clone(),
        nonce: None,
        content_type: carried.content_type.clone(),
        headers: carried.headers.clone(),
        events: events.iter().map(new_event).collect(),
    }
}
