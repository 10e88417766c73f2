//! Pages of messages, and of what became of them for each recipient, latest first.
//!
//! Neither is stored, so a page walks the events that match. Each is listed at the newest of its events, and only there.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

use super::Result;
use super::calls::{GetRecipientTimelines, GetTimelines};
use super::cursor::{Cursor, Order};
use super::event::StoredEvent;
use super::filter::Filter;
use super::listing::Shards;
use super::message::{Addressed, Timeline, TimelineEvent};
use super::network::Network;
use super::text::address;
use crate::email::Kind;

/// One send can have thousands of events, which a page must get past to reach other messages.
const EVENTS_PER_STEP: usize = 500;
const MOST_EXAMINED: usize = 2000;

pub struct EmailQuery {
    pub filter: Filter,
    /// The recipient's.
    pub status: Option<Kind>,
    pub since: Option<String>,
    pub limit: usize,
}

#[derive(Serialize)]
pub struct EmailPage {
    data: Vec<Value>,
    next: String,
    more: bool,
}

struct Walk<Key> {
    /// Each key that was met, with the event that it was first met at.
    found: Vec<(Key, Rc<StoredEvent>)>,
    /// The id of the event that the first page began with. What has arrived since was on no page.
    top: String,
    next: Cursor,
    more: bool,
}

pub async fn message(shards: &Shards<'_, impl Network>, id: String) -> Result<Option<Value>> {
    let id = shards.stored_message_id(id).await?;
    Ok(message_timelines(shards, vec![id.clone()]).await?.get(&id).and_then(|timeline| timeline.message_view(&id)))
}

pub async fn messages(shards: &Shards<'_, impl Network>, query: &EmailQuery) -> Result<EmailPage> {
    let walk = query.walk(shards, |event| Vec::from_iter(message_id_of(event).cloned())).await?;
    let timelines = message_timelines(shards, walk.found.iter().map(|(id, _)| id.clone()).collect()).await?;
    let views = walk.found.iter().filter_map(|(id, event)| {
        let timeline = timelines.get(id)?;
        if query.has_listed(timeline, event, &walk.top) { None } else { timeline.message_view(id) }
    });
    Ok(walk.page(views.collect()))
}

/// An entry for each recipient of each message. An event that names no message is an entry by itself.
pub async fn by_recipient(shards: &Shards<'_, impl Network>, query: &EmailQuery) -> Result<EmailPage> {
    let wanted = query.filter.recipient.clone();
    let keys_of = |event: &StoredEvent| {
        let recipients = event.labels.addresses().map(|recipient| address(recipient));
        let recipients = recipients.filter(|recipient| wanted.as_ref().is_none_or(|wanted| wanted == recipient));
        let message_id = message_id_of(event).unwrap_or(&event.id);
        recipients.map(|recipient| Addressed { message_id: message_id.clone(), recipient }).collect()
    };
    let walk = query.walk(shards, keys_of).await?;
    let keys = Vec::from_iter(walk.found.iter().map(|(key, _)| key.clone()));
    let answers =
        if keys.is_empty() { Vec::new() } else { shards.ask_each(|_| GetRecipientTimelines(keys.clone())).await? };
    let mut parts = Vec::from_iter(answers.into_iter().map(Vec::into_iter));
    let views = walk.found.iter().filter_map(|(key, event)| {
        let mut events = Vec::from_iter(parts.iter_mut().filter_map(Iterator::next).flatten());
        if message_id_of(event).is_none() {
            events = vec![TimelineEvent::new(StoredEvent::clone(event), false).narrowed_to(&key.recipient)];
        }
        let timeline = Timeline::of(events);
        let is_wanted = query.status.is_none_or(|status| timeline.status_for(&key.recipient) == Some(status));
        if is_wanted && !query.has_listed(&timeline, event, &walk.top) {
            timeline.recipient_view(&key.recipient)
        } else {
            None
        }
    });
    Ok(walk.page(views.collect()))
}

impl EmailQuery {
    /// Goes on until there are `limit` keys. An event's keys stay together, so there may be more.
    async fn walk<Key: Ord + Clone>(
        &self,
        shards: &Shards<'_, impl Network>,
        keys_of: impl Fn(&StoredEvent) -> Vec<Key>,
    ) -> Result<Walk<Key>> {
        let since = self.since.as_deref().map(|since| since.split_once('~').unwrap_or((since, "")));
        let next = since.map_or(Ok(Cursor::start(Order::Desc)), |(cursor, _)| Cursor::parse(cursor, Order::Desc))?;
        let mut walk = Walk { found: Vec::new(), top: since.map_or("", |(_, top)| top).into(), next, more: true };
        let (mut met, mut examined, mut step) = (BTreeSet::new(), 0, self.limit);
        while walk.more && walk.found.len() < self.limit && examined < MOST_EXAMINED {
            let listing = shards.page(&self.filter, true, walk.next.clone(), step).await?;
            let mut events = listing.page.items.into_iter().map(Rc::new).peekable();
            (walk.next, walk.more) = (listing.page.next, listing.page.more);
            while let Some(event) = events.next() {
                if walk.top.is_empty() {
                    walk.top.clone_from(&event.id);
                }
                let keys = if self.matches(&event) { keys_of(&event) } else { Vec::new() };
                walk.found
                    .extend(keys.into_iter().filter(|key| met.insert(key.clone())).map(|key| (key, event.clone())));
                if walk.found.len() >= self.limit && events.peek().is_some() {
                    (walk.next, walk.more) = (Cursor::parse(&event.id, Order::Desc)?, true);
                    break;
                }
            }
            // An old shard does not say how many it examined.
            examined += listing.examined.max(step);
            step = (2 * step).min(EVENTS_PER_STEP);
        }
        Ok(walk)
    }

    /// Whoever has a status has an event of that kind, so other events need not be followed up.
    fn matches(&self, StoredEvent { labels, .. }: &StoredEvent) -> bool {
        self.filter.includes(labels)
            && self.status.is_none_or(|status| labels.email.as_ref().is_some_and(|email| email.kind == status))
    }

    /// Whether an earlier page met this timeline, at a newer event.
    fn has_listed(&self, timeline: &Timeline, met_at: &StoredEvent, top: &str) -> bool {
        timeline.events().any(|event| met_at.id < event.id && event.id.as_str() <= top && self.matches(event))
    }
}

impl<Key> Walk<Key> {
    fn page(&self, data: Vec<Value>) -> EmailPage {
        let next = if self.more { format!("{}~{}", self.next, self.top) } else { self.next.to_string() };
        EmailPage { data, next, more: self.more }
    }
}

async fn message_timelines(shards: &Shards<'_, impl Network>, ids: Vec<String>) -> Result<BTreeMap<String, Timeline>> {
    let mut by_message = BTreeMap::<String, Vec<_>>::new();
    for found in shards.ask_each(|_| GetTimelines(ids.clone())).await?.into_iter().flatten() {
        if let Some(id) = message_id_of(&found.event) {
            by_message.entry(id.clone()).or_default().push(found);
        }
    }
    Ok(by_message.into_iter().map(|(id, events)| (id, Timeline::of(events))).collect())
}

fn message_id_of(event: &StoredEvent) -> Option<&String> {
    event.labels.email.as_ref()?.message_id.as_ref()
}
