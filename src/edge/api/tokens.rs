use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, data, no_content, ok, sign_in};
use crate::edge::host;
use crate::relay::Result;
use crate::relay::access::{AccessToken, Holder, new_token, token_hash};
use crate::relay::calls::{AddAccessToken, GetAccessTokens, RevokeAccessToken};
use crate::relay::fields::Fields;
use crate::relay::sign_in::bearer;

pub async fn me(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&request.holder)
}

pub async fn list(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    data(request.control(GetAccessTokens).await?.iter().map(AccessToken::view))
}

pub async fn add(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let holder = Holder::take(&mut fields)?;
    fields.finish()?;
    request.name_target(&holder.name);
    let askers_token = bearer(request.invocation.header("authorization")).unwrap_or_default();
    let seed = hex::encode(host::random_bytes::<32>());
    let hash = token_hash(&new_token(askers_token, &seed)?);
    let (added, seed) = request.control(AddAccessToken { holder, hash, seed, key: request.key.clone() }).await?;
    let (mut view, token) = (added.view(), new_token(askers_token, &seed)?);
    // It is another if someone else has repeated the request.
    if token_hash(&token) == added.hash {
        view["token"] = json!(token);
    }
    ok(&view)
}

pub async fn revoke(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    request.control(RevokeAccessToken { name: request.name.clone(), key: request.key.clone() }).await?;
    sign_in::note_revoked(&request.name);
    no_content()
}
