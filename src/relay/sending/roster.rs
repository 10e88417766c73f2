//! An application as the control object lists it.

use serde::{Deserialize, Serialize};

use super::application::Application;
use super::standing::Standing;
use crate::relay::Millis;
use crate::relay::cursor::Order;

/// A deleted application keeps its entry, so that its id is never given out again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RosterEntry {
    /// Its place in order of creation.
    pub number: i64,
    pub application: Application,
    /// Its object may lack this copy.
    pub is_untold: bool,
    pub tell_again_at: Millis,
    pub former_uid: Option<String>,
    pub standing: Standing,
    /// By its object's clock.
    pub reported_at: Millis,
    pub visit_at: Option<Millis>,
}

/// Applications that have not been deleted, by number.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RosterQuery {
    pub only_troubled: bool,
    /// A part of an entry's `search_text`.
    pub search: Option<String>,
    pub beyond: Option<i64>,
    pub order: Order,
    pub limit: usize,
}

impl RosterEntry {
    /// When the cron is to call its object.
    pub fn due_at(&self) -> Option<Millis> {
        if self.is_untold { Some(self.tell_again_at) } else { self.visit_at }
    }

    /// What a search looks in.
    pub fn search_text(&self) -> String {
        let Application { id, uid, name, .. } = &self.application;
        format!("{id}\n{}\n{name}", uid.as_deref().unwrap_or_default()).to_lowercase()
    }
}
