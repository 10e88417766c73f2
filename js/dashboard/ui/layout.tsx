import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { site } from "../lib/site.ts";
import { Icon } from "./icon.tsx";

interface PageHeaderProps {
  title: string;
  badge?: ComponentChildren;
  back?: { href: string; label: string };
  about?: ComponentChildren;
  /** The page's actions. */
  children?: ComponentChildren;
}

export function PageHeader({ title, badge, back, about, children }: PageHeaderProps) {
  useEffect(() => void (document.title = [title, site.name].filter(Boolean).join(" · ")), [title]);
  return (
    <header class="page-header">
      <div>
        {back && (
          <a class="back" href={back.href}>
            <Icon name="back" />
            {back.label}
          </a>
        )}
        <div class="title">
          <h1>{title}</h1>
          {badge}
        </div>
        {about && <p class="muted">{about}</p>}
      </div>
      {children && <div class="actions">{children}</div>}
    </header>
  );
}

interface CardProps {
  title?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, actions, children }: CardProps) {
  return (
    <section class="card">
      {title && (
        <header>
          <h2>{title}</h2>
          {actions && <div class="actions">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

/** Names and values. Those without a value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  const facts = Object.entries(of).filter(([, value]) => value != null && value !== false && value !== "");
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface TableProps {
  /** A heading that starts with # is over numbers. */
  columns: string[];
  class: string;
  children: ComponentChildren;
}

export function Table({ columns, class: name, children }: TableProps) {
  return (
    <table class={`table ${name}`}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col" class={column.startsWith("#") ? "number" : undefined}>
              {column.replace("#", "")}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

interface TileProps {
  label: string;
  value: string;
  note?: string;
  href?: string;
  isAlarming?: boolean;
}

export function Tile({ label, value, note, href, isAlarming }: TileProps) {
  const content = (
    <>
      <span>{label}</span>
      <strong class={isAlarming ? "alarming" : undefined}>{value}</strong>
      <small>{note}</small>
    </>
  );
  return href ? (
    <a class="tile" href={href}>
      {content}
    </a>
  ) : (
    <div class="tile">{content}</div>
  );
}
