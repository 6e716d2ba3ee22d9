import type { Project } from '../app/project.js';
import type { SignIn } from '../auth/sign-in/sign-in.js';
import { SetupError } from '../model/errors.js';
import { ANONYMOUS } from '../model/identity.js';
import { suggest } from '../model/suggest.js';
import { printable } from './output.js';

/** The service that was named, or else the only one with `auth.signIn`. */
async function choose(project: Project, wanted: string | undefined): Promise<[string, SignIn]> {
  const signIns = await project.signIns();
  const names = [...signIns.keys()];
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  const signIn = name === undefined ? undefined : signIns.get(name);
  if (name !== undefined && signIn) return [name, signIn];
  if (names.length === 0)
    throw new SetupError('no service has auth.signIn', {
      place: project.config.file,
      remedy: 'Other kinds of auth need no sign-in.',
    });
  if (wanted === undefined) throw new SetupError('name the service', { remedy: `Choose one of: ${names.join(', ')}.` });
  throw new SetupError(`there is no service ${wanted} with auth.signIn`, { remedy: suggest(wanted, names) });
}

/** Prints a link and waits for the person to use it. Gives the exit code. */
export async function login(project: Project, service: string | undefined): Promise<number> {
  const [name, signIn] = await choose(project, service);
  const link = await signIn.linkFor(ANONYMOUS);
  process.stdout.write(`Open this link in a browser on this machine to sign in to ${name}:\n\n${link.url}\n\n`);
  const outcome = await link.outcome(new AbortController().signal);
  if (outcome === true) process.stdout.write(`Signed in to ${name}.\n`);
  else process.stderr.write(`Not signed in to ${name}. ${printable(outcome.fault)}\n`);
  return outcome === true ? 0 : 1;
}

export async function logout(project: Project, service: string | undefined): Promise<number> {
  const [name, signIn] = await choose(project, service);
  const { wasSignedIn, fault } = await signIn.signOut();
  process.stdout.write(wasSignedIn ? `Signed out of ${name}.\n` : `You were not signed in to ${name}.\n`);
  if (fault) project.log.write('warn', `the grant is forgotten here, but the provider did not end it: ${fault}`);
  return 0;
}
