// One event of each provider, cut down to its envelope, with the `type` that hooksieve should report.
//
// Each is built from a message: its `id`, `subject`, `attempt`, a free `note`, the event's time as `iso`, `seconds`
// or `ms`, and the `time` that is signed. `lacks` names what is not reported.

const stripeLike = (m) => ({
  id: m.id,
  object: "event",
  type: "invoice.paid",
  created: m.seconds,
  data: { object: { id: m.subject, description: m.note } },
});

const typed = (type, timeField) => ({
  type,
  build: (m) => ({ type, [timeField]: m.iso, data: { id: m.subject, name: m.note } }),
});

const emailBounced = {
  type: "email.bounced",
  build: (m) => ({ type: "email.bounced", created_at: m.iso, data: { email_id: m.subject, subject: m.note } }),
};

const adyenItem = (m, eventCode = "AUTHORISATION") => ({
  NotificationRequestItem: {
    additionalData: { authCode: "065696" },
    amount: { currency: "EUR", value: m.seconds % 100_000 },
    eventCode,
    eventDate: m.iso.replace(".000Z", "+00:00"),
    merchantAccountCode: "ShopECOM",
    merchantReference: m.note,
    originalReference: m.subject,
    pspReference: m.id,
    success: "true",
  },
});

export const TOPIC_ARN = "arn:aws:sns:eu-west-1:123456789012:mail";

