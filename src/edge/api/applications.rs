use serde_json::{Value, json};
use worker::web_sys::Response;

use super::{ApiRequest, ok};
use crate::relay::calls::GetStandings;
use crate::relay::cursor::Order;
use crate::relay::fields::Fields;
use crate::relay::sending::input::query_flag;
use crate::relay::sending::roster::RosterQuery;
use crate::relay::{Result, invalid};

pub async fn list(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let beyond = fields.text("since")?.map(|text| text.parse()).transpose();
    let beyond = beyond.map_err(|_| invalid!("`since` must be `next` from an earlier page."))?;
    let search = fields.text("search")?.map(|text| text.to_lowercase());
    let (only_troubled, limit) = (query_flag(&mut fields, "failing")?.unwrap_or(false), fields.limit(50, 250)?);
    fields.finish()?;
    let query = RosterQuery { only_troubled, search, beyond, order: Order::Desc, limit: limit + 1 };
    let found = request.control(GetStandings(query)).await?;
    let next = (found.len() > limit).then(|| found[limit - 1].0.to_string());
    ok(&json!({ "data": Value::from_iter(found.into_iter().take(limit).map(|(_, view)| view)), "next": next }))
}
