// The part of a span of time that is in view.

const SHORTEST_NS = 10;

export class TimeWindow {
  /**
   * @param {number} end Of all that there is to see, which starts at 0.
   * @param {() => void} onChange
   */
  constructor(end, onChange) {
    this.end = Math.max(end, SHORTEST_NS);
    this.start = 0;
    this.length = this.end;
    this.onChange = onChange;
  }

  /**
   * @param {number} start
   * @param {number} length
   */
  show(start, length) {
    this.length = Math.min(Math.max(length, SHORTEST_NS), this.end);
    this.start = Math.min(Math.max(start, 0), this.end - this.length);
    this.onChange();
  }

  showAll() {
    this.show(0, this.end);
  }

  /**
   * @param {number} factor Above 1 to come closer.
   * @param {number} pivot The share of the window that stays in place.
   */
  zoom(factor, pivot = 0.5) {
    const length = Math.max(this.length / factor, SHORTEST_NS);
    this.show(this.start + (this.length - length) * pivot, length);
  }

  /** @param {number} share Of the window. */
  pan(share) {
    this.show(this.start + share * this.length, this.length);
  }

  /** @param {number} moment */
  shareOf(moment) {
    return (moment - this.start) / this.length;
  }
}
