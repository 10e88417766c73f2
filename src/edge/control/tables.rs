//! The control object's tables, as `relay::control` asks for them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::edge::sql::{JsonColumn, Sql};
use crate::relay::control::{AddressRange, ControlTables, SuppressionRow};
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
}
