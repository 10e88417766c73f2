//! What the Worker and its objects say to each other.
//!
//! A message is a line of JSON and then any bodies, sent to a URL that names its version. A deploy mixes old and new
//! code, so within a version fields may only be added, with defaults.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::{Object, Promise, Uint8Array};
use worker::wasm_bindgen_futures::future_to_promise;
use worker::web_sys::{Request, Response};

use super::host::{self, Fetcher};
use super::memory::{self, Lease, SMALL_BODY_BYTES};
use super::{Result, http};
use crate::relay::alerts::Trouble;
use crate::relay::cursor::{Order, Slice};
use crate::relay::delivery::{Attempt, Status};
use crate::relay::dispatch::CONNECTIONS;
use crate::relay::filter::{Filter, Labels};
use crate::relay::ledger::Ledger;
use crate::relay::refusals::{Refusal, RefusalLog};
use crate::relay::registry::{Assignment, Replay, ShardName};
use crate::relay::stats::{Range, Series};
use crate::relay::text::format_time;
use crate::relay::{EndpointId, Millis, Problem, Seq};

/// The message's length follows.
const URL: &str = "http://object/v1/";

const RECEIPT: &str = "receipt";

/// For errors that the runtime marks as worth retrying, such as an object's restart.
const RETRY_WAITS: [Millis; 2] = [50, 500];

#[wasm_bindgen]
extern "C" {
    type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    fn stub(this: &Namespace, name: &str, options: Option<&Object>) -> Result<Fetcher, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn jurisdiction(this: &Namespace, name: &str) -> Result<Namespace, JsValue>;

    #[wasm_bindgen(js_name = Uint8Array)]
    type Bytes;
    #[wasm_bindgen(method, js_name = indexOf)]
    fn index_of(this: &Bytes, byte: u8) -> i32;
}

/// Each names the type of its answer.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ShardCall {
    /// `Receipt`, in a header.
    Store(Batch),
    /// `Vec<Acquaintance>`, for pairs of a dedup key and a subject.
    Probe(Vec<(String, Option<String>)>),
    /// `()`, or a refusal. Only the first release's Worker sends this, during a deploy.
    Claim { nonce: String, key: String },
    /// `Standing`, from a token's object.
    BindToken { token: String, content: String, signed_at: Option<Millis> },
    /// `FormerToken`
    FormerToken(String),
    /// `Option<String>`: the content hash of the event with this dedup key.
    ContentOf(String),
    /// `()`, once its storage has answered.
    Ping,
    /// `Option<Endpoint>`
    ProxyFor { shard: ShardName, kind: Option<String> },
    /// `()`
    Proxied { endpoint: EndpointId, attempt: Attempt },
    /// `()`
    Assign(Assignment),
    /// `Listing`
    List { filter: Filter, emails_only: bool, order: Order, position: Seq, limit: usize },
    /// The event as the API shows it.
    Event(Seq),
    /// Not JSON: the response to pass on.
    Body(Seq),
    /// `Vec<String>`: the endpoints' names.
    Replay { seq: Seq, endpoint: Option<String> },
    /// `(u64, bool)`: the count, and whether it is exact.
    Count(Filter),
    /// `Vec<Listed>`: the events about these email messages.
    Timelines(Vec<String>),
    /// `Summary`
    Summary(Option<Range>),
    /// `Vec<u16>`: the layouts under which it holds events.
    Sweep,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ControlCall {
    /// `Assignment`
    Enrol { shard: ShardName, layout: u16 },
    /// `Directory`
    Directory,
    /// `Vec<Endpoint>`
    Endpoints,
    /// The endpoint as the API shows it, or null once deleted; in either case with any `warnings`.
    ChangeEndpoint {
        name: String,
        change: Change,
        fields: Map<String, Value>,
        /// The gateway runs on Cloudflare, as far as its address shows.
        #[serde(default)]
        is_deployed: bool,
    },
    /// `Vec<ShardName>`, once its storage has answered.
    Ping,
    /// `Replay`
    StartReplay(Filter),
    /// `()`
    Troubles { reporter: String, troubles: BTreeSet<Trouble> },
    /// `()`
    Notes(BTreeMap<String, Notes>),
    /// `BTreeMap<String, SourceRecord>`
    Sources,
    /// `BTreeMap<String, Series>`
    RefusalCounts(Range),
    /// `Incidents`
    Incidents,
    /// `()`
    Suppress(Vec<Suppression>),
    /// `Vec<Suppression>`
    Suppressions { prefix: String, after: String, limit: usize },
    /// `Suppression`
    Suppression(String),
    /// `Suppression`
    SuppressByHand { address: String, detail: Option<String> },
    /// `()`
    Unsuppress(String),
    /// `()`
    Sweep,
}

