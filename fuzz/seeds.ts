// What each target starts from.
import { X509Certificate, createPublicKey } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { type ProviderInfo, providers } from "hooksieve";
import { makeSample, sampleTypes } from "../js/samples/index.ts";

const fixtures = new URL("../tests/fixtures/", import.meta.url);
const fixture = (name: string): string => readFileSync(new URL(name, fixtures), "utf8");
const pems = readdirSync(fixtures)
  .filter((name) => name.endsWith(".pem"))
  .map(fixture);
const jwks = pems.map((pem) => ({ ...createPublicKey(pem).export({ format: "jwk" }), kid: "test-key", use: "sig" }));
const chain = fixture("chain-private.pem").match(/-----BEGIN CERTIFICATE[^]+?END CERTIFICATE-----/g)!;

type Seed = string | Uint8Array;

const MULTIPART = '--b\r\nContent-Disposition: form-data; name="token"\r\n\r\n1\r\n--b--\r\n';
const CUSTOM = { header: "X-Sig", prefix: "v1=", content: "{id}.{timestamp}.{header:x-extra}{url}{method}{body}" };
const PLACES = { id: "/id|x-id", type: "/type", occurredAt: "/at", subject: "/data/n", batch: "/events" };

const after = (start: number[], rest: Seed): Seed => Buffer.concat([Buffer.from(start), Buffer.from(rest)]);

/** An input's first two bytes pick its preset. */
function forEachPreset(make: (provider: ProviderInfo) => Seed[]): Seed[] {
  return providers.flatMap((info, index) => make(info).map((seed) => after([index % 256, index >> 8], seed)));
}

/** Every preset with every key would be thousands of inputs that do the same. */
const isFirstOfKind = (info: ProviderInfo): boolean => providers.find(({ key }) => key === info.key) === info;

const CLAIMS = '{"iat":1800000000.5,"nbf":1,"exp":1800000060,"aud":["till","shop"],"id":"1","data":{"n":[1]}}';
const TOKEN = `${Buffer.from('{"alg":"HS256"}').toString("base64url")}.${Buffer.from(CLAIMS).toString("base64url")}.AAAA`;
const XML = '<?xml version="1.0"?><a b="c"><x/><b><c>1 &amp; 2</c></b><!-- <d> --></a>';

const json = (...values: object[]): string[] => values.map((value) => JSON.stringify(value));
const samples = ({ name }: ProviderInfo): string[] => sampleTypes(name).map((type) => makeSample(name, type).body);

