//! How a call travels to an object: a line of JSON and then any bodies, sent to a URL that names the version.

use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Object, Promise, Uint8Array};
use worker::wasm_bindgen_futures::future_to_promise;
use worker::web_sys::{Request, Response};

use super::lease::Lease;
use super::{host, http};
use crate::relay::calls::{self, Call};
use crate::relay::memory::{Need, Pool, SMALL_BODY_BYTES};
use crate::relay::{Problem, Result};

/// The message's length follows.
const URL: &str = "http://object/v1/";

const ANSWER_HEADER: &str = "receipt";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Uint8Array)]
    type Searchable;
    #[wasm_bindgen(method, js_name = indexOf)]
    fn index_of(this: &Searchable, byte: u8) -> i32;
}

/// A body to send with a call, wherever it is.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    InWasm(&'a [u8]),
    InJs(&'a Uint8Array),
}

/// A message ready to send, in JavaScript's memory.
pub struct Packed(Uint8Array);

/// A message as an object receives it.
pub struct Unpacked<Received> {
    pub call: Received,
    pub bodies: Uint8Array,
    _lease: Option<Lease>,
}

impl Packed {
    pub fn new<'a>(call: &impl Call, bodies: impl IntoIterator<Item = Part<'a>>) -> Result<Self> {
        let mut line = calls::encode(call)?;
        line.push(b'\n');
        let parts: Vec<Part> = bodies.into_iter().collect();
        let message = Uint8Array::new_with_length(line.len() as u32 + parts.iter().map(Part::length).sum::<u32>());
        let mut start = 0;
        for part in [Part::InWasm(&line)].iter().chain(&parts) {
            match part {
                Part::InWasm(bytes) => message.subarray(start, start + part.length()).copy_from(bytes),
                Part::InJs(array) => message.set(array, start),
            }
            start += part.length();
        }
        Ok(Self(message))
    }

    pub fn url(&self) -> String {
        format!("{URL}{}", self.0.length())
    }

    pub fn init(&self) -> Result<Object> {
        host::object(&[("method", &"POST".into()), ("body", &self.0)])
    }
}

impl Drop for Packed {
    fn drop(&mut self) {
        host::discard(&self.0);
    }
}

impl Part<'_> {
    fn length(&self) -> u32 {
        match self {
            Self::InWasm(bytes) => bytes.len() as u32,
            Self::InJs(array) => array.length(),
        }
    }
}

pub async fn unpack<Received>(request: &Request, decode: fn(&[u8]) -> Result<Received>) -> Result<Unpacked<Received>> {
    let length = request.url().strip_prefix(URL).and_then(|length| length.parse::<usize>().ok());
    let length = length.ok_or_else(|| host::unavailable("A message came from a newer hooksieve."))?;
    // Its sender holds a lease for a small one until it is answered.
    let lease =
        if length > SMALL_BODY_BYTES { Some(Lease::of(Need::whole(Pool::Messages, length)).await?) } else { None };
    let message = Uint8Array::new(&request.array_buffer()?.await?);
    let end = message.unchecked_ref::<Searchable>().index_of(b'\n').max(0).unsigned_abs();
    let call = decode(&message.subarray(0, end).to_vec())?;
    Ok(Unpacked { call, bodies: message.subarray(end + 1, length as u32), _lease: lease })
}

pub fn answer(json: &str) -> Result<Response> {
    http::respond(&json.into(), &Object::new())
}

/// For receipts, since a body would cost every event a stream.
pub fn answer_in_header(json: &str) -> Result<Response> {
    http::respond(&JsValue::NULL, &http::init(204, &[(ANSWER_HEADER, json)])?)
}

pub async fn read_answer<T: DeserializeOwned>(response: &Response) -> Result<T> {
    let json = match response.status() {
        204 => response.headers().get(ANSWER_HEADER)?,
        _ => response.text()?.await?.as_string(),
    };
    Ok(serde_json::from_str(&json.unwrap_or_default())?)
}

/// What an object's `fetch` returns. A problem travels as the body of a 500.
pub fn serve(work: impl Future<Output = Result<Response>> + 'static) -> Promise {
    future_to_promise(async {
        let refuse = |problem: Problem| http::respond(&serde_json::to_string(&problem)?.into(), &http::init(500, &[])?);
        work.await.or_else(refuse).map(JsValue::from).map_err(|problem| problem.message.into())
    })
}