/// The events of one request that belong in one shard. Their bodies follow in order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    pub shard: ShardName,
    pub layout: u16,
    /// The layouts whose homes the Worker has allowed for.
    pub checked: BTreeSet<u16>,
    /// From the first release's Worker: a token to claim, with the dedup key that it came with.
    pub nonce: Option<(String, String)>,
    pub content_type: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub events: Vec<NewEvent>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NewEvent {
    pub key: String,
    pub labels: Labels,
    pub occurred_at: Option<Millis>,
    pub size: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    /// `None` if nothing was stored, because a layout is live that the Worker had not allowed for.
    pub accepted: Option<usize>,
    pub layouts: BTreeSet<u16>,
}

/// What a shard holds from the first release about one token.
#[derive(Serialize, Deserialize)]
pub struct FormerToken {
    pub key: Option<String>,
    /// Its source's live layouts. The token had a home in each.
    pub layouts: BTreeSet<u16>,
}

/// One shard's part of a page of events.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    #[serde(flatten)]
    pub slice: Slice<Listed>,
    #[serde(default)]
    pub examined: usize,
    /// Differs whenever the status of one of its events may have changed.
    #[serde(default)]
    pub changes: (u32, u64),
}

/// An event as a listing shows it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: String,
    pub source: String,
    pub dedup_key: String,
    #[serde(flatten)]
    pub labels: Labels,
    pub received_at: Millis,
    pub occurred_at: Option<Millis>,
    pub content_type: Option<String>,
    pub size: usize,
    pub status: Status,
}

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub revision: u32,
    pub ledger: Ledger,
    pub series: Series,
    pub bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Directory {
    /// A shard's number is its place here.
    pub shards: Vec<ShardName>,
    pub endpoints: Vec<EndpointState>,
    pub replays: Vec<Replay>,
}

#[derive(Serialize, Deserialize)]
pub struct EndpointState {
    pub id: EndpointId,
    pub name: String,
    pub enabled: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    Put,
    Patch,
    Rotate,
    Delete,
}

