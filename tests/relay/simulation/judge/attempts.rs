//! An attempt is made only when it is owed, due and in order, and what is recorded of it is what its origin said.

use std::collections::{BTreeMap, BTreeSet};

use hooksieve::relay::assignment::Replay;
use hooksieve::relay::cursor::EventId;
use hooksieve::relay::delivery::{Delivery, State};
use hooksieve::relay::endpoint::Endpoint;
use hooksieve::relay::parcel::Post;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::stats::Counts;
use hooksieve::relay::{EndpointId, Millis, SECOND, Seq};

use super::Judge;
use super::debt::{Debt, Ending, waits};
use crate::simulation::origin::{Reply, endpoint_of};
use crate::simulation::sender::EventNumber;

const FAILURES_TO_SLOW: usize = 20;
const WAIT_FOR_COURIER: Millis = 10 * SECOND;
pub const PROBE_INTERVAL: Millis = 200;

/// Goes with an attempt, so that the judge knows it again at its origin.
#[derive(Debug, Clone)]
pub struct Ticket {
    pub number: u64,
    pub event: EventNumber,
    pub attempt: u32,
    pub is_stale: bool,
    pub(super) shard: ShardName,
    pub(super) restarts: u64,
    pub(super) endpoint: EndpointId,
    pub(super) seq: Seq,
    /// Its subject, if the endpoint was ordered when it started.
    pub(super) line: Option<String>,
}

/// One endpoint in one shard.
#[derive(Default)]
pub struct LaneAccount {
    pub debts: BTreeMap<Seq, Debt>,
    pub flying: BTreeMap<Seq, Flying>,
    pub counts: Counts,
    pub has_been_unordered: bool,
    /// The subjects of attempts that were withdrawn in flight. The next in such a line may be a second late.
    pub withdrawn_lines: BTreeSet<String>,
    /// Events with an attempt that was lost. The shard takes it to be in flight until it gives up on the courier.
    pub lost: BTreeSet<Seq>,
    /// For each subject, the latest own time that was delivered in order, and the event that had it.
    pub latest_taken: BTreeMap<String, (Millis, Seq)>,
    /// A pause ends between these, since it may be counted from the answer or from when that was recorded.
    pub paused_until: Millis,
    pub resumes_by: Millis,
    pub is_gone: bool,
    pub probed_at: Millis,
    forced_ids: BTreeSet<String>,
    failures_in_a_row: usize,
}

/// An attempt that has started, and whose outcome the shard can yet record.
pub struct Flying {
    ticket: u64,
    was_asked: bool,
    webhook_id: String,
    /// Its delivery has been cancelled or taken back since it started.
    pub(super) is_withdrawn: bool,
    /// A shard waits no longer for a courier that has fallen silent.
    given_up_at: Millis,
    /// The endpoint has been switched on, or given another URL, since it started.
    is_overruled: bool,
    /// Its request is no longer open at the origin: it was answered, timed out, or dropped by its courier.
    pub(super) has_ended: bool,
    /// When it ended, and the reply unless it timed out.
    answer: Option<(Millis, Option<Reply>)>,
}

impl LaneAccount {
    pub fn follow(&mut self, old: Option<&Endpoint>, new: &Endpoint) {
        self.has_been_unordered |= !new.settings.ordered;
        let Some(old) = old else { return };
        if old.settings.retry != new.settings.retry {
            self.debts.values_mut().for_each(|debt| debt.reschedule(new));
        }
        if new.switch_ons > old.switch_ons {
            self.debts.values_mut().for_each(Debt::make_due);
        }
        if new.fresh_starts > old.fresh_starts {
            (self.paused_until, self.resumes_by, self.is_gone, self.failures_in_a_row) = (0, 0, false, 0);
            self.flying.values_mut().for_each(|flying| flying.is_overruled = true);
        }
    }

