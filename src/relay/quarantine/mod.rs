//! One source's quarantine: an object of its own, so that forgeries take neither room nor time from any shard.
//!
//! When it is full it keeps what it has. Otherwise whoever floods it could push out the requests that matter.

mod erasure;
mod tables;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::calls::{EnrolQuarantine, KeepRequest, ListQuarantined, ReadQuarantined, ToQuarantine, encode_answer};
use super::config::Config;
use super::network::Network;
use super::quarantined::{Period, QuarantineEntry, QuarantineLimits, QuarantineListing, QuarantinedRequest};
use super::stats::floor;
use super::{CleanupId, DAY, Millis, Result, Seq, first_seq_at, received_at, storage};
pub use tables::QuarantineTables;

const RECORD: &str = "tally";

/// The tally is saved after this many requests, so that each costs one row. A waking object counts the rest again.
const UNSAVED_REQUESTS: usize = 100;

const EXPIRED_AT_ONCE: usize = 1000;

/// For one call.
const READ_REQUESTS: usize = 100;
const READ_BYTES: u64 = 2 * 1024 * 1024;

pub struct Quarantine<T: QuarantineTables> {
    tables: T,
    config: Rc<Config>,
    tally: RefCell<Tally>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tally {
    /// Set once the control object knows of this quarantine, and so has it visited by the cron and by erasures.
    source: Option<String>,
    /// A stored source's, as they came with its latest request.
    limits: Option<QuarantineLimits>,
    /// The newest request that is counted.
    head: Seq,
    requests: u64,
    bytes: u64,
    /// The latest day in UTC, and how many were kept on it.
    day: (Millis, u64),
    /// How far each of the latest erasures has got, and how many it has removed.
    erasures: BTreeMap<CleanupId, (Seq, u64)>,
    #[serde(skip)]
    unsaved: usize,
}

impl<T: QuarantineTables> Quarantine<T> {
    pub fn open(tables: T, config: Rc<Config>) -> Result<Self> {
        let mut tally: Tally = storage::load(&tables, RECORD)?;
        for entry in tables.request_entries(Period { after: tally.head, ..Period::ALL }, UNSAVED_REQUESTS)? {
            tally.add(&entry);
        }
        Ok(Self { tables, config, tally: RefCell::new(tally) })
    }

    /// As JSON. `body` gives that of a request to keep, so that no copy is held while the control object is awaited.
    pub async fn answer(
        &self,
        call: &ToQuarantine,
        body: impl FnOnce() -> Vec<u8>,
        network: &impl Network,
        now: Millis,
    ) -> Result<String> {
        match call {
            ToQuarantine::KeepRequest(call) => {
                self.enrol(&call.source, network).await?;
                encode_answer(call, self.keep(call, &body(), now)?)
            }
            ToQuarantine::ListQuarantined(call) => encode_answer(call, self.list(call, now)?),
            ToQuarantine::ReadQuarantined(call) => encode_answer(call, self.read(call, now)?),
            ToQuarantine::ReleaseQuarantined(call) => encode_answer(call, self.delete(&call.0, |_| {})?),
            ToQuarantine::DiscardQuarantined(call) => encode_answer(call, self.discard(call.0)?),
            ToQuarantine::CountQuarantined(call) => encode_answer(call, self.count_for_erasure(call)?),
            ToQuarantine::EraseQuarantined(call) => encode_answer(call, self.erase(call)?),
            ToQuarantine::SweepQuarantine(call) => encode_answer(call, self.expire(now)?),
        }
    }

