//! Keeps its own account of what senders were told and what origins saw, and panics when the gateway breaks a promise.
//!
//! It sees a shard's calls, errands and committed rows, and nothing of its memory. Each exemption is marked `Exempt`.

mod attempts;
mod cleanups;
mod debt;
mod ending;
mod events;
mod figures;
mod limits;
mod replays;
mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hooksieve::relay::assignment::Assignment;
use hooksieve::relay::calls::{Store, StoreGroup, ToShard};
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::registry::Registry;
use hooksieve::relay::stats::Counts;
use hooksieve::relay::{EndpointId, Millis, Result, Seq};

use super::clock::Clock;
use super::disk::{Disk, Write};
use super::sender::EventNumber;
use super::world::Settings;
pub use attempts::Ticket;

pub type Happenings = BTreeMap<&'static str, usize>;

pub struct Judge {
    pub happenings: Happenings,
    clock: Rc<Clock>,
    settings: Settings,
    deployed_at: Millis,
    registry: Rc<Registry>,
    /// Of every endpoint that there has been.
    endpoint_names: BTreeMap<EndpointId, String>,
    events: events::Events,
    shards: BTreeMap<ShardName, ShardAccount>,
    limits: limits::Limits,
    promised_replays: Vec<replays::Promise>,
    erased_texts: BTreeSet<String>,
}

#[derive(Default)]
struct ShardAccount {
    /// What it has stored, and so knows.
    assignment: Rc<Assignment>,
    events: BTreeMap<Seq, events::StoredCopy>,
    newest_seq: Seq,
    lanes: BTreeMap<EndpointId, attempts::LaneAccount>,
    /// How often it has lost its memory.
    restarts: u64,
    counts: Counts,
    shown: Counts,
    may_have_lost_duplicates: bool,
    run: runs::RunAccount,
}

impl Judge {
    pub fn new(clock: Rc<Clock>, settings: Settings) -> Self {
        Self {
            happenings: Happenings::new(),
            clock,
            settings,
            deployed_at: 0,
            registry: Rc::default(),
            endpoint_names: BTreeMap::new(),
            events: events::Events::default(),
            shards: BTreeMap::new(),
            limits: limits::Limits::default(),
            promised_replays: Vec::new(),
            erased_texts: BTreeSet::new(),
        }
    }

    pub fn note(&mut self, happening: &'static str) {
        *self.happenings.entry(happening).or_default() += 1;
    }

    pub fn registry(&self) -> Rc<Registry> {
        self.registry.clone()
    }

    pub fn deployed(&mut self, settings: Settings) {
        (self.settings, self.deployed_at) = (settings, self.clock.now());
    }

    pub fn crashed(&mut self, shard: &ShardName) {
        let account = self.account(shard);
        account.may_have_lost_duplicates = true;
        if account.lanes.values().any(|lane| !lane.flying.is_empty()) {
            self.note("crash with attempts in flight");
        }
        self.excuse_pace_after_crash(shard);
    }

    pub fn alarm_dropped(&mut self, shard: &ShardName) {
        trace!(self, "{shard} loses its alarm");
        self.account(shard).may_have_lost_duplicates = true;
    }

    pub fn forgot_everything(&mut self, shard: &ShardName) {
        let account = self.account(shard);
        account.restarts += 1;
        for lane in account.lanes.values_mut() {
            lane.flying.clear();
            lane.probed_at = 0;
        }
    }

    pub fn control_wrote(&mut self, journal: Vec<Write>) {
        for write in journal {
            if let Write::Record { name, json } = write
                && name == "registry"
            {
                trace!(self, "registry {json}");
                let former = std::mem::replace(&mut self.registry, Rc::new(serde_json::from_str(&json).unwrap()));
                self.endpoint_names.extend(self.registry.endpoints().iter().map(|one| (one.id, one.name.clone())));
                self.registry_changed(&former);
            }
        }
    }

    /// The operator was told that a change, which was made after `before`, has reached every shard.
    pub fn change_published(&self, before: &Registry) {
        for (_, shard) in before.shards() {
            assert!(self.shards[shard].assignment.revision > before.revision, "{shard} has not heard of the change");
        }
    }

