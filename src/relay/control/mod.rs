//! The control object's decisions. It is the one object that knows all endpoints and shards; no event passes through it.
//!
//! It calls shards, and takes other calls meanwhile, so its state is in cells that are never borrowed across an await.

mod access_tokens;
mod advice;
mod allotment;
mod audit;
mod catalogue;
mod cleanups;
mod endpoints;
mod permits;
mod publish;
mod quarantines;
mod refusing;
mod replays;
mod roster;
mod sources;
mod standings;
mod suppressions;
mod tables;
mod watch;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::calls::{ToControl, encode_answer};
use super::config::Config;
use super::idempotency::{self, RequestKey};
use super::log::LogLine;
use super::network::Network;
use super::registry::Registry;
use super::stored_source::StoredSources;
use super::summary::{Directory, DirectoryEntry};
use super::{Millis, Result, SECOND, ShardNumber, storage};
pub use tables::{AddressRange, ControlTables, SendingTables, SuppressionRow};
pub use watch::{ALERT_TIMEOUT, ALERTS_PER_RUN};

/// Between tries at a shard or at the alert URL, and between looks at a spike in refusals.
pub const RETRY_INTERVAL: Millis = 15 * SECOND;

/// A second copy of the endpoints' settings that earlier releases lack, and so drop from the registry after a rollback.
const NEWER_SETTINGS: &str = "newer_settings";

pub struct Control<T: ControlTables> {
    tables: T,
    /// Without the stored sources.
    config: Rc<Config>,
    with_stored_sources: RefCell<Rc<Config>>,
    registry: RefCell<Rc<Registry>>,
    /// The latest revision that each shard is known to have, so that one broken shard costs the others nothing.
    assigned: RefCell<BTreeMap<ShardNumber, u32>>,
    quarantines: RefCell<BTreeSet<String>>,
    permit_book: RefCell<permits::PermitBook>,
    watch: RefCell<watch::Watch>,
    looked_at_refusing: Cell<Millis>,
    /// When the alarm is set for, as far as is known.
    alarm: Cell<Option<Millis>>,
    log: RefCell<Vec<LogLine>>,
}

/// What a call may need from outside.
pub struct CallContext<'a> {
    pub now: Millis,
    /// Random, for an endpoint that needs a secret.
    pub random: &'a dyn Fn() -> [u8; 32],
    pub has_service_binding: &'a dyn Fn(&str) -> bool,
    pub has_queue_binding: &'a dyn Fn(&str) -> bool,
}

impl<T: ControlTables> Control<T> {
    pub fn open(tables: T, config: Rc<Config>, now: Millis) -> Result<Self> {
        let mut registry: Registry = storage::load(&tables, "registry")?;
        // Earlier releases kept no such notes.
        registry.note_feeders();
        let stored: StoredSources = storage::load(&tables, sources::RECORD)?;
        let revision = registry.revision;
        registry.restore(storage::load(&tables, NEWER_SETTINGS)?, stored.revision);
        if registry.revision != revision {
            // Should this fail, the same is restored at the next start.
            let _ = storage::save(&tables, "registry", &registry);
        }
        let control = Self {
            with_stored_sources: RefCell::new(Rc::new(config.with_stored(Rc::new(stored), now))),
            config,
            registry: RefCell::new(Rc::new(registry)),
            assigned: RefCell::default(),
            quarantines: RefCell::new(storage::load(&tables, quarantines::RECORD)?),
            permit_book: RefCell::new(storage::load(&tables, "permits")?),
            watch: RefCell::new(watch::Watch::open(&tables)?),
            looked_at_refusing: Cell::new(0),
            alarm: Cell::new(None),
            log: RefCell::default(),
            tables,
        };
        if !control.is_published(control.registry().revision) {
            // Should this fail, the cron sets it within minutes, and meanwhile reads can be answered.
            let _ = control.wake(now, now);
        }
        Ok(control)
    }

