//! Addresses that should get no more mail. They are kept until someone removes them.

use serde_json::{Value, json};

use super::tables::{AddressRange, ControlTables, SuppressionRow};
use crate::relay::address::cleaned;
use crate::relay::calls::{ChangeSuppressions, ListSuppressions, SuppressionChange};
use crate::relay::suppression::{Ground, Suppression, SuppressionReason};
use crate::relay::text::address;
use crate::relay::{Millis, Problem, ProblemCode, Result, SECOND, idempotency};

/// For what senders report.
pub fn add(tables: &impl ControlTables, suppressions: &[Suppression]) -> Result<()> {
    for new in suppressions.iter().filter(|new| !new.address.is_empty()) {
        let is_old_news = |row: SuppressionRow| {
            row.removed_at.is_some_and(|time| !outweighs_removal(&new.first, &row.suppression, time))
        };
        if !tables.suppression(&new.address)?.is_some_and(is_old_news) {
            add_one(tables, new)?;
        }
    }
    Ok(())
}

pub fn list(tables: &impl ControlTables, call: &ListSuppressions) -> Result<Vec<Suppression>> {
    tables.suppressions_in(&range(call), call.limit)
}

pub fn count(tables: &impl ControlTables, call: &ListSuppressions) -> Result<usize> {
    tables.count_suppressions_in(&range(call))
}

pub fn get(tables: &impl ControlTables, typed: &str) -> Result<Suppression> {
    find(tables, typed)?.ok_or_else(|| Problem::not_found("suppressed address"))
}

/// Those of the addresses that are on the list.
pub fn check(tables: &impl ControlTables, typed: &[String]) -> Result<Vec<Suppression>> {
    typed.iter().filter_map(|typed| find(tables, typed).transpose()).collect()
}

/// All of it or none. Is answered as the API shows it.
pub fn change(tables: &impl ControlTables, call: &ChangeSuppressions, now: Millis) -> Result<Value> {
    idempotency::once(tables, call.key.as_ref(), now, || apply(tables, &call.change, now))
}

/// An address that is on the list already takes the note, if there is one.
pub fn put(tables: &impl ControlTables, address: &str, note: Option<&str>, now: Millis) -> Result<Suppression> {
    let known = in_force(tables, address)?.unwrap_or_else(|| Suppression::by_hand(address.into(), None, now));
    let note = note.or(known.note.as_deref()).filter(|note| !note.is_empty()).map(String::from);
    save(tables, Suppression { note, ..known })
}

pub fn remove(tables: &impl ControlTables, typed: &str, now: Millis) -> Result<()> {
    tables.save_suppression(&SuppressionRow { suppression: get(tables, typed)?, removed_at: Some(now) })
}

/// For an erasure. An address that is in force stays, since its owner must still get no mail.
pub fn forget_if_removed(tables: &impl ControlTables, text: &str) -> Result<()> {
    let address = address(text);
    let is_removed = tables.suppression(&address)?.is_some_and(|row| row.removed_at.is_some());
    if is_removed { tables.delete_suppression(&address) } else { Ok(()) }
}

fn apply(tables: &impl ControlTables, change: &SuppressionChange, now: Millis) -> Result<Value> {
    Ok(match change {
        SuppressionChange::Put { address, note } => put(tables, address, note.as_deref(), now)?.view(),
        SuppressionChange::SetNote { address, note, expected } => {
            let known = get(tables, address)?;
            let current = known.note.as_deref().unwrap_or_default();
            if current != note && expected.as_ref().is_some_and(|expected| expected != current) {
                return Err(Problem::new(ProblemCode::Conflict, "Someone else has changed `note` meanwhile."));
            }
            put(tables, &known.address, Some(note), now)?.view()
        }
        SuppressionChange::Remove(address) => json!(remove(tables, address, now)?),
        SuppressionChange::AddAll(suppressions) => {
            let mut added = 0;
            for new in suppressions {
                added += usize::from(add_one(tables, new)?);
            }
            json!({ "added": added, "alreadyListed": suppressions.len() - added })
        }
        SuppressionChange::RemoveAll(addresses) => {
            let mut removed = 0;
            for typed in addresses {
                if let Some(suppression) = find(tables, typed)? {
                    tables.save_suppression(&SuppressionRow { suppression, removed_at: Some(now) })?;
                    removed += 1;
                }
            }
            json!({ "removed": removed, "notListed": addresses.len() - removed })
        }
    })
}

/// Says whether the address is new to the list.
fn add_one(tables: &impl ControlTables, new: &Suppression) -> Result<bool> {
    let known = in_force(tables, &new.address)?;
    let joined = known.clone().map_or_else(|| new.clone(), |known| known.joined_by(new));
    if known.as_ref() != Some(&joined) {
        save(tables, joined)?;
    }
    Ok(known.is_none())
}

/// Whoever removed an address had decided about all that happened before, however late its report comes. But they
/// cannot have decided about a complaint that they were never shown.
fn outweighs_removal(new: &Ground, removed: &Suppression, removed_at: Millis) -> bool {
    let is_unheard_complaint = new.reason == SuppressionReason::Complained && removed.ground(new.reason).is_none();
    // Many senders give whole seconds, and the event may be from the end of its second.
    let latest = |time: Millis| if time % SECOND == 0 { time + SECOND - 1 } else { time };
    let is_later = removed_at < new.created_at && new.occurred_at.is_none_or(|time| removed_at < latest(time));
    (is_later || is_unheard_complaint) && removed.grounds().all(|known| known.dedup_key != new.dedup_key)
}

fn range(ListSuppressions { prefix, after, domain, .. }: &ListSuppressions) -> AddressRange {
    AddressRange {
        // No address sorts between `after` and itself with the least character added.
        from: prefix.clone().max(format!("{after}\u{1}")),
        to: format!("{prefix}{}", char::MAX),
        ending: domain.as_ref().map(|domain| format!("@{domain}")),
    }
}

/// As it was typed first, since senders and earlier releases have put addresses on the list that are not clean.
fn find(tables: &impl ControlTables, typed: &str) -> Result<Option<Suppression>> {
    match (in_force(tables, typed)?, cleaned(typed)) {
        (None, Ok(address)) if address != typed => in_force(tables, &address),
        (found, _) => Ok(found),
    }
}

fn in_force(tables: &impl ControlTables, address: &str) -> Result<Option<Suppression>> {
    Ok(tables.suppression(address)?.filter(|row| row.removed_at.is_none()).map(|row| row.suppression))
}

fn save(tables: &impl ControlTables, suppression: Suppression) -> Result<Suppression> {
    let row = SuppressionRow { suppression, removed_at: None };
    tables.save_suppression(&row).map(|()| row.suppression)
}
