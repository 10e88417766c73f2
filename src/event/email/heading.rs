//! What people look an email up by, beyond its common form. Only the gateway reads this.

use serde::{Deserialize, Serialize};

use super::rules::{addresses, first};
use super::{Email, MAX_TEXT_BYTES, clip};
use crate::document::{Document, FormPolicy};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Heading {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject_line: Option<String>,
    /// All to whom the message went, where the event does not say which of them it is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub addressees: Vec<String>,
}

/// Each is a JSON pointer, or several joined by `|`.
#[derive(Clone, Copy)]
pub(crate) struct HeadingPlaces {
    pub subject_line: &'static str,
    pub addressees: &'static str,
}

impl Heading {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl HeadingPlaces {
    pub const NONE: Self = Self::subject_line("");

    pub const fn subject_line(subject_line: &'static str) -> Self {
        Self { subject_line, addressees: "" }
    }

    pub fn read(self, body: &[u8], email: &Email) -> Heading {
        let event = Document::parse(body, "", FormPolicy::IfDeclared);
        Heading {
            subject_line: first(&event, self.subject_line).map(|line| clip(&line, MAX_TEXT_BYTES)),
            addressees: if email.recipients.is_empty() { addresses(&event, self.addressees) } else { Vec::new() },
        }
    }
}
