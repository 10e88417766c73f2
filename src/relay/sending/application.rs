//! One customer.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ids;
use super::input::{self, Metadata};
use crate::relay::fields::Fields;
use crate::relay::text::format_time;
use crate::relay::{Millis, Result, invalid};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Application {
    /// Never reused, so an application made again under an old uid inherits nothing.
    pub id: String,
    /// Rises with each change, so that its object can ignore a copy that was overtaken.
    pub revision: u32,
    pub uid: Option<String>,
    pub name: String,
    pub metadata: Metadata,
    /// For its endpoints that have none.
    pub throttle_rate: Option<u16>,
    pub created_at: Millis,
    pub updated_at: Millis,
    pub is_deleted: bool,
}

impl Application {
    /// Fields that are left out take their defaults.
    pub fn replaced(&self, mut fields: Fields, now: Millis) -> Result<Self> {
        let name = input::required("name", input::short_text(&mut fields, "name")?)?;
        if name.trim().is_empty() {
            return Err(invalid!("`name` is empty."));
        }
        Ok(Self {
            name,
            uid: input::uid(&mut fields, ids::APPLICATION)?,
            metadata: input::metadata(&mut fields)?,
            throttle_rate: input::throttle_rate(&mut fields)?,
            revision: self.revision + 1,
            updated_at: now,
            ..self.clone()
        })
    }

    pub fn deleted(&self) -> Self {
        Self { id: self.id.clone(), revision: self.revision + 1, is_deleted: true, ..Self::default() }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        !self.is_deleted && (self.id == name || self.uid.as_deref() == Some(name))
    }

    pub fn view(&self) -> Value {
        json!({
            "id": self.id, "uid": self.uid, "name": self.name, "metadata": self.metadata,
            "throttleRate": self.throttle_rate, "rateLimit": self.throttle_rate,
            "createdAt": format_time(self.created_at), "updatedAt": format_time(self.updated_at),
        })
    }
}
