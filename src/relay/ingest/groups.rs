//! Lets the requests that wait on one shard share a call, and so a commit.
//!
//! A request that finds the shard idle calls it at once. One that finds a call under way waits, and when that call ends,
//! the first in line leads the rest in the next.

use std::collections::{BTreeMap, VecDeque};

use crate::relay::event::Receipt;
use crate::relay::network::{CallError, Called};
use crate::relay::placement::ShardName;
use crate::relay::{Millis, Result, SECOND};

/// A request that has waited this long leads a call of its own, so a distant shard adds little to the time to answer.
pub const LONGEST_WAIT: Millis = 50;

/// A request whose leader has not answered by then calls for itself, since the runtime may have cancelled that leader.
/// Storing twice does no harm.
pub const LONGEST_CALL: Millis = 10 * SECOND;

const MOST_FOLLOWERS: usize = 31;

/// Larger deposits gain little, and would make the leader's message large.
const MOST_BODY_BYTES: usize = 16 * 1024;
const MOST_EVENTS: usize = 8;

/// `Member` stands for a request that waits.
pub struct Groups<Member> {
    lines: BTreeMap<ShardName, Line<Member>>,
}

struct Line<Member> {
    /// When each call that is under way began.
    calls: Vec<Millis>,
    waiting: VecDeque<Member>,
}

pub fn may_share(events: usize, body_bytes: usize) -> bool {
    events <= MOST_EVENTS && body_bytes <= MOST_BODY_BYTES
}

/// Each member's own answer, in order. There are none if the shard refused the group as a whole, as old code does
/// during a deploy, and then each is to call for itself.
pub fn share_out(answer: Called<Vec<Result<Receipt>>>, members: usize) -> impl Iterator<Item = Called<Receipt>> {
    let answers = match answer {
        Ok(receipts) => receipts.into_iter().map(|receipt| receipt.map_err(CallError::Refused)).collect(),
        Err(CallError::Refused(_)) => Vec::new(),
        Err(unanswered) => vec![Err(unanswered); members],
    };
    answers.into_iter()
}

impl<Member> Groups<Member> {
    pub const fn new() -> Self {
        Self { lines: BTreeMap::new() }
    }

    pub fn is_busy(&mut self, shard: &ShardName, now: Millis) -> bool {
        let Some(line) = self.lines.get_mut(shard) else { return false };
        line.calls.retain(|began_at| now - began_at < LONGEST_CALL);
        !line.calls.is_empty()
    }

    pub fn join(&mut self, shard: &ShardName, member: Member) {
        self.line(shard).waiting.push_back(member);
    }

    /// False if it is no longer waiting, because it has been taken along or told to lead.
    pub fn leave(&mut self, shard: &ShardName, is_member: impl Fn(&Member) -> bool) -> bool {
        let waiting = &mut self.line(shard).waiting;
        let Some(place) = waiting.iter().position(is_member) else { return false };
        waiting.remove(place);
        true
    }

    pub fn begin_call(&mut self, shard: &ShardName, now: Millis) {
        self.line(shard).calls.push(now);
    }

    /// Those that a leader is to take along.
    pub fn take_followers(&mut self, shard: &ShardName) -> Vec<Member> {
        let waiting = &mut self.line(shard).waiting;
        waiting.drain(..waiting.len().min(MOST_FOLLOWERS)).collect()
    }

    /// Returns the one that is to lead the next call.
    pub fn end_call(&mut self, shard: &ShardName, began_at: Millis) -> Option<Member> {
        let line = self.line(shard);
        if let Some(place) = line.calls.iter().position(|time| *time == began_at) {
            line.calls.swap_remove(place);
        }
        let next = line.waiting.pop_front();
        // There is a line for each application too, and those have no limit.
        if line.calls.is_empty() && line.waiting.is_empty() {
            self.lines.remove(shard);
        }
        next
    }

    fn line(&mut self, shard: &ShardName) -> &mut Line<Member> {
        self.lines.entry(shard.clone()).or_insert_with(|| Line { calls: Vec::new(), waiting: VecDeque::new() })
    }
}

impl<Member> Default for Groups<Member> {
    fn default() -> Self {
        Self::new()
    }
}
