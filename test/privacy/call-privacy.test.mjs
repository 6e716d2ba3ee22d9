import { expect, test } from 'vitest';
import { CallPrivacy } from '../../src/privacy/call-privacy.ts';
import { Redactor } from '../../src/privacy/redact.ts';
import { Secrets } from '../../src/privacy/secrets.ts';

const pins = new Redactor(['pin']);

test("a caller's credential is masked in their own call alone", () => {
  const secrets = new Secrets();
  secrets.add('of-the-server');
  const [ada, bob] = [new CallPrivacy(secrets), new CallPrivacy(secrets)];
  ada.keepSecret('Bearer of-ada');
  const reply = { pin: 1234, said: 'of-ada, of-the-server' };
  expect(ada.hide(reply, pins)).toEqual({ pin: '[redacted]', said: '***, ***' });
  expect(bob.hide(reply)).toEqual({ pin: 1234, said: 'of-ada, ***' });
});

test.each([1, 150])('a message that quotes a redacted value does not show it, among %i values', (count) => {
  const others = Array.from({ length: count - 1 }, (_, at) => ({ pin: 5000 + at }));
  const hide = new CallPrivacy(new Secrets()).hideQuoted(pins, [[{ pin: 'a&"b' }, { pin: 123 }], others]);
  expect(hide('a&"b, a&\\"b, a%26%22b, a&amp;"b in row 123')).toBe(`${'[redacted], '.repeat(3)}[redacted] in row 123`);
  expect(hide('5148 5149')).toBe(count > 1 ? '[redacted] 5149' : '5148 5149');
});
