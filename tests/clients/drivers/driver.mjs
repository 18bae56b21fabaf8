// Drives the TypeScript client, in Node or in a browser.
import { Client, RostrumError, verifyWebhook } from "../../../clients/typescript/lib/rostrum.js";

const LANES = 8;

function score({ points, at, ...fields }) {
  const whole = typeof points === "string" && !points.includes(".");
  return { ...fields, points: whole ? BigInt(points) : points, at: at && new Date(at) };
}

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

const paged = ({ page_size, ...rest }) => ({ ...rest, pageSize: page_size });

const CALLS = {
  submit: (client, args) => client.submit(score(args)),
  submit_batch: (client, { scores }) => client.submitBatch(scores.map(score)),
  submit_each: (client, { scores }) =>
    Promise.all(
      Array.from({ length: LANES }, async () => {
        while (scores.length > 0) await client.submit(score(scores.pop()));
      }),
    ),
  top: (client, { board, ...rest }) => client.top(board, rest),
  entries: (client, { board, ...rest }) => all(client.entries(board, paged(rest))),
  standing: (client, { board, user_id, ...rest }) => client.standing(board, user_id, rest),
  around: (client, { board, user_id, ...rest }) => client.around(board, user_id, rest),
  friends: (client, { board, user_ids, ...rest }) => client.friends(board, user_ids, rest),
  boards: (client, args) => all(client.boards(paged(args))),
  create_guest: (client, args) => client.createGuest(args),
  create_token: (client, { user_id, ...rest }) => client.createToken(user_id, rest),
  grants: (client, args) => all(client.grants(paged(args))),
  claim: (client, { grant_id, claim_id }) => client.claim(grant_id, claim_id),
  verify_webhook: (_, { secret, headers, body }) =>
    verifyWebhook(secret, headers, new TextEncoder().encode(body)),
};

export async function obey(line) {
  const { client, call, args } = JSON.parse(line);
  const { url, timeout_ms: timeoutMs, backoff_ms: backoffMs, ...options } = client;
  try {
    const result = await CALLS[call](new Client(url, { ...options, timeoutMs, backoffMs }), args);
    return JSON.stringify({ result });
  } catch (error) {
    if (!(error instanceof RostrumError)) throw error;
    const { temporary, retryAfterMs } = error;
    return JSON.stringify({ error: { ...error, temporary, retry_after: retryAfterMs / 1000 } });
  }
}
