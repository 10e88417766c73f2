//! A cleanup is a cancellation or an erasure. The control object orders it, and each shard walks its own events.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::delivery::Status;
use super::fields::Fields;
use super::filter::Filter;
use super::text::{clip, format_time};
use super::{CleanupId, EndpointId, Millis, Result, Seq, invalid};

/// Its id is the revision that brought it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cleanup {
    pub id: CleanupId,
    pub kind: CleanupKind,
    /// Once an erasure has ended, this no longer says what was searched for.
    pub filter: Filter,
    /// A cancellation's. They are chosen when it is ordered, so switching one on meanwhile lets nothing parked escape.
    pub endpoints: Vec<EndpointId>,
    pub created_at: Millis,
    pub is_stopped: bool,
    /// Once every shard has done its part.
    pub ending: Option<Ending>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CleanupKind {
    Cancellation,
    Erasure,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub counts: CleanupCounts,
    /// The revision that takes it, and so its filter, away from the shards.
    pub revision: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CleanupCounts {
    pub events: u64,
    /// Deliveries.
    pub cancelled: u64,
    /// Requests that an erasure took out of quarantines.
    pub quarantined: u64,
}

/// One shard's part in a cleanup.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CleanupProgress {
    /// Events up to here have been dealt with.
    pub position: Seq,
    /// The newest event when the shard heard of it.
    pub until: Seq,
    /// A delivery that a replay opens after this is not cancelled.
    pub heard_at: Millis,
    pub counts: CleanupCounts,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CleanupView {
    pub id: String,
    pub filter: Value,
    pub created_at: Option<String>,
    pub status: CleanupStatus,
    pub stopped: bool,
    #[serde(flatten)]
    pub counts: CleanupCounts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CleanupStatus {
    Running,
    Done,
}

impl CleanupKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cancellation => "cancellation",
            Self::Erasure => "erasure",
        }
    }

    /// Takes all the fields that are left. An empty one is refused, since a variable that was never set must not widen it.
    pub fn take_filter(self, fields: Fields) -> Result<Filter> {
        let given = Map::from(fields);
        // A lone `!` is a pattern that excludes nothing.
        let is_blank =
            |value: &Value| value.is_null() || value.as_str().is_some_and(|text| matches!(text.trim(), "" | "!"));
        if let Some((name, _)) = given.iter().find(|(_, value)| is_blank(value)) {
            return Err(invalid!("`{}` is empty. Give it a value, or leave it out.", clip(name, 40)));
        }
        let mut fields = Fields::from(given);
        let filter = Filter::take(&mut fields)?;
        fields.finish()?;
        if self == Self::Erasure && filter.is_for_everything() {
            return Err(invalid!("An erasure needs a filter, such as `contains` or `recipient`."));
        }
        Ok(filter)
    }

    /// Of endpoints with their names and whether they are on: those whose open deliveries the filter is about.
    pub fn endpoints<'a>(
        self,
        filter: &Filter,
        all: impl Iterator<Item = (EndpointId, &'a str, bool)>,
    ) -> Vec<EndpointId> {
        let is_meant = |name: &str, is_on: bool| {
            filter.endpoint.as_ref().is_none_or(|wanted| wanted == name)
                && filter.allows(if is_on { Status::Pending } else { Status::Parked })
        };
        all.filter(|(_, name, is_on)| self == Self::Cancellation && is_meant(name, *is_on)).map(|(id, ..)| id).collect()
    }
}

impl Cleanup {
    pub fn public_id(&self) -> String {
        match self.kind {
            CleanupKind::Cancellation => format!("cnl_{}", self.id),
            CleanupKind::Erasure => format!("ers_{}", self.id),
        }
    }

    pub fn stop(&mut self) {
        self.is_stopped = true;
        self.forget_search();
    }

    pub fn end(&mut self, ending: Ending) {
        self.ending = Some(ending);
        self.forget_search();
    }

    pub fn view(&self, status: CleanupStatus, counts: CleanupCounts) -> CleanupView {
        let mut shown = self.clone();
        shown.forget_search();
        let (filter, created_at) = (shown.filter.view(), format_time(self.created_at));
        CleanupView { id: self.public_id(), filter, created_at, status, stopped: self.is_stopped, counts }
    }

    fn forget_search(&mut self) {
        if self.kind == CleanupKind::Erasure {
            self.filter.hide_personal_texts();
        }
    }
}

impl CleanupProgress {
    pub fn is_walking(&self) -> bool {
        self.position < self.until
    }

    pub fn has_yet_to_reach(&self, seq: Seq) -> bool {
        self.position < seq && seq <= self.until
    }
}

impl std::ops::AddAssign for CleanupCounts {
    fn add_assign(&mut self, other: Self) {
        self.events += other.events;
        self.cancelled += other.cancelled;
        self.quarantined += other.quarantined;
    }
}
