//! The tables that every kind of object has, and the migrations that bring a database up to date.

use serde::Deserialize;

use super::host;
use super::sql::{JsonColumn, Sql};
use crate::relay::stats::{Counts, Series};
use crate::relay::storage::{self, Storage};
use crate::relay::{Millis, Result};

/// Steps are only ever appended. A database records how many of each list it has had.
pub struct Schema {
    /// Steps after which earlier releases would misread the database, and so must refuse it.
    pub migrations: &'static [&'static str],
    /// Steps that earlier releases can ignore, so that a deploy can be rolled back.
    pub additions: &'static [&'static str],
}

#[derive(Deserialize)]
struct HourRow {
    source: String,
    hour: Millis,
    total: JsonColumn<Counts>,
}

#[derive(Deserialize)]
struct MinutesRow {
    source: String,
    minutes: JsonColumn<Series>,
}

impl Schema {
    pub fn apply(&self, sql: &Sql) -> Result<()> {
        create_records(sql)?;
        let version: usize = storage::load(sql, "schema")?;
        if version > self.migrations.len() {
            return Err(host::unavailable(&format!("The storage has schema {version}, from a newer hooksieve.")));
        }
        apply_steps(sql, "schema", self.migrations)?;
        apply_steps(sql, "additions", self.additions)
    }
}

pub fn create_records(sql: &Sql) -> Result<()> {
    sql.run("CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID", &[])
}

fn apply_steps(sql: &Sql, count_name: &str, steps: &[&str]) -> Result<()> {
    let done: usize = storage::load(sql, count_name)?;
    if done >= steps.len() {
        return Ok(());
    }
    sql.transaction(|| {
        for step in &steps[done..] {
            sql.run(step, &[])?;
        }
        storage::save(sql, count_name, &steps.len())
    })
}

impl Storage for Sql {
    fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.in_transaction(work)
    }

    fn record(&self, name: &str) -> Result<Option<String>> {
        self.value("SELECT value FROM meta WHERE name = ?", &[&name])
    }

    fn save_record(&self, name: &str, json: &str) -> Result<()> {
        self.run("INSERT INTO meta (name, value) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", &[&name, &json])
    }

    fn kept_answer(&self, key: &str, since: Millis) -> Result<Option<String>> {
        self.value("SELECT record AS value FROM answers WHERE key = ? AND at >= ?", &[&key, &since])
    }

    fn keep_answer(&self, key: &str, json: &str, now: Millis) -> Result<()> {
        self.run("INSERT OR REPLACE INTO answers (key, at, record) VALUES (?, ?, ?)", &[&key, &now, &json])
    }

    fn delete_answers_before(&self, time: Millis) -> Result<()> {
        self.run("DELETE FROM answers WHERE at < ?", &[&time])
    }

    fn size(&self) -> Result<u64> {
        self.database_size()
    }

    fn set_alarm(&self, at: Millis) -> Result<()> {
        self.write_alarm(at)
    }

    fn hour(&self, source: &str, hour: Millis) -> Result<Option<Series>> {
        self.json("SELECT minutes AS value FROM history WHERE hour = ? AND source = ?", &[&hour, &source])
    }

    fn save_hour(&self, source: &str, hour: Millis, total: &Counts, minutes: &Series) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO history (hour, source, total, minutes) VALUES (?, ?, ?, ?)";
        self.run(insert, &[&hour, &source, &JsonColumn(total), &JsonColumn(minutes)])
    }

    fn delete_hours_before(&self, hour: Millis) -> Result<()> {
        self.run("DELETE FROM history WHERE hour < ?", &[&hour])
    }

    fn hours_from(&self, hour: Millis, by_minute: bool) -> Result<Vec<(String, Series)>> {
        if by_minute {
            let rows: Vec<MinutesRow> = self.rows("SELECT source, minutes FROM history WHERE hour >= ?", &[&hour])?;
            return Ok(rows.into_iter().map(|row| (row.source, row.minutes.0)).collect());
        }
        let rows: Vec<HourRow> = self.rows("SELECT source, hour, total FROM history WHERE hour >= ?", &[&hour])?;
        Ok(rows.into_iter().map(|row| (row.source, [(row.hour, row.total.0)].into())).collect())
    }
}
