//! What a quarantine asks of its tables.

use crate::relay::quarantined::{Period, QuarantineEntry, RequestHead};
use crate::relay::storage::Storage;
use crate::relay::{Result, Seq};

pub trait QuarantineTables: Storage {
    fn insert_request(&self, entry: &QuarantineEntry, head: &RequestHead, body: &[u8]) -> Result<()>;
    /// Oldest first.
    fn request_entries(&self, period: Period, limit: usize) -> Result<Vec<QuarantineEntry>>;
    fn count_requests(&self, period: Period) -> Result<u64>;
    fn request(&self, seq: Seq) -> Result<Option<(RequestHead, Vec<u8>)>>;
    /// Returns its size, if it was there.
    fn delete_request(&self, seq: Seq) -> Result<Option<u64>>;
}
