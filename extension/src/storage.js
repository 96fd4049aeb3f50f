// All that the extension stores. Nothing is written without the reader's consent.
import study from "./study.js";

const VISIT_PREFIX = "visit:";

export class ReaderData {
  /** @type {Reader | null} */
  reader = null;
  /** @type {Visit[]} */
  visits = [];
  /** @type {Place[]} */
  places = [];
  #onFailure;

  /** @param {() => void} onFailure Called when the browser refuses a write. */
  constructor(onFailure) {
    this.#onFailure = onFailure;
  }

  async load() {
    /** @type {{reader?: Reader, places?: Place[]} & Record<string, Visit>} */
    const stored = await chrome.storage.local.get(null);
    this.reader = stored.reader ?? null;
    this.places = stored.places ?? [];
    this.visits = Object.entries(stored)
      .filter(([key]) => key.startsWith(VISIT_PREFIX))
      .map(([, visit]) => /** @type {Visit} */ (visit))
      .sort((one, other) => one.shownAt - other.shownAt);
    if (navigator.webdriver) this.updateReader({ isSimulated: true });
  }

  get hasConsent() {
    return this.reader?.terms === study.terms;
  }

  get isLogging() {
    return this.hasConsent && !this.reader?.isPaused;
  }

  consent() {
    this.reader ??= {
      id: crypto.randomUUID(),
      terms: study.terms,
      isPaused: false,
      isSimulated: false,
      lastExport: 0,
    };
    const isSimulated = this.reader.isSimulated || navigator.webdriver;
    this.updateReader({ terms: study.terms, isSimulated });
  }

  /** @param {Partial<Reader>} changes */
  updateReader(changes) {
    if (this.reader) this.#write("reader", Object.assign(this.reader, changes));
  }

  /** @param {Visit} visit */
  addVisit(visit) {
    this.visits.push(visit);
    this.updateVisit(visit, {});
  }

  /**
   * @param {Visit} visit
   * @param {Partial<Visit>} changes
   */
  updateVisit(visit, changes) {
    if (this.isLogging) this.#write(VISIT_PREFIX + visit.id, Object.assign(visit, changes));
  }

  /** @param {Story} story */
  placeIn(story) {
    return this.places.find((place) => place.story === story.id);
  }

  /**
   * @param {Story} story
   * @param {Chapter} chapter
   * @param {number} paragraph
   */
  savePlace(story, chapter, paragraph) {
    const before = this.placeIn(story);
    if (before?.item === chapter.item && before.paragraph === paragraph) return;
    const opened = [...new Set([...(before?.opened ?? []), chapter.item])];
    const others = this.places.filter((place) => place !== before);
    this.places = [...others, { story: story.id, item: chapter.item, paragraph, opened }];
    this.#write("places", this.places);
  }

  /** Delete the log, the places, the id and the consent. */
  async deleteAll() {
    this.reader = null;
    await chrome.storage.local.clear();
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  #write(key, value) {
    if (this.hasConsent) chrome.storage.local.set({ [key]: value }).catch(this.#onFailure);
  }
}
