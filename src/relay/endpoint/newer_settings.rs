//! The settings that earlier releases lack, and how an endpoint that has one is stored and sent between objects.
//!
//! Old code would ignore a transform, and send the very fields that it is there to remove. So such an endpoint is
//! written as one that is off, whose events old code keeps, and its true settings go in a field that old code skips.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::settings::{EndpointSettings, Format};
use crate::relay::jq::Program;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewerSettings {
    enabled: bool,
    format: Format,
    filter: Option<Program>,
    transform: Option<Program>,
    queue: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    #[serde(flatten)]
    plain: EndpointSettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    newer: Option<NewerSettings>,
}

impl EndpointSettings {
    pub fn newer(&self) -> Option<NewerSettings> {
        let Self { enabled, format, filter, transform, queue, .. } = self;
        let has_any = *format == Format::Source || filter.is_some() || transform.is_some() || queue.is_some();
        has_any.then(|| NewerSettings {
            enabled: *enabled,
            format: *format,
            filter: filter.clone(),
            transform: transform.clone(),
            queue: queue.clone(),
        })
    }

    /// An endpoint that was switched on under old code stays on.
    pub fn restore(&mut self, NewerSettings { enabled, format, filter, transform, queue }: NewerSettings) {
        self.enabled |= enabled;
        (self.format, self.filter, self.transform, self.queue) = (format, filter, transform, queue);
    }
}

pub fn serialize<S: Serializer>(settings: &EndpointSettings, serializer: S) -> Result<S::Ok, S::Error> {
    let (mut plain, newer) = (settings.clone(), settings.newer());
    if newer.is_some() {
        (plain.enabled, plain.format) = (false, Format::default());
        (plain.filter, plain.transform, plain.queue) = (None, None, None);
    }
    Written { plain, newer }.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<EndpointSettings, D::Error> {
    let Written { mut plain, newer } = Written::deserialize(deserializer)?;
    if let Some(newer) = newer {
        plain.restore(newer);
    }
    Ok(plain)
}
