//! Refusals and alerts.

use std::collections::{BTreeMap, BTreeSet};

use super::Control;
use super::tables::ControlTables;
use crate::relay::alerts::{Incident, Incidents, Trouble, TroubleKind};
use crate::relay::calls::ReportTroubles;
use crate::relay::log::LogLine;
use crate::relay::refusals::{Notes, SourceRecord, flush_due_at};
use crate::relay::stats::{Range, Series, floor};
use crate::relay::{MINUTE, Millis, Problem, Result, SECOND, storage};

pub const ALERTS_PER_RUN: usize = 20;
pub const ALERT_TIMEOUT: Millis = 10 * SECOND;

/// All incidents are in one row, and customers have no limit. The Customers page lists the rest.
const MOST_ABOUT_CUSTOMERS: usize = 50;

pub struct Watch {
    sources: BTreeMap<String, SourceRecord>,
    incidents: Incidents,
    /// The sources that have changed since they were written, with the counts to add to their history.
    unflushed: BTreeMap<String, Series>,
    flushed_at: Millis,
    noted_at: Millis,
}

impl Watch {
    pub fn open(tables: &impl ControlTables) -> Result<Self> {
        let (sources, incidents) = (tables.source_records()?, storage::load(tables, "incidents")?);
        Ok(Self { sources, incidents, unflushed: BTreeMap::new(), flushed_at: 0, noted_at: 0 })
    }

    fn note(&mut self, notes: &BTreeMap<String, Notes>, now: Millis) {
        self.noted_at = now;
        for (name, Notes { refusals, setup_token }) in notes {
            let minutes = self.unflushed.entry(name.clone()).or_default();
            let record = self.sources.entry(name.clone()).or_default();
            if setup_token.is_some() {
                record.setup_token.clone_from(setup_token);
            }
            for refusal in refusals {
                minutes.entry(floor(refusal.at, MINUTE)).or_default().refused += refusal.count;
                record.refusals.record(refusal.clone());
            }
        }
    }

    fn flush(&mut self, tables: &impl ControlTables, now: Millis) -> Result<()> {
        if self.unflushed.is_empty() {
            return Ok(());
        }
        tables.transaction(|| {
            for (name, record) in &self.sources {
                if let Some(minutes) = self.unflushed.get(name) {
                    tables.save_source_record(name, record)?;
                    storage::add_history(tables, name, minutes.clone())?;
                }
            }
            Ok(())
        })?;
        self.unflushed.clear();
        self.flushed_at = now;
        Ok(())
    }
}

impl<T: ControlTables> Control<T> {
    /// The oldest alert that is still to be posted, and the URL to post it to.
    pub fn next_alert(&self) -> Option<(&str, Incident)> {
        self.config.alert_url.as_deref().zip(self.watch.borrow().incidents.unsent.front().cloned())
    }

    pub fn note_alert_sent(&self, sent: &Incident) -> Result<()> {
        let mut incidents = self.incidents();
        incidents.unsent.retain(|unsent| unsent != sent);
        self.save_incidents(incidents)
    }

    pub(super) fn take_notes(&self, notes: &BTreeMap<String, Notes>, now: Millis) -> Result<()> {
        self.watch.borrow_mut().note(notes, now);
        self.check_spikes(now)?;
        // An alarm and not a timer, for which Cloudflare would bill the object as awake.
        let wakes = self.flush_if_due(now)?.into_iter().chain(self.next_look_at_refusing(now));
        wakes.min().map_or(Ok(()), |at| self.wake(at, now))
    }

    /// The configured sources whose records pass the test, each with the time of its latest refusal.
    pub(super) fn watched_sources(&self, test: impl Fn(&SourceRecord) -> bool) -> BTreeMap<String, Millis> {
        let (watch, config) = (self.watch.borrow(), self.whole_config());
        let passing = watch.sources.iter().filter(|(name, record)| config.sources.contains_key(*name) && test(record));
        passing.filter_map(|(name, record)| Some((name.clone(), record.refusals.entries.front()?.at))).collect()
    }

    pub(super) fn note_verified(&self, source: &str, verified_at: Option<Millis>) {
        let mut watch = self.watch.borrow_mut();
        if let Some(record) = watch.sources.get_mut(source).filter(|record| verified_at > record.verified_at) {
            record.verified_at = verified_at;
            // Without this, the shards are only asked again.
            let _ = self.tables.save_source_record(source, record);
        }
    }

    /// Says when to ask again, if refusals are still held in memory.
    pub(super) fn flush_if_due(&self, now: Millis) -> Result<Option<Millis>> {
        let mut watch = self.watch.borrow_mut();
        let due_at = flush_due_at(watch.flushed_at, watch.noted_at);
        if !watch.unflushed.is_empty() && now < due_at {
            return Ok(Some(due_at));
        }
        watch.flush(&self.tables, now).map(|()| None)
    }

