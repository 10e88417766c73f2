use std::borrow::Cow;

use memchr::memmem;

/// A `multipart/form-data` body.
pub(crate) struct Multipart<'a> {
    body: &'a [u8],
    delimiter: String,
}

impl<'a> Multipart<'a> {
    /// `None` unless the content type is multipart with one boundary. Of two, another parser might take the other.
    pub fn new(body: &'a [u8], content_type: &str) -> Option<Self> {
        let (media_type, parameters) = content_type.split_once(';')?;
        let names_boundary = |parameter: &&str| parameter.trim_ascii().to_ascii_lowercase().starts_with("boundary");
        if !is_multipart(media_type) || parameters.split(';').filter(names_boundary).count() != 1 {
            return None;
        }
        Some(Self { body, delimiter: format!("--{}", parameter(parameters, "boundary")?) })
    }

    /// Every byte but the delimiters: what stands before the first, each part with its headers, and the rest.
    pub fn parts(&self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = Some(self.body);
        std::iter::from_fn(move || {
            let unread = rest?;
            let end = memmem::find(unread, self.delimiter.as_bytes());
            rest = end.map(|end| &unread[end + self.delimiter.len()..]);
            Some(&unread[..end.unwrap_or(unread.len())])
        })
    }

    /// The body with another value in a field that it has, and every other byte as it was.
    pub fn with(&self, name: &str, value: &str) -> Option<Vec<u8>> {
        let (_, old) = self.parts().filter_map(Self::text_field).find(|(field, _)| field == name)?;
        let start = old.as_ptr().addr().checked_sub(self.body.as_ptr().addr())?;
        Some([self.body.get(..start)?, value.as_bytes(), self.body.get(start + old.len()..)?].concat())
    }

    /// A part's name and value, unless it is a file.
    pub fn text_field(part: &[u8]) -> Option<(Cow<'_, str>, Cow<'_, str>)> {
        let (head, value) = str::from_utf8(part).ok()?.split_once("\r\n\r\n")?;
        let disposition = head.lines().find_map(|line| {
            let (name, value) = line.split_once(':')?;
            name.eq_ignore_ascii_case("content-disposition").then_some(value)
        })?;
        if parameter(disposition, "filename").is_some() {
            return None;
        }
        Some((parameter(disposition, "name")?.into(), value.strip_suffix("\r\n")?.into()))
    }
}

pub(super) fn is_multipart(media_type: &str) -> bool {
    media_type.trim_ascii().eq_ignore_ascii_case("multipart/form-data")
}

fn parameter<'a>(parameters: &'a str, wanted: &str) -> Option<&'a str> {
    parameters.split(';').find_map(|parameter| {
        let (name, value) = parameter.trim_ascii().split_once('=')?;
        name.eq_ignore_ascii_case(wanted).then(|| value.trim_matches('"'))
    })
}
