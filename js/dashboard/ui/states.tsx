// What stands in for content: notices, and the loading, empty and failed states.
import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import type { ApiError } from "../lib/api.ts";
import type { Paged } from "../lib/paging.ts";
import type { Resource } from "../lib/resource.ts";
import { inFormWords } from "../lib/site.ts";
import { Button } from "./button.tsx";
import { Icon, type IconName } from "./icon.tsx";

interface NoticeProps {
  tone: "good" | "warn" | "bad";
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, action, children }: NoticeProps) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "good" ? "check" : "warning"} />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Warnings({ of: warnings = [] }: { of: string[] | undefined }) {
  return (
    <>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {inFormWords(warning)}
        </Notice>
      ))}
    </>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon, title, action, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

/** Keeps the frame in use when a page fails to draw. */
export function Guarded({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary();
  if (!error) return <>{children}</>;
  return (
    <Empty icon="warning" title="This page could not be shown">
      {String(error)}
    </Empty>
  );
}

interface LoadedProps<Data> {
  from: Resource<Data>;
  /** Where to go if there is no such thing. */
  back?: { href: string; label: string };
  children(data: Data): ComponentChildren;
}

export function Loaded<Data>({ from: { data, error, reload }, back, children }: LoadedProps<Data>) {
  const retry = <Button onClick={reload}>Try again</Button>;
  if ((error as ApiError | undefined)?.status === 404) {
    return (
      <Empty icon="search" title="Not found" action={back && <a href={back.href}>Back to {back.label}</a>}>
        {error!.message}
      </Empty>
    );
  }
  if (data !== undefined) {
    return (
      <>
        {error && (
          <Notice tone="warn" action={retry}>
            {error.message} What you see may be out of date.
          </Notice>
        )}
        {children(data)}
      </>
    );
  }
  return error ? (
    <Empty icon="warning" title="This could not be loaded" action={retry}>
      {error.message}
    </Empty>
  ) : (
    <div class="skeleton" role="progressbar" aria-label="Loading" />
  );
}

export function ShowMore({ of: list, children }: { of: Paged<unknown>; children: string }) {
  if (!list.data?.more) return null;
  return (
    <div class="show-more">
      <Button busy={list.isLoadingMore} onClick={list.showMore}>
        {children}
      </Button>
    </div>
  );
}
