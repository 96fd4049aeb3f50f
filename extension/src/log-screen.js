// Showing the reader their log, and exporting it.
/** @import { ReaderData } from "./storage.js" */
import { titleOf } from "./chapters.js";
import { byId, element, showScreen } from "./dom.js";
import { trajectoryOf } from "./trajectory.js";

/** @typedef {ReturnType<typeof trajectoryOf>["events"][number]} LoggedEvent */

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {ReaderData} data */
export function showLog(data) {
  if (!data.reader) return;
  const trajectory = trajectoryOf(data, data.reader);
  const { events } = trajectory;
  const items = new Map(events.map((event) => [event.id, event.item]));
  const entries = document.createDocumentFragment();
  for (const event of events.toReversed()) entries.append(entryOf(event, items));
  byId("events").replaceChildren(entries);
  byId("reader-id").textContent = trajectory.user_id;
  byId("simulated").hidden = !trajectory.simulated;
  byId("no-events").hidden = events.length > 0;
  byId("file").textContent = JSON.stringify(trajectory, null, 2);
  byId("exported").textContent = "";
  showScreen("log");
}

/**
 * Download the log as a file. The reader decides who gets it.
 * @param {ReaderData} data
 */
export function exportLog(data) {
  if (!data.reader) return;
  const trajectory = trajectoryOf(data, data.reader);
  data.updateReader({ lastExport: Date.parse(trajectory.exported_at) });
  const file = new Blob([JSON.stringify(trajectory, null, 2)], { type: "application/json" });
  const download = `reading-log-${trajectory.user_id.slice(0, 8)}.json`;
  const href = URL.createObjectURL(file);
  element("a", { href, download }).click();
  URL.revokeObjectURL(href);
  byId("exported").textContent = `Look for ${download} in your downloads. Nothing has been sent.`;
}

/**
 * @param {LoggedEvent} event
 * @param {Map<string, string>} items Each event's chapter, by the event's id.
 */
function entryOf(event, items) {
  const entry = element(
    "li",
    {},
    element("b", { dir: "auto" }, titleOf(event.item)),
    element("span", { className: "quiet" }, ` ${TIME.format(new Date(event.time))}`),
    element("p", {}, describe(event, items).join(" · ")),
  );
  if (event.comment) entry.append(element("blockquote", { dir: "auto" }, event.comment));
  return entry;
}

/**
 * @param {LoggedEvent} event
 * @param {Map<string, string>} items
 */
function describe(event, items) {
  const facts = [];
  if (event.dwell === null || event.scroll === null) facts.push("Paused partway");
  else facts.push(duration(event.dwell), `scrolled to ${Math.round(100 * event.scroll)}%`);
  if (event.context === "resumed") facts.push("came back to it");
  if (event.reread) facts.push("read again");
  if (event.fast_swipe) facts.push("left quickly");
  if (event.continuation) facts.push(`chose “${titleOf(event.continuation)}”`);
  else if (event.continued !== null) facts.push(event.continued ? "went on" : "did not go on");
  if (event.rating !== null) facts.push(`rated ${event.rating} of 5`);
  for (const culprit of event.feedback?.culprits ?? []) {
    facts.push(`about “${titleOf(items.get(culprit) ?? "")}”`);
  }
  return facts;
}

/** @param {number} seconds */
function duration(seconds) {
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}
