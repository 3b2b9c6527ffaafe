import { download, get } from "./api.js";
import { fill, h, number, plural, redraw } from "./dom.js";

const FORMATS = {
  jsonl: ["JSON Lines", "One page on each line, with its text and every field. For scripts and language models."],
  csv: ["CSV", "The same columns, for a spreadsheet. Text over 32,767 characters does not fit in its cells."],
  parquet: ["Parquet", "Typed and compressed. For pandas, DuckDB and Spark."],
  markdown: ["Markdown", "A file for each page, with its tables, code and links, in a zip archive."],
  graphml: ["GraphML", "The links among the pages. For Gephi and networkx."],
};
const TABULAR_FORMATS = new Set(["jsonl", "csv", "parquet"]);
const EXTRA_FIELDS = { markdown: "Add a Markdown column", html: "Add an HTML column" };

export function exportView() {
  const [formats, relevant, all] = [h("div.formats"), h("span"), h("span")];
  const addedNote = h("p.muted");
  const choice = (value, label) =>
    h("label", h("input", { type: "radio", name: "all", value, checked: value === "false" }), label);
  const which = h(
    "form.segments",
    { onchange: draw, "aria-label": "Which pages" },
    choice("false", relevant),
    choice("true", all),
  );
  const extraFields = h(
    "form",
    { onchange: draw, "aria-label": "Extra columns in JSON Lines, CSV and Parquet" },
    Object.entries(EXTRA_FIELDS).map(([value, label]) =>
      h("label.check", h("input", { type: "checkbox", name: "with", value }), label),
    ),
  );

  function draw() {
    const selectedFields = new FormData(extraFields).getAll("with");
    fill(
      formats,
      Object.entries(FORMATS).map(([format, [name, use]]) =>
        h(
          "section.card",
          h("h2", name),
          h("p.muted", use),
          h(
            "a.button",
            {
              href: download("export", {
                format,
                all: which.elements.all.value,
                with: TABULAR_FORMATS.has(format) ? selectedFields : [],
              }),
              download: true,
              "aria-label": `Download ${name}`,
            },
            "Download",
          ),
        ),
      ),
    );
  }

  async function update() {
    const counts = await get("export/counts");
    redraw(relevant, counts.relevant, (count) => `Relevant (${number(count)})`);
    redraw(all, counts.all, (count) => `All pages (${number(count)})`);
    redraw(addedNote, counts.added, (count) => `Includes ${plural(count, "added document")}, except in GraphML.`);
    addedNote.hidden = !counts.added;
  }

  draw();
  return { element: [h("div.heading", h("h1", "Export"), which), addedNote, extraFields, formats], update };
}
