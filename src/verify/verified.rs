use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::coverage::{self, Signed};
use super::handshake;
use super::opened;
use super::options::Options;
use super::plan::{Plan, TimePlace};
use super::proof::Proof;
use super::template::first_value;
use super::variant::Variant;
use crate::document::Form;
use crate::edition::{ALL_SCHEMES, Rare, rare};
use crate::event::email::heading::Heading;
use crate::event::key::DedupPolicy;
use crate::event::{self, Event};
use crate::providers::{Reply, hooksieve};
use crate::request::incoming::Incoming;

/// A genuine request, or a handshake that carries nothing. Only `Verifier::verify` makes one.
pub struct Verified<'a> {
    options: &'a Options,
    plans: &'a [Plan],
    /// The request as it arrived.
    incoming: Incoming<'a>,
    /// What a gzipped body inflates to. Events are then read from this.
    inflated: Option<Vec<u8>>,
    inflated_form: OnceCell<Option<Form<'static>>>,
    opened: OnceCell<Rare<Vec<u8>>>,
    arrival_id: OnceCell<Rare<String>>,
    proof: Proof,
    reply: OnceCell<Option<Reply>>,
}

impl<'a> Verified<'a> {
    #[inline(always)]
    pub(super) fn new(
        options: &'a Options,
        plans: &'a [Plan],
        mut incoming: Incoming<'a>,
        inflated: Option<Vec<u8>>,
        proof: Proof,
    ) -> Self {
        if ALL_SCHEMES && let Some(spelling) = proof.spelling() {
            incoming.respell(spelling);
        }
        let (inflated_form, opened, arrival_id, reply) = Default::default();
        Self { options, plans, incoming, inflated, inflated_form, opened, arrival_id, proof, reply }
    }

