import { get, post } from "./api.js";
import { crawlMap, harvestChart } from "./charts.js";
import { action, card, empty, h, number, percent, plural, redraw, shortUrl, table, toast, verdict } from "./dom.js";
import { pageButton, showPage } from "./page.js";

const PHASES = {
  running: ["Running", "live"],
  paused: ["Paused", "warn", "No requests are sent until you resume."],
  budget: ["Budget spent", "plain", "The budget is spent. Raise it to go on."],
  exhausted: ["Finished", "plain", "No link is left that can be followed now. Add a seed, or unblock a host."],
  "no-seed": ["No seed", "bad", "No seed could be fetched. See the errors below, then add another seed."],
  offline: ["Offline", "bad", "Nothing answers, so the network seems to be down."],
  waiting: ["Waiting", "warn", "The hosts ask for a wait of over an hour. Resume later."],
  "disk-full": ["Disk full", "bad", "The disk is nearly full. Free some space, then resume."],
  killed: ["Ended abruptly", "warn", "Every stored page is safe. Resume when you like."],
  "max-requests": ["Stopped", "plain", "It has reached --max-requests. Raise that on the command line."],
  "max-disk": ["Stopped", "plain", "It has reached --max-disk. Raise that on the command line."],
};

export function phaseOf({ status, activity }) {
  const isLive = ["running", "paused"].includes(status?.state);
  if (activity.job === "rescoring")
    return { label: `Rescoring ${percent(activity.done / (activity.total || 1))}`, tone: "live", isBusy: true };
  if (activity.job && !isLive) return { label: "Working…", tone: "live", isBusy: true };
  if (!status) return null;
  const [label, tone, advice] = PHASES[status.state] ?? ["Stopped", "plain"];
  return { label, tone, advice, isLive };
}

function span(seconds) {
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  return plural(Math.round(seconds / size), unit);
}

