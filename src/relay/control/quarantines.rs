//! The sources that have had a request quarantined. None is ever removed, so that an erasure misses none.
//!
//! They are not in the registry, from which an earlier release would drop them after a rollback.

use std::collections::BTreeSet;

use super::Control;
use super::tables::ControlTables;
use crate::relay::calls::SweepQuarantine;
use crate::relay::network::{Network, each};
use crate::relay::quarantined::quarantine_name;
use crate::relay::{Result, storage};

pub const RECORD: &str = "quarantines";

impl<T: ControlTables> Control<T> {
    pub(super) fn quarantines(&self) -> BTreeSet<String> {
        self.quarantines.borrow().clone()
    }

    pub(super) fn enrol_quarantine(&self, source: &str) -> Result<()> {
        let mut sources = self.quarantines();
        sources.insert(source.into());
        storage::save(&self.tables, RECORD, &sources)?;
        self.quarantines.replace(sources);
        Ok(())
    }

    pub(super) async fn sweep_quarantines(&self, network: &impl Network) {
        let sources = self.quarantines();
        each(sources.iter().map(async |source| network.call(&quarantine_name(source), &SweepQuarantine).await)).await;
    }
}
