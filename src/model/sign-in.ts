import { Refusal } from './errors.js';

export const CALLBACK_PATH = '/oauth/callback';

/** A link that is waiting for a person to open it. */
export interface SignInLink {
  readonly service: string;
  readonly url: string;
  /** Unique to this link. */
  readonly id: string;
  /** Waits until the link has been used or has expired, and gives `true` if its caller is then signed in. */
  outcome(signal: AbortSignal): Promise<true | { fault: string }>;
}

/** The caller has no grant, or the provider no longer honours it. */
export class SignInNeeded extends Refusal {
  override name = 'SignInNeeded';

  constructor(readonly link: SignInLink) {
    const request = `Ask the person to open this link and sign in, and then call again:\n${link.url}`;
    super(
      `Nothing was sent: ${link.service} needs a sign-in. ${request}`,
      `${link.service} needs a sign-in. ${request}`,
    );
  }
}

/** What the browser is shown when the provider sends it back. */
export interface CallbackPage {
  status: number;
  headers: Readonly<Record<string, string>>;
  html: string;
}
