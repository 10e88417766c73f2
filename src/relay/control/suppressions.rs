//! Addresses that should get no more mail. They are kept until someone removes them.

use super::tables::{ControlTables, SuppressionRow};
use crate::relay::calls::{ListSuppressions, SuppressByHand};
use crate::relay::suppression::{Suppression, SuppressionReason};
use crate::relay::{Millis, Problem, Result};

/// An address keeps its first reason. Once removed, only another event that arrives later brings it back.
pub fn add(tables: &impl ControlTables, suppressions: &[Suppression]) -> Result<()> {
    for new in suppressions.iter().filter(|new| !new.address.is_empty()) {
        let is_news = tables.suppression(&new.address)?.is_none_or(|known| {
            known.removed_at.is_some_and(|time| time < new.created_at) && known.suppression.dedup_key != new.dedup_key
        });
        if is_news {
            tables.save_suppression(&SuppressionRow { suppression: new.clone(), removed_at: None })?;
        }
    }
    Ok(())
}

pub fn list(tables: &impl ControlTables, call: &ListSuppressions) -> Result<Vec<Suppression>> {
    // No address sorts between `after` and itself with the least character added.
    let from = call.prefix.clone().max(format!("{}\u{1}", call.after));
    tables.suppressions_between(&from, &format!("{}{}", call.prefix, char::MAX), call.limit)
}

pub fn get(tables: &impl ControlTables, address: &str) -> Result<Suppression> {
    in_force(tables, address)?.ok_or_else(|| Problem::not_found("suppressed address"))
}

pub fn add_by_hand(tables: &impl ControlTables, call: &SuppressByHand, now: Millis) -> Result<Suppression> {
    let suppression = match in_force(tables, &call.address)? {
        Some(known) => Suppression { detail: call.detail.clone().or(known.detail.clone()), ..known },
        None => Suppression {
            address: call.address.clone(),
            reason: SuppressionReason::Manual,
            detail: call.detail.clone(),
            source: None,
            event_id: None,
            message_id: None,
            dedup_key: None,
            created_at: now,
        },
    };
    tables.save_suppression(&SuppressionRow { suppression: suppression.clone(), removed_at: None })?;
    Ok(suppression)
}

pub fn remove(tables: &impl ControlTables, address: &str, now: Millis) -> Result<()> {
    tables.save_suppression(&SuppressionRow { suppression: get(tables, address)?, removed_at: Some(now) })
}

fn in_force(tables: &impl ControlTables, address: &str) -> Result<Option<Suppression>> {
    Ok(tables.suppression(address)?.filter(|row| row.removed_at.is_none()).map(|row| row.suppression))
}
