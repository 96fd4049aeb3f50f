/** @import { ReaderData } from "./storage.js" */
import { DwellClock } from "./dwell.js";
import study from "./study.js";
import { openVisit, visitTo } from "./visits.js";

const ACTIONS = ["scroll", "wheel", "keydown", "pointerdown", "click", "input"];
/** These show that the reader is still there, but do not start a sitting. */
const SIGNS_OF_PRESENCE = ["pointermove", "focusin"];
const SAVE_EVERY_MS = 1000;

/** Logs the dwell and the scroll depth of the chapter that is on screen, until it is stopped. */
export class Tracker {
  #data;
  #story;
  #chapter;
  #text;
  #onNewVisit;
  #clock = new DwellClock(study.idleSeconds);
  #listeners = new AbortController();
  #timer = setInterval(() => this.#save(), SAVE_EVERY_MS);
  #depth = 0;

  /**
   * @param {ReaderData} data
   * @param {{story: Story, chapter: Chapter, text: HTMLElement, arrival: Arrival}} shown
   * @param {(visit: Visit) => void} onNewVisit Called when the reader is back from a long break.
   */
  constructor(data, { story, chapter, text, arrival }, onNewVisit) {
    this.#data = data;
    this.#story = story;
    this.#chapter = chapter;
    this.#text = text;
    this.#onNewVisit = onNewVisit;
    this.visit = visitTo(data, story, chapter, arrival);
    this.#notePresence();

    const options = { signal: this.#listeners.signal, capture: true, passive: true };
    for (const type of ACTIONS) addEventListener(type, () => this.#noteAction(), options);
    for (const type of SIGNS_OF_PRESENCE)
      addEventListener(type, () => this.#notePresence(), options);
    addEventListener("visibilitychange", () => this.#noteVisibility(), options);
    addEventListener("pagehide", () => this.#save(), options);
  }

  stop() {
    this.#save();
    clearInterval(this.#timer);
    this.#listeners.abort();
  }

  get #isInSitting() {
    return openVisit(this.#data) === this.visit;
  }

  #noteAction() {
    if (!this.#isInSitting && !document.hidden) {
      this.#save();
      this.visit = visitTo(this.#data, this.#story, this.#chapter, "resume");
      this.#depth = 0;
      this.#onNewVisit(this.visit);
    }
    this.#notePresence();
  }

  #notePresence() {
    if (!this.#isInSitting || document.hidden) return;
    this.visit.lastActive = Date.now();
    this.#clock.noteInput();
    this.#depth = Math.max(this.#depth, depthInView(this.#text));
  }

  #noteVisibility() {
    this.#clock.noteVisibility();
    this.#notePresence();
    this.#save();
  }

  #save() {
    const seconds = this.#clock.takeSeconds();
    if (seconds === 0 && this.#depth <= this.visit.scroll) return;
    this.#data.updateVisit(this.visit, {
      dwell: this.visit.dwell + seconds,
      scroll: Math.max(this.visit.scroll, this.#depth),
    });
  }
}

/**
 * The share of the text that is above the bottom of the window, to two decimals.
 * @param {HTMLElement} text
 */
function depthInView(text) {
  const { top, height } = text.getBoundingClientRect();
  const share = (innerHeight - top) / height;
  return Math.round(100 * Math.min(1, Math.max(0, share))) / 100;
}
