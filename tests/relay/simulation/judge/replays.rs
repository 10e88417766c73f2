//! Each replay that the operator was promised becomes one more send that is owed.

use hooksieve::relay::assignment::Replay;
use hooksieve::relay::calls::ReplayEventTo;
use hooksieve::relay::delivery::Delivery;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{EndpointId, ReplayId, Seq};

use super::Judge;
use super::debt::Debt;
use super::events::wants;
use crate::simulation::disk::Disk;
use crate::simulation::sender::News;

pub type DeliveryPlace = (ShardName, EndpointId, Seq);

pub struct Promise {
    replay: ReplayId,
    delivery: DeliveryPlace,
}

impl Judge {
    /// Those that a bulk replay must send again. A status can change before the replay comes to it, so it promises none.
    pub fn deliveries_matching(&self, filter: &Filter) -> Vec<DeliveryPlace> {
        let mut matching = Vec::new();
        for (shard, account) in self.shards.iter().filter(|_| filter.status.is_none()) {
            for endpoint in account.assignment.endpoints() {
                let seqs = account.lanes[&endpoint.id].debts.keys();
                let seqs =
                    seqs.filter(|seq| fits(filter, &endpoint.name, &self.events.all[account.event_at(**seq)].news));
                matching.extend(seqs.map(|seq| (shard.clone(), endpoint.id, *seq)));
            }
        }
        matching
    }

    pub fn bulk_replay_promised(&mut self, replay: ReplayId, deliveries: Vec<DeliveryPlace>) {
        self.promised_replays.extend(deliveries.into_iter().map(|delivery| Promise { replay, delivery }));
    }

    /// Exempt: the event expired or was erased, its endpoint was deleted, or the replay was stopped, before it came to it.
    pub(super) fn unqueued_replays(&self) -> Vec<&DeliveryPlace> {
        let unqueued = self.promised_replays.iter().filter(|Promise { replay, delivery: (shard, id, seq) }| {
            let debt = self.shards[shard].lanes.get(id).and_then(|lane| lane.debts.get(seq));
            let is_stopped = self.registry.replays().iter().any(|known| known.id == *replay && known.is_stopped);
            debt.is_some_and(|debt| !debt.bulk_replays.contains(replay) && !self.shards[shard].events[seq].is_erased)
                && !is_stopped
        });
        unqueued.map(|promise| &promise.delivery).collect()
    }

    pub(super) fn replayed(&mut self, shard: &ShardName, call: &ReplayEventTo, names: Vec<String>, disk: &Disk) {
        // A cleanup that was about the event has dealt with it first.
        self.follow(shard, disk.take_journal_up_to_last(names.len()));
        let account = &self.shards[shard];
        let (assignment, news) = (account.assignment.clone(), &self.events.all[account.event_at(call.seq)].news);
        let targets = assignment.endpoints().filter(|endpoint| match &call.endpoints {
            Some(names) => names.contains(&endpoint.name),
            None => wants(endpoint, news) || account.lanes[&endpoint.id].debts.contains_key(&call.seq),
        });
        let (ids, expected): (Vec<_>, Vec<_>) = targets.map(|endpoint| (endpoint.id, endpoint.name.clone())).unzip();
        assert_eq!(names, expected, "a replay goes to the wrong endpoints");
        for id in ids {
            self.ask_again(shard, id, call.seq, None, call.is_forced);
            self.note("single replay");
        }
    }

    pub(super) fn note_bulk_replays(&mut self, shard: &ShardName, delivery: &Delivery) {
        for id in &delivery.replays {
            let account = &self.shards[shard];
            let debt = account.lanes[&delivery.endpoint].debts.get(&delivery.seq);
            if debt.is_some_and(|debt| debt.bulk_replays.contains(id)) {
                continue;
            }
            let replay = account.assignment.replays.iter().find(|replay| replay.id == *id).unwrap();
            let news = &self.events.all[account.event_at(delivery.seq)].news;
            let is_routed = debt.is_some() || wants(account.assignment.endpoint(delivery.endpoint).unwrap(), news);
            assert!(is_routed && fits(&replay.filter, &delivery.name, news), "{replay:?} took {delivery:?}");
            assert!(!replay.is_stopped, "{replay:?} is stopped, and took {delivery:?}");
            self.ask_again(shard, delivery.endpoint, delivery.seq, Some(*id), replay.is_forced);
            self.note("bulk replay");
        }
    }

    /// A stopped replay takes back its own send, and none that anyone else has asked for.
    pub(super) fn note_taken_back(&mut self, shard: &ShardName, delivery: &Delivery) {
        let account = self.account(shard);
        let Some(debt) = account.lanes.get_mut(&delivery.endpoint).unwrap().debts.get_mut(&delivery.seq) else {
            return;
        };
        let is_let_go = |replay: &&Replay| {
            replay.is_stopped && debt.waiting_replays.contains(&replay.id) && !delivery.replays.contains(&replay.id)
        };
        let let_go = Vec::from_iter(account.assignment.replays.iter().filter(is_let_go).map(|replay| replay.id));
        // An attempt, a cancellation or a new schedule may have ended it first.
        let has_ended_otherwise =
            !delivery.state.is_open() && (!debt.is_only_for_bulk || debt.waiting_replays.len() > 1);
        let [id] = let_go[..] else { return };
        if delivery.next_number() > debt.attempts + 1 || has_ended_otherwise {
            return;
        }
        debt.waiting_replays.remove(&id);
        debt.forced.retain(|forced| forced.bulk != Some(id));
        if debt.is_only_for_bulk && debt.waiting_replays.is_empty() {
            self.withdrawn(shard, delivery);
        } else {
            debt.asked -= u32::from(debt.asked > 1);
        }
        self.note("taken back");
    }

    fn ask_again(&mut self, shard: &ShardName, id: EndpointId, seq: Seq, bulk: Option<ReplayId>, is_forced: bool) {
        let copy = &self.shards[shard].events[&seq];
        assert!(!copy.is_erased && copy.doomed_by.is_empty(), "event {} is replayed, though erased", copy.event);
        let News { source, subject, .. } = self.events.all[self.shards[shard].event_at(seq)].news.clone();
        // Exempt: a replay opens a delivery where its event lies, though its subject may have moved to another shard.
        self.events.unbound_subjects.extend(subject.clone().map(|subject| (source, subject)));
        let debts = &mut self.account(shard).lanes.get_mut(&id).unwrap().debts;
        let debt = debts.entry(seq).or_insert(Debt { subject, ..Debt::default() });
        assert!(debt.doomed_by.is_empty(), "a replay would be cancelled with what was owed before it");
        debt.ask(bulk, is_forced);
    }
}

pub fn fits(filter: &Filter, endpoint: &str, news: &News) -> bool {
    let allows = |wanted: &Option<String>, found: &str| wanted.as_ref().is_none_or(|wanted| wanted == found);
    allows(&filter.source, news.source)
        && allows(&filter.event_type, news.event_type)
        && allows(&filter.endpoint, endpoint)
}
