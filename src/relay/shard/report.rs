//! A shard's calls to the control object: what servers have asked for, permits, addresses to suppress, and troubles.

use std::collections::BTreeSet;

use super::Engine;
use super::alarm::PAUSE_AFTER_ERROR;
use super::errand::{ControlAnswer, ControlErrand};
use super::tables::{OutboxEntry, Tables};
use crate::email::Kind;
use crate::relay::alerts::{Trouble, TroubleKind, is_storage_short};
use crate::relay::calls::{AskForPermits, GetAssignment, PassOnWishes, ReportStanding, ReportTroubles, Suppress};
use crate::relay::permit::{ServerWish, Wish};
use crate::relay::suppression::{Ground, Suppression, SuppressionReason};
use crate::relay::text::address;
use crate::relay::{Millis, Result, received_at};

const EVENTS_PER_CALL: usize = 100;
const FIRST_WAIT: Millis = 250;

/// Requests that were in flight together get their 429s moments apart, and each report reaches every shard.
const SAME_PAUSE: Millis = 500;

/// What a call to the control object is about, the most pressing first.
#[derive(Clone, Copy)]
enum Topic {
    Assignment,
    Wishes,
    Outbox,
    Troubles,
    /// Last only since it is nearly always wanted, and would otherwise starve the others.
    Permits,
}

const TOPICS: [Topic; 5] = [Topic::Assignment, Topic::Wishes, Topic::Outbox, Topic::Troubles, Topic::Permits];

pub struct Reports {
    may_have_outbox: bool,
    has_new_suppressions: bool,
    has_asked_for_assignment: bool,
    /// For each topic: when it may be tried again after a failure, and how long that wait was.
    backoffs: [(Millis, Millis); TOPICS.len()],
    last_sent_at: Millis,
}

impl Reports {
    pub fn new(may_have_outbox: bool) -> Self {
        Self {
            may_have_outbox,
            has_new_suppressions: false,
            has_asked_for_assignment: false,
            backoffs: Default::default(),
            last_sent_at: 0,
        }
    }

    pub fn may_have_outbox(&self) -> bool {
        self.may_have_outbox
    }

    pub fn note_new_suppressions(&mut self) {
        (self.may_have_outbox, self.has_new_suppressions) = (true, true);
    }

    fn next_sent_at(&mut self, now: Millis) -> Millis {
        self.last_sent_at = now.max(self.last_sent_at + 1);
        self.last_sent_at
    }
}

impl<T: Tables> Engine<T> {
    /// So that the suppression list is right once the sender has its answer. If this fails, a run tries again.
    pub fn errand_before_answering(&mut self) -> Option<ControlErrand> {
        if !std::mem::take(&mut self.reports.has_new_suppressions) {
            return None;
        }
        let errand = self.outbox_errand().ok()??;
        self.connections.begin_control_call();
        Some(errand)
    }

    pub fn handle_control_answer(&mut self, answer: ControlAnswer, now: Millis) {
        self.connections.end_control_call();
        self.ask_for_turn();
        let topic = match answer {
            ControlAnswer::Assignment(_) => Topic::Assignment,
            ControlAnswer::Wishes(..) => Topic::Wishes,
            ControlAnswer::Outbox(..) => Topic::Outbox,
            ControlAnswer::Troubles(..) | ControlAnswer::Standing(..) => Topic::Troubles,
            ControlAnswer::Permits(..) => Topic::Permits,
        };
        let is_done = self.take_control_answer(answer, now).is_ok();
        let backoff = &mut self.reports.backoffs[topic as usize];
        let wait = if is_done { 0 } else { (2 * backoff.1).clamp(FIRST_WAIT, PAUSE_AFTER_ERROR) };
        *backoff = (now + wait, wait);
    }

