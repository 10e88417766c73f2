//! Follows how applications are doing: for alerts, for the dashboard, and to know which of them the cron must visit.

use serde_json::{Value, json};

use super::Control;
use super::tables::ControlTables;
use crate::relay::alerts::{Trouble, TroubleKind};
use crate::relay::calls::{ReportStanding, VisitApplication};
use crate::relay::log::LogLine;
use crate::relay::network::{Network, each};
use crate::relay::sending::ids::object_of;
use crate::relay::sending::roster::{RosterEntry, RosterQuery};
use crate::relay::text::format_time;
use crate::relay::{DAY, HOUR, MINUTE, Millis, Problem, Result, storage};

/// Of the 1,000 calls that a request may make, at up to two each.
const VISITS_PER_CRON: usize = 300;

/// For an application whose object did not answer, so that it does not keep the others from their turn.
const AFTER_FAILED_VISIT: Millis = 15 * MINUTE;

/// The one by which visits were planned.
const RETENTION: &str = "applications_retention";

impl<T: ControlTables> Control<T> {
    pub(super) fn take_standing(&self, call: &ReportStanding, now: Millis) -> Result<()> {
        self.follow_retention(now)?;
        let old = self.tables.roster_entry(&call.application)?.ok_or_else(|| Problem::not_found("application"))?;
        if old.reported_at > call.sent_at {
            return Err(Problem::unavailable("A later report has come already."));
        }
        let new = RosterEntry { standing: call.standing.clone(), reported_at: call.sent_at, ..old.clone() };
        self.save_entry(&old, new, now)
    }

    /// With its alerts, and the time of its next visit.
    pub(super) fn save_entry(&self, old: &RosterEntry, mut new: RosterEntry, now: Millis) -> Result<()> {
        let latest = match &new.standing {
            standing if standing.is_retrying || standing.awaits_expiry && new.application.is_deleted => {
                Some(now + HOUR)
            }
            standing => standing.awaits_expiry.then_some(now + self.config.retention),
        };
        new.visit_at = latest.map(|latest| latest.min(old.visit_at.unwrap_or(latest)));
        let (before, after) = (troubles(old), troubles(&new));
        self.tables.save_roster_entry(&new)?;
        // One that is deleted or has another uid has not recovered.
        let is_same = !new.application.is_deleted && new.application.uid == old.application.uid;
        if before != after
            && let Err(problem) = self.report_customer(&before, &after, is_same, now)
        {
            // So that the report that is made again finds the change again.
            self.tables.save_roster_entry(old)?;
            return Err(problem);
        }
        Ok(())
    }

    pub(super) fn standings(&self, query: &RosterQuery) -> Result<Vec<(i64, Value)>> {
        let view = |RosterEntry { number, application, standing, .. }| {
            let view = json!({
                "id": application.id, "uid": application.uid, "name": application.name,
                "createdAt": format_time(application.created_at),
                "failingEndpoints": standing.failing_endpoints,
                "failingSince": standing.failing_since.and_then(format_time),
                "switchedOffEndpoints": standing.switched_off_endpoints, "storageShort": standing.is_storage_short,
            });
            (number, view)
        };
        Ok(self.tables.roster_entries(query)?.into_iter().map(view).collect())
    }

    /// An application with nothing to retry and nothing to expire is never due.
    pub(super) async fn visit_applications(&self, network: &impl Network, now: Millis) -> Result<()> {
        self.follow_retention(now)?;
        let visits = self.tables.roster_entries_due(now, VISITS_PER_CRON)?.into_iter().map(async |entry| {
            let id = entry.application.id.clone();
            let visited = self.visit(entry, network).await;
            let Some(entry) = self.tables.roster_entry(&id)? else { return Ok(()) };
            let visit_at = match visited {
                Ok(_) if entry.standing.is_retrying => Some(now + HOUR),
                // Messages expire together once a day. With none left, the application will say that it needs no visit.
                Ok(expires_at) => entry
                    .standing
                    .awaits_expiry
                    .then(|| expires_at.unwrap_or(0).max(now + DAY.min(self.config.retention))),
                Err(problem) => {
                    self.log.borrow_mut().push(LogLine::problem("visit_failed", &problem));
                    Some(now + AFTER_FAILED_VISIT)
                }
            };
            self.tables.save_roster_entry(&RosterEntry { visit_at, tell_again_at: now + AFTER_FAILED_VISIT, ..entry })
        });
        each(visits).await.into_iter().collect()
    }

    /// Whoever shortens the retention expects room at once, also in applications that are idle.
    fn follow_retention(&self, now: Millis) -> Result<()> {
        let former: Millis = storage::load(&self.tables, RETENTION)?;
        if self.config.retention < former {
            self.tables.bring_visits_forward(now)?;
        }
        if self.config.retention == former {
            Ok(())
        } else {
            storage::save(&self.tables, RETENTION, &self.config.retention)
        }
    }

    async fn visit(&self, entry: RosterEntry, network: &impl Network) -> Result<Option<Millis>> {
        let object = object_of(&entry.application.id);
        if entry.is_untold {
            self.tell(entry.application, network).await?;
        }
        Ok(network.call(&object, &VisitApplication).await?)
    }
}

fn troubles(RosterEntry { application, standing, .. }: &RosterEntry) -> Vec<Trouble> {
    let kinds = [
        standing.has_dead_endpoint.then_some(TroubleKind::CustomerSwitchedOff),
        standing.is_storage_short.then_some(TroubleKind::CustomerStorage),
    ];
    let subject = application.uid.as_ref().unwrap_or(&application.id);
    let kinds = kinds.into_iter().flatten().filter(|_| !application.is_deleted);
    kinds.map(|kind| Trouble { kind, subject: subject.clone() }).collect()
}
