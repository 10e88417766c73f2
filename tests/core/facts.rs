//! The type, time and subject of events whose facts are not where their provider's mostly are.

use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::senders::{NOW, Sender, Sent};

/// When the event happened, which is a minute before it is sent.
const THEN: &str = "2027-01-15T07:59:00Z";
const THEN_SECONDS: i64 = NOW / 1000 - 60;
const OWN: Option<i64> = Some(NOW - 60_000);
/// The time of something else.
const EARLIER: &str = "2027-01-01T00:00:00Z";

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

#[derive(Debug, PartialEq)]
struct Facts {
    id: Option<String>,
    kind: Option<String>,
    time: Option<i64>,
    subject: Option<String>,
}

#[wasm_bindgen_test(unsupported = test)]
fn github_as_json_and_as_a_form() {
    let thing =
        json!({ "html_url": "page", "url": "api", "node_id": "node", "created_at": EARLIER, "updated_at": THEN });
    let run = json!({ "html_url": "run", "updated_at": EARLIER });
    let job = |start, end: Option<&str>| json!({ "html_url": "job", "started_at": start, "completed_at": end });
    let repository = |updated| json!({ "full_name": "acme/app", "updated_at": updated, "pushed_at": THEN_SECONDS });
    let cases = [
        ("issues.closed", json!({ "issue": thing, "milestone": run }), OWN, "page"),
        ("issue_comment.edited", json!({ "issue": run, "comment": thing }), OWN, "run"),
        ("issue_comment.deleted", json!({ "issue": thing, "comment": run }), None, "page"),
        ("discussion.answered", json!({ "discussion": thing }), OWN, "page"),
        ("milestone.closed", json!({ "milestone": thing }), OWN, "page"),
        ("dependabot_alert.fixed", json!({ "alert": thing }), OWN, "page"),
        ("code_scanning_alert.created", json!({ "alert": { "html_url": "page", "created_at": THEN } }), OWN, "page"),
        ("code_scanning_alert.fixed", json!({ "alert": { "html_url": "page", "created_at": EARLIER } }), None, "page"),
        ("projects_v2_item.edited", json!({ "projects_v2_item": thing }), OWN, "node"),
        ("workflow_job.queued", json!({ "workflow_job": { "html_url": "job", "created_at": THEN } }), OWN, "job"),
        ("workflow_job.in_progress", json!({ "workflow_job": job(THEN, None), "deployment": thing }), OWN, "job"),
        ("workflow_job.completed", json!({ "workflow_job": job(EARLIER, Some(THEN)) }), OWN, "job"),
        ("check_run.completed", json!({ "check_run": job(EARLIER, Some(THEN)) }), OWN, "job"),
        ("check_run.requested_action", json!({ "check_run": job(EARLIER, None) }), None, "job"),
        ("check_suite.completed", json!({ "check_suite": thing }), OWN, "api"),
        ("check_suite.rerequested", json!({ "check_suite": thing }), None, "api"),
        ("deployment.created", json!({ "deployment": thing, "workflow_run": run }), OWN, "api"),
        (
            "deployment_status.created",
            json!({ "deployment_status": thing, "deployment": { "url": "api", "updated_at": EARLIER } }),
            OWN,
            "api",
        ),
        ("release.published", json!({ "release": { "url": "api", "published_at": THEN } }), OWN, "api"),
        ("release.edited", json!({ "release": { "url": "api", "published_at": EARLIER } }), None, "api"),
        ("status", json!({ "commit": run, "updated_at": THEN }), OWN, "run"),
        ("team.added_to_repository", json!({ "team": { "id": 7 } }), None, "7"),
        ("push", json!({ "head_commit": { "timestamp": EARLIER } }), OWN, "acme/app"),
        ("create", json!({ "ref": "next" }), None, "acme/app"),
        ("star.created", json!({ "starred_at": THEN }), OWN, "acme/app"),
        ("repository.archived", json!({ "repository": repository(THEN) }), OWN, "acme/app"),
        ("installation.suspend", json!({ "installation": thing, "repository": null }), OWN, "page"),
        ("org_block.blocked", json!({ "organization": { "login": "acme" }, "repository": null }), None, "acme"),
    ];
    for (kind, mut body, time, subject) in cases {
        let (name, action) = kind.split_once('.').map_or((kind, None), |(name, action)| (name, Some(action)));
        body["action"] = json!(action);
        body.as_object_mut().unwrap().entry("repository").or_insert(repository(EARLIER));
        let headers = [("x-github-event", name), ("x-github-delivery", "d1"), FORM];
        let expected = Facts { id: Some("d1".into()), kind: Some(kind.into()), time, subject: Some(subject.into()) };
        assert_eq!(read("github", &headers[..2], &body.to_string()), expected);
        assert_eq!(read("github", &headers, &as_payload(&body)), expected);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn slack() {
    let at = format!("{THEN_SECONDS}.000200");
    for (kind, mut body, time, subject) in [
        ("block_actions", json!({ "channel": { "id": "C1" }, "actions": [{ "action_ts": at }] }), OWN, "C1"),
        ("message_action", json!({ "channel": { "id": "C1" }, "action_ts": at, "message_ts": "1.1" }), OWN, "C1"),
        ("view_submission", json!({ "view": { "id": "V1" } }), None, "V1"),
    ] {
        body["type"] = json!(kind);
        let expected = Facts { id: None, kind: Some(kind.into()), time, subject: Some(subject.into()) };
        assert_eq!(read("slack", &[FORM], &as_payload(&body)), expected);
    }
    for (event, subject) in [
        (json!({ "type": "file_shared", "file_id": "F1", "channel_id": "C1" }), "F1"),
        (json!({ "type": "user_change", "user": { "id": "U1" } }), "U1"),
        (json!({ "type": "dnd_updated", "user": "U1" }), "U1"),
        (json!({ "type": "subteam_updated", "subteam": { "id": "S1" } }), "S1"),
    ] {
        check("slack", &[], &json!({ "event": event, "event_time": THEN_SECONDS }), OWN, subject);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn shopify() {
    let order = json!({ "id": "gid://shopify/FulfillmentOrder/1" });
    for (topic, body, subject) in [
        ("fulfillments/update", json!({ "id": 5, "order_id": 1042 }), "5"),
        ("fulfillment_events/create", json!({ "id": 9, "fulfillment_id": 5, "order_id": 1042 }), "5"),
        ("refunds/create", json!({ "id": 9, "order_id": 1042 }), "1042"),
        ("orders/edited", json!({ "order_edit": { "id": 9, "order_id": 1042 } }), "1042"),
        ("fulfillment_orders/cancelled", json!({ "fulfillment_order": order }), "gid://shopify/FulfillmentOrder/1"),
        (
            "fulfillment_orders/moved",
            json!({ "original_fulfillment_order": order }),
            "gid://shopify/FulfillmentOrder/1",
        ),
        ("app_subscriptions/update", json!({ "app_subscription": { "admin_graphql_api_id": "gid://7" } }), "gid://7"),
        ("subscription_billing_attempts/success", json!({ "id": 9, "subscription_contract_id": 7 }), "7"),
        ("product_listings/remove", json!({ "product_listing": { "product_id": 7 } }), "7"),
        ("customers/redact", json!({ "shop_id": 1, "customer": { "id": 7 } }), "7"),
    ] {
        check("shopify", &[("x-shopify-topic", topic), ("x-shopify-triggered-at", THEN)], &body, OWN, subject);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn razorpay_events_are_about_what_was_paid() {
    for entities in [
        &["payment"][..],
        &["order", "payment"],
        &["invoice"],
        &["invoice", "order", "payment"],
        &["payment_link", "order", "payment"],
        &["qr_code", "payment"],
        &["virtual_account", "bank_transfer", "payment"],
        &["refund", "payment"],
        &["dispute", "payment"],
        &["subscription", "payment"],
    ] {
        let payload = Value::from_iter(entities.iter().map(|name| (*name, json!({ "entity": { "id": name } }))));
        check("razorpay", &[], &json!({ "payload": payload, "created_at": THEN_SECONDS }), OWN, entities[0]);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn adyen_beyond_its_standard_webhooks() {
    let content = json!({ "accountHolderCode": "holder", "accountCode": "account" });
    for (kind, subject) in
        [("ACCOUNT_HOLDER_CREATED", "holder"), ("ACCOUNT_CREATED", "account"), ("TRANSFER_FUNDS", "1")]
    {
        let body = json!({ "eventType": kind, "eventDate": THEN, "pspReference": "1", "content": content });
        assert_eq!(check("adyen", &[], &body, OWN, subject).kind.as_deref(), Some(kind));
    }
    for (kind, time) in [("balancePlatform.transfer.created", OWN), ("balancePlatform.transfer.updated", None)] {
        let data = json!({ "id": "T1", "creationDate": THEN, "balanceAccount": { "id": "BA1" } });
        check("adyen", &[], &json!({ "type": kind, "data": data }), time, "T1");
    }
    check("adyen", &[], &json!({ "timestamp": THEN, "data": { "accountHolder": { "id": "AH1" } } }), OWN, "AH1");
    check("adyen", &[], &json!({ "createdAt": THEN, "data": { "pspReference": "P1" } }), OWN, "P1");

    let data = json!({ "storedPaymentMethodId": "M1" });
    let token = json!({ "type": "recurring.token.disabled", "eventId": "E1", "createdAt": THEN, "data": data });
    assert_eq!(check("adyen", &[], &token, OWN, "M1").id.as_deref(), Some("E1"));
    let sender = Sender::named("adyen");
    assert!(send(&sender, &[], &token.to_string()).key(&sender.verifier).starts_with("adyen:sha256:"));
}

#[wasm_bindgen_test(unsupported = test)]
fn sentry_never_gives_the_time_of_the_attempt() {
    for (resource, action, data, time) in [
        ("issue", "created", json!({ "issue": { "id": "7", "firstSeen": THEN } }), OWN),
        ("issue", "resolved", json!({ "issue": { "id": "7", "firstSeen": EARLIER, "lastSeen": EARLIER } }), None),
        ("comment", "created", json!({ "issue_id": 7, "timestamp": THEN }), OWN),
        ("comment", "updated", json!({ "issue_id": 7, "timestamp": EARLIER }), None),
        ("error", "created", json!({ "error": { "issue_id": "7", "datetime": THEN } }), OWN),
        ("event_alert", "triggered", json!({ "event": { "issue_id": "7", "datetime": THEN } }), OWN),
        ("metric_alert", "resolved", json!({ "metric_alert": { "id": "7", "date_closed": THEN } }), OWN),
    ] {
        let headers = [("sentry-hook-resource", resource), ("sentry-hook-timestamp", "1800000000")];
        check("sentry", &headers, &json!({ "action": action, "data": data }), time, "7");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn gitlab() {
    let pipeline = |end: Option<&str>| json!({ "url": "pipeline", "created_at": EARLIER, "finished_at": end });
    let note = json!({ "url": "issue#note_1", "updated_at": THEN });
    for (kind, mut body, time, subject) in [
        ("pipeline", json!({ "object_attributes": pipeline(Some(THEN)) }), OWN, "pipeline"),
        ("pipeline", json!({ "object_attributes": pipeline(None) }), None, "pipeline"),
        ("note", json!({ "object_attributes": note, "issue": { "url": "issue" } }), OWN, "issue"),
        ("build", json!({ "build_id": 7, "build_started_at": EARLIER, "build_finished_at": THEN }), OWN, "7"),
        ("deployment", json!({ "deployment_id": 7, "status_changed_at": THEN }), OWN, "7"),
        ("project_rename", json!({ "project_id": 7, "created_at": EARLIER, "updated_at": THEN }), OWN, "7"),
        ("user_create", json!({ "user_id": 7, "created_at": THEN }), OWN, "7"),
        ("user_destroy", json!({ "user_id": 7, "created_at": EARLIER, "updated_at": EARLIER }), None, "7"),
    ] {
        body[if kind.contains('_') { "event_name" } else { "object_kind" }] = json!(kind);
        check("gitlab", &[], &body, time, subject);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn whatsapp_beyond_messages() {
    let item = json!([{ "id": "wa.1", "from": "shop", "to": "ann", "wa_id": "ann", "timestamp": THEN_SECONDS }]);
    for (field, value, time, subject) in [
        ("smb_message_echoes", json!({ "message_echoes": item }), OWN, "ann"),
        ("user_preferences", json!({ "user_preferences": item }), OWN, "ann"),
        ("calls", json!({ "calls": item }), OWN, "wa.1"),
        ("calls", json!({ "statuses": item }), OWN, "wa.1"),
        ("message_template_status_update", json!({ "message_template_id": 7 }), None, "7"),
        ("account_update", json!({}), None, "account"),
    ] {
        let entry = json!({ "id": "account", "changes": [{ "field": field, "value": value }] });
        check("meta", &[], &json!({ "entry": [entry] }), time, subject);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn things_whose_id_is_elsewhere() {
    let square = |kind, object| json!({ "type": kind, "data": { "id": "7:2", "object": object } });
    for (provider, body) in [
        ("paypal", json!({ "resource": { "dispute_id": "7", "merchant_id": "M1" } })),
        ("paypal", json!({ "resource": { "merchant_id": "7" } })),
        ("paypal", json!({ "resource": { "invoice": { "id": "7" } } })),
        ("stripe", json!({ "data": { "object": { "object": "cash_balance", "customer": "7" } } })),
        ("square", square("booking.updated", json!({ "booking": { "id": "7" } }))),
        ("square", square("vendor.updated", json!({ "vendor": { "id": "7" } }))),
        ("hubspot", json!({ "vid": 7 })),
        ("hubspot", json!([{ "fromObjectId": 7, "toObjectId": 8 }])),
        ("mandrill", json!([{ "type": "blacklist", "reject": { "email": "7" } }])),
    ] {
        check(provider, &[], &body, None, "7");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_time_is_read_in_each_form_that_senders_use() {
    let time = |text: &str| {
        let form = form_urlencoded::Serializer::new(String::new()).append_pair("Timestamp", text).finish();
        read("twilio", &[FORM], &form).time
    };
    for text in [
        "2027-01-15T07:59:00",
        "2027-01-15 07:59:00 UTC",
        "2027-01-15 09:29:00 +0130",
        "2027-01-15T02:59:00-0500",
        "Fri, 15 Jan 2027 07:59:00 +0000",
    ] {
        assert_eq!(time(text), OWN, "{text}");
    }
    assert_eq!(time("Fri, 01 Jan 2027 01:00:00 +0100"), time(EARLIER));
    for text in ["soon", "+0100", "2027-19-12T07:59:00Z", "Fri, 15 Foo 2027 07:59:00 +0000", "é+é00", "+0€"] {
        assert_eq!(time(text), None, "{text}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_custom_scheme_s_own_locators_outrank_those_it_borrows() {
    let body = json!({ "action": "deleted", "at": THEN, "issue": { "html_url": "page", "number": 7 } });
    for (subject, body) in [("/issue/number", body.to_string()), ("/payload/$json/issue/number", as_payload(&body))] {
        let scheme = json!({ "header": "x-proof", "eventsOf": "github", "occurredAt": "/at", "subject": subject });
        let settings = json!({ "provider": scheme });
        let sent = crate::signed(&settings, "secret", &body).with_header("x-github-event", "issues");
        let facts = facts_of(&sent.with_header(FORM.0, FORM.1), &crate::verifier(&settings, &["secret"]));
        assert_eq!((facts.time, facts.subject.as_deref()), (OWN, Some("7")));
    }
}

/// The gateway looks for a stored copy under these, so they can never change.
#[wasm_bindgen_test(unsupported = test)]
fn a_corrected_subject_still_gives_the_former_one() {
    let repository = json!({ "issue": { "html_url": "page" }, "repository": { "full_name": "acme/app" } });
    let paid =
        json!({ "payload": { "invoice": { "entity": { "id": "I1" } }, "payment": { "entity": { "id": "P1" } } } });
    let call =
        json!({ "entry": [{ "id": "1", "changes": [{ "field": "calls", "value": { "calls": [{ "id": "2" }] } }] }] });
    for (provider, body, former) in [
        ("github", as_payload(&repository), Some("acme/app")),
        ("razorpay", paid.to_string(), Some("P1")),
        ("meta", call.to_string(), Some("1")),
        ("brevo", r#"{"event":"complaint","message-id":"<1@shop.example>"}"#.into(), Some("<1@shop.example>")),
        ("slack", as_payload(&json!({ "view": { "id": "V1" } })), None),
        ("shopify", r#"{"order_edit":{"order_id":1042}}"#.into(), None),
    ] {
        let sender = Sender::named(provider);
        let found = send(&sender, &[FORM], &body).verified(&sender.verifier, |verified| verified.former_subjects());
        assert_eq!(found, Ok(vec![former.map(String::from)]), "{provider}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn headers_about_the_attempt_are_passed_on() {
    assert!(Sender::named("sentry").verifier.keeps_header("Sentry-Hook-Timestamp"));
    assert!(Sender::named("postmark").verifier.keeps_header("X-PM-Webhook-Trace-Id"));
}

fn check(provider: &str, headers: &[(&str, &str)], body: &Value, time: Option<i64>, subject: &str) -> Facts {
    let facts = read(provider, headers, &body.to_string());
    assert_eq!((facts.time, facts.subject.as_deref()), (time, Some(subject)), "{provider}: {body}");
    facts
}

fn as_payload(json: &Value) -> String {
    form_urlencoded::Serializer::new(String::new()).append_pair("payload", &json.to_string()).finish()
}

fn send(sender: &Sender, headers: &[(&str, &str)], body: &str) -> Sent {
    sender.send(body.as_bytes(), headers, "msg_1", NOW).unwrap()
}

fn read(provider: &str, headers: &[(&str, &str)], body: &str) -> Facts {
    let sender = Sender::named(provider);
    facts_of(&send(&sender, headers, body), &sender.verifier)
}

fn facts_of(sent: &Sent, verifier: &hooksieve::Verifier) -> Facts {
    let read = |verified: &hooksieve::Verified| {
        let [event] = verified.events().try_into().unwrap();
        Facts { id: event.id, kind: event.kind, time: event.occurred_at_ms, subject: event.subject }
    };
    sent.verified(verifier, read).unwrap()
}
