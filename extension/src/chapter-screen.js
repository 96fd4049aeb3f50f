/** @import { ReaderData } from "./storage.js" */
import { findChapter } from "./chapters.js";
import { byId, element, paragraphs, showScreen } from "./dom.js";
import { showFeedbackForm } from "./feedback-form.js";
import { Tracker } from "./tracker.js";

/** With less than a line left below the header, a paragraph has been scrolled past. */
const LEAST_IN_VIEW_PX = 24;

/** Shows a chapter with its continuations, and keeps the reader's place in it. */
export class ChapterScreen {
  #data;
  #text = byId("text");
  /** @type {{story: Story, chapter: Chapter} | undefined} */
  #shown;
  /** @type {Tracker | undefined} */
  #tracker;
  /** Looking back at an earlier chapter leaves the reader's place where it was. */
  #isLookingBack = false;

  /** @param {ReaderData} data */
  constructor(data) {
    this.#data = data;
    addEventListener("scroll", () => this.#savePlace(), { passive: true });
  }

  get isShown() {
    return this.#shown !== undefined;
  }

  /**
   * @param {string} item
   * @param {Arrival} arrival
   */
  show(item, arrival) {
    this.leave();
    this.#shown = findChapter(item);
    if (!this.#shown) return;
    const { story, chapter } = this.#shown;
    byId("story").lang = story.language;
    byId("story-title").textContent = story.title;
    byId("chapter-title").textContent = chapter.title;
    this.#text.replaceChildren(paragraphs(chapter.paragraphs));
    this.#showContinuations(story, chapter);
    showScreen("chapter");

    const place = this.#data.placeIn(story);
    this.#isLookingBack = arrival === "again" && place?.item !== item;
    if (arrival === "resume" && place?.paragraph) this.#scrollTo(place.paragraph);
    this.#savePlace();
    this.startLogging(arrival);
  }

  leave() {
    this.stopLogging();
    this.#savePlace();
    this.#shown = undefined;
  }

  /**
   * Log the chapter that is on screen, if there is one and logging is not paused.
   * @param {Arrival} arrival
   */
  startLogging(arrival) {
    if (!this.#shown || !this.#data.isLogging) return;
    const { story, chapter } = this.#shown;
    /** @param {Visit} visit */
    const showForm = (visit) => showFeedbackForm(this.#data, story, visit);
    const shown = { story, chapter, text: this.#text, arrival };
    this.#tracker = new Tracker(this.#data, shown, showForm);
    showForm(this.#tracker.visit);
  }

  stopLogging() {
    this.#tracker?.stop();
    this.#tracker = undefined;
  }

  /**
   * @param {Story} story
   * @param {Chapter} chapter
   */
  #showContinuations(story, { continuations }) {
    const isChoice = continuations.length > 1;
    const isEnding = continuations.length === 0;
    const buttons = continuations.map(({ item, label }) => {
      const button = element("button", {
        className: "primary",
        onclick: () => this.show(item, "start"),
      });
      if (!isChoice) button.append("Continue: ");
      button.append(element("bdi", { lang: story.language }, label));
      return button;
    });
    byId("continuations").replaceChildren(...buttons);
    byId("choose").hidden = !isChoice;
    byId("ending").hidden = !isEnding;
  }

  /** @param {number} position */
  #scrollTo(position) {
    const paragraph = this.#text.children[Math.floor(position)];
    if (!(paragraph instanceof HTMLElement)) return;
    paragraph.scrollIntoView();
    scrollBy(0, (position % 1) * paragraph.offsetHeight);
    paragraph.focus({ preventScroll: true });
  }

  #savePlace() {
    if (!this.#shown || this.#isLookingBack) return;
    const top = byId("header").getBoundingClientRect().bottom + LEAST_IN_VIEW_PX;
    const all = [...this.#text.children];
    const firstInView = all.findIndex((each) => each.getBoundingClientRect().bottom > top);
    const index = firstInView < 0 ? all.length - 1 : firstInView;
    const box = all[index].getBoundingClientRect();
    const isPartway = box.height > innerHeight && box.top < 0;
    const share = isPartway ? Math.min(0.99, (top - box.top) / box.height) : 0;
    this.#data.savePlace(this.#shown.story, this.#shown.chapter, index + share);
  }
}
