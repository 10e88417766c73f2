//! Writes a path, a query or a form with other percent escapes, so that it still decodes to the same thing.

/// Stands for every byte outside ASCII in a style's lists.
const NON_ASCII: u8 = 0x80;

/// How one encoder, or a person, spells text.
pub(crate) struct EscapeStyle {
    /// Never escaped.
    plain: &'static [u8],
    /// If set, only these are escaped, and the rest stays as it came. If not, all but letters, digits and `-._` is.
    only: Option<&'static [u8]>,
    /// For a space in a query; empty to leave it as it came.
    space: &'static str,
    /// The digits of escapes; empty to leave their case as it came.
    digits: &'static [u8],
}

const UPPER: &[u8] = b"0123456789ABCDEF";
const LOWER: &[u8] = b"0123456789abcdef";
const AS_IT_CAME: EscapeStyle = EscapeStyle { plain: b"", only: Some(b""), space: "", digits: b"" };

const fn encoder(plain: &'static [u8], space: &'static str) -> EscapeStyle {
    EscapeStyle { plain, only: None, space, digits: UPPER }
}

/// The commonest first.
pub(crate) const STYLES: [EscapeStyle; 22] = [
    // These undo one change each, so they also mend text that several encoders wrote.
    EscapeStyle { space: "+", ..AS_IT_CAME },
    EscapeStyle { space: "%20", ..AS_IT_CAME },
    EscapeStyle { plain: b"'", ..AS_IT_CAME },
    // Typed by hand, or `encodeURI`.
    encoder(b"~!*'():/,@$;?=+", "%20"),
    encoder(b"~!*'():/,@$;?=+", "+"),
    // `encodeURIComponent` and Node's `querystring`.
    encoder(b"~!*'()", "%20"),
    encoder(b"~!*'()", "+"),
    // `URLSearchParams`, Java and Ruby.
    encoder(b"*", "+"),
    // Python, Go and RFC 3986.
    encoder(b"~", "+"),
    encoder(b"~", "%20"),
    // Typed by hand, with what a URL should not hold.
    encoder(b"~!*'():/,@$;?=+[]|{}^`\\", "%20"),
    encoder(b"~!*'():/,@$;?=+[]|{}^`\\", "+"),
    encoder(b"~!*'():/,@$;?=+[]|{}^`\\\"<>\x80", "%20"),
    // What a WHATWG parser escapes, undone and done.
    EscapeStyle { plain: b"'\"<>{}^`\x80", ..AS_IT_CAME },
    EscapeStyle { only: Some(b" '\"<>\x80"), ..AS_IT_CAME },
    EscapeStyle { digits: UPPER, ..AS_IT_CAME },
    EscapeStyle { digits: LOWER, ..AS_IT_CAME },
    // PHP's `urlencode`, Python's `quote`, Java with its pluses replaced, and .NET's two.
    encoder(b"", "+"),
    encoder(b"~/", "%20"),
    encoder(b"*", "%20"),
    encoder(b"!*()", "+"),
    EscapeStyle { digits: LOWER, ..encoder(b"!*()", "+") },
];

/// What a byte of a URL is part of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UrlSection {
    Path,
    /// A parameter's name, where a query without its `?`, or a form, starts.
    Name,
    Value,
}

impl EscapeStyle {
    /// `None` if the result is not UTF-8.
    pub fn respell(&self, text: &str, mut section: UrlSection) -> Option<String> {
        let mut written = Vec::new();
        let mut rest = text.as_bytes();
        while let Some((byte, came)) = take_byte(&mut rest) {
            // Servers read these one way when they are escaped, and another when they are not.
            let delimiters: &[u8] = match section {
                UrlSection::Path => b"/\\.;?#",
                UrlSection::Name => b"&+#=",
                UrlSection::Value => b"&+#",
            };
            let was_escaped = came.len() > 1;
            // A bare semicolon stays too, since older servers split a query there.
            let is_delimiter = delimiters.contains(&byte) || came == b";";
            let escaped = if is_delimiter { was_escaped } else { self.escapes(byte, was_escaped) };
            let digits = if self.digits.is_empty() { UPPER } else { self.digits };
            let escape = [b'%', digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]];
            let is_space = section != UrlSection::Path && (byte == b' ' || came == b"+");
            written.extend_from_slice(match escaped {
                _ if is_space && !self.space.is_empty() => self.space.as_bytes(),
                true if was_escaped && self.digits.is_empty() => came,
                true => &escape,
                false => std::slice::from_ref(&byte),
            });
            section = match (section, came) {
                (UrlSection::Name, b"=") => UrlSection::Value,
                (UrlSection::Value, b"&") => UrlSection::Name,
                _ => section,
            };
        }
        String::from_utf8(written).ok()
    }

    fn escapes(&self, byte: u8, was_escaped: bool) -> bool {
        let class = byte.min(NON_ASCII);
        if self.plain.contains(&class) {
            return false;
        }
        match self.only {
            Some(only) => was_escaped || only.contains(&class),
            None => !byte.is_ascii_alphanumeric() && !matches!(byte, b'-' | b'.' | b'_'),
        }
    }
}

/// The next byte that the text stands for, and how it is written there. A `%` that starts no escape is itself.
pub(crate) fn take_byte<'a>(rest: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let mut byte = [*rest.first()?];
    let is_escape =
        byte == *b"%" && rest.get(1..3).is_some_and(|digits| hex::decode_to_slice(digits, &mut byte).is_ok());
    let came = rest.split_off(..if is_escape { 3 } else { 1 })?;
    Some((if is_escape { byte[0] } else { came[0] }, came))
}
