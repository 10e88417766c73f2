//! The control object's tables, as `relay::control` asks for them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::edge::sql::{JsonColumn, Sql};
use crate::relay::control::{ControlTables, SuppressionRow};
use crate::relay::refusals::SourceRecord;
use crate::relay::suppression::Suppression;
use crate::relay::{Millis, Result};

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

    fn suppressions_between(&self, from: &str, to: &str, limit: usize) -> Result<Vec<Suppression>> {
        let query = "SELECT record AS value FROM suppressions INDEXED BY suppressions_in_force
            WHERE removed_at IS NULL AND address >= ? AND address < ? ORDER BY address LIMIT ?";
        Ok(self.values(query, &[&from, &to, &limit])?.into_iter().map(|JsonColumn(record)| record).collect())
    }
}