    /// Just after an upgrade, a shard asks for its assignment before it sends anything. It asks once: a control object
    /// that cannot answer is old itself, or will send it when it is back.
    pub(super) fn awaits_assignment(&self) -> bool {
        self.assignment.has_passed_through_old_code() && !self.reports.has_asked_for_assignment
    }

    /// Whether there is anything to tell, apart from demands.
    pub(super) fn has_reports(&self) -> bool {
        self.reports.may_have_outbox || self.has_untold_troubles() || !self.untold_wishes().is_empty()
    }

    pub(super) fn control_errand(&mut self, now: Millis) -> Result<Option<ControlErrand>> {
        if !self.connections.may_call_control() {
            return Ok(None);
        }
        for topic in TOPICS {
            if self.due_at(topic, now).is_some_and(|at| at <= now)
                && let Some(errand) = self.errand_about(topic, now)?
            {
                self.connections.begin_control_call();
                return Ok(Some(errand));
            }
        }
        Ok(None)
    }

    /// `None` also while no connection is free for it, since the end of a call brings a turn anyway.
    pub(super) fn next_control_errand(&self, now: Millis) -> Option<Millis> {
        if !self.connections.may_call_control() {
            return None;
        }
        TOPICS.into_iter().filter_map(|topic| self.due_at(topic, now)).min()
    }

    fn take_control_answer(&mut self, answer: ControlAnswer, now: Millis) -> Result<()> {
        match answer {
            ControlAnswer::Assignment(assignment) => {
                self.reports.has_asked_for_assignment = true;
                self.assign(assignment?, now)?;
            }
            ControlAnswer::Wishes(PassOnWishes(wishes), told) => {
                told?;
                self.note_wishes_told(&wishes);
            }
            ControlAnswer::Outbox(last, told) => {
                told?;
                self.tables.clear_outbox_through(last)?;
            }
            ControlAnswer::Troubles(call, told) => {
                told?;
                (self.ledger.reported, self.ledger.is_report_in_doubt) = (call.troubles, false);
            }
            ControlAnswer::Standing(call, told) => {
                told?;
                (self.ledger.reported_standing, self.ledger.is_report_in_doubt) = (call.standing, false);
            }
            ControlAnswer::Permits(call, permits) => self.take_permits(&call, &permits?, now),
        }
        Ok(())
    }

    fn due_at(&self, topic: Topic, now: Millis) -> Option<Millis> {
        let wanted_at = match topic {
            Topic::Assignment if self.awaits_assignment() => now,
            Topic::Wishes if !self.untold_wishes().is_empty() => now,
            Topic::Outbox if self.reports.may_have_outbox => now,
            Topic::Troubles if self.has_untold_troubles() => now,
            Topic::Permits => self.ask_for_permits_at(now)?,
            _ => return None,
        };
        Some(wanted_at.max(self.reports.backoffs[topic as usize].0))
    }

    fn errand_about(&mut self, topic: Topic, now: Millis) -> Result<Option<ControlErrand>> {
        let shard = self.assignment.number;
        Ok(Some(match topic {
            Topic::Assignment => ControlErrand::Assignment(GetAssignment(shard)),
            Topic::Wishes => ControlErrand::Wishes(PassOnWishes(self.untold_wishes())),
            Topic::Outbox => return self.outbox_errand(),
            Topic::Troubles => {
                self.ledger.is_report_in_doubt = true;
                // The doubt should outlast a crash, but a disk that is too full to note it must still be reported.
                let _ = self.save_ledger(now);
                self.troubles_errand(now)
            }
            Topic::Permits => {
                let sent_at = self.reports.next_sent_at(now);
                ControlErrand::Permits(AskForPermits { shard, sent_at, demands: self.state_demands(now) })
            }
        }))
    }

    fn troubles_errand(&mut self, now: Millis) -> ControlErrand {
        let sent_at = self.reports.next_sent_at(now);
        if let Some(application) = self.assignment.application.as_ref().map(|application| application.id.clone()) {
            return ControlErrand::Standing(ReportStanding { application, standing: self.standing(), sent_at });
        }
        let reporter = format!("shard {}", self.assignment.number);
        ControlErrand::Troubles(ReportTroubles { reporter, troubles: self.troubles(), sent_at: Some(sent_at) })
    }

