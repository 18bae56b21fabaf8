// A whole game on the TypeScript client: it has no key, and no server but Rostrum.
import { Client } from "./rostrum.js";

const pad = document.querySelector("#pad");
const name = document.querySelector("#name");
const outcome = document.querySelector("#outcome");
const { board } = pad.dataset;
const rostrum = new Client(location.origin);
const LONGEST_SECONDS = 60;

// The leaderboard

async function signIn() {
  localStorage.guest ??= JSON.stringify(await rostrum.createGuest());
  return new Client(location.origin, { token: JSON.parse(localStorage.guest).token });
}

async function post(points) {
  const score = { board, points, user_name: name.value };
  try {
    return await (await signIn()).submit(score);
  } catch (error) {
    if (error.code !== "unauthorized") throw error;
    // The token is from an earlier run of the demo.
    delete localStorage.guest;
    return (await signIn()).submit(score);
  }
}

async function finish(seconds) {
  outcome.textContent = `${seconds} s …`;
  const { user_id } = await post(seconds);
  const { data, total } = await rostrum.around(board, user_id);
  const { rank, score } = data.find((entry) => entry.user_id === user_id);
  outcome.textContent = `${seconds} s. Your best, ${shown(score)} s, ranks ${rank} of ${total}.`;
  show(data, user_id);
}

function show(entries, me) {
  const rows = entries.map((entry) => {
    const row = document.querySelector("#entry").content.firstElementChild.cloneNode(true);
    row.querySelector(".rank").textContent = entry.rank;
    row.querySelector("bdi").textContent = entry.user_name;
    row.querySelector(".score").textContent = shown(entry.score);
    row.classList.toggle("me", entry.user_id === me);
    return row;
  });
  document.querySelector("#entries").replaceChildren(...rows);
}

const shown = (score) => Number(score).toFixed(3);

function report(error) {
  outcome.textContent = error.detail ?? error.message;
}

// The game

let timer;
let signalledAt;

function become(state, label) {
  pad.dataset.state = state;
  pad.textContent = label;
}

function signal() {
  signalledAt = performance.now();
  become("now", "Now!");
}

pad.addEventListener("click", () => {
  const { state } = pad.dataset;
  if (state === "waiting") {
    clearTimeout(timer);
    become("ready", "Again");
    outcome.textContent = "Too soon.";
  } else if (state === "now") {
    become("ready", "Again");
    finish(shown(Math.min((performance.now() - signalledAt) / 1000, LONGEST_SECONDS))).catch(report);
  } else {
    become("waiting", "Wait …");
    timer = setTimeout(signal, 1000 + 2000 * Math.random());
  }
});

name.value = localStorage.guestName ?? name.value;
name.addEventListener("change", () => localStorage.setItem("guestName", name.value));
rostrum.top(board, { limit: 9 }).then(({ data }) => show(data), report);
