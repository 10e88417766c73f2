//! Which characters of a JSON string each serialiser escapes.

/// A set of the kinds of character below, and the case of their hex digits.
pub(super) type Escaping = u16;

const ANGLES: Escaping = 1;
const AMPERSAND: Escaping = 1 << 1;
const APOSTROPHE: Escaping = 1 << 2;
/// As `\u0022` rather than `\"`.
const QUOTE: Escaping = 1 << 3;
const SLASH: Escaping = 1 << 4;
const EQUALS: Escaping = 1 << 5;
const PLUS_AND_BACKTICK: Escaping = 1 << 6;
const LINE_SEPARATORS: Escaping = 1 << 7;
const ASTRAL: Escaping = 1 << 8;
const OTHER_NON_ASCII: Escaping = 1 << 9;
const DELETE: Escaping = 1 << 10;
/// As `\u0008` and `\u000c` rather than `\b` and `\f`.
const BACKSPACE_AND_FORM_FEED: Escaping = 1 << 11;
/// Those with no short escape, which every serialiser writes with `\u`.
const CONTROLS: Escaping = 1 << 12;
/// Apart from the rest, since PHP writes only these in upper case.
const UPPER_ANGLES: Escaping = 1 << 13;
const UPPER_REST: Escaping = 1 << 14;

const UPPER: Escaping = UPPER_ANGLES | UPPER_REST;
const NON_ASCII: Escaping = LINE_SEPARATORS | ASTRAL | OTHER_NON_ASCII;
const GO_AND_RAILS: Escaping = ANGLES | AMPERSAND | LINE_SEPARATORS;
const DOT_NET: Escaping = ANGLES | AMPERSAND | APOSTROPHE | QUOTE | PLUS_AND_BACKTICK | NON_ASCII | DELETE;
/// The kinds whose escapes can hold a letter.
const LETTERED: Escaping =
    EQUALS | PLUS_AND_BACKTICK | ASTRAL | OTHER_NON_ASCII | DELETE | BACKSPACE_AND_FORM_FEED | CONTROLS;

/// The commonest first.
const SERIALISERS: [Escaping; 12] = [
    0,
    NON_ASCII,
    GO_AND_RAILS,
    // PHP.
    NON_ASCII | SLASH,
    SLASH,
    // Gson.
    GO_AND_RAILS | APOSTROPHE | EQUALS,
    DOT_NET,
    // JavaScript that is safe in a script.
    LINE_SEPARATORS,
    // Jackson.
    ASTRAL,
    // Python, Go before 1.22, and .NET's relaxed encoder.
    NON_ASCII | DELETE,
    GO_AND_RAILS | BACKSPACE_AND_FORM_FEED,
    ASTRAL | LINE_SEPARATORS | DELETE,
];

/// Every serialiser's escaping that makes a difference to text with these kinds of character.
pub(super) fn escapings(present: Escaping) -> Vec<Escaping> {
    let mut found = Vec::new();
    let mut add = |escaping: Escaping| {
        let kinds = (escaping | CONTROLS) & present;
        let angles = if kinds & ANGLES == 0 { 0 } else { UPPER_ANGLES };
        let rest = if kinds & LETTERED == 0 { 0 } else { UPPER_REST };
        let escaping = kinds | (escaping & (angles | rest));
        if !found.contains(&escaping) {
            found.push(escaping);
        }
    };
    for escaping in SERIALISERS {
        add(escaping);
        add(escaping | UPPER);
    }
    // PHP has a flag for each of the five lowest kinds, and two for Unicode.
    for flags in (0..EQUALS).rev() {
        for unicode in [NON_ASCII, LINE_SEPARATORS, 0] {
            add(flags | unicode | UPPER_ANGLES);
        }
    }
    found
}

pub(super) fn kind_of(character: char) -> Escaping {
    match character {
        '<' | '>' => ANGLES,
        '&' => AMPERSAND,
        '\'' => APOSTROPHE,
        '"' => QUOTE,
        '/' => SLASH,
        '=' => EQUALS,
        '+' | '`' => PLUS_AND_BACKTICK,
        '\u{2028}' | '\u{2029}' => LINE_SEPARATORS,
        '\u{10000}'.. => ASTRAL,
        '\u{80}'.. => OTHER_NON_ASCII,
        '\u{7f}' => DELETE,
        '\u{8}' | '\u{c}' => BACKSPACE_AND_FORM_FEED,
        '\n' | '\r' | '\t' | ' '.. => 0,
        _ => CONTROLS,
    }
}

/// Appends `text` as a JSON string.
pub(super) fn write(text: &str, escaping: Escaping, written: &mut String) {
    written.push('"');
    for character in text.chars() {
        let kind = kind_of(character) & escaping;
        if kind != 0 && kind != SLASH {
            let is_upper = escaping & if kind == ANGLES { UPPER_ANGLES } else { UPPER_REST } != 0;
            for unit in character.encode_utf16(&mut [0; 2]) {
                written.push_str(&if is_upper { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") });
            }
            continue;
        }
        let short = match character {
            '\u{8}' => 'b',
            '\u{c}' => 'f',
            '\n' => 'n',
            '\r' => 'r',
            '\t' => 't',
            other => other,
        };
        if short != character || kind == SLASH || matches!(character, '"' | '\\') {
            written.push('\\');
        }
        written.push(short);
    }
    written.push('"');
}

/// To follow a description of the layout.
pub(super) fn describe(escaping: Escaping) -> &'static str {
    match escaping & !(CONTROLS | UPPER) {
        0 => ", with only the escapes that JSON needs",
        SLASH => ", with escaped slashes",
        kinds if kinds & (ANGLES | AMPERSAND | APOSTROPHE) != 0 => ", with HTML's special characters escaped",
        _ => ", with \\u escapes",
    }
}
