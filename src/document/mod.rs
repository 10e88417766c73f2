//! Reads single fields out of a JSON or form body, without building a tree of the rest.

mod field;
mod form;
pub(crate) mod json;
mod long_string;
mod multipart;
pub(crate) mod steps;
#[cfg(test)]
mod tests;
pub(crate) mod xml;

use std::borrow::Cow;

use crate::edition::ALL_SCHEMES;
pub(crate) use field::FieldValue;
pub(crate) use form::Form;
pub(crate) use json::Json;
pub(crate) use multipart::Multipart;

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

pub(crate) enum Document<'a> {
    Json(Json<'a>),
    Form(Form<'a>),
    Opaque,
}

/// When a body that is not JSON counts as a form.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FormPolicy {
    IfDeclared,
    /// Multipart too, if that is declared.
    AnyDeclared,
    Always,
    AlsoMultipart,
}

impl<'a> Document<'a> {
    pub fn parse(body: &'a [u8], content_type: &str, forms: FormPolicy) -> Self {
        let body = body.strip_prefix(BOM).unwrap_or(body);
        // What another parser could take for JSON is never a form, or one body could carry two meanings.
        if matches!(body.trim_ascii_start().first(), Some(b'{' | b'[' | b'"')) {
            return str::from_utf8(body).map_or(Self::Opaque, |text| Self::Json(Json::new(text)));
        }
        let media_type = content_type.split(';').next().unwrap_or_default().trim_ascii();
        let takes_multipart = matches!(forms, FormPolicy::AnyDeclared | FormPolicy::AlsoMultipart);
        let form = if ALL_SCHEMES && takes_multipart && multipart::is_multipart(media_type) {
            Multipart::new(body, content_type).and_then(Form::multipart)
        } else if matches!(forms, FormPolicy::Always | FormPolicy::AlsoMultipart)
            || media_type.eq_ignore_ascii_case("application/x-www-form-urlencoded")
        {
            Form::urlencoded(body)
        } else {
            None
        };
        form.map_or(Self::Opaque, Self::Form)
    }

    /// The same document, quicker to read where the JSON member `name` is a long string.
    pub fn with_long_member(self, name: &str) -> Self {
        let json = self.as_json().filter(|_| ALL_SCHEMES && !name.is_empty());
        json.and_then(|json| Json::with_long_member(json.raw, name)).map_or(self, Self::Json)
    }

    /// In a form, `/name` is the field of that name.
    pub fn field(&self, pointer: &str) -> FieldValue<'_> {
        // Few pointers have a step, and looking for one character is quicker than looking for all of them.
        if pointer.bytes().any(|byte| byte == b'$')
            && let Some((outer, steps)) = steps::split(pointer)
        {
            let text = if outer.is_empty() { self.as_json().map(|json| json.raw.into()) } else { self.text(outer) };
            return text.and_then(|text| steps::follow(&text, steps)).unwrap_or(FieldValue::Missing);
        }
        match self {
            Self::Json(json) => json.borrowed_field(pointer),
            Self::Form(form) => form.field(pointer.strip_prefix('/').unwrap_or(pointer)),
            Self::Opaque => FieldValue::Missing,
        }
    }

    pub fn text(&self, pointer: &str) -> Option<Cow<'_, str>> {
        self.field(pointer).text()
    }

    pub fn is(&self, pointer: &str, expected: &str) -> bool {
        self.text(pointer).is_some_and(|text| text == expected)
    }

    pub fn as_json(&self) -> Option<&Json<'a>> {
        if let Self::Json(json) = self { Some(json) } else { None }
    }

    pub fn as_form(&self) -> Option<&Form<'a>> {
        if let Self::Form(form) = self { Some(form) } else { None }
    }
}
