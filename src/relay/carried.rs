//! What the gateway keeps of a request beside its events' bytes, and passes on to endpoints.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::extra_headers::is_reserved_header;
use super::privacy::{holds_secret, query_without_secrets, storable_value};
use super::text::{MAX_LABEL_BYTES, clip};
use crate::verify::{Variant, deflated_part, inflate};
use crate::{Body, Request, Verified, Verifier};

pub const QUERY_HEADER: &str = "hooksieve-query";
pub const METHOD_HEADER: &str = "hooksieve-method";
pub const ENCODING_HEADER: &str = "content-encoding";

/// The sender's headers are stored with every item of a batch.
const MAX_KEPT_HEADER_BYTES: usize = 8 * 1024;

/// Ends the headers that are only shown, if some did not fit. No header has an empty name.
const CUT_MARK: &str = ":";

/// It is stored with every item too.
const MAX_FRAME_BYTES: usize = 1024;

/// Headers that no verifier of ours reads, but that a sender's own library or sample code may insist on. Pusher's key
/// is the public one.
const COMPANIONS: [(&str, &[&str]); 7] = [
    ("bitbucket", &["x-attempt-number"]),
    ("box", &["box-delivery-id", "box-signature-version", "box-signature-algorithm"]),
    ("bunny-stream", &["x-bunnystream-signature-version", "x-bunnystream-signature-algorithm"]),
    ("cursor", &["x-webhook-event"]),
    ("pusher", &["x-pusher-key"]),
    ("sentry", &["request-id"]),
    ("stream-chat", &["x-webhook-attempt"]),
];

type Headers = BTreeMap<String, String>;

pub struct Carried {
    pub content_type: Option<String>,
    /// Those that go along.
    pub headers: Headers,
    pub shown_headers: ShownHeaders,
    /// What stands in the body's place: `Verified::opened`, or the query of a signed GET, which the signature that the
    /// endpoint checks then covers.
    pub body: Option<Vec<u8>>,
}

/// The request's other headers, which the API shows and no endpoint gets. One text, a line for each, since every
/// request pays for making and storing it and few are ever read. Any notes come first, as lines with an empty name,
/// which earlier releases pass over.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ShownHeaders(pub String);

/// Something that is kept with an event, and has no column.
pub trait Note: Serialize + DeserializeOwned {
    const START: &str;
}

/// What makes a stored item a batch again, for a provider that sends batches.
#[derive(Default, Serialize, Deserialize)]
pub struct BatchFrame {
    /// Before and after it. Both are empty if it needs none.
    pub texts: [String; 2],
    /// Unless it is that of plain JSON.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
}

/// The request's `COMPANIONS`, which only an endpoint in the sender's format gets.
#[derive(Serialize, Deserialize)]
pub struct Companions(pub Headers);

impl Companions {
    fn of(request: &Request, provider: &str, secrets: &[&str]) -> Option<Self> {
        let (_, names) = COMPANIONS.iter().find(|(name, _)| *name == provider)?;
        let is_kept = |name, value: &str| {
            names.contains(&name) && value.len() <= MAX_LABEL_BYTES && !holds_secret(value, secrets)
        };
        let kept = request.headers.iter().filter(|(name, value)| is_kept(*name, value));
        Some(Self(kept.map(|(name, value)| ((*name).into(), (*value).into())).collect()))
    }
}

impl Note for Companions {
    const START: &str = ":with ";
}

impl Note for Variant {
    const START: &str = ":signed ";
}

impl Note for BatchFrame {
    const START: &str = ":frame ";
}

