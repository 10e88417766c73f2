//! Reads a stored event as an endpoint is to get it.

use super::Engine;
use super::tables::{Entry, StoredBody, StoredParcel, Tables};
use crate::Options;
use crate::relay::calls::PreviewEvent;
use crate::relay::config::Source;
use crate::relay::parcel::Parcel;
use crate::relay::preview::Preview;
use crate::relay::{Millis, Problem, Result, Seq};

impl<T: Tables> Engine<T> {
    pub fn parcel(&self, seq: Seq) -> Result<StoredParcel<T::Body>> {
        let parcel = self.tables.parcel(seq)?.ok_or_else(|| Problem::not_found("event"))?;
        if parcel.is_erased { Err(Problem::erased()) } else { Ok(parcel) }
    }

    /// As for a first attempt. The shown headers take another statement, which most endpoints have no use for.
    pub(super) fn parcel_of(&self, entry: &Entry, with_shown_headers: bool) -> Result<(Parcel, T::Body)> {
        let StoredParcel { dedup_key, sender_id, event_type, content_type, headers, body, .. } =
            self.parcel(entry.seq)?;
        let stored_headers = if with_shown_headers { self.tables.headers(entry.seq)? } else { None };
        let parcel = Parcel {
            id: self.event_id(entry.seq),
            source: self.assignment.source.clone(),
            provider: dedup_key.split_once(':').map(|(provider, _)| provider.into()),
            event_type,
            sender_id,
            subject: entry.subject.clone(),
            occurred_at: entry.occurred_at,
            content_type,
            headers,
            shown_headers: stored_headers.and_then(|stored| stored.shown),
            attempt_number: 1,
            ..Parcel::default()
        };
        Ok((parcel, body))
    }

    pub(super) fn whole_parcel(&self, seq: Seq) -> Result<(Parcel, T::Body)> {
        self.parcel_of(&self.tables.entry(seq)?.ok_or_else(|| Problem::not_found("event"))?, true)
    }

    /// How the source's sender signs.
    pub(super) fn scheme(&self) -> Option<&Options> {
        let source = &self.assignment.source;
        let of_stored = || Source::with_values(source, self.assignment.source_settings.clone()?).settings.scheme;
        match self.config.sources.get(source) {
            Some(in_variables) => in_variables.settings.scheme.as_ref(),
            None => self.stored_scheme.get_or_init(of_stored).as_ref(),
        }
    }

    pub(super) fn preview(&self, PreviewEvent { seq, endpoint }: &PreviewEvent, now: Millis) -> Result<Preview> {
        let (parcel, body) = self.whole_parcel(*seq)?;
        let preview = Preview::of(parcel, &body, endpoint, self.scheme(), now);
        body.check_reads().map(|()| preview)
    }
}
