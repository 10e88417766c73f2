"""All that sending offers, through the PyPI client: flow.py <gateway> <token>. flow.js does the same."""

import hashlib
import hmac
import json
import sys
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from svix import api
from svix.exceptions import HttpError, HTTPValidationError
from svix.webhooks import Webhook, WebhookVerificationError

SERVER_URL, TOKEN = sys.argv[1:]
PAID, VOIDED = "pypi.invoice.paid", "pypi.invoice.voided"
OPTIONS = api.SvixOptions(server_url=SERVER_URL, timeout=60)
svix = api.Svix(TOKEN, OPTIONS)

received = []
failing_paths = set()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        received.append(SimpleNamespace(path=self.path, headers=headers, body=body))
        status, answer = (400, b"Not now") if self.path in failing_paths else (200, b"")
        self.send_response(status)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


origin = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
threading.Thread(target=origin.serve_forever, daemon=True).start()


def until(check):
    deadline = time.monotonic() + 60
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)
    return result


def ids(page):
    return [item.id for item in page.data]


def add_customer(name):
    return svix.application.create(api.ApplicationIn(name=name, uid=f"pypi-{name}")).uid


def add_endpoint(app, uid, **more):
    url = f"http://127.0.0.1:{origin.server_port}/{uid}"
    return svix.endpoint.create(app, api.EndpointIn(url=url, uid=uid, **more))


def publish(app, key=None, **more):
    message = api.MessageIn(**{"event_type": PAID, "payload": {"n": 1}, **more})
    return svix.message.create(app, message, api.MessageCreateOptions(idempotency_key=key))


def delivery(message, uid):
    def is_wanted(request):
        return request.path == f"/{uid}" and request.headers["webhook-id"] == message.id

    return until(lambda: next(filter(is_wanted, received), None))


def attempts(app, message, count):
    whole = api.MessageAttemptListByMsgOptions(with_content=True)
    return until(lambda: len(data := svix.message_attempt.list_by_msg(app, message.id, whole).data) == count and data)


