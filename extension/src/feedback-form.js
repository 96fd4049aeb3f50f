// The rating and the comment below a chapter. Each change is saved at once.
/** @import { ReaderData } from "./storage.js" */
import { titleOf } from "./chapters.js";
import { byId } from "./dom.js";
import { earlierChapters } from "./visits.js";

/**
 * @param {ReaderData} data
 * @param {Story} story
 * @param {Visit} visit
 */
export function showFeedbackForm(data, story, visit) {
  const form = /** @type {HTMLFormElement} */ (byId("feedback"));
  const rating = /** @type {RadioNodeList} */ (form.elements.namedItem("rating"));
  const about = /** @type {HTMLSelectElement} */ (byId("about"));
  const comment = /** @type {HTMLTextAreaElement} */ (byId("comment"));

  // If only earlier chapters could be named, blaming the latest one would always be wrong, and
  // any simulator would beat that baseline.
  about.replaceChildren(
    new Option("Not saying", ""),
    new Option("This chapter", visit.id),
    ...earlierChapters(data, story, visit).map((each) => new Option(titleOf(each.item), each.id)),
  );
  rating.value = String(visit.rating ?? "none");
  about.value = visit.culprit ?? "";
  about.disabled = visit.rating === null;
  comment.value = visit.comment;

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    const isRated = rating.value !== "none";
    about.disabled = !isRated;
    data.updateVisit(visit, {
      rating: isRated ? Number(rating.value) : null,
      culprit: about.value || null,
      comment: comment.value,
    });
  };
}
