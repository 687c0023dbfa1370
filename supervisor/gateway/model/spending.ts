import { EventEmitter, once } from 'node:events';
import { failed } from '../../../shared/claims/failed.ts';
import { excerpt } from '../../../shared/documents/problem.ts';
import { Refusal } from '../../../shared/errors.ts';
import { costText } from '../../../shared/evidence/sessions.ts';
import type { ModelUse } from '../../../shared/schemas/sessions.ts';
import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { priceOf } from '../../../shared/sessions/cost.ts';
import { sumTokens } from '../../../shared/sessions/tokens.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { billOf, mostUsdOf, type Charge, type SizedRequest } from './bill.ts';

const DEFAULT_MAX_USD = 50;
/** Until a reply has shown what the claim's requests cost, at most this many go out at once. */
const FIRST_REQUESTS = 10;

type SpendingSettings = Pick<RunnerSettings, 'maxUsd' | 'prices'>;

/** What one claim has spent on models, through all its gateways, against its limit. */
export class Spending {
  readonly #settings: SpendingSettings;
  readonly #maxUsd: number;
  readonly #parts: Pick<ModelUse, 'build' | 'judge'> = {};
  /** The most that each request under way can cost. */
  readonly #reservations = new Set<{ usd: number }>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** What counts against the limit. It is above the cost where a price or a figure is unknown. */
  #mostUsd = 0;
  #dearestReplyUsd: number | undefined;
  #unpriced: string | undefined;

  constructor(settings: SpendingSettings) {
    this.#settings = settings;
    this.#maxUsd = settings.maxUsd === null ? Infinity : (settings.maxUsd ?? DEFAULT_MAX_USD);
  }

  get parts(): Pick<ModelUse, 'build' | 'judge'> {
    return { ...this.#parts };
  }

  /** Why nothing more may be spent, once the limit is reached. */
  limitReached(): Failed | undefined {
    if (this.#mostUsd < this.#maxUsd) return undefined;
    const isExact = Object.values(this.#parts).every(({ complete }) => complete);
    const spent = `${isExact ? '' : 'up to '}${costText({ usd: this.#mostUsd, complete: true })}`;
    const sentences = [
      `The claim reached its spending limit of $${this.#maxUsd}, having spent ${spent}.`,
      this.#unpriced !== undefined &&
        `"${excerpt(this.#unpriced, 60)}" has no known price, so it counted at the highest. Add it to runner.prices.`,
      this.#settings.maxUsd === undefined && 'To change the limit, set runner.maxUsd or pass --max-usd.',
    ];
    return failed('spend_limit', sentences.filter(Boolean).join(' '));
  }

  /** Throws a `Refusal` for a model that `priceProblem` names. */
  requirePrice(model: string | undefined): void {
    const problem = priceProblem(this.#settings, model ?? '');
    if (problem !== undefined) throw new Refusal(403, 'unknown_price', problem);
  }

  /**
   * Waits while the requests under way could use up the limit, so that all of them together overrun it by one reply
   * at most. Call the result once this request has ended and is counted.
   */
  async reserve(request: SizedRequest, signal: AbortSignal): Promise<() => void> {
    while (this.#reservations.size > 0 && this.#couldReachLimit())
      await once(this.#events, 'released', { signal });
    const reservation = { usd: mostUsdOf(request, this.#settings.prices) };
    this.#reservations.add(reservation);
    return () => {
      this.#reservations.delete(reservation);
      this.#events.emit('released');
    };
  }

  add(part: 'build' | 'judge', charge: Charge): void {
    const bill = billOf(charge, this.#settings.prices);
    const before = this.#parts[part] ?? { usd: 0, complete: true, tokens: {} };
    this.#parts[part] = {
      usd: sumOf(before.usd, bill.usd),
      complete: before.complete && bill.complete,
      tokens: sumTokens([...Object.entries(before.tokens), ...bill.tokens]),
      ms: (before.ms ?? 0) + charge.ms,
    };
    this.#mostUsd = sumOf(this.#mostUsd, bill.mostUsd);
    this.#dearestReplyUsd = Math.max(this.#dearestReplyUsd ?? 0, bill.mostUsd);
    this.#unpriced ??= bill.unpriced;
  }

  /** A request can cost more than it seems to, so each is taken to be as dear as the dearest so far. */
  #couldReachLimit(): boolean {
    if (this.#maxUsd === Infinity) return false;
    const least = this.#dearestReplyUsd ?? this.#maxUsd / FIRST_REQUESTS;
    const reserved = [...this.#reservations].reduce((sum, { usd }) => sum + Math.max(usd, least), 0);
    return sumOf(this.#mostUsd, reserved) >= this.#maxUsd;
  }
}

/** Why this model is refused, where someone has set a limit and it has no price. */
export function priceProblem({ maxUsd, prices }: SpendingSettings, model: string): string | undefined {
  if (typeof maxUsd !== 'number' || priceOf(model, prices)) return undefined;
  return `The model "${excerpt(model, 60)}" has no known price, so the spending limit could not hold. Add it to runner.prices.`;
}

/** In whole millionths, since ten times 0.1 would otherwise stay below a limit of 1. */
function sumOf(usd: number, more: number): number {
  return Math.round((usd + more) * 1e6) / 1e6;
}
