/**
 * A client for Rostrum, the self-hosted leaderboard, for browsers and Node.
 * Fields have the names that they have in the HTTP API.
 */
const LARGEST_PAGE = 1000;
const LONGEST_BACKOFF_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 60_000;
const WEBHOOK_TOLERANCE_MS = 300_000;
/** A request that was refused, or that got no answer in any attempt. */
export class RostrumError extends Error {
    code;
    detail;
    status;
    retryAfterMs;
    name = "RostrumError";
    /** The request's scores, with their event ids. They may have counted; sending these is safe. */
    scores = [];
    constructor(
    /** The API's, `unreachable` if Rostrum did not answer, or `invalid_signature` for a webhook. */
    code, detail, 
    /** 0 if there was no HTTP answer. */
    status = 0, retryAfterMs = 0) {
        super(`${code}: ${detail}`);
        this.code = code;
        this.detail = detail;
        this.status = status;
        this.retryAfterMs = retryAfterMs;
    }
    /** Whether the same request may succeed later. */
    get temporary() {
        if (this.status === 0)
            return this.code === "unreachable";
        return this.status === 408 || this.status === 429 || this.status >= 500;
    }
}
export class Client {
    #url;
    #options;
    /** Give a server's key, a player's token, or neither to read. */
    constructor(url, options = {}) {
        if (!/^https?:\/\//.test(url))
            throw new TypeError("url must start with http:// or https://.");
        if (options.key && options.token)
            throw new TypeError("Give a key or a token, not both.");
        this.#url = url.replace(/\/+$/, "");
        this.#options = { ...options };
    }
    /** Sends a score, which counts once however many attempts it takes. */
    async submit(score) {
        const sent = this.#stamped(score);
        return this.#send("scores", sent, [sent]);
    }
    /** Sends up to 1,000 scores, of which all count or none. */
    async submitBatch(scores) {
        const sent = scores.map((score) => this.#stamped(score));
        return (await this.#send("batches", { scores: sent }, sent)).data;
    }
    /** One page of a board, best first: 10 entries by default. */
    async top(board, options = {}) {
        return this.#get("scores", { board: named(board), ...options });
    }
    /** Every entry, best first. A player who moves between two pages may be missed or repeated. */
    async *entries(board, options = {}) {
        const { pageSize: limit = LARGEST_PAGE, ...where } = options;
        for (let page = 1;; page++) {
            const ranking = await this.top(board, { ...where, limit, page });
            yield* ranking.data;
            if (page * limit >= ranking.total)
                return;
            // By name, so that a season that ends meanwhile is still read to its end.
            where.season = ranking.season;
        }
    }
    /** One player's rank. Throws `not_ranked` if they have none. */
    async standing(board, userId, where = {}) {
        return this.#get(`scores/${segment(userId)}`, { board: named(board), ...where });
    }
    /** A player, and `span` neighbours on each side: 4 by default. */
    async around(board, userId, options = {}) {
        return this.#get(`scores/${segment(userId)}/around`, { board: named(board), ...options });
    }
    /** Those of up to 1,000 players who are ranked, each with their `rank_among` these. */
    async friends(board, userIds, where = {}) {
        return this.#send("friends", { board: named(board), user_ids: userIds, ...where });
    }
    /** Every board whose slug starts with `prefix`. */
    boards(options = {}) {
        return this.#byCursor("boards", options);
    }
    /** A new player. Keep the token: it is the only way to write as them. */
    async createGuest(options = {}) {
        return this.#send("guests", options);
    }
    /** A token for one of your players, which lasts `expires_in` seconds. Needs a key. */
    async createToken(userId, options = {}) {
        return this.#send(`players/${segment(userId)}/tokens`, options);
    }
    /** Every grant that matches. Needs a key with the scope `reward`. */
    grants(options = {}) {
        return this.#byCursor("grants", options);
    }
    /** Takes a grant for `claimId`, which may ask again. Any other gets `already_claimed`. */
    async claim(grantId, claimId) {
        return this.#send(`grants/${encodeURIComponent(grantId)}/claim`, { claim_id: claimId });
    }
    /** The score with what makes every attempt the same event, in the same season. */
    #stamped(score) {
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
    async *#byCursor(path, options) {
        const { pageSize: limit = LARGEST_PAGE, ...query } = options;
        let cursor;
        do {
            const page = await this.#get(path, { ...query, limit, cursor });
            yield* page.data;
            cursor = page.next_cursor;
        } while (cursor);
    }
    #get(path, query) {
        const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
        return this.#send(`${path}?${new URLSearchParams(given)}`);
    }
    /** A GET, or a POST if there is a body. */
    async #send(path, body, scores = []) {
        const { key, token, attempts = 8, timeoutMs = 10_000, backoffMs = 250 } = this.#options;
        const headers = new Headers(body && { "Content-Type": "application/json" });
        if (key || token)
            headers.set("Authorization", `Bearer ${key || token}`);
        const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
        for (let attempt = 1;; attempt++) {
            const outcome = await attemptOnce(`${this.#url}/v1/${path}`, request, timeoutMs);
            if (!(outcome instanceof RostrumError))
                return outcome;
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
export async function verifyWebhook(secret, headers, body) {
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
async function attemptOnce(url, request, timeoutMs) {
    let response;
    let content;
    try {
        // A redirect would turn a POST into a GET, whose 200 would pass for a receipt.
        const signal = AbortSignal.timeout(timeoutMs);
        response = await fetch(url, { ...request, redirect: "manual", signal });
        content = parseExactly(await response.text());
    }
    catch (error) {
        return new RostrumError("unreachable", String(error.cause ?? error));
    }
    if (response.ok)
        return content ?? new RostrumError("unreachable", "The answer is not JSON.");
    // A browser hides a redirect's status.
    const status = response.type === "opaqueredirect" ? 302 : response.status;
    const { code = "unreachable", detail = `HTTP ${status}, not from Rostrum.` } = content ?? {};
    const after = response.headers.get("Retry-After") ?? "0";
    const wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
    return new RostrumError(code, detail, status, Math.max(wait || 0, 0));
}
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
/** A JSON object, with each score and column as its digits. Undefined for any other text. */
function parseExactly(text) {
    let content;
    try {
        content = JSON.parse(text);
    }
    catch {
        return undefined;
    }
    if (typeof content !== "object" || content === null)
        return undefined;
    const quoted = text.replace(STRING_OR_NUMBER, (each) => (each[0] === '"' ? each : `"${each}"`));
    copyScores(JSON.parse(quoted), content);
    return content;
}
function copyScores(from, to) {
    if (from?.score !== undefined)
        to.score = from.score;
    if (from?.score !== undefined && from.columns)
        to.columns = from.columns;
    if (!Array.isArray(to.data))
        return;
    for (const [index, row] of to.data.entries())
        copyScores(from?.data?.[index], row);
}
function digits(points) {
    if (typeof points === "number" && Math.abs(points) > Number.MAX_SAFE_INTEGER) {
        throw new RostrumError("invalid", `${points} may be rounded. Send a bigint or a string.`);
    }
    return String(points);
}
function mapValues(record, change) {
    return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}
let lastMicroseconds = 0;
/**
 * Now, but later than the last one, unless the clock has been set back.
 * A `latest` board orders results by their times.
 */
function nextTime() {
    const now = Date.now() * 1000;
    const isTaken = now <= lastMicroseconds && lastMicroseconds < now + 1_000_000;
    lastMicroseconds = isTaken ? lastMicroseconds + 1 : now;
    const rest = String(lastMicroseconds % 1000).padStart(3, "0");
    return new Date(Math.floor(lastMicroseconds / 1000)).toISOString().replace("Z", `${rest}Z`);
}
/** Not `randomUUID`, which a page that is served without TLS does not have. */
function randomId() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
/** Sent empty if it is missing, since a request that names no board is about `main`. */
function named(board) {
    return board ?? "";
}
function segment(userId) {
    // Untyped code could otherwise make all its players one, named "undefined".
    const isId = ["string", "number", "bigint"].includes(typeof userId) && !/^\.{0,2}$/.test(userId);
    if (!isId)
        throw new RostrumError("invalid", `user_id cannot be ${JSON.stringify(userId)}.`);
    return encodeURIComponent(userId);
}
function headerIn(headers, name) {
    if (typeof headers.get === "function")
        return headers.get(name) ?? "";
    return String(Object.entries(headers).find(([each]) => each.toLowerCase() === name)?.[1] ?? "");
}
function fromBase64(text) {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}
