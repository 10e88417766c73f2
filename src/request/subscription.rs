/// What the receiver has set up at the sender: the options that a provider's own functions may read.
///
/// No `Debug`, since it holds Meta's token.
#[derive(Clone, Default)]
pub(crate) struct Subscription {
    /// Whether the provider's superseded schemes are in use.
    pub legacy: bool,
    pub public_url: Option<String>,
    pub topic_arn: Option<String>,
    pub webhook_id: Option<String>,
    pub endpoint_id: Option<String>,
    pub verify_token: Option<String>,
}
