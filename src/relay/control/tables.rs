//! What the control object asks of its tables.

use std::collections::BTreeMap;

use crate::relay::audit::{AuditEntry, AuditId, AuditQuery};
use crate::relay::cursor::Order;
use crate::relay::refusals::SourceRecord;
use crate::relay::sending::event_type::EventType;
use crate::relay::sending::roster::{RosterEntry, RosterQuery};
use crate::relay::storage::Storage;
use crate::relay::suppression::Suppression;
use crate::relay::{Millis, Result};

pub trait ControlTables: Storage + SendingTables {
    fn source_records(&self) -> Result<BTreeMap<String, SourceRecord>>;
    fn save_source_record(&self, name: &str, record: &SourceRecord) -> Result<()>;

    fn suppression(&self, address: &str) -> Result<Option<SuppressionRow>>;
    fn save_suppression(&self, row: &SuppressionRow) -> Result<()>;
    fn delete_suppression(&self, address: &str) -> Result<()>;
    /// Those that have not been removed, in order.
    fn suppressions_in(&self, range: &AddressRange, limit: usize) -> Result<Vec<Suppression>>;
    fn count_suppressions_in(&self, range: &AddressRange) -> Result<usize>;

    fn audit_entry(&self, id: AuditId) -> Result<Option<AuditEntry>>;
    fn newest_audit_id(&self) -> Result<Option<AuditId>>;
    fn save_audit_entry(&self, id: AuditId, entry: &AuditEntry) -> Result<()>;
    fn audit_entries(&self, query: &AuditQuery) -> Result<Vec<(AuditId, AuditEntry)>>;
    /// From one id up to but not including another.
    fn delete_audit_entries(&self, from: AuditId, to: AuditId) -> Result<()>;
    /// Each target that is an address and holds this text becomes `filter::HIDDEN`.
    fn hide_audited_addresses(&self, text: &str) -> Result<()>;
}

pub trait SendingTables {
    /// The one with this id, uid or former uid.
    fn roster_entry(&self, name: &str) -> Result<Option<RosterEntry>>;
    fn save_roster_entry(&self, entry: &RosterEntry) -> Result<()>;
    fn roster_entries(&self, query: &RosterQuery) -> Result<Vec<RosterEntry>>;
    /// Longest due first.
    fn roster_entries_due(&self, by: Millis, limit: usize) -> Result<Vec<RosterEntry>>;
    /// Each entry that is due later gets this `visit_at`.
    fn bring_visits_forward(&self, to: Millis) -> Result<()>;

    fn event_type(&self, name: &str) -> Result<Option<EventType>>;
    fn save_event_type(&self, event_type: &EventType) -> Result<()>;
    fn delete_event_type(&self, name: &str) -> Result<()>;
    /// By name.
    fn event_types(
        &self,
        beyond: Option<&str>,
        order: Order,
        limit: usize,
        with_schemas: bool,
    ) -> Result<Vec<EventType>>;
    fn count_event_types(&self) -> Result<usize>;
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
