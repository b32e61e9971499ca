// A run and its kernels, as the views use them.
import { count, forUnit, time } from "../lib/format.js";
import { data } from "./data.js";

const metricNumbers = new Map(data.metrics.map(({ name }, index) => [name, index]));
const COLORS = 8;
const LONGEST_TITLE = 72;

/** @type {Map<string, string>} So that a kernel has one colour in both runs. */
const colors = new Map();
for (const { name } of [...data.runs].reverse().flatMap((run) => run.kernels.slice(0, COLORS))) {
  if (!colors.has(name) && colors.size < COLORS) colors.set(name, `series-${colors.size}`);
}

/** @param {string} name */
export function metricFormat(name) {
  return forUnit(data.metrics[metricNumbers.get(name) ?? -1]?.unit ?? "");
}

/**
 * NaN where it is absent.
 * @param {(number | null)[]} values
 * @param {string} name
 */
function valueIn(values, name) {
  return values[metricNumbers.get(name) ?? -1] ?? NaN;
}

export class Kernel {
  /**
   * @param {Run} run
   * @param {import("./data.js").KernelData} own
   * @param {number} index
   * @param {boolean} isOverloaded
   */
  constructor(run, own, index, isOverloaded) {
    this.run = run;
    this.own = own;
    this.index = index;
    this.label = isOverloaded ? own.name : own.brief;
    const isLong = own.brief.length > LONGEST_TITLE;
    this.title = isLong ? own.brief.replace(/(\w)<.*/, "$1<…>") : own.brief;
    this.link = `#${run.prefix}kernel/${index}`;
    this.color = colors.get(own.name) ?? "series-rest";
    this.share = own.cost / run.own.cost;
    this.isEstimate = false;
    /** @type {import("./data.js").Finding[]} */
    this.findings = [];
  }

  /** @param {string} metric Of all its launches together. */
  get(metric) {
    return valueIn(this.own.values, metric);
  }

  /** @param {string[]} metrics NaN only where all are absent. */
  sum(...metrics) {
    const values = metrics.map((metric) => this.get(metric)).filter(Number.isFinite);
    return values.length ? values.reduce((a, b) => a + b) : NaN;
  }

  /** @param {number} amount */
  perSecond(amount) {
    return (amount / this.get("time_ns")) * 1e9;
  }

  get occupancy() {
    return this.get(this.run.own.timed ? "achieved_occupancy" : "theoretical_occupancy");
  }

  /** Instructions that one SM issues in a cycle. */
  get ipc() {
    return this.get("issued_instructions") / this.get("cycles") / (this.run.own.card?.sms ?? NaN);
  }

  get dramBandwidth() {
    return this.perSecond(this.sum("dram_read_bytes", "dram_write_bytes"));
  }
}

/** The launches of one kernel with one shape, or the copies or ranges of one name. */
export class Group {
  /**
   * @param {Kernel[]} kernels
   * @param {import("./data.js").RunData["groups"][0]} entry
   */
  constructor(kernels, [kind, subject, figures]) {
    const [samples, estimates, ns, leastNs, mostNs, uncertaintyNs, ...rest] = figures.slice(6);
    this.kind = kind;
    this.kernel = typeof subject === "number" ? kernels[subject] : null;
    this.label = this.kernel?.label ?? String(subject);
    this.shortLabel = this.kernel?.label.replace(/^(\w+::)+/, "") ?? this.label;
    this.grid = figures.slice(0, 3);
    this.block = figures.slice(3, 6);
    this.samples = samples;
    this.estimates = estimates;
    this.ns = ns;
    this.leastNs = leastNs;
    this.mostNs = mostNs;
    this.uncertaintyNs = uncertaintyNs;
    this.bytes = rest[0];
    this.timedShare = rest[2] / rest[1];
  }
}

export class Run {
  /**
   * @param {import("./data.js").RunData} own
   * @param {string} age "old" or "new" in a comparison, and else empty.
   */
  constructor(own, age) {
    this.own = own;
    this.age = age;
    this.prefix = age && `${age}/`;
    this.link = `#${age}`;
    this.facts = new Map(own.facts);
    const files = this.facts.get("imported_files")?.replace(/\S*\//g, "");
    this.title = this.facts.get("command") ?? files ?? own.path;
    this.costName = own.timed ? "Time" : "Work";
    this.costFormat = own.timed ? time : count;
    this.estimateName = own.origins.includes("predicted") ? "predicted" : "projected";
    this.hasEstimates = own.origins.includes(this.estimateName);
    /** @type {Map<string, number>} */
    const uses = new Map();
    for (const { brief } of own.kernels) uses.set(brief, (uses.get(brief) ?? 0) + 1);
    /** @type {Kernel[]} */
    this.kernels = own.kernels.map((k, i) => new Kernel(this, k, i, uses.get(k.brief) !== 1));
    this.groups = own.groups.map((entry) => new Group(this.kernels, entry));
    for (const { kernel, estimates } of this.groups) {
      if (kernel && estimates) kernel.isEstimate = true;
    }
    for (const each of own.findings) this.kernels[each.kernel ?? -1]?.findings.push(each);
  }

  /** @param {string} metric Of all launches together. */
  get(metric) {
    return valueIn(this.own.values, metric);
  }
}