impl Carried {
    /// `request` is the one that `verifier` made `verified` of, with its headers' names in lower case.
    pub fn of(request: &Request, verified: &Verified, verifier: &Verifier, admin_token: Option<&str>) -> Self {
        let mut headers = BTreeMap::new();
        let mut room = MAX_KEPT_HEADER_BYTES;
        for (name, value) in request.headers {
            if verifier.keeps_header(name) && !is_reserved_header(name) && name.len() + value.len() <= room {
                room -= name.len() + value.len();
                headers.insert((*name).to_owned(), (*value).to_owned());
            }
        }
        let secrets = Vec::from_iter(verifier.private_texts().chain(admin_token));
        let mut shown_headers = ShownHeaders::of(request, &headers, verifier, &secrets, room);
        if let Some(mut variant) = verified.variant() {
            variant.announcements.retain(|(_, value)| value.len() <= MAX_LABEL_BYTES);
            shown_headers = shown_headers.with_note(&variant);
        }
        if let Some(companions) = Companions::of(request, verifier.provider_name(), &secrets) {
            shown_headers = shown_headers.with_note(&companions);
        }
        if let Some(encoding) = verified.content_encoding() {
            headers.insert(ENCODING_HEADER.into(), clip(encoding, MAX_LABEL_BYTES).into());
        }
        let method = request.method.unwrap_or("POST");
        if method != "POST" {
            headers.insert(METHOD_HEADER.into(), method.into());
        }
        let query = match verified.query() {
            "" => String::new(),
            query => query_without_secrets(query, &secrets, |name| verifier.is_signature_header(&format!("?{name}"))),
        };
        if !query.is_empty() {
            headers.insert(QUERY_HEADER.into(), query.clone());
        }
        if method == "GET" && verified.is_query() {
            let content_type = Some("application/x-www-form-urlencoded".into());
            return Self { content_type, headers, shown_headers, body: Some(query.into_bytes()) };
        }
        if let Some(opened) = verified.opened() {
            let carried = Self { content_type: None, headers, shown_headers, body: None };
            return Self { body: Some(opened.into()), ..carried.into_items() };
        }
        let content_type = request.headers.iter().find(|(name, _)| *name == "content-type");
        let content_type = content_type.map(|(_, value)| clip(value, MAX_LABEL_BYTES).into());
        Self { content_type, headers, shown_headers, body: None }
    }

    /// Notes what stood around the items, if that is small enough.
    pub fn with_batch_frame(mut self, verified: &Verified) -> Self {
        if let Some(texts) =
            verified.batch_frame().filter(|[before, after]| before.len() + after.len() <= MAX_FRAME_BYTES)
        {
            let has_frame = texts.iter().any(|text| !text.is_empty());
            let content_type = self.content_type.clone().filter(|it| has_frame && !it.starts_with("application/json"));
            self.shown_headers = self.shown_headers.with_note(&BatchFrame { texts, content_type });
        }
        self
    }

    /// An item of a batch is plain JSON, whatever the request was.
    pub fn into_items(mut self) -> Self {
        self.headers.remove(ENCODING_HEADER);
        Self { content_type: Some("application/json".into()), body: None, ..self }
    }
}

impl ShownHeaders {
    /// Those that do not go along, within the `room` that the others have left.
    fn of(request: &Request, forwarded: &Headers, verifier: &Verifier, secrets: &[&str], mut room: usize) -> Self {
        let (mut lines, mut is_cut) = (String::new(), false);
        for (name, value) in request.headers {
            // The content type has a column of its own, and a sender must not pose as the gateway.
            let is_elsewhere =
                forwarded.contains_key(*name) || *name == "content-type" || name.starts_with("hooksieve-");
            if is_elsewhere || verifier.is_signature_header(name) {
                continue;
            }
            let Some(value) = storable_value(name, value, secrets) else { continue };
            match room.checked_sub(name.len() + value.len() + 2) {
                Some(left) => {
                    room = left;
                    lines.extend([name, ":", value, "\n"]);
                }
                None => is_cut = true,
            }
        }
        Self(if is_cut { lines + CUT_MARK } else { lines })
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.lines().filter_map(|line| line.split_once(':')).filter(|(name, _)| !name.is_empty())
    }

    pub fn is_cut(&self) -> bool {
        self.0.lines().next_back() == Some(CUT_MARK)
    }

    pub fn with_note<N: Note>(&self, note: &N) -> Self {
        Self(format!("{}{}\n{}", N::START, json!(note), self.0))
    }

    pub fn note<N: Note>(&self) -> Option<N> {
        serde_json::from_str(self.0.lines().find_map(|line| line.strip_prefix(N::START))?).ok()
    }
}

/// What a stored body inflates to, if it is gzipped and that is at most `most` bytes.
pub fn inflated(headers: &Headers, body: &dyn Body, most: usize) -> Option<Vec<u8>> {
    headers.get(ENCODING_HEADER).filter(|_| body.size() <= most)?;
    deflated_part(body.bytes())?;
    let size = u32::from_le_bytes(*body.bytes().last_chunk()?) as usize;
    if size <= most { inflate(body.bytes(), size) } else { None }
}
