use std::collections::BTreeSet;

use futures_util::stream;
use serde::Deserialize;
use serde_json::{Value, json};
use worker::web_sys::Response;

use super::{ApiRequest, data, no_content, ok, streamed};
use crate::edge::host;
use crate::edge::stubs::Stubs;
use crate::relay::address::cleaned;
use crate::relay::calls::{
    ChangeSuppressions, CheckSuppressions, CountSuppressions, GetSuppression, ListSuppressions, SuppressByHand,
    SuppressionChange, Unsuppress,
};
use crate::relay::fields::Fields;
use crate::relay::network::Network;
use crate::relay::suppression::{MAX_NOTE_BYTES, Suppression, for_mailer};
use crate::relay::suppression_csv::{self, Import};
use crate::relay::text::address;
use crate::relay::{Problem, Result, invalid};

/// A request may make 1,000 calls, so an export holds up to a thousand times this.
const EXPORTED_PER_CALL: usize = 2000;

/// The control object does nothing else meanwhile.
const CHANGED_PER_CALL: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedNote {
    note: Option<String>,
}

pub async fn list(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let (prefix, after) = (fields.text("prefix")?.unwrap_or_default(), fields.text("since")?.unwrap_or_default());
    let domain =
        fields.text("domain")?.map(|text| text.trim_start_matches(['*', '@']).trim_end_matches('.').to_lowercase());
    let limit = fields.limit(100, 500)?;
    fields.finish()?;
    let call = ListSuppressions { prefix: address(&prefix), after, limit: limit + 1, domain };
    let found = request.control(call.clone()).await?;
    let next = if found.len() > limit { Some(&found[limit - 1].address) } else { None };
    // Counting reads every address that is counted, so it is not done again for each page.
    let total = match (call.after.as_str(), next) {
        ("", None) => Some(found.len()),
        ("", Some(_)) => request.control(CountSuppressions(call)).await.ok(),
        _ => None,
    };
    ok(
        &json!({ "data": Value::from_iter(found.iter().take(limit).map(Suppression::view)), "next": next, "total": total }),
    )
}

pub async fn export(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let (first, after) = csv_rows(&request.stubs, String::new()).await?;
    let stubs = request.stubs.clone();
    let rest = stream::try_unfold(after, move |after| {
        let stubs = stubs.clone();
        async move {
            let Some(after) = after else { return Ok::<_, Problem>(None) };
            csv_rows(&stubs, after).await.map(Some)
        }
    });
    let headers =
        [("content-type", "text/csv; charset=utf-8"), ("content-disposition", "attachment; filename=suppressions.csv")];
    streamed(suppression_csv::HEADING.to_owned() + &first, rest, &headers)
}

pub async fn get(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&request.control(GetSuppression(address(&request.name))).await.map_err(for_mailer)?.view())
}

pub async fn check(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let addresses = addresses(&mut fields)?.iter().map(|text| address(text)).collect();
    fields.finish()?;
    data(request.control(CheckSuppressions(addresses)).await?.iter().map(Suppression::view))
}

pub async fn put(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let note = note(&mut fields, "note")?.or(note(&mut fields, "detail")?);
    fields.finish()?;
    let address = cleaned(&request.name)?;
    // During a deploy, old code understands the plain call.
    match request.key {
        None => ok(&request.control(SuppressByHand { address, detail: note }).await?.view()),
        Some(_) => ok(&change(request, SuppressionChange::Put { address, note }).await?),
    }
}

pub async fn set_note(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let note = note(&mut fields, "note")?.ok_or_else(|| invalid!("`note` is missing. An empty text removes it."))?;
    let expected = fields.take("expect", "an object with the `note` that was read")?;
    fields.finish()?;
    let expected = expected.map(|ExpectedNote { note }| note.unwrap_or_default());
    ok(&change(request, SuppressionChange::SetNote { address: address(&request.name), note, expected }).await?)
}

