//! Byte streams, read and written a piece at a time.

use wasm_bindgen::prelude::*;
use worker::js_sys::{Object, Promise, Uint8Array};

use super::host;

#[wasm_bindgen]
extern "C" {
    type Readable;
    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn reader(this: &Readable, options: &Object) -> Result<StreamReader, JsValue>;

    pub type StreamReader;
    /// A workerd extension, which saves a call for every few kilobytes.
    #[wasm_bindgen(method, catch, js_name = readAtLeast)]
    fn start_read(this: &StreamReader, bytes: usize, into: &Uint8Array) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = cancel)]
    fn start_cancel(this: &StreamReader) -> Result<Promise, JsValue>;

    type ReadResult;
    #[wasm_bindgen(method, getter)]
    fn value(this: &ReadResult) -> Option<Uint8Array>;

    #[wasm_bindgen(js_name = IdentityTransformStream)]
    pub type Pipe;
    #[wasm_bindgen(constructor, catch, js_class = IdentityTransformStream)]
    pub fn new() -> Result<Pipe, JsValue>;
    #[wasm_bindgen(method, getter)]
    pub fn readable(this: &Pipe) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn writable(this: &Pipe) -> Writable;

    /// Gives whatever carries it a `Content-Length`, which some servers insist on.
    #[wasm_bindgen(extends = Pipe)]
    pub type FixedLengthStream;
    #[wasm_bindgen(constructor, catch)]
    pub fn new(length: usize) -> Result<FixedLengthStream, JsValue>;

    type Writable;
    #[wasm_bindgen(method, catch, js_name = getWriter)]
    fn writer(this: &Writable) -> Result<StreamWriter, JsValue>;

    pub type StreamWriter;
    #[wasm_bindgen(method, catch, js_name = write)]
    fn start_write(this: &StreamWriter, bytes: &Uint8Array) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = close)]
    fn start_close(this: &StreamWriter) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = abort)]
    fn start_abort(this: &StreamWriter) -> Result<Promise, JsValue>;
}

impl StreamReader {
    pub fn of(stream: &JsValue) -> Result<Self, JsValue> {
        let options = host::object(&[("mode", &"byob".into())]).map_err(|problem| problem.message)?;
        stream.unchecked_ref::<Readable>().reader(&options)
    }

    /// Between `least` and `most` bytes, or fewer at the end of the stream.
    pub async fn read(&self, least: usize, most: usize) -> Result<Uint8Array, JsValue> {
        let result = self.start_read(least, &Uint8Array::new_with_length(most as u32))?.await?;
        Ok(result.unchecked_into::<ReadResult>().value().unwrap_or_default())
    }

    /// A stream that is left open keeps its connection.
    pub fn cancel(&self) {
        let _ = self.start_cancel();
    }
}

impl Pipe {
    pub fn writer(&self) -> Result<StreamWriter, JsValue> {
        self.writable().writer()
    }
}

impl StreamWriter {
    /// Returns once the bytes have been read.
    pub async fn write(&self, bytes: &Uint8Array) -> Result<(), JsValue> {
        self.start_write(bytes)?.await.map(drop)
    }

    pub async fn close(&self) -> Result<(), JsValue> {
        self.start_close()?.await.map(drop)
    }

    /// Has the reader see an error, and not an early end.
    pub fn abort(&self) {
        let _ = self.start_abort();
    }
}
