//! An event that was acknowledged is stored, once, until it is old and nothing is owed for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use hooksieve::relay::endpoint::Endpoint;
use hooksieve::relay::ingest::deposit::Stored;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{CleanupId, Millis, ProblemCode, Result, Seq};

use super::debt::Debt;
use super::{Judge, live_layouts};
use crate::simulation::sender::{EventNumber, News};

#[derive(Default)]
pub struct Events {
    pub all: Vec<Event>,
    by_body: HashMap<Rc<[u8]>, EventNumber>,
    /// Subjects whose order is no longer promised from one shard to another.
    pub unbound_subjects: BTreeSet<(&'static str, String)>,
}

pub struct Event {
    pub news: News,
    pub body: Rc<[u8]>,
    pub is_acknowledged: bool,
    pub was_erased: bool,
    copies: Vec<(ShardName, Seq)>,
    deleted_at: Millis,
    /// When each request that has it and awaits its answer was sent.
    requests: BTreeMap<u64, Millis>,
}

pub struct StoredCopy {
    pub event: EventNumber,
    pub used_at: Millis,
    /// The erasures that must erase it.
    pub doomed_by: BTreeSet<CleanupId>,
    pub is_erased: bool,
    stored_at: Millis,
    /// It was placed under settings or layouts that had changed meanwhile.
    has_raced: bool,
}

impl Judge {
    pub fn event_count(&self) -> usize {
        self.events.all.len()
    }

    pub fn source_and_bodies(&self, events: &[EventNumber]) -> (&'static str, Vec<Vec<u8>>) {
        let all = &self.events.all;
        (all[events[0]].news.source, events.iter().map(|event| all[*event].body.to_vec()).collect())
    }

    pub fn place_of(&self, event: EventNumber) -> Option<(ShardName, Seq)> {
        self.events.all[event].copies.first().cloned()
    }

    pub fn event_made(&mut self, news: News, body: Vec<u8>) {
        let (body, requests) = (Rc::<[u8]>::from(body), BTreeMap::new());
        self.events.by_body.insert(body.clone(), self.events.all.len());
        let (is_acknowledged, was_erased) = (false, false);
        self.events.all.push(Event {
            news,
            body,
            is_acknowledged,
            was_erased,
            copies: Vec::new(),
            deleted_at: 0,
            requests,
        });
    }

    pub fn request_sent(&mut self, events: &[EventNumber]) -> u64 {
        let request = self.clock.new_id();
        for event in events {
            self.events.all[*event].requests.insert(request, self.clock.now());
        }
        request
    }

    pub fn sender_answered(&mut self, request: u64, events: &[EventNumber], answer: &Result<Stored>) {
        trace!(self, "sender of {events:?} is told {answer:?}");
        for number in events {
            let event = &mut self.events.all[*number];
            let sent_at = event.requests.remove(&request).unwrap();
            event.is_acknowledged |= answer.is_ok();
            let was_stored = !event.copies.is_empty() || event.deleted_at >= sent_at;
            assert!(was_stored || answer.is_err(), "event {number} was acknowledged and is not stored");
        }
        match answer {
            Ok(stored) => {
                assert_eq!(stored.accepted + stored.duplicates, events.len());
                self.note(if stored.duplicates > 0 { "duplicate" } else { "acknowledged" });
            }
            Err(problem) if problem.code == ProblemCode::StorageFull => self.note("refused as full"),
            Err(problem) => {
                assert_eq!(problem.status, 503, "a sender would not try again after {problem:?}");
                self.note("refused as unavailable");
            }
        }
    }

