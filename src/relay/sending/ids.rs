//! The ids of the sending API. Each is a prefix and 27 characters, as Svix's are.

use crate::relay::cursor::MAX_SEQ;
use crate::relay::placement::ShardName;
use crate::relay::text::short_hash;
use crate::relay::{EndpointId, Seq};

pub const APPLICATION: &str = "app_";
pub const ENDPOINT: &str = "ep_";
const MESSAGE: &str = "msg_";

const DIGITS: usize = 27;
const SEQ_DIGITS: usize = 14;

pub fn is_id(prefix: &str, text: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    text.strip_prefix(prefix).is_some_and(|digits| digits.len() == DIGITS && digits.bytes().all(is_digit))
}

/// Made from an application's first uid, so that a publish finds its object without asking the roster. Stored
/// applications would be slower to find if this changed.
pub fn application_id(origin: &str) -> String {
    [APPLICATION, &short_hash(origin)[..DIGITS]].concat()
}

/// No source can have such a name.
pub fn object_of(application_id: &str) -> ShardName {
    ShardName { source: ["~app/", application_id].concat(), index: 0 }
}

/// They sort in order of creation.
pub fn endpoint_id(id: EndpointId, seed: &str) -> String {
    format!("{ENDPOINT}{id:07x}{}", &short_hash(seed)[..DIGITS - 7])
}

/// It ends with a part of the application's id, since one server may take the messages of several.
pub fn message_id(application_id: &str, seq: Seq) -> String {
    let own_part = application_id.get(APPLICATION.len() + SEQ_DIGITS..).unwrap_or_default();
    format!("{MESSAGE}{}{own_part}", seq_digits(seq))
}

pub fn seq_of_message(application_id: &str, text: &str) -> Option<Seq> {
    leading_seq(text.strip_prefix(MESSAGE)?).filter(|seq| message_id(application_id, *seq) == text)
}

pub fn attempt_id(seq: Seq, endpoint: EndpointId, number: u32) -> String {
    format!("atmpt_{}{endpoint:07x}{number:06x}", seq_digits(seq))
}

pub fn seq_digits(seq: Seq) -> String {
    format!("{seq:0SEQ_DIGITS$x}")
}

pub fn leading_seq(text: &str) -> Option<Seq> {
    Seq::from_str_radix(text.get(..SEQ_DIGITS)?, 16).ok().filter(|seq| (0..MAX_SEQ).contains(seq))
}
