import { SetupError } from '../../../model/errors.js';

const KINDS = [
  {
    flag: '--postman',
    name: 'a Postman collection',
    pattern: /"_postman_id"|schema\.(?:get)?postman\.com|"item"\s*:\s*\[/,
  },
  { flag: '--har', name: 'a HAR file', pattern: /^\s*\{\s*"log"\s*:/ },
  { flag: '--curl', name: 'a list of curl commands', pattern: /^(?:[$>] )?curl(?:\.exe)? /m },
];

/** For a file that is no definition: throws if it holds sample calls, from which `init` can write one. */
export function refuseSamples(bytes: Buffer, place: string): void {
  const text = new TextDecoder().decode(bytes);
  // A broken definition may quote such things in its descriptions.
  if (/^[\s{]*["']?(?:openapi|swagger)["']?\s*:/.test(text.replace(/^(?:#.*|---)\s*/gm, ''))) return;
  const kind = KINDS.find(({ pattern }) => pattern.test(text));
  if (kind)
    throw new SetupError(`this is ${kind.name}, not a definition`, {
      place,
      remedy: `Write a definition from it with \`rpc2mcp init ${kind.flag} FILE\`.`,
    });
}
