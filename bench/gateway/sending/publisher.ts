// A gateway that sends to customers, and requests to it like those of Svix's SDKs.
import { type Gateway, type Origin, newEvent, postHead, withGateway } from "../load.ts";

export interface Application {
  id: string;
  uid: string;
}

export class Publisher {
  readonly gateway: Gateway;
  /** Every endpoint's server. */
  readonly origin: Origin;
  readonly #token: string;

  constructor(gateway: Gateway, origin: Origin, token: string) {
    this.gateway = gateway;
    this.origin = origin;
    this.#token = token;
  }

  /** Each has one endpoint for each of `paths`. */
  async addApplications(count: number, paths: string[], { disabled = false } = {}): Promise<Application[]> {
    const applications: Application[] = [];
    while (applications.length < count) {
      const { id, uid } = await this.gateway.ok("POST", "/api/v1/app", { name: "Acme", uid: crypto.randomUUID() });
      for (const path of paths) {
        await this.gateway.ok("POST", `/api/v1/app/${id}/endpoint`, { url: this.origin.url + path, disabled });
      }
      applications.push({ id, uid });
    }
    return applications;
  }

  /** For `send`, with the payload that ingest is measured with. */
  request(application: Application): Buffer {
    const body = `{"eventType":"invoice.paid","payload":${newEvent()}}`;
    return Buffer.from(postHead(pathOf(application), this.#headers(), body) + body);
  }

  publish(application: Application, fields: object, key?: string): Promise<unknown> {
    return this.gateway.ok("POST", pathOf(application), { eventType: "invoice.paid", ...fields }, this.#headers(key));
  }

  #headers(key = `auto_${crypto.randomUUID()}`): Record<string, string> {
    return { authorization: `Bearer ${this.#token}`, "idempotency-key": key };
  }
}

const pathOf = ({ uid }: Application): string => `/api/v1/app/${uid}/msg?with_content=false`;

/** Runs `work` on a new gateway, with a token that has the scope `send`. */
export function withPublisher<Result>(
  options: { main?: string },
  work: (publisher: Publisher) => Promise<Result>,
): Promise<Result> {
  return withGateway({ ...options, vars: { ALLOW_PRIVATE_URLS: true } }, async (gateway, origin) => {
    const { token } = await gateway.ok("POST", "/api/tokens", { name: "publisher", scopes: ["send"] });
    return work(new Publisher(gateway, origin, token));
  });
}
