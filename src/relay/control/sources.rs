//! Changes to stored sources.
//!
//! They are not in the registry, from which an earlier release would drop them after a rollback.

use std::rc::Rc;

use serde_json::json;

use super::tables::ControlTables;
use super::{Control, advice};
use crate::relay::assignment::Assignment;
use crate::relay::calls::{Change, ChangeSource, Check};
use crate::relay::config::Config;
use crate::relay::log::LogLine;
use crate::relay::network::Network;
use crate::relay::registry::{Registry, too_many};
use crate::relay::stored_source::{MAX_STORED_SOURCES, StoredSource, StoredSources};
use crate::relay::{Millis, Problem, ProblemCode, Result, ShardNumber, expectation, idempotency, invalid, storage};

pub const RECORD: &str = "stored_sources";

impl<T: ControlTables> Control<T> {
    /// With every source. It is for their settings: a secret whose overlap has ended may still be in it.
    pub(super) fn whole_config(&self) -> Rc<Config> {
        self.with_stored_sources.borrow().clone()
    }

    pub(super) fn stored_sources_unless(&self, known_revision: u32) -> Option<StoredSources> {
        Some(&*self.whole_config().stored).filter(|stored| stored.revision != known_revision).cloned()
    }

    pub(super) fn assignment(&self, registry: &Registry, number: ShardNumber, source: &str) -> Assignment {
        let source_settings = self.whole_config().stored.sources.get(source).map(|stored| stored.settings.clone());
        Assignment { source_settings, ..registry.assignment(number, source) }
    }

    pub(super) fn check_source(&self, call: &ChangeSource, now: Millis) -> Result<Check> {
        let (config, new) = (self.whole_config(), self.changed_source(call, now)?);
        let old = config.stored.sources.get(&call.name);
        let changes = old.zip(new.as_ref()).map(|(old, new)| new.changes_from(old)).unwrap_or_default();
        let warnings = advice::about_source(&call.name, new.as_ref(), &self.registry(), now);
        Ok(Check { exists: old.is_some(), changes, warnings })
    }

    /// Returns its warnings.
    pub(super) async fn change_source(
        &self,
        call: &ChangeSource,
        network: &impl Network,
        now: Millis,
    ) -> Result<Vec<String>> {
        if let Some(warnings) = idempotency::recall(&self.tables, call.key.as_ref(), now)? {
            return Ok(warnings);
        }
        let (mut stored, new) = (StoredSources::clone(&self.whole_config().stored), self.changed_source(call, now)?);
        let warnings = advice::about_source(&call.name, new.as_ref(), &self.registry(), now);
        match new {
            Some(new) => stored.sources.insert(call.name.clone(), new),
            None => stored.sources.remove(&call.name),
        };
        stored.revision = self.registry().revision + 1;
        let note_revision = |registry: &mut Registry| {
            (registry.revision, registry.sources_revision) = (stored.revision, stored.revision);
            Ok(warnings)
        };
        let save = || storage::save(&self.tables, RECORD, &stored);
        let warnings = self.change_along_with(call.key.as_ref(), now, note_revision, save)?;
        self.with_stored_sources.replace(Rc::new(self.config.with_stored(Rc::new(stored), now)));
        let fields = json!({ "source": call.name, "change": call.change });
        self.log.borrow_mut().push(LogLine::new("source_changed", fields));
        // It is saved, so nothing more may fail. Shards need it only to sign as the source, and the alarm tries again.
        let _ = self.look_at_refusing_soon(now);
        self.publish(network).await;
        Ok(warnings)
    }

    /// `None` if it is deleted.
    fn changed_source(&self, call: &ChangeSource, now: Millis) -> Result<Option<StoredSource>> {
        let (config, name, mut fields) = (self.whole_config(), call.name.as_str(), call.fields.clone());
        if config.is_read_only(name) {
            let advice = format!("The source {name} is in wrangler.toml, and can be changed only there.");
            return Err(Problem::new(ProblemCode::Conflict, advice));
        }
        let old = config.stored.sources.get(name).ok_or_else(|| Problem::not_found("source"));
        if let Some(expected) = fields.remove("expect").filter(|expected| !expected.is_null()) {
            let expected = expected.as_object().ok_or_else(|| invalid!("`expect` must be an object."))?;
            expectation::check(expected, &old.clone()?.view(now), &serde_json::Map::new())?;
        }
        match (call.change, old) {
            (Change::Delete, old) => old.map(|_| None),
            (Change::Rotate, old) => old?.rotated(name, fields.into(), now).map(Some),
            (_, Ok(_)) if call.must_be_new => {
                Err(Problem::new(ProblemCode::AlreadyExists, format!("There is a source named {name} already.")))
            }
            (_, Err(_)) if config.stored.sources.len() >= MAX_STORED_SOURCES => {
                Err(too_many(MAX_STORED_SOURCES, "sources outside wrangler.toml"))
            }
            (_, old) => StoredSource::put(name, fields, old.ok(), now).map(Some),
        }
    }
}
