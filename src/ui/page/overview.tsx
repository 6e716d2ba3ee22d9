import { useMemo } from 'preact/hooks';
import type { ReportIndex } from '../../commands/report/report-format.js';
import { counted } from '../../commands/wording.js';
import { LEVELS } from './findings-view.js';
import { Card, number, ViewTitle } from './parts.js';
import { FINDINGS, hrefOf, type PageAddress, toView } from './route.js';
import type { Row, ToolFinder } from './tool-finder.js';

const MAX_COSTLIEST = 10;

interface ViewProps {
  index: ReportIndex;
  finder: ToolFinder;
  route: PageAddress;
}

export function Overview({ index, finder, route }: ViewProps) {
  const { tools, findings, listedTokens, usesSearch } = index;
  const costliest = useMemo(() => finder.find({ q: '', show: '', order: 'tokens' }).slice(0, MAX_COSTLIEST), [finder]);
  const allTokens = tools.reduce((sum, { tokens }) => sum + tokens, 0);
  const reads = tools.filter(({ access }) => access === 'read').length;
  return (
    <>
      <ViewTitle>Overview</ViewTitle>
      <div class="figures">
        <Card title="Tools">
          <b>{number(tools.length)}</b>
          <p class="soft">
            {number(reads)} read-only, {number(tools.length - reads)} that write.
          </p>
        </Card>
        <Card title="Tokens in every prompt">
          <b>{number(listedTokens)}</b>
          <p class="soft">
            {usesSearch
              ? `A host lists only the search tools, and a model looks up the rest. Listing every tool would take ${number(allTokens)}.`
              : `A host shows its model the whole listing: ${number(allTokens)} for these tools${listedTokens > allTokens ? `, and ${number(listedTokens - allTokens)} for built-in ones` : ''}.`}{' '}
            A token is counted as four characters.
          </p>
        </Card>
        <Card title="Findings">
          <b>{number(findings.length)}</b>
          <p class="levels">
            {LEVELS.map((level) => (
              <a key={level} href={hrefOf(toView(route, FINDINGS, { level }))}>
                {counted(findings.filter((each) => each.level === level).length, level)}
              </a>
            ))}
          </p>
        </Card>
      </div>
      {costliest.length > 0 && (
        <Card title="The tools that cost most" aside="tokens">
          <ul class="bars">
            {costliest.map(({ tool: { name, tokens } }) => (
              <li key={name}>
                <a href={hrefOf(toView(route, name))}>{name}</a>
                <span class="bar" style={{ width: `${(100 * tokens) / (costliest[0]?.tool.tokens ?? 1)}%` }} />
                <span>{number(tokens)}</span>
              </li>
            ))}
          </ul>
        </Card>
      )}
      <p class="keys soft">
        <kbd>/</kbd> search <kbd>↑</kbd>
        <kbd>↓</kbd> move in the list <kbd>Enter</kbd> go to the details <kbd>Esc</kbd> back to the list
      </p>
    </>
  );
}

function NearTools({ rows, route }: { rows: Row[]; route: PageAddress }) {
  if (rows.length === 0) return null;
  return (
    <Card title="Near names">
      <ul class="near">
        {rows.map(({ tool: { name, operation } }) => (
          <li key={name}>
            <a href={hrefOf(toView(route, name, { q: '', show: '' }))}>{name}</a> <span class="soft">{operation}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function UnknownTool({ finder, route }: ViewProps) {
  return (
    <>
      <ViewTitle>
        There is no tool <code>{route.view}</code>
      </ViewTitle>
      <p class="about">It may have been renamed or left out, or the link may be mistyped.</p>
      <NearTools rows={finder.near(route.view)} route={route} />
    </>
  );
}

export function NoMatches({ finder, route }: ViewProps) {
  return (
    <>
      <ViewTitle>Nothing matches</ViewTitle>
      <p class="about">
        Search reads names, operations and their ids, descriptions, arguments, fields and rules.{' '}
        <a href={hrefOf(toView(route, '', { q: '', show: '' }))}>Show all tools</a>
      </p>
      <NearTools rows={finder.near(route.q)} route={route} />
    </>
  );
}
