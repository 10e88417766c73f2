//! Tags, categories, custom arguments and metadata, as one map of text.

use std::collections::BTreeMap;

use super::{MAX_TAGS, MAX_TEXT_BYTES, clip};
use crate::document::{Document, Json};
use crate::event::pattern::fits;
use crate::request::locator::alternatives;

/// The place of tags that stand among the event's own fields.
const AMONG_FIELDS: &str = "/";

pub(super) struct Tags(BTreeMap<String, String>);

impl Tags {
    /// Where a name comes twice, the first counts. Members that fit the pattern `not_tags` are passed over.
    pub fn read(event: &Document, places: &str, not_tags: &str) -> BTreeMap<String, String> {
        let mut tags = Self(BTreeMap::new());
        let Some(event) = event.as_json() else { return tags.0 };
        for place in alternatives(places) {
            if place == AMONG_FIELDS {
                tags.add_collection(event, not_tags);
            } else if let Some(value) = event.get(place) {
                match value.text("") {
                    // Brevo hands back lists and objects as the text of a header.
                    Some(text) if text.starts_with('{') || text.starts_with("[\"") || text == "[]" => {
                        tags.add_collection(&Json::new(&text), not_tags);
                    }
                    Some(label) => tags.add(&label, ""),
                    None => tags.add_collection(&value, not_tags),
                }
            }
        }
        tags.0
    }

    /// An object, or a list of labels or of `{ name, value }`.
    fn add_collection(&mut self, collection: &Json, not_tags: &str) {
        for (name, value) in collection.members() {
            if let Ok(name) = str::from_utf8(name)
                && !fits(not_tags, name)
            {
                self.add_json(name, value);
            }
        }
        for item in collection.elements(MAX_TAGS).unwrap_or_default() {
            let item = Json::new(item);
            if let Some(name) = item.text("").or_else(|| item.text("/name")) {
                self.add_json(&name, item.get("/value").map_or("\"\"", |value| value.raw));
            }
        }
    }

    /// A list, in which SES puts even a single value, is joined by commas. Null and objects make no tag.
    fn add_json(&mut self, name: &str, value: &str) {
        let mut joined: Option<String> = None;
        for item in Json::new(value).elements(MAX_TAGS).unwrap_or_else(|| vec![value]) {
            let Some(text) = Json::new(item).field("").scalar() else { continue };
            match &mut joined {
                Some(joined) => joined.extend([",", &text]),
                None => joined = Some(text.into()),
            }
        }
        if let Some(joined) = joined {
            self.add(name, &joined);
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        let name = clip(name, MAX_TEXT_BYTES);
        if !name.is_empty() && self.0.len() < MAX_TAGS {
            self.0.entry(name).or_insert(clip(value, MAX_TEXT_BYTES));
        }
    }
}
