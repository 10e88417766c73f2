use super::options::Options;
use super::plan::{self, Plan, TimePlace};
use super::signing::{no_private_key, write_time};
use super::template::{Filling, TemplatePart};
use super::token_signer;
use crate::Error;
use crate::document::json;
use crate::error::error;
use crate::event::batch;
use crate::providers::terms::KEY_ID;
use crate::request::locator::{alternatives, is_header, is_pointer};
use crate::scheme::draft::{Draft, SignedRequest, Unsigned};
use crate::scheme::keys::{Key, KeyUse};

const USUAL_KEY_ID: &str = "test-key";

/// Signs requests as a provider would.
pub struct Signer {
    pub(super) options: Options,
    pub(super) plans: Vec<Plan>,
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
        draft.algorithm = Some(plan.algorithm);
        if alternatives(provider.events.id).next().is_some_and(is_header) {
            draft.fill(provider.events.id, unsigned.id)?;
        }
        self.fill_signed_places(plan, &mut draft)?;
        let is_in_items = plan.is_credential() && plan.signature.first().is_some_and(|place| is_pointer(place));
        let items = provider.events.batch.pointer().filter(|pointer| is_in_items && has_items(&draft, pointer));
        match plan.quirks.each_item.or(items) {
            Some(pointer) => self.sign_items(plan, pointer, &mut draft)?,
            None if plan.is_token() => token_signer::sign(plan, &provider, &mut draft)?,
            None => sign_one(plan, &provider.terms().layout, &mut draft)?,
        }
        (provider.finish)(&mut draft)?;
        Ok(draft.request)
    }

    /// Gives a value to each place that a verifier will read, and that the caller has left empty.
    fn fill_signed_places(&self, plan: &Plan, draft: &mut Draft) -> Result<(), Error> {
        let terms = self.options.provider().terms();
        for pin in terms.pins.iter().filter(|pin| is_header(&pin.locator)) {
            if let Some(value) = draft.read(|incoming| pin.values(Filling::of(incoming)))?.first() {
                draft.fill(&pin.locator, value)?;
            }
        }
        if let Some(source) = terms.key_source.as_ref().filter(|source| !source.key_id.is_empty()) {
            draft.fill(&source.key_id, draft.key_id)?;
        }
        for part in &plan.parts {
            // A preset's other signed headers are ids and nonces. A custom scheme's could be anything.
            if let TemplatePart::Value(places) = part
                && (*places == plan.id || self.options.is_preset() && places.iter().all(|place| is_header(place)))
            {
                draft.fill(&places.join("|"), draft.unsigned.id)?;
            }
        }
        Ok(())
    }

    fn draft<'a>(&'a self, unsigned: &'a Unsigned<'a>) -> Draft<'a> {
        let subscription = &self.options.subscription;
        let key_id = subscription.value(KEY_ID).unwrap_or(USUAL_KEY_ID);
        Draft::new(unsigned, subscription, self.options.provider().reading, key_id)
    }

    fn sign_items(&self, plan: &Plan, pointer: &str, draft: &mut Draft) -> Result<(), Error> {
        let items = draft.read(|incoming| {
            let mut signed = Vec::new();
            for item in batch::list(incoming.document(), pointer)?.unwrap_or_default() {
                let unsigned = Unsigned { body: &item.as_ref(), ..*draft.unsigned };
                let mut item = self.draft(&unsigned);
                sign_one(plan, "", &mut item)?;
                signed.push(String::from_utf8_lossy(&item.request.body.unwrap_or_default()).into_owned());
            }
            Ok::<_, Error>(signed)
        })?;
        draft.set(&[pointer.to_owned()], "", &format!("[{}]", items.join(",")))
    }
}

fn has_items(draft: &Draft, pointer: &str) -> bool {
    draft.read(|incoming| matches!(batch::list(incoming.document(), pointer), Ok(Some(items)) if !items.is_empty()))
}

fn sign_one(plan: &Plan, layout: &str, draft: &mut Draft) -> Result<(), Error> {
    let time = write_time(plan, draft)?;
    plan.quirks.write.map_or(Ok(()), |write| write(draft, ""))?;
    let signatures = draft.read(|incoming| {
        let urls = if plan.signs_url() { plan.urls(incoming)? } else { Vec::new() };
        let content = plan.content(incoming, &time, urls.first().map_or("", String::as_str))?;
        let sign =
            |(_, key): &(usize, Key)| key.sign(&content, plan.encoding, draft.unsigned.body).ok_or_else(no_private_key);
        plan.keys.iter().map(sign).collect::<Result<Vec<_>, Error>>()
    })?;
    let first = signatures.first().ok_or_else(no_private_key)?;
    if let Some(write) = plan.quirks.write {
        return write(draft, first);
    }
    let value = if layout.is_empty() || plan.legacy {
        let time_item = if let TimePlace::Item(prefix) = &plan.time { Some(format!("{prefix}{time}")) } else { None };
        let items = signatures.iter().map(|signature| format!("{}{signature}", plan.prefix));
        Vec::from_iter(time_item.into_iter().chain(items)).join(&plan.separator)
    } else {
        layout.replace("{timestamp}", &time).replace("{signature}", first)
    };
    draft.set(&plan.signature, &value, &json::quote(&value))
}
