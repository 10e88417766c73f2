//! Answers the calls that a shard gets.

use std::collections::BTreeSet;

use super::Engine;
use super::tables::Tables;
use crate::relay::calls::{Enrol, ReplayCount, Store, StoreGroup, ToShard, encode_answer};
use crate::relay::event::{Deposit, Receipt};
use crate::relay::{Millis, Problem, Result};

impl<T: Tables> Engine<T> {
    /// The layouts that a call brings to this shard for the first time. The control object must hear of a layout before
    /// anything is stored under it, or nobody would know to look there for copies.
    pub fn enrolments(&self, call: &ToShard) -> Vec<Enrol> {
        let layouts: BTreeSet<_> = match call {
            ToShard::Store(Store(deposit)) => [(&deposit.shard, deposit.layout)].into(),
            ToShard::StoreGroup(StoreGroup(deposits)) => deposits.iter().map(|one| (&one.shard, one.layout)).collect(),
            ToShard::ProxyFor(call) => [(&call.shard, 1)].into(),
            _ => BTreeSet::new(),
        };
        let new = layouts.into_iter().filter(|(_, layout)| !self.assignment.layouts.contains(layout));
        new.map(|(shard, layout)| Enrol { shard: shard.clone(), layout }).collect()
    }

    /// As JSON. The calls whose answers are streamed are not for this.
    pub fn answer(&mut self, call: &ToShard, bodies: &T::Arrived, now: Millis) -> Result<String> {
        match call {
            ToShard::Store(call) => encode_answer(call, self.store(&call.0, bodies, 0, now)?),
            ToShard::StoreGroup(call) => encode_answer(call, self.store_each(&call.0, bodies, now, Self::store)),
            ToShard::Publish(call) => encode_answer(call, self.store_each(&call.0, bodies, now, Self::publish)),
            ToShard::AskApplication(call) => encode_answer(call, self.answer_api(call.0, &call.1, now)?),
            ToShard::ConfigureApplication(call) => encode_answer(call, self.configure(&call.0, now)?),
            ToShard::VisitApplication(call) => encode_answer(call, self.visit(now)?),
            ToShard::LookUp(call) => {
                let answers = call.0.iter().map(|(key, subject)| self.look_up(key, subject.as_deref()));
                encode_answer(call, answers.collect::<Result<_>>()?)
            }
            ToShard::ClaimToken(call) => encode_answer(call, self.claim_token(&call.token, &call.key, now)?),
            ToShard::BindToken(call) => encode_answer(call, self.bind_token(call, now)?),
            ToShard::FindFormerToken(call) => encode_answer(call, self.former_token(&call.0)?),
            ToShard::ContentHashOf(call) => encode_answer(call, self.content_hash_of(&call.0, now)?),
            ToShard::PingShard(call) => encode_answer(call, self.tables.record("schema").map(drop)?),
            ToShard::ProxyFor(call) => {
                encode_answer(call, self.assignment.proxy_for(call.event_type.as_deref(), &call.passed_over).cloned())
            }
            ToShard::CountProxied(call) => encode_answer(call, self.count_proxied(call, now)?),
            ToShard::Assign(call) => encode_answer(call, self.assign(call.0.clone(), now)?),
            ToShard::AssignToOldCode(call) => encode_answer(call, self.assign(call.0.clone(), now)?),
            ToShard::ListEvents(call) => encode_answer(call, self.list(call)?),
            ToShard::GetEvent(call) => encode_answer(call, self.detail(call.0)?),
            ToShard::PreviewEvent(call) => encode_answer(call, self.preview(call, now)?),
            ToShard::ReplayEvent(call) => encode_answer(call, self.replay_one(&call.into(), now)?),
            ToShard::ReplayEventTo(call) => encode_answer(call, self.replay_one(call, now)?),
            ToShard::CountReplayable(call) => {
                let preview = self.preview_replay(&call.0)?;
                encode_answer(call, ReplayCount(preview.events, preview.is_exact))
            }
            ToShard::PreviewReplay(call) => encode_answer(call, self.preview_replay(&call.0)?),
            ToShard::CountShare(call) => encode_answer(call, self.count_share(call)?),
            ToShard::ExportBodies(call) => {
                let bodies = call.0.iter().map(|(seq, start)| self.exported_body(*seq, *start));
                encode_answer(call, bodies.collect::<Result<_>>()?)
            }
            ToShard::TakeGlance(call) => encode_answer(call, self.glance(call.refused_at, now)?),
            ToShard::GetTimelines(call) => encode_answer(call, self.message_timelines(&call.0)?),
            ToShard::GetRecipientTimelines(call) => encode_answer(call, self.recipient_timelines(&call.0)?),
            ToShard::GetTypes(call) => encode_answer(call, self.types()?),
            ToShard::Summarise(call) => encode_answer(call, self.summary(call.0, now)?),
            ToShard::SweepShard(call) => encode_answer(call, self.sweep(now)?),
            ToShard::GetBody(_) | ToShard::Carry(_) => Err(Problem::unavailable("This call has no answer in JSON.")),
        }
    }

    fn store_each(
        &mut self,
        deposits: &[Deposit],
        bodies: &T::Arrived,
        now: Millis,
        store: fn(&mut Self, &Deposit, &T::Arrived, usize, Millis) -> Result<Receipt>,
    ) -> Vec<Result<Receipt>> {
        let (mut receipts, mut offset) = (Vec::new(), 0);
        for deposit in deposits {
            receipts.push(store(self, deposit, bodies, offset, now));
            offset += deposit.body_bytes();
        }
        receipts
    }
}
