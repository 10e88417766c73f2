use serde_json::{Value, json};
use worker::web_sys::Response;

use super::{ApiRequest, ok};
use crate::edge::host;
use crate::relay::access::ADMIN_NAME;
use crate::relay::audit::{AuditEntry, AuditQuery};
use crate::relay::calls::{BeginAudit, EndAudit, GetAudit};
use crate::relay::cursor::MAX_SEQ;
use crate::relay::fields::Fields;
use crate::relay::network::{CallError, Network};
use crate::relay::{Result, invalid};

pub async fn list(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let before = fields.text("since")?.map_or(Ok(MAX_SEQ), |text| text.parse());
    let before = before.map_err(|_| invalid!("`since` must be `next` from an earlier page."))?;
    let (target, token, limit) = (fields.text("target")?, fields.text("token")?, fields.limit(100, 500)?);
    fields.finish()?;
    let found = request.control(GetAudit(AuditQuery { before, target, token, limit: limit + 1 })).await?;
    let next = (found.len() > limit).then(|| found[limit - 1].0.to_string());
    ok(&json!({ "data": Value::from_iter(found.iter().take(limit).map(|(id, entry)| entry.view(*id))), "next": next }))
}

/// Writes the entry, and only then makes the change.
pub async fn recording(
    request: &ApiRequest<'_>,
    entry: AuditEntry,
    change: impl Future<Output = Result<Response>>,
) -> Result<Response> {
    let call = BeginAudit { entry, key: request.key.clone() };
    let (id, is_new) = match request.stubs.call_control(&call).await {
        Ok(begun) => begun,
        // Old code refuses the call during a deploy, and so does a full disk, which the admin must be able to act on.
        Err(CallError::Refused(problem)) if request.holder.name == ADMIN_NAME => {
            host::log_problem("audit_failed", &problem);
            return change.await;
        }
        Err(error) => return Err(error.into()),
    };
    let answer = change.await;
    let done = match &answer {
        Ok(_) => {
            let target = request.target.take().unwrap_or(call.entry.target);
            Some(AuditEntry { target, is_confirmed: true, ..call.entry })
        }
        Err(problem) if problem.status < 500 && is_new => None,
        Err(_) => return answer,
    };
    // If this is lost, the entry says that the outcome is unknown.
    let _ = request.control(EndAudit { id, done }).await;
    answer
}
