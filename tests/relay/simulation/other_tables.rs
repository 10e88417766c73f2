//! The tables of the control object and of a quarantine.

use std::collections::BTreeMap;

use hooksieve::relay::audit::{AuditEntry, AuditId, AuditQuery};
use hooksieve::relay::control::{AddressRange, ControlTables, SendingTables, SuppressionRow};
use hooksieve::relay::cursor::Order;
use hooksieve::relay::filter::HIDDEN;
use hooksieve::relay::quarantine::QuarantineTables;
use hooksieve::relay::quarantined::{Period, QuarantineEntry, RequestHead};
use hooksieve::relay::refusals::SourceRecord;
use hooksieve::relay::sending::event_type::EventType;
use hooksieve::relay::sending::roster::{RosterEntry, RosterQuery};
use hooksieve::relay::suppression::Suppression;
use hooksieve::relay::{Millis, Result, Seq};

use super::disk::{Disk, Table};

impl ControlTables for Disk {
    fn source_records(&self) -> Result<BTreeMap<String, SourceRecord>> {
        Ok(self.read()?.sources.iter().map(|(name, (record, _))| (name.clone(), record.clone())).collect())
    }

    fn save_source_record(&self, name: &str, record: &SourceRecord) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.sources, name.into(), Some((record.clone(), 500))))
    }

    fn suppression(&self, address: &str) -> Result<Option<SuppressionRow>> {
        Ok(self.read()?.suppressions.get(address).map(|(row, _)| row.clone()))
    }

    fn save_suppression(&self, row: &SuppressionRow) -> Result<()> {
        let address = row.suppression.address.clone();
        self.write(|| self.set(|rows| &mut rows.suppressions, address, Some((row.clone(), 200))))
    }

    fn suppressions_in(
        &self,
        AddressRange { from, to, ending }: &AddressRange,
        limit: usize,
    ) -> Result<Vec<Suppression>> {
        let rows = self.read()?;
        let is_within =
            |address: &String| (from..to).contains(&address) && ending.iter().all(|end| address.ends_with(end));
        let within = rows.suppressions.iter().filter(|(address, _)| is_within(address));
        let in_force = within.map(|(_, (row, _))| row).filter(|row| row.removed_at.is_none());
        Ok(in_force.take(limit).map(|row| row.suppression.clone()).collect())
    }

    fn count_suppressions_in(&self, range: &AddressRange) -> Result<usize> {
        Ok(self.suppressions_in(range, usize::MAX)?.len())
    }

    fn delete_suppression(&self, address: &str) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.suppressions, address.into(), None))
    }

    fn audit_entry(&self, id: AuditId) -> Result<Option<AuditEntry>> {
        Ok(self.read()?.audit.get(&id).map(|(entry, _)| entry.clone()))
    }

    fn newest_audit_id(&self) -> Result<Option<AuditId>> {
        Ok(self.read()?.audit.keys().next_back().copied())
    }

    fn save_audit_entry(&self, id: AuditId, entry: &AuditEntry) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.audit, id, Some((entry.clone(), 200))))
    }

    fn audit_entries(&self, query: &AuditQuery) -> Result<Vec<(AuditId, AuditEntry)>> {
        let rows = self.read()?;
        let entries = rows.audit.range(..query.before).rev().map(|(id, (entry, _))| (*id, entry.clone()));
        let is_wanted = |(_, entry): &(_, AuditEntry)| {
            query.target.iter().all(|target| *target == entry.target)
                && query.token.iter().all(|name| *name == entry.token)
        };
        Ok(entries.filter(is_wanted).take(query.limit).collect())
    }

    fn delete_audit_entries(&self, from: AuditId, to: AuditId) -> Result<()> {
        let ids = Vec::from_iter(self.read()?.audit.range(from..to).map(|(id, _)| *id));
        ids.into_iter().try_for_each(|id| self.write(|| self.set(|rows| &mut rows.audit, id, None)))
    }

    fn hide_audited_addresses(&self, text: &str) -> Result<()> {
        let all = self.read()?.audit.clone().into_iter();
        let mut naming = all.filter(|(_, (entry, _))| entry.target.contains('@') && entry.target.contains(text));
        naming
            .try_for_each(|(id, (entry, _))| self.save_audit_entry(id, &AuditEntry { target: HIDDEN.into(), ..entry }))
    }
}

