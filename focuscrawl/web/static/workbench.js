// The frame: which view is shown, and the crawl's state, which is polled and handed to it.

import { get } from "./api.js";
import { fill, h, isTyping, redraw } from "./dom.js";
import { exportView } from "./export.js";
import { reviewView } from "./review.js";
import { searchView } from "./search.js";
import { startView } from "./start.js";
import { topicView } from "./topic.js";
import { phaseOf, watchView } from "./watch.js";

// A view takes {state, refresh} and gives {element, update(state), onKey(event), onAddress()}. The last three are optional.
const VIEWS = {
  start: startView,
  watch: watchView,
  review: reviewView,
  topic: topicView,
  search: searchView,
  export: exportView,
};
const POLL_MS = 1000;
const $ = (selector) => document.querySelector(selector);

let state, shown, view;

function available() {
  if (state.status) return ["watch", "review", "topic", "search", "export"];
  return state.exists ? ["start", "search", "export"] : ["start"];
}

function route() {
  const names = available(),
    asked = location.hash.slice(1).split("?")[0];
  const name = names.includes(asked) ? asked : names[0];
  const label = (each) => each[0].toUpperCase() + each.slice(1);
  redraw($("nav"), [names, name], () =>
    names.map((each) =>
      h("a", { href: `#${each}`, "aria-current": each === name && "page", "data-key": each }, label(each)),
    ),
  );
  if (name === shown) return;
  [shown, view] = [name, VIEWS[name]({ state, refresh })];
  document.title = `${label(name)} · ${state.name} · focuscrawl`;
  $("dialog").close();
  fill($("main"), view.element).className = name;
  ($("main [data-first]") ?? $("main")).focus({ preventScroll: true });
}

async function refresh() {
  let trouble;
  try {
    state = await get("state");
    route();
    const phase = phaseOf(state);
    fill($("#folder"), state.name);
    redraw($("#phase"), phase?.label, (label) => label);
    Object.assign($("#phase"), { className: `pill ${phase?.tone}`, hidden: !phase });
    await view.update?.(state);
    trouble = state.activity.error;
  } catch (error) {
    trouble = error.message;
  }
  redraw($("#trouble"), trouble, (text) => text);
  $("#trouble").hidden = !trouble;
}

async function poll() {
  if (!document.hidden || !state) await refresh();
  setTimeout(poll, POLL_MS);
}

addEventListener("hashchange", () => {
  const before = shown;
  route();
  if (shown === before) view.onAddress?.();
  else view.update?.(state)?.catch(refresh);
});
addEventListener("keydown", (event) => {
  if (!state || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || $("dialog").open) return;
  const name = event.key === "/" ? "search" : available()[Number(event.key) - 1];
  if (!available().includes(name)) return view.onKey?.(event);
  event.preventDefault();
  if (name === shown) $("main [data-first]")?.focus();
  else location.hash = name;
});
poll();
