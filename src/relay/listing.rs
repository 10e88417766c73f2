//! Asks several shards the same thing, and merges their events into one page.

use serde_json::json;

use super::address::cleaned;
use super::calls::{ListEvents, ShardCall};
use super::cursor::{Cursor, Order, Page};
use super::event::StoredEvent;
use super::filter::Filter;
use super::network::{Network, each};
use super::placement::ShardName;
use super::summary::Directory;
use super::text::short_hash;
use super::{Result, ShardNumber};
use crate::email::senders::sendgrid_message_id;

/// All the shards' slices are in memory at once. With many shards, pages are shorter.
const MOST_FETCHED: usize = 8000;

/// For one page of a search in bodies, in which each call examines only a few hundred events: about a second.
const CALLS_PER_SEARCH: usize = 60;

/// The shards that may hold what a filter asks for.
pub struct Shards<'a, N> {
    network: &'a N,
    pub names: Vec<(ShardNumber, &'a ShardName)>,
}

pub struct EventPage {
    pub page: Page<StoredEvent>,
    pub examined: usize,
    pub changes: String,
}

impl<'a, N: Network> Shards<'a, N> {
    pub fn of(network: &'a N, directory: &'a Directory, filter: &Filter) -> Self {
        Self { network, names: directory.shards_for(filter) }
    }

    /// Fails if any shard does, since a partial answer would pass for a whole one.
    pub async fn ask_each<C: ShardCall>(&self, call_for: impl Fn(ShardNumber) -> C) -> Result<Vec<C::Answer>> {
        let calls =
            self.names.iter().map(async |(number, shard)| Ok(self.network.call(shard, &call_for(*number)).await?));
        each(calls).await.into_iter().collect()
    }

    pub async fn page(&self, filter: &Filter, emails_only: bool, cursor: Cursor, limit: usize) -> Result<EventPage> {
        self.page_of_shares(filter, emails_only, cursor, limit, limit).await
    }

    /// With up to `share` events from each shard.
    pub async fn page_of_shares(
        &self,
        filter: &Filter,
        emails_only: bool,
        cursor: Cursor,
        share: usize,
        limit: usize,
    ) -> Result<EventPage> {
        let share = share.min(limit).min(MOST_FETCHED / self.names.len().max(1));
        let list = |number| {
            let (order, position) = (cursor.order(), cursor.position(number));
            ListEvents { filter: filter.clone(), emails_only, order, position, limit: share }
        };
        let listings = self.ask_each(list).await?;
        let examined = listings.iter().map(|listing| listing.examined).sum();
        let changes = short_hash(&json!(Vec::from_iter(listings.iter().map(|listing| listing.changes))).to_string());
        let slices = self.names.iter().zip(listings).map(|((number, _), listing)| (*number, listing.slice));
        Ok(EventPage { page: cursor.page(slices.collect(), limit), examined, changes })
    }

    /// As `page`, but where bodies are searched it asks again, until the page is full or has taken its time.
    pub async fn search(&self, filter: &Filter, cursor: Cursor, limit: usize) -> Result<EventPage> {
        let rounds = if filter.contains.is_some() { CALLS_PER_SEARCH / self.names.len().max(1) } else { 1 };
        let mut whole = self.page(filter, false, cursor, limit).await?;
        for _ in 1..rounds {
            let left = limit - whole.page.items.len();
            if !whole.page.more || left == 0 {
                break;
            }
            let EventPage { page, examined, .. } = self.page(filter, false, whole.page.next.clone(), left).await?;
            if page.next.order() == Order::Asc {
                whole.page.latest = page.latest;
            }
            whole.page.items.extend(page.items);
            (whole.page.next, whole.page.more, whole.examined) = (page.next, page.more, whole.examined + examined);
        }
        Ok(whole)
    }

    /// With a pasted address or message id in its plain form, unless something is stored under the very text.
    pub async fn as_stored(&self, mut filter: Filter) -> Result<Filter> {
        if let Some(id) = filter.message_id.take() {
            filter.message_id = Some(self.stored_message_id(id).await?);
        }
        if let Some(typed) = &filter.recipient
            && let Some(plain) = cleaned(typed).ok().filter(|plain| plain != typed)
            && !self.has_email(Filter { recipient: Some(typed.clone()), ..Filter::default() }).await?
        {
            filter.recipient = Some(plain);
        }
        Ok(filter)
    }

    /// SendGrid's logs show a message's id with a suffix for each recipient, and that is what people copy.
    pub async fn stored_message_id(&self, id: String) -> Result<String> {
        let shortened = sendgrid_message_id(&id);
        let stands =
            shortened == id || self.has_email(Filter { message_id: Some(id.clone()), ..Filter::default() }).await?;
        Ok(if stands { id } else { shortened.into() })
    }

    async fn has_email(&self, filter: Filter) -> Result<bool> {
        Ok(!self.page(&filter, true, Cursor::start(Order::Desc), 1).await?.page.items.is_empty())
    }
}
