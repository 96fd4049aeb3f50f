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
    new Option("This chapter", visit.item),
    ...earlierChapters(data, story, visit).map((item) => new Option(titleOf(item), item)),
  );
  // A reader who comes back sees what they said. If they change it, it moves to the present visit.
  const said =
    data.visits.findLast((each) => each.item === visit.item && hasFeedback(each)) ?? visit;
  rating.value = String(said.rating ?? "none");
  about.value = said.culprit ?? "";
  about.disabled = said.rating === null;
  comment.value = said.comment;

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    const isRated = rating.value !== "none";
    about.disabled = !isRated;
    if (said !== visit) data.updateVisit(said, { rating: null, culprit: null, comment: "" });
    data.updateVisit(visit, {
      rating: isRated ? Number(rating.value) : null,
      culprit: about.value || null,
      comment: comment.value,
    });
  };
}

/** @param {Visit} visit */
function hasFeedback(visit) {
  return visit.rating !== null || visit.comment !== "";
}
