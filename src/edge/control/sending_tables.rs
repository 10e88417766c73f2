//! The roster's and the catalogue's tables.

use serde::de::DeserializeOwned;

use crate::edge::sql::{JsonColumn, Parameter, Sql, direction};
use crate::relay::control::SendingTables;
use crate::relay::cursor::Order;
use crate::relay::sending::event_type::EventType;
use crate::relay::sending::roster::{RosterEntry, RosterQuery};
use crate::relay::{Millis, Result};

const WITH_SCHEMAS: &str = "json_set(record, '$.schemas', json(schemas))";

impl SendingTables for Sql {
    fn roster_entry(&self, name: &str) -> Result<Option<RosterEntry>> {
        self.json("SELECT record AS value FROM applications WHERE id = ?1 OR uid = ?1 OR former_uid = ?1", &[&name])
    }

    fn save_roster_entry(&self, entry: &RosterEntry) -> Result<()> {
        let RosterEntry { number, application, former_uid, standing, .. } = entry;
        let (is_deleted, is_troubled) = (u16::from(application.is_deleted), u16::from(standing.is_troubled()));
        self.run(
            "INSERT INTO applications (number, id, uid, former_uid, is_deleted, is_troubled, due_at, search_text, record)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (number) DO UPDATE
            SET uid = ?3, former_uid = ?4, is_deleted = ?5, is_troubled = ?6, due_at = ?7, search_text = ?8, record = ?9",
            &[
                number,
                &application.id,
                &application.uid,
                former_uid,
                &is_deleted,
                &is_troubled,
                &entry.due_at(),
                &entry.search_text(),
                &JsonColumn(entry),
            ],
        )
    }

    fn roster_entries(&self, query: &RosterQuery) -> Result<Vec<RosterEntry>> {
        let RosterQuery { only_troubled, search, beyond, order, limit } = query;
        let table = if *only_troubled { "applications WHERE is_troubled AND" } else { "applications WHERE" };
        let wanted = "NOT is_deleted AND (?3 IS NULL OR instr(search_text, ?3))";
        let page = page("number", beyond.is_some(), *order);
        records(self, "record", &format!("{table} {wanted} AND {page}"), &[beyond, limit, search])
    }

    fn roster_entries_due(&self, by: Millis, limit: usize) -> Result<Vec<RosterEntry>> {
        records(
            self,
            "record",
            "applications WHERE due_at IS NOT NULL AND due_at <= ? ORDER BY due_at LIMIT ?",
            &[&by, &limit],
        )
    }

    fn bring_visits_forward(&self, to: Millis) -> Result<()> {
        let update = "UPDATE applications SET due_at = ?1, record = json_set(record, '$.visitAt', CAST(?1 AS INTEGER))
            WHERE due_at IS NOT NULL AND due_at > ?1";
        self.run(update, &[&to])
    }

    fn event_type(&self, name: &str) -> Result<Option<EventType>> {
        self.json(&format!("SELECT {WITH_SCHEMAS} AS value FROM event_types WHERE name = ?"), &[&name])
    }

    fn save_event_type(&self, event_type: &EventType) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO event_types (name, record, schemas)
            VALUES (?1, json_remove(?2, '$.schemas'), ?2 -> 'schemas')";
        self.run(insert, &[&event_type.name, &JsonColumn(event_type)])
    }

    fn delete_event_type(&self, name: &str) -> Result<()> {
        self.run("DELETE FROM event_types WHERE name = ?", &[&name])
    }

    fn event_types(
        &self,
        beyond: Option<&str>,
        order: Order,
        limit: usize,
        with_schemas: bool,
    ) -> Result<Vec<EventType>> {
        let record = if with_schemas { WITH_SCHEMAS } else { "record" };
        records(
            self,
            record,
            &format!("event_types WHERE {}", page("name", beyond.is_some(), order)),
            &[&beyond, &limit],
        )
    }

    fn count_event_types(&self) -> Result<usize> {
        Ok(self.value("SELECT count(*) AS value FROM event_types", &[])?.unwrap_or(0))
    }
}

/// Up to `?2` rows beyond `?1`.
fn page(column: &str, has_start: bool, order: Order) -> String {
    let beyond = match order {
        _ if !has_start => "?1 IS NULL".into(),
        Order::Asc => format!("{column} > ?1"),
        Order::Desc => format!("{column} < ?1"),
    };
    format!("{beyond} ORDER BY {column} {} LIMIT ?2", direction(order))
}

fn records<T: DeserializeOwned>(sql: &Sql, column: &str, from: &str, parameters: &[&dyn Parameter]) -> Result<Vec<T>> {
    let rows = sql.values(&format!("SELECT {column} AS value FROM {from}"), parameters)?;
    Ok(rows.into_iter().map(|JsonColumn(record)| record).collect())
}
