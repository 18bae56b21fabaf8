/**
 * A client for Rostrum, the self-hosted leaderboard, for browsers and Node.
 * Fields have the names that they have in the HTTP API.
 */

/** Past 2^53, or 15 digits in all, send a bigint or a string. */
export type Points = number | bigint | string;

/** A number's digits, such as "83.456". A JavaScript number would round those past 2^53. */
export type Exact = string;

/** One result for one player. */
export interface Score {
  board: string;
  points: Points;
  /** A client with a token may leave it out. */
  user_id?: string;
  /** Makes the score count once. A random one if left out; the match's own id is better. */
  event_id?: string;
  /** Picks the season; now if left out. A client with a token must leave it out. */
  at?: Date | string;
  group?: string;
  columns?: Record<string, Points>;
  version?: Points;
  user_name?: string;
  country?: string;
  avatar_url?: string;
  metadata?: unknown;
}

/** A score's outcome. `duplicate` is also true if only the answer to an attempt was lost. */
export interface Receipt {
  board: string;
  season: string;
  user_id: string;
  score: Exact | null;
  rank: number | null;
  changed: boolean;
  duplicate: boolean;
  columns?: Record<string, Exact> | null;
  group?: string;
  tier?: string;
  results_needed?: number;
  profile_ignored?: boolean;
}

/** A player's row on a board. */
export interface Entry {
  rank: number;
  position: number;
  user_id: string;
  user_name: string;
  country: string | null;
  avatar_url: string | null;
  score: Exact;
  columns?: Record<string, Exact>;
  group?: string;
  tier?: string;
  zone?: "promotion" | "relegation" | null;
  /** The rank among the friends that were asked for. */
  rank_among?: number;
  metadata?: unknown;
}

/** One player's entry, and the table that it is in. */
export interface Standing extends Entry {
  board: string;
  season: string;
  total: number;
  percentile: number;
}

/** Some entries of a table that has `total` in all. */
export interface Ranking {
  board: string;
  season: string;
  total: number;
  data: Entry[];
}

/** What a game needs to show a board. `season` is the current one. */
export interface Board {
  slug: string;
  name: string;
  season: string | null;
  rule: string;
  order: string;
  period: string;
  decimals: number;
  format: string;
}

/** Lets a client write as one player. */
export interface PlayerToken {
  user_id: string;
  token: string;
  /** In RFC 3339. Null for a guest. */
  expires_at: string | null;
}

/** A reward that a player has won. */
export interface Grant {
  id: number;
  board: string;
  season: string;
  group: string | null;
  user_id: string | null;
  reward: string;
  rank: number;
  state: "open" | "held" | "claimed" | "withdrawn";
  deserved: boolean;
  /** After a claim: whether that claim id had come before. */
  duplicate?: boolean;
}

/** A verified message. A `ping` has only its `type`. */
export interface WebhookMessage {
  type: string;
  board?: string;
  season?: string;
  revision?: number;
}

/** As the Fetch API or Node gives them. */
export type RequestHeaders = Headers | Record<string, string | string[] | undefined>;

/** Which of a board's tables to read. By default, the current season's. */
export interface Table {
  season?: string;
  group?: string;
}

export interface Filter extends Table {
  country?: string;
}

export interface GrantFilter {
  board?: string;
  season?: string;
  user_id?: string;
  state?: Grant["state"];
}

export interface Paging {
  /** How many to fetch at a time: 1,000 by default, and at most. */
  pageSize?: number;
}

export interface Options {
  /** A server's key. Never ship one to players. */
  key?: string;
  /** A player's token. */
  token?: string;
  /** The most attempts at one request: 8 by default. */
  attempts?: number;
  /** For each attempt: 10,000 by default. */
  timeoutMs?: number;
  /** The first pause, which then doubles: 250 by default. */
  backoffMs?: number;
}

const LARGEST_PAGE = 1000;
const LONGEST_BACKOFF_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 60_000;
const WEBHOOK_TOLERANCE_MS = 300_000;

