// What the forms call the API's fields.

export const FILTER_LABELS = {
  status: "Status",
  source: "Source",
  endpoint: "Endpoint",
  type: "Type",
  from: "From",
  to: "Before",
  subject: "Subject",
  senderId: "Sender's id",
  recipient: "Recipient",
  tag: "Tag",
  messageId: "Message id",
  subjectLine: "Subject line",
  contains: "Body contains",
};

export const ENDPOINT_LABELS = {
  url: "URL",
  sources: "Sources",
  types: "Event types",
  retry: "Retries",
  rateLimit: "Rate limit",
  concurrency: "Concurrency",
  timeout: "Time-out",
  format: "Signature",
  service: "Service binding",
  headers: "Extra headers",
  ordered: "Order",
  filter: "Filter",
  transform: "Transform",
  queue: "Queue",
};

export const FIELD_LABELS = {
  ...FILTER_LABELS,
  ...ENDPOINT_LABELS,
  setHeaders: ENDPOINT_LABELS.headers,
  headerVersions: ENDPOINT_LABELS.headers,
  addresses: "Addresses",
  note: "Note",
  column: "Column",
  uid: "Uid",
};