impl SendingTables for Disk {
    fn roster_entry(&self, name: &str) -> Result<Option<RosterEntry>> {
        let has_name = |RosterEntry { application, former_uid, .. }: &RosterEntry| {
            application.id == name || [&application.uid, former_uid].iter().any(|uid| uid.as_deref() == Some(name))
        };
        let mut found = Vec::from_iter(beyond(&self.read()?.roster, None, Order::Asc).into_iter().filter(has_name));
        assert!(found.len() <= 1, "two applications are named {name}");
        Ok(found.pop())
    }

    fn save_roster_entry(&self, entry: &RosterEntry) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.roster, entry.number, Some((entry.clone(), 500))))
    }

    fn roster_entries(&self, query: &RosterQuery) -> Result<Vec<RosterEntry>> {
        let is_wanted = |entry: &RosterEntry| {
            !entry.application.is_deleted
                && (!query.only_troubled || entry.standing.is_troubled())
                && query.search.iter().all(|text| entry.search_text().contains(text))
        };
        Ok(beyond(&self.read()?.roster, query.beyond, query.order)
            .into_iter()
            .filter(is_wanted)
            .take(query.limit)
            .collect())
    }

    fn roster_entries_due(&self, by: Millis, limit: usize) -> Result<Vec<RosterEntry>> {
        let mut due = beyond(&self.read()?.roster, None, Order::Asc);
        due.retain(|entry| entry.due_at().is_some_and(|at| at <= by));
        due.sort_by_key(RosterEntry::due_at);
        Ok(due.into_iter().take(limit).collect())
    }

    fn bring_visits_forward(&self, to: Millis) -> Result<()> {
        let mut later =
            self.roster_entries_due(Millis::MAX, usize::MAX)?.into_iter().filter(|entry| entry.due_at() > Some(to));
        later.try_for_each(|entry| self.save_roster_entry(&RosterEntry { visit_at: Some(to), ..entry }))
    }

    fn event_type(&self, name: &str) -> Result<Option<EventType>> {
        Ok(self.read()?.event_types.get(name).map(|(event_type, _)| event_type.clone()))
    }

    fn save_event_type(&self, event_type: &EventType) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.event_types, event_type.name.clone(), Some((event_type.clone(), 500))))
    }

    fn delete_event_type(&self, name: &str) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.event_types, name.into(), None))
    }

    fn event_types(&self, start: Option<&str>, order: Order, limit: usize, _: bool) -> Result<Vec<EventType>> {
        Ok(beyond(&self.read()?.event_types, start.map(String::from), order).into_iter().take(limit).collect())
    }

    fn count_event_types(&self) -> Result<usize> {
        Ok(self.read()?.event_types.len())
    }
}

fn beyond<Key: Ord, Row: Clone>(table: &Table<Key, Row>, start: Option<Key>, order: Order) -> Vec<Row> {
    let is_beyond =
        |key: &Key| start.as_ref().is_none_or(|start| if order == Order::Asc { key > start } else { key < start });
    let rows = table.iter().filter(|(key, _)| is_beyond(key)).map(|(_, (row, _))| row.clone());
    if order == Order::Asc { rows.collect() } else { rows.rev().collect() }
}

impl QuarantineTables for Disk {
    fn insert_request(&self, entry: &QuarantineEntry, head: &RequestHead, body: &[u8]) -> Result<()> {
        let row = ((entry.clone(), head.clone(), body.into()), entry.size as usize);
        self.write(|| self.set(|rows| &mut rows.quarantined, entry.seq, Some(row)))
    }

    fn request_entries(&self, Period { after, before }: Period, limit: usize) -> Result<Vec<QuarantineEntry>> {
        let rows = self.read()?;
        let within = rows.quarantined.range(after + 1..before.max(after + 1));
        Ok(within.take(limit).map(|(_, ((entry, ..), _))| entry.clone()).collect())
    }

    fn count_requests(&self, period: Period) -> Result<u64> {
        Ok(self.request_entries(period, usize::MAX)?.len() as u64)
    }

    fn request(&self, seq: Seq) -> Result<Option<(RequestHead, Vec<u8>)>> {
        Ok(self.read()?.quarantined.get(&seq).map(|((_, head, body), _)| (head.clone(), body.clone())))
    }

    fn delete_request(&self, seq: Seq) -> Result<Option<u64>> {
        let size = self.read()?.quarantined.get(&seq).map(|((entry, ..), _)| entry.size);
        self.write(|| self.set(|rows| &mut rows.quarantined, seq, None)).map(|()| size)
    }
}
