import { type ComponentChildren, createContext, type FunctionComponent } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import type { ReportedFinding, ReportIndex } from '../../commands/report/report-format.js';
import { counted } from '../../commands/wording.js';
import { Advice, number, Snippet, Tag, ViewTitle } from './parts.js';
import { go, hrefOf, type PageAddress, toView } from './route.js';
import type { ToolFinder } from './tool-finder.js';

export const LEVELS = ['error', 'warning', 'note'] as const;

/** Of one rule, in a group among others and on a page of its own. */
const IN_GROUP = 20;
const ON_PAGE = 200;

/** What stands below a fix's lines. Only the workbench can apply them. */
export const FixAction = createContext<FunctionComponent<{ finding: ReportedFinding }>>(() => null);

export function FindingItem({ finding, subject }: { finding: ReportedFinding; subject: ComponentChildren }) {
  const { level, place, reason, remedy, fix } = finding;
  const Action = useContext(FixAction);
  return (
    <li class={`finding ${level}`}>
      <p>
        {subject} <span>{reason}</span>
      </p>
      <p class="soft">
        <Advice text={remedy} /> (<span class="place">{place}</span>)
      </p>
      {fix && (
        <details class="fix">
          <summary>Mapping lines that fix it</summary>
          <Snippet text={fix} what="the mapping lines" />
          <Action finding={finding} />
        </details>
      )}
    </li>
  );
}

interface FindingsProps {
  index: ReportIndex;
  finder: ToolFinder;
  route: PageAddress;
}

function Group({
  rule,
  findings,
  index,
  finder,
  route,
}: FindingsProps & { rule: string; findings: ReportedFinding[] }) {
  const level = findings[0]?.level ?? 'note';
  // Errors start open, so the address lists the groups that were flipped.
  const flipped = route.open.split(',').filter(Boolean);
  const isAlone = route.rule === rule;
  const isOpen = (isAlone || level === 'error') !== flipped.includes(rule);
  const flip = (event: Event): void => {
    event.preventDefault();
    const open = flipped.includes(rule) ? flipped.filter((other) => other !== rule) : [...flipped, rule];
    go({ ...route, open: open.join(',') }, 'replace');
  };
  const from = isAlone ? Math.max(0, Math.min(Number(route.from) || 0, findings.length - 1)) : 0;
  const shown = findings.slice(from, from + (isAlone ? ON_PAGE : IN_GROUP));
  const pageAt = (start: number): string => hrefOf({ ...route, rule, open: '', from: start > 0 ? String(start) : '' });
  const subjectOf = ({ tool }: ReportedFinding): ComponentChildren =>
    tool && (finder.get(tool) ? <a href={hrefOf(toView(route, tool))}>{tool}</a> : <b>{tool}</b>);
  return (
    <details class="card group" open={isOpen}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button already */}
      <summary onClick={flip}>
        <code>{rule}</code>
        <span class="soft">{index.rules[rule]}</span>
        <Tag kind={level}>{counted(findings.length, level)}</Tag>
      </summary>
      {isOpen && (
        <ul>
          {shown.map((finding, nth) => (
            <FindingItem key={`${finding.tool} ${from + nth}`} finding={finding} subject={subjectOf(finding)} />
          ))}
        </ul>
      )}
      {isOpen && shown.length < findings.length && (
        <p class="pager">
          <span class="soft">
            {number(from + 1)} to {number(from + shown.length)} of {number(findings.length)}
          </span>
          {from > 0 && <a href={pageAt(from - ON_PAGE)}>Previous</a>}
          {!isAlone && <a href={pageAt(0)}>Show all</a>}
          {isAlone && from + ON_PAGE < findings.length && <a href={pageAt(from + ON_PAGE)}>Next</a>}
        </p>
      )}
    </details>
  );
}

export function FindingsView(props: FindingsProps) {
  const { index, finder, route } = props;
  const { findings } = index;
  const groups = useMemo(
    () => Object.keys(index.rules).map((rule) => ({ rule, findings: findings.filter((each) => each.rule === rule) })),
    [index],
  );
  const ofTools = useMemo(() => findings.filter(({ tool = '' }) => finder.get(tool)).length, [index]);
  const ofLevel = groups.filter((group) => !route.level || group.findings[0]?.level === route.level);
  const shown = ofLevel.filter(({ rule }) => !route.rule || rule === route.rule);
  const levelLink = (level: string, label: string) => (
    <a key={level} href={hrefOf({ ...route, level, rule: '', from: '' })} aria-current={route.level === level}>
      {label}
    </a>
  );
  return (
    <>
      <ViewTitle>Findings</ViewTitle>
      <p class="about">
        {findings.length === 0
          ? 'None: every check passes.'
          : `${counted(findings.length, 'finding')}: ${number(ofTools)} on tools in the list, and ${number(findings.length - ofTools)} on the project as a whole.`}
      </p>
      {findings.length > 0 && (
        <div class="filters">
          <nav class="segments" aria-label="Level">
            {levelLink('', `All ${number(findings.length)}`)}
            {LEVELS.map((level) =>
              levelLink(level, counted(findings.filter((each) => each.level === level).length, level)),
            )}
          </nav>
          <select
            id="rule"
            aria-label="Rule"
            value={route.rule}
            onChange={({ currentTarget }) => go({ ...route, rule: currentTarget.value, open: '', from: '' })}
          >
            <option value="">Every rule</option>
            {ofLevel.map((group) => (
              <option key={group.rule} value={group.rule}>
                {group.rule} ({number(group.findings.length)})
              </option>
            ))}
          </select>
        </div>
      )}
      {shown.map((group) => (
        <Group key={group.rule} {...props} {...group} />
      ))}
      {findings.length > 0 && shown.length === 0 && <p class="empty">No finding fits this filter.</p>}
    </>
  );
}
