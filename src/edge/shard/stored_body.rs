//! An event's bytes. The wasm's memory never shrinks and an isolate has little, so a large body is never held whole: it
//! is read from the tables a slice at a time, once to sign it and once to send it.

use std::cell::{OnceCell, RefCell};

use sha2::{Digest as _, Sha256};
use wasm_bindgen::JsValue;
use worker::js_sys::Uint8Array;
use worker::wasm_bindgen_futures::spawn_local;

use crate::edge::host;
use crate::edge::sql::{Blob, Sql};
use crate::edge::streams::{FixedLengthStream, StreamWriter};
use crate::relay::memory::SMALL_BODY_BYTES;
use crate::relay::shard::StoredBody;
use crate::relay::{MINUTE, Millis, Problem, Result, Seq};
use crate::{Body, Digest, Hash};

/// A longer body is stored in pieces of this size. With the rest of its row, it is under Cloudflare's 2,000,000 bytes.
pub const PIECE_BYTES: usize = 1024 * 1024;

/// Beyond any attempt's time-out.
const LONGEST_WRITE: Millis = 2 * MINUTE;

pub struct SqlBody {
    sql: Sql,
    seq: Seq,
    size: usize,
    /// Only of a small one, or of one that has been replaced.
    whole: Option<Uint8Array>,
    copy: OnceCell<Vec<u8>>,
    failed_read: RefCell<Option<Problem>>,
}

impl SqlBody {
    /// `column` is its bytes if it is small, and otherwise null.
    pub fn new(sql: Sql, seq: Seq, size: usize, Blob(column): Blob) -> Self {
        let whole = if size <= SMALL_BODY_BYTES { Some(Uint8Array::new(&column)) } else { None };
        Self { sql, seq, size, whole, copy: OnceCell::new(), failed_read: RefCell::new(None) }
    }

    pub fn whole(&self) -> Option<&Uint8Array> {
        self.whole.as_ref()
    }

    /// As a request or a response takes it: bytes, or a stream.
    pub fn into_js(self) -> Result<JsValue> {
        if let Some(whole) = self.whole {
            return Ok(whole.into());
        }
        let pipe = FixedLengthStream::new(self.size)?;
        let writer = pipe.writer()?;
        spawn_local(async move {
            if self.write_to(&writer).await.is_none() {
                writer.abort();
            }
        });
        Ok(pipe.readable())
    }

    async fn write_to(&self, writer: &StreamWriter) -> Option<()> {
        for start in (0..self.size).step_by(SMALL_BODY_BYTES) {
            let slice = self.slice(start).ok()?;
            host::within(LONGEST_WRITE, writer.write(&slice)).await?.ok()?;
            host::discard(&slice);
        }
        writer.close().await.ok()
    }

    /// Stops at a read that fails, and notes it.
    fn read_slices(&self, mut take: impl FnMut(Vec<u8>)) {
        for start in (0..self.size).step_by(SMALL_BODY_BYTES) {
            let slice = match self.slice(start) {
                Ok(slice) => slice,
                Err(problem) => {
                    self.failed_read.replace(Some(problem));
                    return;
                }
            };
            take(slice.to_vec());
            host::discard(&slice);
        }
    }

    fn slice(&self, start: usize) -> Result<Uint8Array> {
        let (within, length) = (start % PIECE_BYTES + 1, SMALL_BODY_BYTES);
        let slice = if self.size <= PIECE_BYTES {
            let query = "SELECT substr(body, ?, ?) AS value FROM events WHERE seq = ?";
            self.sql.value(query, &[&within, &length, &self.seq])?
        } else {
            let query = "SELECT substr(bytes, ?, ?) AS value FROM pieces WHERE seq = ? AND start = ?";
            self.sql.value(query, &[&within, &length, &self.seq, &(start - start % PIECE_BYTES)])?
        };
        slice.map(|Blob(bytes)| Uint8Array::new(&bytes)).ok_or_else(|| Problem::not_found("event"))
    }
}

impl Body for SqlBody {
    fn bytes(&self) -> &[u8] {
        self.copy.get_or_init(|| {
            let Some(whole) = &self.whole else {
                let mut bytes = Vec::with_capacity(self.size);
                self.read_slices(|slice| bytes.extend(slice));
                return bytes;
            };
            whole.to_vec()
        })
    }

    fn size(&self) -> usize {
        self.size
    }

    fn host_digest(&self, hash: Hash, [prefix, head]: [&[u8]; 2], tail: &[u8]) -> Option<Digest> {
        if hash != Hash::Sha256 {
            return None;
        }
        let mut state = Sha256::new().chain_update(prefix).chain_update(head);
        match &self.whole {
            Some(whole) => state.update(whole.to_vec()),
            None => self.read_slices(|slice| state.update(slice)),
        }
        Some(Digest::new(&state.chain_update(tail).finalize()))
    }
}

impl StoredBody for SqlBody {
    fn check_reads(&self) -> Result<()> {
        self.failed_read.take().map_or(Ok(()), Err)
    }

    fn replaced(self, bytes: Vec<u8>) -> Self {
        Self { size: bytes.len(), whole: Some(bytes.as_slice().into()), copy: OnceCell::new(), ..self }
    }

    fn slice_from(&self, start: usize) -> Result<Vec<u8>> {
        match &self.whole {
            _ if start >= self.size => Ok(Vec::new()),
            Some(whole) => Ok(whole.subarray(start as u32, self.size as u32).to_vec()),
            None => {
                let slice = self.slice(start)?;
                let bytes = slice.to_vec();
                host::discard(&slice);
                Ok(bytes)
            }
        }
    }
}
