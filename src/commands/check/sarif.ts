import { existsSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { JsonObject } from '../../model/json.js';
import { VERSION } from '../../model/version.js';
import { shortHash } from '../../schema/argument-names.js';
import { joinSentences } from '../../schema/prose.js';
import { type Finding, type Level, RULES } from './finding.js';

/** Code scanning shows only results that lie in a file, so any other finding is put in the config, `home`. */
function physicalLocation(place: string, home: string | undefined): JsonObject | undefined {
  const [, named = place, line = '1'] = /^(.*):([1-9]\d*)$/s.exec(place) ?? [];
  const isFile = existsSync(named);
  const file = isFile ? named : home;
  if (file === undefined) return undefined;
  const path = relative('.', file);
  const isOutside = path.startsWith(`..${sep}`) || isAbsolute(path);
  const uri = isOutside ? pathToFileURL(file).href : path.split(sep).map(encodeURIComponent).join('/');
  return { artifactLocation: { uri }, region: { startLine: isFile ? Number(line) : 1 } };
}

function toResult(
  { rule, level, place, tool, reason, remedy }: Finding,
  home: string | undefined,
  ruleIds: readonly string[],
): JsonObject {
  const physical = physicalLocation(place, home);
  const text = joinSentences([tool ? `${tool}: ${reason}` : reason, remedy]);
  return {
    ruleId: rule,
    ruleIndex: ruleIds.indexOf(rule),
    level,
    // In a SARIF message, `[text](target)` is a link, and a single brace starts a placeholder.
    message: { text: text.replaceAll('](', '] (').replace(/[{}]/g, '$&$&') },
    locations: [
      {
        ...(physical && { physicalLocation: physical }),
        ...(tool && { logicalLocations: [{ name: tool, kind: 'function' }] }),
      },
    ],
    partialFingerprints: { 'finding/v1': `${rule}/${tool ?? ''}/${shortHash(reason.replace(/[\d,]+/g, ''))}` },
  };
}

/** A SARIF 2.1.0 log. Paths are relative to the working directory, which in CI is the repository. */
export function toSarif(findings: readonly Finding[], home: string | undefined): JsonObject {
  const known = new Map<string, { level: Level; about: string }>(Object.entries(RULES));
  for (const { rule, level, about } of findings) known.set(rule, { level, about });
  const rules = [...known].map(([id, { level, about }]) => ({
    id,
    shortDescription: { text: about },
    defaultConfiguration: { level },
  }));
  return {
    $schema: 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'rpc2mcp', version: VERSION, rules } },
        results: findings.map((each) => toResult(each, home, [...known.keys()])),
      },
    ],
  };
}