    pub fn is_behind_another(&self, seq: Seq, subject: &Option<String>) -> bool {
        subject.is_some() && self.debts.range(..seq).any(|(_, debt)| debt.is_open() && debt.subject == *subject)
    }

    fn heed(&mut self, reply: Option<Reply>, ended_at: Millis, now: Millis) {
        if let Some(pause) = reply.and_then(pause_of) {
            self.paused_until = self.paused_until.max(ended_at + pause);
            self.resumes_by = self.resumes_by.max(now + pause);
            return;
        }
        match reply.map(|reply| reply.status) {
            Some(200..300) => self.failures_in_a_row = 0,
            Some(410) => self.is_gone = true,
            Some(500..) | None => self.failures_in_a_row += 1,
            Some(_) => {}
        }
    }
}

impl Judge {
    pub fn attempt_started(&mut self, shard: &ShardName, post: &Post) -> Ticket {
        let (now, number) = (self.clock.now(), self.clock.new_id());
        let (webhook_id, original_id) = (post.headers["webhook-id"].clone(), post.headers.get("hooksieve-event-id"));
        let EventId { seq, shard: shard_number } = EventId::parse(original_id.unwrap_or(&webhook_id)).unwrap();
        let account = self.shards.get_mut(shard).unwrap();
        let (assignment, event) = (account.assignment.clone(), account.event_at(seq));
        assert_eq!((shard_number, &post.headers["hooksieve-source"]), (assignment.number, &shard.source));
        let Some(endpoint) = assignment.endpoint_named(endpoint_of(post)) else { panic!("the endpoint is deleted") };
        let (route, lane) = (assignment.route(endpoint.id).unwrap(), account.lanes.get_mut(&endpoint.id).unwrap());
        let ticket = Ticket {
            number,
            event,
            attempt: post.headers["hooksieve-attempt"].parse().unwrap(),
            is_stale: post.headers.contains_key("hooksieve-stale"),
            shard: shard.clone(),
            restarts: account.restarts,
            endpoint: endpoint.id,
            seq,
            line: self.events.all[event].news.subject.clone().filter(|_| endpoint.settings.ordered),
        };
        trace!(self, "starts {ticket:?}");

        lane.flying.retain(|_, flying| !flying.has_ended || now < flying.given_up_at);
        let Some(debt) = lane.debts.get(&seq).filter(|debt| debt.is_open()) else { panic!("not owed: {ticket:?}") };
        assert!(!lane.flying.contains_key(&seq), "in flight already: {ticket:?}");
        assert!(endpoint.settings.enabled && !lane.is_gone, "the endpoint is off: {ticket:?}");
        assert!(now >= debt.not_before, "{} ms too soon: {ticket:?}", debt.not_before - now);
        assert!(now >= lane.paused_until.max(route.paused_until), "the endpoint is paused: {ticket:?}");
        assert_eq!(ticket.attempt, debt.attempts + 1, "misnumbered: {ticket:?}");
        assert!(lane.flying.len() < endpoint.settings.concurrency.unwrap_or(20), "too many at once: {ticket:?}");

        assert!(debt.doomed_by.is_empty(), "it is being cancelled: {ticket:?}");
        assert!(account.events[&seq].doomed_by.is_empty(), "it is being erased: {ticket:?}");
        let is_stopped = |replay: &Replay| replay.is_stopped && debt.waiting_replays.contains(&replay.id);
        assert!(!assignment.replays.iter().any(is_stopped), "its replay is stopped: {ticket:?}");
        assert_eq!(original_id.is_some(), !debt.forced.is_empty(), "under the wrong id: {ticket:?}");
        let is_beside_another = lane.flying.keys().any(|other| lane.debts[other].subject == ticket.line);
        let is_in_order = ticket.line.is_none() || !is_beside_another && !lane.is_behind_another(seq, &ticket.line);
        assert!(is_in_order, "out of order: {ticket:?}");
        let latest = ticket.line.as_ref().and_then(|subject| lane.latest_taken.get(subject));
        let is_stale = latest.is_some_and(|(time, _)| self.events.all[event].news.occurred_at < *time);
        assert_eq!(ticket.is_stale, is_stale, "wrong stale mark: {ticket:?}");

        let is_probe = lane.failures_in_a_row >= FAILURES_TO_SLOW;
        if is_probe {
            assert!(now - lane.probed_at >= PROBE_INTERVAL, "a failing server is pressed: {ticket:?}");
            lane.probed_at = now;
        }
        let (was_asked, given_up_at) = (debt.asked > 0, now + post.timeout + WAIT_FOR_COURIER);
        if let Some(forced) = lane.debts.get_mut(&seq).unwrap().forced.first_mut() {
            let is_new = forced.webhook_id.is_some() || lane.forced_ids.insert(webhook_id.clone());
            let first_id = forced.webhook_id.get_or_insert(webhook_id.clone());
            assert!(is_new && *first_id == webhook_id, "a forced replay has one id, of its own: {ticket:?}");
        }
        let (is_overruled, is_withdrawn, has_ended, answer) = (false, false, false, None);
        lane.flying.insert(
            seq,
            Flying {
                ticket: number,
                was_asked,
                webhook_id,
                is_withdrawn,
                given_up_at,
                is_overruled,
                has_ended,
                answer,
            },
        );
        self.check_pace(route);
        let kinds = [("probe", is_probe), ("stale mark", is_stale), ("forced attempt", original_id.is_some())];
        for (happening, is_so) in [("attempt", true)].into_iter().chain(kinds) {
            if is_so {
                self.note(happening);
            }
        }
        ticket
    }