export const seeds: Record<string, () => Seed[]> = {
  headers: () => forEachPreset(() => ["$\n".repeat(8), "$, $\nt=1,$ v1,AAAA\n$\n$\n$\n$\n$"]),
  signatures: () => forEachPreset(() => [0, 1, 2].map((header) => after([header, 0, 9, 0, 1], '",'))),
  secrets: () =>
    forEachPreset((info) => [
      ...(isFirstOfKind(info) ? [...pems, ...json({ keys: jwks.slice(0, 4) }, ...jwks)] : []),
      `"v1,whsec_${"QUJD".repeat(8)}"\n`,
      `whpk_${"Q".repeat(43)}=`,
      "a:b",
      "0f".repeat(32),
    ]),
  events: () => forEachPreset((info) => [...samples(info), gzipSync(samples(info)[0]!), MULTIPART, "a=1&b=%7B%7D"]),
  tokens: () => [
    after([0], TOKEN),
    after([1], `{"alg":"HS256","kid":"a","typ":"JWT"}\n${CLAIMS}`),
    after([2], CLAIMS),
    ...[3, 4, 5].map((form, place) => after([form], new X509Certificate(chain[place]!).raw)),
  ],
  key_sets: () =>
    [
      ...json({ keys: jwks.slice(0, 4) }, ...jwks, { ...jwks[0], expired_at: 1 }),
      ...pems.map((pem) => JSON.stringify(pem)),
    ].flatMap((set) => [0, 1, 2, 3].map((algorithm) => after([algorithm], `test-key\n${set}`))),
  pointers: () => [
    `/$xml/a/*/c\n${XML}`,
    `/a/$base64/$xml/a/b/c\n{"a":"${btoa(XML)}"}`,
    `/a/$base64/$json/id\n{"a":"${btoa(CLAIMS)}"}`,
    `/a/$jwt/data/n/0\n{"a":"${TOKEN}"}`,
    `/a/$json/aud/1\n${JSON.stringify({ a: CLAIMS })}`,
    `/$main/*/0|/$name\n{"id":1,"order":{"n":[1]}}`,
    `/../id|?id\n{"id":1,"events":[{},{"id":2}]}`,
  ],
  diagnosis: () => forEachPreset((provider) => [samples(provider)[0]!, '{\r\n "a": "\\u00e9/é<"\r\n}', "e30="]),
  schemes: () =>
    json(
      { provider: { name: "acme", ...CUSTOM, ...PLACES, timestamp: "t=", hash: "sha512", encoding: "base64" } },
      { provider: { header: "x-sig", timestamp: "/data/at", timeUnit: "rfc3339", key: "hex", eventsOf: "sendgrid" } },
      { provider: { auth: "token", header: "x-token" }, dedup: { pointer: "/data/n" }, tolerance: 1.5 },
      { provider: { auth: "jwt", algorithm: "HS256", header: "x-token", claims: { h: "{sha256}", aud: "{url}" } } },
      { provider: { auth: "jwt", algorithm: "HS512", field: "/token", timestamp: "/iat", pins: { "/type": ["a"] } } },
      { provider: { auth: "token", field: "/key", batch: "/events", dedup: ["body", "/../id"] } },
      { provider: { header: "x-sig", handshakes: { challenge: "?c", json: { a: "{hmac}" } }, probes: ["HEAD"] } },
      { provider: "twilio", public_url: "https://a.example/b?c", dedup: "body", legacy: true, maxBodyBytes: 100 },
    ),
  config: () =>
    json(
      { SOURCES: { a: { provider: "mailgun", secret: ["SECRET"], shards: 2, mode: "proxy", tolerance: 9 } } },
      { SOURCES: '{"b":{"provider":"meta","secret":"SECRET","verify_token":"T","diagnose":true}}', T: "t" },
      {
        RETENTION_DAYS: "3",
        STORAGE_LIMIT_MB: 5,
        REFUSAL_SPIKE: 1,
        ALERT_URL: "https://a.example",
        ADMIN_TOKEN: "'t'",
      },
      { url: "http://[::1]:1/a", types: ["a.*"], sources: ["*"], retry: [1, 2.5], headers: { "X-A": "b" }, timeout: 1 },
      { url: "https://a.example", secret: "s", format: "timestamped-hmac", rateLimit: 2, ordered: true, service: "S" },
    ),
  programs() {
    const cases = readFileSync(new URL("../relay/jq_cases.txt", fixtures), "utf8").split("\n");
    const body = '{"id":"a1","created":1.5,"data":{"object":{"id":"b","lines":[{"n":3},{"n":12345678901234567890}]}}}';
    return cases.map((line) => `${line.split(" ==> ")[0]}\n${body}`);
  },
  cursors: () => [
    "a1_0_0-5f_1-60",
    "d1_1fffffffffffff_2-1",
    "evt_06651728988000000a",
    "type=a.*&status=failed&from=2027-01-31&to=2027-01-31T12:00:00+01:00&tag=a%3Db&recipient=A <a@b>&limit=7",
    "Fri, 15 Jan 2027 08:10:00 GMT",
  ],
};

/** The words that the parsers look for: those in the string literals of the source and the presets. */
export function dictionary(): string {
  const source = new URL("../src/", import.meta.url);
  const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((name) => /\.(rs|toml)$/.test(name));
  const literals = files.flatMap((name) => readFileSync(new URL(name, source), "utf8").match(/"[^"\s]+"/g) ?? []);
  const words = new Set(literals.flatMap((literal) => literal.match(/[\w.-]{2,40}/g) ?? []));
  return Array.from(words, (word) => `"${word}"\n`).join("");
}
