import { number, percent, plural, svg } from "./dom.js";

const MOST_BARS = 60;

/** A bar for each session, or for each few, and a line for the harvest so far. */
export function harvestChart(sessions, width) {
  const [height, left, top, bottom] = [Math.min(330, 0.7 * width), 40, 10, 26];
  const step = Math.ceil(sessions.length / MOST_BARS);
  const groups = Object.values(Object.groupBy(sessions, (_, index) => Math.floor(index / step)));
  const slot = (width - left) / Math.max(10, groups.length),
    y = (share) => top + (1 - share) * (height - top - bottom);
  const every = Math.ceil(44 / slot);
  let [pages, relevant] = [0, 0];
  const points = [],
    bars = groups.map((group, index) => {
      const sum = (name) => group.reduce((total, each) => total + each[name], 0);
      const share = sum("relevant") / sum("pages"),
        middle = left + slot * (index + 0.5);
      [pages, relevant] = [pages + sum("pages"), relevant + sum("relevant")];
      points.push(`${middle},${y(relevant / pages)}`);
      return [
        svg(
          "rect.bar",
          { x: middle - 0.36 * slot, width: 0.72 * slot, y: y(share), height: y(0) - y(share), rx: 2 },
          svg(
            "title",
            `Session ${group[0].session}${step > 1 ? ` to ${group.at(-1).session}` : ""}: ${sum("relevant")} of ${plural(sum("pages"), "page")}`,
          ),
        ),
        index % every === 0 &&
          svg("text", { x: middle, y: height - 6, "text-anchor": "middle" }, number(group[0].session)),
      ];
    });
  const grid = [0, 0.25, 0.5, 0.75, 1].map((share) => [
    svg("line.grid", { x1: left, x2: width, y1: y(share), y2: y(share) }),
    svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ]);
  return svg(
    "svg.chart",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `Harvest by session, ${percent(relevant / pages)} in all`,
    },
    grid,
    bars,
    svg("polyline.trend", { points: points.join(" ") }),
  );
}

/** The pages as a tree, each under the page that led to it, from the seeds at the centre outward. */
export function crawlMap(pages, width, onPick) {
  const height = 330,
    known = new Set(pages.map((page) => page.id));
  const children = Map.groupBy(pages, (page) => (known.has(page.parent) ? page.parent : null));
  const places = new Map(),
    isOneSeed = children.get(null)?.length === 1;
  let leaves = 0,
    deepest = 1;
  const place = (page, depth) => {
    const turns = (children.get(page.id) ?? []).map((child) => place(child, depth + 1));
    const turn = turns.length ? (turns[0] + turns.at(-1)) / 2 : leaves++;
    deepest = Math.max(deepest, depth);
    places.set(page.id, [turn, depth]);
    return turn;
  };
  for (const root of children.get(null) ?? []) place(root, isOneSeed ? 0 : 0.5);
  const point = (turn, depth) => {
    const angle = (2 * Math.PI * turn) / leaves,
      reach = (depth / deepest) ** 0.7;
    return [
      width / 2 + reach * (Math.min(width / 2, 300) - 10) * Math.cos(angle),
      height / 2 + reach * (height / 2 - 10) * Math.sin(angle),
    ];
  };
  const placed = pages.filter((page) => places.has(page.id));
  const links = placed
    .filter((page) => places.has(page.parent))
    .map((page) => {
      const [from, to] = [places.get(page.parent), places.get(page.id)],
        between = (from[1] + to[1]) / 2;
      const start = from[1] ? from[0] : to[0];
      return svg("path.link", {
        d: `M${point(...from)}C${point(start, between)} ${point(to[0], between)} ${point(...to)}`,
      });
    });
  const dots = placed.map((page) => {
    const [cx, cy] = point(...places.get(page.id));
    return svg(
      `circle.${page.relevant ? "good" : "plain"}`,
      { cx, cy, r: children.has(page.id) ? 5 : 3.5, onclick: () => onPick(page.url) },
      svg("title", page.title || page.url),
    );
  });
  return svg(
    "svg.chart.map",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "A map of the latest pages" },
    links,
    dots,
  );
}

/** The pages in each step of relevance. Heights go by the square root, or the first step would dwarf the rest. */
export function histogram(counts, threshold) {
  const [width, height] = [300, 80],
    slot = width / counts.length,
    most = Math.max(1, ...counts);
  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Pages by relevance" },
    counts.map((count, index) => {
      const tall = Math.sqrt(count / most) * height,
        from = index / counts.length;
      return svg(
        `rect.${from + 0.5 / counts.length >= threshold ? "good" : "plain"}`,
        { x: index * slot + 1, width: slot - 2, y: height - tall, height: tall, rx: 1.5 },
        svg("title", `${plural(count, "page")} from ${from.toFixed(2)}`),
      );
    }),
    svg("line.trend", { x1: threshold * width, x2: threshold * width, y1: 0, y2: height }),
  );
}

/** The first term in the middle, and its neighbours around it. */
export function egoGraph(terms, edges, width, onPick) {
  const height = 420,
    heaviest = Math.max(...terms.map((term) => Math.abs(term.weight)), 0.01);
  // Even steps down each side, so that the labels never meet.
  const perSide = Math.ceil((terms.length - 1) / 2),
    reach = Math.max(50, Math.min(width / 2 - 120, 200));
  const point = (index) => {
    if (!index) return [width / 2, height / 2];
    const level = (2 * (Math.floor((index - 1) / 2) + 0.5)) / perSide - 1;
    return [
      width / 2 + (index % 2 ? 1 : -1) * reach * Math.sqrt(1 - 0.85 * level ** 2),
      height / 2 + level * (height / 2 - 4),
    ];
  };
  const links = edges.map(([a, b]) => svg(a && b ? "path.link.faint" : "path.link", { d: `M${point(a)}L${point(b)}` }));
  const nodes = terms.map((term, index) => {
    const [cx, cy] = point(index),
      side = index % 2 ? 1 : -1,
      pick = () => onPick(term.label);
    const label = index
      ? { x: cx + 13 * side, y: cy + 4, "text-anchor": side > 0 ? "start" : "end" }
      : { x: cx, y: cy - 16, "text-anchor": "middle" };
    return svg(
      "g.term",
      {
        tabindex: 0,
        role: "button",
        "data-key": term.label,
        onclick: pick,
        onkeydown: (event) => event.key === "Enter" && pick(),
      },
      svg(`circle.${term.origin === "crawl" ? "learned" : "good"}`, {
        cx,
        cy,
        r: 3 + 6 * Math.sqrt(Math.abs(term.weight) / heaviest),
      }),
      svg(index ? "text" : "text.centre", label, term.label.length > 18 ? `${term.label.slice(0, 17)}…` : term.label),
      svg("title", `${term.label}: weight ${term.weight.toFixed(2)}, in ${term.partition}`),
    );
  });
  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "A term and its neighbours" },
    links,
    nodes,
  );
}
