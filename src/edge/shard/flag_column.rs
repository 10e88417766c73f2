//! What the `id_in_key` column of an event holds: its flag, and behind that the headers that are only shown.
//!
//! They have no better place. Earlier releases forward all that is in `headers`, and the first cannot insert into a
//! table that has another column, so either would rule out a rollback. A table of their own would be another row
//! written for every event. No release reads this column but as a condition in SQL, where text counts as the number
//! that it starts with (https://sqlite.org/lang_expr.html#boolean_expressions).

use crate::relay::carried::ShownHeaders;

const SEPARATOR: &str = "|";

pub fn value(id_in_key: bool, headers: Option<&ShownHeaders>) -> String {
    let flag = if id_in_key { "1" } else { "0" };
    headers.map_or_else(|| flag.into(), |headers| [flag, SEPARATOR, &headers.0].concat())
}

/// Takes the column as text.
pub fn shown_headers(value: &str) -> Option<ShownHeaders> {
    value.split_once(SEPARATOR).map(|(_, headers)| ShownHeaders(headers.into()))
}
