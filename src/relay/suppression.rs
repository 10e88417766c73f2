//! An address that should get no more mail.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Millis;
use super::text::format_time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suppression {
    pub address: String,
    pub reason: SuppressionReason,
    pub detail: Option<String>,
    pub source: Option<String>,
    pub event_id: Option<String>,
    pub message_id: Option<String>,
    pub dedup_key: Option<String>,
    pub created_at: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SuppressionReason {
    Bounced,
    Complained,
    Manual,
}

impl Suppression {
    pub fn view(&self) -> Value {
        let Self { address, reason, detail, source, event_id, message_id, created_at, .. } = self;
        json!({
            "address": address, "reason": reason, "detail": detail, "source": source,
            "eventId": event_id, "messageId": message_id, "createdAt": format_time(*created_at),
        })
    }
}
