//! Reads bodies under limits of size, time and memory.

use wasm_bindgen::prelude::*;
use worker::js_sys::{Object, Promise, Uint8Array};
use worker::web_sys::Response;

use super::http::Incoming;
use super::memory::{self, Lease, SMALL_BODY_BYTES};
use super::{Result, host};
use crate::relay::{Millis, Problem, SECOND};
use crate::{Code, Error};

/// A body has this long, and a further second for each `SMALL_BODY_BYTES` that has arrived.
const GRACE: Millis = 10 * SECOND;

/// Room taken for a body of unknown length, until it proves to need the most.
const MIDDLING_BODY_BYTES: usize = 8 * SMALL_BODY_BYTES;

#[wasm_bindgen]
extern "C" {
    type Stream;
    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn reader(this: &Stream, options: &Object) -> Result<Reader, JsValue>;

    type Reader;
    /// A workerd extension, which saves a call for every few kilobytes.
    #[wasm_bindgen(method, catch, js_name = readAtLeast)]
    fn read_at_least(this: &Reader, bytes: usize, into: &Uint8Array) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn cancel(this: &Reader) -> Result<Promise, JsValue>;

    type Read;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Read) -> Option<Uint8Array>;
}

pub struct Received {
    pub bytes: Vec<u8>,
    pub lease: Lease,
}

pub async fn of_request(incoming: &Incoming, max_bytes: usize) -> Result<Received> {
    let declared = incoming.header("content-length").and_then(|length| length.parse::<u64>().ok());
    let bytes = match declared {
        Some(length) if length > max_bytes as u64 => return Err(too_large(max_bytes)),
        Some(length) if length <= SMALL_BODY_BYTES as u64 => {
            let read = host::within(GRACE, incoming.request.array_buffer()?.into_future()).await;
            Uint8Array::new(&read.ok_or_else(too_slow)?.map_err(|_| cut_short())?).to_vec()
        }
        _ => match incoming.request.body() {
            Some(stream) => return in_chunks(Chunks::of(stream.into(), SMALL_BODY_BYTES)?, declared, max_bytes).await,
            None => Vec::new(),
        },
    };
    Ok(Received { lease: memory::for_body(bytes.len()).await?, bytes })
}

/// The first `max_bytes` of a response, or nothing if they do not come in time. The rest is dropped.
pub async fn start_of(response: &Response, max_bytes: usize, time: Millis) -> Vec<u8> {
    let Some(Ok(mut chunks)) = response.body().map(|stream| Chunks::of(stream.into(), max_bytes)) else {
        return Vec::new();
    };
    let start = host::within(time, chunks.next()).await.and_then(Result::ok).flatten().map(|chunk| chunk.to_vec());
    // Left open, it would keep its connection to the origin.
    if start.as_ref().is_none_or(|start| start.len() == max_bytes) {
        let _ = chunks.reader.cancel();
    }
    start.unwrap_or_default()
}

/// Takes room only once a first chunk has come, so that merely declaring a large body holds up nobody.
async fn in_chunks(mut chunks: Chunks, declared: Option<u64>, max_bytes: usize) -> Result<Received> {
    let mut deadline = host::now() + GRACE;
    let mut bytes = Vec::new();
    let mut lease = None;
    while let Some(chunk) = host::within(deadline - host::now(), chunks.next()).await.ok_or_else(too_slow)?? {
        let (start, end) = (bytes.len(), bytes.len() + chunk.length() as usize);
        if end > max_bytes {
            return Err(too_large(max_bytes));
        }
        if end > bytes.capacity() {
            let room = match declared {
                Some(length) => end.max(length as usize),
                None if end < SMALL_BODY_BYTES => end,
                None if end <= MIDDLING_BODY_BYTES => MIDDLING_BODY_BYTES.min(max_bytes),
                None => max_bytes,
            };
            let asked_at = host::now();
            drop(lease.take());
            lease = Some(memory::for_body(room).await?);
            deadline += host::now() - asked_at;
            bytes.reserve_exact(room - start);
        }
        bytes.resize(end, 0);
        chunk.copy_to(&mut bytes[start..]);
        deadline += SECOND;
    }
    let lease = match lease {
        Some(lease) => lease,
        None => memory::for_body(0).await?,
    };
    Ok(Received { bytes, lease })
}

struct Chunks {
    reader: Reader,
    buffer: Uint8Array,
    size: usize,
}

impl Chunks {
    fn of(stream: JsValue, size: usize) -> Result<Self> {
        let reader = stream.unchecked_ref::<Stream>().reader(&host::object(&[("mode", &"byob".into())])?)?;
        Ok(Self { reader, buffer: Uint8Array::new_with_length(size as u32), size })
    }

    /// A chunk is valid until the next call, and is short only at the end.
    async fn next(&mut self) -> Result<Option<Uint8Array>> {
        let read = self.reader.read_at_least(self.size, &self.buffer)?.await.map_err(|_| cut_short())?;
        let chunk = read.unchecked_into::<Read>().value().filter(|chunk| chunk.length() > 0);
        if let Some(chunk) = &chunk {
            self.buffer = Uint8Array::new(&chunk.buffer());
        }
        Ok(chunk)
    }
}

fn too_large(max_bytes: usize) -> Problem {
    Error::new(Code::BodyTooLarge, format!("The body is larger than the limit of {max_bytes} bytes.")).into()
}

fn too_slow() -> Problem {
    Problem::new(408, "body_timeout", "The body took too long to arrive. Send it again.")
}

fn cut_short() -> Problem {
    Error::new(Code::MalformedBody, "The connection ended before the body did.").into()
}