    fn untold_wishes(&self) -> Vec<ServerWish> {
        let mut wishes = Vec::new();
        // It heeds its servers itself.
        if self.assignment.application.is_some() {
            return wishes;
        }
        for route in self.assignment.routes.iter().filter(|route| route.endpoint.settings.enabled) {
            let (endpoint, fresh_starts) = (route.endpoint.id, route.endpoint.fresh_starts);
            let (Some(lane), Some(live)) = (self.ledger.lanes.get(&endpoint), self.live_lanes.get(&endpoint)) else {
                continue;
            };
            if lane.is_gone && !live.told_gone {
                wishes.push(ServerWish { endpoint, fresh_starts, wish: Wish::SwitchOff });
            }
            if route.is_shared() && lane.paused_until > route.paused_until.max(live.told_pause) + SAME_PAUSE {
                wishes.push(ServerWish { endpoint, fresh_starts, wish: Wish::PauseUntil(lane.paused_until) });
            }
        }
        wishes
    }

    fn note_wishes_told(&mut self, wishes: &[ServerWish]) {
        for told in wishes {
            let endpoint = self.assignment.endpoint(told.endpoint);
            if endpoint.is_some_and(|endpoint| endpoint.fresh_starts == told.fresh_starts)
                && let Some(live) = self.live_lanes.get_mut(&told.endpoint)
            {
                match told.wish {
                    Wish::PauseUntil(time) => live.told_pause = time,
                    Wish::SwitchOff => live.told_gone = true,
                }
            }
        }
    }

    fn has_untold_troubles(&self) -> bool {
        self.ledger.is_report_in_doubt
            || match self.assignment.application {
                Some(_) => self.standing() != self.ledger.reported_standing,
                None => self.troubles() != self.ledger.reported,
            }
    }

    fn troubles(&self) -> BTreeSet<Trouble> {
        let mut troubles = BTreeSet::new();
        for endpoint in self.assignment.endpoints() {
            let kinds = self.ledger.lanes.get(&endpoint.id).into_iter().flat_map(|lane| lane.health.troubles());
            troubles.extend(kinds.map(|kind| Trouble { kind, subject: endpoint.name.clone() }));
        }
        let was_short = self.ledger.reported.iter().any(|trouble| trouble.kind == TroubleKind::Storage);
        if is_storage_short(self.share_used(), was_short) {
            troubles.insert(Trouble { kind: TroubleKind::Storage, subject: self.assignment.source.clone() });
        }
        troubles
    }

    /// The start of the outbox. Sending an entry twice does no harm.
    fn outbox_errand(&mut self) -> Result<Option<ControlErrand>> {
        let entries = self.tables.outbox(EVENTS_PER_CALL)?;
        self.reports.may_have_outbox = !entries.is_empty();
        let mut suppressions = Vec::new();
        for OutboxEntry { seq, dedup_key, occurred_at, email } in &entries {
            let is_complaint = email.kind == Kind::Complained;
            let ground = Ground {
                reason: if is_complaint { SuppressionReason::Complained } else { SuppressionReason::Bounced },
                cause: email.reason.clone(),
                source: Some(self.assignment.source.clone()),
                event_id: Some(self.event_id(*seq)),
                message_id: email.message_id.clone(),
                dedup_key: Some(dedup_key.clone()),
                occurred_at: *occurred_at,
                created_at: received_at(*seq),
            };
            let recipients = email.recipients.iter();
            suppressions.extend(recipients.map(|recipient| Suppression::new(address(recipient), ground.clone())));
        }
        Ok(entries.last().map(|last| ControlErrand::Outbox(Suppress(suppressions), last.seq)))
    }
}
