"use strict";
// The address follows the page: #sweep3&view=chr2:1-900&search=text. This is the only code that reads or writes it.
const links = (() => {
  const state = { target: "", view: "", search: "" }, listeners = [];

  function set(changes) {
    Object.assign(state, changes);
    const parts = ["view", "search"].filter((key) => state[key]).map((key) => `&${key}=${encoded(state[key])}`);
    const address = state.target + parts.join("");
    if (address !== location.hash.slice(1)) history.replaceState(null, "", `#${address}`);
  }
  const encoded = (text) => encodeURIComponent(text).replaceAll("%3A", ":");

  function follow() {
    const [target, ...rest] = location.hash.slice(1).split("&"), given = new URLSearchParams(rest.join("&"));
    const element = document.getElementById(target);
    // A link to a section leaves the view and the search as they are.
    if (element?.matches("section") && !rest.length) return set({ target });
    Object.assign(state, { target, view: given.get("view") ?? "", search: given.get("search") ?? "" });
    const wanted = { ...state };
    for (const listener of listeners) listener(wanted);
    element?.scrollIntoView();
  }

  addEventListener("hashchange", follow);
  addEventListener("DOMContentLoaded", follow);
  return { set, state, onFollow: (listener) => listeners.push(listener) };
})();
