//! What the `email` column of an event holds.

use serde::{Deserialize, Serialize};

use crate::email::Email;
use crate::email::heading::Heading;
use crate::relay::event::Labels;

/// One object, which an earlier release reads as an `Email`.
#[derive(Serialize, Deserialize)]
pub struct EmailColumn {
    #[serde(flatten)]
    email: Email,
    #[serde(default, skip_serializing_if = "Heading::is_empty")]
    heading: Heading,
}

impl EmailColumn {
    pub fn of(labels: &Labels) -> Option<Self> {
        Some(Self { email: labels.email.clone()?, heading: labels.heading.clone() })
    }

    pub fn into_labels(self) -> Labels {
        Labels { email: Some(self.email), heading: self.heading, ..Labels::default() }
    }
}
