//! The tables of the control object and of a quarantine.

use std::collections::BTreeMap;

use hooksieve::relay::audit::{AuditEntry, AuditId, AuditQuery};
use hooksieve::relay::control::{AddressRange, ControlTables, SuppressionRow};
use hooksieve::relay::filter::HIDDEN;
use hooksieve::relay::quarantine::QuarantineTables;
use hooksieve::relay::quarantined::{Period, QuarantineEntry, RequestHead};
use hooksieve::relay::refusals::SourceRecord;
use hooksieve::relay::suppression::Suppression;
use hooksieve::relay::{Result, Seq};

use super::disk::Disk;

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
