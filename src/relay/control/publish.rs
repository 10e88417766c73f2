//! The control object's side of the placement protocol: it makes layouts live, tells the shards, and retires layouts.

use std::collections::{BTreeMap, BTreeSet};

use super::tables::ControlTables;
use super::{Control, audit};
use crate::relay::assignment::Assignment;
use crate::relay::calls::{Assign, AssignToOldCode, Enrol, SweepShard};
use crate::relay::network::{CallError, Network, each};
use crate::relay::placement::ShardName;
use crate::relay::registry::Registry;
use crate::relay::{Millis, Problem, Result, ShardNumber, idempotency, storage};

/// The latest revision that every shard has. Earlier releases keep one of their own, which says less: see `Assign`.
const PUBLISHED: &str = "published_whole";

impl<T: ControlTables> Control<T> {
    pub(super) fn enrol(&self, Enrol { shard, layout }: &Enrol, now: Millis) -> Result<Assignment> {
        self.change(now, |registry| registry.enrol(&shard.source, *layout))?;
        self.look_at_refusing_soon(now)?;
        let registry = self.registry();
        let (number, _) =
            registry.shards().find(|(_, name)| *name == shard).ok_or_else(|| Problem::not_found("shard"))?;
        Ok(self.assignment(&registry, number, &shard.source))
    }

    pub(super) fn assignment_of(&self, number: ShardNumber) -> Result<Assignment> {
        let registry = self.registry();
        let (_, shard) = registry.shards().nth(number.into()).ok_or_else(|| Problem::not_found("shard"))?;
        Ok(self.assignment(&registry, number, &shard.source))
    }

    pub(super) fn is_published(&self, revision: u32) -> bool {
        self.published() >= revision
    }

    /// Gives each shard that lacks it the latest assignment, and says whether all were reached.
    pub(super) async fn publish(&self, network: &impl Network) -> bool {
        let registry = self.registry();
        if self.is_published(registry.revision) {
            return true;
        }
        let behind = registry.shards().filter(|(number, _)| !self.has_assigned(*number, registry.revision));
        let reached = each(behind.map(|(number, shard)| self.assign(&registry, number, shard, network))).await;
        if registry.shards().all(|(number, _)| self.has_assigned(number, registry.revision)) {
            // Without this note, the shards are only sent their copy once more.
            let _ = storage::save(&self.tables, PUBLISHED, &registry.revision.max(self.published()));
        }
        reached.into_iter().all(|was_reached| was_reached)
    }

    /// Visits every shard, which re-arms its alarm, and every quarantine. Retires the layouts that no longer hold events.
    pub(super) async fn sweep(&self, network: &impl Network, now: Millis) -> Result<()> {
        let registry = self.registry();
        let answers = each(registry.shards().map(async |(_, shard)| network.call(shard, &SweepShard).await)).await;

        // Of a source that is gone or has a mistake, the number of shards that is meant is not known.
        let config = self.whole_config();
        let sound = config.sources.iter().filter(|(_, source)| source.verifier.is_ok());
        let mut in_use: BTreeMap<&str, BTreeSet<u16>> =
            sound.map(|(name, source)| (name.as_str(), [source.settings.layout()].into())).collect();
        for ((_, shard), answer) in registry.shards().zip(answers) {
            match (answer, in_use.get_mut(shard.source.as_str())) {
                (Ok(held), Some(layouts)) => layouts.extend(held),
                // It may hold events under any of them.
                _ => drop(in_use.remove(shard.source.as_str())),
            }
        }
        // A layout that was enrolled meanwhile has not been asked about.
        if self.registry().revision == registry.revision {
            self.change(now, |registry| {
                for (source, layouts) in &in_use {
                    registry.retire_layouts(source, layouts);
                }
                Ok(())
            })?;
        }
        self.sweep_quarantines(network).await;
        // The cron is the remedy for a lost alarm, so it does not trust what is believed of it.
        self.alarm.set(None);
        self.wake(now, now)?;
        audit::forget_old(&self.tables, now)?;
        // They may hold secrets.
        idempotency::forget_old(&self.tables, now)
    }

    async fn assign(
        &self,
        registry: &Registry,
        number: ShardNumber,
        shard: &ShardName,
        network: &impl Network,
    ) -> bool {
        let call = Assign(self.assignment(registry, number, &shard.source));
        match network.call(shard, &call).await {
            Ok(()) => {
                if !self.has_assigned(number, registry.revision) {
                    self.assigned.borrow_mut().insert(number, registry.revision);
                }
                true
            }
            Err(CallError::Refused(_)) => network.call(shard, &AssignToOldCode(call.0)).await.is_ok(),
            Err(CallError::Unanswered(_)) => false,
        }
    }

    pub(super) fn has_assigned(&self, number: ShardNumber, revision: u32) -> bool {
        self.assigned.borrow().get(&number).is_some_and(|known| *known >= revision)
    }

    fn published(&self) -> u32 {
        storage::load(&self.tables, PUBLISHED).unwrap_or(0)
    }
}