    /// The exact bytes; none for a handshake that is not signed.
    pub fn body(&self) -> &'a [u8] {
        if self.plan().is_some() { self.incoming.bytes() } else { &[] }
    }

    /// The query, without its `?`. Where the URL is signed, it is the signed one, whatever came in its place.
    pub fn query(&self) -> &str {
        if self.plan().is_some_and(Plan::signs_url) {
            return self.incoming.query();
        }
        self.incoming.own_query()
    }

    /// Whether the request has no body, and its signed query is its content.
    pub fn is_query(&self) -> bool {
        self.incoming.is_query()
    }

    /// What the body inflates to, if it is gzipped.
    pub fn inflated(&self) -> Option<&[u8]> {
        self.inflated.as_deref()
    }

    /// The JSON that events are read from in the body's place: a token's claims, or the body without the secret in it.
    pub fn opened(&self) -> Option<&[u8]> {
        let plan = self.plan().filter(|_| ALL_SCHEMES && self.plans.iter().any(Plan::opens_bodies))?;
        let open = |content: &Incoming| opened::open(plan, self.plans, self.options.provider().events.batch, content);
        let opened = self.opened.get_or_init(|| self.read_as(self.inflated.as_deref(), open).and_then(rare));
        Some(opened.as_ref()?)
    }

    /// The `Content-Encoding` to pass on with the body.
    ///
    /// That header is never signed, so it is believed only where decoding cannot bring out something unsigned.
    pub fn content_encoding(&self) -> Option<&'a str> {
        let encoding = self.incoming.header("content-encoding")?;
        let is_believed =
            self.inflated.is_some() || !self.plan()?.signs_fields() && str::from_utf8(self.body()).is_err();
        is_believed.then_some(encoding)
    }

    /// One event, one per item of a batch, or none for a handshake.
    pub fn events(&self) -> Vec<Event<'a>> {
        if self.handshake().is_some() {
            return Vec::new();
        }
        let policy = self.dedup_policy();
        let Some(content) = self.opened().or(self.inflated()) else { return event::events(&policy, &self.incoming) };
        let detach = |event: Event| {
            let batch_item = event.batch_item || self.opened().is_some();
            let body = if batch_item { Cow::Owned(event.body.into_owned()) } else { Cow::Borrowed(self.body()) };
            let Event { id, dedup_key, kind, occurred_at_ms, subject, email, .. } = event;
            Event { id, dedup_key, kind, occurred_at_ms, subject, body, batch_item, email }
        };
        event::events(&policy, &self.incoming.inflated(&content)).into_iter().map(detach).collect()
    }

    /// The same for every retry of this delivery. Its format never changes.
    pub fn dedup_key(&self) -> String {
        match self.handshake() {
            Some(_) => event::key::of_handshake(self.options.provider().name, self.body()),
            None => self.read(|content| event::delivery_key(&self.dedup_policy(), content)),
        }
    }

    /// The same as `dedup_key`, without working out each event's key again.
    #[cfg(feature = "js")]
    pub(crate) fn dedup_key_of(&self, events: &[Event]) -> String {
        match events {
            [] => self.dedup_key(),
            [only] => only.dedup_key.clone(),
            _ => event::key::of_batch(self.options.provider().name, events.iter().map(|it| it.dedup_key.as_str())),
        }
    }

    pub fn reply(&self) -> Option<Reply> {
        self.handshake().cloned()
    }

    pub fn signed(&self) -> Signed {
        let Some(plan) = self.plan() else { return Signed::default() };
        self.read(|content| {
            let has_value = |locator: &str| content.locate(locator).is_some();
            let policy = self.options.dedup_policy();
            let signed = coverage::of_plan(plan, self.options, policy.rule(content), self.proof.is_timed(), &has_value);
            Signed {
                id: signed.id && (signed.body || !event::has_partly_unsigned_key(&policy.events, content)),
                ..signed
            }
        })
    }

    /// `None` when no secret was used: a key that is fetched or built in, or a handshake that is not signed.
    pub fn secret_index(&self) -> Option<usize> {
        self.plan()?.keys.get(self.proof.plan_and_key().1).map(|(index, _)| *index)
    }

    /// A signed token, where the signature does not cover the event. Whoever captures it could send it with another
    /// body, so accept it only ever with one `content_hash`.
    pub fn nonce(&self) -> Option<String> {
        self.plan()?;
        self.read(|content| content.locate(self.options.provider().token).map(Into::into))
    }

    /// A hash of the body, without its boundary, signed time and signatures: the same for each retry of one token.
    pub fn content_hash(&self) -> String {
        self.read(|content| event::content::hash(content, self.options.provider().schemes))
    }

    /// The key to which the first release bound the token.
    pub fn former_dedup_key(&self) -> String {
        event::key::former(&self.options.dedup_policy(), &self.incoming)
    }

    /// Each event's subject as the first release read it, or nothing where that is its subject still.
    pub fn former_subjects(&self) -> Vec<Option<String>> {
        let rules = self.options.provider().events;
        let locator = match rules.former_subject {
            Some(locator) => locator,
            // The first release read a gzipped body without inflating it, so the same locator gave it another subject.
            None if self.inflated.is_some() => rules.subject,
            None => return Vec::new(),
        };
        event::locate_in_each(rules.batch, &self.incoming, locator)
    }

    /// For one of its `events`.
    pub(crate) fn email_heading(&self, event: &Event) -> Heading {
        let places = self.options.provider().events.email_heading;
        event.email.as_ref().map(|email| places.read(&event.body, email)).unwrap_or_default()
    }

    /// What a gateway says of the event, for the provider `hooksieve`: such as `source`, `senderId`, `stale` and `test`.
    pub fn gateway_facts(&self) -> Option<Vec<(Cow<'a, str>, Cow<'a, str>)>> {
        hooksieve::facts_of(&self.options.provider(), &self.incoming).map(|form| form.fields)
    }

    pub(crate) fn variant(&self) -> Option<Variant> {
        Variant::of(self.plan()?, self.proof.plan_and_key().0 == 0, &self.options.provider(), &self.incoming)
    }

    /// For a provider that sends batches: the text before the first item and after the last, which are empty if this
    /// request is no batch or its items are no part of its text.
    pub(crate) fn batch_frame(&self) -> Option<[String; 2]> {
        let batch = Some(self.options.provider().events.batch).filter(|batch| batch.is_some())?;
        let frame = self.read(|content| {
            let (text, items) = (str::from_utf8(content.bytes()).ok()?, batch.split(content).ok()??);
            let (Cow::Borrowed(first), Cow::Borrowed(last)) = (items.first()?, items.last()?) else { return None };
            let place = |item: &str| item.as_ptr().addr().checked_sub(text.as_ptr().addr());
            Some([text.get(..place(first)?)?, text.get(place(last)? + last.len()..)?].map(String::from))
        });
        Some(frame.unwrap_or_default())
    }

    /// The signed time, where it stands in a header or field of its own.
    pub fn signed_at_ms(&self) -> Option<i64> {
        let plan = self.plan()?;
        let TimePlace::At(places) = &plan.time else { return None };
        self.read(|content| plan.time_unit.lead_ms(&first_value(content, places).ok()??, 0))
    }

    /// The fields of a form body, in their order.
    pub fn form(&self) -> Option<impl Iterator<Item = (&str, &str)>> {
        self.plan().filter(|_| self.opened().is_none())?;
        let inflated_form = || self.read(|content| content.document().as_form().cloned().map(Form::into_owned));
        let Form { fields } = match self.inflated {
            Some(_) => self.inflated_form.get_or_init(inflated_form).as_ref()?,
            None => self.incoming.document().as_form()?,
        };
        Some(fields.iter().map(|(name, value)| (name.as_ref(), value.as_ref())))
    }

    /// Looks at the request with its body inflated and opened.
    pub(super) fn read<T>(&self, look: impl FnOnce(&Incoming) -> T) -> T {
        self.read_as(self.opened().or(self.inflated()), look)
    }

    fn read_as<T>(&self, body: Option<&[u8]>, look: impl FnOnce(&Incoming) -> T) -> T {
        let inflated = body.as_ref().map(|body| self.incoming.inflated(body));
        match &inflated {
            Some(inflated) => look(inflated),
            None => look(&self.incoming),
        }
    }

    #[cfg(feature = "js")]
    pub(crate) fn proof(&self) -> Proof {
        self.proof
    }

    fn dedup_policy(&self) -> DedupPolicy<'_> {
        static ARRIVALS: AtomicUsize = AtomicUsize::new(0);
        let policy = self.options.dedup_policy();
        if !policy.may_keep_copies() {
            return policy;
        }
        let request = &self.incoming.request;
        let counted = || format!("{}.{}", request.now_ms, ARRIVALS.fetch_add(1, Ordering::Relaxed));
        let arrival_id = self.arrival_id.get_or_init(|| rare(request.body.arrival_id().unwrap_or_else(counted)));
        DedupPolicy { arrival_id: arrival_id.as_ref().map_or("", |id| id), ..policy }
    }

    fn plan(&self) -> Option<&'a Plan> {
        if self.proof == Proof::UNSIGNED { None } else { self.plans.get(self.proof.plan_and_key().0) }
    }

    fn handshake(&self) -> Option<&Reply> {
        let proof = if self.plan().is_some() { Some(self.proof) } else { None };
        self.reply
            .get_or_init(|| self.read(|content| handshake::reply(self.options, self.plans, content, proof)).ok()?)
            .as_ref()
    }
}