    /// As JSON.
    pub async fn answer(&self, call: ToControl, context: &CallContext<'_>, network: &impl Network) -> Result<String> {
        let (tables, now) = (&self.tables, context.now);
        match &call {
            ToControl::Enrol(call) => encode_answer(call, self.enrol(call, now)?),
            ToControl::GetAssignment(call) => encode_answer(call, self.assignment_of(call.0)?),
            ToControl::GetDirectory(call) => encode_answer(call, self.directory()),
            ToControl::GetEndpoints(call) => encode_answer(call, self.registry().endpoints().to_vec()),
            ToControl::ChangeEndpoint(call) => encode_answer(call, self.change_endpoint(call, context, network).await?),
            ToControl::CheckEndpoint(call) => encode_answer(call, self.check_endpoint(&call.0, context)?),
            ToControl::GetStoredSources(call) => encode_answer(call, self.stored_sources_unless(call.0)),
            ToControl::ChangeSource(call) => encode_answer(call, self.change_source(call, network, now).await?),
            ToControl::CheckSource(call) => encode_answer(call, self.check_source(&call.0, now)?),
            ToControl::PingControl(call) => {
                encode_answer(call, tables.record("schema").map(|_| self.directory().shards)?)
            }
            ToControl::StartReplay(call) => encode_answer(call, self.start_replay(&call.into(), network, now).await?),
            ToControl::OrderReplay(call) => encode_answer(call, self.start_replay(call, network, now).await?),
            ToControl::StopReplay(call) => encode_answer(call, self.stop_replay(call, network, now).await?),
            ToControl::OrderCleanup(call) => encode_answer(call, self.start_cleanup(call, network, now).await?),
            ToControl::StopCleanup(call) => encode_answer(call, self.stop_cleanup(call, network, now).await?),
            ToControl::GetCleanups(call) => encode_answer(call, self.follow_cleanups(network, now).await?),
            ToControl::EnrolQuarantine(call) => encode_answer(call, self.enrol_quarantine(&call.0)?),
            ToControl::GetAccessTokens(call) => encode_answer(call, access_tokens::list(tables)?),
            ToControl::AddAccessToken(call) => encode_answer(call, access_tokens::add(tables, call, now)?),
            ToControl::RevokeAccessToken(call) => encode_answer(call, access_tokens::revoke(tables, call, now)?),
            ToControl::BeginAudit(call) => encode_answer(call, audit::begin(tables, call, now)?),
            ToControl::EndAudit(call) => encode_answer(call, audit::end(tables, call)?),
            ToControl::GetAudit(call) => encode_answer(call, tables.audit_entries(&call.0)?),
            ToControl::AskForPermits(call) => encode_answer(call, self.grant_permits(call, now)?),
            ToControl::PassOnWishes(call) => encode_answer(call, self.heed(&call.0, network, now).await?),
            ToControl::ReportTroubles(call) => encode_answer(call, self.take_report(call, now)?),
            ToControl::TakeNotes(call) => encode_answer(call, self.take_notes(&call.0, now)?),
            ToControl::GetSources(call) => encode_answer(call, self.source_records(now)?),
            ToControl::GetRefusalCounts(call) => encode_answer(call, self.refusal_counts(call.0, now)?),
            ToControl::GetIncidents(call) => {
                // So that an alert is not shown as open after its source has recovered.
                let _ = self.look_at_refusing_sources(network, now).await;
                encode_answer(call, self.incidents())
            }
            ToControl::Suppress(call) => encode_answer(call, suppressions::add(tables, &call.0)?),
            ToControl::ListSuppressions(call) => encode_answer(call, suppressions::list(tables, call)?),
            ToControl::CountSuppressions(call) => encode_answer(call, suppressions::count(tables, &call.0)?),
            ToControl::CheckSuppressions(call) => encode_answer(call, suppressions::check(tables, &call.0)?),
            ToControl::ChangeSuppressions(call) => encode_answer(call, suppressions::change(tables, call, now)?),
            ToControl::GetSuppression(call) => encode_answer(call, suppressions::get(tables, &call.0)?),
            ToControl::SuppressByHand(call) => {
                encode_answer(call, suppressions::put(tables, &call.address, call.detail.as_deref(), now)?)
            }
            ToControl::Unsuppress(call) => encode_answer(call, suppressions::remove(tables, &call.0, now)?),
            ToControl::ClaimKey(call) => encode_answer(call, idempotency::claim(tables, &call.0, now)?),
            ToControl::SettleKey(call) => {
                encode_answer(call, idempotency::settle(tables, &call.0, call.1.clone(), now)?)
            }
            ToControl::ReleaseKey(call) => encode_answer(call, idempotency::release(tables, &call.0)?),
            ToControl::SweepAll(call) => encode_answer(call, self.sweep(network, now).await?),
            ToControl::AskRoster(call) => {
                encode_answer(call, self.answer_about_roster(call.0, &call.1, network, now).await?)
            }
            ToControl::AskCatalogue(call) => encode_answer(call, catalogue::answer(tables, call.0, &call.1, now)?),
            ToControl::FindApplication(call) => encode_answer(call, self.find_application(call, network, now).await?),
            ToControl::ReportStanding(call) => encode_answer(call, self.take_standing(call, now)?),
            ToControl::GetStandings(call) => encode_answer(call, self.standings(&call.0)?),
            ToControl::VisitApplications(call) => encode_answer(call, self.visit_applications(network, now).await?),
            ToControl::GetPortalKey(call) => encode_answer(call, access_tokens::portal_key(tables, context.random)?),
        }
    }

