import type { IncomingHttpHeaders } from 'node:http';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import type { Charge, SizedRequest } from './bill.ts';
import type { ModelRoute } from './route.ts';
import type { Spending } from './spending.ts';
import type { ModelWait, WaitListener } from './wait.ts';

export interface ModelOptions {
  routes: ModelRoute[];
  /** Masks what each request tells the model. */
  redactor?: Redactor;
  /** The authorities to trust, in place of Node's own. */
  certificates?: string[] | undefined;
  /** A connection that is silent for this long counts as dropped. */
  idleMs?: number;
  /** Counts every reply, which is read to its end even if the sandbox leaves. */
  meter: Meter;
  /** Waits out a model that is busy or drops the connection. */
  wait: ModelWait;
  /** Passes a reply on only once it is whole, so that the agent meets none that breaks off. */
  holdsReplies?: boolean;
  /** Hears that a request has to wait for the model. */
  onWait?: WaitListener;
  /** Gets the time in which a request is held back, for the model or for the spending limit. */
  onHeld?: (held: Promise<unknown>) => void;
  /** Hears that no later request can succeed either, for the spending limit, the credential or the account. */
  onFatal: (failure: Failed) => void;
}

export interface Meter {
  spending: Pick<Spending, 'limitReached' | 'requirePrice' | 'reserve'>;
  add(charge: Charge): void;
}

/** A sandbox's request, as it is sent at each attempt. */
export interface Outgoing {
  route: ModelRoute;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  request: SizedRequest;
}
