// Finding the study's chapters.
import study from "./study.js";

/** @type {Map<string, {story: Story, chapter: Chapter}>} */
const byItem = new Map();
for (const story of study.stories) {
  for (const chapter of story.chapters) byItem.set(chapter.item, { story, chapter });
}

/**
 * A chapter with its story, or undefined if a later build of the study has dropped it.
 * @param {string} item
 */
export function findChapter(item) {
  return byItem.get(item);
}

/** @param {string} item */
export function titleOf(item) {
  return byItem.get(item)?.chapter.title ?? item;
}
