//! What the gateway forwards, for a handler behind it.
//!
//! Standard Webhooks signs only the id, the time and the body, and many senders put an event's type in a header. So the
//! gateway writes what it knows of the event into one more header, as a form, and adds a signature that covers that.

use super::standard::V1;
use super::vocabulary::*;
use crate::Event;
use crate::document::Form;
use crate::event::facts::describe;

pub(crate) const NAME: &str = "hooksieve";
pub(crate) const FACTS_HEADER: &str = "hooksieve-facts";

pub(super) const HOOKSIEVE: Provider = Provider {
    name: NAME,
    schemes: &[Scheme {
        signature: "hooksieve-facts-signature",
        id: "webhook-id",
        timestamp: "webhook-timestamp",
        // Under the same secret, Standard Webhooks signs a text that starts with a header's value. No such value holds
        // a line end, so neither signature can pass for the other.
        content: "hooksieve\n{id}\n{timestamp}\n{header:hooksieve-facts}\n{body}",
        ..V1
    }],
    reading: BodyReading { forms: FormPolicy::AnyDeclared, ..BodyReading::PLAIN },
    events: EventRules { id: "webhook-id", ..EventRules::NONE },
    prepare,
    ..Provider::DEFAULT
};

/// `None` for another provider's request, in which nothing signs the header.
pub(crate) fn facts_of<'a>(provider: &Provider, incoming: &Incoming<'a>) -> Option<Form<'a>> {
    provider.events.complete?;
    facts_in(incoming)
}

fn facts_in<'a>(incoming: &Incoming<'a>) -> Option<Form<'a>> {
    Form::urlencoded(incoming.header(FACTS_HEADER)?.as_bytes())
}

/// The catalogue makes this the preset's `complete`, since only it can find the sender's preset.
pub(crate) fn complete(
    incoming: &Incoming,
    event: &mut Event,
    find_preset: impl Fn(&str) -> Result<&'static Provider<'static>, Error>,
) {
    let Some(facts) = facts_in(incoming) else { return };
    let fact = |name| facts.field(name).text().map(String::from);
    (event.kind, event.subject) = (fact("type"), fact("subject"));
    event.occurred_at_ms = fact("occurredAt").and_then(|time| time.parse().ok());
    // An email event may have more recipients than a header could hold, so it is read from the body again.
    if let Ok(sender) = find_preset(&fact("provider").unwrap_or_default())
        && sender.events.email.is_some()
    {
        let original = Incoming::new(incoming.request, incoming.subscription, sender.reading);
        event.email = describe(&sender.events, &original, String::new()).email;
    }
}

/// For `sign`, so that a handler's test need not write the header.
fn prepare(draft: &mut Draft) -> Result<(), Error> {
    let mut facts = form_urlencoded::Serializer::new(String::new());
    facts.append_pair("source", "test");
    if let Some(event_type) = draft.read(|incoming| incoming.locate("/type").map(String::from)) {
        facts.append_pair("type", &event_type);
    }
    draft.fill(FACTS_HEADER, &facts.finish())
}