    pub fn origin_answered(&mut self, ticket: &Ticket, reply: Option<Reply>) {
        let now = self.clock.now();
        if let Some(flying) = self.lane_flying(ticket).and_then(|lane| lane.flying.get_mut(&ticket.seq)) {
            flying.answer = Some((now, reply));
        }
    }

    /// The shard cannot know what came of the attempt, so it must make it again.
    pub fn outcome_lost(&mut self, ticket: &Ticket) {
        trace!(self, "loses {ticket:?}");
        if let Some(lane) = self.lane_flying(ticket) {
            lane.flying.remove(&ticket.seq);
            lane.lost.insert(ticket.seq);
        }
    }

    pub(super) fn delivery_saved(&mut self, shard: &ShardName, delivery: &Delivery) {
        trace!(self, "{shard} saves {} to {} as {:?}", delivery.seq, delivery.endpoint, delivery.state);
        if !self.shards[shard].lanes.contains_key(&delivery.endpoint) {
            let is_being_erased = !self.shards[shard].events[&delivery.seq].doomed_by.is_empty();
            return assert!(is_being_erased, "its endpoint is deleted: {delivery:?}");
        }
        self.note_bulk_replays(shard, delivery);
        self.note_taken_back(shard, delivery);
        let account = self.account(shard);
        let (endpoint, lane) =
            (account.assignment.endpoint(delivery.endpoint), account.lanes.get_mut(&delivery.endpoint));
        let (endpoint, lane) = endpoint.zip(lane).unwrap();
        let Some(debt) = lane.debts.get_mut(&delivery.seq) else { panic!("never owed: {delivery:?}") };
        if delivery.next_number() > debt.attempts + 1 {
            self.attempt_recorded(shard, delivery);
        } else if delivery.state == State::Cancelled && debt.is_open() {
            self.cancelled(shard, delivery);
        } else if delivery.state == State::Failed && debt.is_open() && waits(endpoint).is_empty() {
            // Its retries have been taken away.
            debt.awaits_retry = false;
            lane.counts.failed += 1;
            account.counts.failed += 1;
        }
        let debt = self.account(shard).lanes.get_mut(&delivery.endpoint).unwrap().debts.get_mut(&delivery.seq).unwrap();
        debt.note_if_ended();
        assert_eq!(delivery.state.is_open(), debt.is_open(), "{delivery:?} is not as owed: {debt:?}");
    }

