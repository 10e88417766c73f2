use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, ok};
use crate::relay::email_search::{self, EmailQuery};
use crate::relay::fields::Fields;
use crate::relay::filter::{Filter, message_id};
use crate::relay::summary::Directory;
use crate::relay::{Problem, Result};

pub async fn messages(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let (query, directory) = query(request, fields).await?;
    let page = email_search::messages(&request.shards(&directory, &query.filter), &query).await?;
    ok(&request.warned(json!(page), &query.filter, &directory))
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
    let (query, directory) = query(request, fields).await?;
    let query = EmailQuery { status, ..query };
    let page = email_search::by_recipient(&request.shards(&directory, &query.filter), &query).await?;
    ok(&request.warned(json!(page), &query.filter, &directory))
}

async fn query(request: &ApiRequest<'_>, mut fields: Fields) -> Result<(EmailQuery, Directory)> {
    let (since, limit) = (fields.text("since")?, fields.limit(50, 100)?);
    let mut searched = fields.split_off(&["messageId", "recipient", "tag", "subjectLine", "source"]);
    fields.finish()?;
    let (typed, directory) = (Filter::take(&mut searched)?, request.directory().await?);
    let filter = request.shards(&directory, &typed).as_stored(typed).await?;
    Ok((EmailQuery { filter, status: None, since, limit }, directory))
}
