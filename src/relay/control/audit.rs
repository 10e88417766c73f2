//! Keeps the audit trail. `relay::audit` says how an entry goes with its change.

use super::tables::ControlTables;
use crate::relay::audit::AuditId;
use crate::relay::calls::{BeginAudit, EndAudit};
use crate::relay::{DAY, Millis, Result, first_seq_at, idempotency};

/// A year, and time to ask about it. There is no limit of count, by which a holder could push their own entries out.
const KEPT_FOR: Millis = 400 * DAY;

/// Returns the entry's id, and whether it is new. A request that comes again under its key has one entry.
pub fn begin(
    tables: &impl ControlTables,
    BeginAudit { entry, key }: &BeginAudit,
    now: Millis,
) -> Result<(AuditId, bool)> {
    let key = key.as_ref().map(|key| key.for_audit(&entry.token));
    if let Some(id) = idempotency::recall(tables, key.as_ref(), now)?
        && tables.audit_entry(id)?.is_some()
    {
        return Ok((id, false));
    }
    let id = first_seq_at(now).max(tables.newest_audit_id()?.unwrap_or(0) + 1);
    tables.transaction(|| {
        tables.save_audit_entry(id, entry)?;
        idempotency::remember(tables, key.as_ref(), id, now).map(|id| (id, true))
    })
}

pub fn end(tables: &impl ControlTables, call: &EndAudit) -> Result<()> {
    let is_confirmed = tables.audit_entry(call.id)?.is_some_and(|entry| entry.is_confirmed);
    match &call.done {
        _ if is_confirmed => Ok(()),
        Some(entry) => tables.save_audit_entry(call.id, entry),
        None => tables.delete_audit_entries(call.id, call.id + 1),
    }
}

pub fn forget_old(tables: &impl ControlTables, now: Millis) -> Result<()> {
    tables.delete_audit_entries(0, first_seq_at(now - KEPT_FOR))
}
