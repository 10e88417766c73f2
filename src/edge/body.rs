//! Reads bodies under limits of size, time and memory. `relay::ingest::upload` has the rules.

use std::pin::pin;

use worker::js_sys::Uint8Array;
use worker::web_sys::Response;

use super::host;
use super::http::Invocation;
use super::lease::Lease;
use super::streams::StreamReader;
use crate::relay::ingest::upload::{GRACE, Upload, cut_short, too_slow};
use crate::relay::memory::{Need, STALLED_AFTER};
use crate::relay::{Millis, Result};

pub struct LeasedBody {
    pub bytes: Vec<u8>,
    pub lease: Lease,
}

pub async fn of_request(invocation: &Invocation, max_bytes: usize) -> Result<LeasedBody> {
    let mut upload = Upload::new(invocation.header("content-length"), max_bytes, host::now())?;
    let lease = Lease::empty();
    // The pieces stay in JavaScript's memory until all have come, since the wasm's never shrinks.
    let mut pieces = Vec::new();
    if upload.is_tiny() {
        let read = host::within(GRACE, invocation.request.array_buffer()?.into_future()).await;
        pieces.push(Uint8Array::new(&read.ok_or_else(too_slow)?.map_err(|_| cut_short())?));
        upload.add(pieces[0].length() as usize)?;
    } else if let Some(stream) = invocation.request.body() {
        let reader = StreamReader::of(&stream)?;
        loop {
            let wanted = upload.next_piece();
            let piece = read_piece(&reader, &mut upload, &lease).await?;
            let length = piece.length() as usize;
            upload.add(length)?;
            pieces.push(piece);
            if length < wanted {
                break;
            }
        }
    }
    lease.change_to(Need::whole_body(upload.arrived())).await?;
    let (mut bytes, mut start) = (vec![0; upload.arrived()], 0);
    for piece in pieces {
        let end = start + piece.length() as usize;
        piece.copy_to(&mut bytes[start..end]);
        host::discard(&piece);
        start = end;
    }
    Ok(LeasedBody { bytes, lease })
}

/// The first `max_bytes` of a response, or `None` if they do not come in time. The rest is dropped.
pub async fn start_of(response: &Response, max_bytes: usize, time: Millis) -> Option<Vec<u8>> {
    let Some(Ok(reader)) = response.body().map(|stream| StreamReader::of(&stream)) else { return Some(Vec::new()) };
    let start =
        host::within(time, reader.read(max_bytes, max_bytes)).await.and_then(Result::ok).map(|start| start.to_vec());
    if start.as_ref().is_none_or(|start| start.len() == max_bytes) {
        reader.cancel();
    }
    start
}

async fn read_piece(reader: &StreamReader, upload: &mut Upload, lease: &Lease) -> Result<Uint8Array> {
    if let Some(need) = upload.need() {
        let asked_at = host::now();
        lease.change_to(need).await?;
        upload.excuse(host::now() - asked_at);
    }
    let mut read = pin!(reader.read(upload.next_piece(), upload.next_piece()));
    loop {
        if let Some(piece) = host::within(STALLED_AFTER.min(upload.deadline() - host::now()), &mut read).await {
            return piece.map_err(|_| cut_short());
        }
        if host::now() >= upload.deadline() || lease.must_give_way() {
            return Err(too_slow());
        }
    }
}