pub async fn remove(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    match request.key {
        None => request.control(Unsuppress(address(&request.name))).await.map_err(for_mailer)?,
        Some(_) => drop(change(request, SuppressionChange::Remove(address(&request.name))).await?),
    }
    no_content()
}

pub async fn add_all(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let (typed, note) = (addresses(&mut fields)?, note(&mut fields, "note")?.filter(|note| !note.is_empty()));
    fields.finish()?;
    let addresses = typed.iter().map(|text| cleaned(text)).collect::<Result<BTreeSet<_>>>();
    let addresses = addresses.map_err(|problem| invalid!("{} Nothing was added.", problem.message))?;
    let by_hand = |address| Suppression::by_hand(address, note.clone(), host::now());
    ok(&change(request, SuppressionChange::AddAll(addresses.into_iter().map(by_hand).collect())).await?)
}

pub async fn remove_all(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let addresses = BTreeSet::from_iter(addresses(&mut fields)?.iter().map(|text| address(text)));
    fields.finish()?;
    ok(&change(request, SuppressionChange::RemoveAll(Vec::from_iter(addresses))).await?)
}

pub async fn import(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let (column, note) = (fields.text("column")?, note(&mut fields, "note")?);
    let dry_run = fields.take_if("dryRun", "true or false", |text: &String| text == "true" || text == "false")?;
    fields.finish()?;
    let file = request.file.as_ref().map_or(&[][..], |file| &file.bytes);
    let import = Import::read(file, column.as_deref(), host::now())?;
    let (mut view, found) = (json!(import), import.suppressions.len());
    view["found"] = found.into();
    view["sample"] = import.suppressions.iter().take(5).map(|entry| entry.address.as_str()).collect();
    if dry_run.is_some_and(|text| text == "true") {
        return ok(&view);
    }
    let mut added = 0;
    for (index, part) in import.suppressions.chunks(CHANGED_PER_CALL).enumerate() {
        let noted = |entry: &Suppression| Suppression { note: entry.note.clone().or(note.clone()), ..entry.clone() };
        let change = SuppressionChange::AddAll(part.iter().map(noted).collect());
        let key = request.key.as_ref().map(|key| key.for_part(index));
        let answer = request.control(ChangeSuppressions { change, key }).await;
        let say_how_far = |problem: Problem| {
            let done = format!(
                "{} of the {found} addresses are in. Import the file again for the rest.",
                index * CHANGED_PER_CALL
            );
            if index == 0 { problem } else { Problem { message: format!("{} {done}", problem.message), ..problem } }
        };
        added += answer.map_err(say_how_far)?["added"].as_u64().unwrap_or(0) as usize;
    }
    (view["added"], view["alreadyListed"]) = (added.into(), (found - added).into());
    ok(&view)
}

async fn change(request: &ApiRequest<'_>, change: SuppressionChange) -> Result<Value> {
    request.control(ChangeSuppressions { change, key: request.key.clone() }).await.map_err(for_mailer)
}

fn addresses(fields: &mut Fields) -> Result<Vec<String>> {
    let expected = format!("a list of 1 to {CHANGED_PER_CALL} addresses");
    let list =
        fields.take_if("addresses", &expected, |list: &Vec<String>| (1..=CHANGED_PER_CALL).contains(&list.len()))?;
    list.ok_or_else(|| invalid!("`addresses` is missing."))
}

fn note(fields: &mut Fields, name: &str) -> Result<Option<String>> {
    Ok(fields.take_if(name, "text of up to 1,024 bytes", |note: &String| note.len() <= MAX_NOTE_BYTES)?)
}

/// The rows that follow an address, and the address to go on from if there may be more.
async fn csv_rows(stubs: &Stubs, after: String) -> Result<(String, Option<String>)> {
    let found = stubs
        .call_control(&ListSuppressions { after, limit: EXPORTED_PER_CALL, ..ListSuppressions::default() })
        .await?;
    let next = found.get(EXPORTED_PER_CALL - 1).map(|last| last.address.clone());
    Ok((found.iter().map(suppression_csv::export_row).collect(), next))
}
