// An app as Stripe's guide has it, which knows nothing of hooksieve.
import { createRequire } from "node:module";

const require = createRequire(new URL("../handlers/", import.meta.url));

export function stripeApp(secret, handle) {
  const [express, Stripe] = [require("express"), require("stripe")];
  return express().post("/webhook", express.raw({ type: "application/json" }), (request, response) => {
    try {
      handle(Stripe.webhooks.constructEvent(request.body, request.headers["stripe-signature"], secret));
    } catch (error) {
      return response.status(400).send(`Webhook Error: ${error.message}`);
    }
    response.json({ received: true });
  });
}

/** A request as Stripe sends it, signed by Stripe's own package. */
export function fromStripe(secret, event) {
  const payload = JSON.stringify(event, null, 2);
  const signature = require("stripe").webhooks.generateTestHeaderString({ payload, secret });
  const headers = { "content-type": "application/json; charset=utf-8", "stripe-signature": signature };
  return { method: "POST", headers, body: payload };
}
