// The log as a `UserTrajectory`, which `trajectory.schema.json` describes.
/** @import { ReaderData } from "./storage.js" */
import { isFastSwipe, openVisit } from "./visits.js";

const NO_COMMENT = /** @type {const} */ (false);
const MIDDLE_RATING = 3;
const RATINGS_ABOVE_MIDDLE = 2;

/**
 * @param {ReaderData} data
 * @param {Reader} reader
 */
export function trajectoryOf(data, reader) {
  const open = openVisit(data);
  // The newest export must have the latest time even if the computer's clock is set back.
  const exportedAt = Math.max(Date.now(), reader.lastExport + 1);
  return {
    schema_version: 1,
    user_id: reader.id,
    consent: true,
    simulated: reader.isSimulated,
    exported_at: new Date(exportedAt).toISOString(),
    events: data.visits.map((visit) => eventOf(visit, visit === open)),
  };
}

/**
 * An outcome that is not known is null.
 * @param {Visit} visit
 * @param {boolean} isOpen
 */
export function eventOf(visit, isOpen) {
  const isCutShort = visit.paused === "during";
  const knowsIfContinued = !(visit.isEnding || visit.paused || isOpen);
  return {
    id: visit.id,
    item: visit.item,
    time: new Date(visit.shownAt).toISOString(),
    tags: visit.tags,
    length: visit.length,
    context: visit.context,
    licence: visit.licence,
    dwell: isCutShort ? null : Math.round(visit.dwell * 10) / 10,
    continued: knowsIfContinued ? visit.continued : null,
    scroll: isCutShort ? null : visit.scroll,
    reread: visit.context === "reread",
    fast_swipe: isCutShort ? null : isFastSwipe(visit),
    rating: visit.rating,
    comment: visit.comment.trim() || (isCutShort ? null : NO_COMMENT),
    continuation: visit.continuation,
    feedback: feedbackOf(visit),
  };
}

/** @param {Visit} visit */
function feedbackOf({ rating, culprit }) {
  if (rating === null) return null;
  return {
    value: (rating - MIDDLE_RATING) / RATINGS_ABOVE_MIDDLE,
    culprits: culprit === null ? null : [culprit],
  };
}
