//! Refusals and alerts.

use std::collections::{BTreeMap, BTreeSet};

use super::Control;
use crate::edge::message::{Notes, SourceRecord};
use crate::edge::sql::{Json, Sql};
use crate::edge::{Result, body, history, host, outbound};
use crate::relay::alerts::{Incidents, Kind, Trouble};
use crate::relay::refusals::flush_due_at;
use crate::relay::stats::{Range, Series, floor};
use crate::relay::{MINUTE, Millis, Problem, SECOND};

const ALERTS_PER_RUN: usize = 20;

pub struct Watch {
    pub sources: BTreeMap<String, SourceRecord>,
    pub incidents: Incidents,
    /// The sources that have changed since they were written, with the counts to add to their history.
    unflushed: BTreeMap<String, Series>,
    flushed_at: Millis,
    noted_at: Millis,
}

impl Watch {
    pub fn open(sql: &Sql) -> Result<Self> {
        let rows = sql.rows("SELECT name, record FROM sources", &[])?;
        let sources = rows.into_iter().map(|(name, Json(record))| (name, record)).collect();
        Ok(Self { sources, incidents: sql.load("incidents")?, unflushed: BTreeMap::new(), flushed_at: 0, noted_at: 0 })
    }

    fn note(&mut self, notes: BTreeMap<String, Notes>, now: Millis) {
        self.noted_at = now;
        for (name, Notes { refusals, setup_token }) in notes {
            let minutes = self.unflushed.entry(name.clone()).or_default();
            let record = self.sources.entry(name).or_default();
            record.setup_token = setup_token.or(record.setup_token.take());
            for refusal in refusals {
                minutes.entry(floor(refusal.at, MINUTE)).or_default().refused += refusal.count;
                record.refusals.record(refusal);
            }
        }
    }

    fn flush(&mut self, sql: &Sql) -> Result<()> {
        for (name, minutes) in std::mem::take(&mut self.unflushed) {
            sql.run("INSERT OR REPLACE INTO sources VALUES (?, ?)", &[&name, &Json(self.sources.get(&name))])?;
            history::add(sql, &name, minutes)?;
        }
        Ok(())
    }
}

impl Control {
    pub(super) async fn take_notes(&self, notes: BTreeMap<String, Notes>, now: Millis) -> Result<()> {
        self.watch.borrow_mut().note(notes, now);
        self.check_spikes(now)?;
        // An alarm and not a timer, for which Cloudflare would bill the object as awake.
        match self.flush_if_due(now)? {
            Some(due_at) => self.sql.set_alarm_by(due_at).await,
            None => Ok(()),
        }
    }

    /// Says when to ask again, if refusals are still held in memory.
    pub(super) fn flush_if_due(&self, now: Millis) -> Result<Option<Millis>> {
        let mut watch = self.watch.borrow_mut();
        if watch.unflushed.is_empty() {
            return Ok(None);
        }
        let due_at = flush_due_at(watch.flushed_at, watch.noted_at);
        if now < due_at {
            return Ok(Some(due_at));
        }
        watch.flushed_at = now;
        watch.flush(&self.sql).map(|()| None)
    }

    pub(super) fn refusal_counts(&self, range: Range) -> Result<BTreeMap<String, Series>> {
        let mut counts: BTreeMap<String, Series> = BTreeMap::new();
        for (source, finer) in history::read(&self.sql, range)?.into_iter().chain(self.watch.borrow().unflushed.clone())
        {
            range.gather(counts.entry(source).or_default(), &finer);
        }
        Ok(counts)
    }

    /// Opens and resolves the alerts on refusals, and says whether any is open.
    pub(super) fn check_spikes(&self, now: Millis) -> Result<bool> {
        let threshold = host::config(&self.env).refusal_spike;
        let spikes: BTreeSet<_> = {
            let Watch { sources, incidents, .. } = &*self.watch.borrow();
            let spike = |(name, record): (&String, &SourceRecord)| {
                let trouble = Trouble { kind: Kind::RefusalSpike, subject: name.clone() };
                record.refusals.is_spiking(threshold, incidents.is_open(&trouble), now).then_some(trouble)
            };
            sources.iter().filter_map(spike).collect()
        };
        let is_spiking = !spikes.is_empty();
        self.report("refusals", spikes, now).map(|()| is_spiking)
    }

    pub(super) fn report(&self, reporter: &str, troubles: BTreeSet<Trouble>, now: Millis) -> Result<()> {
        let mut incidents = self.watch.borrow().incidents.clone();
        let changes = incidents.report(reporter, troubles, now);
        if !changes.is_empty() {
            changes.iter().for_each(|incident| host::log("alert", incident.view()));
            self.sql.set_alarm(now)?;
        }
        if host::config(&self.env).alert_url.is_some() {
            incidents.announce(changes);
        }
        self.save_incidents(incidents)
    }

    /// Posts alerts in order, and says whether all are sent.
    pub(super) async fn announce(&self) -> Result<bool> {
        let config = host::config(&self.env);
        for _ in 0..ALERTS_PER_RUN {
            let next = self.watch.borrow().incidents.unsent.front().cloned();
            let (Some(url), Some(incident)) = (&config.alert_url, next) else { return Ok(true) };
            let sent = match outbound::post_json(url, &incident.notification().to_string(), 10 * SECOND).await {
                Ok(response) => {
                    body::start_of(&response, 1, SECOND).await;
                    let refused = || {
                        Problem::new(502, "origin_unreachable", format!("ALERT_URL answered {}.", response.status()))
                    };
                    response.ok().then_some(()).ok_or_else(refused)
                }
                Err(problem) => Err(problem),
            };
            sent.inspect_err(|problem| host::log_problem("alert_unsent", problem))?;
            let mut incidents = self.watch.borrow().incidents.clone();
            incidents.unsent.retain(|unsent| *unsent != incident);
            self.save_incidents(incidents)?;
        }
        Ok(false)
    }

    fn save_incidents(&self, incidents: Incidents) -> Result<()> {
        let mut watch = self.watch.borrow_mut();
        if incidents != watch.incidents {
            self.sql.store("incidents", &incidents)?;
            watch.incidents = incidents;
        }
        Ok(())
    }
}