/// What a Worker has seen of a source since it last said.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    pub refusals: Vec<Refusal>,
    pub setup_token: Option<(String, Millis)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceRecord {
    pub refusals: RefusalLog,
    pub setup_token: Option<(String, Millis)>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suppression {
    pub address: String,
    pub reason: String,
    pub detail: Option<String>,
    pub source: Option<String>,
    pub event_id: Option<String>,
    pub message_id: Option<String>,
    pub dedup_key: Option<String>,
    pub created_at: Millis,
}

/// A message ready to send, in JavaScript's memory.
pub struct Packed(Uint8Array);

/// A message as an object receives it.
pub struct Unpacked<Call> {
    pub call: Call,
    pub bodies: Uint8Array,
    _lease: Option<Lease>,
}

impl Listed {
    pub fn view(&self) -> Value {
        let mut view = json!(self);
        view["receivedAt"] = json!(format_time(self.received_at));
        view["occurredAt"] = json!(self.occurred_at.and_then(format_time));
        view
    }
}

pub async fn to_control<T: DeserializeOwned>(env: &Env, call: &ControlCall) -> Result<T> {
    read_answer(&send(env, "CONTROL", "control", &pack(call, &[])?, &[]).await?).await
}

pub async fn to_shard<T: DeserializeOwned>(env: &Env, shard: &ShardName, call: &ShardCall) -> Result<T> {
    read_answer(&fetch_from_shard(env, shard, call).await?).await
}

pub async fn fetch_from_shard(env: &Env, shard: &ShardName, call: &ShardCall) -> Result<Response> {
    send(env, "SHARDS", &object_name(shard), &pack(call, &[])?, &[]).await
}

/// Storing is safe to repeat, and some senders never retry.
pub async fn store(env: &Env, shard: &ShardName, batch: &Packed) -> Result<Receipt> {
    let response = send(env, "SHARDS", &object_name(shard), batch, &RETRY_WAITS).await?;
    Ok(serde_json::from_str(&response.headers().get(RECEIPT)?.unwrap_or_default())?)
}

/// For a call that is safe to repeat, and on which an event's acceptance depends.
pub async fn insist<T: DeserializeOwned>(env: &Env, shard: &ShardName, call: &ShardCall) -> Result<T> {
    read_answer(&send(env, "SHARDS", &object_name(shard), &pack(call, &[])?, &RETRY_WAITS).await?).await
}

/// In a header, since a body would cost every event a stream.
pub fn answer_store(receipt: &Receipt) -> Result<Response> {
    http::respond(&JsValue::NULL, &http::init(204, &[(RECEIPT, &serde_json::to_string(receipt)?)])?)
}

/// Awaits all the calls, a few at a time, and gives their results in order.
pub async fn each<T>(calls: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    stream::iter(calls).buffered(CONNECTIONS).collect().await
}

pub fn pack(call: &impl Serialize, bodies: &[&[u8]]) -> Result<Packed> {
    let mut head = serde_json::to_vec(call)?;
    head.push(b'\n');
    let message =
        Uint8Array::new_with_length((head.len() + bodies.iter().map(|body| body.len()).sum::<usize>()) as u32);
    let mut start = 0;
    for part in [head.as_slice()].iter().chain(bodies) {
        message.subarray(start, start + part.len() as u32).copy_from(part);
        start += part.len() as u32;
    }
    Ok(Packed(message))
}

pub async fn unpack<Call: DeserializeOwned>(request: &Request) -> Result<Unpacked<Call>> {
    let length = request.url().strip_prefix(URL).and_then(|length| length.parse::<usize>().ok());
    let length = length.ok_or_else(|| host::unavailable("A message came from a newer hooksieve."))?;
    let lease = if length > SMALL_BODY_BYTES { Some(memory::for_message(length).await?) } else { None };
    let message = Uint8Array::new(&request.array_buffer()?.await?);
    let end = message.unchecked_ref::<Bytes>().index_of(b'\n').max(0).unsigned_abs();
    let call = serde_json::from_slice(&message.subarray(0, end).to_vec())?;
    Ok(Unpacked { call, bodies: message.subarray(end + 1, length as u32), _lease: lease })
}

pub fn answer(value: &impl Serialize) -> Result<Response> {
    http::respond(&serde_json::to_string(value)?.into(), &Object::new())
}

/// What an object's `fetch` returns.
pub fn serve(work: impl Future<Output = Result<Response>> + 'static) -> Promise {
    future_to_promise(async {
        let refuse = |problem: Problem| http::respond(&serde_json::to_string(&problem)?.into(), &http::init(500, &[])?);
        work.await.or_else(refuse).map(JsValue::from).map_err(|problem| problem.message.into())
    })
}

pub fn object_name(shard: &ShardName) -> String {
    format!("{}/{}", shard.source, shard.index)
}

async fn send(env: &Env, binding: &str, name: &str, message: &Packed, retry_waits: &[Millis]) -> Result<Response> {
    let config = host::config(env);
    let namespace = namespace(env, binding, config.jurisdiction.clone()?)?;
    let options = config.location_hint.map(|hint| host::object(&[("locationHint", &hint.into())])).transpose()?;
    let url = format!("{URL}{}", message.0.length());
    let init = host::object(&[("method", &"POST".into()), ("body", &message.0)])?;
    let mut waits = retry_waits.iter();
    let response: Response = loop {
        let error = match namespace.stub(name, options.as_ref())?.fetch(&url, &init)?.await {
            Ok(response) => break response.unchecked_into(),
            Err(error) => error,
        };
        let is = |flag| host::property(&error, flag).is_some_and(|flag| flag.is_truthy());
        match waits.next().filter(|_| is("retryable") && !is("overloaded")) {
            Some(wait) => host::sleep(*wait).await,
            None => return Err(error.into()),
        }
    };
    if response.ok() { Ok(response) } else { Err(read_answer(&response).await?) }
}

fn namespace(env: &Env, binding: &str, jurisdiction: Option<&str>) -> Result<Namespace> {
    let missing = || Problem::misconfigured(format!("wrangler.toml has no Durable Object binding named {binding}."));
    let namespace: Namespace = host::binding(env, binding).ok_or_else(missing)?.unchecked_into();
    let Some(jurisdiction) = jurisdiction else { return Ok(namespace) };
    let refused = |error| Problem::misconfigured(format!("JURISDICTION cannot be used: {}", host::error_text(&error)));
    namespace.jurisdiction(jurisdiction).map_err(refused)
}

async fn read_answer<T: DeserializeOwned>(response: &Response) -> Result<T> {
    Ok(serde_json::from_str(&response.text()?.await?.as_string().unwrap_or_default())?)
}