    /// The alarm's first step. Then post each `next_alert`, and call `end_run`.
    pub async fn begin_run(&self, network: &impl Network, now: Millis) {
        self.alarm.set(None);
        self.publish(network).await;
        // Whatever fails here is left as it was, and so is looked at again.
        let _ = self.follow_cleanups(network, now).await;
        if now >= self.looked_at_refusing.get() + RETRY_INTERVAL {
            let _ = self.look_at_refusing_sources(network, now).await;
        }
    }

    /// Fails only if the next alarm cannot be set.
    pub fn end_run(&self, now: Millis) -> Result<()> {
        let flush_at = self.flush_if_due(now).unwrap_or(Some(now + RETRY_INTERVAL));
        let is_calm = self.report_gone_endpoints(now).and_then(|()| self.check_spikes(now)) == Ok(false);
        let is_done = is_calm && self.next_alert().is_none() && self.is_published(self.registry().revision);
        let retry_at = if is_done { None } else { Some(now + RETRY_INTERVAL) };
        let wakes = [retry_at, flush_at, self.next_look_at_cleanups(now), self.next_look_at_refusing(now)];
        wakes.into_iter().flatten().min().map_or(Ok(()), |at| self.wake(at, now))
    }

    pub fn take_log(&self) -> Vec<LogLine> {
        self.log.take()
    }

    fn registry(&self) -> Rc<Registry> {
        self.registry.borrow().clone()
    }

    fn change(&self, now: Millis, change: impl FnOnce(&mut Registry) -> Result<()>) -> Result<()> {
        self.change_once(None, now, change)
    }

    /// Stores a change to the registry, with an alarm that sees it to every shard, unless the key has made it already.
    fn change_once<Answer: Serialize + DeserializeOwned>(
        &self,
        key: Option<&RequestKey>,
        now: Millis,
        change: impl FnOnce(&mut Registry) -> Result<Answer>,
    ) -> Result<Answer> {
        self.change_along_with(key, now, change, || Ok(()))
    }

    /// `save_more` shares the change's transaction.
    fn change_along_with<Answer: Serialize + DeserializeOwned>(
        &self,
        key: Option<&RequestKey>,
        now: Millis,
        change: impl FnOnce(&mut Registry) -> Result<Answer>,
        save_more: impl FnOnce() -> Result<()>,
    ) -> Result<Answer> {
        if let Some(answer) = idempotency::recall(&self.tables, key, now)? {
            return Ok(answer);
        }
        let old = self.registry();
        let mut new = Registry::clone(&old);
        let answer = change(&mut new)?;
        if new.revision == old.revision {
            return Ok(answer);
        }
        let book = self.permit_book.borrow().following(&old, &new, now);
        let save = || {
            storage::save(&self.tables, "registry", &new)?;
            let newer_settings = new.newer_settings();
            if newer_settings != old.newer_settings() {
                storage::save(&self.tables, NEWER_SETTINGS, &newer_settings)?;
            }
            save_more()?;
            self.save_permit_book(&book)?;
            idempotency::remember(&self.tables, key, answer, now)
        };
        let answer = self.save_for_run(now, || self.tables.transaction(save))?;
        self.permit_book.replace(book);
        self.registry.replace(Rc::new(new));
        Ok(answer)
    }

    /// Stores something that a run must see to at once. The alarm is set first, so that it is never stored without one.
    fn save_for_run<R>(&self, now: Millis, save: impl FnOnce() -> Result<R>) -> Result<R> {
        let former = self.alarm.get();
        self.wake(now, now)?;
        save().inspect_err(|_| {
            // Left at now, it would bring a run that fails in the same way, and so on without a pause.
            self.alarm.set(None);
            let _ = self.wake(former.unwrap_or(now + RETRY_INTERVAL), now);
        })
    }

    /// Leaves an alarm that is early enough, unless it is so late that it must have been lost.
    fn wake(&self, at: Millis, now: Millis) -> Result<()> {
        if self.alarm.get().is_none_or(|alarm| at < alarm || alarm + RETRY_INTERVAL < now) {
            self.tables.set_alarm(at)?;
            self.alarm.set(Some(at));
        }
        Ok(())
    }

    fn directory(&self) -> Directory {
        let registry = self.registry();
        let endpoints = registry.endpoints().iter().map(|endpoint| DirectoryEntry {
            id: endpoint.id,
            name: endpoint.name.clone(),
            enabled: endpoint.settings.enabled,
        });
        Directory {
            shards: registry.shards().map(|(_, shard)| shard.clone()).collect(),
            endpoints: endpoints.collect(),
            replays: registry.replays().to_vec(),
            quarantines: self.quarantines(),
            sources_revision: registry.sources_revision,
            has_filters: registry.endpoints().iter().any(|endpoint| endpoint.settings.filter.is_some()),
        }
    }
}
