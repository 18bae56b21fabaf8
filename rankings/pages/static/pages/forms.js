// Keys for the search's suggestions, and pickers that need no button.
const search = document.querySelector("form.search");
const suggestions = document.getElementById("suggestions");

if (suggestions) {
  const input = search.querySelector("input[type=search]");
  search.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [input, ...suggestions.querySelectorAll("a")];
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (event.key === "Escape") {
      suggestions.replaceChildren();
      input.focus();
    }
  });
  document.addEventListener("click", ({ target }) => {
    if (!search.contains(target)) suggestions.replaceChildren();
  });
  // A jump to a row of this same page does not load the page again.
  addEventListener("hashchange", () => suggestions.replaceChildren());
  addEventListener("pagehide", () => suggestions.replaceChildren());
}

for (const form of document.querySelectorAll("[data-pickers]")) {
  // Arrow keys change a closed picker at each press, so a keyboard confirms with the button.
  let byKeyboard = false;
  form.addEventListener("keydown", () => {
    byKeyboard = true;
    form.classList.add("by-keyboard");
  });
  form.addEventListener("pointerdown", () => (byKeyboard = false));
  form.addEventListener("change", () => byKeyboard || form.requestSubmit());
  // Back restores the page as it was left: with the choice that led away from it.
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}
