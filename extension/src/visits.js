// When a visit to a chapter begins and ends, and what follows from the visits before it.
/** @import { ReaderData } from "./storage.js" */
import { findChapter } from "./chapters.js";

/** A longer break starts a new visit, so that no event holds what happened days after its time. */
const LONGEST_BREAK_MS = 30 * 60 * 1000;
const FAST_SHARE_OF_LENGTH = 0.2;

/**
 * The newest visit, if the reader may still add to it.
 * @param {ReaderData} data
 */
export function openVisit(data) {
  const newest = data.visits.at(-1);
  const isOpen = newest && !newest.paused && Date.now() - newest.lastActive < LONGEST_BREAK_MS;
  return isOpen ? newest : undefined;
}

/**
 * The visit that showing this chapter belongs to: the open one, or a new one.
 * @param {ReaderData} data
 * @param {Story} story
 * @param {Chapter} chapter
 * @param {Arrival} arrival
 * @returns {Visit}
 */
export function visitTo(data, story, chapter, arrival) {
  const previous = openVisit(data);
  const isReadAgain = previous && arrival === "again" && wasRead(previous);
  if (previous?.item === chapter.item && !isReadAgain) return previous;
  if (previous) recordGoingOn(data, previous, chapter);

  const newest = data.visits.at(-1);
  // The log must stay in order even if the computer's clock is set back.
  const now = Math.max(Date.now(), (newest?.shownAt ?? 0) + 1);
  /** @type {Visit} */
  const visit = {
    id: String(newest ? Number(newest.id) + 1 : 0),
    item: chapter.item,
    licence: story.licence,
    tags: chapter.tags,
    length: chapter.length,
    isEnding: chapter.continuations.length === 0,
    context: contextOf(data, chapter, arrival),
    shownAt: now,
    lastActive: Date.now(),
    dwell: 0,
    scroll: 0,
    continued: false,
    continuation: null,
    paused: null,
    rating: null,
    culprit: null,
    comment: "",
  };
  data.addVisit(visit);
  return visit;
}

/**
 * @param {ReaderData} data
 * @param {boolean} isReading Whether a chapter is on screen.
 */
export function pauseLogging(data, isReading) {
  const visit = openVisit(data);
  if (visit) data.updateVisit(visit, { paused: isReading && !wasRead(visit) ? "during" : "after" });
  data.updateReader({ isPaused: true });
}

/**
 * Whether the reader left too soon to have read the chapter. Null if only a part of it remained.
 * @param {Visit} visit
 */
export function isFastSwipe(visit) {
  return visit.context === "resumed" ? null : visit.dwell < FAST_SHARE_OF_LENGTH * visit.length;
}

/**
 * The other chapters of the story that are in the log, the latest first.
 * @param {ReaderData} data
 * @param {Story} story
 * @param {Visit} current
 */
export function earlierChapters(data, story, current) {
  const items = new Set(data.visits.map((visit) => visit.item).reverse());
  return [...items].filter((item) => item !== current.item && findChapter(item)?.story === story);
}

/** @param {Visit} visit */
function wasRead(visit) {
  return visit.scroll === 1 && !isFastSwipe(visit);
}

/**
 * @param {ReaderData} data
 * @param {Visit} previous
 * @param {Chapter} chapter
 */
function recordGoingOn(data, previous, chapter) {
  const offered = findChapter(previous.item)?.chapter.continuations ?? [];
  if (!offered.some((continuation) => continuation.item === chapter.item)) return;
  const continuation = offered.length > 1 ? chapter.item : null;
  data.updateVisit(previous, { continued: true, continuation });
}

/**
 * Only the log is consulted, so that nothing shows what was read during a pause.
 * @param {ReaderData} data
 * @param {Chapter} chapter
 * @param {Arrival} arrival
 */
function contextOf(data, chapter, arrival) {
  if (arrival === "resume") return "resumed";
  const earlier = data.visits.filter((visit) => visit.item === chapter.item);
  if (earlier.length === 0) return "first";
  return earlier.some(wasRead) ? "reread" : "resumed";
}
