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
/** A request that was refused, or that got no answer in any attempt. */
export declare class RostrumError extends Error {
    /** The API's, `unreachable` if Rostrum did not answer, or `invalid_signature` for a webhook. */
    readonly code: string;
    readonly detail: string;
    /** 0 if there was no HTTP answer. */
    readonly status: number;
    readonly retryAfterMs: number;
    name: string;
    /** The request's scores, with their event ids. They may have counted; sending these is safe. */
    scores: Score[];
    constructor(
    /** The API's, `unreachable` if Rostrum did not answer, or `invalid_signature` for a webhook. */
    code: string, detail: string, 
    /** 0 if there was no HTTP answer. */
    status?: number, retryAfterMs?: number);
    /** Whether the same request may succeed later. */
    get temporary(): boolean;
}
export declare class Client {
    #private;
    /** Give a server's key, a player's token, or neither to read. */
    constructor(url: string, options?: Options);
    /** Sends a score, which counts once however many attempts it takes. */
    submit(score: Score): Promise<Receipt>;
    /** Sends up to 1,000 scores, of which all count or none. */
    submitBatch(scores: readonly Score[]): Promise<Receipt[]>;
    /** One page of a board, best first: 10 entries by default. */
    top(board: string, options?: Filter & {
        limit?: number;
        page?: number;
        metadata?: boolean;
    }): Promise<Ranking>;
    /** Every entry, best first. A player who moves between two pages may be missed or repeated. */
    entries(board: string, options?: Filter & Paging): AsyncGenerator<Entry>;
    /** One player's rank. Throws `not_ranked` if they have none. */
    standing(board: string, userId: string, where?: Filter): Promise<Standing>;
    /** A player, and `span` neighbours on each side: 4 by default. */
    around(board: string, userId: string, options?: Filter & {
        span?: number;
    }): Promise<Ranking>;
    /** Those of up to 1,000 players who are ranked, each with their `rank_among` these. */
    friends(board: string, userIds: readonly string[], where?: Table): Promise<Ranking>;
    /** Every board whose slug starts with `prefix`. */
    boards(options?: {
        prefix?: string;
    } & Paging): AsyncGenerator<Board>;
    /** A new player. Keep the token: it is the only way to write as them. */
    createGuest(options?: {
        user_name?: string;
    }): Promise<PlayerToken>;
    /** A token for one of your players, which lasts `expires_in` seconds. Needs a key. */
    createToken(userId: string, options?: {
        expires_in?: number;
        groups?: readonly string[];
    }): Promise<PlayerToken>;
    /** Every grant that matches. Needs a key with the scope `reward`. */
    grants(options?: GrantFilter & Paging): AsyncGenerator<Grant>;
    /** Takes a grant for `claimId`, which may ask again. Any other gets `already_claimed`. */
    claim(grantId: number, claimId: string): Promise<Grant>;
}
/** The message in a request's raw body. Throws `invalid_signature` if it is forged or stale. */
export declare function verifyWebhook(secret: string, headers: RequestHeaders, body: string | Uint8Array): Promise<WebhookMessage>;
