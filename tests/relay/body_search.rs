//! What `contains` finds.

use hooksieve::relay::body_search::{BodyScan, Needle};
use wasm_bindgen_test::wasm_bindgen_test;

fn finds(text: &str, body: &[u8], slice_bytes: usize) -> bool {
    let (needle, mut scan) = (Needle::anywhere(text), BodyScan::default());
    loop {
        let slice = &body[scan.offset()..body.len().min(scan.offset() + slice_bytes)];
        if let Some(is_found) = scan.search(&needle, slice, body.len()).is_found {
            return is_found;
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_text_is_found_however_it_is_written_and_wherever_a_slice_ends() {
    let cases = [
        ("cus_123", r#"{"customer":"cus_123"}"#, true),
        ("cus_123", r#"{"customer":"cusX123"}"#, false),
        ("100%", "1000", false),
        ("Ada@Example.com", r#"{"to":"ada@EXAMPLE.com"}"#, true),
        ("ada+x@example.com", r#"{"to":"ada\u002Bx\u0040example.com"}"#, true),
        ("ada+x@example.com", "to=ada%2Bx%40example.com&n=1", true),
        ("ada+x@example.com", "to=ada+x%40example.com", false),
        ("Ada Lovelace", "name=Ada+Lovelace", true),
        ("zoë", r#"{"name":"ZOË"}"#, true),
        ("zoë", r#"{"name":"Zo\u00eb"}"#, true),
        ("zoë", r#"{"Message":"{\"name\":\"Zo\\u00eb\"}"}"#, true),
        ("zoë", "payload=%7B%22name%22%3A%22Zo%5Cu00eb%22%7D", true),
        ("zoë", r#"{"name":"Zoe"}"#, false),
        ("ΟΔΟΣ", "ΟΔΟΣΤΡΩΜΑ", true),
        ("a😀", r#""a\ud83d\ude00""#, true),
        ("a😀", r#""a\ud83d" \u12 \"#, false),
        ("a/b \"c\"", r#""a\/b \"c\"""#, true),
        ("x", "", false),
    ];
    for (text, body, is_there) in cases {
        for slice_bytes in 1..=body.len() + 1 {
            assert_eq!(finds(text, body.as_bytes(), slice_bytes), is_there, "{text} in {body}, by {slice_bytes}");
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_whole_text_is_not_found_within_a_longer_word() {
    let found =
        ["\"cus_1\"", "cus_12", "xcus_1", "cus_12 cus_1"].map(|body| Needle::whole("cus_1").is_in(body.as_bytes()));
    assert_eq!(found, [true, false, false, true]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_search_of_broken_gzip_ends() {
    let mut rng = fastrand::Rng::with_seed(1);
    for length in 0..200 {
        let header = [0x1f, 0x8b, 8, rng.u8(..32), 0, 0, 0, 0, 0, 3];
        let body = Vec::from_iter(header.into_iter().chain(std::iter::repeat_with(|| rng.u8(..))).take(length));
        assert!(!finds("no such text", &body, 16));
    }
}
