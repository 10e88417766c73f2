//! Finds a text in a body, in any letter case, however the sender has escaped or compressed it.

use std::borrow::Cow;

use memchr::memmem::Finder;
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush};
use percent_encoding::percent_decode;

use super::memory::SMALL_BODY_BYTES;
use crate::verify::deflated_part;

/// The most that one byte of the text takes in a body: `%5C%5Cu0040`, for JSON within JSON within a form.
const LONGEST_SPELLING: usize = 11;

/// A text to look for.
pub struct Needle {
    finder: Finder<'static>,
    /// It counts only where no letter or digit touches it.
    is_whole: bool,
    /// It has a character that senders escape.
    may_be_escaped: bool,
}

/// How far a body has been searched. A large one is given a slice at a time, and is never held whole.
#[derive(Default)]
pub struct BodyScan {
    offset: usize,
    /// The end of what was searched last, since a match may span two slices.
    tail: Vec<u8>,
    inflater: Option<Box<InflateState>>,
}

/// What came of one slice.
pub struct ScanStep {
    /// `None` while there is more to search.
    pub is_found: Option<bool>,
    /// In bytes, weighted by how slowly they are searched.
    pub work: usize,
}

impl Needle {
    pub fn anywhere(text: &str) -> Self {
        let may_be_escaped = !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        Self { finder: Finder::new(&in_lower_case(text)).into_owned(), is_whole: false, may_be_escaped }
    }

    /// So that `cus_1` does not find `cus_12`.
    pub fn whole(text: &str) -> Self {
        Self { is_whole: true, ..Self::anywhere(text) }
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        if !self.may_be_escaped {
            return self.is_written_in(bytes);
        }
        let may_be_form = memchr::memchr2(b'%', b'+', bytes).is_some();
        self.is_in_json(bytes) || may_be_form && self.is_in_json(&form_decoded(bytes))
    }

    /// Amazon SNS and others put JSON into a JSON string, so it may be escaped twice.
    fn is_in_json(&self, bytes: &[u8]) -> bool {
        let readings = std::iter::successors(Some(Cow::Borrowed(bytes)), |text| json_unescaped(text).map(Cow::Owned));
        readings.take(3).any(|text| self.is_written_in(&text))
    }

    fn is_written_in(&self, bytes: &[u8]) -> bool {
        let needle = self.finder.needle();
        let text = match needle.is_ascii() {
            true => bytes.to_ascii_lowercase(),
            false => in_lower_case(&String::from_utf8_lossy(bytes)).into_bytes(),
        };
        let is_edge = |next: Option<&u8>| !self.is_whole || next.is_none_or(|next| !next.is_ascii_alphanumeric());
        self.finder.find_iter(&text).any(|at| is_edge(text[..at].last()) && is_edge(text.get(at + needle.len())))
    }

    fn work_for(&self, bytes: usize) -> usize {
        match (self.may_be_escaped, self.finder.needle().is_ascii()) {
            (false, _) => bytes,
            (true, true) => 2 * bytes,
            (true, false) => 8 * bytes,
        }
    }
}

impl BodyScan {
    /// Where in the body the next slice must start.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// `size` is that of the whole body.
    pub fn search(&mut self, needle: &Needle, mut slice: &[u8], size: usize) -> ScanStep {
        if self.offset == 0
            && let Some(deflated) = deflated_part(slice)
        {
            (self.offset, slice) = (slice.len() - deflated.len(), deflated);
            self.inflater = Some(Box::new(InflateState::new(DataFormat::Raw)));
        }
        let mut text = std::mem::take(&mut self.tail);
        let start = text.len();
        let is_last = match &mut self.inflater {
            None => {
                text.extend(slice);
                self.offset += slice.len();
                self.offset >= size || slice.is_empty()
            }
            Some(inflater) => {
                text.resize(start + SMALL_BODY_BYTES.min(size.saturating_mul(16)), 0);
                let inflated = inflate(inflater, slice, &mut text[start..], MZFlush::None);
                text.truncate(start + inflated.bytes_written);
                self.offset += inflated.bytes_consumed;
                inflated.status != Ok(miniz_oxide::MZStatus::Ok)
                    || inflated.bytes_written + inflated.bytes_consumed == 0
            }
        };
        let (is_found, work) = (needle.is_in(&text), needle.work_for(text.len()));
        if !is_found && !is_last {
            self.tail = text.split_off(text.len().saturating_sub(LONGEST_SPELLING * needle.finder.needle().len()));
        }
        ScanStep { is_found: (is_found || is_last).then_some(is_found), work }
    }
}

/// Letter by letter, since a whole text's last sigma would get another form than the same letter within a longer one.
fn in_lower_case(text: &str) -> String {
    let mut lower = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_ascii() { lower.push(letter.to_ascii_lowercase()) } else { lower.extend(letter.to_lowercase()) }
    }
    lower
}

fn form_decoded(bytes: &[u8]) -> Vec<u8> {
    let spaced = Vec::from_iter(bytes.iter().map(|byte| if *byte == b'+' { b' ' } else { *byte }));
    percent_decode(&spaced).collect()
}

/// `None` if there is no escape. It takes any piece of a document, which a parser would refuse.
fn json_unescaped(mut bytes: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr(b'\\', bytes)?;
    let mut plain = Vec::with_capacity(bytes.len());
    while let Some(at) = memchr::memchr(b'\\', bytes) {
        plain.extend(&bytes[..at]);
        let (letter, length) = escaped_letter(&bytes[at..]).unwrap_or(('\\', 1));
        plain.extend(letter.encode_utf8(&mut [0; 4]).as_bytes());
        bytes = &bytes[at + length..];
    }
    plain.extend(bytes);
    Some(plain)
}

/// The letter that `bytes` starts with, and the length of its escape.
fn escaped_letter(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    match *bytes.get(1)? {
        b'u' => {
            let letter = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?.ok()?;
            Some((letter, 6 * letter.len_utf16()))
        }
        b'n' => Some(('\n', 2)),
        b'r' => Some(('\r', 2)),
        b't' => Some(('\t', 2)),
        sign @ (b'"' | b'\\' | b'/') => Some((sign.into(), 2)),
        _ => None,
    }
}
