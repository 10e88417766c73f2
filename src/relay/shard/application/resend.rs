//! Sends one message again, or all that have failed at an endpoint. Both are the engine's own replays.

use serde_json::json;

use crate::relay::assignment::Replay;
use crate::relay::calls::ReplayEventTo;
use crate::relay::filter::Filter;
use crate::relay::registry::MAX_REPLAYS;
use crate::relay::sending::ask::{Ask, Reply};
use crate::relay::sending::input;
use crate::relay::shard::{Engine, Tables};
use crate::relay::summary::Progress;
use crate::relay::text::format_time;
use crate::relay::{Millis, Problem, ProblemCode, Result, invalid, received_at};

impl<T: Tables> Engine<T> {
    pub(super) fn resend(&mut self, ask: &Ask, now: Millis) -> Result<Reply> {
        let (message, endpoint) = (self.message_of(ask)?, self.endpoint_of(ask)?);
        if !message.fate.includes(endpoint.id) {
            return Err(Problem::new(ProblemCode::NotFound, "This message was never meant for this endpoint."));
        }
        if message.event.erased {
            return Err(Problem::new(ProblemCode::Erased, "This message's payload has been expunged."));
        }
        let endpoints = Some([endpoint.name.clone()].into());
        self.replay_one(
            &ReplayEventTo { seq: message.seq, endpoints, merges: false, is_forced: false, key: None },
            now,
        )?;
        Reply::new(202, &json!({}))
    }

    pub(super) fn recover(&mut self, ask: &Ask, now: Millis) -> Result<Reply> {
        let (endpoint, mut fields) = (Some(self.endpoint_of(ask)?.name.clone()), ask.fields()?);
        let since = input::required("since", input::moment(&mut fields, "since")?)?;
        let until = input::moment(&mut fields, "until")?;
        if until.is_some_and(|until| until < since) {
            return Err(invalid!("`until` is before `since`."));
        }
        let (from, to) = (Some(received_at(since)), until.map(received_at));
        let filter = Filter { endpoint, from, to, is_recovery: true, backfill: Some(false), ..Filter::default() };
        let id = self.next_revision();
        let replay = Replay { id, filter, merges: true, is_forced: false, is_stopped: false, created_at: now };

        // What a replay has queued stays owed without it.
        let mut replays = self.assignment.replays.0.clone();
        replays.retain(|replay| self.ledger.replays.get(&replay.id).is_some_and(Progress::is_queueing));
        if replays.len() >= MAX_REPLAYS {
            return Err(Problem::new(
                ProblemCode::RateLimited,
                "Too many recoveries are under way. Try again shortly.",
            ));
        }
        replays.push(replay);
        self.reassign(now, |assignment| assignment.replays.0 = replays)?;
        let task = format!("qtask_{}", ask.seed.get(..27).unwrap_or_default());
        Reply::new(
            202,
            &json!({ "id": task, "status": "running", "task": "endpoint.recover", "updatedAt": format_time(now) }),
        )
    }
}
