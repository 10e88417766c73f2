//! The functions that a program may call: jaq's, where they end and read nothing from outside, and a few of our own.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use chrono::{DateTime, SecondsFormat};
use jaq_core::box_iter::box_once;
use jaq_core::load::parse::Def;
use jaq_core::native::{Fun, v};
use jaq_core::ops::{Cmp, Math};
use jaq_core::{Exn, Native};
use jaq_json::{Error, Val, ValR};
use jaq_std::ValT;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::guards::{self, Guard, meter_of};
use super::json::{self, text_of};
use super::meter::Metered;
use super::operators::{STEPS_PER_PIECE, calculate, compare, name_of_comparison, name_of_math};
use super::{paths, regex};

/// A function, and the guard that a call to it needs.
pub type Function = (Guard, Fun<Metered>);

/// The rest of jaq's are left out, and with them every definition that calls one. A `_` renames one for library.jq.
const FROM_JAQ: [(Guard, &str); 4] = [
    (Guard::Step, "first last limit skip error_empty"),
    (Guard::Make, "path path_value"),
    (Guard::Scan, "length _has keys_unsorted startswith endswith utf8bytelength"),
    (
        Guard::Read,
        "key_values floor round ceil _explode implode ascii_downcase ascii_upcase reverse sort_by group_by \
         min_by_or_empty max_by_or_empty ltrimstr rtrimstr trim ltrim rtrim escape_sh tojson _contains _indices",
    ),
];

const NOT_IN_A_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// `|meter, input, arguments…|`, whose body gives `None` if the meter has stopped it.
macro_rules! function {
    ($guard:ident $name:expr, |$meter:pat_param, $input:pat_param $(, $argument:ident)*| $body:expr) => {{
        let native = Native::new(|#[allow(unused_mut)] mut call| {
            // The last argument is on top.
            let mut arguments = [$({ let _ = stringify!($argument); call.0.pop_var() }),*];
            <[Val]>::reverse(&mut arguments);
            let ($meter, $input, [$($argument),*]) = (meter_of(&call.0), call.1, arguments);
            let result: Option<ValR> = $body;
            Box::new(result.into_iter().map(|result| result.map_err(Exn::from)))
        });
        (Guard::$guard, ($name, v(<[&str]>::len(&[$(stringify!($argument)),*])), native))
    }};
}

macro_rules! operators {
    ($apply:ident $name_of:ident: $($operator:path),+) => {
        [$(function!(Step $name_of($operator), |meter, _, left, right| $apply(meter, left, $operator, right))),+]
    };
}

/// Ours come first, and so win.
pub fn definitions() -> Vec<Def<&'static str>> {
    let own = jaq_core::load::parse(include_str!("library.jq"), |parser| parser.defs()).unwrap_or_default();
    own.into_iter().chain(jaq_core::defs()).chain(jaq_std::defs()).chain(jaq_json::defs()).collect()
}

pub fn functions() -> Vec<Function> {
    let mut all = Vec::from_iter(guards::functions().map(|function| (Guard::Step, function)));
    for (name, arguments, native) in jaq_core::funs().chain(jaq_std::base_funs()).chain(jaq_json::funs()) {
        let mut allowed = FROM_JAQ.iter().flat_map(|(guard, names)| names.split(' ').map(move |name| (*guard, name)));
        let found = allowed.find(|(_, allowed)| allowed.trim_start_matches('_') == name);
        all.extend(found.map(|(guard, name)| (guard, (name, arguments, native))));
    }
    all.extend(operators!(calculate name_of_math: Math::Add, Math::Sub, Math::Mul, Math::Div, Math::Rem));
    all.extend(operators!(compare name_of_comparison: Cmp::Lt, Cmp::Le, Cmp::Gt, Cmp::Ge, Cmp::Eq, Cmp::Ne));
    all.extend(quicker_functions());
    all.extend(bounded_functions());
    all.extend(text_functions());
    all
}

/// jaq defines these in jq, where each would cost many steps.
fn quicker_functions() -> [Function; 5] {
    let empty = Native::new(|_| Box::new(std::iter::empty()));
    let empty = empty.with_paths(|_| Box::new(std::iter::empty())).with_update(|call, _| box_once(Ok(call.1)));
    [
        (Guard::Step, ("empty", v(0), empty)),
        function!(Step "null", |_, _| Some(Ok(Val::Null))),
        function!(Step "true", |_, _| Some(Ok(true.into()))),
        function!(Step "false", |_, _| Some(Ok(false.into()))),
        function!(Step "type", |_, input| Some(Ok(Val::utf8_str(type_of(&input))))),
    ]
}

