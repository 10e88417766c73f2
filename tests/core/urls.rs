//! A signed URL verifies however a host has respelt it, and never once it means something else.

use std::cell::Cell;

use fastrand::Rng;
use hooksieve::limits::{MAX_COSTLY_URL_SPELLINGS, MAX_RESPELT_BODY_BYTES, MAX_URL_SPELLINGS};
use hooksieve::{Body, Cause, Digest, Hash, Options, Request, Signer, Unsigned, Verifier};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::senders::{NOW, Sent, URL};
use crate::verifier;

/// A body that every scheme can sign.
const FORM: &str = "mandrill_events=%5B%7B%7D%5D";

struct Scheme {
    name: &'static str,
    signer: Signer,
    verifier: Verifier,
}

impl Scheme {
    fn named(name: &'static str) -> Self {
        let settings: Value = match name {
            "custom" => json!({ "provider": { "header": "x-sig", "content": "{url} {body}" } }),
            preset => json!({ "provider": preset }),
        };
        let signer = Signer::new(&Options::from_json(settings.clone()).unwrap(), &["secret"]).unwrap();
        Self { name, signer, verifier: verifier(&settings, &["secret"]) }
    }

    fn all() -> [Self; 5] {
        ["twilio", "hubspot", "square", "mandrill", "custom"].map(Self::named)
    }

    fn send(&self, signed: &str, seen: &str, body: &str) -> Sent {
        let sent = Sent::by(&self.signer, &Unsigned { url: Some(signed), ..Unsigned::new(&body, "1", NOW) }).unwrap();
        Sent { url: seen.into(), ..sent }
    }

