import { describe, expect, it } from 'vitest';
import { compileExpression, withLowerCaseHeaders } from '../../src/mapping/expression.js';
import { reads } from '../../src/model/reading.js';

const compiled = (source) => compileExpression(source, 'from', 'map.yaml:1', []);

describe('what an expression reads', () => {
  it.each([
    ['args.account.id', ['args.account.id']],
    ["join('', ['headers', vars.a])", ['vars.a']],
    ['`{"type": "Field", "name": "args"}`', []],
    ['{account: caller.sub}', ['caller.sub']],
    ['"\\u0061ccount".key', ['account.key']],
    ['@.headers.a || $.vars.b', ['headers.a', 'vars.b']],
    ['steps | find | id', ['steps.find.id']],
    ['steps.find.[id, name]', ['steps.find.id', 'steps.find.name']],
    ['steps.find[0].account', ['steps.find']],
    ['args.list[?account == $.caller.sub].headers', ['args.list', 'caller.sub']],
    ['sort_by(args.list, &vars)', ['args.list']],
    ['let $who = caller in $who.sub', ['caller']],
    ['args.*', ['args']],
  ])('%s', (source, paths) => {
    expect(compiled(source).paths.map((path) => path.join('.'))).toEqual(paths);
  });

  it.each(['to_string(@)', '*.token', 'let $all = $ in $all.headers'])('%s can read anything', (source) => {
    expect(reads(compiled(source), 'headers')).toBe(true);
  });

  it('tells a path from a computed value', () => {
    expect(compiled('account.keys[0]."a-b"').isPath).toBe(true);
    expect(compiled('account.a || account.b').isPath).toBe(false);
  });
});

it.each([
  ['headers."X-User" || $.headers.Host', 'headers."x-user" || $.headers.host'],
  ['headers . Host.Inner', 'headers . host.Inner'],
  ['args.headers.Accept', 'args.headers.Accept'],
  ["'see headers.Host'", "'see headers.Host'"],
])('lowers the case of inbound headers alone in %s', (written, read) => {
  expect(withLowerCaseHeaders(written)).toBe(read);
});
