//! Email addresses as people type and paste them.

use super::text::clip;
use super::{Result, invalid};
use crate::email::MAX_TEXT_BYTES;

const QUOTES: [char; 15] = ['"', '\'', '`', '‘', '’', '“', '”', '„', '«', '»', '´', '「', '」', '『', '』'];
const OPENINGS: [char; 6] = ['<', '(', '[', '（', '【', '•'];
const CLOSINGS: [char; 12] = ['>', ')', ']', '.', ',', ';', '）', '】', '。', '，', '、', '；'];

/// What may stand before the `@`, beside letters and digits. A star could, but whoever types one means a wildcard.
const LOCAL_SIGNS: &str = "!#$%&'+-/=?^_`{|}~.";

/// In lower case, without a display name or what clings to a pasted address. Refuses whatever is then not an address.
pub fn cleaned(text: &str) -> Result<String> {
    let visible: String = text.chars().filter(|letter| !is_invisible(*letter)).collect();
    let address = unwrapped(&visible.to_lowercase()).replace('’', "'");
    match fault(&address) {
        None => Ok(address),
        Some(fault) => Err(invalid!("\"{}\" is not an email address: {fault}.", clip(visible.trim(), 80))),
    }
}

fn unwrapped(text: &str) -> &str {
    let is_padding = |letter: char| letter.is_whitespace() || QUOTES.contains(&letter);
    let bare = text.trim_end_matches(|letter| is_padding(letter) || CLOSINGS.contains(&letter));
    // A name with another address in it is more likely a list, of which all but the last would be lost.
    let named = bare.split_once('<').filter(|(name, address)| !name.contains('@') || name.contains(address));
    let bare = named.map_or(bare, |(_, address)| address);
    let bare = bare.trim_start_matches(|letter| is_padding(letter) || OPENINGS.contains(&letter));
    bare.strip_prefix("mailto:").map_or(bare, |link| link.split('?').next().unwrap_or_default())
}

fn fault(address: &str) -> Option<&'static str> {
    let Some((local, domain)) = address.split_once('@') else { return Some("it has no @") };
    // The letters and digits of any script, with the marks that belong to them, and `_`.
    let is_letter = unicode_ident::is_xid_continue;
    let is_label = |label: &str| !label.is_empty() && label.chars().all(|letter| is_letter(letter) || letter == '-');
    Some(if domain.contains('@') {
        "it has more than one @"
    } else if local.is_empty() || address.contains('*') {
        "the list holds whole addresses, and takes no wildcard or bare domain"
    } else if address.contains(char::is_whitespace) {
        "it has a space in it"
    } else if address.contains(char::is_control)
        || !local.chars().all(|letter| is_letter(letter) || LOCAL_SIGNS.contains(letter))
    {
        "it has a character that no address can"
    } else if !domain.contains('.') || !domain.split('.').all(is_label) {
        "what follows the @ is not a domain such as example.com"
    } else if address.len() > MAX_TEXT_BYTES {
        "it is too long"
    } else {
        return None;
    })
}

/// Soft hyphens, spaces and joiners of no width, fillers, tags, marks of writing direction, and byte-order marks.
fn is_invisible(letter: char) -> bool {
    matches!(
        letter,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
    ) || matches!(letter, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}')
}
