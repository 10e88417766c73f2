//! A run keeps within the platform's limits, does not spin, and leaves an alarm in time for what is owed.

use hooksieve::relay::placement::ShardName;
use hooksieve::relay::shard::PAUSE_AFTER_ERROR;
use hooksieve::relay::{HOUR, Millis, SECOND};

use super::Judge;
use super::attempts::PROBE_INTERVAL;

// Cloudflare's own figures, so that raising the engine's constants cannot raise them.
const CONNECTIONS: usize = 6;
const FETCHES: usize = 50;
const CALLS: usize = 1000;

const MOST_TURNS: usize = 200;
const MOST_IDLE_TURNS: usize = 500;

#[derive(Default)]
pub struct RunAccount {
    began_at: Millis,
    turns: usize,
    fetches: usize,
    calls: usize,
    /// Since the last that wrote or sent anything, over all runs.
    idle_turns: usize,
}

impl Judge {
    pub fn run_began(&mut self, shard: &ShardName) {
        let began_at = self.clock.now();
        let run = &mut self.account(shard).run;
        *run = RunAccount { began_at, idle_turns: run.idle_turns, ..RunAccount::default() };
    }

    pub fn turn_taken(&mut self, shard: &ShardName, has_worked: bool) {
        let run = &mut self.account(shard).run;
        run.turns += 1;
        run.idle_turns = if has_worked { 0 } else { run.idle_turns + 1 };
        assert!(run.turns <= MOST_TURNS, "a run of {shard} does not end");
        assert!(run.idle_turns <= MOST_IDLE_TURNS, "{shard} spins");
    }

    pub fn connected(&mut self, shard: &ShardName, connections: usize, is_fetch: bool) {
        let run = &mut self.account(shard).run;
        *if is_fetch { &mut run.fetches } else { &mut run.calls } += 1;
        assert!(connections <= CONNECTIONS, "{shard} awaits {connections} answers");
        assert!(run.fetches <= FETCHES && run.calls <= CALLS, "a run of {shard} makes too many requests");
    }

    pub fn courier_connected(&self, connections: usize) {
        assert!(connections <= CONNECTIONS, "a courier awaits {connections} answers");
    }

    pub fn run_ended(&mut self, shard: &ShardName, alarm: Option<Millis>, has_failed: bool) {
        trace!(self, "{shard} sleeps until {:?}, failed: {has_failed}", alarm.map(|at| at - crate::NOW));
        let (now, account) = (self.clock.now(), &self.shards[shard]);
        for route in &account.assignment.routes {
            let (endpoint, lane) = (&route.endpoint, &account.lanes[&route.endpoint.id]);
            if !endpoint.settings.enabled || lane.is_gone {
                continue;
            }
            let slack = match endpoint.settings.rate_limit {
                Some(_) => HOUR,
                None if has_failed || route.is_shared() => PAUSE_AFTER_ERROR,
                None => PROBE_INTERVAL,
            };
            let free_at = now.max(lane.resumes_by).max(route.paused_until);
            for (seq, debt) in lane.debts.iter().filter(|(_, debt)| debt.is_open()) {
                let may_be_late = debt.subject.as_ref().is_some_and(|subject| lane.withdrawn_lines.contains(subject));
                let slack = if may_be_late { slack.max(SECOND) } else { slack };
                let is_in_time = alarm.is_some_and(|alarm| alarm <= debt.due_by.max(free_at) + slack);
                assert!(
                    is_in_time || lane.is_behind_another(*seq, &debt.subject),
                    "{shard} sleeps until {alarm:?} at {now}, and owes {seq} to endpoint {}: {debt:?}",
                    endpoint.id
                );
            }
        }
        if has_failed {
            self.note("run failed");
        } else if account.run.began_at == now && account.run.turns > 3 {
            self.note("long run in one instant");
        }
    }
}
