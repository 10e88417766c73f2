//! The alert for a source that is refusing, and has accepted nothing since. Only its shards know when it last did.

use super::tables::ControlTables;
use super::{Control, RETRY_INTERVAL};
use crate::relay::alerts::{Trouble, TroubleKind};
use crate::relay::calls::TakeGlance;
use crate::relay::network::{Network, each};
use crate::relay::{HOUR, MINUTE, Millis, Result};

/// For this long after a refusal the alarm looks. Later the cron does, so that a stray request costs few alarms.
const WATCHED_FOR: Millis = 2 * MINUTE;

/// Forgeries between a quiet source's events must not raise an alert after each one.
const QUIET_AFTER_RECOVERY: Millis = HOUR;

impl<T: ControlTables> Control<T> {
    pub(super) async fn look_at_refusing_sources(&self, network: &impl Network, now: Millis) -> Result<()> {
        let (registry, incidents) = (self.registry(), self.incidents());
        let mut refusing = incidents.open_subjects(TroubleKind::SourceRefusing);
        // What is known of a source may be out of date, but only ever makes it look worse than it is.
        let suspects = self.watched_sources(|record| record.is_cause_for_alert(now));
        refusing.retain(|source| suspects.contains(source));
        for source in suspects {
            self.looked_at_refusing.set(now);
            let shards = registry.shards().filter(|(_, shard)| shard.source == source);
            let glances = each(shards.map(async |(_, shard)| network.call(shard, &TakeGlance).await.ok())).await;
            let Some(glances) = glances.into_iter().collect::<Option<Vec<_>>>() else { continue };
            let record = self.note_verified(&source, glances.iter().filter_map(|glance| glance.verified_at).max());
            let trouble = Trouble { kind: TroubleKind::SourceRefusing, subject: source.clone() };
            if !record.is_cause_for_alert(now) {
                refusing.remove(&source);
            } else if incidents.resolved_at(&trouble).is_none_or(|time| now - time >= QUIET_AFTER_RECOVERY) {
                refusing.insert(source);
            }
        }
        self.report_refusals(refusing, now).map(drop)
    }

    pub(super) fn next_look_at_refusing(&self, now: Millis) -> Option<Millis> {
        let watched = self.watched_sources(|record| {
            let is_recent = record.refusals.entries.front().is_some_and(|latest| now - latest.at < WATCHED_FOR);
            is_recent && record.refusals.is_refusing_all(record.verified_at)
        });
        (!watched.is_empty()).then(|| now.max(self.looked_at_refusing.get() + RETRY_INTERVAL))
    }
}