export const payloads = {
  "standard-webhooks": typed("contact.created", "timestamp"),
  svix: typed("invoice.paid", "timestamp"),
  rasket: emailBounced,
  resend: emailBounced,
  clerk: {
    type: "user.created",
    build: (m) => ({
      data: { id: m.subject, username: m.note },
      object: "event",
      timestamp: m.ms,
      type: "user.created",
    }),
  },
  openai: {
    type: "batch.completed",
    build: (m) => ({
      id: m.id,
      object: "event",
      created_at: m.seconds,
      type: "batch.completed",
      data: { id: m.subject },
    }),
  },
  polar: typed("order.paid", "timestamp"),
  supabase: {
    type: "send-sms",
    build: (m) => ({
      metadata: { uuid: m.id, time: m.iso, name: "send-sms" },
      user: { id: m.subject, user_metadata: { name: m.note } },
      sms: { otp: "561166" },
    }),
  },
  replicate: {
    type: "succeeded",
    build: (m) => ({
      id: m.subject,
      status: "succeeded",
      created_at: "2020-01-01T00:00:00Z",
      completed_at: m.iso,
      logs: m.note,
    }),
  },
  brex: {
    type: "TRANSFER_PROCESSED",
    lacks: ["time"],
    build: (m) => ({ event_type: "TRANSFER_PROCESSED", transfer_id: m.subject, company_id: "cuacc_1" }),
  },
  gitlab: {
    type: "merge_request",
    build: (m) => ({
      object_kind: "merge_request",
      object_attributes: {
        url: m.subject,
        title: m.note,
        updated_at: m.iso.replace("T", " ").replace(".000Z", " UTC"),
      },
    }),
  },
  "timestamped-hmac": { type: "invoice.paid", build: stripeLike },
  stripe: { type: "invoice.paid", build: stripeLike },
  "stripe, thin events": {
    type: "v1.billing.meter.no_meter_found",
    build: (m) => ({
      id: m.id,
      object: "v2.core.event",
      type: "v1.billing.meter.no_meter_found",
      created: m.iso,
      related_object: { id: m.subject, type: "billing.meter", url: "/v1/billing/meters/mtr_1" },
    }),
  },
  github: {
    type: "issues.opened",
    build: (m) => ({ action: "opened", issue: { html_url: m.subject, body: m.note, updated_at: m.iso } }),
  },
  shopify: { type: "orders/create", build: (m) => ({ id: m.subject, note: m.note }) },
  "shopify, Events headers": { type: "Product.update", build: (m) => ({ id: m.subject, title: m.note }) },
  slack: {
    type: "app_mention",
    build: (m) => ({
      type: "event_callback",
      event: { type: "app_mention", channel: m.subject, text: m.note },
      event_id: m.id,
      event_time: m.seconds,
    }),
  },
  "slack, commands": {
    type: "/deploy",
    lacks: ["time"],
    build: (m) => new URLSearchParams({ command: "/deploy", channel_id: m.subject, text: m.note, trigger_id: m.id }),
  },
  twilio: {
    type: "received",
    lacks: ["time"],
    build: (m) =>
      new URLSearchParams([
        ...Object.entries({
          To: "+15005550006",
          SmsStatus: "received",
          MessageSid: m.subject,
          Body: m.note,
          FromZip: "",
        }),
        ...["b", "a", "b"].map((value) => ["MessagingBinding.Address", value]),
      ]),
  },
  // An Event Streams array is one event, with nothing read from its items.
  "twilio, JSON": {
    lacks: ["time", "subject"],
    build: (m) => [
      {
        specversion: "1.0",
        type: "com.twilio.messaging.message.sent",
        id: m.id,
        time: m.iso,
        data: { messageSid: m.subject, body: m.note },
      },
    ],
  },
  sendgrid: {
    type: "bounce",
    build: (m) =>
      `[${JSON.stringify({ event: "bounce", reason: m.note, sg_event_id: m.id, sg_message_id: m.subject, timestamp: m.seconds })}]\r\n`,
  },
  mailgun: {
    type: "failed",
    build: (m) => ({
      "event-data": {
        id: m.id,
        event: "failed",
        timestamp: m.seconds + 0.0001,
        message: { headers: { "message-id": m.subject, subject: m.note } },
      },
    }),
  },
  postmark: {
    type: "Open",
    build: (m) => ({ RecordType: "Open", MessageID: m.subject, ReceivedAt: m.iso.replace("Z", "0000Z"), Tag: m.note }),
  },
  "aws-sns": {
    type: "Bounce",
    build: (m) => ({
      Type: "Notification",
      MessageId: m.id,
      TopicArn: TOPIC_ARN,
      ...(m.seconds % 2 ? { Subject: "Amazon SES Email Event Notification" } : {}),
      Message: JSON.stringify({ eventType: "Bounce", mail: { messageId: m.subject, source: m.note } }),
      Timestamp: m.time,
      SigningCertURL: `https://sns.eu-west-1.amazonaws.com/SimpleNotificationService-${m.keyName}.pem`,
    }),
  },
  mandrill: {
    type: "hard_bounce",
    build: (m) =>
      new URLSearchParams({
        mandrill_events: JSON.stringify([
          { event: "hard_bounce", _id: m.subject, ts: m.seconds, msg: { subject: m.note } },
        ]),
      }),
  },
  brevo: {
    type: "delivered",
    build: (m) => ({ event: "delivered", id: 26224, "message-id": m.subject, ts_epoch: m.ms, subject: m.note }),
  },
  sparkpost: {
    type: "bounce",
    build: (m) => [
      {
        msys: {
          message_event: {
            type: "bounce",
            event_id: m.id,
            message_id: m.subject,
            timestamp: `${m.seconds}`,
            subject: m.note,
          },
        },
      },
    ],
  },
  paddle: {
    type: "transaction.completed",
    build: (m) => ({
      event_id: m.id,
      event_type: "transaction.completed",
      occurred_at: m.iso.replace("Z", "000Z"),
      notification_id: `ntf_${m.attempt}`,
      data: { id: m.subject, custom_data: { note: m.note } },
    }),
  },
  "lemon-squeezy": {
    type: "order_created",
    build: (m) => ({
      meta: { event_name: "order_created", webhook_id: "one-for-all" },
      data: {
        type: "orders",
        id: m.subject,
        attributes: { user_name: m.note, updated_at: m.iso.replace("Z", "000Z") },
      },
    }),
  },
  square: {
    type: "payment.updated",
    build: (m) => ({
      type: "payment.updated",
      event_id: m.id,
      created_at: m.iso,
      data: { id: m.subject, object: { note: m.note } },
    }),
  },
  razorpay: {
    type: "payment.captured",
    build: (m) => ({
      entity: "event",
      event: "payment.captured",
      payload: { payment: { entity: { id: m.subject, description: m.note } } },
      created_at: m.seconds,
    }),
  },
  adyen: {
    type: "AUTHORISATION",
    build: (m) => ({ live: "false", notificationItems: [adyenItem(m), adyenItem(m, "CAPTURE")] }),
  },
  "adyen, whole body": {
    type: "balancePlatform.transfer.updated",
    build: (m) => ({
      data: { id: m.subject, description: m.note },
      timestamp: m.iso,
      type: "balancePlatform.transfer.updated",
    }),
  },
  paypal: {
    type: "PAYMENT.CAPTURE.COMPLETED",
    build: (m) => ({
      id: m.id,
      create_time: m.iso,
      event_type: "PAYMENT.CAPTURE.COMPLETED",
      summary: m.note,
      resource: { id: m.subject },
    }),
  },
  discord: {
    type: "APPLICATION_COMMAND",
    lacks: ["time"],
    build: (m) => ({ id: m.id, type: 2, channel_id: m.subject, data: { name: m.note } }),
  },
  "discord-events": {
    type: "ENTITLEMENT_CREATE",
    build: (m) => ({
      version: 1,
      type: 1,
      event: {
        type: "ENTITLEMENT_CREATE",
        timestamp: m.iso.replace("Z", "000"),
        data: { id: m.subject, name: m.note },
      },
    }),
  },
  linear: {
    type: "Issue.create",
    build: (m) => ({
      action: "create",
      type: "Issue",
      createdAt: m.iso,
      data: { id: m.subject, title: m.note },
      webhookId: "one-for-all",
      webhookTimestamp: Number(m.time),
    }),
  },
  zoom: {
    type: "meeting.started",
    build: (m) => ({
      event: "meeting.started",
      payload: { object: { id: "1", uuid: m.subject, topic: m.note } },
      event_ts: m.ms,
    }),
  },
  meta: {
    type: "messages",
    build: (m) => {
      const messages = [{ from: m.subject, id: m.id, timestamp: `${m.seconds}`, type: "text", text: { body: m.note } }];
      return {
        object: "whatsapp_business_account",
        entry: [{ id: "1", changes: [{ field: "messages", value: { messages } }] }],
      };
    },
  },
  hubspot: {
    type: "contact.propertyChange",
    build: (m) => [
      {
        eventId: 100,
        subscriptionType: "contact.propertyChange",
        occurredAt: m.ms,
        attemptNumber: m.attempt,
        objectId: m.subject,
        propertyValue: m.note,
      },
    ],
  },
  vercel: {
    type: "deployment.created",
    build: (m) => ({
      id: m.id,
      type: "deployment.created",
      createdAt: m.ms,
      payload: { deployment: { id: m.subject, name: m.note } },
    }),
  },
  sentry: {
    type: "issue.created",
    build: (m) => ({ action: "created", data: { issue: { id: m.subject, title: m.note, firstSeen: m.iso } } }),
  },
  workos: {
    type: "user.created",
    build: (m) => ({ id: m.id, event: "user.created", created_at: m.iso, data: { id: m.subject, first_name: m.note } }),
  },
  typeform: {
    type: "form_response",
    build: (m) => ({
      event_id: m.id,
      event_type: "form_response",
      form_response: { token: m.subject, submitted_at: m.iso, hidden: { note: m.note } },
    }),
  },
  calendly: {
    type: "invitee.created",
    build: (m) => ({ event: "invitee.created", created_at: m.iso, payload: { uri: m.subject, name: m.note } }),
  },
  mux: {
    type: "video.asset.ready",
    build: (m) => ({
      type: "video.asset.ready",
      id: m.id,
      created_at: m.iso,
      object: { type: "asset", id: m.subject },
      data: { passthrough: m.note },
      attempts: Array.from({ length: m.attempt }, () => ({ response_status_code: 500 })),
    }),
  },
  zendesk: {
    type: "zen:event-type:user.created",
    build: (m) => ({ type: "zen:event-type:user.created", time: m.iso, subject: m.subject, detail: { name: m.note } }),
  },
  intercom: {
    type: "conversation.user.replied",
    build: (m) => ({
      type: "notification_event",
      id: m.id,
      topic: "conversation.user.replied",
      created_at: m.seconds,
      delivery_attempts: m.attempt,
      data: { item: { id: m.subject, title: m.note } },
    }),
  },
  twitch: {
    type: "channel.update",
    build: (m) => ({
      subscription: { id: "one-for-all", type: "channel.update", status: "enabled" },
      event: { broadcaster_user_id: m.subject, title: m.note },
    }),
  },
  telnyx: {
    type: "message.received",
    build: (m) => ({
      data: { event_type: "message.received", id: m.id, occurred_at: m.iso, payload: { id: m.subject, text: m.note } },
      meta: { attempt: m.attempt },
    }),
  },
  pagerduty: {
    type: "incident.triggered",
    build: (m) => ({
      event: { id: m.id, event_type: "incident.triggered", occurred_at: m.iso, data: { id: m.subject, title: m.note } },
    }),
  },
  notion: {
    type: "page.created",
    build: (m) => ({
      id: m.id,
      timestamp: m.iso,
      type: "page.created",
      workspace_name: m.note,
      attempt_number: m.attempt,
      entity: { id: m.subject, type: "page" },
    }),
  },
};