/** A request that was refused, or that got no answer in any attempt. */
export class RostrumError extends Error {
  override name = "RostrumError";
  /** The request's scores, with their event ids. They may have counted; sending these is safe. */
  scores: Score[] = [];

  constructor(
    /** The API's, `unreachable` if Rostrum did not answer, or `invalid_signature` for a webhook. */
    readonly code: string,
    readonly detail: string,
    /** 0 if there was no HTTP answer. */
    readonly status = 0,
    readonly retryAfterMs = 0,
  ) {
    super(`${code}: ${detail}`);
  }

  /** Whether the same request may succeed later. */
  get temporary(): boolean {
    if (this.status === 0) return this.code === "unreachable";
    return this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

export class Client {
  readonly #url: string;
  readonly #options: Options;

  /** Give a server's key, a player's token, or neither to read. */
  constructor(url: string, options: Options = {}) {
    if (!/^https?:\/\//.test(url)) throw new TypeError("url must start with http:// or https://.");
    if (options.key && options.token) throw new TypeError("Give a key or a token, not both.");
    this.#url = url.replace(/\/+$/, "");
    this.#options = { ...options };
  }

  /** Sends a score, which counts once however many attempts it takes. */
  async submit(score: Score): Promise<Receipt> {
    const sent = this.#stamped(score);
    return this.#send("scores", sent, [sent]);
  }

  /** Sends up to 1,000 scores, of which all count or none. */
  async submitBatch(scores: readonly Score[]): Promise<Receipt[]> {
    const sent = scores.map((score) => this.#stamped(score));
    return (await this.#send<{ data: Receipt[] }>("batches", { scores: sent }, sent)).data;
  }

  /** One page of a board, best first: 10 entries by default. */
  async top(
    board: string,
    options: Filter & { limit?: number; page?: number; metadata?: boolean } = {},
  ): Promise<Ranking> {
    return this.#get("scores", { board: named(board), ...options });
  }

  /** Every entry, best first. A player who moves between two pages may be missed or repeated. */
  async *entries(board: string, options: Filter & Paging = {}): AsyncGenerator<Entry> {
    const { pageSize: limit = LARGEST_PAGE, ...where } = options;
    for (let page = 1; ; page++) {
      const ranking = await this.top(board, { ...where, limit, page });
      yield* ranking.data;
      if (page * limit >= ranking.total) return;
      // By name, so that a season that ends meanwhile is still read to its end.
      where.season = ranking.season;
    }
  }

  /** One player's rank. Throws `not_ranked` if they have none. */
  async standing(board: string, userId: string, where: Filter = {}): Promise<Standing> {
    return this.#get(`scores/${segment(userId)}`, { board: named(board), ...where });
  }

  /** A player, and `span` neighbours on each side: 4 by default. */
  async around(
    board: string,
    userId: string,
    options: Filter & { span?: number } = {},
  ): Promise<Ranking> {
    return this.#get(`scores/${segment(userId)}/around`, { board: named(board), ...options });
  }

  /** Those of up to 1,000 players who are ranked, each with their `rank_among` these. */
  async friends(board: string, userIds: readonly string[], where: Table = {}): Promise<Ranking> {
    return this.#send("friends", { board: named(board), user_ids: userIds, ...where });
  }

  /** Every board whose slug starts with `prefix`. */
  boards(options: { prefix?: string } & Paging = {}): AsyncGenerator<Board> {
    return this.#byCursor("boards", options);
  }

  /** A new player. Keep the token: it is the only way to write as them. */
  async createGuest(options: { user_name?: string } = {}): Promise<PlayerToken> {
    return this.#send("guests", options);
  }

  /** A token for one of your players, which lasts `expires_in` seconds. Needs a key. */
  async createToken(
    userId: string,
    options: { expires_in?: number; groups?: readonly string[] } = {},
  ): Promise<PlayerToken> {
    return this.#send(`players/${segment(userId)}/tokens`, options);
  }

  /** Every grant that matches. Needs a key with the scope `reward`. */
  grants(options: GrantFilter & Paging = {}): AsyncGenerator<Grant> {
    return this.#byCursor("grants", options);
  }

  /** Takes a grant for `claimId`, which may ask again. Any other gets `already_claimed`. */
  async claim(grantId: number, claimId: string): Promise<Grant> {
    return this.#send(`grants/${encodeURIComponent(grantId)}/claim`, { claim_id: claimId });
  }

  /** The score with what makes every attempt the same event, in the same season. */
  #stamped(score: Score): Score {
    const { points, columns, version, event_id, at } = score;
    const time = at ?? (this.#options.key ? nextTime() : undefined);
    return {
      ...score,
      board: named(score.board),
      points: digits(points),
      columns: columns && mapValues(columns, digits),
      version: version === undefined ? undefined : digits(version),
      event_id: event_id || randomId(),
      at: time instanceof Date ? time.toISOString() : time,
    };
  }

  async *#byCursor<T>(path: string, options: Paging): AsyncGenerator<T> {
    const { pageSize: limit = LARGEST_PAGE, ...query } = options;
    let cursor: string | null | undefined;
    do {
      const page: CursorPage<T> = await this.#get(path, { ...query, limit, cursor });
      yield* page.data;
      cursor = page.next_cursor;
    } while (cursor);
  }

  #get<T>(path: string, query: object): Promise<T> {
    const given = Object.entries(query).filter(
      ([, value]) => value !== undefined && value !== null,
    );
    return this.#send(`${path}?${new URLSearchParams(given)}`);
  }

  /** A GET, or a POST if there is a body. */
  async #send<T>(path: string, body?: object, scores: Score[] = []): Promise<T> {
    const { key, token, attempts = 8, timeoutMs = 10_000, backoffMs = 250 } = this.#options;
    const headers = new Headers(body && { "Content-Type": "application/json" });
    if (key || token) headers.set("Authorization", `Bearer ${key || token}`);
    const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    for (let attempt = 1; ; attempt++) {
      const outcome = await attemptOnce(`${this.#url}/v1/${path}`, request, timeoutMs);
      if (!(outcome instanceof RostrumError)) return outcome as T;
      const { temporary, retryAfterMs } = outcome;
      if (attempt >= attempts || !temporary || retryAfterMs > LONGEST_RETRY_AFTER_MS) {
        outcome.scores = scores;
        throw outcome;
      }
      const backoff = Math.min(backoffMs * 2 ** (attempt - 1), LONGEST_BACKOFF_MS);
      const pause = retryAfterMs + backoff * (0.5 + Math.random() / 2);
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }
}

/** The message in a request's raw body. Throws `invalid_signature` if it is forged or stale. */
export async function verifyWebhook(
  secret: string,
  headers: RequestHeaders,
  body: string | Uint8Array,
): Promise<WebhookMessage> {
  const sent = headerIn(headers, "webhook-timestamp");
  const bytes = typeof body === "string" ? new TextEncoder().encode(body) : body;
  const start = new TextEncoder().encode(`${headerIn(headers, "webhook-id")}.${sent}.`);
  const signed = new Uint8Array(start.length + bytes.length);
  signed.set(start);
  signed.set(bytes, start.length);
  const keyBytes = fromBase64(secret.replace(/^whsec_/, ""));
  if (keyBytes.length > 0 && Math.abs(Date.now() - Number(sent) * 1000) <= WEBHOOK_TOLERANCE_MS) {
    const hmac = { name: "HMAC", hash: "SHA-256" };
    const key = await crypto.subtle.importKey("raw", keyBytes, hmac, false, ["verify"]);
    const signatures = headerIn(headers, "webhook-signature").matchAll(/v1,([A-Za-z0-9+/]{43}=)/g);
    for (const [, signature = ""] of signatures) {
      if (await crypto.subtle.verify(hmac, key, fromBase64(signature), signed)) {
        const { type, data } = JSON.parse(new TextDecoder().decode(bytes));
        return { ...data, type };
      }
    }
  }
  throw new RostrumError("invalid_signature", "The message is forged or stale.");
}

interface CursorPage<T> {
  data: T[];
  next_cursor?: string | null;
}

/** The part of an answer that can hold scores. */
interface Content {
  score?: unknown;
  columns?: unknown;
  data?: Content[];
  code?: string;
  detail?: string;
}

async function attemptOnce(
  url: string,
  request: RequestInit,
  timeoutMs: number,
): Promise<Content | RostrumError> {
  let response: Response;
  let content: Content | undefined;
  try {
    // A redirect would turn a POST into a GET, whose 200 would pass for a receipt.
    const signal = AbortSignal.timeout(timeoutMs);
    response = await fetch(url, { ...request, redirect: "manual", signal });
    content = parseExactly(await response.text());
  } catch (error) {
    return new RostrumError("unreachable", String((error as Error).cause ?? error));
  }
  if (response.ok) return content ?? new RostrumError("unreachable", "The answer is not JSON.");
  // A browser hides a redirect's status.
  const status = response.type === "opaqueredirect" ? 302 : response.status;
  const { code = "unreachable", detail = `HTTP ${status}, not from Rostrum.` } = content ?? {};
  const after = response.headers.get("Retry-After") ?? "0";
  const wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return new RostrumError(code, detail, status, Math.max(wait || 0, 0));
}

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** A JSON object, with each score and column as its digits. Undefined for any other text. */
function parseExactly(text: string): Content | undefined {
  let content: Content;
  try {
    content = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (typeof content !== "object" || content === null) return undefined;
  const quoted = text.replace(STRING_OR_NUMBER, (each) => (each[0] === '"' ? each : `"${each}"`));
  copyScores(JSON.parse(quoted), content);
  return content;
}

function copyScores(from: Content | undefined, to: Content): void {
  if (from?.score !== undefined) to.score = from.score;
  if (from?.score !== undefined && from.columns) to.columns = from.columns;
  if (!Array.isArray(to.data)) return;
  for (const [index, row] of to.data.entries()) copyScores(from?.data?.[index], row);
}

function digits(points: Points): string {
  if (typeof points === "number" && Math.abs(points) > Number.MAX_SAFE_INTEGER) {
    throw new RostrumError("invalid", `${points} may be rounded. Send a bigint or a string.`);
  }
  return String(points);
}

function mapValues<A, B>(record: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}

let lastMicroseconds = 0;

/**
 * Now, but later than the last one, unless the clock has been set back.
 * A `latest` board orders results by their times.
 */
function nextTime(): string {
  const now = Date.now() * 1000;
  const isTaken = now <= lastMicroseconds && lastMicroseconds < now + 1_000_000;
  lastMicroseconds = isTaken ? lastMicroseconds + 1 : now;
  const rest = String(lastMicroseconds % 1000).padStart(3, "0");
  return new Date(Math.floor(lastMicroseconds / 1000)).toISOString().replace("Z", `${rest}Z`);
}

/** Not `randomUUID`, which a page that is served without TLS does not have. */
function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Sent empty if it is missing, since a request that names no board is about `main`. */
function named(board: string | undefined): string {
  return board ?? "";
}

function segment(userId: string): string {
  // Untyped code could otherwise make all its players one, named "undefined".
  const isId = ["string", "number", "bigint"].includes(typeof userId) && !/^\.{0,2}$/.test(userId);
  if (!isId) throw new RostrumError("invalid", `user_id cannot be ${JSON.stringify(userId)}.`);
  return encodeURIComponent(userId);
}

function headerIn(headers: RequestHeaders, name: string): string {
  if (typeof headers.get === "function") return headers.get(name) ?? "";
  return String(Object.entries(headers).find(([each]) => each.toLowerCase() === name)?.[1] ?? "");
}

function fromBase64(text: string) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}
