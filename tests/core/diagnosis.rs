//! A cause is named only when undoing it makes the signature match.

use hooksieve::Cause::{
    BodyBase64, BodyReformatted, BomStripped, ClockSkew, LineEndings, SecretEncoding, Unknown, UrlDiffers,
    WrongProvider,
};
use hooksieve::Code::{MalformedBody, MissingHeader, SignatureMismatch};
use hooksieve::limits::MAX_DIAGNOSED_BYTES;
use hooksieve::{Cause, Code, Verifier};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::senders::{NOW, Sender, Sent, WHSEC};
use crate::{signed, verifier};

fn causes(sent: &Sent, verifier: &Verifier) -> Vec<Cause> {
    assert!(!sent.passes(verifier));
    sent.as_request(|request| verifier.diagnose(request)).iter().map(|found| found.cause).collect()
}

#[wasm_bindgen_test(unsupported = test)]
fn a_changed_body_is_traced_to_what_changed_it() {
    let sender = Sender::named("stripe");
    for (original, arrived, cause) in [
        ("{\n  \"a\": [\n    1,\n    {}\n  ]\n}", r#"{"a":[1,{}]}"#, BodyReformatted),
        (r#"{"a":[1,"x, y: z"]}"#, r#"{"a": [1, "x, y: z"]}"#, BodyReformatted),
        (r#"{"a": 1, "b": 2}"#, r#"{"a":1,"b":2}"#, BodyReformatted),
        (r#"{"a":"\u00e9\ud83d\ude00"}"#, r#"{"a":"é😀"}"#, BodyReformatted),
        (r#"{"a":"é"}"#, r#"{"a":"\u00e9"}"#, BodyReformatted),
        (r#"{"a":"\/"}"#, r#"{"a":"/"}"#, BodyReformatted),
        (r#"{"a":1}"#, "eyJhIjoxfQ==", BodyBase64),
        ("{}\n", "{}", LineEndings),
        ("a\r\nb", "a\nb", LineEndings),
        ("\u{feff}{}", "{}", BomStripped),
        (r#"{"a":1}"#, r#"{"a": 2}"#, Unknown),
    ] {
        let sent = sender.send(original.as_bytes(), &[], "1", NOW).unwrap().with_body(arrived);
        assert_eq!(causes(&sent, &sender.verifier), [cause], "{original}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn text_that_was_escaped_again_is_traced_too() {
    let sender = Sender::named("slack");
    let plain = "[\"<a href='/?x=1&y'>\\\"é+\u{2028}😀\"]";
    for (original, arrived, how) in [
        // .NET, Gson, Go and Rails, PHP with every JSON_HEX flag, Jackson, and JavaScript for a script.
        (r#"["\u003Ca href=\u0027/?x=1\u0026y\u0027\u003E\u0022\u00E9\u002B\u2028\uD83D\uDE00"]"#, plain, "HTML"),
        (r#"["\u003ca href\u003d\u0027/?x\u003d1\u0026y\u0027\u003e\"é+\u2028😀"]"#, plain, "HTML"),
        (r#"["\u003ca href='/?x=1\u0026y'\u003e\"é+\u2028😀"]"#, plain, "HTML"),
        (r#"["\u003Ca href=\u0027\/?x=1\u0026y\u0027\u003E\u0022\u00e9+\u2028\ud83d\ude00"]"#, plain, "HTML"),
        (r#"["é\uD83D\uDE00"]"#, r#"["é😀"]"#, "u escapes"),
        (r#"["<a href='/?x=1&y'>\"é+\u2028😀"]"#, plain, "u escapes"),
        ("text=a+b%2A~", "text=a%20b*%7E", "form was parsed"),
        ("text=%c3%a9", "text=%C3%A9", "form was parsed"),
        ("command=%2Fgo&text=a+%2A", r#"{"command":"/go","text":"a *"}"#, "as JSON"),
        (r#"["é€"]"#, "[\"Ã©â\u{82}¬\"]", "read as Latin-1"),
        (r#"["é€"]"#, r#"["Ã©â‚¬"]"#, "read as Latin-1"),
        (r#"["<&lt;'"]"#, "[&quot;&lt;&amp;lt;&#39;&quot;]", "as HTML"),
        (r#"["a+b c"]"#, "%5B%22a+b%20c%22%5D", "percent-encoded"),
        (r#"["a b"]"#, "%5B%22a+b%22%5D=", "as a form"),
        (r#"{"a":1}"#, r#""{\"a\":1}""#, "JSON string"),
    ] {
        let sent = sender.send(original.as_bytes(), &[], "1", NOW).unwrap().with_body(arrived);
        let found = sent.as_request(|request| sender.verifier.diagnose(request)).remove(0);
        assert!(found.cause == BodyReformatted && found.message.contains(how), "{original}: {found:?}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_refusal_names_a_cause_that_the_request_shows() {
    let says = |sent: Sent, settings: &Value, secret: &str, code: Code, start: &str| {
        let refusal = sent.verified(&verifier(settings, &[secret]), |_| ()).unwrap_err();
        assert!(refusal.code() == code && refusal.message().starts_with(start), "{start}: {refusal}");
        assert!(!refusal.message().contains("hush"), "{refusal}");
    };
    let [github, twilio, mailgun, brevo] =
        ["github", "twilio", "mailgun", "brevo"].map(|name| json!({ "provider": name }));
    let sent = signed(&github, "hush", "{}");
    for (sent, start) in [
        (sent.with_body(""), "The body is empty, as when"),
        (Sent { method: "GET".into(), ..sent.with_body("") }, "The body is empty and the method is GET"),
        (sent.with_body("[object Object]"), "The body is `[object Object]`"),
        (sent.with_body("[object Promise]"), "The body is `[object Object]` or the like"),
        (sent.with_body("undefined"), "The body is `[object Object]` or the like"),
        (sent.with_header("x-hub-signature-256", "sha256=00"), "The signature has the wrong length"),
        (sent.with_body("[]"), "No signature matches"),
    ] {
        says(sent, &github, "hush", SignatureMismatch, start);
    }
    says(signed(&mailgun, "hush", "{}").with_body(""), &mailgun, "hush", MalformedBody, "The body is empty");

    // Twilio signs a GET's query, and with either of two hashes.
    let get = Sent { method: "GET".into(), ..signed(&twilio, "another", "") };
    says(get.clone(), &twilio, "hush", SignatureMismatch, "No signature matches");
    let sha256 = get.with_header("x-twilio-signature", &"A".repeat(43));
    says(sha256, &twilio, "hush", SignatureMismatch, "No signature matches");

    for provider in ["github", "square", "hubspot"] {
        let sent = signed(&json!({ "provider": provider, "legacy": true }), "hush", "{}");
        says(sent, &json!({ "provider": provider }), "hush", MissingHeader, "The request has only the superseded");
    }

    let with = |credentials| Sent::bare("").with_header("authorization", credentials);
    says(with("Basic hush"), &brevo, "hush", SignatureMismatch, "The credentials are not of the Bearer");
    says(with("hush"), &brevo, "hush", SignatureMismatch, "The credentials are not of the Bearer");
    says(with("Bearer hush"), &brevo, "me:hush", SignatureMismatch, "The authorization header does not hold");
}

#[wasm_bindgen_test(unsupported = test)]
fn a_wrong_set_up_is_named() {
    let [stripe, github, square] = ["stripe", "github", "square"].map(|name| json!({ "provider": name }));
    assert_eq!(causes(&signed(&github, WHSEC, "{}"), &verifier(&stripe, &[WHSEC])), [WrongProvider]);
    assert_eq!(causes(&signed(&stripe, &WHSEC[6..], "{}"), &verifier(&stripe, &[WHSEC])), [SecretEncoding]);
    assert_eq!(causes(&signed(&stripe, "another", "{}"), &verifier(&stripe, &[WHSEC])), [Unknown]);
    for url in ["http://shop.example/webhooks", "https://shop.example/webhooks/", "https://shop.example:8080/webhooks"]
    {
        let sent = Sent { url: url.into(), ..signed(&square, WHSEC, "{}") };
        assert_eq!(causes(&sent, &verifier(&square, &[WHSEC])), [UrlDiffers], "{url}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn the_clock_is_blamed_only_for_a_genuine_request() {
    let sender = Sender::named("stripe");
    let late = Sent { now_ms: NOW + 3_600_000, ..sender.send(b"{}", &[], "1", NOW).unwrap() };
    assert_eq!(causes(&late, &sender.verifier), [ClockSkew]);
    assert_eq!(causes(&late.with_body("{}\n"), &sender.verifier), [LineEndings, ClockSkew]);
    assert_eq!(causes(&late.with_body("[]"), &sender.verifier), [Unknown]);
}

#[wasm_bindgen_test(unsupported = test)]
fn bodies_are_rewritten_only_up_to_a_size() {
    let sender = Sender::named("github");
    for (size, cause) in [(MAX_DIAGNOSED_BYTES, BomStripped), (MAX_DIAGNOSED_BYTES + 1, Unknown)] {
        let body = "x".repeat(size);
        let sent = sender.send(format!("\u{feff}{body}").as_bytes(), &[], "1", NOW).unwrap().with_body(body);
        assert_eq!(causes(&sent, &sender.verifier), [cause]);
    }
}
