import { fill } from "./dom.js";
import { searchView } from "./search.js";

const view = searchView({ isPublic: true });
fill(document.querySelector("main"), view.element).className = "search public";
document.querySelector("[data-first]").focus();
addEventListener("hashchange", view.onAddress);
