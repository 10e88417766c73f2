//! The statement for each index that a search can follow.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::delivery_column::STATE;
use super::email_column::EmailColumn;
use super::events::ERASED;
use super::keys;
use crate::edge::sql::{JsonColumn, Parameter, Sql, direction};
use crate::relay::delivery::State;
use crate::relay::event::Labels;
use crate::relay::shard::{DeliveryCounts, EventRow, Index, Routing, Span};
use crate::relay::{EndpointId, Millis, Result, Seq};

#[derive(Deserialize)]
struct SearchRow {
    seq: Seq,
    key: String,
    #[serde(rename = "type")]
    event_type: Option<String>,
    subject: Option<String>,
    sender_id: Option<String>,
    occurred_at: Option<Millis>,
    content_type: Option<String>,
    size: usize,
    email: Option<JsonColumn<EmailColumn>>,
    targets: JsonColumn<Vec<EndpointId>>,
    endings: JsonColumn<BTreeMap<EndpointId, State>>,
}

#[derive(Deserialize)]
struct RoutingRow {
    targets: JsonColumn<Vec<EndpointId>>,
    endings: JsonColumn<BTreeMap<EndpointId, State>>,
}

/// SQLite uses a partial index only if the query repeats its condition word for word.
const UNFINISHED: &str = "deliveries INDEXED BY deliveries_unfinished WHERE state <> 'delivered'";

pub fn search(sql: &Sql, index: &Index, span: Span) -> Result<Vec<EventRow>> {
    let (tables, value) = tables_and_conditions(index, span);
    let take = format!("ORDER BY seq {} LIMIT ?3", direction(span.order));
    let select = |table: &String| format!("SELECT seq FROM (SELECT DISTINCT seq FROM {table} {take})");
    let query = format!(
        "SELECT seq, key, type, subject, sender_id, occurred_at, content_type, size, email, {}
        FROM events e WHERE seq IN ({}) {take}",
        routing_columns(),
        tables.iter().map(select).collect::<Vec<_>>().join(" UNION ")
    );
    let mut parameters: Vec<&dyn Parameter> = vec![&span.after, &span.before, &span.limit];
    parameters.extend(value.as_deref());
    Ok(sql.rows(&query, &parameters)?.into_iter().map(SearchRow::into_event).collect())
}

pub fn routing(sql: &Sql, seq: Seq) -> Result<Option<Routing>> {
    let row = sql.row(&format!("SELECT {} FROM events e WHERE seq = ?", routing_columns()), &[&seq])?;
    Ok(row.map(|row: RoutingRow| Routing { targets: row.targets.0, endings: row.endings.0 }))
}

pub fn delivery_counts(sql: &Sql, endpoint: EndpointId, span: Span) -> Result<DeliveryCounts> {
    let query = format!(
        "SELECT count(*) AS events, count(*) FILTER (WHERE instr(',' || trim(targets, '[]') || ',', printf(',%d,', ?4))) AS routed,
        count(state) AS stored, count(*) FILTER (WHERE state = 'delivered') AS delivered,
        count(*) FILTER (WHERE {STATE} = 'cancelled') AS cancelled,
        count(*) FILTER (WHERE state = 'open' AND record ->> 'replayed' AND record ->> 'owed') AS replaying
        FROM (SELECT seq, targets FROM events WHERE seq > ?1 AND seq < ?2 ORDER BY seq {} LIMIT ?3) e
        LEFT JOIN deliveries d ON d.seq = e.seq AND d.endpoint = ?4",
        direction(span.order)
    );
    Ok(sql.row(&query, &[&span.after, &span.before, &span.limit, &endpoint])?.unwrap_or_default())
}

pub fn first_with_term(sql: &Sql, term: &str, span: Span) -> Result<Option<Seq>> {
    let select = "SELECT seq AS value FROM email_terms WHERE term = ? AND seq > ? AND seq < ?";
    sql.value(&format!("{select} ORDER BY seq {} LIMIT 1", direction(span.order)), &[&term, &span.after, &span.before])
}

pub fn with_open_deliveries(sql: &Sql, after: Seq, limit: usize) -> Result<Vec<Seq>> {
    let query =
        format!("SELECT DISTINCT seq AS value FROM {UNFINISHED} AND state = 'open' AND seq > ? ORDER BY seq LIMIT ?");
    sql.values(&query, &[&after, &limit])
}

/// For the table `events e`.
fn routing_columns() -> String {
    format!(
        "targets, (SELECT json_group_object(CAST(endpoint AS TEXT), {STATE}) FROM deliveries d
        WHERE d.seq = e.seq AND state <> 'open') AS endings"
    )
}

/// Their union holds every event of the index between `?1` and `?2`. Some take a value as `?4`.
fn tables_and_conditions(index: &Index, span: Span) -> (Vec<String>, Option<Box<dyn Parameter>>) {
    let within = |table: &str| format!("{table} AND seq > ?1 AND seq < ?2");
    match index {
        Index::All => (vec![within("events WHERE true")], None),
        Index::Emails => (vec![within("events INDEXED BY events_with_email WHERE email IS NOT NULL")], None),
        Index::Failed => (vec![within(&format!("{UNFINISHED} AND state = 'failed'"))], None),
        Index::Subject(subject) => {
            (vec![within("events INDEXED BY events_by_subject WHERE subject = ?4")], Some(Box::new(subject.clone())))
        }
        Index::EmailTerm(term) => (vec![within("email_terms WHERE term = ?4")], Some(Box::new(term.clone()))),
        Index::SenderId(id) => {
            // The `+` keeps SQLite from walking the log in order instead of using the key's index.
            let in_key =
                "(SELECT +seq AS seq FROM events WHERE key > ?4 || char(9) AND key < ?4 || char(10)) WHERE true";
            let apart = "events INDEXED BY events_by_sender_id WHERE sender_id = ?4 AND NOT id_in_key";
            (vec![within(in_key), within(apart)], Some(Box::new(id.clone())))
        }
        Index::OpenOrAfter(seq) => {
            let open = within(&format!("{UNFINISHED} AND state = 'open'"));
            (vec![open, "events WHERE seq > ?4 AND seq < ?2".into()], Some(Box::new(span.after.max(*seq))))
        }
        Index::UnfinishedOrAfter(seq) => {
            let (open, value) = tables_and_conditions(&Index::OpenOrAfter(*seq), span);
            ([open, tables_and_conditions(&Index::Failed, span).0].concat(), value)
        }
    }
}

impl SearchRow {
    fn into_event(self) -> EventRow {
        let Self { seq, key, event_type, subject, sender_id, occurred_at, content_type, size, email, targets, endings } =
            self;
        let email_labels = email.map(|email| email.0.into_labels()).unwrap_or_default();
        let is_erased = content_type.as_deref() == Some(ERASED);
        EventRow {
            seq,
            dedup_key: keys::dedup_key(&key),
            labels: Labels { event_type, subject, sender_id, ..email_labels },
            occurred_at,
            content_type: content_type.filter(|_| !is_erased),
            size,
            is_erased,
            routing: Routing { targets: targets.0, endings: endings.0 },
        }
    }
}
