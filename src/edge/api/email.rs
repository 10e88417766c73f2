use worker::web_sys::Response;

use super::{ApiRequest, ok};
use crate::relay::email_search::{self, EmailQuery};
use crate::relay::fields::Fields;
use crate::relay::filter::{Filter, message_id};
use crate::relay::{Problem, Result};

pub async fn messages(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let (query, directory) = (query(fields)?, request.directory().await?);
    ok(&email_search::messages(&request.shards(&directory, &query.filter), query).await?)
}

pub async fn message(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = request.directory().await?;
    let found =
        email_search::message(&request.shards(&directory, &Filter::default()), message_id(&request.name)).await?;
    ok(&found.ok_or_else(|| Problem::not_found("message"))?)
}

pub async fn by_recipient(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let status = fields.take("status", "the kind of an email event, such as delivered or bounced")?;
    let (query, directory) = (EmailQuery { status, ..query(fields)? }, request.directory().await?);
    ok(&email_search::by_recipient(&request.shards(&directory, &query.filter), query).await?)
}

fn query(mut fields: Fields) -> Result<EmailQuery> {
    let (since, limit) = (fields.text("since")?, fields.limit(50, 100)?);
    let mut searched = fields.split_off(&["messageId", "recipient", "tag", "subjectLine", "source"]);
    fields.finish()?;
    Ok(EmailQuery { filter: Filter::take(&mut searched)?, status: None, since, limit })
}
