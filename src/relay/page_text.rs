//! The words of an HTML error page, whose first kilobyte is often all styles.

use super::text::clip;

const MAX_TEXT_BYTES: usize = 400;

/// Elements whose content is not for reading.
const UNREAD: [&str; 3] = ["style", "script", "svg"];

const ENTITIES: [(&str, &str); 6] =
    [("&nbsp;", " "), ("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];

/// The start of what stands between the tags. It is a hint for a reader, and is only ever shown as text.
pub fn page_text(html: &str) -> Option<String> {
    let mut parts = html.split('<');
    let mut words: Vec<_> = parts.next()?.split_whitespace().collect();
    let mut skipped = None;
    for part in parts {
        let name = part.split([' ', '>', '\n', '\r', '\t']).next().unwrap_or_default().to_ascii_lowercase();
        skipped = match skipped {
            Some(open) if name.strip_prefix('/') != Some(open) => continue,
            _ => UNREAD.into_iter().find(|unread| *unread == name),
        };
        if let (None, Some((_, text))) = (skipped, part.split_once('>')) {
            words.extend(text.split_whitespace());
        }
    }
    let text = ENTITIES.iter().fold(words.join(" "), |text, (entity, letter)| text.replace(entity, letter));
    let start = clip(&text, MAX_TEXT_BYTES);
    (!text.is_empty()).then(|| format!("{start}{}", if start.len() < text.len() { "…" } else { "" }))
}