class Flow(unittest.TestCase):
    def refused(self, status, call, *args, **more):
        with self.assertRaises(HTTPValidationError if status == 422 else HttpError) as caught:
            call(*args, **more)
        self.assertEqual(caught.exception.status_code, status, caught.exception)
        return caught.exception

    def test_event_types(self):
        schemas = {"1": {"type": "object", "examples": [{"invoice": "in_example"}]}}
        svix.event_type.create(api.EventTypeIn(name=PAID, description="Paid in full", schemas=schemas))
        paid = svix.event_type.get(PAID)
        self.assertEqual((paid.description, paid.schemas), ("Paid in full", schemas))
        svix.event_type.upsert(VOIDED, api.EventTypeUpsertIn(description="Voided"))
        patched = svix.event_type.patch(VOIDED, api.EventTypePatch(description="Taken back"))
        self.assertEqual(patched.description, "Taken back")
        svix.event_type.delete(VOIDED)
        for include_archived, expected in [(False, [PAID]), (True, [PAID, VOIDED])]:
            page = svix.event_type.list(api.EventTypeListOptions(include_archived=include_archived))
            self.assertEqual([one.name for one in page.data if one.name.startswith("pypi.invoice.")], expected)

    def test_applications(self):
        apps = svix.application
        made = apps.get_or_create(api.ApplicationIn(name="Zoë & Co", uid="pypi-zoe", metadata={"plan": "pro"}))
        self.assertEqual(apps.get_or_create(api.ApplicationIn(name="Another", uid=made.uid)), made)
        self.assertEqual([apps.get(made.id), apps.get(made.uid)], [made, made])
        patched = apps.patch(made.uid, api.ApplicationPatch(name="Zoë"))
        self.assertEqual((patched.name, patched.metadata), ("Zoë", {"plan": "pro"}))
        replaced = apps.upsert(made.id, api.ApplicationIn(name="Zoë", uid=made.uid, throttle_rate=9))
        self.assertEqual(replaced.throttle_rate, 9)
        self.assertIn(made.id, ids(apps.list()))
        apps.delete(made.uid)
        self.assertEqual(self.refused(404, apps.get, made.id).code, "not_found")

    def test_endpoints_get_what_they_chose_unless_disabled(self):
        app = add_customer("routing")
        every = add_endpoint(app, "all", throttle_rate=50)
        paid = add_endpoint(app, "paid", event_types=[PAID])
        north = add_endpoint(app, "north", channels=["north"])
        self.assertEqual(svix.endpoint.get(app, "all").throttle_rate, 50)
        self.assertEqual(ids(svix.endpoint.list(app)), [north.id, paid.id, every.id])

        def reached(**more):
            return set(ids(svix.message_attempt.list_attempted_destinations(app, publish(app, **more).id)))

        self.assertEqual(reached(), {every.id, paid.id})
        self.assertEqual(reached(event_type=VOIDED, channels=["north"]), {every.id, north.id})

        svix.endpoint.delete(app, "north")
        self.refused(404, svix.endpoint.get, app, north.id)
        off = svix.endpoint.upsert(app, "paid", api.EndpointUpsertIn(url=paid.url, uid="paid", disabled=True))
        self.assertTrue(off.disabled)
        parked = publish(app)
        self.assertEqual(attempts(app, parked, 1)[0].endpoint_id, every.id)
        svix.endpoint.patch(app, "paid", api.EndpointPatch(disabled=False))
        delivery(parked, "paid")

    def test_signatures_rotation_and_extra_headers(self):
        app = add_customer("signing")
        add_endpoint(app, "main", headers={"x-first": "1"})
        key = svix.endpoint.get_secret(app, "main").key
        payload = {"name": "Zoë", "large": 2**63 + 1}
        first = delivery(publish(app, payload=payload), "main")
        self.assertEqual((json.loads(first.body), first.headers["x-first"]), (payload, "1"))
        for prefix in ["svix-", "webhook-"]:
            own = {name: value for name, value in first.headers.items() if name.startswith(prefix)}
            Webhook(key).verify(first.body, own)

        headers = {"x-old": "1", "authorization": "Bearer theirs"}
        svix.endpoint.set_headers(app, "main", api.EndpointHeadersIn(headers=headers))
        change = api.EndpointHeadersPatchIn(headers={"x-new": "2"}, delete_headers=["x-old"])
        svix.endpoint.patch_headers(app, "main", change)
        shown = svix.endpoint.get_headers(app, "main")
        self.assertEqual((shown.headers, list(shown.sensitive)), ({"x-new": "2"}, ["authorization"]))
        rotated = svix.endpoint.rotate_secret(app, "main", api.EndpointSecretRotateIn())
        self.assertEqual(svix.endpoint.get_secret(app, "main"), rotated)
        self.assertRaises(WebhookVerificationError, Webhook(rotated.key).verify, first.body, first.headers)
        second = delivery(publish(app), "main")
        for secret in [key, rotated.key]:
            Webhook(secret).verify(second.body, second.headers)
        self.assertEqual((second.headers["x-new"], second.headers["authorization"]), ("2", "Bearer theirs"))

    def test_x_webhook_signature_and_a_test_event(self):
        example = {"order": "ord_example"}
        schemas = {"1": {"examples": [example]}}
        svix.event_type.create(api.EventTypeIn(name="pypi.order.placed", description="Placed", schemas=schemas))
        app = add_customer("format")
        add_endpoint(app, "timestamped", metadata={"hooksieve.format": "timestamped-hmac"})
        svix.endpoint.send_example(app, "timestamped", api.EventExampleIn(event_type="pypi.order.placed"))
        request = until(lambda: next((one for one in received if one.path == "/timestamped"), None))
        self.assertEqual(json.loads(request.body), example)
        parts = dict(part.split("=") for part in request.headers["x-webhook-signature"].split(","))
        key = svix.endpoint.get_secret(app, "timestamped").key
        expected = hmac.new(key.encode(), f"{parts['t']}.".encode() + request.body, hashlib.sha256)
        self.assertEqual(parts["v1"], expected.hexdigest())

    def test_messages_are_made_once_listed_read_and_expunged(self):
        app = add_customer("messages")
        first = publish(app, key="once")
        self.assertEqual(publish(app, key="once"), first)
        second = publish(app, event_id="evt_2", payload={"n": 2})
        self.assertEqual(self.refused(409, publish, app, event_id="evt_2").code, "conflict")
        third = publish(app, event_type=VOIDED)

        def listed(**options):
            return svix.message.list(app, api.MessageListOptions(**options))

        page = listed(limit=2)
        rest = listed(limit=2, iterator=page.iterator)
        self.assertEqual([ids(page), page.done, ids(rest), rest.done], [[third.id, second.id], False, [first.id], True])
        self.assertEqual(ids(listed(event_types=[VOIDED])), [third.id])
        fourth = publish(app)
        self.assertEqual(ids(listed(iterator=page.prev_iterator)), [fourth.id])

        self.assertEqual([svix.message.get(app, second.id), svix.message.get(app, "evt_2")], [second, second])
        whole = api.MessageGetOptions(with_content=True)
        self.assertEqual(svix.message.get(app, second.id, whole).payload, {"n": 2})
        svix.message.expunge_content(app, second.id)
        self.assertEqual(svix.message.get(app, second.id, whole).payload, {"expired": True})

    def test_failures_are_counted_read_resent_and_recovered(self):
        app = add_customer("failures")
        flaky = add_endpoint(app, "flaky")
        failing_paths.add("/flaky")
        first, second = publish(app), publish(app)
        [failed], _ = attempts(app, first, 1), attempts(app, second, 1)
        outcome = (failed.status, failed.response_status_code, failed.response, failed.endpoint_id)
        self.assertEqual(outcome, (api.MessageStatus.FAIL, 400, "Not now", flaky.id))
        self.assertEqual(svix.message_attempt.get(app, first.id, failed.id), failed)
        stats = svix.endpoint.get_stats(app, "flaky")
        self.assertEqual((stats.success, stats.fail), (0, 2))
        only_failed = api.MessageAttemptListAttemptedMessagesOptions(status=api.MessageStatus.FAIL)
        owed = svix.message_attempt.list_attempted_messages(app, "flaky", only_failed)
        self.assertEqual(ids(owed), [second.id, first.id])

        failing_paths.clear()
        resent = (api.MessageStatus.SUCCESS, api.MessageAttemptTriggerType.MANUAL)
        svix.message_attempt.resend(app, first.id, "flaky")
        latest = attempts(app, first, 2)[0]
        self.assertEqual((latest.status, latest.trigger_type), resent)
        svix.endpoint.recover(app, "flaky", api.RecoverIn(since=first.timestamp))
        latest = attempts(app, second, 2)[0]
        self.assertEqual((latest.status, latest.trigger_type), resent)
        stats = svix.endpoint.get_stats(app, "flaky")
        self.assertEqual((stats.success, stats.fail), (2, 0))
        page = svix.message_attempt.list_by_endpoint(app, "flaky")
        self.assertEqual([attempt.response_status_code for attempt in page.data], [200, 400, 200, 400])

    def test_a_portal_token_reads_its_own_customer_until_it_is_ended(self):
        app = add_customer("portal")
        own = add_endpoint(app, "own")

        def sign_in():
            access = svix.authentication.app_portal_access(app, api.AppPortalAccessIn())
            self.assertEqual(access.url, f"{SERVER_URL}/portal#token={access.token}")
            return api.Svix(access.token, OPTIONS)

        one, other = sign_in(), sign_in()
        self.refused(403, one.message.create, app, api.MessageIn(event_type=PAID, payload={}))
        one.authentication.logout()
        self.refused(401, one.endpoint.list, app)
        self.assertEqual(ids(other.endpoint.list(app)), [own.id])
        svix.authentication.expire_all(app, api.ApplicationTokenExpireIn())
        self.refused(401, other.endpoint.list, app)

    def test_mistakes_come_as_the_clients_own_errors(self):
        app = add_customer("mistakes")
        self.assertEqual(self.refused(404, publish, "pypi-nobody").code, "not_found")
        self.assertEqual(self.refused(409, add_customer, "mistakes").code, "conflict")
        invalid = self.refused(422, svix.endpoint.create, app, api.EndpointIn(url="nowhere"))
        self.assertEqual(invalid.detail[0].loc, ["body", "url"])
        self.assertIn("not supported", self.refused(501, svix.message.expunge_all_contents, app).detail)


result = unittest.main(argv=sys.argv[:1], exit=False, warnings="ignore").result
if not result.wasSuccessful() or result.testsRun == 0:
    sys.exit(1)
print(f"Passed {result.testsRun} tests.")
