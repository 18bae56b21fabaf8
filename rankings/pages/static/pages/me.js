// Remembers which player the visitor is, in this browser alone, and marks and pins that row.
import { wake } from "./live.js";

const KEY = "rostrum:me";
const pin = document.getElementById("pin");
const claim = document.getElementById("claim");
const toggle = document.querySelector("[data-toggle-me]");

// A browser may refuse storage, as in another site's frame. Then "me" lasts for this page.
function stored(use, otherwise = null) {
  try {
    return use(localStorage);
  } catch {
    return otherwise;
  }
}

// Quoted, as it is in addresses.
let me = stored((storage) => storage.getItem(KEY));

function become(player) {
  stored((storage) => (player ? storage.setItem(KEY, player) : storage.removeItem(KEY)));
  show(player);
}

function show(player) {
  me = player;
  pin?.querySelector("[data-pin]").replaceChildren();
  mark();
  wake();
}

// Another tab may have changed it, or a page visited while this one waited in the history.
function catchUp() {
  const player = stored((storage) => storage.getItem(KEY), me);
  if (player !== me) show(player);
}

// The offer is a row of the table, so that it is the next thing after the player's own.
const claimRow = document.createElement("tr");
if (claim) {
  claimRow.dataset.kept = "claim";
  claimRow.insertCell().append(claim);
  claim.hidden = false;
}

function offer(row) {
  if (!row) return claimRow.remove();
  claim.querySelector("bdi").textContent = row.querySelector(".name")?.textContent ?? "";
  claimRow.cells[0].colSpan = row.cells?.length ?? 1;
  if (row.nextSibling !== claimRow) row.after(claimRow);
}

const foundRow = () => document.getElementById(location.hash.slice(1))?.closest("[data-player]");

function mark() {
  const found = foundRow();
  for (const row of document.querySelectorAll("[data-player]")) {
    row.classList.toggle("me", row.dataset.player === me);
    // :target is lost when the row moves.
    row.classList.toggle("found", row === found);
  }
  if (toggle) {
    toggle.hidden = false;
    toggle.setAttribute("aria-pressed", toggle.dataset.toggleMe === me);
  }
  if (pin) {
    pin.hidden = !me || !pin.querySelector("[data-pin]").hasChildNodes();
  }
  if (claim) offer(me ? null : found);
}

document.addEventListener("htmx:configRequest", (event) => {
  if (!event.target.matches("[data-pin]")) return;
  if (me) event.detail.path = event.detail.path.replace("/players/PLAYER", () => `/players/${me}`);
  else event.preventDefault();
});
document.addEventListener("click", ({ target }) => {
  if (target === toggle) become(toggle.dataset.toggleMe === me ? null : toggle.dataset.toggleMe);
  if (target.matches("[data-claim]")) {
    become(foundRow().dataset.player);
    foundRow().querySelector("a")?.focus();
  }
  if (target.matches("[data-forget]")) become(null);
});
document.addEventListener("refreshed", mark);
addEventListener("hashchange", mark);
addEventListener("storage", catchUp);
addEventListener("pageshow", catchUp);
mark();
