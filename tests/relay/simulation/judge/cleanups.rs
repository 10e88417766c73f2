//! Once a shard has heard of a cancellation or an erasure, it sends nothing that matches, and it removes nothing else.

use hooksieve::relay::assignment::Assignment;
use hooksieve::relay::cleanup::{Cleanup, CleanupKind};
use hooksieve::relay::delivery::{Delivery, State};
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{CleanupId, Seq};

use super::Judge;
use super::replays::fits;
use crate::simulation::disk::Disk;

impl Judge {
    /// Marks what each new cleanup must remove, and lets go of what a stopped one has not.
    pub(super) fn cleanups_heard(&mut self, shard: &ShardName, old: &Assignment, new: &Assignment) {
        for cleanup in new.cleanups.iter().filter(|one| old.cleanups.iter().all(|known| known.id != one.id)) {
            self.doom(shard, cleanup);
        }
        let is_stopped = |id: &CleanupId| new.cleanups.iter().any(|one| one.id == *id && one.is_stopped);
        let account = self.account(shard);
        let of_debts = account.lanes.values_mut().flat_map(|lane| lane.debts.values_mut());
        let of_events = account.events.values_mut().map(|copy| &mut copy.doomed_by);
        for doomed_by in of_debts.map(|debt| &mut debt.doomed_by).chain(of_events) {
            doomed_by.retain(|id| !is_stopped(id));
            let has_ended = |id: &CleanupId| new.cleanups.iter().all(|one| one.id != *id);
            assert!(
                !doomed_by.iter().any(has_ended),
                "{shard} is told of the end of a cleanup that it has not finished"
            );
        }
    }

    /// For an open delivery that has been saved as cancelled.
    pub(super) fn cancelled(&mut self, shard: &ShardName, delivery: &Delivery) {
        let account = &self.shards[shard];
        let debt = &account.lanes[&delivery.endpoint].debts[&delivery.seq];
        let is_doomed = !debt.doomed_by.is_empty() || !account.events[&delivery.seq].doomed_by.is_empty();
        assert!(is_doomed, "nobody cancelled {delivery:?}");
        self.withdrawn(shard, delivery);
        self.note("cancelled");
    }

    pub(super) fn withdrawn(&mut self, shard: &ShardName, delivery: &Delivery) {
        let (now, account) = (self.clock.now(), self.account(shard));
        let lane = account.lanes.get_mut(&delivery.endpoint).unwrap();
        lane.debts.get_mut(&delivery.seq).unwrap().withdraw();
        if delivery.state == State::Cancelled {
            account.events.get_mut(&delivery.seq).unwrap().used_at = now;
        }
        if lane.flying.contains_key(&delivery.seq) || lane.lost.contains(&delivery.seq) {
            lane.withdrawn_lines.extend(delivery.subject.clone());
        }
        if let Some(flying) = lane.flying.get_mut(&delivery.seq) {
            flying.is_withdrawn = true;
            self.note("withdrawn in flight");
        }
    }

    pub(super) fn event_erased(&mut self, shard: &ShardName, seq: Seq) {
        let account = self.account(shard);
        let copy = account.events.get_mut(&seq).unwrap();
        assert!(!copy.doomed_by.is_empty(), "nobody erased event {}", copy.event);
        copy.doomed_by.clear();
        copy.is_erased = true;
        let event = copy.event;
        for (id, lane) in &mut account.lanes {
            assert!(lane.debts.get(&seq).is_none_or(|debt| !debt.is_open()), "erased event {event} is owed to {id}");
            lane.latest_taken.retain(|_, (_, set_by)| *set_by != seq);
        }
        self.events.all[event].was_erased = true;
        self.note("erased");
    }

    /// Once everything has settled.
    pub fn check_cleanups(&self, disks: &[(Option<ShardName>, Disk)]) {
        assert!(self.registry.cleanups().iter().all(|cleanup| cleanup.ending.is_some()), "a cleanup never ends");
        for (shard, disk) in disks {
            let rows = disk.rows();
            for text in &self.erased_texts {
                let json = serde_json::to_string(text).unwrap();
                assert!(rows.records.values().all(|(record, _)| !record.contains(&json)), "{shard:?} keeps {text}");
            }
            let copies = shard.iter().filter_map(|shard| self.shards.get(shard)).flat_map(|account| &account.events);
            for (seq, _) in copies.filter(|(_, copy)| copy.is_erased) {
                for (_, (delivery, _)) in rows.deliveries.range((*seq, 0)..(seq + 1, 0)) {
                    let answers = delivery.clone().view(None, 0).attempts.into_iter().map(|attempt| attempt.response);
                    assert_eq!((&delivery.subject, String::from_iter(answers)), (&None, String::new()));
                }
                assert!(rows.email_terms.keys().all(|(_, indexed)| indexed != seq), "an erased email is indexed");
                assert!(rows.high_waters.values().all(|((_, set_by), _)| set_by != seq), "an erased subject is kept");
            }
        }
    }

    fn doom(&mut self, shard: &ShardName, Cleanup { id, kind, filter, endpoints, .. }: &Cleanup) {
        let account = self.shards.get_mut(shard).unwrap();
        for (seq, copy) in account.events.iter_mut().filter(|(_, copy)| !copy.is_erased) {
            let event = &self.events.all[copy.event];
            let holds =
                |text: &String| String::from_utf8_lossy(&event.body).to_lowercase().contains(&text.to_lowercase());
            if !filter.contains.as_ref().is_none_or(holds) {
                continue;
            }
            if *kind == CleanupKind::Erasure && fits(filter, "", &event.news) {
                copy.doomed_by.insert(*id);
            }
            for (endpoint, lane) in account.lanes.iter_mut().filter(|(endpoint, _)| endpoints.contains(endpoint)) {
                let debt = lane.debts.get_mut(seq).filter(|debt| debt.is_open());
                if let Some(debt) = debt.filter(|_| fits(filter, &self.endpoint_names[endpoint], &event.news)) {
                    debt.doomed_by.insert(*id);
                }
            }
        }
        if *kind == CleanupKind::Erasure {
            self.erased_texts.extend(filter.contains.clone().filter(|text| text != "(erased)"));
        }
    }
}
