// One page in a dialog: why it was fetched and judged as it was, and its stored text.

import { get } from "./api.js";
import { failure, fill, h, outLink, plural, shortUrl, verdict } from "./dom.js";

export const pageButton = (url, label) =>
  h("button.link.line", { onclick: () => showPage(url), title: url, "data-key": url }, label || shortUrl(url));

export async function showPage(id, { title = "", url = id, explained = true } = {}) {
  const dialog = document.querySelector("dialog"),
    heading = h("h2", title || shortUrl(url));
  const why = h("div"),
    text = h("div.stored");
  fill(
    dialog,
    h("div.heading", heading, h("button", { onclick: () => dialog.close() }, "Close")),
    outLink(url),
    why,
    text,
  );
  dialog.onclick = (event) => event.target === dialog && event.offsetX < 0 && dialog.close();
  dialog.showModal();
  try {
    const found = explained && /^https?:/.test(id) ? await get("explain", { url: id }) : null;
    if (found && found.state !== "unseen") fill(why, explanation(found));
    if (found?.page?.title) fill(heading, found.page.title);
    if (!found || found.state === "unseen" || (found.page && !found.page.note)) {
      const stored = await get("text", { id });
      fill(
        text,
        h("h3", "Stored text"),
        stored.text.split("\n").map((line) => h("p", line)),
      );
    }
  } catch (error) {
    fill(text, failure(error));
  }
}

export function explanation(found) {
  return h(
    "div.why",
    found.page ? judged(found.page) : h("section", h("h3", "Not fetched"), h("p", `${found.state}: ${found.reason}`)),
    chosen(found),
  );
}

function judged(page) {
  const moved = Math.abs(page.relevance - page.by_graph) > 0.005;
  const cause = page.note
    ? `It cannot count: ${page.note}.`
    : page.mark != null
      ? `You marked it. The keywords alone give ${page.by_graph.toFixed(2)}.`
      : moved
        ? `Your marks on other pages moved it from ${page.by_graph.toFixed(2)}.`
        : "By the keywords in its title and text.";
  return h(
    "section",
    h("h3", "Why it was judged so"),
    h("p", verdict(page), " ", cause),
    page.terms.length
      ? h(
          "p.chips",
          page.terms.map((term) =>
            h(
              term.evidence < 0 ? "span.chip.bad" : "span.chip",
              { title: `Evidence ${term.evidence}` },
              term.term,
              h("small", ` ×${term.mentions}`),
            ),
          ),
        )
      : h("p.muted", "It has none of the topic’s terms."),
  );
}

function chosen(found) {
  if (found.path.length <= 1) return h("section", h("h3", "Why it was chosen"), h("p", "It is a seed."));
  const reasons = Object.entries(found.reasons ?? {})
    .filter(([, weight]) => weight)
    .slice(0, 4);
  return h(
    "section",
    h("h3", "Why it was chosen"),
    h(
      "p",
      `Score ${found.score.toFixed(2)} from ${plural(found.in_links, "link")}, ${plural(found.path.length - 1, "step")} from a seed.`,
    ),
    h(
      "ul",
      found.best_in_links.map((link) =>
        h("li.line", h("q", link.anchor || "no text"), " on ", h("small", shortUrl(link.source))),
      ),
    ),
    h(
      "p.chips",
      reasons.map(([name, weight]) =>
        h(
          weight < 0 ? "span.chip.bad" : "span.chip",
          name,
          h("small", ` ${weight > 0 ? "+" : "−"}${Math.abs(weight).toFixed(1)}`),
        ),
      ),
    ),
  );
}
