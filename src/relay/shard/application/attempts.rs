//! Shows attempts. They are kept in their deliveries' records, so a list of them is in the order of their messages.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::relay::attempt::Attempt;
use crate::relay::cursor::Order;
use crate::relay::sending::ask::{Ask, Reply, fields_of};
use crate::relay::sending::message::{MessageFilter, MessageStatus, MessageView};
use crate::relay::sending::page::Page;
use crate::relay::sending::{ids, input};
use crate::relay::shard::search::Found;
use crate::relay::shard::{Engine, Index, Tables};
use crate::relay::text::format_time;
use crate::relay::{EndpointId, Problem, Result, first_seq_at};

struct FoundAttempt {
    id: String,
    endpoint: EndpointId,
    endpoint_name: String,
    attempt: Attempt,
}

struct AttemptFilter {
    /// Its times and its status are the attempt's own.
    of_messages: MessageFilter,
    status_class: Option<u16>,
    endpoint: Option<EndpointId>,
    with_message: bool,
}

#[derive(Serialize)]
struct AttemptView {
    #[serde(flatten)]
    fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    msg: Option<MessageView>,
}

impl AttemptFilter {
    fn includes(&self, attempt: &Attempt) -> bool {
        let MessageFilter { after, before, status, .. } = self.of_messages;
        (after + 1..before).contains(&first_seq_at(attempt.at))
            && status.is_none_or(|wanted| wanted == status_of(attempt))
            && self.status_class.is_none_or(|class| class == attempt.status.unwrap_or(0) / 100 * 100)
    }
}

impl<T: Tables> Engine<T> {
    pub(super) fn list_message_attempts(&self, ask: &Ask) -> Result<Reply> {
        let mut page = Page::new(&mut ask.query(), Order::Desc)?;
        self.add_attempts(&mut page, &self.message_of(ask)?, &self.attempt_filter(ask)?)?;
        page.into_reply()
    }

    pub(super) fn list_endpoint_attempts(&self, ask: &Ask) -> Result<Reply> {
        let filter = AttemptFilter { endpoint: Some(self.endpoint_of(ask)?.id), ..self.attempt_filter(ask)? };
        let mut page = Page::new(&mut ask.query(), Order::Desc)?;
        // The last page may have ended among one message's attempts, so the walk begins with that message.
        let (step_back, past_all) = if page.walk == Order::Asc { (-1, "~") } else { (1, "") };
        let start = page.start.as_ref().map(|mark| ids::leading_seq(mark).ok_or_else(Page::unknown_iterator));
        let start = start.transpose()?.map(|seq| seq + step_back);
        self.fill(ask, &mut page, &Index::All, (0, filter.of_messages.before), start, |page, found| {
            self.add_attempts(page, found, &filter)?;
            if page.is_done {
                page.pass(ids::seq_digits(found.seq) + past_all);
            }
            Ok(())
        })?;
        page.into_reply()
    }

    pub(super) fn get_attempt(&self, ask: &Ask) -> Result<Reply> {
        let message = self.message_of(ask)?;
        Reply::ok(&self.attempt_view(&message, self.attempt_of(ask, &message)?, &self.attempt_filter(ask)?)?)
    }

    pub(super) fn expunge_attempt(&self, ask: &Ask) -> Result<Reply> {
        let message = self.message_of(ask)?;
        let FoundAttempt { endpoint, attempt, .. } = self.attempt_of(ask, &message)?;
        if let Some(mut delivery) = self.tables.delivery(message.seq, endpoint)? {
            delivery.erase_answer_to(attempt.number);
            self.tables.save_delivery(&delivery)?;
        }
        Ok(Reply::NO_CONTENT)
    }

    fn attempt_filter(&self, ask: &Ask) -> Result<AttemptFilter> {
        let mut query = ask.query();
        let endpoint = query.text("endpoint_id")?.map(|name| self.endpoint_called(&name)).transpose()?;
        Ok(AttemptFilter {
            of_messages: MessageFilter::take(&mut query)?,
            status_class: input::query_number(&mut query, "status_code_class", &[0, 100, 200, 300, 400, 500])?,
            endpoint: endpoint.map(|endpoint| endpoint.id),
            with_message: input::query_flag(&mut query, "with_msg")?.unwrap_or(false),
        })
    }

    fn attempt_of(&self, ask: &Ask, message: &Found) -> Result<FoundAttempt> {
        let found = self.attempts(message, None)?.into_iter().find(|found| found.id == ask.names.attempt);
        found.ok_or_else(|| Problem::not_found("attempt"))
    }

    fn attempts(&self, message: &Found, only_to: Option<EndpointId>) -> Result<Vec<FoundAttempt>> {
        let mut all = Vec::new();
        for destination in message.fate.0.iter().filter(|destination| only_to.is_none_or(|id| id == destination.id)) {
            let Some(delivery) = self.tables.delivery(message.seq, destination.id)? else { continue };
            all.extend(delivery.all_attempts().map(|attempt| FoundAttempt {
                id: ids::attempt_id(message.seq, destination.id, attempt.number),
                endpoint: destination.id,
                endpoint_name: delivery.name.clone(),
                attempt,
            }));
        }
        Ok(all)
    }

    fn add_attempts(&self, page: &mut Page, message: &Found, filter: &AttemptFilter) -> Result<()> {
        if !self.is_included(&filter.of_messages, message)? {
            return Ok(());
        }
        let mark =
            |found: &FoundAttempt| format!("{}{:012x}{}", ids::seq_digits(message.seq), found.attempt.at, found.id);
        let attempts = self.attempts(message, filter.endpoint)?.into_iter();
        let marked = attempts.filter(|found| filter.includes(&found.attempt)).map(|found| (mark(&found), found));
        page.add_all(marked.collect(), |found| self.attempt_view(message, found, filter))
    }

    fn attempt_view(&self, message: &Found, found: FoundAttempt, filter: &AttemptFilter) -> Result<AttemptView> {
        let (FoundAttempt { id, endpoint, endpoint_name, attempt }, with_content) =
            (found, filter.of_messages.with_content);
        let present_url = self.assignment.endpoint(endpoint).map(|endpoint| &endpoint.settings.url);
        let response = attempt.error.as_ref().unwrap_or(&attempt.response);
        let mut fields = status_of(&attempt).fields();
        fields.extend(fields_of(json!({
            "id": id, "msgId": message.event.id, "endpointId": endpoint_name,
            "url": attempt.url.as_ref().or(present_url).map_or("", String::as_str),
            "response": if with_content { response } else { "{}" },
            "responseStatusCode": attempt.status.unwrap_or(0), "responseDurationMs": attempt.duration_ms,
            "timestamp": format_time(attempt.at), "triggerType": u8::from(attempt.replay),
        })));
        let msg = filter.with_message.then(|| self.message_view(message, with_content, Map::new())).transpose()?;
        Ok(AttemptView { fields, msg })
    }
}

fn status_of(attempt: &Attempt) -> MessageStatus {
    if attempt.succeeded() { MessageStatus::Success } else { MessageStatus::Fail }
}
