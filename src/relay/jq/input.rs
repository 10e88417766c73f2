//! An event as a program sees it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use jaq_json::{Map, Val};

use super::json;
use super::projection::Projection;
use crate::Body;
use crate::document::{BOM, Document, FormPolicy};
use crate::relay::carried::{ShownHeaders, inflated};

/// Also once it is inflated.
pub const MAX_INPUT_BYTES: usize = 1024 * 1024;

/// Its body is parsed whole at most once, for all the programs that are run on it.
pub struct Input<'a> {
    pub source: &'a str,
    pub event_type: Option<&'a str>,
    pub content_type: Option<&'a str>,
    pub headers: &'a BTreeMap<String, String>,
    pub shown_headers: Option<&'a ShownHeaders>,
    pub body: &'a dyn Body,
    pub parsed: ParsedBody,
}

/// The value and the length of its text, or why there is none.
#[derive(Default)]
pub struct ParsedBody(OnceCell<Result<(Val, usize), String>>);

impl Input<'_> {
    /// With the length of its text. It may lack what is outside the projection.
    pub(super) fn payload(&self, projection: Option<&Projection>) -> Result<(Val, usize), String> {
        let size = self.body.size();
        let parse_part = |projection: &Projection| projection.parse(str::from_utf8(self.body.bytes()).ok()?);
        if let Some(part) = projection.filter(|_| size <= MAX_INPUT_BYTES).and_then(parse_part) {
            return Ok((part, size));
        }
        let parsed = self.parsed.0.get_or_init(|| self.parse().map_err(|fault| format!("the body {fault}")));
        parsed.clone()
    }

    pub(super) fn all_headers(&self) -> Val {
        let forwarded = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let shown = self.shown_headers.into_iter().flat_map(ShownHeaders::pairs);
        object(shown.chain(forwarded).chain(self.content_type.map(|value| ("content-type", value))))
    }

    fn parse(&self) -> Result<(Val, usize), String> {
        let too_large = || format!("is over {MAX_INPUT_BYTES} bytes");
        if self.body.size() > MAX_INPUT_BYTES {
            return Err(too_large());
        }
        let inflated = inflated(self.headers, self.body, MAX_INPUT_BYTES);
        if inflated.is_none() && self.headers.contains_key("content-encoding") {
            return Err(format!("is compressed, and is not gzip or {}", too_large()));
        }
        let bytes = inflated.as_deref().unwrap_or_else(|| self.body.bytes());
        let value = match Document::parse(bytes, self.content_type.unwrap_or_default(), FormPolicy::AnyDeclared) {
            Document::Form(form) => object(form.fields.iter().map(|(name, value)| (&**name, &**value))),
            _ => json::parse(str::from_utf8(bytes.strip_prefix(BOM).unwrap_or(bytes)).map_err(|_| "is not JSON")?)?,
        };
        Ok((value, bytes.len()))
    }
}

fn object<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Val {
    Val::obj(Map::from_iter(pairs.map(|(name, value)| (name.to_owned().into(), value.to_owned().into()))))
}
