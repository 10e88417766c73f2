//! Splits a delivery that holds several events.

use std::borrow::Cow;

use crate::Error;
use crate::document::{Document, Json};
use crate::error::error;
use crate::limits::MAX_BATCH_ITEMS;
use crate::request::incoming::Incoming;

/// `None` if the body is no batch after all, and so one event.
pub(crate) type BatchItems<'a> = Result<Option<Vec<Cow<'a, str>>>, Error>;

#[derive(Clone, Copy)]
pub(crate) enum Batch<'a> {
    Never,
    /// A pointer to a list of objects, or the name of a form field that holds one.
    At(&'a str),
    Split(for<'b> fn(&Document<'b>) -> BatchItems<'b>),
}

impl Batch<'_> {
    pub fn is_some(self) -> bool {
        !matches!(self, Self::Never)
    }

    pub(super) fn split<'a>(self, incoming: &Incoming<'a>) -> BatchItems<'a> {
        match self {
            Self::Never => Ok(None),
            Self::At(pointer) => list(incoming.document(), pointer),
            Self::Split(split) => split(incoming.document()),
        }
    }
}

/// Refuses too long a batch. Every item opens with a brace, so most bodies need no parsing to pass.
pub(crate) fn check_size(batch: Batch, incoming: &Incoming) -> Result<(), Error> {
    let count = |byte: u8| memchr::memchr_iter(byte, incoming.bytes()).count();
    if incoming.request.body.size() > MAX_BATCH_ITEMS && count(b'{') + count(b'%') > MAX_BATCH_ITEMS {
        batch.split(incoming)?;
    }
    Ok(())
}

pub(crate) fn list<'a>(document: &Document<'a>, pointer: &str) -> BatchItems<'a> {
    if let Some(json) = document.as_json() {
        let items = json.get(pointer).map_or(Ok(None), |list| objects(&list))?;
        return Ok(items.map(|items| items.into_iter().map(Cow::Borrowed).collect()));
    }
    let Some(text) = document.text(pointer) else { return Ok(None) };
    Ok(objects(&Json::new(&text))?.map(|items| items.into_iter().map(|item| Cow::Owned(item.into())).collect()))
}

pub(crate) fn objects<'a>(list: &Json<'a>) -> Result<Option<Vec<&'a str>>, Error> {
    match list.elements(MAX_BATCH_ITEMS + 1).filter(|items| items.iter().all(|item| item.starts_with('{'))) {
        Some(items) if items.len() > MAX_BATCH_ITEMS => Err(too_many()),
        items => Ok(items),
    }
}

pub(crate) fn too_many() -> Error {
    error!(BodyTooLarge, "The batch has more than {MAX_BATCH_ITEMS} events. Send smaller batches.")
}
