import { post } from "./api.js";
import { failure, fill, h, redraw } from "./dom.js";

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** A line that is only a URL is one example. The text between blank lines is another. */
function examplesIn(text) {
  return text.split(/\n\s*\n|^\s*((?:https?:\/\/|www\.)\S+)\s*$/m).filter((part) => part?.trim());
}

const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export function startView({ state, refresh }) {
  const ways = {
    keywords: [
      "Keywords",
      field(
        "Keywords",
        h("textarea", {
          name: "keywords",
          rows: 3,
          "data-first": true,
          placeholder: "solar power, inverter, -solar system",
        }),
        "Ten or more work best. A minus sign counts against a page.",
      ),
    ],
    examples: [
      "Examples",
      field(
        "Examples",
        h("textarea", { name: "examples", rows: 5, placeholder: "https://example.org/a-good-page" }),
        "About three. Give an address on each line, or paste texts with a blank line between. Addresses are seeds too.",
      ),
    ],
    topic: [
      "Built-in topic",
      field(
        "Topic",
        h(
          "select",
          { name: "topic" },
          state.built_in_topics.map((name) => h("option", name)),
        ),
        "It has seeds of its own, which yours replace.",
      ),
    ],
    site: ["A whole site", h("p.muted", "Every page on the seeds’ sites counts. Use this to make a site searchable.")],
  };
  const outcome = h("div"),
    go = h("button.primary", "Start crawling");
  const form = h(
    "form.card",
    { onchange: showWay, onsubmit: submit },
    h(
      "fieldset",
      h("legend", "What are you looking for?"),
      h(
        "div.segments",
        Object.entries(ways).map(([value, [label]], index) =>
          h("label", h("input", { type: "radio", name: "way", value, checked: !index }), h("span", label)),
        ),
      ),
      Object.values(ways).map(([, control]) => control),
    ),
    h(
      "fieldset",
      h("legend", "Where should it begin?"),
      field(
        "Seeds",
        h("textarea", { name: "seeds", rows: 3, spellcheck: "false", placeholder: "https://example.org/" }),
        "One address on each line.",
      ),
      h("label.check", h("input", { type: "checkbox", name: "same_site" }), "Stay on these sites"),
    ),
    h(
      "fieldset",
      h("legend", "How much?"),
      h(
        "div.pair",
        field(
          "Budget, in pages",
          h("input", { type: "number", name: "max_pages", value: 1000, min: 1, required: true }),
          "You can raise it later.",
        ),
        field(
          "Delay, in seconds",
          h("input", { type: "number", name: "delay", value: 1, min: 0, step: "any", required: true }),
          "Between requests to one host.",
        ),
      ),
    ),
    outcome,
    go,
  );

  function showWay() {
    for (const [name, [, control]] of Object.entries(ways)) control.hidden = name !== form.elements.way.value;
  }

  async function submit(event) {
    event.preventDefault();
    const { way, seeds, max_pages, delay, same_site, ...typed } = Object.fromEntries(new FormData(form));
    const topic = { site: { same_site: true }, examples: { examples: examplesIn(typed.examples) } }[way] ?? {
      [way]: typed[way],
    };
    go.disabled = true;
    try {
      await post("start", {
        seeds: lines(seeds),
        max_pages: Number(max_pages),
        delay: Number(delay),
        same_site: Boolean(same_site),
        ...topic,
      });
      fill(outcome);
      refresh();
    } catch (error) {
      fill(outcome, failure(error));
      go.disabled = false;
    }
  }

  function update({ activity }) {
    go.disabled = Boolean(activity.job);
    redraw(
      go,
      activity.job,
      (job) => ({ learning: "Learning from the examples…", crawling: "Starting…" })[job] ?? "Start crawling",
    );
  }

  showWay();
  return { element: [h("h1", "A new crawl"), form], update };
}
