import { Fragment } from 'preact';
import { useState } from 'preact/hooks';
import type {
  Conduct,
  Fate,
  FlatArgument,
  InputField,
  ReportedRequest,
  ReportedTool,
} from '../../commands/report/report-format.js';
import { Card, Prose, Tag } from './parts.js';

const FATE_LABELS: Record<Fate, string> = {
  fixed: 'fixed',
  constant: 'constant',
  paging: 'paging',
  configured: 'config',
  login: 'login',
  'not offered': 'not offered',
};

const REQUEST_TITLES: Record<ReportedRequest['purpose'], string> = {
  call: 'What the service gets',
  poll: 'Each poll',
  cancel: 'To cancel the job',
};

/** The rows that light up together: an argument and its fields. */
interface Lighting {
  lit: readonly string[];
  light(paths: readonly string[]): void;
}

/** `lines[]` and `lines` are one row of the tree. */
const rowOf = (path: string): string => path.replace(/(\[\])+$/, '');

function litRow(paths: readonly string[], { lit, light }: Lighting) {
  const rows = paths.map(rowOf);
  return { class: rows.some((row) => lit.includes(row)) ? 'row lit' : 'row', onPointerEnter: () => light(rows) };
}

interface TreeProps {
  fields: InputField[];
  args: FlatArgument[];
  lighting: Lighting;
}

/** More fields than this that are not offered are folded away, so that those that are sent stand together. */
const MAX_LEFT_OUT = 3;

function Tree({ fields, args, lighting }: TreeProps) {
  const leftOut = fields.filter(({ fate }) => fate === 'not offered');
  if (leftOut.length <= MAX_LEFT_OUT) return <Rows fields={fields} args={args} lighting={lighting} />;
  return (
    <>
      <Rows fields={fields.filter(({ fate }) => fate !== 'not offered')} args={args} lighting={lighting} />
      <details class="not-offered">
        <summary class="soft">{leftOut.length} fields that are not offered</summary>
        <Rows fields={leftOut} args={args} lighting={lighting} />
      </details>
    </>
  );
}

function Rows({ fields, args, lighting }: TreeProps) {
  return (
    <ul>
      {fields.map(({ name, path, type, required, fate, sent, codec, more, fields: inner }) => {
        const filler = args.find(({ paths }) => paths.map(rowOf).includes(rowOf(path)));
        return (
          <li key={name} class={fate === 'not offered' ? 'left-out' : undefined}>
            <div {...litRow(filler ? [path] : [], lighting)}>
              <code>{name}</code>
              <span class="type">
                {type}
                {more && ' {…}'}
              </span>
              {required && <Required />}
              {filler && <span class="filler">← {filler.name}</span>}
              {sent !== undefined && <span class="sent">{sent}</span>}
              {fate && <Tag kind={fate === 'not offered' ? '' : 'supplied'}>{FATE_LABELS[fate]}</Tag>}
              {codec && <Tag kind="codec">{codec}</Tag>}
            </div>
            {inner && <Tree fields={inner} args={args} lighting={lighting} />}
          </li>
        );
      })}
    </ul>
  );
}

export function Required() {
  return <span class="required">required</span>;
}

function Argument({ argument, lighting }: { argument: FlatArgument; lighting: Lighting }) {
  const { name, type, required, folded, paths, description, keywords = {} } = argument;
  return (
    <li class={name.includes('.') ? 'inside' : undefined}>
      <div {...litRow(paths, lighting)}>
        <code>{name}</code>
        <span class="type">{type}</span>
        {required && <Required />}
        {folded && <Tag kind="warning">folded</Tag>}
        <span class="wire">{paths.join(', ')}</span>
        {description && (
          <p class="soft">
            <Prose text={description} />
          </p>
        )}
        {Object.entries(keywords).map(([key, value]) => (
          <span key={key} class="keyword">
            {key}{' '}
            {(Array.isArray(value) && key !== 'default' ? value : [value]).map((each, nth) => (
              <samp key={nth}>{JSON.stringify(each)}</samp>
            ))}
          </span>
        ))}
      </div>
    </li>
  );
}

function Settings({ settings }: Pick<Conduct, 'settings'>) {
  return (
    <dl class="settings">
      {settings.map(([key, value]) => (
        <Fragment key={key}>
          <dt>{key}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** What a model fills in, beside each request that it leads to, and what else the tool does. */
export function MappingView({ tool }: { tool: ReportedTool }) {
  const [lit, light] = useState<readonly string[]>([]);
  const lighting = { lit, light };
  return (
    <div class="sides mapping" onPointerLeave={({ pointerType }) => pointerType === 'mouse' && light([])}>
      <Card kind="flat" title="What a model fills in">
        {tool.arguments.length === 0 && <p class="soft">No arguments.</p>}
        <ul>
          {tool.arguments.map((argument) => (
            <Argument key={argument.name} argument={argument} lighting={lighting} />
          ))}
        </ul>
      </Card>
      <div class="requests">
        {tool.requests.map(({ purpose, step, operation, connection, input, conduct }, nth) => (
          <Card
            key={nth}
            kind="tree"
            title={step && purpose === 'call' ? `Step ${step}` : REQUEST_TITLES[purpose]}
            aside={tool.requests.length > 1 && <code>{operation}</code>}
          >
            {purpose === 'call' && (
              <div class="connection">
                <Settings settings={[['protocol', connection.protocol], ...connection.settings]} />
              </div>
            )}
            {input.length === 0 && <p class="soft">No fields.</p>}
            <Tree fields={input} args={purpose === 'call' ? tool.arguments : []} lighting={lighting} />
            {conduct.map(({ title, text, settings }) => (
              <div key={title} class="step-conduct">
                <p>
                  <b>{title}.</b> <span class="soft">{text}</span>
                </p>
                <Settings settings={settings} />
              </div>
            ))}
          </Card>
        ))}
      </div>
      <div>
        {tool.conduct.map(({ title, text, settings }) => (
          <Card key={title} kind="conduct" title={title}>
            <p class="soft">{text}</p>
            <Settings settings={settings} />
          </Card>
        ))}
      </div>
    </div>
  );
}
