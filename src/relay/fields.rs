//! Reads named values one by one: those of an API request, or of a source's table.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{DAY, Millis, Problem, SECOND, invalid};

/// Reading a field removes it, so what is left at `finish` is unknown. A null counts as absent.
#[derive(Default)]
pub struct Fields {
    unread: Map<String, Value>,
}

/// A sentence that names the field and never quotes its value, which may be a secret.
///
/// `?` makes it the gateway's `invalid_request`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldError {
    pub message: String,
}

macro_rules! field_error {
    ($($message:tt)+) => {
        FieldError { message: format!($($message)+) }
    };
}

impl Fields {
    /// An empty body is an empty object.
    pub fn from_json(body: &[u8]) -> Result<Self, FieldError> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        if body.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        match serde_json::from_slice(body) {
            Ok(Value::Object(fields)) => Ok(fields.into()),
            Ok(_) => Err(field_error!("The body must be a JSON object.")),
            Err(error) => Err(field_error!("The body is not JSON: {error}.")),
        }
    }

    /// An empty parameter counts as absent, since that is how a form sends a box that was left empty.
    pub fn from_query(query: &str) -> Result<Self, FieldError> {
        let mut fields = Map::new();
        for (name, value) in form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.is_empty()) {
            if fields.insert(name.to_string(), value.into()).is_some() {
                return Err(field_error!("`{}` is given more than once.", shortened(&name)));
            }
        }
        Ok(fields.into())
    }

    /// Removes a field, whatever its type.
    pub(crate) fn value(&mut self, name: &str) -> Option<Value> {
        self.unread.remove(name).filter(|value| !value.is_null())
    }

    /// Removes a field. `expected` ends the sentence "`name` must be ...".
    pub fn take<T: DeserializeOwned>(&mut self, name: &str, expected: &str) -> Result<Option<T>, FieldError> {
        self.take_if(name, expected, |_| true)
    }

    pub fn take_if<T: DeserializeOwned>(
        &mut self,
        name: &str,
        expected: &str,
        is_valid: impl FnOnce(&T) -> bool,
    ) -> Result<Option<T>, FieldError> {
        self.convert(name, expected, |value| T::deserialize(value).ok().filter(is_valid))
    }

    /// Without the spaces around it.
    pub fn text(&mut self, name: &str) -> Result<Option<String>, FieldError> {
        self.convert(name, "text", |value| Some(value.as_str()?.trim().to_owned()))
    }

    pub fn flag(&mut self, name: &str) -> Result<Option<bool>, FieldError> {
        self.convert(name, "true or false", |value| value.as_bool())
    }

    /// The size of a page. One above `most` is lowered to it.
    pub fn limit(&mut self, default: usize, most: usize) -> Result<usize, FieldError> {
        let Some(text) = self.text("limit")? else { return Ok(default) };
        match text.parse::<u64>() {
            Ok(limit) if limit > 0 => Ok(limit.min(most as u64) as usize),
            _ => Err(must_be("limit", "a whole number from 1")),
        }
    }

    /// For how long a secret that is rotated out goes on working.
    pub fn overlap(&mut self) -> Result<Millis, FieldError> {
        let in_range = |seconds: &f64| (0.0..=(30 * DAY / SECOND) as f64).contains(seconds);
        let seconds = self.take_if("overlap", "seconds, from 0 to 30 days", in_range)?;
        Ok(seconds.map_or(DAY, |seconds| (seconds * 1000.0) as Millis))
    }

    pub fn split_off(&mut self, names: &[&str]) -> Self {
        let mut taken = Map::new();
        for name in names {
            taken.extend(self.unread.remove_entry(*name));
        }
        taken.into()
    }

    /// Fills in the fields that were left out.
    pub fn or(mut self, defaults: Map<String, Value>) -> Self {
        for (name, value) in defaults {
            self.unread.entry(name).or_insert(value);
        }
        self
    }

    /// Refuses whatever was not read. If a misspelt filter were ignored, a replay would send more than was meant.
    pub fn finish(self) -> Result<(), FieldError> {
        let Some(name) = self.unread.keys().next() else { return Ok(()) };
        Err(field_error!("`{}` is not known here.", shortened(name)))
    }

    fn convert<T>(
        &mut self,
        name: &str,
        expected: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, FieldError> {
        let Some(value) = self.value(name) else { return Ok(None) };
        convert(value).map(Some).ok_or_else(|| must_be(name, expected))
    }
}

impl From<Map<String, Value>> for Fields {
    fn from(unread: Map<String, Value>) -> Self {
        Self { unread }
    }
}

impl From<Fields> for Map<String, Value> {
    fn from(fields: Fields) -> Self {
        fields.unread
    }
}

impl From<FieldError> for Problem {
    fn from(error: FieldError) -> Self {
        invalid!("{}", error.message)
    }
}

fn must_be(name: &str, expected: &str) -> FieldError {
    field_error!("`{name}` must be {expected}.")
}

fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(40)]
}
