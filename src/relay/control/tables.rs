//! What the control object asks of its tables.

use std::collections::BTreeMap;

use crate::relay::refusals::SourceRecord;
use crate::relay::storage::Storage;
use crate::relay::suppression::Suppression;
use crate::relay::{Millis, Result};

pub trait ControlTables: Storage {
    fn source_records(&self) -> Result<BTreeMap<String, SourceRecord>>;
    fn save_source_record(&self, name: &str, record: &SourceRecord) -> Result<()>;

    fn suppression(&self, address: &str) -> Result<Option<SuppressionRow>>;
    fn save_suppression(&self, row: &SuppressionRow) -> Result<()>;
    /// Those that have not been removed, in order.
    fn suppressions_in(&self, range: &AddressRange, limit: usize) -> Result<Vec<Suppression>>;
    fn count_suppressions_in(&self, range: &AddressRange) -> Result<usize>;
}

/// From one address up to but not including another.
pub struct AddressRange {
    pub from: String,
    pub to: String,
    /// Only those that end in this.
    pub ending: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SuppressionRow {
    pub suppression: Suppression,
    /// A removed address keeps its row, so that the event which put it there cannot do so again.
    pub removed_at: Option<Millis>,
}
