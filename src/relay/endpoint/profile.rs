//! What a customer's endpoint has beyond what the engine needs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::relay::Millis;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Profile {
    pub uid: Option<String>,
    pub description: String,
    pub metadata: BTreeMap<String, String>,
    pub event_types: Option<Vec<String>>,
    pub channels: Option<Vec<String>>,
    pub throttle_rate: Option<u16>,
    /// As they were written. The endpoint has them in lower case.
    pub header_names: Vec<String>,
    /// Why the gateway switched it off and when, while it still is.
    pub switched_off: Option<(OffReason, Millis)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OffReason {
    Failing,
    /// It answered 410.
    Gone,
}

impl Profile {
    /// An endpoint with channels gets only the messages that are in one of them.
    pub fn wants(&self, event_type: &str, channels: &[String]) -> bool {
        self.event_types.as_ref().is_none_or(|types| types.iter().any(|wanted| wanted == event_type))
            && self.channels.as_ref().is_none_or(|own| own.iter().any(|channel| channels.contains(channel)))
    }

    pub fn rate_limit(&self, of_application: Option<u16>) -> Option<f64> {
        self.throttle_rate.or(of_application).map(f64::from)
    }
}
