use std::borrow::Cow;

use super::field::FieldValue;
use super::multipart::Multipart;
use crate::limits::MAX_FORM_FIELDS;

#[derive(Clone)]
pub(crate) struct Form<'a> {
    pub fields: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> Form<'a> {
    pub fn urlencoded(body: &'a [u8]) -> Option<Self> {
        Self::bounded(&mut form_urlencoded::parse(body))
    }

    /// The text fields of a multipart body. Files are passed over.
    pub fn multipart(body: Multipart<'a>) -> Option<Self> {
        Self::bounded(&mut body.parts().take(MAX_FORM_FIELDS).filter_map(Multipart::text_field))
    }

    fn bounded(fields: &mut dyn Iterator<Item = (Cow<'a, str>, Cow<'a, str>)>) -> Option<Self> {
        let fields: Vec<_> = fields.take(MAX_FORM_FIELDS + 1).collect();
        (fields.len() <= MAX_FORM_FIELDS).then_some(Self { fields })
    }

    pub fn field(&self, name: &str) -> FieldValue<'_> {
        let mut values = self.fields.iter().filter(|(field, _)| field == name);
        match (values.next(), values.next()) {
            (None, _) => FieldValue::Missing,
            (Some((_, value)), None) => FieldValue::Text(Cow::Borrowed(value)),
            _ => FieldValue::Unusable,
        }
    }

    pub fn into_owned(self) -> Form<'static> {
        let own = |text: Cow<str>| Cow::Owned(text.into_owned());
        Form { fields: self.fields.into_iter().map(|(name, value)| (own(name), own(value))).collect() }
    }
}
