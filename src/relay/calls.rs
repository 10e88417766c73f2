//! What the Worker and the objects ask of each other. Each call is a type, and names the type of its answer.
//!
//! A call travels as `{"name": fields}`. A deploy mixes old and new code, so a field may only be added, with a default,
//! and whoever makes a new kind of call must be ready for its refusal. Where old code would do harm by ignoring a
//! field, the call says so, and travels behind a mark that old code cannot read.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::access::{AccessToken, Holder};
use super::alerts::{Incidents, Trouble};
use super::assignment::{Assignment, Replay};
use super::attempt::Attempt;
use super::audit::{AuditEntry, AuditId, AuditQuery};
use super::cleanup::{CleanupKind, CleanupView};
use super::courier::Load;
use super::cursor::{Order, Slice};
use super::endpoint::{Endpoint, EndpointView};
use super::event::{Deposit, EventDetail, ExportedBody, Receipt, StoredEvent};
use super::filter::Filter;
use super::idempotency::RequestKey;
use super::message::{Addressed, TimelineEvent};
use super::permit::{Demand, Permit, ServerWish};
use super::placement::{LookUpAnswer, ShardName};
use super::preview::Preview;
use super::quarantined::{Period, QuarantineLimits, QuarantineListing, QuarantinedRequest, RequestHead};
use super::refusals::{Notes, SourceRecord};
use super::sending::application::Application;
use super::sending::ask::{Ask, Reply};
use super::sending::roster::RosterQuery;
use super::sending::routes::{ApplicationOperation, CatalogueOperation, RosterOperation};
use super::sending::standing::Standing as ApplicationStanding;
use super::stats::{Range, Series};
use super::stored_source::StoredSources;
use super::summary::{Directory, Glance, Summary};
use super::suppression::Suppression;
use super::tokens::{FormerToken, Standing};
use super::{CleanupId, EndpointId, Millis, ProblemCode, ReplayId, Result, SECOND, Seq, ShardNumber};

pub trait Call: Serialize {
    const NAME: &str;
    const PATIENCE: Patience;
    type Answer;

    fn is_beyond_old_code(&self) -> bool {
        false
    }
}

/// A call whose answer is JSON.
pub trait ShardCall: Call<Answer: Serialize + DeserializeOwned> {}
pub trait ControlCall: Call<Answer: Serialize + DeserializeOwned> {}

/// What a caller does about a call that goes badly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// It waits for the answer, and passes on a failure.
    Plain,
    /// It calls again after these waits if the object was restarting. An event's acceptance depends on such a call,
    /// some senders never retry, and it does no harm twice.
    Repeats(&'static [Millis]),
    /// It gives up after this long, since it has other work that must not wait for an object that hangs.
    GivesUpAfter(Millis),
}

const PLAIN: Patience = Patience::Plain;
const REPEATS: Patience = Patience::Repeats(&[50, 500]);
const BRIEF: Patience = Patience::GivesUpAfter(2 * SECOND);
const BOUNDED: Patience = Patience::GivesUpAfter(5 * SECOND);

/// About what it takes to store an event.
const WAIT_FOR_SENDERS: Millis = 5;

const NEWER_MARK: &[u8] = b"2 ";

/// The answer to a call that is not JSON, and that its caller reads as it comes.
pub struct Streamed;

