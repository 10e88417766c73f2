//! How a request's body is read: in what pieces, with how much memory, and for how long.
//!
//! Anyone can declare a length, and the signature cannot be checked until the end. So each piece is only a few times
//! what has arrived, and an upload that stalls holds little more than it has sent.

use crate::relay::memory::{Need, Pool, SMALL_BODY_BYTES, TINY_BODY_BYTES};
use crate::relay::{Millis, Problem, ProblemCode, Result, SECOND};
use crate::{Code, Error};

/// A body has this long, and a further second for each `SMALL_BODY_BYTES` that has arrived.
pub const GRACE: Millis = 10 * SECOND;

/// Read without a lease, so that one that sends nothing takes none.
const FIRST_PIECE_BYTES: usize = 4 * 1024;

pub struct Upload {
    declared: Option<usize>,
    max_bytes: usize,
    arrived: usize,
    began_at: Millis,
}

impl Upload {
    pub fn new(content_length: Option<&str>, max_bytes: usize, now: Millis) -> Result<Self> {
        let declared = content_length.and_then(|length| length.parse::<u64>().ok());
        if declared.is_some_and(|length| length > max_bytes as u64) {
            return Err(too_large(max_bytes));
        }
        Ok(Self { declared: declared.map(|length| length as usize), max_bytes, arrived: 0, began_at: now })
    }

    /// Most bodies are, and are cheapest to read in one go.
    pub fn is_tiny(&self) -> bool {
        self.declared.is_some_and(|length| length <= TINY_BODY_BYTES)
    }

    /// A piece that comes short shows the end, so the last is a byte longer than what is left.
    pub fn next_piece(&self) -> usize {
        let most = self.declared.filter(|length| *length >= self.arrived).unwrap_or(self.max_bytes);
        (3 * self.arrived).clamp(FIRST_PIECE_BYTES, SMALL_BODY_BYTES).min(most - self.arrived + 1)
    }

    /// The lease that must be held before the next piece is read.
    pub fn need(&self) -> Option<Need> {
        if self.arrived == 0 {
            return None;
        }
        let bytes = self.arrived + self.next_piece() - 1;
        let eventually = self.declared.unwrap_or(0).max(bytes);
        Some(Need { pool: Pool::for_body(eventually), bytes, eventually })
    }

    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.arrived += bytes;
        if self.arrived > self.max_bytes { Err(too_large(self.max_bytes)) } else { Ok(()) }
    }

    pub fn arrived(&self) -> usize {
        self.arrived
    }

    /// Time spent waiting for memory is not the sender's fault.
    pub fn excuse(&mut self, wait: Millis) {
        self.began_at += wait;
    }

    pub fn deadline(&self) -> Millis {
        self.began_at + GRACE + (self.arrived / SMALL_BODY_BYTES) as Millis * SECOND
    }
}

pub fn too_slow() -> Problem {
    Problem::new(ProblemCode::BodyTimeout, "The body took too long to arrive. Send it again.")
}

pub fn cut_short() -> Problem {
    Error::new(Code::MalformedBody, "The connection ended before the body did.").into()
}

fn too_large(max_bytes: usize) -> Problem {
    Error::new(Code::BodyTooLarge, format!("The body is larger than the limit of {max_bytes} bytes.")).into()
}