    fn accepts(&self, signed: &str, seen: &str) -> bool {
        self.send(signed, seen, FORM).passes(&self.verifier)
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_url_that_a_host_respelt_verifies() {
    let after_the_host = [
        ("/h?a=b%20c", "/h?a=b+c"),
        ("/h?a=b+c", "/h?a=b%20c"),
        ("/h?a=O'Neill+%2B1&b=x:y%3Az", "/h?a=O%27Neill+%2B1&b=x:y%3Az"),
        ("/h?a=O'Neill+Jr", "/h?a=O%27Neill%20Jr"),
        ("/h?to=sip:a@b,c&next=/x?y=1", "/h?to=sip%3Aa%40b%2Cc&next=%2Fx%3Fy%3D1"),
        ("/h?to=sip%3Aa%40b%2Cc", "/h?to=sip:a@b,c"),
        ("/h?a=(b)!~*%20", "/h?a=%28b%29%21%7E*+"),
        ("/h?a=%28b%29%21~%2A+", "/h?a=(b)!~*%20"),
        ("/h?a[]=b|c", "/h?a%5B%5D=b%7Cc"),
        ("/h?a=b;c", "/h?a=b%3Bc"),
        ("/h?a=%c3%a9", "/h?a=%C3%A9"),
        ("/h?a=%C3%A9", "/h?a=%c3%a9"),
        ("/é?a=é", "/%C3%A9?a=%C3%A9"),
        ("/%C3%A9?a=%C3%A9", "/é?a=é"),
        ("/h?a&b=c%20d", "/h?a=&b=c+d"),
        ("/h?a=", "/h?a"),
        ("/h?", "/h"),
        ("/h", "/h?"),
        ("", "/"),
        ("?a=b%20c", "/?a=b+c"),
        (":443/h?a=it's", "/h?a=it%27s"),
        ("/h", ":443/h"),
        ("/a+b/c@d", "/a%2Bb/c%40d"),
        ("/%7Ea/b%20c", "/~a/b c"),
    ];
    for scheme in Scheme::all() {
        for (signed, seen) in after_the_host {
            let [signed, seen] = [signed, seen].map(|rest| format!("https://shop.example{rest}"));
            assert!(scheme.accepts(&signed, &seen), "{}: {seen} for {signed}", scheme.name);
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_url_whose_meaning_changed_is_refused_and_diagnosed() {
    let changes = [
        ("/h?hush=%2B1", "/h?hush=+1", "reads as a space"),
        ("/h?hush=%2B1&b=c+d&e=%2B2", "/h?hush=+1&b=c+d&e=+2", "reads as a space"),
        ("/h?hush=a%2Bb%40c", "/h?hush=a+b@c", "reads as a space"),
        ("/h?hush=a+b", "/h?hush=a%2Bb", "reads as a plus"),
        ("/h?hush=a%20b", "/h?hush=a%2520b", "escaped twice"),
        ("/h?hush=%2541", "/h?hush=%41", "decoded once too often"),
        ("/h?hush=a%26b&c=1", "/h?hush=a&b&c=1", "was decoded"),
        ("/h?hush=1&b=2", "/h?hush=1&amp;b=2", "as HTML"),
        ("/h?c=1&hush=2&a=3&b=4&d=5", "/h?a=3&b=4&c=1&d=5&hush=2", "another order"),
        ("/h?hush=a%20b", "/h?id=7&hush=a+b", "parameter was added"),
        ("/h?hush=1", "/h?hush=1&a=1&b=2", "parameter was added"),
        ("/h", "/h?hush=1", "query was added"),
        ("/h?hush=a%20b", "/h/?hush=a+b", "signed https://shop.example/h?..."),
    ];
    for scheme in Scheme::all() {
        for (signed, seen, how) in changes {
            let [signed, seen] = [signed, seen].map(|rest| format!("https://shop.example{rest}"));
            let sent = scheme.send(&signed, &seen, FORM);
            assert!(!sent.passes(&scheme.verifier), "{}: {seen}", scheme.name);
            let found = sent.as_request(|request| scheme.verifier.diagnose(request)).remove(0);
            let is_named = found.cause == Cause::UrlDiffers && found.message.contains(how);
            assert!(is_named && !found.message.contains("hush"), "{}: {seen}: {found:?}", scheme.name);
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn delimiters_are_never_traded_for_their_escapes() {
    let square = Scheme::named("square");
    for (one, other) in [("/a/b", "/a%2Fb"), ("/a\\b", "/a%5Cb"), ("/../a", "/%2E%2E/a"), ("/a;b", "/a%3Bb")] {
        let [one, other] = [one, other].map(|rest| format!("{URL}{rest}"));
        assert!(!square.accepts(&one, &other) && !square.accepts(&other, &one), "{one}");
    }
    assert!(!square.accepts(&format!("{URL}?a=1%3Bb"), &format!("{URL}?a=1;b")));
    assert!(!square.accepts("https://shop.example:80/h", "https://shop.example/h"));
    assert!(!square.accepts("https://shop.example/h", "https://shop.example:8443/h"));
    for scheme in Scheme::all() {
        for (signed, seen) in [("?a=1%23b", "?a=1#b"), ("?a=1", "??a=1"), ("?a=%EF%BF%BD", "?a=%FF")] {
            assert!(!scheme.accepts(&format!("{URL}{signed}"), &format!("{URL}{seen}")), "{}: {seen}", scheme.name);
        }
    }
}

/// The path's segments and the parameters as bytes, split here without any of the code under test.
fn meaning(url: &str) -> (Vec<Vec<u8>>, Vec<[Vec<u8>; 2]>) {
    let decode = |text: &str| percent_decode_str(text).collect::<Vec<u8>>();
    let url = url.split('#').next().unwrap();
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let parameters = query.split('&').filter(|parameter| !parameter.is_empty()).map(|parameter| {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        [name, value].map(|text| decode(&text.replace('+', " ")))
    });
    (path.split('/').map(decode).collect(), parameters.collect())
}

#[wasm_bindgen_test(unsupported = test)]
fn no_url_verifies_in_place_of_one_that_means_something_else() {
    const LOOKALIKES: [&[&str]; 12] = [
        &["+", "%2B", "%2b", "%20", " "],
        &["&", "%26", "&&", ""],
        &["=", "%3D", "==", ""],
        &["/", "%2F", "%2f"],
        &["?", "%3F", ""],
        &["#", "%23"],
        &["%", "%25", "%2525"],
        &["2", "%32", "26", "%326"],
        &["a", "%61", "A"],
        &["'", "%27"],
        &["@", "%40"],
        &["é", "%C3%A9", "%c3%a9", "%C3", "%EF%BF%BD"],
    ];
    let mut rng = Rng::with_seed(10);
    for scheme in Scheme::all() {
        let mut respelt = 0;
        for _ in 0..1500 {
            let start = rng.choice(["/", "?", "?a="]).unwrap();
            let (mut signed, mut seen) = (format!("{URL}{start}"), format!("{URL}{start}"));
            for _ in 0..rng.usize(1..5) {
                let group = rng.choice(LOOKALIKES).unwrap();
                let piece = rng.choice(group).unwrap();
                // HubSpot decodes these before it signs, so its signature cannot tell them apart.
                let is_blind = scheme.name == "hubspot" && matches!(group[0], "/" | "?");
                signed += piece;
                seen += if is_blind || rng.bool() { piece } else { rng.choice(group).unwrap() };
            }
            if signed != seen && scheme.accepts(&signed, &seen) {
                assert_eq!(meaning(&signed), meaning(&seen), "{}: {seen} for {signed}", scheme.name);
                respelt += 1;
            }
        }
        assert!(respelt > 100, "{}: {respelt}", scheme.name);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn respelling_a_signed_query_does_not_make_a_new_event() {
    for scheme in ["twilio", "hubspot", "custom"].map(Scheme::named) {
        let key = |seen: &str| {
            let sent = scheme.send(&format!("{URL}?a=b+c"), &format!("{URL}?{seen}"), "");
            sent.with_header("i-twilio-idempotency-token", "").key(&scheme.verifier)
        };
        assert_eq!(["a=b%20c", "%61=b+c", "a=b+c&"].map(key), ["a=b+c"; 3].map(key), "{}", scheme.name);
    }
}

/// A body that counts how often it is hashed.
struct Counted(Vec<u8>, Cell<usize>);

impl Body for Counted {
    fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn host_digest(&self, _: Hash, _: [&[u8]; 2], _: &[u8]) -> Option<Digest> {
        self.1.set(self.1.get() + 1);
        None
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn other_spellings_are_few_and_tried_only_after_a_mismatch() {
    let square = Scheme::named("square");
    let url = format!("{URL}/é~'?a=&b=~!*'():/[]é+");
    let genuine = square.send(&url, &url, "{}");
    let hashes = |sent: &Sent, body: &str| {
        let body = Counted(body.into(), Cell::new(0));
        sent.as_request(|request| drop(square.verifier.verify(&Request { body: &body, ..*request })));
        body.1.get()
    };
    assert_eq!(hashes(&genuine, "{}"), 1);
    assert_eq!(hashes(&genuine, "[]"), 1 + MAX_URL_SPELLINGS);
    assert_eq!(hashes(&genuine, &"x".repeat(MAX_RESPELT_BODY_BYTES + 1)), 1 + MAX_COSTLY_URL_SPELLINGS);
    assert_eq!(hashes(&Sent { url: URL.into(), ..genuine }, "{}"), 4);
}