    pub fn shard_wrote(&mut self, shard: &ShardName, disk: &Disk) {
        self.follow(shard, disk.take_journal());
        assert!(disk.bytes() <= self.settings.storage_limit / 10 * 11, "{shard} has grown to {}", disk.bytes());
        let usage = *disk.usage.borrow();
        self.account(shard).may_have_lost_duplicates |= usage.failures + usage.refusals_at_cap > 0;
    }

    fn follow(&mut self, shard: &ShardName, journal: Vec<Write>) {
        for write in journal {
            match write {
                Write::Record { name, json } if name == "assignment" => {
                    self.assigned(shard, serde_json::from_str(&json).unwrap());
                }
                Write::Record { .. } => {}
                Write::Event { seq, layout, body } => self.event_stored(shard, seq, layout, &body),
                Write::Delivery(delivery) => self.delivery_saved(shard, &delivery),
                Write::Deletion(seq) => self.event_deleted(shard, seq),
                Write::Erasure(seq) => self.event_erased(shard, seq),
            }
        }
    }

    /// Before the judge has seen what the call wrote.
    pub fn shard_answered(&mut self, shard: &ShardName, call: &ToShard, answer: &Result<String>, disk: &Disk) {
        let Ok(json) = answer else { return };
        match call {
            ToShard::Store(Store(deposit)) => self.receipt_given(shard, deposit, &serde_json::from_str(json).unwrap()),
            ToShard::StoreGroup(StoreGroup(deposits)) => {
                for (deposit, receipt) in deposits.iter().zip(serde_json::from_str::<Vec<Result<_>>>(json).unwrap()) {
                    if let Ok(receipt) = receipt {
                        self.receipt_given(shard, deposit, &receipt);
                    }
                }
            }
            ToShard::ReplayEvent(call) => self.replayed(shard, &call.into(), serde_json::from_str(json).unwrap(), disk),
            ToShard::ReplayEventTo(call) => self.replayed(shard, call, serde_json::from_str(json).unwrap(), disk),
            ToShard::CountProxied(call) => self.proxied(shard, call),
            ToShard::Summarise(_) => self.summary_shown(shard, &serde_json::from_str(json).unwrap(), disk),
            _ => {}
        }
    }

    fn account(&mut self, shard: &ShardName) -> &mut ShardAccount {
        if !self.shards.contains_key(shard) {
            self.shards.insert(shard.clone(), ShardAccount::default());
        }
        self.shards.get_mut(shard).unwrap()
    }

    fn assigned(&mut self, shard: &ShardName, new: Assignment) {
        trace!(self, "{shard} has revision {}", new.revision);
        let new = Rc::new(new);
        let account = self.account(shard);
        let old = std::mem::replace(&mut account.assignment, new.clone());
        assert!(new.revision >= old.revision, "{shard} went back to an older assignment");
        account.lanes.retain(|id, _| new.endpoint(*id).is_some());
        for endpoint in new.endpoints() {
            account.lanes.entry(endpoint.id).or_default().follow(old.endpoint(endpoint.id), endpoint);
        }
        self.note_changed_limits(old.endpoints(), new.endpoints());
        self.cleanups_heard(shard, &old, &new);
    }

    fn registry_changed(&mut self, former: &Registry) {
        let registry = self.registry();
        self.note_changed_limits(former.endpoints().iter(), registry.endpoints().iter());
        for source in [super::sender::SHOP, super::sender::MAIL] {
            if !live_layouts(former, source).is_subset(&live_layouts(&registry, source)) {
                self.note("layout retired");
            }
        }
    }
}

impl ShardAccount {
    fn event_at(&self, seq: Seq) -> EventNumber {
        self.events.get(&seq).unwrap_or_else(|| panic!("no event is stored as {seq}")).event
    }
}

fn live_layouts(registry: &Registry, source: &str) -> BTreeSet<u16> {
    registry.assignment(0, source).layouts
}
