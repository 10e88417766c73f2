import { useLayoutEffect, useRef } from "preact/hooks";
import type { Holder } from "../../gateway-api.ts";
import { pastedToken } from "../../gateway-helpers.ts";
import { answerOf, type ApiError, request } from "../lib/api.ts";
import { useAction } from "../lib/resource.ts";
import { signIn } from "../lib/session.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, Field, formText } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { Brand } from "./navigation.tsx";

const REFUSALS = new Map<string | undefined, string>([
  ["unauthorized", "That is not one of this gateway's tokens."],
  ["forbidden", "That token is valid, but the dashboard needs one with the scope read, operate or admin."],
]);

export function SignIn({ notice }: { notice: string | undefined }) {
  const input = useRef<HTMLInputElement>(null);
  const action = useAction(checkToken);
  useLayoutEffect(() => {
    document.title = "Sign in · hooksieve";
    input.current?.focus();
  }, []);

  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    void action.run(new FormData(event.currentTarget as HTMLFormElement));
  }
  const problem = action.error ?? notice;
  return (
    <main class="sign-in">
      <Brand />
      <form class="card" onSubmit={onSubmit}>
        <div>
          <h1>Sign in</h1>
          <p class="muted">to the gateway at {location.host}</p>
        </div>
        <Field
          label="Admin token or named token"
          hint="Under hooksieve serve, the admin token is in the file admin-token in the data folder. On Cloudflare it is the Worker secret ADMIN_TOKEN, and under wrangler dev it is in .dev.vars."
        >
          <input ref={input} name="token" type="password" autocomplete="current-password" required />
        </Field>
        <Checkbox name="remember">Stay signed in on this device</Checkbox>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <Button type="submit" kind="primary" busy={action.busy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}

async function checkToken(form: FormData): Promise<void> {
  const token = pastedToken(formText(form, "token"));
  if (/[^ -~]/.test(token)) throw new Error("The token has a character that is not ASCII. Copy it again.");
  const response = await request("/me", {}, token).catch((error: ApiError) => {
    throw new Error(REFUSALS.get(error.code) ?? error.message);
  });
  signIn(token, await answerOf<Holder>(response), form.has("remember"));
}
