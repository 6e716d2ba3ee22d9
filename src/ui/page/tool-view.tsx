import type { FunctionComponent } from 'preact';
import type { ReportedTool } from '../../commands/report/report-format.js';
import { counted } from '../../commands/wording.js';
import { FindingItem } from './findings-view.js';
import { MappingView } from './mapping-view.js';
import { ACCESS_LABELS, Card, CopyButton, JsonText, Prose, Tag, ViewTitle } from './parts.js';
import { FINDINGS, hrefOf, type PageAddress, toView } from './route.js';
import type { Row } from './tool-finder.js';

export interface Tab<Whole> {
  id: string;
  label: string;
  View: FunctionComponent<{ tool: Whole }>;
}

function ListingView({ tool }: { tool: ReportedTool }) {
  const text = JSON.stringify(tool.listing, null, 2);
  return (
    <Card title="As a host lists it" aside={<CopyButton text={text} what="the listing" />}>
      <JsonText text={text} />
    </Card>
  );
}

export const REPORT_TABS: Tab<ReportedTool>[] = [
  { id: 'mapping', label: 'Mapping', View: MappingView },
  { id: 'json', label: 'Schema', View: ListingView },
];

interface ToolViewProps<Whole> {
  row: Row;
  /** Absent while it loads. */
  whole: Whole | undefined;
  tabs: readonly Tab<Whole>[];
  route: PageAddress;
}

export function ToolView<Whole extends ReportedTool>({ row, whole, tabs, route }: ToolViewProps<Whole>) {
  const { name, operation, alias, access, tokens, description } = whole ?? row.tool;
  const tab = tabs.find(({ id }) => id === route.tab) ?? tabs[0];
  const protocols = [...new Set(whole?.requests.map(({ connection }) => connection.protocol))];
  return (
    <>
      <div class="title">
        <ViewTitle>
          <code>{name}</code>
        </ViewTitle>
        <Tag kind={access}>{ACCESS_LABELS[access]}</Tag>
        {whole?.conduct.map(({ title }) => (
          <Tag key={title}>{title.toLowerCase()}</Tag>
        ))}
      </div>
      <p class="facts">
        <code>{operation}</code>
        {protocols.length > 0 && <span>{protocols.join(', ')}</span>}
        {alias && <span>{alias}</span>}
        {whole?.place && <span>{whole.place}</span>}
        {tokens > 0 && <span>about {counted(tokens, 'token')}</span>}
      </p>
      <p class="about">
        <Prose text={description} />
      </p>
      <ul class="own-findings">
        {row.findings.map((finding, nth) => (
          <FindingItem
            key={`${name} ${finding.rule} ${nth}`}
            finding={finding}
            subject={<a href={hrefOf(toView(route, FINDINGS, { rule: finding.rule }))}>{finding.rule}</a>}
          />
        ))}
      </ul>
      <nav class="tabs" aria-label="Views of this tool">
        {tabs.map(({ id, label }) => (
          <a key={id} href={hrefOf(toView(route, name, { tab: id }))} aria-current={id === tab?.id}>
            {label}
          </a>
        ))}
      </nav>
      {whole && tab && <tab.View key={name} tool={whole} />}
    </>
  );
}
