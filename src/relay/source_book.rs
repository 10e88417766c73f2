//! An isolate's copy of the stored sources, and when to read them again.
//!
//! On Workers one request cannot await another's call, so one that finds a reading under way looks again after a pause.

use std::rc::Rc;

use super::config::Config;
use super::stored_source::StoredSources;
use super::{Millis, SECOND};

/// An older copy is never used, so that a change holds everywhere within ten seconds.
const LIFE: Millis = 8 * SECOND;

/// From then on a request has it read again, and does not wait for that. So a busy source never waits.
const RENEWAL: Millis = 4 * SECOND;

/// A name that is not in the copy may be new. However many such names are tried, they cause no more readings than this.
const LIFE_FOR_UNKNOWN_NAMES: Millis = 2 * SECOND;

const READING_INTERVAL: Millis = SECOND;
const PAUSE: Millis = 10;
pub const LONGEST_WAIT: Millis = 5 * SECOND;

#[derive(Default)]
pub struct SourceBook {
    stored: Rc<StoredSources>,
    /// The reading that `stored` came from, and the latest that has begun.
    listed: Reading,
    begun: Reading,
    has_latest_failed: bool,
    merged: Option<Merged>,
}

struct Merged {
    from_variables: Rc<Config>,
    config: Rc<Config>,
    /// When a secret's overlap ends.
    until: Option<Millis>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reading {
    number: u64,
    began_at: Millis,
    /// Of the copy that there was then.
    pub known_revision: u32,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Go on with the copy. Make the reading, if there is one, without waiting for it.
    Use(Option<Reading>),
    /// Ask the control object, give its answer to `take`, and ask again.
    Read(Reading),
    Wait(Millis),
    Fail,
}

impl SourceBook {
    /// For a request to the source `name`, which came at `since`.
    pub fn next(&mut self, name: &str, since: Millis, now: Millis) -> Step {
        let (is_known, age) = (self.stored.sources.contains_key(name), since - self.listed.began_at);
        let may_read = (now - self.begun.began_at).abs() >= READING_INTERVAL;
        if age < if is_known { LIFE } else { LIFE_FOR_UNKNOWN_NAMES } {
            Step::Use((age >= RENEWAL && may_read).then(|| self.begin_reading(now)))
        } else if now - since >= LONGEST_WAIT || self.has_latest_failed && (!may_read || self.begun.began_at >= since) {
            Step::Fail
        } else if may_read {
            Step::Read(self.begin_reading(now))
        } else {
            Step::Wait(PAUSE)
        }
    }

    pub fn begin_reading(&mut self, now: Millis) -> Reading {
        self.begun = Reading { number: self.begun.number + 1, began_at: now, known_revision: self.stored.revision };
        self.has_latest_failed = false;
        self.begun
    }

    /// `newer` is `None` if they have not changed.
    pub fn take(&mut self, reading: Reading, newer: Option<StoredSources>) {
        if reading.number <= self.listed.number {
            return;
        }
        self.listed = reading;
        if let Some(newer) = newer {
            (self.stored, self.merged) = (Rc::new(newer), None);
        }
    }

    pub fn note_failure(&mut self, reading: Reading) {
        self.has_latest_failed |= reading == self.begun;
    }

    pub fn revision(&self) -> u32 {
        self.stored.revision
    }

    /// With the sources of the copy, however old that is.
    pub fn config(&mut self, from_variables: &Rc<Config>, now: Millis) -> Rc<Config> {
        let is_current = |merged: &Merged| {
            Rc::ptr_eq(&merged.from_variables, from_variables) && merged.until.is_none_or(|until| now < until)
        };
        self.merged.take_if(|merged| !is_current(merged));
        let merged = self.merged.get_or_insert_with(|| Merged {
            from_variables: from_variables.clone(),
            config: Rc::new(from_variables.with_stored(self.stored.clone(), now)),
            until: self.stored.next_retirement(now),
        });
        merged.config.clone()
    }
}
