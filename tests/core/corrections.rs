//! Requests whose key once merged different events or split one, beside their neighbours whose key must not change.

use hooksieve::Verified;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::senders::{NOW, Sender, Sent};

fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// The key, and whether it is made of signed data alone.
fn key(provider: &str, body: &Value, headers: &[(&str, &str)], id: &str) -> (String, bool) {
    let sender = Sender::named(provider);
    let sent = sender.send(body.to_string().as_bytes(), headers, id, NOW).unwrap();
    sent.verified(&sender.verifier, |verified| (verified.dedup_key(), verified.signed().id)).unwrap()
}

#[wasm_bindgen_test(unsupported = test)]
fn only_a_whatsapp_placeholder_gives_up_its_message_id() {
    let key = |kind: &str, errors: Value| {
        let value = json!({ "messages": [{ "id": "m1", "type": kind, "errors": errors }] });
        key("meta", &json!({ "entry": [{ "id": "9", "changes": [{ "value": value }] }] }), &[], "1").0
    };
    assert_eq!(key("unsupported", json!([{ "code": 131_060 }])), "meta:id:message:9:m1:placeholder");
    assert_eq!(key("unsupported", json!([{ "code": 131_051 }])), "meta:id:message:9:m1");
    assert_eq!(key("text", Value::Null), "meta:id:message:9:m1");
}

#[wasm_bindgen_test(unsupported = test)]
fn a_sentry_issue_can_be_resolved_twice() {
    let change = |action: &str| json!({ "action": action, "data": { "issue": { "id": "7" } } });
    let attempt = |id| [("request-id", id), ("sentry-hook-timestamp", "1800000000")];
    let resolved = change("resolved");
    let hash = sha256(&resolved.to_string());
    assert_eq!(key("sentry", &resolved, &attempt("r1"), "1"), (format!("sentry:sent:{hash}:r1:1800000000"), false));
    assert_ne!(key("sentry", &resolved, &attempt("r1"), "1"), key("sentry", &resolved, &attempt("r2"), "1"));
    assert_eq!(key("sentry", &resolved, &[], "1").0, format!("sentry:sha256:{hash}"));

    for once in [change("created"), json!({ "action": "updated", "data": { "comment_id": 1, "issue_id": 7 } })] {
        let expected = format!("sentry:sha256:{}", sha256(&once.to_string()));
        assert_eq!(key("sentry", &once, &attempt("r1"), "1"), (expected, true));
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn each_supabase_attempt_without_an_id_counts() {
    let attempt = json!({ "user_id": "u1", "valid": false });
    let expected = format!("supabase:sent:{}:msg_1", sha256(&attempt.to_string()));
    assert_eq!(key("supabase", &attempt, &[], "msg_1"), (expected, true));

    let with_id = json!({ "metadata": { "uuid": "a" }, "user_id": "u1", "valid": false });
    for kept in [with_id, json!({ "user": { "id": "u1" }, "sms": { "otp": "123456" } })] {
        assert_eq!(key("supabase", &kept, &[], "msg_1").0, format!("supabase:sha256:{}", sha256(&kept.to_string())));
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn adyens_second_issuer_comment_has_a_key_of_its_own() {
    let key = |code: &str, more: Value| {
        let item = json!({ "pspReference": "p", "eventCode": code, "success": "true", "additionalData": more });
        key("adyen", &json!({ "notificationItems": [{ "NotificationRequestItem": item }] }), &[], "1")
    };
    let comment = |stage: &str| json!({ "issuerComments.type": stage });
    assert_eq!(key("ISSUER_COMMENTS", comment("chargeback")), ("adyen:id:p::::::ISSUER_COMMENTS:true".into(), true));
    let second = ("adyen:id:p::::::ISSUER_COMMENTS:true:prearbitration".into(), false);
    assert_eq!(key("ISSUER_COMMENTS", comment("prearbitration")), second);
    assert!(key("ISSUER_RESPONSE_TIMEFRAME_EXPIRED", json!({ "disputeStatus": "Won" })).0.ends_with(":true:Won"));
    assert_eq!(key("CAPTURE", comment("prearbitration")).0, "adyen:id:p::::::CAPTURE:true");
}

#[wasm_bindgen_test(unsupported = test)]
fn behind_an_older_gateway_the_key_is_made_of_signed_bytes() {
    let order = json!({ "id": 1042 });
    assert_eq!(key("timestamped-hmac", &order, &[("webhook-id", "w1")], "1").0, "timestamped-hmac:id:1042");
    for id in ["evt_1", "evt_2"] {
        let expected = format!("timestamped-hmac:sha256:{}", sha256(&order.to_string()));
        assert_eq!(
            key("timestamped-hmac", &order, &[("hooksieve-source", "shop"), ("webhook-id", id)], "1").0,
            expected
        );
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_multipart_mail_is_known_by_its_parts_and_not_its_boundary() {
    let mailgun = Sender::named("mailgun");
    let mail = |token: &str, boundary: &str, file: &str| {
        let signed: Value = serde_json::from_slice(&mailgun.send(b"{}", &[], token, NOW).unwrap().body).unwrap();
        let part = |name: &str, value: &str| {
            format!("--{boundary}\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n")
        };
        let fields = signed["signature"].as_object().unwrap().iter();
        let fields: String = fields.map(|(name, value)| part(name, value.as_str().unwrap())).collect();
        Sent::bare(&format!("{fields}{}--{boundary}--\r\n", part(r#""a"; filename="a.txt""#, file)))
            .with_header("content-type", &format!("multipart/form-data; boundary={boundary}"))
    };
    let read = |sent: &Sent| {
        let facts = |it: &Verified| [it.dedup_key(), it.content_hash(), it.former_dedup_key()];
        sent.verified(&mailgun.verifier, facts).unwrap()
    };
    let first = mail("t1", "one", "hello");
    let [key, content, former] = read(&first);
    assert_eq!(key, "mailgun:parts-sha256:bd11afb974d61fcacd84f5d43349c05b3367227416f1b6cd36213393cb8e9efd");
    assert_eq!(former, format!("mailgun:sha256:{}", sha256(str::from_utf8(&first.body).unwrap())));
    assert_eq!(read(&mail("t1", "another", "hello"))[..2], [key.clone(), content.clone()]);
    assert_eq!(read(&mail("t2", "another", "hello"))[0], key);

    let after_the_end = first.with_body([&first.body[..], b"more"].concat());
    for other in [mail("t1", "one", "goodbye"), first.edited("a.txt", "a.exe"), after_the_end] {
        let [other_key, other_content, _] = read(&other);
        assert!(other_key != key && other_content != content);
    }
    let two_boundaries = first.with_header("content-type", "multipart/form-data; boundary=one; boundary=two");
    assert!(two_boundaries.refusal(&mailgun.verifier).is_some());
}
