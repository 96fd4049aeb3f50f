// The list of stories, each with the reader's place in it.
/** @import { ReaderData } from "./storage.js" */
import { findChapter, titleOf } from "./chapters.js";
import { byId, element, showScreen } from "./dom.js";
import study from "./study.js";

/** @typedef {(item: string, arrival: Arrival) => void} Read */

const LICENCES = { "public-domain": "Public domain", licensed: "Used with the author’s consent" };

/**
 * @param {ReaderData} data
 * @param {Read} read
 */
export function showLibrary(data, read) {
  const cards = study.stories.map((story) => storyCard(story, data.placeIn(story), read));
  byId("stories").replaceChildren(...cards);
  showScreen("library");
}

/**
 * @param {Story} story
 * @param {Place | undefined} place
 * @param {Read} read
 */
function storyCard(story, place, read) {
  const card = element(
    "li",
    { className: "card" },
    element("h2", { dir: "auto", lang: story.language }, story.title),
    element(
      "p",
      { className: "quiet" },
      element("bdi", {}, story.author),
      ` · ${LICENCES[story.licence]}`,
    ),
  );
  const button = element("button", { className: "primary" });
  if (place && findChapter(place.item)) {
    button.append("Go on reading: ", element("bdi", { lang: story.language }, titleOf(place.item)));
    button.onclick = () => read(place.item, "resume");
  } else {
    button.append("Start reading", element("span", { className: "unseen" }, ` ${story.title}`));
    button.onclick = () => read(story.chapters[0].item, "start");
  }
  card.append(button);

  const opened = place?.opened.filter(findChapter) ?? [];
  if (opened.length > 0) {
    const list = element("ul", { lang: story.language });
    for (const item of opened) {
      const onclick = () => read(item, "again");
      list.append(
        element("li", {}, element("button", { className: "link", onclick }, titleOf(item))),
      );
    }
    card.append(element("details", {}, element("summary", {}, "Read a chapter again"), list));
  }
  return card;
}
