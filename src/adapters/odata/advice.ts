import type { Advice, Replayed } from '../../model/advice.js';
import type { Operation } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import { effectOf } from '../../model/verbs.js';
import type { ODataOperation } from './operation.js';
import { withPlainBody } from './reply/read-reply.js';

/** A test may write a reply as the service sends it, or as the plain records that it becomes. */
function replay(operation: ODataOperation, written: Reply, token: string | undefined): Replayed {
  const { body } = written;
  const read = written.ok && body.kind === 'json' ? withPlainBody(written, body.value, operation) : undefined;
  return {
    reply: read ? { ...read.reply, nextPage: read.link } : written,
    request: token ? { link: token } : undefined,
  };
}

export function adviceOf(own: (operation: Operation) => ODataOperation, hasAddress: boolean): Advice {
  return {
    replay: (operation, written, token) => replay(own(operation), written, token),
    starter: () => ({
      hasAddress,
      seemsReadOnly: (operation) => effectOf(own(operation).callable?.name ?? '') === 'reads',
    }),
  };
}
