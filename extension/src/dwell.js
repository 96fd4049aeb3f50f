/** Counts the seconds in which the page is visible and the reader is not idle. */
export class DwellClock {
  #idleAfterMs;
  #lastInput = performance.now();
  #countedUntil = performance.now();
  #isVisible = !document.hidden;
  #countedMs = 0;

  /** @param {number} idleSeconds How long the clock runs on after the reader's last input. */
  constructor(idleSeconds) {
    this.#idleAfterMs = idleSeconds * 1000;
  }

  noteInput() {
    this.#count();
    this.#lastInput = performance.now();
  }

  noteVisibility() {
    this.#count();
    this.#isVisible = !document.hidden;
  }

  /** The seconds that have been counted since the last call. */
  takeSeconds() {
    this.#count();
    const seconds = this.#countedMs / 1000;
    this.#countedMs = 0;
    return seconds;
  }

  #count() {
    const now = performance.now();
    const activeUntil = Math.min(now, this.#lastInput + this.#idleAfterMs);
    if (this.#isVisible) this.#countedMs += Math.max(0, activeUntil - this.#countedUntil);
    this.#countedUntil = now;
  }
}