fn bounded_functions() -> [Function; 8] {
    [
        function!(Read "setpath", |_, input, path, new| Some(paths::set(input, &path, new))),
        function!(Read "_make_parents", |_, input, paths| Some(paths::make_parents(input, &paths))),
        function!(Read "_delete", |meter, input, paths| paths::delete(meter, input, &paths)),
        function!(Read "flatten", |_, input, levels| Some(flatten(&input, &levels))),
        function!(Read "_split_at_matches", |meter, input, pattern, flags| regex::split(meter, &input, &pattern, &flags)),
        function!(Step "_charge_search", |meter, input, part| {
            let pairs = meter.weigh(&input).zip(meter.weigh(&part)).map(|(whole, part)| whole.saturating_mul(part));
            pairs.and_then(|pairs| meter.charge(pairs)).map(|()| Ok(input))
        }),
        function!(Step "_charge_pieces", |meter, input| {
            meter.charge(STEPS_PER_PIECE * input.as_bytes().map_or(0, <[u8]>::len)).map(|()| Ok(input))
        }),
        function!(Read "fromjson", |meter, input| {
            let parse = |text| json::parse(text).map_err(|fault| Error::str(format_args!("{input} {fault}")));
            meter.charge(4 * input.as_bytes().map_or(0, <[u8]>::len)).map(|()| text_of(&input).and_then(parse))
        }),
    ]
}

/// jaq's come only together with its clock and its environment.
fn text_functions() -> [Function; 7] {
    fn rewritten(input: &Val, rewrite: fn(&str) -> Result<String, Error>) -> Option<ValR> {
        Some(text_of(input).and_then(rewrite).map(Val::from))
    }
    [
        function!(Read "encode_base64", |_, input| rewritten(&input, |text| Ok(BASE64_STANDARD.encode(text)))),
        function!(Read "decode_base64", |_, input| rewritten(&input, |text| {
            let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).map_err(Error::str)?;
            Ok(String::from_utf8_lossy(&bytes).into())
        })),
        function!(Read "encode_uri", |_, input| rewritten(&input, |text| {
            Ok(percent_encode(text.as_bytes(), NOT_IN_A_URI).to_string())
        })),
        function!(Read "decode_uri", |_, input| rewritten(&input, |text| {
            Ok(percent_decode(text.as_bytes()).decode_utf8_lossy().into())
        })),
        function!(Read "escape_html", |_, input| rewritten(&input, |text| {
            let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("'", "&#39;"), ("\"", "&quot;")];
            Ok(escapes.iter().fold(text.to_owned(), |text, (sign, escape)| text.replace(sign, escape)))
        })),
        function!(Read "todateiso8601", |_, input| {
            let time = input.as_f64().and_then(|seconds| DateTime::from_timestamp(seconds.floor() as i64, 0));
            let text = time.map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true).into());
            Some(text.ok_or_else(|| Error::typ(input, "seconds since 1970")))
        }),
        function!(Read "fromdateiso8601", |_, input| {
            let time = text_of(&input).ok().and_then(|text| DateTime::parse_from_rfc3339(text).ok());
            let seconds = time.map(|time| Val::Num(jaq_json::Num::from_integral(time.timestamp())));
            Some(seconds.ok_or_else(|| Error::typ(input, "a time in ISO 8601")))
        }),
    ]
}

fn type_of(value: &Val) -> &'static str {
    match value {
        Val::Null => "null",
        Val::Bool(_) => "boolean",
        Val::Num(_) => "number",
        Val::TStr(_) | Val::BStr(_) => "string",
        Val::Arr(_) => "array",
        Val::Obj(_) => "object",
    }
}

fn flatten(list: &Val, levels: &Val) -> ValR {
    fn add(flat: &mut Vec<Val>, items: &[Val], levels: isize) {
        for item in items {
            match item {
                Val::Arr(inner) if levels > 0 => add(flat, inner, levels - 1),
                other => flat.push(other.clone()),
            }
        }
    }
    let (mut flat, levels) = (Vec::new(), levels.as_isize().ok_or_else(|| Error::typ(levels.clone(), "integer"))?);
    add(&mut flat, paths::items(list)?, levels);
    Ok(Val::from_iter(flat))
}
