//! The control object's tables, as `relay::control` asks for them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::edge::sql::{JsonColumn, Sql};
use crate::relay::audit::{AuditEntry, AuditId, AuditQuery};
use crate::relay::control::{AddressRange, ControlTables, SuppressionRow};
use crate::relay::filter::HIDDEN;
use crate::relay::refusals::SourceRecord;
use crate::relay::suppression::Suppression;
use crate::relay::{Millis, Result};

const IN_RANGE: &str = "suppressions INDEXED BY suppressions_in_force WHERE removed_at IS NULL
    AND address >= ?1 AND address < ?2 AND (?3 IS NULL OR substr(address, -length(?3)) = ?3)";

#[derive(Deserialize)]
struct SourceRow {
    name: String,
    record: JsonColumn<SourceRecord>,
}

#[derive(Deserialize)]
struct AddressRow {
    record: JsonColumn<Suppression>,
    removed_at: Option<Millis>,
}

#[derive(Deserialize)]
struct AuditRow {
    id: AuditId,
    record: JsonColumn<AuditEntry>,
}

impl ControlTables for Sql {
    fn source_records(&self) -> Result<BTreeMap<String, SourceRecord>> {
        let rows: Vec<SourceRow> = self.rows("SELECT name, record FROM sources", &[])?;
        Ok(rows.into_iter().map(|row| (row.name, row.record.0)).collect())
    }

    fn save_source_record(&self, name: &str, record: &SourceRecord) -> Result<()> {
        self.run("INSERT OR REPLACE INTO sources (name, record) VALUES (?, ?)", &[&name, &JsonColumn(record)])
    }

    fn suppression(&self, address: &str) -> Result<Option<SuppressionRow>> {
        let row = self.row("SELECT record, removed_at FROM suppressions WHERE address = ?", &[&address])?;
        Ok(row.map(|row: AddressRow| SuppressionRow { suppression: row.record.0, removed_at: row.removed_at }))
    }

    fn save_suppression(&self, SuppressionRow { suppression, removed_at }: &SuppressionRow) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO suppressions (address, record, removed_at) VALUES (?, ?, ?)";
        self.run(insert, &[&suppression.address, &JsonColumn(suppression), removed_at])
    }

    fn delete_suppression(&self, address: &str) -> Result<()> {
        self.run("DELETE FROM suppressions WHERE address = ?", &[&address])
    }

    fn suppressions_in(
        &self,
        AddressRange { from, to, ending }: &AddressRange,
        limit: usize,
    ) -> Result<Vec<Suppression>> {
        let query = format!("SELECT record AS value FROM {IN_RANGE} ORDER BY address LIMIT ?4");
        Ok(self.values(&query, &[from, to, ending, &limit])?.into_iter().map(|JsonColumn(record)| record).collect())
    }

    fn count_suppressions_in(&self, AddressRange { from, to, ending }: &AddressRange) -> Result<usize> {
        Ok(self.value(&format!("SELECT count(*) AS value FROM {IN_RANGE}"), &[from, to, ending])?.unwrap_or(0))
    }

    fn audit_entry(&self, id: AuditId) -> Result<Option<AuditEntry>> {
        self.json("SELECT record AS value FROM audit WHERE id = ?", &[&id])
    }

    fn newest_audit_id(&self) -> Result<Option<AuditId>> {
        self.value("SELECT id AS value FROM audit ORDER BY id DESC LIMIT 1", &[])
    }

    fn save_audit_entry(&self, id: AuditId, entry: &AuditEntry) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO audit (id, target, token, record) VALUES (?, ?, ?, ?)";
        self.run(insert, &[&id, &entry.target, &entry.token, &JsonColumn(entry)])
    }

    fn audit_entries(
        &self,
        AuditQuery { before, target, token, limit }: &AuditQuery,
    ) -> Result<Vec<(AuditId, AuditEntry)>> {
        // Written out, since SQLite would use no index for `?1 IS NULL OR target = ?1`.
        let of_target = if target.is_some() { "target = ?1" } else { "?1 IS NULL" };
        let of_token = if token.is_some() { "token = ?2" } else { "?2 IS NULL" };
        let query = format!(
            "SELECT id, record FROM audit WHERE {of_target} AND {of_token} AND id < ?3 ORDER BY id DESC LIMIT ?4"
        );
        let rows: Vec<AuditRow> = self.rows(&query, &[target, token, before, limit])?;
        Ok(rows.into_iter().map(|row| (row.id, row.record.0)).collect())
    }

    fn delete_audit_entries(&self, from: AuditId, to: AuditId) -> Result<()> {
        self.run("DELETE FROM audit WHERE id >= ? AND id < ?", &[&from, &to])
    }

    fn hide_audited_addresses(&self, text: &str) -> Result<()> {
        let update = "UPDATE audit SET target = ?1, record = json_set(record, '$.target', ?1)
            WHERE instr(target, '@') AND instr(target, ?2)";
        self.run(update, &[&HIDDEN, &text])
    }
}
