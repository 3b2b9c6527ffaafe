import { get, latestOnly, post } from "./api.js";
import { histogram } from "./charts.js";
import { action, card, empty, failure, fill, h, number, outLink, plural, redraw, toast, verdict } from "./dom.js";
import { explanation, pageButton, showPage } from "./page.js";

const MOST_SKIPPED = 40;

export function reviewView() {
  const [question, why, marks, chart, effect] = ["div.question", "div", "div", "div", "div"].map((each) => h(each));
  const getExplanation = latestOnly(),
    getPreview = latestOnly();
  let page,
    isBusy = false,
    isSliding = false,
    skipped = [];

  async function ask() {
    [page] = await get("questions", { count: 1, skip: skipped });
    fill(why);
    if (!page) {
      return fill(
        question,
        skipped.length
          ? empty(
              "Only skipped pages are left",
              h("button.link", { onclick: once(async () => (skipped = [])) }, "Ask about them again"),
            )
          : empty(
              "Nothing to ask about",
              "Pages appear here once the crawl has fetched some that you have not marked.",
            ),
      );
    }
    const button = (kind, key, label) =>
      h(
        kind,
        { onclick: keys[key], "data-key": key, "aria-keyshortcuts": key },
        label,
        h("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
      );
    fill(
      question,
      h("h2.title", page.title || "No title"),
      outLink(page.url),
      h("p.lead", page.lead.replace(`${page.title}\n`, "")),
      h(
        "div.row.answers",
        button("button.primary", "y", "Relevant"),
        button("button.against", "n", "Not relevant"),
        button("button", "s", "Skip"),
        button("button", "o", "Read all"),
      ),
    );
    getExplanation("explain", { url: page.url }).then(
      (found) => fill(why, explanation(found)),
      (error) => fill(why, failure(error)),
    );
  }

  /** A held key, a double click, or a key that is pressed too early must not answer for the next page. */
  const once = (work) =>
    action(async (event) => {
      if (isBusy || event?.repeat || event?.detail > 1) return;
      isBusy = true;
      try {
        await work();
        await ask();
      } finally {
        isBusy = false;
      }
      await Promise.all([showMarks(), isSliding || preview()]);
    });
  const answer = (relevant) => once(() => page && post("marks", { url: page.url, relevant }));
  const keys = {
    y: answer(true),
    n: answer(false),
    s: once(() => page && (skipped = [...skipped, page.url].slice(-MOST_SKIPPED))),
    o: action(() => page && showPage(page.url)),
    u: once(async () => toast(`Undid the last change to the mark on ${(await post("undo")).url}`)),
  };

  async function showMarks() {
    redraw(marks, await get("marks", { limit: 8 }), (pages) =>
      pages.length
        ? [
            h(
              "ul.list",
              pages.map((each) =>
                h(
                  "li",
                  h(`span.pill.${each.mark ? "good" : "bad"}`, each.mark ? "yes" : "no"),
                  pageButton(each.url, each.title),
                  h(
                    "button.small",
                    {
                      onclick: once(() => post("marks", { url: each.url, relevant: null })),
                      "aria-label": `Clear the mark on ${each.title}`,
                    },
                    "Clear",
                  ),
                ),
              ),
            ),
            h(
              "button",
              { onclick: keys.u, "data-key": "u" },
              "Undo the last",
              h("kbd", { "aria-hidden": "true" }, "U"),
            ),
          ]
        : h("p.muted", "None yet. About thirty usually settle a topic, and each one steers a running crawl."),
    );
  }

  const slider = h("input", {
    type: "range",
    min: 0.01,
    max: 0.99,
    step: 0.01,
    "aria-label": "Threshold",
    oninput: action(() => ((isSliding = true), preview())),
  });
  const apply = action(async () => {
    await post("threshold", { threshold: Number(slider.value) });
    isSliding = false;
    toast("The threshold is set.");
    await preview();
    await once(() => {})();
  });

  async function preview() {
    const seen = await getPreview("threshold", { threshold: isSliding ? slider.value : null });
    if (!isSliding) slider.value = seen.threshold;
    const change = seen.relevant - seen.current_relevant,
      isMoved = seen.threshold !== seen.current_threshold;
    redraw(chart, [seen.histogram, seen.threshold], (data) => histogram(...data));
    redraw(effect, seen, () => [
      h(
        "p",
        `From ${seen.threshold.toFixed(2)}: `,
        h("strong", plural(seen.relevant, "page")),
        isMoved && ` (${change < 0 ? "−" : "+"}${number(Math.abs(change))})`,
      ),
      seen.flips.length > 0 && [
        h("h3", change < 0 ? "Would drop out" : "Would come in"),
        h(
          "ul.list",
          seen.flips.map((each) => h("li", verdict(each), pageButton(each.url, each.title))),
        ),
      ],
      isMoved &&
        h(
          "div.row",
          h("button.primary", { onclick: apply, "data-key": "apply" }, "Apply"),
          h("button", { onclick: action(() => ((isSliding = false), preview())) }, "Cancel"),
        ),
    ]);
  }

  const element = [
    h(
      "div.heading",
      h("h1", "Is this page what you want?"),
      h("span.muted", "It asks about the pages that it is least sure of."),
    ),
    h(
      "div.split",
      h("section.card", { "aria-live": "polite" }, question, why),
      h("div.stack", card("Threshold", chart, slider, effect), card("Your marks", marks)),
    ),
  ];
  const update = () => (page ? isSliding || void preview().catch(() => {}) : void once(() => {})());
  return { element, update, onKey: (event) => keys[event.key.toLowerCase()]?.(event) };
}
