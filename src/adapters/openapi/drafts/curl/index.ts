import type { Drafts } from '../../../../model/advice.js';
import { SetupError } from '../../../../model/errors.js';
import { inferDrafts } from '../infer.js';
import { readText } from '../sample.js';
import { readCommands } from './commands.js';
import { readRequest } from './request.js';

export async function draftsFromCurl(file: string): Promise<Drafts> {
  const samples = readCommands(await readText(file), file).map(readRequest);
  if (samples.length === 0)
    throw new SetupError('holds no curl command', { place: file, remedy: 'Put one in it for each operation.' });
  return { definitions: inferDrafts({ kind: 'curl commands', samples }), notes: [] };
}
