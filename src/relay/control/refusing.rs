//! The alert for a source that is refusing, and has accepted nothing since. Only its shards know when it last did.
//!
//! They are asked after a refusal, by the cron, and when one reports. So an alert that stays open keeps no alarm going.

use super::tables::ControlTables;
use super::{Control, RETRY_INTERVAL};
use crate::relay::alerts::{Trouble, TroubleKind};
use crate::relay::calls::TakeGlance;
use crate::relay::network::{Network, each};
use crate::relay::{HOUR, Millis, Result};

/// Forgeries between a quiet source's events must not raise an alert after each one.
const QUIET_AFTER_RECOVERY: Millis = HOUR;

impl<T: ControlTables> Control<T> {
    pub(super) async fn look_at_refusing_sources(&self, network: &impl Network, now: Millis) -> Result<()> {
        // What is known of a source may be out of date, but only ever makes it look worse than it is.
        let (registry, suspects) = (self.registry(), self.watched_sources(|record| record.is_cause_for_alert(now)));
        // A look that is due counts even if it finds nobody to ask, or the next would be due at once.
        if !suspects.is_empty() || self.next_look_at_refusing(now) == Some(now) {
            self.looked_at_refusing.set(now);
        }
        for (source, refused_at) in suspects {
            let call = TakeGlance { refused_at: Some(refused_at) };
            let shards = registry.shards().filter(|(_, shard)| shard.source == source);
            let glances = each(shards.map(async |(_, shard)| network.call(shard, &call).await.ok())).await;
            let verified_at = glances.iter().flatten().filter_map(|glance| glance.verified_at).max();
            self.note_verified(&source, verified_at);
            // A shard that does not answer may have accepted something.
            if glances.iter().all(Option::is_some) {
                self.report_refusing(Some(source), now)?;
            }
        }
        self.report_refusing(None, now)
    }

    /// Soon after a refusal that may open an alert, and not so often that a flood of them is costly.
    pub(super) fn next_look_at_refusing(&self, now: Millis) -> Option<Millis> {
        let open = self.incidents().open_subjects(TroubleKind::SourceRefusing);
        let mut watched = self.watched_sources(|record| record.refusals.is_refusing_all(record.verified_at));
        watched.retain(|source, refused_at| !open.contains(source) && now - *refused_at < 2 * RETRY_INTERVAL);
        (!watched.is_empty()).then(|| now.max(self.looked_at_refusing.get() + RETRY_INTERVAL))
    }

    /// For news from a shard, whose source may have recovered.
    pub(super) fn look_at_refusing_soon(&self, now: Millis) -> Result<()> {
        if self.incidents().open_subjects(TroubleKind::SourceRefusing).is_empty() {
            return Ok(());
        }
        self.looked_at_refusing.set(0);
        self.wake(now, now)
    }

    /// Resolves the alerts whose cause is gone, and opens that of a source whose shards have all just been asked.
    fn report_refusing(&self, asked: Option<String>, now: Millis) -> Result<()> {
        let (incidents, suspects) = (self.incidents(), self.watched_sources(|record| record.is_cause_for_alert(now)));
        let mut refusing = incidents.open_subjects(TroubleKind::SourceRefusing);
        refusing.extend(asked.filter(|source| {
            let trouble = Trouble { kind: TroubleKind::SourceRefusing, subject: source.clone() };
            incidents.resolved_at(&trouble).is_none_or(|time| now - time >= QUIET_AFTER_RECOVERY)
        }));
        refusing.retain(|source| suspects.contains_key(source));
        self.report_refusals(refusing, now).map(drop)
    }
}
