//! An entry in the catalogue from which customers choose what they are sent.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::input;
use crate::relay::fields::Fields;
use crate::relay::text::format_time;
use crate::relay::{Millis, Result, invalid};

pub const MAX_FEATURE_FLAGS: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EventType {
    pub name: String,
    pub description: String,
    /// A JSON schema for each version, by its number.
    pub schemas: Option<Map<String, Value>>,
    pub archived: bool,
    pub deprecated: bool,
    pub group_name: Option<String>,
    /// If there are any, a portal token must have one of them to see it.
    pub feature_flags: Vec<String>,
    pub created_at: Millis,
    pub updated_at: Millis,
}

impl EventType {
    /// Fields that are left out take their defaults.
    pub fn new(name: String, mut fields: Fields, created_at: Millis, now: Millis) -> Result<Self> {
        let mut feature_flags = input::labels_or_none(&mut fields, "featureFlags", MAX_FEATURE_FLAGS)?;
        feature_flags.extend(input::label(&mut fields, "featureFlag")?.filter(|flag| !feature_flags.contains(flag)));
        Ok(Self {
            name,
            description: input::required("description", fields.take("description", "text")?)?,
            schemas: fields.take("schemas", "an object with a JSON schema for each version")?,
            archived: fields.flag("archived")?.unwrap_or(false),
            deprecated: fields.flag("deprecated")?.unwrap_or(false),
            group_name: input::short_text(&mut fields, "groupName")?,
            feature_flags,
            created_at,
            updated_at: now,
        })
    }

    pub fn is_shown_with(&self, flags: &[String]) -> bool {
        !self.archived && (self.feature_flags.is_empty() || self.feature_flags.iter().any(|flag| flags.contains(flag)))
    }

    pub fn view(&self, with_schemas: bool) -> Value {
        json!({
            "name": self.name, "description": self.description, "schemas": self.schemas.as_ref().filter(|_| with_schemas),
            "archived": self.archived, "deprecated": self.deprecated, "groupName": self.group_name,
            "featureFlags": Some(&self.feature_flags).filter(|flags| !flags.is_empty()),
            "featureFlag": self.feature_flags.first(),
            "createdAt": format_time(self.created_at), "updatedAt": format_time(self.updated_at),
        })
    }
}

/// From the latest version's schema. `None` if that has no example.
pub fn example(schemas: &Value, index: usize) -> Result<Option<Value>> {
    let latest = schemas.as_object().into_iter().flatten().max_by_key(|(version, _)| version.parse::<u32>().ok());
    let Some((_, schema)) = latest else { return Ok(None) };
    let listed = schema["examples"].as_array().into_iter().flatten();
    match listed.chain(schema.get("example")).nth(index) {
        None if index > 0 => Err(invalid!("`exampleIndex` is beyond the examples that this event type has.")),
        example => Ok(example.cloned()),
    }
}
