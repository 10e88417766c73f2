//! Each replay that the operator was promised becomes one more send that is owed.

use hooksieve::relay::calls::ReplayEvent;
use hooksieve::relay::delivery::Delivery;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{EndpointId, ReplayId, Seq};

use super::Judge;
use super::debt::Debt;
use super::events::wants;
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

    /// Exempt: the event expired, or its endpoint was deleted, before the replay came to it.
    pub(super) fn unqueued_replays(&self) -> Vec<&DeliveryPlace> {
        let unqueued = self.promised_replays.iter().filter(|Promise { replay, delivery: (shard, id, seq) }| {
            let debt = self.shards[shard].lanes.get(id).and_then(|lane| lane.debts.get(seq));
            debt.is_some_and(|debt| !debt.bulk_replays.contains(replay))
        });
        unqueued.map(|promise| &promise.delivery).collect()
    }

    pub(super) fn replayed(&mut self, shard: &ShardName, call: &ReplayEvent, names: Vec<String>) {
        let account = &self.shards[shard];
        let (assignment, news) = (account.assignment.clone(), &self.events.all[account.event_at(call.seq)].news);
        let targets = assignment.endpoints().filter(|endpoint| match &call.endpoint {
            Some(name) => *name == endpoint.name,
            None => wants(endpoint, news) || account.lanes[&endpoint.id].debts.contains_key(&call.seq),
        });
        let (ids, expected): (Vec<_>, Vec<_>) = targets.map(|endpoint| (endpoint.id, endpoint.name.clone())).unzip();
        assert_eq!(names, expected, "a replay goes to the wrong endpoints");
        for id in ids {
            self.ask_again(shard, id, call.seq);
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
            self.ask_again(shard, delivery.endpoint, delivery.seq).bulk_replays.insert(*id);
            self.note("bulk replay");
        }
    }

    fn ask_again(&mut self, shard: &ShardName, id: EndpointId, seq: Seq) -> &mut Debt {
        let News { source, subject, .. } = self.events.all[self.shards[shard].event_at(seq)].news.clone();
        // Exempt: a replay opens a delivery where its event lies, though its subject may have moved to another shard.
        self.events.unbound_subjects.extend(subject.clone().map(|subject| (source, subject)));
        let debts = &mut self.account(shard).lanes.get_mut(&id).unwrap().debts;
        let debt = debts.entry(seq).or_insert(Debt { subject, ..Debt::default() });
        debt.ask();
        debt
    }
}

fn fits(filter: &Filter, endpoint: &str, news: &News) -> bool {
    let allows = |wanted: &Option<String>, found: &str| wanted.as_ref().is_none_or(|wanted| wanted == found);
    allows(&filter.source, news.source)
        && allows(&filter.event_type, news.event_type)
        && allows(&filter.endpoint, endpoint)
}
