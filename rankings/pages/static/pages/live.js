// htmx polls; this puts each answer on the page, and shows who moved.
import { morph } from "./morph.js";

const MOVE_SHOWN_MS = 6000;
// A busy board moves a player's rank at every poll, and their whole page costs far more than one.
const WHOLE_PAGE_EVERY_MS = 6000;
// The parts of a page, outside its polled part, that show the season or the player's place.
const DEPENDENTS = ".masthead, [data-pickers], [data-refresh]";
const POLLED = "[data-live]:not([data-pin])";
const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const moves = new WeakMap();
let wholePageDueAt = 0;
let fetchingWholePage = false;

const rowsOf = (live) => [...live.querySelectorAll("tr[data-rank]")];
const factsOf = (live) => live.querySelector("[data-state]")?.dataset ?? {};
const stateOf = (row) => ({
  rank: Number(row.dataset.rank),
  score: [...row.querySelectorAll(".score, .extra")].map((cell) => cell.textContent).join(),
  top: row.offsetTop,
});

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// A polled part that the rest of the page would contradict is only ever shown together with that rest.
function receive(live, fresh) {
  const [held, now] = [factsOf(live), factsOf(fresh)];
  const urgent = held.state !== now.state || held.score !== now.score;
  if (!urgent && held.place === now.place) show(live, fresh);
  else if (urgent || Date.now() >= wholePageDueAt) refreshWholePage(live);
}

async function refreshWholePage(live) {
  if (fetchingWholePage) return;
  fetchingWholePage = true;
  const page = await fetchPage().catch(() => null);
  fetchingWholePage = false;
  wholePageDueAt = Date.now() + WHOLE_PAGE_EVERY_MS;
  if (!page) return setOffline(true);
  const fresh = page.querySelector(POLLED);
  const [held, parts] = [document, page].map((root) => [...root.querySelectorAll(DEPENDENTS)]);
  const sameLayout = fresh && held.length === parts.length;
  // A site's own templates may mark no part at all.
  if (!sameLayout || (!held.length && factsOf(live).state !== factsOf(fresh).state)) {
    return location.reload();
  }
  document.title = page.querySelector("title")?.textContent ?? document.title;
  const trigger = fresh.getAttribute("hx-trigger");
  if (trigger && trigger !== live.getAttribute("hx-trigger")) {
    live.setAttribute("hx-trigger", trigger);
    htmx.process(live);
  }
  show(live, fresh, () => held.forEach((part, index) => morph(part, parts[index])));
  for (const form of document.querySelectorAll("[data-pickers]")) form.reset();
}

async function fetchPage() {
  const options = { cache: "no-cache", signal: AbortSignal.timeout?.(8000) };
  const response = await fetch(location.href, options);
  return response.status < 500 ? parse(await response.text()) : null;
}

function show(live, fresh, showTheRest) {
  const focused = document.activeElement;
  const before = new Map(rowsOf(live).map((row) => [row, stateOf(row)]));
  morph(live, fresh);
  showTheRest?.();
  const { countdown } = factsOf(live);
  const status = document.querySelector("[data-status]");
  if (countdown && status && status.textContent !== countdown) status.textContent = countdown;
  live.dispatchEvent(new Event("refreshed", { bubbles: true }));
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  const after = rowsOf(live).map((row) => [row, stateOf(row)]);
  for (const [row, now] of after) showMove(row, before.get(row), now);
}

function showMove(row, was, now) {
  if (was && was.rank !== now.rank) {
    moves.set(row, { by: was.rank - now.rank, until: Date.now() + MOVE_SHOWN_MS });
  }
  const move = moves.get(row);
  if (move?.until > Date.now()) {
    const marked = row.querySelector(".who") ?? row;
    marked.dataset[move.by > 0 ? "up" : "down"] = Math.abs(move.by);
  }
  if (stillness.matches) return;
  if (was && was.top !== now.top) {
    const from = { transform: `translateY(${was.top - now.top}px)`, offset: 0 };
    row.animate([from], { duration: 450, easing: "ease-out" });
  }
  if (was?.score !== now.score && !row.closest("[data-pin]")) {
    row.animate([{ backgroundColor: "var(--flash)", offset: 0 }], { duration: 1600 });
  }
}

function setOffline(offline) {
  document.getElementById("offline")?.toggleAttribute("hidden", !offline);
  document.body.classList.toggle("is-offline", offline);
}

export function wake() {
  for (const live of document.querySelectorAll("[data-live]")) {
    live.dispatchEvent(new Event("wake"));
  }
}

document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden && event.target.matches("[data-live]")) event.preventDefault();
});
document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!target.matches("[data-live]")) return;
  // The pinned row is an extra, and its failure says nothing of the table.
  if (!target.matches("[data-pin]")) {
    // The board has been deleted or made private, and its ranks must not stay on show.
    if (detail.xhr.status === 404 && factsOf(target).state) return refreshWholePage(target);
    setOffline(!detail.successful);
  }
  if (!detail.successful) return;
  // A list of groups has no address apart from its page's.
  const answer = parse(detail.xhr.responseText);
  receive(target, answer.querySelector(POLLED) ?? answer);
});
document.addEventListener("visibilitychange", wake);
addEventListener("online", wake);
