/** What `hindcast extension` writes to `study.js`. */
interface Study {
  id: string;
  title: string;
  researcher: string;
  contact: string;
  purpose: string[];
  /** A digest of the five fields above. A reader consents again when it changes. */
  terms: string;
  idleSeconds: number;
  stories: Story[];
}

interface Story {
  id: string;
  title: string;
  author: string;
  language: string;
  licence: Licence;
  chapters: Chapter[];
}

interface Chapter {
  /** `STORY/CHAPTER`, which names the chapter in the log. */
  item: string;
  title: string;
  paragraphs: string[];
  tags: string[];
  /** The seconds that a typical reader needs. */
  length: number;
  /** No continuation for an ending, and several for a choice. */
  continuations: { item: string; label: string }[];
}

type Licence = "public-domain" | "licensed";

/** Whether the reader picks up where they were, comes to a chapter in turn, or looks back at one. */
type Arrival = "resume" | "start" | "again";

interface Reader {
  id: string;
  terms: string;
  isPaused: boolean;
  isSimulated: boolean;
  /** Like every stored time, in milliseconds since 1970. */
  lastExport: number;
}

/** Where the reader is in one story. It is never exported. */
interface Place {
  story: string;
  item: string;
  /** Its position. In a paragraph that is taller than the window, the decimals say how far down. */
  paragraph: number;
  opened: string[];
}

/** One sitting with one chapter. */
interface Visit {
  id: string;
  item: string;
  licence: Licence;
  tags: string[];
  length: number;
  isEnding: boolean;
  context: "first" | "resumed" | "reread";
  shownAt: number;
  lastActive: number;
  dwell: number;
  scroll: number;
  continued: boolean;
  continuation: string | null;
  /** Whether logging was paused in this sitting, before the chapter was read or after that. */
  paused: "during" | "after" | null;
  rating: number | null;
  /** The chapter that the rating is about. */
  culprit: string | null;
  comment: string;
}
