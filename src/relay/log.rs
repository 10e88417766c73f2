//! A line for the gateway's log.

use serde_json::{Value, json};

use super::Problem;

#[derive(Debug, Clone, PartialEq)]
pub struct LogLine {
    pub is_error: bool,
    /// An object, whose `event` says what happened.
    pub fields: Value,
}

impl LogLine {
    /// `fields` must hold no secret, URL or body.
    pub fn new(event: &str, mut fields: Value) -> Self {
        fields["event"] = event.into();
        Self { is_error: false, fields }
    }

    pub fn problem(event: &str, problem: &Problem) -> Self {
        Self { is_error: true, fields: json!({ "event": event, "code": problem.code, "message": problem.message }) }
    }
}
