//! Removes events and their keys once they are old and nothing more is owed for them.

use super::{Log, Shard};
use crate::edge::Result;
use crate::edge::sql::Json;
use crate::email::Email;
use crate::relay::dispatch::{Entry, READ_AHEAD, Store};
use crate::relay::filter::email_terms;
use crate::relay::{MINUTE, Millis, Seq, first_seq_at};

const INTERVAL: Millis = 4 * MINUTE;

/// Old events that one pass may find it must keep. The next goes on from there, so a parked backlog costs little.
const MOST_KEPT: usize = 2000;

#[derive(Default)]
pub struct Pass {
    next_at: Millis,
    kept: usize,
}

impl Shard {
    /// The cron's visit. Returns the layouts under which events or tokens are still stored.
    pub(super) fn sweep(&self, now: Millis) -> Result<Vec<u16>> {
        self.log.borrow_mut().start_pass()?;
        let log = self.log.borrow();
        let oldest = self.sql.value::<Option<Seq>>("SELECT min(seq) FROM events", &[])?.flatten();
        if log.has_work() || oldest.is_some_and(|oldest| oldest < first_seq_at(now - log.config.retention)) {
            // Set afresh, whatever is believed of the alarm.
            self.alarm.set(None);
            self.wake(now)?;
        }
        // The first release kept a token in the shard that its layout gave, so that layout must outlive the token.
        let source = log.config.sources.get(&log.assignment.source);
        let signed_since =
            source.and_then(|source| source.outline.token_window).map(|window| first_seq_at(now - window));
        Ok(log.dispatcher.ledger.live_layouts(oldest.into_iter().chain(signed_since).min()))
    }
}

impl Log {
    fn start_pass(&mut self) -> Result<()> {
        self.expiry = Pass::default();
        self.catch_up()?;
        self.measure().map(drop)
    }

    /// Does a share of the pass, if one is due, and says whether there is more.
    pub(super) fn expire(&mut self, now: Millis) -> Result<bool> {
        if now < self.expiry.next_at {
            return Ok(false);
        }
        let cutoff = now - self.config.retention;
        let forgot_nonces = self.forget_tokens(now - self.config.nonce_life(&self.assignment.source), READ_AHEAD)?;

        // The stored tally, since an event that is deleted before that is written would go uncounted after a crash.
        let end = first_seq_at(cutoff).min(self.stored_ledger.tallied + 1);
        let query = "SELECT seq FROM events WHERE seq > ? AND seq < ? AND seq NOT IN outbox ORDER BY seq LIMIT ?";
        let old: Vec<(Seq,)> = self.sql.rows(query, &[&self.dispatcher.ledger.expiry, &end, &READ_AHEAD])?;
        for (seq,) in &old {
            let entry = self.sql.entry(*seq)?;
            match self.dispatcher.release(&self.sql, &self.assignment, &entry, cutoff)? {
                true => self.delete(&entry)?,
                false => self.expiry.kept += 1,
            }
        }
        let position = old.last().filter(|_| old.len() == READ_AHEAD).map(|(seq,)| *seq);
        self.dispatcher.ledger.expiry = position.unwrap_or(0);
        if !old.is_empty() {
            self.measure()?;
        }
        let goes_on = (position.is_some() || forgot_nonces) && self.expiry.kept < MOST_KEPT;
        if !goes_on {
            self.expiry = Pass { next_at: now + INTERVAL, kept: 0 };
        }
        Ok(goes_on)
    }

    fn delete(&self, Entry { seq, subject, .. }: &Entry) -> Result<()> {
        let email = self.sql.value::<Option<Json<Email>>>("SELECT email FROM events WHERE seq = ?", &[seq])?;
        if let Some(Json(email)) = email.flatten() {
            let delete = "DELETE FROM email_terms WHERE term IN (SELECT value FROM json_each(?)) AND seq = ?";
            self.sql.run(delete, &[&Json(email_terms(&email)), seq])?;
        }
        self.sql.run("DELETE FROM high_waters WHERE subject = ? AND seq = ?", &[subject, seq])?;
        let delete = |table| self.sql.run(&format!("DELETE FROM {table} WHERE seq = ?"), &[seq]).map(drop);
        ["events", "pieces", "deliveries"].into_iter().try_for_each(delete)
    }
}