macro_rules! calls {
    ($received:ident: $marker:ident {
        $($call:ident $name:literal $patience:ident -> $answer:ty $(, newer if $is_newer:expr)?;)+
    } $(streamed {
        $($streaming:ident $streaming_name:literal $streaming_patience:ident;)+
    })?) => {
        /// Any call that this kind of object takes.
        #[derive(Deserialize)]
        pub enum $received {
            $(#[serde(rename = $name)] $call($call),)+
            $($(#[serde(rename = $streaming_name)] $streaming($streaming),)+)?
        }
        $(
            calls!(@one $call $name $patience $answer $(, $is_newer)?);
            impl $marker for $call {}
        )+
        $($(calls!(@one $streaming $streaming_name $streaming_patience Streamed);)+)?
    };
    (@one $call:ident $name:literal $patience:ident $answer:ty $(, $is_newer:expr)?) => {
        impl Call for $call {
            const NAME: &str = $name;
            const PATIENCE: Patience = $patience;
            type Answer = $answer;

            $(fn is_beyond_old_code(&self) -> bool {
                ($is_newer as fn(&Self) -> bool)(self)
            })?
        }
    };
}

calls! {
    ToShard: ShardCall {
        Store "store" REPEATS -> Receipt;
        StoreGroup "storeGroup" REPEATS -> Vec<Result<Receipt>>;
        LookUp "probe" REPEATS -> Vec<LookUpAnswer>;
        ClaimToken "claim" REPEATS -> ();
        BindToken "bindToken" REPEATS -> Standing;
        FindFormerToken "formerToken" REPEATS -> FormerToken;
        ContentHashOf "contentOf" REPEATS -> Option<String>;
        PingShard "ping" PLAIN -> ();
        ProxyFor "proxyFor" PLAIN -> Option<Endpoint>;
        CountProxied "proxied" PLAIN -> ();
        Assign "assignWhole" BOUNDED -> (), newer if |call| call.0.newer_parts() > 0;
        AssignToOldCode "assign" BOUNDED -> ();
        ListEvents "list" PLAIN -> Listing, newer if |call| call.filter.contains.is_some();
        GetEvent "event" PLAIN -> EventDetail;
        PreviewEvent "previewEvent" PLAIN -> Preview;
        ReplayEvent "replay" PLAIN -> Vec<String>;
        ReplayEventTo "replayTo" PLAIN -> Vec<String>, newer if |call| call.is_forced;
        CountReplayable "count" PLAIN -> ReplayCount;
        PreviewReplay "preview" PLAIN -> ReplayPreview;
        CountShare "countShare" PLAIN -> CountedShare;
        ExportBodies "exportBodies" PLAIN -> Vec<Option<ExportedBody>>;
        TakeGlance "glance" BOUNDED -> Glance;
        GetTimelines "timelines" PLAIN -> Vec<TimelineEvent>;
        GetRecipientTimelines "recipientTimelines" PLAIN -> Vec<Vec<TimelineEvent>>;
        GetTypes "types" PLAIN -> BTreeSet<String>;
        Summarise "summary" PLAIN -> Summary;
        SweepShard "sweep" PLAIN -> Vec<u16>;
        Publish "publish" REPEATS -> Vec<Result<Receipt>>;
        AskApplication "askApplication" PLAIN -> Reply;
        ConfigureApplication "configureApplication" BOUNDED -> ();
        VisitApplication "visitApplication" BOUNDED -> Option<Millis>;
    } streamed {
        GetBody "body" PLAIN;
        Carry "carry" BOUNDED;
    }
}

calls! {
    ToControl: ControlCall {
        Enrol "enrol" PLAIN -> Assignment;
        GetAssignment "assignment" BRIEF -> Assignment;
        GetDirectory "directory" PLAIN -> Directory;
        GetEndpoints "endpoints" PLAIN -> Vec<Endpoint>;
        ChangeEndpoint "changeEndpoint" PLAIN -> Option<ChangedEndpoint>;
        CheckEndpoint "checkEndpoint" PLAIN -> Check;
        GetStoredSources "storedSources" REPEATS -> Option<StoredSources>;
        ChangeSource "changeSource" PLAIN -> Vec<String>;
        CheckSource "checkSource" PLAIN -> Check;
        PingControl "ping" PLAIN -> Vec<ShardName>;
        StartReplay "startReplay" PLAIN -> Replay;
        OrderReplay "orderReplay" PLAIN -> Replay, newer if |call| call.is_forced || call.filter.contains.is_some();
        StopReplay "stopReplay" PLAIN -> ();
        OrderCleanup "orderCleanup" PLAIN -> String;
        StopCleanup "stopCleanup" PLAIN -> ();
        GetCleanups "cleanups" PLAIN -> Vec<(CleanupKind, CleanupView)>;
        EnrolQuarantine "enrolQuarantine" BOUNDED -> ();
        GetAccessTokens "accessTokens" BOUNDED -> Vec<AccessToken>;
        AddAccessToken "addAccessToken" PLAIN -> (AccessToken, String);
        RevokeAccessToken "revokeAccessToken" PLAIN -> ();
        BeginAudit "beginAudit" PLAIN -> (AuditId, bool);
        EndAudit "endAudit" BOUNDED -> ();
        GetAudit "audit" PLAIN -> Vec<(AuditId, AuditEntry)>;
        AskForPermits "permits" BRIEF -> Vec<Permit>;
        PassOnWishes "wishes" BRIEF -> ();
        ReportTroubles "troubles" BRIEF -> ();
        TakeNotes "notes" PLAIN -> ();
        GetSources "sources" PLAIN -> BTreeMap<String, SourceRecord>;
        GetRefusalCounts "refusalCounts" PLAIN -> BTreeMap<String, Series>;
        GetIncidents "incidents" PLAIN -> Incidents;
        Suppress "suppress" BRIEF -> ();
        ListSuppressions "suppressions" PLAIN -> Vec<Suppression>;
        GetSuppression "suppression" PLAIN -> Suppression;
        SuppressByHand "suppressByHand" PLAIN -> Suppression;
        Unsuppress "unsuppress" PLAIN -> ();
        CountSuppressions "countSuppressions" PLAIN -> usize;
        CheckSuppressions "checkSuppressions" PLAIN -> Vec<Suppression>;
        ChangeSuppressions "changeSuppressions" PLAIN -> Value;
        ClaimKey "claimKey" PLAIN -> Option<Value>;
        SettleKey "settleKey" PLAIN -> ();
        ReleaseKey "releaseKey" PLAIN -> ();
        SweepAll "sweep" PLAIN -> ();
        AskRoster "askRoster" PLAIN -> Reply;
        AskCatalogue "askCatalogue" PLAIN -> Reply;
        FindApplication "findApplication" REPEATS -> String;
        ReportStanding "standing" BRIEF -> ();
        GetStandings "standings" PLAIN -> Vec<(i64, Value)>;
        VisitApplications "visitApplications" PLAIN -> ();
        GetPortalKey "portalKey" REPEATS -> String;
    }
}

// A quarantine is an object of a shard's class. The start of their names tells its calls from a shard's.
calls! {
    ToQuarantine: ShardCall {
        KeepRequest "quarantine.keep" BOUNDED -> bool;
        ListQuarantined "quarantine.list" PLAIN -> QuarantineListing;
        ReadQuarantined "quarantine.read" PLAIN -> (Vec<QuarantinedRequest>, bool);
        ReleaseQuarantined "quarantine.release" PLAIN -> ();
        DiscardQuarantined "quarantine.discard" PLAIN -> (u64, bool);
        CountQuarantined "quarantine.count" PLAIN -> (usize, Option<Seq>);
        EraseQuarantined "quarantine.erase" BOUNDED -> (u64, bool);
        SweepQuarantine "quarantine.sweep" BOUNDED -> ();
    }
}

/// Any call that an object of a shard's class takes.
pub enum ToShardClass {
    Shard(ToShard),
    Quarantine(ToQuarantine),
}

macro_rules! on_the_wire {
    ($($item:item)+) => {
        $(#[derive(Serialize, Deserialize)] #[serde(rename_all = "camelCase")] $item)+
    };
}

on_the_wire! {
    pub struct Store(pub Deposit);
    /// Deposits of several requests, which succeed or fail each by itself.
    pub struct StoreGroup(pub Vec<Deposit>);
    /// Pairs of a dedup key and a subject.
    pub struct LookUp(pub Vec<(String, Option<String>)>);
    /// Only the first release's Worker sends this, during a deploy.
    pub struct ClaimToken { #[serde(rename = "nonce")] pub token: String, pub key: String }
    pub struct BindToken { pub token: String, pub content: String, pub signed_at: Option<Millis> }
    pub struct FindFormerToken(pub String);
    /// Of the event with this dedup key.
    pub struct ContentHashOf(pub String);
    /// Only an earlier release's Worker sends this, during a deploy.
    pub struct PingShard;
    pub struct ProxyFor {
        pub shard: ShardName,
        #[serde(rename = "kind")]
        pub event_type: Option<String>,
        /// Their filters keep the request from them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub passed_over: Vec<EndpointId>,
    }
    pub struct CountProxied { pub endpoint: EndpointId, pub attempt: Attempt }
    /// Old code would drop the fields that it does not know, and say that all is well. It refuses this call instead,
    /// so the control object goes on making it until the shard runs new code.
    pub struct Assign(pub Assignment);
    pub struct AssignToOldCode(pub Assignment);
    pub struct ListEvents {
        pub filter: Filter,
        pub emails_only: bool,
        pub order: Order,
        pub position: Seq,
        pub limit: usize,
    }
    pub struct GetEvent(pub Seq);
    pub struct PreviewEvent { pub seq: Seq, pub endpoint: Endpoint }
    /// Is answered with the names of the endpoints that the event will go to.
    pub struct ReplayEvent { pub seq: Seq, pub endpoint: Option<String> }
    /// The same with fields that old code would ignore, and so send more than was asked. It refuses this call instead.
    pub struct ReplayEventTo {
        pub seq: Seq,
        pub endpoints: Option<BTreeSet<String>>,
        pub merges: bool,
        #[serde(default)]
        pub is_forced: bool,
        pub key: Option<RequestKey>,
    }
    pub struct CountReplayable(pub Filter);
    /// Stands to `CountReplayable` as `ReplayEventTo` does to `ReplayEvent`.
    pub struct PreviewReplay(pub Filter);
    /// A part of a count, after `position`. Without `cleanup` it is a replay's, and `endpoints` are a cancellation's.
    pub struct CountShare { pub filter: Filter, pub cleanup: Option<CleanupKind>, pub endpoints: Vec<EndpointId>, pub position: Seq }
    /// Each event's, from this byte on.
    pub struct ExportBodies(pub Vec<(Seq, usize)>);
    /// With `refused_at`, a shard that has accepted nothing since then is to report as soon as it does.
    pub struct TakeGlance { pub refused_at: Option<Millis> }
    /// Of the email messages with these ids.
    pub struct GetTimelines(pub Vec<String>);
    pub struct GetRecipientTimelines(pub Vec<Addressed>);
    pub struct GetTypes;
    pub struct Summarise(pub Option<Range>);
    /// The cron's visit. Is answered with the layouts under which the shard still holds anything.
    pub struct SweepShard;
    /// Is answered with the response that the API passes on.
    pub struct GetBody(pub Seq);
    /// To a courier, which answers with a line for each request.
    pub struct Carry(pub Load);
    /// Stands to an application as `StoreGroup` does to a shard. Old code would take such a deposit for a sender's.
    pub struct Publish(pub Vec<Deposit>);
    pub struct AskApplication(pub ApplicationOperation, pub Ask);
    pub struct ConfigureApplication(pub Application);
    /// The cron's visit. Is answered with when a message is next due to expire.
    pub struct VisitApplication;

    pub struct Enrol { pub shard: ShardName, pub layout: u16 }
    pub struct GetAssignment(pub ShardNumber);
    pub struct GetDirectory;
    pub struct GetEndpoints;
    pub struct ChangeEndpoint {
        pub name: String,
        pub change: Change,
        pub fields: Map<String, Value>,
        /// The gateway runs on Cloudflare, as far as its address shows.
        #[serde(default)]
        pub is_deployed: bool,
        /// A PUT is not to replace an endpoint.
        #[serde(default)]
        pub must_be_new: bool,
        pub key: Option<RequestKey>,
    }
    pub struct CheckEndpoint(pub ChangeEndpoint);
    /// Is answered with nothing if this is still their revision.
    pub struct GetStoredSources(pub u32);
    /// Is answered with its warnings.
    pub struct ChangeSource {
        pub name: String,
        pub change: Change,
        pub fields: Map<String, Value>,
        pub must_be_new: bool,
        pub key: Option<RequestKey>,
    }
    pub struct CheckSource(pub ChangeSource);
    pub struct PingControl;
    pub struct StartReplay(pub Filter);
    /// Stands to `StartReplay` as `ReplayEventTo` does to `ReplayEvent`. `routing` is the mark that the count saw.
    pub struct OrderReplay {
        pub filter: Filter,
        pub merges: bool,
        #[serde(default)]
        pub is_forced: bool,
        pub routing: Option<String>,
        pub key: Option<RequestKey>,
    }
    pub struct StopReplay { pub id: ReplayId, pub key: Option<RequestKey> }
    /// Is answered with its public id.
    pub struct OrderCleanup { pub kind: CleanupKind, pub filter: Filter, pub routing: Option<String>, pub key: Option<RequestKey> }
    pub struct StopCleanup { pub id: String, pub key: Option<RequestKey> }
    pub struct GetCleanups;
    /// From this source's quarantine, before it keeps its first request.
    pub struct EnrolQuarantine(pub String);
    pub struct GetAccessTokens;
    pub struct AddAccessToken { pub holder: Holder, pub hash: String, pub seed: String, pub key: Option<RequestKey> }
    pub struct RevokeAccessToken { pub name: String, pub key: Option<RequestKey> }
    pub struct BeginAudit { pub entry: AuditEntry, pub key: Option<RequestKey> }
    /// Without `done`, the request was refused and changed nothing.
    pub struct EndAudit { pub id: AuditId, pub done: Option<AuditEntry> }
    pub struct GetAudit(pub AuditQuery);
    /// `sent_at` rises with each of a shard's calls, so that one that was overtaken can be told.
    pub struct AskForPermits { pub shard: ShardNumber, pub sent_at: Millis, pub demands: Vec<Demand> }
    pub struct PassOnWishes(pub Vec<ServerWish>);
    /// `sent_at` is as in `AskForPermits`. Earlier releases leave it out.
    pub struct ReportTroubles { pub reporter: String, pub troubles: BTreeSet<Trouble>, pub sent_at: Option<Millis> }
    pub struct TakeNotes(pub BTreeMap<String, Notes>);
    pub struct GetSources;
    pub struct GetRefusalCounts(pub Range);
    pub struct GetIncidents;
    pub struct Suppress(pub Vec<Suppression>);
    #[derive(Clone, Default)]
    pub struct ListSuppressions { pub prefix: String, pub after: String, pub limit: usize, pub domain: Option<String> }
    /// All that the listing would find without its limit.
    pub struct CountSuppressions(pub ListSuppressions);
    pub struct CheckSuppressions(pub Vec<String>);
    pub struct ChangeSuppressions { pub change: SuppressionChange, pub key: Option<RequestKey> }
    pub struct GetSuppression(pub String);
    pub struct SuppressByHand { pub address: String, pub detail: Option<String> }
    pub struct Unsuppress(pub String);
    pub struct ClaimKey(pub RequestKey);
    pub struct SettleKey(pub RequestKey, pub Value);
    pub struct ReleaseKey(pub RequestKey);
    pub struct SweepAll;
    pub struct AskRoster(pub RosterOperation, pub Ask);
    pub struct AskCatalogue(pub CatalogueOperation, pub Ask);
    /// Is answered with its id. With `to_create`, one is made if there is none.
    pub struct FindApplication { pub name: String, pub to_create: Option<Map<String, Value>>, pub seed: String }
    /// `sent_at` is as in `AskForPermits`.
    pub struct ReportStanding { pub application: String, pub standing: ApplicationStanding, pub sent_at: Millis }
    /// Is answered with each one's number and view.
    pub struct GetStandings(pub RosterQuery);
    pub struct VisitApplications;
    pub struct GetPortalKey;

    /// The body travels beside it. Is answered with whether there was room.
    /// `limits` are those of a stored source, which the quarantine cannot read from the Worker's variables.
    pub struct KeepRequest { pub source: String, pub head: RequestHead, pub code: ProblemCode, pub limits: Option<QuarantineLimits> }
    pub struct ListQuarantined { pub period: Period, pub limit: usize }
    /// Is answered with the oldest few, and whether there are more.
    pub struct ReadQuarantined(pub Period);
    /// These have passed verification, and their events are stored.
    pub struct ReleaseQuarantined(pub Vec<Seq>);
    /// Is answered with how many were removed, and whether there may be more.
    pub struct DiscardQuarantined(pub Period);
    /// A part of an erasure's count. Is answered with the count, and where to go on from if there may be more.
    pub struct CountQuarantined { pub filter: Filter, pub position: Seq }
    /// Without a filter, since the erasure was stopped, it only asks how many were removed.
    pub struct EraseQuarantined { pub id: CleanupId, pub filter: Option<Filter> }
    pub struct SweepQuarantine;

    pub struct CountedShare { pub preview: ReplayPreview, pub stopped_at: Option<Seq> }

    /// One shard's part of a page of events.
    pub struct Listing {
        #[serde(flatten)]
        pub slice: Slice<StoredEvent>,
        #[serde(default)]
        pub examined: usize,
        /// Differs whenever the status of one of its events may have changed.
        #[serde(default)]
        pub changes: (u32, u64),
    }

    /// The count, and whether it is exact.
    pub struct ReplayCount(pub usize, pub bool);

    #[derive(Default)]
    pub struct ReplayPreview { pub events: usize, pub is_exact: bool, pub by_endpoint: BTreeMap<String, usize> }

    pub enum SuppressionChange {
        Put { address: String, note: Option<String> },
        /// An empty text stands for no note.
        SetNote { address: String, note: String, expected: Option<String> },
        Remove(String),
        AddAll(Vec<Suppression>),
        RemoveAll(Vec<String>),
    }

    #[derive(Clone, Copy)]
    pub enum Change { Put, Patch, Rotate, Delete }

    /// What a PUT would do.
    pub struct Check { pub exists: bool, pub changes: Vec<String>, pub warnings: Vec<String> }

    /// A deletion with nothing to warn of is answered with `None`.
    #[derive(Default)]
    pub struct ChangedEndpoint {
        #[serde(flatten)]
        pub endpoint: Option<EndpointView>,
        /// Only where this change generated or rotated it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub secret: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub warnings: Vec<String>,
        /// The sources in proxy mode whose requests this change leaves with nobody to answer them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub unanswered_sources: Vec<String>,
    }
}

impl ToShard {
    /// Calls that read many bodies come one after another. Each waits first, so that senders get in between.
    pub fn wait_for_senders(&self) -> Option<Millis> {
        match self {
            Self::ListEvents(call) if call.filter.contains.is_some() => Some(WAIT_FOR_SENDERS),
            Self::CountShare(_) | Self::ExportBodies(_) | Self::PreviewEvent(_) => Some(WAIT_FOR_SENDERS),
            _ => None,
        }
    }
}

impl From<&ReplayEvent> for ReplayEventTo {
    fn from(ReplayEvent { seq, endpoint }: &ReplayEvent) -> Self {
        let endpoints = endpoint.clone().map(|name| [name].into());
        Self { seq: *seq, endpoints, merges: false, is_forced: false, key: None }
    }
}

impl From<&StartReplay> for OrderReplay {
    fn from(StartReplay(filter): &StartReplay) -> Self {
        Self { filter: filter.clone(), merges: false, is_forced: false, routing: None, key: None }
    }
}

/// One line of JSON, without its line end.
pub fn encode<C: Call>(call: &C) -> Result<Vec<u8>> {
    let mut line = if call.is_beyond_old_code() { NEWER_MARK.into() } else { Vec::with_capacity(128) };
    serde_json::to_writer(&mut line, &BTreeMap::from([(C::NAME, call)]))?;
    Ok(line)
}

pub fn decode_for_shard_class(line: &[u8]) -> Result<ToShardClass> {
    match line.starts_with(b"{\"quarantine.") {
        true => decode(line).map(ToShardClass::Quarantine),
        false => decode(line).map(ToShardClass::Shard),
    }
}

pub fn decode<Received: DeserializeOwned>(line: &[u8]) -> Result<Received> {
    let line = line.strip_prefix(NEWER_MARK).unwrap_or(line);
    // Earlier releases send a call that has no fields as its bare name.
    if line.starts_with(b"\"") {
        return Ok(serde_json::from_slice(&[b"{", line, b":null}"].concat())?);
    }
    Ok(serde_json::from_slice(line)?)
}

/// Takes the call only so that the compiler holds the answer to its type.
pub fn encode_answer<C: Call<Answer: Serialize>>(_call: &C, answer: C::Answer) -> Result<String> {
    Ok(serde_json::to_string(&answer)?)
}
