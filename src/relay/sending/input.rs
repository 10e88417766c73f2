//! The kinds of field that several of Svix's requests have.

use std::collections::BTreeMap;

use chrono::DateTime;
use serde_json::{Map, Value, json};

use super::ids::is_id;
use crate::relay::cursor::MAX_SEQ;
use crate::relay::fields::Fields;
use crate::relay::text::parse_time;
use crate::relay::{Result, Seq, first_seq_at, invalid};

const MAX_METADATA_BYTES: usize = 4096;
const MAX_TEXT_BYTES: usize = 1024;
const LABEL_RULE: &str = "1 to 256 letters, digits and the signs - _ . : + @";

/// Older versions of Svix's SDKs use the first of each pair.
const RENAMED: [(&str, &str); 2] = [("filterTypes", "eventTypes"), ("rateLimit", "throttleRate")];

pub type Metadata = BTreeMap<String, String>;

pub fn with_newer_names(mut body: Map<String, Value>) -> Result<Map<String, Value>> {
    for (older, newer) in RENAMED {
        let Some(value) = body.remove(older) else { continue };
        if *body.entry(newer).or_insert_with(|| value.clone()) != value {
            return Err(invalid!("`{newer}` and `{older}` are two names for one field, and differ. Give only one."));
        }
    }
    Ok(body)
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| invalid!("`{name}` is missing."))
}

/// A uid, an event's type or id, a channel or a tag.
pub fn label(fields: &mut Fields, name: &str) -> Result<Option<String>> {
    let text = fields.text(name)?;
    if text.as_deref().is_none_or(is_label) { Ok(text) } else { Err(invalid!("`{name}` must be {LABEL_RULE}.")) }
}

pub fn labels(fields: &mut Fields, name: &str, most: usize) -> Result<Option<Vec<String>>> {
    let expected = format!("null, or a list of 1 to {most} names, each {LABEL_RULE}");
    let is_valid = |list: &Vec<String>| (1..=most).contains(&list.len()) && list.iter().all(|one| is_label(one.trim()));
    let list = fields.take_if(name, &expected, is_valid)?;
    Ok(list.map(|list| list.iter().map(|one| one.trim().into()).collect()))
}

/// For a list in which an empty one means the same as none.
pub fn labels_or_none(fields: &mut Fields, name: &str, most: usize) -> Result<Vec<String>> {
    let given = fields.value(name).filter(|list| *list != json!([]));
    Ok(labels(&mut Map::from_iter(given.map(|list| (name.into(), list))).into(), name, most)?.unwrap_or_default())
}

/// A path can give either a uid or an id, so a uid must not be mistaken for one.
pub fn uid(fields: &mut Fields, id_prefix: &str) -> Result<Option<String>> {
    match label(fields, "uid")? {
        Some(uid) if is_id(id_prefix, &uid) => Err(invalid!("`uid` cannot have the form of an id.")),
        uid => Ok(uid),
    }
}

pub fn short_text(fields: &mut Fields, name: &str) -> Result<Option<String>> {
    let expected = format!("text of up to {MAX_TEXT_BYTES} bytes");
    Ok(fields.take_if(name, &expected, |text: &String| text.len() <= MAX_TEXT_BYTES)?)
}

pub fn metadata(fields: &mut Fields) -> Result<Metadata> {
    let expected = format!("an object of names and text, of up to {MAX_METADATA_BYTES} bytes");
    let fits = |metadata: &Metadata| json!(metadata).to_string().len() <= MAX_METADATA_BYTES;
    Ok(fields.take_if("metadata", &expected, fits)?.unwrap_or_default())
}

pub fn throttle_rate(fields: &mut Fields) -> Result<Option<u16>> {
    Ok(fields.take_if("throttleRate", "messages a second, as a whole number from 1 to 65535", |rate| *rate > 0)?)
}

pub fn seconds(fields: &mut Fields, name: &str, least: i64, most: i64) -> Result<Option<i64>> {
    let expected = format!("a whole number of seconds from {least} to {most}");
    Ok(fields.take_if(name, &expected, |seconds| (least..=most).contains(seconds))?)
}

/// To the microsecond, as a message's timestamp is.
pub fn moment(fields: &mut Fields, name: &str) -> Result<Option<Seq>> {
    let Some(text) = fields.text(name)? else { return Ok(None) };
    let exact = DateTime::parse_from_rfc3339(&text.replace(' ', "+")).ok().map(|time| time.timestamp_micros());
    match exact.or_else(|| parse_time(&text).map(first_seq_at)) {
        Some(moment) => Ok(Some(moment.clamp(0, MAX_SEQ))),
        None => Err(invalid!("`{name}` must be a time with its zone, such as 2027-01-31T12:00:00Z.")),
    }
}

pub fn query_flag(query: &mut Fields, name: &str) -> Result<Option<bool>> {
    let parse =
        |text: String| text.to_ascii_lowercase().parse().map_err(|_| invalid!("`{name}` must be true or false."));
    query.text(name)?.map(parse).transpose()
}

pub fn query_number(query: &mut Fields, name: &str, allowed: &[u16]) -> Result<Option<u16>> {
    let parse = |text: String| text.parse().ok().filter(|number| allowed.contains(number));
    query
        .text(name)?
        .map(|text| parse(text).ok_or_else(|| invalid!("`{name}` must be one of {allowed:?}.")))
        .transpose()
}

/// SDKs write a list with commas, or repeat its name, with or without `[]`. Here it has commas.
pub fn parse_query(query: &str) -> Map<String, Value> {
    let mut lists = BTreeMap::<String, Vec<_>>::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.is_empty()) {
        lists.entry(name.split('[').next().unwrap_or_default().into()).or_default().push(value);
    }
    lists.into_iter().map(|(name, values)| (name, values.join(",").into())).collect()
}

fn is_label(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:+@".contains(&byte);
    // No URL can have one of these as a part of its path.
    (1..=256).contains(&text.len()) && text.bytes().all(is_allowed) && !matches!(text, "." | "..")
}