    pub(super) fn event_stored(&mut self, shard: &ShardName, seq: Seq, layout: u16, body: &[u8]) {
        let Some(&number) = self.events.by_body.get(body) else { panic!("{shard} stored bytes that nobody sent") };
        trace!(self, "{shard} stores event {number} as {seq} under layout {layout}");
        let (now, event) = (self.clock.now(), &self.events.all[number]);
        let (news, sent_at) = (event.news.clone(), *event.requests.values().min().unwrap());
        let known_layouts = &self.shards[shard].assignment.layouts;
        assert!(shard.source == news.source && known_layouts.contains(&layout), "event {number} is misplaced");
        // A resend goes to the shard that holds its key, where the first copy may expire just before it arrives.
        let has_raced = sent_at <= self.deployed_at.max(event.deleted_at)
            || *known_layouts != live_layouts(&self.registry, news.source);

        // Exempt: one of the two was placed while the layouts changed, or both were on their way at once.
        let is_race = |other: &StoredCopy| has_raced || other.has_raced || other.stored_at >= sent_at;
        for (other_shard, other_seq) in &event.copies {
            let other = &self.shards[other_shard].events[other_seq];
            assert!(other_shard != shard && is_race(other), "event {number} is in {other_shard} and again in {shard}");
        }
        if let Some(subject) = news.subject.clone() {
            let key = (news.source, subject);
            for other in self.owed_in_order_elsewhere(shard, &key.1).map(is_race).collect::<Vec<_>>() {
                let is_unbound = other || self.events.unbound_subjects.contains(&key);
                assert!(is_unbound, "event {number} in {shard} can overtake one about its subject in another shard");
                self.events.unbound_subjects.insert(key.clone());
            }
        }
        if !self.events.all[number].copies.is_empty() {
            self.note("stored twice in a race");
        }
        self.events.all[number].copies.push((shard.clone(), seq));

        let account = self.account(shard);
        assert!(seq > account.newest_seq, "{shard} gave out {seq} after {}", account.newest_seq);
        account.newest_seq = seq;
        account.counts.accepted += 1;
        let (doomed_by, is_erased) = (BTreeSet::new(), false);
        account
            .events
            .insert(seq, StoredCopy { event: number, used_at: now, doomed_by, is_erased, stored_at: now, has_raced });
        for endpoint in account.assignment.endpoints().filter(|endpoint| wants(endpoint, &news)) {
            let debt = Debt { asked: 1, subject: news.subject.clone(), ..Debt::default() };
            account.lanes.get_mut(&endpoint.id).unwrap().debts.insert(seq, debt);
        }
    }

    pub(super) fn event_deleted(&mut self, shard: &ShardName, seq: Seq) {
        let (now, retention) = (self.clock.now(), self.settings.retention);
        let account = self.account(shard);
        let StoredCopy { event, used_at, .. } = account.events.remove(&seq).unwrap();
        assert!(now - used_at >= retention, "event {event} expired {} ms after its last use", now - used_at);
        for (id, lane) in &mut account.lanes {
            let debt = lane.debts.remove(&seq);
            lane.flying.remove(&seq);
            assert!(!debt.as_ref().is_some_and(Debt::is_open), "event {event} is lost to endpoint {id}: {debt:?}");
            lane.latest_taken.retain(|_, (_, set_by)| *set_by != seq);
        }
        self.events.all[event].copies.retain(|(name, at)| (name, *at) != (shard, seq));
        self.events.all[event].deleted_at = now;
        self.note("expired");
    }

    fn owed_in_order_elsewhere(&self, shard: &ShardName, subject: &str) -> impl Iterator<Item = &StoredCopy> {
        let siblings = self.shards.iter().filter(move |(name, _)| name.source == shard.source && *name != shard);
        siblings.flat_map(move |(_, account)| {
            let debts = account.lanes.values().filter(|lane| !lane.has_been_unordered).flat_map(|lane| &lane.debts);
            let owed = debts.filter(move |(_, debt)| debt.is_open() && debt.subject.as_deref() == Some(subject));
            owed.map(|(seq, _)| &account.events[seq])
        })
    }
}

pub fn wants(endpoint: &Endpoint, news: &News) -> bool {
    let has = |names: &[String], name: &str| names.iter().any(|listed| listed == "*" || listed == name);
    has(&endpoint.settings.sources, news.source) && has(&endpoint.settings.types, news.event_type)
}
