use super::options::Options;
use super::plan::{self, Plan, TimePlace};
use super::template::TemplatePart;
use crate::Error;
use crate::document::json;
use crate::error::error;
use crate::event::batch;
use crate::request::locator::{alternatives, is_pointer};
use crate::request::timestamp::TimeUnit;
use crate::scheme::draft::{Draft, SignedRequest, Unsigned};
use crate::scheme::keys::KeyUse;

/// Signs requests as a provider would.
pub struct Signer {
    options: Options,
    plans: Vec<Plan>,
}

impl Signer {
    /// Each of `secrets` signs where the provider sends several signatures; elsewhere the first does.
    pub fn new(options: &Options, secrets: &[&str]) -> Result<Self, Error> {
        let secrets = if secrets.is_empty() { &[""] } else { secrets };
        let mut plans = plan::prepare(options, secrets, KeyUse::Sign)?;
        if plans.iter().any(|plan| plan.legacy) {
            plans.retain(|plan| plan.legacy);
        }
        for plan in &mut plans {
            plan.keys.dedup_by_key(|(secret, _)| *secret);
            plan.keys.truncate(if plan.separator.is_empty() { 1 } else { usize::MAX });
        }
        Ok(Self { options: options.clone(), plans })
    }

    pub fn sign(&self, unsigned: &Unsigned) -> Result<SignedRequest, Error> {
        let provider = self.options.provider();
        let mut draft = self.draft(unsigned);
        (provider.prepare)(&mut draft)?;
        let plan = draft.read(|incoming| self.plans.iter().find(|plan| plan.applies(incoming)));
        let plan =
            plan.ok_or_else(|| error!(MalformedBody, "The body fits no signature scheme of this provider's."))?;
        if alternatives(provider.events.id).next().is_some_and(|place| !is_pointer(place)) {
            draft.fill(provider.events.id, unsigned.id)?;
        } else if plan.parts.contains(&TemplatePart::Value(plan.id.clone())) {
            draft.fill(&plan.id.join("|"), unsigned.id)?;
        }
        match plan.quirks.each_item {
            Some(pointer) => self.sign_items(plan, pointer, &mut draft)?,
            None => sign_one(plan, &mut draft)?,
        }
        Ok(draft.request)
    }

    fn draft<'a>(&'a self, unsigned: &'a Unsigned<'a>) -> Draft<'a> {
        Draft::new(unsigned, &self.options.subscription, self.options.provider().reading)
    }

    fn sign_items(&self, plan: &Plan, pointer: &str, draft: &mut Draft) -> Result<(), Error> {
        let items = draft.read(|incoming| {
            let mut signed = Vec::new();
            for item in batch::list(incoming.document(), pointer)?.unwrap_or_default() {
                let unsigned = Unsigned { body: &item.as_ref(), ..*draft.unsigned };
                let mut item = self.draft(&unsigned);
                sign_one(plan, &mut item)?;
                signed.push(String::from_utf8_lossy(&item.request.body.unwrap_or_default()).into_owned());
            }
            Ok::<_, Error>(signed)
        })?;
        draft.set(&[pointer.to_owned()], "", &format!("[{}]", items.join(",")))
    }
}

fn sign_one(plan: &Plan, draft: &mut Draft) -> Result<(), Error> {
    let time = plan.time_unit.format(draft.unsigned.now_ms);
    let mut items = Vec::new();
    match &plan.time {
        TimePlace::Nowhere => {}
        TimePlace::Item(prefix) => items.push(format!("{prefix}{time}")),
        TimePlace::At(places) => {
            let as_json = if plan.time_unit == TimeUnit::Milliseconds { time.clone() } else { json::quote(&time) };
            let written = draft.set(places, &time, &as_json);
            if !plan.time_is_optional() {
                written?;
            }
        }
    }
    draft.read(|incoming| {
        let urls = if plan.signs_url() { plan.urls(incoming)? } else { Vec::new() };
        let content = plan.content(incoming, &time, urls.first().map_or("", String::as_str))?;
        for (_, key) in &plan.keys {
            let signature = key.sign(&content, plan.encoding, draft.unsigned.body).ok_or_else(|| {
                error!(
                    InvalidSecret,
                    "The secret is no private key of the kind that this provider signs with or, in JavaScript, \
                     the runtime has no node:crypto."
                )
            })?;
            items.push(format!("{}{signature}", plan.prefix));
        }
        Ok::<_, Error>(())
    })?;
    let value = items.join(&plan.separator);
    draft.set(&plan.signature, &value, &json::quote(&value))
}
