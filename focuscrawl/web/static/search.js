// The query, the filters, the feedback and the page all live in the address, so Back and bookmarks work.

import { get, latestOnly } from "./api.js";
import { empty, failure, fill, h, number, outLink, plural, shortUrl } from "./dom.js";
import { showPage } from "./page.js";

const HITS = 10,
  FACET_VALUES = 8;
const EXAMPLES = {
  '"exact phrase"': "a phrase",
  "solar -wind": "one word without another",
  "photovolt*": "words that start so",
  "title:solar": "a word in the title",
  "date:2020..2024": "a range of dates",
};

function highlighted({ snippet, highlights }) {
  const characters = [...snippet]; // The offsets count code points.
  let at = 0;
  const upTo = (end) => characters.slice(at, (at = end)).join("");
  return [highlights.map(([start, end]) => [upTo(start), h("mark", upTo(end))]), upTo(characters.length)];
}

export function searchView({ isPublic = false }) {
  const [results, facets] = [
    h("div.results", { "aria-live": "polite" }),
    h("aside.facets", { "aria-label": "Filters" }),
  ];
  const box = h("input", {
    type: "search",
    "data-first": true,
    placeholder: "Search the pages",
    "aria-label": "Query",
    autocomplete: "off",
  });
  const find = latestOnly();
  const counted = get("fields")
    .catch(() => [])
    .then((own) => [
      "site",
      ...(isPublic ? [] : ["topic"]),
      "published",
      ...own
        .filter((field) => field.type !== "text")
        .slice(0, 10)
        .map((field) => field.name),
    ]);
  let asked;

  /** The address with these changes, from its first page. */
  function changed(changes) {
    const next = { ...asked, page: [], ...changes };
    return `#search?${new URLSearchParams(Object.entries(next).flatMap(([name, value]) => [value].flat().map((one) => [name, one])))}`;
  }
  const toggled = (name, value) =>
    changed({
      [name]: asked[name].includes(value) ? asked[name].filter((each) => each !== value) : [...asked[name], value],
    });

  function hit(each) {
    const values = Object.entries(each.fields).filter(([, value]) => value != null && value.length !== 0);
    const isLiked = asked.like.includes(each.id),
      open = () => showPage(each.id, { title: each.title, url: each.url, explained: !isPublic });
    const title = each.title || shortUrl(each.url);
    return h(
      "article.hit",
      h("h2", isPublic ? outLink(each.url, title) : h("button.link", { onclick: open }, title)),
      h("p.line", outLink(each.url), each.published && h("small", ` · ${each.published}`)),
      h("p.snippet", highlighted(each)),
      h(
        "p.tools",
        !isPublic && each.topic && h("span.pill.good", each.topic),
        values.map(([name, value]) => h("span.chip", h("small", `${name} `), String(value).slice(0, 60))),
        h("button.link", { onclick: open }, "Stored text"),
        h("a", { href: changed({ q: "", like: each.id, unlike: [], filter: [] }) }, "More like this"),
        !isPublic && [
          h("a", { href: toggled("like", each.id), "data-key": each.id }, isLiked ? "✓ Good hit" : "Good hit"),
          h("a", { href: toggled("unlike", each.id) }, "Poor hit"),
        ],
      ),
    );
  }

  function facet([field, counts]) {
    const rows = Object.entries(counts).sort((a, b) =>
      field === "published" ? b[0].localeCompare(a[0]) : b[1] - a[1],
    );
    return (
      rows.length > 0 &&
      h(
        "section",
        h("h3", field),
        h(
          "ul",
          rows.slice(0, FACET_VALUES).map(([value, count]) => {
            const filter = `${field}:"${value.replace(/["“”„]/g, "")}"`;
            return h(
              "li",
              h(
                "a",
                {
                  href: toggled("filter", filter),
                  "aria-current": asked.filter.includes(filter) && "true",
                  "data-key": filter,
                },
                h("span.line", value),
                h("small", number(count)),
              ),
            );
          }),
        ),
      )
    );
  }

  function draw(found, page) {
    const chip = (label, href) => h("a.chip", { href, title: "Remove" }, `${label} ×`);
    const turn = (label, to) => h("a.button", { href: changed({ page: to }), "data-key": label }, label);
    fill(facets, Object.entries(found.counts).map(facet));
    fill(
      results,
      h(
        "p.tools",
        found.total > 0 && h("span.muted", plural(found.total, "hit")),
        asked.filter.map((filter) => chip(filter.replaceAll('"', ""), toggled("filter", filter))),
        asked.like.length > 0 && chip(`like ${plural(asked.like.length, "page")}`, changed({ like: [] })),
        asked.unlike.length > 0 && chip(`unlike ${plural(asked.unlike.length, "page")}`, changed({ unlike: [] })),
      ),
      found.suggestion &&
        h("p.notice", "Did you mean ", h("a", { href: changed({ q: found.suggestion }) }, found.suggestion), "?"),
      found.hits.length ? found.hits.map(hit) : empty("No pages match", "Try other words, or fewer filters."),
      found.total > HITS &&
        h(
          "nav.pages",
          { "aria-label": "Pages of hits" },
          page > 1 && turn("Previous", page - 1),
          h("span.muted", `Page ${page} of ${number(Math.ceil(found.total / HITS))}`),
          page * HITS < found.total && turn("Next", page + 1),
        ),
    );
  }

  async function onAddress() {
    const parameters = new URLSearchParams(location.hash.split("?")[1]);
    asked = {
      q: parameters.get("q") ?? "",
      ...Object.fromEntries(["filter", "like", "unlike"].map((name) => [name, parameters.getAll(name)])),
    };
    box.value = asked.q;
    if (!asked.q.trim() && !asked.like.length && !asked.filter.length) {
      fill(facets);
      return fill(
        results,
        h(
          "dl.help",
          Object.entries(EXAMPLES).map(([query, meaning]) => [h("dt", h("code", query)), h("dd", meaning)]),
        ),
      );
    }
    const page = Math.max(1, Number(parameters.get("page")) || 1);
    try {
      draw(await find("search", { ...asked, count: await counted, limit: HITS, offset: (page - 1) * HITS }), page);
      scrollTo(0, 0);
    } catch (error) {
      fill(facets);
      fill(results, failure(error));
    }
  }

  function submit(event) {
    event.preventDefault();
    const next = changed({ q: box.value, like: [], unlike: [] });
    if (next === location.hash) onAddress();
    else location.hash = next;
  }

  onAddress();
  return {
    element: [
      h("form.joined.query", { role: "search", onsubmit: submit }, box, h("button.primary", "Search")),
      h("div.split", results, facets),
    ],
    onAddress,
  };
}
