//! Rules for the presets whose facts stand in plain fields, for a host that parses the JSON anyway.
//!
//! The host reads only what is beyond doubt, and asks about any other request. `tests/library/plain-events.test.js`
//! holds it to the same results.

use super::key::{self, DedupPolicy};
use super::rules::{ByType, DedupRule, EventRules};
use crate::request::locator::{alternatives, is_pointer};
use crate::request::timestamp::UNIT_BOUNDARY;

/// For each fact, the first place that has a value counts.
pub(crate) struct PlainRules<'a> {
    /// The key is this and then the id, if that matches the regular expression `verbatim_id`.
    pub key_start: String,
    pub verbatim_id: String,
    /// A smaller time is in seconds.
    pub seconds_below: i64,
    pub id: Vec<Place<'a>>,
    pub kind: Vec<Place<'a>>,
    pub action: Vec<Place<'a>>,
    pub occurred_at: Vec<Place<'a>>,
    pub subject: Vec<Place<'a>>,
}

pub(crate) enum Place<'a> {
    Header(&'a str),
    /// Names, from the outermost object inward.
    Members(Vec<&'a str>),
}

impl<'a> PlainRules<'a> {
    pub fn of(policy: &DedupPolicy<'a>) -> Option<Self> {
        // Every field is named, so that a new kind of rule cannot be overlooked here.
        let DedupPolicy { provider, events, exception: None, chosen: None, arrival_id: _ } = *policy else {
            return None;
        };
        let EventRules {
            id,
            kind,
            action,
            occurred_at,
            subject,
            key: DedupRule::Id,
            by_type: ByType { id: [], occurred_at: [], subject: [] },
            batch: super::batch::Batch::Never,
            trim_subject: None,
            rename: None,
            email: None,
            complete: None,
            // These do not bear on a JSON object that has an id.
            inner_body: _,
            volatile: _,
            key_parts: _,
            bodies_repeat: _,
            key_is_partly_unsigned: _,
            former_subject: _,
            email_heading: _,
        } = events
        else {
            return None;
        };
        let (key_start, verbatim_id) = key::of_verbatim_id(provider);
        Some(Self {
            key_start,
            verbatim_id,
            seconds_below: UNIT_BOUNDARY,
            id: places(id).filter(|places| !places.is_empty())?,
            kind: places(kind)?,
            action: places(action)?,
            occurred_at: places(occurred_at)?,
            subject: places(subject)?,
        })
    }
}

/// `None` if a pointer has an escape, a wildcard or a special step, or a place is in the query, or parts are joined.
fn places(locator: &str) -> Option<Vec<Place<'_>>> {
    let place = |place| {
        if is_pointer(place) { Place::Members(place.split('/').skip(1).collect()) } else { Place::Header(place) }
    };
    (!locator.bytes().any(|byte| b"~*$?+.".contains(&byte))).then(|| alternatives(locator).map(place).collect())
}