export function watchView({ state, refresh }) {
  const [buttons, advice, figures, chart, map, latest, queue, hosts, errors] = [
    "div.row",
    "div",
    "div.figures",
    "div",
    "div",
    "div",
    "div",
    "div",
    "div",
  ].map((each) => h(each));
  const order = (path, body, done) =>
    action(async () => {
      await post(path, body);
      if (done) toast(done);
      await refresh();
    });
  const budget = h("input", {
    type: "number",
    min: 1,
    required: true,
    value: state.status.max_pages,
    "aria-label": "Budget, in pages",
  });
  const seed = h("input", {
    required: true,
    placeholder: "https://example.org/",
    spellcheck: "false",
    "aria-label": "A new seed",
  });
  const host = h("input", {
    required: true,
    placeholder: "example.org",
    spellcheck: "false",
    "aria-label": "A host to block",
  });
  const setBudget = action(async () => {
    const max_pages = Number(budget.value);
    await post("resume", { max_pages });
    toast(`The budget is ${plural(max_pages, "page")}.`);
  });
  const addSeed = action(async () => {
    await post("seeds", { url: seed.value });
    seed.value = "";
    toast(phaseOf(state).isLive ? "The seed is queued." : "The seed waits until the crawl goes on.");
  });
  const blockHost = action(async () => {
    await post("block", { host: host.value });
    host.value = "";
    await refresh();
  });

  function drawButtons([phase, isBusy]) {
    const button = (kind, label, path, done) =>
      h(kind, { disabled: isBusy, onclick: order(path, {}, done), "data-key": path === "stop" ? path : "go" }, label);
    return [
      phase === "running"
        ? button("button", "Pause", "pause", "Pausing…")
        : phase !== "budget" && button("button.primary", "Resume", "resume", "Resuming…"),
      ["running", "paused"].includes(phase) && button("button", "Stop", "stop", "Stopping…"),
    ];
  }

  function drawFigures({ pages, max_pages, relevant, harvest, queued, requests, freshness, age, truncations }) {
    const figure = (label, value, below) => h("div.card", h("span.muted", label), h("strong", value), below);
    const truncationCounts = Object.entries(truncations);
    return [
      figure(
        "Pages",
        [number(pages), h("small", ` of ${number(max_pages)}`)],
        h("progress", { value: pages, max: max_pages, "aria-label": "Budget spent" }),
      ),
      figure("Relevant", number(relevant), h("small", "pages on the topic")),
      figure("Harvest", percent(harvest), h("small", "of the pages fetched")),
      figure("Queued", number(queued), h("small", `after ${plural(requests, "request")}`)),
      freshness !== null && figure("Freshness", percent(freshness), h("small", `estimated; mean age ${span(age)}`)),
      truncationCounts.length > 0 &&
        figure(
          "Truncations",
          number(truncationCounts.reduce((total, [, count]) => total + count, 0)),
          h("small", truncationCounts.map(([code, count]) => `${code}: ${number(count)}`).join(", ")),
        ),
    ];
  }

  const drawHosts = (rows) =>
    rows.length
      ? table(
          ["Host", "#Pages", "#Relevant", "#"],
          rows.map((row) => [
            h(
              "span.line",
              { title: row.problem || row.name },
              row.blocked_as ? h("s", row.name) : row.name,
              row.problem && h("small", ` ${row.problem}`),
            ),
            number(row.pages),
            number(row.relevant),
            h(
              "button.small",
              {
                onclick: order("block", { host: row.blocked_as || row.name, blocked: !row.blocked_as }),
                "data-key": row.name,
              },
              row.blocked_as ? "Unblock" : "Block",
            ),
          ]),
        )
      : empty("No hosts yet", "They appear with their first pages.");

  async function update(latestState) {
    if (latestState.status.max_pages !== state.status.max_pages) budget.value = latestState.status.max_pages;
    const { status } = (state = latestState),
      phase = phaseOf(state);
    redraw(buttons, [status.state, Boolean(phase.isBusy)], drawButtons);
    redraw(advice, phase.advice, (text) => text && h(`p.notice.${phase.tone}`, text));
    redraw(figures, status, drawFigures);
    redraw(chart, [status.sessions, chart.clientWidth], ([sessions, width]) =>
      sessions.length ? harvestChart(sessions, width) : empty("No pages yet", "The first session appears in a moment."),
    );
    redraw(
      errors,
      Object.entries({ ...status.problems, ...status.notes })
        .sort((a, b) => b[1] - a[1])
        .slice(0, 10),
      (rows) =>
        rows.length
          ? table(
              ["Reason", "#URLs"],
              rows.map(([reason, count]) => [reason, number(count)]),
            )
          : empty("None so far", "Every request has given a page."),
    );
    const seen = await get("overview");
    redraw(hosts, seen.hosts, drawHosts);
    redraw(map, [seen.map, map.clientWidth], ([pages, width]) =>
      pages.length
        ? crawlMap(pages, width, showPage)
        : empty("Nothing to map yet", "Each page will hang from the one that led to it."),
    );
    redraw(latest, seen.latest, (pages) =>
      pages.length
        ? table(
            ["Page", "#Relevance"],
            pages.map((page) => [pageButton(page.url, page.title), verdict(page)]),
          )
        : empty("No pages yet", "The latest ten will show here."),
    );
    redraw(queue, seen.queue, (rows) =>
      rows.length
        ? table(
            ["Link", "#Score"],
            rows.map((row) => [
              pageButton(row.url, [row.anchor && `${row.anchor} `, h("small", shortUrl(row.url))]),
              row.score.toFixed(2),
            ]),
          )
        : empty("The queue is empty", "Add a seed to go on."),
    );
  }

  const key = (kind, label) => h("span.key", h(`i.${kind}`), label);
  const element = [
    h(
      "div.heading",
      h("h1", Object.keys(state.status.topics).join(", ")),
      h("div.row", h("form.joined", { onsubmit: setBudget }, budget, h("button", "Set budget")), buttons),
    ),
    advice,
    figures,
    h(
      "div.columns",
      card(["Harvest by session", h("span.legend", key("bar", "session"), key("trend", "so far"))], chart),
      card(["Map of the latest pages", h("span.legend", key("good", "relevant"), key("plain", "other"))], map),
      card("Latest pages", latest),
      card("Top of the queue", queue, h("form.joined", { onsubmit: addSeed }, seed, h("button", "Add seed"))),
      card("Hosts", hosts, h("form.joined", { onsubmit: blockHost }, host, h("button", "Block host"))),
      card("Errors and pages left out", errors),
    ),
  ];
  return { element, update };
}
