//! `include=body`: events with their bodies, a line of JSON each. Only one page and a few bodies are held at a time.

use std::collections::{BTreeMap, VecDeque};

use serde_json::json;

use super::calls::ExportBodies;
use super::cursor::{Cursor, EventId};
use super::event::{BodyText, EXPORTED_PART_BYTES, ExportedBody, StoredEvent};
use super::filter::Filter;
use super::listing::Shards;
use super::network::{Network, each};
use super::placement::ShardName;
use super::summary::Directory;
use super::{Problem, Result, Seq, ShardNumber};

/// For one call to a shard, and for the calls that are made at once.
const EVENTS_PER_CALL: usize = 500;
const BYTES_PER_CALL: usize = 512 * 1024;
const BYTES_AT_ONCE: usize = 4 * BYTES_PER_CALL;

/// A request may make 1,000 calls. The rest are for finishing a body of the largest size.
const MOST_CALLS: usize = 900;

pub struct Export<N> {
    network: N,
    directory: Directory,
    filter: Filter,
    /// Where the next page starts, if there is one.
    cursor: Option<Cursor>,
    /// What a later request would take as `since`.
    resume_at: String,
    events_left: usize,
    calls_left: usize,
    listed: VecDeque<StoredEvent>,
    /// A large body whose line is open, and where it goes on.
    unfinished: Option<(EventId, usize)>,
}

impl<N: Network> Export<N> {
    pub fn new(network: N, directory: Directory, filter: Filter, cursor: Cursor, limit: usize) -> Self {
        let (resume_at, cursor, listed) = (cursor.to_string(), Some(cursor), VecDeque::new());
        let (events_left, calls_left) = (limit, MOST_CALLS);
        Self { network, directory, filter, cursor, resume_at, events_left, calls_left, listed, unfinished: None }
    }

    /// `None` at the end. If the calls run out first, the last line is `{ "more": true, "next" }`.
    pub async fn next_part(&mut self) -> Result<Option<String>> {
        if let Some((id, start)) = self.unfinished.take() {
            return self.go_on_with(id, start).await.map(Some);
        }
        loop {
            if self.events_left == 0 || self.listed.is_empty() && self.cursor.is_none() {
                return Ok(None);
            }
            if self.calls_left < self.directory.shards_for(&self.filter).len() {
                self.events_left = 0;
                return Ok(Some(format!("{}\n", json!({ "more": true, "next": self.resume_at }))));
            }
            if !self.listed.is_empty() {
                return self.next_lines().await.map(Some);
            }
            self.list().await?;
        }
    }

    async fn list(&mut self) -> Result<()> {
        let Some(cursor) = self.cursor.take() else { return Ok(()) };
        self.resume_at = cursor.to_string();
        let shards = Shards::of(&self.network, &self.directory, &self.filter);
        let page = shards.page_of_shares(&self.filter, false, cursor, EVENTS_PER_CALL, self.events_left).await?.page;
        self.calls_left -= shards.names.len();
        if page.items.is_empty() {
            self.resume_at = page.next.to_string();
        }
        (self.listed, self.cursor) = (page.items.into(), page.more.then_some(page.next));
        Ok(())
    }

    async fn next_lines(&mut self) -> Result<String> {
        let (mut count, mut bytes) = (0, 0);
        let most = BYTES_AT_ONCE.min(BYTES_PER_CALL * self.directory.shards_for(&self.filter).len());
        for event in &self.listed {
            (count, bytes) = (count + 1, bytes + event.size);
            // A body that takes several parts leaves its line open, so it must be the last.
            if bytes >= most || event.size > EXPORTED_PART_BYTES {
                break;
            }
        }
        let events = Vec::from_iter(self.listed.drain(..count));
        let ids = Vec::from_iter(events.iter().filter(|event| !event.erased).filter_map(|one| EventId::parse(&one.id)));
        let (mut bodies, mut lines) = (self.bodies(ids.into_iter().map(|id| (id, 0))).await?, String::new());
        for event in events {
            self.resume_at.clone_from(&event.id);
            let (id, is_erased) = (EventId::parse(&event.id), event.erased);
            let mut line = json!(event.view());
            match id.and_then(|id| Some((id, bodies.remove(&id)?))) {
                Some((id, ExportedBody { headers, text, goes_on_at })) => {
                    line["headers"] = json!(headers);
                    self.unfinished = goes_on_at.map(|start| (id, start));
                    lines += &with_body(line.to_string(), &text, goes_on_at.is_none());
                }
                None if is_erased => lines += &format!("{line}\n"),
                // It has expired or been erased since it was listed.
                None => continue,
            }
            self.events_left -= 1;
        }
        Ok(lines)
    }

    async fn go_on_with(&mut self, id: EventId, start: usize) -> Result<String> {
        let part = self.bodies([(id, start)].into_iter()).await?.remove(&id);
        let Some(ExportedBody { text: BodyText::Base64(text), goes_on_at, .. }) = part else {
            return Err(Problem::unavailable("An event was removed while it was being exported."));
        };
        self.unfinished = goes_on_at.map(|start| (id, start));
        Ok(if goes_on_at.is_some() { text } else { text + "\"}\n" })
    }

    async fn bodies(
        &mut self,
        parts: impl Iterator<Item = (EventId, usize)>,
    ) -> Result<BTreeMap<EventId, ExportedBody>> {
        let mut by_shard = BTreeMap::<ShardNumber, Vec<(Seq, usize)>>::new();
        for (id, start) in parts {
            by_shard.entry(id.shard).or_default().push((id.seq, start));
        }
        self.calls_left = self.calls_left.saturating_sub(by_shard.len());
        let calls = by_shard.iter().map(async |(number, parts)| {
            Ok::<_, Problem>(self.network.call(self.shard(*number)?, &ExportBodies(parts.clone())).await?)
        });
        let mut bodies = BTreeMap::new();
        for ((shard, parts), answer) in by_shard.iter().zip(each(calls).await) {
            let found = parts.iter().zip(answer?);
            bodies.extend(found.filter_map(|((seq, _), body)| Some((EventId { seq: *seq, shard: *shard }, body?))));
        }
        Ok(bodies)
    }

    fn shard(&self, number: ShardNumber) -> Result<&ShardName> {
        self.directory.shards.get(usize::from(number)).ok_or_else(|| Problem::not_found("shard"))
    }
}

/// The body goes last, so that the line can be left open for its further parts.
fn with_body(mut object: String, text: &BodyText, is_whole: bool) -> String {
    object.pop();
    match text {
        BodyText::Utf8(text) => format!("{object},\"body\":{}}}\n", json!(text)),
        BodyText::Base64(text) => format!("{object},\"bodyBase64\":\"{text}{}", if is_whole { "\"}\n" } else { "" }),
    }
}
