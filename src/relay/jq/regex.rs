//! The search behind `test`, `match`, `capture`, `scan`, `splits`, `sub` and `gsub`. jaq's own cannot be charged for.

use jaq_json::{Error, Map, Val, ValR};
use regex_lite::{Captures, Regex, RegexBuilder};

use super::json::text_of;
use super::meter::Meter;

/// In bytes, once compiled. A search costs its text's length times the size of its pattern, which only trying shows.
const SIZES: [usize; 3] = [1 << 10, 1 << 12, 1 << 14];
const SIZE_PER_STEP: usize = 128;
const MAX_GROUPS: usize = 16;
const MAX_PATTERN_BYTES: usize = 1024;
const STEPS_PER_GROUP: usize = 64;

/// A later search of the same text may read on to its end too, but seldom does.
const DISCOUNT_ON_LATER_SEARCHES: usize = 16;

/// The texts between matches, and between those each match as a list of its groups.
pub fn split(meter: &Meter, text: &Val, pattern: &Val, flags: &Val) -> Option<ValR> {
    let prepared = || Ok((text_of(text)?, text_of(flags)?, compile(text_of(pattern)?, text_of(flags)?)?));
    let (text, flags, (regex, size)) = match prepared() {
        Ok(prepared) => prepared,
        Err(error) => return meter.charge(SIZES[2]).map(|()| Err(error)),
    };
    let steps_per_byte = size / SIZE_PER_STEP * regex.captures_len().div_ceil(4);
    meter.charge(size + steps_per_byte * text.len())?;
    let (mut parts, mut end) = (Vec::new(), 0);
    for groups in regex.captures_iter(text) {
        let whole = groups.get(0)?;
        // This also pays for counting the characters before each group.
        meter.charge(STEPS_PER_GROUP * groups.len() + steps_per_byte * text.len() / DISCOUNT_ON_LATER_SEARCHES)?;
        if whole.is_empty() && flags.contains('n') {
            continue;
        }
        parts.extend([text[end..whole.start()].to_owned().into(), described(text, &regex, &groups)]);
        end = whole.end();
        if !flags.contains('g') {
            break;
        }
    }
    parts.push(text[end..].to_owned().into());
    Some(Ok(Val::from_iter(parts)))
}

fn compile(pattern: &str, flags: &str) -> Result<(Regex, usize), Error> {
    if let Some(flag) = flags.chars().find(|flag| !"gnimsxl".contains(*flag)) {
        return Err(Error::str(format_args!("{flag} is not a flag of a regular expression")));
    }
    let mut fault = "it is too large".to_owned();
    for size in SIZES.into_iter().filter(|_| pattern.len() <= MAX_PATTERN_BYTES) {
        let mut builder = RegexBuilder::new(pattern);
        builder.case_insensitive(flags.contains('i')).ignore_whitespace(flags.contains('x'));
        builder.multi_line(flags.contains('m')).dot_matches_new_line(flags.contains('s'));
        match builder.swap_greed(flags.contains('l')).size_limit(size).build() {
            Ok(regex) if regex.captures_len() <= MAX_GROUPS => return Ok((regex, size)),
            Ok(_) => fault = "it has too many groups".into(),
            Err(error) => fault = error.to_string(),
        }
    }
    Err(Error::str(format_args!("cannot use the regular expression: {fault}")))
}

fn described(text: &str, regex: &Regex, groups: &Captures) -> Val {
    let describe = |(group, name): (Option<regex_lite::Match>, Option<&str>)| {
        let offset = group.map_or(-1, |group| text[..group.start()].chars().count() as isize);
        let members = [
            ("offset", offset.into()),
            ("length", group.map_or(0, |group| group.as_str().chars().count()).into()),
            ("string", group.map_or(Val::Null, |group| group.as_str().to_owned().into())),
            ("name", name.map_or(Val::Null, |name| name.to_owned().into())),
        ];
        Val::obj(Map::from_iter(members.map(|(name, value)| (Val::utf8_str(name), value))))
    };
    groups.iter().zip(regex.capture_names()).map(describe).collect()
}
