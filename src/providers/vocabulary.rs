//! What the declarations are written in.

pub(super) use super::conversation::{Acknowledgement, Conversation};
pub(super) use super::handshake::{Handshake, HandshakeResult};
pub(super) use super::provider::Evidence::{ThirdPartyVector, VendorSdk, VendorVector};
pub(super) use super::provider::Provider;
pub(super) use super::reply::Reply;
pub(super) use crate::Error;
pub(super) use crate::document::{Document, FormPolicy};
pub(super) use crate::encoding::Encoding;
pub(super) use crate::error::error;
pub(super) use crate::event::batch::Batch;
pub(super) use crate::event::rules::{ByType, DedupRule, EventRules, InnerBody};
pub(super) use crate::hash::Hash;
pub(super) use crate::request::incoming::{BodyReading, Incoming};
pub(super) use crate::request::timestamp::TimeUnit;
pub(super) use crate::scheme::draft::Draft;
pub(super) use crate::scheme::{Algorithm, BodyCoverage, KeyFormat, Quirks, Scheme};

pub(super) const HOUR: u32 = 3600;

/// The four facts that most providers keep in plain fields.
pub(super) const fn events(
    id: &'static str,
    kind: &'static str,
    occurred_at: &'static str,
    subject: &'static str,
) -> EventRules<'static> {
    EventRules { id, kind, occurred_at, subject, ..EventRules::NONE }
}
