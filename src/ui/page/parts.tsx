import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Access } from '../../commands/report/report-format.js';

export const number = (value: number): string => value.toLocaleString('en');

/** Text whose `code spans` are set as code. No other markup is read. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

/** Like `Prose`, but the backticks stay, since in an expression they are part of what is to be typed. */
export function Advice({ text }: { text: string }) {
  return <>{text.split(/(`[^`]+`)/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Tag({ kind = '', children }: { kind?: string; children: ComponentChildren }) {
  return <span class={`tag ${kind}`}>{children}</span>;
}

export const ACCESS_LABELS: Record<Access, string> = { read: 'read-only', write: 'writes', destructive: 'destructive' };

const COPIED_MS = 1500;

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [said, say] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => say(''), COPIED_MS);
    return () => clearTimeout(timer);
  }, [said]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      say('Copied');
    } catch {
      say('Select it to copy');
    }
  };
  return (
    <button type="button" class="small" onClick={copy} aria-label={said || `Copy ${what}`} aria-live="polite">
      {said || 'Copy'}
    </button>
  );
}

/** Lines to paste into a mapping. */
export function Snippet({ text, what }: { text: string; what: string }) {
  return (
    <div class="snippet">
      <pre>{text}</pre>
      <CopyButton text={text} what={what} />
    </div>
  );
}

interface CardProps {
  title: ComponentChildren;
  /** Stands at the far end of the heading. */
  aside?: ComponentChildren;
  kind?: string;
  children: ComponentChildren;
}

export function Card({ title, aside, kind = '', children }: CardProps) {
  return (
    <section class={`card ${kind}`}>
      <header>
        <h3>{title}</h3>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

/** The heading of a view. The keyboard lands here when it leaves the list. */
export function ViewTitle({ children }: { children: ComponentChildren }) {
  return (
    <h2 id="view-title" tabIndex={-1}>
      {children}
    </h2>
  );
}

const JSON_TOKEN = /("(?:[^"\\]|\\.)*"(?:\s*:)?|-?\b\d[\d.eE+-]*|\b(?:true|false|null)\b)/;
/** Colouring makes an element of each token, which is slow for a long text. */
const MAX_COLOURED_CHARS = 60_000;

function tokenKind(token: string): string {
  if (!token.startsWith('"')) return 'json-literal';
  return token.endsWith(':') ? 'json-key' : 'json-string';
}

export function JsonText({ text }: { text: string }) {
  if (text.length > MAX_COLOURED_CHARS) return <pre class="code">{text}</pre>;
  const parts = text.split(JSON_TOKEN).map((part, index) =>
    index % 2 ? (
      <span key={index} class={tokenKind(part)}>
        {part}
      </span>
    ) : (
      part
    ),
  );
  return <pre class="code">{parts}</pre>;
}