    async fn enrol(&self, source: &str, network: &impl Network) -> Result<()> {
        if self.tally.borrow().source.is_none() {
            network.call_control(&EnrolQuarantine(source.into())).await?;
            self.change(|tally| {
                tally.source = Some(source.into());
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Says whether there was room.
    fn keep(&self, KeepRequest { head, code, limits, .. }: &KeepRequest, body: &[u8], now: Millis) -> Result<bool> {
        if self.tally.borrow().limits != *limits {
            self.change(|tally| {
                tally.limits = *limits;
                Ok(())
            })?;
        }
        let size = (head.size() + body.len()) as u64;
        if !self.has_room(size, now) {
            self.expire(now)?;
            if !self.has_room(size, now) {
                return Ok(false);
            }
        }
        if self.tally.borrow().unsaved >= UNSAVED_REQUESTS {
            self.change(|_| Ok(()))?;
        }
        let seq = first_seq_at(head.arrived_at).max(self.tally.borrow().head + 1);
        let entry = QuarantineEntry { seq, code: *code, size };
        self.tables.insert_request(&entry, head, body)?;
        self.tally.borrow_mut().add(&entry);
        Ok(true)
    }

    fn list(&self, &ListQuarantined { period, limit }: &ListQuarantined, now: Millis) -> Result<QuarantineListing> {
        self.expire(now)?;
        let Tally { requests, bytes, .. } = *self.tally.borrow();
        let total = if period == Period::ALL { requests } else { self.tables.count_requests(period)? };
        let (entries, is_full) =
            (self.tables.request_entries(period, limit)?, !self.has_room(bytes / requests.max(1), now));
        Ok(QuarantineListing { entries, total, requests, bytes, is_full })
    }

    /// Also says whether there are more.
    fn read(&self, ReadQuarantined(period): &ReadQuarantined, now: Millis) -> Result<(Vec<QuarantinedRequest>, bool)> {
        let unexpired = Period { after: period.after.max(self.expired_up_to(now)), ..*period };
        let (mut requests, mut bytes) = (Vec::new(), 0);
        for entry in self.tables.request_entries(unexpired, READ_REQUESTS + 1)? {
            if requests.len() == READ_REQUESTS || bytes >= READ_BYTES {
                return Ok((requests, true));
            }
            let request = self.tables.request(entry.seq)?;
            requests.extend(request.map(|(head, body)| QuarantinedRequest::new(entry.seq, head, &body)));
            bytes += entry.size;
        }
        Ok((requests, false))
    }

    fn expire(&self, now: Millis) -> Result<()> {
        self.discard(Period { after: 0, before: self.expired_up_to(now) + 1 }).map(drop)
    }

    /// Returns how many it removed, and whether there may be more.
    fn discard(&self, period: Period) -> Result<(u64, bool)> {
        let seqs = Vec::from_iter(self.tables.request_entries(period, EXPIRED_AT_ONCE)?.iter().map(|entry| entry.seq));
        if !seqs.is_empty() {
            self.delete(&seqs, |_| {})?;
        }
        Ok((seqs.len() as u64, seqs.len() == EXPIRED_AT_ONCE))
    }

    fn delete(&self, seqs: &[Seq], note: impl FnOnce(&mut Tally)) -> Result<()> {
        self.change(|tally| {
            for seq in seqs {
                if let Some(size) = self.tables.delete_request(*seq)? {
                    (tally.requests, tally.bytes) =
                        (tally.requests.saturating_sub(1), tally.bytes.saturating_sub(size));
                }
            }
            note(tally);
            Ok(())
        })
    }

    /// Commits `work`'s writes together with the tally.
    fn change(&self, work: impl FnOnce(&mut Tally) -> Result<()>) -> Result<()> {
        let mut tally = Tally { unsaved: 0, ..self.tally.borrow().clone() };
        self.tables.transaction(|| work(&mut tally).and_then(|()| storage::save(&self.tables, RECORD, &tally)))?;
        self.tally.replace(tally);
        Ok(())
    }

    fn has_room(&self, size: u64, now: Millis) -> bool {
        let (tally, limits) = (self.tally.borrow(), self.limits());
        let kept_today = if tally.day.0 < floor(now, DAY) { 0 } else { tally.day.1 };
        tally.requests < limits.requests && tally.bytes + size <= limits.bytes && kept_today < limits.requests_a_day
    }

    /// Beyond the retention, the dedup key of a copy that was accepted may be gone.
    fn expired_up_to(&self, now: Millis) -> Seq {
        first_seq_at(now - self.limits().age.min(self.config.retention))
    }

    fn limits(&self) -> QuarantineLimits {
        let tally = self.tally.borrow();
        let source = tally.source.as_ref().and_then(|name| self.config.sources.get(name));
        source.map(|source| source.settings.quarantine).or(tally.limits).unwrap_or_default()
    }
}

impl Tally {
    fn add(&mut self, entry: &QuarantineEntry) {
        let day = floor(received_at(entry.seq), DAY);
        self.day = (day, if day == self.day.0 { self.day.1 + 1 } else { 1 });
        (self.head, self.requests, self.bytes) = (entry.seq, self.requests + 1, self.bytes + entry.size);
        self.unsaved += 1;
    }
}