    /// They are written first, since a count that has been shown must not be lower after a crash.
    pub(super) fn source_records(&self, now: Millis) -> Result<BTreeMap<String, SourceRecord>> {
        let mut watch = self.watch.borrow_mut();
        watch.flush(&self.tables, now)?;
        Ok(watch.sources.clone())
    }

    pub(super) fn refusal_counts(&self, range: Range, now: Millis) -> Result<BTreeMap<String, Series>> {
        self.watch.borrow_mut().flush(&self.tables, now)?;
        let mut counts: BTreeMap<String, Series> = BTreeMap::new();
        for (source, finer) in storage::history(&self.tables, range)? {
            range.gather(counts.entry(source).or_default(), &finer);
        }
        Ok(counts)
    }

    pub(super) fn incidents(&self) -> Incidents {
        self.watch.borrow().incidents.clone()
    }

    /// Opens and resolves the alerts on spikes in refusals, and says whether any is open.
    pub(super) fn check_spikes(&self, now: Millis) -> Result<bool> {
        self.report_refusals(self.incidents().open_subjects(TroubleKind::SourceRefusing), now)
    }

    /// The same, with the sources that are refusing. One reporter has both kinds, so that after a rollback old code
    /// resolves the kind that it does not know.
    pub(super) fn report_refusals(&self, refusing: BTreeSet<String>, now: Millis) -> Result<bool> {
        let mut spikes = BTreeSet::new();
        let incidents = self.incidents();
        for (name, record) in &self.watch.borrow().sources {
            let trouble = Trouble { kind: TroubleKind::RefusalSpike, subject: name.clone() };
            if record.refusals.is_spiking(self.config.refusal_spike, incidents.is_open(&trouble), now) {
                spikes.insert(trouble);
            }
        }
        let is_spiking = !spikes.is_empty();
        let refusing = refusing.into_iter().map(|subject| Trouble { kind: TroubleKind::SourceRefusing, subject });
        self.report("refusals", spikes.into_iter().chain(refusing).collect(), now)?;
        Ok(is_spiking)
    }

    /// A call that its shard gave up on can still arrive, after a later one that it must not undo.
    pub(super) fn take_report(&self, call: &ReportTroubles, now: Millis) -> Result<()> {
        if let Some(sent_at) = call.sent_at {
            let mut latest: BTreeMap<String, Millis> = storage::load(&self.tables, "reported_at")?;
            if latest.insert(call.reporter.clone(), sent_at).is_some_and(|known| known > sent_at) {
                return Err(Problem::unavailable("A later report has come already."));
            }
            storage::save(&self.tables, "reported_at", &latest)?;
        }
        self.look_at_refusing_soon(now)?;
        self.report(&call.reporter, call.troubles.clone(), now)
    }

    /// Takes one application's troubles before and after a change. Those that are over have recovered, if `is_recovery`.
    pub(super) fn report_customer(
        &self,
        before: &[Trouble],
        after: &[Trouble],
        is_recovery: bool,
        now: Millis,
    ) -> Result<()> {
        let mut incidents = self.incidents();
        let mut open = Vec::from_iter(incidents.open_troubles().filter(|one| one.kind.is_about_customer()).cloned());
        let over = Vec::from_iter(open.extract_if(.., |trouble| before.contains(trouble) && !after.contains(trouble)));
        open.extend(after.iter().filter(|trouble| !before.contains(trouble)).cloned());
        let oldest = open.drain(..open.len().saturating_sub(MOST_ABOUT_CUSTOMERS));
        for trouble in oldest.chain(over.into_iter().filter(|_| !is_recovery)) {
            incidents.forget(&trouble);
        }
        self.report_into(incidents, "applications", open.into_iter().collect(), now)
    }

    pub(super) fn report(&self, reporter: &str, troubles: BTreeSet<Trouble>, now: Millis) -> Result<()> {
        self.report_into(self.incidents(), reporter, troubles, now)
    }

    fn report_into(
        &self,
        mut incidents: Incidents,
        reporter: &str,
        troubles: BTreeSet<Trouble>,
        now: Millis,
    ) -> Result<()> {
        let registry = self.registry();
        let changes = incidents.report(reporter, troubles, |name| registry.endpoint_named(name).is_ok(), now);
        let lines: Vec<_> = changes.iter().map(|incident| LogLine::new("alert", incident.view())).collect();
        if self.config.alert_url.is_some() {
            incidents.announce(changes);
        }
        let save = || self.save_incidents(incidents);
        if lines.is_empty() { save() } else { self.save_for_run(now, save) }?;
        self.log.borrow_mut().extend(lines);
        Ok(())
    }

    fn save_incidents(&self, incidents: Incidents) -> Result<()> {
        let mut watch = self.watch.borrow_mut();
        if incidents != watch.incidents {
            storage::save(&self.tables, "incidents", &incidents)?;
            watch.incidents = incidents;
        }
        Ok(())
    }
}
