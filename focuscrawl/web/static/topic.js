import { latestOnly, post } from "./api.js";
import { egoGraph } from "./charts.js";
import { action, card, empty, failure, fill, h, number, plural, table, toast } from "./dom.js";

// They outlive a visit to another view.
const edits = new Map();

export function topicView({ state, refresh }) {
  const names = Object.keys(state.status.topics),
    getTopic = latestOnly();
  if (!state.status.has_topic)
    return {
      element: empty("This crawl has no topic", "It wants every page of its sites, so there are no terms to weigh."),
    };
  const [graph, terms, learned, pending] = ["div", "div.scroll", "div.scroll", "div"].map((each) => h(each));
  const asked = { name: names[0], holding: "", around: "" };
  let view,
    job = state.activity.job;

  const load = () =>
    getTopic("topic", asked).then(
      (found) => ((view = found), draw()),
      (error) => fill(graph, failure(error)),
    );
  const explore = (label) => ((asked.around = label), load());
  const termButton = (term) =>
    h("button.link.line", { onclick: () => explore(term.label), "data-key": `see ${term.label}` }, term.label);

  function edit(label, weight) {
    if (weight == null) edits.delete(label);
    else edits.set(label, weight);
    drawPending();
  }

  function weightInput(term) {
    const oninput = ({ target }) =>
      edit(term.label, target.value === "" || Number(target.value) === term.weight ? null : Number(target.value));
    return h("input.weight", {
      type: "number",
      step: "any",
      value: edits.get(term.label) ?? +term.weight.toFixed(3),
      oninput,
      "aria-label": `Weight of ${term.label}`,
    });
  }

  function choice(term, label, weight) {
    const isOn = edits.has(term.label) && edits.get(term.label) > 0 === weight > 0;
    const onclick = () => (edit(term.label, isOn ? null : weight), draw());
    return h(
      weight ? "button.small" : "button.small.no",
      { onclick, "aria-pressed": String(isOn), "data-key": `${label} ${term.label}` },
      label,
    );
  }

  function draw() {
    const listed = new Set([...view.terms, ...view.learned].map((term) => term.label));
    const added = [...edits.keys()].filter((label) => !listed.has(label) && label.includes(asked.holding));
    const rows = [...added.map((label) => ({ label, partition: "edited" })), ...view.terms];
    fill(graph, egoGraph(view.ego, view.edges, graph.clientWidth, explore));
    fill(
      terms,
      rows.length
        ? table(
            ["Term", "Group", "#Weight"],
            rows.map((term) => [
              "weight" in term ? termButton(term) : term.label,
              h("small.line", term.partition),
              weightInput(term),
            ]),
          )
        : empty("No such term", "Press Enter to add it."),
      view.size > view.terms.length &&
        !asked.holding &&
        h("p.muted", `The first ${number(view.terms.length)} of ${number(view.size)}. Type above to find the others.`),
    );
    fill(
      learned,
      view.learned.length
        ? table(
            ["Term", "#Weight", "#"],
            view.learned.map((term) => [
              termButton(term),
              term.weight.toFixed(2),
              h("span.row", choice(term, "Accept", +term.weight.toFixed(3) || 0.01), choice(term, "Reject", 0)),
            ]),
          )
        : empty("Nothing learned yet", "At the end of each session it picks up words from the relevant pages."),
    );
    drawPending();
  }

  const apply = action(async () => {
    await post("topic", { name: asked.name, weights: Object.fromEntries(edits) });
    edits.clear();
    [job, asked.around] = ["rescoring", ""];
    toast("Judging the stored pages again…");
    drawPending();
    await refresh();
  });

  function drawPending() {
    fill(
      pending,
      edits.size > 0 &&
        h(
          "div.pending",
          h("span", `${plural(edits.size, "change")}. Applying them judges every stored page again.`),
          h(
            "span.row",
            h("button", { onclick: () => (edits.clear(), draw()) }, "Discard"),
            h("button.primary", { onclick: apply }, "Apply changes"),
          ),
        ),
    );
  }

  const finder = h("input", {
    type: "search",
    placeholder: "Find or add a term",
    "aria-label": "Find or add a term",
    oninput: () => ((asked.holding = finder.value.trim()), load()),
  });
  const add = action(() => {
    if (asked.holding && !view.terms.some((term) => term.label.toLowerCase() === asked.holding.toLowerCase()))
      edit(asked.holding, 1);
    draw();
  });
  const pick = ({ target }) => (edits.clear(), Object.assign(asked, { name: target.value, around: "" }), load());
  const key = (kind, label) => h("span.key", h(`i.${kind}`), label);
  const element = [
    h(
      "div.heading",
      h("h1", "The master graph"),
      names.length > 1 &&
        h(
          "select",
          { onchange: pick, "aria-label": "Topic" },
          names.map((name) => h("option", name)),
        ),
    ),
    card(
      ["Choose a term to see its neighbours", h("span.legend", key("good", "yours"), key("learned", "learned"))],
      graph,
    ),
    h(
      "div.columns",
      card("Your terms", h("form.joined", { onsubmit: add }, finder, h("button", "Add")), terms),
      card(
        "Learned by the crawl",
        h("p.muted", "These only steer it. Accept one to make it count toward relevance too."),
        learned,
      ),
    ),
    pending,
  ];
  load();

  function update({ activity }) {
    if (job === "rescoring" && activity.job !== job) load();
    job = activity.job;
  }

  return { element, update };
}
