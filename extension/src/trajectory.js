// The log as a `UserTrajectory`, which `trajectory.schema.json` describes.
/** @import { ReaderData } from "./storage.js" */
import study from "./study.js";
import { isFastSwipe } from "./visits.js";

const NO_COMMENT = /** @type {const} */ (false);
const MIDDLE_RATING = 3;
const RATINGS_ABOVE_MIDDLE = 2;

/**
 * @param {ReaderData} data
 * @param {Reader} reader
 */
export function trajectoryOf(data, reader) {
  // The newest export must have the latest time even if the computer's clock is set back.
  const exportedAt = Math.max(Date.now(), reader.lastExport + 1);
  return {
    schema_version: 1,
    study: study.id,
    user_id: reader.id,
    consent: true,
    simulated: reader.isSimulated,
    exported_at: new Date(exportedAt).toISOString(),
    events: data.visits.map((visit) => eventOf(visit, data.visits)),
  };
}

/**
 * An outcome that is not known is null.
 * @param {Visit} visit
 * @param {Visit[]} visits
 */
function eventOf(visit, visits) {
  const isCutShort = visit.paused === "during";
  const knowsIfContinued = !(visit.isEnding || visit.paused);
  return {
    id: visit.id,
    item: visit.item,
    time: new Date(visit.shownAt).toISOString(),
    tags: visit.tags,
    length: visit.length,
    context: visit.context,
    licence: visit.licence,
    revisit: visit.context !== "first",
    dwell: isCutShort ? null : Math.round(visit.dwell * 10) / 10,
    continued: knowsIfContinued ? visit.continued : null,
    scroll: isCutShort ? null : visit.scroll,
    reread: visit.context === "reread",
    fast_swipe: isCutShort ? null : isFastSwipe(visit),
    rating: visit.rating,
    comment: visit.comment.trim() || (isCutShort ? null : NO_COMMENT),
    continuation: visit.continuation,
    feedback: feedbackOf(visit, visits),
  };
}

/**
 * The culprit is the longest visit so far to the chapter that the reader named.
 * @param {Visit} visit
 * @param {Visit[]} visits
 */
function feedbackOf({ rating, culprit, shownAt }, visits) {
  if (rating === null) return null;
  const named = visits.filter((each) => each.item === culprit && each.shownAt <= shownAt);
  const longest = named.sort((one, other) => other.dwell - one.dwell).at(0);
  return {
    value: (rating - MIDDLE_RATING) / RATINGS_ABOVE_MIDDLE,
    culprits: longest ? [longest.id] : null,
  };
}
