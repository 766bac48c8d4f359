import type { Check, CheckState } from "./protocol";

/** How many checks are in each state. A stale verdict counts only as stale. */
export class Tally {
  constructor(private readonly checks: Check[]) {}

  get stale(): number {
    return this.checks.filter((check) => check.stale).length;
  }

  count(...states: CheckState[]): number {
    return this.checks.filter((check) => !check.stale && states.includes(check.state)).length;
  }

  private judged(expected: boolean): number {
    return this.checks.filter((check) => !check.stale && check.expected === expected).length;
  }

  /** As in `1 violated, 2 hold`. The worst comes first. */
  toString(): string {
    if (this.checks.length === 0) return "no checks";
    if (this.stale === this.checks.length) return "stale";
    if (this.count("idle") === this.checks.length) return "not checked";
    const [met, missed] = [this.judged(true), this.judged(false)];
    const holding = this.count("holds") - met;
    const counts = Object.entries({
      violated: this.count("violated") - missed,
      "not as expected": missed,
      failed: this.count("error", "crashed"),
      running: this.count("running"),
      waiting: this.count("queued"),
      unknown: this.count("unknown"),
      stopped: this.count("cancelled"),
      stale: this.stale,
      [holding === 1 ? "holds" : "hold"]: holding,
      "as expected": met,
      answered: this.count("value"),
      "not checked": this.count("idle"),
    });
    const words = counts.flatMap(([word, number]) => (number > 0 ? `${number} ${word}` : [])).join(", ");
    return this.checks.some((check) => check.partial) ? `${words} (first setting only)` : words;
  }
}
