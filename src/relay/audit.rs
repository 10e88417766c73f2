//! Who changed what.
//!
//! A change and its entry may be in different objects. So the entry is written first and confirmed afterwards: a crash
//! can leave one whose outcome is unknown, but no change without one.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::address::cleaned;
use super::text::{MAX_LABEL_BYTES, address, clip, format_time};
use super::{Seq, received_at};

/// The fields whose values can hold neither a secret nor a person's data. Of the others only the name is kept.
const SHOWN: [&str; 18] = [
    "source",
    "type",
    "status",
    "endpoint",
    "endpoints",
    "from",
    "to",
    "force",
    "merge",
    "backfill",
    "enabled",
    "scopes",
    "overlap",
    "provider",
    "mode",
    "shards",
    "format",
    "queue",
];

const MOST_FIELDS: usize = 30;

/// An entry's time in microseconds, raised if need be to exceed the last.
pub type AuditId = Seq;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    /// The token's name.
    pub token: String,
    pub action: String,
    pub target: String,
    /// The names of the request's fields.
    pub fields: Vec<String>,
    pub details: Map<String, Value>,
    pub is_confirmed: bool,
}

/// The entries before an id, newest first.
#[derive(Serialize, Deserialize)]
pub struct AuditQuery {
    pub before: AuditId,
    pub target: Option<String>,
    pub token: Option<String>,
    pub limit: usize,
}

impl AuditEntry {
    /// `name` is what the route names in its `collection`, if anything. `None` for a dry run, which changes nothing.
    pub fn of_request(
        token: &str,
        action: &str,
        collection: &str,
        name: &str,
        fields: &Map<String, Value>,
    ) -> Option<Self> {
        if collection == "suppressions" && fields.get("dryRun").is_some_and(|flag| flag == "true") {
            return None;
        }
        let target = match (collection, name.trim()) {
            (_, "") => collection.into(),
            ("suppressions", typed) => cleaned(typed).unwrap_or_else(|_| address(typed)),
            (_, name) => name.into(),
        };
        let is_shown = |(name, value): &(&String, &Value)| {
            SHOWN.contains(&name.as_str()) && !value.is_null() && value.to_string().len() <= MAX_LABEL_BYTES
        };
        Some(Self {
            token: token.into(),
            action: action.into(),
            target: clip(&target, MAX_LABEL_BYTES).into(),
            fields: fields.keys().take(MOST_FIELDS).map(|name| clip(name, 40).into()).collect(),
            details: fields.iter().filter(is_shown).map(|(name, value)| (name.clone(), value.clone())).collect(),
            is_confirmed: false,
        })
    }

    pub fn view(&self, id: AuditId) -> Value {
        json!({
            "id": id.to_string(), "at": format_time(received_at(id)), "token": self.token, "action": self.action,
            "target": self.target, "fields": self.fields, "details": self.details,
            "outcome": if self.is_confirmed { "done" } else { "unknown" },
        })
    }
}
