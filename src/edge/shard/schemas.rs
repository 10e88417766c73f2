//! The tables of a shard and of an application, which are the same.

use crate::edge::sql::Sql;
use crate::edge::storage::{Schema, create_records};
use crate::relay::Result;
use crate::relay::calls::ToShard;
use crate::relay::sending::errors::unknown_application;
use crate::relay::storage::Storage;

const FIRST: &str = concat!(include_str!("schema-1.sql"), include_str!("../history-1.sql"));
const ADDITIONS: &[&str] = &[include_str!("addition-1.sql"), include_str!("../answers-1.sql")];

const SHARD: Schema = Schema { migrations: &[FIRST], additions: ADDITIONS };

/// Its mark is a migration, so that code from before sending refuses it, and does not deliver under other ids.
const APPLICATION: Schema =
    Schema { migrations: &[FIRST, "INSERT INTO meta VALUES ('is_application', 'true')"], additions: ADDITIONS };

/// `call` is what woke the object, unless its alarm did.
pub fn apply(sql: &Sql, call: Option<&ToShard>) -> Result<()> {
    match call {
        Some(ToShard::ConfigureApplication(_)) => APPLICATION.apply(sql),
        Some(ToShard::Publish(_) | ToShard::AskApplication(_) | ToShard::VisitApplication(_)) => {
            // A mistyped uid must leave no database behind.
            let tables = sql.value::<String>("SELECT name AS value FROM sqlite_master WHERE name = 'meta'", &[])?;
            if tables.is_some() { APPLICATION.apply(sql) } else { Err(unknown_application()) }
        }
        _ => {
            create_records(sql)?;
            if sql.record("is_application")?.is_some() { APPLICATION.apply(sql) } else { SHARD.apply(sql) }
        }
    }
}