    fn attempt_recorded(&mut self, shard: &ShardName, delivery: &Delivery) {
        let (now, seq, recorded) = (self.clock.now(), delivery.seq, delivery.last_attempt().unwrap());
        let account = self.shards.get_mut(shard).unwrap();
        let endpoint = account.assignment.endpoint(delivery.endpoint).unwrap();
        let lane = account.lanes.get_mut(&endpoint.id).unwrap();
        let Some(Flying { was_asked, webhook_id, is_withdrawn, is_overruled, answer: Some((ended_at, reply)), .. }) =
            lane.flying.remove(&seq)
        else {
            panic!("no origin answered {delivery:?}")
        };
        let status = reply.map(|reply| reply.status);
        assert_eq!((recorded.status, recorded.ended_at()), (status, ended_at), "misrecorded: {delivery:?}");
        let (ending, happening) = match status {
            Some(200..300) => (Ending::Taken, "taken"),
            Some(410) => (Ending::PutOff, "gone"),
            _ if reply.and_then(pause_of).is_some() => (Ending::PutOff, "pause"),
            Some(_) => (Ending::Failed, "failure"),
            None => (Ending::Failed, "time-out"),
        };
        if !is_overruled {
            lane.heed(reply, ended_at, now);
        }
        let debt = lane.debts.get_mut(&seq).unwrap();
        debt.ended_at = ended_at;
        debt.forced.retain(|forced| ending != Ending::Taken || forced.webhook_id.as_ref() != Some(&webhook_id));
        if is_withdrawn {
            debt.attempts += 1;
        } else {
            debt.record(ending, was_asked, endpoint, now);
        }
        if is_overruled {
            // Switching on makes every retry due, and may or may not have come to this one yet.
            debt.not_before = 0;
        }
        // Exempt: a stopped replay leaves a delivery as it was, and so perhaps delivered.
        let (is_delivered, is_taken) = (delivery.state == State::Delivered, ending == Ending::Taken && !debt.is_open());
        assert!(is_delivered == is_taken || is_withdrawn && is_delivered, "{delivery:?}");

        let counts = match ending {
            Ending::Taken => Counts { delivered: 1, ..Counts::default() },
            _ if is_withdrawn => Counts::default(),
            _ if debt.is_open() => Counts { retried: 1, ..Counts::default() },
            _ => Counts { failed: 1, ..Counts::default() },
        };
        lane.counts += &counts;
        account.counts += &counts;
        let copy = account.events.get_mut(&seq).unwrap();
        copy.used_at = copy.used_at.max(recorded.at);
        if let (Ending::Taken, true, Some(subject)) =
            (ending, endpoint.settings.ordered && !copy.is_erased, debt.subject.clone())
        {
            let own_time = self.events.all[copy.event].news.occurred_at;
            if lane.latest_taken.get(&subject).is_none_or(|(latest, _)| *latest < own_time) {
                lane.latest_taken.insert(subject, (own_time, seq));
            }
        }
        self.note(happening);
        if counts.failed > 0 {
            self.note("out of attempts");
        }
    }

    pub(super) fn lane_flying(&mut self, ticket: &Ticket) -> Option<&mut LaneAccount> {
        let lane = self.account(&ticket.shard).lanes.get_mut(&ticket.endpoint)?;
        if lane.flying.get(&ticket.seq)?.ticket == ticket.number { Some(lane) } else { None }
    }
}

fn pause_of(reply: Reply) -> Option<Millis> {
    match (reply.status, reply.retry_after_seconds) {
        (429 | 503, Some(seconds)) => Some(seconds.max(1) * SECOND),
        (429, None) => Some(5 * SECOND),
        _ => None,
    }
}
