// Starting the page, and moving between its screens.
import { ChapterScreen } from "./chapter-screen.js";
import { byId, paragraphs, showScreen } from "./dom.js";
import { showLibrary } from "./library-screen.js";
import { exportLog, showLog } from "./log-screen.js";
import { ReaderData } from "./storage.js";
import study from "./study.js";
import { pauseLogging } from "./visits.js";

const JUST_DELETED = "deleted";

const data = new ReaderData(() => {
  byId("failure").hidden = false;
});
const chapterScreen = new ChapterScreen(data);

function describeStudy() {
  document.title = study.title;
  for (const field of /** @type {const} */ (["title", "researcher", "contact"])) {
    for (const slot of document.querySelectorAll(`[data-study=${field}]`)) {
      slot.textContent = study[field];
    }
  }
  byId("purpose").replaceChildren(paragraphs(study.purpose));
}

function showControls() {
  byId("navigation").hidden = !data.reader;
  byId("pause").hidden = !data.hasConsent;
  byId("pause").textContent = data.isLogging ? "Pause logging" : "Resume logging";
  const state = data.isLogging ? "Logging is on" : "Logging is paused";
  byId("state").textContent = data.hasConsent ? state : "Nothing is being logged";
  byId("state").classList.toggle("on", data.isLogging);
  byId("feedback").hidden = !data.isLogging;
  byId("no-feedback").hidden = data.isLogging;
  byId("invitation").hidden = data.hasConsent;
  byId("new-terms").hidden = !data.reader || data.hasConsent;
}

function showHome() {
  chapterScreen.leave();
  showControls();
  if (data.hasConsent) showLibrary(data, (item, arrival) => chapterScreen.show(item, arrival));
  else showScreen("consent");
}

function togglePause() {
  if (data.isLogging) {
    chapterScreen.stopLogging();
    pauseLogging(data, chapterScreen.isShown);
  } else {
    data.updateReader({ isPaused: false });
    chapterScreen.startLogging("resume");
  }
  showControls();
}

async function deleteEverything() {
  await data.deleteAll();
  // Reloading also clears what the hidden screens hold.
  history.replaceState(JUST_DELETED, "");
  location.reload();
}

/**
 * The second half of a double click would land on whichever button has taken the first one's place.
 * @param {MouseEvent} event
 */
function ignoreSecondClick(event) {
  if (event.detail > 1) event.stopPropagation();
}

function connectButtons() {
  const confirmation = /** @type {HTMLDialogElement} */ (byId("confirmation"));
  addEventListener("click", ignoreSecondClick, { capture: true });
  byId("agree").onclick = () => {
    data.consent();
    showHome();
  };
  for (const id of ["to-library", "after-ending"]) byId(id).onclick = showHome;
  byId("to-log").onclick = () => {
    chapterScreen.leave();
    showLog(data);
  };
  byId("to-consent").onclick = () => showScreen("consent");
  byId("pause").onclick = togglePause;
  byId("export").onclick = () => exportLog(data);
  byId("delete").onclick = () => confirmation.showModal();
  byId("keep").onclick = () => confirmation.close();
  byId("confirm-delete").onclick = () => {
    confirmation.close();
    deleteEverything();
  };
}

async function start() {
  await data.load();
  connectButtons();
  showHome();
  await new Promise(() => {}); // Holds the lock for as long as the page is open.
}

/** A second tab could log the same reading twice, or undo a deletion, so it has to wait. */
function startInOneTab() {
  navigator.locks.request("reader", { ifAvailable: true }, (lock) => {
    if (lock) return start();
    showScreen("elsewhere");
    navigator.locks.request("reader", start);
    return undefined;
  });
}

describeStudy();
history.scrollRestoration = "manual";
if (history.state === JUST_DELETED) {
  history.replaceState(null, "");
  byId("start-again").onclick = () => location.reload();
  showScreen("deleted");
} else {
  startInOneTab();
}
